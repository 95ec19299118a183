//! One module for each program that writes traces, and the one dispatch among them.
//!
//! An importer only fills one of four shapes of data. Past `reader_of`, code asks what a trace
//! can tell, and not who wrote it.

mod attempts;
pub mod benchmark;
mod common;
pub mod flight;
pub mod horovod;
mod jax;
pub mod kernels;
pub mod log;
mod mpi;
mod nsight;
pub mod pytorch;
mod rank_lists;
pub mod ranks;
pub mod runtime;
mod settings;
pub mod slice_format;

use hvd_model::progress::JobProgress;
use hvd_model::ranks::JobTrace;
use hvd_model::warning::Warning;
pub use settings::Settings;

use crate::error::{Error, Result};
use crate::input::{Format, Job};

/// The formats that hold times, in the order in which a folder with several is taken.
pub const TIMED: [Format; 5] = [Format::Horovod, Format::Pytorch, Format::Nsight, Format::Jax, Format::Mpi];

pub type RanksReader = fn(&Job, &Settings) -> Result<JobTrace>;
pub type ProgressReader = fn(&Job, &Settings) -> Result<(JobProgress, Vec<Warning>)>;

/// A format's reader, by the shape of data that it fills.
pub enum Reader {
    Timed(TimedReader),
    /// Where each rank stood at one moment.
    Progress(ProgressReader),
    /// A benchmark's times by size, which `benchmark::read` gives.
    Measurements,
}

pub enum TimedReader {
    /// One rank's ordered stream, which `horovod::read` gives out slab by slab.
    Timeline,
    /// Each rank's host and GPU work.
    Ranks(RanksReader),
}

pub fn reader_of(format: Format) -> Reader {
    match format {
        Format::Horovod => Reader::Timed(TimedReader::Timeline),
        Format::Pytorch => Reader::Timed(TimedReader::Ranks(pytorch::read)),
        Format::Nsight => Reader::Timed(TimedReader::Ranks(nsight::read)),
        Format::Jax => Reader::Timed(TimedReader::Ranks(jax::read)),
        Format::Mpi => Reader::Timed(TimedReader::Ranks(mpi::read)),
        Format::FlightRecorder => Reader::Progress(flight::read),
        Format::WatchdogLog => Reader::Progress(log::read),
        Format::Benchmark => Reader::Measurements,
    }
}

/// A job's format and reader, if it holds times. What is not recognised is tried as a timeline.
pub fn timed_reader(job: &Job) -> Result<(Format, TimedReader)> {
    let format = job.format.unwrap_or(Format::Horovod);
    if job.is_benchmark() {
        return Err(only_tables(job));
    }
    match reader_of(format) {
        Reader::Timed(reader) => Ok((format, reader)),
        Reader::Measurements => Err(only_tables(job)),
        Reader::Progress(_) => {
            let reason = format!(
                "a {} tells where a job stopped, not how long things took. Use `hvd-trace status` or `hvd-trace \
                 report` on it; for times, record a PyTorch profiler trace.",
                format.name(),
            );
            Err(Error::unusable(&job.name, reason))
        }
    }
}

/// For a question that a benchmark's tables cannot answer.
pub fn only_tables(job: &Job) -> Error {
    let reason = "a benchmark's table has times by message size, and no steps, tensors or ranks. Use `hvd-trace sizes` on \
                  it, or `compare`, `runs`, `tune`, `export` or `report`.";
    Error::unusable(&job.name, reason)
}
