//! Cuts a stream into chunks of whole events.

use std::io::{self, Read};

use super::boundary;
use crate::input::Content;
use crate::limits;

/// Small enough for the text and what is decoded from it to stay in a core's cache.
pub const CHUNK_BYTES: usize = 512 << 10;
/// AMD processors copy at half speed if the target lies up to 32 bytes further into its page than
/// the source. Large allocations and whole reads both start near a page's beginning.
const HEADROOM: usize = 256;

#[derive(Default)]
pub struct Chunk {
    /// Never shrunk, so that it is not zeroed again for each read.
    buffer: Vec<u8>,
    length: usize,
    pub index: u64,
    /// Of its first byte in the decompressed input.
    pub offset: u64,
    pub is_last: bool,
}

impl Chunk {
    pub fn text(&self) -> &[u8] {
        &self.buffer[HEADROOM..][..self.length]
    }
}

pub struct Chunks {
    content: Content,
    size: usize,
    /// The beginning of the next chunk, read with the last.
    rest: Vec<u8>,
    index: u64,
    offset: u64,
    ended: bool,
}

impl Chunks {
    pub fn new(content: Content, size: usize) -> Self {
        Self { content, size: size.max(1), rest: Vec::new(), index: 0, offset: 0, ended: false }
    }

    /// Refills `chunk`; false when there is no more.
    pub fn next(&mut self, chunk: &mut Chunk) -> io::Result<bool> {
        if self.ended {
            return Ok(false);
        }
        let mut filled = self.rest.len();
        let (mut wanted, mut searched) = (filled + self.size, 0);
        let cut = loop {
            if chunk.buffer.len() < HEADROOM + wanted {
                chunk.buffer.resize(HEADROOM + wanted, 0);
            }
            let text = &mut chunk.buffer[HEADROOM..];
            text[..self.rest.len()].copy_from_slice(&self.rest);
            self.rest.clear();
            filled += self.fill(&mut text[filled..wanted])?;
            if self.ended {
                break filled;
            }
            match boundary::last_start(&text[..filled], searched) {
                Some(start) => break start,
                // No event is this long. Its tail stays, where the next may just be starting.
                None if filled > limits::EVENT_BYTES + 1024 => break filled - 512,
                None => (wanted, searched) = (filled + filled.min(1 << 20), filled),
            }
        };
        self.rest.extend_from_slice(&chunk.buffer[HEADROOM..][cut..filled]);
        (chunk.length, chunk.index, chunk.offset, chunk.is_last) = (cut, self.index, self.offset, self.ended);
        self.index += 1;
        self.offset += cut as u64;
        Ok(true)
    }

    fn fill(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() && !self.ended {
            match self.content.read(&mut buffer[filled..]) {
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

    pub fn archive_was_cut(&self) -> bool {
        self.content.was_cut()
    }

    pub fn stop(&mut self) {
        self.ended = true;
    }
}
