//! What is kept of a rank's events.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hvd_model::Nanos;
use hvd_model::ranks::host::{HostSpan, RuntimeCall};
use hvd_model::ranks::{Description, KernelName, StepSpan};
use hvd_model::stats::cursor::Cursor;
use hvd_model::stats::intervals::{self, Interval};

pub struct ComputeEvent {
    pub start: Nanos,
    pub end: Nanos,
    pub correlation: Option<i64>,
    pub name: Arc<KernelName>,
    pub blocks: u32,
    pub stream: u32,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Launch {
    pub correlation: i64,
    pub time: Nanos,
    pub thread: i64,
    /// And not a copy.
    pub is_kernel: bool,
}

pub struct CollectiveEvent {
    pub start: Nanos,
    pub end: Nanos,
    pub description: Arc<Description>,
    pub sequence: Option<i64>,
    pub correlation: Option<i64>,
    pub stream: u32,
}

/// Events of one name that agree in this are one event.
type Identity = (Nanos, Nanos, u32, Option<i64>);

impl ComputeEvent {
    pub fn identity(&self) -> Identity {
        (self.start, self.end, self.stream, self.correlation)
    }
}

impl CollectiveEvent {
    pub fn identity(&self) -> Identity {
        (self.start, self.end, self.stream, self.correlation)
    }
}

/// A span of the host that describes the collective launched inside it.
pub struct Annotation {
    pub start: Nanos,
    pub end: Nanos,
    pub thread: i64,
    pub description: Arc<Description>,
    pub sequence: Option<i64>,
}

/// A rank's events that matter, with their times as written.
#[derive(Default)]
pub struct Events {
    pub range: Option<Interval>,
    pub compute: Vec<ComputeEvent>,
    pub copies: Vec<ComputeEvent>,
    pub collectives: Vec<CollectiveEvent>,
    pub launches: Vec<Launch>,
    pub annotations: Vec<Annotation>,
    pub steps: Vec<StepSpan>,
    pub step_threads: BTreeSet<i64>,
    /// Each with its thread.
    pub spans: Vec<(i64, HostSpan)>,
    pub busy: Vec<(i64, Interval)>,
    pub calls: Vec<(i64, RuntimeCall)>,
    pub unknown_backends: BTreeMap<&'static str, u64>,
    /// Kernels with a lower correlation were launched before the recording began.
    pub first_correlation: Option<i64>,
    /// Among the launches. Kernels come nearly in their order.
    pub last_launch: Cell<Cursor>,
}

impl Events {
    #[inline]
    pub fn cover(&mut self, time: Interval) {
        self.range = Some(intervals::hull(self.range.unwrap_or(time), time));
    }

    /// Leaves the later ones empty.
    pub fn append(&mut self, later: &mut Self) {
        if let Some(range) = later.range.take() {
            self.cover(range);
        }
        self.compute.append(&mut later.compute);
        self.copies.append(&mut later.copies);
        self.collectives.append(&mut later.collectives);
        self.launches.append(&mut later.launches);
        self.annotations.append(&mut later.annotations);
        self.steps.append(&mut later.steps);
        self.step_threads.append(&mut later.step_threads);
        self.spans.append(&mut later.spans);
        self.busy.append(&mut later.busy);
        self.calls.append(&mut later.calls);
        for (backend, count) in std::mem::take(&mut later.unknown_backends) {
            *self.unknown_backends.entry(backend).or_default() += count;
        }
    }
}
