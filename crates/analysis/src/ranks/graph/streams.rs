//! The work that a rank has launched so far, by stream, and which of it later work waits for.

use hvd_model::Nanos;
use hvd_model::stats::cursor::Cursor;

use super::nodes::{NodeId, Nodes, ORIGIN};
use crate::thresholds::ranks::STREAM_SLACK;

/// Further streams share the last place.
const MOST_STREAMS: usize = 64;

#[derive(Clone, Copy)]
pub struct Launched {
    pub node: NodeId,
    pub queued: Nanos,
    pub end: Nanos,
    pub is_collective: bool,
    /// Kernels need it only once this many have been launched.
    pub needed_from: u32,
}

#[derive(Default)]
struct Stream {
    id: u32,
    work: Vec<Launched>,
    /// For each other stream: how much of its work this one is known to follow.
    follows: Vec<usize>,
}

#[derive(Default)]
pub struct Streams(Vec<Stream>);

/// Work that is about to be added.
pub struct Start {
    pub stream: usize,
    pub queued: Nanos,
    pub time: Nanos,
    /// When its launch and its stream's previous work were done.
    pub ready: Nanos,
    /// How many kernels were launched before it; nothing for a collective.
    pub kernel_number: Option<u32>,
}

impl Streams {
    pub fn place_of(&mut self, id: u32) -> usize {
        if let Some(place) = self.0.iter().position(|stream| stream.id == id) {
            return place;
        }
        if self.0.len() < MOST_STREAMS {
            self.0.push(Stream { id, work: Vec::new(), follows: vec![0; MOST_STREAMS] });
        }
        self.0.len() - 1
    }

    pub fn last(&self, stream: usize) -> NodeId {
        self.0[stream].work.last().map_or(ORIGIN, |work| work.node)
    }

    pub fn push(&mut self, stream: usize, work: Launched) {
        self.0[stream].work.push(work);
    }

    /// Joins the work of other streams that had ended by the start, as far as this stream does not follow it yet.
    pub fn awaited(&mut self, start: &Start, nodes: &mut Nodes) -> NodeId {
        let mut joined = ORIGIN;
        for other in (0..self.0.len()).filter(|&other| other != start.stream) {
            let known = self.0[start.stream].follows[other];
            let ended = self.0[other].work[known..].iter().take_while(|work| work.end <= start.time + STREAM_SLACK);
            if let Some((last, work)) = ended.enumerate().filter(|(_, work)| start.may_need(work)).last() {
                joined = nodes.join(joined, work.node);
                self.0[start.stream].follows[other] = known + last + 1;
            }
        }
        joined
    }

    /// Each stream's last work that had ended by then.
    pub fn ended_by(&self, time: Nanos) -> impl Iterator<Item = Launched> {
        self.0.iter().filter_map(move |stream| stream.work[..stream.ended_by(time)].last().copied())
    }

    /// The work whose end is nearest to then. The GPU's stamps can be just after the host's.
    pub fn ending_nearest(&self, time: Nanos) -> Option<Launched> {
        let next = self.0.iter().filter_map(|stream| stream.work.get(stream.ended_by(time)).copied());
        let around = self.ended_by(time).chain(next.filter(|work| work.end <= time + STREAM_SLACK));
        around.min_by_key(|work| work.end.abs_diff(time))
    }

    pub fn unfinished_at(&self, time: Nanos) -> usize {
        self.0.iter().map(|stream| stream.work.len() - stream.ended_by(time)).sum()
    }

    pub fn all(&self, nodes: &mut Nodes) -> NodeId {
        (0..self.0.len()).fold(ORIGIN, |joined, stream| nodes.join(joined, self.last(stream)))
    }
}

impl Stream {
    fn ended_by(&self, time: Nanos) -> usize {
        // The host seldom runs far ahead, so the search begins at the latest work.
        Cursor::at(self.work.len()).partition_point(&self.work, |work| work.end <= time)
    }
}

impl Start {
    fn may_need(&self, work: &Launched) -> bool {
        // Within one CUDA graph no order of launches tells what may be needed, so only what was waited for counts.
        if work.queued == self.queued {
            return work.end + STREAM_SLACK > self.ready;
        }
        let was_held_up = self.time > self.ready + STREAM_SLACK && work.end > self.ready;
        was_held_up || self.kernel_number.is_none_or(|number| number >= work.needed_from)
    }
}
