//! Finds where the warm-up ends, from the lengths of the first steps.
//!
//! Of these steps, in ms, six are warm-up:
//!
//! ```text
//! 270 260 270 450 210 195 | 98 130 100 99 128 101 98 104 150 99 100 101 104 102 ...
//! ```
//!
//! The later half says what a steady step takes. The warm-up is the stretch at the start in which
//! clearly slower steps prevail, so that neither the 130 nor a quick step among the slow ones moves its end.
//! What recurs is no warm-up: a first step that saves a checkpoint counts like the later ones that do.

use hvd_model::Nanos;
use hvd_model::stats::median;

use crate::thresholds::steps::{
    ALIKE_SLOW, CLEARLY_SLOW, FEWEST_MILD_STEPS, FEWEST_STEADY_STEPS, MILDLY_SLOW, STEPS_LOOKED_AT,
};

/// How many of these steps, given in order, are warm-up. None is, unless it is slow.
pub fn slow_steps_at_start(durations: &[Nanos]) -> usize {
    let durations = &durations[..durations.len().min(STEPS_LOOKED_AT)];
    let Some(last_candidate) = durations.len().checked_sub(FEWEST_STEADY_STEPS) else { return 0 };
    let candidates = &durations[..last_candidate];

    if keep_shrinking(durations) {
        return candidates.windows(2).take_while(|pair| pair[0] as f64 > pair[1] as f64 * CLEARLY_SLOW).count();
    }

    let mut later = durations[durations.len() / 2..].to_vec();
    later.sort_unstable();
    // Noise only adds time, so the lower quartile is an undisturbed step.
    let undisturbed = later[later.len() / 4] as f64;
    let upper_quartile = later[(later.len() - 1) * 3 / 4] as f64;
    let mild_bound = (upper_quartile * MILDLY_SLOW) as Nanos;
    let clear_bound = mild_bound.max((undisturbed * CLEARLY_SLOW) as Nanos);

    let clearly_slow = mostly_above(candidates, clear_bound);
    if clearly_slow > 0 {
        return without_what_recurs(durations, clearly_slow, clear_bound);
    }

    let mildly_slow = candidates.iter().take_while(|&&duration| duration > mild_bound).count();
    if mildly_slow >= FEWEST_MILD_STEPS { mildly_slow } else { 0 }
}

/// A warm-up ends. Steps that get shorter to the last, as in a factorisation, are the job itself.
fn keep_shrinking(durations: &[Nanos]) -> bool {
    let quarter = durations.len() / 4;
    if quarter < FEWEST_MILD_STEPS {
        return false;
    }
    let quarters = durations.rchunks_exact(quarter).filter_map(|steps| median(&mut steps.to_vec()));
    Vec::from_iter(quarters).is_sorted_by(|&later, &earlier| earlier as f64 > later as f64 * MILDLY_SLOW)
}

/// Shortens the slow stretch at the start by what the later steps show to be part of the job.
fn without_what_recurs(durations: &[Nanos], mut length: usize, bound: Nanos) -> usize {
    let are_alike = |a: Nanos, b: Nanos| a.min(b) > bound && a.max(b) as f64 <= a.min(b) as f64 * ALIKE_SLOW;

    // The last steps of a true warm-up may be slow for the same reason as every so many later ones.
    let is_periodic = |index: usize, period: usize| {
        let mut later = durations[index..].iter().step_by(period).skip(1);
        later.len() >= 2 && later.all(|&later| are_alike(durations[index], later))
    };
    while length > 0 && (2..durations.len()).any(|period| is_periodic(length - 1, period)) {
        length = mostly_above(&durations[..length - 1], bound);
    }

    let (opening, rest) = durations.split_at(length);
    let comes_again = |later: &[Nanos]| opening.iter().zip(later).all(|(&first, &later)| are_alike(first, later));
    if length > 0 && rest.windows(length).any(comes_again) { 0 } else { length }
}

