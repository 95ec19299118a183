//! `explain` for a Horovod timeline, which shows only what rank 0 saw. There is no replay, so savings are upper bounds.

use hvd_analysis::slow_steps::in_horovod;
use hvd_analysis::straggler_rule::Judgement;
use hvd_analysis::thresholds::ranks::NETWORK_SPEEDUP;
use hvd_model::causes::{Scope, Signature, TimeKind};
use hvd_model::split::{Part, Split};
use hvd_model::stats;
use hvd_model::units::{self, percent_of, time};
use hvd_model::{Nanos, Rank};
use hvd_read::error::Result;

use super::lanes::MeanStep;
use super::path::path_rows;
use super::remedies::LATE_RANK;
use super::result::{CauseRow, Explanation, RankStepRow};
use super::what_if::WhatIf;
use crate::answer::stragglers;
use crate::output::typed::Micros;
use crate::profile::Profile;

const CAVEAT: &str = "A timeline shows rank 0's operations and when each rank was ready, but not what a rank did meanwhile. \
                      Compute may overlap the communication, so savings are upper bounds.";

/// The mean steady step.
struct Step {
    count: Nanos,
    length: Nanos,
    network: Nanos,
    waiting: Nanos,
    gpu: Nanos,
}

pub fn explain(profile: &Profile, what_if: &WhatIf) -> Result<Explanation> {
    let judgement = profile.judge_lateness()?;
    let lateness = &profile.waits()?.lateness;
    what_if.check_ranks(|rank| lateness.ranks.get(rank as usize).is_some_and(|own| own.waits > 0))?;
    let verdict = stragglers::verdict(profile, &judgement)?;

    let steps = profile.steps()?;
    let Some(length) = steps.durations.mean() else {
        let message = format!("No steady training steps were found, so there is no step to explain. {verdict}");
        return Ok(Explanation { stragglers: judgement.stragglers, ..Explanation::saying(profile, message) });
    };
    let step = Step::of(&steps.split, steps.durations.count() as Nanos, length);

    let late = step.late_ranks(profile, &judgement);
    let message = match &late {
        Some(cause) => match stragglers::late_in_start_up(profile, &judgement, "in start-up and warm-up") {
            Some(before) => format!("{} {before}", cause.message),
            None => cause.message.clone(),
        },
        None => format!(
            "A step takes {}, and {} of that is communication. {verdict}",
            time(length),
            percent_of(step.network, length)
        ),
    };
    let mut causes = Vec::from_iter(late.into_iter().chain(step.transfer(steps.split[Part::Transfer] / step.count)));
    causes.sort_by_key(|cause| std::cmp::Reverse(cause.saving_us));

    let told_in_verdict = causes.iter().position(|cause| cause.straggler);

    // Only the time in which one rank alone was awaited is sure to go with it.
    let fixes_all =
        !judgement.stragglers.is_empty() && judgement.stragglers.iter().all(|rank| what_if.fix_ranks.contains(rank));
    let fixed = (0..).zip(&lateness.ranks).filter(|(rank, _): &(Rank, _)| what_if.fix_ranks.contains(rank));
    let alone = stats::total(fixed.map(|(_, own)| own.lead_as_last));
    let from_ranks = (alone.max(if fixes_all { judgement.cost } else { 0 }) / step.count).min(step.waiting);
    let transfer = (steps.split[Part::Transfer] / step.count) as f64;
    let from_network = what_if.network_speedup.map_or(0, |factor| (transfer - transfer / factor) as Nanos);
    let predicted = what_if.is_asked().then(|| (length - from_ranks).saturating_sub(from_network));

    let ranks = (0..).zip(&lateness.ranks).filter(|(_, own)| own.waits > 0).map(|(rank, own)| RankStepRow {
        rank: Some(rank),
        awaited_us: Some(Micros(own.distribution.sum() / step.count)),
        ..RankStepRow::default()
    });
    let other = length - step.network - step.waiting - step.gpu;
    let path = [
        (TimeKind::Network, step.network),
        (TimeKind::Waiting, step.waiting),
        (TimeKind::Gpu, step.gpu),
        (TimeKind::Other, other),
    ];
    let late = told_in_verdict.map_or(0, |index| causes[index].saving_us.nanos());
    let mean =
        MeanStep { outside: other, late, other_waiting: step.waiting - late, gpu: step.gpu, network: step.network };
    let view = mean.view(&judgement.stragglers, lateness.ranks.len() as Rank);
    Ok(Explanation {
        step_us: Some(Micros(length)),
        step_count: steps.durations.count(),
        stragglers: judgement.stragglers,
        predicted_step_us: predicted.map(Micros),
        prediction: predicted.map(|predicted| format!("{}, {}.", what_if.in_words(), at_best(predicted, length))),
        caveat: Some(CAVEAT.to_owned()),
        critical_path: path_rows(path, length),
        next: told_in_verdict.map(|_| LATE_RANK.to_owned()),
        told_in_verdict: told_in_verdict.into_iter().collect(),
        view,
        causes: causes.into_iter().collect(),
        ranks: ranks.collect(),
        ..Explanation::saying(profile, message)
    })
}

