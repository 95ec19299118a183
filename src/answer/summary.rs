//! `summarize`: how much time went to communication, where, and what to do.

mod pytorch;

use std::cmp::Reverse;

use super::{advice, new_report, over_ranks, steps, tensors, timer_columns};
use crate::analysis::totals::{OpTotals, Timer};
use crate::model::labels::Label;
use crate::model::split::Part;
use crate::model::units::{self, counted, percent_of, time};
use crate::profile::{Origin, Profile};
use crate::report::{Report, Table, Value};

pub fn report(profile: &Profile) -> Report<'_> {
    let mut report = new_report(profile, "summary");
    let judgement = profile.judge_stragglers();
    match &profile.origin {
        Origin::Horovod(_) => horovod(profile, &mut report),
        Origin::Pytorch(figures) => pytorch::add(profile, figures, &mut report),
    }
    report.field("stragglers", judgement.stragglers.clone());
    report.table(tensors::costliest(profile));
    report.findings = advice::findings(profile, &judgement);
    report
}

fn horovod<'a>(profile: &'a Profile, report: &mut Report<'a>) {
    let (totals, split, span) = (&profile.gathered.totals, profile.split(), profile.span);
    let (communication, negotiations) = (split.communication(), &totals.negotiations);
    report.field("communication_us", Value::Time(communication));
    report.field("summed_us", Value::Time(totals.summed()));
    report.field(
        "split",
        Value::Object(profile.parts().into_iter().map(|part| (part.key(), Value::Time(split[part]))).collect()),
    );
    count_fields(profile, report);
    report.field("tensor_count", profile.followed.tensors.distinct);
    report.field("unfinished", totals.unfinished);
    let spreads = &totals.spreads;
    let negotiation = vec![
        ("count", negotiations.durations.count().into()),
        ("wall_us", Value::Time(negotiations.wall)),
        ("with_ranks", spreads.count().into()),
        ("spread_sum_us", Value::time(spreads.max().map(|_| spreads.sum()))),
        ("spread_p50_us", Value::time(spreads.percentile(50))),
        ("spread_p99_us", Value::time(spreads.percentile(99))),
        ("spread_max_us", Value::time(spreads.max())),
    ];
    report.field("negotiation", Value::Object(negotiation));

    let bytes = totals.bytes().map_or(String::new(), |bytes| format!(", {}", units::bytes(bytes)));
    let whole = if profile.selection.has_window() { "window" } else { "trace" };
    report.headline(
        "Communication",
        format!(
            "{}, {} of the {whole}, with {} of transfer in it",
            time(communication),
            percent_of(communication, span),
            time(split[Part::Transfer]),
        ),
    );
    report.headline(
        "",
        format!(
            "{} in {}{bytes}; {}",
            counted(totals.operations(), "operation"),
            counted(totals.calls(), "call"),
            counted(profile.followed.tensors.distinct, "tensor"),
        ),
    );
    if totals.summed() - communication > communication / 20 {
        let why = if totals.operations() > totals.calls() { "fused tensors share one call" } else { "calls overlap" };
        report.headline("", format!("Adding up per-tensor durations gives {}: {why}.", time(totals.summed())));
    }
    let spread = spreads.percentile(50).zip(spreads.max()).map_or(
        "no two ticks to tell a spread".to_owned(),
        |(typical, most)| {
            let (ticked, all) = (units::count(spreads.count()), units::count(negotiations.durations.count()));
            format!("ticks in {ticked} of {all}, spread {} (max {})", time(typical), time(most))
        },
    );
    report.headline("Negotiation", format!("{} beside it; {spread}", time(split[Part::Negotiation])));
    steps::add_steady_step(profile, report);
    if totals.unfinished > 0 {
        let spans = counted(totals.unfinished, "span");
        report.headline("Unfinished", format!("{spans} without an end, left out of the above; see `hvd-trace status`"));
    }

    let filtered = profile.selection.has_filter();
    let meaning = move |part: Part| {
        if filtered && part == Part::Idle { "anything else, and what is filtered out" } else { part.meaning() }
    };
    let rows = profile.parts().into_iter().filter(|&part| split[part] > 0).collect();
    let table = Table::of("split", "", rows)
        .data("part", |part: &Part| part.key().trim_end_matches("_us"))
        .display("split", |part| part.name())
        .time("time_us", "time", move |&part| split[part])
        .column("fraction", "of all", move |&part| Value::share(split[part], span))
        .display("", move |&part| Value::Bar(units::fraction(split[part], span)))
        .minor()
        .display("", move |&part| meaning(part))
        .minor();
    report.table(table.not_in_json());
    add_ops(profile, report);
    add_phases(profile, report, true);

    let waits = &profile.gathered.waits;
    let table = Table::of("ranks", "", (0_u32..).zip(&waits.ranks).collect())
        .column("rank", "waiting for rank", |row| row.0)
        .data("negotiations", |_| waits.complete)
        .time("awaited_us", "awaited", |row| row.1.awaited)
        .time("sole_us", "for it alone", |row| row.1.sole);
    report.table(table.keep_greatest(|row| row.1.awaited).usual_rows(4).for_people(waits.ranks.len() > 1));
}

fn count_fields(profile: &Profile, report: &mut Report) {
    let totals = &profile.gathered.totals;
    report.field("operations", totals.operations());
    report.field("calls", totals.calls());
    report.field("bytes", Value::bytes(totals.bytes()));
    report.field("operations_without_size", totals.without_size);
}

/// Rows by label, longest first.
fn by_wall<'a, T>(profile: &'a Profile, all: &'a [T], timer: fn(&T) -> &Timer) -> Vec<(&'a str, &'a T)> {
    let present = (0..).zip(all).filter(|(_, row)| timer(row).durations.count() > 0);
    let mut rows: Vec<_> = present.map(|(label, row)| (profile.names.labels.name(Label(label)), row)).collect();
    rows.sort_by_key(|(name, row)| (Reverse(timer(row).wall), *name));
    rows
}

fn add_ops<'a>(profile: &'a Profile, report: &mut Report<'a>) {
    let rows = by_wall(profile, &profile.gathered.totals.ops, |op| &op.timer);
    let title = if profile.is_horovod() { String::new() } else { over_ranks(profile, "Collectives") };
    let table = Table::of("ops", title, rows).column("op", "op", |row| row.0);
    let table = table.column("calls", "calls", |row| row.1.calls);
    let table = timer_columns(table, |row: &(&str, &OpTotals)| &row.1.timer);
    report.table(table.column("bytes", "bytes", |row| Value::bytes(row.1.bytes)).minor().usual_rows(8));
}

fn add_phases<'a>(profile: &'a Profile, report: &mut Report<'a>, for_people: bool) {
    let rows = by_wall(profile, &profile.gathered.totals.phases, |timer| timer);
    let table = Table::of("phases", "", rows).column("phase", "phase", |row| row.0);
    report.table(timer_columns(table, |row: &(&str, &Timer)| row.1).usual_rows(4).for_people(for_people));
}
