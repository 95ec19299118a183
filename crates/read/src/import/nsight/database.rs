//! Opens an export without ever changing it, and scans its tables by the names of their columns.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use hvd_model::damage::Damage;
use hvd_model::warning::{Occurrences, Warning};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use tempfile::NamedTempFile;

use crate::error::{Error, Result};
use crate::input::Source;
use crate::monitor::Monitor;
use crate::temporary::Temporary;

const MAGIC: &[u8] = b"SQLite format 3\0";
const HEADER_BYTES: usize = 100;
/// A writer that is only committing is done within this time.
const PATIENCE: Duration = Duration::from_millis(200);
const ROWS_BETWEEN_CHECKS: u64 = 1 << 16;
/// About the mean of a kernel and its launch.
const BYTES_IN_A_ROW: u64 = 50;
const EXPORT_AGAIN: &str = "Copy it again, or export it again with `nsys export --type sqlite`.";

/// An export on disk.
pub struct Export<'a> {
    name: &'a str,
    monitor: &'a Monitor,
    path: PathBuf,
    /// The decompressed copy, which only its owner can read, and which goes with this.
    _copy: Option<Temporary>,
    /// The bytes that the progress bar still lacks. SQLite reads the file itself, so rows stand in for them.
    unread: AtomicU64,
    /// SQLite would make files beside one in this mode, even to read it.
    has_write_ahead_log: bool,
    /// Its length, if that is less than its header states.
    cut_at: Option<u64>,
}

impl<'a> Export<'a> {
    pub fn of(source: &'a Source, monitor: &'a Monitor) -> Result<Self> {
        let failed = |error| Error::read(&source.name, error);
        let mut copy = None;
        let path = match source.path() {
            Some(path) if header(path).map_err(failed)?.starts_with(MAGIC) => path.to_owned(),
            _ => copy.insert(decompressed(source, monitor)?).path().to_owned(),
        };
        refuse_if_being_written(&source.name, &path)?;

        let header = header(&path).map_err(failed)?;
        let number = |at: usize, bytes: usize| {
            header.iter().skip(at).take(bytes).fold(0, |sum, &byte| sum << 8 | u64::from(byte))
        };
        let page_size = if number(16, 2) == 1 { 1 << 16 } else { number(16, 2) };
        let length = path.metadata().map_err(failed)?.len();
        Ok(Self {
            name: &source.name,
            monitor,
            has_write_ahead_log: number(18, 1) == 2,
            cut_at: (length < page_size * number(28, 4)).then_some(length),
            unread: AtomicU64::new(if copy.is_none() { length } else { 0 }),
            path,
            _copy: copy,
        })
    }

    /// Each thread needs its own.
    pub fn connect(&self) -> Result<Database<'_>> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX | OpenFlags::SQLITE_OPEN_URI;
        let options = if self.has_write_ahead_log { "?immutable=1" } else { "" };
        let open = || {
            let connection = Connection::open_with_flags(format!("{}{options}", uri(&self.path)), flags)?;
            connection.busy_timeout(PATIENCE)?;
            // Despite its name, this is what lets SQLite read the first part of a file that was cut.
            connection.pragma_update(None, "writable_schema", true)?;
            connection.query_row("SELECT count(*) FROM sqlite_master", [], |_| Ok(()))?;
            Ok(connection)
        };
        let connection = open().map_err(|error| self.refusal(&error))?;
        Ok(Database { export: self, connection, damaged: Vec::new() })
    }

    fn refusal(&self, error: &rusqlite::Error) -> Error {
        let reason = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                "another program has locked it, so it may still be being written. Try again once the export has finished."
                    .to_owned()
            }
            _ if self.cut_at.is_some() => format!("it is cut short, or still being written. {EXPORT_AGAIN}"),
            _ => format!("SQLite cannot read it: {error}. {EXPORT_AGAIN}"),
        };
        Error::unusable(self.name, reason)
    }

    pub fn note_progress(&self, bytes: u64) {
        let unread = self.unread.update(Ordering::Relaxed, Ordering::Relaxed, |unread| unread.saturating_sub(bytes));
        self.monitor.advance(bytes.min(unread));
    }

    pub fn damage(&self, mut tables: Vec<&str>) -> Option<Warning> {
        tables.sort_unstable();
        tables.dedup();
        let (kind, symptom) = match self.cut_at {
            Some(length) => {
                (Damage::CutTail, format!("The export is cut short or still being written (at byte {length})."))
            }
            None if tables.is_empty() => return None,
            None => (Damage::TornEvent, "The export is damaged.".to_owned()),
        };
        let loss = match tables.join(", ") {
            tables if tables.is_empty() => "The tables that are read are whole.".to_owned(),
            tables => format!("Rows are missing from {tables}; those before the damage are used."),
        };
        let damage = Some(Occurrences { count: 1, first_offset: self.cut_at.unwrap_or(0) });
        Some(Warning { damage, ..Warning::new(kind, format!("{symptom} {loss} {EXPORT_AGAIN}")) })
    }
}

