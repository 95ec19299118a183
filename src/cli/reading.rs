//! From flags to an opened job, and what is said on standard error while it is read.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::Passed;
use super::arguments::{Destination, Reading};
use crate::error::{Error, Result};
use crate::import::{Settings, flight, watchdog};
use crate::input::{Format, Job};
use crate::model::notice::Notice;
use crate::model::progress::JobProgress;
use crate::model::selection::{Selection, Window};
use crate::output::Output;
use crate::render::words::inert;

/// Hundreds of ranks can each have the same damage; JSON lists them all.
const MOST_WARNINGS: usize = 20;

pub struct Opened {
    pub job: Job,
    pub settings: Settings,
}

impl Reading {
    pub fn open(&self, paths: &[PathBuf], formats: &[Format]) -> Result<Opened> {
        let whole = Window::default();
        let window = Window { from: self.from.unwrap_or(whole.from), to: self.to.unwrap_or(whole.to) };
        if window.from >= window.to {
            return Err(Error::usage("--from must lie before --to"));
        }
        let job = Job::open(paths, formats)?;
        let settings = Settings {
            selection: Selection { window, steps: self.steps, tensor: self.tensor.clone(), ops: self.op.clone() },
            world_size: self.world_size,
            collective_kernel: self.collective_kernel.clone(),
            progress: progress_bar(job.length()),
            ..Settings::default()
        };
        Ok(Opened { job, settings })
    }

    /// Prints the warnings, and says whether `--strict` passes.
    pub fn warn(&self, name: Option<&str>, warnings: &[Notice]) -> Passed {
        for warning in warnings.iter().take(MOST_WARNINGS) {
            let place = name.filter(|_| warning.file.is_none()).map_or(String::new(), |name| format!("{name}: "));
            tell(&format!("warning: {place}{warning}"));
        }
        if warnings.len() > MOST_WARNINGS {
            tell(&format!("warning: and {} more; --format json lists them all", warnings.len() - MOST_WARNINGS));
        }
        !self.strict || warnings.iter().all(|warning| warning.damage.is_none())
    }
}

pub fn tell(message: &str) {
    let _ = writeln!(std::io::stderr(), "{}", inert(message));
}

/// Drawn only on a terminal.
fn progress_bar(length: Option<u64>) -> ProgressBar {
    let template = if length.is_some() {
        "{wide_bar} {bytes} of {total_bytes}, {eta} left"
    } else {
        "{spinner} {bytes}, {bytes_per_sec}"
    };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::with_draw_target(length, ProgressDrawTarget::stderr_with_hz(10)).with_style(style);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar.with_finish(ProgressFinish::AndClear)
}

impl Opened {
    pub fn done(&self) {
        self.settings.progress.finish_and_clear();
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.job.sources.iter().filter_map(|source| source.path())
    }

    /// Dumps and logs, which hold no times. What is not recognised may be a log that starts with other text.
    pub fn read_progress(&self) -> Result<Option<(JobProgress, Vec<Notice>)>> {
        let read = match self.job.format {
            Some(Format::Horovod | Format::Pytorch) => return Ok(None),
            Some(Format::FlightRecorder) => flight::read,
            Some(Format::WatchdogLog) | None => watchdog::read,
        };
        if self.settings.selection.has_window() || self.settings.selection.has_filter() {
            return Err(Error::unusable(
                &self.job.name,
                "dumps and logs show one moment, so windows and filters do not apply to them",
            ));
        }
        let (progress, warnings) = read(&self.job, &self.settings)?;
        Ok(Some((progress, self.job.warnings.iter().cloned().chain(warnings).collect())))
    }
}

impl Destination {
    /// Opened before the work, so that a bad path is reported at once.
    pub fn create<'a>(&self, given: &'a [PathBuf], found: impl Iterator<Item = &'a Path>) -> Result<Output> {
        Output::create(self.output.as_deref(), given.iter().map(PathBuf::as_path).chain(found))
    }

    pub fn extension(&self) -> Option<String> {
        crate::output::extension(self.output.as_deref()?)
    }
}
