//! Calls: a matched collective is one, and any other is one on each rank.

use super::group_size;
use crate::analysis::Gathered;
use crate::analysis::sizes::{Kind, Sample};
use crate::import::pytorch::{JobTrace, Operation};
use crate::model::Nanos;
use crate::model::labels::Collective;
use crate::model::names::Names;
use crate::stats::series::Series;
use crate::stats::slot;

/// Counts calls by op and by size, and returns how many are not matched.
pub fn count(trace: &JobTrace, gathered: &mut Gathered, names: &mut Names) -> u64 {
    gathered.totals.ops.iter_mut().for_each(|op| op.calls = 0);
    let mut add = |operation: &Operation, ranks: Option<u32>, bytes, latency| {
        let (collective, transport) = (operation.description.collective, operation.description.transport);
        let kind =
            Kind { op: names.labels.intern_op(collective.name()), collective, transport, ranks: ranks.unwrap_or(0) };
        let bytes = if collective == Collective::Barrier { None } else { bytes };
        slot(&mut gathered.totals.ops, kind.op.index()).calls += 1;
        gathered.sizes.add_sample(Sample { kind, bytes, latency: Some(latency), understated: false });
    };
    let mut unmatched = 0;
    for group in &trace.groups {
        let size = Some(group.members.len() as u32);
        for members in (0..group.len()).map(|position| group.at(&trace.ranks, position)) {
            let Some((_, first)) = members.clone().find(|(_, operation)| operation.selected) else { continue };
            let latest = |time: fn(&Operation) -> Nanos| {
                members.clone().map(|(member, op)| time(op) - member.offset).max().unwrap_or(0)
            };
            let bytes = members.clone().filter_map(|(_, operation)| operation.description.bytes(size)).max();
            add(first, size, bytes, latest(|op| op.end) - latest(|op| op.start));
        }
    }
    for rank in &trace.ranks {
        for operation in rank.operations.iter().filter(|operation| operation.selected && operation.matched.is_none()) {
            let size = group_size(operation, rank);
            add(operation, size, operation.description.bytes(size), operation.duration());
            unmatched += 1;
        }
    }
    unmatched
}

/// The ranks' spans of one collective are not independent, so each call is one sample: their mean.
pub fn times(trace: &JobTrace) -> Series {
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
