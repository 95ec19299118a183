//! Runs programs in turn and takes the median of each, so that a busy machine slows them alike.

use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

pub const GB: u64 = 1_000_000_000;

/// How often each program runs: 15 times, or as `ROUNDS` says.
fn rounds() -> usize {
    env::var("ROUNDS").ok().and_then(|rounds| rounds.parse().ok()).unwrap_or(15).max(1)
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub mebibytes: f64,
}

/// The program that was just built, or the one that `HVD_TRACE` names.
pub fn hvd_trace(arguments: &[&str], input: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(env::var_os("HVD_TRACE").unwrap_or(env!("CARGO_BIN_EXE_hvd-trace").into()));
    command.args(arguments).arg(input);
    if !arguments.contains(&"--threads") {
        command.args(["--threads", "2"]);
    }
    command
}

/// The same command with the build that `EARLIER` names. Nothing if that build lacks it.
pub fn earlier_like(ours: &Command) -> Option<Command> {
    let program = env::var_os("EARLIER")?;
    let has_command = Command::new(&program).arg("help").args(ours.get_args().next()).output().ok()?.status.success();
    let mut earlier = Command::new(program);
    earlier.args(ours.get_args());
    has_command.then_some(earlier)
}

pub fn line_count(input: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("wc");
    command.arg("-l").arg(input);
    command
}

/// `feed` writes the program's standard input.
pub fn piped(command: &mut Command, feed: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Cost> {
    let start = Instant::now();
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    child.stdin.take().map(|stdin| feed(&mut BufWriter::with_capacity(1 << 16, stdin))).transpose()?;
    let used = child.wait4()?;
    if !used.status.success() {
        return Err(io::Error::other(format!("{command:?} ended with {}", used.status)));
    }
    let cpu_seconds = (used.rusage.utime + used.rusage.stime).as_secs_f64();
    Ok(Cost {
        seconds: start.elapsed().as_secs_f64(),
        cpu_seconds,
        mebibytes: used.rusage.maxrss as f64 / f64::from(1 << 20),
    })
}

pub fn once(mut command: Command) -> io::Result<Cost> {
    piped(&mut command, |_| Ok(()))
}

pub fn side_by_side(mut commands: Vec<Command>) -> io::Result<Vec<Cost>> {
    let mut costs = vec![Vec::new(); commands.len()];
    for _ in 0..rounds() {
        for (command, costs) in commands.iter_mut().zip(&mut costs) {
            costs.push(piped(command, |_| Ok(()))?);
        }
    }
    let median = |mut costs: Vec<Cost>| {
        costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        costs[costs.len() / 2]
    };
    Ok(costs.into_iter().map(median).collect())
}

pub fn file(path: PathBuf, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<PathBuf> {
    let mut out = BufWriter::new(File::create(&path)?);
    write(&mut out)?;
    // Writing back to the disk must not compete with what is measured.
    out.into_inner()?.sync_all()?;
    Ok(path)
}
