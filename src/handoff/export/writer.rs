//! Writes rows as CSV, JSON Lines or Parquet.

use std::io::Write;

use super::row::{self, Column, Kind, Row};
use crate::error::{Error, Result};
use crate::input::Format;
use crate::model::split::Part;
use crate::output::Output;
use crate::render::{csv, json, parquet};

#[derive(Clone, Copy)]
pub enum Encoding {
    Csv(csv::Dialect),
    JsonLines,
    Parquet,
}

enum Sink<'a> {
    Csv(Box<csv::Rows<&'a mut Output>>),
    JsonLines(&'a mut Output, String),
    Parquet(Box<parquet::Rows<&'a mut Output>>),
}

pub struct Writer<'a> {
    name: String,
    columns: Vec<Column>,
    sink: Sink<'a>,
}

impl<'a> Writer<'a> {
    pub fn new(out: &'a mut Output, format: Format, kind: Kind, encoding: Encoding) -> Result<Self> {
        let columns = row::columns(
            kind,
            match format {
                Format::Horovod => |_, part| part != Part::Waiting,
                // Only a match, which gives a call its number, tells waiting from transfer.
                _ => |row, part| {
                    part == Part::Unattributed || row.call.is_some() && matches!(part, Part::Transfer | Part::Waiting)
                },
            },
        );
        let name = out.name.clone();
        let sink = match encoding {
            Encoding::Csv(dialect) => {
                csv::Rows::new(out, dialect, columns.iter().map(|column| column.name)).map(Box::new).map(Sink::Csv)
            }
            Encoding::JsonLines => Ok(Sink::JsonLines(out, String::new())),
            Encoding::Parquet => {
                let types: Vec<_> = columns.iter().map(|column| (column.name, column.kind)).collect();
                parquet::Rows::new(out, &types).map(Box::new).map(Sink::Parquet)
            }
        };
        Ok(Self { sink: sink.map_err(|error| Error::write(&name, error))?, name, columns })
    }

    pub fn write(&mut self, row: &Row) -> Result<()> {
        let values = self.columns.iter().map(|column| (column.value)(row));
        let written = match &mut self.sink {
            Sink::Csv(rows) => rows.write(values),
            Sink::Parquet(rows) => rows.write(values),
            Sink::JsonLines(out, line) => {
                line.clear();
                json::push_object(line, self.columns.iter().map(|column| column.name).zip(values));
                line.push('\n');
                out.write_all(line.as_bytes())
            }
        };
        written.map_err(|error| Error::write(&self.name, error))
    }

    pub fn finish(self) -> Result<()> {
        let finished = match self.sink {
            Sink::Csv(rows) => rows.finish(),
            Sink::Parquet(rows) => rows.finish(),
            Sink::JsonLines(..) => Ok(()),
        };
        finished.map_err(|error| Error::write(&self.name, error))
    }
}
