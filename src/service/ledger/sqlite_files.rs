//! The files of an SQLite ledger as they are on the disk, seen without SQLite's cache.
//!
//! On Unix, writes to a deleted or replaced file still succeed, and are lost when it is closed. Windows
//! does not let an open file be deleted or replaced.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The device and inode of a file.
#[cfg(unix)]
pub(super) type FileId = (u64, u64);
#[cfg(not(unix))]
pub(super) type FileId = PathBuf;

pub(super) fn file_id(path: &Path) -> io::Result<FileId> {
    #[cfg(unix)]
    return {
        use std::os::unix::fs::MetadataExt;
        fs::metadata(path).map(|metadata| (metadata.dev(), metadata.ino()))
    };
    #[cfg(not(unix))]
    return fs::canonicalize(path);
}

/// The path of one of SQLite's own files, which lie beside the database and not beside a link to it.
pub(super) fn companion(database: &Path, suffix: &str) -> PathBuf {
    let mut path = fs::canonicalize(database).unwrap_or_else(|_| database.into()).into_os_string();
    path.push(suffix);
    path.into()
}

/// A file that SQLite uses too. It must outlive the connection that it was opened for.
///
/// On Unix, closing any descriptor of a file releases every lock that the process holds on it, SQLite's
/// included. All connections therefore share one descriptor, which the last of them closes.
pub(super) struct SharedFile {
    pub path: PathBuf,
    id: FileId,
}

/// Each open file, with the number of its users.
fn descriptors() -> MutexGuard<'static, BTreeMap<FileId, (File, usize)>> {
    static DESCRIPTORS: Mutex<BTreeMap<FileId, (File, usize)>> = Mutex::new(BTreeMap::new());
    DESCRIPTORS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl SharedFile {
    pub fn open(path: PathBuf) -> io::Result<Self> {
        let id = file_id(&path)?;
        match descriptors().entry(id.to_owned()) {
            Entry::Occupied(mut open) => open.get_mut().1 += 1,
            // Windows syncs only a file that is open for writing.
            Entry::Vacant(new) => {
                new.insert((File::options().read(true).write(true).open(&path)?, 1));
            }
        }
        Ok(Self { path, id })
    }

    fn with<T>(&self, action: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        action(&descriptors()[&self.id].0)
    }

    /// Whether its path still leads to it.
    pub fn is_in_place(&self) -> bool {
        file_id(&self.path).is_ok_and(|id| id == self.id)
    }

    pub fn length(&self) -> io::Result<u64> {
        self.with(|file| Ok(file.metadata()?.len()))
    }

    /// Eight bytes as a big-endian number, or `None` if the file ends before them.
    pub fn number_at(&self, offset: u64) -> io::Result<Option<u64>> {
        let mut bytes = [0; 8];
        let read = self.with(|mut file| {
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(&mut bytes)
        });
        match read {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(None),
            read => read.map(|()| Some(u64::from_be_bytes(bytes))),
        }
    }

    pub fn sync(&self) -> io::Result<()> {
        self.with(File::sync_data)
    }
}

impl Drop for SharedFile {
    fn drop(&mut self) {
        if let Entry::Occupied(mut open) = descriptors().entry(self.id.to_owned()) {
            open.get_mut().1 -= 1;
            if open.get().1 == 0 {
                open.remove();
            }
        }
    }
}
