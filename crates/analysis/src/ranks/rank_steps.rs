//! Completes each rank's own steps: gives them numbers that all ranks share, and closes the gaps between them.

use std::collections::BTreeMap;

use foldhash::HashMap;
use hvd_model::Nanos;
use hvd_model::ranks::{RankTrace, StepSpan};
use hvd_model::selection::StepLabel;
use hvd_model::stats::median;
use rayon::prelude::*;

use super::matched_rank::MatchedRank;
use crate::thresholds::steps::{IDLE_FACTOR, SHORTEST_IDLE};

/// A rank's steps as its importer gave them, kept in case the job is matched once more.
pub struct Marks {
    steps: Vec<StepSpan>,
    /// Beside the steps: the index of their recording, and where that began. Matching moves recordings.
    recordings: Vec<(usize, Nanos)>,
}

impl Marks {
    pub fn of(trace: &RankTrace) -> Self {
        let indices = trace.steps.iter().map(|step| trace.recording_at(step.start));
        let recordings = indices.map(|index| (index, trace.recordings[index].start)).collect();
        Self { steps: trace.steps.clone(), recordings }
    }

    pub fn restore(mut self, trace: RankTrace) -> RankTrace {
        for (step, (index, start)) in self.steps.iter_mut().zip(self.recordings) {
            let moved = trace.recordings[index].start - start;
            step.start += moved;
            step.end += moved;
        }
        RankTrace { steps: self.steps, ..trace }
    }
}

/// Steps without numbers are counted from 1. Ranks may have begun to record at different steps.
pub fn number(ranks: &mut [MatchedRank]) {
    if ranks.iter().flat_map(|rank| &rank.trace.steps).all(|step| step.number.is_some()) {
        return;
    }
    let Some(fullest) = ranks.iter().rev().max_by_key(|rank| rank.trace.steps.len()) else { return };
    let reference = Reference::of(fullest);
    let places: Vec<Vec<i64>> = ranks.par_iter().map(|rank| reference.places(rank)).collect();

    let first = places.iter().flatten().copied().min().unwrap_or(0);
    for (rank, places) in ranks.iter_mut().zip(places) {
        for (step, place) in rank.trace.steps.iter_mut().zip(places) {
            step.number = Some(place.abs_diff(first) + 1);
        }
    }
}

/// The steps by which the other ranks' are numbered.
struct Reference {
    /// On the job's clock.
    starts: Vec<Nanos>,
    step_of_call: HashMap<u64, usize>,
}

impl Reference {
    fn of(rank: &MatchedRank) -> Self {
        let starts = rank.trace.steps.iter().map(|step| step.start + rank.shift).collect();
        Self { starts, step_of_call: calls_with_steps(rank).collect() }
    }

    /// Beside the rank's steps: the index of the same step here.
    fn places(&self, rank: &MatchedRank) -> Vec<i64> {
        let trace = &rank.trace;
        let recording = |index: usize| trace.recording_at(trace.steps[index].start);

        // By recording: how many of the calls that both have lie so many steps apart.
        let mut votes: BTreeMap<usize, BTreeMap<i64, u64>> = BTreeMap::new();
        for (call, own) in calls_with_steps(rank) {
            if let Some(&theirs) = self.step_of_call.get(&call) {
                *votes.entry(recording(own)).or_default().entry(theirs as i64 - own as i64).or_default() += 1;
            }
        }

        let mut places: Vec<i64> = Vec::new();
        for index in 0..trace.steps.len() {
            let by_calls = votes.get(&recording(index)).and_then(|votes| votes.iter().max_by_key(|(_, count)| **count));
            let place = match by_calls {
                Some((offset, _)) => index as i64 + offset,
                None if trace.steps.len() == self.starts.len() => index as i64,
                None if index > 0 && recording(index - 1) == recording(index) => places[index - 1] + 1,
                None => self.nearest(trace.steps[index].start + rank.shift),
            };
            places.push(places.last().map_or(place, |before| place.max(before + 1)));
        }
        places
    }

    fn nearest(&self, time: Nanos) -> i64 {
        (0..).zip(&self.starts).min_by_key(|(_, start)| start.abs_diff(time)).map_or(0, |(index, _)| index)
    }
}

/// Each matched call, with the index of its step.
fn calls_with_steps(rank: &MatchedRank) -> impl Iterator<Item = (u64, usize)> {
    let mut step_of = rank.trace.step_finder();
    rank.operations().filter_map(move |operation| Some((operation.matched?.call, step_of(operation.issued())?)))
}

/// What lies between two steps belongs to the first, so that the steps add up to the time that they cover.
///
/// A server marks only its model's part of a step, and may then sit idle until the next request.
/// Before such a pause, and at the end of a recording, its step gets the gap that is usual for its kind.
pub fn close_gaps(trace: &mut RankTrace) {
    let mut gaps: BTreeMap<Option<StepLabel>, Vec<Nanos>> = BTreeMap::new();
    for pair in trace.steps.windows(2) {
        gaps.entry(pair[0].label).or_default().push((pair[1].start - pair[0].end).max(0));
    }
    let usual_gaps: BTreeMap<_, _> = gaps.into_iter().map(|(label, mut gaps)| (label, median(&mut gaps))).collect();
    let mut lengths: Vec<Nanos> = trace.steps.windows(2).map(|pair| pair[1].start - pair[0].start).collect();
    let idle_from = median(&mut lengths).unwrap_or(0).saturating_mul(IDLE_FACTOR).max(SHORTEST_IDLE);

    for index in 0..trace.steps.len() {
        let step = trace.steps[index];
        let recording = trace.recording_at(step.start);
        let next = trace.steps.get(index + 1).filter(|next| {
            step.number.map(|number| number.saturating_add(1)) == next.number
                && trace.recording_at(next.start) == recording
        });
        let usual_gap = usual_gaps.get(&step.label).copied().flatten().unwrap_or(0);
        let is_served = step.label.is_some();
        let end = match next {
            Some(next) if !is_served || next.start - step.end < idle_from => next.start - 1,
            Some(next) => (step.end + usual_gap).min(next.start - 1),
            None if is_served => (step.end + usual_gap).min(trace.recordings[recording].end()),
            None => step.end,
        };
        trace.steps[index].end = end.max(step.start);
    }
}
