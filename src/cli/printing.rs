//! Prints a report in the format that the flags and the file name ask for.

use std::io::{self, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};

use super::arguments::{Csv, Look, Printing};
use crate::error::{Error, Result};
use crate::output::Output;
use crate::render::{csv, json, markdown, text};
use crate::report::Report;

const PIPED_WIDTH: usize = 100;

impl Csv {
    pub fn dialect(&self, extension: Option<&str>) -> csv::Dialect {
        let usual = match extension {
            Some("tsv") => b'\t',
            _ if self.decimal_comma => b';',
            _ => b',',
        };
        csv::Dialect {
            delimiter: self.delimiter.unwrap_or(usual),
            decimal_comma: self.decimal_comma,
            byte_order_mark: self.excel,
        }
    }

    pub fn is_used(&self) -> bool {
        self.excel || self.decimal_comma || self.delimiter.is_some()
    }
}

impl Printing {
    pub fn look(&self) -> Result<Look> {
        let for_csv = self.table.is_some() || self.csv.is_used();
        let look = match (self.format, self.destination.extension().as_deref()) {
            (Some(look), _) => look,
            (None, Some("json")) => Look::Json,
            (None, Some("csv" | "tsv")) => Look::Csv,
            (None, Some("md" | "markdown")) => Look::Markdown,
            (None, None | Some("txt" | "log")) => {
                if for_csv {
                    Look::Csv
                } else {
                    Look::Table
                }
            }
            (None, Some(other)) => {
                return Err(Error::usage(format!(
                    "no format goes by .{other} here: use .json, .csv, .md or .txt, or give --format. \
                     `hvd-trace report` writes HTML, and `hvd-trace export` Parquet."
                )));
            }
        };
        if for_csv && look != Look::Csv {
            return Err(Error::usage("--table, --excel, --delimiter and --decimal-comma go with --format csv"));
        }
        Ok(look)
    }

    pub fn print(&self, report: &Report, mut out: Output) -> Result<()> {
        let written = match self.look()? {
            Look::Json => json::write(report, self.top, &mut out),
            Look::Markdown => markdown::write(report, self.top, &mut out),
            Look::Csv => {
                let (name, names) = (self.table.as_deref().unwrap_or(report.main_table), csv::table_names(report));
                if !names.contains(&name) {
                    return Err(Error::usage(format!("there is no table {name} here; there are {}", names.join(", "))));
                }
                csv::write(report, name, self.top, self.csv.dialect(self.destination.extension().as_deref()), &mut out)
            }
            Look::Table => self.print_text(report, &mut out),
        };
        written.map_err(|error| Error::write(&out.name, error))?;
        out.finish()
    }

    fn print_text(&self, report: &Report, out: &mut Output) -> io::Result<()> {
        let on_terminal = out.is_stdout() && io::stdout().is_terminal();
        let width = on_terminal
            .then(terminal_size::terminal_size)
            .flatten()
            .map_or(PIPED_WIDTH, |size| usize::from(size.0.0).max(40));
        let mut styled = Vec::new();
        text::write(report, self.top, width, &mut styled)?;
        if out.is_stdout() {
            return AutoStream::auto(io::stdout()).write_all(&styled);
        }
        let mut plain = AutoStream::new(Vec::new(), ColorChoice::Never);
        plain.write_all(&styled)?;
        out.write_all(&plain.into_inner())
    }
}
