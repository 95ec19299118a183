//! What an event is, by its category and its name.

use std::sync::Arc;

use hvd_model::ranks::KernelName;
use hvd_model::ranks::host::CallKind;

use crate::chrome::plain::Event;
use crate::import::kernels::KernelClass;
use crate::import::pytorch::marks::Mark;
use crate::import::runtime;

/// Backends whose time on the device we cannot find.
const UNKNOWN_BACKENDS: [&str; 5] = ["hccl", "xccl", "ucc", "mccl", "oneccl_bindings_for_pytorch"];

pub enum Role {
    NoSpan,
    Compute(Arc<KernelName>),
    Copy(Arc<KernelName>),
    CollectiveKernel,
    /// Such as an annotation that repeats a span of the host over that span's kernels.
    OtherOnDevice,
    RuntimeCall {
        launches: bool,
        kind: Option<CallKind>,
    },
    Step(Mark),
    HostCollective,
    /// `record_param_comms` or `nccl:*`.
    Annotation,
    /// A kernel of NCCL's without its category. It cannot be counted, and must not vanish in silence.
    StrayKernel,
    /// A launch with one of `UNKNOWN_BACKENDS`.
    UnknownBackend(&'static str),
    HostSpan,
}

impl Role {
    pub fn of(event: &Event, class_of: impl FnOnce(&[u8]) -> KernelClass) -> Self {
        if event.phase != b"X" {
            Self::NoSpan
        } else if event.is("kernel") {
            match class_of(event.name) {
                KernelClass::Compute(name) => Self::Compute(name),
                KernelClass::Collective => Self::CollectiveKernel,
            }
        } else if event.is_runtime_call() {
            let (launches, kind) = runtime::call(event.name);
            Self::RuntimeCall { launches, kind }
        } else if event.is("gpu_user_annotation") {
            Self::OtherOnDevice
        } else if event.category.starts_with(b"gpu_") || event.is("memcpy") || event.is("memset") {
            match class_of(event.name) {
                KernelClass::Compute(name) => Self::Copy(name),
                KernelClass::Collective => Self::OtherOnDevice,
            }
        } else {
            Self::on_host(event)
        }
    }

    fn on_host(event: &Event) -> Self {
        let is_launch_with =
            |backend: &&str| event.name.strip_prefix(backend.as_bytes()).is_some_and(|rest| rest.starts_with(b":"));

        if let Some(mark) = Mark::of(event) {
            Self::Step(mark)
        } else if event.is_host_collective() {
            Self::HostCollective
        } else if event.describes_launch() {
            Self::Annotation
        } else if event.name.starts_with(b"ncclDevKernel") || event.name.starts_with(b"ncclKernel") {
            Self::StrayKernel
        } else {
            UNKNOWN_BACKENDS.into_iter().find(is_launch_with).map_or(Self::HostSpan, Self::UnknownBackend)
        }
    }
}
