//! Ranks whose files would cost the others their verdict: those that cover too few of their steps or
//! calls, and those of another run. The job is judged without them, as if their files were missing.

use foldhash::{HashMap, HashSet};
use hvd_model::ranks::{Framework, RankTrace, Runs};
use hvd_model::stats::median;
use hvd_model::{Nanos, Rank};
use rayon::prelude::*;

use super::coverage::Coverage;
use super::matched_rank::MatchedRank;
use super::regions::nesting;
use super::step_table::StepTable;
use crate::thresholds::steps::FEWEST_SHARED_STEPS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unfit {
    Cut,
    WithoutDevice,
    /// It goes through the same regions as the others, but a call in which they wait is not recorded there.
    WithoutCalls,
    OtherSteps,
    /// Its collectives do not match, and it was not recorded while the others were.
    OtherTime,
}

pub struct Outsider {
    pub rank: Option<Rank>,
    pub reason: Unfit,
}

/// Beside the ranks. They are never most of the job.
pub fn among(ranks: &[MatchedRank], table: &StepTable, was_refused: bool) -> Vec<Option<Unfit>> {
    let mut reasons = covering_too_little(ranks.len(), table);
    if was_refused && ranks.len() > 2 {
        for (reason, is_apart) in reasons.iter_mut().zip(recorded_at_another_time(ranks)) {
            if is_apart {
                reason.get_or_insert(Unfit::OtherTime);
            }
        }
    }
    if let Some(lacking) = lacking_a_call(ranks) {
        reasons[lacking].get_or_insert(Unfit::WithoutCalls);
    }
    if reasons.iter().flatten().count() * 2 > ranks.len() {
        reasons.fill(None);
    }
    reasons
}

fn covering_too_little(ranks: usize, table: &StepTable) -> Vec<Option<Unfit>> {
    let mut usable = 0;
    let mut whole = vec![0; ranks];
    let mut worst = vec![Coverage::Whole; ranks];
    for step in &table.steps {
        let covered = step.parts.iter().filter(|part| part.coverage == Coverage::Whole);
        if covered.clone().count() * 2 >= ranks {
            usable += 1;
            covered.for_each(|part| whole[part.trace] += 1);
        }
        for part in &step.parts {
            worst[part.trace] = worst[part.trace].max(part.coverage);
        }
    }

    let reasons = whole.into_iter().zip(worst).map(|(whole, worst): (usize, _)| {
        let reason = match worst {
            Coverage::Cut => Unfit::Cut,
            Coverage::WithoutDevice => Unfit::WithoutDevice,
            Coverage::Whole | Coverage::Begun => Unfit::OtherSteps,
        };
        (whole < FEWEST_SHARED_STEPS && whole * 2 < usable).then_some(reason)
    });
    reasons.collect()
}

/// Its waiting would pass for work. Sends and receives do not count, since the ends of a chain lack one of them by right.
fn lacking_a_call(ranks: &[MatchedRank]) -> Option<usize> {
    // PyTorch's ranks can be in different groups and have the same spans all the same.
    if ranks.len() < 3 || ranks[0].trace.setup.framework == Framework::PyTorch {
        return None;
    }
    let calls: Vec<HashMap<&str, Calls>> = ranks.par_iter().map(|rank| calls_on_host(&rank.trace)).collect();
    let usual = calls.iter().max_by_key(|own| own.len())?;
    let regular = usual.iter().filter(|(_, calls)| calls.count >= FEWEST_SHARED_STEPS && !calls.are_messages);

    let lacking = regular.filter_map(|(name, _)| {
        let mut without = (0..ranks.len()).filter(|&rank| !calls[rank].contains_key(name));
        without.next().filter(|_| without.next().is_none())
    });
    let regions = |rank: usize| {
        let trace = &ranks[rank].trace;
        HashSet::from_iter(nesting::regions(trace).map(|span| nesting::name(trace, span)))
    };
    lacking.min().filter(|&rank| {
        let other = usize::from(rank == 0);
        let has_no_other_way = calls[rank].keys().all(|name| calls[other].contains_key(name));
        has_no_other_way && !regions(rank).is_empty() && regions(rank) == regions(other)
    })
}

struct Calls {
    count: usize,
    are_messages: bool,
}

/// By their names.
fn calls_on_host(trace: &RankTrace) -> HashMap<&str, Calls> {
    let mut calls = HashMap::default();
    for about in trace.operations.iter().map(|call| &call.description).filter(|about| about.runs != Runs::OnDevice) {
        let are_messages = about.collective.is_point_to_point();
        calls.entry(&*about.name).or_insert(Calls { count: 0, are_messages }).count += 1;
    }
    calls
}

/// By the hosts' own clocks.
fn recorded_at_another_time(ranks: &[MatchedRank]) -> impl Iterator<Item = bool> {
    let times = ranks.iter().map(|rank| (rank.trace.origin, rank.trace.origin.saturating_add(rank.trace.length())));
    let (usual_start, usual_end): (Nanos, Nanos) = median(&mut Vec::from_iter(times.clone())).unwrap_or_default();
    times.map(move |(start, end)| end < usual_start || start > usual_end)
}
