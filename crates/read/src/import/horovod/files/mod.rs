//! Decides which files make a job's timeline, and in which order.
//!
//! Horovod writes one file, but SageMaker Debugger, `start_timeline()`, `split` and `logrotate`
//! leave it in pieces. Separate runs must not pass for those. So a file follows another only if it
//! starts later, and one of these holds:
//!
//! - both have the same epoch in their header;
//! - it cannot be the start of a run, since it starts in the middle of the work;
//! - it starts sooner after the other's end than a job could restart.

mod probe;
pub(super) mod reading;

use std::path::Path;

use hvd_model::codes::InputCode;
use hvd_model::warning::Warning;
use hvd_model::{Nanos, SECOND, units};
use probe::Head;

use crate::error::{Error, Result};
use crate::input::{Job, Source};

/// No job ends, starts again and reaches its first collective within this time.
const FASTEST_RESTART: Nanos = 2 * SECOND;

/// One timeline's files, in order of time. There is at least one.
pub struct TimelineFiles<'a> {
    /// For messages.
    pub name: &'a str,
    pieces: Vec<Piece<'a>>,
    /// About slices, and files that look like timelines only in their header.
    pub(super) stray_files: Vec<Warning>,
}

struct Piece<'a> {
    source: &'a Source,
    /// It was cut from the one before in the middle of an event.
    starts_in_event: bool,
    /// The numbers in the files' names skip one before it.
    follows_missing: bool,
}

impl<'a> From<&'a Source> for TimelineFiles<'a> {
    fn from(source: &'a Source) -> Self {
        let piece = Piece { source, starts_in_event: false, follows_missing: false };
        Self { name: &source.name, pieces: vec![piece], stray_files: Vec::new() }
    }
}

impl TimelineFiles<'_> {
    pub fn can_reread(&self) -> bool {
        self.pieces.iter().all(|piece| piece.source.can_reread())
    }

    pub(super) fn is_in_pieces(&self) -> bool {
        self.pieces.len() > 1
    }

    /// The refusal for a piece that turned out to start before the one before it had ended.
    pub(super) fn overlap_before(&self, piece: usize) -> Error {
        let [earlier, later] = [piece.saturating_sub(1), piece].map(|index| self.pieces[index].source);
        separate_runs(self.name, earlier, later, "cover the same time")
    }
}

/// Fails if the job's files are separate timelines, or none.
pub fn timeline_of(job: &Job) -> Result<TimelineFiles<'_>> {
    if let [only] = &job.sources[..] {
        return Ok(only.into());
    }

    let heads = match job.format {
        Some(_) => job.sources.iter().map(Head::of).collect::<Result<Vec<_>>>()?,
        None => Vec::new(),
    };
    let (mut heads, stray): (Vec<_>, Vec<_>) = heads.into_iter().partition(|head| head.is_horovod);
    if heads.is_empty() {
        let count = job.sources.len();
        let reason = format!(
            "none of these {count} files holds the events of a Horovod timeline, or of a trace from PyTorch, JAX, Nsight Systems or an MPI program"
        );
        return Err(Error::unusable(&job.name, reason));
    }

    let has_source = heads.iter().any(|head| !head.is_slice);
    let slices: Vec<Head> = heads.extract_if(.., |head| has_source && head.is_slice).collect();
    let stray_files = note_stray(&stray).into_iter().chain(note_slices(&slices)).collect();

    heads.sort_by_key(|head| head.first_time);
    check_one_run(&job.name, &heads)?;

    let pieces = heads.iter().zip(skipped_numbers(&heads)).map(|(head, follows_missing)| Piece {
        source: head.source,
        starts_in_event: head.starts_in_event,
        follows_missing,
    });
    Ok(TimelineFiles { name: &job.name, pieces: pieces.collect(), stray_files })
}

fn note_slices(slices: &[Head]) -> Option<Warning> {
    let names: Vec<&str> = slices.iter().map(|head| &*head.source.name).collect();
    let message = format!(
        "A slice never stands in for its source. Set aside {}. To read a slice, give it alone.",
        names.join(", ")
    );
    (!names.is_empty()).then(|| Warning::new(InputCode::SliceSetAside, message))
}

fn check_one_run(name: &str, heads: &[Head]) -> Result<()> {
    let mut epoch = None;
    for [earlier, later] in heads.array_windows() {
        epoch = epoch.or(earlier.epoch);

        let difference = match (epoch, later.epoch) {
            (Some(first), Some(second)) if first != second => Some("come from jobs that started at different times"),
            _ if later.first_time == earlier.first_time && !later.starts_in_work => Some("cover the same time"),
            (Some(_), Some(_)) => None,
            (_, None) if later.starts_in_work => None,
            _ => match later.first_time - probe::last_time(earlier)? {
                ..0 => Some("cover the same time"),
                0..FASTEST_RESTART => None,
                _ => Some("each start like a new job"),
            },
        };
        if let Some(difference) = difference {
            return Err(separate_runs(name, earlier.source, later.source, difference));
        }
    }
    Ok(())
}

fn separate_runs(name: &str, first: &Source, second: &Source, difference: &str) -> Error {
    let mut reason = format!(
        "these Horovod timelines are separate runs, not pieces of one: {} and {} {difference}. Give one file",
        first.name, second.name,
    );

    let paths: Option<Vec<&str>> = [first, second].iter().map(|source| source.path()?.to_str()).collect();
    if let Some(paths) = paths.and_then(|paths| shlex::try_join(paths).ok()) {
        reason += &format!(", or compare these two with `hvd-trace compare {paths}`");
    }
    if let Some(folder) = shlex::try_quote(name).ok().filter(|_| Path::new(name).is_dir()) {
        reason += &format!(". For a row for each run, use `hvd-trace runs {folder}`");
    }
    Error::unusable(name, reason + ".")
}

/// For each file, whether one is missing before it, where the others are numbered one by one.
fn skipped_numbers(heads: &[Head]) -> Vec<bool> {
    let steps: Vec<_> = heads.array_windows().map(|[a, b]| number_step(&a.source.name, &b.source.name)).collect();
    let counts_by_one = steps.iter().filter(|&&step| step == Some(1)).count() * 2 >= steps.len();

    let skips = steps.iter().map(|step| counts_by_one && step.is_some_and(|step| step > 1));
    std::iter::once(false).chain(skips).collect()
}

/// How far apart two names are that differ in one number.
fn number_step(first: &str, second: &str) -> Option<u64> {
    let [first, second] = [first, second].map(numbers_in);
    let mut differences = first.iter().zip(&second).map(|(a, b)| a.abs_diff(*b)).filter(|&difference| difference > 0);
    differences.next().filter(|_| first.len() == second.len() && differences.next().is_none())
}

fn numbers_in(name: &str) -> Vec<u64> {
    name.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

fn note_stray(heads: &[Head]) -> Option<Warning> {
    let first = &heads.first()?.source.name;
    let files = units::counted(heads.len(), "file");
    Some(Warning::new(InputCode::StrayFiles, format!("Skipped {files} with no Horovod events, such as {first}.")))
}
