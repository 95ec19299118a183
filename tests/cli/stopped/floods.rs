//! Logs that repeat one remark far more often than any job has ranks.

use serde_json::json;

use super::lines::*;
use crate::support::*;

const FLOOD: u32 = 20_000;

fn remarks(count: u32) -> String {
    each(0..count, |number| format!("[rank{}]: WARNING failed to send metric {number} to 0x7f{number:x}\n", number % 4))
}

#[test]
fn a_failure_is_found_at_any_place_in_a_flood() {
    let crash = raises(3, OUT_OF_MEMORY) + &report(&[(3, 1)]);
    for (before, after) in [(0, FLOOD), (FLOOD, 0), (FLOOD, 3000)] {
        let log = remarks(before) + &crash + &remarks(after);
        assert_eq!(fault(&assert_blames(&log, "failed", &[3])), fault(&status(&crash)), "{before} before");
    }
}

#[test]
fn a_flood_does_not_show_that_the_job_went_on() {
    let error = "[rank2]: ERROR the disk array has failed\n";
    let state = |before, after| status(&(steps(0..9) + &remarks(before) + error + &remarks(after)))["state"].clone();
    assert_ne!(state(10, 10), "complete");
    assert_eq!(state(FLOOD, 3000), state(10, 10));
}

#[test]
fn the_last_step_is_found_between_remarks() {
    let log = each(0..FLOOD, |step| steps(step..step + 1) + &remarks(1)) + &remarks(10);
    assert_eq!(picked(&status(&log), &["state", "last_step"]), json!(["complete", FLOOD - 1]));
}

#[test]
fn an_error_that_is_logged_with_each_traceback_still_shows_that_it_was_caught() {
    let flood = "ERROR:root:the upload failed\n".repeat(FLOOD as usize);
    let verdict_after = |opening: &str| verdict(&status(&format!("{opening}{}{CAUGHT}", steps(0..30))));
    assert_eq!(verdict_after(&flood), verdict_after(""));
}
