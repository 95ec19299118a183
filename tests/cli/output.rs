//! Formats, files and pipes.

use std::process::{Command, Stdio};

use crate::support::*;

const QUESTIONS: [&str; 7] = ["summarize", "tensors", "phases", "steps", "stragglers", "status", "sizes"];

fn named(name: &str) -> String {
    Timeline::of_steps(1, |timeline, _| {
        timeline.call("ALLREDUCE", &[(name, 1), ("b", 3)], &[("MPI_ALLREDUCE", 2)]);
    })
    .text
}

/// Only a command, which is never broken, may be longer than a line.
fn fits(text: &str, columns: usize) -> bool {
    text.lines()
        .all(|line| line.chars().count() <= columns || line.trim_start().trim_start_matches('(').starts_with('`'))
}

fn at_width(columns: usize, input: &str, arguments: &[&str]) -> String {
    let mut program = assert_cmd::cargo::cargo_bin_cmd!("hvd-trace");
    stdout(program.env("COLUMNS", columns.to_string()).args(arguments).write_stdin(input).output().unwrap())
}

#[test]
fn a_narrow_terminal_cuts_no_sentence_and_no_command() {
    for question in QUESTIONS {
        let text = at_width(80, "", &[question, STRAGGLER]);
        assert!(fits(&text, 80), "{text}");
        assert!(text.lines().all(|line| line.matches('`').count() % 2 == 0), "{text}");
    }

    let words = "packing the call's tensors into one buffer";
    let timeline = Timeline::of_steps(1, |timeline, _| {
        timeline.call("ALLREDUCE", &[("a", 1), ("b", 3)], &[("MEMCPY_IN_FUSION_BUFFER", 2), ("MPI_ALLREDUCE", 2)]);
    });
    let text = at_width(60, &timeline.text, &["phases", "-"]);
    assert!(!text.contains(words) && text.split_whitespace().collect::<Vec<_>>().join(" ").contains(words), "{text}");
}

#[test]
fn minor_columns_go_before_a_name_is_shortened() {
    let name = "a_name_of_some_length/that_just_fits/kernel:0";
    let wide = at_width(400, &named(name), &["tensors", "-"]);
    assert!(wide.contains("p99"), "{wide}");

    for columns in (80..200).step_by(10) {
        let text = at_width(columns, &named(name), &["tensors", "-"]);
        assert!(text.contains(name) || !text.contains("p99"), "{text}");
    }
}

#[test]
fn every_answer_fits_its_format() {
    for question in QUESTIONS {
        let text = stdout(run(&[question, &recording("all-ops")]));
        assert!(fits(&text, 100) && !text.contains('\x1b'), "{text}");
        let csv = stdout(run(&[question, STRAGGLER, "--format", "csv"]));
        assert!(csv::Reader::from_reader(csv.as_bytes()).records().all(|row| row.is_ok()) && csv.contains("_us"));
        assert!(stdout(run(&[question, STRAGGLER, "--format", "markdown"])).contains("--: |"));
        assert_eq!(answer(&[question, STRAGGLER])["schema_version"], 1);
    }
}

#[test]
fn threads_and_pipes_change_no_byte() {
    let text = Timeline::of_steps(3000, |timeline, step| {
        timeline.pause(step * 31 % 977).negotiate("a", &[step * 7 % 5000, step * 13 % 4000, 0]).allreduce(
            "a",
            1 << (step % 20),
            step % 301,
        );
    });
    let (folder, text) = (Folder::new(), text.text);
    let path = folder.with("timeline.json", &text);
    for command in QUESTIONS.into_iter().chain(["export", "slice"]) {
        let format: &[&str] = match command {
            "slice" => &[],
            "export" => &["--format", "jsonl"],
            _ => &["--format", "json"],
        };
        let from_file = stdout(run(&[&[command, &path, "--threads", "1"], format].concat()));
        let from_pipe = stdout(run_on(&text, &[&[command, "-", "--threads", "5"], format].concat()));
        // Suggested commands name the input.
        assert!(from_file.replace(&path, "-") == from_pipe, "{command}");
    }
}

#[test]
fn names_stay_text() {
    let printed = |name: &str, format: &str| stdout(run_on(named(name), &["tensors", "-", "--format", format]));
    assert!(printed("a\x1b[2Jb", "table").contains(r"a\u{1b}[2Jb"));
    assert!(printed("=1+1", "csv").contains("\n'=1+1,"));
    assert!(printed("<b>|*x*", "markdown").contains(r"&lt;b&gt;\|\*x\*"));
}

#[test]
fn csv_serves_european_spreadsheets() {
    let csv = stdout(run_on(named("a"), &["tensors", "-", "--format", "csv", "--excel", "--decimal-comma"]));
    assert!(csv.starts_with("\u{feff}name;op;") && csv.contains("\nb;ALLREDUCE;1;3;1,5;0,75;"), "{csv}");
    assert!(refusal(run(&["summarize", STRAGGLER, "--table", "nope"])).contains("ops, phases"));
}

