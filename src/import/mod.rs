//! One module for each program that writes traces.

pub mod flight;
pub mod horovod;
pub mod pytorch;
pub mod watchdog;

use indicatif::ProgressBar;
use regex::Regex;

use crate::chrome::chunks::{CHUNK_BYTES, Chunks};
use crate::error::Result;
use crate::input::Source;
use crate::model::selection::Selection;

/// How to read, and what to keep.
#[derive(Clone)]
pub struct Settings {
    pub selection: Selection,
    pub world_size: Option<u32>,
    pub collective_kernel: Option<Regex>,
    /// Whether numbered tensor names share a row.
    pub fold_names: bool,
    pub progress: ProgressBar,
    pub chunk_bytes: usize,
    pub slab_sizes: horovod::SlabSizes,
    /// Off only in tests, which compare the decoding paths.
    pub fast_path: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            selection: Selection::default(),
            world_size: None,
            collective_kernel: None,
            fold_names: true,
            progress: ProgressBar::hidden(),
            chunk_bytes: CHUNK_BYTES,
            slab_sizes: horovod::SlabSizes::default(),
            fast_path: true,
        }
    }
}

impl Settings {
    pub fn chunks(&self, source: &Source) -> Result<Chunks> {
        Ok(Chunks::new(source.open(&self.progress)?, self.chunk_bytes))
    }

    pub fn selecting(&self, selection: Selection) -> Self {
        Self { selection, ..self.clone() }
    }
}
