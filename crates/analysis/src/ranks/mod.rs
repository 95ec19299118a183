//! Analyses of a job with one trace for each rank.
//!
//! The ranks' collectives are matched with each other first (`matching`), which also puts the
//! ranks on one clock. Then come the steps (`step_table`), of which only those count that
//! every rank recorded whole (`coverage`). The window is applied last (`window`). All else reads the result.

pub mod calls;
pub mod causes;
pub mod coverage;
mod device_work;
mod graph;
mod inferred_steps;
mod matched_rank;
mod matching;
pub mod operations;
pub mod outsiders;
pub mod rank_figures;
mod rank_steps;
pub mod regions;
pub mod step_table;
pub mod steps;
pub mod waits;
mod waits_in_operators;
mod window;

use hvd_model::ranks::{JobTrace, RankTrace};
use hvd_model::selection::Selection;
use hvd_model::warning::Warning;
pub use matched_rank::{Match, MatchedOperation, MatchedRank};
pub use matching::MatchedGroup;
use matching::Matching;
use outsiders::Outsider;
use rank_steps::Marks;
use rayon::prelude::*;
use step_table::StepTable;

pub struct MatchedJob {
    pub ranks: Vec<MatchedRank>,
    pub world: Option<u32>,
    pub groups: Vec<MatchedGroup>,
    /// Some group's collectives did not match although its ranks are here.
    pub was_refused: bool,
    pub steps: StepTable,
    /// The ranks that were set aside.
    pub outsiders: Vec<Outsider>,
    pub selection: Selection,
    pub warnings: Vec<Warning>,
}

impl MatchedJob {
    pub fn of(trace: JobTrace, selection: &Selection) -> Self {
        let JobTrace { mut ranks, world, mut warnings } = trace;
        ranks.par_iter_mut().for_each(waits_in_operators::set_apart);
        warnings.extend(regions::prepare(&mut ranks));
        let marks: Vec<Marks> = ranks.iter().map(Marks::of).collect();
        let mut job = Self::matched(ranks, world);

        let unfit = outsiders::among(&job.ranks, &job.steps, job.was_refused);
        if unfit.iter().any(Option::is_some) {
            let mut kept = Vec::new();
            let mut outsiders = Vec::new();
            for ((rank, marks), unfit) in job.ranks.into_iter().zip(marks).zip(unfit) {
                match unfit {
                    Some(reason) => outsiders.push(Outsider { rank: rank.rank(), reason }),
                    None => kept.push(marks.restore(rank.trace)),
                }
            }
            job = Self { outsiders, ..Self::matched(kept, world) };
        }

        job.warnings.splice(0..0, warnings);
        job.select(selection);
        job
    }

    fn matched(ranks: Vec<RankTrace>, world: Option<u32>) -> Self {
        let mut warnings = Vec::new();
        let mut ranks: Vec<MatchedRank> = ranks.into_iter().map(MatchedRank::unmatched).collect();
        let Matching { groups, was_refused } = matching::match_all(&mut ranks, world, &mut warnings);
        let steps = StepTable::of(&mut ranks);
        Self {
            ranks,
            world,
            groups,
            was_refused,
            steps,
            outsiders: Vec::new(),
            selection: Selection::default(),
            warnings,
        }
    }

    /// One process, which communicates with no other.
    pub fn is_alone(&self) -> bool {
        let [only] = &self.ranks[..] else { return false };
        // A world of one still launches its collectives.
        let has_no_peer = self.world.map_or(only.trace.enqueues.is_empty(), |world| world == 1);
        has_no_peer && only.trace.operations.is_empty()
    }

    /// Those in which waiting can be told from transfer.
    fn complete_groups(&self) -> impl Iterator<Item = &MatchedGroup> {
        self.groups.iter().filter(|group| group.is_complete)
    }
}
