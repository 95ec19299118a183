//! How much time went where: the split, and statistics by op and phase.

use crate::model::Nanos;
use crate::model::slab::{Slab, State};
use crate::model::split::Split;
use crate::stats::distribution::Distribution;
use crate::stats::intervals::{self, Interval};
use crate::stats::{add_known, slot};

/// Where the selected spans lie.
#[derive(Default)]
pub struct Extent {
    /// First start and last end of what is in the window, shown or not.
    pub range: Option<Interval>,
    pub any_selected: bool,
}

impl Extent {
    pub fn add(&mut self, slab: &Slab) {
        let (mut range, mut any_selected) = ((Nanos::MAX, Nanos::MIN), false);
        for span in slab.spans().filter(|span| span.in_window && span.state != State::Void) {
            range = (range.0.min(span.start), range.1.max(span.end));
            any_selected |= span.shown;
        }
        self.merge(&Self { range: (range.0 <= range.1).then_some(range), any_selected });
    }

    pub fn merge(&mut self, other: &Self) {
        let widest = self.range.zip(other.range).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
        self.range = widest.or(self.range).or(other.range);
        self.any_selected |= other.any_selected;
    }
}

/// The durations of a kind of span, and their wall time.
#[derive(Clone, Default)]
pub struct Timer {
    pub durations: Distribution,
    pub wall: Nanos,
    reach: Nanos,
}

impl Timer {
    /// Spans must come in order of start within each slab.
    #[inline(always)]
    pub fn add(&mut self, slab: &Slab, (start, end): Interval, borrowed: bool) {
        self.wall += intervals::extend(&mut self.reach, slab.clip(start, end));
        if !borrowed {
            self.durations.add(end - start);
        }
    }

    /// The next slab need not come after the last: it may be another rank's.
    pub fn rewind(&mut self) {
        self.reach = 0;
    }

    pub fn merge(&mut self, other: &Self) {
        self.durations.merge(&other.durations);
        self.wall = self.wall.saturating_add(other.wall);
    }
}

#[derive(Default)]
pub struct OpTotals {
    pub timer: Timer,
    pub calls: u64,
    pub bytes: Option<u64>,
}

#[derive(Default)]
pub struct Totals {
    /// Idle is left at zero, since only the caller knows the span.
    pub split: Split,
    /// By label.
    pub ops: Vec<OpTotals>,
    pub phases: Vec<Timer>,
    pub without_size: u64,
    pub unfinished: u64,
    pub negotiations: Timer,
    pub without_ticks: u64,
    pub spreads: Distribution,
}

impl Totals {
    pub fn add(&mut self, slab: &Slab) {
        self.ops.iter_mut().map(|op| &mut op.timer).chain(&mut self.phases).for_each(Timer::rewind);
        self.negotiations.rewind();
        self.split += Split::of(&slab.segments);
        for operation in &slab.operations {
            let span = &operation.span;
            if !span.covers_time() {
                self.unfinished += u64::from(slab.settles(span));
                continue;
            }
            let op = slot(&mut self.ops, span.op.index());
            op.timer.add(slab, (span.start, span.end), span.borrowed);
            if !span.borrowed {
                add_known(&mut op.bytes, operation.bytes);
                self.without_size += u64::from(operation.bytes.is_none());
            }
        }
        for (_, first) in slab.counted_calls() {
            slot(&mut self.ops, first.span.op.index()).calls += 1;
        }
        for stretch in slab.stretches.iter().filter(|stretch| stretch.selected) {
            let timer = slot(&mut self.phases, stretch.label.index());
            timer.wall += intervals::extend(&mut timer.reach, slab.clip(stretch.start, stretch.end));
            if !stretch.borrowed {
                timer.durations.extend(slab.phases[stretch.phases.clone()].iter().map(|phase| phase.end - phase.start));
            }
        }
        for negotiation in &slab.negotiations {
            let span = &negotiation.span;
            if !span.covers_time() {
                self.unfinished += u64::from(slab.settles(span));
                continue;
            }
            self.negotiations.add(slab, (span.start, span.end), span.borrowed);
            if span.borrowed {
                continue;
            }
            if negotiation.tick_count == 0 {
                self.without_ticks += 1;
            } else if let Some(spread) = slab.spread(negotiation) {
                self.spreads.add(spread);
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.split += other.split;
        for (label, theirs) in other.ops.iter().enumerate() {
            let op = slot(&mut self.ops, label);
            op.timer.merge(&theirs.timer);
            op.calls += theirs.calls;
            add_known(&mut op.bytes, theirs.bytes);
        }
        for (label, theirs) in other.phases.iter().enumerate() {
            slot(&mut self.phases, label).merge(theirs);
        }
        self.without_size += other.without_size;
        self.unfinished += other.unfinished;
        self.negotiations.merge(&other.negotiations);
        self.without_ticks += other.without_ticks;
        self.spreads.merge(&other.spreads);
    }

    pub fn operations(&self) -> u64 {
        self.ops.iter().map(|op| op.timer.durations.count()).sum()
    }

    pub fn calls(&self) -> u64 {
        self.ops.iter().map(|op| op.calls).sum()
    }

    pub fn summed(&self) -> Nanos {
        self.ops.iter().map(|op| op.timer.durations.sum()).fold(0, Nanos::saturating_add)
    }

    pub fn bytes(&self) -> Option<u64> {
        self.ops.iter().filter_map(|op| op.bytes).reduce(u64::saturating_add)
    }
}
