//! One file for each question. None knows a format or prints anything.
//!
//! Analyses whose result does not depend on order run on any thread and merge (`Gathered`).
//! The few that need order see slabs one after the other (`Followed`).

pub mod call_shapes;
pub mod comparison;
pub mod hang;
pub mod lateness;
pub mod over_time;
pub mod phase_tree;
pub mod rhythm;
pub mod sizes;
pub mod stall;
pub mod steps;
pub mod straggler_rule;
pub mod tensors;
pub mod totals;
pub mod tuning;
pub mod waits;

use crate::model::selection::Window;
use crate::model::slab::Slab;
use crate::stats::series::Series;

/// Which analyses to run, so that a command pays only for what it prints.
#[derive(Clone, Copy, Default)]
pub struct Wanted {
    pub totals: bool,
    pub waits: bool,
    /// Each rank's distribution and the tensors that it delayed.
    pub wait_details: bool,
    pub tree: bool,
    pub sizes: bool,
    pub tensors: bool,
    pub tensor_details: bool,
    pub steps: bool,
    /// A row for each step, and not only what is typical.
    pub step_rows: bool,
    /// Each step's start and end.
    pub step_bounds: bool,
    /// Each call's time, in order.
    pub call_series: bool,
    pub stall: bool,
    pub over_time: bool,
    /// There is an answer even if nothing begins in the window.
    pub empty_window: bool,
}

impl Wanted {
    pub fn summary() -> Self {
        Self { totals: true, waits: true, tensors: true, steps: true, stall: true, ..Self::default() }
    }

    pub fn steps() -> Self {
        Self { steps: true, step_rows: true, ..Self::default() }
    }

    pub fn stragglers() -> Self {
        Self { totals: true, waits: true, wait_details: true, ..Self::default() }
    }
}

#[derive(Default)]
pub struct Gathered {
    wanted: Wanted,
    pub extent: totals::Extent,
    pub totals: totals::Totals,
    pub shapes: call_shapes::CallShapes,
    pub waits: waits::Waits,
    pub tree: phase_tree::PhaseTree,
    pub sizes: sizes::Sizes,
}

impl Gathered {
    pub fn new(wanted: Wanted) -> Self {
        Self { wanted, waits: waits::Waits::new(wanted), ..Self::default() }
    }

    pub fn add(&mut self, slab: &Slab) {
        self.extent.add(slab);
        if self.wanted.totals {
            self.totals.add(slab);
            self.shapes.add(slab);
        }
        if self.wanted.waits {
            self.waits.add(slab);
        }
        if self.wanted.tree {
            self.tree.add(slab);
        }
        if self.wanted.sizes {
            self.sizes.add(slab);
        }
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.extent.merge(&other.extent);
        self.totals.merge(&other.totals);
        self.shapes.merge(&other.shapes);
        self.waits.merge(other.waits);
        self.tree.merge(&other.tree);
        self.sizes.merge(&other.sizes);
        self
    }
}

#[derive(Default)]
pub struct Followed {
    wanted: Wanted,
    pub tensors: tensors::Tensors,
    pub rhythm: rhythm::Rhythm,
    pub call_times: Series,
    pub stall: stall::Stall,
    pub over_time: over_time::SplitOverTime,
}

impl Followed {
    pub fn new(wanted: Wanted, window: Window) -> Self {
        Self {
            wanted,
            tensors: tensors::Tensors::new(wanted.tensor_details),
            rhythm: rhythm::Rhythm::new(steps::Steps::new(wanted), window),
            ..Self::default()
        }
    }

    pub fn add(&mut self, slab: &Slab) {
        if self.wanted.tensors {
            self.tensors.add(slab);
        }
        if self.wanted.steps {
            self.rhythm.add(slab);
        }
        if self.wanted.call_series {
            slab.counted_calls().for_each(|(call, _)| self.call_times.push(call.duration()));
        }
        if self.wanted.stall {
            self.stall.add(slab);
        }
        if self.wanted.over_time {
            self.over_time.add(slab);
        }
    }
}
