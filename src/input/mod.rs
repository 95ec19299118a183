//! From paths to plain UTF-8 bytes of a known format.

mod job;
mod sniff;
mod source;

pub use job::Job;
pub use sniff::Format;
pub use source::{Content, Source};
