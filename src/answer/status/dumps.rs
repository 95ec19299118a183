//! `status` of flight-recorder dumps and watchdog logs.

use std::collections::BTreeMap;

use super::add_state;
use crate::analysis::hang::{self, Culprit, Fault, Hang, Link, Reason};
use crate::input::Format;
use crate::model::Rank;
use crate::model::notice::Notice;
use crate::model::progress::{GroupProgress, JobProgress, JobState, Position, Signature};
use crate::model::units::{self, capitalized, counted};
use crate::report::{Report, Table, TableBuilder, Value};

fn record_word(job: &JobProgress) -> &'static str {
    if job.from_logs { "no watchdog line" } else { "no dump" }
}

fn charge(job: &JobProgress, culprit: &Culprit) -> String {
    let work = format!("{} #{} in group {}", culprit.name, culprit.number, culprit.group);
    match culprit.fault {
        Fault::NeverEnqueued if culprit.name.starts_with("send") || culprit.name.starts_with("recv") => {
            format!("never enqueued the other side of {work}")
        }
        Fault::NeverEnqueued => format!("never enqueued {work}"),
        Fault::StuckAlone => format!("never finished {work}, which the others in it have finished"),
        Fault::NoRecord => format!("left {}, while others are stuck in {work}", record_word(job)),
        Fault::Differs => format!(
            "entered #{} in group {} with another op, size or dtype than the rest",
            culprit.number, culprit.group
        ),
    }
}

fn verdict(job: &JobProgress, hang: &Hang) -> String {
    let mut charges: BTreeMap<String, Vec<Rank>> = BTreeMap::new();
    hang.culprits.iter().for_each(|(&rank, culprit)| charges.entry(charge(job, culprit)).or_default().push(rank));
    let mut charges: Vec<_> = charges.into_iter().collect();
    charges.sort_by_key(|(_, ranks)| ranks[0]);
    let mut sentences: Vec<_> = charges
        .iter()
        .take(4)
        .map(|(charge, ranks)| format!("{} {charge}.", capitalized(&units::ranks(ranks))))
        .collect();
    sentences
        .extend((charges.len() > 4).then(|| format!("{} are culprits in all.", counted(hang.culprits.len(), "rank"))));
    if !sentences.is_empty() {
        let is_doubtful =
            |rank: &Rank| !hang.culprits.contains_key(rank) && hang.without_record.binary_search(rank).is_ok();
        let doubtful: Vec<Rank> = hang.waiting_for.iter().copied().filter(is_doubtful).collect();
        if !doubtful.is_empty() {
            sentences.push(format!(
                "{}, with {}, cannot be ruled out.",
                capitalized(&units::ranks(&doubtful)),
                record_word(job)
            ));
        }
        return sentences.join(" ");
    }
    if let Some(mismatch) = hang.mismatches.first() {
        return format!(
            "The ranks entered #{} in group {} in different ways, and no way has a majority.",
            mismatch.number, mismatch.group
        );
    }
    let unfinished = if job.timed_out { "Collectives timed out" } else { "Collectives are unfinished" };
    match (&hang.lagging, hang.state) {
        (_, JobState::Complete) => "Everything that was enqueued has finished.".to_owned(),
        (Some((group, ranks)), _) => format!(
            "Nothing is unfinished, but in group {group} {} enqueued less than others. Either the dumps are of different \
             moments, or the others' last collective failed for want of it.",
            units::ranks(ranks),
        ),
        _ if !hang.deadlocked.is_empty() => format!(
            "The waits of {} run in a circle, as when ranks call collectives in different orders. No single rank is at the root.",
            units::ranks(&hang.deadlocked),
        ),
        _ if hang.waiting_for.is_empty() && hang.chain.iter().any(|link| link.reason == Reason::CannotTell) => format!(
            "{unfinished}, but what is here does not tell with whom some ranks were communicating. Flight-recorder dumps of PyTorch 2.4 or later do."
        ),
        _ if !hang.waiting_for.is_empty() => {
            format!(
                "{unfinished}, and what is here proves no culprit. If the job hung, look at {}.",
                units::ranks(&hang.waiting_for)
            )
        }
        _ if !job.world_is_stated => format!(
            "{unfinished} on all ranks that are here, but nothing tells whether the job had more: give every rank's file, \
             or --world-size. If these are all, suspect the network, a GPU or NCCL itself."
        ),
        _ => format!(
            "{unfinished}, and no rank is known to be missing from them. If the job hung, suspect the network, a GPU or NCCL \
             itself rather than the program."
        ),
    }
}

