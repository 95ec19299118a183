//! What lies around events: separators, brackets, wrappers and wreckage.

use std::sync::LazyLock;

use memchr::{memchr, memmem};

use super::members::Members;
use crate::limits;
use crate::model::damage::{Damage, DamageLog};

/// Something between events. Whether it is damage depends on what came before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    /// An array opens right before the next object.
    Open,
    Close,
    /// A whole object that is no event, such as a device's properties.
    Foreign,
    Text,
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
    // Objects are sought anew after each that closes; after one that does not, the rest is its wreck.
    while let Some(brace) = first_object(&segment[at..]).map(|brace| at + brace) {
        mark_gap(&segment[at..brace], at, &mut found);
        let rest = &segment[brace..];
        let length = Members::of(&rest[..rest.len().min(limits::EVENT_BYTES)]).length();
        if let Some(bracket) = list_of_events(&rest[..length.unwrap_or(rest.len())]) {
            found(brace + bracket, Piece::Mark(Mark::Open));
            at = brace + bracket + 1;
            continue;
        }
        match length {
            Some(length) => {
                match memchr(0, &rest[..length]) {
                    None => found(brace, Piece::Object(&rest[..length])),
                    // Unwritten blocks can join the halves of two events.
                    Some(nul) => {
                        found(brace, Piece::Mark(Mark::Torn));
                        found(brace + nul, Piece::Mark(Mark::Nul));
                    }
                }
                at = brace + length;
            }
            None => return mark_wreck(rest, brace, ends_file, &mut found),
        }
    }
    mark_gap(&segment[at..], at, &mut found);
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
    let opens = |&brace: &usize| matches!(text[brace + 1..].trim_ascii_start().first(), None | Some(b'"' | 0));
    memchr::memchr_iter(b'{', text).find(opens)
}

fn mark_wreck<'a>(wreck: &[u8], at: usize, ends_file: bool, found: &mut impl FnMut(usize, Piece<'a>)) {
    let end = wreck.trim_ascii_end();
    if end.ends_with(b"[") && !super::boundary::starts_event(wreck, 0) {
        // The wrapper, which stays open around the events.
        return found(at + end.len() - 1, Piece::Mark(Mark::Open));
    }
    let nul = memchr(0, wreck);
    let mark = match wreck.len() {
        limits::EVENT_BYTES.. if nul.is_none() => Mark::Oversized,
        _ if ends_file => Mark::Cut,
        _ => Mark::Torn,
    };
    found(at, Piece::Mark(mark));
    if let Some(nul) = nul {
        found(at + nul, Piece::Mark(Mark::Nul));
    }
    // A run that was killed in mid-event, with the next appended to it.
    if end.ends_with(b"[") && !end.ends_with(b"\"[") {
        found(at + end.len() - 1, Piece::Mark(Mark::Open));
    }
}

fn mark_gap<'a>(gap: &[u8], at: usize, found: &mut impl FnMut(usize, Piece<'a>)) {
    let is_filler = |byte: &u8| byte.is_ascii_whitespace() || matches!(byte, b',' | 0x1a | 0x1e);
    let Some(first) = gap.iter().position(|byte| !is_filler(byte)) else { return };
    let mut mark = |offset: usize, mark: Mark| found(at + offset, Piece::Mark(mark));
    let opens = gap.trim_ascii_end().ends_with(b"[");
    let inner = &gap[..gap.trim_ascii_end().len() - usize::from(opens)];
    let is_text = |byte: &u8| !is_filler(byte) && !matches!(byte, 0 | 0xef | 0xbb | 0xbf);
    match inner.iter().position(is_text) {
        Some(text) if gap[text] == b']' => mark(text, Mark::Close),
        Some(text) => mark(text, Mark::Text),
        None => {}
    }
    if let Some(nul) = memchr(0, &gap[first..]) {
        mark(first + nul, Mark::Nul);
    }
    if opens {
        mark(inner.len(), Mark::Open);
    }
}

/// Follows the marks in order, and tells damage from a wrapper or a line of prose.
#[derive(Default)]
pub struct Framing {
    pub events_seen: bool,
    inside_array: bool,
    /// An array opened after earlier events, and nothing has been seen in it yet.
    reopened: Option<u64>,
    /// One stretch of wreckage is counted once, wherever chunks cut it.
    in_wreckage: bool,
    in_nuls: bool,
    /// Wreckage outside the array, which is damage only if events go on after it.
    suspect: Option<(Damage, u64)>,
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
            Mark::Nul if std::mem::replace(&mut self.in_nuls, true) => return,
            Mark::Nul => return damage.note(Damage::NulBytes, offset),
            Mark::Text if !self.events_seen => return,
            Mark::Text => Damage::StrayText,
            Mark::Torn => Damage::TornEvent,
            Mark::Cut => Damage::CutTail,
            Mark::Oversized => Damage::OverLimit,
        };
        if !self.inside_array {
            self.suspect.get_or_insert((kind, offset));
        } else if !std::mem::replace(&mut self.in_wreckage, true) || kind != Damage::StrayText {
            damage.note(kind, offset);
        }
    }

    /// Notes an event. Returns where a new array opened, if the event is the first in one.
    pub fn event(&mut self, damage: &mut DamageLog) -> Option<u64> {
        if let Some((kind, offset)) = self.suspect {
            damage.note(kind, offset);
        }
        let reopened = self.reopened;
        *self = Self { events_seen: true, inside_array: true, ..Self::default() };
        reopened
    }

    /// The array has not been closed, and no cut has been reported.
    pub fn ends_silently_open(&self) -> bool {
        self.inside_array && !self.in_wreckage
    }
}
