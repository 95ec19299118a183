//! Running the program, and making inputs for it.

use std::fmt::Write;
use std::process::Output;

use serde_json::json;

pub use crate::json::Json;

pub const STRAGGLER: &str = "testdata/horovod/straggler-nocache.json";

pub fn recording(name: &str) -> String {
    format!("testdata/horovod/{name}.json.gz")
}

pub fn run_on(input: impl AsRef<[u8]>, arguments: &[&str]) -> Output {
    assert_cmd::cargo::cargo_bin_cmd!("hvd-trace").args(arguments).write_stdin(input.as_ref()).output().unwrap()
}

pub fn run(arguments: &[&str]) -> Output {
    run_on("", arguments)
}

pub fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn answer_on(input: impl AsRef<[u8]>, arguments: &[&str]) -> Json {
    Json::parse(&stdout(run_on(input, &[arguments, &["--format", "json"]].concat())))
}

pub fn answer(arguments: &[&str]) -> Json {
    answer_on("", arguments)
}

/// The message of a run that must end with status 2 and print no result.
pub fn refusal(output: Output) -> String {
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    String::from_utf8(output.stderr).unwrap()
}

#[cfg(target_os = "linux")]
pub fn kill(child: &std::process::Child, signal: &str) {
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}

/// One key of every row.
pub fn column(rows: &Json, key: &str) -> Json {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

pub fn picked(object: &Json, keys: &[&str]) -> Json {
    keys.iter().map(|&key| object[key].clone()).collect()
}

pub fn total(rows: &Json, key: &str) -> f64 {
    rows.as_array().unwrap().iter().filter_map(|row| row[key].as_f64()).sum()
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    pub fn with(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }
}

/// Writes a timeline in Horovod's old dialect. Times are microseconds.
#[derive(Default)]
pub struct Timeline {
    pub text: String,
    pub now: u64,
    pids: std::collections::HashMap<String, usize>,
}

impl Timeline {
    pub fn event(&mut self, tensor: &str, head: &str, tail: &str) {
        let next = self.pids.len() + 1;
        let pid = *self.pids.entry(tensor.to_owned()).or_insert_with(|| {
            let _ = writeln!(
                self.text,
                r#"{{"name": "process_name", "ph": "M", "pid": {next}, "args": {{"name": {}}}}},"#,
                json!(tensor)
            );
            next
        });
        let _ = writeln!(self.text, r#"{{"ph": {head}, "ts": {}, "pid": {pid}{tail}}},"#, self.now);
    }

    pub fn begin(&mut self, tensor: &str, name: &str) {
        self.event(tensor, &format!(r#""B", "name": "{name}""#), "");
    }

    pub fn end(&mut self, tensor: &str) {
        self.event(tensor, r#""E""#, "");
    }

    pub fn pause(&mut self, time: u64) -> &mut Self {
        self.now += time;
        self
    }

    pub fn cycle(&mut self) -> &mut Self {
        let _ = writeln!(self.text, r#"{{"ph": "i", "name": "CYCLE_START", "ts": {}, "s": "g"}},"#, self.now);
        self
    }

    /// Each rank ticks after its delay.
    pub fn negotiate(&mut self, tensor: &str, delays: &[u64]) -> &mut Self {
        let (start, mut order): (u64, Vec<_>) = (self.now, delays.iter().zip(0..).collect());
        order.sort_unstable();
        self.begin(tensor, "NEGOTIATE_ALLREDUCE");
        for (delay, rank) in order {
            self.now = start + delay;
            self.event(tensor, &format!(r#""X", "name": "{rank}""#), r#", "dur": 0"#);
        }
        self.end(tensor);
        self
    }

    /// One call, of tensors with their bytes, through phases with their durations.
    pub fn call(&mut self, op: &str, tensors: &[(&str, u64)], phases: &[(&str, u64)]) -> &mut Self {
        tensors.iter().for_each(|tensor| self.begin(tensor.0, op));
        for (phase, time) in phases {
            tensors.iter().for_each(|tensor| self.begin(tensor.0, phase));
            self.now += time;
            tensors.iter().for_each(|tensor| self.end(tensor.0));
        }
        for (tensor, bytes) in tensors {
            self.event(tensor, r#""E""#, &format!(r#", "args": {{"dtype": "uint8", "shape": "[{bytes}]"}}"#));
        }
        self
    }

    pub fn allreduce(&mut self, tensor: &str, bytes: u64, time: u64) -> &mut Self {
        self.call("ALLREDUCE", &[(tensor, bytes)], &[("MPI_ALLREDUCE", time)])
    }

    pub fn of_steps(count: u64, mut step: impl FnMut(&mut Self, u64)) -> Self {
        let mut timeline = Self::default();
        (0..count).for_each(|number| step(&mut timeline, number));
        timeline
    }

    pub fn ask(&self, arguments: &[&str]) -> Json {
        answer_on(&self.text, &[arguments, &["-"]].concat())
    }
}
