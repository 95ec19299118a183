//! What the times of paired calls say of two ranks' clocks.
//!
//! No member of an all-reduce ends before another begins. So if the first rank is in one from 10 to
//! 14 by its clock, and the second from 112 to 115 by its own, the second clock is ahead by at least
//! 112 - 14 = 98 and at most 115 - 10 = 105. Each call narrows that, and a wrong match leaves no room.

use crate::thresholds::ranks::{
    BETWEEN_JOBS, CLEAR_DRIFT, CLEAR_OFFSET, CLOCK_DRIFT, EARLY_ENDS, FEWEST_PAIRS, HOST_TOLERANCE, KERNEL_TOLERANCE,
    ROOMIER,
};
use hvd_model::stats::intervals::Interval;
use hvd_model::stats::scaled;
use hvd_model::{MICROSECOND, Nanos};

/// One call on two ranks, by their hosts' clocks. For a message, the sender comes first.
pub type Pair = [Interval; 2];

#[derive(Clone, Copy)]
pub struct Rules {
    pub is_messages: bool,
    pub runs_on_host: bool,
    /// Both traces name the same host.
    pub is_one_host: bool,
}

/// By how much the second rank's clock is ahead.
#[derive(Clone, Copy, Debug)]
pub struct Fit {
    /// For messages this only holds if a receive was ever posted before its send had ended.
    pub least: Nanos,
    pub most: Nanos,
    /// The median of the differences between the ends, and their mean distance from it.
    pub typical: Nanos,
    pub spread: Nanos,
    pub tolerance: Nanos,
    pub is_messages: bool,
    /// The calls had to meet, so that they say how the clocks stand.
    pub sets_clocks: bool,
    /// One host has one clock, and a few pairs show no spread, so there ends that lie apart are the calls' own doing.
    ends_tell_clocks: bool,
    /// The ends move steadily apart.
    drifts_apart: bool,
}

/// The value that has `place` smaller ones.
fn nth(values: impl Iterator<Item = Nanos>, place: usize) -> Nanos {
    *values.collect::<Vec<_>>().select_nth_unstable(place).1
}

fn median_and_spread(pairs: &[Pair]) -> (Nanos, Nanos) {
    let mut differences: Vec<Nanos> = pairs.iter().map(|[first, second]| second.1.saturating_sub(first.1)).collect();
    let middle = (differences.len() - 1) / 2;
    let median = *differences.select_nth_unstable(middle).1;
    // On a shared GPU the differences take a few fixed values, and a quartile would jump among them.
    let distance: u128 = differences.iter().map(|difference| u128::from(difference.abs_diff(median))).sum();
    (median, Nanos::try_from(distance / differences.len() as u128).unwrap_or(Nanos::MAX))
}

impl Fit {
    pub fn of(pairs: &[Pair], rules: Rules) -> Option<Self> {
        let length = pairs.last()?[0].1.saturating_sub(pairs[0][0].0).max(0);
        let tolerance =
            if rules.runs_on_host { HOST_TOLERANCE } else { KERNEL_TOLERANCE } + scaled(length, CLOCK_DRIFT) / 2;
        let exceptions = (pairs.len() as f64 * EARLY_ENDS) as usize;

        let lower_bounds = pairs.iter().map(|[first, second]| second.0.saturating_sub(first.1));
        let upper_bounds = pairs.iter().map(|[first, second]| second.1.saturating_sub(first.0));
        let (typical, spread) = median_and_spread(pairs);
        Some(Self {
            least: nth(lower_bounds, if rules.is_messages { 0 } else { pairs.len() - 1 - exceptions }),
            most: nth(upper_bounds, exceptions),
            typical,
            spread,
            tolerance,
            is_messages: rules.is_messages,
            sets_clocks: true,
            ends_tell_clocks: !rules.is_one_host && !rules.is_messages && pairs.len() >= FEWEST_PAIRS,
            drifts_apart: !rules.is_messages && drifts_apart(pairs, tolerance),
        })
    }

    pub fn allows(&self, offset: Nanos) -> bool {
        (self.least.saturating_sub(self.tolerance)..=self.most.saturating_add(self.tolerance)).contains(&offset)
    }

    /// Two runs of one program can fit by chance while transfers are slow, but do not keep pace.
    pub fn is_refuted(&self) -> bool {
        let has_room = self.room() >= -2 * self.tolerance;
        !has_room || self.drifts_apart && self.typical.saturating_abs() > BETWEEN_JOBS
    }

    /// Whether this match leaves the clocks clearly more room than another. Each call of the true match leaves
    /// its transfer on both sides, and a wrong one loses what its calls differ by.
    pub fn is_roomier_than(&self, other: &Self) -> bool {
        self.room() > scaled(other.room().max(0), ROOMIER).saturating_add(other.tolerance)
    }

    pub fn room(&self) -> Nanos {
        self.most.saturating_sub(self.least)
    }

    /// Whether the ends keep together by this factor better than another match's.
    pub fn is_tighter_than(&self, other: &Self, factor: Nanos) -> bool {
        self.spread.saturating_add(MICROSECOND).saturating_mul(factor) < other.spread
    }

    /// The hosts' clocks stand, unless the calls refute them or their ends clearly tell better.
    pub fn offset(&self) -> Nanos {
        let is_clear = self.ends_tell_clocks && self.typical.saturating_abs() / CLEAR_OFFSET > self.spread;
        if self.allows(0) && !is_clear { 0 } else { self.typical.max(self.least).min(self.most) }
    }

    /// Whether one more call agrees.
    pub fn admits(&self, [first, second]: Pair) -> bool {
        let second_may_end = second.1.saturating_sub(first.0).saturating_add(self.tolerance) >= self.least;
        let first_may_end = second.0.saturating_sub(first.1).saturating_sub(self.tolerance) <= self.most;
        second_may_end && (first_may_end || self.is_messages)
    }
}

fn drifts_apart(pairs: &[Pair], tolerance: Nanos) -> bool {
    let third = pairs.len() / 3;
    if third < FEWEST_PAIRS {
        return false;
    }
    let (early, early_spread) = median_and_spread(&pairs[..third]);
    let (late, late_spread) = median_and_spread(&pairs[pairs.len() - third..]);
    let noise = early_spread.max(late_spread).saturating_mul(CLEAR_DRIFT);
    late.saturating_sub(early).saturating_abs() > noise.saturating_add(2 * tolerance)
}
