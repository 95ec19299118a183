//! What the mean step is made of, in a form that outlives the job and can be set beside another run's.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hvd_model::Nanos;
use hvd_model::causes::TimeKind;
use hvd_model::ranks::short_kernel_name;
use hvd_model::stats::{mean, total};

use super::Causes;
use super::cause::Cell;
use super::host_evidence::HostTime;
use super::kernel_evidence::launched_in;
use super::model::Model;
use crate::ranks::MatchedJob;
use crate::runs::reasons::{KindOfTime, Makeup, Spans};

/// The spans of the other ranks are taken to be the median rank's.
const RANKS_WITH_SPANS: usize = 16;
/// A span with less of a step than one part in so many is never named.
const SMALLEST_SPAN: Nanos = 200;

const KINDS: [TimeKind; 5] = [TimeKind::Input, TimeKind::Host, TimeKind::Gpu, TimeKind::Network, TimeKind::Unmatched];

impl Causes {
    pub fn makeup(&self, job: &MatchedJob) -> Makeup {
        KINDS.into_iter().map(|kind| (kind, self.kind_of_time(job, kind))).collect()
    }

    fn kind_of_time(&self, job: &MatchedJob, kind: TimeKind) -> KindOfTime {
        let model = &self.model;
        let steps = 0..model.steps.len();
        let on_path = self.overview.on_path(kind);
        // Communication is all ranks' together, and what a rank spends in it says nothing of that rank.
        if matches!(kind, TimeKind::Network | TimeKind::Unmatched) {
            let usual_spans = calls(job, model, 0, kind);
            let transfer = |trace| {
                mean(steps.clone().map(|step| total(model.pieces(Cell { trace, step }, kind).map(|(_, time)| time))))
            };
            let in_roles = model.roles.iter().filter_map(|role| role.iter().copied().map(transfer).max());
            let peak = if kind == TimeKind::Network { total(in_roles) } else { on_path };
            return KindOfTime { on_path, peak, usual_spans, ..KindOfTime::default() };
        }

        let time = |trace, step| model.own_time(Cell { trace, step }, kind);
        let peak_in =
            |step| total(model.roles.iter().filter_map(|role| role.iter().map(|&trace| time(trace, step)).max()));
        let means = (0..model.ranks.len()).map(|trace| (mean(steps.clone().map(|step| time(trace, step))), trace));
        let mut means: Vec<(Nanos, usize)> = means.collect();
        means.sort_unstable();

        let least = self.overview.step / SMALLEST_SPAN;
        let spans = |trace| {
            if kind == TimeKind::Gpu { kernels(job, model, trace) } else { on_host(job, model, trace, kind, least) }
        };
        let greatest = means.iter().rev().take(RANKS_WITH_SPANS);
        KindOfTime {
            on_path,
            peak: mean(steps.clone().map(peak_in)),
            by_rank: means.iter().filter_map(|&(time, trace)| Some((model.ranks[trace]?, time))).collect(),
            spans: greatest.filter_map(|&(_, trace)| Some((model.ranks[trace]?, spans(trace)))).collect(),
            usual_spans: spans(means[(means.len() - 1) / 2].1),
        }
    }
}

fn cells(model: &Model, trace: usize) -> impl Iterator<Item = Cell> + use<> {
    (0..model.steps.len()).map(move |step| Cell { trace, step })
}

fn on_host(job: &MatchedJob, model: &Model, trace: usize, kind: TimeKind, least: Nanos) -> Spans {
    let steps = model.steps.len() as Nanos;
    let nodes: Vec<_> = cells(model, trace).flat_map(|cell| model.pieces(cell, kind)).map(|(node, _)| node).collect();
    let spans = HostTime::of_nodes(job, model, &nodes).spans(least.saturating_mul(steps));
    spans.into_iter().map(|(name, time)| (name.to_owned(), time / steps)).collect()
}

fn kernels(job: &MatchedJob, model: &Model, trace: usize) -> Spans {
    let mut times: BTreeMap<&str, Nanos> = BTreeMap::new();
    let rank = &job.ranks[trace];
    for kernel in cells(model, trace).flat_map(|cell| launched_in(&rank.trace.kernels, rank.shift, model, cell)) {
        let time = times.entry(&kernel.name.text).or_default();
        *time = time.saturating_add(kernel.end - kernel.start);
    }
    longest_first(model, times.into_iter().map(|(name, time)| (short_kernel_name(name), time)))
}

/// By op, since other sizes are often the very change.
fn calls(job: &MatchedJob, model: &Model, trace: usize, kind: TimeKind) -> Spans {
    let operations = job.ranks[trace].trace.operations.iter().zip(&model.graph.ranks[trace].operations);
    let judged = operations.filter(|(_, [_, end])| model.is_judged(model.graph.recorded_time(*end)));
    let times = judged.map(|(operation, &[_, end])| (operation.description.collective.name(), model.graph.node(end)));
    longest_first(
        model,
        times.filter(|(_, node)| node.kind == kind).map(|(name, node)| (name.to_lowercase(), node.own)),
    )
}

fn longest_first(model: &Model, times: impl Iterator<Item = (String, Nanos)>) -> Spans {
    let mut sums: BTreeMap<String, Nanos> = BTreeMap::new();
    for (name, time) in times {
        let sum = sums.entry(name).or_default();
        *sum = sum.saturating_add(time);
    }
    let mut spans: Spans = sums.into_iter().map(|(name, sum)| (name, sum / model.steps.len() as Nanos)).collect();
    spans.sort_by_key(|&(_, time)| Reverse(time));
    spans
}
