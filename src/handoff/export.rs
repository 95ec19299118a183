//! `export`: one row for each record, streamed.

mod row;
mod writer;

use std::collections::BTreeMap;

pub use row::Kind;
use row::Row;
pub use writer::Encoding;
use writer::Writer;

use crate::error::{Error, Result};
use crate::import::Settings;
use crate::import::horovod::{self, Journal};
use crate::import::pytorch::JobTrace;
use crate::input::{Format, Job};
use crate::model::names::{Names, SharedNames};
use crate::model::notice::Notice;
use crate::model::slab::{Arrival, Call, Phase, Slab, State};
use crate::model::split::{Painter, Part, Split};
use crate::model::{Nanos, Rank};
use crate::output::Output;
use crate::profile::horovod::Survey;
use crate::profile::{self, timed_format};

/// What a slab does not know of its own records. Operations are given by their index.
struct Context<'a> {
    rank: Option<Rank>,
    call: &'a dyn Fn(usize) -> Option<u64>,
    step: &'a dyn Fn(usize) -> Option<u64>,
    step_at: &'a dyn Fn(Nanos) -> Option<u64>,
}

type Emit<'a> = &'a mut dyn FnMut(&Row) -> Result<()>;

pub fn write(
    job: &mut Job,
    settings: &Settings,
    kind: Kind,
    encoding: Encoding,
    out: &mut Output,
) -> Result<Vec<Notice>> {
    if timed_format(job)? == Format::Pytorch {
        if matches!(kind, Kind::Negotiation | Kind::Tick) {
            return Err(Error::unusable(
                &job.name,
                "only Horovod has negotiations and ticks; PyTorch's waiting is in each operation's row",
            ));
        }
        let trace = profile::pytorch::read(job, settings)?;
        let mut writer = Writer::new(out, Format::Pytorch, kind, encoding)?;
        pytorch_rows(&trace, kind, &mut |row| writer.write(row))?;
        return writer.finish().map(|()| trace.warnings);
    }
    let survey = Survey::of(job, settings)?;
    let (mut writer, mut calls_before) = (Writer::new(out, Format::Horovod, kind, encoding)?, 0);
    let follow = &mut |slab: &Slab, names: &SharedNames| {
        // Calls keep their numbers whatever the window.
        let number = |call: &Call| {
            calls_before += u64::from(!slab.operations[call.first as usize].span.borrowed);
            calls_before
        };
        let numbers: Vec<u64> = slab.calls.iter().map(number).collect();
        let call_of = |operation: usize| slab.operations[operation].call as usize;
        let context = Context {
            rank: Some(0),
            call: &|operation| numbers.get(call_of(operation)).copied(),
            step: &|operation| survey.step_at(slab.calls.get(call_of(operation))?.start),
            step_at: &|time| survey.step_at(time),
        };
        slab_rows(slab, &names.read(), kind, &context, &mut |row| writer.write(row))
    };
    horovod::read(profile::horovod::timeline_of(job)?, &survey.settings, Journal::Skip, || (), |(), _| (), follow)?;
    writer.finish().map(|()| profile::horovod::warnings(&survey.outline, settings))
}

fn pytorch_rows(trace: &JobTrace, kind: Kind, emit: Emit) -> Result<()> {
    let mut names = Names::default();
    // A matched call's row is made of its members': by call, its start, end and first member.
    let mut calls: BTreeMap<u64, (Nanos, Nanos, u64)> = BTreeMap::new();
    for rank in trace.ranks.iter().filter(|_| kind == Kind::Call) {
        for (matched, op) in rank.operations.iter().filter_map(|op| Some((op.matched?, op))) {
            let call = calls.entry(matched.call).or_insert((Nanos::MAX, Nanos::MIN, matched.ranks.into()));
            *call = (call.0.min(op.start + rank.shift), call.1.max(op.end + rank.shift), call.2);
        }
    }
    for rank in &trace.ranks {
        let slab = profile::pytorch::slab_of(rank, rank.operations.iter(), &mut names);
        let context = Context {
            rank: rank.rank,
            call: &|operation| rank.operations[operation].matched.map(|matched| matched.call),
            step: &|operation| rank.operations[operation].step,
            step_at: &|_| None,
        };
        slab_rows(&slab, &names, kind, &context, &mut |row| {
            let Some(call) = row.call.filter(|_| kind == Kind::Call) else { return emit(row) };
            let Some((start, end, members)) = calls.remove(&call) else { return Ok(()) };
            let mut parts = row.parts.unwrap_or_default();
            parts[Part::Waiting] = end - start - parts[Part::Transfer];
            emit(&Row { start, duration: end - start, rank: None, count: Some(members), parts: Some(parts), ..*row })
        })?;
    }
    Ok(())
}

