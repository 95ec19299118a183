//! Speed as ratios within one run, and peak memory: `cargo bench [-- SECTION...]`.
//!
//! It needs `wc` and 4 GB in the temporary folder; `scale` needs 8 GB there, and `growth` 20 GB.
//! `real` lists the variables that name real files, an earlier build and other tools.
//! `python` needs `HVD_TRACE_PYTHON` to name a Python in which the optimised wheel is installed.

mod inputs;
mod measure;
mod producers;
mod python;
mod ranks;
mod real;
mod repeat;
mod runs;
mod slices;
mod stopped;
mod tables;
mod timelines;

use std::io;
use std::path::Path;

/// These sections take much space or time.
const ONLY_BY_NAME: [&str; 2] = ["scale", "growth"];

fn main() -> io::Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    // The sections start this program again for work that must have a process of its own.
    match &wanted[..] {
        [mode, path] if mode == "inflate" => return timelines::inflate(path),
        [mode, input, folder] if mode == "simulate" => return ranks::simulate(input, Path::new(folder)),
        [mode, job, bytes, folder] if mode == "repeat" => {
            return repeat::write(Path::new(job), bytes.parse().map_err(io::Error::other)?, Path::new(folder));
        }
        _ => {}
    }

    type Section = fn(&Path) -> io::Result<()>;
    let sections: [(&str, Section); _] = [
        ("horovod", timelines::horovod),
        ("gzip", timelines::gzip),
        ("pytorch", ranks::all),
        ("real", real::all),
        ("nsight", producers::nsight),
        ("tracers", producers::json),
        ("stopped", stopped::all),
        ("runs", runs::all),
        ("tables", tables::all),
        ("slices", slices::all),
        ("python", python::all),
        ("extremes", timelines::extremes),
        ("scale", ranks::scale),
        ("growth", timelines::growth),
    ];
    for (name, section) in sections {
        if wanted.iter().any(|wanted| wanted == name) || wanted.is_empty() && !ONLY_BY_NAME.contains(&name) {
            println!("{name}");
            section(tempfile::tempdir()?.path())?;
        }
    }
    Ok(())
}
