//! Process groups across ranks, and where each member stands with one collective.

use std::collections::BTreeMap;

use super::blocking;
use crate::model::progress::{GroupProgress, JobProgress, Memory, RankProgress, Work};
use crate::model::{Rank, SECOND};

/// Hosts' clocks are taken to agree this well.
const CLOCK_SLACK: i64 = SECOND;

pub struct Group<'a> {
    pub name: &'a str,
    /// In the group's own order, if `is_listed`.
    pub members: Vec<Rank>,
    pub is_listed: bool,
    pub views: BTreeMap<Rank, (usize, &'a GroupProgress)>,
}

pub struct Groups<'a> {
    job: &'a JobProgress,
    pub all: Vec<Group<'a>>,
    /// By rank and the index among its own groups.
    index: BTreeMap<(Rank, usize), usize>,
}

#[derive(Default)]
pub struct Meeting {
    pub inside: Vec<Rank>,
    /// Enqueued it, but are held by older work.
    pub behind: Vec<Rank>,
    pub finished: Vec<Rank>,
    pub absent: Vec<Rank>,
    pub missing: Vec<Rank>,
    pub unknown: Vec<Rank>,
}

impl<'a> Groups<'a> {
    pub fn of(job: &'a JobProgress) -> Self {
        let (mut groups, mut by_key) = (Self { job, all: Vec::new(), index: BTreeMap::new() }, BTreeMap::new());
        let views = job.ranks.iter().flat_map(|rank| &rank.groups);
        let lists: BTreeMap<_, _> =
            views.filter_map(|view| view.members.as_ref().map(|all| ((&view.name, all[0]), all))).collect();
        for rank in &job.ranks {
            for (own, view) in rank.groups.iter().enumerate() {
                // A rank lists a group only once it has a communicator for it; another may already.
                let mut namesakes = lists.range((&view.name, 0)..=(&view.name, Rank::MAX)).map(|(_, all)| *all);
                let listed = view.members.as_ref().or_else(|| namesakes.find(|all| all.contains(&rank.rank)));
                // Split groups can share a name; they are disjoint, so a first member tells them apart.
                let first = listed.filter(|_| !view.is_default).map(|members| members[0]);
                let index = *by_key.entry((&view.name, first)).or_insert(groups.all.len());
                if index == groups.all.len() {
                    let listed = listed.map(|members| members.to_vec());
                    let members = listed.or(view.is_default.then(|| (0..job.world).collect()));
                    let is_listed = members.is_some();
                    groups.all.push(Group {
                        name: &view.name,
                        members: members.unwrap_or_default(),
                        is_listed,
                        views: BTreeMap::new(),
                    });
                }
                let group = &mut groups.all[index];
                group.views.insert(rank.rank, (own, view));
                if !group.is_listed {
                    group.members.push(rank.rank);
                }
                groups.index.insert((rank.rank, own), index);
            }
        }
        groups
    }

    pub fn rank(&self, rank: Rank) -> Option<&'a RankProgress> {
        let ranks = &self.job.ranks;
        ranks.binary_search_by_key(&rank, |progress| progress.rank).ok().map(|index| &ranks[index])
    }

    pub fn index_of(&self, rank: &RankProgress, own: usize) -> usize {
        self.index[&(rank.rank, own)]
    }

    pub fn left_no_record(&self, rank: Rank) -> bool {
        self.job.unreadable.binary_search(&rank).is_err()
    }

    pub fn meeting(&self, group: usize, work: &Work) -> Meeting {
        let (group, mut meeting) = (&self.all[group], Meeting::default());
        let mut members: Vec<Rank> = group.members.iter().chain(group.views.keys()).copied().collect();
        members.sort_unstable();
        members.dedup();
        for member in members {
            let view = group.views.get(&member).and_then(|(own, view)| Some((*own, view.collectives?)));
            let list = match (self.rank(member), view) {
                (None, _) if self.left_no_record(member) => &mut meeting.missing,
                (Some(rank), None) if never_enqueued(rank, work) => &mut meeting.absent,
                (None, _) | (_, None) => &mut meeting.unknown,
                (_, Some((_, own))) if own.enqueued < work.number => &mut meeting.absent,
                (_, Some((_, own))) if own.finished >= Some(work.number) => &mut meeting.finished,
                (Some(rank), Some((own, counters))) => {
                    let is_this =
                        |other: &Work| other.is_comparable && (other.group, other.number) == (own, work.number);
                    match (blocking(rank).iter().any(is_this), counters.finished) {
                        (true, _) => &mut meeting.inside,
                        (false, Some(_)) => &mut meeting.behind,
                        (false, None) => &mut meeting.unknown,
                    }
                }
            };
            list.push(member);
        }
        meeting
    }

    /// Gloo retires a collective that failed like one that finished; only the counters show it.
    pub fn lagging(&self) -> Option<(String, Vec<Rank>)> {
        self.all.iter().find_map(|group| {
            let counters = group.views.iter().filter_map(|(rank, (_, view))| {
                view.collectives.filter(|own| own.finished.is_some()).map(|own| (*rank, own.enqueued))
            });
            let furthest = counters.clone().map(|counter| counter.1).max()?;
            let behind: Vec<Rank> = counters.filter(|counter| counter.1 < furthest).map(|counter| counter.0).collect();
            (!behind.is_empty() && !self.job.from_logs).then(|| (group.name.to_owned(), behind))
        })
    }
}

/// For a member whose record has no collective of the group: can it be that it only forgot?
fn never_enqueued(rank: &RankProgress, work: &Work) -> bool {
    let counters = &rank.unnamed_counters;
    let by_counters = counters.contains(&(work.number - 1))
        && !counters.iter().any(|count| (0..1000).contains(&(count - work.number)));
    match rank.memory {
        Memory::Everything => true,
        Memory::Since(oldest) => by_counters || work.created.is_some_and(|created| oldest + CLOCK_SLACK < created),
        Memory::Gaps => by_counters,
    }
}
