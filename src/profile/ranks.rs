//! The analyses of a job with one trace for each rank.

use std::sync::Arc;

use hvd_analysis::ranks::causes::{Causes, slow_steps};
use hvd_analysis::ranks::rank_figures::{self, RankFigures};
use hvd_analysis::ranks::regions::figures::Regions;
use hvd_analysis::ranks::{MatchedJob, calls, operations, steps, waits};
use hvd_analysis::slow_steps::SlowSteps;
use hvd_analysis::{Figures, Wanted};
use hvd_model::names::Names;
use hvd_model::selection::{Selection, StepRange};
use hvd_read::error::{Error, Result};
use hvd_read::import::{RanksReader, Settings};
use hvd_read::input::{Format, Job};

use super::coverage;
use super::errors::{NO_SUCH_KIND, nothing_selected};
use super::figures::{Profile, RanksFigures, Shape};

/// Reads and matches a job, and refuses a selection that leaves nothing.
pub fn read(job: &Job, read: RanksReader, settings: &Settings) -> Result<MatchedJob> {
    let mut matched = MatchedJob::of(read(job, settings)?, &settings.selection);
    matched.warnings.extend(coverage::warnings(&matched));
    if holds_anything(&matched) { Ok(matched) } else { Err(why_nothing(job, &matched)) }
}

pub fn holds_anything(job: &MatchedJob) -> bool {
    if job.holds_named_steps() {
        return true;
    }
    if job.ranks.iter().any(|rank| !rank.trace.operations.is_empty()) {
        return job.ranks.iter().any(|rank| rank.selected_operations().next().is_some());
    }
    let has_step = job.steps.selected(&job.selection).next().is_some();
    !job.selection.has_window()
        || has_step
        || job.ranks.iter().any(|rank| rank_figures::launch_time(rank, &job.selection) > 0)
}

fn why_nothing(job: &Job, matched: &MatchedJob) -> Error {
    let numbers = matched.ranks.iter().flat_map(|rank| &rank.trace.steps).filter_map(|step| step.number);
    let reason = match (matched.selection.steps, numbers.clone().min().zip(numbers.max())) {
        _ if !matched.selection.shows_label(None) && matched.steps.selected(&matched.selection).next().is_none() => {
            NO_SUCH_KIND.to_owned()
        }
        (Some(_), None) => "--steps needs steps, and none is marked or repeats; use --from and --to".to_owned(),
        (Some(range), Some((first, last))) if range.first > last || range.last < first => {
            format!("--steps is out of range: the steps are {first}..{last}")
        }
        _ => return nothing_selected(job, matched.ranks.iter().map(|rank| rank.trace.length()).max().unwrap_or(0)),
    };
    Error::unusable(&job.name, reason)
}

/// The figures, and those of the steady steps where there is a warm-up.
pub fn load(mut job: MatchedJob, format: Format, settings: &Settings, wanted: Wanted) -> Profile {
    // Steps that were asked for by name are taken as they are.
    let sets_warm_up_apart = wanted.steady && !job.selection.names_steps();
    let wanted = Wanted { steps: wanted.steps || sets_warm_up_apart, ..wanted };
    // The causes are those of the steady steps already.
    let (causes, mut profile) = rayon::join(
        || wanted.causes.then(|| Causes::of(&job)).flatten(),
        || {
            let (mut profile, regions) =
                rayon::join(|| figures(&job, format, settings, wanted), || wanted.regions.then(|| Regions::of(&job)));
            profile.change_ranks(|figures| figures.regions = regions.unwrap_or_default());
            profile
        },
    );
    profile.change_ranks(|figures| {
        let explains_waiting = !wanted.causes && figures.regions.most_waited_in().is_some();
        figures.causes = if explains_waiting { Causes::of(&job) } else { causes }.map(Arc::new);

        let graph = figures.causes.as_ref().map(|causes| Arc::clone(&causes.model.graph));
        if wanted.slow_steps {
            figures.slow_steps = Arc::new(slow_steps::of(&job, graph));
        }
        figures.makeup = figures.causes.as_ref().filter(|_| wanted.makeup).map(|causes| causes.makeup(&job));
    });

    let steps = profile.figures.steps.as_ref().filter(|steps| sets_warm_up_apart && steps.warm_up > 0);
    if let Some(first) = steps.and_then(|steps| steps.first_steady) {
        let steady_steps = StepRange { first: first.number, last: u64::MAX };
        job.select(&Selection { steps: Some(steady_steps), ..job.selection.clone() });
        let mut steady = holds_anything(&job).then(|| Box::new(figures(&job, format, settings, wanted)));
        if let (Some(steady), Shape::Ranks(whole)) = (&mut steady, &profile.shape) {
            steady.change_ranks(|figures| figures.causes.clone_from(&whole.causes));
        }
        profile.steady = steady;
    }
    profile
}

/// All that needs no replay.
fn figures(job: &MatchedJob, format: Format, settings: &Settings, wanted: Wanted) -> Profile {
    let mut names = Names::default();
    operations::intern_labels(job, &mut names.labels);

    let ranks = RankFigures::of_job(job);
    let figures = Figures {
        totals: wanted.totals.then(|| operations::totals(job, &mut names.labels)),
        tree: wanted.tree.then(|| operations::tree(job, &mut names.labels)),
        tensors: wanted.tensors.then(|| Arc::new(operations::tensors(job, &mut names, wanted.tensor_details))),
        over_time: wanted.over_time.then(|| operations::over_time(job)),
        sizes: wanted.sizes.then(|| calls::sizes(job, &mut names.labels)),
        call_times: wanted.call_series.then(|| calls::times(job)),
        waits: wanted.waits.then(|| waits::of(job, &ranks, wanted, &mut names)),
        steps: wanted.steps.then(|| Arc::new(steps::of(job, wanted))),
    };

    let unmatched_calls = calls::selected(job).filter(|call| !call.is_matched).count() as u64;
    Profile {
        format,
        names: Arc::new(names),
        world: job.world,
        span: ranks.iter().map(|rank| rank.span).max().unwrap_or(0),
        extent: operations::extent(job),
        selection: job.selection.clone(),
        invocation: settings.invocation.clone(),
        figures,
        shape: Shape::Ranks(Box::new(RanksFigures {
            ranks,
            recorded_ranks: operations::recorded_ranks(job),
            unmatched_calls,
            is_alone: job.is_alone(),
            causes: None,
            slow_steps: Arc::new(SlowSteps::new()),
            makeup: None,
            regions: Regions::default(),
        })),
        warnings: job.warnings.clone(),
        steady: None,
    }
}

impl Profile {
    fn change_ranks(&mut self, change: impl FnOnce(&mut RanksFigures)) {
        if let Shape::Ranks(figures) = &mut self.shape {
            change(figures);
        }
    }

    /// Known only for per-rank traces.
    pub fn causes(&self) -> Option<&Causes> {
        match &self.shape {
            Shape::Ranks(figures) => figures.causes.as_deref(),
            Shape::Timeline(_) => None,
        }
    }
}
