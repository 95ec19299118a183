//! Builds one rank's nodes, by going through its launches and host events in order of time.
//!
//! The threads that launch work take turns, as the backward pass does with the main thread, so the host is one chain.

use hvd_model::Nanos;
use hvd_model::causes::TimeKind;
use hvd_model::ranks::host::{CallKind, RuntimeCall};

use super::host_events::{self, HostEvent};
use super::nodes::{BlockingCall, NodeId, Nodes, ORIGIN, RankNodes, StepNodes};
use super::streams::{Launched, Start, Streams};
use super::work::{Work, WorkKind, Works};
use crate::ranks::matched_rank::MatchedRank;
use crate::thresholds::ranks::{SHORTEST_FULL_QUEUE, STREAM_SLACK};

struct Builder<'a> {
    rank: &'a MatchedRank,
    overlaps: &'a [u32],
    nodes: Nodes,
    places: RankNodes,
    streams: Streams,
    /// Room for the work that one call waits for.
    awaited: Vec<Launched>,
    /// The host's last node.
    host: NodeId,
    /// Input or host.
    activity: TimeKind,
    kernels: u32,
    kernels_at_last_call: Option<u32>,
    /// If not, a pause between kernels is all that shows the host's time.
    has_host: bool,
}

pub fn build(rank: &MatchedRank, works: &Works) -> (Nodes, RankNodes) {
    let events = host_events::of(&rank.trace, &works.list);
    let mut builder = Builder {
        rank,
        overlaps: &works.overlaps,
        nodes: Nodes::with_capacity(2 * works.list.len() + 2 * works.overlaps.len() + 2 * events.len()),
        places: RankNodes {
            first: ORIGIN + 1,
            steps: vec![StepNodes::default(); rank.trace.steps.len()],
            operations: vec![[ORIGIN; 2]; works.overlaps.len()],
            blocking_calls: Vec::new(),
        },
        streams: Streams::default(),
        awaited: Vec::new(),
        host: ORIGIN,
        activity: TimeKind::Host,
        kernels: 0,
        kernels_at_last_call: None,
        has_host: has_host(&works.list),
    };

    let mut works = works.list.iter().peekable();
    for (time, event) in events {
        while let Some(work) = works.next_if(|work| work.queued < time || work.queued == time && !event.precedes(work))
        {
            builder.add_work(work);
        }
        builder.add_event(time + rank.shift, event);
    }
    for work in works {
        builder.add_work(work);
    }
    (builder.nodes, builder.places)
}

/// Where most launches are lost, so are the calls in which the host waited, and its time means nothing.
fn has_host(works: &[Work]) -> bool {
    let recorded = works.iter().filter(|work| !work.is_left_over);
    recorded.clone().filter(|work| work.has_launch).count() * 2 >= recorded.count()
}

