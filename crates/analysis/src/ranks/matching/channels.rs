//! Sorts operations into channels: a group's collectives, or the messages from one rank to another.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use hvd_model::labels::{Collective, Transport};
use hvd_model::ranks::{Description, Membership, RankTrace};
use hvd_model::{Nanos, Rank};

use crate::ranks::matched_rank::MatchedRank;

pub struct Channel {
    /// For people.
    pub name: String,
    pub members: Vec<Member>,
    /// How many members it should have.
    pub size: usize,
    pub is_messages: bool,
    /// Each of its ranks has a file.
    pub is_complete: bool,
    /// Its kernels need not be collectives of all its ranks, so nothing is wrong if they do not line up.
    pub is_doubtful: bool,
    /// Its calls name no group, though the job has several.
    pub may_mix_groups: bool,
}

/// Groups made by splitting can share a name, so their ranks are part of the key.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct GroupKey<'a> {
    name: Option<&'a str>,
    ranks: Option<Ranks<'a>>,
    size: Option<u32>,
    /// Libraries run side by side, in no common order.
    transport: Transport,
    /// Kernels that may be all-to-alls or batches of messages must not spoil the others' match.
    is_doubtful: bool,
}

/// A group's members share one list of thousands, which is then not compared with itself.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Ranks<'a>(&'a [Rank]);

impl Ord for Ranks<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        if std::ptr::eq(self.0, other.0) { Ordering::Equal } else { self.0.cmp(other.0) }
    }
}

impl PartialOrd for Ranks<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PairKey<'a> {
    group: Option<&'a str>,
    sender: Rank,
    receiver: Rank,
}

#[derive(Default)]
struct Sorter<'a> {
    groups: BTreeMap<GroupKey<'a>, Vec<Member>>,
    pairs: BTreeMap<PairKey<'a>, [Option<Member>; 2]>,
}

pub fn of(ranks: &[MatchedRank], world: Option<u32>) -> Vec<Channel> {
    let mut sorter = Sorter::default();
    for (trace, rank) in ranks.iter().enumerate() {
        sorter.add_rank(trace, rank);
    }

    let present: BTreeSet<Rank> = ranks.iter().filter_map(MatchedRank::rank).collect();
    let has_several_groups = ranks.iter().any(|rank| rank.trace.membership.group_count > Some(1));
    let mut channels = Vec::new();
    for (key, members) in sorter.groups {
        let size = key.ranks.map(|Ranks(ranks)| ranks.len() as u32).or(key.size).or(world);
        let is_complete = match key.ranks {
            Some(Ranks(ranks)) => ranks.iter().all(|rank| present.contains(rank)),
            None => size == Some(members.len() as u32) || world == Some(present.len() as u32),
        };
        let name = key.name.map_or("calls that name no group".to_owned(), |name| format!("group {name}"));
        if size != Some(1) {
            let size = size.unwrap_or(0) as usize;
            channels.push(Channel {
                name,
                members,
                size,
                is_messages: false,
                is_complete,
                is_doubtful: key.is_doubtful,
                may_mix_groups: key.name.is_none() && has_several_groups,
            });
        }
    }
    channels.extend(sorter.pairs.into_iter().map(|(PairKey { sender, receiver, .. }, sides)| Channel {
        name: format!("messages from rank {sender} to rank {receiver}"),
        members: sides.into_iter().flatten().collect(),
        size: 2,
        is_messages: true,
        is_complete: present.contains(&sender) && present.contains(&receiver),
        is_doubtful: false,
        may_mix_groups: false,
    }));
    channels
}

impl<'a> Sorter<'a> {
    fn add_rank(&mut self, trace: usize, rank: &'a MatchedRank) {
        let Some(own_rank) = rank.rank() else { return };
        let membership = &rank.trace.membership;

        let mut in_order: Vec<u32> = (0..rank.trace.operations.len() as u32).collect();
        in_order.sort_by_key(|&index| call_order(&rank.trace, index));

        // A job repeats a few descriptions, so a group is looked up once for each.
        let mut by_description: HashMap<*const Description, (&Description, Vec<u32>)> = HashMap::default();
        for index in in_order {
            let operation = &rank.trace.operations[index as usize];
            let about = &*operation.description;
            if !about.messages.is_empty() {
                self.add_messages(trace, own_rank, index, about, membership);
            } else if is_collective(about) && (about.is_named_by_caller || !operation.is_left_over) {
                by_description.entry(Arc::as_ptr(&operation.description)).or_insert((about, Vec::new())).1.push(index);
            }
        }

        let mut by_group: BTreeMap<GroupKey, Vec<u32>> = BTreeMap::new();
        for (about, operations) in by_description.into_values() {
            let key = GroupKey {
                name: about.group.as_deref(),
                ranks: membership.members(about).map(Ranks),
                size: about.group_size,
                transport: about.transport,
                is_doubtful: is_doubtful(about),
            };
            by_group.entry(key).or_default().extend(operations);
        }
        for (key, mut operations) in by_group {
            operations.sort_by_key(|&index| call_order(&rank.trace, index));
            self.groups.entry(key).or_default().push(Member { trace, operations, message_bytes: Vec::new() });
        }
    }

    fn add_messages(&mut self, trace: usize, own: Rank, index: u32, about: &'a Description, membership: &Membership) {
        for message in &about.messages {
            let Some(peer) = membership.peer(about, message).filter(|&peer| peer != own) else { continue };

            let (sender, receiver) = if message.is_send { (own, peer) } else { (peer, own) };
            let sides = self.pairs.entry(PairKey { group: about.group.as_deref(), sender, receiver }).or_default();
            let empty = Member { trace, operations: Vec::new(), message_bytes: Vec::new() };
            let member = sides[usize::from(!message.is_send)].get_or_insert(empty);
            member.operations.push(index);
            member.message_bytes.push(message.bytes);
        }
    }
}

/// Kernels on different streams can start, or be stamped, in another order than they were called.
fn call_order(trace: &RankTrace, index: u32) -> (Nanos, u32) {
    let operation = &trace.operations[index as usize];
    (trace.queued(operation.launched, operation.start, operation.is_left_over), index)
}

fn is_doubtful(about: &Description) -> bool {
    matches!(about.collective, Collective::SendRecv | Collective::Other)
}

/// A batch of unknown sends and receives in a named group is no collective of the group.
fn is_collective(about: &Description) -> bool {
    let is_batch = about.group.is_some() && is_doubtful(about);
    !about.collective.is_point_to_point() && !is_batch && !about.has_unknown_members
}

pub struct Member {
    /// Index among the job's ranks.
    pub trace: usize,
    /// Indices of its operations; the same position is the same call on every member.
    pub operations: Vec<u32>,
    /// Beside those: the size of each message.
    pub message_bytes: Vec<Option<u64>>,
}
