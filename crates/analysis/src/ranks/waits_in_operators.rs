//! An operator that needs the result of a collective on the host waits for it inside itself, and looks busy.

use hvd_model::ranks::Operation;
use hvd_model::ranks::RankTrace;
use hvd_model::ranks::host::{Author, Purpose};
use hvd_model::stats::intervals::{self, Interval};
use hvd_model::stats::scaled;

use crate::thresholds::ranks::{SHORTEST_WAIT_IN_OPERATOR, WAKES_WITHIN};

/// Takes such waits out of the time in which the host counts as running operators.
pub fn set_apart(trace: &mut RankTrace) {
    let on_host = trace.operations.iter().filter(|operation| operation.runs_on_host());
    if trace.host.busy.is_empty() || on_host.clone().next().is_none() {
        return;
    }

    let named = trace.host.spans.iter().filter(|span| span.kind.purpose == Purpose::Wait);
    let seen = on_host.filter_map(|operation| wait_for(operation, trace));
    let waits = intervals::union(named.map(|span| (span.start, span.end)).chain(seen));
    if !waits.is_empty() {
        trace.host.busy = intervals::without(&trace.host.busy, &waits);
    }
}

/// The last operator that began before a collective ended waited for it if it lasted long, and ended with it.
fn wait_for(operation: &Operation, trace: &RankTrace) -> Option<Interval> {
    let spans = &trace.host.spans;
    let begun = &spans[..spans.partition_point(|span| span.start < operation.end)];
    let last = begun.last().filter(|span| span.kind.author == Author::Operator)?;

    let start = last.start.max(operation.start);
    let length = operation.end - start;
    let ends_with_it = (last.end - operation.end).abs() <= scaled(length, WAKES_WITHIN);
    (length >= SHORTEST_WAIT_IN_OPERATOR && ends_with_it).then_some((start, last.end))
}
