//! Unions of intervals.

use super::cursor::Cursor;

/// Start and end.
pub type Interval = (i64, i64);

/// What an interval adds to a union that so far ends at `reach`. Starts must not decrease.
#[inline]
pub fn extend(reach: &mut i64, (start, end): Interval) -> i64 {
    let added = (end - start.max(*reach)).max(0);
    *reach = end.max(*reach);
    added
}

/// The shortest interval that holds both.
pub fn hull((start, end): Interval, (other_start, other_end): Interval) -> Interval {
    (start.min(other_start), end.max(other_end))
}

/// Replaces `merged` with the disjoint union of intervals given in order of start.
pub fn merge_into(merged: &mut Vec<Interval>, sorted: impl Iterator<Item = Interval>) {
    merged.clear();
    for (start, end) in sorted {
        match merged.last_mut() {
            Some(last) if start <= last.1 => last.1 = last.1.max(end),
            _ => merged.push((start, end)),
        }
    }
}

/// The disjoint union of intervals in any order.
pub fn union(intervals: impl IntoIterator<Item = Interval>) -> Vec<Interval> {
    let mut merged: Vec<Interval> = intervals.into_iter().collect();
    // They mostly come in a few sorted runs, which only the stable sort makes use of.
    merged.sort_by_key(|&(start, _)| start);
    merged.dedup_by(|next, last| {
        let touches = next.0 <= last.1;
        if touches {
            last.1 = last.1.max(next.1);
        }
        touches
    });
    merged
}

pub fn length(disjoint: &[Interval]) -> i64 {
    disjoint.iter().map(|(start, end)| end - start).sum()
}

pub fn wall(intervals: impl IntoIterator<Item = Interval>) -> i64 {
    length(&union(intervals))
}

/// The time that two disjoint unions share.
pub fn overlap(few: &[Interval], many: &[Interval]) -> i64 {
    let mut cursor = Cursor::default();
    let shared = |&(start, end): &Interval| -> i64 {
        let first = cursor.partition_point(many, |other| other.1 <= start);
        let touching = many[first..].iter().take_while(|other| other.0 < end);
        touching.map(|other| other.1.min(end) - other.0.max(start)).sum()
    };
    few.iter().map(shared).sum()
}

/// What the holes leave of the stretches. Both lists are disjoint and in order.
pub fn without(stretches: &[Interval], holes: &[Interval]) -> Vec<Interval> {
    let mut left = Vec::with_capacity(stretches.len());
    for &(mut start, end) in stretches {
        let later = &holes[holes.partition_point(|&(_, hole_end)| hole_end <= start)..];
        for &(hole_start, hole_end) in later.iter().take_while(|&&(hole_start, _)| hole_start < end) {
            if start < hole_start {
                left.push((start, hole_start));
            }
            start = hole_end;
        }
        if start <= end {
            left.push((start, end));
        }
    }
    left
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_and_touching_intervals_count_once() {
        assert_eq!(union([(5, 6), (0, 10), (10, 12), (20, 21)]), [(0, 12), (20, 21)]);
        assert_eq!(overlap(&[(0, 12), (20, 21)], &[(3, 4), (11, 30)]), 1 + 1 + 1);
    }
}
