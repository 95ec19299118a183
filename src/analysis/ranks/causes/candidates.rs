//! What may be a cause, each with its cure and its evidence. Only a replay tells whether it is one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use foldhash::HashMap;

use super::cures::{Contrast, Surplus};
use super::host_evidence::HostTime;
use super::model::OWN_KINDS;
use super::suspects::{self, Suspect};
use super::{Cause, Cell, Evidence, Model, Overview, kernel_evidence, links};
use crate::analysis::ranks::MatchedJob;
use crate::analysis::ranks::graph::NodeId;
use crate::model::Nanos;
use crate::model::causes::{Scope, Signature, TimeKind};
use crate::stats::ordering::OrderByKey;

/// Slow ranks are grouped by how slow they are, into at most this many causes of one kind.
const MOST_TIERS: usize = 3;
/// The evidence is taken from this many of the worst cells.
const SAMPLE: usize = 24;
/// What cannot save a twenty-fifth of a step is not replayed.
const SMALLEST_SHARE: Nanos = 25;
/// The network is judged by what one this many times as fast would save.
pub const NETWORK_SPEEDUP: f64 = 2.0;

pub struct Candidates<'a> {
    pub job: &'a MatchedJob,
    pub model: &'a Model,
    pub overview: &'a Overview,
}

/// Some ranks that are slow alike, and those that they are set against.
struct Slow<'a> {
    traces: &'a [usize],
    suspect: Suspect,
    peers: Rc<[usize]>,
    /// All among whom the work could be spread.
    sharers: Rc<[usize]>,
    is_stage: bool,
}

