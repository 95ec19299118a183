//! From paths to the shapes of the model: finds the files, recognises them and imports them. Nothing here analyses.

pub mod chrome;
pub mod error;
mod first_match;
pub mod import;
pub mod input;
pub mod monitor;
pub mod temporary;
