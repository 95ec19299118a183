//! A file that is to be read, and what it turns out to hold.

use hvd_model::ranks::RankTrace;
use hvd_model::warning::Warning;

use crate::input::Source;

/// One of a job's files.
pub struct File<'a> {
    /// Among the job's sources.
    pub index: usize,
    pub source: &'a Source,
}

/// What a file holds.
#[derive(Default)]
pub struct Content {
    pub traces: Vec<RankTrace>,
    pub warnings: Vec<Warning>,
}
