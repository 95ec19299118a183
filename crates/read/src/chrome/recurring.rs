//! Knows an event by the text that it shares with earlier ones.
//!
//! A program does the same things again and again, so its events differ only in their times and their `args`:
//!
//! ```text
//! {"ph": "X", "name": "aten::mul", "pid": 7, "tid": 9, "ts": 4482.452, "dur": 46.078, "args": {"Ev Idx": 1874}},
//! └──────────────────────── fixed ──────────────────────────┘        └─ fixed ┘      └ fixed ─┘
//! ```
//!
//! The fixed text is parsed and given its meaning once. After that it is only looked up.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hvd_model::{Nanos, limits};

use super::number::{self, BadNumber};
use super::plain::{Event, skip_space};
use super::{boundary, signs};

/// With more kinds than this, or more of their text, all are forgotten. Some names hold an address or a counter.
const MOST_KINDS: usize = 1 << 13;
const MOST_TEXT: usize = 2 << 20;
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
type Fixed<'a> = [&'a [u8]; 3];

struct Known<K> {
    hash: u64,
    /// Where its pieces begin and end in the table's text.
    bounds: [u32; 4],
    kind: K,
}

/// `K` is what an importer makes of an event's fixed text.
pub struct Kinds<K> {
    table: HashTable<u32>,
    known: Vec<Known<K>>,
    text: Vec<u8>,
    hasher: RandomState,
}

impl<K> Default for Kinds<K> {
    fn default() -> Self {
        Self { table: HashTable::new(), known: Vec::new(), text: Vec::new(), hasher: RandomState::default() }
    }
}

impl<K> Kinds<K> {
    /// The event that the text starts with, and how far it is to the next. Declines whatever is not plainly so.
    #[inline(always)]
    pub fn first_in<'a>(
        &mut self,
        text: &'a [u8],
        kind_of: impl FnOnce(&Event) -> K,
    ) -> Option<(&mut K, Occurrence<'a>, usize)> {
        let (fixed, occurrence, length) = take_apart(text)?;
        let mut hasher = self.hasher.build_hasher();
        for piece in fixed {
            hasher.write(piece);
        }
        let hash = hasher.finish();

        let is_it = |&place: &u32| {
            let [first, second, third, end] = self.known[place as usize].bounds.map(|bound| bound as usize);
            are_equal(fixed[0], &self.text[first..second])
                && are_equal(fixed[1], &self.text[second..third])
                && are_equal(fixed[2], &self.text[third..end])
        };
        let place = match self.table.find(hash, is_it) {
            Some(&place) => place,
            None => self.learn(hash, fixed, occurrence, kind_of)?,
        };
        Some((&mut self.known[place as usize].kind, occurrence, length))
    }

    #[cold]
    fn learn(&mut self, hash: u64, fixed: Fixed, seen: Occurrence, kind_of: impl FnOnce(&Event) -> K) -> Option<u32> {
        let event = confirmed(fixed, seen)?;
        if self.known.len() >= MOST_KINDS || self.text.len() >= MOST_TEXT {
            self.table.clear();
            self.known.clear();
            self.text.clear();
        }

        let mut bounds = [self.text.len() as u32; 4];
        for (end, piece) in bounds[1..].iter_mut().zip(fixed) {
            self.text.extend_from_slice(piece);
            *end = self.text.len() as u32;
        }
        let place = self.known.len() as u32;
        self.known.push(Known { hash, bounds, kind: kind_of(&event) });
        self.table.insert_unique(hash, place, |&place| self.known[place as usize].hash);
        Some(place)
    }
}

