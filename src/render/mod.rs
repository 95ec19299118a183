//! One file for each output format. None knows what was analysed.

pub mod csv;
pub mod html;
pub mod json;
pub mod markdown;
pub mod parquet;
pub mod svg;
pub mod text;
pub mod words;
