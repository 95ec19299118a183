//! Reads a job's files side by side, and makes one job of their ranks.

use std::collections::{BTreeMap, BTreeSet};

use hvd_model::codes::{InputCode, RanksCode};
use hvd_model::ranks::{JobTrace, RankTrace};
use hvd_model::warning::Warning;
use hvd_model::{Nanos, Rank, units};
use rayon::prelude::*;

use super::content::{Content, File};
use super::numbering::{self, Numbered};
use super::{main_loop, numbered, slices, step_marks};
use crate::error::{Error, Result};
use crate::import::ranks::assemble;
use crate::import::settings::Settings;
use crate::input::Job;

/// The ranks of a job's files, before they are checked against each other.
pub struct Ranks<'a> {
    job: &'a Job,
    settings: &'a Settings,
    /// The files that were tried, as indices among the job's sources.
    tried: Vec<usize>,
    /// File by file.
    pub traces: Vec<RankTrace>,
    pub warnings: Vec<Warning>,
}

impl<'a> Ranks<'a> {
    /// Reads the sources with these indices, except for slices.
    pub fn read(
        job: &'a Job,
        settings: &'a Settings,
        wanted: impl IntoIterator<Item = usize>,
        read_file: impl Fn(File) -> Result<Content> + Sync,
    ) -> Result<Self> {
        let (slices, tried): (Vec<usize>, _) =
            wanted.into_iter().partition(|&index| slices::is_slice(&job.sources[index]));
        let mut ranks = Self::of(job, settings, tried, read_file)?;
        if let Some(&first) = slices.first() {
            let count = units::counted(slices.len(), "slice");
            let message = format!("Skipped {count} beside the job's own files: {}.", job.sources[first].name);
            ranks.warnings.push(Warning::new(InputCode::StrayFiles, message));
        }
        Ok(ranks)
    }

    /// A file that fails is skipped with a warning, unless all do.
    fn of(
        job: &'a Job,
        settings: &'a Settings,
        tried: Vec<usize>,
        read_file: impl Fn(File) -> Result<Content> + Sync,
    ) -> Result<Self> {
        let files = tried.par_iter().with_max_len(1).map(|&index| File { index, source: &job.sources[index] });
        let mut outcomes: Vec<Result<Content>> = files.map(&read_file).collect();
        settings.monitor.check()?;
        if !outcomes.is_empty() && outcomes.iter().all(Result::is_err) {
            outcomes.swap_remove(0)?;
        }

        let mut traces = Vec::new();
        let mut warnings = Vec::new();
        for (&index, outcome) in tried.iter().zip(outcomes) {
            match outcome {
                Ok(content) => {
                    traces.extend(content.traces);
                    let name = &job.sources[index].name;
                    let named = |warning: Warning| if tried.len() > 1 { warning.in_file(name) } else { warning };
                    warnings.extend(content.warnings.into_iter().map(named));
                }
                Err(error) => warnings.push(Warning::of_unreadable_file(&error)),
            }
        }
        Ok(Self { job, settings, tried, traces, warnings })
    }

    /// Sets aside each file that holds just what another does, under a shorter name. It would pass for another rank.
    pub fn drop_copies(&mut self) {
        let mut files: Vec<&[RankTrace]> = self.by_file().collect();
        files.sort_by_key(|file| self.job.sources[source(&file[0])].name.len());
        let mut seen = BTreeSet::new();
        let copies = files.into_iter().filter(|file| !seen.insert(Vec::from_iter(file.iter().map(fingerprint))));
        let copies: BTreeSet<usize> = copies.map(|file| source(&file[0])).collect();

        let Some(which) = self.set_aside(&copies) else { return };
        let message = format!("Some files are copies of others. Set aside: {which}.");
        self.warnings.push(Warning::new(RanksCode::DuplicateRank, message));
    }

    /// Such as "2 files, such as a.json". Nothing if there are none.
    fn set_aside(&mut self, files: &BTreeSet<usize>) -> Option<String> {
        let first = &self.job.sources[*files.first()?].name;
        self.tried.retain(|index| !files.contains(index));
        self.traces.retain(|trace| !files.contains(&source(trace)));
        Some(if files.len() == 1 { first.clone() } else { format!("{} files, such as {first}", files.len()) })
    }

    fn by_file(&self) -> impl Iterator<Item = &[RankTrace]> {
        self.traces.chunk_by(|a, b| source(a) == source(b))
    }

