//! Chooses an Open MPI algorithm for each message size, from runs in which each was forced.

pub mod open_mpi;

use std::collections::BTreeMap;

use super::sizes::Bucket;
use crate::stats::significance::Estimate;

/// The chance, at one size, of switching between algorithms that are equally fast.
const FALSE_SWITCH: f64 = 0.01;

/// One op, world size and message size: the calls measured with each algorithm, by its id.
pub type Cells = BTreeMap<u8, Bucket>;

pub struct Choice {
    /// The algorithm with the lowest mean.
    pub fastest: u8,
    /// The fastest, or the one already in use where the difference is within the noise.
    pub chosen: u8,
}

fn is_clearly_faster(cells: &Cells, challenger: u8, incumbent: u8) -> bool {
    let estimate = |id| Estimate::of_independent(&cells.get(&id)?.moments);
    // The fastest of several was picked for looking fast, so each rival shares the allowance.
    let confidence = 1.0 - FALSE_SWITCH / (cells.len() - 1).max(1) as f64 * 2.0;
    estimate(incumbent).zip(estimate(challenger)).is_some_and(|(old, new)| old.interval_to(&new, confidence).1 < 0.0)
}

fn fastest(cells: &Cells) -> u8 {
    let by_mean = cells.iter().min_by(|a, b| a.1.moments.mean().total_cmp(&b.1.moments.mean()));
    by_mean.map_or(open_mpi::DEFAULT, |(id, _)| *id)
}

/// One choice for each size, in rising order. Open MPI's own choice stays until it is beaten.
pub fn choose(sizes: &[&Cells]) -> Vec<Choice> {
    let mut incumbent = open_mpi::DEFAULT;
    let choice = |cells: &&Cells| {
        let fastest = fastest(cells);
        if !cells.contains_key(&incumbent) || is_clearly_faster(cells, fastest, incumbent) {
            incumbent = fastest;
        }
        Choice { fastest, chosen: incumbent }
    };
    sizes.iter().map(choice).collect()
}
