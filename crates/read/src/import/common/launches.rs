//! Joins a device's work with the calls that launched it, by the number that both carry.

use std::collections::BTreeSet;

use hvd_model::Nanos;
use hvd_model::ranks::host::{HostSpan, HostTrace, RuntimeCall};
use hvd_model::ranks::{Kernel, Operation, RankTrace};
use hvd_model::stats::cursor::Cursor;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Launch {
    pub correlation: u32,
    pub time: Nanos,
    pub thread: u32,
}

/// What one thread of a host did.
#[derive(Default)]
pub struct Thread {
    pub spans: Vec<HostSpan>,
    pub calls: Vec<RuntimeCall>,
}

impl Thread {
    pub fn add_to(&self, host: &mut HostTrace) {
        host.spans.extend_from_slice(&self.spans);
        host.calls.extend_from_slice(&self.calls);
    }
}

/// Work whose launches are not known yet.
pub struct Unlaunched<T> {
    pub work: Vec<T>,
    /// Beside it. Zero where none was recorded.
    correlations: Vec<u32>,
}

impl<T> Default for Unlaunched<T> {
    fn default() -> Self {
        Self { work: Vec::new(), correlations: Vec::new() }
    }
}

impl<T> Unlaunched<T> {
    pub fn push(&mut self, work: T, correlation: u32) {
        self.work.push(work);
        self.correlations.push(correlation);
    }

    pub fn append(&mut self, mut other: Self) {
        self.work.append(&mut other.work);
        self.correlations.append(&mut other.correlations);
    }
}

/// What one device did.
#[derive(Default)]
pub struct Device {
    pub kernels: Unlaunched<Kernel>,
    pub copies: Unlaunched<Kernel>,
    pub collectives: Unlaunched<Operation>,
}

/// A device's work with its launches.
pub struct Launched {
    pub trace: RankTrace,
    /// Beside the trace's operations: the thread that launched each.
    pub operation_threads: Vec<Option<u32>>,
    /// Those that launched its kernels.
    pub threads: BTreeSet<u32>,
}

/// One process's launches, in order of their numbers.
pub struct Launches(Vec<Launch>);

impl Launches {
    pub fn of(mut launches: Vec<Launch>) -> Self {
        launches.sort();
        Self(launches)
    }

    fn find(&self, correlation: u32, cursor: &mut Cursor) -> Option<Launch> {
        let place = cursor.partition_point(&self.0, |launch| launch.correlation < correlation);
        self.0.get(place).copied().filter(|launch| launch.correlation == correlation)
    }

    fn precede(&self, correlation: u32) -> bool {
        correlation > 0 && self.0.first().is_some_and(|first| correlation < first.correlation)
    }

    pub fn join(&self, device: Device) -> Launched {
        let Device { mut kernels, mut copies, mut collectives } = device;
        let mut threads = BTreeSet::new();
        let mut cursor = Cursor::default();

        let mut last_thread = None;
        for (kernel, &correlation) in kernels.work.iter_mut().zip(&kernels.correlations) {
            let launch = self.find(correlation, &mut cursor);
            kernel.launched = launch.map(|launch| launch.time);
            kernel.is_left_over = self.precede(correlation);
            let thread = launch.map(|launch| launch.thread);
            if thread != last_thread {
                threads.extend(thread);
                last_thread = thread;
            }
        }

        let mut operation_threads = Vec::new();
        for (operation, &correlation) in collectives.work.iter_mut().zip(&collectives.correlations) {
            let launch = self.find(correlation, &mut cursor);
            operation.launched = launch.map(|launch| launch.time);
            operation.is_left_over = self.precede(correlation);
            operation_threads.push(launch.map(|launch| launch.thread));
        }
        threads.extend(operation_threads.iter().flatten());

        let mut correlations = copies.correlations.into_iter();
        copies.work.retain_mut(|copy| {
            let correlation = correlations.next().unwrap_or(0);
            let launch = self.find(correlation, &mut cursor);
            copy.launched = launch.map(|launch| launch.time);
            copy.is_left_over = self.precede(correlation);
            // Prefetching and checkpointing threads copy beside the training, which does not wait for them.
            launch.is_none_or(|launch| threads.contains(&launch.thread))
        });

        let trace = RankTrace {
            kernels: kernels.work,
            copies: copies.work,
            operations: collectives.work,
            ..RankTrace::default()
        };
        Launched { trace, operation_threads, threads }
    }
}
