//! Counts a timeline's operations and negotiations by tensor.

use hvd_model::Nanos;
use hvd_model::split::Split;
use hvd_model::stats::slot;
use hvd_model::timeline::slab::{Call, Slab, Span, State};

use super::shares::CallSplits;
use crate::tensors::Tensors;

#[derive(Clone)]
pub struct TensorCounter {
    pub tensors: Tensors,
    /// By tensor.
    seen: Vec<bool>,
    /// The split of each operation of the slab at hand, and of its share.
    parts: Vec<Split>,
    shares: Vec<Split>,
    call_splits: CallSplits,
}

impl TensorCounter {
    pub fn new(with_details: bool) -> Self {
        Self {
            tensors: Tensors::new(with_details),
            seen: Vec::new(),
            parts: Vec::new(),
            shares: Vec::new(),
            call_splits: CallSplits::default(),
        }
    }

    #[inline]
    fn see(&mut self, span: &Span) {
        let seen = slot(&mut self.seen, span.tensor.index());
        if !*seen {
            *seen = true;
            self.tensors.distinct += 1;
        }
    }

    pub fn add(&mut self, slab: &Slab) {
        if self.tensors.details.is_none() && slab.all_count {
            return self.add_plainly(slab);
        }

        if self.tensors.details.is_some() {
            slab.parts_by_operation(&mut self.parts);
            self.call_splits.shares_by_operation(slab, &mut self.shares);
        }
        self.add_operations(slab);
        self.add_negotiations(slab);
    }

    /// What nearly every slab of a summary needs.
    #[inline(never)]
    fn add_plainly(&mut self, slab: &Slab) {
        for operation in &slab.operations {
            self.see(&operation.span);
            let row = self.tensors.row_of(operation.span.row, operation.span.op);
            self.tensors.rows[row].add(operation.share, operation.bytes);
        }
        for negotiation in &slab.negotiations {
            self.see(&negotiation.span);
        }

        let shares = slab.calls.iter().map(Call::duration);
        self.tensors.all_shares = shares.fold(self.tensors.all_shares, Nanos::saturating_add);
    }

    fn add_operations(&mut self, slab: &Slab) {
        for (index, operation) in slab.operations.iter().enumerate() {
            let span = &operation.span;
            if span.in_window && span.state == State::Finished && !span.borrowed {
                self.tensors.all_shares = self.tensors.all_shares.saturating_add(operation.share);
            }
            if !span.counts() {
                continue;
            }

            self.see(span);
            let row = self.tensors.row_of(span.row, span.op);
            self.tensors.rows[row].add(operation.share, operation.bytes);
            if let Some(details) = &mut self.tensors.details {
                details[row].add_call_member(span.duration(), &self.parts[index], &self.shares[index]);
            }
        }
    }

    fn add_negotiations(&mut self, slab: &Slab) {
        for negotiation in slab.counted_negotiations() {
            let span = &negotiation.span;
            self.see(span);
            if self.tensors.details.is_none() {
                continue;
            }

            let row = self.tensors.row_of(span.row, span.op);
            if let Some(details) = &mut self.tensors.details {
                details[row].add_negotiation(span.duration(), slab.spread(negotiation));
            }
        }
    }
}
