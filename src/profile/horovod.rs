//! The passes over a Horovod timeline.

use super::{Origin, Profile, nothing_selected};
use crate::analysis::{Followed, Gathered, Wanted};
use crate::error::{Error, Result};
use crate::import::Settings;
use crate::import::horovod::{self, Journal, Outline};
use crate::input::{Job, Source};
use crate::model::Nanos;
use crate::model::notice::Notice;
use crate::model::selection::{Selection, Window};
use crate::stats::intervals::Interval;

pub fn timeline_of(job: &Job) -> Result<&Source> {
    match &job.sources[..] {
        [only] => Ok(only),
        many if job.format.is_some() => {
            let reason = format!(
                "these are {} Horovod timelines, and a job has one. Give one file, or set them side by side with \
                 `hvd-trace compare`.",
                many.len(),
            );
            Err(Error::unusable(&job.name, reason))
        }
        many => {
            let reason =
                format!("none of these {} files is a Horovod timeline or a PyTorch profiler trace", many.len());
            Err(Error::unusable(&job.name, reason))
        }
    }
}

pub fn load(job: &mut Job, settings: &Settings, wanted: Wanted) -> Result<Profile> {
    let settings = match settings.selection.steps {
        Some(_) => Survey::of(job, settings)?.settings,
        None => settings.clone(),
    };
    let mut profile = one_pass(job, &settings, wanted)?;
    if matches!(&profile.origin, Origin::Horovod(outline) if outline.misjudged_span) {
        if timeline_of(job)?.can_reread() {
            drop(profile);
            settings.progress.reset();
            return one_pass(job, &Settings { slab_sizes: settings.slab_sizes.patient(), ..settings }, wanted);
        }
        let message = "A span stayed open while very many others came and went. A pipe can be read only once, so \
                       most of its time counts as unfinished. Save the input to a file for exact wall times.";
        profile.warnings.push(Notice::new("long_span", message));
    }
    Ok(profile)
}

fn one_pass(job: &Job, settings: &Settings, wanted: Wanted) -> Result<Profile> {
    let selection = &settings.selection;
    let mut followed = Followed::new(wanted, selection.window);
    let follow = &mut |slab: &_, _: &_| {
        followed.add(slab);
        Ok(())
    };
    let new = || Gathered::new(wanted);
    let timeline = horovod::read(timeline_of(job)?, settings, Journal::Skip, new, Gathered::add, follow)?;
    let gathered = timeline.gathered.into_iter().reduce(Gathered::merged).unwrap_or_default();
    let outline = timeline.outline;
    let range = gathered.extent.range.filter(|_| gathered.extent.any_selected);
    let window = (selection.window.from.min(outline.length), selection.window.to.min(outline.length));
    let range = range.or((wanted.empty_window && gathered.extent.range.is_none()).then_some(window));
    let range = range.ok_or_else(|| nothing_selected(job, outline.length))?;
    Ok(Profile {
        names: timeline.names,
        world: Some(outline.ticked_world.max(settings.world_size.unwrap_or(0))).filter(|&world| world > 0),
        span: if selection.has_window() { range.1 - range.0 } else { outline.length },
        selection: selection.clone(),
        warnings: warnings(&outline, settings),
        gathered,
        followed,
        origin: Origin::Horovod(outline),
    })
}

pub fn warnings(outline: &Outline, settings: &Settings) -> Vec<Notice> {
    let mut warnings = outline.damage.notices();
    if settings.world_size.is_some_and(|given| given < outline.ticked_world) {
        let message =
            format!("The ticks show {} ranks, more than --world-size says; the ticks are used.", outline.ticked_world);
        warnings.push(Notice::new("world_size_ignored", message));
    }
    warnings
}

/// A first pass, for what needs the steps before it starts.
pub struct Survey {
    /// Of steps 1, 2 and so on.
    pub steps: Vec<Interval>,
    /// With `--steps` turned into a window.
    pub settings: Settings,
    pub outline: Outline,
    pub world: Option<u32>,
    pub has_process_sets: bool,
}

impl Survey {
    pub fn of(job: &mut Job, settings: &Settings) -> Result<Self> {
        job.spool()?;
        let wanted = Wanted { steps: true, step_bounds: true, stall: true, ..Wanted::default() };
        let profile = one_pass(job, &settings.selecting(Selection::default()), wanted)?;
        settings.progress.reset();
        let (steps, mut selection) = (profile.followed.rhythm.steps.bounds, settings.selection.clone());
        if let Some(range) = selection.steps {
            let first = usize::try_from(range.first.max(1) - 1)
                .ok()
                .filter(|_| range.last > 0)
                .and_then(|index| steps.get(index));
            let first = first.ok_or_else(|| match steps.len() {
                0 => Error::unusable(
                    &job.name,
                    "--steps needs steps, and no tensor recurs in a rhythm here; use --from and --to",
                ),
                count => Error::unusable(&job.name, format!("--steps is out of range: the steps are 1..{count}")),
            })?;
            let last = steps[range.last.min(steps.len() as u64) as usize - 1];
            let to = if range.last == u64::MAX { selection.window.to } else { last.1.min(selection.window.to) };
            selection.window = Window { from: first.0.max(selection.window.from), to };
        }
        let outline = if let Origin::Horovod(outline) = profile.origin { outline } else { Outline::default() };
        let (world, has_process_sets) = (profile.world, profile.followed.stall.has_process_sets);
        Ok(Self { steps, settings: settings.selecting(selection), outline, world, has_process_sets })
    }

    /// The number of the step in which a time lies.
    pub fn step_at(&self, time: Nanos) -> Option<u64> {
        let begun = self.steps.partition_point(|step| step.0 <= time);
        self.steps[..begun].last().filter(|step| time < step.1).map(|_| begun as u64)
    }
}
