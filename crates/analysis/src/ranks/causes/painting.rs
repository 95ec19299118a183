//! Paints the lanes of one step from a replay of the graph.
//!
//! A rank's host, GPU and collectives run side by side, and a lane shows the one that holds the rank up: its
//! kernels while any runs, its collectives while none does, and its host only while the GPU has nothing to do.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hvd_model::causes::TimeKind;
use hvd_model::stats::intervals::{self, Interval};
use hvd_model::stats::scaled;
use hvd_model::{Nanos, Rank};

use super::folding::Group;
use super::model::{Model, OWN_KINDS};
use super::pieces::Pieces;
use crate::lanes::{Awaited, Lane, Lanes, Leg, Stretch};
use crate::ranks::graph::NodeId;
use crate::thresholds::changes::{HOLDS_STEP, SHORTEST_DRAWN};

/// A step is painted in so many equal columns, which bounds the size of a page.
const COLUMNS: Nanos = 400;

/// The first of these covers the later ones.
const WITH_GPU: &[TimeKind] =
    &[TimeKind::Gpu, TimeKind::Network, TimeKind::Input, TimeKind::Waiting, TimeKind::Unmatched, TimeKind::Host];
const WITHOUT_GPU: &[TimeKind] =
    &[TimeKind::Input, TimeKind::Host, TimeKind::Network, TimeKind::Waiting, TimeKind::Unmatched];

pub struct Painter<'a> {
    model: &'a Model,
    /// Of every node.
    times: &'a [Nanos],
    start: Nanos,
    length: Nanos,
    last: NodeId,
    has_gpu: bool,
}

/// The part of an operation before all had arrived.
struct Wait {
    time: Interval,
    end: NodeId,
}

impl<'a> Painter<'a> {
    pub fn new(model: &'a Model, times: &'a [Nanos], step: usize, has_gpu: bool) -> Self {
        let ((start, end), last) = model.bounds(step, times);
        Self { model, times, start, length: end.saturating_sub(start).max(1), last, has_gpu }
    }

    /// For each group, the member that does most on the critical path, or else its middle one.
    pub fn members_to_draw(&self, groups: &[Group]) -> Vec<usize> {
        let on_path = self.own_time_by_rank(self.last, self.start);
        let drawn = groups.iter().map(|group| {
            let times = group.traces.iter().filter_map(|trace| Some((on_path.get(trace)?, *trace)));
            times.max().map_or(group.traces[group.traces.len() / 2], |(_, trace)| trace)
        });
        drawn.collect()
    }

    pub fn paint(&self, groups: &[Group], drawn: &[usize]) -> Lanes {
        let mut lane_of = vec![0; self.model.ranks.len()];
        for (lane, group) in groups.iter().enumerate() {
            group.traces.iter().for_each(|&trace| lane_of[trace] = lane);
        }

        let lanes = groups.iter().zip(drawn).map(|(group, &trace)| Lane {
            ranks: group.traces.iter().filter_map(|&trace| self.model.ranks[trace]).collect(),
            stages: self.model.has_stages().then_some(group.roles),
            stretches: self.stretches(trace, &lane_of),
        });
        let path = if self.model.has_slack() { Vec::new() } else { self.path(&lane_of) };
        let holders = if path.is_empty() { Vec::new() } else { self.holders() };
        Lanes { length: self.length, lanes: lanes.collect(), path, holders }
    }

    fn holders(&self) -> Vec<(Rank, Nanos)> {
        let by_rank = self.own_time_by_rank(self.last, self.start).into_iter();
        let large = by_rank.filter(|&(_, time)| time >= scaled(self.length, HOLDS_STEP));
        let mut holders: Vec<_> = large.filter_map(|(trace, time)| Some((self.model.ranks[trace]?, time))).collect();
        holders.sort_by_key(|&(_, time)| Reverse(time));
        holders
    }

    fn stretches(&self, trace: usize, lane_of: &[usize]) -> Vec<Stretch> {
        let waits = self.waits(trace);
        let mut stretches = self.columns(&self.layers(trace, &waits));

        let shortest = scaled(self.length, SHORTEST_DRAWN);
        for stretch in stretches.iter_mut().filter(|own| own.kind == TimeKind::Waiting && own.length() >= shortest) {
            let (from, to) = (self.start + stretch.start, self.start + stretch.end);
            let wait = waits.iter().max_by_key(|wait| wait.time.1.min(to) - wait.time.0.max(from));
            let awaited = wait.and_then(|wait| self.awaited(wait, from)).filter(|&awaited| awaited != trace);
            stretch.awaited =
                awaited.and_then(|trace| Some(Awaited { rank: self.model.ranks[trace]?, lane: lane_of[trace] }));
        }
        stretches
    }

    fn own_interval(&self, id: NodeId) -> Interval {
        let end = self.times[id as usize];
        (end.saturating_sub(self.model.graph.own_time_in(self.times, id)), end)
    }

