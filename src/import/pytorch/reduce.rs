//! Reduces one file's events to its collectives, steps and a few sums.

use std::sync::Arc;

use foldhash::HashSet;

use super::collect::{Collector, Described, Events, collect, intern};
use super::header::Info;
use super::{Description, Operation, Placement, Placements, RankTrace, Recording, StepSpan};
use crate::error::{Error, Result};
use crate::import::Settings;
use crate::input::Source;
use crate::limits;
use crate::model::Nanos;
use crate::model::damage::{Damage, DamageLog};
use crate::model::selection::Selection;
use crate::stats::intervals::{self, Interval};
use crate::stats::median;

pub fn read_file(
    index: usize,
    source: &Source,
    settings: &Settings,
    placements: &Placements,
    threads: usize,
) -> Result<(Vec<RankTrace>, DamageLog)> {
    let Collector { ranks, mut descriptions, header, mut damage, .. } = collect(source, settings, threads)?;
    let mut traces = Vec::new();
    for (slot, mut events) in ranks.into_iter().enumerate() {
        let Some(range) = events.drop_absurd_times(&mut damage) else { continue };
        let recording = Recording {
            source: index,
            first_timestamp: range.0,
            start: 0,
            length: range.1 - range.0,
            slot: header.is_merged.then_some(slot as u32),
            operations: events.collectives.len(),
        };
        let placement = placements.get(&(index, recording.slot));
        let info = header.infos.get(slot).cloned().unwrap_or_default();
        let mut trace = events.reduce(info, recording, placement, &settings.selection, &mut descriptions);
        trace.origin = range.0.saturating_add(header.base_time.unwrap_or(0));
        traces.push(trace);
    }
    if traces.is_empty() {
        let reason = "this PyTorch profiler trace holds no whole event. It may still be being written, or the \
                      profiler never reached an active step.";
        return Err(Error::unusable(&source.name, reason));
    }
    Ok((traces, damage))
}

