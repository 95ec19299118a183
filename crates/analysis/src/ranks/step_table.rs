//! The job's steps: when each began and ended, and whether it counts. Every command reads them from here.
//!
//! A step lasts from one step's last work to the next one's, on the rank that is done last. Where the host
//! runs ahead, that work is the GPU's, and ends after the host has marked the step as over.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use hvd_model::Nanos;
use hvd_model::selection::{Selection, StepLabel};
use rayon::prelude::*;

use super::coverage::{self, Coverage};
use super::device_work::{DeviceWork, behind_unrecorded_work, device_work};
use super::matched_rank::MatchedRank;
use super::{inferred_steps, rank_steps};
use crate::steps::{Stage, StepSource};
use crate::warm_up;

/// One rank's part in a step, on the job's clock.
#[derive(Clone, Copy)]
pub struct StepPart {
    /// Indices among the job's ranks, and among that rank's steps.
    pub trace: usize,
    pub index: usize,
    pub start: Nanos,
    pub end: Nanos,
    pub coverage: Coverage,
}

pub struct JobStep {
    pub number: u64,
    /// Of the ranks that recorded it, in their order.
    pub parts: Vec<StepPart>,
    /// The latest of its ranks'.
    pub start: Nanos,
    pub end: Nanos,
    pub stage: Stage,
    pub label: Option<StepLabel>,
}

pub struct StepTable {
    pub source: StepSource,
    /// In order of time.
    pub steps: Vec<JobStep>,
}

impl StepTable {
    /// Also completes each rank's own steps, by which its work is assigned to them.
    pub fn of(ranks: &mut [MatchedRank]) -> Self {
        let are_marked = ranks.iter().all(|rank| !rank.trace.steps.is_empty());
        let source = if are_marked { StepSource::Marks } else { inferred_steps::replace_marks(ranks) };

        if source != StepSource::WholeRecordings {
            rank_steps::number(ranks);
        }

        let has_device = ranks.iter().any(|rank| !rank.trace.kernels.is_empty());
        let parts = ranks.par_iter_mut().enumerate().map(|(trace, rank)| {
            rank_steps::close_gaps(&mut rank.trace);
            parts_of(trace, rank, &coverage::of_steps(&rank.trace, has_device))
        });
        let parts: Vec<Vec<StepPart>> = parts.collect();

        let mut places: HashMap<u64, usize> = HashMap::default();
        let mut by_number: Vec<(u64, Vec<StepPart>)> = Vec::new();
        for part in parts.into_iter().flatten() {
            let number = ranks[part.trace].trace.steps[part.index].number.unwrap_or(part.index as u64 + 1);
            let place = *places.entry(number).or_insert_with(|| {
                by_number.push((number, Vec::new()));
                by_number.len() - 1
            });
            by_number[place].1.push(part);
        }
        let ranks = &*ranks;
        let steps = by_number.into_par_iter().flat_map_iter(|(number, parts)| {
            rounds(parts).into_iter().map(move |parts| JobStep::of(ranks, number, parts))
        });
        let mut steps: Vec<JobStep> = steps.collect();
        steps.sort_by_key(|step| (step.start, step.number));

        let mut table = Self { source, steps };
        table.mark_partial(ranks);
        table.mark_warm_up();
        table
    }

    fn mark_partial(&mut self, ranks: &[MatchedRank]) {
        let unmatched: Vec<Vec<bool>> = ranks.par_iter().map(steps_with_unmatched_calls).collect();
        let has_unmatched = |step: &JobStep| step.parts.iter().any(|part| unmatched[part.trace][part.index]);

        // A file lists its threads one after the other, so one that ends early can lack calls of any step.
        for step in self.steps.iter_mut().filter(|step| step.parts.len() > 1 && has_unmatched(step)) {
            for part in &mut step.parts {
                let trace = &ranks[part.trace].trace;
                if coverage::is_cut(trace, &trace.steps[part.index]) {
                    part.coverage = Coverage::Cut;
                }
            }
        }

        // Where half or more are matched whole, the rest are those in which a recording begins or ends.
        let is_covered = |step: &JobStep| {
            step.parts.len() == ranks.len() && step.parts.iter().all(|part| part.coverage == Coverage::Whole)
        };
        let covered = self.steps.iter().filter(|step| is_covered(step));
        let most_are_matched = covered.clone().filter(|step| has_unmatched(step)).count() * 2 <= covered.count();
        for step in &mut self.steps {
            if !is_covered(step) || most_are_matched && step.label.is_none() && has_unmatched(step) {
                step.stage = Stage::Partial;
            }
        }
    }

    /// A server's steps are as long as their batches are large, so a slow first one is no warm-up.
    fn mark_warm_up(&mut self) {
        let whole = self.steps.iter_mut().filter(|step| step.stage != Stage::Partial && step.label.is_none());
        let whole: Vec<&mut JobStep> = whole.collect();
        let durations: Vec<Nanos> = whole.iter().map(|step| step.duration()).collect();
        for step in whole.into_iter().take(warm_up::slow_steps_at_start(&durations)) {
            step.stage = Stage::WarmUp;
        }
    }

    /// The steps that lie wholly in the window.
    pub fn selected<'a>(&'a self, selection: &'a Selection) -> impl Iterator<Item = &'a JobStep> + Clone {
        let has_numbers = self.source != StepSource::WholeRecordings;
        self.steps.iter().filter(move |step| {
            let begins_inside = selection.holds(step.start, has_numbers.then_some(step.number));
            begins_inside && step.end <= selection.window.to && selection.shows_label(step.label)
        })
    }

