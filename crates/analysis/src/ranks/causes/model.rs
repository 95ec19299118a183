//! The job's graph over the steps that are judged, and each rank's own time in them.

use std::ops::Range;
use std::sync::Arc;

use hvd_model::causes::TimeKind;
use hvd_model::ranks::StepSpan;
use hvd_model::selection::StepLabel;
use hvd_model::stats::intervals::Interval;
use hvd_model::stats::mean;
use hvd_model::{Nanos, Rank, units};
use rayon::prelude::*;

use super::cause::Cell;
use super::{programs, roles};
use crate::ranks::MatchedJob;
use crate::ranks::graph::{Change, Graph, Node, NodeId, Slack, StepNodes};
use crate::ranks::step_table::{JobStep, StepPart};
use crate::steps::StepSource;

/// The kinds of time that are a rank's own. They are the first of `TimeKind`, so a kind is also its index here.
pub const OWN_KINDS: [TimeKind; 3] = [TimeKind::Input, TimeKind::Host, TimeKind::Gpu];

pub struct Model {
    pub graph: Arc<Graph>,
    /// All ranks have these.
    pub steps: Vec<JudgedStep>,
    pub source: StepSource,
    pub label: Option<StepLabel>,
    /// The region that marks the steps, where it is not the profiler's own mark.
    pub step_name: Option<Arc<str>>,
    /// Beside the job's ranks.
    pub ranks: Vec<Option<Rank>>,
    /// The ranks that do the same work, as indices: one role for each stage of a pipeline, or for each program.
    pub roles: Vec<Vec<usize>>,
    /// Also where its stages are not known, so that it has one role.
    pub is_pipeline: bool,
    stretches: Vec<Stretch>,
    /// Where operations have no partner.
    slack: Option<Slack>,
    /// By how much the mean step of the table of steps is longer than that of a replay without changes.
    unexplained: Nanos,
    /// By rank and step.
    totals: Vec<Vec<CellTotals>>,
}

#[derive(Default)]
struct CellTotals {
    own_times: [Nanos; OWN_KINDS.len()],
    launches: usize,
}

pub struct JudgedStep {
    pub number: u64,
    /// On the job's clock.
    pub start: Nanos,
    pub end: Nanos,
    /// For each rank: its part, and its mark.
    parts: Vec<(StepPart, StepSpan)>,
}

/// Judged steps that follow each other.
struct Stretch {
    start: Nanos,
    end: Nanos,
    /// Each rank's end of the step before, where that leads up to this one.
    before: Vec<NodeId>,
    /// Each rank's end of the last step.
    last: Vec<NodeId>,
}

impl Model {
    /// All ranks must have these steps, and there must be one. Also gives every node's time in a replay without changes.
    pub fn over(job: &MatchedJob, graph: Arc<Graph>, judged: &[&JobStep]) -> (Self, Vec<Nanos>) {
        let (mut model, slack) =
            rayon::join(|| Self::of_own_times(job, Arc::clone(&graph), judged), || Slack::of(job, &graph, judged));

        let middle = judged[judged.len() / 2];
        model.roles = roles::of(job, middle);
        model.is_pipeline = model.roles.len() > 1 || roles::pass_batches_on(job, middle);
        if !model.is_pipeline
            && let Some(programs) = programs::of(job, judged)
        {
            model.roles = programs;
        }

        model.stretches = stretches(job, &graph, judged);
        model.slack = slack;
        let unchanged = model.replay([]);
        model.unexplained = mean(judged.iter().map(|step| step.duration())) - model.pace(&unchanged);
        (model, unchanged)
    }

    /// Enough to set one cell against another. It has no roles, and cannot be replayed.
    pub(super) fn of_own_times(job: &MatchedJob, graph: Arc<Graph>, judged: &[&JobStep]) -> Self {
        let mut model = Self {
            steps: judged.iter().map(|step| JudgedStep::of(job, step)).collect(),
            source: job.steps.source,
            step_name: job.ranks.iter().find_map(|rank| rank.trace.step_name.clone()),
            label: judged.first().and_then(|step| step.label),
            ranks: job.ranks.iter().map(|rank| rank.rank()).collect(),
            is_pipeline: false,
            roles: Vec::new(),
            stretches: Vec::new(),
            slack: None,
            unexplained: 0,
            totals: Vec::new(),
            graph,
        };
        model.totals = (0..job.ranks.len()).into_par_iter().map(|trace| model.totals_of(trace)).collect();
        model
    }

