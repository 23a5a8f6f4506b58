//! Files and folders that appear whole or not at all, and that replace nothing of value.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::failure::{Failure, Outcome};
use super::output_kind::OutputKind;
use crate::service::private_file;

/// A file that takes its name only once it is complete. Create it before long work, to fail early.
pub(super) struct OutputFile {
    path: PathBuf,
    kind: OutputKind,
    file: BufWriter<File>,
    /// Absent for a device or a pipe, which is written in place.
    draft: Option<TempPath>,
}

impl OutputFile {
    /// Call this before opening the ledger: looking into a file that SQLite has open would release its
    /// locks.
    pub fn create(path: &Path, kind: OutputKind) -> Outcome<Self> {
        let is_stream = is_descriptor(path) || (path.exists() && !path.is_file());
        if is_stream && !kind.is_secret() {
            let file = File::options().append(true).open(path);
            let file = BufWriter::new(file.map_err(|error| cannot_write(path, &error))?);
            return Ok(Self { path: path.into(), kind, file, draft: None });
        }
        kind.require_room(path, None)?;
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        Ok(Self::with_draft(target, kind).map_err(|error| cannot_write(path, &error))?)
    }

    fn with_draft(path: PathBuf, kind: OutputKind) -> io::Result<Self> {
        // Windows cannot replace a file that Excel has open. This finds that out before the work.
        if cfg!(windows) && path.is_file() {
            File::options().append(true).open(&path)?;
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix(".gemfall-").suffix(".part");
        let create = |draft: &Path| {
            if kind.is_secret() { private_file::create(draft) } else { File::create_new(draft) }
        };
        let (file, draft) = builder.make_in(folder_of(&path), create)?.into_parts();
        if let Ok(replaced) = fs::metadata(&path) {
            file.set_permissions(replaced.permissions())?;
        }
        Ok(Self { path, kind, file: BufWriter::new(file), draft: Some(draft) })
    }

    pub fn finish(self) -> Outcome<()> {
        self.finish_by(|_| Ok(()))
    }

    /// `write` is given the draft's path, for a library that opens files itself.
    pub fn finish_by<T>(mut self, write: impl FnOnce(&Path) -> Outcome<T>) -> Outcome<T> {
        self.flush()?;
        let Self { path, kind, file, draft } = self;
        let Some(draft) = draft else { return write(&path) };
        let unwritable = |error| cannot_write(&path, &error);
        file.get_ref().sync_all().map_err(unwritable)?;
        drop(file);
        let written = write(&draft)?;
        // Another file may have taken the name during the work.
        kind.require_room(&path, Some(&draft))?;
        draft.persist(&path).map_err(|error| unwritable(error.error))?;
        if cfg!(unix) && kind.is_secret() {
            File::open(folder_of(&path))
                .and_then(|folder| folder.sync_all())
                .map_err(unwritable)?;
        }
        Ok(written)
    }

    pub fn finish_with(mut self, bytes: impl AsRef<[u8]>) -> Outcome<()> {
        self.write_all(bytes.as_ref())?;
        self.finish()
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|error| cannot_write(&self.path, &error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush().map_err(|error| cannot_write(&self.path, &error))
    }
}

/// Names the files of an earlier output of the same kind in a folder. It may hold no others.
type EarlierFiles = fn(&Path) -> Vec<String>;

/// A folder whose files appear once all are complete, and never beside older ones.
pub(super) struct OutputFolder {
    path: PathBuf,
    earlier_files: EarlierFiles,
    staging: tempfile::TempDir,
    draft: PathBuf,
}

impl OutputFolder {
    pub fn create(path: &Path, earlier_files: EarlierFiles) -> Outcome<Self> {
        Self::require_room(path, earlier_files)?;
        let open = || {
            let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
            let staging =
                tempfile::Builder::new().prefix(".gemfall-").tempdir_in(folder_of(&path))?;
            let draft = staging.path().join("new");
            fs::create_dir(&draft).map(|()| Self { path, earlier_files, staging, draft })
        };
        Ok(open().map_err(|error| cannot_write(path, &error))?)
    }

    fn require_room(path: &Path, earlier_files: EarlierFiles) -> Outcome<()> {
        if path.is_file() {
            return Err(Failure::usage(format!(
                "{} is a file; name a new or empty folder",
                path.display()
            )));
        }
        let ours = earlier_files(path);
        let mut entries = fs::read_dir(path).into_iter().flatten().flatten();
        if let Some(stranger) = entries.find(|entry| {
            !entry.path().is_file() || !ours.iter().any(|name| **name == entry.file_name())
        }) {
            let (folder, name) = (path.display(), stranger.file_name());
            return Err(Failure::usage(format!(
                "{folder} already holds {}; name a new or empty folder",
                name.display()
            )));
        }
        Ok(())
    }

    pub fn draft(&self) -> &Path {
        &self.draft
    }

    pub fn finish(self) -> Outcome<()> {
        Self::require_room(&self.path, self.earlier_files)?;
        Ok(self.put_in_place().map_err(|error| cannot_write(&self.path, &error))?)
    }

    /// A folder that is there already stays, with its permissions and any shell that is in it.
    fn put_in_place(&self) -> io::Result<()> {
        if !self.path.exists() {
            return fs::rename(&self.draft, &self.path);
        }
        for (from, to) in [(&*self.path, self.staging.path()), (&self.draft, &self.path)] {
            let names = fs::read_dir(from)?
                .map(|entry| Ok(entry?.file_name()))
                .collect::<io::Result<Vec<_>>>()?;
            names.iter().try_for_each(|name| fs::rename(from.join(name), to.join(name)))?;
        }
        Ok(())
    }
}

pub(super) fn require_distinct(outputs: &[Option<&Path>]) -> Outcome<()> {
    let whole = |path: &&Path| fs::canonicalize(path).or_else(|_| std::path::absolute(path));
    let paths: Vec<_> = outputs.iter().flatten().flat_map(whole).collect();
    match paths.iter().enumerate().find(|(index, path)| paths[..*index].contains(path)) {
        Some((_, path)) => Err(Failure::usage(format!(
            "{} is named twice; give each output its own file",
            path.display()
        ))),
        None => Ok(()),
    }
}

/// Whether this names an open stream, which the shell may have pointed at a file with more in it.
fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|stream| path.starts_with(stream))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(super) fn in_words(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "no such file or folder".into(),
        kind => kind.to_string(),
    }
}

pub(super) fn cannot_write(path: &Path, error: &io::Error) -> io::Error {
    const SHARING_VIOLATION: i32 = 32;
    if cfg!(windows) && error.raw_os_error() == Some(SHARING_VIOLATION) {
        let message =
            format!("cannot write {}: another program has it open; close it there", path.display());
        return io::Error::new(error.kind(), message);
    }
    let message = format!(
        "cannot write {}: {}; name a file in a folder that exists, can be written and has room",
        path.display(),
        in_words(error)
    );
    io::Error::new(error.kind(), message)
}
