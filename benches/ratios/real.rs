//! Real files, beside an earlier build of this program and beside other tools.
//!
//! `TRACES` lists profiler traces or their folders, as `PATH` lists folders; each is repeated to 300 MB, unless it has 100.
//! `TIMELINES`, `LOGS` and `EXPORTS` list Horovod timelines, logs and exports of Nsight Systems, which are taken as they are.
//! `EARLIER` names another `hvd-trace`, and `PEERS_PYTHON` a Python that has some of the other tools.

use std::env;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::measure::{earlier_like, file, hvd_trace, side_by_side};
use crate::repeat;

pub const REPEATED_BYTES: u64 = 300_000_000;
const LONG_ENOUGH: u64 = 100_000_000;
const TRACE_COMMANDS: [&str; 10] =
    ["summarize", "explain", "tensors", "phases", "steps", "stragglers", "sizes", "report", "export", "slice"];
const TIMELINE_COMMANDS: [&str; 10] =
    ["summarize", "tensors", "phases", "steps", "stragglers", "status", "sizes", "report", "export", "slice"];
/// Other tools take minutes for that, and memory to match.
const BYTES_FOR_PEERS: u64 = 30_000_000;

/// A tool's name, its module, and the script in `benches/peers` that prints the seconds that its work took.
type Peer = (&'static str, &'static str, &'static str);
const TRACE_PEERS: [Peer; 2] =
    [("HolisticTraceAnalysis", "hta", "hta_idle_time.py"), ("TraceLens", "TraceLens", "tracelens_timeline.py")];
const TIMELINE_PEERS: [Peer; 1] = [("DuckDB", "duckdb", "duckdb_phases.py")];
const EXPORT_PEERS: [Peer; 1] = [("nsys-ai", "nsys_ai", "nsys_ai_overlap.py")];

fn listed(variable: &str) -> Vec<PathBuf> {
    env::var_os(variable).iter().flat_map(env::split_paths).collect()
}

pub fn all(folder: &Path) -> io::Result<()> {
    let lists = ["TRACES", "TIMELINES", "LOGS", "EXPORTS"].map(listed);
    if lists.iter().all(Vec::is_empty) {
        println!("  not measured: set TRACES, TIMELINES, LOGS or EXPORTS");
    }
    let [traces, timelines, logs, exports] = lists;

    for job in traces {
        let short = repeated(&job, BYTES_FOR_PEERS, folder)?;
        let long = repeated(&job, if bytes_in(short.path())? < LONG_ENOUGH { REPEATED_BYTES } else { 1 }, folder)?;
        measure(&job, long.path(), &TRACE_COMMANDS)?;
        against_peers(short.path(), &TRACE_PEERS)?;
    }
    for timeline in timelines {
        measure(&timeline, &timeline, &TIMELINE_COMMANDS)?;
        compressed(&timeline, folder)?;
        against_peers(&timeline, &TIMELINE_PEERS)?;
    }
    for log in logs {
        measure(&log, &log, &["status"])?;
    }
    for export in exports {
        println!("  {}", export.display());
        against_peers(&export, &EXPORT_PEERS)?;
    }
    Ok(())
}

/// Another process does it: a child's peak memory counts that of its parent, which must stay small.
fn repeated(job: &Path, bytes: u64, parent: &Path) -> io::Result<tempfile::TempDir> {
    let folder = tempfile::tempdir_in(parent)?;
    let status =
        Command::new(env::current_exe()?).arg("repeat").arg(job).arg(bytes.to_string()).arg(folder.path()).status()?;
    if status.success() { Ok(folder) } else { Err(io::Error::other(format!("{} cannot be repeated", job.display()))) }
}

fn bytes_in(input: &Path) -> io::Result<u64> {
    repeat::files_of(input)?.iter().map(|file| Ok(file.metadata()?.len())).sum()
}

fn compressed(timeline: &Path, folder: &Path) -> io::Result<()> {
    let packed =
        file(folder.join("timeline.json.zst"), |out| zstd::stream::copy_encode(File::open(timeline)?, out, 0))?;
    let ours = hvd_trace(&["summarize"], packed);
    if let Some(earlier) = earlier_like(&ours) {
        let costs = side_by_side(vec![ours, earlier])?;
        println!("    summarize from Zstandard: {:.2} x the earlier build", costs[0].seconds / costs[1].seconds);
    }
    Ok(())
}

fn measure(name: &Path, input: &Path, commands: &[&str]) -> io::Result<()> {
    let files = repeat::files_of(input)?;
    println!("  {}, {:.0} MB", name.display(), bytes_in(input)? as f64 / 1e6);

    for &command in commands {
        let mut line_count = Command::new("wc");
        line_count.arg("-l").args(&files);
        let ours = hvd_trace(&[command], input);
        let earlier = earlier_like(&ours);
        let costs = side_by_side([line_count, ours].into_iter().chain(earlier).collect())?;

        let times_wc = |index: usize| costs[index].seconds / costs[0].seconds;
        print!("    {command}: {:.2} x wc -l ({:.2} s), {:.0} MiB", times_wc(1), costs[1].seconds, costs[1].mebibytes);
        if let Some(earlier) = costs.get(2) {
            print!("; the earlier build {:.2} x, {:.0} MiB", times_wc(2), earlier.mebibytes);
        }
        println!();
    }
    Ok(())
}

fn against_peers(input: &Path, peers: &[Peer]) -> io::Result<()> {
    let python = env::var_os("PEERS_PYTHON").unwrap_or_else(|| "python3".into());
    for (name, module, script) in peers {
        let import = Command::new(&python).args(["-c", &format!("import {module}")]).output();
        if !import.is_ok_and(|output| output.status.success()) {
            println!("    {name} is not measured: set PEERS_PYTHON to a Python that has it");
            continue;
        }

        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/peers").join(script);
        let output = Command::new(&python).arg(script).arg(input).output()?;
        let Some(theirs) =
            String::from_utf8_lossy(&output.stdout).lines().last().and_then(|line| line.parse::<f64>().ok())
        else {
            println!(
                "    {name} failed: {}",
                String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default()
            );
            continue;
        };
        let ours = side_by_side(vec![hvd_trace(&["summarize"], input)])?[0].seconds;
        println!("    summarize is {:.0} x as fast as {name} ({ours:.3} s against {theirs:.2} s)", theirs / ours);
    }
    Ok(())
}
