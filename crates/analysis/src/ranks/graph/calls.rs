//! Links the ranks: the end of a call follows the start of each member that it needs.

use hvd_model::causes::TimeKind;
use hvd_model::stats::scaled;
use rayon::prelude::*;

use super::nodes::{Node, NodeId, Nodes, ORIGIN, RankNodes};
use crate::ranks::{MatchedGroup, MatchedJob};
use crate::thresholds::ranks::{JUST_AFTER, JUST_BEFORE, SHORTEST_UNSEEN_IDLE};

pub fn link(job: &MatchedJob, ranks: &[RankNodes], nodes: &mut Nodes) {
    let mut members: Vec<[NodeId; 2]> = Vec::new();
    for group in &job.groups {
        for position in 0..group.len() {
            members.clear();
            members
                .extend(group.members.iter().map(|own| ranks[own.trace].operations[own.operations[position] as usize]));
            link_call(job, group, position, &mut members, nodes);
        }
    }

    for (rank, places) in job.ranks.iter().zip(ranks) {
        for (operation, &[_, end]) in rank.operations().zip(&places.operations) {
            let transfer = nodes.time(end) - nodes.later(nodes.links[end as usize].after);
            // Where the clocks are off by more than the transfer, the shortest span still tells it.
            let transfer =
                if transfer < 0 { operation.matched.map_or(0, |matched| matched.transfer) } else { transfer };
            nodes.links[end as usize].work = transfer;
            nodes.own[end as usize] = transfer;
            if operation.matched.is_some() {
                nodes.kinds[end as usize] = TimeKind::Network;
            }
        }
    }
}

/// A GPU that stands idle for long with work launched, and goes on just as another rank's call ends, waited for
/// that call in a way that the trace does not show.
pub fn link_unseen_waits(ranks: &[RankNodes], nodes: &mut Nodes) {
    let idle_time = |nodes: &Nodes, id: NodeId| match nodes.node(id) {
        Node { kind: TimeKind::Host, .. } => 0,
        Node { own, .. } => nodes.links[id as usize].work - own,
    };
    let is_late =
        |&id: &NodeId| idle_time(nodes, id) >= SHORTEST_UNSEEN_IDLE && nodes.links[id as usize].after != [ORIGIN; 2];
    let late: Vec<NodeId> = (0..nodes.next_id()).into_par_iter().filter(is_late).collect();
    if late.is_empty() {
        return;
    }

    let mut ends: Vec<NodeId> = ranks.iter().flat_map(|rank| &rank.operations).map(|&[_, end]| end).collect();
    ends.sort_unstable_by_key(|&end| (nodes.time(end), end));
    for id in late {
        let goes_on = nodes.time(id) - nodes.node(id).own;
        let Some(&end) = ends[..ends.partition_point(|&end| nodes.time(end) <= goes_on)].last() else { continue };
        if goes_on - nodes.time(end) <= scaled(idle_time(nodes, id), JUST_AFTER) {
            also_follow(nodes, id, end);
            nodes.links[id as usize].work = nodes.time(id) - nodes.time(end);
        }
    }
}

/// `members` holds each one's start and end.
fn link_call(job: &MatchedJob, group: &MatchedGroup, position: usize, members: &mut [[NodeId; 2]], nodes: &mut Nodes) {
    if group.is_messages {
        let &mut [[send_start, send_end], [receive_start, receive_end]] = members else { return };
        also_follow(nodes, receive_end, send_start);
        // A small send can end before its receive begins.
        if nodes.time(receive_start) <= nodes.time(send_end) {
            also_follow(nodes, send_end, receive_start);
        }
        return;
    }

    members.sort_unstable_by_key(|&[start, _]| (nodes.time(start), start));
    let mut joined = ORIGIN;
    let arrivals = members.iter().map(|&[start, _]| {
        joined = nodes.join(joined, start);
        joined
    });
    let arrivals: Vec<NodeId> = arrivals.collect();

    // A broadcast or a reduce can end on some ranks before others have begun.
    let needs_all =
        group.at(&job.ranks, position).all(|(_, operation)| operation.description.collective.waits_for_all());
    for &[start, end] in &*members {
        // A long wait that seems to end just before another rank arrives shows only that their clocks differ.
        let doubt = scaled(nodes.time(end) - nodes.time(start), JUST_BEFORE);
        let needed = arrivals.partition_point(|&arrival| needs_all || nodes.time(arrival) <= nodes.time(end) + doubt);
        if let Some(&last) = arrivals[..needed].last() {
            also_follow(nodes, end, last);
        }
    }
}

fn also_follow(nodes: &mut Nodes, end: NodeId, start: NodeId) {
    nodes.links[end as usize].after[1] = nodes.join(nodes.links[end as usize].after[1], start);
}
