//! The command line: the only place that prints or chooses an exit status.

mod arguments;
#[cfg(test)]
mod generated;
mod handoff;
mod printing;
mod questions;
mod reading;
mod values;

use std::io::Write;
use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};

use crate::analysis::Wanted;
use crate::answer;
use crate::error::{Error, Result};
use crate::render::words::inert;

const CHECK_FAILED: u8 = 1;
const UNUSABLE: u8 = 2;

/// Whether the checks that the user asked for have passed.
type Passed = bool;

/// Runs the `hvd-trace` program on this process's arguments.
pub fn run() -> ExitCode {
    let arguments = Arguments::parse();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(arguments.threads.map_or(0, usize::from)).build();
    let pool = pool.map_err(|error| Error::usage(format!("cannot start threads: {error}; try --threads 1")));
    match pool.and_then(|pool| pool.install(|| dispatch(arguments.command))) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => CHECK_FAILED.into(),
        Err(error) if error.is_closed_pipe() => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {}", inert(&error.to_string()));
            UNUSABLE.into()
        }
    }
}

fn dispatch(command: Command) -> Result<Passed> {
    let nothing = Wanted::default();
    match command {
        Command::Summarize(question) => question.answer(Wanted::summary(), true, answer::summary::report),
        Command::Tensors { question, sort, no_fold } => {
            let wanted = Wanted { tensors: true, tensor_details: true, ..nothing };
            question.answer(wanted, !no_fold, |profile| answer::tensors::report(profile, sort))
        }
        Command::Phases(question) => question.answer(Wanted { tree: true, ..nothing }, true, answer::phases::report),
        Command::Steps(question) => question.answer(Wanted::steps(), true, answer::steps::report),
        Command::Stragglers(question) => question.answer(Wanted::stragglers(), true, answer::stragglers::report),
        Command::Sizes(question) => question.answer(Wanted { sizes: true, ..nothing }, true, answer::sizes::report),
        Command::Status { question, check } => questions::status(&question, check),
        Command::Compare(compare) => questions::compare(&compare),
        Command::Tune(tune) => questions::tune(&tune),
        Command::Export(export) => handoff::export(&export),
        Command::Slice(slice) => handoff::slice(&slice),
        Command::Report(page) => handoff::page(&page),
        Command::Completions { shell } => {
            std::io::stdout().write_all(&completions(shell)).map_err(|error| Error::write("standard output", error))?;
            Ok(true)
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "hvd-trace", &mut script);
    // For bash, clap_complete spells a hyphenated program in two ways, and so completes no flag.
    String::from_utf8_lossy(&script).replace("hvd__subcmd__trace", "hvd__trace").into_bytes()
}
