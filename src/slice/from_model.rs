//! Writes a slice from what was read of a job's ranks, whoever recorded them.
//!
//! Nothing else of the files gets into it: no environment, no source code, no command line.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hvd_analysis::ranks::MatchedRank;
use hvd_model::ranks::{Kernel, RankTrace, Runs};
use hvd_model::stats::intervals::Interval;
use hvd_model::{Nanos, units};
use hvd_read::error::Result;
use hvd_read::import::slice_format::{
    CollectiveRecord, Launch, RANK_EVENT, RankRecord, Record, SOURCE_KEY, VERSION, VERSION_KEY,
};
use hvd_read::import::{RanksReader, Settings};
use hvd_read::input::{Format, Job};
use serde_json::json;

use super::ranks::Plan;
use super::ranks::budget::Receiver;
use super::ranks::wanted::{Place, Wanted};
use super::shared::{Options, Outcome, Put, quoted};

pub fn write(
    job: &Job,
    format: Format,
    read: RanksReader,
    settings: &Settings,
    options: Options,
    put: Put,
) -> Result<Outcome> {
    let plan = Plan::of(job, read, settings, options)?;
    let header = format!(
        r#"{{"{SOURCE_KEY}": "{}", "{VERSION_KEY}": {VERSION}, "displayTimeUnit": "ms", "traceEvents": ["#,
        format.key()
    );
    plan.write(job, &header, put, |receiver| {
        for (pid, rank) in plan.matched.ranks.iter().enumerate() {
            settings.monitor.check()?;
            let mut writer = Writer { pid, rank, wanted: &plan.wanted, receiver, tracks: BTreeMap::new(), threads: 0 };
            writer.describe_rank()?;
            writer.add_host()?;
            writer.add_device()?;
        }
        Ok(())
    })
}

/// A viewer's row, or several where its spans do not nest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Track {
    Steps,
    Host,
    Waits,
    Busy,
    Workers,
    Stream(u32),
}

/// One row of a track, with the ends of the spans that are open in it.
struct Lane {
    tid: usize,
    open: Vec<Nanos>,
}

struct Span<'a> {
    track: Track,
    name: &'a str,
    time: Interval,
    place: Place,
    record: Record,
}

struct Writer<'a> {
    pid: usize,
    rank: &'a MatchedRank,
    wanted: &'a Wanted,
    receiver: &'a mut dyn Receiver,
    tracks: BTreeMap<Track, Vec<Lane>>,
    threads: usize,
}

impl<'a> Writer<'a> {
    fn describe_rank(&mut self) -> Result<()> {
        let RankTrace { membership, setup, step_name, .. } = &self.rank.trace;
        let record = RankRecord {
            rank: membership.rank,
            world_size: membership.world_size,
            host: membership.host.clone(),
            groups: membership.groups.iter().map(|(name, ranks)| (name.clone(), ranks.to_vec())).collect(),
            framework: setup.framework,
            is_compiled: setup.is_compiled,
            replays_graphs: setup.replays_graphs,
            has_stacks: setup.has_stacks,
            step_name: step_name.as_deref().map(str::to_owned),
        };
        let name = membership.rank.map_or("rank ?".to_owned(), |rank| format!("rank {rank}"));
        self.put_metadata(RANK_EVENT, 0, json!(record))?;
        self.put_metadata("process_name", 0, json!({"name": name}))?;
        self.put_metadata("process_sort_index", 0, json!({"sort_index": self.pid}))
    }

    fn put_metadata(&mut self, name: &str, tid: usize, args: serde_json::Value) -> Result<()> {
        let event = json!({"ph": "M", "name": name, "pid": self.pid, "tid": tid, "args": args});
        self.receiver.take(Place::Everywhere, &event.to_string())
    }

    /// Nothing for what does not stay. Work belongs to the step in which it was `issued`.
    fn place(&self, (start, end): Interval, issued: Option<Nanos>) -> Option<Place> {
        let time = self.wanted.taken_at((start + self.rank.shift, end + self.rank.shift)).max(0);
        let step = self.rank.trace.step_number(issued);
        let place = Place::At { step, time };
        (self.wanted.holds(time, step) && self.receiver.wants(place)).then_some(place)
    }