fn header(path: &Path) -> io::Result<Vec<u8>> {
    let mut header = Vec::new();
    File::open(path)?.take(HEADER_BYTES as u64).read_to_end(&mut header)?;
    Ok(header)
}

/// SQLite jumps about in its file, so one that is compressed, piped or in an archive is copied first.
fn decompressed(source: &Source, monitor: &Monitor) -> Result<Temporary> {
    let copy = format!("temporary copy of {} in {}", source.name, std::env::temp_dir().display());
    let mut content = io::BufReader::with_capacity(1 << 18, source.open(monitor)?);
    let (mut file, temporary) = Temporary::create(NamedTempFile::new).map_err(|error| Error::write(&copy, error))?;
    let copied = io::copy(&mut content, &mut file);
    monitor.check()?;
    copied.map_err(|error| Error::write(&copy, error))?;
    Ok(temporary)
}

fn refuse_if_being_written(name: &str, path: &Path) -> Result<()> {
    for ending in ["-journal", "-wal"] {
        let mut beside = path.as_os_str().to_owned();
        beside.push(ending);
        if Path::new(&beside).metadata().is_ok_and(|file| file.len() > 0) {
            let reason = format!(
                "it is still being written, or its writer was killed: a {ending} file lies beside it. Try again once \
                 the export has finished, or export it again."
            );
            return Err(Error::unusable(name, reason));
        }
    }
    Ok(())
}

fn uri(path: &Path) -> String {
    let escaped = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}"));
    format!("file:{}", escaped.collect::<String>())
}

pub struct Database<'a> {
    export: &'a Export<'a>,
    connection: Connection,
    /// The tables that could not be read to their end.
    pub damaged: Vec<&'static str>,
}

/// The values of the columns that were asked for, in that order.
pub struct Row<'a>(&'a rusqlite::Row<'a>);

impl Row<'_> {
    #[inline]
    pub fn integer(&self, column: usize) -> Option<i64> {
        match self.0.get_ref(column) {
            Ok(ValueRef::Integer(value)) => Some(value),
            _ => None,
        }
    }

    #[inline]
    pub fn bytes(&self, column: usize) -> Option<&[u8]> {
        match self.0.get_ref(column) {
            Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => Some(bytes),
            _ => None,
        }
    }
}

impl Database<'_> {
    /// Empty for a table that is absent.
    pub fn columns(&self, table: &str) -> Vec<String> {
        let query = "SELECT name FROM pragma_table_info(?1) \
                     WHERE EXISTS (SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?1)";
        let names =
            self.connection.prepare(query).and_then(|mut query| query.query_map([table], |row| row.get(0))?.collect());
        names.unwrap_or_default()
    }

    /// Visits each row that meets the condition. A column that is absent is null, and a table that is absent is empty.
    pub fn scan(
        &mut self,
        table: &'static str,
        columns: &[&str],
        condition: &str,
        mut visit: impl FnMut(&Self, Row),
    ) -> Result<()> {
        let present = self.columns(table);
        if present.is_empty() {
            return Ok(());
        }
        let selected =
            columns.iter().map(|column| match present.iter().any(|name| name.eq_ignore_ascii_case(column)) {
                true => format!("\"{column}\""),
                false => format!("NULL AS \"{column}\""),
            });
        let query = format!("SELECT {} FROM {table} WHERE {condition}", selected.collect::<Vec<_>>().join(", "));

        let monitor = self.export.monitor;
        let mut visit_all = || -> rusqlite::Result<()> {
            let mut statement = self.connection.prepare(&query)?;
            let mut rows = statement.query([])?;
            let mut count = 0;
            while let Some(row) = rows.next()? {
                visit(self, Row(row));
                count += 1;
                if count % ROWS_BETWEEN_CHECKS == 0 {
                    self.export.note_progress(ROWS_BETWEEN_CHECKS * BYTES_IN_A_ROW);
                    if monitor.check().is_err() {
                        break;
                    }
                }
            }
            Ok(())
        };
        match visit_all() {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseCorrupt) => self.damaged.push(table),
            Err(error) => return Err(self.export.refusal(&error)),
            Ok(()) => {}
        }
        monitor.check()
    }

    /// Names are looked up one by one. The table also holds the job's command lines, which are thus never read.
    pub fn string(&self, id: i64) -> Option<String> {
        let mut query = self.connection.prepare("SELECT value FROM StringIds WHERE id = ?1").ok()?;
        query
            .query_row([id], |row| Ok(Row(row).bytes(0).map(|text| String::from_utf8_lossy(text).into_owned())))
            .ok()?
    }
}
