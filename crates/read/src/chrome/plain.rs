//! Reads a well-formed event in one pass, whatever the order of its members. Anything else is declined.

use super::members::{self, Members};
use super::signs;

/// The raw values of an event's members. Strings are without their quotes.
#[derive(Debug, Default, PartialEq)]
pub struct Event<'a> {
    pub phase: &'a [u8],
    pub name: &'a [u8],
    pub category: &'a [u8],
    pub time: &'a [u8],
    pub duration: &'a [u8],
    pub pid: &'a [u8],
    pub tid: &'a [u8],
    /// With its braces.
    pub args: &'a [u8],
}

impl<'a> Event<'a> {
    /// The event that the text starts with, and the text after it.
    pub fn plain(text: &'a [u8]) -> Option<(Self, &'a [u8])> {
        Self::read(text, false)
    }

    /// From text that is a whole event without `args`, or that ends where their value begins.
    pub fn head(text: &'a [u8]) -> Option<Self> {
        Self::read(text, true).filter(|(_, rest)| rest.is_empty()).map(|(event, _)| event)
    }

    /// From a closed object, well-formed or not.
    pub fn of(object: &'a [u8]) -> Self {
        Self::plain(object).map_or_else(|| Self::repaired(object), |(event, _)| event)
    }

    fn read(text: &'a [u8], ends_at_args: bool) -> Option<(Self, &'a [u8])> {
        let mut event = Self::default();
        let mut unused: &[u8] = &[];
        let mut rest = skip_space(text.strip_prefix(b"{")?);
        if let Some(after) = rest.strip_prefix(b"}") {
            return Some((event, after));
        }

        loop {
            let (member, after_key) = match rest {
                [b'"', b'p', b'h', b'"', b':', after @ ..] => (&mut event.phase, after),
                [b'"', b'p', b'i', b'd', b'"', b':', after @ ..] => (&mut event.pid, after),
                [b'"', b't', b's', b'"', b':', after @ ..] => (&mut event.time, after),
                [b'"', b't', b'i', b'd', b'"', b':', after @ ..] => (&mut event.tid, after),
                [b'"', b'n', b'a', b'm', b'e', b'"', b':', after @ ..] => (&mut event.name, after),
                [b'"', b'c', b'a', b't', b'"', b':', after @ ..] => (&mut event.category, after),
                [b'"', b'd', b'u', b'r', b'"', b':', after @ ..] => (&mut event.duration, after),
                [b'"', b'a', b'r', b'g', b's', b'"', b':', after @ ..] if ends_at_args => {
                    return Some((event, skip_space(after)));
                }
                [b'"', b'a', b'r', b'g', b's', b'"', b':', after @ ..] => (&mut event.args, after),
                _ => (&mut unused, key(rest)?.1),
            };
            (*member, rest) = value(skip_space(after_key))?;

            match skip_space(rest) {
                [b',', after @ ..] => rest = skip_space(after),
                [b'}', after @ ..] => return Some((event, after)),
                _ => return None,
            }
        }
    }

    /// From a closed object, forgiving what its writer got wrong.
    pub fn repaired(object: &'a [u8]) -> Self {
        let mut event = Self::default();
        for (key, value) in Members::of(object) {
            let member = match key {
                b"ph" => &mut event.phase,
                b"pid" => &mut event.pid,
                b"ts" => &mut event.time,
                b"tid" => &mut event.tid,
                b"name" => &mut event.name,
                b"cat" => &mut event.category,
                b"dur" => &mut event.duration,
                b"args" => &mut event.args,
                _ => continue,
            };
            *member = members::unquoted(value).unwrap_or(value);
        }
        event
    }
}

/// The keys and values of an event's `args`, as far as they are well-formed.
#[inline]
pub fn arguments(args: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut rest = args;
    std::iter::from_fn(move || {
        let [b'{' | b',', after @ ..] = rest else { return None };
        let (key, after_key) = key(skip_space(after))?;
        let (value, after_value) = value(skip_space(after_key))?;
        rest = skip_space(after_value);
        Some((key, value))
    })
}

pub fn argument<'a>(args: &'a [u8], wanted: &str) -> Option<&'a [u8]> {
    arguments(args).find(|(key, _)| *key == wanted.as_bytes()).map(|(_, value)| value)
}

/// A string's content as text, with its escapes resolved.
pub fn text(content: &[u8]) -> String {
    members::text(&[b"\"", content, b"\""].concat()).into_owned()
}

#[inline(always)]
pub(super) fn skip_space(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\n' | b'\r' | b'\t', rest @ ..] = text {
        text = rest;
    }
    text
}

/// A key, and the text after its colon.
#[inline(always)]
fn key(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (key, after) = string(text.strip_prefix(b"\"")?)?;
    Some((key, after.strip_prefix(b":")?))
}

#[inline(always)]
fn value(text: &[u8]) -> Option<(&[u8], &[u8])> {
    match text.first()? {
        b'"' => string(&text[1..]),
        b'{' => object(text),
        _ => {
            let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'+');
            let length = text.iter().position(|byte| !is_part(byte))?;
            (length > 0).then(|| text.split_at(length))
        }
    }
}

/// `text` starts after the opening quote.
#[inline(always)]
fn string(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut at = 0;
    loop {
        at = signs::next_in_string(text, at)?;
        match text[at] {
            b'"' => return Some((&text[..at], &text[at + 1..])),
            b'\\' => at += 2,
            _ => return None,
        }
    }
}

fn object(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut depth = 0_usize;
    let mut rest = text;
    loop {
        let (&byte, after) = rest[signs::next_structure(rest, 0)?..].split_first()?;
        rest = after;
        match byte {
            b'"' => rest = string(rest)?.1,
            b'{' => depth += 1,
            b'}' if depth == 1 => return Some(text.split_at(text.len() - rest.len())),
            b'}' => depth -= 1,
            0 => return None,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_torn_event_is_declined() {
        assert!(Event::plain(br#"{"name": "assem{"name": "dot", "ph": "B"},"#).is_none());
        assert!(Event::plain(br#"{"name": "dot", "ts": 12"#).is_none());
        assert!(Event::plain(br#"{"traceEvents": [{"ph": "B"}]}"#).is_none());
    }

    proptest! {
        #![proptest_config(hvd_model::seeded!(512))]

        #[test]
        fn any_name_is_read_as_it_was_written(name in ".{0,40}", time: u32, is_pretty: bool) {
            let event = serde_json::json!({"s": "t", "name": name, "ts": time, "args": {"a": {"b": "}"}, "c": name}});
            let written = if is_pretty { format!("{event:#}") } else { event.to_string() };

            let (read, rest) = Event::plain(written.as_bytes()).unwrap();
            prop_assert!(rest.is_empty());
            prop_assert_eq!(text(read.name), name.clone());
            prop_assert_eq!(text(argument(read.args, "c").unwrap()), name);
            let time = time.to_string();
            prop_assert_eq!(read.time, time.as_bytes());
        }
    }
}
