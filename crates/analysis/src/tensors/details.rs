//! What only `tensors` prints of a row, kept small where a job names every tensor anew.

use std::borrow::Cow;

use hvd_model::Nanos;
use hvd_model::split::{Part, Split};
use hvd_model::stats::distribution::Distribution;

/// A time for each of `Part::of_operations`.
type Parts<T> = [T; Part::IN_OPERATIONS];

#[derive(Clone, Default)]
pub struct Details {
    pub durations: Distribution,
    parts: Parts<Nanos>,
    shares: Parts<Nanos>,
    pub negotiations: u64,
    pub negotiation_sum: Nanos,
    pub spreads: u64,
    pub spread_sum: Nanos,
    pub spread_max: Nanos,
}

#[derive(Clone, Copy)]
struct OperationTimes {
    duration: Nanos,
    parts: Parts<Nanos>,
    shares: Parts<Nanos>,
}

impl OperationTimes {
    #[inline(always)]
    fn of(duration: Nanos, own: &Split, share: &Split) -> Self {
        Self { duration, parts: parts_of(own), shares: parts_of(share) }
    }
}

#[inline(always)]
fn parts_of(split: &Split) -> Parts<Nanos> {
    std::array::from_fn(|index| split[Part::of_operations()[index]])
}

fn split_of(parts: Parts<Nanos>) -> Split {
    let mut split = Split::default();
    for (&part, time) in Part::of_operations().iter().zip(parts) {
        split[part] = time;
    }
    split
}

fn add_parts(sums: &mut Parts<Nanos>, more: Parts<Nanos>) {
    for (sum, time) in sums.iter_mut().zip(more) {
        *sum = sum.saturating_add(time);
    }
}

fn narrowed(parts: Parts<Nanos>) -> Option<Parts<u32>> {
    parts.iter().all(|&time| u32::try_from(time).is_ok()).then(|| parts.map(|time| time as u32))
}

impl Details {
    /// Its own spans' time by part, which fused tensors have in common.
    pub fn split(&self) -> Split {
        split_of(self.parts)
    }

    /// Its share of its calls by part.
    pub fn shares(&self) -> Split {
        split_of(self.shares)
    }

    #[inline(always)]
    fn add_operation(&mut self, times: OperationTimes) {
        self.durations.add(times.duration);
        add_parts(&mut self.parts, times.parts);
        add_parts(&mut self.shares, times.shares);
    }

    fn add_negotiation(&mut self, duration: Nanos, spread: Option<Nanos>) {
        self.negotiations += 1;
        self.negotiation_sum = self.negotiation_sum.saturating_add(duration);
        if let Some(spread) = spread {
            self.spreads += 1;
            self.spread_sum = self.spread_sum.saturating_add(spread);
            self.spread_max = self.spread_max.max(spread);
        }
    }
}

/// At most one operation and one negotiation, each under four seconds, in a quarter of the space.
#[derive(Clone, Copy, Default)]
pub struct Compact {
    /// They add up to the operation's duration.
    parts: Parts<u32>,
    shares: Parts<u32>,
    negotiation: u32,
    spread: u32,
    has_operation: bool,
    has_negotiation: bool,
    has_spread: bool,
}

impl Compact {
    fn with_operation(self, times: OperationTimes) -> Option<Self> {
        let parts = narrowed(times.parts)?;
        let shares = narrowed(times.shares)?;
        let fits = !self.has_operation && times.parts.iter().sum::<Nanos>() == times.duration;
        fits.then_some(Self { parts, shares, has_operation: true, ..self })
    }

    fn with_negotiation(self, duration: Nanos, spread: Option<Nanos>) -> Option<Self> {
        let negotiation = duration.try_into().ok()?;
        let has_spread = spread.is_some();
        let spread = spread.unwrap_or(0).try_into().ok()?;
        (!self.has_negotiation).then_some(Self { negotiation, spread, has_negotiation: true, has_spread, ..self })
    }

    #[inline(never)]
    fn with(self, to_compact: impl FnOnce(Self) -> Option<Self>, to_full: impl FnOnce(&mut Details)) -> KeptDetails {
        to_compact(self).map(KeptDetails::Compact).unwrap_or_else(|| {
            let mut details = Box::new(self.in_full());
            to_full(&mut details);
            KeptDetails::Full(details)
        })
    }

    fn in_full(self) -> Details {
        let mut details = Details::default();
        if self.has_operation {
            let parts = self.parts.map(Nanos::from);
            let shares = self.shares.map(Nanos::from);
            details.add_operation(OperationTimes { duration: parts.iter().sum(), parts, shares });
        }
        if self.has_negotiation {
            details.add_negotiation(self.negotiation.into(), self.has_spread.then_some(self.spread.into()));
        }
        details
    }
}

#[derive(Clone)]
pub enum KeptDetails {
    Compact(Compact),
    Full(Box<Details>),
}

impl Default for KeptDetails {
    fn default() -> Self {
        Self::Compact(Compact::default())
    }
}

impl KeptDetails {
    pub fn get(&self) -> Cow<'_, Details> {
        match self {
            Self::Compact(compact) => Cow::Owned(compact.in_full()),
            Self::Full(details) => Cow::Borrowed(details),
        }
    }

    /// For an operation whose share is all of its own time.
    pub fn add_operation(&mut self, duration: Nanos, split: &Split) {
        self.add_call_member(duration, split, split);
    }

    #[inline(always)]
    pub fn add_call_member(&mut self, duration: Nanos, own: &Split, share: &Split) {
        self.add(
            |compact| compact.with_operation(OperationTimes::of(duration, own, share)),
            |details| details.add_operation(OperationTimes::of(duration, own, share)),
        );
    }

    #[inline]
    pub fn add_negotiation(&mut self, duration: Nanos, spread: Option<Nanos>) {
        self.add(
            |compact| compact.with_negotiation(duration, spread),
            |details| details.add_negotiation(duration, spread),
        );
    }

    #[inline(always)]
    fn add(&mut self, to_compact: impl FnOnce(Compact) -> Option<Compact>, to_full: impl FnOnce(&mut Details)) {
        match self {
            Self::Full(details) => to_full(details),
            Self::Compact(compact) => *self = compact.with(to_compact, to_full),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn figures(kept: &KeptDetails) -> [Nanos; 5] {
        let details = kept.get();
        let transfer = [details.split(), details.shares()].map(|split| split[Part::Transfer]);
        [details.durations.sum(), transfer[0], transfer[1], details.negotiation_sum, details.spread_max]
    }

    #[test]
    fn figures_stay_exact_when_a_row_outgrows_its_compact_form() {
        let (mut own, mut share) = (Split::default(), Split::default());
        (own[Part::Transfer], own[Part::Unattributed], share[Part::Transfer]) = (7, 3, 2);

        let mut kept = KeptDetails::default();
        kept.add_negotiation(40, Some(30));
        kept.add_call_member(10, &own, &share);
        assert!(matches!(kept, KeptDetails::Compact(_)));
        assert_eq!(figures(&kept), [10, 7, 2, 40, 30]);
        kept.add_call_member(10, &own, &share);
        assert_eq!(figures(&kept), [20, 14, 4, 40, 30]);

        let mut long = KeptDetails::default();
        long.add_negotiation(5_000_000_000, None);
        assert_eq!((figures(&long), long.get().spreads), ([0, 0, 0, 5_000_000_000, 0], 0));
    }
}
