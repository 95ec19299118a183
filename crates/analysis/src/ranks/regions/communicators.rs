//! Tells whether collectives that name no communicator can all be the whole job's.
//!
//! Counting calls matches them only if they are. A wrong match can pass for a right one between
//! ranks whose clocks differ, and then hides the late rank. But all members leave a collective at about
//! the same time, so on any clocks the ends of a right match keep their distance from call to call.

use std::sync::Arc;

use foldhash::HashMap;
use hvd_model::Nanos;
use hvd_model::ranks::{Description, Operation, RankTrace, Runs};
use hvd_model::stats::{median, scaled};
use rayon::prelude::*;

use crate::thresholds::regions::{CALLS_IN_A_ROUND, ENDS_APART};

/// Says so if the calls are on several communicators, and then keeps them from being matched.
pub fn set_apart(traces: &mut [RankTrace]) -> bool {
    let rounds: Vec<Vec<Vec<&Operation>>> = traces.par_iter().map(rounds).collect();
    let Some((first, others)) = rounds.split_first() else { return false };
    let takes_no_part = |trace: &RankTrace| {
        !trace.operations.is_empty() && !trace.operations.iter().any(names_no_group) && !trace.recordings[0].is_cut
    };
    let leave_some_out = traces.iter().any(takes_no_part) && rounds.iter().flatten().any(|round| !round.is_empty());
    if !leave_some_out && !others.par_iter().any(|own| differ(first, own)) {
        return false;
    }

    for trace in traces {
        let mut replaced: HashMap<Arc<Description>, Arc<Description>> = HashMap::default();
        for operation in trace.operations.iter_mut().filter(|operation| names_no_group(operation)) {
            let unknown =
                || Arc::new(Description { has_unknown_members: true, ..Description::clone(&operation.description) });
            operation.description =
                Arc::clone(replaced.entry(Arc::clone(&operation.description)).or_insert_with(unknown));
        }
    }
    true
}

fn names_no_group(operation: &Operation) -> bool {
    let about = &operation.description;
    about.runs == Runs::InCaller && about.group.is_none() && !about.has_unknown_members
}

/// The calls of each step, or else runs of calls.
fn rounds(trace: &RankTrace) -> Vec<Vec<&Operation>> {
    let calls = trace.operations.iter().filter(|operation| names_no_group(operation));
    if trace.steps.is_empty() {
        return Vec::from_iter(calls).chunks_exact(CALLS_IN_A_ROUND).map(<[_]>::to_vec).collect();
    }

    let mut rounds = vec![Vec::new(); trace.steps.len()];
    let mut step_of = trace.step_finder();
    for call in calls {
        if let Some(step) = step_of(call.issued()) {
            rounds[step].push(call);
        }
    }
    rounds
}

fn differ(first: &[Vec<&Operation>], second: &[Vec<&Operation>]) -> bool {
    let is_same = |(a, b): &(&Vec<&Operation>, &Vec<&Operation>)| {
        a.len() == b.len() && a.iter().zip(*b).all(|(a, b)| a.description.collective == b.description.collective)
    };
    let shared = first.iter().zip(second);
    // The last round of a file that was cut may lack calls.
    if shared.clone().filter(|pair| !is_same(pair)).count() > 1 {
        return true;
    }

    let rounds: Vec<Vec<[&Operation; 2]>> = shared
        .filter(is_same)
        .map(|(a, b)| {
            let pairs = a.iter().zip(b).filter(|(a, _)| a.description.collective.waits_for_all());
            pairs.map(|(a, b)| [*a, *b]).collect()
        })
        .collect();
    let pairs = rounds.iter().flatten();
    let Some(usual) = median(&mut Vec::from_iter(pairs.clone().map(|[a, b]| b.end - a.end))) else { return false };

    // The ends of a long transfer may lie as far apart as it lasts.
    let distance = |[a, b]: &[&Operation; 2]| ((b.end - a.end - usual).abs() - a.duration().min(b.duration())).max(0);
    let apart = rounds.iter().filter_map(|round| round.iter().map(distance).max()).fold(0, Nanos::saturating_add);
    let length =
        pairs.clone().next_back().zip(pairs.clone().next()).map_or(0, |(last, first)| last[0].end - first[0].start);
    apart > scaled(length, ENDS_APART)
}
