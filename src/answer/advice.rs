//! Findings: only what the trace supports, with its evidence, in order of the time at stake.

use super::{status, stragglers};
use crate::analysis::call_shapes::SMALL_BYTES;
use crate::analysis::straggler_rule::{Judgement, Verdict};
use crate::import::horovod::Outline;
use crate::model::labels::Label;
use crate::model::notice::Notice;
use crate::model::progress::JobState;
use crate::model::split::{Part, Split};
use crate::model::units::{self, bytes, count, counted, percent_of, time};
use crate::model::{MILLISECOND, Nanos};
use crate::profile::pytorch::{Figures, RankFigures};
use crate::profile::{Origin, Profile};

const MOST: usize = 5;
/// Advice is worth reading from a twentieth of the trace on.
const WORTHWHILE: Nanos = 20;
/// Horovod's default fusion thresholds, before and since 0.21.
const DEFAULT_THRESHOLDS: [u64; 2] = [64 << 20, 128 << 20];

/// A finding, and the time at stake.
type Finding = Option<(Nanos, Notice)>;

fn finding(stake: Nanos, code: &'static str, message: String) -> Finding {
    Some((stake, Notice::new(code, message)))
}

pub fn findings(profile: &Profile, judgement: &Judgement) -> Vec<Notice> {
    let mut found = vec![lateness(profile, judgement)];
    match &profile.origin {
        Origin::Horovod(outline) => {
            let trace = Horovod { profile, outline, judgement, split: profile.split() };
            found.extend([
                trace.stall(),
                trace.setup(),
                trace.waiting_for_data(),
                trace.remainder(),
                trace.hidden_ticks(),
            ]);
            found.extend([
                trace.small_calls(),
                trace.full_buffers(),
                trace.cycle_time(),
                trace.gpu_through_mpi(),
                trace.copies(),
            ]);
        }
        Origin::Pytorch(figures) => found.push(exposed(figures, profile.span)),
    }
    let mut found: Vec<_> = found.into_iter().flatten().collect();
    found.sort_by_key(|(stake, _)| std::cmp::Reverse(*stake));
    found.into_iter().take(MOST).map(|(_, notice)| notice).collect()
}

fn lateness(profile: &Profile, judgement: &Judgement) -> Finding {
    let (code, stake) = match judgement.verdict {
        Verdict::Straggler | Verdict::Group | Verdict::Several | Verdict::Majority => ("straggler", judgement.cost),
        Verdict::Incident => ("incident", judgement.incidents.iter().map(|wait| wait.excess).sum()),
        Verdict::Jitter => {
            ("jitter", profile.gathered.waits.lateness.ranks.iter().map(|rank| rank.excess_as_last).sum())
        }
        _ => return None,
    };
    // Some jitter is part of every healthy job.
    let least = match code {
        "straggler" => 0,
        "incident" => profile.span / WORTHWHILE,
        _ => profile.span / 4,
    };
    let message = format!("{} Next: `hvd-trace stragglers`.", stragglers::verdict(profile, judgement));
    finding(stake, code, message).filter(|_| stake >= least)
}

fn exposed(figures: &Figures, span: Nanos) -> Finding {
    let total = |figure: fn(&RankFigures) -> Option<Nanos>| {
        figures.ranks.iter().filter_map(figure).fold(0, Nanos::saturating_add)
    };
    let (exposed, communication) = (total(RankFigures::exposed), total(|rank| rank.communication));
    let exposed = exposed / figures.ranks.iter().filter_map(RankFigures::exposed).count().max(1) as Nanos;
    let cause = match total(RankFigures::waiting) {
        _ if figures.ranks.iter().any(|rank| rank.waiting().is_none()) => {
            "Traces of all ranks would show whether it is waiting or transfer."
        }
        waiting if waiting > communication / 2 => {
            "Most communication is waiting, so a faster network would gain little. Next: `hvd-trace stragglers`."
        }
        _ => "Most communication is transfer: overlap it with compute, or send less. Next: `hvd-trace sizes`.",
    };
    let message =
        format!("Communication that no compute hides takes {} of the trace. {cause}", percent_of(exposed, span));
    finding(exposed, "exposed_communication", message).filter(|_| exposed > span / 5)
}

