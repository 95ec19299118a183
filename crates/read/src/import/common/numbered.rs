//! Gives one name to the regions that a program numbers as it goes, such as `output 80` and `output 90`.

use std::sync::Arc;

use foldhash::HashMap;
use hvd_model::ranks::RankTrace;
use hvd_model::ranks::host::Author;

use super::step_marks::stem;

/// Fewer are more likely parts of the program that have a number in their name.
const FEWEST_NUMBERED: usize = 3;

/// A name that comes again, as `stage1` does in each step, stays. So do the marks of steps, which tell their numbers.
pub fn fold(trace: &mut RankTrace) {
    // In only a step or two, any name may come just once. A slice has the names of its source.
    if trace.steps.len() < FEWEST_NUMBERED || trace.recordings.iter().any(|recording| recording.is_slice) {
        return;
    }

    let mut places: HashMap<&str, Option<usize>> = HashMap::default();
    for (place, span) in trace.host.spans.iter().enumerate() {
        if span.kind.author == Author::Region && span.name.bytes().any(|byte| byte.is_ascii_digit()) {
            places.entry(&span.name).and_modify(|only| *only = None).or_insert(Some(place));
        }
    }

    let mut by_stem: HashMap<&str, Vec<usize>> = HashMap::default();
    for (name, place) in places {
        by_stem.entry(stem(name)).or_default().extend(place);
    }
    by_stem.retain(|&stem, _| Some(stem) != trace.step_name.as_deref());

    // Where the last number alone does not repeat a name, as in `steps 80 to 90`, all go.
    let mut folded: HashMap<Arc<str>, Vec<usize>> = HashMap::default();
    for (stem, places) in by_stem {
        let is_series = places.len() >= FEWEST_NUMBERED;
        for place in places {
            let name = if is_series { stem.into() } else { without_numbers(&trace.host.spans[place].name).into() };
            folded.entry(name).or_default().push(place);
        }
    }

    for (name, places) in folded.into_iter().filter(|(_, places)| places.len() >= FEWEST_NUMBERED) {
        for place in places {
            trace.host.spans[place].name = Arc::clone(&name);
        }
    }
}

fn without_numbers(name: &str) -> String {
    let mut letters: Vec<char> =
        name.chars().map(|letter| if letter.is_ascii_digit() { '#' } else { letter }).collect();
    letters.dedup_by(|next, last| *next == '#' && *last == '#');
    letters.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use hvd_model::ranks::StepSpan;
    use hvd_model::ranks::host::{HostSpan, Purpose, SpanKind};

    use super::*;

    fn folded(steps: usize, names: &[&str]) -> Vec<String> {
        let kind = SpanKind::new(Author::Region, Purpose::Unknown);
        let mut trace = RankTrace {
            step_name: Some("step".into()),
            steps: vec![StepSpan::new(None, 0, 1); steps],
            ..RankTrace::default()
        };
        trace.host.spans.extend(names.iter().map(|&name| HostSpan { start: 0, end: 1, name: name.into(), kind }));
        fold(&mut trace);
        trace.host.spans.iter().map(|span| span.name.to_string()).collect()
    }

    #[test]
    fn a_counter_in_a_name_is_left_out() {
        assert_eq!(folded(3, &["d2h 8", "d2h 9", "d2h 10"]), ["d2h"; 3]);
        assert_eq!(folded(3, &["rows 0 to 9", "rows 10 to 19", "rows 20 to 29"]), ["rows # to #"; 3]);
    }

    #[test]
    fn names_that_recur_or_mark_steps_stay() {
        for names in [&["rk1", "rk2", "rk3", "rk1", "rk2", "rk3"][..], &["step 1", "step 2", "step 3"], &["a1", "a2"]] {
            assert_eq!(folded(3, names), names);
        }
        assert_eq!(folded(1, &["rk1", "rk2", "rk3"]), ["rk1", "rk2", "rk3"]);
    }
}
