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
    // An r and an s differ only in their lowest bit.
    let test = |bytes: u8x16, next: u8x16| is(bytes | u8x16::splat(1), b's') & is(next, b'"') | is(bytes, b'}');
    Signs { text, test, next_block: 0, found: 0 }
}

/// `begin_alike` reads up to this many bytes at a time.
pub const COMPARED: usize = BLOCK;

/// Whether two texts agree in their first bytes. Also false where one ends too soon after those.
///
/// `AT_ONCE` is chosen so that most texts take equally many rounds, which the processor can then foresee.
#[inline(always)]
pub fn begin_alike<const AT_ONCE: usize>(mut one: &[u8], mut other: &[u8], mut length: usize) -> bool {
    loop {
        let (Some(ours), Some(theirs)) = (one.first_chunk::<AT_ONCE>(), other.first_chunk::<AT_ONCE>()) else {
            return false;
        };
        let mut same = 0;
        for part in 0..AT_ONCE / 16 {
            same |= u64::from(lanes(ours, 16 * part).simd_eq(lanes(theirs, 16 * part)).to_bitmask()) << (16 * part);
        }
        if length <= AT_ONCE {
            return same.trailing_ones() as usize >= length;
        }
        if same != u64::MAX >> (BLOCK - AT_ONCE) {
            return false;
        }
        (one, other, length) = (&one[AT_ONCE..], &other[AT_ONCE..], length - AT_ONCE);
    }
}

/// The next quote, bracket, brace or NUL.
#[inline(always)]
pub fn next_structure(text: &[u8], at: usize) -> Option<usize> {
    next(text, at, |bytes| {
        // One bit turns a bracket into a brace.
        let braces = bytes | u8x16::splat(0x20);
        is(braces, b'{') | is(braces, b'}') | is(bytes, b'"') | is(bytes, 0)
    })
}

#[inline(always)]
pub fn next_quote(text: &[u8]) -> Option<usize> {
    next(text, 0, |bytes| is(bytes, b'"'))
}

/// The next quote, backslash or control character.
#[inline(always)]
pub fn next_in_string(text: &[u8], at: usize) -> Option<usize> {
    next(text, at, |bytes| is(bytes, b'"') | is(bytes, b'\\') | is(bytes & u8x16::splat(!0x1f), 0))
}

/// `test` must not pass a space.
#[inline(always)]
fn next(text: &[u8], mut at: usize, test: impl Fn(u8x16) -> u8x16) -> Option<usize> {
    loop {
        let rest = text.get(at..)?;
        let bytes = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
        match test(u8x16::from_array(bytes)).to_bitmask() {
            0 => at += 16,
            found => return Some(at + found.trailing_zeros() as usize),
        }
    }
}

fn padded(end: &[u8]) -> [u8; 16] {
    let mut bytes = [b' '; 16];
    bytes[..end.len()].copy_from_slice(end);
    bytes
}

#[inline(always)]
fn lanes(bytes: &[u8], at: usize) -> u8x16 {
    u8x16::from_array(*bytes[at..].first_chunk().unwrap_or(&[0; 16]))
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
            for at in [0, 16, 32, 48] {
                self.found |= u64::from((self.test)(lanes(window, at), lanes(window, at + 1)).to_bitmask()) << at;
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

        #[test]
        fn structure_is_found_at_any_distance(text in "[0-9, ;=Z]{0,40}[\\[\\]{}\"\\x00]?[0-9]{0,20}") {
            let expected = text.bytes().position(|byte| b"[]{}\"\0".contains(&byte));
            prop_assert_eq!(next_structure(text.as_bytes(), 0), expected);
        }

        #[test]
        fn texts_begin_alike_up_to_their_first_difference(difference in 0..100_usize, length in 0..100_usize) {
            let mut other = [b'a'; 100 + COMPARED];
            other[difference] = b'b';
            for compare in [begin_alike::<16>, begin_alike::<64>] {
                prop_assert_eq!(compare(&[b'a'; 100 + COMPARED], &other, length), length <= difference);
            }
        }
    }
}
