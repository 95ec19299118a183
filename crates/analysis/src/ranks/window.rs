//! Applies the window and the filters to a job whose ranks are on one clock.

use foldhash::HashMap;
use hvd_model::Nanos;
use hvd_model::ranks::RankTrace;
use hvd_model::selection::Selection;
use rayon::prelude::*;

use super::MatchedJob;
use super::matched_rank::MatchedRank;
use crate::steps::Stage;

impl MatchedJob {
    /// A window takes whole calls, each by the start of its first member.
    pub fn select(&mut self, selection: &Selection) {
        let mut selection = selection.clone();
        let numbers: Vec<u64> = self.steps.steps.iter().map(|step| step.number).collect();
        let before_steady = self.steps.steps.iter().take_while(|step| step.stage != Stage::Steady).count();
        selection.resolve_steps(&numbers, before_steady);

        let call_starts = if selection.window.is_whole() { HashMap::default() } else { self.call_starts() };
        self.ranks.par_iter_mut().for_each(|rank| {
            for (operation, standing) in rank.trace.operations.iter().zip(&mut rank.standings) {
                let call_start = standing.matched.and_then(|matched| call_starts.get(&matched.call).copied());
                let start = call_start.unwrap_or(operation.start + rank.shift);
                standing.in_window = is_in_window(&rank.trace, &selection, start, operation.issued());
                standing.passes_filters = operation.description.passes(&selection);
            }
        });
        self.selection = selection;
    }

    /// Steps that were asked for are an answer even without a collective, as a micro-batch is.
    pub fn holds_named_steps(&self) -> bool {
        let selection = &self.selection;
        selection.names_steps() && !selection.has_filter() && self.steps.selected(selection).next().is_some()
    }

    fn call_starts(&self) -> HashMap<u64, Nanos> {
        let mut starts = HashMap::default();
        for rank in &self.ranks {
            for operation in rank.operations() {
                let Some(matched) = operation.matched else { continue };
                let first = starts.entry(matched.call).or_insert(Nanos::MAX);
                *first = (operation.start + rank.shift).min(*first);
            }
        }
        starts
    }
}

impl MatchedRank {
    /// Whether something of this rank that begins at `start`, on its own clock, is in the window.
    pub fn is_in_window(&self, selection: &Selection, start: Nanos, issued: Option<Nanos>) -> bool {
        is_in_window(&self.trace, selection, start + self.shift, issued)
    }
}

/// `start` is on the job's clock, and `issued` on the rank's.
fn is_in_window(trace: &RankTrace, selection: &Selection, start: Nanos, issued: Option<Nanos>) -> bool {
    if !selection.names_steps() {
        return selection.window.holds(start);
    }
    let Some(index) = trace.step_of(issued) else { return false };
    let step = trace.steps[index];
    selection.holds(start, step.number) && selection.shows_label(step.label)
}
