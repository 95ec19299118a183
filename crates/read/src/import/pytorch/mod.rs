//! PyTorch profiler (Kineto) traces, one or more for each rank.
//!
//! A file's events are picked out (`decode`), gathered (`collect`) and reduced to the model of
//! its rank (`reduce`) as soon as it is read, so that only a few files' events are held at a time.

mod categories;
mod collect;
mod decode;
mod describe;
mod events;
pub mod header;
mod marks;
mod reduce;

pub use decode::{correlation, meaning};
pub use header::PIDS_PER_RANK;
use hvd_model::ranks::{JobTrace, RankTrace};
use hvd_model::warning::Warning;
pub use marks::Mark;
use rayon::prelude::*;
pub use reduce::setup;

use super::common::content::File;
use super::common::step_marks;
use super::rank_lists::RankLists;
use super::ranks::{assemble, unknown_backends};
use super::settings::Settings;
use crate::error::{Error, Result};
use crate::input::Job;

pub fn read(job: &Job, settings: &Settings) -> Result<JobTrace> {
    let sources = &job.sources;
    let lists = RankLists::default();
    let files = sources.par_iter().enumerate().with_max_len(1).map(|(index, source)| File { index, source });
    let files: Vec<_> = files.map(|file| reduce::read_file(&file, settings, &lists)).collect();
    settings.monitor.check()?;

    let mut traces = Vec::new();
    let mut warnings = Vec::new();
    for (source, file) in sources.iter().zip(files) {
        match file {
            Ok((ranks, damage)) => {
                traces.extend(ranks);
                for warning in damage.warnings() {
                    warnings.push(if sources.len() > 1 { warning.in_file(&source.name) } else { warning });
                }
            }
            Err(error) if sources.len() == 1 => return Err(error),
            Err(error) => warnings.push(Warning::of_unreadable_file(&error)),
        }
    }

    if let Some(pattern) = &settings.step {
        step_marks::by_pattern(&mut traces, pattern, &job.name)?;
    }
    let communicates = traces.iter().any(|trace| !trace.operations.is_empty() || !trace.enqueues.is_empty());
    if !communicates && !tell_without_collectives(&traces) {
        warnings.splice(0..0, unknown_backends(&traces));
        return Err(no_collective(job, &warnings));
    }
    Ok(assemble(traces, job, settings, warnings))
}

/// A job of one process has none, and the kernels of several ranks show by their behaviour which communicate.
fn tell_without_collectives(traces: &[RankTrace]) -> bool {
    let has_kernels = traces.iter().any(|trace| !trace.kernels.is_empty());
    let has_operators = traces.iter().any(|trace| !trace.host.busy.is_empty());
    let is_one_process = traces.iter().all(|trace| trace.membership.world_size.is_none_or(|size| size == 1));
    let has_unknown_backend = traces.iter().any(|trace| !trace.unknown_backends.is_empty());
    !has_unknown_backend && if is_one_process { has_kernels || has_operators } else { has_kernels && traces.len() > 1 }
}

fn no_collective(job: &Job, warnings: &[Warning]) -> Error {
    let mut reason = "no collective in this PyTorch profiler trace: no NCCL or RCCL kernel and no gloo or MPI span. \
                      For custom kernels give --collective-kernel REGEX."
        .to_owned();
    for warning in warnings.iter().take(3) {
        reason = format!("{reason} {}", warning.message);
    }
    Error::unusable(&job.name, reason)
}
