//! `stragglers`: who is late, and at what cost.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::new_report;
use crate::analysis::lateness::RankLateness;
use crate::analysis::straggler_rule::{Judgement, Verdict};
use crate::model::units::{self, capitalized, count, counted, percent_of, time};
use crate::model::{Nanos, Rank};
use crate::profile::{Origin, Profile};
use crate::report::{Report, Table, TableBuilder, Value};

pub const RECORD_AGAIN: &str = "Record again with HOROVOD_CACHE_CAPACITY=0 (`--cache-capacity 0`).";
const BINS: usize = 10;

/// The verdict in one sentence, with its cost.
pub fn verdict(profile: &Profile, judgement: &Judgement) -> String {
    let lateness = &profile.gathered.waits.lateness;
    let (waits, waiting) = (counted(lateness.lengths.count(), "wait"), time(lateness.lengths.sum()));
    let late = |rank: Rank| judgement.late_waits(&lateness.ranks[rank as usize]);
    let named = &judgement.stragglers;
    let who = capitalized(&units::ranks(named));
    let often = || {
        let least = named.iter().map(|&rank| late(rank)).min().unwrap_or(0);
        let all = named.iter().map(|&rank| lateness.ranks[rank as usize].waits).max().unwrap_or(0);
        let bound = if named.iter().all(|&rank| late(rank) == least) { "" } else { "at least " };
        format!("late in {bound}{} of {}", count(least), counted(all, "wait"))
    };
    let there = if lateness.lengths.count() < profile.gathered.waits.all_waits { "in those waits " } else { "" };
    let share = percent_of(judgement.cost, profile.span);
    let saving = format!("{there}a fix saves at most {}, {share} of the trace", time(judgement.cost));
    let saving = match &judgement.unproven[..] {
        [] => saving,
        others => format!(
            "{saving}. It may save more with {}, about as late, but in too few waits to be named",
            units::ranks(others)
        ),
    };
    let is_one_run = named.windows(2).all(|pair| pair[0] + 1 == pair[1]);
    match judgement.verdict {
        Verdict::Straggler => format!("{who} is a straggler: {}; {saving}.", often()),
        Verdict::Group if is_one_run => {
            format!("{who} are late together and consecutive, so likely one node: {}; {saving}.", often())
        }
        Verdict::EarlyRank(rank) => {
            format!("No straggler, but rank {rank} is early: it waits for all the others, and {waits} took {waiting}.")
        }
        Verdict::Majority => format!("{who}, most of the job, are late together: {}; {saving}.", often()),
        Verdict::Group => format!("{who} are late together: {}; {saving}.", often()),
        Verdict::Several => format!("{who} are stragglers, at different times: each {}; {saving}.", often()),
        Verdict::Incident => {
            let (worst, more) = (&judgement.incidents[0], judgement.incidents.len() - 1);
            let others = if more > 0 { format!(", the worst of {}", more + 1) } else { String::new() };
            let who = if worst.late_ranks.len() > 1 {
                units::ranks(&worst.late_ranks) + " were"
            } else {
                format!("rank {} was", worst.last)
            };
            format!(
                "No straggler, but an incident: {who} {} late, {} into the trace{others}.",
                time(worst.late),
                time(worst.start)
            )
        }
        Verdict::Jitter => format!(
            "No straggler, but jitter: {waits} took {waiting}, and no rank is late clearly more often than chance gives."
        ),
        Verdict::Even => {
            format!("No straggler: in {waits}, no rank is late by a margin that matters.")
        }
        Verdict::ThinEvidence => {
            let hint = judgement.suspect.map_or("no rank stands out".to_owned(), |rank| {
                let own = &lateness.ranks[rank as usize];
                format!(
                    "rank {rank} was the latest, by {} in {}, which may be chance",
                    time(own.excess),
                    counted(late(rank), "wait")
                )
            });
            format!("Too little evidence to name anyone: in the {waits} that can tell, {hint}.")
        }
        Verdict::NoEvidence if profile.world == Some(1) => "A job of one rank has nobody to wait for.".to_owned(),
        Verdict::NoEvidence => "This trace cannot tell who is late.".to_owned(),
    }
}

fn evidence(profile: &Profile) -> String {
    let (waits, totals) = (&profile.gathered.waits, &profile.gathered.totals);
    let (telling, negotiations) = (waits.lateness.lengths.count(), totals.negotiations.durations.count());
    if !profile.is_horovod() {
        return match telling {
            0 => {
                "No collective that makes all ranks wait could be matched across ranks; that takes every rank's trace."
                    .to_owned()
            }
            _ => format!(
                "{} in collectives matched across ranks; broadcasts, sends and receives are left out.",
                counted(telling, "wait")
            ),
        };
    }
    if profile.world == Some(1) {
        return "No tick is of another rank than 0.".to_owned();
    }
    let mut text = format!(
        "{} of {} have ticks of all ranks ({} of {}); start-up broadcasts are left out.",
        count(telling),
        counted(waits.all_waits.max(telling), "wait"),
        count(waits.complete),
        counted(negotiations, "negotiation"),
    );
    if totals.without_ticks > 0 && totals.without_ticks * 2 >= negotiations - waits.complete {
        text = format!("{text} The response cache hides the others. {RECORD_AGAIN}");
    } else if waits.complete < negotiations {
        text.push_str(
            " The others are of process sets, which number their own ranks, or of a smaller run, or lack ticks.",
        );
    }
    text
}

