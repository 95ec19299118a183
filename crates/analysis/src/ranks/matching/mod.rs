//! Finds the same collective on each rank of its group, and the receive of each send.
//!
//! Operations are sorted into channels, whose members see the same calls in the same order
//! (`channels`). Two members' lists are lined up by what was called (`alignment`). Times can only
//! refute such a match, and otherwise bound the difference of the two clocks (`fit`). From those
//! bounds all ranks are put on one clock (`clocks`). There, kernels that no table knows may turn
//! out to be communication too (`unknown_kernels`).

mod alignment;
mod channels;
mod clocks;
mod fit;
mod group;
mod step_numbers;
mod unknown_kernels;

use alignment::{Aligned, Side};
use channels::Channel;
pub use channels::Member;
use clocks::Link;
use foldhash::{HashMap, HashSet};
pub use group::MatchedGroup;
use hvd_model::codes::RanksCode;
use hvd_model::warning::Warning;
use hvd_model::{Nanos, Rank, units};
use rayon::prelude::*;

use super::matched_rank::{Match, MatchedRank};

struct LinedUp {
    name: String,
    group: MatchedGroup,
    links: Vec<Link>,
}

pub struct Matching {
    pub groups: Vec<MatchedGroup>,
    /// Some group's collectives did not line up although its ranks are here.
    pub was_refused: bool,
}

pub fn match_all(ranks: &mut [MatchedRank], world: Option<u32>, warnings: &mut Vec<Warning>) -> Matching {
    let mut found = Vec::new();
    let mut matching = match_operations(ranks, world, &mut found);

    if let Some(warning) = step_numbers::correct(ranks, &matching.groups) {
        warnings.push(warning);
        matching = match_anew(ranks, world, &mut found);
    }

    // Only on one clock does it show which other kernels wait for each other.
    let waiting = unknown_kernels::that_wait(ranks);
    if waiting.is_empty() {
        warnings.extend(unknown_kernels::none_communicates(ranks, world));
    } else {
        ranks.par_iter_mut().for_each(|rank| unknown_kernels::take_for_communication(&mut rank.trace, &waiting));
        warnings.push(unknown_kernels::warning(&waiting));
        matching = match_anew(ranks, world, &mut found);
    }

    warnings.append(&mut found);
    matching
}

fn match_anew(ranks: &mut [MatchedRank], world: Option<u32>, warnings: &mut Vec<Warning>) -> Matching {
    for rank in ranks.iter_mut() {
        *rank = MatchedRank::unmatched(std::mem::take(&mut rank.trace));
    }
    warnings.clear();
    match_operations(ranks, world, warnings)
}

fn match_operations(ranks: &mut [MatchedRank], world: Option<u32>, warnings: &mut Vec<Warning>) -> Matching {
    let channels = channels::of(ranks, world);
    let outcomes: Vec<_> = channels.par_iter().map(|channel| line_up(ranks, channel)).collect();

    let mut lined_up = Vec::new();
    let mut refusals = Vec::new();
    let mut mixed_groups = 0;
    for (channel, outcome) in channels.iter().zip(outcomes) {
        if !channel.is_complete || outcome.is_err() {
            mark_unmatched(ranks, &channel.members);
        }
        match outcome {
            Ok(found) => lined_up.push(found),
            Err(reason) if channel.is_complete && !channel.is_doubtful => {
                mixed_groups += usize::from(channel.may_mix_groups);
                refusals.push(format!("{}: {reason}", channel.name));
            }
            // Missing ranks have been reported.
            Err(_) => {}
        }
    }

    // Messages in one direction bound a clock from one side, so only both directions can contradict.
    let contradicted = clocks::contradictions(lined_up.iter().flat_map(|found| &found.links));
    for found in lined_up.extract_if(.., |found| found.links.iter().any(|link| contradicted.contains(&link.traces()))) {
        mark_unmatched(ranks, &found.group.members);
        refusals.push(format!("{}: some would end before the other side begins", found.name));
    }

    clocks::align(ranks, lined_up.iter().flat_map(|found| &found.links));
    let groups: Vec<MatchedGroup> = lined_up.into_iter().map(|found| found.group).collect();
    record_matches(ranks, &groups);

    warnings.extend(refusal_warning(&refusals, mixed_groups == refusals.len()));
    warnings.extend(lacking_steps(ranks).filter(|_| refusals.is_empty()));
    Matching { groups, was_refused: !refusals.is_empty() }
}

fn mark_unmatched(ranks: &mut [MatchedRank], members: &[Member]) {
    for member in members {
        ranks[member.trace].has_unmatched_group = true;
    }
}

