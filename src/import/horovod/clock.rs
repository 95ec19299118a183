//! Puts events on a clock that starts at zero and never goes back.

use super::event::{Event, Kind, UNTIMED};
use crate::chrome::framing::Mark;
use crate::limits;
use crate::model::Nanos;
use crate::model::damage::{Damage, DamageLog};

/// How many events are looked at to tell a stray timestamp from a new start.
pub const LOOKAHEAD: usize = 16;

/// How many timestamps in a row can be stray.
const STRAYS: usize = 4;

pub struct Clock {
    pub now: Nanos,
    /// The timestamp, as written, that `now` stands for. The maximum until a run's first event.
    written: Nanos,
    /// The first event's timestamp as written.
    pub origin: Option<Nanos>,
}

impl Clock {
    pub fn new() -> Self {
        Self { now: 0, written: Nanos::MAX, origin: None }
    }

    /// The next event follows on from the last, whatever its timestamp.
    pub fn restart(&mut self) {
        self.written = Nanos::MAX;
    }

    /// Takes an event that lies between its neighbours, as nearly all do.
    #[inline(always)]
    pub fn advance(&mut self, time: Nanos, next: Nanos) -> bool {
        let now = self.now.saturating_add(time.saturating_sub(self.written));
        let ordinary = self.written <= time && time <= next && now <= limits::TRACE_LENGTH;
        if ordinary {
            (self.now, self.written) = (now, time);
        }
        ordinary
    }

    /// Takes the ordinary events at the start, at most `most`, and says how many they are.
    pub fn advance_over(&mut self, events: &[Event], most: usize) -> usize {
        if events[0].time < self.written {
            return 0;
        }
        let rising = events.windows(2).take(most + STRAYS).take_while(|pair| pair[0].time <= pair[1].time).count();
        // Before a step back, the last few may all be stray.
        let steps_back = rising < most + STRAYS && events.get(rising + 1).is_some_and(|next| next.time != UNTIMED);
        let rising = if steps_back { rising.saturating_sub(STRAYS - 1) } else { rising }.min(most);
        if rising > 0 && self.advance(events[rising - 1].time, Nanos::MAX) { rising } else { 0 }
    }

    /// Takes any other timed event, and says whether it can be used.
    #[cold]
    pub fn repair(&mut self, event: &Event, ahead: &[Event], is_quiet: bool, damage: &mut DamageLog) -> bool {
        let same_run = ahead.iter().take(LOOKAHEAD).take_while(|event| !starts_run(event));
        let ahead: Vec<Nanos> = same_run.map(|event| event.time).filter(|&time| time != UNTIMED).collect();
        let begins = matches!(event.kind, Kind::Begin | Kind::BeginUnknown);
        let all_before = |time: Nanos| !ahead.is_empty() && ahead.iter().take(3).all(|&next| next < time);
        if self.written == Nanos::MAX {
            let is_stray = all_before(event.time);
            if is_stray {
                damage.note(Damage::TimeBackwards, event.offset);
            }
            self.written = if is_stray { ahead[0] } else { event.time };
            self.origin.get_or_insert(self.written);
            return true;
        }
        let resumes = ahead.iter().copied().find(|&time| time >= self.written);
        let mut time = event.time;
        let is_stray = if time < self.written {
            let starts_over = is_quiet && begins && ahead.first().is_some_and(|&next| next < self.written);
            if starts_over || resumes.is_none() && !ahead.is_empty() {
                damage.note(Damage::TimeBackwards, event.offset);
                self.written = time;
                return true;
            }
            true
        } else {
            let others = ahead.iter().take(STRAYS - 1).take_while(|&&next| next >= time).count();
            let mut after = ahead[others..].iter().take(3 + 2 * others).peekable();
            after.peek().is_some_and(|&&next| next >= self.written)
                && after.all(|&next| next < time)
                && ahead.len() > 3 * others
        };
        if is_stray {
            damage.note(Damage::TimeBackwards, event.offset);
            // Either way its span gets the shortest length that the neighbours allow.
            time = ahead.iter().copied().filter(|&next| begins && next >= self.written).min().unwrap_or(self.written);
        }
        let usable = self.advance(time, Nanos::MAX);
        if !usable {
            damage.note(Damage::OverLimit, event.offset);
            if !all_before(time) && !ahead.is_empty() {
                // The clock leapt for good: carry on from the next event.
                self.restart();
            }
        }
        usable
    }
}

fn starts_run(event: &Event) -> bool {
    matches!(event.kind, Kind::Header | Kind::Mark(Mark::Open))
}