#[test]
fn a_cut_list_says_what_it_left_out() {
    assert!(stdout(run(&["tensors", STRAGGLER, "--top", "4"])).contains("10 rows left out"));
    assert_eq!(answer(&["tensors", STRAGGLER, "--top", "4"])["rows_left_out"]["tensors"], 30);
}

#[test]
fn a_failed_write_leaves_what_was_there() {
    let folder = Folder::new();
    let (input, earlier) = (folder.with("input.json", named("a")), folder.with("out.json", "earlier"));
    assert!(refusal(run(&["slice", &input, "-o", &input])).contains("not overwritten"));
    refusal(run(&["slice", &input, "--from", "1s", "-o", &earlier]));
    assert_eq!(std::fs::read_to_string(&earlier).unwrap(), "earlier");
    stdout(run(&["summarize", &input, "-o", &earlier]));
    assert!(std::fs::read_to_string(&earlier).unwrap().starts_with('{'));
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_named() {
    for command in [&["summarize"][..], &["slice"], &["report"], &["export", "--format", "parquet"]] {
        assert!(
            refusal(run(&[command, &[STRAGGLER, "-o", "/dev/full"]].concat())).contains("No space left"),
            "{command:?}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_leaves_what_was_there() {
    use std::io::Write;
    use std::os::unix::process::ExitStatusExt;

    use crate::support::kill;

    for launcher in ["env", "nohup"] {
        let folder = Folder::new();
        let earlier = folder.with("out.json", "earlier");
        let mut program = Command::new(launcher);
        program.args([env!("CARGO_BIN_EXE_hvd-trace"), "slice", "-", "-o", &earlier]);
        let mut child = program.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();

        // A pipe holds less than this, so the program has opened its output by the time it is written.
        let plenty = std::fs::read(STRAGGLER).unwrap().repeat(20);
        let mut input = child.stdin.take().unwrap();
        input.write_all(&plenty).unwrap();
        assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
        if launcher == "nohup" {
            kill(&child, "HUP");
            input.write_all(&plenty).expect("under nohup it outlives a hang-up");
        }

        kill(&child, "TERM");
        assert_eq!(child.wait().unwrap().signal(), Some(15));
        assert_eq!(std::fs::read_to_string(&earlier).unwrap(), "earlier");
        assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
    }
}

#[test]
fn strict_outlasts_a_closed_pipe() {
    let folder = Folder::new();
    let mut timeline = Timeline::of_steps(5000, |timeline, _| _ = timeline.allreduce("a", 4, 10));
    let whole = folder.with("whole.json", &timeline.text);
    timeline.text.push_str("{\"ph\": \"B\", \"na\n");
    timeline.allreduce("a", 4, 10);
    let torn = folder.with("torn.json", &timeline.text);

    for command in ["tensors", "export", "slice", "report"] {
        for (input, status) in [(&whole, 0), (&torn, 1)] {
            let (reader, writer) = std::io::pipe().unwrap();
            drop(reader);
            let mut program = Command::new(env!("CARGO_BIN_EXE_hvd-trace"));
            program.args([command, input, "--strict"]).stdout(writer).stderr(Stdio::null());
            assert_eq!(program.status().unwrap().code(), Some(status), "{command} {input}");
        }
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    for command in ["tensors", "export", "slice"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = Command::new(env!("CARGO_BIN_EXE_hvd-trace"))
            .args([command, STRAGGLER])
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0), "{command}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_the_values_of_a_commands_flag() {
    let script = "source completions/hvd-trace.bash; COMP_WORDS=(hvd-trace steps --format j); COMP_CWORD=3; \
                  $(complete -p hvd-trace | grep -o '_hvd[a-z_]*') hvd-trace j --format; echo ${COMPREPLY[@]}";
    assert_eq!(stdout(Command::new("bash").args(["-c", script]).output().unwrap()), "json\n");
}

#[cfg(unix)]
#[test]
fn files_behind_the_standard_streams_are_not_replaced() {
    let folder = Folder::new();
    let program = || Command::new(env!("CARGO_BIN_EXE_hvd-trace"));
    let (log, input) = (folder.with("log", "earlier\n"), folder.with("in.json", std::fs::read(STRAGGLER).unwrap()));
    let appended = std::fs::File::options().append(true).open(&log).unwrap();
    assert!(program().args(["steps", STRAGGLER, "-o", "/dev/stdout"]).stdout(appended).status().unwrap().success());
    assert!(std::fs::read_to_string(&log).unwrap().starts_with("earlier\nHorovod timeline"));
    let piped = program().args(["steps", "-", "-o", &input]).stdin(std::fs::File::open(&input).unwrap()).output();
    assert!(refusal(piped.unwrap()).contains("is an input"));
}

#[test]
fn long_names_are_cut_so_that_they_still_differ() {
    let timeline = Timeline::of_steps(2, |timeline, layer| {
        timeline.allreduce(&format!("{}/dense_{layer}/{}", "scope".repeat(20), "Grad".repeat(20)), 4, 10);
    });
    let table = stdout(run_on(&timeline.text, &["tensors", "-"]));
    assert!(table.contains("…dense_0/Grad") && table.contains("…dense_1/Grad"), "{table}");
}
