//! Feeds a PyTorch job to the same analyses: each rank as a slab, and each match as a call.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::{Origin, Profile, nothing_selected};
use crate::analysis::lateness::Lateness;
use crate::analysis::sizes::{Kind, Sample, Sizes};
use crate::analysis::steps::{Step, Steps};
use crate::analysis::{Followed, Gathered, Wanted};
use crate::error::{Error, Result};
use crate::import::Settings;
use crate::import::pytorch::{self, JobTrace, MatchedGroup, Operation, RankTrace};
use crate::input::Job;
use crate::model::labels::{Collective, PhaseClass};
use crate::model::names::Names;
use crate::model::selection::{Selection, Window};
use crate::model::slab::{self, NONE, Phase, Slab, Span, State};
use crate::model::split::{Part, Split};
use crate::model::{MICROSECOND, Nanos, Rank};
use crate::stats::add_known;
use crate::stats::series::Series;

/// Kernels of one collective start this far apart on ranks that are on time.
const FLOOR: Nanos = 100 * MICROSECOND;

pub struct RankFigures {
    pub rank: Option<Rank>,
    pub span: Nanos,
    pub operations: u64,
    pub bytes: Option<u64>,
    /// Unknown where only launches were recorded.
    pub communication: Option<Nanos>,
    pub compute: Option<Nanos>,
    pub overlapped: Option<Nanos>,
    /// Known only if all its groups could be matched.
    pub split: Option<Split>,
    pub launch_time: Option<Nanos>,
}

impl RankFigures {
    pub fn exposed(&self) -> Option<Nanos> {
        Some(self.communication? - self.overlapped?)
    }

    pub fn waiting(&self) -> Option<Nanos> {
        self.split.map(|split| split[Part::Waiting])
    }
}

pub struct Figures {
    pub ranks: Vec<RankFigures>,
    /// A matched collective counts once, any other once on each rank.
    pub calls: u64,
    pub unmatched_calls: u64,
}

/// Reads a job, and refuses a selection that leaves nothing.
pub fn read(job: &mut Job, settings: &Settings) -> Result<JobTrace> {
    if !settings.selection.window.is_whole() {
        job.spool()?;
    }
    let trace = pytorch::read(&job.name, &job.sources, settings)?;
    let mut operations = trace.ranks.iter().flat_map(|rank| &rank.operations).peekable();
    if operations.peek().is_none() || operations.any(|operation| operation.selected) {
        return Ok(trace);
    }
    let numbers = || trace.ranks.iter().flat_map(|rank| &rank.steps).map(|step| step.number);
    let reason = match (settings.selection.steps, numbers().min().zip(numbers().max())) {
        (Some(_), None) => "--steps needs ProfilerStep marks, and there are none; use --from and --to".to_owned(),
        (Some(range), Some((first, last))) if range.first > last || range.last < first => {
            format!("--steps is out of range: the steps are {first}..{last}")
        }
        _ => return Err(nothing_selected(job, trace.ranks.iter().map(RankTrace::length).max().unwrap_or(0))),
    };
    Err(Error::unusable(&job.name, reason))
}

/// The ranks that take part in an operation, where that is known.
fn group_size(operation: &Operation, rank: &RankTrace) -> Option<u32> {
    let only_group = rank.info.world_size.filter(|_| rank.info.group_count == Some(1));
    operation.matched.map(|matched| matched.ranks).or(operation.description.group_size).or(only_group)
}

/// Operations of one rank, each its own call, on the job's clock.
pub fn slab_of<'a>(rank: &RankTrace, operations: impl Iterator<Item = &'a Operation>, names: &mut Names) -> Slab {
    let mut slab = Slab { to: rank.shift + rank.length(), is_last: true, ..Slab::default() };
    let phases = [("WAIT_FOR_RANKS", Part::Waiting), ("TRANSFER", Part::Transfer)];
    let phases = phases.map(|(name, part)| (names.labels.intern(name), PhaseClass { part, ..PhaseClass::default() }));
    let mut interned = HashMap::default();
    for (index, operation) in (0..).zip(operations) {
        let about = &operation.description;
        let intern = || (names.tensors.intern(&about.title()), names.labels.intern_op(about.collective.name()));
        let (tensor, op) = *interned.entry(Arc::as_ptr(about)).or_insert_with(intern);
        let (start, end, members) =
            (operation.start + rank.shift, operation.end + rank.shift, group_size(operation, rank));
        let (collective, state, shown) = (about.collective, State::Finished, operation.selected);
        slab.operations.push(slab::Operation {
            span: Span { start, end, tensor, row: tensor, op, collective, state, shown, ..Span::default() },
            bytes: about.bytes(members),
            begin_run: index,
            members: members.unwrap_or(0),
            ..slab::Operation::default()
        });
        if let Some(all_in) = operation.matched.map(|matched| end - matched.transfer) {
            let phase = |((label, class), (start, end))| Phase {
                start,
                end,
                operation: index,
                parent: NONE,
                label,
                class,
                state,
            };
            slab.phases.extend(phases.into_iter().zip([(start, all_in), (all_in, end)]).map(phase));
        }
    }
    slab.phases.sort_by_key(|phase| phase.start);
    slab.prepare(Window::default());
    slab
}