fn slab_rows(slab: &Slab, names: &Names, kind: Kind, context: &Context, emit: Emit) -> Result<()> {
    let of_operation = |index: usize| {
        let operation = &slab.operations[index];
        let (call, step) = ((context.call)(index), (context.step)(index));
        Row { rank: context.rank, call, step, bytes: operation.bytes, ..Row::of(&operation.span, names) }
    };
    match kind {
        Kind::Operation => {
            let mut parts = Vec::new();
            slab.parts_by_operation(&mut parts);
            let mut counted = slab.operations.iter().enumerate().filter(|(_, operation)| operation.span.counts());
            counted.try_for_each(|(index, op)| {
                emit(&Row { share: Some(op.share), parts: Some(parts[index]), ..of_operation(index) })
            })
        }
        Kind::Call => {
            slab.calls.iter().zip(parts_by_call(slab)).filter(|(call, _)| call.counts).try_for_each(|(call, parts)| {
                let (start, duration, count) = (call.start, call.duration(), Some(call.operations.into()));
                emit(&Row {
                    start,
                    duration,
                    count,
                    bytes: call.bytes,
                    parts: Some(parts),
                    ..of_operation(call.first as usize)
                })
            })
        }
        Kind::Phase => {
            let mut counted =
                slab.phases.iter().filter(|phase| phase.state == State::Finished && slab.owner(phase).counts());
            counted.try_for_each(|phase| {
                let holder = slab.phases.get(phase.parent as usize).map(|holder| names.labels.name(holder.label));
                let phase_names = Some((names.labels.name(phase.label), phase.class.part, holder));
                emit(&Row {
                    start: phase.start,
                    duration: phase.end - phase.start,
                    phase: phase_names,
                    ..of_operation(phase.operation as usize)
                })
            })
        }
        Kind::Negotiation | Kind::Tick => slab.counted_negotiations().try_for_each(|negotiation| {
            let (arrivals, span) = (slab.arrivals_of(negotiation), &negotiation.span);
            let row =
                Row { step: (context.step_at)(span.start), count: Some(arrivals.len() as u64), ..Row::of(span, names) };
            if kind == Kind::Negotiation {
                return emit(&Row { lag: slab.spread(negotiation), ..row });
            }
            let tick = |tick: &Arrival| {
                emit(&Row {
                    start: tick.time,
                    duration: 0,
                    rank: Some(tick.rank),
                    lag: Some(tick.quiet - arrivals[0].quiet),
                    ..row
                })
            };
            arrivals.iter().try_for_each(tick)
        }),
    }
}

/// Each call's own split, in which fused members count once.
fn parts_by_call(slab: &Slab) -> Vec<Split> {
    let mut phases = vec![Vec::new(); slab.calls.len()];
    for phase in slab.phases.iter().filter(|phase| phase.state == State::Finished) {
        phases
            .get_mut(slab.operations[phase.operation as usize].call as usize)
            .into_iter()
            .for_each(|own| own.push(phase));
    }
    let mut segments = Vec::new();
    let split = |(call, phases): (&Call, Vec<&Phase>)| {
        segments.clear();
        let mut painter = Painter::new(&mut segments);
        painter.paint(call.start, call.end, Part::Unattributed);
        phases.iter().for_each(|phase| painter.paint(phase.start, phase.end, phase.class.part));
        painter.finish();
        Split::of(&segments)
    };
    slab.calls.iter().zip(phases).map(split).collect()
}
