//! Why a question could not be answered.

use std::io;

/// Why a question could not be answered. Its text names the file, the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(#[from] Cause);

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("{file}: cannot read: {source}")]
    Read { file: String, source: io::Error },
    #[error("{file}: cannot write: {source}")]
    Write { file: String, source: io::Error },
    #[error("{file}: {reason}")]
    Unusable { file: String, reason: String },
    #[error("{0}")]
    Usage(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn read(file: impl ToString, source: io::Error) -> Self {
        Self(Cause::Read { file: file.to_string(), source })
    }

    pub(crate) fn write(file: impl ToString, source: io::Error) -> Self {
        Self(Cause::Write { file: file.to_string(), source })
    }

    pub(crate) fn unusable(file: impl ToString, reason: impl ToString) -> Self {
        Self(Cause::Unusable { file: file.to_string(), reason: reason.to_string() })
    }

    pub(crate) fn usage(message: impl ToString) -> Self {
        Self(Cause::Usage(message.to_string()))
    }

    pub(crate) fn is_closed_pipe(&self) -> bool {
        matches!(&self.0, Cause::Write { source, .. } if source.kind() == io::ErrorKind::BrokenPipe)
    }
}
