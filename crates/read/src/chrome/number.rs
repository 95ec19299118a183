//! Numbers from their decimal text, without a detour through floating point.

use hvd_model::Nanos;
use hvd_model::limits;

/// Each byte's value as a digit, and a bit in each that is none (and perhaps in those after it).
#[inline(always)]
fn classify(bytes: [u8; 8]) -> (u64, u64) {
    let values = u64::from_le_bytes(bytes) ^ 0x3030_3030_3030_3030;
    (values, (values.wrapping_add(0x7676_7676_7676_7676) | values) & 0x8080_8080_8080_8080)
}

/// The number that eight digits make, one in each byte, the first in the lowest.
#[inline(always)]
pub fn value_of_digits(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// The value and count of the leading digits in eight bytes.
#[inline(always)]
pub fn up_to_8_digits(bytes: [u8; 8]) -> (u64, usize) {
    let (values, others) = classify(bytes);
    let count = others.trailing_zeros() as usize / 8;
    (value_of_digits(values.checked_shl(64 - 8 * count as u32).unwrap_or(0)), count)
}

/// How many digits the text starts with.
#[inline(always)]
pub fn count_digits(text: &[u8]) -> usize {
    let mut count = 0;
    while let Some(&bytes) = text[count..].first_chunk() {
        match classify(bytes).1 {
            0 => count += 8,
            others => return count + others.trailing_zeros() as usize / 8,
        }
    }
    count + text[count..].iter().take_while(|byte| byte.is_ascii_digit()).count()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BadNumber {
    Malformed,
    TooLarge,
}

/// Microseconds such as `12`, `1712195495519689.047`, `1.5e3` or `"12"`, as nanoseconds.
pub fn nanos(text: &[u8]) -> Result<Nanos, BadNumber> {
    scaled(text, 3)
}

/// The digits and decimals that the text starts with, as nanoseconds, and their length. Declines near the text's end.
#[inline(always)]
pub fn leading_nanos(text: &[u8]) -> Option<(Nanos, usize)> {
    const POWERS_OF_TEN: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

    let window: &[u8; 32] = text.first_chunk()?;
    let eight = |at: usize| *window[at..].first_chunk().unwrap_or(&[0; 8]);
    let (mut micros, mut length) = up_to_8_digits(eight(0));
    if length == 8 {
        let (more, count) = up_to_8_digits(eight(8));
        micros = micros * POWERS_OF_TEN[count] + more;
        length += count;
    }
    if length == 0 {
        return None;
    }

    let mut nanos = micros * 1_000;
    if window[length] == b'.' {
        let (values, others) = classify(eight(length + 1));
        // The lowest bit of `others` lies in the first byte that is no digit.
        let digits = values & ((others & others.wrapping_neg()) >> 7).wrapping_sub(1);
        let [first, second, third, fourth, ..] = digits.to_le_bytes().map(u64::from);
        nanos += first * 100 + second * 10 + third + u64::from(fourth >= 5);
        length +=
            1 + if others == 0 { count_digits(&text[length + 1..]) } else { others.trailing_zeros() as usize / 8 };
    }
    (nanos <= limits::TIMESTAMP as u64).then_some((nanos as Nanos, length))
}

#[inline]
pub fn integer(text: &[u8]) -> Option<i64> {
    let append = |value: i64, byte: &u8| byte.is_ascii_digit().then(|| value * 10 + i64::from(byte - b'0'));
    let plain = (1..=18).contains(&text.len()).then(|| text.iter().try_fold(0, append)).flatten();
    plain.or_else(|| scaled(text, 0).ok())
}

/// The number times ten to the `power`, rounded to the nearest integer.
fn scaled(text: &[u8], mut power: i32) -> Result<i64, BadNumber> {
    let text = super::members::unquoted(text).unwrap_or(text);
    let (negative, text) = text.strip_prefix(b"-").map_or((false, text), |rest| (true, rest));

    let (mut value, mut digits, mut in_fraction) = (0_u64, 0, false);
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' if value < u64::MAX / 10 - 9 => {
                value = value * 10 + u64::from(byte - b'0');
                power -= i32::from(in_fraction);
                digits += 1;
            }
            b'0'..=b'9' => power += i32::from(!in_fraction),
            b'.' if !in_fraction => in_fraction = true,
            b'e' | b'E' => {
                let exponent = str::from_utf8(&text[at + 1..]).ok().and_then(|e| e.parse::<i32>().ok());
                power = power.saturating_add(exponent.ok_or(BadNumber::Malformed)?);
                break;
            }
            _ => return Err(BadNumber::Malformed),
        }
    }
    if digits == 0 {
        return Err(BadNumber::Malformed);
    }

    let factor = 10_u64.checked_pow(power.unsigned_abs());
    let size = match power {
        0.. => value.saturating_mul(factor.unwrap_or(u64::MAX)),
        _ => factor.map_or(0, |factor| value / factor + u64::from(value % factor >= factor / 2)),
    };
    let size = i64::try_from(size).ok().filter(|&size| size <= limits::TIMESTAMP).ok_or(BadNumber::TooLarge)?;
    Ok(if negative { -size } else { size })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn decimals_are_exact() {
        assert_eq!(nanos(b"1712195495519689.047"), Ok(1_712_195_495_519_689_047));
        assert_eq!(nanos(b"1.410488741507e+12"), Ok(1_410_488_741_507_000));
        assert_eq!(nanos(b"0.30000000000000004441"), Ok(300));
        assert_eq!(nanos(b"\"-2.0006\""), Ok(-2_001));
        assert_eq!(nanos(b"1e300"), Err(BadNumber::TooLarge));
        assert_eq!(nanos(b"NaN"), Err(BadNumber::Malformed));
    }

    proptest! {
        #![proptest_config(hvd_model::seeded!(512))]

        #[test]
        fn the_short_way_gives_the_same_time(number in r"[0-9]{1,15}(\.[0-9]{0,20})?", rest in r#"[,}"][0-9.]{32}"#) {
            let expected = (nanos(number.as_bytes()).unwrap(), number.len());
            prop_assert_eq!(leading_nanos((number + &rest).as_bytes()), Some(expected));
        }

        #[test]
        fn many_bytes_at_once_agree_with_one_at_a_time(digits in "[0-9]{0,16}", rest: [u8; 16]) {
            let text = [digits.as_bytes(), &rest].concat();
            let count = text[..16].iter().take_while(|byte| byte.is_ascii_digit()).count();
            prop_assert_eq!(count_digits(&text[..16]), count);

            let value = str::from_utf8(&text[..count.min(8)]).unwrap().parse().unwrap_or(0);
            prop_assert_eq!(up_to_8_digits(text[..8].try_into().unwrap()), (value, count.min(8)));
        }
    }
}
