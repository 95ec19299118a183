//! `compare`: each run against the first.

mod moved;

use clap::ValueEnum;

use crate::analysis::Wanted;
use crate::analysis::comparison::{Difference, Verdict};
use crate::error::{Error, Result};
use crate::model::Nanos;
use crate::model::notice::Notice;
use crate::model::units::{self, counted, time};
use crate::profile::Profile;
use crate::report::{Report, Table, Value};
use crate::stats::series::{FEWEST_SAMPLES, Series};

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Metric {
    /// The time of a steady step, or of a call where there are no steps
    #[default]
    Step,
    /// The communication time of a steady step, or of a call
    Communication,
}

pub struct Run {
    pub name: String,
    pub profile: Profile,
}

pub fn wanted() -> Wanted {
    Wanted { sizes: true, call_series: true, wait_details: true, stall: false, ..Wanted::summary() }
}

/// What one sample is.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Step,
    Call,
}

impl Unit {
    fn name(self) -> &'static str {
        if self == Self::Step { "step" } else { "call" }
    }
}

struct Comparison<'a> {
    before: &'a Run,
    after: &'a Run,
    unit: Unit,
    samples: [u64; 2],
    difference: Difference,
    fails: bool,
}

fn series(profile: &Profile, unit: Unit, metric: Metric) -> &Series {
    match (unit, metric) {
        (Unit::Call, _) => &profile.followed.call_times,
        (Unit::Step, Metric::Step) => &profile.steps().duration_series,
        (Unit::Step, Metric::Communication) => &profile.steps().communication_series,
    }
}

fn signed_percent(fraction: f64) -> String {
    format!("{:+.1}%", fraction * 100.0)
}

impl<'a> Comparison<'a> {
    fn of(before: &'a Run, after: &'a Run, metric: Metric, allowed: Option<f64>) -> Self {
        let both = [&before.profile, &after.profile];
        let unit =
            if both.iter().all(|profile| profile.steps().durations.count() > 0) { Unit::Step } else { Unit::Call };
        let [first, second] = both.map(|profile| series(profile, unit, metric));
        let difference = Difference::between(first, second);
        let fails = difference.verdict == Verdict::Slower
            && allowed.is_some_and(|allowed| difference.change().is_none_or(|change| change > allowed));
        Self { before, after, unit, samples: [first.count(), second.count()], difference, fails }
    }

    fn metric_name(&self, metric: Metric) -> &'static str {
        match (self.unit, metric) {
            (Unit::Call, _) => "time per call",
            (Unit::Step, Metric::Step) => "steady step time",
            (Unit::Step, Metric::Communication) => "communication per steady step",
        }
    }

    fn relative_interval(&self) -> Option<(f64, f64)> {
        let (low, high) = self.difference.interval?;
        self.difference.relative(low).map(|low| low.max(-1.0)).zip(self.difference.relative(high))
    }

    fn sentence(&self, metric: Metric) -> String {
        let verdict = match self.difference.verdict {
            Verdict::Unclear if self.difference.interval.is_none() => "cannot be judged".to_owned(),
            Verdict::Unclear => "is not clearly different".to_owned(),
            clear => format!("is {}", clear.key()),
        };
        let [before, after] = [self.difference.before, self.difference.after]
            .map(|mean| mean.map_or("nothing".to_owned(), |mean| time(mean as Nanos)));
        let change = self.difference.change().map_or(String::new(), |change| format!(", {}", signed_percent(change)));
        let certainty = self.relative_interval().map_or_else(
            || format!("too few samples for an interval, which takes {FEWEST_SAMPLES} on each side"),
            |(low, high)| format!("95% interval {} to {}", signed_percent(low), signed_percent(high)),
        );
        let samples = format!("{} and {}", units::count(self.samples[0]), counted(self.samples[1], self.unit.name()));
        format!(
            "{} {verdict}: {} went from {before} to {after}{change} ({certainty}; {samples}).",
            self.after.name,
            self.metric_name(metric)
        )
    }

    fn warnings(&self) -> Vec<Notice> {
        let (before, after) = (&self.before.profile, &self.after.profile);
        let mut differences = Vec::new();
        if let Some((first, second)) = before.world.zip(after.world).filter(|(first, second)| first != second) {
            differences.push(format!("{first} ranks against {second}"));
        }
        let [first, second] = [before, after].map(|profile| moved::bytes_per(profile, self.unit));
        if let Some((first, second)) = first.zip(second).filter(|(first, second)| first.abs_diff(*second) > first / 50)
        {
            differences.push(format!(
                "{} per {} against {}",
                units::bytes(first),
                self.unit.name(),
                units::bytes(second)
            ));
        }
        let unshared = moved::unshared_tensors(before, after);
        differences
            .extend((unshared > 0).then(|| format!("{} in only one of them", counted(unshared, "recurring tensor"))));
        if self.unit == Unit::Call && (before.steps().durations.count() > 0 || after.steps().durations.count() > 0) {
            differences.push("steady steps in only one of them".to_owned());
        }
        let message = format!(
            "The runs did different work, so the verdict may not be a setting's doing: {}.",
            differences.join("; ")
        );
        let notice =
            (!differences.is_empty()).then(|| Notice::new("different_work", message).in_file(&self.after.name));
        notice.into_iter().collect()
    }
}

