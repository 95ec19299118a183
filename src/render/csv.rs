//! For spreadsheets and scripts: one rectangle with a header.

use std::io::{self, Write};

use super::words::inert;
use crate::report::{Report, Table, Value, notices_table};

#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    pub decimal_comma: bool,
    pub byte_order_mark: bool,
}

pub struct Rows<W: Write> {
    writer: csv::Writer<W>,
    dialect: Dialect,
    cell: String,
}

/// The csv crate's own conversion would hide a closed pipe.
fn plain(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

impl<W: Write> Rows<W> {
    pub fn new<'a>(mut out: W, dialect: Dialect, header: impl Iterator<Item = &'a str>) -> io::Result<Self> {
        out.write_all(if dialect.byte_order_mark { "\u{feff}".as_bytes() } else { b"" })?;
        let mut writer =
            csv::WriterBuilder::new().delimiter(dialect.delimiter).buffer_capacity(1 << 16).from_writer(out);
        writer.write_record(header).map_err(plain)?;
        Ok(Self { writer, dialect, cell: String::new() })
    }

    pub fn write<V: std::borrow::Borrow<Value>>(&mut self, row: impl Iterator<Item = V>) -> io::Result<()> {
        for value in row {
            self.cell.clear();
            self.push(value.borrow());
            self.writer.write_field(&self.cell).map_err(plain)?;
        }
        self.writer.write_record(None::<&[u8]>).map_err(plain)
    }

    fn push(&mut self, value: &Value) {
        // With spaces between them, no spreadsheet takes a list for a date or a decimal.
        let spaced = |numbers: &mut dyn Iterator<Item = u64>| {
            numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(" ")
        };
        let is_number = value.push_plain_number(&mut self.cell);
        match value {
            _ if is_number && self.dialect.decimal_comma => self.cell = self.cell.replace('.', ","),
            _ if is_number => {}
            Value::Bool(yes) => self.cell.push_str(if *yes { "true" } else { "false" }),
            Value::Text(text) => {
                if text.trim_start().starts_with(['=', '+', '-', '@']) {
                    self.cell.push('\'');
                }
                self.cell.push_str(&inert(text));
            }
            Value::Ranks(ranks) => self.cell = spaced(&mut ranks.iter().map(|&rank| rank.into())),
            Value::Histogram(counts) => self.cell = spaced(&mut counts.iter().copied()),
            _ => {}
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

pub fn table_names<'a>(report: &'a Report) -> Vec<&'a str> {
    report
        .tables()
        .map(|table| table.key)
        .filter(|key| !key.is_empty())
        .chain(["summary", "findings", "warnings"])
        .collect()
}

pub fn write(report: &Report, name: &str, top: Option<usize>, dialect: Dialect, out: &mut dyn Write) -> io::Result<()> {
    let notices = [notices_table("findings", &report.findings), notices_table("warnings", &report.warnings)];
    if let Some(table) = report.tables().find(|table| table.key == name) {
        return write_table(table, top, dialect, out);
    }
    if let Some(table) = notices.iter().find(|table| table.key == name) {
        return write_table(table, top, dialect, out);
    }
    let cells = report.summary_row();
    let mut rows = Rows::new(out, dialect, cells.iter().map(|cell| cell.0.as_str()))?;
    rows.write(cells.iter().map(|cell| cell.1))?;
    rows.finish()
}

fn write_table(table: &Table, top: Option<usize>, dialect: Dialect, out: &mut dyn Write) -> io::Result<()> {
    let mut rows = Rows::new(out, dialect, table.data_columns().map(|column| column.key))?;
    for row in table.pick(top.unwrap_or(0)) {
        rows.write(table.data_columns().map(|column| (column.cell)(row)))?;
    }
    rows.finish()
}
