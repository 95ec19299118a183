//! Gives every event of a file to an importer: decoded in parallel, and then taken in the order of the file.

use std::io;

use hvd_model::damage::{Damage, DamageLog};

use super::boundary;
use super::chunks::{Chunk, Chunks};
use super::framing::{self, Framing, Mark, Piece};
use super::in_order::{InOrder, Turn};
use super::number::BadNumber;
use super::pipeline::{self, Step};
use super::plain::Event;
use super::recurring::Kinds;
use super::shape::{self, Occurrence};

/// Each thread has one.
pub trait Decoder: Send {
    /// What an event means, apart from its times and its `args`.
    type Kind: Send;
    /// What is kept of one chunk's events.
    type Output: Default;

    /// If not, the ends of arrows may be left out.
    const READS_FLOWS: bool = false;

    /// Must not look at the event's times or its `args`, since the answer serves all that differ only in those.
    fn kind_of(&mut self, event: &Event) -> Self::Kind;

    fn decode(&mut self, kind: &mut Self::Kind, event: &Occurrence, output: &mut Self::Output) -> Result<(), Flaw>;

    /// Is shown all text that is not plainly an event.
    fn look_around(&mut self, _text: &[u8], _output: &mut Self::Output) {}
}

/// What is wrong with an event that is closed.
#[derive(Clone, Copy)]
pub enum Flaw {
    Torn,
    Damage(Damage),
}

impl From<BadNumber> for Flaw {
    fn from(number: BadNumber) -> Self {
        match number {
            BadNumber::Malformed => Self::Torn,
            BadNumber::TooLarge => Self::Damage(Damage::OverLimit),
        }
    }
}

/// What a file is, apart from its events.
#[derive(Default)]
pub struct Outline {
    pub damage: DamageLog,
    /// The list of events is not closed, though it ends between two of them.
    pub is_open: bool,
    /// It ends in the middle of an event, or its compression does.
    pub is_cut: bool,
    pub length: u64,
}

impl Outline {
    /// For a file that lacks something which its writer puts at the end.
    pub fn note_cut(&mut self) {
        if !self.is_cut {
            self.damage.note(Damage::CutTail, self.length);
            self.is_cut = true;
        }
    }
}

enum Sign {
    Event,
    Mark(Mark),
    Damage(Damage),
}

#[derive(Default)]
struct Decoded<T> {
    output: T,
    signs: Vec<(u64, Sign)>,
}

struct Worker<D: Decoder> {
    decoder: D,
    /// Nothing for an object that is no event.
    kinds: Kinds<Option<D::Kind>>,
    fast_path: bool,
}

/// `take` gets each chunk's output in turn, with the decoder that made it, and must leave it empty.
pub fn read<D: Decoder>(
    mut chunks: Chunks,
    fast_path: bool,
    new_decoder: impl Fn() -> D + Sync,
    take: impl FnMut(&D, &mut D::Output) + Send,
) -> io::Result<Outline> {
    let state = InOrder::new((Outline::default(), Framing::default(), take));
    let advance = |worker: &mut Worker<D>, decoded: &mut Decoded<D::Output>, turn: &Turn| {
        let taken = state.enter(turn, |(outline, framing, take)| {
            decoded.hand_on_signs(outline, framing);
            take(&worker.decoder, &mut decoded.output);
        });
        taken.map_or(Step::TooEarly, |()| Step::Done)
    };
    let new_worker = || Worker { decoder: new_decoder(), kinds: Kinds::default(), fast_path };
    // Threads take whole files while there are any, and only then help with one that is under way.
    pipeline::run(&mut chunks, rayon::current_num_threads(), new_worker, Worker::decode, advance)?;

    let (mut outline, framing, _) = state.into_inner();
    outline.length = chunks.bytes_read();
    outline.is_open = framing.ends_silently_open();
    if chunks.archive_was_cut() {
        outline.damage.note(Damage::TruncatedArchive, outline.length);
        outline.is_cut = true;
    }
    Ok(outline)
}

