//! Nsight Systems' exports to SQLite. One holds a rank or all of a host's, and several hold a job.

mod database;
mod devices;
mod file;
mod ids;
mod mpi;
mod nccl;
mod payloads;
mod ranges;
mod runtime;

use hvd_model::ranks::JobTrace;

use super::common::files::{self, Ranks};
use super::mpi::file_waits;
use super::settings::Settings;
use crate::error::Result;
use crate::input::Job;

pub fn read(job: &Job, settings: &Settings) -> Result<JobTrace> {
    if let Some(sliced) = files::read_slices(job, settings) {
        return sliced;
    }
    let mut ranks = Ranks::read(job, settings, 0..job.sources.len(), |own| file::read(own, settings))?;
    ranks.drop_copies();
    ranks.keep_latest_run(|trace| trace.membership.host.clone());
    ranks.number(false, str::to_owned);
    nccl::note_groups(&mut ranks.traces);
    ranks.mark_steps()?;
    file_waits::add(&mut ranks.traces);
    Ok(ranks.into_job())
}
