//! Findings about per-rank traces: the causes that `explain` finds, and communication that nothing hides.

use hvd_analysis::ranks::causes::Causes;
use hvd_analysis::ranks::rank_figures::RankFigures;
use hvd_model::Nanos;
use hvd_model::causes::{Scope, TimeKind};
use hvd_model::codes::{Code, RanksCode, TimelineCode};
use hvd_model::split::Part;
use hvd_model::stats;
use hvd_model::units::percent_of;

use super::worth::{Advice, advice};
use crate::answer::explain;
use crate::profile::Profile;
use crate::profile::figures::RanksFigures;

/// `explain` has the rest.
const MOST_CAUSES: usize = 2;

pub fn all(profile: &Profile, figures: &RanksFigures) -> Vec<Advice> {
    let mut found = figures.causes.as_ref().map(|causes| of_causes(profile, causes)).unwrap_or_default();
    found.extend(exposed(profile, &figures.ranks, &found));
    found
}

fn of_causes(profile: &Profile, causes: &Causes) -> Vec<Advice> {
    let found = causes.fixable().take(MOST_CAUSES).enumerate().filter_map(|(place, (_, cause))| {
        let code: Code = match cause.scope {
            Scope::Ranks if cause.is_proven => TimelineCode::Straggler.into(),
            Scope::Ranks => TimelineCode::Incident.into(),
            Scope::Rotating => TimelineCode::Jitter.into(),
            _ => RanksCode::SharedCause.into(),
        };
        let mut message = explain::cause_in_words(causes, cause);
        if place == 0 {
            message = format!("{message} See `{}`.", profile.invocation.command("explain"));
        }
        advice(cause.saving.saturating_mul(causes.model.steps.len() as Nanos), code, message)
    });
    found.collect()
}

fn total(ranks: &[RankFigures], figure: impl Fn(&RankFigures) -> Option<Nanos>) -> Nanos {
    stats::total(ranks.iter().filter_map(figure))
}

fn exposed(profile: &Profile, ranks: &[RankFigures], causes: &[Advice]) -> Option<Advice> {
    let known = ranks.iter().filter_map(RankFigures::exposed).count().max(1);
    let exposed = total(ranks, RankFigures::exposed) / known as Nanos;
    let half = total(ranks, |rank| rank.communication) / 2;
    let part = |part: Part| total(ranks, |rank| Some(rank.split?[part]));

    // Where a call ends much later on some ranks, their spans look like waiting. The critical path tells.
    let replay = profile.causes();
    let waits_for_network = replay.is_some_and(|own| own.overview.on_path(TimeKind::Network) * 2 > own.overview.step);
    let is_pipeline = replay.is_some_and(|own| own.model.has_stages());

    let (stake, cause) = if waits_for_network && part(Part::Transfer) <= half {
        let explain = profile.invocation.command("explain");
        (exposed / 2, format!("Most of a step waits for a transfer to end on its last rank. See `{explain}`."))
    } else if part(Part::Transfer) > half {
        let sizes = profile.invocation.command("sizes");
        (exposed / 2, format!("Most of it is transfer: overlap it with compute, or send less. See `{sizes}`."))
    } else if part(Part::Waiting) > half && causes.is_empty() {
        let explain = profile.invocation.command("explain");
        let like = if is_pipeline { ", as in a pipeline's bubbles," } else { " for other ranks," };
        (exposed, format!("Most of it is waiting{like} and not transfer. See `{explain}`."))
    } else if part(Part::Waiting) + part(Part::Transfer) <= half {
        (exposed, "Only matching traces of all ranks can show whether it is waiting or transfer.".to_owned())
    } else if causes.is_empty() {
        (exposed, format!("It is partly transfer and partly waiting. See `{}`.", profile.invocation.command("explain")))
    } else {
        // The waiting is the causes' doing.
        return None;
    };

    let message =
        format!("Communication that no compute hides takes {} of the time. {cause}", percent_of(exposed, profile.span));
    // A cause is the surer lead.
    let stake = causes.iter().map(|advice| advice.stake - 1).fold(stake, Nanos::min);
    advice(stake, RanksCode::ExposedCommunication, message).filter(|_| exposed > profile.span / 5)
}
