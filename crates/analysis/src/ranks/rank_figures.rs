//! Each rank's communication, compute and their overlap.

use hvd_model::selection::Selection;
use hvd_model::split::{Part, Split};
use hvd_model::stats::intervals::{self, Interval};
use hvd_model::{Nanos, Rank};
use rayon::prelude::*;

use super::MatchedJob;
use super::matched_rank::MatchedRank;
use super::operations::segments;

pub struct RankFigures {
    pub rank: Option<Rank>,
    /// The length of what is selected, without the gaps between profiling cycles.
    pub span: Nanos,
    pub operations: u64,
    pub bytes: Option<u64>,
    /// Unknown where only launches were recorded.
    pub communication: Option<Nanos>,
    pub compute: Option<Nanos>,
    pub overlapped: Option<Nanos>,
    /// Known only if all its groups could be matched.
    pub split: Option<Split>,
    pub launch_time: Option<Nanos>,
}

impl RankFigures {
    pub fn of_job(job: &MatchedJob) -> Vec<Self> {
        job.ranks.par_iter().map(|rank| Self::of(rank, &job.selection)).collect()
    }

    fn of(rank: &MatchedRank, selection: &Selection) -> Self {
        let trace = &rank.trace;
        let kernels = trace.kernels.iter().filter(|kernel| rank.is_in_window(selection, kernel.start, kernel.issued()));
        let compute = intervals::union(kernels.map(|kernel| (kernel.start, kernel.end)));
        let communication = intervals::union(rank.selected_operations().map(|operation| operation.time()));
        let has_compute = !trace.kernels.is_empty();
        let knows_communication = !trace.has_only_launches();

        let split = Split::of(&segments(rank.selected_operations(), rank.shift));
        let is_matched = !rank.has_unmatched_group && rank.operations().any(|operation| operation.matched.is_some());
        let bytes = rank.selected_operations().filter_map(|operation| rank.bytes(operation));
        Self {
            rank: rank.rank(),
            span: span(rank, selection, &compute),
            operations: rank.selected_operations().count() as u64,
            bytes: bytes.reduce(u64::saturating_add),
            communication: knows_communication.then(|| split.communication()),
            compute: has_compute.then(|| intervals::length(&compute)),
            overlapped: (has_compute && knows_communication).then(|| intervals::overlap(&communication, &compute)),
            split: is_matched.then_some(split),
            launch_time: (!trace.enqueues.is_empty()).then(|| launch_time(rank, selection)),
        }
    }

    pub fn exposed(&self) -> Option<Nanos> {
        Some(self.communication? - self.overlapped?)
    }

    pub fn waiting(&self) -> Option<Nanos> {
        self.split.map(|split| split[Part::Waiting])
    }
}

pub fn launch_time(rank: &MatchedRank, selection: &Selection) -> Nanos {
    let enqueues = rank.trace.enqueues.iter().filter(|span| rank.is_in_window(selection, span.start, Some(span.start)));
    intervals::wall(enqueues.map(|span| (span.start, span.end)))
}

/// In a window, each recording counts from its first kernel or operation to its last.
fn span(rank: &MatchedRank, selection: &Selection, compute: &[Interval]) -> Nanos {
    let recordings = &rank.trace.recordings;
    if !selection.has_window() {
        return recordings.iter().map(|recording| recording.length).sum();
    }

    let operations = rank.operations().filter(|operation| operation.in_window).map(|operation| operation.time());
    let mut extents: Vec<Option<Interval>> = vec![None; recordings.len()];
    for (start, end) in operations.chain(compute.iter().copied()) {
        let extent = extents[rank.trace.recording_at(start)].get_or_insert((start, end));
        *extent = intervals::hull(*extent, (start, end));
    }
    extents.into_iter().flatten().map(|(start, end)| end - start).sum()
}
