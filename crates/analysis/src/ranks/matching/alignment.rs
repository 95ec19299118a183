//! Lines up two ranks' calls in one channel, profiling cycle by profiling cycle.
//!
//! Sequence numbers are used where the trace has them, then the marks of the steps, and then the
//! order alone. Recordings may begin and end at different calls; what they share is paired.

use std::ops::Range;

use foldhash::HashMap;
use hvd_model::labels::Collective;
use hvd_model::ranks::{Operation, RankTrace};
use hvd_model::{Nanos, Rank};

use super::channels::Member;
use super::fit::{Fit, Pair, Rules};
use crate::ranks::matched_rank::MatchedRank;
use crate::thresholds::ranks::{
    DECISIVELY_TIGHTER, FEWEST_PAIRS, FEWEST_PAIRS_FOR_A_SHIFT, LARGEST_LIKELY_OFFSET, LEAST_PAIRED, TIGHTER,
};

/// Without marks, one recording is taken to begin at most this many calls away from where the
/// counts or the hosts' clocks put it.
const SEARCH_REACH: isize = 24;
/// A candidate is judged on this many of its pairs.
const SAMPLE: usize = 200;

/// Positions among the first and the second rank's calls.
type Pairs = Vec<(u32, u32)>;

pub struct Aligned {
    pub recordings: [usize; 2],
    pub pairs: Pairs,
    pub fit: Fit,
}

/// One rank's calls in a channel.
pub struct Side<'a> {
    rank: Rank,
    origin: Nanos,
    trace: &'a RankTrace,
    calls: Vec<&'a Operation>,
    /// Beside the calls: the numbers of their steps.
    steps: Vec<Option<u64>>,
    message_bytes: &'a [Option<u64>],
    cycles: Vec<Cycle>,
}

struct Cycle {
    recording: usize,
    positions: Range<u32>,
    /// Its first and last step.
    steps: Option<(u64, u64)>,
    /// By its host's clock.
    start: Nanos,
}

impl<'a> Side<'a> {
    pub fn of(rank: &'a MatchedRank, member: &'a Member) -> Self {
        let trace = &rank.trace;
        let calls: Vec<&Operation> = member.operations.iter().map(|&index| &trace.operations[index as usize]).collect();

        let mut step_of = trace.step_finder();
        let steps: Vec<Option<u64>> = calls.iter().map(|call| trace.steps[step_of(call.issued())?].number).collect();

        let mut cycles: Vec<Cycle> = Vec::new();
        for own in calls.chunk_by(|a, b| trace.recording_at(a.start) == trace.recording_at(b.start)) {
            let first = cycles.last().map_or(0, |before| before.positions.end);
            let steps = steps[first as usize..][..own.len()].iter().flatten().copied();
            cycles.push(Cycle {
                recording: trace.recording_at(own[0].start),
                positions: first..first + own.len() as u32,
                steps: steps.clone().min().zip(steps.max()),
                start: trace.origin.saturating_add(own[0].start),
            });
        }
        Self {
            rank: rank.rank().unwrap_or(0),
            origin: trace.origin,
            trace,
            calls,
            steps,
            message_bytes: &member.message_bytes,
            cycles,
        }
    }

    fn call(&self, position: u32) -> &Operation {
        self.calls[position as usize]
    }

    fn step(&self, position: u32) -> Option<u64> {
        self.steps[position as usize]
    }

    fn time(&self, position: u32) -> (Nanos, Nanos) {
        let call = self.call(position);
        (self.origin.saturating_add(call.start), self.origin.saturating_add(call.end))
    }
}

pub fn align(first: &Side, second: &Side, is_messages: bool) -> Result<Vec<Aligned>, String> {
    let hosts = [first, second].map(|side| side.trace.membership.host.as_deref());
    let rules = Rules {
        is_messages,
        runs_on_host: first.calls.iter().any(|call| call.runs_on_host()),
        is_one_host: hosts[0].is_some() && hosts[0] == hosts[1],
    };
    let mut aligned = Vec::new();
    for (theirs, ours) in partner_cycles(&first.cycles, &second.cycles) {
        let lists = Lists { first, second, positions: [theirs.positions.clone(), ours.positions.clone()], rules };
        let (pairs, fit) = lists.align()?;
        aligned.push(Aligned { recordings: [theirs.recording, ours.recording], pairs, fit });
    }

    if aligned.is_empty() {
        return Err(format!("ranks {} and {} recorded different steps", first.rank, second.rank));
    }
    Ok(aligned)
}

