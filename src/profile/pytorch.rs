//! Feeds a PyTorch job to the same analyses: each rank as a slab, and each match as a call.

mod calls;
mod steps;
mod waits;

use std::sync::Arc;

use foldhash::HashMap;

use super::{Origin, Profile, nothing_selected};
use crate::analysis::{Followed, Gathered, Wanted};
use crate::error::{Error, Result};
use crate::import::Settings;
use crate::import::pytorch::{self, JobTrace, Operation, RankTrace};
use crate::input::Job;
use crate::model::labels::PhaseClass;
use crate::model::names::Names;
use crate::model::selection::Window;
use crate::model::slab::{self, NONE, Phase, Slab, Span, State};
use crate::model::split::{Part, Split};
use crate::model::{Nanos, Rank};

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
    pub unmatched_calls: u64,
}

/// How many ranks know their communication time; at least one, to divide by.
pub fn recorded(ranks: &[RankFigures]) -> usize {
    ranks.iter().filter(|rank| rank.communication.is_some()).count().max(1)
}

/// Reads a job, and refuses a selection that leaves nothing.
pub fn read(job: &mut Job, settings: &Settings) -> Result<JobTrace> {
    if !settings.selection.window.is_whole() {
        job.spool()?;
    }
    let trace = pytorch::read(&job.name, &job.sources, settings)?;
    let mut operations = trace.ranks.iter().flat_map(|rank| &rank.operations).peekable();
    let has_launch = !settings.selection.has_window() || trace.ranks.iter().any(|rank| rank.launch_time > 0);
    if operations.peek().is_none() && has_launch || operations.any(|operation| operation.selected) {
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
    // A wall time is one rank's, so the job's is their mean.
    let recorded = recorded(&ranks) as Nanos;
    let timers = gathered.totals.ops.iter_mut().map(|op| &mut op.timer).chain(&mut gathered.totals.phases);
    timers.chain(gathered.tree.nodes.iter_mut().map(|node| &mut node.timer)).for_each(|timer| timer.wall /= recorded);
    gathered.waits = waits::of(&trace, wanted, &mut names);
    gathered.waits.lateness.most_waited =
        ranks.iter().map(RankFigures::waiting).collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max());
    let unmatched_calls = calls::count(&trace, &mut gathered, &mut names);
    followed.call_times = calls::times(&trace);
    followed.rhythm.steps = steps::of(&trace.ranks, &settings.selection, wanted, &mut names);
    Ok(Profile {
        names,
        world: trace.world,
        span: ranks.iter().map(|rank| rank.span).max().unwrap_or(0),
        selection: settings.selection.clone(),
        gathered,
        followed,
        origin: Origin::Pytorch(Figures { ranks, unmatched_calls }),
        warnings: trace.warnings,
    })
}
