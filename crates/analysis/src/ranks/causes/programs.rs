//! Tells ranks apart that run different programs, as a server and its clients do, or two coupled models.
//!
//! Such ranks take differently long by design, so none is a yardstick for the others. A rank that
//! only has a region more, however long, still spends its other time as the rest do.

use std::collections::BTreeSet;

use foldhash::HashMap;
use hvd_model::Nanos;
use hvd_model::ranks::RankTrace;
use hvd_model::ranks::host::HostSpan;
use hvd_model::stats::intervals::{self, Interval};

use crate::ranks::MatchedJob;
use crate::ranks::regions::nesting;
use crate::ranks::step_table::JobStep;
use crate::thresholds::regions::{LEAST_APART, MOST_IN_COMMON};

const STEPS_LOOKED_AT: usize = 16;
/// With more sets of regions than this, their names rather tell of the data than of the program.
const MOST_VARIANTS: usize = 64;

/// What a rank does in some of the steps.
struct Sample<'a> {
    /// The regions that begin in them.
    regions: Vec<&'a HostSpan>,
    names: BTreeSet<String>,
    /// The time of those steps without the calls in which it may wait.
    own: Vec<Interval>,
}

/// The ranks of each program, as indices. Nothing if there is only one, or if operators and kernels do the work.
pub fn of(job: &MatchedJob, judged: &[&JobStep]) -> Option<Vec<Vec<usize>>> {
    if job.ranks.iter().any(|rank| !rank.trace.kernels.is_empty() || !rank.trace.host.busy.is_empty()) {
        return None;
    }
    let steps = &judged[judged.len().saturating_sub(STEPS_LOOKED_AT) / 2..];
    let steps = &steps[..steps.len().min(STEPS_LOOKED_AT)];

    let mut programs: Vec<(Sample, Vec<usize>)> = Vec::new();
    let mut program_of: HashMap<BTreeSet<String>, usize> = HashMap::default();
    for (index, rank) in job.ranks.iter().enumerate() {
        let span = |step: &JobStep| rank.trace.steps[step.parts[index].index];
        let sample = Sample::of(&rank.trace, (span(steps.first()?).start, span(steps.last()?).end));

        let program = *program_of.entry(sample.names.clone()).or_insert_with(|| {
            programs.iter().position(|(founder, _)| !founder.differs_from(&sample)).unwrap_or_else(|| {
                programs.push((sample, Vec::new()));
                programs.len() - 1
            })
        });
        programs[program].1.push(index);
        if program_of.len() > MOST_VARIANTS {
            return None;
        }
    }
    (programs.len() > 1).then(|| programs.into_iter().map(|(_, traces)| traces).collect())
}

impl<'a> Sample<'a> {
    fn of(trace: &'a RankTrace, (from, to): Interval) -> Self {
        let spans = &trace.host.spans[trace.host.spans.partition_point(|span| span.start < from)..];
        let spans = spans.iter().take_while(|span| span.start < to);
        let regions: Vec<&HostSpan> = spans.filter(|span| nesting::is_region(span)).collect();

        let calls = &trace.operations[trace.operations.partition_point(|call| call.start < from)..];
        let calls = intervals::union(calls.iter().take_while(|call| call.start < to).map(|call| call.time()));
        let names = regions.iter().map(|span| name(span)).collect();
        Self { regions, names, own: intervals::without(&[(from, to)], &calls) }
    }

    fn differs_from(&self, other: &Self) -> bool {
        let [ours, theirs] = [self.set_against(other), other.set_against(self)];
        ours.apart.max(theirs.apart) >= LEAST_APART && ours.in_common.max(theirs.in_common) <= MOST_IN_COMMON
    }

    fn set_against(&self, other: &Self) -> Shares {
        let share = |regions: Vec<Interval>| {
            intervals::overlap(&regions, &self.own) as f64 / Nanos::max(intervals::length(&self.own), 1) as f64
        };
        let time = |span: &&HostSpan| (span.start, span.end);
        let is_unknown = |span: &&&HostSpan| !other.names.contains(&name(span));

        let apart = share(intervals::union(self.regions.iter().filter(is_unknown).map(time)));
        Shares { apart, in_common: share(intervals::union(self.regions.iter().map(time))) - apart }
    }
}

/// Without its digits, which may be the number of the rank or of its part of the data.
fn name(region: &HostSpan) -> String {
    region.name.replace(|letter: char| letter.is_ascii_digit(), "")
}

/// Of a rank's own time.
struct Shares {
    /// In regions that the other rank never enters.
    apart: f64,
    /// In none but those that both enter.
    in_common: f64,
}