/// Cycles belong together if they share a step. Where steps are counted anew or not at all, order and time decide.
fn partner_cycles<'a>(first: &'a [Cycle], second: &'a [Cycle]) -> Vec<(&'a Cycle, &'a Cycle)> {
    let share_a_step = |a: &Cycle, b: &Cycle| a.steps.zip(b.steps).is_none_or(|(a, b)| a.0 <= b.1 && b.0 <= a.1);
    if first.len() == second.len() && first.iter().zip(second).all(|(a, b)| share_a_step(a, b)) {
        return first.iter().zip(second).collect();
    }

    let nearest = |own: &Cycle, others: &'a [Cycle]| {
        others.iter().filter(|other| share_a_step(own, other)).min_by_key(|other| other.start.abs_diff(own.start))
    };
    let partners = second.iter().filter_map(|ours| Some((nearest(ours, first)?, ours)));
    partners
        .filter(|(theirs, ours)| nearest(theirs, second).is_some_and(|back| back.recording == ours.recording))
        .collect()
}

/// Two ranks' calls in one cycle.
struct Lists<'a> {
    first: &'a Side<'a>,
    second: &'a Side<'a>,
    positions: [Range<u32>; 2],
    rules: Rules,
}

impl Lists<'_> {
    fn align(&self) -> Result<(Pairs, Fit), String> {
        if let Some(pairs) = self.by_sequence_numbers() {
            return self.checked(pairs);
        }
        let Some((even, uneven)) = self.by_steps() else { return self.by_order() };

        match self.checked(even) {
            Ok((mut pairs, fit)) => {
                if let Some(shifted) = self.a_step_apart(&pairs, &fit) {
                    return self.unless_of_two_jobs(shifted);
                }
                pairs.extend(uneven.iter().flat_map(|step| self.shared_part(step, &fit)));
                pairs.sort_unstable();
                Ok((pairs, fit))
            }
            // The two ends of a call may lie in different steps, but not those of all calls.
            Err(reason) => match self.by_order() {
                Ok((pairs, fit)) if pairs.iter().all(|&(a, b)| self.first.step(a) != self.second.step(b)) => {
                    self.unless_of_two_jobs((pairs, fit))
                }
                outcome => outcome.map_err(|_| reason),
            },
        }
    }

    /// A match against the numbers of the steps stands only where the hosts' clocks roughly bear it out.
    fn unless_of_two_jobs(&self, (pairs, fit): (Pairs, Fit)) -> Result<(Pairs, Fit), String> {
        if fit.typical.saturating_abs() <= LARGEST_LIKELY_OFFSET {
            return Ok((pairs, fit));
        }
        Err(format!("the steps of rank {} seem shifted against those of rank {}", self.second.rank, self.first.rank))
    }

    fn checked(&self, pairs: Pairs) -> Result<(Pairs, Fit), String> {
        let ranks = format!("ranks {} and {}", self.first.rank, self.second.rank);
        if let Some((position, _)) = pairs.iter().find(|&&pair| !self.is_same_call(pair)) {
            return Err(format!("call {} differs in op or size between {ranks}", position + 1));
        }
        match self.fit(&pairs) {
            Some(fit) if fit.is_refuted() => Err(format!("their times do not fit together on {ranks}")),
            Some(fit) => Ok((pairs, fit)),
            None => Err(format!("{ranks} have no call in common")),
        }
    }

    fn is_same_call(&self, (a, b): (u32, u32)) -> bool {
        if self.rules.is_messages {
            let sizes = self.first.message_bytes[a as usize].zip(self.second.message_bytes[b as usize]);
            return sizes.is_none_or(|(sent, received)| sent == received);
        }

        let (a, b) = (&*self.first.call(a).description, &*self.second.call(b).description);
        // Two worker threads may take up neighbouring collectives in either order.
        let must_agree = a.collective == Collective::AllReduce && !self.rules.runs_on_host;
        let same_size = a.input_elements.zip(b.input_elements).is_none_or(|(a, b)| a == b);
        let same_dtype = a.dtype.zip(b.dtype).is_none_or(|(a, b)| a == b);
        a.collective == b.collective
            && (a.is_named_by_caller || a.name == b.name)
            && (!must_agree || same_size && same_dtype)
    }

    fn times(&self, (a, b): (u32, u32)) -> Pair {
        [self.first.time(a), self.second.time(b)]
    }

    /// The root of a broadcast or a reduce need not wait, so those tell nothing where there are others.
    fn tells_of_clocks(&self, (a, _): (u32, u32)) -> bool {
        use Collective::{Broadcast, Gather, Reduce, Scatter};
        self.rules.is_messages
            || !matches!(self.first.call(a).description.collective, Broadcast | Reduce | Gather | Scatter)
    }

    fn fit(&self, pairs: &[(u32, u32)]) -> Option<Fit> {
        let any_tells = pairs.iter().any(|&pair| self.tells_of_clocks(pair));
        let telling = pairs.iter().filter(|&&pair| !any_tells || self.tells_of_clocks(pair));
        let times: Vec<Pair> = telling.map(|&pair| self.times(pair)).collect();
        let mut fit = Fit::of(&times, self.rules)?;
        if !any_tells {
            // They bound nothing, and only their ends hint at the clocks.
            fit.tolerance = fit.tolerance.max(fit.least.saturating_sub(fit.most)).min(Nanos::MAX / 4);
            // On the host a root is done when it has written to its sockets, and a receiver when its thread is woken.
            fit.sets_clocks = !self.rules.runs_on_host;
        }
        Some(fit)
    }

    fn by_sequence_numbers(&self) -> Option<Pairs> {
        // Messages are numbered within their group, and not for each pair of ranks.
        if self.rules.is_messages {
            return None;
        }
        let [first, second] = self.positions.clone();
        let numbered: HashMap<i64, u32> =
            second.map(|b| Some((self.second.call(b).sequence?, b))).collect::<Option<_>>()?;
        let numbers: Vec<(i64, u32)> = first.map(|a| Some((self.first.call(a).sequence?, a))).collect::<Option<_>>()?;

        let are_distinct = numbered.len() == self.positions[1].len();
        are_distinct.then(|| numbers.iter().filter_map(|(number, a)| Some((*a, *numbered.get(number)?))).collect())
    }

    /// The pairs of the steps in which both have equally many calls, and the calls of the other shared steps.
    fn by_steps(&self) -> Option<(Pairs, Vec<[Vec<u32>; 2]>)> {
        let [first, second] = [(self.first, 0), (self.second, 1)].map(|(side, index)| {
            let mut positions: Vec<u32> = self.positions[index].clone().collect();
            positions.sort_by_key(|&position| side.step(position));
            positions
        });
        let mut others = second.chunk_by(|&a, &b| self.second.step(a) == self.second.step(b)).peekable();

        let mut even = Vec::new();
        let mut uneven = Vec::new();
        for own in first.chunk_by(|&a, &b| self.first.step(a) == self.first.step(b)) {
            let step = self.first.step(own[0]);
            while others.next_if(|other| self.second.step(other[0]) < step).is_some() {}
            match others.next_if(|other| self.second.step(other[0]) == step) {
                Some(other) if step.is_some() && own.len() == other.len() => {
                    even.extend(own.iter().copied().zip(other.iter().copied()));
                }
                Some(other) => uneven.push([own.to_vec(), other.to_vec()]),
                None => {}
            }
        }
        even.sort_unstable();
        (!even.is_empty()).then_some((even, uneven))
    }

    /// A step that one recording holds only in part lacks its first calls or its last.
    fn shared_part(&self, [first, second]: &[Vec<u32>; 2], fit: &Fit) -> Pairs {
        let from_start: Pairs = first.iter().copied().zip(second.iter().copied()).collect();
        let from_end: Pairs = first.iter().copied().rev().zip(second.iter().copied().rev()).collect();
        let fits = |pairs: &Pairs| {
            pairs
                .iter()
                .all(|&pair| self.is_same_call(pair) && (fit.admits(self.times(pair)) || !self.tells_of_clocks(pair)))
        };
        let distance = |pairs: &Pairs| self.fit(pairs).map(|own| own.typical.abs_diff(fit.typical));
        [from_start, from_end].into_iter().filter(fits).min_by_key(distance).unwrap_or_default()
    }

    /// Steps resemble each other, so a rank that counts them differently can look like one whose clock is off.
    /// Returns the match a step apart if that is the better one.
    fn a_step_apart(&self, pairs: &[(u32, u32)], fit: &Fit) -> Option<(Pairs, Fit)> {
        let step_of = |&(a, _): &(u32, u32)| self.first.step(a);
        let per_step = pairs.iter().filter(|pair| step_of(pair) == step_of(&pairs[0])).count();
        // A receive may well begin long after its send has ended.
        let keeps_host_clocks = if self.rules.is_messages { fit.most >= -fit.tolerance } else { fit.allows(0) };
        if keeps_host_clocks || pairs.len() < per_step + FEWEST_PAIRS_FOR_A_SHIFT {
            return None;
        }

        // On a shared GPU, ends can keep together better a step apart. That counts only against files that may be of two jobs.
        let are_far_apart = fit.typical.saturating_abs() > LARGEST_LIKELY_OFFSET;
        let (early, late) = (&pairs[..pairs.len() - per_step], &pairs[per_step..]);
        // The shifted match lacks a step at one end, and that step alone must not decide.
        let parts: Vec<Fit> = [early, late].iter().filter_map(|part| self.fit(part)).collect();
        let is_better = |rival: &Fit| {
            let is_tighter = parts.iter().all(|own| rival.is_tighter_than(own, DECISIVELY_TIGHTER));
            let is_roomier = parts.iter().all(|own| rival.is_roomier_than(own));
            let fits_better = !self.rules.is_messages && (is_roomier || is_tighter && are_far_apart);
            fits_better || rival.allows(0) && !fit.is_tighter_than(rival, TIGHTER)
        };

        let rivals = [(early, late), (late, early)].into_iter().filter_map(|(theirs, ours)| {
            self.checked(theirs.iter().zip(ours).map(|(theirs, ours)| (theirs.0, ours.1)).collect()).ok()
        });
        rivals.filter(|(_, rival)| is_better(rival)).max_by_key(|(_, rival)| (rival.allows(0), rival.room()))
    }

    /// The pairs if the second rank's first call is the first rank's call number `shift`.
    fn shifted_pairs(&self, shift: isize) -> impl ExactSizeIterator<Item = (u32, u32)> + use<> {
        let [first, second] = self.positions.clone();
        first.skip(shift.max(0) as usize).zip(second.skip((-shift).max(0) as usize))
    }

    fn by_order(&self) -> Result<(Pairs, Fit), String> {
        let [first, second] = self.positions.clone().map(|positions| positions.len());
        let counts = format!("rank {} has {first} and rank {} has {second}", self.first.rank, self.second.rank);
        let straight = if first == second { self.checked(self.shifted_pairs(0).collect()) } else { Err(counts) };
        if straight.as_ref().is_ok_and(|(_, fit)| fit.allows(0)) {
            return straight;
        }

        let candidates: Vec<(isize, Fit)> = self.shifts().into_iter().filter_map(|shift| self.tried(shift)).collect();
        let on_host_clocks = candidates.iter().filter(|(_, fit)| fit.allows(0));
        let on_host_clocks = on_host_clocks
            .min_by_key(|(_, fit)| fit.typical.unsigned_abs())
            .filter(|(_, best)| !candidates.iter().any(|(_, fit)| fit.is_tighter_than(best, DECISIVELY_TIGHTER)));
        let clearly_tightest = candidates.iter().find(|(shift, best)| {
            candidates.iter().all(|(other, fit)| other == shift || best.is_tighter_than(fit, TIGHTER))
        });
        match on_host_clocks.or(clearly_tightest) {
            Some(&(shift, _)) => self.checked(self.shifted_pairs(shift).collect()),
            None => straight,
        }
    }

    fn shifts(&self) -> Vec<isize> {
        let [first, second] = &self.positions;
        let ended_before = |side: &Side, positions: &Range<u32>, time: Nanos| {
            positions.clone().take_while(|&position| side.time(position).1 < time).count() as isize
        };
        let by_clocks = ended_before(self.first, first, self.second.time(second.start).0)
            - ended_before(self.second, second, self.first.time(first.start).0);
        let by_counts = first.len() as isize - second.len() as isize;

        let guesses = [0, by_counts, by_clocks];
        let mut shifts: Vec<isize> =
            guesses.iter().flat_map(|guess| guess - SEARCH_REACH..=guess + SEARCH_REACH).collect();
        shifts.sort_unstable();
        shifts.dedup();
        shifts
    }

    /// A few pairs fit anything, so most of the shorter list must be paired.
    fn tried(&self, shift: isize) -> Option<(isize, Fit)> {
        let pairs = self.shifted_pairs(shift);
        let shorter = self.positions[0].len().min(self.positions[1].len());
        if pairs.len() < FEWEST_PAIRS || (pairs.len() as f64) < shorter as f64 * LEAST_PAIRED {
            return None;
        }
        let (_, fit) = self.checked(pairs.take(SAMPLE).collect()).ok()?;
        Some((shift, fit))
    }
}
