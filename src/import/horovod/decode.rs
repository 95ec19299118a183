//! Turns a chunk into events, by the fast path where it applies and the general one elsewhere.

use memchr::memchr;

use super::event::{self, Decoded, Event, Kind, UNKNOWN, UNTIMED};
use super::fast::{Matcher, WINDOW};
use super::{Journal, WORLD_EVENT};
use crate::chrome::chunks::Chunk;
use crate::chrome::fields::{Fields, Parser};
use crate::chrome::framing::{self, Mark, Piece};
use crate::chrome::number::BadNumber;
use crate::chrome::{boundary, members};
use crate::limits;
use crate::model::damage::Damage;
use crate::model::labels::KNOWN;

pub struct Decoder {
    matcher: Option<Matcher>,
    parser: Parser,
    journal: Journal,
    /// The end of a chunk, with room for the fast path's window.
    padded: Vec<u8>,
}

/// What the general path makes of an object.
struct Reading {
    event: Event,
    text: Option<String>,
    damage: Option<Damage>,
}

impl Decoder {
    pub fn new(fast_path: bool, journal: Journal) -> Self {
        let matcher = fast_path.then(Matcher::new);
        Self { matcher, parser: Parser::default(), journal, padded: Vec::new() }
    }

    pub fn decode(&mut self, chunk: &Chunk, decoded: &mut Decoded) {
        let text = chunk.text();
        decoded.events.clear();
        decoded.texts.clear();
        let mut at = 0;
        loop {
            at = self.run_fast(text, at, chunk.offset, decoded);
            if at >= text.len() {
                return;
            }
            let end = boundary::next_start(text, at);
            let (segment, offset) = (&text[at..end], chunk.offset + at as u64);
            let used = Self::metadata_line(segment, offset, decoded).unwrap_or(0);
            self.general(&segment[used..], offset + used as u64, chunk.is_last && end == text.len(), decoded);
            at = end;
        }
    }

    fn run_fast(&mut self, text: &[u8], at: usize, offset: u64, decoded: &mut Decoded) -> usize {
        let Some(matcher) = &mut self.matcher else { return at };
        let first = decoded.events.len();
        let mut at = matcher.run(text, at, offset, &mut decoded.events);
        if text.len() - at < WINDOW {
            self.padded.clear();
            self.padded.extend_from_slice(&text[at..]);
            self.padded.resize(2 * WINDOW, 0);
            at += matcher.run(&self.padded, 0, offset + at as u64, &mut decoded.events);
        }
        if self.journal == Journal::Keep {
            for event in decoded.events[first..].iter().filter(|event| event.kind == Kind::EndWithArgs) {
                let args = Fields::unparsed(&text[(event.offset - offset) as usize..]).object("args");
                decoded.texts.push(args.as_ref().map(args_json).unwrap_or_default());
            }
        }
        at
    }

