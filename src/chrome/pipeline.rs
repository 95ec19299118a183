//! Works on chunks in parallel, with stages that must see them in order.
//!
//! A worker keeps its chunk from reading to the end, so the data stays in its cache. When it is
//! too early for an ordered stage it takes another, or all would run at the slowest core's pace.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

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

/// `decode` turns each chunk into a task, which may be a used one, and `advance` takes a task
/// through one stage. Returns each worker's state.
pub fn run<W: Send, T: Default>(
    chunks: &mut Chunks,
    threads: usize,
    new_worker: impl Fn() -> W + Sync,
    decode: impl Fn(&mut W, &Chunk, &mut T) + Sync,
    advance: impl Fn(&mut W, &mut T, &Turn) -> Step + Sync,
) -> io::Result<Vec<W>> {
    let (chunks, abandoned) = (Mutex::new(chunks), &AtomicBool::new(false));
    let worker = |_| {
        let _guard = AbandonOnPanic(abandoned);
        let (mut state, mut chunk) = (new_worker(), Chunk::default());
        let reader = || spin(|| chunks.try_lock().ok()).unwrap_or_else(|| lock(&chunks));
        let (mut held, mut used) = (Vec::<Held<T>>::new(), Vec::new());
        // A failed read ends the input, but others still wait behind what is held.
        let mut more = Ok(true);
        while !abandoned.load(Ordering::Relaxed) {
            let mut offer = |held: &mut Vec<Held<T>>, at: usize, may_wait: bool| {
                let Held { ref mut task, index, is_last } = held[at];
                let step = advance(&mut state, task, &Turn { index, is_last, may_wait, abandoned });
                if step == Step::Stop {
                    reader().stop();
                }
                if matches!(step, Step::Done | Step::Stop) {
                    used.push(held.remove(at).task);
                }
                step
            };
            let (mut at, mut is_stuck) = (0, true);
            while at < held.len() {
                let step = offer(&mut held, at, false);
                is_stuck &= step == Step::TooEarly;
                at += usize::from(matches!(step, Step::TooEarly | Step::Advanced));
            }
            let may_read = matches!(more, Ok(true)) && held.len() < MOST_HELD;
            if is_stuck && may_read {
                more = reader().next(&mut chunk);
                if matches!(more, Ok(true)) {
                    let mut task = used.pop().unwrap_or_default();
                    decode(&mut state, &chunk, &mut task);
                    held.push(Held { task, index: chunk.index, is_last: chunk.is_last });
                }
            } else if is_stuck && held.is_empty() {
                break;
            } else if is_stuck {
                // The oldest chunk of all never has to wait, so neither will this one for long.
                offer(&mut held, 0, true);
            }
        }
        more.map(|_| state)
    };
    (0..threads.clamp(1, MOST_WORKERS)).into_par_iter().with_max_len(1).map(worker).collect()
}