    /// Sets aside each file that had ended before another on the same clock began.
    pub fn keep_latest_run(&mut self, clock: impl Fn(&RankTrace) -> Option<String>) {
        let mut last_starts: BTreeMap<Option<String>, Nanos> = BTreeMap::new();
        let mut ends: BTreeMap<usize, (Option<String>, Nanos)> = BTreeMap::new();
        for file in self.by_file() {
            let start = file.iter().map(|trace| trace.origin).min().unwrap_or(0);
            let end = file.iter().map(|trace| trace.origin.saturating_add(trace.length())).max().unwrap_or(0);
            let last_start = last_starts.entry(clock(&file[0])).or_insert(start);
            *last_start = start.max(*last_start);
            // A file that was cut may end anywhere.
            if !file[0].recordings[0].is_cut {
                ends.insert(source(&file[0]), (clock(&file[0]), end));
            }
        }

        ends.retain(|_, (clock, end)| *end < last_starts[clock]);
        let Some(which) = self.set_aside(&ends.into_keys().collect()) else { return };
        let message = format!(
            "The files are of several runs, and only the latest is used. Set aside: {which}. To ask about an earlier \
             run, give its files alone."
        );
        self.warnings.push(Warning::new(RanksCode::MixedJobs, message));
    }

    /// Numbers the ranks unless all have a number. `telling_part` gives what of a path may hold one.
    pub fn number(&mut self, names_tell: bool, telling_part: impl Fn(&str) -> String) {
        let mut files = Vec::new();
        let mut rest = &mut self.traces[..];
        for &index in &self.tried {
            let count = rest.iter().take_while(|trace| source(trace) == index).count();
            let traces = rest.split_off_mut(..count).unwrap_or_default();
            files.push(Numbered { name: telling_part(&self.job.sources[index].name), traces });
        }
        let unreadable = self.job.unreadable.iter();
        files.extend(unreadable.map(|source| Numbered { name: telling_part(&source.name), traces: &mut [] }));
        self.warnings.extend(numbering::number(&mut files, names_tell));

        let highest = self.traces.iter().filter_map(RankTrace::rank).max().unwrap_or(0);
        let known = (highest + 1).max(self.distinct_ranks() + self.files_without_ranks());
        let stated = self.traces.iter().find_map(|trace| trace.membership.world_size);
        // One rank that communicates is not the whole job.
        let has_unseen_peers = known == 1 && self.traces.iter().any(|trace| !trace.operations.is_empty());
        let world = stated.or(self.settings.world_size).or((!has_unseen_peers).then_some(known));
        for trace in &mut self.traces {
            trace.membership.world_size = trace.membership.world_size.or(world);
        }
    }

    pub fn distinct_ranks(&self) -> Rank {
        let mut ranks: Vec<_> = self.traces.iter().map(RankTrace::rank).collect();
        ranks.sort_unstable();
        ranks.dedup();
        ranks.len() as Rank
    }

    pub fn files(&self) -> usize {
        self.by_file().count()
    }

    /// For files that hold no time of day.
    pub fn refuse_several_runs(&self) -> Result<()> {
        if self.distinct_ranks() as usize == self.traces.len() {
            return Ok(());
        }
        let reason = "several files hold the same rank, so they are of different runs, and they do not record which \
                      is the latest. Give one run's files alone, or set the runs side by side with `hvd-trace runs`.";
        Err(Error::unusable(&self.job.name, reason))
    }

    fn files_without_ranks(&self) -> Rank {
        (self.tried.len() + self.job.unreadable.len() - self.files()) as Rank
    }

    /// By `--step`, or else by the producer's own marks, or else by the main loop.
    pub fn mark_steps(&mut self) -> Result<()> {
        if let Some(pattern) = &self.settings.step {
            return step_marks::by_pattern(&mut self.traces, pattern, &self.job.name);
        }
        if self.traces.iter().all(|trace| trace.steps.is_empty()) {
            main_loop::mark(&mut self.traces);
        }
        Ok(())
    }

    pub fn into_job(mut self) -> JobTrace {
        self.traces.par_iter_mut().for_each(numbered::fold);
        assemble(self.traces, self.job, self.settings, self.warnings)
    }
}

fn source(trace: &RankTrace) -> usize {
    trace.recordings[0].source
}

/// Real ranks never agree in all this.
fn fingerprint(trace: &RankTrace) -> impl Ord + use<> {
    let recording = &trace.recordings[0];
    let counts = [trace.operations.len(), trace.kernels.len(), trace.host.spans.len()];
    let middle = trace.operations.get(counts[0] / 2).map(|operation| operation.time());
    (trace.rank(), recording.process, trace.origin, recording.length, counts, middle)
}

/// A slice is read only where it has no source beside it. Nothing if the job's own files are to be read.
pub fn read_slices(job: &Job, settings: &Settings) -> Option<Result<JobTrace>> {
    if !job.sources.iter().all(slices::is_slice) {
        return None;
    }
    let read = || {
        let mut ranks =
            Ranks::of(job, settings, (0..job.sources.len()).collect(), |file| slices::read(file, settings))?;
        ranks.mark_steps()?;
        Ok(ranks.into_job())
    };
    Some(read())
}
