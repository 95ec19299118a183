//! Finds the waiting in MPI's calls on files. The rest of their time is I/O, and the rank's own.
//!
//! The trace does not say who shares a file. But ranks that wait for each other leave a call together,
//! however differently long they were in it, while one with a slow disk leaves late.

use std::collections::BTreeMap;
use std::sync::Arc;

use hvd_model::Nanos;
use hvd_model::ranks::host::Author;
use hvd_model::ranks::{Operation, RankTrace};
use hvd_model::stats::intervals::Interval;

use super::calls::{self, Call, Details};

/// The traces must be on about one clock.
pub fn add(traces: &mut [RankTrace]) {
    let mut by_name: BTreeMap<Arc<str>, Vec<Vec<Interval>>> = BTreeMap::new();
    for (rank, trace) in traces.iter().enumerate() {
        let of_libraries = trace.host.spans.iter().filter(|span| span.kind.author == Author::Library);
        for span in of_libraries.filter(|span| span.name.starts_with("MPI_File_")) {
            let calls = by_name.entry(Arc::clone(&span.name)).or_insert_with(|| vec![Vec::new(); traces.len()]);
            calls[rank].push((span.start, span.end));
        }
    }
    by_name.retain(|name, _| calls::of(name).is_some_and(|(call, _)| call == Call::Io));
    if by_name.is_empty() || traces.len() < 2 {
        return;
    }

    for (name, calls) in by_name {
        let Some(description) = Call::Io.describe(&name, Details::default()).map(Arc::new) else { continue };
        for call in 0..calls.iter().map(Vec::len).min().unwrap_or(0) {
            let lengths = calls.iter().map(|own| own[call].1 - own[call].0);
            let ends = calls.iter().zip(&*traces).map(|(own, trace)| own[call].1.saturating_add(trace.origin));
            let end_together = spread(ends) <= spread(lengths.clone()) / 2;
            let shortest = lengths.min().unwrap_or(0);

            for (trace, own) in traces.iter_mut().zip(&calls) {
                let (start, end) = own[call];
                let wait = (start, if end_together { end - shortest } else { start });
                trace.operations.push(Operation::new(wait, Arc::clone(&description), 0));
            }
        }
    }
    for trace in traces {
        trace.operations.sort_by_key(|operation| operation.start);
    }
}

fn spread(times: impl Iterator<Item = Nanos> + Clone) -> Nanos {
    times.clone().max().unwrap_or(0).saturating_sub(times.min().unwrap_or(0))
}