    /// It is a pipeline, and its roles are its stages.
    pub fn has_stages(&self) -> bool {
        self.is_pipeline && self.roles.len() > 1
    }

    fn totals_of(&self, trace: usize) -> Vec<CellTotals> {
        let totals = (0..self.steps.len()).map(|step| {
            let mut totals = CellTotals::default();
            for node in self.nodes(Cell { trace, step }) {
                totals.launches += usize::from(node.is_launched());
                if let Some(sum) = totals.own_times.get_mut(node.kind as usize) {
                    *sum = sum.saturating_add(node.own);
                }
            }
            totals
        });
        totals.collect()
    }

    /// Cells with as many launches are taken to run the same program.
    pub fn launches(&self, cell: Cell) -> usize {
        self.totals[cell.trace][cell.step].launches
    }

    pub fn part(&self, cell: Cell) -> StepPart {
        self.steps[cell.step].parts[cell.trace].0
    }

    fn step_nodes(&self, cell: Cell) -> &StepNodes {
        &self.graph.ranks[cell.trace].steps[self.part(cell).index]
    }

    pub fn node_ids(&self, cell: Cell) -> Range<NodeId> {
        self.step_nodes(cell).nodes.clone()
    }

    /// When a node's own time passed, on the clock of its rank, whose shift this is.
    pub fn own_interval(&self, id: NodeId, shift: Nanos) -> Interval {
        let end = self.graph.recorded_time(id) - shift;
        (end - self.graph.node(id).own, end)
    }

    pub fn nodes(&self, cell: Cell) -> impl Iterator<Item = Node> {
        self.step_nodes(cell).nodes.clone().map(|id| self.graph.node(id))
    }

    /// On the rank's clock.
    pub fn span(&self, cell: Cell) -> StepSpan {
        self.steps[cell.step].parts[cell.trace].1
    }

    /// The flags that select a judged step.
    pub fn window_flags(&self, step: usize) -> String {
        let JudgedStep { number, start, end, .. } = self.steps[step];
        if self.source != StepSource::WholeRecordings {
            format!("--steps {number}")
        } else {
            format!("--from {} --to {}", units::flag_time(start), units::flag_time(end + 1))
        }
    }

    /// Whether a time on the job's clock lies in a judged step.
    pub fn is_judged(&self, time: Nanos) -> bool {
        let begun = self.steps.partition_point(|step| step.start <= time);
        self.steps[..begun].last().is_some_and(|step| time <= step.end)
    }

    pub fn own_time(&self, cell: Cell, kind: TimeKind) -> Nanos {
        self.totals[cell.trace][cell.step].own_times.get(kind as usize).copied().unwrap_or(0)
    }

    /// The nodes that hold a cell's time of one kind, with that time.
    pub fn pieces(&self, cell: Cell, kind: TimeKind) -> impl Iterator<Item = (NodeId, Nanos)> + Clone {
        let nodes = self.step_nodes(cell).nodes.clone().map(|id| (id, self.graph.node(id)));
        nodes.filter(move |(_, node)| node.kind == kind).map(|(id, node)| (id, node.own))
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        let steps = self.steps.len();
        (0..self.ranks.len()).flat_map(move |trace| (0..steps).map(move |step| Cell { trace, step }))
    }

    /// By how much the last of these nodes comes later in a replay than it was recorded.
    fn delay(&self, nodes: &[NodeId], times: &[Nanos]) -> Nanos {
        let replayed = nodes.iter().map(|&id| times[id as usize]).max().unwrap_or(0);
        let recorded = nodes.iter().map(|&id| self.graph.recorded_time(id)).max().unwrap_or(0);
        replayed.saturating_sub(recorded)
    }

