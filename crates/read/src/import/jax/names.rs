//! What the names in a trace of XLA's profiler mean.

use hvd_model::labels::Collective;
use hvd_model::ranks::host::Author;

/// How the name of a call of a jitted function begins.
pub const DISPATCH: &str = "PjitFunction(";

/// What an instruction of a compiled program does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction {
    Computes,
    /// It moves data between memories, or waits for that.
    Copies,
    /// A loop or a call, whose time is that of the instructions in it; or a wait for the host.
    Nothing,
    Collective(Collective),
    /// An exchange with some ranks, or the wait for a collective that was started earlier.
    Waits(Collective),
}

/// An instruction is named after its opcode, or under `shard_map` after JAX's primitive.
#[rustfmt::skip]
const COLLECTIVES: &[(&[&str], Collective)] = &[
    (&["all-reduce", "all-reduce fusion", "psum", "psum2", "psum-invariant", "pmax", "pmin"], Collective::AllReduce),
    (&["all-gather", "all-gather fusion", "all-gather-invariant"], Collective::AllGather),
    (&["reduce-scatter", "all-reduce-scatter", "all-reduce-scatter fusion", "psum-scatter"], Collective::ReduceScatter),
    (&["all-to-all", "ragged-all-to-all"], Collective::AllToAll),
    (&["collective-broadcast"], Collective::Broadcast),
    (&["collective-permute", "ppermute"], Collective::SendRecv),
];
const NOTHING: [&str; 8] =
    ["while", "call", "conditional", "cond", "megacore fusion", "infeed", "outfeed", "host recv-done"];

/// From a name such as `all-reduce.2`, or a category.
pub fn instruction(name: &str) -> Instruction {
    let opcode = name.trim_start_matches('%').split(['.', '=']).next().unwrap_or(name).trim().replace('_', "-");
    let awaited = opcode.strip_suffix("-done");
    let known = COLLECTIVES.iter().find(|(names, _)| names.contains(&awaited.unwrap_or(&opcode)));
    match known {
        Some(&(_, collective)) if awaited.is_some() || collective == Collective::SendRecv => {
            Instruction::Waits(collective)
        }
        Some(&(_, collective)) => Instruction::Collective(collective),
        None if NOTHING.contains(&&opcode[..]) => Instruction::Nothing,
        None if matches!(&opcode[..], "copy-start" | "copy-done") => Instruction::Copies,
        None => Instruction::Computes,
    }
}

/// The function that `PjitFunction(train_step)` launches, or that `jit_train_step(7)` was compiled from.
/// Only its letters and digits, since XLA replaces the rest.
pub fn function(name: &str) -> Option<String> {
    let launched = name.strip_prefix(DISPATCH);
    let compiled = || name.strip_prefix("jit_")?.split('(').next();
    Some(launched.or_else(compiled)?.chars().filter(char::is_ascii_alphanumeric).collect())
}

/// The host waits for a result in it.
pub fn waits_for_device(name: &str) -> bool {
    name.ends_with("block_until_ready") || name.ends_with("::Await") || name == "np.asarray(jax.Array)"
}

/// How the names of the spans that JAX and XLA write begin, unless they hold `::`.
#[rustfmt::skip]
const OWN_SPANS: [&str; 21] = [
    DISPATCH, "PjRt", "PJRT_", "ParseArguments", "DevicePut", "Wait for ", "Handle input", "AllocateOutput", "np.asarray(",
    "shard_args", "backend_compile", "lower_", "trace_to_", "_trace_for_", "_cpp_pjit", "ExecuteReplicated", "XlaModule",
    "RecordUsage", "batched_device_put", "cuda", "hip",
];

/// The Python tracer gives a file without its folder. These of JAX and of Python stand around a launch.
#[rustfmt::skip]
const LIBRARY_FILES: [&str; 18] = [
    "api.py", "pjit.py", "pxla.py", "core.py", "dispatch.py", "array.py", "profiler.py", "traceback_util.py", "util.py",
    "stages.py", "tree_util.py", "linear_util.py", "array_methods.py", "lax.py", "lax_numpy.py", "contextlib.py",
    "threading.py", "functools.py",
];

/// A frame of the Python tracer is a library's until `file` and its place in the stack tell otherwise.
pub fn author(name: &str) -> Author {
    match name.strip_prefix('$') {
        Some(frame) if frame.contains(".py:") => Author::Library,
        Some(_) => Author::Builtin,
        None if name.contains("::") || name.contains(":XLA ") || OWN_SPANS.iter().any(|own| name.starts_with(own)) => {
            Author::Operator
        }
        None => Author::Region,
    }
}

/// Of a frame such as `train.py:31 load`, unless it is known to be a library's.
pub fn file(frame: &str) -> Option<&str> {
    let (file, _) = frame.split_once(':')?;
    (file.ends_with(".py") && !LIBRARY_FILES.contains(&file) && !frame.ends_with('>')).then_some(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fusion_that_is_named_after_a_collective_computes() {
        assert_eq!(instruction("all-reduce.2"), Instruction::Collective(Collective::AllReduce));
        assert_eq!(instruction("psum_invariant.7"), Instruction::Collective(Collective::AllReduce));
        assert_eq!(instruction("all-gather-done.1"), Instruction::Waits(Collective::AllGather));
        for name in ["all-gather-start.1", "all_gather_fusion", "reduce.3", "scatter", "broadcast_multiply_fusion"] {
            assert_eq!(instruction(name), Instruction::Computes, "{name}");
        }
    }
}
