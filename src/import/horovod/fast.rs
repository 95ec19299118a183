//! Matches the few byte layouts in which Horovod writes events. Anything else is declined.

use super::event::{Event, Kind, dtype_bytes};
use crate::chrome::number::{up_to_8_digits, up_to_16_digits};
use crate::limits;
use crate::model::labels::{KNOWN, Label};

/// Reads stay inside a window of fixed size, so that the compiler drops their bounds checks.
pub const WINDOW: usize = 256 + 32;
type Window = [u8; WINDOW];

/// Positions are bytes, which cannot point outside the window.
type Position = u8;

#[inline(always)]
fn bytes<const N: usize>(window: &Window, at: Position) -> &[u8; N] {
    const { assert!(N <= WINDOW - 256) };
    window[usize::from(at)..].first_chunk().unwrap_or(&[0; N])
}

#[inline(always)]
fn literal<const N: usize>(window: &Window, at: Position, text: &[u8; N]) -> Option<Position> {
    (bytes(window, at) == text).then(|| at + N as Position)
}

#[inline(always)]
fn short_number(window: &Window, at: Position) -> Option<(u64, Position)> {
    // Most pids and ranks have one or two digits.
    let [first, second, third] = bytes(window, at).map(|byte| byte.wrapping_sub(b'0'));
    if first > 9 {
        return None;
    }
    if second > 9 {
        return Some((first.into(), at + 1));
    }
    if third > 9 {
        return Some((u64::from(first) * 10 + u64::from(second), at + 2));
    }
    let (value, count) = up_to_8_digits(*bytes(window, at));
    Some((value, at + count as Position))
}

/// A known name with the quote that closes it.
#[derive(Clone, Copy, Default)]
struct Spelling {
    words: [u64; 4],
    masks: [u64; 4],
    length: Position,
    label: Label,
}

impl Spelling {
    fn of(name: &str, label: Label) -> Self {
        let (mut text, mut mask) = ([0; 32], [0; 32]);
        text[..name.len()].copy_from_slice(name.as_bytes());
        text[name.len()] = b'"';
        mask[..=name.len()].fill(0xff);
        Self { words: words(&text), masks: words(&mask), length: name.len() as Position, label }
    }

    #[inline(always)]
    fn matches(&self, text: &[u64; 4]) -> bool {
        (0..4).fold(0, |differences, at| differences | (text[at] & self.masks[at]) ^ self.words[at]) == 0
    }
}

#[inline(always)]
fn words(text: &[u8; 32]) -> [u64; 4] {
    let (chunks, _) = text.as_chunks();
    std::array::from_fn(|at| u64::from_le_bytes(chunks[at]))
}

pub struct Matcher {
    known: Vec<Spelling>,
    /// The name last seen with each hash of its first bytes.
    recent: Box<[Spelling; 256]>,
    /// The first eight digits of the last timestamp, and their value. They seldom change.
    leading: ([u8; 8], u64),
}

impl Matcher {
    pub fn new() -> Self {
        let known: Vec<_> = (0..).zip(KNOWN).map(|(label, name)| Spelling::of(name, Label(label))).collect();
        Self { recent: Box::new([known[0]; 256]), known, leading: (*b"00000000", 0) }
    }

    #[inline(always)]
    fn name(&mut self, window: &Window, at: Position) -> Option<(Label, Position)> {
        let text = words(bytes(window, at));
        // Thirteen bytes tell the frequent names apart, and end before even `QUEUE`'s timestamp.
        let hash = (text[0] ^ text[1] << 24).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56;
        let recent = &mut self.recent[hash as usize];
        if !recent.matches(&text) {
            *recent = *self.known.iter().find(|spelling| spelling.matches(&text))?;
        }
        Some((recent.label, at + recent.length))
    }

