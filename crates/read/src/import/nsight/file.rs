//! Reads one export, and makes a rank of each process and GPU that takes part in the job.

use std::collections::BTreeMap;

use hvd_model::Nanos;
use hvd_model::codes::RanksCode;
use hvd_model::damage::DamageLog;
use hvd_model::ranks::{Framework, RankTrace, Recording};
use hvd_model::warning::Warning;
use rayon::prelude::*;

use super::database::{Database, Export};
use super::devices::{self, Devices, Place};
use super::ranges::{self, Ranges};
use super::runtime::{self, Calls};
use super::{ids, nccl};
use crate::error::{Error, Result};
use crate::import::common::content::{Content, File};
use crate::import::common::launches::{Device, Launched, Launches};
use crate::import::common::recording;
use crate::import::pytorch;
use crate::import::settings::Settings;

/// Without collectives, a GPU with less than this part of the busiest one's kernels only holds a stray context.
const LEAST_KERNELS: usize = 10;

/// What is taken from the tables that describe the session. They also hold the job's environment, which is never read.
#[derive(Default)]
struct Session {
    zero: Nanos,
    host: Option<String>,
}

struct Tables {
    devices: Devices,
    calls: BTreeMap<i64, Calls>,
    ranges: BTreeMap<i64, Ranges>,
    damaged: Vec<&'static str>,
}

pub fn read(file: File, settings: &Settings) -> Result<Content> {
    let export = Export::of(file.source, &settings.monitor)?;
    let session = session(&mut export.connect()?, &file)?;
    let Tables { devices, mut calls, mut ranges, damaged } = Tables::of(&export, settings)?;
    export.note_progress(u64::MAX);

    let is_cut = !damaged.is_empty();
    let mut warnings = Vec::from_iter(export.damage(damaged));
    let mut damage = DamageLog::default();
    let processes = by_process(ranks(devices, &ranges)).into_iter().map(|(process, own)| {
        (process, own, calls.remove(&process).unwrap_or_default(), ranges.remove(&process).unwrap_or_default())
    });
    let numbered = Vec::from_iter(processes).into_par_iter().flat_map_iter(|(process, own, calls, ranges)| {
        of_process(process, own, calls, &ranges).into_iter().map(move |(device, trace)| (device, process, trace))
    });
    let mut numbered: Vec<(i64, i64, RankTrace)> = numbered.collect();
    // Processes that each see only their own GPU call it 0, and then their pids tell the order.
    numbered.sort_by_key(|&(device, ..)| device);

    let unfinished = numbered.into_iter().map(|(_, process, mut trace)| {
        trace.membership.host.clone_from(&session.host);
        let process = Some(ids::pid(process).into());
        (trace, Recording { source: file.index, process, is_cut, ..Recording::default() })
    });
    let mut traces = recording::finish_all(unfinished.collect(), session.zero, &mut damage);
    if traces.is_empty() {
        return Err(nothing_in(&file, &warnings));
    }

    traces.par_iter_mut().for_each(note_setup);
    warnings.extend(damage.warnings());
    warnings.extend(hidden_in_graphs(&traces));
    Ok(Content { traces, warnings })
}

fn session(database: &mut Database, file: &File) -> Result<Session> {
    if database.columns("StringIds").is_empty() {
        let reason = "this SQLite database is no export of Nsight Systems, or has lost its names: it has no table \
                      StringIds. Make one with `nsys export --type sqlite REPORT.nsys-rep`.";
        return Err(Error::unusable(&file.source.name, reason));
    }

    let mut session = Session::default();
    database.scan("TARGET_INFO_SESSION_START_TIME", &["utcEpochNs"], "1", |_, row| {
        session.zero = row.integer(0).unwrap_or(0).clamp(0, hvd_model::limits::TIMESTAMP);
    })?;
    database.scan("TARGET_INFO_SYSTEM_ENV", &["value", "name"], "name = 'Hostname'", |_, row| {
        session.host = row.bytes(0).map(|name| String::from_utf8_lossy(name).into_owned());
    })?;
    Ok(session)
}

