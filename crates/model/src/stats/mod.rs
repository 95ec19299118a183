//! Arithmetic that knows nothing of traces.

pub mod cursor;
pub mod distribution;
pub mod intervals;
pub mod series;
pub mod significance;

/// The lower median. Reorders `values`.
pub fn median<T: Ord + Copy>(values: &mut [T]) -> Option<T> {
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable(middle).1)
}

/// A sum that stays at the largest value and does not wrap.
pub fn total(values: impl IntoIterator<Item = i64>) -> i64 {
    values.into_iter().fold(0, i64::saturating_add)
}

/// Zero if there are no values.
pub fn mean(values: impl ExactSizeIterator<Item = i64>) -> i64 {
    let count = values.len().max(1) as i64;
    total(values) / count
}

/// `whole` times `factor`, rounded towards zero.
pub fn scaled(whole: i64, factor: f64) -> i64 {
    (whole as f64 * factor) as i64
}

/// Whether a count is at least this share of another.
pub fn reaches(count: u64, share: f64, all: u64) -> bool {
    count as f64 >= all as f64 * share
}

/// The item at `index`, growing the list with defaults to hold it.
#[inline(always)]
pub fn slot<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    #[cold]
    fn grow<T: Default>(list: &mut Vec<T>, length: usize) {
        list.resize_with(length, T::default);
    }
    if index >= list.len() {
        grow(list, index + 1);
    }
    &mut list[index]
}

/// Adds a value that may be unknown to a sum that is unknown until one is.
pub fn add_known(sum: &mut Option<u64>, more: Option<u64>) {
    if let Some(more) = more {
        *sum = Some(sum.unwrap_or(0).saturating_add(more));
    }
}
