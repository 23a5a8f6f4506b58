//! Notices when a ledger's files are deleted or replaced while they are open.
//!
//! On Unix, writes to such a file still succeed, and are lost when it is closed. Windows does not let
//! an open file be deleted or replaced, so there this has nothing to find.

use std::fs;
use std::path::{Path, PathBuf};

/// The device and inode of the file at a path.
type FileId = Option<(u64, u64)>;

/// The database, its write-ahead log and that log's index, as they were when they were opened.
pub(super) struct OpenFiles([(PathBuf, FileId); 3]);

fn file_id(path: &Path) -> FileId {
    let metadata = fs::metadata(path).ok()?;
    #[cfg(unix)]
    return {
        use std::os::unix::fs::MetadataExt;
        Some((metadata.dev(), metadata.ino()))
    };
    #[cfg(not(unix))]
    return metadata.is_file().then_some((0, 0));
}

/// The path of one of SQLite's own files, which lie beside the database and not beside a link to it.
pub(super) fn companion(database: &Path, suffix: &str) -> PathBuf {
    let mut path = fs::canonicalize(database).unwrap_or_else(|_| database.into()).into_os_string();
    path.push(suffix);
    path.into()
}

impl OpenFiles {
    pub fn of(database: &Path) -> Self {
        let paths = [database.into(), companion(database, "-wal"), companion(database, "-shm")];
        Self(paths.map(|path| (path.clone(), file_id(&path))))
    }

    /// The first path that no longer leads to the file that is open.
    pub fn lost(&self) -> Option<&Path> {
        let lost = self.0.iter().find(|(path, id)| id.is_some() && file_id(path) != *id);
        lost.map(|(path, _)| &**path)
    }

    /// Whether the database is still in place, and nobody has started another log beside it.
    pub fn is_only_the_log_gone(&self) -> bool {
        let [(database, id), (log, _), _] = &self.0;
        file_id(database) == *id && file_id(log).is_none()
    }
}
