//! A rank's work on its device, and where that waited for work from before the recording.

use foldhash::HashMap;
use hvd_model::Nanos;
use hvd_model::ranks::RankTrace;
use hvd_model::stats::{scaled, total};

use crate::thresholds::steps::{NEXT_TO_IDLE, SHORTEST_UNRECORDED_WORK, UNRECORDED_WORK};

/// A kernel, a copy or a collective.
#[derive(Clone, Copy)]
pub struct DeviceWork {
    pub issued: Option<Nanos>,
    pub start: Nanos,
    pub end: Nanos,
    stream: u32,
}

/// In no order.
pub fn device_work(trace: &RankTrace) -> impl Iterator<Item = DeviceWork> {
    let kernels = trace.kernels.iter().chain(&trace.copies);
    let kernels =
        kernels.map(|own| DeviceWork { issued: own.issued(), start: own.start, end: own.end, stream: own.stream });
    let operations = trace.operations.iter().filter(|operation| !operation.runs_on_host());
    kernels.chain(operations.map(|own| DeviceWork {
        issued: own.issued(),
        start: own.start,
        end: own.end,
        stream: own.stream,
    }))
}

/// A stream that is long in taking up its first work, while the device seems idle, was busy with some that
/// was not recorded. Gives the index of each step that waited so, and until when. `length` is that of a step.
pub fn behind_unrecorded_work(trace: &RankTrace, length: impl Fn(usize) -> Nanos) -> Vec<(usize, Nanos)> {
    let mut first_work: HashMap<(usize, u32), DeviceWork> = HashMap::default();
    let mut last = None;
    for work in device_work(trace) {
        // Only the first of a run on one stream can be that stream's first.
        let place = (trace.recording_at(work.start), work.stream);
        if last.replace((place, work.start)).is_some_and(|(last, start)| last == place && start <= work.start) {
            continue;
        }
        let first = first_work.entry(place).or_insert(work);
        if work.start < first.start {
            *first = work;
        }
    }

    let waits = first_work.into_iter().filter_map(|((recording, _), first)| {
        let index = trace.step_of(first.issued)?;
        let delay = first.start - first.issued?;
        if delay <= scaled(length(index), UNRECORDED_WORK).max(SHORTEST_UNRECORDED_WORK) {
            return None;
        }
        let before = trace.recordings[recording].start..first.start;
        let busy =
            total(device_work(trace).filter(|work| before.contains(&work.start)).map(|work| work.end - work.start));
        (busy <= scaled(delay, NEXT_TO_IDLE)).then_some((index, first.start))
    });
    waits.collect()
}