impl Events {
    /// Returns the first and last time of what is left.
    fn drop_absurd_times(&mut self, damage: &mut DamageLog) -> Option<Interval> {
        let range = self.range?;
        if range.1.saturating_sub(range.0) <= limits::TRACE_LENGTH {
            return Some(range);
        }
        damage.note(Damage::OverLimit, 0);
        let middle = median(&mut self.times().map(|time| time.0).collect::<Vec<_>>())?;
        let near = |time: Nanos| time.abs_diff(middle) <= (limits::TRACE_LENGTH / 4) as u64;
        let mut kept = self.compute.iter().map(|time| near(time.0));
        self.compute_correlations.retain(|_| kept.next().unwrap_or(false));
        self.compute.retain(|time| near(time.0));
        self.collectives.retain(|(collective, _)| near(collective.time.0));
        self.annotations.retain(|(_, annotation)| near(annotation.time.0));
        self.launches.retain(|launch| near(launch.1));
        self.steps.retain(|step| near(step.start));
        self.times().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    fn times(&self) -> impl Iterator<Item = Interval> {
        let collectives = self.collectives.iter().map(|(collective, _)| collective.time);
        let annotations = self.annotations.iter().map(|(_, annotation)| annotation.time);
        let cpu =
            self.launches.iter().map(|launch| (launch.1, launch.1)).chain(self.steps.iter().map(|s| (s.start, s.end)));
        self.compute.iter().copied().chain(collectives).chain(annotations).chain(cpu)
    }

    /// The time and thread of a kernel's launch.
    fn launch(&self, correlation: Option<i64>) -> Option<(Nanos, i64)> {
        let place = self.launches.binary_search_by_key(&correlation?, |launch| launch.0).ok()?;
        Some((self.launches[place].1, self.launches[place].2))
    }

    /// A kernel whose launch is missing may have been queued before the recording began.
    fn step_of_kernel(&self, start: Nanos, correlation: Option<i64>, first_launch: Option<i64>) -> Option<u64> {
        match self.launch(correlation) {
            Some((launched, _)) => self.step_at(launched),
            None if correlation.is_some() && correlation < first_launch => None,
            None => self.step_at(start),
        }
    }

    /// The span around a launch that says most about it.
    fn caller(&self, (time, thread): (Nanos, i64)) -> Option<&Described> {
        let after = self.annotations.partition_point(|(other, span)| (*other, span.time.0) <= (thread, time));
        let nearby = self.annotations[..after].iter().rev().take(4);
        let around = nearby.filter(|(other, span)| *other == thread && span.time.1 >= time).map(|found| &found.1);
        around.max_by_key(|span| span.description.group_size.is_some())
    }

    /// Kernels run after their step has ended on the CPU, so they belong to it by their launch.
    fn step_at(&self, time: Nanos) -> Option<u64> {
        let step = self.steps[..self.steps.partition_point(|step| step.start <= time)].last()?;
        (time <= step.end).then_some(step.number)
    }

    fn reduce(
        mut self,
        info: Info,
        recording: Recording,
        placement: Option<&Placement>,
        selection: &Selection,
        descriptions: &mut HashSet<Arc<Description>>,
    ) -> RankTrace {
        self.launches.sort_unstable();
        self.annotations.sort_by_key(|(thread, span)| (*thread, span.time));
        self.steps.sort_by_key(|step| (step.start, step.number));
        self.collectives.sort_by_key(|(collective, _)| collective.time);
        // Old profilers record no launch of NCCL kernels at all, and then a missing one says nothing.
        let has_launches = self.collectives.iter().any(|(_, correlation)| self.launch(*correlation).is_some());
        let first_launch = self.launches.first().map(|launch| launch.0).filter(|_| has_launches);
        let origin = recording.first_timestamp;
        let shift = placement.map_or(0, |placement| placement.shift);
        let in_window = |start: Nanos, step: Option<u64>| {
            let in_steps = selection.steps.is_none_or(|range| step.is_some_and(|step| range.holds(step)));
            in_steps && selection.window.holds(start - origin + shift)
        };
        let mut extent: Option<Interval> = None;
        let mut extend =
            |time: Interval| extent = Some(extent.map_or(time, |all| (all.0.min(time.0), all.1.max(time.1))));

        let mut operations = Vec::with_capacity(self.collectives.len());
        for (Described { time, description, sequence }, correlation) in &self.collectives {
            let launch = self.launch(*correlation);
            let caller = launch.and_then(|launch| self.caller(launch));
            let description = match caller.filter(|_| !description.is_named_by_caller) {
                Some(caller) => intern(descriptions, description.launched_by(&caller.description)),
                None => Arc::clone(description),
            };
            let step = self.step_of_kernel(time.0, *correlation, first_launch);
            let call_start = placement.and_then(|placement| placement.call_starts.get(operations.len()));
            let is_in_window = in_window(call_start.map_or(time.0, |start| start - shift + origin), step);
            if is_in_window {
                extend(*time);
            }
            let shown =
                || selection.shows_op(description.collective.name()) && selection.shows_tensor(&description.title());
            operations.push(Operation {
                start: time.0 - origin,
                end: time.1 - origin,
                sequence: sequence.or(caller.and_then(|caller| caller.sequence)),
                launched: launch.map(|launch| launch.0 - origin),
                annotated: caller.map(|caller| caller.time.0 - origin),
                step,
                selected: is_in_window && (!selection.has_filter() || shown()),
                matched: None,
                description,
            });
        }

        let (mut compute, mut correlations) = (std::mem::take(&mut self.compute), self.compute_correlations.iter());
        let has_compute = !compute.is_empty();
        compute.retain(|time| {
            let step =
                correlations.next().and_then(|correlation| self.step_of_kernel(time.0, *correlation, first_launch));
            in_window(time.0, step)
        });
        let compute = intervals::union(compute);
        compute.iter().copied().for_each(&mut extend);
        let selected = operations.iter().filter(|operation| operation.selected);
        let communication = intervals::union(selected.map(|op| (op.start + origin, op.end + origin)));
        let launches =
            self.annotations.iter().map(|(_, span)| span).filter(|span| span.description.name.starts_with("nccl:"));
        let launch_times =
            launches.clone().map(|span| span.time).filter(|time| in_window(time.0, self.step_at(time.0)));
        let relative = |step: &StepSpan| StepSpan { start: step.start - origin, end: step.end - origin, ..*step };
        RankTrace {
            rank: info.rank,
            info,
            origin,
            shift: 0,
            clock_offset: None,
            steps: self.steps.iter().map(relative).collect(),
            span: if selection.has_window() { extent.map_or(0, |all| all.1 - all.0) } else { recording.length },
            recordings: vec![recording],
            compute: has_compute.then(|| intervals::length(&compute)),
            overlapped: has_compute.then(|| intervals::overlap(&communication, &compute)),
            launches: launches.count() as u64,
            launch_time: intervals::wall(launch_times),
            has_unmatched_group: false,
            operations,
        }
    }
}
