//! Traces of JAX's profiler.

use serde_json::json;

use super::made_up::jax::{INSTRUCTION, INSTRUCTIONS, JaxJob, TRANSFER};
use super::verdict::{blames, first_cause, warns};
use crate::support::{Folder, answer, column};

const LATE: &str = "testdata/jax/late";

#[test]
fn a_process_that_loads_slowly_is_named() {
    blames(&[LATE], &[2], "load_batch", 76.0);

    let summary = answer(&["summarize", LATE, "--strict"]);
    assert_eq!(summary["warnings"], json!([]));
    // The sums of the all-reduces' durations in each file.
    let times = column(&summary["ranks"], "communication_us");
    for (time, expected) in times.as_array().unwrap().iter().zip([945_926.5, 933_411.7, 344_616.5, 937_888.6]) {
        assert!((time.as_f64().unwrap() - expected).abs() < 0.1, "{times:?}");
    }
}

#[test]
fn a_program_that_never_blocks_is_judged_by_its_work() {
    // The other process loads its batches while it waits, so all 150 ms count, and not only the 120 ms more.
    blames(&["testdata/jax/runs-ahead"], &[1], "read_shard", 150.0);
}

#[test]
fn each_gpu_or_tpu_of_a_host_is_a_rank() {
    for is_on_tpus in [false, true] {
        let mut text = Vec::new();
        JaxJob { is_on_tpus, devices: 4, steps: 8, slow: 2 }.write(&mut text).unwrap();
        let folder = Folder::new();
        let trace = folder.with("host.trace.json", text);

        blames(&[&trace], &[2], "fusion", 20.0);
        assert_eq!(first_cause(&answer(&["explain", &trace]))["cause"], "gpu");

        let ranks = &answer(&["summarize", &trace, "--strict"])["ranks"];
        let compute = 8 * INSTRUCTIONS * INSTRUCTION;
        assert_eq!(column(ranks, "compute_us"), json!([compute, compute, 2 * compute, compute]));
        assert_eq!(ranks[2]["communication_us"], 8 * TRANSFER);
    }
}

#[test]
fn the_latest_session_is_read_once() {
    let folder = Folder::new();
    for (date, slow) in [("2026_01_01_09_00_00", 0), ("2026_01_01_10_00_00", 1)] {
        let session = format!("plugins/profile/{date}");
        std::fs::create_dir_all(folder.path(&session)).unwrap();
        let mut text = Vec::new();
        JaxJob { is_on_tpus: true, devices: 2, steps: 8, slow }.write(&mut text).unwrap();
        folder.with(&format!("{session}/host.trace.json"), &text);
        folder.with(&format!("{session}/perfetto_trace.json.gz"), &text);
        folder.with(&format!("{session}/host.xplane.pb"), b"\n\x10\x12\x0e/host:metadata");
    }

    let explained = answer(&["explain", &folder.path("")]);
    assert_eq!(explained["stragglers"], json!([1]));
    assert!(warns(&explained, "several_files_for_rank") && !warns(&explained, "stray_files"));
}

#[test]
fn a_tpus_copies_are_no_compute() {
    let mut text = Vec::new();
    JaxJob { is_on_tpus: true, devices: 2, steps: 8, slow: 2 }.write(&mut text).unwrap();
    // All but the last ten instructions of a step.
    let copies = (0..30).fold(String::from_utf8(text).unwrap(), |text, index| {
        text.replace(&format!("\"fusion.{index}\""), &format!("\"copy-done.{index}\""))
    });
    let folder = Folder::new();
    let trace = folder.with("host.trace.json", copies);

    assert_eq!(answer(&["summarize", &trace])["ranks"][0]["compute_us"], 8 * 10 * INSTRUCTION);
}
