//! `explain` for a job with one trace for each rank.

use hvd_analysis::ranks::causes::{Cause, Causes, Lead};
use hvd_model::causes::Scope;
use hvd_read::error::Result;

use super::path::path_rows;
use super::result::{CauseRow, Explanation, RankStepRow};
use super::what_if::WhatIf;
use super::{caveats, remedies, words};
use crate::output::typed::{Micros, Rows};
use crate::profile::Profile;
use crate::profile::figures::RanksFigures;

pub fn explain(profile: &Profile, figures: &RanksFigures, what_if: &WhatIf) -> Result<Explanation> {
    what_if.check_ranks(|rank| figures.of_rank(rank).is_some())?;
    let Some(causes) = &figures.causes else {
        let message = if profile.selection.has_window() {
            "No whole step that all ranks recorded lies in this window. Choose a wider one."
        } else {
            "No step was recorded whole on all ranks, so there is none to explain. Record the same steps on each."
        };
        return Ok(Explanation::saying(profile, message));
    };

    let step = causes.overview.step;
    let predicted = what_if.is_asked().then(|| causes.predicted_step(&what_if.fix_ranks, what_if.network_speedup));
    let lead = causes.lead();
    Ok(Explanation {
        step_us: Some(Micros(step)),
        step_count: causes.model.steps.len() as u64,
        stragglers: causes.stragglers(),
        predicted_step_us: predicted.map(Micros),
        prediction: predicted
            .map(|predicted| format!("{}, {}.", what_if.in_words(), words::step_would_take(causes, predicted))),
        caveat: caveats::of(causes, profile.selection.has_filter()),
        critical_path: path_rows(causes.overview.critical_path.clone(), step),
        causes: causes.found.iter().map(|cause| cause_row(profile, causes, cause)).collect(),
        next: remedies::next(causes, &lead),
        told_in_verdict: match &lead {
            _ if causes.may_wait_for_absent_ranks() => Vec::new(),
            Lead::Stragglers(indices) => indices.clone(),
            lead => lead.first().into_iter().collect(),
        },
        view: causes.views(&[causes.steps_to_draw().telling]).pop(),
        ranks: rank_rows(causes),
        ..Explanation::saying(profile, words::verdict(causes, &lead))
    })
}

fn cause_row(profile: &Profile, causes: &Causes, cause: &Cause) -> CauseRow {
    CauseRow {
        cause: cause.kind,
        scope: cause.scope,
        ranks: if cause.scope == Scope::Ranks { causes.ranks_of(cause) } else { Vec::new() },
        detail: cause.evidence.detail.clone().unwrap_or_default(),
        saving_us: Micros(cause.saving),
        saving_alone_us: Micros(cause.saving_alone),
        signature: cause.signature,
        straggler: cause.is_proven,
        hosts: causes.hosts_of(cause),
        steps_hit: cause.evidence.steps_hit as u64,
        time_us: Micros(cause.evidence.time),
        usual_us: cause.evidence.usual_time.map(Micros),
        message: words::cause(causes, cause),
        remedy: remedies::of(causes, cause),
        command: cause.evidence.worst.map(|cell| profile.invocation.slice(&causes.model.window_flags(cell.step))),
    }
}

fn rank_rows(causes: &Causes) -> Rows<RankStepRow> {
    let is_pipeline = causes.model.has_stages();
    let rows = causes.overview.ranks.iter().zip(&causes.model.ranks).map(|(own, &rank)| RankStepRow {
        rank,
        host_name: own.host_name.clone(),
        stage: is_pipeline.then_some(own.stage as u32),
        input_us: Some(Micros(own.input)),
        host_us: Some(Micros(own.host)),
        gpu_us: causes.overview.has_gpu.then_some(Micros(own.gpu)),
        communication_us: (own.communication > 0).then_some(Micros(own.communication)),
        waiting_us: own.waiting.map(Micros),
        awaited_us: None,
    });
    rows.collect()
}
