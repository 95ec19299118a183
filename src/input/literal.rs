//! Compares the start or the end of a text with a literal, for code that does so at every event.
//!
//! The slice's own `strip_prefix` and its like are inlined only with link-time optimisation. Without
//! it they call `memcmp`, which makes reading a profiler trace a quarter slower.

pub trait Literal {
    /// The rest, if the text starts with `start`.
    fn after<const N: usize>(&self, start: &[u8; N]) -> Option<&[u8]>;

    /// The rest, if the text ends with `end`.
    fn before<const N: usize>(&self, end: &[u8; N]) -> Option<&[u8]>;

    #[inline(always)]
    fn opens_with<const N: usize>(&self, start: &[u8; N]) -> bool {
        self.after(start).is_some()
    }

    #[inline(always)]
    fn closes_with<const N: usize>(&self, end: &[u8; N]) -> bool {
        self.before(end).is_some()
    }
}

impl Literal for [u8] {
    #[inline(always)]
    fn after<const N: usize>(&self, start: &[u8; N]) -> Option<&[u8]> {
        let (first, rest) = self.split_first_chunk()?;
        (first == start).then_some(rest)
    }

    #[inline(always)]
    fn before<const N: usize>(&self, end: &[u8; N]) -> Option<&[u8]> {
        let (rest, last) = self.split_last_chunk()?;
        (last == end).then_some(rest)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn it_agrees_with_the_standard_library(text in "[ab]{0,5}") {
            let text = text.as_bytes();
            prop_assert_eq!(text.after(b"aab"), text.strip_prefix(b"aab"));
            prop_assert_eq!(text.before(b"aab"), text.strip_suffix(b"aab"));
            prop_assert_eq!(text.opens_with(b"ab"), text.starts_with(b"ab"));
            prop_assert_eq!(text.closes_with(b"ab"), text.ends_with(b"ab"));
        }
    }
}
