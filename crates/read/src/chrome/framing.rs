//! What lies around events: separators, brackets, wrappers and fragments.

use std::mem;
use std::sync::LazyLock;

use hvd_model::damage::{Damage, DamageLog, Limit};
use hvd_model::limits;
use memchr::{memchr, memmem};

use super::members::Members;

/// Something between events. Whether it is damage depends on what came before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    /// An array opens right before the next object.
    Open,
    Close,
    /// A whole object that is no event, such as a device's properties.
    Foreign,
    Text,
    /// Text that may be what is left of an event whose start was lost.
    Fragment,
    Nul,
    Torn,
    /// Torn by the end of the file.
    Cut,
    Oversized,
}

pub enum Piece<'a> {
    Object(&'a [u8]),
    Mark(Mark),
}

/// Takes apart the text from one event's start to the next, giving each piece its offset.
pub fn take_apart<'a>(segment: &'a [u8], ends_file: bool, mut found: impl FnMut(usize, Piece<'a>)) {
    let mut at = 0;

    // Objects are sought anew after each that closes. One that does not takes the rest with it.
    while let Some(brace) = first_object(&segment[at..]).map(|brace| at + brace) {
        mark_separator(&segment[at..brace], at, &mut found);
        let rest = &segment[brace..];
        let length = Members::of(&rest[..rest.len().min(limits::EVENT_BYTES)]).length();

        if let Some(bracket) = list_of_events(&rest[..length.unwrap_or(rest.len())]) {
            found(brace + bracket, Piece::Mark(Mark::Open));
            at = brace + bracket + 1;
            continue;
        }
        let Some(length) = length else { return mark_unclosed(rest, brace, ends_file, &mut found) };

        // Unwritten blocks can join the halves of two events.
        if let Some(nul) = memchr(0, &rest[..length]) {
            found(brace, Piece::Mark(Mark::Torn));
            found(brace + nul, Piece::Mark(Mark::Nul));
        } else {
            found(brace, Piece::Object(&rest[..length]));
        }
        at = brace + length;
    }
    mark_separator(&segment[at..], at, &mut found);
}

/// The object, if the segment is plainly one and a comma. Braces in strings can only make it decline.
#[inline]
pub fn sole_object(segment: &[u8]) -> Option<&[u8]> {
    let object = segment.trim_ascii_end().strip_suffix(b",").filter(|object| object.len() <= limits::EVENT_BYTES)?;
    let (inner, mut depth) = (object.strip_prefix(b"{")?.strip_suffix(b"}")?, 0_usize);
    for at in memchr::memchr3_iter(b'{', b'}', 0, inner) {
        depth = match inner[at] {
            b'{' => depth + 1,
            b'}' => depth.checked_sub(1)?,
            _ => return None,
        };
    }
    (depth == 0).then_some(object)
}

/// In a wrapper, the bracket that opens its events.
fn list_of_events(object: &[u8]) -> Option<usize> {
    const KEY: &[u8] = b"\"traceEvents\"";
    static FINDER: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new(KEY));
    let after_key = &object[FINDER.find(object)? + KEY.len()..];
    let value = after_key.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start();
    value.starts_with(b"[").then(|| object.len() - value.len())
}

fn first_object(text: &[u8]) -> Option<usize> {
    let opens = |&brace: &usize| matches!(text[brace + 1..].trim_ascii_start().first(), None | Some(b'"' | b'}' | 0));
    memchr::memchr_iter(b'{', text).find(opens)
}

/// Marks an object that does not close, which starts at `at`.
fn mark_unclosed<'a>(text: &[u8], at: usize, ends_file: bool, found: &mut impl FnMut(usize, Piece<'a>)) {
    let trimmed = text.trim_ascii_end();
    let last = at + trimmed.len() - 1;
    if trimmed.ends_with(b"[") && !super::boundary::starts_event(text, 0) {
        // The wrapper, which stays open around the events.
        return found(last, Piece::Mark(Mark::Open));
    }

    let nul = memchr(0, text);
    let mark = match text.len() {
        limits::EVENT_BYTES.. if nul.is_none() => Mark::Oversized,
        _ if ends_file => Mark::Cut,
        _ => Mark::Torn,
    };
    found(at, Piece::Mark(mark));
    if let Some(nul) = nul {
        found(at + nul, Piece::Mark(Mark::Nul));
    }

    // A run that was killed in mid-event, with the next appended to it.
    if trimmed.ends_with(b"[") && !trimmed.ends_with(b"\"[") {
        found(last, Piece::Mark(Mark::Open));
    }
}

