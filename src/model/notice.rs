//! Warnings about the input, and findings about the job.

use crate::error::Error;

/// A stable code for programs, and a message with the cause and the next step for people.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub code: &'static str,
    pub message: String,
    /// Which file, where a job has several.
    pub file: Option<String>,
    pub damage: Option<Occurrences>,
}

/// How often a kind of damage was met, and the byte at which it was first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occurrences {
    pub count: u64,
    pub first_offset: u64,
}

impl Notice {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), file: None, damage: None }
    }

    pub fn in_file(self, file: &str) -> Self {
        Self { file: Some(file.to_owned()), ..self }
    }

    /// The whole file is left out, which fails `--strict`.
    pub fn of_unreadable_file(error: &Error) -> Self {
        let damage = Some(Occurrences { count: 1, first_offset: 0 });
        Self { damage, ..Self::new("unreadable_file", format!("Skipped {error}")) }
    }
}

impl std::fmt::Display for Notice {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.file.iter().try_for_each(|file| write!(formatter, "{file}: "))?;
        formatter.write_str(&self.message)
    }
}
