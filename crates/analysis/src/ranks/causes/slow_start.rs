//! What the warm-up cost, and who was slow in it. It is left out of the verdict, but never in silence.

use std::sync::Arc;

use hvd_model::causes::{Scope, TimeKind};
use hvd_model::stats::{mean, median, scaled, total};
use hvd_model::{Nanos, Rank};

use super::candidates::Candidates;
use super::cause::Cell;
use super::cures::Contrast;
use super::model::{Model, OWN_KINDS};
use super::overview::Overview;
use crate::ranks::MatchedJob;
use crate::ranks::step_table::JobStep;
use crate::steps::Stage;
use crate::thresholds::steps::{ABOUT_AS_SLOW_AT_FIRST, EXPLAINS_WARM_UP};

pub struct SlowStart {
    /// The numbers of the first and the last step that were left out.
    pub first: u64,
    pub last: u64,
    pub steps: usize,
    /// What they took in all, and how much of that is more than as many steady steps take.
    pub length: Nanos,
    pub cost: Nanos,
    /// Nothing if no rank's own time explains it.
    pub reason: Option<SlowAtFirst>,
}

pub struct SlowAtFirst {
    /// Empty if all were slow alike.
    pub ranks: Vec<Rank>,
    pub kind: TimeKind,
    /// In each of those steps, beyond the later ones.
    pub time: Nanos,
    pub detail: Option<String>,
}

impl SlowStart {
    /// Nothing unless warm-up steps lie in the window, and are left out of `judged`.
    pub fn of(job: &MatchedJob, judged: &Model, overview: &Overview) -> Option<Self> {
        let counted = job.steps.counted(&job.selection);
        if counted.iter().any(|step| step.stage == Stage::WarmUp) {
            return None;
        }
        let warm_up: Vec<&JobStep> =
            job.steps.selected(&job.selection).filter(|step| step.stage == Stage::WarmUp).collect();
        let first = warm_up.first()?.number;
        let last = warm_up.last()?.number;

        let length = total(warm_up.iter().map(|step| step.duration()));
        let cost = length.saturating_sub(overview.step.saturating_mul(warm_up.len() as Nanos)).max(0);
        let model = Model::of_own_times(job, Arc::clone(&judged.graph), &[&warm_up[..], &counted].concat());
        let opening = Opening { candidates: Candidates { job, model: &model, overview }, steps: warm_up.len() };
        let reason = opening.reason(cost / warm_up.len() as Nanos);
        Some(Self { first, last, steps: warm_up.len(), length, cost, reason })
    }
}

/// A model of the warm-up and the judged steps, of which the first `steps` are the warm-up.
struct Opening<'a> {
    candidates: Candidates<'a>,
    steps: usize,
}

/// Some ranks' time of one kind in a warm-up step, beyond their later steps.
struct Rise {
    traces: Vec<usize>,
    kind: TimeKind,
    time: Nanos,
}

impl Opening<'_> {
    /// Each rank is set against its own later steps, so that the stages of a pipeline can differ.
    fn contrasts(&self, trace: usize, kind: TimeKind) -> Vec<Contrast> {
        let model = self.candidates.model;
        let cell = |step| Cell { trace, step };
        let later = (self.steps..model.steps.len()).map(|step| (model.own_time(cell(step), kind), step));
        let Some((_, usual)) = median(&mut Vec::from_iter(later)) else { return Vec::new() };
        (0..self.steps).map(|step| Contrast { slow: cell(step), usual: cell(usual) }).collect()
    }

    /// That of the ranks which stand out, and that which all have.
    fn rises(&self, kind: TimeKind) -> [Rise; 2] {
        let model = self.candidates.model;
        let rise = |trace| mean(self.contrasts(trace, kind).into_iter().map(|contrast| model.excess(contrast, kind)));
        let rises: Vec<Nanos> = (0..model.ranks.len()).map(rise).collect();
        let shared = median(&mut rises.clone()).unwrap_or(0).max(0);
        let worst = rises.iter().max().map_or(0, |most| most - shared);

        let slow = (0..rises.len()).filter(|&trace| rises[trace] - shared >= scaled(worst, ABOUT_AS_SLOW_AT_FIRST));
        [
            Rise { traces: slow.collect(), kind, time: worst },
            Rise { traces: (0..rises.len()).collect(), kind, time: shared },
        ]
    }

    /// `cost` is that of one step.
    fn reason(&self, cost: Nanos) -> Option<SlowAtFirst> {
        let model = self.candidates.model;
        let rises = OWN_KINDS.into_iter().flat_map(|kind| self.rises(kind));
        let Rise { traces, kind, time } = rises.max_by_key(|rise| rise.time)?;
        if time <= scaled(cost, EXPLAINS_WARM_UP) {
            return None;
        }

        let contrasts: Vec<Contrast> = traces.iter().flat_map(|&trace| self.contrasts(trace, kind)).collect();
        let detail = self.candidates.of_contrasts(&contrasts, kind, Scope::Ranks).evidence.detail;
        let named = if traces.len() < model.ranks.len() { &traces[..] } else { &[] };
        Some(SlowAtFirst { ranks: named.iter().filter_map(|&trace| model.ranks[trace]).collect(), kind, time, detail })
    }
}
