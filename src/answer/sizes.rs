//! `sizes`: latency and bandwidth by message size.

use super::new_report;
use crate::analysis::sizes::{Bucket, Fit, Kind, bus_factor};
use crate::model::Nanos;
use crate::model::notice::Notice;
use crate::model::units::counted;
use crate::profile::{Origin, Profile};
use crate::report::{Report, Table, TableBuilder, Value};
use crate::stats::distribution::Moments;

pub struct Row {
    pub kind: Kind,
    pub floor: Option<u64>,
    pub bucket: Bucket,
}

/// By op, library and group size, then by rising size, with unknown sizes last.
pub fn rows(profile: &Profile) -> Vec<Row> {
    let kinds = profile.gathered.sizes.by_kind(profile.world.filter(|_| profile.is_horovod()));
    let rows = kinds
        .into_iter()
        .flat_map(|(kind, buckets)| buckets.into_iter().map(move |(floor, bucket)| Row { kind, floor, bucket }));
    let mut rows: Vec<Row> = rows.collect();
    rows.sort_by_key(|row| (profile.names.labels.name(row.kind.op), row.kind, row.floor.is_none(), row.floor));
    rows
}

/// Such as "1.20 (0.04) ms".
pub fn mean_and_deviation(moments: &Moments) -> String {
    let scales = [(1e9, "s"), (1e6, "ms")];
    let (scale, unit) = scales.into_iter().find(|scale| moments.mean() >= scale.0).unwrap_or((1e3, "µs"));
    let mean = moments.mean() / scale;
    let decimals = usize::from(mean < 10.0) + usize::from(mean < 100.0);
    let deviation = moments.deviation().map_or("-".to_owned(), |deviation| format!("{:.decimals$}", deviation / scale));
    format!("{mean:.decimals$} ({deviation}) {unit}")
}

fn kind_columns<'a, T: 'a>(
    profile: &'a Profile,
    table: TableBuilder<'a, T>,
    kind: fn(&T) -> Kind,
    ranks_vary: bool,
) -> TableBuilder<'a, T> {
    table
        .column("op", "op", move |row| profile.names.labels.name(kind(row).op))
        .column("transport", "via", move |row| kind(row).transport.name())
        .column("group_size", if ranks_vary { "ranks" } else { "" }, move |row| {
            Some(kind(row).ranks).filter(|&ranks| ranks > 0)
        })
}

pub fn report(profile: &Profile) -> Report<'_> {
    let (mut report, rows) = (new_report(profile, "sizes"), rows(profile));
    let total = rows.iter().map(|row| row.bucket.latencies.sum()).fold(0, Nanos::saturating_add);
    let ranks_vary = rows.iter().any(|row| row.kind.ranks != profile.world.unwrap_or(0));
    let fit = |rows: &[Row]| Some((rows[0].kind, Fit::of(rows.iter().map(|row| &row.bucket))?));
    let fits: Vec<(Kind, Fit)> = rows.chunk_by(|a, b| a.kind == b.kind).filter_map(fit).collect();
    report.findings = findings(profile, &rows, &fits);

    fn timed(row: &Row) -> Option<&Moments> {
        Some(&row.bucket.moments).filter(|moments| moments.count > 0)
    }
    let bound = |row: &Row| if row.bucket.is_lower_bound() { "≥ " } else { "" };
    let table = kind_columns(profile, Table::of("sizes", "Calls by size", rows), |row| row.kind, ranks_vary)
        .data("from_bytes", |row| Value::bytes(row.floor))
        .display("from", |row| row.floor.map_or(Value::Figure("unknown".to_owned()), Value::Bytes))
        .column("calls", "calls", |row| row.bucket.calls)
        .data("mean_bytes", |row| row.floor.and(timed(row)).map(|_| row.bucket.mean_bytes()))
        .data("mean_us", |row| Value::rounded_time(timed(row).map(Moments::mean)))
        .data("stddev_us", |row| Value::rounded_time(row.bucket.moments.deviation()))
        .display("mean (sd)", move |row| {
            timed(row).map(|own| Value::Figure(format!("{}{}", bound(row), mean_and_deviation(own))))
        })
        .time("p50_us", "p50", |row| row.bucket.latencies.percentile(50))
        .minor()
        .time("p99_us", "p99", |row| row.bucket.latencies.percentile(99))
        .minor()
        .data("latency_is_lower_bound", |row| row.bucket.is_lower_bound())
        .column("algbw_gb_per_s", "alg GB/s", |row| row.bucket.bandwidth())
        .column("busbw_gb_per_s", "bus GB/s", |row| Some(row.bucket.bandwidth()? * bus_factor(row.kind)?))
        .time("sum_us", "", |row| timed(row).map(|_| row.bucket.latencies.sum()))
        .column("time_fraction", "time", move |row| Value::share(row.bucket.latencies.sum(), total));
    report.table(table.keep_greatest(|row| row.bucket.latencies.sum()).usual_rows(40));

    let table = Table::of("fits", "Latency = fixed cost + bytes / bandwidth, fitted to the medians", fits);
    let table = kind_columns(profile, table, |row| row.0, ranks_vary)
        .column("fixed_us", "fixed cost", |row| Value::rounded_time(row.1.fixed))
        .column("algbw_gb_per_s", "alg GB/s", |row| row.1.bandwidth)
        .column("fixed_cost_below_bytes", "bound by the fixed cost below", |row| Value::Bytes(row.1.crossover()))
        .column("typical_error", "typical error", |row| Value::Fraction(row.1.error));
    report.table(table);
    report
}

fn findings(profile: &Profile, rows: &[Row], fits: &[(Kind, Fit)]) -> Vec<Notice> {
    let mut findings = Vec::new();
    let mut say = |applies: bool, code, message: &str| findings.extend(applies.then(|| Notice::new(code, message)));
    let unmatched = if let Origin::Pytorch(figures) = &profile.origin { figures.unmatched_calls } else { 0 };
    say(rows.is_empty(), "no_calls", "No call has finished in this trace, or only launches were recorded.");
    say(
        unmatched > 0,
        "latency_includes_waiting",
        &format!(
            "{} could not be matched across ranks, and count once for each rank. Their latency includes waiting, so \
         their bandwidth is a lower bound.",
            counted(unmatched, "call"),
        ),
    );
    say(
        rows.iter().any(|row| row.bucket.is_lower_bound()),
        "transfer_is_lower_bound",
        "Rows with ≥ have no bandwidth: their calls spent far longer outside any phase than in the transfer phase, which \
         on a GPU can begin after the work is done.",
    );
    say(
        rows.iter().any(|row| row.kind.ranks == 0 && row.floor.is_some()),
        "group_size_unknown",
        if profile.is_horovod() {
            "No ticks tell the world size, so there is no bus bandwidth. Give --world-size."
        } else {
            "Calls whose group size is not recorded have no bus bandwidth."
        },
    );
    say(
        fits.is_empty() && !rows.is_empty(),
        "no_fit",
        "No fixed cost and bandwidth are fitted: that takes three sizes with three calls each that lie near a line, from \
         small calls to large.",
    );
    findings
}
