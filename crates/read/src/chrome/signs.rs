//! Finds the few bytes of an event that give it its shape, 64 bytes at a time.
//!
//! The distances are so short that a call of `memchr` would cost more than its search.

use wide::u8x16;

const BLOCK: usize = 64;
/// A sign can reach one byte into the next block.
type Window = [u8; BLOCK + 1];

/// The places of some signs, in order. They end early, where less than a block of the text is left.
pub struct Signs<'a, F> {
    text: &'a [u8],
    /// Given 16 bytes and the 16 that start one later, sets the lanes at which a sign begins.
    test: F,
    next_block: usize,
    /// A bit for each sign in the block before that one which is still to come.
    found: u64,
}

/// Braces, and the NULs of blocks that were never written.
#[inline(always)]
pub fn braces(text: &[u8], from: usize) -> impl Iterator<Item = usize> {
    let test = |bytes: u8x16, _| is(bytes, b'{') | is(bytes, b'}') | is(bytes, 0);
    Signs { text, test, next_block: from, found: 0 }
}

/// Closing braces, and the last letter of any string that ends in r or s, as the keys `ts`, `dur` and `args` do.
#[inline(always)]
pub fn keys_and_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    const { assert!(b'r' | 1 == b's') };
    let test = |bytes: u8x16, next: u8x16| is(bytes | u8x16::splat(1), b's') & is(next, b'"') | is(bytes, b'}');
    Signs { text, test, next_block: 0, found: 0 }
}

#[inline(always)]
fn is(bytes: u8x16, wanted: u8) -> u8x16 {
    bytes.simd_eq(u8x16::splat(wanted))
}

impl<F: Fn(u8x16, u8x16) -> u8x16> Iterator for Signs<'_, F> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.found == 0 {
            let window: &Window = self.text.get(self.next_block..)?.first_chunk()?;
            let lanes = |at: usize| u8x16::from_array(*window[at..].first_chunk().unwrap_or(&[0; 16]));
            for at in [0, 16, 32, 48] {
                self.found |= u64::from((self.test)(lanes(at), lanes(at + 1)).to_bitmask()) << at;
            }
            self.next_block += BLOCK;
        }
        let at = self.next_block - BLOCK + self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some(at)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(hvd_model::seeded!(256))]

        #[test]
        fn many_bytes_at_once_agree_with_one_at_a_time(
            text in prop::collection::vec(prop::sample::select(&b"{}|rst\"\0\xfb"[..]), 3 * BLOCK + 1),
        ) {
            let places = |test: fn(&[u8]) -> bool| Vec::from_iter((0..3 * BLOCK).filter(|&at| test(&text[at..])));
            prop_assert_eq!(Vec::from_iter(braces(&text, 0)), places(|rest| b"{}\0".contains(&rest[0])));

            let expected = places(|rest| matches!(rest, [b'r' | b's', b'"', ..] | [b'}', ..]));
            prop_assert_eq!(Vec::from_iter(keys_and_ends(&text)), expected);
        }
    }
}
