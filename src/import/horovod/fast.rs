//! Matches the few byte layouts in which Horovod writes events. Anything else is declined.

use super::event::{Event, Kind, dtype_bytes};
use crate::chrome::number::{exactly_8_digits, up_to_8_digits, up_to_16_digits};
use crate::limits;
use crate::model::labels::KNOWN;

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
    let digit = |index: usize| window[usize::from(at) + index].wrapping_sub(b'0');
    let (first, second) = (digit(0), digit(1));
    if first > 9 {
        return None;
    }
    if second > 9 {
        return Some((first.into(), at + 1));
    }
    if digit(2) > 9 {
        return Some((u64::from(first) * 10 + u64::from(second), at + 2));
    }
    let (value, count) = up_to_8_digits(*bytes(window, at));
    Some((value, at + count as Position))
}

/// The text of an earlier event up to the last eight digits of its timestamp. Its first and last
/// `N` bytes cover it, so two comparisons of fixed size recognise it.
#[derive(Clone, Copy)]
struct Prefix<const N: usize> {
    head: [u8; N],
    tail: [u8; N],
    tail_at: Position,
    /// What the digits in it stand for.
    nanos: i64,
}

impl<const N: usize> Prefix<N> {
    /// No text has these bytes at its start and those at the same place.
    const UNKNOWN: Self = Self { head: [0; N], tail: [1; N], tail_at: 0, nanos: 0 };

    #[inline(always)]
    fn time(&self, window: &Window, at: Position) -> Option<(i64, Position)> {
        let tail_at = at.wrapping_add(self.tail_at);
        if *bytes(window, tail_at) != self.tail || *bytes(window, at) != self.head {
            return None;
        }
        let digits_at = tail_at.wrapping_add(N as Position);
        let micros = exactly_8_digits(*bytes(window, digits_at))?;
        Some((self.nanos + micros as i64 * 1_000, digits_at.wrapping_add(8)))
    }

    /// Reads the timestamp at `at` in full, and remembers the text from `start` on.
    #[inline(never)]
    fn learn(&mut self, window: &Window, start: Position, at: Position) -> Option<(i64, Position)> {
        const LOW: u64 = 100_000_000;
        let (micros, count) = up_to_16_digits(*bytes(window, at), *bytes(window, at + 8));
        if count == 0 || micros + LOW > (limits::TIMESTAMP / 1_000) as u64 {
            return None;
        }
        let end = at + count as Position;
        if count >= 8 && (N..=2 * N).contains(&usize::from(end - 8 - start)) {
            let (tail_at, nanos) = (end - 8 - N as Position, (micros - micros % LOW) as i64 * 1_000);
            *self =
                Self { head: *bytes(window, start), tail: *bytes(window, tail_at), tail_at: tail_at - start, nanos };
        }
        Some((micros as i64 * 1_000, end))
    }

    /// The timestamp after `text`, and what follows it, which must start with a comma.
    #[inline(always)]
    fn time_after<const T: usize, const F: usize>(
        &mut self,
        window: &Window,
        start: Position,
        text: &[u8; T],
        follows: &[u8; F],
    ) -> Option<(i64, Position)> {
        let followed = |(time, at)| Some((time, literal(window, at, follows)?));
        self.time(window, start).and_then(followed).or_else(|| {
            let is_text = window[usize::from(start)..].starts_with(text);
            followed(self.learn(window, start, is_text.then_some(start + T as Position)?)?)
        })
    }
}

const PID: &[u8; 9] = b", \"pid\": ";
const LABELS: usize = 64;

/// Each event's place depends on the lengths of all before it. So lengths are guessed from earlier
/// events and only verified, which lets the processor work on several events at once.
pub struct Matcher {
    begins: [Prefix<32>; LABELS],
    /// The last begin's label, and for each label the other one that last followed it.
    last: u8,
    successors: [u8; LABELS],
    end: Prefix<16>,
    tick: Prefix<8>,
    cycle: Prefix<32>,
}

impl Matcher {
    pub fn new() -> Self {
        const { assert!(KNOWN.len() <= LABELS) };
        let (begins, successors) = ([Prefix::UNKNOWN; LABELS], [0; LABELS]);
        Self { begins, last: 0, successors, end: Prefix::UNKNOWN, tick: Prefix::UNKNOWN, cycle: Prefix::UNKNOWN }
    }