/// White space, commas, DOS's end of file, and the separator of JSON text sequences.
fn is_filler(byte: u8) -> bool {
    byte.is_ascii_whitespace() || matches!(byte, b',' | 0x1a | 0x1e)
}

/// Marks what stands between two objects, from `at` on.
fn mark_separator<'a>(text: &[u8], at: usize, found: &mut impl FnMut(usize, Piece<'a>)) {
    if text.iter().copied().all(is_filler) {
        return;
    }
    let trimmed = text.trim_ascii_end();
    let inner = trimmed.strip_suffix(b"[").unwrap_or(trimmed);

    if let Some(first) = inner.iter().position(|&byte| !is_filler(byte) && byte != 0) {
        let mark = match inner[first] {
            b']' => Mark::Close,
            _ if memchr(b'}', inner).is_some() => Mark::Fragment,
            _ => Mark::Text,
        };
        found(at + first, Piece::Mark(mark));
    }
    if let Some(nul) = memchr(0, text) {
        found(at + nul, Piece::Mark(Mark::Nul));
    }
    if inner.len() < trimmed.len() {
        found(at + inner.len(), Piece::Mark(Mark::Open));
    }
}

/// Follows the marks in order, and tells damage from a wrapper or a line of prose.
#[derive(Default)]
pub struct Framing {
    pub events_seen: bool,
    inside_array: bool,
    /// An array opened after earlier events, and nothing has been seen in it yet.
    reopened: Option<u64>,
    /// One damaged stretch is counted once, wherever chunks cut it.
    in_damage: bool,
    in_nuls: bool,
    /// Something outside the array, which is damage only if events go on after it.
    suspect: Option<(Damage, u64)>,
    /// Damage has been noted that may hide events.
    has_loss: bool,
}

impl Framing {
    pub fn mark(&mut self, mark: Mark, offset: u64, damage: &mut DamageLog) {
        self.reopened = None;
        let kind = match mark {
            Mark::Open => {
                self.reopened = self.events_seen.then_some(offset);
                self.suspect = None;
                return;
            }
            Mark::Close => return self.inside_array = false,
            Mark::Foreign => return,
            Mark::Nul => {
                if !mem::replace(&mut self.in_nuls, true) {
                    damage.note(Damage::NulBytes, offset);
                }
                return self.has_loss = true;
            }
            Mark::Text | Mark::Fragment if !self.events_seen => return,
            Mark::Text | Mark::Fragment => Damage::StrayText,
            Mark::Torn => Damage::TornEvent,
            Mark::Cut => Damage::CutTail,
            Mark::Oversized => Damage::OverLimit,
        };

        if !self.inside_array {
            self.suspect.get_or_insert((kind, offset));
            return;
        }
        self.has_loss |= mark != Mark::Text;
        if !mem::replace(&mut self.in_damage, true) || kind != Damage::StrayText {
            note(damage, kind, offset);
        }
    }

    /// Notes an event. Returns where a new array opened, if the event is the first in one.
    pub fn event(&mut self, damage: &mut DamageLog) -> Option<u64> {
        if let Some((kind, offset)) = self.suspect {
            note(damage, kind, offset);
            self.has_loss = true;
        }

        let reopened = self.reopened;
        *self = Self { events_seen: true, inside_array: true, has_loss: self.has_loss, ..Self::default() };
        reopened
    }

    /// Whether events may have been lost since this was last asked.
    pub fn take_loss(&mut self) -> bool {
        mem::take(&mut self.has_loss)
    }

    /// The array has not been closed, and no cut has been reported.
    pub fn ends_silently_open(&self) -> bool {
        self.inside_array && !self.in_damage
    }
}

fn note(damage: &mut DamageLog, kind: Damage, offset: u64) {
    match kind {
        Damage::OverLimit => damage.note_over_limit(Limit::EventSize, offset),
        _ => damage.note(kind, offset),
    }
}
