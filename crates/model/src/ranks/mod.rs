//! A job as one trace for each rank: what its host and its GPU did, and when.
//!
//! Nothing here is matched across ranks or cut to a window; those are analyses over it.
//! A rank's times count from its first event.

mod delay;
mod description;
pub mod host;
mod setup;
mod step;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use description::{Description, Message, Peer, Runs};
use host::HostTrace;
pub use setup::{Framework, Setup};
pub use step::StepSpan;

use super::warning::Warning;
use super::{Nanos, Rank};
use crate::stats::cursor::Cursor;
use crate::stats::intervals::Interval;

pub struct JobTrace {
    /// In order of rank; those without one come last.
    pub ranks: Vec<RankTrace>,
    pub world: Option<u32>,
    pub warnings: Vec<Warning>,
}

/// A process group's name, and its ranks, which all its members share.
pub type Group = (String, Arc<[Rank]>);

/// Where a rank stands in its job.
#[derive(Clone, Debug, Default)]
pub struct Membership {
    pub rank: Option<Rank>,
    pub world_size: Option<u32>,
    pub groups: Vec<Group>,
    pub group_count: Option<u64>,
    pub host: Option<String>,
}

#[derive(Default)]
pub struct RankTrace {
    pub membership: Membership,
    pub setup: Setup,
    /// The first event on its host's clock.
    pub origin: Nanos,
    /// One for each profiling cycle, in order. So are the lists below, by start.
    pub recordings: Vec<Recording>,
    pub operations: Vec<Operation>,
    pub kernels: Vec<Kernel>,
    /// Copies and fills of the GPU's memory.
    pub copies: Vec<Kernel>,
    pub steps: Vec<StepSpan>,
    /// The user's region that marks the steps, if one does.
    pub step_name: Option<Arc<str>>,
    pub enqueues: Vec<Enqueue>,
    pub host: HostTrace,
    /// Kernels and collectives that were written more than once, and count once.
    pub duplicates: u64,
    /// How many collectives were launched with each backend whose time on the device we cannot find.
    pub unknown_backends: BTreeMap<&'static str, u64>,
}

/// One file's part in a rank's trace.
#[derive(Clone, Default)]
pub struct Recording {
    /// Index among the job's sources.
    pub source: usize,
    /// Its first event's timestamp as written, and where that lies on the rank's clock.
    pub first_timestamp: Nanos,
    pub start: Nanos,
    pub length: Nanos,
    /// Its place in a file that holds several ranks.
    pub slot: Option<u32>,
    /// The id of the process that was recorded, which tells one run from the next.
    pub process: Option<i64>,
    /// Its file ends early, so events of any time may be lost.
    pub is_cut: bool,
    /// It was cut out of other files by `slice`.
    pub is_slice: bool,
}

/// One rank's part in a collective: a communication kernel, or a span of a library that runs on the host.
#[derive(Clone)]
pub struct Operation {
    pub start: Nanos,
    pub end: Nanos,
    pub description: Arc<Description>,
    pub sequence: Option<i64>,
    /// When its launch and the annotation around that began.
    pub launched: Option<Nanos>,
    pub annotated: Option<Nanos>,
    /// Its stream, or its thread on the host.
    pub stream: u32,
    /// It was launched before the recording began.
    pub is_left_over: bool,
}

/// A kernel that computes, or a copy.
#[derive(Clone)]
pub struct Kernel {
    pub start: Nanos,
    pub end: Nanos,
    pub launched: Option<Nanos>,
    pub name: Arc<KernelName>,
    /// The size of its launch; zero if that is not recorded.
    pub blocks: u32,
    pub stream: u32,
    pub is_left_over: bool,
}

#[derive(PartialEq)]
pub struct KernelName {
    pub text: String,
    pub kind: KernelKind,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KernelKind {
    /// Taken to compute, unless it behaves as communication.
    Unknown,
    /// Its name or the user says that it computes.
    Compute,
    CopyToHost,
    /// Any other copy, or a fill.
    Copy,
}

impl KernelName {
    pub fn new(text: impl Into<String>, kind: KernelKind) -> Self {
        Self { text: text.into(), kind }
    }
}

/// Without its return type and its arguments.
pub fn short_kernel_name(name: &str) -> String {
    let name = name.trim_start_matches("void ").replace("(anonymous namespace)::", "");
    let function = if name.starts_with("Mem") { &name } else { name.split(['(', '<']).next().unwrap_or_default() };
    // CUTLASS names its kernels by their first template argument.
    if function.starts_with("cutlass::") { name.split('(').next().unwrap_or_default() } else { function }.to_owned()
}

impl Kernel {
    /// One whose launch is not known.
    pub fn new((start, end): Interval, name: Arc<KernelName>, stream: u32) -> Self {
        Self { start, end, launched: None, name, blocks: 0, stream, is_left_over: false }
    }

