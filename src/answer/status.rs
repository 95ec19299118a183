//! `status`: where the job stopped, and because of whom.

pub mod dumps;
pub mod timeline;

use crate::model::Rank;
use crate::model::progress::JobState;
use crate::report::Report;

fn add_state(
    report: &mut Report,
    state: JobState,
    message: String,
    culprits: Vec<Rank>,
    waiting_for: Option<Vec<Rank>>,
) {
    report.field("state", state.key());
    report.field("message", message.as_str());
    report.field("culprits", culprits);
    report.field("waiting_for", waiting_for);
    report.headline("State", state.key());
    report.headline("Verdict", message);
    report.fails_check = matches!(state, JobState::Hung | JobState::Mismatch);
}
