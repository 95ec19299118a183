//! `phases`: a stacked timer of op, phase and nested phase.

use std::cmp::Reverse;

use super::{new_report, over_ranks};
use crate::analysis::phase_tree::Node;
use crate::model::Nanos;
use crate::model::labels::{Label, Role};
use crate::model::split::Part;
use crate::profile::Profile;
use crate::report::{Report, Table, Value};
use crate::stats::distribution::Distribution;

const BINS: usize = 8;

/// One line of the timer: a node, or what its children leave of it.
pub struct Line<'a> {
    pub depth: usize,
    pub name: &'a str,
    path: String,
    pub sum: Nanos,
    parent_sum: Nanos,
    node: Option<&'a Node>,
    pub part: Part,
}

fn children<'a>(profile: &'a Profile, node: &Node) -> Vec<&'a Node> {
    let mut children: Vec<&Node> =
        node.children.iter().map(|&child| &profile.gathered.tree.nodes[child as usize]).collect();
    children.sort_by_key(|child| (Reverse(child.timer.durations.sum()), profile.names.labels.name(child.label)));
    children
}

fn sum_of(nodes: &[&Node]) -> Nanos {
    nodes.iter().map(|node| node.timer.durations.sum()).fold(0, Nanos::saturating_add)
}

pub fn lines(profile: &Profile) -> Vec<Line<'_>> {
    let (ops, mut lines) = (children(profile, &profile.gathered.tree.nodes[0]), Vec::new());
    ops.iter().for_each(|op| add_lines(profile, op, (0, "", sum_of(&ops)), &mut lines));
    lines
}

fn add_lines<'a>(
    profile: &'a Profile,
    node: &'a Node,
    (depth, above, parent_sum): (usize, &str, Nanos),
    lines: &mut Vec<Line<'a>>,
) {
    let (name, sum) = (profile.names.labels.name(node.label), node.timer.durations.sum());
    let (path, children) = (format!("{above}{name}"), children(profile, node));
    let part = match name {
        "TRANSFER" if !profile.is_horovod() => Part::Transfer,
        "WAIT_FOR_RANKS" if !profile.is_horovod() => Part::Waiting,
        _ => profile.names.labels.meaning(node.label).class.part,
    };
    lines.push(Line { depth, name, path: path.clone(), sum, parent_sum, node: Some(node), part });
    children.iter().for_each(|child| add_lines(profile, child, (depth + 1, &format!("{path} > "), sum), lines));
    let rest = sum - sum_of(&children);
    if (depth == 0 || !children.is_empty()) && (profile.is_horovod() || rest > 0) {
        let name = if profile.is_horovod() { "(remainder)" } else { "(not matched)" };
        lines.push(Line {
            depth: depth + 1,
            name,
            path: format!("{path} > {name}"),
            sum: rest,
            parent_sum: sum,
            node: None,
            part,
        });
    }
}

fn histogram(durations: &Distribution) -> Option<Value> {
    Some(Value::Histogram(durations.histogram(BINS, durations.min()?.max(1_000), durations.max()?)))
}

fn tree(profile: &Profile, node: &Node) -> Value {
    let (durations, children) = (&node.timer.durations, children(profile, node));
    Value::Object(vec![
        ("name", profile.names.labels.name(node.label).into()),
        ("count", durations.count().into()),
        ("sum_us", Value::Time(durations.sum())),
        ("wall_us", Value::Time(node.timer.wall)),
        ("remainder_us", Value::Time(durations.sum() - sum_of(&children))),
        ("min_us", Value::time(durations.min())),
        ("mean_us", Value::time(durations.mean())),
        ("max_us", Value::time(durations.max())),
        ("histogram", histogram(durations).into()),
        ("meaning", meaning(profile, node.label).into()),
        ("children", Value::List(children.iter().map(|child| tree(profile, child)).collect())),
    ])
}

