//! Temporary files with a name. They are listed, so that a program which is ended by a signal can remove them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::{NamedTempFile, TempPath};

static LISTED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn listed() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    LISTED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Its file goes when this does.
pub struct Temporary {
    path: TempPath,
    entry: Entry,
}

struct Entry(PathBuf);

impl Drop for Entry {
    fn drop(&mut self) {
        listed().remove(&self.0);
    }
}

impl Temporary {
    pub fn create(create: impl FnOnce() -> io::Result<NamedTempFile>) -> io::Result<(File, Self)> {
        let mut listed = listed();
        let (file, path) = create()?.into_parts();
        listed.insert(path.to_path_buf());
        Ok((file, Self { entry: Entry(path.to_path_buf()), path }))
    }

    pub fn path(&self) -> &Path {
        &self.entry.0
    }

    pub fn persist(self, target: &Path) -> io::Result<()> {
        self.path.persist(target).map_err(|failure| failure.error)
    }
}

/// No new one appears until `end` returns.
pub fn remove_all_and(end: impl FnOnce()) {
    let listed = listed();
    for path in listed.iter() {
        let _ = fs::remove_file(path);
    }
    end();
}
