//! Walks the members of one JSON object without building them, forgiving what writers get wrong.

use std::borrow::Cow;
use std::fmt::Write;

use memchr::{memchr2, memchr3};

use super::signs;

/// Keys and raw values. Ends at the closing brace, or where the text stops making sense.
pub struct Members<'a> {
    text: &'a [u8],
    at: usize,
    closed: bool,
}

impl<'a> Members<'a> {
    /// `text` starts at the opening brace.
    pub fn of(text: &'a [u8]) -> Self {
        Self { text, at: if text.first() == Some(&b'{') { 1 } else { text.len() }, closed: false }
    }

    /// The object's length, if it closes.
    pub fn length(mut self) -> Option<usize> {
        while self.next().is_some() {}
        self.closed.then_some(self.at)
    }

    #[inline]
    fn skip_space(&self, mut at: usize) -> usize {
        while self.text.get(at).is_some_and(u8::is_ascii_whitespace) {
            at += 1;
        }
        at
    }

    /// The index after the quote that closes the string which opens at `at`.
    #[inline]
    fn string_end(&self, at: usize) -> Option<usize> {
        let mut at = at + 1;
        loop {
            let rest = self.text.get(at..)?;
            // Most strings end before a vector search has started.
            let near = rest.iter().take(12).position(|&byte| byte == b'"' || byte == b'\\');
            at += near.or_else(|| memchr2(b'"', b'\\', rest))?;
            match self.text[at] {
                b'"' if self.can_end_string(at + 1) => return Some(at + 1),
                b'"' => at += 1,
                _ => at += 2,
            }
        }
    }

    /// A quote that is followed by anything else is one that its writer did not escape.
    #[inline]
    fn can_end_string(&self, after: usize) -> bool {
        matches!(self.text.get(self.skip_space(after)), None | Some(b',' | b':' | b'}' | b']'))
    }

    /// A member's string ends only where the next key or the end of the object follows.
    #[inline]
    fn text_end(&self, at: usize) -> Option<usize> {
        let mut end = self.string_end(at)?;
        loop {
            let separator = self.skip_space(end);
            match self.text.get(separator) {
                None | Some(b'}') => return Some(end),
                Some(b',') if self.key_or_end_follows(separator + 1) => return Some(end),
                _ => end = self.string_end(end - 1)?,
            }
        }
    }

    #[inline]
    fn key_or_end_follows(&self, at: usize) -> bool {
        let at = self.skip_space(at);
        match self.text.get(at) {
            Some(b'"') => self.string_end(at).is_some_and(|end| self.text.get(self.skip_space(end)) == Some(&b':')),
            other => matches!(other, Some(b'}' | b',')),
        }
    }

    fn container_end(&self, mut at: usize) -> Option<usize> {
        let mut depth = 0_usize;
        loop {
            at = signs::next_structure(self.text, at)?;
            match self.text[at] {
                b'"' => at = self.string_end(at)? - 1,
                b'[' if let Some(length) = long_list(&self.text[at..]) => {
                    at += length;
                    if depth == 0 {
                        return Some(at + 1);
                    }
                }
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth == 1 => return Some(at + 1),
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            at += 1;
        }
    }

    #[inline]
    fn member(&mut self) -> Option<(&'a [u8], &'a [u8])> {
        let mut at = self.skip_space(self.at);
        while *self.text.get(at)? == b',' {
            at = self.skip_space(at + 1);
        }
        if self.text[at] != b'"' {
            self.closed = self.text[at] == b'}';
            self.at = at + 1;
            return None;
        }

        let key_end = self.string_end(at)?;
        let colon = self.skip_space(key_end);
        if *self.text.get(colon)? != b':' {
            return None;
        }

        let start = self.skip_space(colon + 1);
        self.at = match *self.text.get(start)? {
            b'"' => self.text_end(start)?,
            b'{' | b'[' => self.container_end(start)?,
            _ => start + self.text[start..].iter().position(|byte| matches!(byte, b',' | b'}' | b'"' | 0))?,
        };
        Some((&self.text[at + 1..key_end - 1], self.text[start..self.at].trim_ascii_end()))
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = (&'a [u8], &'a [u8]);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.closed {
            return None;
        }
        let member = self.member();
        if member.is_none() && !self.closed {
            self.at = self.text.len();
        }
        member
    }
}

/// How far it is to the end of a list of numbers such as a group's ranks, which can be 100 kB.
fn long_list(text: &[u8]) -> Option<usize> {
    const LONG: usize = 256;
    memchr3(b']', b'[', b'"', &text[1..]).map(|at| at + 1).filter(|&end| text[end] == b']' && end > LONG)
}

/// The objects in a list, as far as they close. The text may go on after the list.
pub fn objects(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = list;
    let mut separator = b"[";
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start().strip_prefix(separator)?.trim_ascii_start();
        separator = b",";
        let length = Members::of(rest).length()?;
        rest.split_off(..length)
    })
}

pub fn unquoted(value: &[u8]) -> Option<&[u8]> {
    value.strip_prefix(b"\"")?.strip_suffix(b"\"")
}

/// A raw value as text: unescaped if it is valid JSON, and otherwise as it stands.
pub fn text(value: &[u8]) -> Cow<'_, str> {
    let inner = unquoted(value).unwrap_or(value);
    let escaped = inner.contains(&b'\\').then(|| serde_json::from_slice::<String>(value).ok());
    escaped.flatten().map_or_else(|| readable(inner), Cow::Owned)
}

/// Bytes that are not UTF-8 become `\xNN`, so that different names stay different.
pub fn readable(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::new();
    for piece in bytes.utf8_chunks() {
        text.push_str(piece.valid());
        for byte in piece.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn members(text: &str) -> Vec<(&str, &str)> {
        let pair = |(key, value)| (str::from_utf8(key).unwrap(), str::from_utf8(value).unwrap());
        Members::of(text.as_bytes()).map(pair).collect()
    }

    #[test]
    fn unescaped_quotes_and_missing_values_are_forgiven() {
        let text = r#"{"name": "f("x", "y")", "described": , "args": {"a": ["}"]}, "ts": 1}"#;
        let expected = [("name", r#""f("x", "y")""#), ("described", ""), ("args", r#"{"a": ["}"]}"#), ("ts", "1")];
        assert_eq!(members(text), expected);
        assert_eq!(Members::of(text.as_bytes()).length(), Some(text.len()));
    }

    #[test]
    fn a_long_list_of_ranks_ends_at_its_bracket() {
        let ranks = format!("{:?}", Vec::from_iter(0..1000));
        let group = format!(r#"{{"ranks": {ranks}, "nested": [{ranks}, [1]], "size": 1}}"#);
        assert_eq!(members(&group)[0], ("ranks", &*ranks));
        assert_eq!(members(&group)[2], ("size", "1"));

        let list = format!("[{group}, {group}], {{}}");
        assert_eq!(Vec::from_iter(objects(list.as_bytes())), [group.as_bytes(); 2]);
    }

    #[test]
    fn a_cut_number_is_no_member() {
        assert_eq!(members(r#"{"ph": "E", "ts": 12"#), [("ph", r#""E""#)]);
        assert_eq!(Members::of(br#"{"ph": "E", "ts": 12"#).length(), None);
    }
}
