//! Nsight Systems, JAX and the tracers of MPI programs.

mod commands;
mod foreign;
mod jax;
#[path = "../../producers/mod.rs"]
mod made_up;
mod mpi;
mod nsight;
mod programs;
mod verdict;
