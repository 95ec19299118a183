//! The stacked timer: op, phase, nested phase.

use super::totals::Timer;
use crate::model::labels::Label;
use crate::model::slab::{NONE, Slab, State};

#[derive(Default)]
pub struct Node {
    pub label: Label,
    pub timer: Timer,
    /// Indices of nodes.
    pub children: Vec<u32>,
}

/// Node 0 is the root, whose children are the ops.
pub struct PhaseTree {
    pub nodes: Vec<Node>,
    of_operation: Vec<u32>,
    of_phase: Vec<u32>,
}

impl Default for PhaseTree {
    fn default() -> Self {
        Self { nodes: vec![Node::default()], of_operation: Vec::new(), of_phase: Vec::new() }
    }
}

impl PhaseTree {
    #[inline]
    fn child(&mut self, parent: u32, label: Label) -> u32 {
        let mut children = self.nodes[parent as usize].children.iter().copied();
        children.find(|&child| self.nodes[child as usize].label == label).unwrap_or_else(|| {
            let child = self.nodes.len() as u32;
            self.nodes.push(Node { label, ..Node::default() });
            self.nodes[parent as usize].children.push(child);
            child
        })
    }

    pub fn add(&mut self, slab: &Slab) {
        self.nodes.iter_mut().for_each(|node| node.timer.rewind());
        self.of_operation.clear();
        self.of_phase.clear();
        for span in slab.operations.iter().map(|operation| &operation.span) {
            let node = if span.covers_time() { self.child(0, span.op) } else { NONE };
            self.of_operation.push(node);
            if let Some(node) = self.nodes.get_mut(node as usize) {
                node.timer.add(slab, (span.start, span.end), span.borrowed);
            }
        }
        for phase in &slab.phases {
            let parent =
                *self.of_phase.get(phase.parent as usize).unwrap_or(&self.of_operation[phase.operation as usize]);
            let counts = parent != NONE && phase.state == State::Finished;
            let node = if counts { self.child(parent, phase.label) } else { NONE };
            self.of_phase.push(node);
            if let Some(node) = self.nodes.get_mut(node as usize) {
                node.timer.add(slab, (phase.start, phase.end), slab.owner(phase).borrowed);
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        let mut pairs = vec![(0, 0)];
        while let Some((ours, theirs)) = pairs.pop() {
            let theirs = &other.nodes[theirs as usize];
            self.nodes[ours as usize].timer.merge(&theirs.timer);
            for &child in &theirs.children {
                pairs.push((self.child(ours, other.nodes[child as usize].label), child));
            }
        }
    }
}
