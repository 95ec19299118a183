//! PyTorch profiler (Kineto) traces, one or more for each rank.
//!
//! A file is reduced to its collectives as soon as it is read (`decode`, `reduce`). The ranks'
//! collectives are then matched with each other (`matching`).

mod collect;
mod decode;
mod description;
mod head;
mod header;
mod matching;
mod reduce;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use decode::correlation;
pub use description::Description;
pub use head::Head;
pub use header::{MERGED_KEY, PIDS_PER_RANK};
pub use matching::MatchedGroup;
use rayon::prelude::*;

use super::Settings;
use crate::error::{Error, Result};
use crate::input::Source;
use crate::limits;
use crate::model::notice::Notice;
use crate::model::{Nanos, Rank, units};

/// One communication kernel or `gloo:*` span. Times count from its rank's first event.
#[derive(Clone)]
pub struct Operation {
    pub start: Nanos,
    pub end: Nanos,
    pub description: Arc<Description>,
    pub sequence: Option<i64>,
    /// When its launch and the annotation around that began.
    pub launched: Option<Nanos>,
    pub annotated: Option<Nanos>,
    pub step: Option<u64>,
    pub selected: bool,
    /// Known once it is matched across ranks.
    pub matched: Option<Match>,
}

#[derive(Clone, Copy)]
pub struct Match {
    /// The shortest duration on any rank.
    pub transfer: Nanos,
    pub call: u64,
    pub ranks: u32,
}

impl Operation {
    pub fn duration(&self) -> Nanos {
        self.end - self.start
    }
}

#[derive(Clone, Copy)]
pub struct StepSpan {
    pub number: u64,
    pub start: Nanos,
    pub end: Nanos,
}

/// One file's part in a rank's trace.
#[derive(Clone)]
pub struct Recording {
    /// Index among the job's sources.
    pub source: usize,
    /// Its first event's timestamp as written, and where that lies on the rank's clock.
    pub first_timestamp: Nanos,
    pub start: Nanos,
    pub length: Nanos,
    /// Its place in a file that holds several ranks.
    pub slot: Option<u32>,
    /// How many of the rank's operations are its own.
    pub operations: usize,
}

/// Where a recording lies on the job's clock, and when the call of each of its operations began.
pub struct Placement {
    shift: Nanos,
    call_starts: Vec<Nanos>,
}

/// By source and slot.
type Placements = BTreeMap<(usize, Option<u32>), Placement>;

pub struct RankTrace {
    pub rank: Option<Rank>,
    pub info: header::Info,
    pub recordings: Vec<Recording>,
    /// The first event on its host's clock.
    pub origin: Nanos,
    /// Where the first event lies on the job's clock, and how far its host's clock is ahead.
    pub shift: Nanos,
    pub clock_offset: Option<Nanos>,
    /// In order of start.
    pub operations: Vec<Operation>,
    pub steps: Vec<StepSpan>,
    /// The length of what is selected.
    pub span: Nanos,
    pub compute: Option<Nanos>,
    pub overlapped: Option<Nanos>,
    /// The `nccl:*` annotations, which time only the launch.
    pub launches: u64,
    pub launch_time: Nanos,
    /// Some of its collectives could not be matched although they should have been.
    pub has_unmatched_group: bool,
}

pub struct JobTrace {
    /// In order of rank; those without one come last.
    pub ranks: Vec<RankTrace>,
    pub world: Option<u32>,
    pub groups: Vec<MatchedGroup>,
    pub warnings: Vec<Notice>,
}

pub fn read(name: &str, sources: &[Source], settings: &Settings) -> Result<JobTrace> {
    let trace = read_placed(name, sources, settings, &Placements::new())?;
    let recordings: usize = trace.ranks.iter().map(|rank| rank.recordings.len()).sum();
    if settings.selection.window.is_whole() || recordings == 1 {
        return Ok(trace);
    }
    // A window is on the job's clock, which is known only now that the compute kernels are gone.
    let placements = placements(trace);
    settings.progress.reset();
    read_placed(name, sources, settings, &placements)
}

fn placements(trace: JobTrace) -> Placements {
    let mut first_starts: BTreeMap<u64, Nanos> = BTreeMap::new();
    for rank in &trace.ranks {
        for (matched, start) in rank.operations.iter().filter_map(|op| Some((op.matched?, op.start + rank.shift))) {
            first_starts.entry(matched.call).and_modify(|first| *first = start.min(*first)).or_insert(start);
        }
    }
    let mut placements = Placements::new();
    for rank in &trace.ranks {
        let call_start =
            |op: &Operation| op.matched.map_or(op.start + rank.shift, |matched| first_starts[&matched.call]);
        let mut starts = rank.operations.iter().map(call_start);
        for recording in &rank.recordings {
            let call_starts = starts.by_ref().take(recording.operations).collect();
            placements.insert(
                (recording.source, recording.slot),
                Placement { shift: rank.shift + recording.start, call_starts },
            );
        }
    }
    placements
}

