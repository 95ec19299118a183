//! Reads a slice that was written from the model.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use hvd_model::limits;
use hvd_model::ranks::host::{HostSpan, RuntimeCall, SpanKind};
use hvd_model::ranks::{
    Description, Enqueue, Kernel, KernelKind, KernelName, Operation, RankTrace, Recording, StepSpan,
};
use hvd_model::stats::intervals::Interval;
use memchr::memmem;

use super::content::{Content, File};
use super::recording;
use super::spans::{self, Meanings};
use crate::chrome::events::{self, Flaw};
use crate::chrome::plain::Event;
use crate::chrome::shape::Occurrence;
use crate::error::{Error, Result};
use crate::import::settings::Settings;
use crate::import::slice_format::{Launch, RANK_EVENT, RankRecord, Record, SOURCE_KEY};
use crate::input::Source;

pub fn is_slice(source: &Source) -> bool {
    const HEAD: usize = 256;
    source.head(HEAD).is_ok_and(|head| memmem::find(&head, format!("\"{SOURCE_KEY}\"").as_bytes()).is_some())
}

enum Item {
    Rank(RankRecord),
    Span { name: Arc<str>, time: Interval, record: Record },
}

#[derive(Default)]
struct Decoder(Meanings<Arc<str>>);

enum Kind {
    Rank,
    Span(Arc<str>),
    Other,
}

impl events::Decoder for Decoder {
    type Kind = (i64, Kind);
    type Output = Vec<(i64, Item)>;

    fn kind_of(&mut self, event: &Event) -> Self::Kind {
        let kind = match event.phase {
            b"M" if event.name == RANK_EVENT.as_bytes() => Kind::Rank,
            b"X" => {
                let name = self.0.place_of(event.name, |name| name.into());
                Kind::Span(Arc::clone(self.0.at(name)))
            }
            _ => Kind::Other,
        };
        (spans::id(event.pid), kind)
    }

    fn decode(
        &mut self,
        (pid, kind): &mut Self::Kind,
        event: &Occurrence,
        items: &mut Self::Output,
    ) -> std::result::Result<(), Flaw> {
        let item = match kind {
            Kind::Rank => Item::Rank(serde_json::from_slice(event.args).map_err(|_| Flaw::Torn)?),
            Kind::Span(name) => {
                let record = serde_json::from_slice(event.args).map_err(|_| Flaw::Torn)?;
                Item::Span { name: Arc::clone(name), time: spans::interval(event)?, record }
            }
            Kind::Other => return Ok(()),
        };
        items.push((*pid, item));
        Ok(())
    }
}

#[derive(Default)]
struct Ranks {
    traces: BTreeMap<i64, RankTrace>,
    kernels: HashMap<Arc<str>, Arc<KernelName>>,
    descriptions: HashSet<Arc<Description>>,
}

pub fn read(file: File, settings: &Settings) -> Result<Content> {
    let mut ranks = Ranks::default();
    let take = |_: &Decoder, items: &mut Vec<_>| items.drain(..).for_each(|(pid, item)| ranks.take(pid, item));
    let mut outline = settings.read_events(file.source, Decoder::default, take)?;
    if outline.is_open {
        outline.note_cut();
    }

    let recording = Recording { source: file.index, is_cut: outline.is_cut, is_slice: true, ..Recording::default() };
    let unfinished = ranks.traces.into_values().map(|trace| (trace, recording.clone())).collect();
    let traces = recording::finish_all(unfinished, 0, &mut outline.damage);
    if traces.is_empty() {
        return Err(Error::unusable(&file.source.name, "this slice holds no whole event"));
    }
    Ok(Content { traces, warnings: outline.damage.warnings() })
}

impl Ranks {
    fn take(&mut self, pid: i64, item: Item) {
        let trace = self.traces.entry(pid).or_default();
        let (name, time, record) = match item {
            Item::Rank(record) => return describe(trace, record),
            Item::Span { name, time, record } => (name, time, record),
        };

        let (start, end) = time;
        let launched = |launch: &Launch| {
            launch.earlier_ns.map(|earlier| start - earlier.clamp(-limits::TRACE_LENGTH, limits::TRACE_LENGTH))
        };
        match record {
            Record::Step { number } => trace.steps.push(StepSpan::new(number, start, end)),
            Record::Span { author, purpose } => {
                trace.host.spans.push(HostSpan { start, end, name, kind: SpanKind::new(author, purpose) })
            }
            Record::Busy => trace.host.busy.push(time),
            Record::Call { kind } => trace.host.calls.push(RuntimeCall { start, end, kind }),
            Record::Enqueue => trace.enqueues.push(Enqueue { start, end }),
            Record::Kernel { kind, blocks, launch } => {
                let shared =
                    self.kernels.entry(Arc::clone(&name)).or_insert_with(|| Arc::new(KernelName::new(&*name, kind)));
                let kernel = Kernel::new(time, Arc::clone(shared), launch.stream);
                let list = if matches!(kind, KernelKind::Copy | KernelKind::CopyToHost) {
                    &mut trace.copies
                } else {
                    &mut trace.kernels
                };
                list.push(Kernel { blocks, launched: launched(&launch), is_left_over: launch.is_left_over, ..kernel });
            }
            Record::Collective { about, launch } => {
                let description = about.into_description(name.to_string());
                let shared = self.descriptions.get(&description).cloned().unwrap_or_else(|| Arc::new(description));
                self.descriptions.insert(Arc::clone(&shared));
                let operation = Operation::new(time, shared, launch.stream);
                trace.operations.push(Operation {
                    launched: launched(&launch),
                    is_left_over: launch.is_left_over,
                    ..operation
                });
            }
        }
    }
}

fn describe(trace: &mut RankTrace, record: RankRecord) {
    trace.membership.rank = record.rank.filter(|&rank| rank < limits::RANKS);
    trace.membership.world_size = record.world_size.filter(|size| (1..=limits::RANKS).contains(size));
    trace.membership.host = record.host;
    trace.membership.groups = record.groups.into_iter().map(|(name, ranks)| (name, ranks.into())).collect();
    trace.setup.framework = record.framework;
    trace.setup.is_compiled = record.is_compiled;
    trace.setup.replays_graphs = record.replays_graphs;
    trace.setup.has_stacks = record.has_stacks;
    trace.step_name = record.step_name.map(Into::into);
}