/// The length of the stretch at the start in which steps above the bound prevail most clearly.
fn mostly_above(durations: &[Nanos], bound: Nanos) -> usize {
    // It takes two slow steps to outweigh a quick one, so that a lone spike joins no warm-up.
    const SLOW: i64 = 2;
    const QUICK: i64 = -3;

    let mut score = 0;
    let mut best_score = 0;
    let mut best_length = 0;
    for (length, &duration) in (1..).zip(durations) {
        score += if duration > bound { SLOW } else { QUICK };
        if score > best_score {
            best_score = score;
            best_length = length;
        }
    }
    best_length
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    const WARM_UP: [Nanos; 6] = [2700, 2600, 2700, 4500, 2100, 1950];

    /// The given steps, and then steps of about 1,000 up to 25 in all.
    fn run(first: &[Nanos]) -> Vec<Nanos> {
        let steady = [1000, 1010, 990, 1020, 985].into_iter().cycle();
        first.iter().copied().chain(steady).take(25).collect()
    }

    #[test]
    fn a_run_without_slow_steps_has_no_warm_up() {
        for durations in [run(&[]), run(&[1300]), run(&[1000, 9000]), vec![], vec![5000], vec![5000, 1000]] {
            assert_eq!(slow_steps_at_start(&durations), 0, "{durations:?}");
        }
    }

    #[test]
    fn noise_in_the_first_steady_steps_does_not_move_the_end() {
        let noises: [&[Nanos]; 5] = [&[], &[1500], &[1400, 1300, 1500], &[1000, 5000], &[700, 1000, 3000, 3000]];
        for noise in noises {
            assert_eq!(slow_steps_at_start(&run(&[&WARM_UP, noise].concat())), 6, "{noise:?}");
        }
    }

    #[test]
    fn steps_that_shrink_to_the_end_are_no_warm_up() {
        let mut durations: Vec<Nanos> = (1..=24).rev().map(|rows| 1000 + 100 * rows * rows).collect();
        assert_eq!(slow_steps_at_start(&durations), 0);
        durations[0] *= 3;
        assert_eq!(slow_steps_at_start(&durations), 1);
    }

    #[test]
    fn a_quick_step_does_not_end_the_warm_up() {
        assert_eq!(slow_steps_at_start(&run(&[3000, 1000, 3000, 2000])), 4);
    }

    #[test]
    fn a_gentle_warm_up_shows_by_its_length() {
        assert_eq!(slow_steps_at_start(&run(&[1400, 1400, 1300, 1300])), 4);
    }

    #[test]
    fn steps_that_are_slow_in_turn_are_no_warm_up() {
        for pattern in [&[3000, 1000][..], &[3000, 3000, 1000]] {
            let durations: Vec<Nanos> = pattern.iter().copied().cycle().take(40).collect();
            assert_eq!(slow_steps_at_start(&durations), 0);
        }
    }

    #[test]
    fn a_first_step_that_comes_again_is_no_warm_up() {
        assert_eq!(slow_steps_at_start(&[5700, 1000, 1010, 5500, 1100, 1050, 5600, 1150, 1100]), 0);
        assert_eq!(slow_steps_at_start(&[5700, 1000, 1010, 1000, 5500, 1100]), 0);
        assert_eq!(slow_steps_at_start(&[20_000, 5700, 1000, 1010, 5500, 1100, 1050, 5600, 1150, 1100]), 1);
    }

    #[test]
    fn a_run_that_has_just_warmed_up_shows_it() {
        assert_eq!(slow_steps_at_start(&run(&WARM_UP)[..11]), 6);
    }

    /// One steady step in six is up to half as long again, as on a shared network.
    #[test]
    fn the_end_is_found_in_noisy_runs() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..2000 {
            let mut durations = WARM_UP.to_vec();
            for _ in 0..19 {
                let spike = if random.random_ratio(1, 6) { random.random_range(100..500) } else { 0 };
                durations.push(random.random_range(970..1030) + spike);
            }
            assert_eq!(slow_steps_at_start(&durations), 6, "{durations:?}");
        }
    }
}
