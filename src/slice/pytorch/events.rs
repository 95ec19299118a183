//! Walks the events of one file, and tells whose they are.

use foldhash::HashMap;
use hvd_analysis::ranks::MatchedRank;
use hvd_model::Nanos;
use hvd_model::ranks::Recording;
use hvd_read::chrome::chunks::Chunk;
use hvd_read::chrome::framing::{self, Piece};
use hvd_read::chrome::{boundary, number, plain};
use hvd_read::error::{Error, Result};
use hvd_read::import::Settings;
use hvd_read::import::pytorch::PIDS_PER_RANK;
use hvd_read::input::Source;

pub struct Event<'a> {
    pub head: plain::Event<'a>,
    /// All its text.
    pub object: &'a [u8],
}

impl Event<'_> {
    /// On its rank's clock.
    pub fn start(&self, recording: &Recording) -> Option<Nanos> {
        let written = number::nanos(self.head.time).ok()?;
        Some(written.saturating_sub(recording.first_timestamp).saturating_add(recording.start))
    }

    pub fn is_metadata(&self) -> bool {
        self.head.phase == b"M"
    }
}

/// Gives each event with the index of its part. `parts` are those that the file holds.
pub fn each_event(
    source: &Source,
    settings: &Settings,
    parts: &[Part],
    mut visit: impl FnMut(usize, &Event) -> Result<()>,
) -> Result<()> {
    let slots = parts.iter().enumerate().filter_map(|(index, part)| Some((i64::from(part.recording.slot?), index)));
    let part_by_slot: HashMap<i64, usize> = slots.collect();

    let mut chunks = settings.chunks(source)?;
    let mut chunk = Chunk::default();
    while chunks.next(&mut chunk).map_err(|error| Error::read(&source.name, error))? {
        for object in objects(chunk.text()) {
            let head = plain::Event::of(object);
            let part = if part_by_slot.is_empty() {
                Some(0)
            } else {
                number::integer(head.pid).and_then(|pid| part_by_slot.get(&(pid / PIDS_PER_RANK)).copied())
            };
            if let Some(part) = part.filter(|_| !head.phase.is_empty()) {
                visit(part, &Event { head, object })?;
            }
        }
    }
    Ok(())
}

fn objects(text: &[u8]) -> Vec<&[u8]> {
    let mut objects = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let end = boundary::next_start(text, at);
        match framing::sole_object(&text[at..end]) {
            Some(object) => objects.push(object),
            None => framing::take_apart(&text[at..end], false, |_, piece| {
                if let Piece::Object(object) = piece {
                    objects.push(object);
                }
            }),
        }
        at = end;
    }
    objects
}

/// One rank's events from one profiling cycle.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub(super) rank: &'a MatchedRank,
    pub(super) recording: &'a Recording,
    /// Its place in the slice, if that merges several.
    pub(super) slot: Option<usize>,
}
