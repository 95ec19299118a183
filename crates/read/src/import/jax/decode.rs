//! Picks from each event what XLA's profiler can tell.

use std::sync::{Arc, LazyLock};

use hvd_model::labels::Collective;
use hvd_model::ranks::host::{SHORTEST_SPAN, SpanKind};
use hvd_model::ranks::{Description, KernelKind, KernelName, Runs};
use hvd_model::stats::intervals::Interval;
use memchr::memmem::Finder;

use super::names::{self, Instruction};
use crate::chrome::events::{self, Flaw};
use crate::chrome::plain::{self, Event};
use crate::chrome::shape::Occurrence;
use crate::import::common::spans::{self, Meanings};
use crate::import::kernels::{self, KernelClass, KernelClasses};
use crate::import::pytorch::meaning;
use crate::import::settings::Settings;

/// XLA gives its devices pids from 1 on, and the host 701, or in older versions 501.
const HOST_PIDS: [i64; 2] = [501, 701];

/// What a name means, wherever it may stand.
pub struct Name {
    pub text: Arc<str>,
    pub kind: SpanKind,
    pub marks_step: bool,
    pub waits_for_device: bool,
    /// The jitted function that it launches or runs.
    pub function: Option<Arc<str>>,
    pub as_kernel: Work,
    pub as_instruction: Work,
}

#[derive(Clone)]
pub enum Work {
    Compute(Arc<KernelName>),
    Collective(Arc<Description>),
    Nothing,
}

pub struct Item {
    pub pid: i64,
    pub tid: i64,
    pub what: What,
}

pub enum What {
    Span(Span),
    ProcessName(Box<str>),
    ThreadName(Box<str>),
}

/// A name is given by its place among the decoder's.
#[derive(Default)]
pub struct Span {
    pub time: Interval,
    pub name: u32,
    pub is_on_host: bool,
    pub step: Option<u64>,
    pub correlation: Option<u32>,
    pub blocks: u32,
    /// A TPU's instruction has one.
    pub category: Option<u32>,
    /// A CPU's instruction has these.
    pub module: Option<u32>,
    pub device: Option<i64>,
    pub run: i64,
}

/// One chunk's.
#[derive(Default)]
pub struct Output {
    pub items: Vec<Item>,
    /// How many events have a duration, whether they matter or not.
    pub spans: u64,
}

pub struct Kind {
    pid: i64,
    tid: i64,
    tells: Tells,
}

enum Tells {
    Span(SpanOfName),
    /// The threads' bookkeeping, which is most of a trace.
    Bookkeeping,
    ProcessName,
    ThreadName,
    Nothing,
}

struct SpanOfName {
    /// Its place among the decoder's names, once a span of it has mattered.
    name: Option<u32>,
    is_on_host: bool,
    is_dispatch: bool,
}

pub struct Decoder<'a> {
    settings: &'a Settings,
    pub names: Meanings<Name>,
}

impl<'a> Decoder<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self { settings, names: Meanings::default() }
    }

    #[inline]
    fn name(&mut self, name: &[u8]) -> u32 {
        self.names.place_of(name, |written| Name::of(written, self.settings))
    }

    #[inline]
    fn span(&mut self, kind: &mut SpanOfName, event: &Occurrence) -> Result<Option<Span>, Flaw> {
        let is_on_host = kind.is_on_host;
        let mut span = Span { time: spans::interval(event)?, is_on_host, ..Span::default() };
        let is_long = span.time.1 - span.time.0 >= SHORTEST_SPAN;
        for (key, value) in plain::arguments(event.args) {
            match key {
                b"step_num" => span.step = u64::try_from(spans::id(value)).ok(),
                b"correlation_id" => span.correlation = Some(spans::id(value) as u32),
                b"kernel_details" => span.blocks = blocks(value).unwrap_or(0),
                b"hlo_category" => span.category = Some(self.name(value)),
                b"hlo_module" if is_on_host => span.module = Some(self.name(value)),
                b"device_ordinal" => span.device = Some(spans::id(value)),
                b"run_id" => span.run = spans::id(value),
                _ => {}
            }
        }

        let tells_more = span.step.is_some() || span.correlation.is_some() || span.module.is_some();
        let matters = !is_on_host || is_long || tells_more || kind.is_dispatch;
        if !matters && self.settings.step.is_none() {
            return Ok(None);
        }
        span.name = *kind.name.get_or_insert_with(|| self.name(Event::of(event.object).name));
        Ok((matters || self.names.at(span.name).marks_step).then_some(span))
    }
}