fn next_step(fault: Fault) -> &'static str {
    match fault {
        Fault::NeverEnqueued => {
            "Look at what that rank did instead: an exception, data loading, or a branch that only it took."
        }
        Fault::StuckAlone => {
            "Look at that rank's GPU: an error or a kernel that never ends keeps its stream from going on."
        }
        Fault::NoRecord => {
            "Look at that rank's host and log: the process may be dead or frozen, or its file was not collected."
        }
        Fault::Differs => "Look for a branch or a shape that depends on the rank or on its data.",
    }
}

pub fn report<'a>(job: &'a JobProgress, mut warnings: Vec<Notice>) -> Report<'a> {
    let (format, hang) =
        (if job.from_logs { Format::WatchdogLog } else { Format::FlightRecorder }, hang::diagnose(job));
    if !hang.without_record.is_empty() {
        let message =
            format!("There is {} for {} of {}.", record_word(job), units::ranks(&hang.without_record), job.world);
        warnings.push(Notice::new("missing_ranks", message + " If you have more files, give them too."));
    }
    if !job.from_logs && job.ranks.iter().all(|rank| rank.groups.iter().all(|group| group.enqueued.is_none())) {
        let message =
            "The dumps hold no collective. Set TORCH_FR_BUFFER_SIZE=2000 (older: TORCH_NCCL_TRACE_BUFFER_SIZE).";
        warnings.push(Notice::new("empty_dumps", message));
    }
    let least = if job.world_is_stated { "" } else { "at least " };
    let title =
        format!("{} · {} of {least}{}", capitalized(format.name()), job.ranks.len(), counted(job.world, "rank"));
    let mut report = Report::new(format, title, "ranks", warnings);
    report.field("world_size", job.world);
    let culprits = hang.culprits.keys().copied().collect();
    add_state(&mut report, hang.state, verdict(job, &hang), culprits, Some(hang.waiting_for.clone()));
    report.fails_check |= job.timed_out || !hang.deadlocked.is_empty();
    report.field("timed_out", job.timed_out);
    report.field("deadlocked", hang.deadlocked.clone());
    report.field("missing_ranks", hang.without_record.clone());
    if let Some(first) = hang.culprits.values().next() {
        report.headline("Next", next_step(first.fault));
    }

    add_stacks(job, &hang, &mut report);
    let variants = hang.mismatches.iter().flat_map(|mismatch| {
        mismatch
            .variants
            .iter()
            .map(|(signature, ranks)| (mismatch.group.clone(), mismatch.number, signature.clone(), ranks.clone()))
    });
    type Variant = (String, i64, Signature, Vec<Rank>);
    let table = Table::of("variants", "How the ranks entered it", variants.collect())
        .column("group", "group", |row: &Variant| row.0.clone())
        .column("number", "number", |row| Value::Id(row.1))
        .column("op", "op", |row| row.2.collective.name())
        .column("elements", "elements", |row| row.2.elements)
        .column("dtype", "dtype", |row| row.2.dtype.clone())
        .column("rank_numbers", "ranks", |row| row.3.clone());
    report.table(table);
    report.table(chain_table(job, hang.chain).for_people(hang.mismatches.is_empty()));

    let views = || job.ranks.iter().flat_map(|rank| rank.groups.iter().map(|group| (rank.rank, group)));
    let mut states: BTreeMap<_, (&GroupProgress, Vec<Rank>)> = BTreeMap::new();
    for (rank, group) in views() {
        let state =
            (group.name.len(), &group.name, &group.enqueued, &group.started, &group.completed, group.unfinished);
        states.entry(state).or_insert((group, Vec::new())).1.push(rank);
    }
    let table = Table::of("groups", "Where each group stands", states.into_values().collect()).column(
        "ranks",
        "ranks",
        |row| row.1.clone(),
    );
    let involves_culprit = |ranks: &[Rank]| ranks.iter().any(|rank| hang.culprits.contains_key(rank));
    report.table(
        progress_columns(table, |row| row.0)
            .keep_greatest(|row| (involves_culprit(&row.1), row.0.unfinished > 0))
            .usual_rows(12),
    );
    let table = Table::of("ranks", "", views().collect()).data("rank", |row| row.0);
    report.table(progress_columns(table, |row| row.1).for_people(false));
    report
}