impl Candidates<'_> {
    pub fn on_ranks(&self) -> Vec<Cause> {
        let roles = &self.model.roles;
        let mut causes = Vec::from_iter(links::slow_link(self.job, self.model));
        for kind in OWN_KINDS {
            let ranks = roles.iter().flat_map(|role| self.slow_units(role.chunks(1).collect(), kind, false));
            causes.extend(self.in_tiers(ranks.collect(), kind));

            let mut stages = self.slow_units(roles.iter().map(Vec::as_slice).collect(), kind, true);
            // Where only the first and last stage load data, their loaders are the whole job's.
            stages.retain(|stage| kind != TimeKind::Input || stage.traces.len() == 1 || self.all_load(&stage.peers));
            causes.extend(self.in_tiers(stages, kind));
        }
        causes
    }

    fn all_load(&self, traces: &[usize]) -> bool {
        traces.iter().all(|&trace| self.overview.ranks[trace].input > 0)
    }

    fn slow_units<'a>(&self, units: Vec<&'a [usize]>, kind: TimeKind, is_stage: bool) -> Vec<Slow<'a>> {
        let model = self.model;
        let time = |unit: &[usize], step: usize| {
            model.median_rank(unit, step, kind).map_or(0, |cell| model.own_time(cell, kind))
        };
        let times: Vec<Vec<Nanos>> =
            units.iter().map(|unit| (0..model.steps.len()).map(|step| time(unit, step)).collect()).collect();

        let mut suspects = suspects::among(&times, self.overview.step);
        suspects.retain(|suspect| suspect.is_proven(self.fewest_plain_steps(units[suspect.unit], suspect, kind)));
        // Stages differ by nature, so a pause of one host is judged against that host's own steps, as rotating.
        if kind == TimeKind::Host && is_stage {
            suspects.retain(|suspect| {
                suspect.hits.len() * 4 >= model.steps.len() * 3 || self.saves_checkpoints(units[suspect.unit], suspect)
            });
        }
        // Kernels run up to a tenth slower beside a collective, so the ranks that wait look slower than the late one.
        if kind == TimeKind::Gpu && suspects.len() * 2 >= units.len() && !is_stage {
            let mean =
                |unit: usize| times[unit].iter().copied().fold(0, Nanos::saturating_add) / model.steps.len() as Nanos;
            suspects.retain(|suspect| suspect.excess > (mean(suspect.unit) - suspect.excess) / 10);
        }

        let slow: BTreeSet<usize> = suspects.iter().map(|suspect| suspect.unit).collect();
        let spared = (0..units.len()).filter(|unit| !slow.contains(unit));
        let peers: Rc<[usize]> = spared.flat_map(|unit| units[unit]).copied().collect();
        let sharers: Rc<[usize]> = units.concat().into();
        let found = suspects.into_iter().filter(|_| !peers.is_empty());
        found
            .map(|suspect| Slow {
                traces: units[suspect.unit],
                suspect,
                peers: peers.clone(),
                sharers: sharers.clone(),
                is_stage,
            })
            .collect()
    }

    /// Two pauses can hit one host by chance; two checkpoints, or a loader or GPU that is slow in both of two steps, hardly.
    fn fewest_plain_steps(&self, traces: &[usize], suspect: &Suspect, kind: TimeKind) -> usize {
        let is_telling = match kind {
            TimeKind::Host => suspect.hits.len() == 2 && self.saves_checkpoints(traces, suspect),
            _ => self.model.steps.len() == 2,
        };
        if is_telling { 2 } else { suspects::FEWEST_PLAIN_STEPS }
    }

    fn saves_checkpoints(&self, traces: &[usize], suspect: &Suspect) -> bool {
        let cells: Vec<Cell> = suspect.hits.iter().take(SAMPLE).map(|&step| Cell { trace: traces[0], step }).collect();
        looks_like_checkpoints(&HostTime::of_cells(self.job, self.model, &cells, TimeKind::Host))
    }

    fn in_tiers(&self, mut slow: Vec<Slow>, kind: TimeKind) -> Vec<Cause> {
        slow.order_by_key(|slow| Reverse(slow.suspect.excess));
        let mut causes = Vec::new();
        let mut rest = &slow[..];
        while let Some(worst) = rest.first().filter(|_| causes.len() < MOST_TIERS) {
            let (tier, later) =
                rest.split_at(rest.partition_point(|slow| slow.suspect.excess >= worst.suspect.excess / 2));
            causes.extend(Some(self.of_tier(tier, kind)).filter(|cause| cause.is_proven));
            rest = later;
        }
        causes
    }

    fn of_tier(&self, tier: &[Slow], kind: TimeKind) -> Cause {
        let mut contrasts = Vec::new();
        let mut surpluses = Vec::new();
        // Hundreds of slow ranks can share their peers.
        let mut usual_cells = HashMap::default();
        for slow in tier {
            for step in 0..self.model.steps.len() {
                let cell = Cell { trace: slow.traces[0], step };
                let key = (slow.sharers[0], step, self.model.launches(cell));
                let Some(usual) =
                    *usual_cells.entry(key).or_insert_with(|| self.model.usual_for(cell, &slow.peers, kind))
                else {
                    continue;
                };
                contrasts.extend(slow.traces.iter().map(|&trace| Contrast { slow: Cell { trace, step }, usual }));

                let typical = self.model.median_rank(slow.traces, step, kind).unwrap_or(cell);
                let time = self.model.excess(Contrast { slow: typical, usual }, kind).max(0);
                surpluses.push(Surplus { traces: slow.traces, step, time, sharers: &slow.sharers });
            }
        }

        let mut cause = self.of_contrasts(&contrasts, kind, Scope::Ranks);
        let least = tier[tier.len() - 1].suspect.excess / 2;
        cause.traces = self.exceeding(&contrasts, kind, least);
        cause.is_proven = !cause.traces.is_empty();
        // Several devices that make up just one stage are not slow by chance.
        let is_split = tier[0].is_stage && (cause.signature != Signature::SlowDevice || tier[0].traces.len() > 1);
        if kind == TimeKind::Gpu && is_split {
            cause.signature = Signature::UnevenStages;
        }
        if matches!(cause.signature, Signature::UnevenWork | Signature::UnevenStages) {
            cause.cure = self.model.share_out(&surpluses, kind);
            cause.is_moved = true;
        }
        cause
    }

    /// A stage is judged by its median, and each of its ranks must be slow itself to be named.
    fn exceeding(&self, contrasts: &[Contrast], kind: TimeKind, least: Nanos) -> Vec<usize> {
        let mut excesses: BTreeMap<usize, Nanos> = BTreeMap::new();
        for &contrast in contrasts {
            let excess = self.model.excess(contrast, kind) / self.model.steps.len() as Nanos;
            *excesses.entry(contrast.slow.trace).or_default() += excess;
        }
        excesses.into_iter().filter(|&(_, excess)| excess >= least).map(|(trace, _)| trace).collect()
    }

    /// Whatever else differs between ranks of a role, or between the steps of a rank that is alone in its role.
    pub fn rotating(&self, found: &[Cause]) -> Vec<Cause> {
        let mut causes = Vec::new();
        for kind in OWN_KINDS {
            // The cure of a stage leaves the differences within it.
            let cured = found.iter().filter(|cause| cause.kind == kind && cause.signature != Signature::UnevenStages);
            let cured: BTreeSet<usize> = cured.flat_map(|cause| &cause.traces).copied().collect();
            let roles = self
                .model
                .roles
                .iter()
                .map(|role| role.iter().copied().filter(|trace| !cured.contains(trace)).collect());
            let roles: Vec<Vec<usize>> = roles.collect();

            let contrasts: Vec<Contrast> = roles.iter().flat_map(|role| self.contrasts_within(role, kind)).collect();
            if self.worst_in_each_step(&contrasts, kind) < self.overview.step / SMALLEST_SHARE {
                continue;
            }
            let mut cause = self.of_contrasts(&contrasts, kind, Scope::Rotating);
            if kind == TimeKind::Gpu && cause.scope == Scope::Rotating {
                cause.signature = Signature::UnevenBatches;
                cause.cure = roles.iter().flat_map(|role| self.model.even_out(role, kind)).collect();
                cause.is_moved = true;
            }
            causes.push(cause);
        }
        causes
    }

    fn contrasts_within(&self, role: &[usize], kind: TimeKind) -> Vec<Contrast> {
        let steps = 0..self.model.steps.len();
        let mut contrasts = Vec::new();
        match *role {
            [trace] if kind != TimeKind::Gpu && self.model.ranks.len() > 1 => {
                let cells = steps.map(|step| Cell { trace, step });
                let usual = self.model.median_cell(cells.clone(), kind);
                contrasts.extend(cells.filter_map(|slow| Some(Contrast { slow, usual: usual? })));
            }
            _ => {
                for usual in steps.filter_map(|step| self.model.median_rank(role, step, kind)) {
                    contrasts.extend(role.iter().map(|&trace| Contrast { slow: Cell { trace, ..usual }, usual }));
                }
            }
        }
        contrasts
    }

    /// The mean over the steps, which bounds what a cure saves unless the ranks take turns within a step.
    fn worst_in_each_step(&self, contrasts: &[Contrast], kind: TimeKind) -> Nanos {
        let mut worst = vec![0; self.model.steps.len()];
        for &contrast in contrasts {
            worst[contrast.slow.step] = self.model.excess(contrast, kind).max(worst[contrast.slow.step]);
        }
        worst.iter().copied().fold(0, Nanos::saturating_add) / worst.len() as Nanos
    }

    fn of_contrasts(&self, contrasts: &[Contrast], kind: TimeKind, scope: Scope) -> Cause {
        let model = self.model;
        let excess = |contrast: &Contrast| model.excess(*contrast, kind).max(0);
        let typical = suspects::typical_excess(contrasts.iter().map(excess));
        let lasting = suspects::lasting_excess(contrasts.iter().map(excess).collect(), self.overview.step);
        let margin = (lasting.filter(|_| scope == Scope::Ranks).unwrap_or(typical).min(typical) / 2).max(1);
        let mut hit: Vec<Contrast> = contrasts.iter().filter(|contrast| excess(contrast) >= margin).copied().collect();
        hit.order_by_key(|contrast| (Reverse(excess(contrast)), contrast.slow));

        let traces: BTreeSet<usize> = hit.iter().map(|contrast| contrast.slow.trace).collect();
        let steps: BTreeSet<usize> = hit.iter().map(|contrast| contrast.slow.step).collect();
        // The same ranks each time, but too seldom to rule out chance.
        let stays = traces.len() * steps.len() == hit.len() && (traces.len() == 1 || kind != TimeKind::Host);
        let scope = if stays { Scope::Ranks } else { scope };

        let sample = &hit[..hit.len().min(SAMPLE)];
        let (signature, detail) = match kind {
            TimeKind::Gpu => kernel_evidence::of(self.job, model, sample),
            TimeKind::Input => (Signature::SlowLoader, HostTime::of_contrasts(self.job, model, sample, kind).loader()),
            _ => host_signature(
                &HostTime::of_contrasts(self.job, model, sample, kind),
                scope,
                steps.len() < model.steps.len(),
            ),
        };
        let mean = |cell: fn(&Contrast) -> Cell| {
            hit.iter().map(|own| model.own_time(cell(own), kind)).fold(0, Nanos::saturating_add)
                / hit.len().max(1) as Nanos
        };
        let evidence = Evidence {
            detail,
            time: mean(|contrast| contrast.slow),
            usual_time: Some(mean(|contrast| contrast.usual)),
            steps_hit: steps.len(),
            worst: hit.first().map(|contrast| contrast.slow),
        };
        Cause {
            traces: traces.into_iter().collect(),
            evidence,
            ..Cause::new(kind, scope, signature, model.cut(contrasts, kind))
        }
    }

    pub fn everywhere(&self, host_path: &[NodeId]) -> Vec<Cause> {
        let least = self.overview.step / SMALLEST_SHARE;
        let mut causes = Vec::new();
        let typical_input = self.typical_cells(TimeKind::Input);
        if self.mean_time(&typical_input, TimeKind::Input) > least {
            let time = HostTime::of_cells(self.job, self.model, &typical_input[..1], TimeKind::Input);
            causes.push(self.shared(TimeKind::Input, (Signature::SlowLoader, time.loader()), &typical_input));
        }

        // Without a GPU, the host's time is the training itself.
        let typical_host = self.typical_cells(TimeKind::Host);
        let is_off_gpu = self.overview.step - self.overview.on_path(TimeKind::Gpu) > least;
        if self.overview.has_gpu && is_off_gpu && self.mean_time(&typical_host, TimeKind::Host) > least {
            // While a slow rank holds the path, the path says nothing of the other hosts.
            let is_on_path = self.overview.on_path(TimeKind::Host) <= 2 * self.mean_time(&typical_host, TimeKind::Host);
            let time = match is_on_path {
                true => HostTime::of_nodes(self.job, self.model, host_path),
                false => HostTime::of_cells(
                    self.job,
                    self.model,
                    &typical_host[..typical_host.len().min(SAMPLE)],
                    TimeKind::Host,
                ),
            };
            causes.push(self.shared(TimeKind::Host, host_signature(&time, Scope::Everywhere, false), &typical_host));
        }

        if self.overview.on_path(TimeKind::Network) > least {
            let cure = self.model.speed_up_network(NETWORK_SPEEDUP);
            let time = self.overview.on_path(TimeKind::Network);
            let evidence = Evidence {
                detail: self.costliest_call(),
                time,
                steps_hit: self.model.steps.len(),
                ..Evidence::default()
            };
            causes.push(Cause {
                evidence,
                ..Cause::new(TimeKind::Network, Scope::Everywhere, Signature::ExposedTransfer, cure)
            });
        }
        causes
    }

    /// In each step, the median rank of the role that has most of that time; the longest first.
    fn typical_cells(&self, kind: TimeKind) -> Vec<Cell> {
        let model = self.model;
        let typical = |step: usize| {
            let medians = model.roles.iter().filter_map(|role| model.median_rank(role, step, kind));
            medians.max_by_key(|&cell| model.own_time(cell, kind))
        };
        let mut cells: Vec<Cell> = (0..model.steps.len()).filter_map(typical).collect();
        cells.order_by_key(|&cell| Reverse(model.own_time(cell, kind)));
        cells
    }

    fn mean_time(&self, cells: &[Cell], kind: TimeKind) -> Nanos {
        cells.iter().map(|&cell| self.model.own_time(cell, kind)).fold(0, Nanos::saturating_add)
            / cells.len().max(1) as Nanos
    }

    fn shared(&self, kind: TimeKind, (signature, detail): (Signature, Option<String>), typical: &[Cell]) -> Cause {
        let time = self.mean_time(typical, kind);
        let evidence =
            Evidence { detail, time, usual_time: None, steps_hit: typical.len(), worst: typical.first().copied() };
        Cause { evidence, ..Cause::new(kind, Scope::Everywhere, signature, self.model.remove_all(kind)) }
    }

    /// The kind of collective with most transfer on the first rank.
    fn costliest_call(&self) -> Option<String> {
        let mut times = foldhash::HashMap::default();
        for operation in self.job.ranks.first()?.operations() {
            let transfer = operation.matched.map_or(0, |matched| matched.transfer);
            let time: &mut Nanos = times.entry(&operation.operation.description).or_default();
            *time = time.saturating_add(transfer);
        }
        times.into_iter().map(|(description, time)| (time, description.title())).max().map(|(_, title)| title)
    }
}

fn looks_like_checkpoints(time: &HostTime) -> bool {
    time.copying_to_host > time.total / 50 || time.is_held_by(&["torch/serialization", "save_checkpoint"])
}

fn host_signature(time: &HostTime, scope: Scope, spares_steps: bool) -> (Signature, Option<String>) {
    let is_starved = time.stalled > time.total / 8 && (time.stalled_ranks.len() > 1 || scope != Scope::Rotating);
    let signature = if time.is_held_by(&["python gc", "gc.collect", "function collect>"]) {
        Signature::GarbageCollection
    } else if spares_steps && scope == Scope::Ranks && looks_like_checkpoints(time) {
        Signature::Checkpoints
    } else if is_starved {
        return (Signature::StarvedHost, time.worst_trivial_call());
    } else if scope == Scope::Rotating && time.in_pauses > time.total / 2 && time.is_between_calls() {
        Signature::GarbageCollection
    } else if scope == Scope::Everywhere && time.in_pauses < time.total / 2 {
        Signature::LaunchBound
    } else {
        Signature::HostCode
    };
    (signature, if scope == Scope::Everywhere { time.largest_part() } else { time.detail() })
}
