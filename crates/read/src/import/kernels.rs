//! Tells communication kernels from those that compute, by their names, whichever profiler recorded them.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use hvd_model::labels::{Collective, Transport};
use hvd_model::ranks::{Description, KernelKind, KernelName};

use super::settings::Settings;
use crate::chrome::members;
use crate::first_match::FirstMatch;

#[derive(Clone, Copy)]
enum Does {
    Arithmetic,
    /// The collective that a word in its name tells.
    WhatItsNameSays,
    This(Collective),
}

/// A pattern, and what such a kernel does. The first that matches decides, whatever the case.
const KNOWN: &[(&str, Does)] = &[
    // Inductor names fused arithmetic after the ops around it.
    ("^(triton_|cpp_fused)", Does::Arithmetic),
    // DeepEP
    (r"(deep_ep|dpsk::ep)::(\w+::)*(cached_)?(dispatch|combine|notify)", Does::This(Collective::AllToAll)),
    ("hybrid_(dispatch|combine)_impl|hybrid_ep::", Does::This(Collective::AllToAll)),
    (r"deep_ep::(\w+::)*barrier|\bbarrier_impl", Does::This(Collective::Barrier)),
    ("pp_(send|recv)_impl", Does::This(Collective::SendRecv)),
    // Transformer Engine, as with Megatron's --tp-comm-overlap
    ("kuserbuffers_", Does::This(Collective::SendRecv)),
    (r"\buserbuffers_", Does::This(Collective::Other)),
    // NVSHMEM, and PyTorch's kernels on it
    ("barrier(_all)?_on_stream_kernel", Does::This(Collective::Barrier)),
    (r"\balltoallv", Does::This(Collective::AllToAll)),
    ("symmetric_memory::wait_signal", Does::This(Collective::SendRecv)),
    // Exchanges of experts and of sequences
    ("moeA2A|moeAllToAllKernel|ulysses_a2a_kernel", Does::This(Collective::AllToAll)),
    // NCCL and its ports
    ("^(void )?(nccl|rccl|msccl)", Does::WhatItsNameSays),
    // PyTorch's symmetric memory, vLLM, SGLang, TensorRT-LLM
    ("all_?reduce|all_?gather|reduce_?scatter|cross_device_reduce|symmetric_memory::barrier", Does::WhatItsNameSays),
];

static PATTERNS: LazyLock<FirstMatch> =
    LazyLock::new(|| FirstMatch::among(KNOWN.iter().map(|&(pattern, _)| pattern), true));

/// Template arguments can take kilobytes, and what tells kernels apart comes first.
const LONGEST_NAME: usize = 240;
/// A job has a few hundred kernels. Past this many, names are not shared.
const MOST_REMEMBERED: usize = 1 << 14;
const LONGEST_REMEMBERED: usize = 4096;

#[derive(Clone)]
pub enum KernelClass {
    Collective,
    /// A kernel that computes, or a copy.
    Compute(Arc<KernelName>),
}

#[derive(Default)]
pub struct KernelClasses(HashMap<Box<[u8]>, KernelClass>);

impl KernelClasses {
    pub fn of(&mut self, name: &[u8], settings: &Settings) -> KernelClass {
        if let Some(known) = self.0.get(name) {
            return known.clone();
        }
        let class = classify(name, settings);
        if self.0.len() < MOST_REMEMBERED && name.len() < LONGEST_REMEMBERED {
            self.0.insert(name.into(), class.clone());
        }
        class
    }
}

fn look_up(name: &[u8]) -> Option<Does> {
    let first = PATTERNS.find(name)?;
    Some(KNOWN[first].1)
}

fn classify(name: &[u8], settings: &Settings) -> KernelClass {
    let text = members::readable(name);
    let matches = |flag: &Option<regex::Regex>| flag.as_ref().is_some_and(|pattern| pattern.is_match(&text));
    let does = look_up(name);
    let communicates = matches!(does, Some(Does::WhatItsNameSays | Does::This(_)));

    let kind = if text.starts_with("Memcpy DtoH") || text.starts_with("CopyDeviceToHost") {
        KernelKind::CopyToHost
    } else if text.starts_with("Memcpy") || text.starts_with("Memset") {
        KernelKind::Copy
    } else if matches(&settings.not_collective_kernel) {
        KernelKind::Compute
    } else if communicates || matches(&settings.collective_kernel) {
        return KernelClass::Collective;
    } else if does.is_some() {
        KernelKind::Compute
    } else {
        KernelKind::Unknown
    };
    let text: String = text.chars().take(LONGEST_NAME).collect();
    KernelClass::Compute(Arc::new(KernelName::new(text, kind)))
}

/// The thread blocks of a launch: the product of a list of sizes such as `16, 4, 1`, which ends before `end`.
#[inline]
pub fn blocks(sizes: &[u8], end: u8) -> u32 {
    let mut product = 1_u32;
    let mut size = 0_u32;
    for &byte in sizes.iter().take_while(|&&byte| byte != end) {
        match byte {
            b'0'..=b'9' => size = size.saturating_mul(10).saturating_add(u32::from(byte - b'0')),
            b',' => product = product.saturating_mul(std::mem::take(&mut size)),
            _ => {}
        }
    }
    product.saturating_mul(size)
}

/// What a communication kernel's name alone tells.
pub fn describe(name: &str) -> Description {
    let name = name.trim_start_matches("void ").replace("(anonymous namespace)::", "");
    let name = name.split('(').next().unwrap_or_default();
    let function = name.split('<').next().unwrap_or_default();
    let collective = match look_up(function.as_bytes()) {
        Some(Does::This(collective)) => collective,
        _ => Collective::named(function),
    };
    let transport = if name.contains("ccl") { Transport::Nccl } else { Transport::Unknown };
    Description { collective, transport, name: name.to_owned(), ..Description::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_family_is_known_and_its_look_alikes_are_not() {
        let families = [
            ("kuserbuffers_pushrecv(int, int)", Collective::SendRecv),
            ("void userbuffers_fp16_sum_inplace_gpu_rr_rs<8>(int)", Collective::Other),
            ("void barrier_on_stream_kernel_threadgroup<(threadgroup_t)1>(int, int)", Collective::Barrier),
            ("c10d::nvshmem_extension::allToAllV(void*, void*)", Collective::AllToAll),
            ("c10d::symmetric_memory::wait_signal_kernel(unsigned int**)", Collective::SendRecv),
            ("void deep_ep::elastic::hybrid_combine_impl<4>(int4*)", Collective::AllToAll),
            ("void kernels::moeA2ADispatchKernel<8>(int)", Collective::AllToAll),
        ];
        for (name, collective) in families {
            assert!(matches!(look_up(name.as_bytes()), Some(Does::This(_))), "{name}");
            assert_eq!(describe(name).collective, collective, "{name}");
        }
        for name in ["void at::native::reduce_kernel<512, 1>()", "cutlass::arch::fence_barrier_init", "gather_kernel"] {
            assert!(look_up(name.as_bytes()).is_none(), "{name}");
        }
    }
}
