//! The commands that print a report.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::Passed;
use super::arguments::{Compare, Printing, Question, Reading, Tune};
use super::reading::Opened;
use crate::analysis::Wanted;
use crate::analysis::tuning::open_mpi;
use crate::answer::{compare, status, tune};
use crate::error::{Error, Result};
use crate::input::Format;
use crate::output::Output;
use crate::profile::{Origin, Profile, TIMED};
use crate::report::Report;

impl Question {
    fn open(&self, formats: &[Format]) -> Result<(Opened, Output)> {
        self.printing.look()?;
        let opened = self.input.reading.open(&self.input.paths, formats)?;
        let out = self.printing.destination.create(&self.input.paths, opened.inputs())?;
        Ok((opened, out))
    }

    fn finish(&self, opened: &Opened, report: &Report, out: Output) -> Result<Passed> {
        opened.done();
        finish(&self.input.reading, &self.printing, Some(&opened.job.name), report, out)
    }

    pub fn answer(&self, wanted: Wanted, fold_names: bool, report: impl Fn(&Profile) -> Report) -> Result<Passed> {
        let (mut opened, out) = self.open(&TIMED)?;
        opened.settings.fold_names = fold_names;
        let profile = Profile::load(&mut opened.job, &opened.settings, wanted)?;
        self.finish(&opened, &report(&profile), out)
    }
}

/// A gate keeps its verdict even if the reader of the output has gone.
fn finish(reading: &Reading, printing: &Printing, name: Option<&str>, report: &Report, out: Output) -> Result<Passed> {
    let passed = reading.warn(name, &report.warnings);
    match printing.print(report, out) {
        Err(error) if !error.is_closed_pipe() => Err(error),
        _ => Ok(passed),
    }
}

pub fn status(question: &Question, check: bool) -> Result<Passed> {
    let (mut opened, out) = question.open(&[Format::FlightRecorder, Format::Horovod, Format::WatchdogLog])?;
    let gate =
        |opened: &Opened, report: Report| Ok(question.finish(opened, &report, out)? && !(check && report.fails_check));
    if let Some((progress, warnings)) = opened.read_progress()? {
        return gate(&opened, status::dumps::report(&progress, warnings));
    }
    let cannot_tell = Error::unusable(
        &opened.job.name,
        "a profiler trace holds only collectives that finished, so it cannot tell where a job stopped. Give \
         flight-recorder dumps (TORCH_FR_BUFFER_SIZE=2000, TORCH_NCCL_DUMP_ON_TIMEOUT=1) or the job's log.",
    );
    if opened.job.format == Some(Format::Pytorch) {
        return Err(cannot_tell);
    }
    let wanted = Wanted { stall: true, empty_window: true, ..Wanted::default() };
    let profile = Profile::load(&mut opened.job, &opened.settings, wanted)?;
    let Origin::Horovod(outline) = &profile.origin else { return Err(cannot_tell) };
    gate(&opened, status::timeline::report(&profile, outline))
}

/// Each path is a job of its own.
fn open_runs(reading: &Reading, paths: &[PathBuf]) -> Result<Vec<Opened>> {
    paths.iter().map(|path| reading.open(std::slice::from_ref(path), &TIMED)).collect()
}

fn load(mut opened: Opened, wanted: Wanted) -> Result<(String, Profile)> {
    let profile = Profile::load(&mut opened.job, &opened.settings, wanted)?;
    opened.done();
    Ok((opened.job.name, profile))
}

pub fn compare(arguments: &Compare) -> Result<Passed> {
    arguments.printing.look()?;
    let opened = open_runs(&arguments.reading, &arguments.runs)?;
    let out = arguments.printing.destination.create(&arguments.runs, opened.iter().flat_map(Opened::inputs))?;
    let run = |opened| load(opened, compare::wanted()).map(|(name, profile)| compare::Run { name, profile });
    let runs: Vec<_> = opened.into_iter().map(run).collect::<Result<_>>()?;
    let report = compare::report(&runs, arguments.metric, arguments.fail_over)?;
    Ok(finish(&arguments.reading, &arguments.printing, None, &report, out)? && !report.fails_check)
}

pub fn tune(arguments: &Tune) -> Result<Passed> {
    arguments.printing.look()?;
    let paths: Vec<PathBuf> = arguments.runs.iter().map(|run| run.1.clone()).collect();
    let opened = open_runs(&arguments.reading, &paths)?;
    let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let rules_path = arguments.rules.as_deref().map(absolute);
    if rules_path.is_some() && rules_path == arguments.printing.destination.output.as_deref().map(absolute) {
        return Err(Error::usage("--rules and -o name the same file"));
    }
    let inputs = || paths.iter().map(PathBuf::as_path).chain(opened.iter().flat_map(Opened::inputs));
    let out = arguments.printing.destination.create(&[], inputs())?;
    let rules_file = arguments.rules.as_deref().map(|path| Output::create(Some(path), inputs())).transpose()?;
    let run = |(opened, (algorithm, _)): (Opened, &(String, PathBuf))| {
        let (name, profile) = load(opened, Wanted { sizes: true, ..Wanted::default() })?;
        Ok(tune::Run { algorithm: algorithm.clone(), name, profile })
    };
    let runs: Vec<_> = opened.into_iter().zip(&arguments.runs).map(run).collect::<Result<_>>()?;
    let tuning = tune::Tuning::of(&runs, arguments.open_mpi < (4, 1))?;
    if let Some(mut file) = rules_file {
        file.write_all(open_mpi::rules_file(&tuning.rules).as_bytes())
            .map_err(|error| Error::write(&file.name, error))?;
        file.finish()?;
    }
    // Each rank opens the file from its own working directory.
    let rules_path = rules_path.as_deref().map(super::handoff::shell_word);
    finish(&arguments.reading, &arguments.printing, None, &tuning.report(rules_path), out)
}
