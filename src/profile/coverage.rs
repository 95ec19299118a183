//! Says what a job's files do not cover, and what was left out for that reason.

use std::collections::{BTreeMap, BTreeSet};

use hvd_analysis::ranks::MatchedJob;
use hvd_analysis::ranks::coverage::Coverage;
use hvd_analysis::ranks::outsiders::Unfit;
use hvd_model::codes::RanksCode;
use hvd_model::warning::Warning;
use hvd_model::{Rank, units};

const RECORD_FEWER: &str = "A profiler stops recording the GPU when its buffers are full, so profile fewer steps.";

pub fn warnings(job: &MatchedJob) -> Vec<Warning> {
    let mut outsiders: BTreeMap<Unfit, Vec<Option<Rank>>> = BTreeMap::new();
    for outsider in &job.outsiders {
        outsiders.entry(outsider.reason).or_default().push(outsider.rank);
    }
    let mut warnings: Vec<Warning> = outsiders.iter().map(|(&reason, ranks)| set_aside(reason, ranks)).collect();
    warnings.extend([Coverage::WithoutDevice, Coverage::Cut].into_iter().filter_map(|loss| lost_steps(job, loss)));
    warnings
}

fn set_aside(reason: Unfit, ranks: &[Option<Rank>]) -> Warning {
    let why = match reason {
        Unfit::Cut => "too little is left of a file that ends early. Copy it again, or record again.",
        Unfit::WithoutDevice => {
            "the GPU's events are missing there. Record every rank's GPU (in PyTorch, ProfilerActivity.CUDA), and few enough steps."
        }
        Unfit::WithoutCalls => {
            "a call in which all others wait is missing there. Record every rank with the same options and filters."
        }
        Unfit::OtherSteps => "other steps were recorded there. Give every rank's profiler the same schedule.",
        Unfit::OtherTime => {
            "the recording is from another time than the others', and does not match them. It may be left from another run."
        }
    };
    Warning::new(RanksCode::RankSetAside, format!("The job is judged without {}: {why}", named(ranks.iter().copied())))
}

fn lost_steps(job: &MatchedJob, loss: Coverage) -> Option<Warning> {
    let mut ranks = BTreeSet::new();
    let mut numbers = BTreeSet::new();
    for step in &job.steps.steps {
        for part in step.parts.iter().filter(|part| part.coverage == loss) {
            ranks.insert(job.ranks[part.trace].rank());
            numbers.insert(step.number);
        }
    }

    let steps = step_numbers(*numbers.first()?, *numbers.last()?, numbers.len());
    let who = named(ranks.into_iter());
    let left_out = "Verdicts and the time of a step leave that out, and totals over the whole trace are too low.";
    let message = match loss {
        Coverage::Cut => format!("A file that ends early has lost events of {who} in {steps}. {left_out}"),
        _ => format!("The GPU's events of {who} are missing in {steps}. {left_out} {RECORD_FEWER}"),
    };
    Some(Warning::new(RanksCode::StepsNotCovered, message))
}

/// Such as "steps 4 to 8", or "3 of steps 4 to 8".
pub fn step_numbers(first: u64, last: u64, count: usize) -> String {
    match count as u64 {
        1 => format!("step {first}"),
        count if count > last.abs_diff(first) => format!("steps {first} to {last}"),
        count => format!("{count} of steps {first} to {last}"),
    }
}

fn named(ranks: impl Iterator<Item = Option<Rank>>) -> String {
    let ranks: Vec<Rank> = ranks.flatten().collect();
    if ranks.is_empty() { "a file that names no rank".to_owned() } else { units::ranks(&ranks) }
}
