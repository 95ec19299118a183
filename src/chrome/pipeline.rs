//! Works on chunks in parallel, with stages that must see them in order.
//!
//! A worker keeps its chunk from reading to the end, so the data stays in its cache, and no
//! more chunks are in memory than there are workers.

use std::io;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::chunks::{Chunk, Chunks};

/// Reading and the ordered stages bound the speed long before this many threads do.
const MOST_WORKERS: usize = 8;
/// A turn comes within microseconds, sooner than a sleeping thread wakes.
const SPIN: Duration = Duration::from_micros(500);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn spin<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let mut since = None;
    loop {
        for _ in 0..64 {
            if let Some(result) = attempt() {
                return Some(result);
            }
            std::hint::spin_loop();
        }
        if since.get_or_insert_with(Instant::now).elapsed() > SPIN {
            return None;
        }
        std::thread::yield_now();
    }
}

/// In cache lines of its own, so that a thread that polls it does not slow the one at work.
#[repr(align(128))]
struct Apart<T>(T);

/// State that chunks visit one at a time, in the order of the file.
pub struct InOrder<T> {
    state: Mutex<T>,
    next: Apart<AtomicU64>,
    sleepers: AtomicU64,
    advanced: Condvar,
}

/// A worker's chunk, and its place in the queue of every ordered stage.
pub struct Turn<'a> {
    pub chunk: &'a Chunk,
    abandoned: &'a AtomicBool,
}

impl<T> InOrder<T> {
    pub fn new(state: T) -> Self {
        Self { state: Mutex::new(state), next: Apart(0.into()), sleepers: 0.into(), advanced: Condvar::new() }
    }

    /// Every chunk must enter exactly once.
    pub fn enter<R>(&self, turn: &Turn, work: impl FnOnce(&mut T) -> R) -> R {
        self.enter_as(turn.chunk.index, turn, work)
    }

    /// For a stage that only some chunks enter: an earlier stage numbers them from zero.
    pub fn enter_as<R>(&self, ticket: u64, turn: &Turn, work: impl FnOnce(&mut T) -> R) -> R {
        let due = || self.next.0.load(Ordering::Acquire) == ticket;
        spin(|| due().then_some(()));
        let mut state = lock(&self.state);
        while !due() && !turn.abandoned.load(Ordering::Relaxed) {
            self.sleepers.fetch_add(1, Ordering::Relaxed);
            let woken = self.advanced.wait_timeout(state, Duration::from_millis(100));
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
            self.sleepers.fetch_sub(1, Ordering::Relaxed);
        }
        let result = work(&mut state);
        self.next.0.store(ticket + 1, Ordering::Release);
        if self.sleepers.load(Ordering::Relaxed) > 0 {
            self.advanced.notify_all();
        }
        result
    }

    pub fn into_inner(self) -> T {
        self.state.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Releases the others if a worker dies with a turn that they wait behind.
struct AbandonOnPanic<'a>(&'a AtomicBool);

impl Drop for AbandonOnPanic<'_> {
    fn drop(&mut self) {
        self.0.fetch_or(std::thread::panicking(), Ordering::Relaxed);
    }
}

/// Calls `work` on each chunk, and returns each worker's state.
pub fn run<W: Send>(
    chunks: &mut Chunks,
    threads: usize,
    new_worker: impl Fn() -> W + Sync,
    work: impl Fn(&mut W, &Turn) -> ControlFlow<()> + Sync,
) -> io::Result<Vec<W>> {
    let (chunks, abandoned) = (Mutex::new(chunks), AtomicBool::new(false));
    let worker = |_| {
        let _guard = AbandonOnPanic(&abandoned);
        let (mut state, mut chunk) = (new_worker(), Chunk::default());
        let reader = || spin(|| chunks.try_lock().ok()).unwrap_or_else(|| lock(&chunks));
        while !abandoned.load(Ordering::Relaxed) && reader().next(&mut chunk)? {
            if work(&mut state, &Turn { chunk: &chunk, abandoned: &abandoned }).is_break() {
                reader().stop();
            }
        }
        Ok(state)
    };
    (0..threads.clamp(1, MOST_WORKERS)).into_par_iter().with_max_len(1).map(worker).collect()
}
