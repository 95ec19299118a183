//! The instants of a rank's host that matter besides its launches.

use hvd_model::Nanos;
use hvd_model::ranks::RankTrace;
use hvd_model::ranks::host::{CallKind, RuntimeCall};
use hvd_model::stats::cursor::Cursor;
use hvd_model::stats::intervals::{self, Interval};
use rayon::prelude::*;

use super::host_activity::{busy, input};
use super::work::Work;
use crate::thresholds::ranks::{SHORTEST_UNSEEN_WAIT, SLOWEST_REACTION, STREAM_SLACK};

#[derive(Clone, Copy)]
pub enum HostEvent {
    RecordingBegins,
    StepBegins(usize),
    InputBegins,
    CallReturns(RuntimeCall),
    /// Of a wait that no call shows.
    WaitEnds(RuntimeCall),
    InputEnds,
    StepEnds(usize),
}

impl HostEvent {
    /// What begins comes before a launch of the same instant, and so does a call's return.
    /// Work that is left over belongs to no step, even where one begins with the recording.
    pub fn precedes(self, work: &Work) -> bool {
        match self {
            Self::StepEnds(_) => false,
            Self::StepBegins(_) => !work.is_left_over,
            _ => true,
        }
    }

    fn order_at_one_instant(self) -> u8 {
        match self {
            Self::RecordingBegins => 0,
            Self::CallReturns(_) | Self::WaitEnds(_) => 1,
            Self::InputEnds => 2,
            Self::StepEnds(_) => 3,
            Self::StepBegins(_) => 4,
            Self::InputBegins => 5,
        }
    }
}

/// In order of time.
pub fn of(trace: &RankTrace, works: &[Work]) -> Vec<(Nanos, HostEvent)> {
    let mut events = Vec::new();
    events.extend(trace.recordings.iter().map(|recording| (recording.start, HostEvent::RecordingBegins)));
    for (index, step) in trace.steps.iter().enumerate() {
        events.push((step.start, HostEvent::StepBegins(index)));
        events.push((step.end, HostEvent::StepEnds(index)));
    }

    let input = input(trace);
    for &(start, end) in &input {
        events.push((start, HostEvent::InputBegins));
        events.push((end, HostEvent::InputEnds));
    }

    events.extend(trace.host.calls.iter().map(|&call| (call.end, HostEvent::CallReturns(call))));
    let unrecorded = waits_for_operations(works).chain(waits_by_polling(trace, works, &busy(trace)));
    events.extend(unrecorded.map(|wait| (wait.end, HostEvent::WaitEnds(wait))));
    events.par_sort_by_key(|&(time, event)| (time, event.order_at_one_instant()));
    events
}

/// No call shows a wait for an operation on the host.
fn waits_for_operations(works: &[Work]) -> impl Iterator<Item = RuntimeCall> {
    works
        .iter()
        .filter_map(|work| Some(RuntimeCall { start: work.awaited_from?, end: work.end, kind: CallKind::Blocking }))
}

/// Nor does any call show a host that polls. It does nothing for long, and goes on just as the GPU runs out of work.
fn waits_by_polling(trace: &RankTrace, works: &[Work], busy: &[Interval]) -> Vec<RuntimeCall> {
    let calls = trace.host.calls.iter().map(|call| (call.start, call.end));
    let active = intervals::union(busy.iter().copied().chain(calls));

    let mut waits = Vec::new();
    let mut cursor = Cursor::default();
    let mut drained = Nanos::MIN;
    for (index, work) in works.iter().enumerate() {
        drained = drained.max(work.end);
        let next_launch = works.get(index + 1).map_or(Nanos::MAX, |next| next.queued);
        if !work.has_launch || next_launch < drained - STREAM_SLACK || drained - work.queued < SHORTEST_UNSEEN_WAIT {
            continue;
        }

        let begun = cursor.partition_point(&active, |&(start, _)| start < drained - STREAM_SLACK);
        let idle_since = active[..begun].last().map_or(work.queued, |&(_, end)| end.max(work.queued));
        let goes_on = active.get(begun).map_or(next_launch, |&(start, _)| start.min(next_launch));
        if drained - idle_since >= SHORTEST_UNSEEN_WAIT && goes_on <= drained + SLOWEST_REACTION {
            waits.push(RuntimeCall { start: idle_since, end: drained.min(goes_on), kind: CallKind::Blocking });
        }
    }
    waits
}
