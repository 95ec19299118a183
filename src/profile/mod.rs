//! Runs the wanted analyses over a job, and gives the same results whatever its format.

pub mod horovod;
pub mod pytorch;

use crate::analysis::steps::Steps;
use crate::analysis::straggler_rule::{self, Judgement};
use crate::analysis::{Followed, Gathered, Wanted};
use crate::error::{Error, Result};
use crate::import::Settings;
use crate::import::horovod::Outline;
use crate::input::{Format, Job};
use crate::model::names::Names;
use crate::model::notice::Notice;
use crate::model::selection::Selection;
use crate::model::split::{Part, Split};
use crate::model::{Nanos, units};

pub struct Profile {
    pub names: Names,
    pub world: Option<u32>,
    /// First event to last, or first to last of what is in the window.
    pub span: Nanos,
    pub selection: Selection,
    pub gathered: Gathered,
    pub followed: Followed,
    pub origin: Origin,
    pub warnings: Vec<Notice>,
}

/// What only one producer's traces tell.
pub enum Origin {
    Horovod(Outline),
    Pytorch(pytorch::Figures),
}

/// The formats that hold times.
pub const TIMED: [Format; 2] = [Format::Horovod, Format::Pytorch];

/// A job's format, if it holds times. What is not recognised is tried as a timeline.
pub fn timed_format(job: &Job) -> Result<Format> {
    match job.format {
        None => Ok(Format::Horovod),
        Some(format) if TIMED.contains(&format) => Ok(format),
        Some(other) => {
            let reason = format!(
                "a {} tells where a job stopped, not how long things took. Use `hvd-trace status` or `hvd-trace \
                 report` on it; for times, record a PyTorch profiler trace.",
                other.name(),
            );
            Err(Error::unusable(&job.name, reason))
        }
    }
}

pub fn nothing_selected(job: &Job, length: Nanos) -> Error {
    let reason = format!(
        "no collective passes the window and the filters. The trace is {} long, counted from its first event; \
         `hvd-trace tensors` lists its tensors and ops.",
        units::time(length),
    );
    Error::unusable(&job.name, reason)
}

impl Profile {
    pub fn load(job: &mut Job, settings: &Settings, wanted: Wanted) -> Result<Self> {
        let mut profile = match timed_format(job)? {
            Format::Pytorch => pytorch::load(job, settings, wanted)?,
            _ => horovod::load(job, settings, wanted)?,
        };
        profile.warnings.splice(0..0, job.warnings.iter().cloned());
        Ok(profile)
    }

    pub fn format(&self) -> Format {
        match self.origin {
            Origin::Horovod(_) => Format::Horovod,
            Origin::Pytorch(_) => Format::Pytorch,
        }
    }

    pub fn is_horovod(&self) -> bool {
        self.format() == Format::Horovod
    }

    pub fn steps(&self) -> &Steps {
        &self.followed.rhythm.steps
    }

    /// How many ranks' spans are in the sums.
    pub fn recorded_ranks(&self) -> usize {
        match &self.origin {
            Origin::Horovod(_) => 1,
            Origin::Pytorch(figures) => pytorch::recorded(&figures.ranks),
        }
    }

    /// For Horovod, this adds up to the span. For PyTorch it is the sum over ranks.
    pub fn split(&self) -> Split {
        self.gathered.totals.split.filled_to(self.span)
    }

    /// The parts of the split that this format can tell.
    pub fn parts(&self) -> Vec<Part> {
        match self.origin {
            Origin::Horovod(_) => Part::ALL.into_iter().filter(|&part| part != Part::Waiting).collect(),
            Origin::Pytorch(_) => vec![Part::Transfer, Part::Waiting, Part::Unattributed, Part::Idle],
        }
    }

    pub fn judge_stragglers(&self) -> Judgement {
        let cycle = if let Origin::Horovod(outline) = &self.origin { outline.cycle } else { None };
        straggler_rule::judge(&self.gathered.waits.lateness, cycle, self.gathered.waits.all_waits)
    }

    /// Such as "Horovod timeline · 4 ranks · 5.35 s".
    pub fn title(&self) -> String {
        let ranks = match (&self.origin, self.world) {
            (Origin::Pytorch(figures), Some(world)) if figures.ranks.len() < world as usize => {
                format!("{} of {}", figures.ranks.len(), units::counted(world, "rank"))
            }
            (_, Some(world)) => units::counted(world, "rank"),
            (_, None) => "world size unknown".to_owned(),
        };
        let mut parts = vec![self.format().name().to_owned(), ranks, units::time(self.span)];
        parts.extend(self.selection.has_window().then(|| "window".to_owned()));
        parts.extend(self.selection.has_filter().then(|| "filtered".to_owned()));
        parts.join(" · ")
    }
}
