//! The figures of each step, as means over the ranks that recorded it.

use hvd_model::Nanos;
use hvd_model::split::{Part, Segment, Split};
use hvd_model::stats::cursor::Cursor;
use hvd_model::stats::intervals::Interval;
use hvd_model::stats::{add_known, reaches};

use super::MatchedJob;
use super::inferred_steps::updates;
use super::matched_rank::{MatchedOperation, MatchedRank};
use super::operations::segments;
use super::step_table::{JobStep, StepPart};
use crate::Wanted;
use crate::recurrence::Recurrence;
use crate::steps::{Step, StepSource, Steps};
use crate::thresholds::steps::{LARGE_REDUCTION, MOSTLY_ALIKE};

pub fn of(job: &MatchedJob, wanted: Wanted) -> Steps {
    let mut steps = Steps::new(wanted, job.steps.source);
    if job.steps.source == StepSource::WholeRecordings {
        return steps;
    }

    let selected: Vec<&JobStep> = job.steps.selected(&job.selection).collect();
    let mut splits = vec![Split::default(); selected.len()];
    let mut bytes = vec![None; selected.len()];
    // Rank by rank, so that only one rank's segments are held, and are gone through in order.
    let mut next_parts: Vec<_> = selected.iter().map(|step| step.parts.iter().peekable()).collect();
    for (trace, rank) in job.ranks.iter().enumerate() {
        let mut communication = Communication::of(rank, |operation| operation.passes_filters);
        for (place, step) in selected.iter().enumerate() {
            let Some(&part) = next_parts[place].next_if(|part| part.trace == trace) else { continue };
            splits[place] += communication.during((step.start, step.end), part);
            add_known(&mut bytes[place], communication.bytes[part.index]);
        }
    }

    let mut counted = job.steps.counted(&job.selection).into_iter().peekable();
    for (step, (split, bytes)) in selected.into_iter().zip(splits.into_iter().zip(bytes)) {
        let counts = counted.next_if(|&next| std::ptr::eq(next, step)).is_some();
        steps.add(mean_step(step, split, bytes, counts));
    }
    steps.accumulation = accumulation(job);
    steps
}

/// The period of the large reductions, where most steps have none.
fn accumulation(job: &MatchedJob) -> Option<u64> {
    let rank = job.ranks.first()?;
    // Ranks that update in every step, and average their weights now and then, accumulate nothing.
    if reaches(updates(&rank.trace) as u64, MOSTLY_ALIKE, rank.trace.steps.len() as u64) {
        return None;
    }

    let mut reduced = vec![0_u64; rank.trace.steps.len()];
    let mut step_of = rank.trace.step_finder();
    for operation in rank.operations().filter(|operation| operation.description.collective.reduces_gradients()) {
        if let Some(index) = step_of(operation.issued()) {
            reduced[index] = reduced[index].saturating_add(rank.bytes(operation).unwrap_or(1));
        }
    }

    let most = reduced.iter().copied().max()?;
    let training = job.steps.counted(&job.selection).into_iter().filter(|step| step.label.is_none());
    let steps = training.map(|step| (step.number, reaches(reduced[step.parts[0].index], LARGE_REDUCTION, most)));
    Recurrence::among(steps, 2).map(|found| found.period)
}

/// One rank's communication, to be divided among the steps.
pub struct Communication {
    segments: Vec<Segment>,
    cursor: Cursor,
    /// Beside the rank's steps.
    bytes: Vec<Option<u64>>,
    is_on_job_clock: bool,
}

impl Communication {
    pub fn of(rank: &MatchedRank, is_wanted: fn(&MatchedOperation) -> bool) -> Self {
        let operations = rank.operations().filter(is_wanted);
        let mut bytes = vec![None; rank.trace.steps.len()];
        let mut step_of = rank.trace.step_finder();
        for operation in operations.clone() {
            if let Some(index) = step_of(operation.issued()) {
                add_known(&mut bytes[index], rank.bytes(operation));
            }
        }
        Self {
            segments: segments(operations, rank.shift),
            cursor: Cursor::default(),
            bytes,
            is_on_job_clock: rank.clock_offset.is_some(),
        }
    }

    /// A rank that is ahead of the others waits for them during their steps, so the job's bounds count.
    pub fn during(&mut self, step: Interval, part: StepPart) -> Split {
        let (start, end) = if self.is_on_job_clock { step } else { (part.start, part.end) };
        let from_start = &self.segments[self.cursor.partition_point(&self.segments, |segment| segment.end <= start)..];

        let mut split = Split::default();
        for segment in from_start.iter().take_while(|segment| segment.start < end) {
            split[segment.part] += segment.end.min(end) - segment.start.max(start);
        }
        split
    }
}

/// `split` and `bytes` are sums over the step's ranks.
fn mean_step(step: &JobStep, mut split: Split, bytes: Option<u64>, counts: bool) -> Step {
    let count = step.parts.len().max(1);
    for part in Part::ALL {
        split[part] /= count as Nanos;
    }
    Step {
        number: step.number,
        start: step.start,
        duration: step.duration(),
        split: split.filled_to(step.duration()),
        bytes: bytes.map(|bytes| bytes / count as u64),
        stage: step.stage,
        counts,
        label: step.label,
    }
}
