//! Figures for each tensor and op.

use foldhash::HashMap;

use crate::model::Nanos;
use crate::model::labels::Label;
use crate::model::names::TensorId;
use crate::model::slab::{NONE, Slab, Span, State};
use crate::model::split::{Part, Split};
use crate::stats::distribution::Distribution;
use crate::stats::{add_known, slot};

#[derive(Default)]
pub struct TensorRow {
    pub tensor: TensorId,
    pub op: Label,
    pub count: u64,
    pub bytes: Option<u64>,
    pub share: Nanos,
}

/// What only `tensors` prints; a million of these are too much for a summary.
#[derive(Default)]
pub struct Details {
    pub durations: Distribution,
    parts: [Nanos; 7],
    pub negotiations: u64,
    pub negotiation_sum: Nanos,
    pub spreads: u64,
    pub spread_sum: Nanos,
    pub spread_max: Nanos,
}

impl Details {
    pub fn split(&self) -> Split {
        let mut split = Split::default();
        Part::of_operations().iter().zip(self.parts).for_each(|(&part, time)| split[part] = time);
        split
    }
}

#[derive(Default)]
pub struct Tensors {
    pub rows: Vec<TensorRow>,
    /// Beside the rows, if they were asked for.
    pub details: Option<Vec<Details>>,
    /// The time of all calls in the window, so that a filter changes no percentage.
    pub all_shares: Nanos,
    /// Names before folding.
    pub distinct: u64,
    seen: Vec<u64>,
    /// A tensor's first row plus one. Few have another op, and so another row.
    first_row: Vec<u32>,
    other_rows: HashMap<(TensorId, Label), u32>,
    parts: Vec<Split>,
}

impl Tensors {
    pub fn new(with_details: bool) -> Self {
        Self { details: with_details.then(Vec::new), ..Self::default() }
    }

    #[inline]
    fn see(&mut self, span: &Span) {
        let (word, bit) = (slot(&mut self.seen, span.tensor.index() / 64), 1 << (span.tensor.index() % 64));
        if *word & bit == 0 {
            *word |= bit;
            self.distinct += 1;
        }
    }

    #[inline]
    fn row_of(&mut self, span: &Span) -> usize {
        let first = slot(&mut self.first_row, span.row.index()).wrapping_sub(1);
        if self.rows.get(first as usize).is_some_and(|row| row.op == span.op) {
            return first as usize;
        }
        let next = self.rows.len() as u32;
        let row = if first == NONE {
            self.first_row[span.row.index()] = next + 1;
            next
        } else {
            *self.other_rows.entry((span.row, span.op)).or_insert(next)
        };
        if row == next {
            self.rows.push(TensorRow { tensor: span.row, op: span.op, ..TensorRow::default() });
            self.details.iter_mut().for_each(|details| details.push(Details::default()));
        }
        row as usize
    }

    pub fn add(&mut self, slab: &Slab) {
        if self.details.is_some() {
            slab.parts_by_operation(&mut self.parts);
        }
        for (index, operation) in slab.operations.iter().enumerate() {
            let span = &operation.span;
            if span.in_window && span.state == State::Finished && !span.borrowed {
                self.all_shares = self.all_shares.saturating_add(operation.share);
            }
            if !span.counts() {
                continue;
            }
            self.see(span);
            let place = self.row_of(span);
            let row = &mut self.rows[place];
            row.count += 1;
            row.share = row.share.saturating_add(operation.share);
            add_known(&mut row.bytes, operation.bytes);
            if let Some(details) = &mut self.details {
                let details = &mut details[place];
                details.durations.add(span.duration());
                for (sum, &part) in details.parts.iter_mut().zip(Part::of_operations()) {
                    *sum = sum.saturating_add(self.parts[index][part]);
                }
            }
        }
        for negotiation in slab.counted_negotiations() {
            self.see(&negotiation.span);
            let place = self.details.is_some().then(|| self.row_of(&negotiation.span));
            let Some(details) = self.details.as_mut().zip(place).map(|(all, place)| &mut all[place]) else {
                continue;
            };
            details.negotiations += 1;
            details.negotiation_sum = details.negotiation_sum.saturating_add(negotiation.span.duration());
            if let Some(spread) = slab.spread(negotiation) {
                details.spreads += 1;
                details.spread_sum = details.spread_sum.saturating_add(spread);
                details.spread_max = details.spread_max.max(spread);
            }
        }
    }
}
