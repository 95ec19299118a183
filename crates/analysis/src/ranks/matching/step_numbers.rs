//! Gives a step one number on all ranks, where matched calls show that some count their steps differently.

use std::collections::{BTreeMap, VecDeque};

use hvd_model::codes::RanksCode;
use hvd_model::warning::Warning;
use hvd_model::{Rank, units};

use super::channels::Member;
use super::group::MatchedGroup;
use crate::ranks::matched_rank::MatchedRank;

#[derive(Clone, Copy)]
struct Tie {
    to: usize,
    lead: i64,
    /// A receive also fits the send of the step before, so messages whose numbers agree prove little.
    is_firm: bool,
}

/// Renumbers the steps of the fewest ranks.
pub fn correct(ranks: &mut [MatchedRank], groups: &[MatchedGroup]) -> Option<Warning> {
    let leads = leads(ranks, groups)?;
    let mut counts: BTreeMap<i64, usize> = BTreeMap::new();
    for &lead in leads.values() {
        *counts.entry(lead).or_default() += 1;
    }
    let (&usual, _) = counts.iter().max_by_key(|&(&lead, &count)| (count, lead == 0))?;

    let mut corrected: Vec<Rank> = Vec::new();
    for (&trace, &lead) in leads.iter().filter(|&(_, &lead)| lead != usual) {
        let rank = &mut ranks[trace];
        rank.trace.steps.retain_mut(|step| {
            step.number = step.number.and_then(|number| number.checked_add_signed(usual.checked_sub(lead)?));
            step.number.is_some()
        });
        corrected.extend(rank.rank());
    }

    let message = format!(
        "The steps of {} are numbered differently from the same steps elsewhere, as when the profiler's step() is \
         called once more there. They are given the others' numbers.",
        units::ranks(&corrected),
    );
    (!corrected.is_empty()).then(|| Warning::new(RanksCode::PartlyMatched, message))
}

/// By how many steps each rank's numbers are ahead of those of a rank that it is tied to. Nothing if
/// all agree, or if the groups contradict each other.
fn leads(ranks: &[MatchedRank], groups: &[MatchedGroup]) -> Option<BTreeMap<usize, i64>> {
    let mut ties: BTreeMap<usize, Vec<Tie>> = BTreeMap::new();
    for group in groups {
        for pair in group.members.windows(2) {
            let Some(lead) = lead(ranks, &pair[0], &pair[1]) else { continue };
            let is_firm = lead != 0 || !group.is_messages;
            ties.entry(pair[0].trace).or_default().push(Tie { to: pair[1].trace, lead, is_firm });
            ties.entry(pair[1].trace).or_default().push(Tie {
                to: pair[0].trace,
                lead: lead.saturating_neg(),
                is_firm,
            });
        }
    }
    let (&first, _) = ties.iter().find(|(_, ties)| ties.iter().any(|tie| tie.lead != 0))?;

    let mut leads = BTreeMap::new();
    let mut open = VecDeque::from([Tie { to: first, lead: 0, is_firm: true }]);
    while let Some(Tie { to, lead, is_firm }) = open.pop_front() {
        match leads.get(&to) {
            Some(&known) if known != lead && is_firm => return None,
            Some(_) => continue,
            None => leads.insert(to, lead),
        };
        for tie in &ties[&to] {
            let onward = Tie { lead: lead.checked_add(tie.lead)?, ..*tie };
            if tie.is_firm { open.push_front(onward) } else { open.push_back(onward) }
        }
    }
    Some(leads)
}

/// By how many steps the second member is ahead, if it is by the same number at every call.
fn lead(ranks: &[MatchedRank], first: &Member, second: &Member) -> Option<i64> {
    let number = |member: &Member, position: usize| {
        let trace = &ranks[member.trace].trace;
        trace.step_number(trace.operations[member.operations[position] as usize].issued())
    };
    let at = |position: usize| {
        i64::try_from(i128::from(number(second, position)?) - i128::from(number(first, position)?)).ok()
    };

    let has_numbers = |member: &Member| ranks[member.trace].trace.steps.iter().any(|step| step.number.is_some());
    if !has_numbers(first) || !has_numbers(second) {
        return None;
    }

    let mut leads = (0..first.operations.len()).filter_map(at);
    let lead = leads.next()?;
    (lead == 0 || leads.all(|other| other == lead)).then_some(lead)
}
