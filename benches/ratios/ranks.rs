//! `explain` and `summarize` on the profiler traces of a simulated job with data, tensor and pipeline parallelism.

#[path = "../../tests/simulator/mod.rs"]
mod simulator;

use std::env;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::measure::{Cost, hvd_trace, side_by_side};
use simulator::{Fault, Job, Layout, Pacing, Schedule};

/// With five extra host events a kernel comes with 4 kB of trace, as in recordings of real jobs.
const SMALL: Input = Input {
    name: "small",
    layout: three_dimensional(32),
    files: 32,
    steps: 8,
    extra_host_events: 5,
    has_uneven_batches: false,
};
const MANY_RANKS: Input = Input { name: "256 ranks", layout: three_dimensional(256), files: 256, ..SMALL };
const ONE_LONG_TRACE: Input = Input { name: "one rank", layout: Layout::fsdp(2), files: 1, steps: 6800, ..SMALL };
const TENFOLD: [Input; 3] = [
    Input { name: "ten times the ranks", layout: three_dimensional(320), files: 320, ..SMALL },
    Input { name: "ten times the steps", steps: 80, ..SMALL },
    // A launch has about two host spans besides the extra ones.
    Input { name: "ten times the host events", extra_host_events: 68, ..SMALL },
];

const SCALE: [[Input; 2]; 2] = [
    [wide("1,638 ranks, one slow", 1_638, false), wide("16,384 ranks, one slow", 16_384, false)],
    [wide("1,638 ranks, uneven batches", 1_638, true), wide("16,384 ranks, uneven batches", 16_384, true)],
];

const fn wide(name: &'static str, ranks: usize, has_uneven_batches: bool) -> Input {
    Input { name, layout: Layout::ddp(ranks), files: ranks, steps: 6, extra_host_events: 0, has_uneven_batches }
}

#[derive(Clone, Copy)]
struct Input {
    name: &'static str,
    layout: Layout,
    /// How many of the ranks' traces are written.
    files: usize,
    steps: usize,
    extra_host_events: usize,
    /// If not, one GPU is slow.
    has_uneven_batches: bool,
}

const fn three_dimensional(ranks: usize) -> Layout {
    Layout::ddp(ranks / 16).tensor(4).pipeline(Schedule::OneForwardOneBackward, 4, 4)
}

/// A job's files.
struct Traces {
    name: &'static str,
    folder: PathBuf,
    paths: Vec<PathBuf>,
    megabytes: f64,
}

pub fn all(folder: &Path) -> io::Result<()> {
    for input in [MANY_RANKS, ONE_LONG_TRACE] {
        against_line_count(&Traces::new(input, folder)?)?;
    }

    let small = Traces::new(SMALL, folder)?;
    for input in TENFOLD {
        growth(&small, &Traces::new(input, folder)?)?;
    }
    Ok(())
}

/// The largest jobs, against a tenth of them.
pub fn scale(folder: &Path) -> io::Result<()> {
    for [small, large] in SCALE {
        let jobs = [Traces::new(small, folder)?, Traces::new(large, folder)?];
        println!("  {} ({:.0} MB) against {} ({:.0} MB)", large.name, jobs[1].megabytes, small.name, jobs[0].megabytes);
        for command in ["explain", "report"] {
            let costs = side_by_side(jobs.iter().map(|job| hvd_trace(&[command], &job.folder)).collect())?;
            let Cost { seconds, mebibytes, .. } = costs[1];
            println!(
                "    {command}: {:.1} x the time ({seconds:.1} s), {mebibytes:.0} MiB",
                seconds / costs[0].seconds
            );
        }
    }
    Ok(())
}

fn against_line_count(traces: &Traces) -> io::Result<()> {
    const COMMANDS: [&str; 2] = ["explain", "summarize"];

    let mut line_count = Command::new("wc");
    line_count.arg("-l").args(&traces.paths);
    let ours = COMMANDS.map(|command| hvd_trace(&[command], &traces.folder));
    let costs = side_by_side([line_count].into_iter().chain(ours).collect())?;

    println!("  {}, {:.0} MB", traces.name, traces.megabytes);
    let wc_seconds = costs[0].seconds;
    for (command, Cost { seconds, mebibytes, .. }) in COMMANDS.iter().zip(&costs[1..]) {
        let ratio = seconds / wc_seconds;
        println!("    {command}: {ratio:.2} x wc -l ({seconds:.2} s against {wc_seconds:.2} s), {mebibytes:.0} MiB");
    }
    Ok(())
}

/// CPU time is compared, on one thread, which never spins.
fn growth(small: &Traces, large: &Traces) -> io::Result<()> {
    let commands = [small, large].map(|traces| hvd_trace(&["explain", "--threads", "1"], &traces.folder));
    let costs = side_by_side(commands.into())?;
    let (before, after) = (costs[0], costs[1]);

    println!(
        "  {} ({:.0} MB, {:.0} MB): explain takes {:.1} x the CPU time and {:.1} x the memory ({:.0} MiB, {:.0} MiB)",
        large.name,
        small.megabytes,
        large.megabytes,
        after.cpu_seconds / before.cpu_seconds,
        after.mebibytes / before.mebibytes,
        before.mebibytes,
        after.mebibytes,
    );
    Ok(())
}

impl Traces {
    /// Another process simulates the job: a child's peak memory counts that of its parent, which must stay small.
    fn new(input: Input, parent: &Path) -> io::Result<Self> {
        let folder = parent.join(input.name);
        let status = Command::new(env::current_exe()?).args(["simulate", input.name]).arg(&folder).status()?;
        if !status.success() {
            return Err(io::Error::other(format!("the simulator ended with {status}")));
        }

        let paths: Vec<PathBuf> = fs::read_dir(&folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
        let bytes: u64 = paths.iter().map(|path| Ok(path.metadata()?.len())).sum::<io::Result<_>>()?;
        Ok(Self { name: input.name, folder, paths, megabytes: bytes as f64 / 1e6 })
    }
}

impl Drop for Traces {
    fn drop(&mut self) {
        // What is left goes with the temporary folder around it.
        fs::remove_dir_all(&self.folder).ok();
    }
}

/// Writes the traces of the input with this name.
pub fn simulate(name: &str, folder: &Path) -> io::Result<()> {
    let mut inputs = [SMALL, MANY_RANKS, ONE_LONG_TRACE].into_iter().chain(TENFOLD).chain(SCALE.into_iter().flatten());
    let input = inputs.find(|input| input.name == name).ok_or_else(|| io::Error::other(format!("no input {name}")))?;

    let fault = match input.has_uneven_batches {
        true => Fault::UnevenBatches { factor: 1.6 },
        false => Fault::SlowGpu { ranks: vec![1], factor: 1.5 },
    };
    let mut job = Job::new(input.layout).with(fault);
    job.model.layers = 2;
    job.pacing = Pacing::ReadsLoss;
    job.recording.steps = input.steps;
    job.recording.extra_host_events = input.extra_host_events;
    job.recording.clock_offset_seconds = 2.0;
    let paths = job.simulate().write_ranks(0..input.files, folder)?;

    // Writing back to the disk must not compete with what is measured.
    paths.iter().try_for_each(|path| File::open(path)?.sync_all())
}