/// Lines each member up with the one that has most calls, and keeps the calls that all have.
fn line_up(ranks: &[MatchedRank], channel: &Channel) -> Result<LinedUp, String> {
    let members = &channel.members;
    if members.len() < 2 || channel.is_complete && members.len() != channel.size {
        return Err(format!("{} of its {} ranks have any", members.len(), channel.size));
    }
    let fullest = (0..members.len()).rev().max_by_key(|&index| members[index].operations.len()).unwrap_or(0);
    let reference = if channel.is_messages { 0 } else { fullest };
    let side = |index: usize| Side::of(&ranks[members[index].trace], &members[index]);
    let reference_side = side(reference);
    let count = members[reference].operations.len();

    // For each member: its links, and its position for each of the reference's.
    let aligned = (0..members.len()).into_par_iter().map(|index| {
        if index == reference {
            return Ok((Vec::new(), (0..count as u32).map(Some).collect()));
        }

        let mut links = Vec::new();
        let mut own = vec![None; count];
        for Aligned { recordings, pairs, fit } in alignment::align(&reference_side, &side(index), channel.is_messages)?
        {
            let ends = [(members[reference].trace, recordings[0]), (members[index].trace, recordings[1])];
            links.push(Link { ends, fit });
            for (theirs, ours) in pairs {
                own[theirs as usize] = Some(ours);
            }
        }
        Ok((links, own))
    });
    // The first refusal in order is the one that is told, however many threads there are.
    let aligned: Vec<Result<_, String>> = aligned.collect();
    let (links, positions): (Vec<Vec<Link>>, Vec<Vec<Option<u32>>>) = aligned.into_iter().collect::<Result<_, _>>()?;
    let links = links.into_iter().flatten().collect();

    let shared: Vec<usize> = (0..count).filter(|&at| positions.iter().all(|own| own[at].is_some())).collect();
    if shared.is_empty() {
        return Err("no call is on all its ranks".to_owned());
    }
    let members = members.iter().zip(&positions).map(|(member, own)| {
        let kept = shared.iter().filter_map(|&at| own[at]).map(|position| position as usize);
        Member {
            trace: member.trace,
            operations: kept.clone().map(|position| member.operations[position]).collect(),
            message_bytes: kept.filter_map(|position| member.message_bytes.get(position).copied()).collect(),
        }
    });
    let group =
        MatchedGroup { members: members.collect(), is_messages: channel.is_messages, is_complete: channel.is_complete };
    Ok(LinedUp { name: channel.name.clone(), group, links })
}

fn record_matches(ranks: &mut [MatchedRank], groups: &[MatchedGroup]) {
    // A batch is matched once all its messages are. By trace and operation: how many are, and its match so far.
    let mut batches: HashMap<(usize, u32), (usize, Match)> = HashMap::default();
    let complete = groups.iter().filter(|group| group.is_complete);
    let positions = complete.flat_map(|group| (0..group.len()).map(move |position| (group, position)));
    for (call, (group, position)) in (1..).zip(positions) {
        let size = group.members.len() as u32;
        if !group.is_messages {
            let matched = Match { transfer: group.shortest(ranks, position), call, ranks: size };
            for member in &group.members {
                ranks[member.trace].standings[member.operations[position] as usize].matched = Some(matched);
            }
            continue;
        }

        for (member, transfer) in group.members.iter().zip(message_transfers(ranks, group, position)) {
            let first = (0, Match { transfer, call, ranks: size });
            let (count, matched) = batches.entry((member.trace, member.operations[position])).or_insert(first);
            *count += 1;
            matched.transfer = matched.transfer.min(transfer);
        }
    }

    for ((trace, index), (count, matched)) in batches {
        let rank = &mut ranks[trace];
        if count == rank.trace.operations[index as usize].description.messages.len() {
            rank.standings[index as usize].matched = Some(matched);
        }
    }
}

/// For the sender and the receiver: the part of its span after the other had arrived. A small send
/// does not wait for its receive, so neither span need be the transfer alone.
fn message_transfers(ranks: &[MatchedRank], group: &MatchedGroup, position: usize) -> Vec<Nanos> {
    let sides = group.at(ranks, position);
    let both_there = sides.clone().map(|(rank, operation)| operation.start + rank.shift).max().unwrap_or(0);
    let transfers =
        sides.zip([true, false]).map(|((rank, operation), is_sender)| match operation.end + rank.shift - both_there {
            since if since >= 0 => since,
            _ if is_sender => operation.duration(),
            _ => group.shortest(ranks, position),
        });
    transfers.collect()
}

fn refusal_warning(refusals: &[String], are_groups_mixed: bool) -> Option<Warning> {
    let first = refusals.first()?;
    if are_groups_mixed {
        let message = "The job has several process groups, and its calls do not say which is theirs, as with gloo, inside a \
                       CUDA graph or before PyTorch 2.4. So waiting cannot be told from transfer, and ranks are compared \
                       by their own time.";
        return Some(Warning::new(RanksCode::CollectivesDoNotLineUp, message));
    }
    let more = if refusals.len() > 1 { format!("; {} more like it", refusals.len() - 1) } else { String::new() };
    let message = format!(
        "The ranks' collectives do not match ({first}{more}), so waiting cannot be told from transfer there. Check \
         that the files are of one job, with the same steps profiled on every rank."
    );
    Some(Warning::new(RanksCode::CollectivesDoNotLineUp, message))
}

fn lacking_steps(ranks: &[MatchedRank]) -> Option<Warning> {
    let numbers: HashSet<u64> =
        ranks.iter().flat_map(|rank| &rank.trace.steps).filter_map(|step| step.number).collect();
    let most = ranks.iter().map(|rank| rank.trace.steps.len()).max()?.max(numbers.len());
    let lacking = ranks.iter().filter(|rank| rank.trace.steps.len() < most);
    let lacking: Vec<Rank> = lacking.filter_map(MatchedRank::rank).collect();
    let any_matched = ranks.iter().any(|rank| rank.operations().any(|operation| operation.matched.is_some()));
    let message = format!(
        "Not all {most} steps were recorded on {}. Waiting and its causes are taken from the steps that all ranks have.",
        units::ranks(&lacking),
    );
    // If a rank has no marks at all, the steps of all are inferred.
    let are_marked = ranks.iter().all(|rank| !rank.trace.steps.is_empty());
    (any_matched && are_marked && !lacking.is_empty()).then(|| Warning::new(RanksCode::PartlyMatched, message))
}
