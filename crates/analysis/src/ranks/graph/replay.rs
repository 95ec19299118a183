//! The graph of all ranks, and its replay.

use hvd_model::Nanos;
use rayon::prelude::*;

use super::nodes::{Link, Node, NodeId, Nodes, ORIGIN, RankNodes, StepNodes, risen};
use super::{calls, rank, work};
use crate::ranks::MatchedJob;
use crate::ranks::step_table::StepPart;

pub struct Graph {
    nodes: Nodes,
    /// Each node comes after those that it follows.
    order: Vec<NodeId>,
    pub ranks: Vec<RankNodes>,
}

/// Adds to a node's own time, or takes from it.
#[derive(Clone, Copy)]
pub struct Change {
    pub node: NodeId,
    pub by: Nanos,
}

impl Change {
    const RELEASE: Nanos = Nanos::MIN;

    /// Lets the host go on from a blocking call without waiting for the GPU.
    pub fn release(node: NodeId) -> Self {
        Self { node, by: Self::RELEASE }
    }
}

impl Graph {
    pub fn of(job: &MatchedJob) -> Self {
        let mut works: Vec<_> = job.ranks.par_iter().map(work::Works::of).collect();
        work::share_overlaps(&job.groups, &mut works);
        let ranks = job.ranks.par_iter().zip(works);
        let built: Vec<_> = ranks.map(|(rank, works)| rank::build(rank, &works)).collect();

        let operations: usize = job.ranks.iter().map(|rank| rank.trace.operations.len()).sum();
        let later_nodes: usize = built.iter().skip(1).map(|(own, _)| own.links.len()).sum();
        let mut built = built.into_iter();
        // The first rank's nodes keep their ids.
        let (mut nodes, mut ranks) =
            built.next().map_or_else(|| (Nodes::with_capacity(0), Vec::new()), |(own, places)| (own, vec![places]));
        nodes.reserve(later_nodes + operations);
        for (own, mut places) in built {
            let rise = nodes.append(own);
            places.first += rise;
            for step in &mut places.steps {
                *step = StepNodes { nodes: step.nodes.start + rise..step.nodes.end + rise, end: risen(step.end, rise) };
            }
            for operation in &mut places.operations {
                *operation = operation.map(|id| id + rise);
            }
            for call in &mut places.blocking_calls {
                call.node += rise;
            }
            ranks.push(places);
        }

        calls::link(job, &ranks, &mut nodes);
        calls::link_unseen_waits(&ranks, &mut nodes);
        Self { order: nodes.sorted(), nodes, ranks }
    }

    #[inline]
    pub fn node(&self, id: NodeId) -> Node {
        self.nodes.node(id)
    }

    fn link(&self, id: NodeId) -> Link {
        self.nodes.links[id as usize]
    }

    /// On the job's clock.
    pub fn recorded_time(&self, id: NodeId) -> Nanos {
        self.nodes.time(id)
    }

    /// The host's node at which an operation was launched, given the node of its start.
    pub fn launch_of(&self, start: NodeId) -> NodeId {
        self.link(start).after[0]
    }

    /// The end of a rank's step before this one, unless the recording begins with this one.
    pub fn end_before(&self, job: &MatchedJob, part: &StepPart) -> Option<NodeId> {
        let trace = &job.ranks[part.trace].trace;
        let index = part.index.checked_sub(1)?;
        let recording = |index: usize| trace.recording_at(trace.steps[index].start);
        (recording(index) == recording(part.index)).then(|| self.ranks[part.trace].steps[index].end)
    }

    /// The index of the rank that a node belongs to, unless it only joins others.
    pub fn rank_of(&self, id: NodeId) -> usize {
        self.ranks.partition_point(|rank| rank.first <= id).saturating_sub(1)
    }

    /// What a node's own time has become in a replay.
    pub fn own_time_in(&self, times: &[Nanos], id: NodeId) -> Nanos {
        let link = self.link(id);
        let [first, second] = link.after.map(|before| times[before as usize]);
        let work = times[id as usize].saturating_sub(first.max(second));
        self.node(id).own.saturating_add(work.saturating_sub(link.work)).max(0)
    }

    /// Every node's time if these changes were made.
    pub fn replay(&self, changes: impl IntoIterator<Item = Change>) -> Vec<Nanos> {
        let nodes = &self.nodes.links;
        // Until its turn comes, a node's place holds what is added to its work.
        let mut times: Vec<Nanos> = vec![0; nodes.len()];
        let mut released = Vec::new();
        for Change { node: id, by } in changes {
            if by == Change::RELEASE {
                released.resize(nodes.len(), false);
                released[id as usize] = true;
                continue;
            }
            let least = -self.node(id).own.min(self.link(id).work.max(0));
            times[id as usize] = times[id as usize].saturating_add(by).max(least);
        }

        for &id in &self.order {
            let Link { after: [first, second], work } = nodes[id as usize];
            if released.get(id as usize) == Some(&true) {
                times[id as usize] = times[first as usize];
                continue;
            }
            let ready = times[first as usize].max(times[second as usize]);
            times[id as usize] = times[id as usize].saturating_add(work).saturating_add(ready);
        }
        times
    }

    /// From a node back in time, always to what ended last: each node, with its time after `from`.
    pub fn critical_path<'a>(
        &'a self,
        times: &'a [Nanos],
        end: NodeId,
        from: Nanos,
    ) -> impl Iterator<Item = (NodeId, Nanos)> {
        let before = move |id: NodeId| {
            let [first, second] = self.link(id).after;
            if times[first as usize] >= times[second as usize] { first } else { second }
        };
        let path = std::iter::successors(Some(end), move |&id| Some(before(id)));
        let path = path.take_while(move |&id| id != ORIGIN && times[id as usize] > from);
        path.map(move |id| (id, times[id as usize] - times[before(id) as usize].max(from)))
    }
}
