//! Chrome traces of MPI programs, by any tracer whose spans have MPI's names or the user's.
//!
//! A call that can wait becomes an operation in its caller, and the user's regions and functions
//! become the host's spans. What differs between the tracers is in `tracers`.

pub mod calls;
mod decode;
mod file;
pub mod file_waits;
pub mod spans;
mod threads;
mod tracers;

use hvd_model::ranks::JobTrace;
use tracers::RankIn;

use super::common::files::{self, Ranks};
use super::common::{slices, zeros};
use super::settings::Settings;
use crate::error::Result;
use crate::input::Job;

/// As far as the start of a file is searched for its tracer's sign.
const HEAD: usize = 1 << 20;

pub fn read(job: &Job, settings: &Settings) -> Result<JobTrace> {
    if let Some(sliced) = files::read_slices(job, settings) {
        return sliced;
    }
    let mut sources = job.sources.iter().filter(|source| !slices::is_slice(source));
    let tracer = tracers::of(&sources.find_map(|source| source.head(HEAD).ok()).unwrap_or_default());

    let count = job.sources.len();
    let mut ranks = Ranks::read(job, settings, 0..count, |own| file::read(own, count, tracer, settings))?;
    if tracer.rank == RankIn::FileName {
        ranks.number(true, str::to_owned);
    }
    ranks.drop_copies();
    ranks.mark_steps()?;

    let has_one_clock = !tracer.has_own_zero && !zeros::are_of_several_hosts(&ranks.traces);
    if has_one_clock && tracer.rank == RankIn::Unknown {
        ranks.keep_latest_run(|_| None);
    }
    ranks.number(false, str::to_owned);
    if !has_one_clock && ranks.distinct_ranks() as usize != ranks.traces.len() && !tracer.has_own_zero {
        // Two runs of a healthy job keep pace as well as two hosts do.
        ranks.keep_latest_run(|_| None);
    }
    ranks.refuse_several_runs()?;

    if !has_one_clock {
        zeros::align(&mut ranks.traces, |_, _| false);
    }
    file_waits::add(&mut ranks.traces);
    Ok(ranks.into_job())
}
