//! One file for each command: from what was analysed to a report in words and tables.

mod advice;
pub mod compare;
pub mod phases;
pub mod sizes;
pub mod status;
pub mod steps;
pub mod stragglers;
pub mod summary;
pub mod tensors;
pub mod tune;

use crate::analysis::totals::Timer;
use crate::model::Nanos;
use crate::model::split::{Part, Split};
use crate::profile::Profile;
use crate::report::{Report, TableBuilder, Value};

fn new_report<'a>(profile: &Profile, main_table: &'static str) -> Report<'a> {
    let mut report = Report::new(profile.format(), profile.title(), main_table, profile.warnings.clone());
    report.field("world_size", profile.world);
    report.field("span_us", Value::Time(profile.span));
    report
}

/// PyTorch has no phases of its own: there, what is in none is what could not be matched.
pub fn part_name(profile: &Profile, part: Part) -> &'static str {
    match part {
        Part::Unattributed if !profile.is_horovod() => "not matched",
        Part::Idle if !profile.is_horovod() => "no collective",
        _ => part.name(),
    }
}

/// A part's time, unless nothing was matched that could tell waiting from transfer.
fn known_part(profile: &Profile, split: &Split, part: Part) -> Option<Nanos> {
    let needs_match = !profile.is_horovod() && matches!(part, Part::Transfer | Part::Waiting);
    let is_matched = split[Part::Unattributed] == 0 || split[Part::Transfer] > 0;
    (!needs_match || is_matched).then_some(split[part])
}

/// The parts that have any time, so that a narrow terminal drops the smallest.
fn largest_first(profile: &Profile, split: &Split) -> Vec<Part> {
    let mut parts: Vec<Part> = profile.parts().into_iter().filter(|&part| split[part] > 0).collect();
    parts.sort_by_key(|&part| std::cmp::Reverse(split[part]));
    parts
}

/// The same statistics for ops and phases.
fn timer_columns<'a, T: 'a>(table: TableBuilder<'a, T>, timer: fn(&T) -> &Timer) -> TableBuilder<'a, T> {
    table
        .column("count", "count", move |row| timer(row).durations.count())
        .time("wall_us", "wall", move |row| timer(row).wall)
        .time("sum_us", "sum", move |row| timer(row).durations.sum())
        .minor()
        .time("min_us", "", move |row| timer(row).durations.min())
        .time("mean_us", "", move |row| timer(row).durations.mean())
        .time("p50_us", "p50", move |row| timer(row).durations.percentile(50))
        .time("p99_us", "p99", move |row| timer(row).durations.percentile(99))
        .minor()
        .time("max_us", "max", move |row| timer(row).durations.max())
        .minor()
}

/// Says so where a table adds up several ranks.
fn over_ranks(profile: &Profile, title: &str) -> String {
    match profile.recorded_ranks() {
        1 => title.to_owned(),
        ranks => format!("{title}, summed over {ranks} ranks (any wall time is their mean)"),
    }
}
