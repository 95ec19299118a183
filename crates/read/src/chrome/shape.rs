//! Splits an event into its fixed text and what varies, by its signs or by the shape of an earlier one.

use hvd_model::{Nanos, limits};

use super::number::{self, BadNumber};
use super::plain::{Event, skip_space};
use super::{boundary, signs};

/// Of the text before `args`. A kernel's name can take kilobytes.
const LONGEST_HEAD: usize = 8 << 10;

/// What differs between the events of one kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occurrence<'a> {
    pub time: Result<Nanos, BadNumber>,
    pub duration: Result<Nanos, BadNumber>,
    /// With its braces, or empty.
    pub args: &'a [u8],
    /// All the event's text.
    pub object: &'a [u8],
}

impl<'a> Occurrence<'a> {
    pub fn of(event: &Event<'a>, object: &'a [u8]) -> Self {
        Self { time: number::nanos(event.time), duration: number::nanos(event.duration), args: event.args, object }
    }
}

/// The text before, between and after an event's numbers.
pub type Fixed<'a> = [&'a [u8]; 3];

/// The text of many shapes, with room to read a whole vector from any place in it.
#[derive(Default)]
pub struct Store(Vec<u8>);

impl Store {
    pub fn bytes(&self) -> usize {
        self.0.len().saturating_sub(signs::COMPARED)
    }

    /// Returns where the piece ends.
    fn add(&mut self, piece: &[u8]) -> u32 {
        self.0.truncate(self.bytes());
        self.0.extend_from_slice(piece);
        self.0.extend([0; signs::COMPARED]);
        self.bytes() as u32
    }
}

#[derive(Clone, Copy)]
enum Number {
    Time,
    Duration,
}

/// All of an event but its numbers and its `args`, up to the brace of the next.
pub struct Shape {
    /// Where its pieces begin and end in the store. The last follows `args`.
    bounds: [u32; 5],
    numbers: [Option<Number>; 2],
    /// How much of the last piece belongs to the event. Nothing, unless that has `args`.
    closing: u32,
}

impl Shape {
    /// From what `take_apart` found in the text. Also gives the event as a parser reads it.
    pub fn of<'a>(
        text: &'a [u8],
        (fixed, seen, length): (Fixed, Occurrence<'a>, usize),
        store: &mut Store,
    ) -> Option<(Self, Event<'a>)> {
        let event = confirmed(fixed, seen)?;
        let number_after = |piece: &[u8]| {
            let numbers = [(event.time, Number::Time), (event.duration, Number::Duration)].into_iter();
            let mut present = numbers.filter(|(digits, _)| !digits.is_empty());
            present.find(|(digits, _)| digits.as_ptr() == piece.as_ptr_range().end).map(|(_, number)| number)
        };
        let closing = if seen.args.is_empty() {
            0
        } else {
            seen.object.as_ptr_range().end.addr() - seen.args.as_ptr_range().end.addr()
        };
        let tail = text.get(seen.object.len() - closing..=length)?;

        let [first, second, third] = fixed;
        let bounds = [&[], first, second, third, tail].map(|piece| store.add(piece));
        Some((Self { bounds, numbers: [first, second].map(number_after), closing: closing as u32 }, event))
    }

    pub fn has(&self, fixed: Fixed, store: &Store) -> bool {
        let mut pieces = self.bounds.windows(2).zip(fixed);
        pieces.all(|(bounds, piece)| store.0[bounds[0] as usize..bounds[1] as usize] == *piece)
    }

    /// The event that the text starts with and how far it is to the next, if it has this shape.
    #[inline(always)]
    pub fn read<'a>(&self, text: &'a [u8], store: &Store) -> Option<(Occurrence<'a>, usize)> {
        let mut at = self.pass::<64>(0, text, 0, store)?;
        let (mut time, mut duration) = (Err(BadNumber::Malformed), Err(BadNumber::Malformed));
        for piece in [1, 2] {
            let Some(number) = self.numbers[piece - 1] else { break };
            let (nanos, length) = number::leading_nanos(text.get(at..)?)?;
            match number {
                Number::Time => time = Ok(nanos),
                Number::Duration => duration = Ok(nanos),
            }
            at = self.pass::<32>(piece, text, at + length, store)?;
        }

        let end = if self.closing > 0 { end_of_object(text, at)? } else { at };
        let next = self.pass::<16>(3, text, end, store)? - 1;
        let (args, object) = (text.get(at..end)?, text.get(..end + self.closing as usize)?);
        Some((Occurrence { time, duration, args, object }, next))
    }

    /// Where a piece ends, if the text has it at this place.
    #[inline(always)]
    fn pass<const AT_ONCE: usize>(&self, piece: usize, text: &[u8], at: usize, store: &Store) -> Option<usize> {
        let (start, end) = (self.bounds[piece] as usize, self.bounds[piece + 1] as usize);
        signs::begin_alike::<AT_ONCE>(text.get(at..)?, store.0.get(start..)?, end - start).then_some(at + end - start)
    }
}

