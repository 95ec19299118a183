//! Finds a program's main loop among the user's regions, and takes its rounds as the marks of steps.
//!
//! Regions that occur equally often belong to one loop: `timestep`, `assemble` and `dot` 8 times
//! each, say, and `precondition` 400 times in an inner one. The main loop is the outermost of those
//! that hold about as much time as any, and its first region begins each round.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use hvd_model::Nanos;
use hvd_model::ranks::host::{Author, HostSpan};
use hvd_model::ranks::{RankTrace, StepSpan};
use hvd_model::stats::intervals::{self, Interval};
use hvd_model::stats::scaled;
use rayon::prelude::*;

use super::step_marks;

/// Fewer repeats are more likely phases of the program than a loop.
const FEWEST_ROUNDS: usize = 3;
/// An outer loop is the main one if it holds this part of the time of the fullest.
const AS_FULL: f64 = 0.8;
/// A loop's regions and collectives fill this part of the time from its first round to its last.
const FILLED: f64 = 0.5;
/// On a GPU, ranges often mark only a model's layers, which are no steps.
const FILLED_ON_GPU: f64 = 0.8;

/// A main loop holds this part of a program's calls, or of its time if it makes none. Set-up has loops too.
const LEAST_OF_PROGRAM: f64 = 0.01;

/// One rank's regions by name. A region that lies in one of the same name does not count.
type Regions<'a> = BTreeMap<&'a str, Vec<&'a HostSpan>>;

struct Loop<'a> {
    rounds: usize,
    /// In the order in which they first begin.
    names: Vec<&'a str>,
    held: Nanos,
}

pub fn mark(traces: &mut [RankTrace]) {
    let regions: Vec<Regions> = traces.par_iter().map(regions).collect();
    let Some(found) = main_loop(traces, &regions) else { return };

    let name: Arc<str> = found.names[0].into();
    let steps: Vec<Vec<StepSpan>> =
        traces.par_iter().zip(&regions).map(|(trace, own)| found.steps(trace, own)).collect();
    for (trace, steps) in traces.iter_mut().zip(steps) {
        trace.steps = steps;
        trace.step_name = Some(Arc::clone(&name));
    }
}

fn regions(trace: &RankTrace) -> Regions<'_> {
    let mut by_name: HashMap<&str, Vec<&HostSpan>> = HashMap::default();
    for span in trace.host.spans.iter().filter(|span| matches!(span.kind.author, Author::Region | Author::Function)) {
        let same = by_name.entry(&span.name).or_default();
        if same.last().is_none_or(|outer| outer.end <= span.start) {
            same.push(span);
        }
    }

    // `step 1` and `step 2` are one region, and `stage1` and `stage2` in each step are two.
    let mut regions = Regions::new();
    for (name, spans) in by_name {
        let name = if spans.len() == 1 { step_marks::stem(name) } else { name };
        regions.entry(name).or_default().extend(spans);
    }
    for spans in regions.values_mut() {
        spans.sort_by_key(|span| (span.start, span.end));
    }
    regions
}

fn main_loop<'a>(traces: &[RankTrace], regions: &[Regions<'a>]) -> Option<Loop<'a>> {
    // A file that was cut has fewer rounds, so the longest recording decides.
    let fullest =
        (0..traces.len()).rev().max_by_key(|&index| traces[index].operations.len() + in_loops(&regions[index]))?;

    let mut by_count: BTreeMap<usize, Vec<&str>> = BTreeMap::new();
    for (&name, spans) in &regions[fullest] {
        let counts = regions.iter().map(|own| own.get(name).map_or(0, Vec::len));
        let alike = counts.clone().filter(|count| count.abs_diff(spans.len()) <= 1).count();
        if spans.len() >= FEWEST_ROUNDS && counts.clone().all(|count| count > 0) && alike * 2 >= regions.len() {
            by_count.entry(spans.len()).or_default().push(name);
        }
    }

    // A region that only one rank has leaves gaps in that rank's loop, in which the others wait.
    let loops = by_count.into_par_iter().filter_map(|(rounds, names)| {
        let on = |rank: usize| Loop::of(rounds, names.clone(), &traces[rank], &regions[rank]);
        on(fullest).or_else(|| on((fullest + 1) % traces.len()))
    });
    let mut loops: Vec<Loop> = loops.collect();
    let most = loops.iter().map(|found| found.held).max()?;
    loops.retain(|found| found.held >= scaled(most, AS_FULL));
    loops.into_iter().min_by_key(|found| (found.rounds == FEWEST_ROUNDS, found.rounds))
}

