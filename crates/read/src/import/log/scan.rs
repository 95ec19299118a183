//! Finds the few lines of a log that are worth reading, without looking at the others one by one.

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;
use hvd_model::Rank;
use hvd_model::limits;
use memchr::memmem;

use super::calls::{Call, Tally};
use super::search::Search;
use super::table::{self, trouble::STEMS};
use super::wording::Wording;

/// The stems of trouble, and then those phrases of the table that hold none of them.
static SIGNS: LazyLock<Search> = LazyLock::new(|| {
    let has_stem = |phrase: &str| STEMS.iter().any(|stem| phrase.to_ascii_lowercase().contains(stem));
    let mut phrases: Vec<&str> = table::phrases().filter(|phrase| !has_stem(phrase)).collect();
    phrases.sort_unstable();
    phrases.dedup();
    Search::new([&STEMS[..], &phrases].concat())
});

/// What one pass over a block of whole lines finds.
#[derive(Default)]
pub struct Scan {
    pub hits: Vec<Hit>,
    /// NCCL's lines for each call, summed up between one hit and the next, in the order of their last lines.
    pub tallies: Vec<Tally>,
    /// The stretches of all other lines.
    pub quiet: Vec<Range<usize>>,
    pub newlines: u64,
    /// In any `[rankN]:`.
    pub highest_rank: Option<Rank>,
}

/// A line with a sign.
pub struct Hit {
    pub start: usize,
    pub lines_before: u64,
    pub wording: Wording,
}

impl Scan {
    pub fn of(block: &[u8]) -> Self {
        let mut scan = Self { highest_rank: highest_rank(block), ..Self::default() };
        let mut tallies = HashMap::default();
        let mut at = 0;
        while let Some(mut line) = next_line_with_sign(block, at) {
            scan.pass_over(block, at..line.start);
            let first = line.start;

            // One call's line is nearly always followed by another.
            while let Some(call) = Call::in_line(&block[line.clone()]) {
                let tally: &mut Tally = tallies.entry((call.process, call.pointer)).or_default();
                tally.add(&call, line.clone(), scan.newlines);
                at = scan.step_over(block, &line);
                line = at..line_end(block, at);
            }
            if line.start > first {
                continue;
            }

            scan.take_tallies(&mut tallies);
            let wording = Wording::of(&block[line.clone()]);
            scan.hits.push(Hit { start: line.start, lines_before: scan.newlines, wording });
            at = scan.step_over(block, &line);
        }

        scan.pass_over(block, at..block.len());
        scan.take_tallies(&mut tallies);
        scan
    }

    fn pass_over(&mut self, block: &[u8], lines: Range<usize>) {
        if !lines.is_empty() {
            self.newlines += memchr::memchr_iter(b'\n', &block[lines.clone()]).count() as u64;
            self.quiet.push(lines);
        }
    }

    /// Returns where the next line begins.
    fn step_over(&mut self, block: &[u8], line: &Range<usize>) -> usize {
        self.newlines += u64::from(line.end < block.len());
        block.len().min(line.end + 1)
    }

    fn take_tallies<K>(&mut self, tallies: &mut HashMap<K, Tally>) {
        let known = self.tallies.len();
        self.tallies.extend(std::mem::take(tallies).into_values());
        self.tallies[known..].sort_unstable_by_key(|tally| tally.last.start);
    }
}

/// `from` is the start of a line.
fn next_line_with_sign(block: &[u8], mut from: usize) -> Option<Range<usize>> {
    loop {
        let found = SIGNS.find(block.get(from..)?)?;
        let at = from + found.start;
        let start = memchr::memrchr(b'\n', &block[from..at]).map_or(from, |newline| from + newline + 1);
        let line = start..line_end(block, at);

        // A metric can have a stem in its name, in every line.
        if found.sign >= STEMS.len() || table::may_matter(&block[line.clone()]) {
            return Some(line);
        }
        from = line.end + 1;
    }
}

pub fn line_end(block: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &block[at..]).map_or(block.len(), |newline| at + newline)
}

fn highest_rank(block: &[u8]) -> Option<Rank> {
    const TAG: &[u8] = b"[rank";

    memmem::find_iter(block, TAG).filter_map(|at| tagged_rank(&block[at + TAG.len()..])).max()
}

fn tagged_rank(text: &[u8]) -> Option<Rank> {
    let digits = text.iter().take(8).take_while(|byte| byte.is_ascii_digit()).count();
    let rank = text[..digits].iter().fold(0, |rank, digit| rank * 10 + Rank::from(digit - b'0'));
    (digits > 0 && text[digits..].starts_with(b"]:") && rank < limits::RANKS).then_some(rank)
}