fn bytes_of(slab: &Slab) -> Option<u64> {
    slab.counted_operations().filter_map(|operation| operation.bytes).reduce(u64::saturating_add)
}

pub fn load(job: &mut Job, settings: &Settings, wanted: Wanted) -> Result<Profile> {
    let trace = read(job, settings)?;
    let mut names = Names::default();
    // What spans ranks is fed from the matches below.
    let own = Wanted { waits: false, sizes: false, steps: false, stall: false, call_series: false, ..wanted };
    let (mut gathered, mut followed) = (Gathered::new(own), Followed::new(own, Window::default()));
    let mut ranks = Vec::new();
    for rank in &trace.ranks {
        let slab = slab_of(rank, rank.operations.iter(), &mut names);
        gathered.add(&slab);
        followed.add(&slab);
        let (split, is_known) = (Split::of(&slab.segments), !rank.operations.is_empty() || rank.launches == 0);
        let is_matched = !rank.has_unmatched_group && rank.operations.iter().any(|op| op.matched.is_some());
        ranks.push(RankFigures {
            rank: rank.rank,
            span: rank.span,
            operations: slab.counted_operations().count() as u64,
            bytes: bytes_of(&slab),
            communication: is_known.then(|| split.communication()),
            compute: rank.compute,
            overlapped: rank.overlapped.filter(|_| is_known),
            split: is_matched.then_some(split),
            launch_time: (rank.launches > 0).then_some(rank.launch_time),
        });
    }
    gathered.waits.lateness = Lateness::new(FLOOR, trace.world.unwrap_or(0), wanted);
    trace.groups.iter().for_each(|group| add_waits(&trace.ranks, group, &mut gathered, &mut names));
    let (calls, unmatched_calls) = add_calls(&trace, &mut gathered.sizes, &mut names);
    followed.call_times = call_times(&trace);
    followed.rhythm.steps = steps(&trace.ranks, &settings.selection, wanted, &mut names);
    Ok(Profile {
        names,
        world: trace.world,
        span: ranks.iter().map(|rank| rank.span).max().unwrap_or(0),
        selection: settings.selection.clone(),
        gathered,
        followed,
        origin: Origin::Pytorch(Figures { ranks, calls, unmatched_calls }),
        warnings: trace.warnings,
    })
}

/// The last to arrive has the shortest span. Collectives that overlap on any rank are one wait.
fn add_waits(ranks: &[RankTrace], group: &MatchedGroup, gathered: &mut Gathered, names: &mut Names) {
    let tells = |&position: &usize| {
        group.at(ranks, position).all(|(_, op)| op.description.collective.waits_for_all())
            && group.at(ranks, position).any(|(_, op)| op.selected)
    };
    let mut positions = (0..group.len()).filter(tells).peekable();
    let shift = ranks[group.members[0].trace].shift;
    while let Some(&first) = positions.peek() {
        let rank_of = |member: &pytorch::Member| ranks[member.trace].rank.unwrap_or(0);
        let mut awaited: Vec<(Rank, Nanos)> = group.members.iter().map(|member| (rank_of(member), 0)).collect();
        let (mut reach, mut start, mut title) = (vec![Nanos::MAX; awaited.len()], Nanos::MAX, String::new());
        let overlaps = |position: usize, reach: &[Nanos]| {
            group.at(ranks, position).zip(reach).any(|((_, op), reach)| op.start < *reach)
        };
        while let Some(position) = positions.next_if(|&position| overlaps(position, &reach)) {
            let longest = group.at(ranks, position).map(|(_, op)| op.duration()).max().unwrap_or(0);
            for (index, (member, operation)) in group.at(ranks, position).enumerate() {
                awaited[index].1 = awaited[index].1.max(longest - operation.duration());
                reach[index] = if position == first { operation.end } else { reach[index].max(operation.end) };
                start = start.min(operation.start - member.offset);
                if title.is_empty() {
                    title = operation.description.title();
                }
            }
        }
        let waits = &mut gathered.waits;
        waits.all_waits += 1;
        waits.lateness.add((start + shift).max(0), reach[0] + shift, &awaited);
        awaited.sort_by_key(|rank| rank.1);
        if let [.., before, last] = awaited[..] {
            *waits.delayed.entry((last.0, names.tensors.intern(&title))).or_default() += last.1 - before.1;
        }
    }
}

