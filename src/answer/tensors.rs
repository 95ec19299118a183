//! `tensors`: which tensors cost most.

use std::cmp::Reverse;

use clap::ValueEnum;

use super::{known_part, largest_first, new_report, part_name};
use crate::analysis::tensors::TensorRow;
use crate::model::Nanos;
use crate::model::split::{Part, Split};
use crate::profile::Profile;
use crate::report::{Report, Table, TableBuilder, Value};

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Sort {
    /// Its part of the calls' time
    #[default]
    Share,
    /// Its own durations added up
    Sum,
    Count,
    Bytes,
    /// Its negotiations added up
    Negotiation,
    /// Its widest spread between ticks
    Spread,
    P99,
    Max,
    Name,
}

/// Indices of rows, which are all that a table of a million tensors has to hold.
fn sorted(profile: &Profile, sort: Sort) -> Vec<u32> {
    let tensors = &profile.followed.tensors;
    let size = |index: usize| {
        let (row, details) = (&tensors.rows[index], || tensors.details.as_ref().map(|all| all[index].get()));
        match sort {
            Sort::Share => Some(row.share),
            Sort::Count => row.count.try_into().ok(),
            Sort::Bytes => row.bytes.map(|bytes| bytes.try_into().unwrap_or(Nanos::MAX)),
            Sort::Sum => Some(details()?.durations.sum()),
            Sort::Negotiation => Some(details()?.negotiation_sum),
            Sort::Spread => Some(details()?.spread_max),
            Sort::P99 => details()?.durations.percentile(99),
            Sort::Max => details()?.durations.max(),
            Sort::Name => None,
        }
    };
    let mut order: Vec<_> =
        (0..tensors.rows.len()).map(|index| (Reverse(size(index).unwrap_or(-1)), index as u32)).collect();
    let name = |index: u32| {
        let row = &tensors.rows[index as usize];
        (profile.names.tensors.get(row.tensor), row.op)
    };
    order.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| name(a.1).cmp(&name(b.1))));
    order.into_iter().map(|entry| entry.1).collect()
}

fn table<'a>(profile: &'a Profile, title: String, sort: Sort, op_heading: &str) -> TableBuilder<'a, u32> {
    let tensors = &profile.followed.tensors;
    let row = move |&index: &u32| -> &'a TensorRow { &tensors.rows[index as usize] };
    Table::of("tensors", title, sorted(profile, sort))
        .column("name", if profile.is_horovod() { "tensor" } else { "collective" }, move |at| {
            profile.names.tensors.get(row(at).tensor)
        })
        .column("op", op_heading, move |at| profile.names.labels.name(row(at).op))
        .minor()
        .column("count", "count", move |at| row(at).count)
        .data("bytes", move |at| Value::bytes(row(at).bytes))
        .display("size", move |at| Value::bytes(row(at).bytes.map(|bytes| bytes / row(at).count.max(1))))
        .time("share_us", "share", move |at| row(at).share)
        .column("share_fraction", "of all", move |at| Value::share(row(at).share, tensors.all_shares))
}

pub fn costliest(profile: &Profile) -> TableBuilder<'_, u32> {
    table(profile, String::new(), Sort::Share, "").usual_rows(if profile.is_horovod() { 3 } else { 5 })
}

pub fn report(profile: &Profile, sort: Sort) -> Report<'_> {
    let mut report = new_report(profile, "tensors");
    let all = profile.followed.tensors.details.as_deref().unwrap_or_default();
    let details = move |&index: &u32| all[index as usize].get();
    let ops = || profile.followed.tensors.rows.iter().map(|row| row.op);
    let named_for_op = |row: &TensorRow| {
        let (name, op) = (profile.names.tensors.get(row.tensor), profile.names.labels.name(row.op));
        name.to_ascii_uppercase().contains(op)
    };
    let needs_op = ops().min() != ops().max() && !profile.followed.tensors.rows.iter().take(10_000).all(named_for_op);
    let title =
        if profile.is_horovod() { "Tensors" } else { "Collectives by op, dtype, size and group, summed over ranks" }
            .to_owned();
    let negotiated = move |at: &u32| Some(details(at)).filter(|_| profile.is_horovod());
    let spread = move |at: &u32| Some(details(at)).filter(|details| details.spreads > 0);
    let mut table = table(profile, title, sort, if needs_op { "op" } else { "" })
        .time("sum_us", if sort == Sort::Sum { "sum" } else { "" }, move |at| details(at).durations.sum())
        .time("min_us", "", move |at| details(at).durations.min())
        .time("mean_us", "", move |at| details(at).durations.mean())
        .time("p50_us", "", move |at| details(at).durations.percentile(50))
        .time("p99_us", "p99", move |at| details(at).durations.percentile(99))
        .time("max_us", if sort == Sort::Max { "max" } else { "" }, move |at| details(at).durations.max())
        .data("negotiations", move |at| negotiated(at).map(|details| details.negotiations))
        .time("negotiation_sum_us", "negotiation", move |at| negotiated(at).map(|details| details.negotiation_sum))
        .display("mostly", move |at| {
            largest_first(profile, &details(at).split()).first().map(|&part| part_name(profile, part))
        })
        .time("spread_mean_us", "", move |at| spread(at).map(|details| details.spread_sum / details.spreads as Nanos))
        .time("spread_max_us", "max spread", move |at| spread(at).map(|details| details.spread_max));
    if sort != Sort::Spread {
        table = table.minor();
    }
    table = table.display("p50", move |at| Value::time(details(at).durations.percentile(50))).minor();
    let time = move |part| move |at: &u32| Value::time(known_part(profile, &details(at).split(), part));
    for part in profile.parts().into_iter().filter(|part| Part::of_operations().contains(part)) {
        table = table.data(part.key(), time(part));
    }
    let mut total = Split::default();
    all.iter().for_each(|details| total += details.get().split());
    for part in largest_first(profile, &total) {
        table = table.display(part_name(profile, part), time(part)).minor();
    }
    report.table(table);
    if profile.is_horovod() {
        report.note("A share is a tensor's part of its calls' time, by bytes. The other times are its own spans', which fused tensors have in common.");
    }
    report
}
