//! A rank's kernels, copies and collectives in the order of their launches.

use hvd_model::Nanos;
use hvd_model::causes::TimeKind;
use hvd_model::ranks::{Kernel, Operation, Runs};
use hvd_model::stats::cursor::Cursor;

use super::host_activity;
use crate::ranks::MatchedGroup;
use crate::ranks::matched_rank::MatchedRank;
use crate::thresholds::ranks::STREAM_SLACK;

#[derive(Clone, Copy)]
pub enum WorkKind {
    Compute(TimeKind),
    /// With its index among the rank's operations.
    Collective(u32),
}

#[derive(Clone, Copy)]
pub struct Work {
    pub queued: Nanos,
    pub has_launch: bool,
    /// It was launched before the recording began.
    pub is_left_over: bool,
    pub start: Nanos,
    pub end: Nanos,
    pub stream: u32,
    pub kind: WorkKind,
    /// For an operation on the host: since when the host waited for it, if it did.
    pub awaited_from: Option<Nanos>,
}

pub struct Works {
    pub list: Vec<Work>,
    /// Beside the rank's operations: how many of the kernels launched after one can run beside it.
    ///
    /// The trace does not say which kernel needs a collective's result. But one that began before
    /// the collective had ended does not, and the ranks run the same program. So the ranks that waited
    /// tell this for the rank that was late, whose collectives were over before anything overlapped them.
    pub overlaps: Vec<u32>,
}

impl Works {
    pub fn of(rank: &MatchedRank) -> Self {
        let trace = &rank.trace;
        let compute = |kernel: &Kernel, kind: TimeKind| Work {
            queued: trace.queued(kernel.launched, kernel.start, kernel.is_left_over),
            has_launch: kernel.launched.is_some(),
            is_left_over: kernel.is_left_over,
            start: kernel.start,
            end: kernel.end,
            stream: kernel.stream,
            kind: WorkKind::Compute(kind),
            awaited_from: None,
        };

        let mut list = Vec::with_capacity(trace.kernels.len() + trace.copies.len() + trace.operations.len());
        list.extend(trace.kernels.iter().map(|kernel| compute(kernel, TimeKind::Gpu)));
        // The host fetches tensors for its own ends, such as a checkpoint.
        let copy_kind = |copy: &Kernel| if copy.copies_to_host() { TimeKind::Host } else { TimeKind::Gpu };
        list.extend(trace.copies.iter().map(|copy| compute(copy, copy_kind(copy))));
        list.extend(operations(rank));
        list.sort_by_key(|work| (work.queued, work.start));

        Self { overlaps: overlaps(&list, trace.operations.len()), list }
    }
}

fn operations(rank: &MatchedRank) -> Vec<Work> {
    let trace = &rank.trace;
    let mut ends: Vec<Nanos> = trace.operations.iter().filter(|own| own.runs_on_host()).map(|own| own.end).collect();
    ends.sort_unstable();
    let busy = if ends.is_empty() { Vec::new() } else { host_activity::busy(trace) };
    let any_in_caller = trace.operations.iter().any(|own| own.description.runs == Runs::InCaller);
    let turns = if any_in_caller { host_activity::last_turns(trace, &ends) } else { Vec::new() };

    let mut lanes = Lanes::default();
    let [mut in_busy, mut in_ends, mut in_steps] = [Cursor::default(); 3];
    let works = (0..).zip(rank.operations()).map(|(index, operation)| {
        let mut work = Work {
            queued: trace.queued(operation.launched, operation.start, operation.is_left_over),
            has_launch: operation.launched.is_some() || operation.runs_on_host(),
            is_left_over: operation.is_left_over,
            start: operation.start,
            end: operation.end,
            stream: operation.stream,
            kind: WorkKind::Collective(index),
            awaited_from: None,
        };
        let awaited_from = match operation.description.runs {
            Runs::OnDevice => return work,
            Runs::OnWorker => {
                work.end = host_activity::end_on_host(&operation, &busy, &ends);
                host_activity::waits_from((work.start, work.end), &busy, &mut in_busy)
            }
            Runs::InCaller => {
                // With whole microseconds a call can end just as the next step begins, and still belongs to this one.
                let next_step = trace.steps.get(in_steps.partition_point(&trace.steps, |step| step.start < work.end));
                let ends_step = work.start < work.end && next_step.is_some_and(|step| step.start == work.end);
                let last_turn = turns[in_ends.partition_point(&ends, |&end| end < work.end)];
                work.end -= Nanos::from(ends_step);
                host_activity::waits_from((work.start, work.end), &busy, &mut in_busy).max(last_turn)
            }
        };
        if operation.description.runs == Runs::InCaller && operation.matched.is_none() {
            // Without its other side, the wait is all that is known of it.
            work.start = awaited_from;
            work.queued = awaited_from;
        }
        work.awaited_from = (awaited_from < work.end).then_some(awaited_from);
        work.stream = lanes.of(&operation);
        work
    });
    works.collect()
}

/// A thread can have several operations under way, which do not follow each other as a stream's work does.
#[derive(Default)]
struct Lanes {
    /// The thread and the last end of each.
    lanes: Vec<(u32, Nanos)>,
}

impl Lanes {
    const MOST: usize = 32;

    /// An id that no stream has.
    fn of(&mut self, operation: &Operation) -> u32 {
        let is_free = |&(thread, end): &(u32, Nanos)| thread == operation.stream && end <= operation.start;
        let lane = self.lanes.iter().position(is_free).unwrap_or_else(|| {
            if self.lanes.len() < Self::MOST {
                self.lanes.push((0, 0));
                return self.lanes.len() - 1;
            }
            (0..Self::MOST).min_by_key(|&lane| self.lanes[lane].1).unwrap_or(0)
        });
        self.lanes[lane] = (operation.stream, operation.end);
        u32::MAX - lane as u32
    }
}

fn overlaps(list: &[Work], operations: usize) -> Vec<u32> {
    // Kernels start nearly in the order of their launches, so the latest start so far can be searched.
    let mut starts: Vec<Nanos> = Vec::with_capacity(list.len());
    let mut launched_before = vec![0; operations];
    let mut ends = vec![0; operations];
    for work in list {
        match work.kind {
            WorkKind::Compute(_) => starts.push(work.start.max(starts.last().copied().unwrap_or(Nanos::MIN))),
            WorkKind::Collective(index) => {
                launched_before[index as usize] = starts.len();
                ends[index as usize] = work.end - STREAM_SLACK;
            }
        }
    }
    let later = launched_before.into_iter().zip(ends);
    later
        .map(|(before, end)| Cursor::default().partition_point(&starts[before..], |&start| start < end) as u32)
        .collect()
}

pub fn share_overlaps(groups: &[MatchedGroup], works: &mut [Works]) {
    for group in groups.iter().filter(|group| !group.is_messages) {
        for position in 0..group.len() {
            let members = group.members.iter().map(|member| (member.trace, member.operations[position] as usize));
            let most = members.clone().map(|(trace, index)| works[trace].overlaps[index]).max().unwrap_or(0);
            for (trace, index) in members {
                works[trace].overlaps[index] = most;
            }
        }
    }
}