fn read_placed(name: &str, sources: &[Source], settings: &Settings, placements: &Placements) -> Result<JobTrace> {
    let threads = rayon::current_num_threads().div_ceil(sources.len().max(1));
    let read_one = |(index, source)| reduce::read_file(index, source, settings, placements, threads);
    let files: Vec<_> = sources.par_iter().enumerate().with_max_len(1).map(read_one).collect();

    let (mut traces, mut warnings) = (Vec::new(), Vec::new());
    for (source, file) in sources.iter().zip(files) {
        match file {
            Ok((ranks, damage)) => {
                traces.extend(ranks);
                let in_file = |notice: Notice| if sources.len() > 1 { notice.in_file(&source.name) } else { notice };
                warnings.extend(damage.notices().into_iter().map(in_file));
            }
            Err(error) if sources.len() == 1 => return Err(error),
            Err(error) => warnings.push(Notice::of_unreadable_file(&error)),
        }
    }
    if traces.iter().all(|trace| trace.operations.is_empty() && trace.launches == 0) {
        let mut reason = "no collective in this PyTorch profiler trace: no NCCL or RCCL kernel and no gloo span. \
                          The job may have had one rank, or the profiled steps did not communicate. For custom \
                          kernels give --collective-kernel REGEX."
            .to_owned();
        warnings.iter().take(3).for_each(|warning| reason = format!("{reason} {}", warning.message));
        return Err(Error::unusable(name, reason));
    }
    let mut ranks = one_for_each_rank(traces, &mut warnings);
    let world = world_size(&ranks, settings, &mut warnings);
    let groups = matching::match_all(&mut ranks, world, &mut warnings);
    let only_launches = ranks.iter().filter(|trace| trace.operations.is_empty() && trace.launches > 0).count();
    if only_launches > 0 {
        let message = format!(
            "{} with NCCL launches but no NCCL kernels: only the launch time is known, not the communication \
             time. Record with ProfilerActivity.CUDA; a group of one rank also has no kernels.",
            units::counted(only_launches, "trace"),
        );
        warnings.push(Notice::new("launches_only", message));
    }
    Ok(JobTrace { ranks, world, groups, warnings })
}

fn one_for_each_rank(mut traces: Vec<RankTrace>, warnings: &mut Vec<Notice>) -> Vec<RankTrace> {
    traces.sort_by_key(|trace| (trace.rank.is_none(), trace.rank, trace.rank.map(|_| trace.origin)));
    let (mut ranks, mut joined, mut doubled) = (Vec::<RankTrace>::new(), Vec::new(), Vec::new());
    for trace in traces {
        match (ranks.last_mut().filter(|last| last.rank == trace.rank), trace.rank) {
            (Some(last), Some(rank)) => if last.append(trace) { &mut joined } else { &mut doubled }.push(rank),
            _ => ranks.push(trace),
        }
    }
    let mut warn = |code, list: &mut Vec<Rank>, what: &str| {
        list.dedup();
        warnings.extend(
            (!list.is_empty()).then(|| Notice::new(code, format!("Several files for {}{what}", units::ranks(list)))),
        );
    };
    warn(
        "several_files_for_rank",
        &mut joined,
        " count one after the other, as cycles of one profiler. If they are different runs, give each run's files alone.",
    );
    warn(
        "duplicate_rank",
        &mut doubled,
        " cover the same time, so only the earliest is used. Are they copies, or two jobs?",
    );
    let nameless = ranks.iter().filter(|trace| trace.rank.is_none()).count();
    if nameless > 0 {
        let message = format!(
            "No rank is written in {}, so it is not matched with others. Start the profiler after \
             init_process_group to have ranks recorded.",
            units::counted(nameless, "file"),
        );
        warnings.push(Notice::new("no_rank", message));
    }
    ranks
}

fn world_size(ranks: &[RankTrace], settings: &Settings, warnings: &mut Vec<Notice>) -> Option<u32> {
    let mut sizes: BTreeMap<u32, usize> = BTreeMap::new();
    ranks.iter().filter_map(|trace| trace.info.world_size).for_each(|size| *sizes.entry(size).or_default() += 1);
    if sizes.len() > 1 {
        let list: Vec<String> = sizes.keys().map(u32::to_string).collect();
        let message = format!(
            "The files state different world sizes ({}), so they are not one job. Give each job's files alone.",
            list.join(", "),
        );
        warnings.push(Notice::new("mixed_jobs", message));
        return None;
    }
    let world = sizes.keys().next().copied().or(settings.world_size)?;
    let present: Vec<Rank> = ranks.iter().filter_map(|trace| trace.rank).collect();
    let missing: Vec<Rank> = (0..world).filter(|rank| present.binary_search(rank).is_err()).collect();
    if !missing.is_empty() && !present.is_empty() {
        let message = format!(
            "No trace for {} of {world}. Waiting is told from transfer only in groups whose ranks are all \
             here; give the folder with every rank's file.",
            units::ranks(&missing),
        );
        warnings.push(Notice::new("missing_ranks", message));
    }
    Some(world)
}

impl RankTrace {
    pub fn length(&self) -> Nanos {
        self.recordings.last().map_or(0, |last| last.start + last.length)
    }

    /// Adds a later recording of the same rank. False if it overlaps this one.
    fn append(&mut self, later: Self) -> bool {
        let gap = later.origin.saturating_sub(self.origin);
        if gap < self.length() || gap == 0 || gap > limits::TRACE_LENGTH {
            return false;
        }
        self.operations.extend(later.operations.into_iter().map(|operation| Operation {
            start: operation.start + gap,
            end: operation.end + gap,
            launched: operation.launched.map(|time| time + gap),
            annotated: operation.annotated.map(|time| time + gap),
            ..operation
        }));
        let moved = |step: &StepSpan| StepSpan { start: step.start + gap, end: step.end + gap, ..*step };
        self.steps.extend(later.steps.iter().map(moved));
        self.recordings.extend(later.recordings.into_iter().map(|recording| Recording { start: gap, ..recording }));
        let sum = |a: Option<Nanos>, b: Option<Nanos>| a.into_iter().chain(b).reduce(Nanos::saturating_add);
        (self.compute, self.overlapped) = (sum(self.compute, later.compute), sum(self.overlapped, later.overlapped));
        self.span += later.span;
        self.launches += later.launches;
        self.launch_time += later.launch_time;
        true
    }
}
