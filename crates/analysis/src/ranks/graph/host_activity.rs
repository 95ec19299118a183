//! When a rank's host is seen to work, and what that tells of the collectives that run on it.

use crate::thresholds::ranks::{LATEST_STAMP, SHORTEST_UNSEEN_WAIT};
use hvd_model::Nanos;
use hvd_model::ranks::host::Purpose;
use hvd_model::ranks::{Operation, RankTrace, Runs};
use hvd_model::stats::cursor::Cursor;
use hvd_model::stats::intervals::{self, Interval};

/// When the host is inside a data loader.
pub fn input(trace: &RankTrace) -> Vec<Interval> {
    let spans = trace.host.spans.iter().filter(|span| span.kind.purpose == Purpose::Input && span.end > span.start);
    intervals::union(spans.map(|span| (span.start, span.end)))
}

/// When the host is seen to do something: it runs operators, loads data or marks a step.
pub fn busy(trace: &RankTrace) -> Vec<Interval> {
    let marks = trace.steps.iter().map(|step| (step.end, step.end + 1));
    intervals::union(trace.host.busy.iter().copied().chain(input(trace)).chain(marks))
}

/// For each of these times, which are in order: the last instant before it at which the host is seen to go from one
/// thing to the next.
pub fn last_turns(trace: &RankTrace, times: &[Nanos]) -> Vec<Nanos> {
    let spans = trace.host.spans.iter().flat_map(|span| [span.start, span.end]);
    let calls = trace.operations.iter().filter(|own| own.description.runs == Runs::InCaller).map(|own| own.start);

    let mut turns = vec![Nanos::MIN; times.len() + 1];
    let mut cursor = Cursor::default();
    for turn in spans.chain(calls) {
        let last = &mut turns[cursor.partition_point(times, |&time| time <= turn)];
        *last = turn.max(*last);
    }
    for place in 1..turns.len() {
        turns[place] = turns[place].max(turns[place - 1]);
    }
    turns
}

/// When the host began to wait for an operation, which it may have begun long before and computed beside.
pub fn waits_from((start, end): Interval, busy: &[Interval], cursor: &mut Cursor) -> Nanos {
    let last_work = busy[..cursor.partition_point(busy, |&(begun, _)| begun < end)].last();
    last_work.map_or(start, |&(_, ended)| ended.clamp(start, end))
}

/// A worker thread wakes the host and then stamps its span's end, which can be milliseconds later on a busy
/// machine. So the collective was done when the host went on after its long wait, unless another
/// one woke it. `ends` are those of all, in order.
pub fn end_on_host(operation: &Operation, busy: &[Interval], ends: &[Nanos]) -> Nanos {
    let inside = &busy[busy.partition_point(|&(_, end)| end <= operation.start)..];
    let mut idle_since = operation.start;
    for &(start, end) in inside.iter().take_while(|&&(start, _)| start < operation.end) {
        let rest = operation.end - start;
        let another_ended = ends.partition_point(|&end| end <= start) > ends.partition_point(|&end| end <= idle_since);
        if rest <= LATEST_STAMP && !another_ended && start - idle_since > rest.max(SHORTEST_UNSEEN_WAIT) {
            return start;
        }
        idle_since = end;
    }
    operation.end
}
