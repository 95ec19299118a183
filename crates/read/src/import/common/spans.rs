//! The parts of a span, from an event of a Chrome trace.

use foldhash::HashMap;
use hvd_model::limits;
use hvd_model::stats::intervals::Interval;

use crate::chrome::number::BadNumber;
use crate::chrome::plain;
use crate::chrome::shape::Occurrence;

/// Template arguments can take kilobytes, and what tells names apart comes first.
pub const LONGEST_NAME: usize = 240;

/// The time of an event with a duration.
#[inline(always)]
pub fn interval(event: &Occurrence) -> Result<Interval, BadNumber> {
    let start = event.time?;
    let duration = event.duration?;
    if duration > limits::TRACE_LENGTH / 2 {
        return Err(BadNumber::TooLarge);
    }
    Ok((start, start + duration.max(0)))
}

/// A pid or a tid as a number. One that is a word gets a number that is as good as unique.
#[inline]
pub fn id(text: &[u8]) -> i64 {
    text.iter().fold(0, |id: i64, &byte| match byte {
        b'0'..=b'9' => id.wrapping_mul(10).wrapping_add(i64::from(byte - b'0')),
        _ => id.wrapping_mul(1_000_003).wrapping_add(i64::from(byte)),
    })
}

pub fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(LONGEST_NAME)]
}

/// What each distinct name means, worked out once.
pub struct Meanings<T> {
    places: HashMap<Box<[u8]>, u32>,
    list: Vec<T>,
}

impl<T> Default for Meanings<T> {
    fn default() -> Self {
        Self { places: HashMap::default(), list: Vec::new() }
    }
}

impl<T> Meanings<T> {
    #[inline]
    pub fn place_of(&mut self, name: &[u8], meaning: impl FnOnce(&str) -> T) -> u32 {
        if let Some(&place) = self.places.get(name) {
            return place;
        }
        let place = self.list.len() as u32;
        self.list.push(meaning(&plain::text(name)));
        self.places.insert(name.into(), place);
        place
    }

    pub fn at(&self, place: u32) -> &T {
        &self.list[place as usize]
    }
}
