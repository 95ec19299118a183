//! How much of an interval some others cover.

use std::cell::Cell;

use hvd_model::Nanos;
use hvd_model::stats::cursor::Cursor;
use hvd_model::stats::intervals::Interval;

/// Disjoint intervals in order, with running sums so that any span's part in them is found quickly.
pub struct Pieces {
    pub intervals: Vec<Interval>,
    sums: Vec<Nanos>,
    cursor: Cell<Cursor>,
}

impl Pieces {
    pub fn of(intervals: Vec<Interval>) -> Self {
        let mut sums = vec![0];
        for (start, end) in &intervals {
            sums.push(sums[sums.len() - 1] + end - start);
        }
        Self { intervals, sums, cursor: Cell::default() }
    }

    fn before(&self, time: Nanos) -> Nanos {
        let mut cursor = self.cursor.get();
        let begun = cursor.partition_point(&self.intervals, |&(start, _)| start < time);
        self.cursor.set(cursor);
        self.sums[begun] - self.intervals[..begun].last().map_or(0, |&(_, end)| (end - time).max(0))
    }

    pub fn shared_with(&self, other: &Self) -> Nanos {
        self.intervals.iter().map(|&interval| other.within(interval)).sum()
    }

    pub fn within(&self, (start, end): Interval) -> Nanos {
        self.before(end) - self.before(start)
    }
}
