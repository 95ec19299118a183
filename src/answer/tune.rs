//! `tune`: which Open MPI algorithm for which message size.

use std::collections::{BTreeMap, BTreeSet};

use super::sizes::{self, mean_and_deviation};
use crate::analysis::sizes::bucket_floor;
use crate::analysis::tuning::open_mpi::{self, DEFAULT, MpiCall, Rules};
use crate::analysis::tuning::{self, Cells, Choice};
use crate::error::{Error, Result};
use crate::input::Format;
use crate::model::labels::Transport;
use crate::model::notice::Notice;
use crate::model::{Nanos, units};
use crate::profile::Profile;
use crate::report::{Report, Table, Value};

pub struct Run {
    /// As the user wrote it: a name or an id.
    pub algorithm: String,
    pub name: String,
    pub profile: Profile,
}

/// One op, world size and message size.
struct Row {
    call: &'static MpiCall,
    world: u32,
    /// The smallest size that was measured in its bucket.
    bytes: u64,
    cells: Cells,
    choice: Choice,
}

pub struct Tuning {
    rows: Vec<Row>,
    pub rules: Rules,
    warnings: Vec<Notice>,
}

/// A run's MPI calls that a rule could steer. Adasum makes other calls than its name says.
fn steerable(run: &Run) -> impl Iterator<Item = (&'static MpiCall, sizes::Row)> {
    let is_plain = |row: &sizes::Row| {
        row.kind.transport == Transport::Mpi && run.profile.names.labels.name(row.kind.op) != "ADASUM"
    };
    let rows = sizes::rows(&run.profile).into_iter().filter(is_plain);
    rows.filter_map(|row| Some((MpiCall::of(row.kind.collective)?, row)))
}

/// A trace does not say which collective was forced: unless told, it is the one that took longest.
fn calls_to_tune(runs: &[Run], warnings: &mut Vec<Notice>) -> Result<Vec<&'static MpiCall>> {
    let mut times: BTreeMap<&MpiCall, Nanos> = BTreeMap::new();
    for run in runs {
        let mut rows = steerable(run).peekable();
        if !run.profile.is_horovod() || rows.peek().is_none() {
            return Err(Error::unusable(
                &run.name,
                "it has no MPI call of a Horovod timeline; Open MPI's algorithms do not affect NCCL or Gloo",
            ));
        }
        for (call, row) in rows {
            let time = times.entry(call).or_default();
            *time = time.saturating_add(row.bucket.latencies.sum());
        }
    }
    let unknown = |call: &MpiCall| runs.iter().find(|run| call.algorithm(&run.algorithm).is_none());
    let longest = times.iter().max_by_key(|(call, time)| (unknown(call).is_none(), **time)).map(|(call, _)| *call);
    let is_told = runs.iter().any(|run| !run.profile.selection.ops.is_empty());
    let (chosen, others): (Vec<_>, Vec<_>) = times.into_keys().partition(|call| is_told || Some(*call) == longest);
    if let Some((call, run)) = chosen.iter().find_map(|call| Some((call, unknown(call)?))) {
        return Err(Error::usage(format!(
            "{} is no algorithm of Open MPI's {}; it has {}",
            run.algorithm,
            call.name,
            call.choices()
        )));
    }
    if let (Some(call), false) = (longest, others.is_empty()) {
        let names: Vec<_> = others.iter().map(|other| other.name).collect();
        let message = format!(
            "The algorithms are taken to be forced for {}, and {} is left out. Name the forced ops with --op.",
            call.name,
            names.join(", ")
        );
        warnings.push(Notice::new("ops_left_out", message));
    }
    Ok(chosen)
}

/// By their floor: the smallest size measured in each, and the algorithms' times.
type Buckets = BTreeMap<u64, (u64, Cells)>;

