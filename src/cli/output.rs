//! Where results go. A file appears whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use hvd_read::error::{Error, Result};
use hvd_read::temporary::Temporary;
use same_file::Handle;

enum Sink {
    Stdout(io::Stdout),
    Plain(File),
    Gzip(GzEncoder<File>),
    Zstd(zstd::Encoder<'static, File>),
    Closed(io::Sink),
}

pub struct Output {
    pub name: String,
    sink: BufWriter<Sink>,
    /// The temporary file, and the path that it takes when complete.
    replacement: Option<(Temporary, PathBuf)>,
    /// Whether the work goes on when the reader of a pipe has gone, since a check rests on it.
    pub outlives_reader: bool,
}

/// The extension that tells the format: `csv` for `rows.csv.gz`.
pub fn extension(path: &Path) -> Option<String> {
    let last = path.extension()?.to_string_lossy().to_ascii_lowercase();
    if matches!(last.as_str(), "gz" | "zst") { extension(Path::new(path.file_stem()?)) } else { Some(last) }
}

/// A hidden file in the target's folder, from where it can take the target's name in one move.
fn temporary_beside(target: &Path) -> io::Result<(File, Temporary)> {
    // With the usual permissions, where `tempfile` would allow only the owner.
    let create = |path: &Path| File::options().write(true).create_new(true).open(path);
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    Temporary::create(|| tempfile::Builder::new().prefix(".hvd-trace-").make_in(folder, create))
}

impl Output {
    /// Standard output without a path, or for `-`.
    pub fn create(path: Option<&Path>, inputs: &[PathBuf]) -> Result<Self> {
        let buffered = |sink| BufWriter::with_capacity(1 << 16, sink);
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            return Ok(Self {
                name: "standard output".to_owned(),
                sink: buffered(Sink::Stdout(io::stdout())),
                replacement: None,
                outlives_reader: false,
            });
        };
        let name = path.display().to_string();
        let failed = |error| Error::write(&name, error);
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        // Only a plain file is opened to compare it: opening a named pipe would wait.
        let handle = target.is_file().then(|| Handle::from_path(&target).ok()).flatten();
        let is_stream = |stream: io::Result<Handle>| handle.is_some() && handle == stream.ok();
        let is_target = |input: &Path| match input.to_str() {
            Some("-") => is_stream(Handle::stdin()),
            _ => input.canonicalize().is_ok_and(|input| input == target),
        };
        if inputs.iter().any(|input| is_target(input)) {
            return Err(Error::unusable(&name, "this is an input, and is not overwritten; choose another name"));
        }
        let (file, replacement) = match target.metadata() {
            // A device or a pipe cannot be replaced.
            Ok(existing) if !existing.is_file() => (File::options().write(true).open(&target).map_err(failed)?, None),
            // Such as /dev/stdout, behind which the shell has put a file.
            Ok(_) if is_stream(Handle::stdout()) || is_stream(Handle::stderr()) => {
                (File::options().append(true).open(&target).map_err(failed)?, None)
            }
            existing => {
                let (file, temporary) = temporary_beside(&target).map_err(failed)?;
                existing
                    .iter()
                    .try_for_each(|existing| file.set_permissions(existing.permissions()))
                    .map_err(failed)?;
                (file, Some((temporary, target)))
            }
        };
        let sink = match path.extension().map(|last| last.to_string_lossy().to_ascii_lowercase()).as_deref() {
            Some("gz") => Sink::Gzip(GzEncoder::new(file, Compression::new(3))),
            Some("zst") => Sink::Zstd(zstd::Encoder::new(file, 0).map_err(failed)?),
            _ => Sink::Plain(file),
        };
        Ok(Self { name, sink: buffered(sink), replacement, outlives_reader: false })
    }

    pub fn is_stdout(&self) -> bool {
        matches!(self.sink.get_ref(), Sink::Stdout(_))
    }

    pub fn is_terminal(&self) -> bool {
        self.is_stdout() && io::stdout().is_terminal()
    }

    pub fn refuse_terminal(&self, what: &str, example: &str) -> Result<()> {
        if self.is_terminal() {
            return Err(Error::usage(format!("{what} is not for a terminal; give -o {example}")));
        }
        Ok(())
    }

    /// If the reader has gone and the work is to go on, drops all further output.
    fn forgives<T>(&mut self, outcome: &io::Result<T>) -> bool {
        let is_closed = outcome.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        if is_closed && self.outlives_reader {
            *self.sink.get_mut() = Sink::Closed(io::sink());
        }
        is_closed && self.outlives_reader
    }

    pub fn finish(self) -> Result<()> {
        let Self { name, sink, replacement, .. } = self;
        let finish = || {
            let file = match sink.into_inner().map_err(io::IntoInnerError::into_error)? {
                Sink::Stdout(mut stdout) => return stdout.flush(),
                Sink::Closed(_) => return Ok(()),
                Sink::Plain(file) => file,
                Sink::Gzip(encoder) => encoder.finish()?,
                Sink::Zstd(encoder) => encoder.finish()?,
            };
            let Some((temporary, target)) = replacement else { return Ok(()) };
            // Some file systems report a full disk only now.
            file.sync_all()?;
            drop(file);
            temporary.persist(&target)
        };
        finish().map_err(|error| Error::write(name, error))
    }
}

impl Sink {
    fn inner(&mut self) -> &mut dyn Write {
        match self {
            Self::Stdout(stdout) => stdout,
            Self::Closed(nowhere) => nowhere,
            Self::Plain(file) => file,
            Self::Gzip(encoder) => encoder,
            Self::Zstd(encoder) => encoder,
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.sink.write(bytes);
        if self.forgives(&written) { Ok(bytes.len()) } else { written }
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.sink.flush();
        if self.forgives(&flushed) { Ok(()) } else { flushed }
    }
}
