//! Finds the waiting in a trace that has the user's regions and no calls of MPI.
//!
//! ```text
//! rank 0   |assemble 30|dot 150        |
//! rank 1   |assemble 180              ||
//! ```
//!
//! Ranks that keep pace make up in one region for what they lose in another. Times alone do not say
//! which of the two is the work, so three signs vote: ranks leave a wait together, the last to come
//! spends next to nothing in it, and most ranks wait for few. The winner's ends give a common clock.
//! On that clock, any place is a wait in which a rank spends the less time the later it comes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use hvd_model::Nanos;
use hvd_model::labels::Collective;
use hvd_model::ranks::host::HostSpan;
use hvd_model::ranks::{Description, Operation, RankTrace, Runs};
use hvd_model::stats::median;
use rayon::prelude::*;

use super::nesting::{self, Boundary};
use crate::thresholds::regions::{FEWEST_STEPS, MAKES_UP, SMALLEST_SPREAD, WEIGHT_OF_CLOCKS};

/// The regions in which waiting was found, by name. Nothing if the trace has calls, or only one rank.
pub fn add(traces: &mut [RankTrace]) -> Option<Vec<String>> {
    let has_only_regions = |trace: &RankTrace| {
        trace.rank().is_some() && trace.operations.is_empty() && trace.kernels.is_empty() && trace.enqueues.is_empty()
    };
    if traces.len() < 2 || !traces.iter().all(has_only_regions) {
        return None;
    }
    let Some(grid) = Grid::of(traces) else { return Some(Vec::new()) };

    let waits = grid.waits();
    let names: BTreeSet<&str> = waits.iter().filter_map(|place| place.inside).collect();
    let names = names.into_iter().map(str::to_owned).collect();
    let waits: Vec<_> = waits.into_iter().map(|place| (place, grid.needed(place))).collect();
    let operations: Vec<Vec<Operation>> =
        (0..traces.len()).into_par_iter().map(|rank| grid.operations(&waits, rank, traces[rank].origin)).collect();
    let lacking_on_few = grid.lacking_on_few;
    traces.par_iter_mut().zip(operations).for_each(|(trace, operations)| {
        // As in a call of MPI, what a library does in a wait is part of it. So is a region that was only lost on some ranks.
        let is_in_wait = |time: Nanos| {
            let begun = operations.partition_point(|wait| wait.start < time);
            operations[..begun].last().is_some_and(|wait| time < wait.end)
        };
        let is_work = |span: &HostSpan| nesting::is_region(span) && !lacking_on_few.contains(&*span.name);
        trace.host.spans.retain(|span| is_work(span) || !is_in_wait(span.start) && !is_in_wait(span.end));
        trace.operations = operations;
    });
    Some(names)
}

/// What lies between two boundaries of regions, each time that the program passes there.
struct Place<'a> {
    inside: Option<&'a str>,
    /// Indices of the boundaries at which it begins.
    visits: Vec<usize>,
}

/// The boundaries that all ranks pass, in the steps that all have.
struct Grid<'a> {
    /// By rank and boundary, on the hosts' clocks.
    times: Vec<Vec<Nanos>>,
    /// Beside the boundaries.
    step_of: Vec<usize>,
    steps: usize,
    places: Vec<Place<'a>>,
    /// The regions that most ranks have, but not all.
    lacking_on_few: BTreeSet<String>,
}

impl<'a> Grid<'a> {
    fn of(traces: &'a [RankTrace]) -> Option<Self> {
        let steps = traces.iter().map(|trace| trace.steps.len()).min().filter(|&steps| steps >= FEWEST_STEPS)?;
        let in_steps = |trace: &'a RankTrace| {
            let (from, to) = (trace.steps[0].start, trace.steps[steps - 1].end);
            nesting::regions(trace).filter(move |span| from <= span.start && span.end <= to)
        };

        let counts = traces.par_iter().map(|trace| {
            let mut counts: HashMap<&str, usize> = HashMap::default();
            in_steps(trace).for_each(|span| *counts.entry(nesting::name(trace, span)).or_default() += 1);
            counts
        });
        let counts: Vec<_> = counts.collect();
        let mut names: HashMap<&str, usize> = HashMap::default();
        for &name in counts.iter().flat_map(HashMap::keys) {
            *names.entry(name).or_default() += 1;
        }
        let lacking_on_few = names.iter().filter(|&(_, &ranks)| ranks < traces.len() && ranks * 2 > traces.len());
        let lacking_on_few = lacking_on_few.map(|(&name, _)| name.to_owned()).collect();
        names.retain(|name, _| counts.iter().all(|own| own.get(name) == counts[0].get(name)));

