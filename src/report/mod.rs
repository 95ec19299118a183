//! An answer as typed values, tables and sentences, before it has a look.

mod table;
mod value;

pub use table::{Column, Table, TableBuilder};
pub use value::Value;

use crate::input::Format;
use crate::model::notice::Notice;

/// Goes up only if a key is ever removed or changes its meaning.
pub const SCHEMA_VERSION: u64 = 1;

pub enum Block<'a> {
    /// A figure or verdict with a short label before it.
    Headline(&'static str, String),
    Note(String),
    /// Text whose lines must stay as they are, such as a stack or a command.
    Verbatim(String, Vec<String>),
    Table(Table<'a>),
}

pub struct Report<'a> {
    pub format: Format,
    pub title: String,
    pub blocks: Vec<Block<'a>>,
    /// What programs get besides the tables.
    pub fields: Vec<(&'static str, Value)>,
    /// The table that CSV holds unless another is asked for.
    pub main_table: &'static str,
    pub findings: Vec<Notice>,
    pub warnings: Vec<Notice>,
    /// The command's own gate would fail.
    pub fails_check: bool,
}

impl<'a> Report<'a> {
    pub fn new(format: Format, title: String, main_table: &'static str, warnings: Vec<Notice>) -> Self {
        let (blocks, fields, findings) = (Vec::new(), Vec::new(), Vec::new());
        Self { format, title, blocks, fields, main_table, findings, warnings, fails_check: false }
    }

    pub fn field(&mut self, key: &'static str, value: impl Into<Value>) {
        self.fields.push((key, value.into()));
    }

    pub fn headline(&mut self, label: &'static str, text: impl Into<String>) {
        self.blocks.push(Block::Headline(label, text.into()));
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Note(text.into()));
    }

    pub fn verbatim(&mut self, title: impl Into<String>, lines: Vec<String>) {
        self.blocks.push(Block::Verbatim(title.into(), lines));
    }

    pub fn table<T>(&mut self, table: TableBuilder<'a, T>) {
        self.blocks.push(Block::Table(table.build()));
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table<'a>> {
        self.blocks.iter().filter_map(|block| if let Block::Table(table) = block { Some(table) } else { None })
    }

    /// The plain fields as one row, so that many jobs' rows can be stacked.
    pub fn summary_row(&self) -> Vec<(String, &Value)> {
        let mut cells = Vec::new();
        for (key, value) in &self.fields {
            match value {
                Value::Object(members) => {
                    cells.extend(members.iter().map(|(inner, value)| (format!("{key}_{inner}"), value)))
                }
                Value::List(_) => {}
                _ => cells.push(((*key).to_owned(), value)),
            }
        }
        cells
    }
}

pub fn notices_table<'a>(key: &'static str, notices: &'a [Notice]) -> Table<'a> {
    let table = Table::of(key, "", notices.iter().collect::<Vec<_>>())
        .data("code", |notice| notice.code)
        .data("message", |notice| notice.message.as_str());
    if key == "findings" {
        return table.build();
    }
    table
        .data("file", |notice| notice.file.as_deref())
        .data("count", |notice| notice.damage.map(|seen| seen.count))
        .data("first_offset", |notice| notice.damage.map(|seen| seen.first_offset))
        .build()
}
