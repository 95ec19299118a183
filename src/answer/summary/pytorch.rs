//! The part of `summarize` that is per rank, as only PyTorch's traces are.

use super::{add_ops, add_phases, count_fields};
use crate::answer::steps;
use crate::model::Nanos;
use crate::model::split::Part;
use crate::model::units::{counted, percent_of, time};
use crate::profile::Profile;
use crate::profile::pytorch::{Figures, RankFigures};
use crate::report::{Report, Table, Value};

type Figure = fn(&RankFigures) -> Option<Nanos>;

const FIGURES: [(&str, &str, Figure); 8] = [
    ("communication_us", "communication", |rank| rank.communication),
    ("waiting_us", "waiting", RankFigures::waiting),
    ("transfer_us", "transfer", |rank| rank.split.map(|split| split[Part::Transfer])),
    ("unattributed_us", "not matched", |rank| rank.split.map(|split| split[Part::Unattributed])),
    ("compute_us", "compute", |rank| rank.compute),
    ("overlapped_us", "overlapped", |rank| rank.overlapped),
    ("exposed_us", "exposed", RankFigures::exposed),
    ("launch_us", "launch", |rank| rank.launch_time),
];

/// Least, mean and greatest. A figure that only some ranks can tell is not the job's.
fn spread(figures: &Figures, figure: Figure) -> Option<[Nanos; 3]> {
    let knows_any = figures.ranks.iter().any(|rank| rank.communication.is_some());
    let ranks = figures.ranks.iter().filter(|rank| rank.communication.is_some() || !knows_any);
    let values: Vec<Nanos> = ranks.map(figure).collect::<Option<_>>()?;
    let (least, most, count) = (*values.iter().min()?, *values.iter().max()?, values.len() as i128);
    let sum: i128 = values.iter().copied().map(i128::from).sum();
    Some([least, ((sum + count / 2) / count) as Nanos, most])
}

pub fn add<'a>(profile: &'a Profile, figures: &'a Figures, report: &mut Report<'a>) {
    let mean = |figure: Figure| spread(figures, figure).map(|spread| spread[1]);
    for (key, _, figure) in FIGURES {
        report.field(key, Value::time(mean(figure)));
    }
    count_fields(profile, report);

    let several = figures.ranks.len() > 1;
    let communication = spread(figures, |rank| rank.communication);
    let text = match communication {
        None => format!(
            "unknown: only launches were recorded, and they took {}",
            time(mean(|rank| rank.launch_time).unwrap_or(0))
        ),
        Some([least, own, most]) => {
            let range =
                if several { format!(" on average ({} to {})", time(least), time(most)) } else { String::new() };
            let share = percent_of(own, profile.span);
            let whole = if profile.selection.has_window() { "window" } else { "trace" };
            format!(
                "{}{range}, {share} of the {whole}, in {}",
                time(own),
                counted(profile.gathered.totals.calls(), "call")
            )
        }
    };
    report.headline("Communication", text);
    if let Some([_, communication, _]) = communication {
        let of_it = |part: Nanos| format!("{}, {} of it,", time(part), percent_of(part, communication));
        let waiting =
            mean(RankFigures::waiting).map(|waiting| format!("{} is spent waiting for other ranks", of_it(waiting)));
        report.headline(
            "Waiting",
            waiting.unwrap_or("included, and unknown: that takes matching collectives across all ranks".to_owned()),
        );
        if let Some(exposed) = mean(RankFigures::exposed) {
            report.headline("Exposed", format!("{} is not hidden behind compute", of_it(exposed)));
        }
    }
    steps::add_steady_step(profile, report);

    // People need the launch time only where nothing better is known.
    let worth_showing = |key: &str, most: Nanos| match key {
        "launch_us" => communication.is_none(),
        "unattributed_us" => most > 0,
        _ => true,
    };
    let known = FIGURES.iter().filter_map(|&(key, name, figure)| Some((key, name, spread(figures, figure)?)));
    let table = Table::of("over_ranks", "", known.filter(|row| worth_showing(row.0, row.2[2])).collect())
        .data("figure", |row| row.0)
        .display(if several { "over ranks" } else { "" }, |row| row.1)
        .time("min_us", if several { "min" } else { "" }, |row| row.2[0])
        .time("mean_us", "mean", |row| row.2[1])
        .time("max_us", if several { "max" } else { "" }, |row| row.2[2]);
    report.table(table.for_people(several));

    let mut table = Table::of("ranks", "", figures.ranks.iter().collect())
        .column("rank", "rank", |rank: &&RankFigures| rank.rank)
        .data("operations", |rank| rank.operations)
        .data("bytes", |rank| Value::bytes(rank.bytes))
        .time("span_us", "", |rank| rank.span);
    for (key, name, figure) in FIGURES {
        let is_shown = worth_showing(key, figures.ranks.iter().filter_map(figure).max().unwrap_or(0));
        table = table.time(key, if is_shown { name } else { "" }, move |rank| figure(rank));
    }
    // The ranks that wait least are those that the others wait for.
    report.table(table.keep_greatest(|rank| std::cmp::Reverse(rank.waiting().or(rank.communication))).usual_rows(8));
    add_ops(profile, report);
    add_phases(profile, report, false);
}
