//! Who waits for whom, from each rank's oldest unfinished work.

use std::collections::{BTreeMap, BTreeSet};

use super::exchange::OtherSide;
use super::meeting::{Groups, Meeting};
use super::{Fault, Link, Mismatch, Reason, blocking};
use crate::model::Rank;
use crate::model::progress::{JobProgress, RankProgress, Signature, Work};

/// The ranks of a stuck group are in a few collectives; only the earliest can be at the root.
const MOST_MEETINGS: usize = 32;

#[derive(Default)]
pub struct Waits {
    pub chain: Vec<Link>,
    /// Ranks whose oldest work the other side has finished, with that work.
    pub stuck_alone: BTreeMap<Rank, Link>,
    /// Between a send and its receive.
    pub mismatches: Vec<Mismatch>,
}

fn link(rank: &RankProgress, work: &Work) -> Link {
    Link {
        waiters: vec![rank.rank],
        group: rank.groups[work.group].name.clone(),
        number: work.number,
        name: work.name.clone(),
        awaited: Vec::new(),
        reason: Reason::CannotTell,
        depth: None,
        charge: None,
    }
}

impl Waits {
    pub fn of(job: &JobProgress, groups: &Groups, absence_tells: bool) -> Self {
        let mut works: Vec<_> =
            job.ranks.iter().flat_map(|rank| blocking(rank).iter().map(move |work| (rank, work))).collect();
        works.sort_by_key(|(_, work)| work.is_comparable.then_some(work.number));
        let (mut waits, mut seen) = (Self::default(), vec![BTreeSet::new(); groups.all.len()]);
        for (rank, work) in works {
            let group = groups.index_of(rank, work.group);
            if !work.is_comparable {
                waits.add_exchange(rank, work, groups.other_side(rank, work), absence_tells);
            } else if seen[group].len() < MOST_MEETINGS && seen[group].insert(work.number) {
                let (meeting, own) = (groups.meeting(group, work), link(rank, work));
                if meeting.inside.is_empty() {
                    continue;
                }
                if meeting.was_left_behind(work) {
                    waits.stuck_alone.extend(meeting.inside.iter().map(|&rank| (rank, own.clone())));
                }
                for (awaited, reason, charge) in meeting.awaited(absence_tells) {
                    waits.chain.push(Link {
                        waiters: meeting.inside.clone(),
                        awaited: awaited.to_vec(),
                        reason,
                        charge,
                        ..own.clone()
                    });
                }
            }
        }
        waits
    }

    fn add_exchange(
        &mut self,
        rank: &RankProgress,
        work: &Work,
        other: Option<(Rank, OtherSide)>,
        absence_tells: bool,
    ) {
        let own = link(rank, work);
        let Some((peer, side)) = other else { return self.chain.push(own) };
        let (reason, charge) = match side {
            OtherSide::Unknown => (Reason::CannotTell, None),
            OtherSide::Missing => (Reason::NoRecord, absence_tells.then_some(Fault::NoRecord)),
            OtherSide::NotEnqueued => (Reason::NotEnqueued, Some(Fault::NeverEnqueued)),
            OtherSide::Behind => (Reason::StuckEarlier, None),
            OtherSide::Finished => {
                self.stuck_alone.extend((blocking(rank).len() == 1).then(|| (rank.rank, own.clone())));
                (Reason::Nobody, None)
            }
            OtherSide::Inside(their) => {
                if rank.rank < peer && work.elements.zip(their.elements).is_some_and(|(ours, theirs)| ours != theirs) {
                    let variant = |work: &Work, rank| {
                        (Signature { collective: work.collective, elements: work.elements, dtype: None }, vec![rank])
                    };
                    let variants = vec![variant(work, rank.rank), variant(their, peer)];
                    self.mismatches.push(Mismatch { group: own.group.clone(), number: work.number, variants });
                }
                (Reason::Nobody, None)
            }
        };
        let awaited = if reason == Reason::Nobody { Vec::new() } else { vec![peer] };
        self.chain.push(Link { awaited, reason, charge, ..own });
    }
}

impl Meeting {
    /// Most members have finished it, so those inside wait for nobody.
    fn was_left_behind(&self, work: &Work) -> bool {
        let unfinished = self.inside.len() + self.behind.len();
        let needed = if work.collective.waits_for_all() { unfinished <= self.finished.len() } else { unfinished == 1 };
        needed && !self.finished.is_empty() && self.absent.is_empty()
    }

    fn awaited(&self, absence_tells: bool) -> Vec<(&[Rank], Reason, Option<Fault>)> {
        // A missing record is blamed only for a wait that nothing else explains.
        let unexplained =
            [&self.absent, &self.behind, &self.finished, &self.unknown].iter().all(|ranks| ranks.is_empty());
        let blames_missing = absence_tells && unexplained && self.missing.len() <= self.inside.len();
        let mut awaited = vec![
            (&self.absent[..], Reason::NotEnqueued, Some(Fault::NeverEnqueued)),
            (&self.behind[..], Reason::StuckEarlier, None),
        ];
        if self.finished.is_empty() && self.absent.is_empty() {
            awaited.push((&self.missing, Reason::NoRecord, blames_missing.then_some(Fault::NoRecord)));
            awaited.push((&self.unknown, Reason::CannotTell, None));
        }
        awaited.retain(|(ranks, ..)| !ranks.is_empty());
        if awaited.is_empty() {
            awaited.push((&[], Reason::Nobody, None));
        }
        awaited
    }
}
