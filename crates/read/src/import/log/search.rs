//! Finds any of hundreds of signs in a text, at a cost that does not grow with their number.
//!
//! It looks only at every fourth run of four bytes. Wherever a sign of seven bytes or more stands, one of four runs
//! inside it falls on such a place, so those four are kept in a filter. A shorter sign lends a byte from
//! its neighbours.

use foldhash::HashMap;
use wide::{i16x8, i32x4};

const RUN: usize = 4;
/// So many runs are tested with one branch.
const GROUP: usize = 4;
/// Fewer bytes would need more than one from a neighbour.
pub const SHORTEST_SIGN: usize = RUN + 1;
/// The filter has a byte for each hash of this many bits, since a bit would take three times the steps to test.
const HASH_BITS: u32 = 17;
/// A run's hash comes from the sum of its halves times these, which a processor works out for four runs at once.
const FACTORS: [i16; 2] = [0x6a09, 0x3c6f];
const DROPPED_BITS: u32 = 7;
/// Without the other two bits, small letters are capitals, and a neighbour has only 64 values.
const KEPT_BITS: u8 = 0x5f;

pub struct Search {
    signs: Vec<&'static str>,
    filter: Box<[bool; 1 << HASH_BITS]>,
    runs: HashMap<u32, Vec<RunOfSign>>,
}

struct RunOfSign {
    sign: usize,
    /// From the sign's start to the run's.
    offset: isize,
}

pub struct Match {
    /// Its index among the signs.
    pub sign: usize,
    pub start: usize,
}

impl Search {
    pub fn new(signs: Vec<&'static str>) -> Self {
        let mut search = Self { signs, filter: Box::new([false; _]), runs: HashMap::default() };
        for sign in 0..search.signs.len() {
            let bytes = search.signs[sign].as_bytes();
            debug_assert!(bytes.len() >= SHORTEST_SIGN);

            let first = rarest_part(bytes);
            for offset in first..first + RUN as isize {
                for run in runs_at(bytes, offset) {
                    let [slot, ..] = slots(&[run.to_le_bytes(); GROUP]);
                    search.filter[slot] = true;
                    search.runs.entry(run).or_default().push(RunOfSign { sign, offset });
                }
            }
        }
        search
    }

    /// A sign in the first line that has one, in any case.
    pub fn find(&self, text: &[u8]) -> Option<Match> {
        let (runs, _) = text.as_chunks::<RUN>();
        let (groups, _) = runs.as_chunks::<GROUP>();
        for (index, group) in groups.iter().enumerate() {
            if slots(group).iter().fold(false, |passed, &slot| passed | self.filter[slot])
                && let Some(found) = self.among(group, index * GROUP * RUN, text)
            {
                return Some(found);
            }
        }

        let start = groups.len() * GROUP * RUN;
        let mut last = [[0; RUN]; GROUP];
        last.as_flattened_mut()[..text.len() - start].copy_from_slice(&text[start..]);
        self.among(&last, start, text)
    }

    #[inline(never)]
    fn among(&self, group: &[[u8; RUN]; GROUP], start: usize, text: &[u8]) -> Option<Match> {
        let mut passed = slots(group).iter().rfold(0_u32, |passed, &slot| passed << 1 | u32::from(self.filter[slot]));
        while passed != 0 {
            let index = passed.trailing_zeros() as usize;
            passed &= passed - 1;
            for &RunOfSign { sign, offset } in self.runs.get(&folded(group[index])).map_or(&[][..], Vec::as_slice) {
                let Some(start) = (start + index * RUN).checked_add_signed(-offset) else { continue };
                let wanted = self.signs[sign].as_bytes();
                let is_sign =
                    |bytes: &[u8]| bytes.iter().zip(wanted).all(|(byte, wanted)| byte.eq_ignore_ascii_case(wanted));
                if text.get(start..start + wanted.len()).is_some_and(is_sign) {
                    return Some(Match { sign, start });
                }
            }
        }
        None
    }
}

fn folded(run: [u8; RUN]) -> u32 {
    u32::from_le_bytes(run) & u32::from_le_bytes([KEPT_BITS; RUN])
}

#[inline(always)]
fn slots(group: &[[u8; RUN]; GROUP]) -> [usize; GROUP] {
    let (halves, _) = group.as_flattened().as_chunks();
    let halves = i16x8::from(std::array::from_fn::<_, 8, _>(|half| i16::from_le_bytes(halves[half])));
    let kept = i16x8::splat(i16::from_le_bytes([KEPT_BITS; 2]));
    let sums = (halves & kept).dot(i16x8::from(std::array::from_fn::<_, 8, _>(|half| FACTORS[half % 2])));
    ((sums >> DROPPED_BITS) & i32x4::splat((1 << HASH_BITS) - 1)).to_array().map(|slot| slot as u32 as usize)
}

/// With every value for a byte that lies outside the sign.
fn runs_at(sign: &[u8], offset: isize) -> Vec<u32> {
    let byte = |index: usize| sign.get(index.checked_add_signed(offset)?).copied();
    let is_inside = (0..RUN).all(|index| byte(index).is_some());
    let neighbours = (0..=u8::MAX).filter(|other| other & !KEPT_BITS == 0).take(if is_inside { 1 } else { usize::MAX });
    neighbours.map(|other| folded(std::array::from_fn(|index| byte(index).unwrap_or(other)))).collect()
}

/// Where the four runs begin that healthy lines are least likely to hold.
fn rarest_part(sign: &[u8]) -> isize {
    /// What lines of progress are made of.
    const USUAL: &[u8] =
        b" info iteration steps epoch training loss: learning rate grad norm tokens per second samples \
        time elapsed memory global batch size consumed number of skipped nan throughput total rank nccl comm stream \
        consumed | lm loss scale gpu warning: post /v1/chat/completions http/1.1 running requests prefill decode cache ";

    const EVERYWHERE: [&[u8]; 5] = [b"ing ", b"tion", b" los", b"loss", b" of "];

    let usualness = |run: &[u8]| {
        let is_usual = |part: &[u8]| memchr::memmem::find(USUAL, &part.to_ascii_lowercase()).is_some();
        let is_everywhere = EVERYWHERE.iter().any(|other| other.eq_ignore_ascii_case(run));
        64 * usize::from(is_everywhere)
            + 8 * usize::from(is_usual(run))
            + run.windows(3).filter(|part| is_usual(part)).count()
    };
    let scores: Vec<usize> = sign.windows(RUN).map(usualness).collect();
    let best = scores.windows(RUN).enumerate().min_by_key(|(_, scores)| scores.iter().sum::<usize>());
    best.map_or(-1, |(first, _)| first as isize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_is_found_at_every_place_and_in_any_case() {
        let signs = vec!["error", "failed", "CANCELLED AT"];
        let search = Search::new(signs.clone());
        for (index, sign) in signs.iter().enumerate() {
            for (before, after) in (0..40).flat_map(|before| (0..5).map(move |after| (before, after))) {
                let text = "x".repeat(before) + &sign.to_uppercase() + &"\n".repeat(after);
                let found = search.find(text.as_bytes()).map(|found| (found.sign, found.start));
                assert_eq!(found, Some((index, before)), "{text:?}");
            }
        }
        assert!(search.find(b"erro failec CANCELLED ON").is_none());
    }
}
