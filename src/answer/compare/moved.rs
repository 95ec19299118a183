//! What moved between two runs: by split, op, size, tensor and rank.

use std::collections::{BTreeMap, BTreeSet};

use super::{Comparison, Unit};
use crate::answer::{part_name, sizes};
use crate::model::labels::Label;
use crate::model::split::Part;
use crate::model::{Nanos, units};
use crate::profile::Profile;
use crate::report::{Table, TableBuilder, Value};

/// How many rows of each kind people see.
const SHOWN: usize = 3;

pub struct Movement<'a> {
    run: &'a str,
    by: &'static str,
    name: String,
    per: &'static str,
    times: [Option<f64>; 2],
    /// Among those of its kind, by the size of the change.
    place: usize,
}

impl Movement<'_> {
    fn change(&self) -> Option<f64> {
        Some(self.times[1]? - self.times[0]?)
    }
}

type Times = BTreeMap<String, f64>;

pub fn bytes_per(profile: &Profile, unit: Unit) -> Option<u64> {
    match unit {
        Unit::Step => profile.steps().bytes.percentile(50).map(|bytes| bytes as u64),
        Unit::Call => profile.gathered.totals.bytes()?.checked_div(profile.gathered.totals.calls()),
    }
}

pub fn unshared_tensors(before: &Profile, after: &Profile) -> usize {
    fn names(profile: &Profile, least: u64) -> BTreeSet<&str> {
        let rows = profile.followed.tensors.rows.iter().filter(|row| row.count >= least);
        rows.map(|row| profile.names.tensors.get(row.tensor)).collect()
    }
    let only_in =
        |own: &Profile, other: &Profile| names(own, 3.max(own.steps().count / 2)).difference(&names(other, 0)).count();
    only_in(before, after) + only_in(after, before)
}

fn by_split(profile: &Profile, unit: Unit) -> Times {
    let (split, count) = match unit {
        Unit::Step => (profile.steps().split, profile.steps().durations.count()),
        Unit::Call => {
            (profile.gathered.totals.split, profile.gathered.totals.calls() * profile.recorded_ranks() as u64)
        }
    };
    let parts = profile.parts().into_iter().filter(|&part| unit == Unit::Step || part != Part::Idle);
    parts.map(|part| (part_name(profile, part).to_owned(), split[part] as f64 / count.max(1) as f64)).collect()
}

fn by_op(profile: &Profile, _: Unit) -> Times {
    let ops = (0..).map(Label).zip(&profile.gathered.totals.ops).filter(|(_, op)| op.calls > 0);
    ops.map(|(label, op)| (profile.names.labels.name(label).to_owned(), op.timer.wall as f64 / op.calls as f64))
        .collect()
}

fn by_size(profile: &Profile, _: Unit) -> Times {
    let time = |row: sizes::Row| {
        let (op, via) = (profile.names.labels.name(row.kind.op), row.kind.transport.name().unwrap_or("?"));
        let group = if Some(row.kind.ranks) == profile.world || row.kind.ranks == 0 {
            String::new()
        } else {
            format!(" on {}", row.kind.ranks)
        };
        let size = row.floor.map_or("unknown size".to_owned(), units::bytes);
        (row.bucket.moments.count > 0).then(|| (format!("{op} {via} {size}{group}"), row.bucket.moments.mean()))
    };
    sizes::rows(profile).into_iter().filter_map(time).collect()
}

fn by_tensor(profile: &Profile, _: Unit) -> Times {
    let rows = profile.followed.tensors.rows.iter().filter(|row| row.count > 1);
    rows.map(|row| (profile.names.tensors.get(row.tensor).to_owned(), row.share as f64 / row.count as f64)).collect()
}

fn by_rank(profile: &Profile, _: Unit) -> Times {
    let ranks = profile.gathered.waits.lateness.ranks.iter().enumerate();
    ranks
        .filter_map(|(rank, own)| Some((format!("lateness of rank {rank}"), own.distribution.mean()? as f64)))
        .collect()
}

pub fn movements<'a>(comparison: &Comparison<'a>) -> Vec<Movement<'a>> {
    type Measure = fn(&Profile, Unit) -> Times;
    let kinds: [(&str, &str, Measure); 5] = [
        ("split", comparison.unit.name(), by_split),
        ("op", "call", by_op),
        ("size", "call", by_size),
        ("tensor", "operation", by_tensor),
        ("rank", "wait", by_rank),
    ];
    let mut all = Vec::new();
    for (by, per, measure) in kinds {
        let runs = [comparison.before, comparison.after].map(|run| measure(&run.profile, comparison.unit));
        let names: BTreeSet<&String> = runs.iter().flat_map(Times::keys).collect();
        let movement = |name: &String| {
            let times = [runs[0].get(name).copied(), runs[1].get(name).copied()];
            Movement { run: &comparison.after.name, by, name: name.clone(), per, times, place: 0 }
        };
        let mut rows: Vec<_> = names.into_iter().map(movement).filter(|row| row.times != [Some(0.0); 2]).collect();
        let size = |row: &Movement| row.change().map_or(-1.0, f64::abs);
        rows.sort_by(|a, b| size(b).total_cmp(&size(a)));
        all.extend(rows.into_iter().enumerate().map(|(place, row)| Movement { place, ..row }));
    }
    all
}

pub fn table<'a>(movements: Vec<Movement<'a>>, several_runs: bool) -> TableBuilder<'a, Movement<'a>> {
    let is_shown = |row: &Movement| row.place < SHOWN && row.change().is_some();
    let shown = movements.iter().filter(|row| is_shown(row)).count();
    let signed = |change: f64| {
        Value::Figure(format!("{}{}", if change >= 0.5 { "+" } else { "" }, units::time(change.round() as Nanos)))
    };
    Table::of("moved", "What moved, as means without a test of their own", movements)
        .column("run", if several_runs { "run" } else { "" }, |row| row.run)
        .column("by", "by", |row| row.by)
        .column("name", "what", |row| row.name.clone())
        .column("per", "per", |row| row.per)
        .column("before_us", "before", |row| Value::rounded_time(row.times[0]))
        .column("after_us", "after", |row| Value::rounded_time(row.times[1]))
        .data("change_us", |row| Value::rounded_time(row.change()))
        .display("change", move |row| row.change().map(signed))
        .keep_greatest(is_shown)
        .usual_rows(shown.max(1))
}
