//! `steps`: how long each step took, and whether that is steady.

use super::{known_part, largest_first, new_report, part_name};
use crate::analysis::steps::{Stage, Step};
use crate::model::Nanos;
use crate::model::notice::Notice;
use crate::model::units::{self, counted, percent_of, time};
use crate::profile::Profile;
use crate::report::{Report, Table, TableBuilder, Value};

const SPARKLINE_WIDTH: usize = 60;

/// PyTorch traces with launches alone have steps, but no communication time.
fn knows_communication(profile: &Profile) -> bool {
    profile.is_horovod() || profile.gathered.extent.range.is_some()
}

/// The typical step, for `summarize` too.
pub fn add_steady_step(profile: &Profile, report: &mut Report) {
    let steps = profile.steps();
    let communication = steps.communication.percentile(50).filter(|_| knows_communication(profile));
    let steady = vec![
        ("count", steps.durations.count().into()),
        ("duration_us", Value::time(steps.durations.percentile(50))),
        ("duration_mean_us", Value::time(steps.durations.mean())),
        ("communication_us", Value::time(communication)),
        ("communication_mean_us", Value::time(communication.and(steps.communication.mean()))),
    ];
    report.field("step_count", steps.count);
    report.field("steady_step", Value::Object(steady));
    if let Some(duration) = steps.durations.percentile(50) {
        let with = communication.map_or(String::new(), |own| format!(", with {} of communication", time(own)));
        let source = if profile.is_horovod() { "inferred" } else { "from ProfilerStep" };
        let count = counted(steps.durations.count(), "steady step");
        report.headline("Typical step", format!("{}{with} (median of {count}, {source})", time(duration)));
    }
}

fn why_none(profile: &Profile) -> &'static str {
    match (profile.is_horovod(), profile.selection.has_window()) {
        (_, true) => "No whole step lies in this window.",
        (true, false) => {
            "This trace has no rhythm: no set of tensors comes once each, again and again, at least three times. \
             It may hold only start-up, or a benchmark. `hvd-trace sizes` shows its calls."
        }
        (false, false) => {
            "There are no ProfilerStep marks. Give torch.profiler.profile a schedule, and call its step()."
        }
    }
}

pub fn report(profile: &Profile) -> Report<'_> {
    let (mut report, steps) = (new_report(profile, "steps"), profile.steps());
    let is_outlier = outlier_test(profile);
    let outliers = || steps.rows.iter().filter(|step| is_outlier(step));
    report.field("inferred", profile.is_horovod());
    report.field("start_up_us", Value::time(steps.start_up));
    report.field("warm_up_steps", steps.warm_up);
    report.field("outlier_steps", outliers().count());
    add_steady_step(profile, &mut report);
    if steps.rows.is_empty() {
        report.findings.push(Notice::new("no_steps", why_none(profile)));
    }
    if let [Some(low), Some(typical), Some(high)] = [10, 50, 90].map(|percent| steps.durations.percentile(percent)) {
        let lost: Nanos = outliers().map(|step| step.duration - typical).sum();
        let worst = outliers().max_by_key(|step| step.duration).map_or("No outliers.".to_owned(), |worst| {
            let count = counted(outliers().count(), "outlier");
            format!("{count} cost {}; the worst is step {}, at {}.", time(lost), worst.number, time(worst.duration))
        });
        // Of fewer than ten, these percentiles are the extremes.
        let most = if steps.durations.count() < 10 { "Steady steps" } else { "8 in 10" };
        report.headline("Steadiness", format!("{most} take {} to {}. {worst}", time(low), time(high)));
    }
    if let Some(start_up) = steps.start_up {
        let warm_up: Nanos =
            steps.rows.iter().filter(|step| step.stage == Stage::WarmUp).map(|step| step.duration).sum();
        let before = if start_up > 0 { format!("{} of start-up and ", time(start_up)) } else { String::new() };
        let apart = format!("{before}{} in {}", time(warm_up), counted(steps.warm_up, "warm-up step"));
        report.headline("Set apart", format!("{apart}, {} of the trace", percent_of(start_up + warm_up, profile.span)));
    }
    // One long stall would flatten all other steps.
    let ceiling = steps.durations.percentile(50).unwrap_or(0).saturating_mul(3);
    let steady: Vec<u64> = steps
        .rows
        .iter()
        .filter(|step| step.stage == Stage::Steady)
        .map(|step| step.duration.min(ceiling) as u64)
        .collect();
    if steady.len() > 1 {
        let per_mark = steady.len().div_ceil(SPARKLINE_WIDTH);
        let peaks: Vec<u64> = steady.chunks(per_mark).filter_map(|chunk| chunk.iter().copied().max()).collect();
        let scale =
            if per_mark > 1 { format!(" (longest of each {})", units::count(per_mark as u64)) } else { String::new() };
        report.headline("Durations", units::sparkline(&peaks) + &scale);
    }

    let title = if profile.recorded_ranks() > 1 { "Steps, as means over ranks" } else { "" };
    report.table(table(profile, title, steps.rows.iter().collect()));
    report
}

/// For a page, which holds only the longest step of each bar in its picture.
pub fn slowest(profile: &Profile) -> Report<'_> {
    let (mut report, steps) = (new_report(profile, "steps"), profile.steps());
    let title =
        if steps.bins.values.len() as u64 == steps.count { "Steps" } else { "The longest step of each stretch" };
    report.table(table(profile, title, steps.bins.values.iter().map(|bin| &bin.slowest).collect()));
    report
}

fn outlier_test(profile: &Profile) -> impl Fn(&Step) -> bool + Copy + use<> {
    let limit = profile.steps().outlier_above().unwrap_or(Nanos::MAX);
    move |step| step.stage == Stage::Steady && step.duration > limit
}

fn table<'a>(profile: &'a Profile, title: &str, rows: Vec<&'a Step>) -> TableBuilder<'a, &'a Step> {
    let (steps, is_outlier) = (profile.steps(), outlier_test(profile));
    let stage = move |step: &&Step| match step.stage {
        Stage::WarmUp => "warm_up",
        Stage::Partial => "partial",
        Stage::Steady if is_outlier(step) => "outlier",
        Stage::Steady => "steady",
    };
    let known = knows_communication(profile);
    let mut table = Table::of("steps", title, rows)
        .column("step", "step", |step: &&Step| Value::Id(step.number as i64))
        .data("kind", stage)
        .display("", move |step| Some(stage(step).replace('_', "-").replace("steady", "")))
        .time("start_us", "start", |step| step.start)
        .time("duration_us", "duration", |step| step.duration)
        .time("communication_us", "communication", move |step| known.then(|| step.split.communication()))
        .column("bytes", "bytes", |step| Value::bytes(step.bytes));
    let time = move |part| move |step: &&Step| Value::time(known_part(profile, &step.split, part).filter(|_| known));
    for part in profile.parts() {
        table = table.data(part.key(), time(part));
    }
    for part in largest_first(profile, &steps.split) {
        table = table.display(part_name(profile, part), time(part)).minor();
    }
    // Where rows are cut, the unusual steps stay, and then the first.
    let interest = |step: &&Step| {
        (step.stage != Stage::Steady && step.number < 4, if is_outlier(step) { step.duration } else { 0 })
    };
    table.keep_greatest(interest)
}
