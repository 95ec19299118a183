//! Finds what the host said of a collective when it launched the kernel.

use std::sync::Arc;

use hvd_model::Nanos;
use hvd_model::labels::Collective;
use hvd_model::ranks::Description;

use crate::import::pytorch::collect::Descriptions;
use crate::import::pytorch::events::{Annotation, Launch};

/// The annotations around a launch are among the last few that began before it.
const NESTED_ANNOTATIONS: usize = 4;
/// An exchange with every rank of a large group.
const LARGEST_BATCH: usize = 4096;

pub struct Caller {
    pub description: Arc<Description>,
    pub start: Nanos,
    pub sequence: Option<i64>,
}

/// The annotations of a rank, by thread and then by start.
pub struct Callers<'a> {
    pub annotations: &'a [Annotation],
    /// The thread and time of each communication kernel's launch, in order.
    pub launches: Vec<(i64, Nanos)>,
}

impl Callers<'_> {
    /// The kernel's description, completed by its caller's.
    pub fn complete(&self, kernel: &Arc<Description>, launch: &Launch, shared: &mut Descriptions) -> Option<Caller> {
        let begun = self.annotations.partition_point(|span| (span.thread, span.start) <= (launch.thread, launch.time));
        let nearby = self.annotations[..begun].iter().rev().take(NESTED_ANNOTATIONS);
        let around = nearby.filter(|span| span.thread == launch.thread && span.end >= launch.time);
        let best = around.clone().max_by_key(|span| span.description.group_size.is_some());

        let is_complete = !kernel.messages.is_empty() || kernel.collective.waits_for_all();
        if kernel.is_named_by_caller && is_complete {
            return best.map(|best| Caller {
                description: Arc::clone(kernel),
                start: best.start,
                sequence: best.sequence,
            });
        }

        let mut description = match best {
            Some(best) if !kernel.is_named_by_caller => kernel.launched_by(&best.description),
            _ => Description::clone(kernel),
        };
        let mut start = best.map(|best| best.start);

        if description.collective.is_point_to_point() && description.messages.is_empty() {
            let messages = around.map(|span| &span.description.messages).find(|messages| !messages.is_empty());
            description.messages = messages.cloned().unwrap_or_default();
        } else if matches!(description.collective, Collective::SendRecv | Collective::Other) {
            let batch = self.batch(begun, launch);
            if let Some(first) = batch.first() {
                description = kernel.of_batch(batch.iter().map(|span| &*span.description));
                start = Some(start.map_or(first.start, |start| start.min(first.start)));
            }
        }
        Some(Caller {
            start: start?,
            description: shared.intern(description),
            sequence: best.and_then(|best| best.sequence),
        })
    }

    /// The sends and receives that were recorded since the thread's last kernel, and had none of their own.
    fn batch(&self, begun: usize, launch: &Launch) -> Vec<&Annotation> {
        let earlier = self.launches.partition_point(|&other| other < (launch.thread, launch.time));
        let since = self.launches[..earlier].last().copied().unwrap_or((launch.thread, Nanos::MIN));

        let spans = self.annotations[..begun].iter().rev().take(LARGEST_BATCH);
        let spans = spans.take_while(|span| span.thread == launch.thread && (span.thread, span.start) > since);
        let mut batch: Vec<&Annotation> = spans.filter(|span| !span.description.messages.is_empty()).collect();
        batch.reverse();

        // Some versions give each message both a record and a span.
        if batch.iter().any(|span| span.description.name.is_empty()) {
            batch.retain(|span| span.description.name.is_empty());
        }
        batch
    }
}