pub fn report(profile: &Profile) -> Report<'_> {
    let (mut report, judgement) = (new_report(profile, "ranks"), profile.judge_stragglers());
    let (waits, lateness) = (&profile.gathered.waits, &profile.gathered.waits.lateness);
    let (message, named) = (verdict(profile, &judgement), !judgement.stragglers.is_empty());
    report.field("verdict", judgement.verdict.key());
    report.field("message", message.as_str());
    report.field("stragglers", judgement.stragglers.clone());
    report.field("cost_us", Value::time(named.then_some(judgement.cost)));
    report.field("waits", waits.all_waits.max(lateness.lengths.count()));
    report.field("waits_with_ranks", lateness.lengths.count());
    report.field("margin_us", Value::time(lateness.lengths.max().map(|_| judgement.margin)));
    report.field("evidence", evidence(profile));
    report.headline("Verdict", message);
    report.headline("Evidence", evidence(profile));
    if named {
        report.headline("Next", "Look at what precedes the collectives there: data loading, logging or checkpoints, a slow or shared device.");
    }

    let mut delayed: BTreeMap<Rank, Vec<(Nanos, &str)>> = BTreeMap::new();
    for (&(rank, tensor), &time) in waits.delayed.iter().filter(|(_, time)| **time > 0) {
        delayed.entry(rank).or_default().push((time, profile.names.tensors.get(tensor)));
    }
    for tensors in delayed.values_mut() {
        tensors.sort_unstable_by_key(|&(time, name)| (Reverse(time), name));
        tensors.truncate(3);
    }
    report.table(ranks_table(profile, &judgement));
    let blamed = judgement.stragglers.clone();
    let rows =
        delayed.into_iter().flat_map(|(rank, tensors)| tensors.into_iter().map(move |(time, name)| (rank, name, time)));
    let table = Table::of("delayed", "What they alone held up most", rows.collect())
        .column("rank", "rank", |row| row.0)
        .column("name", "tensor", |row| row.1)
        .time("delay_us", "by", |row| row.2);
    let table = table.keep_greatest(|row| (blamed.contains(&row.0), row.2));
    report.table(table.usual_rows(3 * blamed.len().clamp(1, 3)).for_people(named));

    let table = Table::of("incidents", "Incidents", judgement.incidents)
        .column("rank", "rank", |wait| wait.last)
        .time("start_us", "at", |wait| wait.start)
        .time("late_us", "late by", |wait| wait.late)
        .data("late_ranks", |wait| wait.late_ranks.clone())
        .display("late ranks", |wait| Some(wait.late_ranks.clone()).filter(|ranks| ranks.len() > 1));
    report.table(table);
    report
}

fn ranks_table<'a>(profile: &'a Profile, judgement: &Judgement) -> TableBuilder<'a, (Rank, &'a RankLateness)> {
    let waits = &profile.gathered.waits;
    let late_waits: Vec<u64> = waits.lateness.ranks.iter().map(|rank| judgement.late_waits(rank)).collect();
    let rows: Vec<_> = (0..).zip(&waits.lateness.ranks).filter(|(_, rank)| rank.waits > 0).collect();
    let (low, high) = (waits.lateness.floor / 2, waits.lateness.lengths.max().unwrap_or(0));
    let named = Rc::new(judgement.stragglers.clone());
    let is_named = |named: Rc<Vec<Rank>>| move |row: &(Rank, &RankLateness)| named.binary_search(&row.0).is_ok();
    // Horovod's figures cover start-up too, as in `summarize`.
    let whole = move |rank: Rank| waits.ranks.get(rank as usize);
    let waiting = move |rank: Rank| match &profile.origin {
        Origin::Pytorch(figures) => figures.ranks.iter().find(|own| own.rank == Some(rank))?.waiting(),
        Origin::Horovod(_) => None,
    };
    let title = match judgement.verdict {
        Verdict::Majority => "Lateness behind the first rank".to_owned(),
        _ => {
            format!("Lateness behind the first rank (late: {} or more behind the median rank)", time(judgement.margin))
        }
    };
    Table::of("ranks", title, rows)
        .column("rank", "rank", |row| row.0)
        .data("straggler", is_named(Rc::clone(&named)))
        .data("waits", |row| row.1.waits)
        .column("late_waits", "late in", move |row| late_waits[row.0 as usize])
        .time("awaited_us", "awaited", move |row| whole(row.0).map_or(row.1.distribution.sum(), |rank| rank.awaited))
        .time("sole_us", "alone", move |row| whole(row.0).map_or(row.1.lead_as_last, |rank| rank.sole))
        .time("waiting_us", "it waited", move |row| waiting(row.0))
        .time("lateness_min_us", "min", |row| row.1.distribution.min())
        .minor()
        .time("lateness_mean_us", "mean", |row| row.1.distribution.mean())
        .time("lateness_p99_us", "p99", |row| row.1.distribution.percentile(99))
        .minor()
        .time("lateness_max_us", "max", |row| row.1.distribution.max())
        .column("histogram", &format!("0…{}", time(high)), move |row| {
            Value::Histogram(row.1.distribution.histogram(BINS, low, high))
        })
        .minor()
        .keep_greatest(|row| (is_named(Rc::clone(&named))(row), row.1.excess))
        .usual_rows(16)
}
