//! The Chrome trace format, as it is found: unterminated, torn, or saved by other tools.
//!
//! Nothing here parses a file as one JSON value. The text is cut wherever an event can be seen
//! to start (`boundary`), and each piece stands alone, so damage cannot spread.

pub mod boundary;
pub mod chunks;
pub mod events;
pub mod fields;
pub mod framing;
pub mod in_order;
pub mod members;
pub mod number;
pub mod pipeline;
pub mod plain;
mod recurring;
pub mod shape;
mod signs;
