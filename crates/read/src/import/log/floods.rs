//! Passes over a remark that a log repeats without end, which is what makes most huge logs huge.
//!
//! A remark is a line that looks like trouble and tells nothing else: no row gives it a meaning,
//! and it is neither progress nor part of a report.

use foldhash::HashMap;

use super::scan::Hit;
use super::wording::Wording;

/// Up to so many, each may be another rank's first.
const FLOOD: u32 = if cfg!(fuzzing) { 4 } else { 1 << 14 };
/// The last of a run are read, since they may lead up to what follows.
const KEPT_OF_A_RUN: usize = 4;
const MOST_WORDINGS: usize = 1 << 12;

/// How often each of one log's remarks has been read.
#[derive(Clone, Default)]
pub struct Floods(HashMap<Wording, u32>);

impl Floods {
    pub fn note_remark(&mut self, wording: Wording) {
        if self.0.len() >= MOST_WORDINGS {
            // Rare remarks must leave room for a flood that begins later.
            self.0.retain(|_, count| *count >= FLOOD / 16);
        }
        if self.0.len() < MOST_WORDINGS {
            let count = self.0.entry(wording).or_default();
            *count = count.saturating_add(1);
        }
    }

    pub fn worth_reading<'a>(&self, hits: &'a [Hit]) -> Vec<&'a Hit> {
        let mut run = 0;
        let mut kept = Vec::new();
        for hit in hits.iter().rev() {
            run = if self.0.get(&hit.wording).is_some_and(|&count| count >= FLOOD) { run + 1 } else { 0 };
            kept.extend((run <= KEPT_OF_A_RUN).then_some(hit));
        }
        kept.reverse();
        kept
    }
}
