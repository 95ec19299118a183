//! The nodes of the graph, and which of them belong to a rank and a step.

use std::ops::Range;

use hvd_model::Nanos;
use hvd_model::causes::TimeKind;
use hvd_model::stats::intervals::Interval;

pub type NodeId = u32;

/// The first node: time zero on the job's clock, which whatever follows nothing else follows.
pub const ORIGIN: NodeId = 0;

/// What a node's time is spent on.
#[derive(Clone, Copy)]
pub struct Node {
    /// The part of its work which is of its kind. The rest is latency.
    pub own: Nanos,
    pub kind: TimeKind,
}

/// All that a replay needs of a node.
#[derive(Clone, Copy)]
pub struct Link {
    pub after: [NodeId; 2],
    /// From the later of those to this. Stamps of different streams disagree, so it can be just below zero.
    pub work: Nanos,
}

/// A list for each field, since a job has millions of nodes and most passes need only one or two.
pub struct Nodes {
    pub(super) links: Vec<Link>,
    pub(super) own: Vec<Nanos>,
    pub(super) kinds: Vec<TimeKind>,
    recorded: Vec<Nanos>,
}

/// One rank's nodes of one step.
#[derive(Clone, Default)]
pub struct StepNodes {
    pub nodes: Range<NodeId>,
    /// Follows all its work.
    pub end: NodeId,
}

pub struct RankNodes {
    pub first: NodeId,
    /// Beside the rank's steps.
    pub steps: Vec<StepNodes>,
    /// Beside its operations: their start and end.
    pub operations: Vec<[NodeId; 2]>,
    /// In order.
    pub blocking_calls: Vec<BlockingCall>,
}

/// A recorded call in which the host waited for the GPU.
pub struct BlockingCall {
    /// Its return.
    pub node: NodeId,
    /// Nothing was launched since the last one, as when a synchronise follows its copy.
    pub is_repeat: bool,
    /// On the rank's clock.
    pub time: Interval,
}

impl Node {
    /// The end of a kernel or a collective.
    pub fn is_launched(&self) -> bool {
        matches!(self.kind, TimeKind::Gpu | TimeKind::Network | TimeKind::Unmatched)
    }
}

impl Nodes {
    pub(super) fn with_capacity(capacity: usize) -> Self {
        let origin = Link { after: [ORIGIN; 2], work: 0 };
        let mut nodes = Self { links: vec![origin], own: vec![0], kinds: vec![TimeKind::Other], recorded: vec![0] };
        nodes.reserve(capacity);
        nodes
    }

    pub(super) fn reserve(&mut self, more: usize) {
        self.links.reserve_exact(more);
        self.own.reserve_exact(more);
        self.kinds.reserve_exact(more);
        self.recorded.reserve_exact(more);
    }

    #[inline]
    pub(super) fn node(&self, id: NodeId) -> Node {
        Node { own: self.own[id as usize], kind: self.kinds[id as usize] }
    }

    pub(super) fn next_id(&self) -> NodeId {
        self.links.len() as NodeId
    }

    pub(super) fn time(&self, node: NodeId) -> Nanos {
        self.recorded[node as usize]
    }

    pub(super) fn later(&self, [first, second]: [NodeId; 2]) -> Nanos {
        self.time(first).max(self.time(second))
    }

    pub(super) fn add(&mut self, after: [NodeId; 2], time: Nanos, kind: TimeKind, own: Nanos) -> NodeId {
        self.links.push(Link { after, work: time - self.later(after) });
        self.own.push(own);
        self.kinds.push(kind);
        self.recorded.push(time);
        self.next_id() - 1
    }

    /// A node that follows both, and takes no time.
    pub(super) fn join(&mut self, first: NodeId, second: NodeId) -> NodeId {
        match (first, second) {
            (ORIGIN, only) | (only, ORIGIN) => only,
            _ => self.add([first, second], self.later([first, second]), TimeKind::Other, 0),
        }
    }

    /// Takes over one rank's nodes, and returns by how much their ids have risen.
    pub(super) fn append(&mut self, other: Self) -> NodeId {
        let rise = self.next_id() - 1;
        // Most of the time goes into touching new memory, which threads do side by side.
        let moved = other.links[1..].iter().map(|link| Link { after: link.after.map(|id| risen(id, rise)), ..*link });
        let copy_the_rest = || {
            self.own.extend(&other.own[1..]);
            self.kinds.extend(&other.kinds[1..]);
            self.recorded.extend(&other.recorded[1..]);
        };
        rayon::join(|| self.links.extend(moved), copy_the_rest);
        rise
    }

    /// Depth first. Inexact stamps can make a circle, which is cut where it closes.
    pub(super) fn sorted(&mut self) -> Vec<NodeId> {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            New,
            Open,
            Done,
        }

        let mut visits = vec![Visit::New; self.links.len()];
        visits[ORIGIN as usize] = Visit::Done;
        let mut order = Vec::with_capacity(self.links.len());
        let mut open: Vec<NodeId> = Vec::new();
        for root in 1..self.next_id() {
            let is_ready = self.links[root as usize].after.iter().all(|&before| visits[before as usize] == Visit::Done);
            if is_ready && visits[root as usize] == Visit::New {
                visits[root as usize] = Visit::Done;
                order.push(root);
            }
            open.extend((visits[root as usize] == Visit::New).then_some(root));
            while let Some(&id) = open.last() {
                visits[id as usize] = Visit::Open;
                let after = self.links[id as usize].after;
                match after.iter().position(|&before| visits[before as usize] != Visit::Done) {
                    Some(place) if visits[after[place] as usize] == Visit::Open => self.cut(id, place),
                    Some(place) => open.push(after[place]),
                    None => {
                        visits[id as usize] = Visit::Done;
                        order.push(id);
                        open.pop();
                    }
                }
            }
        }
        order
    }

    fn cut(&mut self, id: NodeId, place: usize) {
        self.links[id as usize].after[place] = ORIGIN;
        self.links[id as usize].work = self.time(id) - self.later(self.links[id as usize].after);
    }
}

pub fn risen(id: NodeId, rise: NodeId) -> NodeId {
    if id == ORIGIN { ORIGIN } else { id + rise }
}