    /// The time by which it belongs to a step: its launch, or else its start. Nothing if it is left over.
    pub fn issued(&self) -> Option<Nanos> {
        (!self.is_left_over).then(|| self.launched.unwrap_or(self.start))
    }

    pub fn copies_to_host(&self) -> bool {
        self.name.kind == KernelKind::CopyToHost
    }
}

/// The host's time in handing a collective to its library, which says nothing of the transfer.
#[derive(Clone, Copy)]
pub struct Enqueue {
    pub start: Nanos,
    pub end: Nanos,
}

impl Membership {
    /// The ranks of a call's group.
    pub fn members<'a>(&'a self, call: &'a Description) -> Option<&'a [Rank]> {
        let configured = || self.groups.iter().find(|(name, _)| Some(name) == call.group.as_ref());
        call.members.as_deref().or_else(|| configured().map(|(_, ranks)| &ranks[..]))
    }

    /// The global rank at the other end of one of a call's messages.
    pub fn peer(&self, call: &Description, message: &Message) -> Option<Rank> {
        match (message.peer, self.members(call)) {
            (Peer::Global(rank), _) => Some(rank),
            (Peer::InGroup(place), Some(members)) => members.get(place).copied(),
            // Times refute this if the group is not the world.
            (Peer::InGroup(place), None) => Rank::try_from(place).ok(),
        }
    }
}

impl Operation {
    /// One whose launch is not known.
    pub fn new((start, end): Interval, description: Arc<Description>, stream: u32) -> Self {
        Self { start, end, description, sequence: None, launched: None, annotated: None, stream, is_left_over: false }
    }

    /// As for a kernel.
    pub fn issued(&self) -> Option<Nanos> {
        (!self.is_left_over).then(|| self.launched.unwrap_or(self.start))
    }

    pub fn duration(&self) -> Nanos {
        self.end - self.start
    }

    pub fn time(&self) -> Interval {
        (self.start, self.end)
    }

    pub fn runs_on_host(&self) -> bool {
        self.description.runs != Runs::OnDevice
    }
}

impl Recording {
    pub fn end(&self) -> Nanos {
        self.start + self.length
    }
}

impl RankTrace {
    pub fn rank(&self) -> Option<Rank> {
        self.membership.rank
    }

    pub fn length(&self) -> Nanos {
        self.recordings.last().map_or(0, Recording::end)
    }

    /// The index of the recording in which a time lies.
    pub fn recording_at(&self, time: Nanos) -> usize {
        self.recordings.partition_point(|recording| recording.start <= time).saturating_sub(1)
    }

    /// The index of the step that holds what was issued at this time. Kernels run on after their step
    /// has ended on the host, so their own times do not tell.
    pub fn step_of(&self, issued: Option<Nanos>) -> Option<usize> {
        self.step_finder()(issued)
    }

    /// The same for many times, quickly if they come nearly in order.
    pub fn step_finder(&self) -> impl FnMut(Option<Nanos>) -> Option<usize> + Clone {
        let mut cursor = Cursor::default();
        move |issued| {
            let issued = issued?;
            let index = cursor.partition_point(&self.steps, |step| step.start <= issued).checked_sub(1)?;
            (issued <= self.steps[index].end).then_some(index)
        }
    }

    pub fn step_number(&self, issued: Option<Nanos>) -> Option<u64> {
        self.steps[self.step_of(issued)?].number
    }

    /// When work was launched, or else where it fits among the launches.
    pub fn queued(&self, launched: Option<Nanos>, start: Nanos, is_left_over: bool) -> Nanos {
        match launched {
            None if is_left_over => self.recordings[self.recording_at(start)].start,
            _ => launched.unwrap_or(start),
        }
    }

    /// Collectives were launched, but how long they took was not recorded.
    pub fn has_only_launches(&self) -> bool {
        self.operations.is_empty() && !self.enqueues.is_empty()
    }
}
