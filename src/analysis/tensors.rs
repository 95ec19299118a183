//! Figures for each tensor and op.

mod details;

pub use details::KeptDetails;
use foldhash::HashMap;

use crate::model::Nanos;
use crate::model::labels::Label;
use crate::model::names::TensorId;
use crate::model::slab::{NONE, Slab, Span, State};
use crate::model::split::Split;
use crate::stats::{add_known, slot};

#[derive(Default)]
pub struct TensorRow {
    pub tensor: TensorId,
    pub op: Label,
    pub count: u64,
    pub bytes: Option<u64>,
    pub share: Nanos,
}

#[derive(Default)]
pub struct Tensors {
    pub rows: Vec<TensorRow>,
    /// Beside the rows, if they were asked for.
    pub details: Option<Vec<KeptDetails>>,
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
            self.details.iter_mut().for_each(|details| details.push(KeptDetails::default()));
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
                details[place].add_operation(span.duration(), &self.parts[index]);
            }
        }
        for negotiation in slab.counted_negotiations() {
            self.see(&negotiation.span);
            let place = self.details.is_some().then(|| self.row_of(&negotiation.span));
            if let Some((details, place)) = self.details.as_mut().zip(place) {
                details[place].add_negotiation(negotiation.span.duration(), slab.spread(negotiation));
            }
        }
    }
}
