//! Puts things in order with little code to compile.
//!
//! The standard sort is compiled anew for each key, and so is the one inside `collect` into a
//! `BTreeMap`. Each copy lengthens the first build. What is here shares one sort, at the price of a
//! call for each comparison, so the longest lists, such as a rank's kernels, keep the standard one.

use std::cmp::Ordering;

pub trait OrderByKey<T> {
    /// As `sort_by_key`: equal items stay in their order.
    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K);
}

impl<T> OrderByKey<T> for [T] {
    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        let order = sorted_indices(self.len(), &|one, other| key(&self[one]).cmp(&key(&self[other])));
        rearrange(order, &mut |one, other| self.swap(one, other));
    }
}

/// The numbers below `count`, as `compare` orders them. Equal ones stay in their order.
#[inline(never)]
pub fn sorted_indices(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&one, &other| compare(one, other));
    order
}

/// Moves the item that is at `order[place]` to `place`, one cycle of the permutation at a time.
#[inline(never)]
fn rearrange(mut order: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for first in 0..order.len() {
        let mut place = first;
        while order[place] != first && order[place] != place {
            let source = std::mem::replace(&mut order[place], place);
            swap(place, source);
            place = source;
        }
        order[place] = place;
    }
}

/// As `collect`, for a `BTreeMap` or a `BTreeSet`.
pub fn inserted<T, C: Default + Extend<T>>(items: impl Iterator<Item = T>) -> C {
    let mut collection = C::default();
    collection.extend(items);
    collection
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn it_agrees_with_the_standard_sort(keys in prop::collection::vec(0..8_u8, 0..60)) {
            let mut ours: Vec<(usize, u8)> = keys.into_iter().enumerate().collect();
            let mut standard = ours.clone();
            ours.order_by_key(|item| item.1);
            standard.sort_by_key(|item| item.1);
            prop_assert_eq!(ours, standard);
        }
    }
}
