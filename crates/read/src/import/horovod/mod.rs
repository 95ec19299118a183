//! Horovod timelines.
//!
//! A timeline is one file or several pieces (`files`). Its chunks are decoded in parallel
//! (`decode`). Their events are then put on one clock (`clock`) and paired into spans (`pairing`)
//! in order, since fused calls show only in the order of events. The slabs that come out
//! (`cutting`) are analysed in parallel again.

mod carrying;
mod clock;
mod cutting;
pub mod decode;
pub mod event;
mod files;
mod interpret;
mod metadata;
mod outline;
mod pairing;
mod renumbering;
mod sequence;
pub mod templates;
mod tracks;
mod world;

pub use cutting::SlabSizes;
use decode::Decoder;
use event::Decoded;
pub use event::{Journal, WORLD_EVENT};
use files::reading::PieceChunks;
pub use files::{TimelineFiles, timeline_of};
use hvd_model::names::{Names, SharedNames};
use hvd_model::selection::Window;
use hvd_model::timeline::slab::Slab;
pub use outline::Outline;
use sequence::Sequencer;
use templates::Templates;

use super::settings::Settings;
use crate::chrome::chunks::Chunk;
use crate::chrome::in_order::{InOrder, Turn};
use crate::chrome::pipeline::{self, Step};
use crate::error::{Error, Result};

pub struct Timeline<A> {
    pub outline: Outline,
    pub names: Names,
    /// One for each thread.
    pub accumulators: Vec<A>,
}

/// Receives slabs in order, on one thread at a time.
pub type Consumer<'a> = &'a mut (dyn FnMut(&Slab, &SharedNames) -> Result<()> + Send);

/// A chunk on its way through the stages.
#[derive(Default)]
struct Task {
    next: Stage,
    decoded: Decoded,
    slabs: Vec<Slab>,
    /// Only chunks that end a slab go on after pairing. This is its number among those.
    ticket: u64,
}

#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    Pair,
    Accumulate,
    Consume,
}

struct Worker<A> {
    decoder: Decoder,
    accumulator: A,
}

impl<A> Worker<A> {
    fn decode(&mut self, chunk: &mut Chunk, task: &mut Task) {
        self.decoder.decode(chunk, &mut task.decoded);
        task.next = Stage::Pair;
    }
}

struct Pairing<'a> {
    sequencer: Sequencer<'a>,
    tickets: u64,
}

impl Pairing<'_> {
    fn pair(&mut self, task: &mut Task, is_last: bool) -> Step {
        self.sequencer.feed(&task.decoded, is_last, &mut task.slabs);
        if task.slabs.is_empty() {
            return Step::Done;
        }

        task.next = Stage::Accumulate;
        task.ticket = self.tickets;
        self.tickets += 1;
        Step::Advanced
    }
}

struct Consuming<'a> {
    consume: Consumer<'a>,
    outcome: Result<()>,
}

impl Consuming<'_> {
    fn consume(&mut self, slabs: &[Slab], names: &SharedNames) -> Step {
        if self.outcome.is_ok() {
            self.outcome = slabs.iter().try_for_each(|slab| (self.consume)(slab, names));
        }
        if self.outcome.is_ok() { Step::Done } else { Step::Stop }
    }
}

fn accumulate_task(task: &mut Task, window: Window, mut accumulate: impl FnMut(&Slab)) -> Step {
    for slab in &mut task.slabs {
        slab.prepare(window);
        accumulate(slab);
    }
    task.next = Stage::Consume;
    Step::Advanced
}

/// Passes each slab to `accumulate`, on any thread, and then to `consume`.
pub fn read<'a, A: Send>(
    files: impl Into<TimelineFiles<'a>>,
    settings: &Settings,
    journal: Journal,
    new_accumulator: impl Fn() -> A + Sync,
    accumulate: impl Fn(&mut A, &Slab) + Sync,
    consume: Consumer,
) -> Result<Timeline<A>> {
    let files = files.into();
    let names = SharedNames::default();
    let sequencer = Sequencer::new(settings, journal, &names, files.is_in_pieces());
    let pairing = InOrder::new(Pairing { sequencer, tickets: 0 });
    let consuming = InOrder::new(Consuming { consume, outcome: Ok(()) });

    let new_worker = || Worker {
        decoder: Decoder::new(settings.fast_path.then(Templates::new), journal),
        accumulator: new_accumulator(),
    };
    let advance = |worker: &mut Worker<A>, task: &mut Task, turn: &Turn| {
        let window = settings.selection.window;
        let step = match task.next {
            Stage::Pair => pairing.enter(turn, |pairing| pairing.pair(task, turn.is_last)),
            Stage::Accumulate => Some(accumulate_task(task, window, |slab| accumulate(&mut worker.accumulator, slab))),
            Stage::Consume => consuming.enter_as(task.ticket, turn, |consuming| consuming.consume(&task.slabs, &names)),
        };
        step.unwrap_or(Step::TooEarly)
    };

    let mut chunks = PieceChunks::open(&files, settings)?;
    let workers = pipeline::run(&mut chunks, rayon::current_num_threads(), new_worker, Worker::decode, advance);
    let workers = workers.map_err(|error| chunks.explain(error))?;
    consuming.into_inner().outcome?;

    let outline = outline_of(pairing.into_inner().sequencer, chunks, &files)?;
    let accumulators = workers.into_iter().map(|worker| worker.accumulator).collect();
    Ok(Timeline { outline, names: names.into_inner(), accumulators })
}

/// Fails if what was read is no usable timeline.
fn outline_of(sequencer: Sequencer, chunks: PieceChunks, files: &TimelineFiles) -> Result<Outline> {
    if let Some(offset) = sequencer.overlap {
        return Err(files.overlap_before(chunks.piece_at(offset)));
    }

    let bytes = chunks.bytes_read();
    let mut outline = sequencer.into_outline();
    outline.stray_files.clone_from(&files.stray_files);
    chunks.complete(&mut outline.damage);

    if !outline.spans_seen {
        return Err(Error::unusable(files.name, why_nothing(&outline, bytes)));
    }
    Ok(outline)
}

fn why_nothing(outline: &Outline, bytes: u64) -> String {
    let cause = match bytes {
        0 => {
            "the file is empty. The job may have died before it wrote anything, or an elastic reset may have just \
             emptied the file. Only rank 0 writes a Horovod timeline, so check that this is its file."
        }
        _ if outline.cycle.is_some() || outline.epoch_micros.is_some() => {
            "this Horovod timeline holds no collective. The job stopped before its first one or has not reached it \
             yet. An elastic job empties the file at every reset, so only what came after the last one is in it."
        }
        _ if outline.events_seen => {
            "this is a Chrome trace without collectives: it has no Horovod operation or negotiation, and is not a \
             PyTorch profiler trace. Record with HOROVOD_TIMELINE=FILE or torch.profiler."
        }
        1..64 => {
            "the file holds no event. Horovod leaves a bare `[` if the job dies before its first collective is \
             written, or has not come that far yet."
        }
        _ => {
            "no trace events found. Give a Horovod timeline, a PyTorch profiler trace, flight-recorder dumps, a \
             job's log or a table of nccl-tests, OSU or IMB. An xz or bzip2 archive has to be unpacked first."
        }
    };
    outline.warnings().iter().fold(cause.to_owned(), |text, warning| format!("{text} {}", warning.message))
}