/// Short pieces are compared without a call.
#[inline(always)]
fn are_equal(one: &[u8], other: &[u8]) -> bool {
    match one.len() {
        length if length != other.len() => false,
        0 => true,
        8..=16 => one.first_chunk::<8>() == other.first_chunk() && one.last_chunk::<8>() == other.last_chunk(),
        _ => one == other,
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
#[inline(always)]
fn take_apart(text: &[u8]) -> Option<(Fixed<'_>, Occurrence<'_>, usize)> {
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
    let phase = value_of_key(skip_space(text.strip_prefix(b"{")?).strip_prefix(b"\"ph")?)?;
    let [b'"', b's' | b'f', b'"', ..] = phase else { return None };
    Some(text.len() - next_event(&text[end_of_object(text, 0)?..])?.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const EVENTS: [&str; 5] = [
        "{\n    \"ph\": \"X\", \"cat\": \"kernel\", \"name\": \"f<{lambda#1}, b>\", \"pid\": 0, \"tid\": 7,\n    \
         \"ts\": 4458676525612.997, \"dur\": 30,\n    \"args\": {\n      \"correlation\": 12\n    }\n  }",
        r#"{"ts":769500459.566,"ph":"B","pid":26550,"name":"ts"}"#,
        r#"{"name": "dot ", "cat": "TAU", "ph": "E", "ts": "85557040.000000", "pid": "0", "tid": "0" }"#,
        r#"{"pid": 3, "dur": 6.21999999997206, "ph": "X", "ts": 567267.925, "name": "args"}"#,
        r#"{"ph":"M","name":"thread_name","args":{"name":"f32[8]{1,0}","more":{"ts":5}}}"#,
    ];

    /// What is followed by enough text to be taken.
    fn in_list(event: &[u8]) -> Vec<u8> {
        [event, b",\n{\"ph\":", &[b' '; 128]].concat()
    }

    fn name(event: &Event) -> Vec<u8> {
        event.name.to_vec()
    }

    #[test]
    fn an_event_with_other_times_is_not_parsed_again() {
        let mut kinds = Kinds::default();
        let text = in_list(EVENTS[0].as_bytes());
        assert!(kinds.first_in(&text, name).is_some());

        let later = EVENTS[0].replace("4458676525612.997", "5.25").replace("30,", "1234.5,").replace("12\n", "13\n");
        let text = in_list(later.as_bytes());
        let (kind, occurrence, length) = kinds.first_in(&text, |_| unreachable!()).unwrap();
        assert_eq!(kind, b"f<{lambda#1}, b>");
        assert_eq!((occurrence.time, occurrence.duration), (Ok(5_250), Ok(1_234_500)));
        assert_eq!(occurrence.args, b"{\n      \"correlation\": 13\n    }");
        assert_eq!(length, later.len() + 2);
    }

    #[test]
    fn each_tracers_layout_is_taken() {
        for event in EVENTS {
            let text = in_list(event.as_bytes());
            assert_eq!(Kinds::default().first_in(&text, name).unwrap().1.object, event.as_bytes());
        }
    }

    #[test]
    fn names_that_never_recur_do_not_fill_the_memory() {
        let mut kinds = Kinds::default();
        for number in 0..3 * MOST_KINDS {
            let text = in_list(format!(r#"{{"ph": "B", "ts": 1, "name": "step {number}"}}"#).as_bytes());
            assert_eq!(kinds.first_in(&text, name).unwrap().0, format!("step {number}").as_bytes());
        }
        assert!(kinds.known.len() <= MOST_KINDS);
    }

    #[test]
    fn only_a_whole_flow_is_skipped() {
        let flow = r#"{"ph": "f", "id": 12, "pid": 0, "ts": 5, "cat": "ac2g"}"#;
        assert_eq!(skip_flow(&in_list(flow.as_bytes())), Some(flow.len() + 2));
        for other in [&flow[..30], &flow.replace("12", "\0\0"), EVENTS[0]] {
            assert_eq!(skip_flow(&in_list(other.as_bytes())), None);
        }
    }

    proptest! {
        #![proptest_config(hvd_model::seeded!(8192))]

        #[test]
        fn what_is_taken_of_a_damaged_event_is_what_a_parser_finds(
            event in prop::sample::select(&EVENTS[..]),
            edits in prop::collection::vec((0..170_usize, 0..3_usize, r#"[",:\\ .0{}es-]{0,3}"#), 0..3),
        ) {
            let mut kinds = Kinds::default();
            kinds.first_in(&in_list(event.as_bytes()), name);

            let mut text = event.as_bytes().to_vec();
            for (at, length, new) in edits {
                text.splice(at.min(text.len())..(at + length).min(text.len()), new.bytes());
            }
            let text = in_list(&text);
            if let Some((kind, taken, _)) = kinds.first_in(&text, name) {
                // Nothing looks into `args` here, so they are taken out before the parser sees the event.
                let without_args = match taken.args {
                    [] => taken.object.to_vec(),
                    args => [&text[..args.as_ptr().addr() - text.as_ptr().addr()], b"{}}"].concat(),
                };
                let (parsed, _) = Event::plain(&without_args).unwrap();
                let expected = Occurrence::of(&parsed, &[]);
                prop_assert_eq!((&kind[..], taken.time, taken.duration), (parsed.name, expected.time, expected.duration));
            }
        }
    }
}