impl events::Decoder for Decoder<'_> {
    type Kind = Kind;
    type Output = Output;

    fn kind_of(&mut self, event: &Event) -> Kind {
        let pid = spans::id(event.pid);
        let is_on_host = HOST_PIDS.contains(&pid);
        let tells = match (event.phase, event.name) {
            (b"X", name) if is_on_host && (name.starts_with(b"end: ") || name.starts_with(b"ThreadpoolListener")) => {
                Tells::Bookkeeping
            }
            (b"X", name) => {
                let is_dispatch = name.starts_with(names::DISPATCH.as_bytes());
                Tells::Span(SpanOfName { name: None, is_on_host, is_dispatch })
            }
            (b"M", b"process_name") => Tells::ProcessName,
            (b"M", b"thread_name") => Tells::ThreadName,
            _ => Tells::Nothing,
        };
        Kind { pid, tid: spans::id(event.tid), tells }
    }

    #[inline]
    fn decode(&mut self, kind: &mut Kind, event: &Occurrence, output: &mut Output) -> Result<(), Flaw> {
        let given_name = || plain::argument(event.args, "name").map(|name| plain::text(name).into());
        output.spans += u64::from(matches!(kind.tells, Tells::Span(_) | Tells::Bookkeeping));
        let what = match &mut kind.tells {
            Tells::Span(span) => self.span(span, event)?.map(What::Span),
            Tells::Bookkeeping => spans::interval(event).map(|_| None)?,
            Tells::ProcessName => given_name().map(What::ProcessName),
            Tells::ThreadName => given_name().map(What::ThreadName),
            Tells::Nothing => None,
        };
        if let Some(what) = what {
            output.items.push(Item { pid: kind.pid, tid: kind.tid, what });
        }
        Ok(())
    }
}

/// From details such as `regs:32 grid:16,4,1 block:512,1,1`.
fn blocks(details: &[u8]) -> Option<u32> {
    static GRID: LazyLock<Finder> = LazyLock::new(|| Finder::new("grid:"));
    Some(kernels::blocks(&details[GRID.find(details)? + GRID.needle().len()..], b' '))
}

impl Name {
    fn of(written: &str, settings: &Settings) -> Self {
        let text = spans::shortened(written.trim_start_matches('$'));
        let as_kernel = match KernelClasses::default().of(written.as_bytes(), settings) {
            KernelClass::Collective => Work::Collective(Arc::new(kernels::describe(written))),
            KernelClass::Compute(_) if written.starts_with("MemcpyD2H") => {
                Work::Compute(Arc::new(KernelName::new(text, KernelKind::CopyToHost)))
            }
            KernelClass::Compute(_) if written.starts_with("CopyDeviceToDevice") || written.starts_with("CopyHost") => {
                Work::Compute(Arc::new(KernelName::new(text, KernelKind::Copy)))
            }
            KernelClass::Compute(name) => Work::Compute(name),
        };
        Self {
            text: text.into(),
            kind: SpanKind::new(names::author(written), meaning::purpose_of_region(text)),
            marks_step: settings.step.as_ref().is_some_and(|pattern| pattern.is_match(text)),
            waits_for_device: names::waits_for_device(text),
            function: names::function(text).map(Into::into),
            as_kernel,
            as_instruction: as_instruction(text, settings),
        }
    }
}

fn as_instruction(name: &str, settings: &Settings) -> Work {
    let matches = |flag: &Option<regex::Regex>| flag.as_ref().is_some_and(|pattern| pattern.is_match(name));
    let (collective, has_unknown_members) = match names::instruction(name) {
        Instruction::Nothing => return Work::Nothing,
        Instruction::Copies => return Work::Compute(Arc::new(KernelName::new(name, KernelKind::Copy))),
        _ if matches(&settings.not_collective_kernel) => {
            return Work::Compute(Arc::new(KernelName::new(name, KernelKind::Compute)));
        }
        Instruction::Computes if matches(&settings.collective_kernel) => (Collective::Other, false),
        Instruction::Computes => return Work::Compute(Arc::new(KernelName::new(name, KernelKind::Unknown))),
        Instruction::Collective(collective) => (collective, false),
        Instruction::Waits(collective) => (collective, true),
    };
    let name = name.to_owned();
    Work::Collective(Arc::new(Description {
        collective,
        has_unknown_members,
        name,
        runs: Runs::OnDevice,
        ..Description::default()
    }))
}