    /// The time, and the position of the pid. The label is left in `last`.
    #[inline(always)]
    fn begin(&mut self, window: &Window) -> Option<(i64, Position)> {
        let last = usize::from(self.last) % LABELS;
        let guessed = self.begins[last].time(window, 0).or_else(|| {
            self.last = self.successors[last];
            self.begins[usize::from(self.last) % LABELS].time(window, 0)
        });
        let followed = |(time, at)| Some((time, literal(window, at, PID)?));
        guessed.and_then(followed).or_else(|| followed(self.unexpected_begin(window, last)?))
    }

    #[inline(never)]
    fn unexpected_begin(&mut self, window: &Window, previous: usize) -> Option<(i64, Position)> {
        let at = literal(window, 0, b"{\"ph\": \"B\", \"name\": \"")?;
        let name: &[u8; 32] = bytes(window, at);
        let name = &name[..memchr::memchr(b'"', name)?];
        let label = KNOWN.iter().position(|known| known.as_bytes() == name)?;
        self.last = label as u8;
        if label != previous {
            self.successors[previous] = self.last;
        }
        self.begins[label].learn(window, 0, literal(window, at + name.len() as Position, b"\", \"ts\": ")?)
    }

    /// Decodes events from `at` on, and returns where it had to stop.
    pub fn run(&mut self, text: &[u8], mut at: usize, offset: u64, events: &mut Vec<Event>) -> usize {
        let (mut usual, mut own) = (Ending { text: 1, mask: 0, length: 0 }, std::mem::take(events));
        while let Some(window) = text.get(at..).and_then(<[u8]>::first_chunk) {
            let offset = offset + at as u64;
            let length = self.event(
                window,
                #[inline(always)]
                |kind, time, pid, value, end| {
                    if u32::from_le_bytes(*bytes(window, end)) & usual.mask != usual.text {
                        usual = Ending::of(bytes(window, end))?;
                    }
                    own.push(Event { time, value, offset, pid: pid as u32, kind });
                    Some(usize::from(end) + usual.length)
                },
            );
            let Some(length) = length else { break };
            at += length;
        }
        *events = own;
        at
    }

    /// Gives `take` the event at the start of the window, with the position of its closing brace.
    #[inline(always)]
    fn event(
        &mut self,
        window: &Window,
        mut take: impl FnMut(Kind, i64, u64, u64, Position) -> Option<usize>,
    ) -> Option<usize> {
        if window[8] == b'B' {
            let (time, at) = self.begin(window)?;
            let (pid, at) = short_number(window, at)?;
            return take(Kind::Begin, time, pid, self.last.into(), at);
        }
        if window[8] == b'E' {
            let (time, at) = self.end.time_after(window, 0, b"{\"ph\": \"E\", \"ts\": ", PID)?;
            let (pid, at) = short_number(window, at)?;
            if window[usize::from(at)] == b'}' {
                return take(Kind::End, time, pid, 0, at);
            }
            let (bytes, at) = size(window, at)?;
            return take(Kind::EndWithArgs, time, pid, bytes, at);
        }
        if window[8] > b'X' {
            let text = b"{\"ph\": \"i\", \"name\": \"CYCLE_START\", \"ts\": ";
            let (time, at) = self.cycle.time_after(window, 0, text, b", \"s\": \"g\"")?;
            return take(Kind::Cycle, time, 0, 0, at);
        }
        let (rank, at) = short_number(window, literal(window, 0, b"{\"ph\": \"X\", \"name\": \"")?)?;
        let (time, at) = self.tick.time_after(window, at, b"\", \"ts\": ", PID)?;
        let (pid, at) = short_number(window, at)?;
        take(Kind::Tick, time, pid, rank, literal(window, at, b", \"dur\": 0")?)
    }
}

/// An event's closing brace and the separator after it.
struct Ending {
    text: u32,
    mask: u32,
    length: usize,
}

impl Ending {
    #[inline(never)]
    fn of(text: &[u8; 4]) -> Option<Self> {
        let (length, deciding) = match text {
            [b'}', b',' | b'\n', b'{', _] => (2, 3),
            [b'}', b',', b'\n' | b' ', b'{'] => (3, 4),
            [b'}', b',', b'\r', b'\n'] => (4, 4),
            [b'}', ..] => (1, 4),
            _ => return None,
        };
        let mask = u32::MAX >> (32 - 8 * deciding);
        Some(Self { text: u32::from_le_bytes(*text) & mask, mask, length })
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
