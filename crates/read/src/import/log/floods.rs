//! Passes over a remark that a log repeats without end, which is what makes most huge logs huge.
//!
//! A remark is a line that looks like trouble and tells nothing else: no row gives it a meaning,
//! and it is neither progress nor part of a report.

use std::hash::{BuildHasher, Hasher};

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::scan::Hit;

/// Up to so many, each may be another rank's first.
const FLOOD: u32 = if cfg!(fuzzing) { 4 } else { 1 << 14 };
/// The last of a run are read, since they may lead up to what follows.
const KEPT_OF_A_RUN: usize = 4;
const MOST_WORDINGS: usize = 1 << 12;

/// Equal for lines that differ only in punctuation, and in words that hold a digit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Wording(u64);

impl Wording {
    pub fn of(line: &[u8]) -> Self {
        let mut hasher = FixedState::default().build_hasher();
        let words = line.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
        words
            .filter(|word| !word.is_empty() && !word.iter().any(u8::is_ascii_digit))
            .for_each(|word| hasher.write(word));
        Self(hasher.finish())
    }
}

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
