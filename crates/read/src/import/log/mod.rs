//! A job's logs, whoever launched it and however they were kept.
//!
//! ```text
//! bytes → scan → line → message → recognisers → state → roster, counters → JobProgress
//! ```
//!
//! `table` holds what is known of each message. `scan` finds the lines with one of its phrases or with a word of
//! trouble, so that most of a large log is never parsed. `line` takes the prefixes off, and `message` undoes wrapping.
//! The recognisers add entries to the `LogState`, where `attempts` drops those of earlier attempts. Only at the end
//! does the `roster` know enough to give each entry its global rank.

mod attempts;
mod calls;
mod communicators;
mod counters;
mod entry;
mod file;
mod floods;
mod line;
mod message;
mod pattern;
mod recognisers;
mod roster;
mod scan;
mod search;
mod stalled;
mod state;
mod strays;
mod table;
mod wording;

use file::LogFile;
use hvd_model::damage::{Damage, DamageLog};
use hvd_model::progress::JobProgress;
use hvd_model::warning::Warning;
use pattern::Pattern;
use scan::Scan;
use state::{LogState, MOST_EARLIER};

use super::attempts::{set_aside, sort};
use super::settings::Settings;
use crate::chrome::chunks::{Chunk, Chunks};
use crate::chrome::in_order::{InOrder, Turn};
use crate::chrome::pipeline::{self, Step};
use crate::error::{Error, Result};
use crate::input::{Job, Source};

/// Small enough to stay in a core's cache between its passes.
const BLOCK_BYTES: usize = 256 << 10;

/// What the log of any job has, and other text has not.
static LOG_WORDS: Pattern = Pattern::exact(
    r"(?i)\b(?:step|epoch|iter|iteration|loss|rank)\W{0,12}\d|\d\d:\d\d:\d\d|(?-i:\b(?:INFO|WARNING|NCCL)\b)|\dit/s",
);

/// Reads logs that may still be growing: bytes go in as they come, and `progress` can be asked at any time.
#[derive(Clone, Default)]
pub struct LogReader {
    files: Vec<LogFile>,
    state: LogState,
    looks_like_log: bool,
}

impl LogReader {
    /// Returns the number by which `feed` knows the file.
    pub fn add_file(&mut self, name: &str) -> usize {
        self.state.add_file(name);
        self.files.push(LogFile::new(self.files.len(), name));
        self.files.len() - 1
    }

    /// The next bytes of a file. They may end inside a line.
    pub fn feed(&mut self, file: usize, bytes: &[u8]) {
        for block in bytes.chunks(BLOCK_BYTES) {
            self.take(file, block, &scan(block));
        }
    }

    /// What the logs tell so far.
    pub fn progress(&self, world_size: Option<u32>) -> (JobProgress, Vec<Warning>) {
        let mut reader = self.clone();
        reader.finish();
        reader.into_progress(world_size)
    }

    fn finish(&mut self) {
        for file in &mut self.files {
            file.finish(&mut self.state);
        }
    }

    fn into_progress(self, world_size: Option<u32>) -> (JobProgress, Vec<Warning>) {
        let (mut progress, warnings) = self.state.into_progress(world_size);
        progress.log_lines = self.files.iter().map(|file| file.lines).sum();
        progress.log_files = self.files.len();
        (progress, warnings)
    }

    fn take(&mut self, file: usize, block: &[u8], scan: &Scan) {
        let logs = self.files.len();
        let Some(file) = self.files.get_mut(file) else { return };
        file.share_opening_among(logs);
        if !self.looks_like_log && file.bytes < BLOCK_BYTES as u64 {
            self.looks_like_log = LOG_WORDS.regex().is_match(block);
        }
        file.take(block, scan, &mut self.state);
    }