impl Tables {
    /// The large tables are read side by side.
    fn of(export: &Export, settings: &Settings) -> Result<Self> {
        fn with<T>(export: &Export, read: impl FnOnce(&mut Database) -> Result<T>) -> Result<(T, Vec<&'static str>)> {
            let mut database = export.connect()?;
            Ok((read(&mut database)?, database.damaged))
        }
        let ((kernels, calls), (ranges, copies)) = rayon::join(
            || rayon::join(|| with(export, |own| devices::kernels(own, settings)), || with(export, runtime::calls)),
            || rayon::join(|| with(export, |own| ranges::read(own, settings)), || with(export, devices::copies)),
        );
        let (kernels, calls, ranges, copies) = (kernels?, calls?, ranges?, copies?);

        let mut devices = kernels.0;
        for (place, device) in copies.0 {
            if let Some(own) = devices.get_mut(&place) {
                own.copies.append(device.copies);
            }
        }
        let damaged = [kernels.1, calls.1, ranges.1, copies.1].concat();
        Ok(Self { devices, calls: calls.0, ranges: ranges.0, damaged })
    }
}

/// Launchers and data loaders are processes too, and a rank may touch a GPU that is not its own.
fn ranks(mut devices: Devices, ranges: &BTreeMap<i64, Ranges>) -> Devices {
    let most = devices.values().map(|device| device.kernels.work.len()).max().unwrap_or(0);
    devices
        .retain(|_, device| !device.collectives.work.is_empty() || device.kernels.work.len() * LEAST_KERNELS >= most);

    for (&process, _) in ranges.iter().filter(|(_, own)| !own.mpi.operations.is_empty()) {
        if devices.range((process, i64::MIN)..=(process, i64::MAX)).next().is_none() {
            devices.insert((process, 0), Device::default());
        }
    }
    devices
}

fn by_process(devices: Devices) -> BTreeMap<i64, Vec<(Place, Device)>> {
    let mut processes: BTreeMap<i64, Vec<_>> = BTreeMap::new();
    for (place, device) in devices {
        processes.entry(place.0).or_default().push((place, device));
    }
    processes
}

/// Each rank with its GPU's number.
fn of_process(process: i64, devices: Vec<(Place, Device)>, calls: Calls, ranges: &Ranges) -> Vec<(i64, RankTrace)> {
    let launches = Launches::of(calls.launches);
    let is_one_rank = devices.len() == 1;
    let ranks = devices.into_iter().map(|((_, number), device)| {
        let Launched { mut trace, operation_threads, mut threads } = launches.join(device);
        nccl::describe(&mut trace.operations, &operation_threads, &ranges.nccl);

        threads.insert(ids::pid(process));
        threads.extend(ranges.mpi_thread);
        for thread in threads {
            trace.host.spans.extend_from_slice(ranges.spans.get(&thread).map_or(&[], Vec::as_slice));
            if let Some(own) = calls.threads.get(&thread) {
                own.add_to(&mut trace.host);
            }
        }

        if is_one_rank {
            trace.membership.rank = ranges.rank;
            trace.membership.world_size = ranges.world_size;
            trace.operations.extend_from_slice(&ranges.mpi.operations);
            trace.host.spans.extend_from_slice(&ranges.mpi.host.spans);
        }
        trace.setup.framework = match ranges {
            Ranges { are_pytorchs: true, .. } => Framework::PyTorch,
            Ranges { mpi_thread: Some(_), .. } => Framework::Mpi,
            _ => Framework::Unknown,
        };
        (number, trace)
    });
    ranks.collect()
}

fn note_setup(trace: &mut RankTrace) {
    const KERNELS_LOOKED_AT: usize = 4096;
    let has_kernel =
        |part: &str| trace.kernels.iter().take(KERNELS_LOOKED_AT).any(|kernel| kernel.name.text.contains(part));
    let framework = if has_kernel("at::native::") { Framework::PyTorch } else { trace.setup.framework };
    let has_graphs = has_kernel(devices::GRAPH);

    trace.setup = pytorch::setup::of(trace);
    trace.setup.framework = framework;
    trace.setup.replays_graphs |= has_graphs;
}

fn hidden_in_graphs(traces: &[RankTrace]) -> Option<Warning> {
    let has_graphs = |trace: &RankTrace| {
        trace.setup.replays_graphs && trace.kernels.iter().any(|kernel| kernel.name.text == devices::GRAPH)
    };
    let message = "CUDA graphs were recorded as wholes, so any collective in one, and the waiting in it, counts as \
                   compute. Record with `nsys profile --cuda-graph-trace=node` to see their kernels.";
    traces.iter().any(has_graphs).then(|| Warning::new(RanksCode::GraphsNotTraced, message))
}

fn nothing_in(file: &File, warnings: &[Warning]) -> Error {
    let reason = match warnings.first() {
        Some(damage) => format!("no kernel can be read from it. {}", damage.message),
        None => "this export holds no kernel and no MPI call. Record with `nsys profile --trace=cuda,nvtx`, and check \
                 that the capture range or --delay lets some of the job in."
            .to_owned(),
    };
    Error::unusable(&file.source.name, reason)
}
