//! The laws that edit events, on the recordings of MPI programs and of JAX.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

use super::recording::files;
use super::samples::{SAMPLES, Sample, blamed, cases, explained, is_near, micros};
use crate::support::Folder;

const MPI: &str = "testdata/mpi/";
const JAX: &str = "testdata/jax/";

/// Each file's name and JSON.
#[derive(Clone)]
struct Traces(Vec<(String, Value)>);

impl Traces {
    fn of(sample: &Sample) -> Self {
        let parsed = |content: &[u8]| {
            let text = str::from_utf8(content).unwrap();
            // Some tracers leave their list open, or end it with a comma.
            let closed = || format!("{}]", text.trim_end_matches([']', ',', '\n', ' ']));
            serde_json::from_str(text).unwrap_or_else(|_| serde_json::from_str(&closed()).unwrap())
        };
        Self(files(sample.path).into_iter().map(|(name, content)| (name, parsed(&content))).collect())
    }

    /// Keeps the events for which `edit` is true. It also gets the event's rank.
    fn edit(&mut self, mut edit: impl FnMut(usize, &mut Value) -> bool) {
        let is_one_file = self.0.len() == 1;
        for (file, (_, trace)) in self.0.iter_mut().enumerate() {
            let events = if trace.is_array() { trace } else { &mut trace["traceEvents"] };
            events.as_array_mut().unwrap().retain_mut(|event| {
                let rank = if is_one_file { number(&event["pid"]).unwrap_or(0.0) as usize } else { file };
                edit(rank, event)
            });
        }
    }

    /// Those of the first rank's spans that come in each step.
    fn recurring_names(&mut self) -> Vec<String> {
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        self.edit(|rank, event| {
            if rank == 0 && (event["ph"] == "X" || event["ph"] == "B") {
                *counts.entry(event["name"].as_str().unwrap().to_owned()).or_default() += 1;
            }
            true
        });
        counts.into_iter().filter(|&(_, count)| count >= 8).map(|(name, _)| name).collect()
    }

    fn saved(&self) -> Folder {
        let folder = Folder::new();
        for (name, trace) in &self.0 {
            folder.with(name, trace.to_string());
        }
        folder
    }
}

/// TAU and Kokkos Tools write numbers as strings.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

#[test]
fn a_lost_kind_of_span_blames_nobody_new() {
    for sample in SAMPLES.iter().filter(|sample| sample.path.starts_with(MPI) || sample.path.starts_with(JAX)) {
        let mut whole = Traces::of(sample);
        let names = whole.recurring_names();
        // The waits are what matters, so the loss of each is tried.
        let waits = names.iter().filter(|name| ["Allreduce", "Waitall", "dot"].iter().any(|wait| name.contains(wait)));
        let drawn = cases(sample.path, 3).map(|(_, mut random)| names.choose(&mut random).unwrap());

        for name in waits.take(3).chain(drawn) {
            for victim in [None, Some(3)] {
                let mut traces = whole.clone();
                traces.edit(|rank, event| event["name"] != **name || victim.is_some_and(|victim| victim != rank));
                let Some(explanation) = explained(&traces.saved().path("")) else { continue };
                let is_innocent = |rank: &u64| !sample.guilty.contains(rank);
                let label = format!("{} without {name} on {victim:?}: {:?}", sample.path, explanation["message"]);
                assert!(!blamed(&explanation).iter().any(is_innocent), "{label}");
            }
        }
    }
}

#[test]
fn the_verdict_follows_new_names_and_clocks() {
    for sample in SAMPLES.iter().filter(|sample| sample.path.starts_with(MPI)) {
        let before = explained(sample.path).unwrap();
        for (case, mut random) in cases(sample.path, 2) {
            let offsets = [(); 4].map(|()| f64::from(random.random_range(0..1 << 30) >> random.random_range(0..20)));
            let mut traces = Traces::of(sample);
            traces.edit(|rank, event| {
                if let Some(time) = number(&event["ts"]).filter(|_| event["ph"] != "M") {
                    event["ts"] = json!(time + offsets[rank]);
                }
                if let Some(name) = event["name"].as_str() {
                    event["name"] = json!(name.replace("assemble", "first").replace("smooth", "second"));
                }
                true
            });

            let after = explained(&traces.saved().path("")).unwrap();
            let label = format!("{}, case {case}, clocks {offsets:?}: {:?}", sample.path, after["message"]);
            assert_eq!(after["stragglers"], before["stragglers"], "{label}");
            assert!(is_near(micros(&after["step_us"]), micros(&before["step_us"]), 0.03), "{label}");
            let detail = after["causes"][0]["detail"].as_str().unwrap();
            assert!(detail.starts_with("first") || detail.starts_with("second"), "{label}");
        }
    }
}

#[test]
fn an_export_that_lacks_some_of_a_table_blames_nobody_new() {
    for sample in SAMPLES.iter().filter(|sample| sample.path.starts_with("testdata/nsight/")) {
        let (name, content) = files(sample.path).remove(0);
        for table in
            ["CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_RUNTIME", "NVTX_EVENTS", "MPI_COLLECTIVES_EVENTS"]
        {
            for lost in ["1".to_owned(), format!("start > (SELECT avg(start) FROM {table})")] {
                let folder = Folder::new();
                let path = folder.with(&name, &content);
                // Each sample has only some of the tables.
                let deleted = rusqlite::Connection::open(&path)
                    .unwrap()
                    .execute(&format!("DELETE FROM {table} WHERE {lost}"), []);
                let Some(explanation) = deleted.ok().and_then(|_| explained(&path)) else { continue };
                assert!(
                    blamed(&explanation).iter().all(|rank| sample.guilty.contains(rank)),
                    "{}: {table}, {lost}",
                    sample.path
                );
            }
        }
    }
}
