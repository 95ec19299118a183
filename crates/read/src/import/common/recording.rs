//! Turns a rank's events, in any order and with their times as written, into a recording that begins at zero.

use std::cmp::Reverse;
use std::sync::{Mutex, PoisonError};

use hvd_model::damage::{Damage, DamageLog};
use hvd_model::ranks::host::SHORTEST_SPAN;
use hvd_model::ranks::{RankTrace, Recording};
use hvd_model::stats::intervals::{self, Interval};
use hvd_model::stats::median;
use hvd_model::{Nanos, limits};
use rayon::prelude::*;

/// `zero` is the time on the host's clock from which the file counts. A rank without any event is left out.
pub fn finish_all(ranks: Vec<(RankTrace, Recording)>, zero: Nanos, damage: &mut DamageLog) -> Vec<RankTrace> {
    let damage = Mutex::new(damage);
    ranks.into_par_iter().filter_map(|(trace, recording)| finish(trace, zero, recording, &damage)).collect()
}

fn finish(
    mut trace: RankTrace,
    zero: Nanos,
    recording: Recording,
    damage: &Mutex<&mut DamageLog>,
) -> Option<RankTrace> {
    let (mut first, mut last) = extent(&mut trace)?;
    if last.saturating_sub(first) > limits::TRACE_LENGTH {
        damage.lock().unwrap_or_else(PoisonError::into_inner).note(Damage::OverLimit, 0);
        drop_absurd_times(&mut trace);
        (first, last) = extent(&mut trace)?;
    }

    put_in_order(&mut trace);
    trace.delay(-first);
    trace.origin = first.saturating_add(zero);
    trace.recordings = vec![Recording { first_timestamp: first, start: 0, length: last - first, ..recording }];
    Some(trace)
}

/// Keeps the events whose time passes.
fn retain(trace: &mut RankTrace, mut passes: impl FnMut(Interval) -> bool) {
    trace.operations.retain(|operation| passes((operation.launched.unwrap_or(operation.start), operation.end)));
    trace.kernels.retain(|kernel| passes((kernel.launched.unwrap_or(kernel.start), kernel.end)));
    trace.copies.retain(|copy| passes((copy.launched.unwrap_or(copy.start), copy.end)));
    trace.steps.retain(|step| passes((step.start, step.end)));
    trace.enqueues.retain(|enqueue| passes((enqueue.start, enqueue.end)));
    trace.host.spans.retain(|span| passes((span.start, span.end)));
    trace.host.calls.retain(|call| passes((call.start, call.end)));
    trace.host.busy.retain(|&stretch| passes(stretch));
}

fn extent(trace: &mut RankTrace) -> Option<Interval> {
    let mut extent = (Nanos::MAX, Nanos::MIN);
    retain(trace, |(start, end)| {
        // Clocks disagree, so a short kernel can seem to end before its launch.
        extent = intervals::hull(extent, (start.min(end), start.max(end)));
        true
    });
    (extent.0 <= extent.1).then_some(extent)
}

fn drop_absurd_times(trace: &mut RankTrace) {
    let mut starts = Vec::new();
    retain(trace, |(start, _)| {
        starts.push(start);
        true
    });

    let middle = median(&mut starts).unwrap_or(0);
    let reach = limits::TRACE_LENGTH / 4;
    let near = middle.saturating_sub(reach)..=middle.saturating_add(reach);
    retain(trace, |(start, end)| near.contains(&start) && near.contains(&end));
}

fn put_in_order(trace: &mut RankTrace) {
    trace.operations.sort_by_key(|operation| (operation.start, Reverse(operation.end), operation.stream));
    // A wait for several requests is written once for each.
    trace.operations.dedup_by_key(|operation| (operation.start, operation.end, operation.stream));
    for kernels in [&mut trace.kernels, &mut trace.copies] {
        kernels.sort_by_key(|kernel| (kernel.start, kernel.end, kernel.stream));
        kernels.shrink_to_fit();
    }
    trace.steps.sort_by_key(|step| step.start);
    trace.enqueues.sort_by_key(|enqueue| enqueue.start);

    let host = &mut trace.host;
    host.spans.sort_by_key(|span| (span.start, Reverse(span.end)));
    host.spans.shrink_to_fit();
    host.calls.sort_by_key(|call| (call.start, call.end));
    host.busy.sort();
    host.busy.dedup_by(|(start, end), (_, earlier_end)| {
        let is_joined = *start - *earlier_end < SHORTEST_SPAN;
        if is_joined {
            *earlier_end = (*end).max(*earlier_end);
        }
        is_joined
    });
}
