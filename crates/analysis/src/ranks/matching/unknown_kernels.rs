//! Tells by their behaviour which of the kernels that no table knows are communication.
//!
//! Such a kernel waits for the other ranks: it ends together on all, and so is longest where it began first.
//! A slow GPU looks the other way round, since its kernels begin with the others' and end later.
//!
//! ```text
//! rank 0   ├── gemm ──┤├──── unknown ────┤
//! rank 1   ├────── gemm ──────┤├─ unknown ┤
//! ```

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use hvd_model::Nanos;
use hvd_model::codes::RanksCode;
use hvd_model::ranks::{Description, KernelKind, KernelName, Operation, RankTrace, short_kernel_name};
use hvd_model::stats::cursor::Cursor;
use hvd_model::stats::{scaled, total};
use hvd_model::warning::Warning;
use rayon::prelude::*;

use crate::ranks::matched_rank::MatchedRank;
use crate::thresholds::ranks::{
    ENDS_TOGETHER, FEWEST_WAITS, KERNEL_TOLERANCE, LEAST_UNKNOWN_WAITING, NEARLY_ALL, WAIT_IN_KERNEL,
};

const MOST_NAMED: usize = 3;

/// One run of a kernel, on the job's clock.
#[derive(Clone, Copy)]
struct Run {
    start: Nanos,
    end: Nanos,
    /// A known operation ends in it. A kernel that is let start early waits for that, and still only computes.
    is_held_up: bool,
}

/// The names of those that wait for a neighbouring rank. The members of such groups are neighbours.
pub fn that_wait(ranks: &[MatchedRank]) -> BTreeSet<String> {
    let pairs = ranks.par_windows(2).flat_map_iter(|pair| {
        let mut names = long_kernels(&pair[0]);
        names.extend(long_kernels(&pair[1]));
        if names.is_empty() {
            return names;
        }
        let [first, second] = [&pair[0], &pair[1]].map(|rank| runs(rank, &names));
        let least = scaled(recorded_time(&pair[0]), LEAST_UNKNOWN_WAITING);
        names.retain(|name| waits(&first[name], &second[name], least));
        names
    });
    pairs.map(str::to_owned).collect()
}

fn recorded_time(rank: &MatchedRank) -> Nanos {
    total(rank.trace.recordings.iter().map(|recording| recording.length))
}

/// Those whose long runs take enough time that waiting in them could matter.
fn long_kernels(rank: &MatchedRank) -> BTreeSet<&str> {
    let mut times: HashMap<*const KernelName, (&str, Nanos)> = HashMap::default();
    for kernel in &rank.trace.kernels {
        let length = kernel.end - kernel.start;
        if length >= KERNEL_TOLERANCE && kernel.name.kind == KernelKind::Unknown {
            let (_, time) = times.entry(Arc::as_ptr(&kernel.name)).or_insert((&kernel.name.text, 0));
            *time = time.saturating_add(length);
        }
    }

    // Each thread that read the file has its own copy of a name.
    let mut by_name: HashMap<&str, Nanos> = HashMap::default();
    for (name, time) in times.into_values() {
        let sum = by_name.entry(name).or_default();
        *sum = sum.saturating_add(time);
    }
    let least = scaled(recorded_time(rank), LEAST_UNKNOWN_WAITING);
    by_name.into_iter().filter(|&(_, time)| time >= least).map(|(name, _)| name).collect()
}

fn runs<'a>(rank: &MatchedRank, names: &BTreeSet<&'a str>) -> HashMap<&'a str, Vec<Run>> {
    let names: Vec<&str> = names.iter().copied().collect();
    let mut known_ends: Vec<Nanos> = rank.trace.operations.iter().map(|operation| operation.end).collect();
    known_ends.sort_unstable();

    let mut cursor = Cursor::default();
    let mut lists = vec![Vec::new(); names.len()];
    let mut places: HashMap<*const KernelName, Option<usize>> = HashMap::default();
    for kernel in rank.trace.kernels.iter().filter(|kernel| !kernel.is_left_over) {
        let place = places.entry(Arc::as_ptr(&kernel.name));
        if let Some(place) = *place.or_insert_with(|| names.binary_search(&&*kernel.name.text).ok()) {
            let mut ended_by = |time: Nanos| cursor.partition_point(&known_ends, |&end| end <= time);
            let is_held_up = ended_by(kernel.end) > ended_by(kernel.start + KERNEL_TOLERANCE);
            lists[place].push(Run { start: kernel.start + rank.shift, end: kernel.end + rank.shift, is_held_up });
        }
    }
    names.into_iter().zip(lists).collect()
}

