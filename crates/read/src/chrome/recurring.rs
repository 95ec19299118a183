//! Knows an event by the text that it shares with earlier ones.
//!
//! A program does the same things again and again, so its events differ only in their times and their `args`:
//!
//! ```text
//! {"ph": "X", "name": "aten::mul", "pid": 7, "tid": 9, "ts": 4482.452, "dur": 46.078, "args": {"Ev Idx": 1874}},
//! └──────────────────────── fixed ──────────────────────────┘        └─ fixed ┘      └ fixed ─┘
//! ```
//!
//! The fixed text is parsed and given its meaning once. After that it is only looked up. And since a program also
//! keeps its order, the last few kinds mostly tell the next, whose text then only has to be compared.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::plain::Event;
use super::shape::{self, Occurrence, Shape, Store};

/// With more kinds than this, or more of their text, all are forgotten. Some names hold an address or a counter.
const MOST_KINDS: usize = 1 << 13;
const MOST_TEXT: usize = 2 << 20;
/// On real traces of PyTorch, nine in ten guesses are right with this many bits for the last eight kinds.
const GUESS_BITS: u32 = 14;

struct Known<K> {
    hash: u64,
    shape: Shape,
    kind: K,
}

/// `K` is what an importer makes of an event's fixed text.
pub struct Kinds<K> {
    table: HashTable<u16>,
    known: Vec<Known<K>>,
    store: Store,
    hasher: RandomState,
    /// The places of the last kinds, each shifted a byte further than the next.
    history: u64,
    /// By a hash of the history: the place of the kind that followed it last.
    guesses: Box<[u16; 1 << GUESS_BITS]>,
}

impl<K> Default for Kinds<K> {
    fn default() -> Self {
        Self {
            table: HashTable::new(),
            known: Vec::new(),
            store: Store::default(),
            hasher: RandomState::default(),
            history: 0,
            guesses: Box::new([0; _]),
        }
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
        let slot = (self.history.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - GUESS_BITS)) as usize;
        let mut place = self.guesses[slot];
        let guessed = self.known.get(usize::from(place)).and_then(|known| known.shape.read(text, &self.store));
        let (occurrence, length) = match guessed {
            Some(found) => found,
            None => {
                let (right_place, occurrence, length) = self.look_up(text, kind_of)?;
                place = right_place;
                self.guesses[slot] = place;
                (occurrence, length)
            }
        };

        self.history = self.history << 8 ^ u64::from(place);
        Some((&mut self.known[usize::from(place)].kind, occurrence, length))
    }

    #[inline(never)]
    fn look_up<'a>(
        &mut self,
        text: &'a [u8],
        kind_of: impl FnOnce(&Event) -> K,
    ) -> Option<(u16, Occurrence<'a>, usize)> {
        let parts @ (fixed, occurrence, length) = shape::take_apart(text)?;
        let mut hasher = self.hasher.build_hasher();
        for piece in fixed {
            hasher.write(piece);
        }
        let hash = hasher.finish();
        if let Some(&place) =
            self.table.find(hash, |&place| self.known[usize::from(place)].shape.has(fixed, &self.store))
        {
            return Some((place, occurrence, length));
        }

        if self.known.len() >= MOST_KINDS || self.store.bytes() >= MOST_TEXT {
            self.table.clear();
            self.known.clear();
            self.store = Store::default();
        }
        let (shape, event) = Shape::of(text, parts, &mut self.store)?;
        let place = self.known.len() as u16;
        self.known.push(Known { hash, shape, kind: kind_of(&event) });
        self.table.insert_unique(hash, place, |&place| self.known[usize::from(place)].hash);
        Some((place, occurrence, length))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::chrome::shape::skip_flow;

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
            repeats in 0..3,
            edits in prop::collection::vec((0..170_usize, 0..3_usize, r#"[",:\\ .0{}es-]{0,3}"#), 0..3),
        ) {
            let mut kinds = Kinds::default();
            // After a few of its kind, the damaged event is first held against their shape.
            for _ in 0..repeats {
                kinds.first_in(&in_list(event.as_bytes()), name);
            }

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
