//! Cuts a stream into chunks of whole events, or of one size.

use std::io::{self, Read};

use hvd_model::limits;

use super::boundary;
use crate::input::Content;

/// Small enough for the text and what is decoded from it to stay in a core's cache.
pub const CHUNK_BYTES: usize = 512 << 10;
/// AMD processors copy at half speed if the target lies up to 32 bytes further into its page than
/// the source. Large allocations and whole reads both start near a page's beginning.
const HEADROOM: usize = 256;
/// Where text is cut because no event is that long, this much moves on, since the next may just be starting.
const KEPT_TAIL: usize = 512;

#[derive(Default)]
pub struct Chunk {
    /// Never shrunk, so that it is not zeroed again for each read.
    buffer: Vec<u8>,
    length: usize,
    pub index: u64,
    /// Of its first byte in the decompressed input.
    pub offset: u64,
    pub ends_file: bool,
    /// It ends the last file.
    pub is_last: bool,
    /// It starts a file that goes on from another.
    pub seam: Option<Seam>,
}

/// How a file meets the one before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Seam {
    /// Nothing is known to be missing.
    Whole,
    /// The one before is cut short.
    EndMissing,
    /// There should be another file between them.
    PieceMissing,
}

impl Chunk {
    pub fn text(&self) -> &[u8] {
        &self.buffer[HEADROOM..][..self.length]
    }
}

pub struct Chunks<R = Content> {
    pub reader: R,
    size: usize,
    keeps_events_whole: bool,
    /// The beginning of the next chunk, read with the last.
    rest: Vec<u8>,
    index: u64,
    offset: u64,
    ended: bool,
}

impl Chunks {
    pub fn archive_was_cut(&self) -> bool {
        self.reader.was_cut()
    }
}

impl<R: Read> Chunks<R> {
    pub fn new(reader: R, size: usize) -> Self {
        Self {
            reader,
            size: size.max(1),
            keeps_events_whole: true,
            rest: Vec::new(),
            index: 0,
            offset: 0,
            ended: false,
        }
    }

    /// For text that has no events.
    pub fn cut_anywhere(reader: R, size: usize) -> Self {
        Self { keeps_events_whole: false, ..Self::new(reader, size) }
    }

    /// Refills `chunk`; false when there is no more.
    pub fn next(&mut self, chunk: &mut Chunk) -> io::Result<bool> {
        if self.ended {
            return Ok(false);
        }
        chunk.length = self.read_whole_events(&mut chunk.buffer)?;
        chunk.index = self.index;
        chunk.offset = self.offset;
        chunk.ends_file = self.ended;
        chunk.is_last = self.ended;

        self.index += 1;
        self.offset += chunk.length as u64;
        Ok(true)
    }

    /// Reads until an event is seen to start, and returns the length before that start.
    fn read_whole_events(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        let mut filled = self.rest.len();
        let mut wanted = filled + self.size;
        let mut searched = 0;

        let cut = loop {
            if buffer.len() < HEADROOM + wanted {
                buffer.resize(HEADROOM + wanted, 0);
            }
            let text = &mut buffer[HEADROOM..];
            text[..self.rest.len()].copy_from_slice(&self.rest);
            self.rest.clear();

            filled += self.fill(&mut text[filled..wanted])?;
            if self.ended || !self.keeps_events_whole {
                break filled;
            }
            if let Some(start) = boundary::last_start(&text[..filled], searched) {
                break start;
            }
            if filled > limits::EVENT_BYTES + 2 * KEPT_TAIL {
                break filled - KEPT_TAIL;
            }
            wanted = filled + filled.min(1 << 20);
            searched = filled;
        };

        self.rest.extend_from_slice(&buffer[HEADROOM..][cut..filled]);
        Ok(cut)
    }

    fn fill(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() && !self.ended {
            match self.reader.read(&mut buffer[filled..]) {
                Ok(0) => self.ended = true,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.ended = true;
                    return Err(error);
                }
            }
        }
        Ok(filled)
    }

    pub fn bytes_read(&self) -> u64 {
        self.offset
    }

    pub fn stop(&mut self) {
        self.ended = true;
    }

    /// The reader had ended, and has more now.
    pub fn resume(&mut self) {
        self.ended = false;
    }
}
