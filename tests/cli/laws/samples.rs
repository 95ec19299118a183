//! The recordings that the laws are tried on, and what the laws ask of an answer.

use std::collections::BTreeSet;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::support::{Json, run};

/// A folder with a file for each rank.
pub struct Sample {
    pub path: &'static str,
    /// The ranks in which a fault was planted.
    pub guilty: &'static [u64],
    /// Its files are PyTorch's, whose events `Recording` can edit. `regions` edits those of the others.
    pub is_editable: bool,
    /// Its events name no peer, so its ranks can be renumbered.
    pub is_symmetric: bool,
}

const fn data_parallel(path: &'static str, guilty: &'static [u64]) -> Sample {
    Sample { path, guilty, is_editable: true, is_symmetric: true }
}

const fn of_another_producer(path: &'static str, guilty: &'static [u64]) -> Sample {
    Sample { path, guilty, is_editable: false, is_symmetric: false }
}

pub const SAMPLES: &[Sample] = &[
    data_parallel("testdata/nccl/ddp-healthy", &[]),
    data_parallel("testdata/nccl/ddp-loader", &[2]),
    data_parallel("testdata/nccl/ddp-cycles", &[3]),
    data_parallel("testdata/nccl/ddp-slow-gpu", &[1]),
    data_parallel("testdata/nccl/graph-loader", &[1]),
    data_parallel("testdata/pytorch/gloo-straggler", &[2]),
    data_parallel("testdata/pytorch/accumulation", &[2]),
    data_parallel("testdata/pytorch/checkpoint-first", &[0]),
    data_parallel("testdata/pytorch/no-marks", &[1]),
    Sample { path: "testdata/nccl/pipeline-stage", guilty: &[2], is_editable: true, is_symmetric: false },
    of_another_producer("testdata/nsight/ddp-loader", &[2]),
    of_another_producer("testdata/nsight/two-communicators", &[1]),
    of_another_producer("testdata/jax/late", &[2]),
    of_another_producer("testdata/mpi/tau-assemble", &[1]),
    of_another_producer("testdata/mpi/caliper-assemble", &[1]),
    of_another_producer("testdata/mpi/viztracer-assemble", &[1]),
    of_another_producer("testdata/mpi/kokkos-assemble", &[1]),
    of_another_producer("testdata/mpi/uftrace-halo", &[0]),
];

/// A law tries `usual` cases unless more are asked for. Each has its own seed, which a failure prints.
pub fn cases(name: &str, usual: u64) -> impl Iterator<Item = (u64, ChaCha8Rng)> + use<> {
    let count = std::env::var("LAW_CASES").map_or(usual, |count| count.parse().unwrap());
    let base = name.bytes().fold(0_u64, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    (0..count).map(move |case| (case, ChaCha8Rng::seed_from_u64(base.wrapping_add(case))))
}

/// Nothing if the input is refused, which takes a reason.
pub fn explained(path: &str) -> Option<Json> {
    let output = run(&["explain", path, "--format", "json"]);
    match output.status.code() {
        Some(0) => Some(Json::parse(&String::from_utf8(output.stdout).unwrap())),
        Some(2) if !output.stderr.is_empty() => None,
        _ => panic!("{}", String::from_utf8_lossy(&output.stderr)),
    }
}

pub fn numbers(list: &Json) -> Vec<u64> {
    list.as_array().unwrap().iter().map(|rank| rank.as_u64().unwrap()).collect()
}

/// The stragglers, and the ranks of any other cause.
pub fn blamed(explanation: &Json) -> BTreeSet<u64> {
    let of_causes = explanation["causes"].as_array().unwrap().iter().flat_map(|cause| numbers(&cause["ranks"]));
    of_causes.chain(numbers(&explanation["stragglers"])).collect()
}

pub fn micros(time: &Json) -> f64 {
    time.as_f64().unwrap()
}

pub fn is_near(found: f64, expected: f64, share: f64) -> bool {
    (found - expected).abs() <= expected.abs() * share
}
