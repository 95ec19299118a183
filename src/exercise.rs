//! Runs every reader and every answer on bytes in memory, for the fuzz targets and the tests.

use std::io;

use crate::analysis::Wanted;
use crate::answer::{compare, phases, sizes, status, steps, stragglers, summary, tensors};
use crate::handoff::{page, slice};
use crate::import::horovod::SlabSizes;
use crate::import::{Settings, flight, watchdog};
use crate::input::{Format, Job, Source};
use crate::profile::{Origin, Profile};
use crate::render::{json, text};
use crate::report::Report;

/// Separates the files of a job within one input.
const NEXT_FILE: &[u8] = b"\n====\n";

pub(crate) fn job(format: Format, mut bytes: &[u8]) -> Job {
    let mut sources = Vec::new();
    while let Some(at) = memchr::memmem::find(bytes, NEXT_FILE).filter(|_| format != Format::Horovod) {
        sources.push(Source::memory(&format!("rank_{}", sources.len()), &bytes[..at]));
        bytes = &bytes[at + NEXT_FILE.len()..];
    }
    sources.push(Source::memory(&format!("rank_{}", sources.len()), bytes));
    Job { format: Some(format), sources, unreadable: Vec::new(), warnings: Vec::new(), name: "memory".to_owned() }
}

/// The report as JSON, which must be valid whatever the input was.
pub(crate) fn printed(report: &Report) -> serde_json::Value {
    let mut bytes = Vec::new();
    json::write(report, None, &mut bytes).expect("memory takes any write");
    text::write(report, None, 80, &mut io::sink()).expect("a sink takes any write");
    serde_json::from_slice(&bytes).expect("valid JSON")
}

pub(crate) fn sliced(job: &mut Job, settings: &Settings) -> Option<String> {
    let mut text = String::new();
    let put = &mut |more: &str| {
        text.push_str(more);
        Ok(())
    };
    slice::write(job, settings, None, put).ok()?;
    serde_json::from_str::<serde::de::IgnoredAny>(&text).expect("a slice is valid JSON");
    Some(text)
}

/// Reads the bytes as a Horovod timeline and as PyTorch profiler traces.
pub fn chrome_trace(bytes: &[u8]) {
    // Small sizes, so that short inputs reach the code between chunks and slabs.
    let settings = Settings { chunk_bytes: 700, slab_sizes: SlabSizes { usual: 4, most: 16 }, ..Settings::default() };
    let wanted = Wanted { step_rows: true, call_series: true, ..page::wanted() };
    for format in [Format::Horovod, Format::Pytorch] {
        let mut job = job(format, bytes);
        let Ok(profile) = Profile::load(&mut job, &settings, wanted) else { continue };
        for report in [summary::report, phases::report, sizes::report, steps::report, stragglers::report] {
            printed(&report(&profile));
        }
        printed(&tensors::report(&profile, tensors::Sort::P99));
        if let Origin::Horovod(outline) = &profile.origin {
            printed(&status::timeline::report(&profile, outline));
            assert_eq!(profile.parts().into_iter().map(|part| profile.split()[part]).sum::<i64>(), profile.span);
        }
        page::of_profile(&profile, "memory", "memory").to_string();
        sliced(&mut job, &settings);
        let again = Profile::load(&mut job, &settings, wanted).expect("what was read once is read again");
        let runs = [profile, again].map(|profile| compare::Run { name: String::new(), profile });
        compare::report(&runs, compare::Metric::Step, Some(0.0)).iter().for_each(|report| drop(printed(report)));
    }
}

/// Reads the bytes as flight-recorder dumps.
pub fn dumps(bytes: &[u8]) {
    if let Ok((progress, warnings)) = flight::read(&job(Format::FlightRecorder, bytes), &Settings::default()) {
        printed(&status::dumps::report(&progress, warnings));
    }
}

/// Reads the bytes as logs.
pub fn logs(bytes: &[u8]) {
    if let Ok((progress, warnings)) = watchdog::read(&job(Format::WatchdogLog, bytes), &Settings::default()) {
        printed(&status::dumps::report(&progress, warnings));
    }
}
