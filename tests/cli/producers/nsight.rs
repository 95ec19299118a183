//! Exports of Nsight Systems.

use std::path::Path;

use rusqlite::Connection;
use serde_json::json;

use super::made_up::export::{BYTES, GpuJob, KERNEL, KERNELS, SECRET, TRANSFER};
use super::verdict::{blames, warns};
use crate::support::{Folder, answer, answer_on, column, picked, refusal, run, stdout};

fn export(folder: &Folder) -> String {
    let path = folder.path("report 1?.sqlite");
    GpuJob::default().write(0..2, 0, Path::new(&path)).unwrap();
    path
}

fn changed(folder: &Folder, statements: &str) -> String {
    let path = export(folder);
    Connection::open(&path).unwrap().execute_batch(statements).unwrap();
    path
}

#[test]
fn each_process_with_kernels_is_a_rank() {
    let folder = Folder::new();
    let path = export(&folder);
    blames(&[&path], &[1], "load_batch", 40.0);

    let ranks = &answer(&["summarize", &path, "--strict"])["ranks"];
    let transfer = 8 * TRANSFER / 1_000;
    assert_eq!(column(ranks, "communication_us"), json!([transfer + 8 * 40_000, transfer]));
    assert_eq!(column(ranks, "waiting_us"), json!([8 * 40_000, 0]));
    assert_eq!(ranks[0]["compute_us"], 8 * KERNELS * KERNEL / 1_000);
}

/// It holds the events of `nccl/ddp-loader`.
#[test]
fn a_job_gets_the_answer_that_pytorchs_profiler_gives() {
    let export = "testdata/nsight/ddp-loader";
    blames(&[export], &[2], "DataLoader", 80.0);

    let [ours, theirs] = [export, "testdata/nccl/ddp-loader"].map(|job| answer(&["summarize", job]));
    for key in ["communication_us", "compute_us", "overlapped_us", "waiting_us"] {
        assert_eq!(column(&ours["ranks"], key), column(&theirs["ranks"], key), "{key}");
    }
}

#[test]
fn a_folder_of_hosts_or_ranks_is_one_job() {
    let job = GpuJob { late: 3, ..GpuJob::default() };
    for (names, ranks_in_each) in [(&["node9", "node10"][..], 2), (&["rank0", "rank1", "rank2", "rank3"], 1)] {
        let folder = Folder::new();
        for (index, name) in (0..).zip(names) {
            let path = folder.path(&format!("{name}.sqlite"));
            job.write(index * ranks_in_each..(index + 1) * ranks_in_each, index * 3_000_000_000, Path::new(&path))
                .unwrap();
            folder.with(&format!("{name}.nsys-rep"), "NVIDIA Tegra Profiler Report \0");
        }

        blames(&[&folder.path("")], &[3], "load_batch", 40.0);
        let explained = answer(&["explain", &folder.path("")]);
        assert_eq!(warns(&explained, "ranks_numbered"), ranks_in_each == 2);
        assert!(!warns(&explained, "stray_files"));
    }
}

#[test]
fn steps_take_their_numbers_from_their_ranges() {
    let folder = Folder::new();
    let path = export(&folder);
    for flags in [&[][..], &["--step", r"iteration \d+"]] {
        let steps = answer(&[&["steps", &path], flags].concat());
        assert_eq!(column(&steps["steps"], "step"), json!(Vec::from_iter(100..108)));
    }
}

#[test]
fn sizes_come_from_nccls_payloads() {
    let folder = Folder::new();
    let sizes = answer(&["sizes", &export(&folder)]);
    assert_eq!(
        picked(&sizes["sizes"][0], &["op", "from_bytes", "calls", "mean_us"]),
        json!(["ALLREDUCE", BYTES, 8, TRANSFER / 1_000])
    );
}

#[test]
fn any_table_or_column_may_be_absent() {
    let losses = [
        "DROP TABLE NVTX_EVENTS",
        "DROP TABLE CUPTI_ACTIVITY_KIND_RUNTIME",
        "DROP TABLE TARGET_INFO_SESSION_START_TIME; DROP TABLE TARGET_INFO_SYSTEM_ENV",
        "ALTER TABLE NVTX_EVENTS DROP binaryData; ALTER TABLE NVTX_EVENTS DROP textId",
        "ALTER TABLE NVTX_EVENTS DROP text; ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP demangledName",
    ];
    for loss in losses {
        let folder = Folder::new();
        assert_eq!(answer(&["explain", &changed(&folder, loss), "--strict"])["stragglers"], json!([1]), "{loss}");
    }

    let folder = Folder::new();
    assert!(
        refusal(run(&["explain", &changed(&folder, "DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL")])).contains("no kernel")
    );
}

#[test]
fn the_environment_reaches_no_output() {
    let folder = Folder::new();
    let path = export(&folder);
    let page = folder.path("page.html");
    stdout(run(&["report", &path, "-o", &page]));

    let mut outputs = vec![std::fs::read_to_string(page).unwrap()];
    outputs.extend(["slice", "export"].map(|command| stdout(run(&[command, &path]))));
    outputs.extend(
        ["summarize", "explain", "phases", "runs"].map(|command| stdout(run(&[command, &path, "--format", "json"]))),
    );
    assert!(outputs.iter().all(|output| !output.is_empty() && !output.contains(SECRET)));
}

#[test]
fn a_piped_export_gives_the_same_answer() {
    let folder = Folder::new();
    let path = export(&folder);
    let piped = answer_on(std::fs::read(&path).unwrap(), &["summarize", "-"]);
    assert_eq!(piped["ranks"], answer(&["summarize", &path])["ranks"]);
}