fn in_loops(regions: &Regions) -> usize {
    regions.values().map(Vec::len).filter(|&count| count >= FEWEST_ROUNDS).sum()
}

impl<'a> Loop<'a> {
    fn of(rounds: usize, mut names: Vec<&'a str>, trace: &RankTrace, regions: &Regions) -> Option<Self> {
        names.retain(|name| regions[name].len() >= FEWEST_ROUNDS);
        // Set-up can repeat as often by chance, but is over before the loop begins.
        let time = |name: &str| -> Nanos {
            regions[name].iter().map(|span| span.end - span.start).fold(0, Nanos::saturating_add)
        };
        let heaviest = &regions[names.iter().copied().max_by_key(|name| time(name))?];
        names.retain(|name| regions[name][1].start >= heaviest[0].start && regions[name][0].start <= heaviest[1].start);
        names.sort_by_key(|name| (regions[name][0].start, -regions[name][0].end));

        let spans = || names.iter().flat_map(|name| &regions[name]).map(|span| (span.start, span.end));
        let (first, last) = spans().reduce(intervals::hull)?;
        let calls =
            trace.operations.iter().filter(|call| call.runs_on_host() && first <= call.start && call.end <= last);
        let is_a_trifle = match trace.operations.len() {
            0 => last - first < scaled(trace.length(), LEAST_OF_PROGRAM),
            all => {
                let inside = trace
                    .operations
                    .iter()
                    .filter(|call| (first..=last).contains(&call.launched.unwrap_or(call.start)));
                (inside.count() as f64) < all as f64 * LEAST_OF_PROGRAM
            }
        };
        if is_a_trifle {
            return None;
        }

        let filled = intervals::wall(spans().chain(calls.map(|call| call.time())));

        let least = if trace.kernels.is_empty() { FILLED } else { FILLED_ON_GPU };
        let held = intervals::wall(spans());
        (filled >= scaled(last - first, least)).then_some(Self { rounds, names, held })
    }

    fn steps(&self, trace: &RankTrace, regions: &Regions) -> Vec<StepSpan> {
        let openers = &regions[self.names[0]];
        let numbers = step_marks::numbers(openers);
        let ends = openers.iter().skip(1).map(|next| next.start - 1).chain([self.end(trace, regions)]);
        let steps = openers.iter().zip(ends).enumerate().map(|(index, (opener, end))| {
            StepSpan::new(numbers.as_ref().map(|numbers| numbers[index]), opener.start, end.max(opener.start))
        });
        steps.collect()
    }

    /// The last round has as many calls after its last region as the round before it.
    fn end(&self, trace: &RankTrace, regions: &Regions) -> Nanos {
        let end_before = |time: Nanos| {
            let lasts = self.names.iter().filter_map(|name| regions[name].iter().rfind(|span| span.start < time));
            lasts.map(|span| span.end).max()
        };
        let last_start = regions[self.names[0]].last().map_or(0, |opener| opener.start);
        let end = end_before(Nanos::MAX).unwrap_or(last_start);

        let calls_in = |(from, to): Interval| {
            trace.operations.iter().filter(move |call| call.runs_on_host() && (from..to).contains(&call.start))
        };
        let trailing = end_before(last_start).map_or(0, |before| calls_in((before, last_start)).count());
        calls_in((end, Nanos::MAX)).take(trailing).last().map_or(end, |call| call.end)
    }
}