impl Builder<'_> {
    /// Lets the host work until then.
    fn host_at(&mut self, time: Nanos) -> NodeId {
        let passed = time - self.nodes.time(self.host);
        if self.has_host && passed > 0 {
            self.host = self.nodes.add([self.host, ORIGIN], time, self.activity, passed);
        }
        self.host
    }

    fn add_event(&mut self, time: Nanos, event: HostEvent) {
        match event {
            HostEvent::RecordingBegins => {
                self.streams = Streams::default();
                if self.has_host {
                    self.host = self.nodes.add([ORIGIN; 2], time, TimeKind::Other, 0);
                }
            }
            HostEvent::StepBegins(index) => {
                self.host_at(time);
                self.places.steps[index].nodes = self.nodes.next_id()..self.nodes.next_id();
            }
            HostEvent::StepEnds(index) => self.end_step(index, time),
            HostEvent::InputBegins => {
                self.host_at(time);
                self.activity = TimeKind::Input;
            }
            HostEvent::InputEnds => {
                self.host_at(time);
                self.activity = TimeKind::Host;
            }
            HostEvent::CallReturns(call) if self.has_host => self.add_call(call),
            HostEvent::WaitEnds(wait) if self.has_host => _ = self.add_wait(wait),
            HostEvent::CallReturns(_) | HostEvent::WaitEnds(_) => {}
        }
    }

    fn end_step(&mut self, index: usize, time: Nanos) {
        let mut host = ORIGIN;
        if self.has_host {
            host = self.host_at(time);
            // Without a GPU, a step cannot end before its collectives, even those that were quick here.
            if self.kernels == 0 {
                let ended = self.streams.ended_by(time).fold(host, |joined, work| self.nodes.join(joined, work.node));
                self.host = ended;
            }
        }

        let work = self.streams.all(&mut self.nodes);
        let end = self.nodes.join(host, work);
        let step = &mut self.places.steps[index];
        // A mark of no length ends before it begins.
        let first = if step.nodes.start == ORIGIN { self.nodes.next_id() } else { step.nodes.start };
        *step = StepNodes { nodes: first..self.nodes.next_id(), end };
    }

    fn add_call(&mut self, call: RuntimeCall) {
        if self.add_wait(call) && call.kind != CallKind::Launch {
            let is_repeat = self.kernels_at_last_call.replace(self.kernels) == Some(self.kernels);
            self.places.blocking_calls.push(BlockingCall { node: self.host, is_repeat, time: (call.start, call.end) });
        }
    }

    /// Returns whether there was anything to wait for.
    fn add_wait(&mut self, call: RuntimeCall) -> bool {
        let start = call.start + self.rank.shift;
        let end = call.end + self.rank.shift;
        let ended = || self.streams.ended_by(end + STREAM_SLACK);
        let last_inside = self.streams.ending_nearest(end).filter(|work| work.end + STREAM_SLACK > start);

        // A synchronise that found the GPU idle would still wait for it if the host were quicker.
        let awaited = &mut self.awaited;
        match call.kind {
            CallKind::DeviceSynchronize => awaited.extend(ended()),
            CallKind::StreamSynchronize => {
                let last_kernel = || ended().filter(|work| !work.is_collective).max_by_key(|work| work.end);
                awaited.extend(last_inside.or_else(last_kernel));
            }
            CallKind::EventSynchronize | CallKind::Blocking => awaited.extend(last_inside),
            CallKind::Launch => {
                awaited.extend(last_inside.filter(|_| self.streams.unfinished_at(start) >= SHORTEST_FULL_QUEUE));
            }
        }
        if awaited.is_empty() {
            return false;
        }

        let host = self.host_at(start);
        let after = [host, self.awaited.drain(..).fold(ORIGIN, |joined, work| self.nodes.join(joined, work.node))];
        // What a copy or a launch takes beyond the wait is the host's work; for a synchronise it is latency.
        let is_latency = last_inside.is_some_and(|work| {
            work.end + STREAM_SLACK > end || !matches!(call.kind, CallKind::Blocking | CallKind::Launch)
        });
        let own = if is_latency { 0 } else { (end - self.nodes.later(after)).max(0) };
        self.host = self.nodes.add(after, end.max(self.nodes.time(self.host)), self.activity, own);
        true
    }

    fn add_work(&mut self, work: &Work) {
        let start = work.start + self.rank.shift;
        let end = work.end + self.rank.shift;
        let stream = self.streams.place_of(work.stream);
        let launch = if work.has_launch { self.host_at(work.queued + self.rank.shift) } else { ORIGIN };
        let previous = self.streams.last(stream);

        let kernel_number = matches!(work.kind, WorkKind::Compute(_)).then_some(self.kernels);
        let ready = self.nodes.later([launch, previous]);
        let awaited = self
            .streams
            .awaited(&Start { stream, queued: work.queued, time: start, ready, kernel_number }, &mut self.nodes);
        let mut after = [launch, self.nodes.join(previous, awaited)];
        if !self.has_host && after != [ORIGIN; 2] && start > self.nodes.later(after) {
            after = [self.nodes.add(after, start, TimeKind::Host, start - self.nodes.later(after)), ORIGIN];
        }

        let launched = match work.kind {
            WorkKind::Compute(kind) => {
                self.kernels += 1;
                Launched {
                    queued: work.queued,
                    node: self.nodes.add(after, end, kind, end - start),
                    end,
                    is_collective: false,
                    needed_from: 0,
                }
            }
            WorkKind::Collective(index) => {
                let start_node = self.nodes.add(after, start, TimeKind::Other, 0);
                let node = self.nodes.add([start_node, ORIGIN], end, TimeKind::Unmatched, end - start);
                self.places.operations[index as usize] = [start_node, node];
                Launched {
                    queued: work.queued,
                    node,
                    end,
                    is_collective: true,
                    needed_from: self.kernels + self.overlaps[index as usize],
                }
            }
        };
        self.streams.push(stream, launched);
    }
}
