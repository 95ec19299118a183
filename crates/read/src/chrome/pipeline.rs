//! Works on chunks in parallel, with stages that must see them in order.
//!
//! A worker keeps its chunk from reading to the end, so the data stays in its cache. When it is
//! too early for an ordered stage it takes another, or all would run at the slowest core's pace.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use rayon::prelude::*;

use super::chunks::{Chunk, Chunks};
use super::in_order::{Turn, lock, spin};

/// Reading and the ordered stages bound the speed long before this many threads do.
const MOST_WORKERS: usize = 8;
/// Chunks that one worker has under way.
const MOST_HELD: usize = 3;

/// What became of a chunk that was offered to its next stage.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    TooEarly,
    Advanced,
    Done,
    /// Done, and nothing more is to be read.
    Stop,
}

pub trait ChunkSource: Send {
    /// Refills `chunk`; false when there is no more.
    fn next(&mut self, chunk: &mut Chunk) -> io::Result<bool>;

    /// Gives no more chunks from now on.
    fn stop(&mut self);
}

impl<R: Read + Send> ChunkSource for Chunks<R> {
    fn next(&mut self, chunk: &mut Chunk) -> io::Result<bool> {
        Chunks::next(self, chunk)
    }

    fn stop(&mut self) {
        Chunks::stop(self);
    }
}

struct Held<T> {
    task: T,
    index: u64,
    is_last: bool,
}

/// Releases the others if a worker dies with a turn that they wait behind.
struct AbandonOnPanic<'a>(&'a AtomicBool);

impl Drop for AbandonOnPanic<'_> {
    fn drop(&mut self) {
        self.0.fetch_or(std::thread::panicking(), Ordering::Relaxed);
    }
}

/// What all workers share.
struct Pipeline<'a, D, A> {
    chunks: Mutex<&'a mut dyn ChunkSource>,
    abandoned: AtomicBool,
    decode: D,
    advance: A,
}

struct Worker<W, T> {
    state: W,
    chunk: Chunk,
    /// Oldest first.
    held: Vec<Held<T>>,
    /// Finished tasks, whose memory is used again.
    spare: Vec<T>,
}

impl<'a, D, A> Pipeline<'a, D, A> {
    fn chunks(&self) -> MutexGuard<'_, &'a mut dyn ChunkSource> {
        spin(|| self.chunks.try_lock().ok()).unwrap_or_else(|| lock(&self.chunks))
    }

    fn work<W, T: Default>(&self, state: W) -> io::Result<W>
    where
        D: Fn(&mut W, &mut Chunk, &mut T),
        A: Fn(&mut W, &mut T, &Turn) -> Step,
    {
        let mut worker = Worker { state, chunk: Chunk::default(), held: Vec::new(), spare: Vec::new() };
        // A failed read ends the input, but others still wait behind what is held.
        let mut more = Ok(true);

        while !self.abandoned.load(Ordering::Relaxed) {
            if self.offer_all(&mut worker) {
                continue;
            }
            if matches!(more, Ok(true)) && worker.held.len() < MOST_HELD {
                more = self.take_chunk(&mut worker);
            } else if worker.held.is_empty() {
                break;
            } else {
                // The oldest chunk of all never has to wait, so neither will this one for long.
                self.offer(&mut worker, 0, true);
            }
        }
        more.map(|_| worker.state)
    }

    /// False when there is no more.
    fn take_chunk<W, T: Default>(&self, worker: &mut Worker<W, T>) -> io::Result<bool>
    where
        D: Fn(&mut W, &mut Chunk, &mut T),
    {
        let Worker { state, chunk, held, spare } = worker;
        if !self.chunks().next(chunk)? {
            return Ok(false);
        }

        let mut task = spare.pop().unwrap_or_default();
        let Chunk { index, is_last, .. } = *chunk;
        (self.decode)(state, chunk, &mut task);
        held.push(Held { task, index, is_last });
        Ok(true)
    }

    /// Offers each held task to its next stage, and says whether any got on.
    fn offer_all<W, T>(&self, worker: &mut Worker<W, T>) -> bool
    where
        A: Fn(&mut W, &mut T, &Turn) -> Step,
    {
        let mut any_advanced = false;
        let mut at = 0;
        while at < worker.held.len() {
            let step = self.offer(worker, at, false);
            any_advanced |= step != Step::TooEarly;
            at += usize::from(matches!(step, Step::TooEarly | Step::Advanced));
        }
        any_advanced
    }

    fn offer<W, T>(&self, worker: &mut Worker<W, T>, at: usize, may_wait: bool) -> Step
    where
        A: Fn(&mut W, &mut T, &Turn) -> Step,
    {
        let held = &mut worker.held[at];
        let turn = Turn { index: held.index, is_last: held.is_last, may_wait, abandoned: &self.abandoned };
        let step = (self.advance)(&mut worker.state, &mut held.task, &turn);

        if step == Step::Stop {
            self.chunks().stop();
        }
        if matches!(step, Step::Done | Step::Stop) {
            worker.spare.push(worker.held.remove(at).task);
        }
        step
    }
}

/// `decode` turns each chunk into a task, which may be a used one, and `advance` takes a task
/// through one stage. A task that needs the text later can swap the chunk for a used one. Returns each worker's state.
pub fn run<W: Send, T: Default>(
    chunks: &mut impl ChunkSource,
    threads: usize,
    new_worker: impl Fn() -> W + Sync,
    decode: impl Fn(&mut W, &mut Chunk, &mut T) + Sync,
    advance: impl Fn(&mut W, &mut T, &Turn) -> Step + Sync,
) -> io::Result<Vec<W>> {
    let pipeline = Pipeline { chunks: Mutex::new(chunks), abandoned: AtomicBool::new(false), decode, advance };
    let workers = (0..threads.clamp(1, MOST_WORKERS)).into_par_iter().with_max_len(1);
    workers
        .map(|_| {
            let _guard = AbandonOnPanic(&pipeline.abandoned);
            pipeline.work(new_worker())
        })
        .collect()
}