/// Returns the number of calls, and how many of them are not matched.
fn add_calls(trace: &JobTrace, sizes: &mut Sizes, names: &mut Names) -> (u64, u64) {
    let mut add = |operation: &Operation, ranks: Option<u32>, bytes, latency| {
        let (collective, transport) = (operation.description.collective, operation.description.transport);
        let kind =
            Kind { op: names.labels.intern_op(collective.name()), collective, transport, ranks: ranks.unwrap_or(0) };
        let bytes = if collective == Collective::Barrier { None } else { bytes };
        sizes.add_sample(Sample { kind, bytes, latency: Some(latency), understated: false });
    };
    let (mut matched, mut unmatched) = (0, 0);
    for group in &trace.groups {
        let size = Some(group.members.len() as u32);
        for members in (0..group.len()).map(|position| group.at(&trace.ranks, position)) {
            let Some((_, first)) = members.clone().find(|(_, operation)| operation.selected) else { continue };
            let latest = |time: fn(&Operation) -> Nanos| {
                members.clone().map(|(member, op)| time(op) - member.offset).max().unwrap_or(0)
            };
            let bytes = members.clone().filter_map(|(_, operation)| operation.description.bytes(size)).max();
            add(first, size, bytes, latest(|op| op.end) - latest(|op| op.start));
            matched += 1;
        }
    }
    for rank in &trace.ranks {
        for operation in rank.operations.iter().filter(|operation| operation.selected && operation.matched.is_none()) {
            let size = group_size(operation, rank);
            add(operation, size, operation.description.bytes(size), operation.duration());
            unmatched += 1;
        }
    }
    (matched + unmatched, unmatched)
}

/// The ranks' spans of one collective are not independent, so each call is one sample: their mean.
fn call_times(trace: &JobTrace) -> Series {
    let mut calls: Vec<(Nanos, Nanos)> = Vec::new();
    for group in &trace.groups {
        for members in (0..group.len()).map(|position| group.at(&trace.ranks, position)) {
            let mean = members.clone().map(|(_, op)| op.duration() / group.members.len() as Nanos).sum();
            let first = members.clone().find(|(_, operation)| operation.selected);
            calls.extend(first.map(|(member, op)| (op.start + trace.ranks[member.trace].shift, mean)));
        }
    }
    let unmatched = trace.ranks.iter().take(1).flat_map(|rank| rank.operations.iter().map(|op| (rank.shift, op)));
    calls.extend(
        unmatched
            .filter(|(_, op)| op.selected && op.matched.is_none())
            .map(|(shift, op)| (op.start + shift, op.duration())),
    );
    calls.sort_unstable();
    let mut series = Series::default();
    calls.iter().for_each(|call| series.push(call.1));
    series
}

/// Each step as the mean over the ranks that recorded it.
fn steps(ranks: &[RankTrace], selection: &Selection, wanted: Wanted, names: &mut Names) -> Steps {
    let mut sums: BTreeMap<u64, (Step, Nanos)> = BTreeMap::new();
    for rank in ranks.iter().filter(|_| wanted.steps) {
        let mut by_step: BTreeMap<Option<u64>, Vec<&Operation>> = BTreeMap::new();
        rank.operations.iter().for_each(|operation| by_step.entry(operation.step).or_default().push(operation));
        for span in &rank.steps {
            let in_window =
                span.start + rank.shift >= selection.window.from && span.end + rank.shift <= selection.window.to;
            if !in_window || selection.steps.is_some_and(|range| !range.holds(span.number)) {
                continue;
            }
            // A profiler that is started anew counts its steps anew.
            let is_own = |op: &&Operation| (span.start..=span.end).contains(&op.launched.unwrap_or(op.start));
            let slab =
                slab_of(rank, by_step.get(&Some(span.number)).into_iter().flatten().copied().filter(is_own), names);
            let new = Step { number: span.number, start: Nanos::MAX, ..Step::default() };
            let (step, count) = sums.entry(span.number).or_insert((new, 0));
            step.start = step.start.min(span.start + rank.shift);
            step.duration = step.duration.saturating_add(span.end - span.start);
            step.split += Split::of(&slab.segments);
            add_known(&mut step.bytes, bytes_of(&slab));
            *count += 1;
        }
    }
    let mut steps = Steps::new(wanted);
    for (mut step, count) in sums.into_values() {
        Part::ALL.into_iter().for_each(|part| step.split[part] /= count);
        let (duration, bytes) = (step.duration / count, step.bytes.map(|bytes| bytes / count as u64));
        steps.add(Step { duration, bytes, split: step.split.filled_to(duration), ..step });
    }
    steps
}
