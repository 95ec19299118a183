//! Follows the waits between ranks, across groups, to the ranks at their root.

mod meeting;
mod mismatch;

use std::collections::{BTreeMap, BTreeSet};

use meeting::{Groups, Meeting};
pub use mismatch::Mismatch;

use crate::model::Rank;
use crate::model::labels::Collective;
use crate::model::progress::{JobProgress, JobState, RankProgress, Work};

/// Why ranks are waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    NotEnqueued,
    StuckEarlier,
    NoRecord,
    CannotTell,
    /// Every member is inside.
    Nobody,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    NeverEnqueued,
    StuckAlone,
    NoRecord,
    Differs,
}

/// Some ranks are in one piece of work, and wait there for others.
#[derive(Clone)]
pub struct Link {
    pub waiters: Vec<Rank>,
    pub group: String,
    pub number: i64,
    pub name: String,
    pub awaited: Vec<Rank>,
    pub reason: Reason,
    /// 0 for a culprit's own work, 1 for a wait for a culprit, and so on.
    pub depth: Option<u32>,
    /// What it proves against an awaited rank that waits for nobody.
    charge: Option<Fault>,
}

pub struct Culprit {
    pub fault: Fault,
    /// The work that shows it.
    pub group: String,
    pub number: i64,
    pub name: String,
}

pub struct Hang {
    pub state: JobState,
    pub culprits: BTreeMap<Rank, Culprit>,
    pub waiting_for: Vec<Rank>,
    /// Nearest to the culprits first.
    pub chain: Vec<Link>,
    pub mismatches: Vec<Mismatch>,
    /// Ranks that wait for each other in a circle, or behind one.
    pub deadlocked: Vec<Rank>,
    pub without_record: Vec<Rank>,
    /// A group, and the members that have enqueued less than others have finished.
    pub lagging: Option<(String, Vec<Rank>)>,
}

/// A rank goes on after a send, so it is held by its oldest work that is none, and those before.
fn blocking(rank: &RankProgress) -> &[Work] {
    let sends = rank.unfinished.iter().take_while(|work| work.collective == Collective::Send).count();
    &rank.unfinished[..rank.unfinished.len().min(sends + 1)]
}