/// Whether the runs meet on the two ranks, and those that take very differently long still end together.
fn waits(first: &[Run], second: &[Run], least: Nanos) -> bool {
    // No member of a collective ends before another begins, whereas a stage of a pipeline begins where one ends.
    let meeting = first.iter().zip(second).filter(|(one, other)| one.start <= other.end && other.start <= one.end);
    if (meeting.count() as f64) < first.len().min(second.len()) as f64 * NEARLY_ALL {
        return false;
    }

    let mut uneven = 0;
    let mut together = 0;
    let mut waited: Nanos = 0;
    for (one, other) in first.iter().zip(second).filter(|(one, other)| !one.is_held_up && !other.is_held_up) {
        let lengths = [one.end - one.start, other.end - other.start];
        let difference = (lengths[0] - lengths[1]).abs();
        if difference < KERNEL_TOLERANCE.max(scaled(lengths[0].max(lengths[1]), WAIT_IN_KERNEL)) {
            continue;
        }
        uneven += 1;
        if (one.end - other.end).abs() <= scaled(difference, ENDS_TOGETHER) {
            together += 1;
            waited = waited.saturating_add(difference);
        }
    }
    together >= FEWEST_WAITS && together as f64 >= uneven as f64 * NEARLY_ALL && waited >= least
}

/// Makes operations of the kernels with these names.
pub fn take_for_communication(trace: &mut RankTrace, names: &BTreeSet<String>) {
    let describe = |name: &str| Arc::new(Description { name: short_kernel_name(name), ..Description::default() });
    let descriptions: HashMap<&str, Arc<Description>> = names.iter().map(|name| (&**name, describe(name))).collect();

    for kernel in trace.kernels.extract_if(.., |kernel| names.contains(&kernel.name.text)) {
        trace.operations.push(Operation {
            start: kernel.start,
            end: kernel.end,
            description: Arc::clone(&descriptions[&*kernel.name.text]),
            sequence: None,
            launched: kernel.launched,
            annotated: None,
            stream: kernel.stream,
            is_left_over: kernel.is_left_over,
        });
    }
    trace.operations.sort_by_key(|operation| operation.start);
}

pub fn warning(names: &BTreeSet<String>) -> Warning {
    let names: BTreeSet<String> = names.iter().map(|name| short_kernel_name(name)).collect();
    let mut list = Vec::from_iter(names.iter().take(MOST_NAMED).map(String::as_str)).join(", ");
    if names.len() > MOST_NAMED {
        list = format!("{list} and {} more", names.len() - MOST_NAMED);
    }
    let message = format!(
        "Counted as communication, though not known by name: {list}. Such a kernel ends together on the ranks, and is \
         longest where it began first. If it computes, give --not-collective-kernel REGEX."
    );
    Warning::new(RanksCode::InferredCommunication, message)
}

/// A job of several ranks whose GPUs seem never to communicate.
pub fn none_communicates(ranks: &[MatchedRank], world: Option<u32>) -> Option<Warning> {
    let only_computes = |rank: &MatchedRank| {
        !rank.trace.kernels.is_empty() && rank.trace.operations.is_empty() && rank.trace.enqueues.is_empty()
    };
    let message = "No kernel is known to communicate, or behaves so, and all count as compute. If some do, name them \
                   with --collective-kernel REGEX.";
    (world > Some(1) && ranks.iter().all(only_computes)).then(|| Warning::new(RanksCode::UnknownBackend, message))
}
