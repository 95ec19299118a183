//! The commands that write something for another program.

use std::io::{IsTerminal, Write};
use std::path::Path;

use super::Passed;
use super::arguments::{Destination, Export, Input, Page, RowFormat, Slice};
use super::reading::{Opened, tell};
use crate::answer::status;
use crate::error::{Error, Result};
use crate::handoff::export::{self, Encoding};
use crate::handoff::{page, slice};
use crate::input::Format;
use crate::model::notice::Notice;
use crate::output::Output;
use crate::profile::{Profile, TIMED};

fn open(input: &Input, destination: &Destination, formats: &[Format]) -> Result<(Opened, Output)> {
    let opened = input.reading.open(&input.paths, formats)?;
    let out = destination.create(&input.paths, opened.inputs())?;
    Ok((opened, out))
}

fn refuse_terminal(out: &Output, what: &str, example: &str) -> Result<()> {
    if out.is_stdout() && std::io::stdout().is_terminal() {
        return Err(Error::usage(format!("{what} is not for a terminal; give -o {example}")));
    }
    Ok(())
}

fn finish(input: &Input, opened: &Opened, warnings: &[Notice], out: Output) -> Result<Passed> {
    opened.done();
    out.finish()?;
    Ok(input.reading.warn(Some(&opened.job.name), warnings))
}

pub fn export(arguments: &Export) -> Result<Passed> {
    let extension = arguments.destination.extension();
    let format = arguments.format.map_or_else(
        || match extension.as_deref() {
            None | Some("csv" | "tsv" | "txt") => Ok(RowFormat::Csv),
            Some("jsonl" | "ndjson") => Ok(RowFormat::Jsonl),
            Some("parquet") => Ok(RowFormat::Parquet),
            Some(other) => Err(Error::usage(format!(
                "no format goes by .{other} here: use .csv, .jsonl or .parquet, or give --format"
            ))),
        },
        Ok,
    )?;
    let (mut opened, mut out) = open(&arguments.input, &arguments.destination, &TIMED)?;
    let encoding = match format {
        RowFormat::Csv => Encoding::Csv(arguments.csv.dialect(extension.as_deref())),
        _ if arguments.csv.is_used() => {
            return Err(Error::usage("--excel, --delimiter and --decimal-comma go with CSV"));
        }
        RowFormat::Jsonl => Encoding::JsonLines,
        RowFormat::Parquet => refuse_terminal(&out, "Parquet", "rows.parquet").map(|()| Encoding::Parquet)?,
    };
    if out.is_stdout() && std::io::stdout().is_terminal() {
        opened.settings.progress = indicatif::ProgressBar::hidden();
    }
    let warnings = export::write(&mut opened.job, &opened.settings, arguments.rows, encoding, &mut out)?;
    finish(&arguments.input, &opened, &[opened.job.warnings.clone(), warnings].concat(), out)
}

pub fn slice(arguments: &Slice) -> Result<Passed> {
    let (mut opened, mut out) = open(&arguments.input, &arguments.destination, &TIMED)?;
    refuse_terminal(&out, "a slice", "slice.json")?;
    let put = &mut |text: &str| out.write_all(text.as_bytes()).map_err(|error| Error::write(&out.name, error));
    let outcome = slice::write(&mut opened.job, &opened.settings, arguments.max_size.map(|size| size.as_u64()), put)?;
    let passed = finish(&arguments.input, &opened, &[opened.job.warnings.clone(), outcome.warnings].concat(), out)?;
    outcome.notes.iter().for_each(|note| tell(note));
    Ok(passed)
}

pub fn page(arguments: &Page) -> Result<Passed> {
    if let Some(other @ ("json" | "csv" | "md" | "txt" | "pdf" | "png")) = arguments.destination.extension().as_deref()
    {
        return Err(Error::usage(format!("a report is HTML, not .{other}; `hvd-trace summarize` writes data")));
    }
    let formats = [Format::Horovod, Format::Pytorch, Format::FlightRecorder, Format::WatchdogLog];
    let (mut opened, mut out) = open(&arguments.input, &arguments.destination, &formats)?;
    refuse_terminal(&out, "a page", "report.html")?;
    let (page, warnings) = if let Some((progress, warnings)) = opened.read_progress()? {
        let report = status::dumps::report(&progress, warnings);
        (page::of_status(&report, &opened.job.name), report.warnings.clone())
    } else {
        let profile = Profile::load(&mut opened.job, &opened.settings, page::wanted())?;
        // The page repeats this hundreds of times, so a long list of files must not be in it.
        let paths = arguments.input.paths.iter().map(|path| shell_word(path)).collect::<Vec<_>>().join(" ");
        let paths = if paths.len() > 300 || paths == "-" { "TRACE" } else { &paths };
        (page::of_profile(&profile, &opened.job.name, paths), profile.warnings)
    };
    write!(out, "{page}").map_err(|error| Error::write(&out.name, error))?;
    finish(&arguments.input, &opened, &warnings, out)
}

/// A path as it can be pasted into a shell.
pub fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "/._-+=:,@".contains(letter));
    match () {
        () if is_plain => text.into_owned(),
        () if cfg!(windows) => format!("\"{text}\""),
        () => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
