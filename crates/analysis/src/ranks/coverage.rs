//! Which of a rank's steps were recorded whole, on its host and on its device.
//!
//! Where a device's events are lost, its host's waits look like work, so nothing may be concluded
//! from such a step. Here the profiler's buffer filled up during step 4:
//!
//! ```text
//! step        1    2    3    4    5    6
//! operators   yes  yes  yes  yes  yes  yes
//! kernels     70   70   70   41   0    0
//! whole       yes  yes  yes  no   no   no
//! ```

use std::collections::BTreeMap;

use hvd_model::Nanos;
use hvd_model::ranks::{RankTrace, StepSpan};
use hvd_model::selection::StepLabel;
use hvd_model::stats::{intervals, scaled};

use crate::thresholds::steps::{LEAST_HOST_WORK_IN_LAST_STEP, LEAST_WORK_IN_LAST_STEP};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    Whole,
    /// The recording ends inside it, as is usual.
    Begun,
    /// The host's events go on, and the device's are missing.
    WithoutDevice,
    /// Its file ends early, and has lost some of it.
    Cut,
}

/// What a rank recorded in one step.
#[derive(Clone, Copy, Default)]
struct Tally {
    on_device: i64,
    kernels: i64,
    /// Those kernels whose launch is there too.
    launched: i64,
    calls_on_host: i64,
    in_operators: Nanos,
}

impl Tally {
    fn least(self, other: Self) -> Self {
        Self {
            on_device: self.on_device.min(other.on_device),
            kernels: self.kernels.min(other.kernels),
            launched: self.launched.min(other.launched),
            calls_on_host: self.calls_on_host.min(other.calls_on_host),
            in_operators: self.in_operators.min(other.in_operators),
        }
    }

    fn has_most_launches(self) -> bool {
        self.launched * 2 >= self.kernels
    }

    fn is_far_below(self, least: Self) -> bool {
        let work = self.on_device + self.calls_on_host;
        let least_work = least.on_device + least.calls_on_host;
        let has_little_work = (work as f64) < least_work as f64 * LEAST_WORK_IN_LAST_STEP;
        has_little_work || work == 0 && self.in_operators < scaled(least.in_operators, LEAST_HOST_WORK_IN_LAST_STEP)
    }
}

/// Beside the rank's steps.
pub fn of_steps(trace: &RankTrace, job_has_device: bool) -> Vec<Coverage> {
    let tallies = tallies(trace);
    let has_device = tallies.iter().any(|tally| tally.on_device > 0);
    // A rank may run on its host alone, but then its collectives do too.
    if job_has_device && !has_device && (trace.operations.is_empty() || !trace.enqueues.is_empty()) {
        return trace.steps.iter().map(|step| loss(trace, step)).collect();
    }

    let same_recording = |a: &StepSpan, b: &StepSpan| trace.recording_at(a.start) == trace.recording_at(b.start);
    let mut coverage = Vec::new();
    for steps in trace.steps.chunk_by(same_recording) {
        let own = &tallies[coverage.len()..][..steps.len()];
        coverage.extend(of_recording(trace, steps, own, has_device));
    }
    coverage
}

pub fn is_cut(trace: &RankTrace, step: &StepSpan) -> bool {
    trace.recordings[trace.recording_at(step.start)].is_cut
}

fn loss(trace: &RankTrace, step: &StepSpan) -> Coverage {
    if is_cut(trace, step) { Coverage::Cut } else { Coverage::WithoutDevice }
}

fn of_recording(trace: &RankTrace, steps: &[StepSpan], tallies: &[Tally], has_device: bool) -> Vec<Coverage> {
    let last = steps.len() - 1;
    let is_cut = is_cut(trace, &steps[0]);
    let lost = if has_device { without_device(steps, tallies) } else { vec![false; steps.len()] };
    let borders_on_loss = |index: usize| {
        let after = if index == last { is_cut } else { lost[index + 1] };
        after || index > 0 && lost[index - 1]
    };

    // The steps at the edges are measured by the least that any other of their kind holds.
    let mut least: BTreeMap<Option<StepLabel>, Tally> = BTreeMap::new();
    let mut least_before_last: Option<Tally> = None;
    for index in (0..last).filter(|&index| !lost[index]) {
        let tally = tallies[index];
        if steps[index].label == steps[last].label {
            least_before_last = Some(least_before_last.map_or(tally, |least| least.least(tally)));
        }
        if !borders_on_loss(index) {
            least.entry(steps[index].label).and_modify(|least| *least = least.least(tally)).or_insert(tally);
        }
    }

    // The profiler begins a step after the last one, and ends it as it stops.
    let ends_in_a_stub = !is_cut
        && least_before_last.is_some_and(|least| {
            let host_went_on = tallies[last].in_operators > scaled(least.in_operators, LEAST_WORK_IN_LAST_STEP);
            !lost[last - 1] && tallies[last].is_far_below(least) && !(lost[last] && host_went_on)
        });

    let coverage = steps.iter().zip(tallies).enumerate().map(|(index, (step, tally))| {
        let is_thin = least
            .get(&step.label)
            .is_none_or(|least| !has_device || tally.on_device < least.on_device || tally.launched < least.launched);
        match index {
            _ if step.is_open || ends_in_a_stub && index == last => Coverage::Begun,
            _ if ends_in_a_stub && index + 1 == last && !lost[..index].contains(&true) => Coverage::Whole,
            _ if lost[index] || borders_on_loss(index) && is_thin => loss(trace, step),
            _ => Coverage::Whole,
        }
    });
    coverage.collect()
}

/// Beside the steps of one recording, on a rank that has a device.
fn without_device(steps: &[StepSpan], tallies: &[Tally]) -> Vec<bool> {
    let has_launches = tallies.iter().any(|tally| tally.launched > 0 && tally.has_most_launches());
    let is_lost = |(step, tally): (&StepSpan, &Tally)| {
        let is_empty = tally.on_device == 0 && step.label != Some(StepLabel::Idle);
        is_empty || has_launches && !tally.has_most_launches()
    };
    let mut lost: Vec<bool> = steps.iter().zip(tallies).map(is_lost).collect();

    // Pauses of the device that come again and again are the job's own.
    let pauses = lost.windows(2).filter(|pair| pair[0] && !pair[1]).count();
    if pauses > 1 {
        lost.fill(false);
    }
    lost
}

fn tallies(trace: &RankTrace) -> Vec<Tally> {
    let mut tallies = vec![Tally::default(); trace.steps.len()];
    let mut step_of = trace.step_finder();
    for kernel in &trace.kernels {
        if let Some(index) = step_of(kernel.issued()) {
            tallies[index].on_device += 1;
            tallies[index].kernels += 1;
            tallies[index].launched += i64::from(kernel.launched.is_some());
        }
    }
    for operation in &trace.operations {
        match step_of(operation.issued()) {
            Some(index) if operation.runs_on_host() => tallies[index].calls_on_host += 1,
            Some(index) => tallies[index].on_device += 1,
            None => {}
        }
    }

    let operators = intervals::union(trace.host.busy.iter().copied());
    for (tally, step) in tallies.iter_mut().zip(&trace.steps) {
        tally.in_operators = intervals::overlap(&[(step.start, step.end)], &operators);
    }
    tallies
}