pub fn report(runs: &[Run], metric: Metric, allowed: Option<f64>) -> Result<Report<'_>> {
    let [first, others @ ..] = runs else { return Err(Error::usage("compare needs at least two runs")) };
    let format = first.profile.format();
    if let Some(odd) = others.iter().find(|run| run.profile.format() != format) {
        let reason = format!(
            "this is a {}, and {} a {}. They cannot be compared: PyTorch's times include waiting for other ranks, and Horovod's do not.",
            odd.profile.format().name(),
            first.name,
            format.name(),
        );
        return Err(Error::unusable(&odd.name, reason));
    }
    if let Some(empty) =
        runs.iter().find(|run| metric == Metric::Communication && run.profile.gathered.totals.operations() == 0)
    {
        return Err(Error::unusable(
            &empty.name,
            "it has no finished collective, so its communication time is unknown",
        ));
    }
    let comparisons: Vec<_> = others.iter().map(|run| Comparison::of(first, run, metric, allowed)).collect();
    let of_run = |run: &Run| {
        run.profile
            .warnings
            .iter()
            .map(|notice| notice.clone().in_file(notice.file.as_ref().unwrap_or(&run.name)))
            .collect::<Vec<_>>()
    };
    let warnings = runs.iter().flat_map(of_run).chain(comparisons.iter().flat_map(Comparison::warnings)).collect();
    let mut report =
        Report::new(format, format!("{}s · against {}", format.name(), first.name), "comparisons", warnings);
    report.field("baseline", first.name.as_str());
    report.fails_check = comparisons.iter().any(|comparison| comparison.fails);
    for comparison in &comparisons {
        report.headline("Verdict", comparison.sentence(metric));
        if let Some(allowed) = allowed {
            let (limit, is_over) = (units::percent(allowed), comparison.difference.change() > Some(allowed));
            report.headline(
                "Gate",
                match (comparison.fails, is_over) {
                    (true, _) => format!("failed: that is more than {limit} and clear of the noise."),
                    (false, true) => format!(
                        "passed for want of evidence: that is more than {limit}, but may be noise. Record more steps."
                    ),
                    (false, false) => format!("passed: that is no slowdown of more than {limit}."),
                },
            );
        }
    }
    let movements = comparisons.iter().flat_map(moved::movements).collect();
    let table = Table::of("comparisons", "", comparisons)
        .data("run", |row| row.after.name.as_str())
        .data("verdict", |row| row.difference.verdict.key())
        .data("metric", move |row| row.metric_name(metric).replace(' ', "_"))
        .time("before_us", "", |row| row.difference.before.map(|mean| mean.round() as Nanos))
        .time("after_us", "", |row| row.difference.after.map(|mean| mean.round() as Nanos))
        .data("change_fraction", |row| row.difference.change())
        .data("change_low_fraction", |row| row.relative_interval().map(|interval| interval.0))
        .data("change_high_fraction", |row| row.relative_interval().map(|interval| interval.1))
        .data("samples_before", |row| row.samples[0])
        .data("samples_after", |row| row.samples[1])
        .data("fails", |row| Value::Bool(row.fails))
        .data("message", move |row| row.sentence(metric));
    report.table(table);
    report.table(moved::table(movements, others.len() > 1));
    report.findings.push(Notice::new(
        "single_runs",
        "One run of each cannot show run-to-run variance: the interval covers only the noise within a run. Repeat both, \
         or compare two runs of the same setting, before trusting a small difference.",
    ));
    Ok(report)
}
