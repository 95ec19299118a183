//! What the importers of Nsight Systems, JAX and MPI programs have in common.

pub mod content;
pub mod files;
pub mod launches;
pub mod main_loop;
mod numbered;
pub mod numbering;
pub mod recording;
pub mod slices;
pub mod spans;
pub mod step_marks;
pub mod zeros;
