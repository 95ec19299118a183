//! Gathers a file's events thread by thread, and pairs each beginning with its end.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use hvd_model::Nanos;
use hvd_model::ranks::RankTrace;
use hvd_model::ranks::host::{Author, HostSpan, SHORTEST_SPAN};
use hvd_model::stats::add_known;
use hvd_model::stats::intervals::Interval;

use super::calls::{Call, Details};
use super::decode::{Item, Name, What};
use super::spans::Descriptions;
use crate::import::common::spans::Meanings;

/// An end is sought among this many of the open spans.
const DEEPEST_SEARCH: usize = 64;

struct Open {
    name: Name,
    start: Nanos,
    bytes: Option<u64>,
}

#[derive(Default)]
pub struct Thread {
    pub pid: i64,
    pub tid: i64,
    pub trace: RankTrace,
    /// Of any function of MPI's.
    pub calls: u64,
    open: Vec<Open>,
    /// The last that it did was to ask whether an exchange is done. To sleep now is to go on waiting.
    is_polling: bool,
}

#[derive(Default)]
pub struct Process {
    pub name: Option<Box<str>>,
    pub host: Option<Box<str>>,
}

#[derive(Default)]
pub struct Threads {
    pub list: Vec<Thread>,
    pub processes: BTreeMap<i64, Process>,
    /// Spans whose end is missing, though later spans have theirs.
    pub lost_ends: u64,
    places: HashMap<(i64, i64), usize>,
    last: usize,
    descriptions: Descriptions,
    /// How many more of the user's short spans are kept. Past that, all of them count towards the span around them.
    room_for_short: usize,
}

impl Threads {
    pub fn new(room_for_short: usize) -> Self {
        Self { room_for_short, ..Self::default() }
    }

    pub fn has_open_spans(&self) -> bool {
        self.list.iter().any(|thread| !thread.open.is_empty())
    }

    #[inline]
    pub fn take(&mut self, names: &Meanings<Name>, Item { pid, tid, what }: Item) {
        match what {
            What::Whole { name, start, end } => {
                self.turn_to(pid, tid);
                self.add(names.at(name), (start, end), None);
            }
            What::Begin { name, time } => {
                let name = names.at(name);
                let thread = self.turn_to(pid, tid);
                thread.is_polling &= name.sleeps;
                thread.open.push(Open { name: name.clone(), start: time, bytes: None });
            }
            What::End { name, time } => {
                self.turn_to(pid, tid);
                self.end(name.map(|name| names.at(name)), time);
            }
            What::Bytes(bytes) => {
                let mut open = self.turn_to(pid, tid).open.iter_mut().rev().take(DEEPEST_SEARCH);
                if let Some(call) = open.find(|open| open.name.call.is_some()) {
                    add_known(&mut call.bytes, Some(bytes));
                }
            }
            What::Host(host) => self.processes.entry(pid).or_default().host = Some(host),
            What::ProcessName(name) => self.processes.entry(pid).or_default().name = Some(name),
        }
    }

    #[inline]
    fn turn_to(&mut self, pid: i64, tid: i64) -> &mut Thread {
        if self.list.get(self.last).is_none_or(|last| (last.pid, last.tid) != (pid, tid)) {
            self.last = *self.places.entry((pid, tid)).or_insert_with(|| {
                self.list.push(Thread { pid, tid, ..Thread::default() });
                self.list.len() - 1
            });
        }
        &mut self.list[self.last]
    }

    /// An end without a beginning is normal where tracing was switched on inside a function.
    #[inline]
    fn end(&mut self, name: Option<&Name>, time: Nanos) {
        let open = &mut self.list[self.last].open;
        let mut innermost = open.iter().rev().take(DEEPEST_SEARCH);
        let Some(unended) = innermost.position(|open| name.is_none_or(|name| name.text == open.name.text)) else {
            return;
        };

        self.lost_ends += unended as u64;
        open.truncate(open.len() - unended);
        if let Some(Open { name, start, bytes }) = open.pop() {
            self.add(&name, (start, time.max(start)), bytes);
        }
    }

    #[inline]
    fn add(&mut self, name: &Name, time: Interval, bytes: Option<u64>) {
        let (start, end) = time;
        let thread = &mut self.list[self.last];
        let was_polling = std::mem::replace(&mut thread.is_polling, name.call == Some(Call::Poll));
        if let Some(poll) = thread.trace.operations.last_mut().filter(|_| was_polling && name.sleeps) {
            poll.end = end.max(poll.end);
            return;
        }
        if let Some(call) = name.call {
            thread.calls += 1;
            self.descriptions.add(&mut thread.trace, call, &name.text, time, Details { bytes, communicator: None });
            if !name.marks_step || matches!(call, Call::Io | Call::Other) {
                return;
            }
        }

        let is_kept = end.saturating_sub(start) >= SHORTEST_SPAN || name.marks_step || self.keeps_short(name);
        if is_kept {
            let span = HostSpan { start, end, name: Arc::clone(&name.text), kind: name.kind };
            // A span ends after the few inside it. Put before them, it leaves the sort nothing to do.
            let spans = &mut self.list[self.last].trace.host.spans;
            let is_inside = |inner: &&HostSpan| (inner.start, end) > (start, inner.end);
            let inside = spans.iter().rev().take(DEEPEST_SEARCH).take_while(is_inside).count();
            spans.insert(if inside < DEEPEST_SEARCH { spans.len() - inside } else { spans.len() }, span);
        }
    }

    #[inline]
    fn keeps_short(&mut self, name: &Name) -> bool {
        if self.room_for_short == 0 || !matches!(name.kind.author, Author::Region | Author::Function) {
            return false;
        }
        self.room_for_short -= 1;
        true
    }

    /// Keeping only the first of the short spans would make early steps look different from later ones.
    pub fn drop_short_spans_if_too_many(&mut self, marks_step: impl Fn(&str) -> bool) {
        if self.room_for_short > 0 {
            return;
        }
        for thread in &mut self.list {
            let spans = &mut thread.trace.host.spans;
            spans.retain(|span| span.end.saturating_sub(span.start) >= SHORTEST_SPAN || marks_step(&span.name));
        }
    }
}
