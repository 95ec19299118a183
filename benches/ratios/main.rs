//! Speed as ratios within one run, and peak memory: `cargo bench [-- SECTION...]`.
//!
//! It needs `wc` and 2 GB in the temporary folder; `growth` needs 20 GB there. With `HTA_PYTHON`
//! naming a Python that has HolisticTraceAnalysis, `pytorch` also measures that.

mod inputs;
mod measure;

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use inputs::{NEW_DIALECT, OLD_DIALECT, Timeline};
use measure::{hvd_trace, line_count, once, piped, side_by_side};

const GB: u64 = 1_000_000_000;
const ONE_PASS: [&str; 7] = ["tensors", "phases", "steps", "stragglers", "status", "sizes", "report"];

fn main() -> io::Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if let [mode, path] = &wanted[..]
        && mode == "inflate"
    {
        return inflate(path);
    }
    type Section = fn(&Path) -> io::Result<()>;
    let sections: [(&str, Section); 6] = [
        ("horovod", horovod),
        ("gzip", gzip),
        ("pytorch", pytorch),
        ("dumps", dumps),
        ("extremes", extremes),
        ("growth", growth),
    ];
    for (name, section) in sections {
        if wanted.iter().any(|wanted| wanted == name) || wanted.is_empty() && name != "growth" {
            println!("{name}");
            section(tempfile::tempdir()?.path())?;
        }
    }
    Ok(())
}