    #[inline(always)]
    fn time(&mut self, window: &Window, at: Position) -> Option<(i64, Position)> {
        const POWERS: [u64; 8] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000];
        let first = *bytes(window, at);
        if first == self.leading.0 {
            let (low, count) = up_to_8_digits(*bytes(window, at + 8));
            if let Some(power) = POWERS.get(count) {
                return Some(((self.leading.1 * power + low) as i64 * 1_000, at + 8 + count as Position));
            }
        }
        let (micros, count) = up_to_16_digits(first, *bytes(window, at + 8));
        if count >= 8 {
            self.leading = (first, up_to_8_digits(first).0);
        }
        let fits = count > 0 && micros <= (limits::TIMESTAMP / 1_000) as u64;
        fits.then(|| (micros as i64 * 1_000, at + count as Position))
    }

    #[inline(always)]
    fn time_and_pid(&mut self, window: &Window, at: Position) -> Option<(i64, u32, Position)> {
        let (time, at) = self.time(window, at)?;
        let (pid, at) = short_number(window, literal(window, at, b", \"pid\": ")?)?;
        Some((time, pid as u32, at))
    }

    /// The event at the start of the window, and the position of its closing brace.
    #[inline(always)]
    fn event(&mut self, window: &Window, offset: u64) -> Option<(Event, Position)> {
        let event = |kind, time, pid, value| Event { time, value, offset, pid, kind };
        match window[8] {
            b'B' => {
                let (label, at) = self.name(window, literal(window, 0, b"{\"ph\": \"B\", \"name\": \"")?)?;
                let (time, pid, at) = self.time_and_pid(window, literal(window, at, b"\", \"ts\": ")?)?;
                Some((event(Kind::Begin, time, pid, label.0.into()), at))
            }
            b'E' => {
                let (time, pid, at) = self.time_and_pid(window, literal(window, 0, b"{\"ph\": \"E\", \"ts\": ")?)?;
                if window[usize::from(at)] == b'}' {
                    return Some((event(Kind::End, time, pid, 0), at));
                }
                let (bytes, at) = size(window, at)?;
                Some((event(Kind::EndWithArgs, time, pid, bytes), at))
            }
            b'X' => {
                let (rank, at) = short_number(window, literal(window, 0, b"{\"ph\": \"X\", \"name\": \"")?)?;
                let (time, pid, at) = self.time_and_pid(window, literal(window, at, b"\", \"ts\": ")?)?;
                Some((event(Kind::Tick, time, pid, rank), literal(window, at, b", \"dur\": 0")?))
            }
            b'i' => {
                let at = literal(window, 0, b"{\"ph\": \"i\", \"name\": \"CYCLE_START")?;
                let (time, at) = self.time(window, literal(window, at, b"\", \"ts\": ")?)?;
                Some((event(Kind::Cycle, time, 0, 0), literal(window, at, b", \"s\": \"g\"")?))
            }
            _ => None,
        }
    }

    /// Decodes events from `at` on, and returns where it had to stop.
    pub fn run(&mut self, text: &[u8], mut at: usize, offset: u64, events: &mut Vec<Event>) -> usize {
        while let Some(window) = text.get(at..).and_then(<[u8]>::first_chunk) {
            let Some((event, end)) = self.event(window, offset + at as u64) else { break };
            let separator = match bytes(window, end) {
                [b'}', b',', b'{', _] => 2,
                [b'}', b',', b'\n' | b' ', b'{'] => 3,
                [b'}', b',', b'\r', b'\n'] => 4,
                [b'}', b'\n', b'{', _] => 2,
                [b'}', ..] => 1,
                _ => break,
            };
            events.push(event);
            at += usize::from(end) + separator;
        }
        at
    }
}

/// The bytes that `dtype` and `shape` give, and the position after `args`.
#[inline(always)]
fn size(window: &Window, at: Position) -> Option<(u64, Position)> {
    let at = literal(window, at, b", \"args\": {\"dtype\": \"")?;
    let (mut total, at) = match literal(window, at, b"float32") {
        Some(after) => (4, after),
        None => {
            let dtype: &[u8; 9] = bytes(window, at);
            let length = dtype.iter().position(|&byte| byte == b'"')?;
            (dtype_bytes(&dtype[..length])?, at + length as Position)
        }
    };
    let mut at = literal(window, at, b"\", \"shape\": \"[")?;
    while at < 230 {
        if let Some(end) = literal(window, at, b"]\"}") {
            return (total <= limits::TENSOR_BYTES).then_some((total, end));
        }
        let (dimension, after) = short_number(window, at)?;
        total = total.checked_mul(dimension)?;
        at = literal(window, after, b", ").or_else(|| literal(window, after, b"]").map(|_| after))?;
    }
    None
}