#[test]
fn a_cut_export_gives_what_is_usable() {
    let folder = Folder::new();
    let whole = folder.path("whole.sqlite");
    GpuJob { steps: 40, ..GpuJob::default() }.write(0..2, 0, Path::new(&whole)).unwrap();
    let bytes = std::fs::read(whole).unwrap();

    let cut = folder.with("cut.sqlite", &bytes[..bytes.len() * 2 / 3]);
    let explained = answer(&["explain", &cut]);
    assert!(warns(&explained, "cut_tail"));
    assert_eq!(explained["stragglers"], json!([1]));
    assert_eq!(run(&["summarize", &cut, "--strict"]).status.code(), Some(1));

    let refused = refusal(run(&["explain", &folder.with("start.sqlite", &bytes[..6000])]));
    assert!(refused.contains("start.sqlite") && refused.contains("cut short"), "{refused}");
}

#[test]
fn an_export_that_is_being_written_is_refused_and_left_as_it_is() {
    for (statements, cause) in [
        ("BEGIN EXCLUSIVE", "locked"),
        ("PRAGMA journal_mode = WAL; INSERT INTO StringIds VALUES (99, 'new')", "still being written"),
    ] {
        let folder = Folder::new();
        let path = export(&folder);
        let writer = Connection::open(&path).unwrap();
        writer.execute_batch(statements).unwrap();
        // Reading the file here would release this process's lock on it.
        let state = || std::fs::metadata(&path).map(|file| (file.len(), file.modified().unwrap())).unwrap();
        let before = state();

        let refused = refusal(run(&["summarize", &path]));
        assert!(refused.contains(cause), "{refused}");
        assert_eq!(state(), before);
    }
}

#[test]
fn reading_leaves_no_file_beside_an_export() {
    let folder = Folder::new();
    let path = changed(&folder, "PRAGMA journal_mode = WAL");
    assert_eq!(answer(&["explain", &path])["stragglers"], json!([1]));
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn graphs_without_their_kernels_are_pointed_out() {
    let folder = Folder::new();
    let as_graphs =
        "CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE AS SELECT * FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE shortName = 5;
                     DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE shortName = 5";
    let summary = answer(&["summarize", &changed(&folder, as_graphs)]);
    assert!(warns(&summary, "graphs_not_traced"));
    assert_eq!(summary["ranks"][0]["compute_us"], 8 * KERNELS * KERNEL / 1_000);
}

#[test]
fn mpi_calls_and_ranks_are_taken_from_their_tables() {
    let folder = Folder::new();
    let over_mpi = "INSERT INTO StringIds VALUES (20, 'MPI_Allreduce');
        CREATE TABLE MPI_COLLECTIVES_EVENTS AS SELECT start, end, globalPid + (globalPid >> 24 & 0xffffff) AS globalTid,
            20 AS textId, 64 AS size FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE shortName = 6;
        CREATE TABLE MPI_RANKS AS SELECT DISTINCT globalPid AS globalTid, 1 - deviceId AS rank FROM CUPTI_ACTIVITY_KIND_KERNEL;
        DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE shortName = 6;
        DELETE FROM CUPTI_ACTIVITY_KIND_RUNTIME WHERE nameId = 2";
    let summary = answer(&["summarize", &changed(&folder, over_mpi)]);
    assert_eq!(column(&summary["ranks"], "waiting_us"), json!([0, 8 * 40_000]));
}

#[test]
fn of_two_runs_on_one_host_the_latest_is_judged() {
    let folder = Folder::new();
    let earlier = folder.path("report1.sqlite");
    GpuJob { late: 0, ..GpuJob::default() }.write(0..2, 0, Path::new(&earlier)).unwrap();
    let an_hour_before = "UPDATE TARGET_INFO_SESSION_START_TIME SET utcEpochNs = utcEpochNs - 3600000000000";
    Connection::open(earlier).unwrap().execute_batch(an_hour_before).unwrap();
    GpuJob::default().write(0..2, 0, Path::new(&folder.path("report2.sqlite"))).unwrap();

    let explained = answer(&["explain", &folder.path("")]);
    assert_eq!(explained["stragglers"], json!([1]));
    assert!(warns(&explained, "mixed_jobs"));
}

#[test]
fn collectives_of_mpi_are_matched_on_their_own_communicators() {
    let job = "testdata/nsight/two-communicators";
    blames(&[job], &[1], "stencil", 120.0);
    assert_eq!(answer(&["explain", job])["warnings"], json!([]));

    // Each of 12 steps reduces one double among each of two pairs, and then among all.
    let sizes = &answer(&["sizes", job])["sizes"];
    assert_eq!(column(sizes, "from_bytes"), json!([8, 8]));
    assert_eq!(column(sizes, "group_size"), json!([2, 4]));
    assert_eq!(column(sizes, "calls"), json!([24, 12]));
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_leaves_no_copy_of_an_export() {
    use std::io::Write;
    use std::process::{Command, Stdio};

    let (folder, temporary) = (Folder::new(), Folder::new());
    let mut program = Command::new(env!("CARGO_BIN_EXE_hvd-trace"));
    program.args(["summarize", "-"]).env("TMPDIR", temporary.path(""));
    let mut child = program.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();

    // More than a pipe and the first look hold, so the copy has begun.
    let mut input = child.stdin.take().unwrap();
    input.write_all(&std::fs::read(export(&folder)).unwrap()).unwrap();
    input.write_all(&vec![0; 4 << 20]).unwrap();
    assert_eq!(std::fs::read_dir(temporary.path("")).unwrap().count(), 1);

    crate::support::kill(&child, "TERM");
    child.wait().unwrap();
    assert_eq!(std::fs::read_dir(temporary.path("")).unwrap().count(), 0);
}
