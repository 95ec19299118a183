//! `status` of a Horovod timeline.

use super::add_state;
use crate::analysis::stall::{Diagnosis, Marker, OpenGroup, OpenStage, Situation};
use crate::answer::new_report;
use crate::answer::stragglers::RECORD_AGAIN;
use crate::import::horovod::Outline;
use crate::model::progress::JobState;
use crate::model::units::{self, counted, time};
use crate::profile::Profile;
use crate::report::{Report, Table, TableBuilder, Value};

pub fn diagnose(profile: &Profile, outline: &Outline) -> Diagnosis {
    profile.followed.stall.diagnose(outline.silence)
}

pub fn verdict(profile: &Profile, outline: &Outline, diagnosis: &Diagnosis) -> String {
    let stall = &profile.followed.stall;
    let open = counted(stall.open.values().map(|group| group.count).sum::<u64>(), "span");

    let lead = match diagnosis.waiting_for.as_deref() {
        Some([]) => "no rank is absent from all of them, so ranks may have submitted different tensors.".to_owned(),
        Some(ranks) => format!("look at {}, absent from every open negotiation with ticks.", units::ranks(ranks)),
        None if stall.is_running() => {
            "an operation was under way, and rank 0's timeline cannot tell who held it up.".to_owned()
        }
        None if stall.has_process_sets => {
            "ticks are absent or numbered within a process set, and so name no rank.".to_owned()
        }
        None => format!("no ticks tell who is missing. {RECORD_AGAIN}"),
    };
    let silence = format!(
        "cycles went on for {} with {open} open and nothing else happening, where the longest earlier wait was {}",
        time(outline.silence),
        time(stall.longest_wait),
    );
    match diagnosis.state {
        JobState::Hung if diagnosis.culprits.is_empty() => format!("The job hung: {silence}; {lead}"),
        JobState::Hung => format!("The job hung waiting for {}: {silence}.", units::ranks(&diagnosis.culprits)),
        JobState::Mismatch => format!(
            "{} ended as ERROR, first {}: the ranks disagreed on a shape, type or op. The job's log names the ranks.",
            counted(stall.error_count, "operation"),
            stall.errors.first().map_or("", |error| profile.names.tensors.get(error.tensor)),
        ),
        JobState::Pending => {
            let marks =
                if outline.cycle.is_none() { " Cycle marks (`--timeline-mark-cycles`) can prove a hang." } else { "" };
            format!("The trace ends with {open} open, as a healthy job's may. If this job hung: {lead}{marks}")
        }
        JobState::Complete => {
            "Every span has ended. If the job hung, it did so outside Horovod, or its last events were not flushed."
                .to_owned()
        }
    }
}

pub fn report<'a>(profile: &'a Profile, outline: &Outline) -> Report<'a> {
    let (mut report, diagnosis) = (new_report(profile, "open"), diagnose(profile, outline));
    let (stall, names, end) = (&profile.followed.stall, &profile.names, outline.length);
    let message = verdict(profile, outline, &diagnosis);
    add_state(&mut report, diagnosis.state, message, diagnosis.culprits, diagnosis.waiting_for);

    let stages = [("enqueued", stall.enqueued), ("started", stall.started), ("completed", stall.completed)];
    for ((_, marker), key) in stages.iter().zip(["last_enqueued", "last_started", "last_completed"]) {
        report.field(
            key,
            Value::Object(vec![
                ("number", marker.map(|marker| marker.number).into()),
                ("name", marker.map(|marker| names.tensors.get(marker.tensor)).into()),
                ("op", marker.map(|marker| names.labels.name(marker.op)).into()),
                ("time_us", Value::time(marker.map(|marker| marker.time))),
            ]),
        );
    }
    let table =
        Table::of("last", "", stages.into_iter().filter_map(|(stage, marker)| Some((stage, marker?))).collect());
    report.table(marker_columns(profile, table.column("stage", "last", |row| row.0), |row| &row.1).not_in_json());

    type Open<'a> = (&'a Situation, &'a OpenGroup);
    let mut open: Vec<Open> = stall.open.iter().filter(|row| row.1.is_selected).collect();
    open.sort_by_key(|row| row.1.since);
    let stage = |row: &Open| match row.0.stage {
        OpenStage::Running(phase) => phase.map_or("operation", |phase| names.labels.name(phase)),
        _ => "negotiation",
    };
    let table = Table::of("open", "Still open", open)
        .column("op", "op", |row| names.labels.name(row.0.op))
        .column("stage", "in", stage)
        .column("count", "tensors", |row| row.1.count)
        .column("name", "the first", |row| names.tensors.get(row.1.first))
        .column("waiting_for", "waiting for", |row| {
            if let OpenStage::Awaiting(ranks) = &row.0.stage { Some(ranks.clone()) } else { None }
        })
        .time("start_us", "since", |row| row.1.since)
        .time("duration_us", "open for", move |row| end - row.1.since);
    report.table(table);

    let table = Table::of("ranks", "Each rank's last tick, numbered among its ticks", stall.ranks.iter().collect());
    let table = table
        .column("rank", "rank", |row| *row.0)
        .column("last_enqueued_number", "number", |row| row.1.number)
        .column("last_enqueued_name", "tensor", |row| names.tensors.get(row.1.tensor))
        .time("time_us", "at", |row| row.1.time);
    report.table(table.keep_greatest(|row| std::cmp::Reverse(row.1.number)).usual_rows(8));
    report.table(marker_columns(profile, Table::of("errors", "ERROR operations", stall.errors.clone()), |row| row));
    report
}

fn marker_columns<'a, T: 'a>(
    profile: &'a Profile,
    table: TableBuilder<'a, T>,
    marker: fn(&T) -> &Marker,
) -> TableBuilder<'a, T> {
    table
        .column("number", "number", move |row| marker(row).number)
        .column("op", "op", move |row| profile.names.labels.name(marker(row).op))
        .column("name", "tensor", move |row| profile.names.tensors.get(marker(row).tensor))
        .time("time_us", "at", move |row| marker(row).time)
}
