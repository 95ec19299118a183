//! What stays the same when a program prints one message again.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;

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
