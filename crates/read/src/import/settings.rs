//! How to read, and what to keep.

use hvd_model::invocation::Invocation;
use hvd_model::selection::Selection;
use regex::Regex;

use super::horovod::SlabSizes;
use crate::chrome::chunks::{CHUNK_BYTES, Chunks};
use crate::chrome::events::{self, Decoder, Outline};
use crate::error::{Error, Result};
use crate::input::Source;
use crate::monitor::Monitor;

/// How to read, and what to keep.
#[derive(Clone)]
pub struct Settings {
    pub selection: Selection,
    pub world_size: Option<u32>,
    /// Spans whose name matches mark the steps.
    pub step: Option<Regex>,
    pub collective_kernel: Option<Regex>,
    pub not_collective_kernel: Option<Regex>,
    /// Whether numbered tensor names share a row.
    pub fold_names: bool,
    pub monitor: Monitor,
    /// For the commands that an answer suggests.
    pub invocation: Invocation,
    pub chunk_bytes: usize,
    pub slab_sizes: SlabSizes,
    /// Off only in tests, which compare the decoding paths.
    pub fast_path: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            selection: Selection::default(),
            world_size: None,
            step: None,
            collective_kernel: None,
            not_collective_kernel: None,
            fold_names: true,
            monitor: Monitor::default(),
            invocation: Invocation::default(),
            chunk_bytes: CHUNK_BYTES,
            slab_sizes: SlabSizes::default(),
            fast_path: true,
        }
    }
}

impl Settings {
    pub fn chunks(&self, source: &Source) -> Result<Chunks> {
        Ok(Chunks::new(source.open(&self.monitor)?, self.chunk_bytes))
    }

    /// Gives a file's events to an importer, as `events::read` says.
    pub fn read_events<D: Decoder>(
        &self,
        source: &Source,
        new_decoder: impl Fn() -> D + Sync,
        take: impl FnMut(&D, &mut D::Output) + Send,
    ) -> Result<Outline> {
        events::read(self.chunks(source)?, self.fast_path, new_decoder, take)
            .map_err(|error| Error::read(&source.name, error))
    }

    pub fn selecting(&self, selection: Selection) -> Self {
        Self { selection, ..self.clone() }
    }
}
