//! Which kernel holds a rank's extra time on the GPU, and whether that is more work or a slower device.

use std::collections::BTreeMap;

use foldhash::HashMap;
use hvd_model::Nanos;
use hvd_model::causes::Signature;
use hvd_model::ranks::{Kernel, short_kernel_name};
use hvd_model::stats::total;

use super::Model;
use super::cause::Cell;
use super::cures::Contrast;
use crate::ranks::MatchedJob;
use crate::thresholds::ranks::MORE_WORK;

#[derive(Clone, Copy, Default)]
struct Tally {
    count: f64,
    blocks: f64,
    time: f64,
}

/// The kernels that were launched in a cell's step. `shift` is that of its rank.
pub fn launched_in<'a>(
    kernels: &'a [Kernel],
    shift: Nanos,
    model: &Model,
    cell: Cell,
) -> impl Iterator<Item = &'a Kernel> + use<'a> {
    let span = model.span(cell);
    let all_done = model.part(cell).end - shift;
    let later = &kernels[kernels.partition_point(|kernel| kernel.start < span.start)..];
    let around = later.iter().take_while(move |kernel| kernel.start <= all_done);
    around.filter(move |kernel| kernel.issued().is_some_and(|issued| (span.start..=span.end).contains(&issued)))
}

pub fn of(job: &MatchedJob, model: &Model, contrasts: &[Contrast]) -> (Signature, Option<String>) {
    // By name: on the slow ranks, and on the usual ones.
    let mut tallies: BTreeMap<&str, [Tally; 2]> = BTreeMap::new();
    for contrast in contrasts {
        for (side, cell) in [contrast.slow, contrast.usual].into_iter().enumerate() {
            let rank = &job.ranks[cell.trace];
            let lists = [&rank.trace.kernels, &rank.trace.copies];
            for kernel in lists.into_iter().flat_map(|kernels| launched_in(kernels, rank.shift, model, cell)) {
                let tally = &mut tallies.entry(&kernel.name.text).or_default()[side];
                tally.count += 1.0;
                tally.blocks += f64::from(kernel.blocks);
                tally.time += (kernel.end - kernel.start) as f64;
            }
        }
    }

    let mut more_work = 0.0;
    let mut same_work = 0.0;
    let mut unknown_sizes = 0.0;
    for [slow, usual] in tallies.values() {
        let excess = (slow.time - usual.time).max(0.0);
        if slow.count > usual.count * MORE_WORK || slow.blocks > usual.blocks * MORE_WORK {
            more_work += excess;
        } else if slow.blocks > 0.0 {
            same_work += excess;
        } else {
            unknown_sizes += excess;
        }
    }
    let signature = if more_work >= same_work + unknown_sizes {
        Signature::UnevenWork
    } else if same_work >= unknown_sizes {
        Signature::SlowDevice
    } else {
        Signature::SlowKernels
    };

    let excess = |[slow, usual]: &[Tally; 2]| slow.time - usual.time;
    let worst = tallies.iter().max_by(|a, b| excess(a.1).total_cmp(&excess(b.1)));
    (signature, worst.map(|(name, _)| short_kernel_name(name)))
}

/// The first rank's kernel with most time, and its time in a step.
pub fn longest(job: &MatchedJob, model: &Model) -> Option<(String, Nanos)> {
    let (name, time) =
        times_by_name(&job.ranks[0].trace.kernels, job, model).into_iter().max_by_key(|&(_, time)| time)?;
    Some((short_kernel_name(name), time / model.steps.len() as Nanos))
}

/// The first rank's copy with most time, if copies take most of its device's time.
pub fn prevailing_copy(job: &MatchedJob, model: &Model, on_device: Nanos) -> Option<String> {
    let copies = times_by_name(&job.ranks[0].trace.copies, job, model);
    let prevail = total(copies.values().copied()) / model.steps.len() as Nanos > on_device / 2;
    copies.into_iter().max_by_key(|&(_, time)| time).filter(|_| prevail).map(|(name, _)| short_kernel_name(name))
}

/// In the judged steps, without the copies to the host, which count as its time.
fn times_by_name<'a>(kernels: &'a [Kernel], job: &MatchedJob, model: &Model) -> BTreeMap<&'a str, Nanos> {
    let mut times: HashMap<&str, Nanos> = HashMap::default();
    let judged = kernels.iter().filter(|kernel| model.is_judged(kernel.end + job.ranks[0].shift));
    for kernel in judged.filter(|kernel| !kernel.copies_to_host()) {
        let time = times.entry(&kernel.name.text).or_default();
        *time = time.saturating_add(kernel.end - kernel.start);
    }
    times.into_iter().collect()
}
