//! Replays a job in which some operations have no partner: sends that name no peer, halo exchanges, calls to a
//! rank without a file, or groups that did not match.
//!
//! The graph can only give such an operation the time that it took, and then no cure would save anything. But in
//! each step, the rank that spends least in them waits for nobody, so what another spends beyond that is slack:
//!
//! ```text
//! rank 0   ├─ own 2 ─┤├─────── slack 8 ───────┤├ 1 ┤
//! rank 1   ├────────────── own 10 ────────────┤├ 1 ┤
//! ```
//!
//! With the slack taken out, a step goes at the pace of its slowest team: the ranks that matched calls hold
//! together. Only lengths are compared between teams, so this needs no common clock.

use hvd_model::Nanos;
use hvd_model::stats::cursor::Cursor;
use hvd_model::stats::{intervals, mean, scaled};
use rayon::prelude::*;

use super::nodes::NodeId;
use super::replay::{Change, Graph};
use crate::ranks::MatchedJob;
use crate::ranks::step_table::JobStep;
use crate::thresholds::ranks::LEAST_SLACK;

pub struct Slack {
    /// These take it out.
    pub changes: Vec<Change>,
    /// By step and then by team.
    steps: Vec<Vec<TeamStep>>,
}

#[derive(Default)]
struct TeamStep {
    /// Each member's end of the step before; or else when the last began, as recorded.
    before: Vec<NodeId>,
    start: Nanos,
    ends: Vec<NodeId>,
}

impl Slack {
    /// Nothing if the graph itself ties all ranks together.
    pub fn of(job: &MatchedJob, graph: &Graph, judged: &[&JobStep]) -> Option<Self> {
        if job.ranks.len() < 2 {
            return None;
        }
        let loose = without_partner(job, graph);
        let by_rank = loose.par_iter().enumerate().map(|(trace, own)| in_steps(own, graph, judged, trace));
        let by_rank: Vec<Vec<InStep>> = by_rank.collect();
        let times = |step: usize| by_rank.iter().map(move |own| own[step].time);

        let teams = teams(job);
        let longest = mean((0..judged.len()).map(|step| times(step).max().unwrap_or(0)));
        let step = mean(judged.iter().map(|step| step.duration()));
        if teams.iter().all(|&team| team == 0) && longest <= scaled(step, LEAST_SLACK) {
            return None;
        }

        let has_all_ranks = job.world.is_none_or(|world| job.ranks.len() >= world as usize);
        // All may wait for a rank without a file, and a rank that has no call to it says nothing of that.
        let least = |step| times(step).filter(|&time| time > 0 || has_all_ranks).min().unwrap_or(0);
        let least: Vec<Nanos> = (0..judged.len()).map(least).collect();
        let changes = by_rank.par_iter().flat_map_iter(|own| {
            own.iter().zip(&least).filter(|&(own, &least)| own.time > least).flat_map(|(own, least)| {
                let share = (own.time - least) as f64 / own.time as f64;
                own.operations
                    .iter()
                    .map(move |&[_, end]| Change { node: end, by: -scaled(graph.node(end).own, share) })
            })
        });
        let steps = judged.par_iter().map(|step| team_steps(job, graph, step, &teams));
        Some(Self { changes: changes.collect(), steps: steps.collect() })
    }

    /// For each step of a replay: when its slowest team began, and the node with which that ends.
    pub fn bounds<'a>(&'a self, times: &'a [Nanos]) -> impl Iterator<Item = (Nanos, NodeId)> {
        let time = |id: &NodeId| times[*id as usize];
        self.steps.iter().filter_map(move |teams| {
            let bounds = teams.iter().filter_map(|team| {
                let start = team.before.iter().map(time).max().unwrap_or(team.start);
                Some((start, team.ends.iter().copied().max_by_key(time)?))
            });
            bounds.max_by_key(|(start, end)| time(end).saturating_sub(*start))
        })
    }

    /// The mean step of the slowest teams in a replay.
    pub fn pace(&self, times: &[Nanos]) -> Nanos {
        let lengths = self.bounds(times).map(|(start, end)| times[end as usize].saturating_sub(start).max(0));
        mean(Vec::from_iter(lengths).into_iter())
    }
}

/// For each rank, the start and end of the operations that are in no group, in order of their nodes.
fn without_partner(job: &MatchedJob, graph: &Graph) -> Vec<Vec<[NodeId; 2]>> {
    let mut is_linked: Vec<Vec<bool>> = graph.ranks.iter().map(|rank| vec![false; rank.operations.len()]).collect();
    for member in job.groups.iter().flat_map(|group| &group.members) {
        for &index in &member.operations {
            is_linked[member.trace][index as usize] = true;
        }
    }

    let by_rank = graph.ranks.iter().zip(is_linked).map(|(rank, is_linked)| {
        let loose = rank.operations.iter().zip(is_linked).filter(|&(_, is_linked)| !is_linked);
        let mut loose: Vec<[NodeId; 2]> = loose.map(|(&nodes, _)| nodes).collect();
        loose.sort_unstable();
        loose
    });
    by_rank.collect()
}

/// A rank's operations without a partner in one step.
struct InStep<'a> {
    operations: &'a [[NodeId; 2]],
    time: Nanos,
}

fn in_steps<'a>(operations: &'a [[NodeId; 2]], graph: &Graph, judged: &[&JobStep], trace: usize) -> Vec<InStep<'a>> {
    let mut cursor = Cursor::default();
    let steps = judged.iter().map(|step| {
        let nodes = &graph.ranks[trace].steps[step.parts[trace].index].nodes;
        let mut place = |node: NodeId| cursor.partition_point(operations, |&[start, _]| start < node);
        let operations = operations.get(place(nodes.start)..place(nodes.end)).unwrap_or_default();
        InStep { operations, time: wall_time(operations, graph) }
    });
    steps.collect()
}

fn wall_time(operations: &[[NodeId; 2]], graph: &Graph) -> Nanos {
    intervals::wall(operations.iter().map(|&[start, end]| (graph.recorded_time(start), graph.recorded_time(end))))
}

/// Each rank's team, by the index of its first member.
fn teams(job: &MatchedJob) -> Vec<usize> {
    fn first_of(teams: &mut [usize], mut trace: usize) -> usize {
        while teams[trace] != trace {
            teams[trace] = teams[teams[trace]];
            trace = teams[trace];
        }
        trace
    }

    let mut teams: Vec<usize> = (0..job.ranks.len()).collect();
    for pair in job.groups.iter().flat_map(|group| group.members.windows(2)) {
        let one = first_of(&mut teams, pair[0].trace);
        let other = first_of(&mut teams, pair[1].trace);
        teams[one.max(other)] = one.min(other);
    }
    (0..teams.len()).map(|trace| first_of(&mut teams, trace)).collect()
}

fn team_steps(job: &MatchedJob, graph: &Graph, step: &JobStep, teams: &[usize]) -> Vec<TeamStep> {
    let mut steps: Vec<TeamStep> = teams.iter().map(|_| TeamStep::default()).collect();
    for part in &step.parts {
        let team = &mut steps[teams[part.trace]];
        team.before.extend(graph.end_before(job, part));
        team.start = team.start.max(part.start);
        team.ends.push(graph.ranks[part.trace].steps[part.index].end);
    }
    steps.retain(|team| !team.ends.is_empty());
    steps.shrink_to_fit();
    steps
}
