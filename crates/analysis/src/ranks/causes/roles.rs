//! Which ranks do the same work: all of them, or those of one stage of a pipeline.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use hvd_model::Rank;
use hvd_model::ranks::{Operation, RankTrace};
use rayon::prelude::*;

use crate::ranks::MatchedJob;
use crate::ranks::step_table::JobStep;

/// A rank's operations in one step that it recorded whole.
struct Sample<'a> {
    trace: &'a RankTrace,
    /// Its sends, receives and batches of them.
    messages: Vec<&'a Operation>,
}

impl<'a> Sample<'a> {
    fn all(job: &'a MatchedJob, step: &JobStep) -> Vec<Self> {
        let samples = step.parts.par_iter().map(|part| {
            let trace = &job.ranks[part.trace].trace;
            let mut step_of = trace.step_finder();
            let messages = trace.operations.iter().filter(|own| own.description.is_message());
            Self { trace, messages: messages.filter(|own| step_of(own.issued()) == Some(part.index)).collect() }
        });
        samples.collect()
    }

    /// The rank of the stage before. A later stage can finish no message of a step before it has received one.
    fn source(&self) -> Option<Rank> {
        let with_peers = self.messages.iter().filter(|own| !own.description.messages.is_empty());
        let first = &with_peers.min_by_key(|operation| operation.end)?.description;
        let only_receives = first.messages.iter().all(|message| !message.is_send);
        self.trace.membership.peer(first, first.messages.first()?).filter(|_| only_receives)
    }
}

/// The ranks of each stage as indices, from the first stage on, as a step shows that all ranks have.
pub fn of(job: &MatchedJob, step: &JobStep) -> Vec<Vec<usize>> {
    let samples = Sample::all(job, step);
    let sources = samples.iter().filter_map(|sample| Some((sample.trace.rank()?, sample.source()?)));
    let sources: HashMap<Rank, Rank> = sources.collect();
    let present: HashSet<Rank> = samples.iter().filter_map(|sample| sample.trace.rank()).collect();
    let places = if sources.is_empty() { places_in_groups(&samples) } else { None };

    let mut stages: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (trace, sample) in samples.iter().enumerate() {
        let depth = sample.trace.rank().map_or(0, |rank| depth(rank, &sources, &present));
        stages.entry(places.as_ref().map_or(depth, |places| places[trace])).or_default().push(trace);
    }
    stages.into_values().collect()
}

/// How many stages come before a rank's.
fn depth(rank: Rank, sources: &HashMap<Rank, Rank>, present: &HashSet<Rank>) -> usize {
    const MOST_STAGES: usize = 1024;

    let longest = MOST_STAGES.min(sources.len() + 1);
    let chain = std::iter::successors(Some(rank), |own| sources.get(own).copied());
    let chain: Vec<Rank> = chain.take(longest + 1).collect();
    match chain[..] {
        // Ranks that pass data round a ring have no first among them.
        _ if chain.len() > longest => 0,
        // Where a file is missing, the stages before it are taken to lie equally many ranks apart.
        [.., next, first] if !present.contains(&first) && next > first => {
            chain.len() - 1 + (first / (next - first)) as usize
        }
        _ => chain.len() - 1,
    }
}

/// Where batches of messages name only their group, a rank's place in that is its stage. In a ring all
/// would make equally many, while a pipeline's ends have one neighbour only.
fn places_in_groups(samples: &[Sample]) -> Option<Vec<usize>> {
    let place = |sample: &Sample| {
        let members = sample.trace.membership.members(&sample.messages.first()?.description)?;
        members.iter().position(|&member| Some(member) == sample.trace.rank())
    };
    let places: Vec<usize> = samples.iter().map(place).collect::<Option<_>>()?;
    let counts = samples.iter().map(|sample| sample.messages.len());
    (counts.clone().min() != counts.max()).then_some(places)
}

/// Whether a training job is a pipeline though its messages name no peers: each rank either
/// begins a step by sending and ends it by receiving, or the other way round.
pub fn pass_batches_on(job: &MatchedJob, step: &JobStep) -> bool {
    let is_stage = |sample: &Sample| {
        let ends = [sample.messages.first(), sample.messages.last()];
        let [first, last] = ends.map(|message| message.map(|message| message.description.collective));
        first != last
    };
    let trains = job.ranks.iter().all(|rank| rank.trace.setup.trains);
    trains && job.ranks.len() > 1 && Sample::all(job, step).iter().all(is_stage)
}