fn kind_of<D: Decoder>(decoder: &mut D, event: &Event) -> Option<D::Kind> {
    (!event.phase.is_empty()).then(|| decoder.kind_of(event))
}

impl<D: Decoder> Worker<D> {
    fn decode(&mut self, chunk: &mut Chunk, decoded: &mut Decoded<D::Output>) {
        let mut at = 0;
        while at < chunk.text().len() {
            if self.fast_path {
                at = self.decode_recurring(chunk, at, decoded);
            }
            at = self.decode_segment(chunk, at, decoded);
        }
    }

    /// Returns where the first text is that this way cannot read.
    fn decode_recurring(&mut self, chunk: &Chunk, mut at: usize, decoded: &mut Decoded<D::Output>) -> usize {
        let Self { decoder, kinds, .. } = self;
        let text = chunk.text();
        loop {
            let offset = chunk.offset + at as u64;
            if !D::READS_FLOWS
                && let Some(length) = shape::skip_flow(&text[at..])
            {
                decoded.note_event(offset);
                at += length;
                continue;
            }

            let Some((kind, event, length)) = kinds.first_in(&text[at..], |event| kind_of(decoder, event)) else {
                return at;
            };
            decoded.add(decoder, kind, &event, offset);
            at += length;
        }
    }

    /// Reads whatever stands from `at` to the next event's start, and returns where that is.
    fn decode_segment(&mut self, chunk: &Chunk, at: usize, decoded: &mut Decoded<D::Output>) -> usize {
        let decoder = &mut self.decoder;
        let end = boundary::next_start(chunk.text(), at);
        let segment = &chunk.text()[at..end];
        let offset = chunk.offset + at as u64;

        if let Some(object) = framing::sole_object(segment).filter(|_| self.fast_path)
            && let Some((event, [])) = Event::plain(object)
        {
            decoded.add_parsed(decoder, &event, object, offset);
            return end;
        }

        decoder.look_around(segment, &mut decoded.output);
        framing::take_apart(segment, chunk.is_last && end == chunk.text().len(), |inside, piece| match piece {
            Piece::Object(object) => {
                decoded.add_parsed(decoder, &Event::repaired(object), object, offset + inside as u64);
            }
            Piece::Mark(mark) => decoded.signs.push((offset + inside as u64, Sign::Mark(mark))),
        });
        end
    }
}

impl<T> Decoded<T> {
    fn add_parsed(&mut self, decoder: &mut impl Decoder<Output = T>, event: &Event, object: &[u8], offset: u64) {
        let mut kind = kind_of(decoder, event);
        self.add(decoder, &mut kind, &Occurrence::of(event, object), offset);
    }

    #[inline(always)]
    fn add<D>(&mut self, decoder: &mut D, kind: &mut Option<D::Kind>, event: &Occurrence, offset: u64)
    where
        D: Decoder<Output = T>,
    {
        let Some(kind) = kind else { return self.signs.push((offset, Sign::Mark(Mark::Foreign))) };
        self.note_event(offset);
        match decoder.decode(kind, event, &mut self.output) {
            Ok(()) => {}
            Err(Flaw::Damage(damage)) => self.signs.push((offset, Sign::Damage(damage))),
            Err(Flaw::Torn) => self.signs.push((offset, Sign::Mark(Mark::Torn))),
        }
    }

    #[inline(always)]
    fn note_event(&mut self, offset: u64) {
        if !matches!(self.signs.last(), Some((_, Sign::Event))) {
            self.signs.push((offset, Sign::Event));
        }
    }

    fn hand_on_signs(&mut self, outline: &mut Outline, framing: &mut Framing) {
        for (offset, sign) in self.signs.drain(..) {
            match sign {
                Sign::Event => drop(framing.event(&mut outline.damage)),
                Sign::Mark(mark) => {
                    outline.is_cut |= mark == Mark::Cut && framing.ends_silently_open();
                    framing.mark(mark, offset, &mut outline.damage);
                }
                Sign::Damage(damage) => outline.damage.note(damage, offset),
            }
        }
    }
}