/// The event, if a parser finds its numbers just where they were taken from. Then it would in any with the same fixed text.
fn confirmed<'a>(fixed: Fixed, seen: Occurrence<'a>) -> Option<Event<'a>> {
    let head = fixed.iter().rfind(|piece| !piece.is_empty())?.as_ptr_range().end.addr() - seen.object.as_ptr().addr();
    let event = Event::head(&seen.object[..head])?;

    let is_between_pieces = |number: &[u8]| {
        let place = number.as_ptr_range();
        fixed.windows(2).any(|pair| pair[0].as_ptr_range().end == place.start && place.end == pair[1].as_ptr())
    };
    let agrees = |number: &[u8], found: Result<Nanos, BadNumber>| match found {
        Ok(_) => is_between_pieces(number),
        Err(_) => number.is_empty(),
    };
    (agrees(event.time, seen.time) && agrees(event.duration, seen.duration)).then_some(event)
}

/// Guesses an event's parts from its signs alone.
pub fn take_apart(text: &[u8]) -> Option<(Fixed<'_>, Occurrence<'_>, usize)> {
    let mut fixed: Fixed = [&[]; 3];
    let mut numbers = 0;
    let mut piece_start = 0;
    let (mut time, mut duration) = (Err(BadNumber::Malformed), Err(BadNumber::Malformed));

    for at in signs::keys_and_ends(&text[..text.len().min(LONGEST_HEAD)]) {
        let (before, after) = text.split_at(at + 1);
        let number = match *before {
            [.., b'"', b't', b's'] => &mut time,
            [.., b'"', b'd', b'u', b'r'] => &mut duration,
            [.., b'"', b'a', b'r', b'g', b's'] => {
                let Some(value) = value_of_key(after) else { continue };
                let start = text.len() - value.len();
                let end = end_of_object(text, start)?;
                let after_event = skip_space(&text[end..]).strip_prefix(b"}")?;

                fixed[numbers] = text.get(piece_start..start)?;
                let object = &text[..text.len() - after_event.len()];
                let occurrence = Occurrence { time, duration, args: &text[start..end], object };
                return Some((fixed, occurrence, text.len() - next_event(after_event)?.len()));
            }
            [.., b'}'] => {
                // A kernel's name can hold braces.
                let Some(next) = next_event(after) else { continue };
                fixed[numbers] = before.get(piece_start..)?;
                return Some((
                    fixed,
                    Occurrence { time, duration, args: &[], object: before },
                    text.len() - next.len(),
                ));
            }
            _ => continue,
        };

        let Some(value) = value_of_key(after) else { continue };
        let start = text.len() - value.strip_prefix(b"\"").unwrap_or(value).len();
        let (nanos, length) = number::leading_nanos(&text[start..])?;
        if std::mem::replace(number, Ok(nanos)).is_ok() {
            return None;
        }
        fixed[numbers] = text.get(piece_start..start)?;
        numbers += 1;
        piece_start = start + length;
    }
    None
}

/// `text` starts at the key's closing quote.
#[inline(always)]
fn value_of_key(text: &[u8]) -> Option<&[u8]> {
    let value = text.strip_prefix(b"\":")?;
    Some(value.strip_prefix(b" ").unwrap_or(value))
}

/// By its braces alone. One in a string can only make this decline, or the caller.
#[inline(always)]
fn end_of_object(text: &[u8], start: usize) -> Option<usize> {
    if text.get(start) != Some(&b'{') {
        return None;
    }
    let mut depth = 1_usize;
    for at in signs::braces(text, start + 1) {
        match text[at] {
            b'}' if depth == 1 => return (at < limits::EVENT_BYTES).then_some(at + 1),
            b'}' => depth -= 1,
            b'{' if !boundary::starts_event(text, at) => depth += 1,
            _ => return None,
        }
    }
    None
}

/// The text from the next object on, if only a separator comes before that.
#[inline(always)]
fn next_event(text: &[u8]) -> Option<&[u8]> {
    let text = skip_space(text);
    let next = skip_space(text.strip_prefix(b",").unwrap_or(text));
    next.starts_with(b"{").then_some(next)
}

/// How far it is to the next event, if this one begins by saying that it is the start or end of an arrow.
/// Each of those has an id of its own, so none recurs.
#[inline(always)]
pub fn skip_flow(text: &[u8]) -> Option<usize> {
    let phase = value_of_key(text[signs::next_quote(text.first_chunk::<16>()?)?..].strip_prefix(b"\"ph")?)?;
    let [b'"', b's' | b'f', b'"', ..] = phase else { return None };
    let rest = text.get(end_of_object(text, 0)?..)?;
    // As PyTorch's profiler goes on.
    let next = if rest.starts_with(b",\n  {") { &rest[4..] } else { next_event(rest)? };
    Some(text.len() - next.len())
}