fn add_stacks(job: &JobProgress, hang: &Hang, report: &mut Report) {
    let (mut details, mut shown) = (Vec::new(), Vec::new());
    for (&rank, culprit) in &hang.culprits {
        let own = job.ranks.binary_search_by_key(&rank, |own| own.rank).ok().map(|index| &job.ranks[index]);
        let stack = own.map_or(&[][..], |own| &own.stack);
        if !stack.is_empty() && shown.len() < 3 && !shown.contains(&stack) {
            let which = if own.is_some_and(|own| own.unfinished.is_empty()) { "last" } else { "oldest unfinished" };
            report.verbatim(
                format!("Rank {rank} enqueued its {which} collective at"),
                stack.iter().take(12).cloned().collect(),
            );
            shown.push(stack);
        }
        let reason = match culprit.fault {
            Fault::NeverEnqueued => "never_enqueued",
            Fault::StuckAlone => "others_finished",
            Fault::NoRecord => "no_dump",
            Fault::Differs => "mismatch",
        };
        details.push(Value::Object(vec![
            ("rank", rank.into()),
            ("reason", reason.into()),
            ("group", culprit.group.as_str().into()),
            ("number", Value::Id(culprit.number)),
            ("stack", Value::List(stack.iter().map(|frame| frame.as_str().into()).collect())),
        ]));
    }
    report.field("culprit_details", Value::List(details));
}

fn chain_table<'a>(job: &'a JobProgress, chain: Vec<Link>) -> TableBuilder<'a, Link> {
    let reason = |link: &Link| match link.reason {
        Reason::NotEnqueued => ("never_enqueued", "has not enqueued it"),
        Reason::StuckEarlier => ("stuck_earlier", "is held by older work"),
        Reason::NoRecord => ("no_dump", record_word(job)),
        Reason::CannotTell => ("unknown", "cannot tell"),
        Reason::Nobody => ("none", "waits for nobody"),
    };
    Table::of("chain", "The chain of waits, from its root", chain)
        .column("depth", "hop", |link| link.depth)
        .column("rank_numbers", "ranks", |link| link.waiters.clone())
        .column("name", "are in", |link| link.name.clone())
        .column("number", "number", |link| Value::Id(link.number))
        .column("group", "of group", |link| link.group.clone())
        .column("waiting_for", "waiting for", |link| link.awaited.clone())
        .data("reason", move |link| reason(link).0)
        .display("", move |link| reason(link).1)
}

fn progress_columns<'a, T: 'a>(table: TableBuilder<'a, T>, group: fn(&T) -> &GroupProgress) -> TableBuilder<'a, T> {
    type Stage = (&'static str, &'static str, &'static str, fn(&GroupProgress) -> Option<&Position>);
    const STAGES: [Stage; 3] = [
        ("last_enqueued_number", "last_enqueued_name", "last enqueued", |group| group.enqueued.as_ref()),
        ("last_started_number", "last_started_name", "last started", |group| group.started.as_ref()),
        ("last_completed_number", "last_completed_name", "last completed", |group| group.completed.as_ref()),
    ];
    let mut table = table.column("group", "group", move |row| group(row).name.clone());
    for (number_key, name_key, heading, position) in STAGES {
        let worded =
            |at: &Position| format!("#{} {}", at.number, at.name.as_deref().unwrap_or_default()).trim_end().to_owned();
        table = table
            .data(number_key, move |row| position(group(row)).map(|at| Value::Id(at.number)))
            .data(name_key, move |row| position(group(row)).and_then(|at| at.name.clone()))
            .display(heading, move |row| position(group(row)).map(worded));
    }
    table
        .column("unfinished", "unfinished", move |row| group(row).unfinished)
        .column("description", "description", move |row| {
            Some(group(row).description.clone()).filter(|text| !text.is_empty())
        })
        .minor()
}