    /// Each block is scanned by the thread that read it. Returns a warning if the file breaks off.
    fn read_whole(&mut self, file: usize, source: &Source, settings: &Settings) -> Result<Option<Warning>> {
        let mut blocks = Chunks::cut_anywhere(source.open(&settings.monitor)?, BLOCK_BYTES);
        let is_short = source.length().is_some_and(|length| length < BLOCK_BYTES as u64);
        let threads = if is_short { 1 } else { rayon::current_num_threads() };

        let reader = InOrder::new(self);
        let scan_block = |_: &mut (), block: &mut Chunk, scanned: &mut (Chunk, Scan)| {
            scanned.1 = scan(block.text());
            std::mem::swap(block, &mut scanned.0);
        };
        let take = |_: &mut (), (block, scan): &mut (Chunk, Scan), turn: &Turn| {
            reader.enter(turn, |reader| reader.take(file, block.text(), scan)).map_or(Step::TooEarly, |()| Step::Done)
        };
        pipeline::run(&mut blocks, threads, || (), scan_block, take)
            .map_err(|error| Error::read(&source.name, error))?;

        let mut damage = DamageLog::default();
        if blocks.archive_was_cut() {
            damage.note(Damage::TruncatedArchive, blocks.bytes_read());
        }
        Ok(damage.warnings().pop().map(|warning| warning.in_file(&source.name)))
    }
}

fn scan(block: &[u8]) -> Scan {
    Scan::of(&block[LogFile::inner_lines(block)])
}

/// Returns the reader, finished, and what could not be read.
fn read_all(sources: &[&Source], settings: &Settings) -> Result<(LogReader, Vec<Warning>)> {
    let mut reader = LogReader::default();
    let mut damage = Vec::new();
    let files: Vec<usize> = sources.iter().map(|source| reader.add_file(&source.name)).collect();
    for (file, source) in files.into_iter().zip(sources) {
        match reader.read_whole(file, source, settings) {
            Ok(cut) => damage.extend(cut),
            Err(error) if sources.len() == 1 => return Err(error),
            Err(error) => damage.push(Warning::of_unreadable_file(&error)),
        }
        settings.monitor.check()?;
    }
    reader.finish();
    Ok((reader, damage))
}

pub fn read(job: &Job, settings: &Settings) -> Result<(JobProgress, Vec<Warning>)> {
    let mut sorted = sort(&job.sources);
    let (mut reader, mut damage) = read_all(&sorted.current, settings)?;

    // Which logs are strays shows only once all are read. That is rare, so the others are then read again.
    let names: Vec<&str> = sorted.current.iter().map(|source| source.name.as_str()).collect();
    let strays = strays::find(&names, &reader.state.reached, reader.state.entries());
    let has_strays = !strays.earlier.is_empty() || !strays.unrelated.is_empty();
    if has_strays && sorted.current.iter().all(|source| source.can_reread()) {
        for (indices, reason) in [
            (&strays.earlier, "from before the latest job began"),
            (&strays.unrelated, "with nothing of this job in it"),
        ] {
            let aside = indices.iter().map(|&index| names[index]);
            sorted.warnings.extend((!indices.is_empty()).then(|| set_aside(aside, reason)));
        }
        sorted.earlier.extend(strays.earlier.iter().map(|&index| vec![sorted.current[index]]));

        let is_stray =
            |index: &usize| strays.earlier.binary_search(index).or(strays.unrelated.binary_search(index)).is_ok();
        let own: Vec<&Source> =
            (0..names.len()).filter(|index| !is_stray(index)).map(|index| sorted.current[index]).collect();
        (reader, damage) = read_all(&own, settings)?;
    }

    let looks_like_log = reader.looks_like_log;
    let (mut progress, warnings) = reader.into_progress(settings.world_size);
    let has_worked = progress.reached.step.is_some() || progress.reached.has_good_end;
    if !looks_like_log && !has_worked && progress.events.is_empty() && !progress.was_restarted {
        let reason = match damage.first() {
            Some(warning) => format!("nothing usable found. {}", warning.message),
            None => "nothing usable found. Expected a job's log, flight-recorder dumps or a Horovod timeline. An \
                     empty file or a bare `[` means that the job died before anything was flushed."
                .to_owned(),
        };
        return Err(Error::unusable(&job.name, reason));
    }

    // They tell whether a fault recurs.
    if progress.live_events().any(|event| event.fact.is_failure()) {
        let earlier =
            sorted.earlier.iter().rev().take(MOST_EARLIER).filter_map(|sources| read_all(sources, settings).ok());
        progress.earlier.extend(earlier.map(|(reader, _)| reader.into_progress(None).0));
        settings.monitor.check()?;
    }

    progress.has_gaps |= job.has_gaps || !damage.is_empty();
    progress.was_restarted |= sorted.was_restarted;
    Ok((progress, damage.into_iter().chain(warnings).chain(sorted.warnings).collect()))
}
