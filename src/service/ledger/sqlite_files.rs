//! The files of an SQLite ledger as they are on the disk, seen without SQLite's cache.
//!
//! On Unix, writes to a deleted or replaced file still succeed, and are lost when it is closed. Windows
//! does not let an open file be deleted or replaced.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The device and inode of a file.
#[cfg(unix)]
pub(super) type FileId = (u64, u64);
#[cfg(not(unix))]
pub(super) type FileId = PathBuf;

/// Which file a path leads to, and its length.
pub(super) fn file_at(path: &Path) -> io::Result<(FileId, u64)> {
    let metadata = fs::metadata(path)?;
    #[cfg(unix)]
    let id = {
        use std::os::unix::fs::MetadataExt;
        (metadata.dev(), metadata.ino())
    };
    #[cfg(not(unix))]
    let id = fs::canonicalize(path)?;
    Ok((id, metadata.len()))
}

#[cfg(unix)]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(not(unix))]
fn read_at(mut file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    use std::io::{Read, Seek, SeekFrom};
    file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(bytes))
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

struct Descriptor {
    file: File,
    users: usize,
    overwritten: Option<PathBuf>,
}

fn descriptors() -> MutexGuard<'static, BTreeMap<FileId, Descriptor>> {
    static DESCRIPTORS: Mutex<BTreeMap<FileId, Descriptor>> = Mutex::new(BTreeMap::new());
    DESCRIPTORS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl SharedFile {
    pub fn open(path: PathBuf) -> io::Result<Self> {
        let (id, _) = file_at(&path)?;
        match descriptors().entry(id.to_owned()) {
            Entry::Occupied(mut open) => open.get_mut().users += 1,
            // Windows syncs only a file that is open for writing.
            Entry::Vacant(new) => {
                let file = File::options().read(true).write(true).open(&path)?;
                new.insert(Descriptor { file, users: 1, overwritten: None });
            }
        }
        Ok(Self { path, id })
    }

    fn with<T>(&self, action: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        action(&descriptors()[&self.id].file)
    }

    /// Whether its path still leads to it.
    pub fn is_in_place(&self) -> bool {
        file_at(&self.path).is_ok_and(|(id, _)| id == self.id)
    }

    /// How many hard links it has.
    pub fn count_names(&self) -> io::Result<u64> {
        #[cfg(unix)]
        return self.with(|file| Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?)));
        #[cfg(windows)]
        return self.with(|file| Ok(winapi_util::file::information(file)?.number_of_links()));
    }

    pub fn length(&self) -> io::Result<u64> {
        self.with(|file| Ok(file.metadata()?.len()))
    }

    /// Eight bytes as a big-endian number, or `None` if the file ends before them.
    pub fn number_at(&self, offset: u64) -> io::Result<Option<u64>> {
        let mut bytes = [0; 8];
        match self.with(|file| read_at(file, &mut bytes, offset)) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(None),
            read => read.map(|()| Some(u64::from_be_bytes(bytes))),
        }
    }

    /// Tells every connection to this database that one of its files was overwritten. They might not
    /// see that for themselves, and later writes could hide the signs of it.
    pub fn note_overwritten(&self, path: PathBuf) {
        if let Some(descriptor) = descriptors().get_mut(&self.id) {
            descriptor.overwritten.get_or_insert(path);
        }
    }

    pub fn overwritten(&self) -> Option<PathBuf> {
        descriptors()[&self.id].overwritten.clone()
    }

    pub fn sync(&self) -> io::Result<()> {
        self.with(File::sync_data)
    }
}

impl Drop for SharedFile {
    fn drop(&mut self) {
        if let Entry::Occupied(mut open) = descriptors().entry(self.id.to_owned()) {
            open.get_mut().users -= 1;
            if open.get().users == 0 {
                open.remove();
            }
        }
    }
}
