//! Picks from each event what an MPI program's trace can tell.

use std::sync::Arc;

use hvd_model::Nanos;
use hvd_model::ranks::host::SpanKind;

use super::calls::{self, Call};
use super::tracers::Tracer;
use crate::chrome::events::{self, Flaw};
use crate::chrome::number;
use crate::chrome::plain::{self, Event};
use crate::chrome::shape::Occurrence;
use crate::import::common::spans::{self, Meanings};
use crate::import::pytorch::meaning;
use crate::import::settings::Settings;

const SLEEPS: [&str; 6] = ["usleep", "sleep", "nanosleep", "clock_nanosleep", "sched_yield", "time.sleep"];

/// What a tracer says of itself stands at the start of the text before or after its events.
const KEPT_OF_EACH_SIDE: usize = 16 << 10;

#[derive(Clone)]
pub struct Name {
    pub text: Arc<str>,
    pub kind: SpanKind,
    pub call: Option<Call>,
    pub sleeps: bool,
    /// `--step` names it.
    pub marks_step: bool,
}

pub struct Item {
    pub pid: i64,
    pub tid: i64,
    pub what: What,
}

/// A name is given by its place among the decoder's.
pub enum What {
    Begin {
        name: u32,
        time: Nanos,
    },
    End {
        name: Option<u32>,
        time: Nanos,
    },
    Whole {
        name: u32,
        start: Nanos,
        end: Nanos,
    },
    /// Of the MPI call that is under way.
    Bytes(u64),
    Host(Box<str>),
    ProcessName(Box<str>),
}

/// One chunk's.
#[derive(Default)]
pub struct Output {
    pub items: Vec<Item>,
    /// Text that is no event.
    pub around: Vec<u8>,
}

pub struct Kind {
    pid: i64,
    tid: i64,
    tells: Tells,
}

enum Tells {
    Begin(u32),
    End(Option<u32>),
    Whole(u32),
    /// An instant that `--step` names.
    Mark(u32),
    /// A size, in the argument with this key.
    Bytes(&'static str),
    Host(Box<str>),
    ProcessName,
    Nothing,
}

pub struct Decoder<'a> {
    tracer: &'static Tracer,
    settings: &'a Settings,
    pub names: Meanings<Name>,
}

impl<'a> Decoder<'a> {
    pub fn new(tracer: &'static Tracer, settings: &'a Settings) -> Self {
        Self { tracer, settings, names: Meanings::default() }
    }

    fn name(&mut self, event: &Event) -> u32 {
        self.names.place_of(event.name, |written| {
            let (text, author) = (self.tracer.read_name)(written);
            let kind = SpanKind::new(author, meaning::purpose_of_region(text));
            let marks_step = self.settings.step.as_ref().is_some_and(|pattern| pattern.is_match(text));
            match calls::of(text) {
                Some((call, standard)) => {
                    Name { text: standard.into(), kind, call: Some(call), sleeps: false, marks_step }
                }
                None => Name {
                    text: spans::shortened(text).into(),
                    kind,
                    call: None,
                    sleeps: SLEEPS.contains(&text),
                    marks_step,
                },
            }
        })
    }

    #[inline]
    fn scaled(&self, time: Nanos) -> Nanos {
        if self.tracer.excess == 1 { time } else { time / self.tracer.excess }
    }
}

impl events::Decoder for Decoder<'_> {
    type Kind = Kind;
    type Output = Output;

    const READS_FLOWS: bool = true;

    fn kind_of(&mut self, event: &Event) -> Kind {
        let tells = match event.phase {
            b"X" => Tells::Whole(self.name(event)),
            b"B" => Tells::Begin(self.name(event)),
            b"E" => Tells::End((!event.name.is_empty()).then(|| self.name(event))),
            b"i" | b"I" if self.settings.step.is_some() => {
                let name = self.name(event);
                if self.names.at(name).marks_step { Tells::Mark(name) } else { Tells::Nothing }
            }
            b"C" => counter(event.name),
            b"s" | b"f" => Tells::Bytes("message-size"),
            b"M" if event.name == b"process_name" => Tells::ProcessName,
            _ => Tells::Nothing,
        };
        Kind { pid: spans::id(event.pid), tid: spans::id(event.tid), tells }
    }

    #[inline(always)]
    fn decode(&mut self, kind: &mut Kind, event: &Occurrence, output: &mut Output) -> Result<(), Flaw> {
        let what = match kind.tells {
            Tells::Whole(name) => {
                let (start, end) = spans::interval(event)?;
                Some(What::Whole { name, start: self.scaled(start), end: self.scaled(end) })
            }
            Tells::Begin(name) => Some(What::Begin { name, time: self.scaled(event.time?) }),
            Tells::End(name) => Some(What::End { name, time: self.scaled(event.time?) }),
            Tells::Mark(name) => {
                let time = self.scaled(event.time?);
                Some(What::Whole { name, start: time, end: time })
            }
            Tells::Bytes(key) => bytes(event.args, key),
            Tells::Host(ref host) => Some(What::Host(host.clone())),
            Tells::ProcessName => {
                plain::argument(event.args, "name").map(|name| What::ProcessName(plain::text(name).into()))
            }
            Tells::Nothing => None,
        };
        if let Some(what) = what {
            output.items.push(Item { pid: kind.pid, tid: kind.tid, what });
        }
        Ok(())
    }

    fn look_around(&mut self, text: &[u8], output: &mut Output) {
        let outside = Event::plain(text).map_or(text, |(_, rest)| rest);
        output.around.extend(outside.trim_ascii().iter().take(KEPT_OF_EACH_SIDE));
    }
}

/// TAU writes sizes and its metadata as counters, each between two zeros.
fn counter(name: &[u8]) -> Tells {
    if name.starts_with(b"Message size for ") {
        return Tells::Bytes("counts");
    }
    name.strip_prefix(b"Hostname | ").map_or(Tells::Nothing, |host| Tells::Host(plain::text(host).into()))
}

fn bytes(args: &[u8], key: &str) -> Option<What> {
    let bytes = u64::try_from(number::integer(plain::argument(args, key)?)?).ok()?;
    (bytes > 0).then_some(What::Bytes(bytes))
}
