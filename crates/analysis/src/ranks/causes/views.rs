//! Chooses the steps that are drawn, and the fix that is drawn below them.

use hvd_model::Nanos;
use hvd_model::causes::Scope;

use super::cause::Cause;
use super::lead::Lead;
use super::painting::Painter;
use super::{Causes, folding};
use crate::lanes::StepView;

/// Indices among the judged steps.
#[derive(Clone, Copy)]
pub struct StepsToDraw {
    /// The median by length.
    pub typical: usize,
    pub slowest: usize,
    /// The slowest if the verdict's cause spares most steps, and else the typical one.
    pub telling: usize,
}

impl Causes {
    pub fn steps_to_draw(&self) -> StepsToDraw {
        let steps = &self.model.steps;
        let mut by_length: Vec<usize> = (0..steps.len()).collect();
        by_length.sort_by_key(|&step| steps[step].end - steps[step].start);

        let typical = by_length[(steps.len() - 1) / 2];
        let slowest = by_length[steps.len() - 1];
        let is_rare = self.fix().first().is_some_and(|cause| cause.evidence.steps_hit * 2 <= steps.len());
        StepsToDraw { typical, slowest, telling: if is_rare { slowest } else { typical } }
    }

    /// The causes whose cure the verdict predicts.
    pub fn fix(&self) -> Vec<&Cause> {
        match self.lead() {
            Lead::Stragglers(_) => self.found.iter().filter(|cause| cause.is_proven).collect(),
            lead => lead.first().map(|index| &self.found[index]).into_iter().collect(),
        }
    }

    /// These steps as they were recorded.
    pub fn views(&self, steps: &[usize]) -> Vec<StepView> {
        self.views_with(steps, None)
    }

    /// The same with the fix below them. A replay with slack knows only lengths, and so cannot be drawn.
    pub fn views_with_fix(&self, steps: &[usize]) -> Vec<StepView> {
        let fix = self.fix();
        let can_draw = fix.iter().any(|cause| !cause.cure.is_empty()) && !self.model.has_slack();
        let cured = can_draw.then(|| self.model.graph.replay(fix.iter().flat_map(|cause| &cause.cure).copied()));
        self.views_with(steps, cured.as_deref())
    }

    fn views_with(&self, steps: &[usize], cured: Option<&[Nanos]>) -> Vec<StepView> {
        let model = &self.model;
        let on_ranks = self.found.iter().filter(|cause| cause.scope == Scope::Ranks);
        let mut named: Vec<usize> = on_ranks.flat_map(|cause| &cause.traces).copied().collect();
        named.sort_unstable();

        let recorded = model.graph.replay([]);
        let views = steps.iter().map(|&step| {
            let painter = |times| Painter::new(model, times, step, self.overview.has_gpu);
            let groups = folding::groups(model, step, &named);
            let drawn = painter(&recorded).members_to_draw(&groups);
            StepView {
                number: Some(model.steps[step].number),
                recorded: painter(&recorded).paint(&groups, &drawn),
                cured: cured.map(|times| painter(times).paint(&groups, &drawn)),
            }
        });
        views.collect()
    }
}