    /// Each stretch's start, and the node with which it ends.
    fn stretch_bounds<'a>(&'a self, times: &'a [Nanos]) -> impl Iterator<Item = (Nanos, NodeId)> {
        self.stretches.iter().filter_map(|stretch| {
            let last = stretch.last.iter().copied().max_by_key(|&end| times[end as usize])?;
            Some((stretch.start.saturating_add(self.delay(&stretch.before, times)), last))
        })
    }

    /// When a step begins and ends in a replay, and the node with which it ends.
    pub fn bounds(&self, step: usize, times: &[Nanos]) -> (Interval, NodeId) {
        let ends = |step| Vec::from_iter((0..self.ranks.len()).map(|trace| self.step_nodes(Cell { trace, step }).end));
        let JudgedStep { start, end, .. } = self.steps[step];
        let delay_before = match self.stretches.iter().find(|stretch| stretch.start == start) {
            Some(stretch) => self.delay(&stretch.before, times),
            None => self.delay(&ends(step.saturating_sub(1)), times),
        };

        let ends = ends(step);
        let last = ends.iter().copied().max_by_key(|&id| times[id as usize]).unwrap_or_default();
        ((start.saturating_add(delay_before), end.saturating_add(self.delay(&ends, times))), last)
    }

    fn mean_step(&self, times: &[Nanos]) -> Nanos {
        let lengths = self.stretches.iter().map(|stretch| {
            let start = stretch.start.saturating_add(self.delay(&stretch.before, times));
            let end = stretch.end.saturating_add(self.delay(&stretch.last, times));
            end.saturating_sub(start).max(0)
        });
        lengths.fold(0, Nanos::saturating_add) / self.steps.len() as Nanos
    }

    /// The mean step if these changes were made. Without any, it is the mean that the table of steps gives.
    pub fn step_with<'a>(&self, changes: impl IntoIterator<Item = &'a Change>) -> Nanos {
        (self.pace(&self.replay(changes)) + self.unexplained).max(0)
    }

    fn replay<'a>(&self, changes: impl IntoIterator<Item = &'a Change>) -> Vec<Nanos> {
        let without_slack = self.slack.iter().flat_map(|slack| &slack.changes).copied();
        self.graph.replay(without_slack.chain(changes.into_iter().copied()))
    }

    fn pace(&self, times: &[Nanos]) -> Nanos {
        self.slack.as_ref().map_or_else(|| self.mean_step(times), |slack| slack.pace(times))
    }

    /// Some ranks wait for each other in operations that have no partner.
    pub fn has_slack(&self) -> bool {
        self.slack.is_some()
    }

    /// Calls `visit` with each node on the critical paths of the judged steps and its time there. Returns the mean step.
    pub fn walk_critical_path(&self, times: &[Nanos], mut visit: impl FnMut(NodeId, Nanos)) -> Nanos {
        let bounds: Vec<(Nanos, NodeId)> = match &self.slack {
            Some(slack) => slack.bounds(times).collect(),
            None => self.stretch_bounds(times).collect(),
        };
        for (start, end) in bounds {
            self.graph.critical_path(times, end, start).for_each(|(id, time)| visit(id, time));
        }
        self.pace(times) + self.unexplained
    }

    /// What the slowest ranks' own time and operations leave of a step.
    pub fn unexplained(&self) -> Nanos {
        if self.has_slack() { self.unexplained.max(0) } else { 0 }
    }
}

impl JudgedStep {
    fn of(job: &MatchedJob, step: &JobStep) -> Self {
        let parts = step.parts.iter().map(|&part| (part, job.ranks[part.trace].trace.steps[part.index]));
        Self { number: step.number, start: step.start, end: step.end, parts: parts.collect() }
    }
}

fn stretches(job: &MatchedJob, graph: &Graph, judged: &[&JobStep]) -> Vec<Stretch> {
    let stretches = judged.chunk_by(|step, next| step.end == next.start).map(|steps| {
        let first = steps[0];
        let last = steps[steps.len() - 1];
        let before = first.parts.iter().filter_map(|part| graph.end_before(job, part));
        Stretch {
            start: first.start,
            end: last.end,
            before: before.collect(),
            last: last.parts.iter().map(|part| graph.ranks[part.trace].steps[part.index].end).collect(),
        }
    });
    stretches.collect()
}
