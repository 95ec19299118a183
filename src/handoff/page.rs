//! `report`: the commands' answers and some pictures on one page.

mod by_size;
mod over_time;
mod timer;

use crate::analysis::Wanted;
use crate::answer::{phases, sizes, status, steps, stragglers, summary, tensors};
use crate::profile::{Origin, Profile};
use crate::render::html::Page;
use crate::report::Report;

pub fn wanted() -> Wanted {
    Wanted { wait_details: true, tree: true, sizes: true, tensor_details: true, over_time: true, ..Wanted::summary() }
}

/// `paths` is how a shell would be given the input again.
pub fn of_profile(profile: &Profile, name: &str, paths: &str) -> Page {
    let summary = summary::report(profile);
    let mut page = Page::new(name, &summary);
    page.headline("Ranks", &stragglers::verdict(profile, &profile.judge_stragglers()));
    page.figures.extend(over_time::split(profile, paths));
    page.figures.extend(over_time::steps(profile, paths));
    page.figures.extend(over_time::lateness(profile, paths));
    page.figures.extend(by_size::figure(profile));
    page.figures.extend(timer::figure(profile));

    let mut add = |report: &Report, tables: &[(&str, &str)]| {
        for (key, title) in tables {
            report.tables().filter(|table| table.key == *key).for_each(|table| page.table(title, table));
        }
    };
    if let Origin::Horovod(outline) = &profile.origin {
        add(&status::timeline::report(profile, outline), &[("open", ""), ("errors", "")]);
        add(&summary, &[("split", "The split")]);
    } else {
        add(&summary, &[("ranks", "Ranks")]);
    }
    add(&summary, &[("ops", "Ops")]);
    add(&stragglers::report(profile), &[("ranks", ""), ("incidents", "")]);
    add(&steps::slowest(profile), &[("steps", "")]);
    add(&tensors::report(profile, tensors::Sort::Share), &[("tensors", "")]);
    add(&sizes::report(profile), &[("sizes", ""), ("fits", "")]);
    add(&phases::report(profile), &[("phases", "")]);
    page
}

pub fn of_status(report: &Report, name: &str) -> Page {
    let mut page = Page::new(name, report);
    report.tables().for_each(|table| page.table("", table));
    page
}