    fn waits(&self, trace: usize) -> Vec<Wait> {
        let graph = &self.model.graph;
        let matched =
            graph.ranks[trace].operations.iter().filter(|&&[_, end]| graph.node(end).kind == TimeKind::Network);
        let waits =
            matched.map(|&[start, end]| Wait { time: (self.times[start as usize], self.own_interval(end).0), end });
        waits.filter(|wait| wait.time.0.max(self.start) < wait.time.1.min(self.start + self.length)).collect()
    }

    /// Each kind's time, the topmost first.
    fn layers(&self, trace: usize, waits: &[Wait]) -> Vec<(TimeKind, Pieces)> {
        let mut by_kind: BTreeMap<TimeKind, Vec<Interval>> = BTreeMap::new();
        by_kind.insert(TimeKind::Waiting, waits.iter().map(|wait| wait.time).collect());

        // A rank may still be in an earlier step of its own, or have gone on to later ones.
        let steps = &self.model.graph.ranks[trace].steps;
        let ended_by = |time: Nanos| steps.partition_point(|step| self.times[step.end as usize] <= time);
        let around = steps.iter().take(ended_by(self.start + self.length) + 2).skip(ended_by(self.start));
        for id in around.flat_map(|step| step.nodes.clone()) {
            by_kind.entry(self.model.graph.node(id).kind).or_default().push(self.own_interval(id));
        }

        let order = if self.has_gpu { WITH_GPU } else { WITHOUT_GPU };
        order.iter().filter_map(|kind| Some((*kind, Pieces::of(intervals::union(by_kind.remove(kind)?))))).collect()
    }

    fn columns(&self, layers: &[(TimeKind, Pieces)]) -> Vec<Stretch> {
        let edge = |column: Nanos| (i128::from(self.length) * i128::from(column) / i128::from(COLUMNS)) as Nanos;
        let mut stretches: Vec<Stretch> = Vec::new();
        // What a kind has had beyond the columns that it got, so that short kernels keep their part of the lane.
        let mut owed = vec![0; layers.len() + 1];
        for column in 0..COLUMNS {
            let (start, end) = (edge(column), edge(column + 1));
            let mut free = end - start;
            for ((_, pieces), owed) in layers.iter().zip(&mut owed) {
                let time = pieces.within((self.start + start, self.start + end)).clamp(0, free);
                *owed += time;
                free -= time;
            }
            owed[layers.len()] += free;

            let Some(winner) = (0..owed.len()).rev().max_by_key(|&layer| owed[layer]) else { continue };
            owed[winner] -= end - start;
            let Some(&(kind, _)) = layers.get(winner) else { continue };
            match stretches.last_mut() {
                Some(last) if last.kind == kind && last.end == start => last.end = end,
                _ => stretches.push(Stretch { start, end, kind, awaited: None }),
            }
        }
        stretches
    }

    /// The rank that arrives last may itself have waited, so this is the one that did most on the way there.
    fn awaited(&self, wait: &Wait, from: Nanos) -> Option<usize> {
        let by_rank = self.own_time_by_rank(wait.end, from);
        by_rank.into_iter().max_by_key(|&(_, time)| time).map(|(trace, _)| trace)
    }

    fn own_time_by_rank(&self, end: NodeId, from: Nanos) -> BTreeMap<usize, Nanos> {
        let graph = &self.model.graph;
        let mut by_rank: BTreeMap<usize, Nanos> = BTreeMap::new();
        for (id, time) in graph.critical_path(self.times, end, from) {
            if time > 0 && OWN_KINDS.contains(&graph.node(id).kind) {
                *by_rank.entry(graph.rank_of(id)).or_default() += time;
            }
        }
        by_rank
    }

    fn path(&self, lane_of: &[usize]) -> Vec<Leg> {
        let graph = &self.model.graph;
        let mut nodes: Vec<(NodeId, Nanos)> = graph.critical_path(self.times, self.last, self.start).collect();
        nodes.retain(|&(_, time)| time > 0);

        let mut legs: Vec<Leg> = Vec::new();
        for &(id, time) in nodes.iter().rev() {
            let end = (self.times[id as usize] - self.start).clamp(0, self.length);
            let leg = Leg { lane: lane_of[graph.rank_of(id)], start: (end - time).max(0), end };
            extend(&mut legs, leg, 0);
        }

        let mut smooth = Vec::new();
        for leg in legs {
            extend(&mut smooth, leg, scaled(self.length, SHORTEST_DRAWN));
        }
        smooth
    }
}

/// A leg that is too short counts as part of the one before.
fn extend(legs: &mut Vec<Leg>, next: Leg, shortest: Nanos) {
    match legs.last_mut() {
        Some(last) if last.lane == next.lane || next.end - next.start < shortest => last.end = next.end,
        Some(last) if last.end - last.start < shortest => *last = Leg { start: last.start, ..next },
        _ => legs.push(next),
    }
}
