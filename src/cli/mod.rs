//! The command line: the only place that prints, handles signals or chooses an exit status.

mod commands;
mod flags;
#[cfg(test)]
mod generated;
mod output;
mod printing;
mod progress;
mod question;
mod reading;
#[cfg(unix)]
mod signals;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use commands::Arguments;
use hvd_read::error::Error;

use crate::output::words::escape_controls;

const ANSWERED: u8 = 0;
const CHECK_FAILED: u8 = 1;
const UNUSABLE: u8 = 2;

/// Runs the `hvd-trace` program on this process's arguments.
pub fn run() -> ExitCode {
    run_on(std::env::args_os().collect()).into()
}

/// The same on other arguments, of which the first is the program's name. Gives the exit status.
pub fn run_on(arguments: Vec<OsString>) -> u8 {
    let arguments = Arguments::of(arguments);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(arguments.threads().map_or(0, usize::from)).build();
    let pool = pool.map_err(|error| Error::usage(format!("cannot start threads: {error}; try --threads 1")));
    #[cfg(unix)]
    signals::clean_up_on_any();
    match pool.and_then(|pool| pool.install(|| arguments.command.run())) {
        Ok(true) => ANSWERED,
        Ok(false) => CHECK_FAILED,
        Err(error) if error.is_closed_pipe() => ANSWERED,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {}", escape_controls(&error.to_string()));
            UNUSABLE
        }
    }
}
