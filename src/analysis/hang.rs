//! Follows the waits between ranks, across groups, to the ranks at their root.

mod exchange;
mod meeting;
mod mismatch;
mod waits;

use std::collections::{BTreeMap, BTreeSet};

use meeting::Groups;
pub use mismatch::Mismatch;
use waits::Waits;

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
    /// Ranks that wait for each other in a circle.
    pub deadlocked: Vec<Rank>,
    pub without_record: Vec<Rank>,
    /// A group, and the members that have enqueued less than others have finished.
    pub lagging: Option<(String, Vec<Rank>)>,
}

/// A rank goes on after a send, so it is held by its oldest work that is none, with the rest of
/// that work's batch and the sends before it.
fn blocking(rank: &RankProgress) -> &[Work] {
    let sends = rank.unfinished.iter().take_while(|work| work.collective == Collective::Send).count();
    let Some(first) = rank.unfinished.get(sends) else { return &rank.unfinished };
    let in_batch =
        |work: &&Work| first.peer.and(work.peer).is_some() && (work.group, work.number) == (first.group, first.number);
    &rank.unfinished[..=sends + rank.unfinished[sends + 1..].iter().take_while(in_batch).count()]
}

pub fn diagnose(job: &JobProgress) -> Hang {
    let groups = Groups::of(job);
    let without_record: Vec<Rank> =
        (0..job.world).filter(|&rank| groups.rank(rank).is_none() && groups.left_no_record(rank)).collect();
    // Where many records are missing they were not collected, and that is no rank's fault.
    let (missing, world) = (without_record.len(), job.world as usize);
    let absence_tells =
        if job.from_logs { missing * 4 <= world && !job.is_cut } else { missing * 2 < world || missing == 1 };
    let Waits { mut chain, stuck_alone, mut mismatches } = Waits::of(job, &groups, absence_tells);
    mismatches.extend(mismatch::find(&groups));
    // The wait of the most ranks is the best witness.
    chain.sort_by_key(|link| std::cmp::Reverse(link.waiters.len()));
    let culprits = culprits(&groups, &chain, &stuck_alone, &mismatches);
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
    let deadlocked = if state == JobState::Pending { deadlocked(&chain, waiters.clone()) } else { Vec::new() };
    let roots =
        chain.iter().flat_map(|link| &link.awaited).chain(stuck_alone.keys()).filter(|rank| !waiters.contains(rank));
    let waiting_for: BTreeSet<Rank> =
        roots.chain(&deadlocked).chain(lagging.iter().flat_map(|lagging| &lagging.1)).copied().collect();
    Hang {
        state,
        waiting_for: waiting_for.into_iter().collect(),
        deadlocked,
        culprits,
        chain,
        mismatches,
        without_record,
        lagging,
    }
}

fn culprits(
    groups: &Groups,
    chain: &[Link],
    stuck_alone: &BTreeMap<Rank, Link>,
    mismatches: &[Mismatch],
) -> BTreeMap<Rank, Culprit> {
    let mut culprits = BTreeMap::new();
    for mismatch in mismatches {
        let culprit = || Culprit {
            fault: Fault::Differs,
            group: mismatch.group.clone(),
            number: mismatch.number,
            name: String::new(),
        };
        culprits.extend(mismatch.minority().into_iter().map(|rank| (rank, culprit())));
    }
    // A mismatch explains whatever else its ranks seem to do.
    let explained: BTreeSet<Rank> =
        mismatches.iter().flat_map(|one| &one.variants).flat_map(|variant| variant.1.clone()).collect();
    for link in chain.iter().filter(|link| !explained.contains(&link.waiters[0])) {
        for &rank in link.awaited.iter().filter(|rank| !explained.contains(rank)) {
            let is_idle = groups.rank(rank).is_none_or(|rank| rank.unfinished.is_empty());
            let alone = stuck_alone.get(&rank).map(|own| (Fault::StuckAlone, own));
            if let Some((fault, work)) = link.charge.filter(|_| is_idle).map(|fault| (fault, link)).or(alone) {
                let (group, name) = (work.group.clone(), work.name.clone());
                culprits.entry(rank).or_insert(Culprit { fault, group, number: work.number, name });
            }
        }
    }
    // A record may just not have been collected, so it is blamed only for want of anything better.
    if culprits.values().any(|culprit| culprit.fault != Fault::NoRecord) {
        culprits.retain(|_, culprit| culprit.fault != Fault::NoRecord);
    }
    culprits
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

/// Drops ranks that wait for none of the rest, or that none of the rest waits for.
fn deadlocked(chain: &[Link], mut waiting: BTreeSet<Rank>) -> Vec<Rank> {
    loop {
        let proven = chain.iter().filter(|link| matches!(link.reason, Reason::NotEnqueued | Reason::StuckEarlier));
        let among = |ranks: &[Rank]| ranks.iter().copied().filter(|rank| waiting.contains(rank)).collect::<Vec<_>>();
        let links: Vec<_> = proven.map(|link| (among(&link.waiters), among(&link.awaited))).collect();
        let held = links.iter().filter(|(waiters, awaited)| !waiters.is_empty() && !awaited.is_empty());
        let awaited: BTreeSet<&Rank> = held.clone().flat_map(|link| &link.1).collect();
        let still: BTreeSet<Rank> =
            held.flat_map(|link| &link.0).filter(|rank| awaited.contains(rank)).copied().collect();
        if still.len() == waiting.len() {
            return still.into_iter().collect();
        }
        waiting = still;
    }
}