fn file(path: PathBuf, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<PathBuf> {
    let mut out = BufWriter::new(File::create(&path)?);
    write(&mut out)?;
    // Writing back to the disk must not compete with what is measured.
    out.into_inner()?.sync_all()?;
    Ok(path)
}

fn horovod(folder: &Path) -> io::Result<()> {
    for (name, timeline) in [("new dialect", NEW_DIALECT), ("old dialect", OLD_DIALECT)] {
        let path = file(folder.join("timeline.json"), |out| timeline.write(GB, out))?;
        let mut commands = vec![
            line_count(&path),
            hvd_trace(&["summarize"], &path),
            hvd_trace(&["summarize", "--threads", "1"], &path),
        ];
        commands.extend(ONE_PASS.map(|command| hvd_trace(&[command], &path)));
        let costs = side_by_side(commands)?;
        let (wc, two, one) = (costs[0].seconds, costs[1], costs[2].seconds);
        println!(
            "  {name}, 1 GB: summarize {:.2} x wc -l ({:.2} s against {wc:.2} s), {:.0} MiB",
            two.seconds / wc,
            two.seconds,
            two.mebibytes
        );
        println!("    two threads are {:.2} x as fast as one", one / two.seconds);
        for (command, cost) in ONE_PASS.iter().zip(&costs[3..]) {
            println!("    {command}: {:.2} x summarize, {:.0} MiB", cost.seconds / two.seconds, cost.mebibytes);
        }
    }
    Ok(())
}

/// The same library as the program's, with nothing done to its output.
fn inflate(path: &str) -> io::Result<()> {
    let mut decoder = flate2::bufread::MultiGzDecoder::new(BufReader::with_capacity(1 << 16, File::open(path)?));
    let mut buffer = vec![0; 1 << 17];
    while decoder.read(&mut buffer)? > 0 {}
    Ok(())
}

fn gzip(folder: &Path) -> io::Result<()> {
    let path = file(folder.join("timeline.json.gz"), |out| {
        let mut packed = flate2::write::GzEncoder::new(out, flate2::Compression::default());
        NEW_DIALECT.write(GB, &mut packed)?;
        packed.finish().map(drop)
    })?;
    let mut alone = Command::new(std::env::current_exe()?);
    alone.arg("inflate").arg(&path);
    let costs = side_by_side(vec![alone, hvd_trace(&["summarize"], &path)])?;
    println!(
        "  1 GB unpacked: summarize {:.2} x inflating alone, {:.0} MiB",
        costs[1].seconds / costs[0].seconds,
        costs[1].mebibytes
    );
    Ok(())
}

fn pytorch(folder: &Path) -> io::Result<()> {
    let path = file(folder.join("trace.json"), |out| inputs::profiler_trace(0, 8, GB, out))?;
    let costs = side_by_side(vec![line_count(&path), hvd_trace(&["summarize"], &path)])?;
    println!(
        "  one trace of 1 GB: summarize {:.2} x wc -l, {:.0} MiB",
        costs[1].seconds / costs[0].seconds,
        costs[1].mebibytes
    );

    let path = file(path, |out| inputs::profiler_trace(0, 8, GB / 10, out))?;
    if let Some(python) = std::env::var_os("HTA_PYTHON") {
        let mut peer = Command::new(python);
        let program = "import sys; from hta.trace_analysis import TraceAnalysis as T; T(trace_dir=sys.argv[1]).get_comm_comp_overlap(visualize=False)";
        peer.args(["-c", program]).arg(folder);
        let (theirs, ours) = (once(peer)?, side_by_side(vec![hvd_trace(&["summarize"], &path)])?[0]);
        println!(
            "  one trace of 100 MB: {:.0} x as fast as HolisticTraceAnalysis, which takes {:.0} MiB",
            theirs.seconds / ours.seconds,
            theirs.mebibytes
        );
    }
    fs::remove_file(path)?;

    let paths = (0..256)
        .map(|rank| file(folder.join(format!("{rank}.json")), |out| inputs::profiler_trace(rank, 256, GB / 256, out)));
    let mut count = Command::new("wc");
    count.arg("-l").args(paths.collect::<io::Result<Vec<_>>>()?);
    let costs = side_by_side(vec![count, hvd_trace(&["summarize"], folder)])?;
    println!(
        "  256 ranks, 1 GB in all: summarize {:.2} x wc -l, {:.0} MiB",
        costs[1].seconds / costs[0].seconds,
        costs[1].mebibytes
    );
    Ok(())
}

fn dumps(folder: &Path) -> io::Result<()> {
    (0..4096).try_for_each(|rank| fs::write(folder.join(format!("rank_{rank}")), inputs::dump(rank, 4096, 2000)))?;
    let cost = once(hvd_trace(&["status"], folder))?;
    println!("  4,096 ranks with 2,000 entries each: status {:.1} s, {:.0} MiB", cost.seconds, cost.mebibytes);
    Ok(())
}

fn extremes(folder: &Path) -> io::Result<()> {
    type Writer = Box<dyn Fn(&mut dyn Write) -> io::Result<()>>;
    let garbage = |out: &mut dyn Write| {
        NEW_DIALECT.write(10_000, out)?;
        (0..1000).try_for_each(|_| out.write_all(&b"no event {here} \"at\" all, ".repeat(38_462)))
    };
    let cases: [(&str, Writer); 4] = [
        ("a span that never ends", Box::new(|out| Timeline { never_ending_span: true, ..NEW_DIALECT }.write(GB, out))),
        (
            "a million tensor names",
            Box::new(|out| Timeline { fresh_names: true, ..NEW_DIALECT }.write(GB * 23 / 20, out)),
        ),
        ("4,096 ranks", Box::new(|out| Timeline { ranks: 4096, ..OLD_DIALECT }.write(GB, out))),
        ("one stretch of garbage", Box::new(garbage)),
    ];
    for (name, write) in cases {
        let path = file(folder.join("timeline.json"), write)?;
        let costs = side_by_side(vec![line_count(&path), hvd_trace(&["summarize"], &path)])?;
        println!(
            "  {name}: summarize {:.2} x wc -l, {:.0} MiB",
            costs[1].seconds / costs[0].seconds,
            costs[1].mebibytes
        );
        let others = ONE_PASS
            .iter()
            .chain(&["export", "slice"])
            .map(|command| Ok(format!("{command} {:.0}", once(hvd_trace(&[command], &path))?.mebibytes)));
        println!("    MiB: {}", others.collect::<io::Result<Vec<_>>>()?.join(", "));
    }
    Ok(())
}

/// A pipe's speed is its writer's too, so CPU time is compared: of one thread, which never spins.
fn growth(folder: &Path) -> io::Result<()> {
    let path = file(folder.join("timeline.json"), |out| NEW_DIALECT.write(10 * GB, out))?;
    for command in ["summarize"].iter().chain(&ONE_PASS).chain(&["export", "slice"]) {
        // The same number of bytes in all for each size, so that a busy machine slows them alike.
        let cost = |bytes: u64| -> io::Result<(f64, f64)> {
            let feed = |out: &mut dyn Write| io::copy(&mut File::open(&path)?.take(bytes), out).map(drop);
            let runs = (0..10 * GB / bytes).map(|_| piped(&mut hvd_trace(&[command, "--threads", "1"], "-"), feed));
            let runs = runs.collect::<io::Result<Vec<_>>>()?;
            Ok((runs.iter().map(|run| run.cpu_seconds).sum(), runs[0].mebibytes))
        };
        let [small, medium, large] = [cost(GB / 10)?, cost(GB)?, cost(10 * GB)?];
        println!(
            "  {command}, 100 MB, 1 GB, 10 GB: CPU time for a byte {:.2} : 1 : {:.2}; {:.0}, {:.0}, {:.0} MiB",
            small.0 / medium.0,
            large.0 / medium.0,
            small.1,
            medium.1,
            large.1,
        );
    }
    Ok(())
}
