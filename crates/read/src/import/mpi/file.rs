//! Reads one file, and tells which of its threads are ranks.

use std::cmp::Reverse;
use std::sync::LazyLock;

use foldhash::HashMap;
use hvd_model::codes::RanksCode;
use hvd_model::damage::Damage;
use hvd_model::ranks::{Framework, RankTrace, Recording};
use hvd_model::stats::intervals;
use hvd_model::warning::Warning;
use hvd_model::{Rank, limits};
use rayon::prelude::*;
use regex::bytes::Regex;

use super::decode::{Decoder, Output};
use super::spans;
use super::threads::{Thread, Threads};
use super::tracers::{RankIn, Tracer};
use crate::chrome::events::Outline;
use crate::error::{Error, Result};
use crate::import::common::content::{Content, File};
use crate::import::common::recording;
use crate::import::settings::Settings;

/// The user's short spans that are kept of a job. Tracers that hook every function write billions.
const MOST_SHORT_SPANS: usize = 1 << 21;
/// Of the text that is no event.
const KEPT_AROUND: usize = 256 << 10;

struct Patterns {
    world_size: Regex,
    overflow: Regex,
    rank: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let [world_size, overflow, rank] =
        [r#""mpi\.world\.size"\s*:\s*"?([0-9]+)"#, r#""overflow"\s*:\s*true"#, r"(?i)rank[ _=:#-]*([0-9]+)"]
            .map(|text| Regex::new(&format!("(?-u){text}")).expect("the patterns are constant and valid"));
    Patterns { world_size, overflow, rank }
});

/// `files` is how many the job has.
pub fn read(file: File, files: usize, tracer: &'static Tracer, settings: &Settings) -> Result<Content> {
    let mut threads = Threads::new(MOST_SHORT_SPANS / files);
    let new_decoder = || Decoder::new(tracer, settings);
    let mut around = Vec::new();
    let take = |decoder: &Decoder, output: &mut Output| {
        output.items.drain(..).for_each(|item| threads.take(&decoder.names, item));
        if around.len() < KEPT_AROUND {
            around.extend(&output.around);
        }
        output.around.clear();
    };
    let mut outline = settings.read_events(file.source, new_decoder, take)?;

    note_losses(&threads, tracer, &mut outline);
    threads.drop_short_spans_if_too_many(|name| settings.step.as_ref().is_some_and(|step| step.is_match(name)));

    let world_size = number_in(&PATTERNS.world_size, &around).filter(|&size| size > 0);
    let mut unfinished = Vec::new();
    for Thread { pid, mut trace, .. } in ranks(threads.list, tracer, files) {
        let process = threads.processes.get(&pid);
        let named = process.and_then(|process| number_in(&PATTERNS.rank, process.name.as_ref()?.as_bytes()));
        let as_pid = Rank::try_from(pid).ok().filter(|&rank| rank < limits::RANKS && tracer.rank == RankIn::Pid);
        trace.membership.rank = as_pid.or(named);
        trace.membership.world_size = world_size;
        trace.membership.host = process.and_then(|process| process.host.as_deref()).map(str::to_owned);
        trace.setup.framework = Framework::Mpi;
        trace.setup.has_stacks = true;

        let recording =
            Recording { source: file.index, process: Some(pid), is_cut: outline.is_cut, ..Recording::default() };
        unfinished.push((trace, recording));
    }
    let mut traces = recording::finish_all(unfinished, 0, &mut outline.damage);
    if traces.is_empty() {
        return Err(Error::unusable(
            &file.source.name,
            "this trace holds no whole span. It may still be being written.",
        ));
    }
    traces.par_iter_mut().for_each(spans::drop_what_lies_in_calls);

    let mut warnings = outline.damage.warnings();
    warnings.extend(numbered_in_order(&traces));
    if PATTERNS.overflow.is_match(&around) {
        let message = "VizTracer's buffer ran over, so only the end of the run is here. Record with a larger \
                       --tracer_entries, or with --min_duration.";
        warnings.push(Warning::new(RanksCode::EventsDropped, message));
    }
    Ok(Content { traces, warnings })
}

fn numbered_in_order(traces: &[RankTrace]) -> Option<Warning> {
    let pid = |trace: &RankTrace| trace.recordings[0].process.filter(|_| trace.rank().is_none());
    let (first, last) = (pid(traces.first()?)?, pid(traces.last()?)?);
    let message = format!(
        "The file does not tell its processes' ranks, so they are numbered in the order in which they stand in it, \
         from pid {first} to pid {last}. To keep the job's own numbers, give a file for each rank, named as in rank3."
    );
    (first != last).then(|| Warning::new(RanksCode::RanksNumbered, message))
}

fn note_losses(threads: &Threads, tracer: &Tracer, outline: &mut Outline) {
    if outline.is_open && (tracer.closes_list || threads.has_open_spans()) {
        outline.note_cut();
    }
    if threads.lost_ends > 0 {
        outline.damage.note(Damage::LostEnd, 0);
    }
}

fn number_in(pattern: &Regex, text: &[u8]) -> Option<Rank> {
    let digits = str::from_utf8(pattern.captures(text)?.get(1)?.as_bytes()).ok()?;
    digits.parse().ok().filter(|&number| number < limits::RANKS)
}

/// One thread of each process that is a rank: the one that calls MPI most, or else is traced longest.
fn ranks(mut threads: Vec<Thread>, tracer: &Tracer, files: usize) -> Vec<Thread> {
    // Workers that a rank has forked make no calls.
    let any_calls = threads.iter().any(|thread| thread.calls > 0);
    threads.retain(|thread| thread.calls > 0 || !any_calls);
    if threads_are_ranks(&threads, tracer) {
        threads.sort_by_key(|thread| thread.tid);
        return threads;
    }

    // Files that were joined keep their order, which is more likely that of the ranks than their pids' is.
    let mut places: HashMap<i64, usize> = HashMap::default();
    for (place, thread) in threads.iter().enumerate() {
        places.entry(thread.pid).or_insert(place);
    }
    let has_one_rank = files > 1 && !any_calls && tracer.rank != RankIn::Pid;
    if threads.len() > 1 {
        threads.sort_by_cached_key(|thread| {
            let weight = if any_calls { thread.calls as i64 } else { traced_time(&thread.trace) };
            (if has_one_rank { 0 } else { places[&thread.pid] }, Reverse(weight), thread.tid)
        });
    }
    threads.dedup_by_key(|thread| if has_one_rank { 0 } else { thread.pid });
    threads
}

/// Some tracers put the program into the pid and the rank into the tid. Then each thread is in every collective.
fn threads_are_ranks(threads: &[Thread], tracer: &Tracer) -> bool {
    let is_alike = |thread: &Thread| {
        let mut calls = thread.trace.operations.iter();
        thread.pid == threads[0].pid && calls.any(|call| !call.description.has_unknown_members)
    };
    tracer.rank == RankIn::Unknown && threads.len() > 1 && threads.iter().all(is_alike)
}

fn traced_time(trace: &RankTrace) -> i64 {
    let spans = trace.host.spans.iter().map(|span| (span.start, span.end));
    spans.reduce(intervals::hull).map_or(0, |(first, last)| last.saturating_sub(first))
}
