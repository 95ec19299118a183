//! Picks what is kept of the host's events: long spans, input, and calls that may block.

use std::sync::Arc;

use foldhash::HashMap;
use hvd_model::ranks::host::{Author, CallKind, HostSpan, Purpose, RuntimeCall, SHORTEST_SPAN, SpanKind};
use hvd_model::stats::intervals::Interval;

use super::meaning;
use crate::chrome::plain::Event;
use crate::chrome::{members, number};
use crate::import::pytorch::events::Events;
use crate::import::runtime;

const LONGEST_NAME: usize = 240;

/// What the spans of one name and thread have in common.
pub struct HostKind {
    pub thread: i64,
    is_operator: bool,
    /// These recur once in a step, which tells of its length however short they are.
    marks_step: bool,
    category: Category,
    /// Worked out when the first is kept, since most never are.
    meaning: Option<(Arc<str>, SpanKind)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Category {
    Frame,
    By(Author),
    Other,
}

/// A span's name, and what it means on a Python frame and on any other span.
struct Name {
    text: Arc<str>,
    as_frame: SpanKind,
    purpose: Purpose,
}

#[derive(Default)]
pub struct HostPicker {
    names: HashMap<Box<[u8]>, Name>,
}

impl HostKind {
    pub fn of(event: &Event) -> Self {
        let category = if event.is("python_function") {
            Category::Frame
        } else if event.is("user_annotation") {
            Category::By(Author::Region)
        } else if event.is("cpu_op") || event.is("operator") || event.is_runtime_call() {
            Category::By(Author::Operator)
        } else {
            Category::Other
        };
        Self {
            thread: number::integer(event.tid).unwrap_or(0),
            is_operator: event.name.starts_with(b"aten::"),
            marks_step: event.name.starts_with(b"enumerate(Data") || event.name.starts_with(b"Optimizer.step#"),
            category,
            meaning: None,
        }
    }

    #[inline]
    pub fn call(&self, (start, end): Interval, kind: CallKind, events: &mut Events) {
        if runtime::may_have_waited(kind, end - start) {
            events.calls.push((self.thread, RuntimeCall { start, end, kind }));
        }
    }

    #[inline]
    fn extend_busy(&self, (start, end): Interval, events: &mut Events) {
        match events.busy.last_mut() {
            Some((thread, (first, last)))
                if *thread == self.thread && start >= *first && start.saturating_sub(*last) < SHORTEST_SPAN =>
            {
                *last = end.max(*last);
            }
            _ => events.busy.push((self.thread, (start, end))),
        }
    }
}

impl HostPicker {
    #[inline(always)]
    pub fn span(&mut self, kind: &mut HostKind, object: &[u8], time: Interval, events: &mut Events) {
        let (start, end) = time;
        if kind.is_operator {
            kind.extend_busy(time, events);
        }
        if (end - start >= SHORTEST_SPAN || kind.marks_step) && kind.category != Category::Other {
            let category = kind.category;
            let (name, meaning) = kind.meaning.get_or_insert_with(|| self.meaning(Event::of(object).name, category));
            events.spans.push((kind.thread, HostSpan { start, end, name: Arc::clone(name), kind: *meaning }));
        }
    }

    fn meaning(&mut self, name: &[u8], category: Category) -> (Arc<str>, SpanKind) {
        let name = &name[..name.len().min(LONGEST_NAME)];
        let name = self.names.entry(name.into()).or_insert_with(|| {
            let text: Arc<str> = members::readable(name).into();
            let as_frame = SpanKind::new(meaning::author_of_frame(&text), meaning::purpose(&text));
            Name { as_frame, purpose: meaning::purpose_of_region(&text), text }
        });
        let kind = match category {
            Category::By(author) => SpanKind::new(author, name.purpose),
            _ => name.as_frame,
        };
        (Arc::clone(&name.text), kind)
    }
}