fn meaning(profile: &Profile, label: Label) -> Option<&'static str> {
    let meaning = profile.names.labels.meaning(label);
    Some(match profile.names.labels.name(label) {
        _ if meaning.role != Role::Phase => return None,
        "WAIT_FOR_RANKS" => "in the collective, until its last rank arrived",
        "TRANSFER" => "the collective's shortest duration on any rank",
        "WAIT_FOR_DATA" => "the GPU is still computing this tensor: compute, not network",
        "WAIT_FOR_OTHER_TENSOR_DATA" => "the GPU is still computing another tensor of the call",
        "INIT_NCCL" => "creating the NCCL communicator, once",
        "INIT_FUSION_BUFFER" => "allocating the fusion buffer, once",
        "ALLOCATE_OUTPUT" => "allocating the result, after the ranks exchanged its size",
        "MEMCPY_IN_FUSION_BUFFER" => "packing the call's tensors into one buffer",
        "MEMCPY_OUT_FUSION_BUFFER" => "unpacking the results from that buffer",
        "MEMCPY_IN_HOST_BUFFER" => "copying from the GPU to the host, for MPI",
        "MEMCPY_OUT_HOST_BUFFER" => "copying the result back to the GPU",
        "MPI_ADASUM_ALLREDUCE" => "Adasum's exchanges, with the allreduces that it makes",
        "MPI_CROSS_ALLGATHER" => "the part of a hierarchical allgather between nodes",
        _ if meaning.class.part == Part::Unattributed => "no phase of Horovod's own; it counts as unattributed",
        _ => meaning.class.part.meaning(),
    })
}

pub fn report(profile: &Profile) -> Report<'_> {
    let mut report = new_report(profile, "phases");
    let ops = children(profile, &profile.gathered.tree.nodes[0]);
    report.field("tree", Value::List(ops.iter().map(|op| tree(profile, op)).collect()));
    let lines = lines(profile);
    let mut labels: Vec<Label> = Vec::new();
    for node in lines.iter().filter_map(|line| line.node) {
        labels.extend((!labels.contains(&node.label)).then_some(node.label));
    }
    fn durations<'a>(line: &Line<'a>) -> Option<&'a Distribution> {
        line.node.map(|node| &node.timer.durations)
    }
    let table = Table::of("phases", over_ranks(profile, "Stacked timer"), lines)
        .data("path", |line| line.path.as_str().to_owned())
        .data("depth", |line| line.depth)
        .display("", |line| format!("{}{}", "  ".repeat(line.depth), line.name))
        .column("count", "count", |line| durations(line).map(Distribution::count))
        .time("wall_us", "wall", |line| line.node.map(|node| node.timer.wall))
        .time("sum_us", "sum", |line| line.sum)
        .column("fraction_of_parent", "part", |line| Value::share(line.sum, line.parent_sum))
        .time("min_us", "min", |line| durations(line)?.min())
        .minor()
        .time("mean_us", "mean", |line| durations(line)?.mean())
        .time("max_us", "max", |line| durations(line)?.max())
        .column("histogram", "min…max", |line| durations(line).and_then(histogram))
        .minor();
    report.table(table.usual_rows(100).not_in_json());

    let mut meanings: Vec<_> =
        labels.iter().filter_map(|&label| Some((profile.names.labels.name(label), meaning(profile, label)?))).collect();
    meanings.push(match profile.is_horovod() {
        true => ("(remainder)", "in no phase: Horovod's own work, or GPU work that ended early"),
        false => ("(not matched)", "transfer and waiting, where the other ranks' spans are unknown"),
    });
    let table =
        Table::of("meanings", "What they mean", meanings).data("phase", |row| row.0).data("meaning", |row| row.1);
    report.table(table.display("", |row| row.0).display("", |row| row.1).usual_rows(100).not_in_json());
    if profile.is_horovod() {
        report.note("A sum counts a fused call once for each of its tensors; wall time counts it once.");
    }
    report
}