    /// Those on which verdicts and the time of a step rest. All ranks have them.
    pub fn counted<'a>(&'a self, selection: &'a Selection) -> Vec<&'a JobStep> {
        self.by_kind(selection).into_iter().next().unwrap_or_default()
    }

    /// The steps that can be judged, with a server's kinds apart. The kind that takes most time comes first.
    /// The warm-up is among them if it was asked for, or is all there is.
    pub fn by_kind<'a>(&'a self, selection: &'a Selection) -> Vec<Vec<&'a JobStep>> {
        let whole = self.selected(selection).filter(|step| step.stage != Stage::Partial);
        let skips_warm_up = !selection.names_steps() && whole.clone().any(|step| step.stage == Stage::Steady);

        let mut kinds: BTreeMap<Option<StepLabel>, Vec<&JobStep>> = BTreeMap::new();
        for step in whole.filter(|step| !skips_warm_up || step.stage == Stage::Steady) {
            kinds.entry(step.label).or_default().push(step);
        }
        let mut kinds: Vec<Vec<&JobStep>> = kinds.into_values().collect();
        kinds.sort_by_cached_key(|steps| {
            let time = steps.iter().map(|step| step.duration()).fold(0, Nanos::saturating_add);
            (steps[0].label == Some(StepLabel::Idle), Reverse(time))
        });
        kinds
    }
}

impl JobStep {
    fn of(ranks: &[MatchedRank], number: u64, parts: Vec<StepPart>) -> Self {
        let start = parts.iter().map(|part| part.start).max().unwrap_or(0);
        let end = parts.iter().map(|part| part.end).max().unwrap_or(0);
        // A rank without requests of its own idles through the others' step.
        let labels = parts.iter().filter_map(|part| ranks[part.trace].trace.steps[part.index].label);
        let label = labels.min();
        Self { number, parts, start, end, stage: Stage::Steady, label }
    }

    pub fn duration(&self) -> Nanos {
        self.end - self.start
    }
}

/// Beside the rank's steps.
fn parts_of(trace: usize, rank: &MatchedRank, coverage: &[Coverage]) -> Vec<StepPart> {
    let own = &rank.trace;
    let mut starts: Vec<Nanos> = own.steps.iter().map(|span| span.start).collect();
    let mut ends: Vec<Nanos> = own.steps.iter().map(|span| span.end).collect();

    let mut step_of = own.step_finder();
    for DeviceWork { issued, start, end, .. } in device_work(own) {
        let bound = match step_of(issued) {
            Some(index) => ends.get_mut(index),
            // Work of no step, such as what was launched before the recording, holds up the step that follows it.
            None => {
                let issued = issued.unwrap_or_else(|| own.recordings[own.recording_at(start)].start);
                starts.get_mut(own.steps.partition_point(|span| span.start < issued))
            }
        };
        if let Some(bound) = bound {
            *bound = end.max(*bound);
        }
    }

    for (index, start) in behind_unrecorded_work(own, |index| ends[index] - starts[index]) {
        starts[index] = starts[index].max(start);
    }

    // A mark holds its last instant, and a step of the job ends where the next one begins.
    let is_followed =
        |index: usize| own.steps.get(index + 1).is_some_and(|next| next.start == own.steps[index].end + 1);
    let mut parts: Vec<StepPart> = Vec::new();
    for (index, (start, end)) in starts.into_iter().zip(ends).enumerate() {
        let start = match parts.last() {
            Some(before) if is_followed(index - 1) => before.end,
            Some(before) => before.end.max(start + rank.shift),
            None => start + rank.shift,
        };
        let end = end.max(own.steps[index].end + Nanos::from(is_followed(index)));
        parts.push(StepPart { trace, index, start, end: start.max(end + rank.shift), coverage: coverage[index] });
    }
    parts
}

/// Sorts the parts that have one number into steps. A slice can hold several rounds of a
/// profiler that was started anew, and a rank may lack one of those.
fn rounds(parts: Vec<StepPart>) -> Vec<Vec<StepPart>> {
    let by_rank = parts.chunk_by(|a, b| a.trace == b.trace);
    let fullest = by_rank.clone().max_by_key(|own| own.len()).unwrap_or_default();
    if fullest.len() == 1 {
        return vec![parts];
    }

    let mut rounds: Vec<Vec<StepPart>> = vec![Vec::new(); fullest.len()];
    for own in by_rank {
        for (order, &part) in own.iter().enumerate() {
            let nearest = || (0..fullest.len()).min_by_key(|&round| fullest[round].start.abs_diff(part.start));
            let round = &mut rounds[if own.len() == fullest.len() { order } else { nearest().unwrap_or(0) }];
            if round.last().is_none_or(|last| last.trace != part.trace) {
                round.push(part);
            }
        }
    }
    rounds
}

/// Beside the rank's steps.
fn steps_with_unmatched_calls(rank: &MatchedRank) -> Vec<bool> {
    let mut has_unmatched = vec![false; rank.trace.steps.len()];
    let unmatched =
        rank.operations().filter(|operation| operation.matched.is_none() && !operation.description.has_unknown_members);
    let mut step_of = rank.trace.step_finder();
    for index in unmatched.filter_map(|operation| step_of(operation.issued())) {
        has_unmatched[index] = true;
    }
    has_unmatched
}
