//! The stacked timer: op, phase, nested phase, and the gaps between an op's phases.

use hvd_model::labels::Label;
use hvd_model::stats::distribution::Distribution;

use super::totals::Timer;

#[derive(Default)]
pub struct Node {
    pub label: Label,
    pub timer: Timer,
    /// Indices of nodes.
    pub children: Vec<u32>,
    /// Of an op: one for each pair of phases that ever followed each other, even at once.
    pub gaps: Vec<Gap>,
}

/// Between two nodes. Nothing stands for the operation's own begin or end.
#[derive(Clone, Copy, PartialEq)]
pub struct GapPlace {
    pub after: Option<u32>,
    pub before: Option<u32>,
}

pub struct Gap {
    pub place: GapPlace,
    pub durations: Distribution,
}

/// Node 0 is the root, whose children are the ops.
pub struct PhaseTree {
    pub nodes: Vec<Node>,
}

impl Default for PhaseTree {
    fn default() -> Self {
        Self { nodes: vec![Node::default()] }
    }
}

impl PhaseTree {
    pub const ROOT: u32 = 0;

    pub fn timers(&mut self) -> impl Iterator<Item = &mut Timer> {
        self.nodes.iter_mut().map(|node| &mut node.timer)
    }

    #[inline(always)]
    pub fn child(&mut self, parent: u32, label: Label) -> u32 {
        let known =
            self.nodes[parent as usize].children.iter().find(|&&child| self.nodes[child as usize].label == label);
        known.copied().unwrap_or_else(|| self.add_child(parent, label))
    }

    #[cold]
    fn add_child(&mut self, parent: u32, label: Label) -> u32 {
        let child = self.nodes.len() as u32;
        self.nodes.push(Node { label, ..Node::default() });
        self.nodes[parent as usize].children.push(child);
        child
    }

    #[inline(always)]
    pub fn gap(&mut self, op: u32, place: GapPlace) -> &mut Distribution {
        let gaps = &mut self.nodes[op as usize].gaps;
        let index = gaps.iter().position(|gap| gap.place == place).unwrap_or_else(|| add_gap(gaps, place));
        &mut gaps[index].durations
    }

    pub fn merge(&mut self, other: &Self) {
        // A node comes after its parent, so its own number here is known when its turn comes.
        let mut ours = vec![Self::ROOT; other.nodes.len()];
        for (index, theirs) in other.nodes.iter().enumerate() {
            let node = ours[index];
            self.nodes[node as usize].timer.merge(&theirs.timer);
            for &child in &theirs.children {
                ours[child as usize] = self.child(node, other.nodes[child as usize].label);
            }

            for gap in &theirs.gaps {
                let after = gap.place.after.map(|phase| ours[phase as usize]);
                let before = gap.place.before.map(|phase| ours[phase as usize]);
                self.gap(node, GapPlace { after, before }).merge(&gap.durations);
            }
        }
    }
}

#[cold]
fn add_gap(gaps: &mut Vec<Gap>, place: GapPlace) -> usize {
    gaps.push(Gap { place, durations: Distribution::default() });
    gaps.len() - 1
}
