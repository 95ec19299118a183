//! Steps, from the `ProfilerStep` marks.

use std::collections::BTreeMap;

use super::{bytes_of, slab_of};
use crate::analysis::Wanted;
use crate::analysis::steps::{Step, Steps};
use crate::import::pytorch::{Operation, RankTrace};
use crate::model::Nanos;
use crate::model::names::Names;
use crate::model::selection::Selection;
use crate::model::split::{Part, Split};
use crate::stats::add_known;

/// Each step as the mean over the ranks that recorded it.
pub fn of(ranks: &[RankTrace], selection: &Selection, wanted: Wanted, names: &mut Names) -> Steps {
    let mut sums: BTreeMap<(u32, u64), (Step, Nanos)> = BTreeMap::new();
    for rank in ranks.iter().filter(|_| wanted.steps) {
        let mut by_step: BTreeMap<Option<u64>, Vec<&Operation>> = BTreeMap::new();
        rank.operations.iter().for_each(|operation| by_step.entry(operation.step).or_default().push(operation));
        // A profiler that is started anew counts its steps anew.
        let (mut round, mut last) = (0, None);
        for span in &rank.steps {
            round += u32::from(last.replace(span.number) >= Some(span.number));
            let in_window =
                span.start + rank.shift >= selection.window.from && span.end + rank.shift <= selection.window.to;
            if !in_window || selection.steps.is_some_and(|range| !range.holds(span.number)) {
                continue;
            }
            let is_own = |op: &&Operation| (span.start..=span.end).contains(&op.launched.unwrap_or(op.start));
            let slab =
                slab_of(rank, by_step.get(&Some(span.number)).into_iter().flatten().copied().filter(is_own), names);
            let new = Step { number: span.number, start: Nanos::MAX, ..Step::default() };
            let (step, count) = sums.entry((round, span.number)).or_insert((new, 0));
            step.start = step.start.min(span.start + rank.shift);
            step.duration = step.duration.saturating_add(span.end - span.start);
            step.split += Split::of(&slab.segments);
            add_known(&mut step.bytes, bytes_of(&slab));
            *count += 1;
        }
    }
    let mut steps = Steps::new(wanted);
    for (mut step, count) in sums.into_values() {
        Part::ALL.into_iter().for_each(|part| step.split[part] /= count);
        let (duration, bytes) = (step.duration / count, step.bytes.map(|bytes| bytes / count as u64));
        steps.add(Step { duration, bytes, split: step.split.filled_to(duration), ..step });
    }
    steps
}