fn at_best(predicted: Nanos, step: Nanos) -> String {
    format!("a step would at best take {}, not {}", time(predicted), time(step))
}

impl Step {
    fn of(split: &Split, count: Nanos, length: Nanos) -> Self {
        let [network, waiting, gpu] =
            [TimeKind::Network, TimeKind::Waiting, TimeKind::Gpu].map(|kind| in_horovod(split, kind) / count);
        Self { count, length, network, waiting, gpu }
    }

    fn late_ranks(&self, profile: &Profile, judgement: &Judgement) -> Option<CauseRow> {
        let named = &judgement.stragglers;
        let saving = (judgement.cost / self.count).min(self.waiting);
        let who = units::capitalized(&units::ranks(named));
        let (keeps, it) = if named.len() == 1 { ("keeps", "it") } else { ("keep", "they") };
        let worst = profile.waits().ok()?.lateness.worst.iter().find(|wait| named.contains(&wait.last))?;
        let window =
            format!("--from {} --to {}", units::flag_time(worst.start), units::flag_time(worst.start + 2 * worst.late));
        let rest = match self.waiting - saving {
            rest if rest > self.waiting / 20 => format!(
                " The other {} of waiting would stay: the ranks are never quite on time together, and Horovod looks \
                 for ready tensors only once a cycle.",
                time(rest),
            ),
            _ => String::new(),
        };
        Some(CauseRow {
            cause: TimeKind::Waiting,
            scope: Scope::Ranks,
            ranks: named.clone(),
            saving_us: Micros(saving),
            saving_alone_us: Micros(saving),
            signature: Signature::LateRank,
            straggler: true,
            steps_hit: self.count as u64,
            time_us: Micros(saving),
            message: format!(
                "{who} {keeps} the other ranks waiting for {} a step; the timeline cannot show why. If {it} came on time, {}.{rest}",
                time(saving),
                at_best(self.length - saving, self.length),
            ),
            remedy: LATE_RANK.to_owned(),
            command: Some(profile.invocation.slice(&window)),
            ..CauseRow::default()
        })
    }

    fn transfer(&self, transfer: Nanos) -> Option<CauseRow> {
        let saving = transfer - (transfer as f64 / NETWORK_SPEEDUP) as Nanos;
        (saving > self.length / 20).then(|| CauseRow {
            cause: TimeKind::Network,
            saving_us: Micros(saving),
            saving_alone_us: Micros(saving),
            signature: Signature::ExposedTransfer,
            steps_hit: self.count as u64,
            time_us: Micros(transfer),
            message: format!(
                "Transfer takes {} of each step. With a network twice as fast, {}.",
                time(transfer),
                at_best(self.length - saving, self.length),
            ),
            remedy: "Send less: compression=hvd.Compression.fp16, or backward_passes_per_step above 1.".to_owned(),
            ..CauseRow::default()
        })
    }
}
