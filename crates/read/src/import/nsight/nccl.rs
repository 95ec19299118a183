//! Tells what a communication kernel is for, from the ranges of PyTorch and NCCL around its launch.
//!
//! Grouped calls share one kernel, which is launched when the group ends. So a kernel serves the
//! calls that its thread has made since the last such kernel.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashSet;
use hvd_model::labels::Collective;
use hvd_model::ranks::{Description, Group, Message, Operation, Peer, RankTrace};
use hvd_model::stats::add_known;
use hvd_model::{Nanos, Rank};

use super::payloads::Payload;

/// A range such as `ncclAllReduce`, or `nccl:all_to_all` from PyTorch.
#[derive(Clone, Copy)]
pub struct Range {
    pub start: Nanos,
    pub end: Nanos,
    pub collective: Collective,
    pub is_frameworks: bool,
    pub payload: Payload,
}

/// `threads` is beside the operations, and `ranges` are by thread and in order of start.
pub fn describe(operations: &mut [Operation], threads: &[Option<u32>], ranges: &BTreeMap<u32, Vec<Range>>) {
    let launches =
        (0..operations.len()).filter_map(|index| Some((threads[index]?, operations[index].launched?, index)));
    let mut launches: Vec<(u32, Nanos, usize)> = launches.collect();
    launches.sort_unstable();

    let mut shared: HashSet<Arc<Description>> = HashSet::default();
    for of_thread in launches.chunk_by(|a, b| a.0 == b.0) {
        let mut unserved = ranges.get(&of_thread[0].0).map_or(&[][..], Vec::as_slice);
        for at_once in of_thread.chunk_by(|a, b| a.1 == b.1) {
            let (_, launched, index) = at_once[0];
            let served;
            (served, unserved) = unserved.split_at(unserved.partition_point(|range| range.start <= launched));

            let operation = &mut operations[index];
            // Kernels that share a launch come from a graph, whose calls were made when it was captured.
            let Some(description) = described(&operation.description, served, launched).filter(|_| at_once.len() == 1)
            else {
                continue;
            };
            operation.annotated = served.iter().find(|range| range.end >= launched).map(|range| range.start);
            operation.description = shared.get(&description).cloned().unwrap_or_else(|| Arc::new(description));
            shared.insert(Arc::clone(&operation.description));
        }
    }
}

fn described(kernel: &Description, served: &[Range], launched: Nanos) -> Option<Description> {
    // A call without a kernel, as in a group of one rank, must not be taken for part of this one.
    let around = served.iter().position(|range| range.end >= launched);
    let caller =
        around.map(|at| served[at]).filter(|range| range.is_frameworks && range.collective != Collective::Other);
    let is_grouped = around.is_none_or(|at| served[at].collective == Collective::Other);
    let own = if is_grouped { served } else { &served[around?..] };
    let calls: Vec<&Range> =
        own.iter().filter(|range| !range.is_frameworks && range.collective != Collective::Other).collect();

    let called = calls.iter().map(|call| call.collective).reduce(|a, b| if a == b { a } else { Collective::SendRecv });
    let collective = match caller.map(|caller| caller.collective).or(called)? {
        // PyTorch's barrier is an all-reduce, and only some ranks may have its range.
        Collective::Barrier => kernel.collective,
        collective => collective,
    };
    let mut description = Description { collective, is_named_by_caller: true, ..kernel.clone() };
    add_payloads(&mut description, &calls);
    Some(description)
}

fn add_payloads(description: &mut Description, calls: &[&Range]) {
    let communicator = calls.first().and_then(|call| call.payload.communicator);
    if communicator.is_none() || calls.iter().any(|call| call.payload.communicator != communicator) {
        return;
    }
    description.group = communicator.map(|id| format!("{id:016x}"));

    let mut bytes = None;
    let only_receives = description.collective == Collective::Recv;
    for call in calls.iter().filter(|call| only_receives || call.collective != Collective::Recv) {
        add_known(&mut bytes, call.payload.bytes);
    }
    description.dtype = bytes.map(|_| Description::BYTES);
    match description.collective {
        // NCCL counts what each rank receives.
        Collective::ReduceScatter => description.output_elements = bytes,
        _ => description.input_elements = bytes,
    }

    if matches!(description.collective, Collective::Send | Collective::Recv | Collective::SendRecv) {
        description.messages.extend(calls.iter().filter_map(|call| {
            let peer = Peer::InGroup(usize::try_from(call.payload.peer?).ok()?);
            Some(Message { is_send: call.collective == Collective::Send, peer, bytes: call.payload.bytes })
        }));
    }
}

/// A communicator's members are the ranks that use it.
pub fn note_groups(traces: &mut [RankTrace]) {
    let mut members: BTreeMap<String, BTreeSet<Rank>> = BTreeMap::new();
    for trace in &*traces {
        let groups: HashSet<&String> = trace
            .operations
            .iter()
            .filter(|own| !own.runs_on_host())
            .filter_map(|own| own.description.group.as_ref())
            .collect();
        for group in groups {
            members.entry(group.clone()).or_default().extend(trace.rank());
        }
    }

    let mut by_rank: BTreeMap<Rank, Vec<Group>> = BTreeMap::new();
    for (name, ranks) in members {
        let ranks: Arc<[Rank]> = ranks.into_iter().collect();
        for &rank in &*ranks {
            by_rank.entry(rank).or_default().push((name.clone(), Arc::clone(&ranks)));
        }
    }
    for trace in traces {
        trace.membership.groups = trace.rank().and_then(|rank| by_rank.get(&rank)).cloned().unwrap_or_default();
    }
}
