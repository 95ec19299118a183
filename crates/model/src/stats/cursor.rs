//! Searches of a sorted list that mostly ask for something near the last answer.

/// Goes on from where it ended last, in growing strides. A pass through a list then costs no more than a merge.
#[derive(Clone, Copy, Default)]
pub struct Cursor(usize);

impl Cursor {
    pub fn at(place: usize) -> Self {
        Self(place)
    }

    /// As the method of a slice.
    #[inline]
    pub fn partition_point<T>(&mut self, list: &[T], is_before: impl Fn(&T) -> bool) -> usize {
        let mut low = self.0.min(list.len());
        let mut high = low;
        let mut stride = 1;
        while list.get(high).is_some_and(&is_before) {
            low = high + 1;
            high = list.len().min(high + stride);
            stride *= 2;
        }
        while low > 0 && !is_before(&list[low - 1]) {
            high = low - 1;
            low = low.saturating_sub(stride);
            stride *= 2;
        }
        self.0 = if low == high { low } else { low + list[low..high].partition_point(is_before) };
        self.0
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded!(256))]

        #[test]
        fn it_finds_what_a_binary_search_finds(mut list: Vec<u8>, limits: Vec<u8>) {
            list.sort_unstable();
            let mut cursor = Cursor::default();
            for limit in limits {
                let is_before = |value: &u8| *value < limit;
                prop_assert_eq!(cursor.partition_point(&list, is_before), list.partition_point(is_before));
            }
        }
    }
}