struct Horovod<'a> {
    profile: &'a Profile,
    outline: &'a Outline,
    judgement: &'a Judgement,
    split: Split,
}

impl Horovod<'_> {
    fn if_worthwhile(&self, stake: Nanos, code: &'static str, message: String) -> Finding {
        finding(stake, code, message).filter(|_| stake > self.profile.span / WORTHWHILE)
    }

    /// Communication without one-off set-up, which would hide what follows it.
    fn steady_communication(&self) -> Nanos {
        self.split.communication() - self.split[Part::Setup]
    }

    fn stall(&self) -> Finding {
        let diagnosis = status::timeline::diagnose(self.profile, self.outline);
        let message =
            format!("{} Next: `hvd-trace status`.", status::timeline::verdict(self.profile, self.outline, &diagnosis));
        match diagnosis.state {
            JobState::Complete => None,
            JobState::Hung => finding(Nanos::MAX, "hang", message),
            JobState::Mismatch => finding(Nanos::MAX, "mismatch", message),
            // A trace that ends inside an operation was cut while the job worked.
            JobState::Pending if self.profile.followed.stall.is_running() => None,
            JobState::Pending => finding(self.split[Part::Unfinished], "unfinished", message),
        }
    }

    fn setup(&self) -> Finding {
        let (setup, end) = (self.split[Part::Setup], self.profile.gathered.shapes.setup_end?);
        let labels = (0..).map(Label).zip(&self.profile.gathered.totals.phases);
        let once = labels.filter(|(label, _)| self.profile.names.labels.meaning(*label).class.once);
        let (label, timer) = once.max_by_key(|(_, timer)| timer.wall)?;
        let from = units::flag_time((end / MILLISECOND + 1) * MILLISECOND);
        let goes_on = self.profile.gathered.extent.range.is_some_and(|range| range.1 > end + MILLISECOND);
        let next = if goes_on {
            format!("Add `--from {from}` to skip it.")
        } else {
            "Record for longer to see training.".to_owned()
        };
        let message = format!(
            "One-off set-up, mostly {}, is {} of the {} of communication. {next}",
            self.profile.names.labels.name(label),
            time(setup),
            time(self.split.communication()),
        );
        finding(setup, "setup_dominates", message).filter(|_| timer.wall > self.split.communication() / 4)
    }

    fn waiting_for_data(&self) -> Finding {
        let waiting = self.split[Part::WaitForData];
        let message = format!(
            "{} of the communication time is waiting for the GPU to compute the input. That is compute: a faster \
             network will not shorten it. Judge the network by the {} of transfer.",
            time(waiting),
            time(self.split[Part::Transfer]),
        );
        finding(waiting, "wait_for_data_is_compute", message)
            .filter(|_| waiting > self.steady_communication() / 3 && waiting > self.profile.span / 100)
    }

    fn remainder(&self) -> Finding {
        let (outside, understated) = (self.split[Part::Unattributed], self.profile.gathered.shapes.understated.calls);
        let bound = match understated {
            0 => String::new(),
            calls => format!(
                " In {} it dwarfs the transfer phase, so the transfer time is a lower bound.",
                counted(calls, "call")
            ),
        };
        let message = format!(
            "The phases do not add up: {} of the operations' time is in none. Horovod's own work falls between \
             phases, and on a GPU so may the work that they stand for.{bound} Next: `hvd-trace phases`.",
            time(outside),
        );
        let matters = outside > self.steady_communication() / 3 && outside > self.profile.span / 100;
        finding(outside, "phases_do_not_add_up", message).filter(|_| matters)
    }

    fn hidden_ticks(&self) -> Finding {
        let totals = &self.profile.gathered.totals;
        let (all, waiting) = (totals.negotiations.durations.count(), self.split[Part::Negotiation]);
        let message = format!(
            "The response cache hides who was late in {} of negotiation: {} of {} have ticks. {}",
            time(waiting),
            count(all - totals.without_ticks),
            counted(all, "negotiation"),
            stragglers::RECORD_AGAIN,
        );
        let hides = totals.without_ticks * 2 > all && all >= 10 && self.profile.world != Some(1);
        self.if_worthwhile(waiting, "ticks_hidden_by_cache", message).filter(|_| hides)
    }

    fn small_calls(&self) -> Finding {
        let (shapes, steps) = (&self.profile.gathered.shapes, self.profile.steps().count);
        let small = shapes.small_unfused;
        let next = match shapes.fused.calls {
            0 => "No call is fused: check that HOROVOD_FUSION_THRESHOLD is not 0, and try a longer HOROVOD_CYCLE_TIME.",
            _ => "Try a longer HOROVOD_CYCLE_TIME, so that more tensors are fused, or grouped allreduces (`groups=`).",
        };
        let message = format!(
            "{} of {} carry a single tensor under {}, and take {}. {next}",
            count(small.calls),
            counted(shapes.reductions.calls, "call"),
            bytes(SMALL_BYTES),
            time(small.time),
        );
        // Fusion needs several tensors in a step.
        let are_many = small.calls >= 50.max(8 * steps) && small.calls * 2 >= shapes.reductions.calls;
        self.if_worthwhile(small.time, "small_unfused_calls", message)
            .filter(|_| are_many && self.profile.followed.tensors.distinct >= 8)
    }

    fn full_buffers(&self) -> Finding {
        let shapes = &self.profile.gathered.shapes;
        // A model can be just under a power of two by chance; then nothing is left over in its cycle.
        let is_default = DEFAULT_THRESHOLDS.contains(&shapes.fusion_ceiling);
        let several_in_a_step = shapes.reductions.calls >= 2 * self.profile.steps().count;
        let full = if is_default && several_in_a_step { shapes.near_ceiling } else { shapes.overflowed };
        let message = format!(
            "{} of {} fill a fusion buffer of {}, and take {}. Try HOROVOD_FUSION_THRESHOLD={} for fewer, larger calls.",
            count(full.calls),
            counted(shapes.fused.calls, "fused call"),
            bytes(shapes.fusion_ceiling),
            time(full.time),
            shapes.fusion_ceiling.saturating_mul(2),
        );
        let are_many = full.calls >= 5 && full.calls * 4 >= shapes.fused.calls && shapes.fusion_ceiling >= 1 << 20;
        self.if_worthwhile(full.time, "fusion_threshold", message).filter(|_| are_many)
    }

    fn cycle_time(&self) -> Finding {
        let (cycle, durations) = (self.outline.cycle?, &self.profile.gathered.totals.negotiations.durations);
        let (typical, waiting) = (durations.percentile(50)?, self.split[Part::Negotiation]);
        let message = format!(
            "The typical negotiation takes {}, and a cycle {}: tensors wait for the next cycle more than for a rank. \
             Negotiation takes {}. Try a shorter HOROVOD_CYCLE_TIME (in ms), such as {}.",
            time(typical),
            time(cycle),
            time(waiting),
            units::number(cycle as f64 / 4e6),
        );
        let is_bound = typical >= cycle / 5 * 4 && durations.percentile(75)? <= cycle.saturating_mul(5) / 2;
        let is_bound = is_bound && self.judgement.stragglers.is_empty() && waiting > self.profile.span / 10;
        self.if_worthwhile(waiting, "cycle_time", message).filter(|_| is_bound)
    }

    fn gpu_through_mpi(&self) -> Finding {
        let through = self.profile.gathered.shapes.gpu_through_mpi;
        let message = format!(
            "{} with tensors on a GPU went through MPI, not NCCL, and took {}. Check `horovodrun --check-build`, and \
             build Horovod with HOROVOD_GPU_OPERATIONS=NCCL.",
            counted(through.calls, "call"),
            time(through.time),
        );
        self.if_worthwhile(through.time, "gpu_through_mpi", message)
    }

    fn copies(&self) -> Finding {
        let (copy, transfer) = (self.split[Part::Copy], self.split[Part::Transfer]);
        let message = format!(
            "Copies take {}, more than the {} of transfer. Try a lower HOROVOD_FUSION_THRESHOLD, so that large \
             tensors go without a copy, or `compression=hvd.Compression.fp16`.",
            time(copy),
            time(transfer),
        );
        let transfer_is_known = self.profile.gathered.shapes.understated.time < self.split.communication() / 4;
        self.if_worthwhile(copy, "copies_exceed_transfer", message).filter(|_| copy > transfer && transfer_is_known)
    }
}