    fn on_host(&self, track: Track, name: &'a str, time: Interval, record: Record) -> Option<Span<'a>> {
        Some(Span { track, name, time, place: self.place(time, Some(time.0))?, record })
    }

    fn add_host(&mut self) -> Result<()> {
        let trace = &self.rank.trace;
        let names: Vec<String> = trace
            .steps
            .iter()
            .map(|step| step.number.map_or("step".to_owned(), |number| format!("step {number}")))
            .collect();
        for (step, name) in trace.steps.iter().zip(&names) {
            // Part of a step would be read back as a whole one.
            let is_whole = step.end + self.rank.shift <= self.wanted.selection.window.to;
            if let Some(place) = self.place((step.start, step.start), Some(step.start)).filter(|_| is_whole) {
                let record = Record::Step { number: step.number };
                self.put(Span { track: Track::Steps, name, time: (step.start, step.end), place, record })?;
            }
        }

        let mut spans = Vec::new();
        spans.extend(trace.host.spans.iter().filter_map(|span| {
            let record = Record::Span { author: span.kind.author, purpose: span.kind.purpose };
            self.on_host(Track::Host, &span.name, (span.start, span.end), record)
        }));
        spans.extend(trace.host.calls.iter().filter_map(|call| {
            self.on_host(
                Track::Waits,
                "may wait for the device",
                (call.start, call.end),
                Record::Call { kind: call.kind },
            )
        }));
        spans.extend(trace.enqueues.iter().filter_map(|enqueue| {
            self.on_host(Track::Host, "start of communication", (enqueue.start, enqueue.end), Record::Enqueue)
        }));
        spans.extend(
            trace.host.busy.iter().filter_map(|&time| self.on_host(Track::Busy, "operators", time, Record::Busy)),
        );
        spans.extend(self.collectives(true));
        self.put_all(spans)
    }

    fn add_device(&mut self) -> Result<()> {
        let trace = &self.rank.trace;
        let kernel = |kernel: &'a Kernel| {
            let time = (kernel.start, kernel.end);
            let launch = launch(kernel.stream, kernel.start, kernel.launched, kernel.is_left_over);
            Some(Span {
                track: Track::Stream(kernel.stream),
                name: &kernel.name.text,
                time,
                place: self.place(time, kernel.issued())?,
                record: Record::Kernel { kind: kernel.name.kind, blocks: kernel.blocks, launch },
            })
        };
        let spans = trace.kernels.iter().chain(&trace.copies).filter_map(kernel).chain(self.collectives(false));
        self.put_all(spans.collect())
    }

    fn collectives(&self, on_host: bool) -> impl Iterator<Item = Span<'a>> {
        let operations = self.rank.operations().filter(move |own| own.runs_on_host() == on_host);
        operations.filter_map(|own| {
            let place = self.wanted.place_of(self.rank, own).filter(|&place| self.receiver.wants(place))?;
            let about = &own.operation.description;
            let track = match about.runs {
                Runs::InCaller => Track::Host,
                Runs::OnWorker => Track::Workers,
                Runs::OnDevice => Track::Stream(own.stream),
            };
            let launch = launch(own.stream, own.start, own.launched, own.is_left_over);
            let record = Record::Collective { about: Box::new(CollectiveRecord::of(about)), launch };
            Some(Span { track, name: &about.name, time: own.time(), place, record })
        })
    }

    fn put_all(&mut self, mut spans: Vec<Span>) -> Result<()> {
        spans.sort_by_key(|span| (span.time.0, Reverse(span.time.1)));
        spans.into_iter().try_for_each(|span| self.put(span))
    }

    /// A track's spans must come in order of start.
    fn put(&mut self, Span { track, name, time: (start, end), place, record }: Span) -> Result<()> {
        let tid = self.lane(track, (start, end))?;
        let mut event = format!(r#"{{"ph": "X", "name": {}, "pid": {}, "tid": {tid}, "ts": "#, quoted(name), self.pid);
        units::push_micros(&mut event, start + self.rank.shift);
        event.push_str(r#", "dur": "#);
        units::push_micros(&mut event, end - start);
        event.extend([r#", "args": "#, &serde_json::to_string(&record).unwrap_or_default(), "}"]);
        self.receiver.take(place, &event)
    }

    /// The tid of the first lane in which the span nests.
    fn lane(&mut self, track: Track, (start, end): Interval) -> Result<usize> {
        let lanes = self.tracks.entry(track).or_default();
        for lane in lanes.iter_mut() {
            while lane.open.pop_if(|open| *open <= start).is_some() {}
            if lane.open.last().is_none_or(|&outer| end <= outer) {
                lane.open.push(end);
                return Ok(lane.tid);
            }
        }

        self.threads += 1;
        let tid = self.threads;
        lanes.push(Lane { tid, open: vec![end] });
        self.put_metadata("thread_name", tid, json!({"name": track.name()}))?;
        Ok(tid)
    }
}

impl Track {
    fn name(self) -> String {
        match self {
            Self::Steps => "steps".to_owned(),
            Self::Host => "host".to_owned(),
            Self::Waits => "host's calls that may wait".to_owned(),
            Self::Busy => "host's operators".to_owned(),
            Self::Workers => "collectives".to_owned(),
            Self::Stream(stream) => format!("stream {stream}"),
        }
    }
}

fn launch(stream: u32, start: Nanos, launched: Option<Nanos>, is_left_over: bool) -> Launch {
    Launch { stream, earlier_ns: launched.map(|launched| start - launched), is_left_over }
}
