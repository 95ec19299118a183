//! Profilers whose files are not read.

use crate::support::{Folder, refusal, run};

#[test]
fn each_is_named_with_a_way_on() {
    let packet = b"\n\x06\x40\x01\x50\x02\x68\x03";
    let ascend =
        br#"[{"ph": "X", "name": "aten::add", "pid": 1, "tid": 1, "ts": "17.9", "dur": 1.5, "cat": "cpu_op"}]"#;
    let files: [(&str, &[u8], &str, &str); 10] = [
        ("my run.nsys-rep", b"NVIDIA Tegra Profiler Report \0", "Nsight Systems report", "my run.nsys-rep'`"),
        ("traces.otf2", b"\x03\x42OTF2\0\x02", "OTF2", "tau_trace2json"),
        ("host.xplane.pb", b"\n\x9f\x47\x08\x02\x12\x0d/device:TPU:0", "xplane.pb", "trace.json.gz"),
        ("trace_view.json", ascend, "Ascend", "hvd-trace status"),
        ("7_results.json", br#"{"rocprofiler-sdk-tool":[]}"#, "rocprofv3", "PyTorch's profiler"),
        ("7_results.db", b"SQLite format 3\0 CREATE TABLE rocpd_string", "rocprofv3", "PyTorch's profiler"),
        ("trace.pftrace", &packet.repeat(4), "Perfetto", "traceconv json"),
        ("meta.db", b"HPCTOOLKITmeta\x04\0", "HPCToolkit", "uftrace"),
        ("run.cali", b"__rec=node,id=12", "Caliper", "cali2traceevent.py"),
        ("info", b"Ftrace!\0\x04", "uftrace", "dump --chrome"),
    ];
    for (name, content, format, way_on) in files {
        let folder = Folder::new();
        let file = folder.with(name, content);
        folder.with("notes.txt", "a run on the new cluster\n");

        for path in [file, folder.path("")] {
            let refused = refusal(run(&["summarize", &path]));
            assert!(refused.contains(format) && refused.contains(way_on), "{refused}");
        }
    }
}

#[test]
fn another_database_is_no_export() {
    let folder = Folder::new();
    let path = folder.path("runs.sqlite");
    rusqlite::Connection::open(&path).unwrap().execute_batch("CREATE TABLE runs (loss REAL)").unwrap();
    assert!(refusal(run(&["summarize", &path])).contains("no export of Nsight Systems"));
}
