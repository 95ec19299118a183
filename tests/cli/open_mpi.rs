//! Open MPI drops a faulty rules file in silence, so ours is tried on the real one: an id out of
//! range, put in place of one rule's, makes calls fail exactly where that rule applies.

use std::process::Command;

use crate::comparing::sweep;
use crate::support::*;

#[test]
#[ignore = "needs mpicc and mpirun of Open MPI 4.1"]
fn a_rule_takes_effect_exactly_in_its_range() {
    let folder = Folder::new();
    let probe = folder.path("probe");
    assert!(Command::new("mpicc").args(["tests/fixtures/probe.c", "-o", &probe]).status().unwrap().success());
    for op in ["ALLREDUCE", "ALLGATHER", "BROADCAST", "REDUCESCATTER"] {
        // Algorithm 3 wins at 4 KiB alone, and so holds until the next size measured.
        let run = |id: u64, time: fn(u64) -> u64| {
            format!("{id}={}", folder.with(&id.to_string(), sweep(op, &[64, 4096, 65_536], time).text))
        };
        let runs = [run(2, |_| 100), run(3, |size| if size == 4096 { 50 } else { 200 })];
        let tuned = answer(&["tune", &runs[0], &runs[1], "--rules", &folder.path("rules")]);
        let failing = |ranks: &str| {
            let mut mpirun = Command::new("mpirun");
            mpirun.envs([("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")]);
            // Shared memory and the loopback interface only.
            mpirun.args(
                "--oversubscribe --timeout 120 --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo -n"
                    .split(' '),
            );
            mpirun.arg(ranks).args(tuned["mpirun_flags"].as_str().unwrap().split(' '));
            stdout(
                mpirun.args([&probe, op, "8", "4092", "4096", "20000", "65532", "65536", "100000"]).output().unwrap(),
            )
        };
        assert_eq!(failing("4"), "", "{op}");
        let rules = std::fs::read_to_string(folder.path("rules")).unwrap();
        folder.with("rules", rules.replace(" 3 0 0", " 99 0 0"));
        assert_eq!(failing("4"), "4096\n20000\n65532\n", "{op}");
        assert_eq!(failing("2"), "", "{op}: a smaller world keeps Open MPI's own choice");
        assert!(failing("5").contains("20000"), "{op}: a larger world takes the next smaller one's rules");
    }
}