pub fn diagnose(job: &JobProgress) -> Hang {
    let groups = Groups::of(job);
    let has_none = |rank: &Rank| groups.rank(*rank).is_none() && job.unreadable.binary_search(rank).is_err();
    let without_record: Vec<Rank> = (0..job.world).filter(has_none).collect();
    // Where many records are missing they were not collected, and that is no rank's fault.
    let absence_tells = without_record.len() * if job.from_logs { 4 } else { 2 } <= job.world as usize;

    let (mut chain, mut seen, mut stuck_alone) = (Vec::new(), BTreeSet::new(), BTreeMap::new());
    for rank in &job.ranks {
        for work in blocking(rank) {
            let (group, name) = (groups.index_of(rank, work.group), &rank.groups[work.group].name);
            let link = |waiters: &[Rank], awaited: &[Rank], reason, charge| Link {
                waiters: waiters.to_vec(),
                group: name.clone(),
                number: work.number,
                name: work.name.clone(),
                awaited: awaited.to_vec(),
                reason,
                depth: None,
                charge,
            };
            if !work.is_comparable {
                let (peer, reason) = groups.peer_of(rank, work);
                let charge = match reason {
                    Reason::NotEnqueued => Some(Fault::NeverEnqueued),
                    Reason::NoRecord if absence_tells => Some(Fault::NoRecord),
                    _ => None,
                };
                chain.push(link(&[rank.rank], peer.as_slice(), reason, charge));
            } else if seen.insert((group, work.number)) {
                let meeting = groups.meeting(group, work);
                if meeting.was_left_behind(work) {
                    stuck_alone.extend(meeting.inside.iter().map(|&rank| (rank, link(&[], &[], Reason::Nobody, None))));
                }
                let awaited = meeting.awaited(absence_tells).into_iter();
                chain.extend(awaited.map(|(ranks, reason, charge)| link(&meeting.inside, ranks, reason, charge)));
            }
        }
    }

    // The wait of the most ranks is the best witness.
    chain.sort_by_key(|link| std::cmp::Reverse(link.waiters.len()));
    let mismatches = mismatch::find(&groups);
    let mut culprits = BTreeMap::new();
    for mismatch in &mismatches {
        let culprit = |&rank: &Rank| {
            let (group, number) = (mismatch.group.clone(), mismatch.number);
            (rank, Culprit { fault: Fault::Differs, group, number, name: String::new() })
        };
        culprits.extend(mismatch.minority().iter().map(culprit));
    }
    for link in chain.iter().filter(|_| mismatches.is_empty()) {
        for &rank in &link.awaited {
            let is_idle = groups.rank(rank).is_none_or(|rank| rank.unfinished.is_empty());
            let alone = stuck_alone.get(&rank).map(|own| (Fault::StuckAlone, own));
            if let Some((fault, work)) = link.charge.filter(|_| is_idle).map(|fault| (fault, link)).or(alone) {
                let (group, name) = (work.group.clone(), work.name.clone());
                culprits.entry(rank).or_insert(Culprit { fault, group, number: work.number, name });
            }
        }
    }
    order_by_distance(&mut chain, culprits.keys().copied().collect());

    let lagging = groups.lagging().filter(|_| chain.is_empty());
    let state = match () {
        () if !mismatches.is_empty() => JobState::Mismatch,
        () if !culprits.is_empty() => JobState::Hung,
        () if !chain.is_empty() || lagging.is_some() => JobState::Pending,
        () => JobState::Complete,
    };
    let waiters: BTreeSet<Rank> =
        chain.iter().filter(|link| !link.awaited.is_empty()).flat_map(|link| link.waiters.clone()).collect();
    let roots = chain.iter().flat_map(|link| &link.awaited).filter(|rank| !waiters.contains(rank));
    let waiting_for: BTreeSet<Rank> = roots.chain(lagging.iter().flat_map(|lagging| &lagging.1)).copied().collect();
    Hang {
        state,
        waiting_for: waiting_for.into_iter().collect(),
        deadlocked: if state == JobState::Pending { deadlocked(&chain, waiters) } else { Vec::new() },
        culprits,
        chain,
        mismatches,
        without_record,
        lagging,
    }
}

fn order_by_distance(chain: &mut [Link], mut reached: BTreeSet<Rank>) {
    let is_culprits_own = |link: &&mut Link| link.waiters.iter().all(|rank| reached.contains(rank));
    chain.iter_mut().filter(is_culprits_own).for_each(|link| link.depth = Some(0));
    for depth in 1.. {
        let mut next: Vec<Rank> = Vec::new();
        for link in chain.iter_mut().filter(|link| link.depth.is_none()) {
            if link.awaited.iter().any(|rank| reached.contains(rank)) {
                link.depth = Some(depth);
                next.extend(&link.waiters);
            }
        }
        if next.is_empty() {
            break;
        }
        reached.extend(next);
    }
    chain.sort_by_key(|link| link.depth.unwrap_or(u32::MAX));
}

/// Drops ranks whose waits end somewhere, until only those remain whose waits never do.
fn deadlocked(chain: &[Link], mut waiting: BTreeSet<Rank>) -> Vec<Rank> {
    loop {
        let proven = chain.iter().filter(|link| matches!(link.reason, Reason::NotEnqueued | Reason::StuckEarlier));
        let held = proven.filter(|link| link.awaited.iter().any(|rank| waiting.contains(rank)));
        let still: BTreeSet<Rank> =
            held.flat_map(|link| &link.waiters).filter(|rank| waiting.contains(rank)).copied().collect();
        if still.len() == waiting.len() {
            return still.into_iter().collect();
        }
        waiting = still;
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