        let shared =
            |trace: &'a RankTrace| in_steps(trace).filter(|span| names.contains_key(nesting::name(trace, span)));
        let mut first: Vec<Boundary> = Vec::new();
        nesting::boundaries(&traces[0], shared(&traces[0]), |boundary| first.push(boundary));
        let times = traces.par_iter().map(|trace| {
            let mut times = Vec::with_capacity(first.len());
            let mut is_alike = true;
            nesting::boundaries(trace, shared(trace), |own| {
                is_alike &=
                    first.get(times.len()).is_none_or(|first| (first.region, first.begins) == (own.region, own.begins));
                times.push(own.time.saturating_add(trace.origin));
            });
            is_alike.then_some(times)
        });
        let times: Vec<Vec<Nanos>> = times.collect::<Option<_>>()?;

        let mut places: BTreeMap<_, Place> = BTreeMap::new();
        for (index, pair) in first.windows(2).enumerate() {
            let key = (pair[0].region, pair[0].begins, pair[1].region, pair[1].begins);
            places
                .entry(key)
                .or_insert_with(|| Place { inside: pair[0].inside, visits: Vec::new() })
                .visits
                .push(index);
        }
        let mut step_of = traces[0].step_finder();
        let step_of = first.iter().map(|boundary| step_of(Some(boundary.time)).unwrap_or(0).min(steps - 1)).collect();
        Some(Self { times, step_of, steps, places: places.into_values().collect(), lacking_on_few })
    }

    fn durations(&self, visit: usize) -> impl Iterator<Item = Nanos> + Clone {
        self.times.iter().map(move |own| own[visit + 1] - own[visit])
    }

    /// The sums over a place's visits of the least, the mean and the greatest time that a rank spent there.
    fn extent(&self, place: &Place) -> Extent {
        let mut extent = Extent::default();
        for &visit in &place.visits {
            let durations = self.durations(visit);
            extent.least += durations.clone().min().unwrap_or(0) as f64;
            extent.mean += durations.clone().map(|time| time as f64).sum::<f64>() / self.times.len() as f64;
            extent.most += durations.max().unwrap_or(0) as f64;
        }
        extent
    }

    /// By step and rank: how much more time than the mean rank it spent there.
    fn excesses(&self, place: &Place) -> Vec<f64> {
        let ranks = self.times.len();
        let mut excesses = vec![0.0; self.steps * ranks];
        // The first step also makes up for the start-up.
        for &visit in place.visits.iter().filter(|&&visit| self.step_of[visit] > 0) {
            for (sum, excess) in excesses[self.step_of[visit] * ranks..].iter_mut().zip(centred(self.durations(visit)))
            {
                *sum += excess;
            }
        }
        excesses
    }

    fn waits(&self) -> Vec<&Place<'a>> {
        let length = self.times[0].last().zip(self.times[0].first()).map_or(0, |(last, first)| last - first);
        let varies = |place: &&Place| {
            let extent = self.extent(place);
            extent.most - extent.least > length as f64 * SMALLEST_SPREAD
        };
        let varying: Vec<&Place> = self.places.par_iter().filter(varies).collect();

        let Some(surest) = self.surest_wait(&varying) else { return Vec::new() };
        let offsets = self.offsets(surest);
        varying
            .into_iter()
            .filter(|place| std::ptr::eq(*place, surest) || self.absorbs_lateness(place, &offsets))
            .collect()
    }

    /// One of the place that varies most and the place that makes up for it.
    fn surest_wait<'p>(&self, varying: &[&'p Place<'a>]) -> Option<&'p Place<'a>> {
        let excesses: Vec<Vec<f64>> = varying.iter().map(|place| self.excesses(place)).collect();
        let product = |a: usize, b: usize| dot(&excesses[a], &excesses[b]);
        let first = (0..varying.len()).max_by(|&a, &b| product(a, a).total_cmp(&product(b, b)))?;
        let second = (0..varying.len()).min_by(|&a, &b| product(first, a).total_cmp(&product(first, b)))?;
        if product(first, second) > -MAKES_UP * (product(first, first) * product(second, second)).sqrt() {
            return None;
        }

        let [first, second] = [varying[first], varying[second]];
        let [a, b] = [self.extent(first), self.extent(second)];
        let votes = WEIGHT_OF_CLOCKS * vote(self.spread_of_ends(second), self.spread_of_ends(first))
            + vote(a.avoidable(), b.avoidable())
            + vote(a.crowdedness(), b.crowdedness());
        Some(if votes >= 0.0 { first } else { second })
    }

    fn ends(&self, visit: usize) -> impl Iterator<Item = Nanos> + Clone {
        self.times.iter().map(move |own| own[visit + 1] - self.times[0][visit + 1])
    }

    /// On the hosts' clocks, or on clocks that begin together.
    fn spread_of_ends(&self, place: &Place) -> f64 {
        let spreads = place.visits.iter().map(|&visit| centred(self.ends(visit)).map(f64::abs).sum::<f64>());
        spreads.sum::<f64>() / place.visits.len() as f64
    }

    /// By how much each rank's clock is ahead, if all leave this place together.
    fn offsets(&self, place: &Place) -> Vec<Nanos> {
        let offset = |own: &Vec<Nanos>| {
            let mut differences: Vec<Nanos> =
                place.visits.iter().map(|&visit| own[visit + 1] - self.times[0][visit + 1]).collect();
            median(&mut differences).unwrap_or(0)
        };
        self.times.iter().map(offset).collect()
    }

    fn absorbs_lateness(&self, place: &Place, offsets: &[Nanos]) -> bool {
        let mut lateness = Vec::new();
        let mut excesses = Vec::new();
        for &visit in &place.visits {
            lateness.extend(centred(
                self.times.iter().zip(offsets).map(|(own, offset)| own[visit] - self.times[0][visit] - offset),
            ));
            excesses.extend(centred(self.durations(visit)));
        }
        -dot(&lateness, &excesses) > MAKES_UP * (dot(&lateness, &lateness) * dot(&excesses, &excesses)).sqrt()
    }

    /// In each visit of a place: the time of the quickest rank.
    fn needed(&self, place: &Place) -> Vec<Nanos> {
        place.visits.iter().map(|&visit| self.durations(visit).min().unwrap_or(0)).collect()
    }

    /// What the quickest rank needed is work or transfer, and the rest is waiting.
    fn operations(&self, waits: &[(&Place, Vec<Nanos>)], rank: usize, origin: Nanos) -> Vec<Operation> {
        let mut operations = Vec::new();
        for (place, needed) in waits {
            let description = Arc::new(Description {
                collective: Collective::Other,
                runs: Runs::InCaller,
                name: place.inside.map_or("wait".to_owned(), |region| format!("wait in {region}")),
                has_unknown_members: true,
                ..Description::default()
            });
            operations.extend(place.visits.iter().zip(needed).map(|(&visit, needed)| {
                let own = &self.times[rank];
                Operation::new((own[visit] + needed - origin, own[visit + 1] - origin), Arc::clone(&description), 0)
            }));
        }
        operations.sort_by_key(Operation::time);
        operations
    }
}

#[derive(Clone, Copy, Default)]
struct Extent {
    least: f64,
    mean: f64,
    most: f64,
}

impl Extent {
    /// The part of its time that the quickest rank does without.
    fn avoidable(self) -> f64 {
        1.0 - self.least / self.most
    }

    /// Near 1 if most ranks take long, and near 0 if few do.
    fn crowdedness(self) -> f64 {
        (self.mean - self.least) / (self.most - self.least)
    }
}

/// For the first if it is clearly greater, against it if it is clearly less.
fn vote(first: f64, second: f64) -> f64 {
    const CLEARLY: f64 = 1.1;
    f64::from(first > second * CLEARLY) - f64::from(second > first * CLEARLY)
}

fn centred(times: impl Iterator<Item = Nanos> + Clone) -> impl Iterator<Item = f64> {
    let mean = times.clone().map(|time| time as f64).sum::<f64>() / times.clone().count() as f64;
    times.map(move |time| time as f64 - mean)
}

fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}
