//! Reads one process's trace, and makes a rank of each of its devices.

use hvd_model::codes::RanksCode;
use hvd_model::ranks::{Framework, RankTrace, Recording};
use hvd_model::warning::Warning;
use hvd_model::{Rank, units};
use rayon::prelude::*;

use super::decode::{Decoder, Output};
use super::planes::{HostThread, Planes, Run};
use super::{dispatch, frames};
use crate::error::{Error, Result};
use crate::import::common::content::{Content, File};
use crate::import::common::launches::Launches;
use crate::import::common::recording;
use crate::import::settings::Settings;

/// XLA keeps only so many events in this file, depending on its version.
const CAPS: [u64; 2] = [1_000_000, 5_000_000];
/// The ordinal of a process's first CPU device is its index times this.
const ORDINALS_PER_PROCESS: i64 = 2048;

pub fn read(file: File, is_alone: bool, settings: &Settings) -> Result<Content> {
    let mut planes = Planes::default();
    let mut spans = 0;
    let take = |decoder: &Decoder, output: &mut Output| {
        output.items.drain(..).for_each(|item| planes.take(&decoder.names, item));
        spans += std::mem::take(&mut output.spans);
    };
    let mut outline = settings.read_events(file.source, || Decoder::new(settings), take)?;
    if outline.is_open {
        outline.note_cut();
    }

    // The file lists thread after thread and stream after stream, so a cut takes some of every step.
    if outline.is_cut && !is_alone {
        let reason = format!("it is cut short at byte {}, and so lacks whole threads. Copy it again.", outline.length);
        return Err(Error::unusable(&file.source.name, reason));
    }
    if outline.is_cut && planes.accelerators.len() > 1 {
        planes.accelerators.pop_last();
    }

    let mut unfinished = Vec::new();
    for mut trace in ranks(planes) {
        trace.setup.framework = Framework::Jax;
        trace.setup.is_compiled = true;
        let recording = Recording { source: file.index, is_cut: outline.is_cut, ..Recording::default() };
        unfinished.push((trace, recording));
    }
    let traces = recording::finish_all(unfinished, 0, &mut outline.damage);
    if traces.is_empty() {
        let reason = "this trace of XLA's profiler holds no work of any device. Call jax.block_until_ready on a result \
                      before the profiler stops, and check that the file is whole.";
        return Err(Error::unusable(&file.source.name, reason));
    }

    let mut warnings = outline.damage.warnings();
    if CAPS.contains(&spans) {
        let message = format!(
            "XLA kept only the first {} events in this file. Profile fewer steps, or raise \
             TF_PROFILER_TRACE_VIEWER_MAX_EVENTS.",
            units::count(spans),
        );
        warnings.push(Warning::new(RanksCode::EventsDropped, message));
    }
    Ok(Content { traces, warnings })
}

fn ranks(planes: Planes) -> Vec<RankTrace> {
    let Planes { mut threads, launches, mut accelerators, cpus, .. } = planes;
    threads.retain(|_, thread| !thread.steps.is_empty() || !thread.dispatches.is_empty());
    let mut threads: Vec<HostThread> = threads.into_values().collect();
    for thread in &mut threads {
        frames::leave_out_the_profiler(&mut thread.did.spans);
        frames::mark_the_users(&mut thread.did.spans, &thread.dispatches);
    }
    let dispatches: Vec<Run> = threads.iter().flat_map(|thread| &thread.dispatches).cloned().collect();

    // Beside accelerators, a CPU only prepares their input.
    accelerators.retain(|_, own| !own.work.kernels.work.is_empty() || !own.work.collectives.work.is_empty());
    if !accelerators.is_empty() {
        let has_launches = !launches.is_empty();
        let launches = Launches::of(launches);
        let traces = accelerators.into_par_iter().map(|(_, accelerator)| {
            let mut trace = launches.join(accelerator.work).trace;
            if !has_launches {
                dispatch::note_launches(&mut trace, &dispatch::of(&accelerator.runs, &dispatches));
            }
            add_host(&mut trace, &threads);
            trace
        });
        return traces.collect();
    }

    let per_process = cpus.len() as i64;
    let traces = cpus.into_iter().map(|(ordinal, cpu)| {
        let mut trace = cpu.trace;
        add_host(&mut trace, &threads);
        trace.host.calls.clear();
        dispatch::move_marks_to_work(&mut trace, &dispatch::of(&Vec::from_iter(cpu.runs.into_values()), &dispatches));

        let rank =
            (ordinal / ORDINALS_PER_PROCESS).saturating_mul(per_process).saturating_add(ordinal % ORDINALS_PER_PROCESS);
        trace.membership.rank = Rank::try_from(rank).ok().filter(|&rank| rank < hvd_model::limits::RANKS);
        trace
    });
    traces.collect()
}

/// A process's devices share its host.
fn add_host(trace: &mut RankTrace, threads: &[HostThread]) {
    for thread in threads {
        thread.did.add_to(&mut trace.host);
    }
    if let Some(marking) = threads.iter().max_by_key(|thread| thread.steps.len()) {
        trace.steps.clone_from(&marking.steps);
        trace.step_name.clone_from(&marking.step_name);
    }
}
