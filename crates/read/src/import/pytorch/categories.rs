//! What the profiler's categories and names say of an event.

use crate::chrome::plain::Event;

impl Event<'_> {
    pub fn is(&self, category: &str) -> bool {
        self.category.trim_ascii().eq_ignore_ascii_case(category.as_bytes())
    }

    pub fn is_runtime_call(&self) -> bool {
        self.is("cuda_runtime") || self.is("cuda_driver") || self.is("runtime")
    }

    /// A span of a backend that communicates on the host.
    pub fn is_host_collective(&self) -> bool {
        self.name.starts_with(b"gloo:") || self.name.starts_with(b"mpi:")
    }

    /// A span of the host that describes the collective which is launched inside it.
    pub fn describes_launch(&self) -> bool {
        self.name == b"record_param_comms" || self.name.starts_with(b"nccl:")
    }
}
