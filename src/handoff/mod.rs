//! Results that leave for other programs: rows, slices and a page.

pub mod export;
pub mod page;
pub mod slice;