impl Tuning {
    pub fn of(runs: &[Run], before_4_1: bool) -> Result<Self> {
        let of_run =
            |run: &Run| run.profile.warnings.iter().map(|notice| notice.clone().in_file(&run.name)).collect::<Vec<_>>();
        let mut warnings: Vec<_> = runs.iter().flat_map(of_run).collect();
        let calls = calls_to_tune(runs, &mut warnings)?;
        let mut measured: BTreeMap<(&MpiCall, u32), Buckets> = BTreeMap::new();
        for run in runs {
            for (call, row) in steerable(run).filter(|(call, row)| calls.contains(call) && row.bucket.moments.count > 0)
            {
                if row.kind.ranks == 0 {
                    return Err(Error::unusable(
                        &run.name,
                        "no ticks tell its world size, which a rule needs; give --world-size",
                    ));
                }
                let size =
                    call.message_size(row.bucket.smallest, row.kind.ranks, before_4_1).filter(|_| row.kind.ranks > 1);
                let Some((size, algorithm)) = size.zip(call.algorithm(&run.algorithm)) else { continue };
                let sizes = measured.entry((call, row.kind.ranks)).or_default();
                let (smallest, cells) = sizes.entry(bucket_floor(size)).or_insert((size, Cells::new()));
                *smallest = size.min(*smallest);
                cells.entry(algorithm).or_default().merge(&row.bucket);
            }
        }
        let (mut rows, mut rules, mut lonely) = (Vec::new(), Rules::new(), 0);
        for ((call, world), sizes) in measured {
            let (compared, alone): (Vec<_>, Vec<_>) = sizes.into_values().partition(|(_, cells)| cells.len() > 1);
            lonely += alone.len();
            let choices = tuning::choose(&compared.iter().map(|size| &size.1).collect::<Vec<_>>());
            for ((bytes, cells), choice) in compared.into_iter().zip(choices) {
                let own = rules.entry(call).or_default().entry(world).or_default();
                if own.last().is_none_or(|rule| rule.1 != choice.chosen) {
                    own.push((if own.is_empty() { 0 } else { bytes }, choice.chosen));
                }
                rows.push(Row { call, world, bytes, cells, choice });
            }
        }
        if rows.is_empty() {
            return Err(Error::usage(
                "nothing to choose from: no message size was measured with two algorithms at one world size above 1",
            ));
        }
        if lonely > 0 {
            let message = format!(
                "Left out {} measured with only one algorithm. Send the same sizes in every run.",
                units::counted(lonely, "size")
            );
            warnings.push(Notice::new("sizes_left_out", message));
        }
        Ok(Self { rows, rules, warnings })
    }

    /// Against Open MPI's own choice if that was measured, and otherwise the best single algorithm.
    fn gain(rows: &[Row]) -> Option<(u8, f64)> {
        let time = |pick: &dyn Fn(&Row) -> u8| -> Option<f64> {
            let calls =
                |row: &Row| row.cells.values().map(|cell| cell.calls).sum::<u64>() as f64 / row.cells.len() as f64;
            rows.iter().map(|row| Some(row.cells.get(&pick(row))?.moments.mean() * calls(row))).sum()
        };
        let singles = rows[0].cells.keys().filter_map(|&id| Some((id, time(&|_| id)?)));
        let (id, baseline) =
            singles.min_by(|a, b| (a.0 != DEFAULT).cmp(&(b.0 != DEFAULT)).then(a.1.total_cmp(&b.1)))?;
        Some((id, 1.0 - time(&|row| row.choice.chosen)? / baseline))
    }

    pub fn report(&self, rules_path: Option<String>) -> Report<'_> {
        let mut report = Report::new(
            Format::Horovod,
            "Open MPI algorithms, from Horovod timelines".to_owned(),
            "measurements",
            self.warnings.clone(),
        );
        let blocks = || self.rows.chunk_by(|a, b| (a.call, a.world) == (b.call, b.world));
        let mut gains = Vec::new();
        for rows in blocks() {
            let (call, world) = (rows[0].call, rows[0].world);
            let Some((baseline, gain)) = Self::gain(rows) else { continue };
            let against =
                if baseline == DEFAULT { "Open MPI's own choice" } else { "the best single algorithm measured" };
            let name = call.algorithm_name(baseline);
            let amount = format!("{} {}", units::percent(gain.abs()), if gain < 0.0 { "more" } else { "less" });
            report.headline(
                "Expected gain",
                format!("{} on {world} ranks: {amount} time for these calls than {name}, {against}", call.name),
            );
            gains.push((call, world, name, gain));
        }