    /// Horovod does not escape names, so one ends only at the `"}}` that ends its line.
    fn metadata_line(segment: &[u8], offset: u64, decoded: &mut Decoded) -> Option<usize> {
        let line = &segment[..memchr(b'\n', segment).unwrap_or(segment.len())];
        let line = &line[..line.iter().rposition(|byte| !b" \r\t,]".contains(byte))? + 1];
        let (kind, rest) = match line.strip_prefix(br#"{"name": "process_name", "ph": "M", "pid": "#) {
            Some(rest) => (Kind::Name, rest),
            None => (Kind::Other, line.strip_prefix(br#"{"name": "process_sort_index", "ph": "M", "pid": "#)?),
        };
        let (digits, rest) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit())?);
        let pid = str::from_utf8(digits).ok()?.parse().ok()?;
        if kind == Kind::Other {
            let index = rest.strip_prefix(br#", "args": {"sort_index": "#)?.strip_suffix(b"}}")?;
            (index == digits).then(|| decoded.events.push(Event::untimed(kind, offset)))?;
            return Some(line.len());
        }
        let name = rest.strip_prefix(br#", "args": {"name": ""#)?.strip_suffix(b"\"}}")?;
        let plain = !name.iter().any(|&byte| byte == b'"' || byte == b'\\' || byte < b' ');
        if !plain && (name.contains(&0) || serde_json::from_slice::<serde_json::Value>(line).is_ok()) {
            return None;
        }
        let damage = [(!plain, Damage::UnescapedName), (str::from_utf8(name).is_err(), Damage::InvalidUtf8)];
        let damage = damage.into_iter().filter(|found| found.0);
        decoded.events.extend(damage.map(|found| Event::untimed(Kind::Damage(found.1), offset)));
        decoded.events.push(Event { pid, ..Event::untimed(kind, offset) });
        decoded.texts.push(members::readable(name).into_owned());
        Some(line.len())
    }

    fn general(&mut self, segment: &[u8], offset: u64, ends_file: bool, decoded: &mut Decoded) {
        let Self { parser, journal, .. } = self;
        framing::take_apart(segment, ends_file, |at, piece| {
            let offset = offset + at as u64;
            let mut push = |kind| decoded.events.push(Event::untimed(kind, offset));
            let object = match piece {
                Piece::Mark(mark) => return push(Kind::Mark(mark)),
                Piece::Object(object) => object,
            };
            match parser.parse(object, |fields| interpret(&fields, offset, *journal)) {
                (Err(kind), _) => push(kind),
                // Two halves of different events can close, but then their name is nonsense.
                (Ok(read), Some(Damage::InvalidJson)) if read.event.kind == Kind::BeginUnknown => {
                    push(Kind::Mark(Mark::Torn));
                }
                (Ok(read), syntax) => {
                    syntax.into_iter().chain(read.damage).for_each(|damage| push(Kind::Damage(damage)));
                    decoded.events.push(read.event);
                    decoded.texts.extend(read.text);
                }
            }
        });
    }
}

fn interpret(fields: &Fields, offset: u64, journal: Journal) -> Result<Reading, Kind> {
    const TORN: Kind = Kind::Mark(Mark::Torn);
    const TOO_LARGE: Kind = Kind::Damage(Damage::OverLimit);
    let Some(phase) = fields.text("ph") else {
        let is_event = fields.raw("ts").and(fields.raw("pid")).is_some();
        return Err(if is_event { TORN } else { Kind::Mark(Mark::Foreign) });
    };
    let name = fields.text("name").unwrap_or_default();
    let pid = || u32::try_from(fields.integer("pid").ok_or(TORN)?).map_err(|_| TOO_LARGE);
    let mut read = Reading { event: Event::untimed(Kind::Other, offset), text: None, damage: None };
    if phase == "M" {
        if let Some(args) = fields.object("args").filter(|_| name == WORLD_EVENT) {
            let size =
                args.integer("size").filter(|size| (1..=limits::RANKS.into()).contains(size)).ok_or(TOO_LARGE)?;
            (read.event.kind, read.event.value) = (Kind::World, size as u64);
            read.event.pid = (args.raw("process_sets") == Some(b"true")).into();
        }
        let Some(args) = fields.object("args").filter(|_| name == "process_name") else { return Ok(read) };
        if let Some(epoch) = args.integer("start_time_since_epoch_in_micros") {
            (read.event.kind, read.event.value) = (Kind::Header, epoch.max(0) as u64);
        } else if let (Some(tensor), Ok(pid)) = (args.text("name"), pid()) {
            (read.event.kind, read.event.pid, read.text) = (Kind::Name, pid, Some(tensor.into_owned()));
        }
        return Ok(read);
    }
    read.event.time = match fields.nanos("ts") {
        Ok(time) => time,
        Err(BadNumber::TooLarge) => return Err(TOO_LARGE),
        Err(BadNumber::Malformed) if matches!(&*phase, "B" | "E" | "X" | "i") => return Err(TORN),
        Err(BadNumber::Malformed) => UNTIMED,
    };
    (read.event.kind, read.event.value) = match &*phase {
        "B" if name.is_empty() => return Err(TORN),
        "B" => match KNOWN.iter().position(|known| *known == name) {
            Some(label) => (Kind::Begin, label as u64),
            None => {
                read.text = Some(name.into_owned());
                (Kind::BeginUnknown, 0)
            }
        },
        "E" => match fields.object("args") {
            Some(args) if args.raw("unfinished") == Some(b"true") => (Kind::EndUnfinished, 0),
            // Tools that give every event empty `args` do not make it an operation's end.
            Some(args) if args.raw("dtype").or(args.raw("shape")).is_some() => {
                read.text = (journal == Journal::Keep).then(|| args_json(&args));
                let bytes = byte_count(&args);
                read.damage = bytes.is_none().then_some(Damage::OverLimit);
                (Kind::EndWithArgs, bytes.unwrap_or(UNKNOWN))
            }
            _ => (Kind::End, 0),
        },
        "X" if !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit()) => {
            (Kind::Tick, name.parse().unwrap_or(u64::MAX))
        }
        "i" | "I" if name == "CYCLE_START" => (Kind::Cycle, 0),
        _ => (Kind::Other, 0),
    };
    if !matches!(read.event.kind, Kind::Cycle | Kind::Other) {
        read.event.pid = pid()?;
    }
    Ok(read)
}

fn byte_count(args: &Fields) -> Option<u64> {
    let element = args.text("dtype").and_then(|dtype| event::dtype_bytes(dtype.as_bytes()));
    element.zip(args.text("shape")).map_or(Some(UNKNOWN), |(bytes, shape)| event::shape_bytes(bytes, &shape))
}

fn args_json(args: &Fields) -> String {
    let quoted = |key| serde_json::Value::from(args.text(key).unwrap_or_default()).to_string();
    format!(r#"{{"dtype": {}, "shape": {}}}"#, quoted("dtype"), quoted("shape"))
}