        let ids: BTreeSet<(&MpiCall, u8)> =
            self.rows.iter().flat_map(|row| row.cells.keys().map(|&id| (row.call, id))).collect();
        let winners = Table::of("winners", "The winner at each size", self.rows.iter().collect())
            .column("op", "op", |row: &&Row| row.call.collective.name())
            .column("world_size", "ranks", |row| row.world)
            .column("from_bytes", "size", |row| Value::Bytes(row.bytes))
            .data("fastest", |row| u32::from(row.choice.fastest))
            .data("chosen", |row| u32::from(row.choice.chosen))
            .display("fastest", |row| row.call.algorithm_name(row.choice.fastest))
            .display("", |row| {
                Some(format!("within the noise: {} stays", row.call.algorithm_name(row.choice.chosen)))
                    .filter(|_| row.choice.chosen != row.choice.fastest)
                    .unwrap_or_default()
            });
        // Four algorithms side by side fit a terminal.
        for columns in ids
            .into_iter()
            .collect::<Vec<_>>()
            .chunk_by(|a, b| a.0 == b.0)
            .flat_map(|ids| ids.chunks(ids.len().div_ceil(ids.len().div_ceil(4))))
        {
            let call = columns[0].0;
            let title = format!("{}: latency as mean (standard deviation), * for the fastest", call.name);
            let mut table = Table::of("", title, self.rows.iter().filter(|row| row.call == call).collect())
                .display("ranks", |row: &&Row| row.world)
                .display("size", |row| Value::Bytes(row.bytes));
            for &(_, id) in columns {
                table = table.display(call.algorithm_name(id), move |row| {
                    let mark = if id == row.choice.fastest { "* " } else { "" };
                    row.cells.get(&id).map(|cell| Value::Figure(format!("{mark}{}", mean_and_deviation(&cell.moments))))
                });
            }
            report.table(table.usual_rows(200).not_in_json());
        }
        report.table(winners.usual_rows(200));

        let cells = self.rows.iter().flat_map(|row| row.cells.iter().map(move |(&id, cell)| (row, id, cell)));
        let table = Table::of("measurements", "", cells.collect())
            .data("op", |cell| cell.0.call.collective.name())
            .data("world_size", |cell| cell.0.world)
            .data("from_bytes", |cell| Value::Bytes(cell.0.bytes))
            .data("algorithm", |cell| u32::from(cell.1))
            .data("algorithm_name", |cell| cell.0.call.algorithm_name(cell.1))
            .data("calls", |cell| cell.2.moments.count)
            .data("mean_us", |cell| Value::rounded_time(cell.2.moments.mean()))
            .data("stddev_us", |cell| Value::rounded_time(cell.2.moments.deviation()));
        report.table(table);
        let table = Table::of("gains", "", gains)
            .data("op", |row| row.0.collective.name())
            .data("world_size", |row| row.1)
            .data("baseline", |row| row.2)
            .data("gain_fraction", |row| row.3);
        report.table(table);
        self.add_rules(rules_path, &mut report);
        report
    }

    fn add_rules(&self, rules_path: Option<String>, report: &mut Report) {
        let blocks = self
            .rules
            .iter()
            .flat_map(|(call, worlds)| worlds.iter().map(move |(world, rules)| (*call, *world, rules)));
        let rules = blocks.flat_map(|(call, world, rules)| rules.iter().map(move |rule| (call, world, rule.0, rule.1)));
        let table = Table::of("rules", "Switch points", rules.collect())
            .column("op", "op", |rule: &(&'static MpiCall, u32, u64, u8)| rule.0.collective.name())
            .column("mpi_call", "as", |rule| rule.0.name)
            .column("world_size", "from ranks", |rule| rule.1)
            .column("from_bytes", "from size", |rule| Value::Bytes(rule.2))
            .column("algorithm", "id", |rule| u32::from(rule.3))
            .column("algorithm_name", "algorithm", |rule| rule.0.algorithm_name(rule.3));
        report.table(table.usual_rows(200));
        let flags = rules_path
            .map(|path| format!("--mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename {path}"));
        report.field("mpirun_flags", flags.clone());
        match flags {
            Some(flags) => report.verbatim("Put the file on every node, and run", vec![format!("mpirun {flags} ...")]),
            None => report.note("Add `--rules FILE` to write these as a rules file."),
        }
        let message = format!(
            "{} Sizes and worlds in between take the next smaller measured one; smaller worlds keep Open MPI's own choice.",
            open_mpi::SCOPE
        );
        report.findings.push(Notice::new("scope", message));
    }
}
