//! Where results go: standard output, and files that appear whole or not at all.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use serde::Serialize;
use tempfile::TempPath;

use super::failure::{Failure, Outcome};

/// Standard output, which drops colours unless a person is looking.
pub(super) struct Console {
    pub json: bool,
    stream: BufWriter<Box<dyn Write>>,
    /// All JSON is written to a `Vec` first, since each kind of writer compiles every serializer again.
    line: Vec<u8>,
}

impl Console {
    pub fn new(json: bool) -> Self {
        let colours = if json { ColorChoice::AlwaysAnsi } else { ColorChoice::Auto };
        Self {
            json,
            line: Vec::new(),
            stream: BufWriter::with_capacity(
                1 << 16,
                Box::new(AutoStream::new(io::stdout(), colours)),
            ),
        }
    }

    pub fn json_line(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.line.clear();
        serde_json::to_writer(&mut self.line, value)?;
        self.line.push(b'\n');
        self.stream.write_all(&self.line)
    }

    /// Text that people need even when a program reads the results.
    pub fn tell(&mut self, text: impl Display) -> io::Result<()> {
        if self.json { self.flush().map(|()| note(text)) } else { writeln!(self, "{text}") }
    }
}

impl Write for Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

/// A line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub(super) fn note(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// A file that takes its name only once it is complete. Create it before long work, to fail early.
pub(super) struct OutputFile {
    path: PathBuf,
    file: BufWriter<File>,
    /// Absent for a device or a pipe, which is written in place.
    draft: Option<TempPath>,
}

impl OutputFile {
    /// `inputs` are files that the command reads, and so must not replace. Call this before opening
    /// the ledger: looking into a file that SQLite has open would release its locks.
    pub fn create(path: &Path, inputs: &[&Path]) -> Outcome<Self> {
        let target = fs::canonicalize(path)
            .ok()
            .filter(|_| !is_descriptor(path))
            .unwrap_or_else(|| path.into());
        let is_input =
            inputs.iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == target));
        if (is_input && target.is_file()) || (!is_descriptor(path) && is_part_of_database(&target))
        {
            let what = if is_input { "a file that this command reads" } else { "a database" };
            return Err(Failure::usage(format!(
                "{} is {what}; choose another name for the output",
                path.display()
            )));
        }
        Self::open(&target).map_err(|error| Failure::from(cannot_write(path, &error)))
    }

    fn open(path: &Path) -> io::Result<Self> {
        if is_descriptor(path) || (path.exists() && !path.is_file()) {
            return Ok(Self {
                path: path.into(),
                file: BufWriter::new(File::options().append(true).open(path)?),
                draft: None,
            });
        }
        // Windows cannot replace a file that Excel has open. This finds that out before the work.
        if cfg!(windows) && path.is_file() {
            File::options().append(true).open(path)?;
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix(".gemfall-").suffix(".part");
        let create = |draft: &Path| File::create_new(draft);
        let (file, draft) = builder.make_in(folder_of(path), create)?.into_parts();
        if let Ok(replaced) = fs::metadata(path) {
            file.set_permissions(replaced.permissions())?;
        }
        Ok(Self { path: path.into(), file: BufWriter::new(file), draft: Some(draft) })
    }

    pub fn finish(mut self) -> Outcome<()> {
        self.flush()?;
        if let Some(draft) = self.draft {
            let synced = self.file.get_ref().sync_all();
            synced
                .and_then(|()| Ok(draft.persist(&self.path)?))
                .map_err(|error| cannot_write(&self.path, &error))?;
        }
        Ok(())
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

/// A folder whose files appear once all are complete, and never beside older ones.
pub(super) struct OutputFolder {
    path: PathBuf,
    staging: tempfile::TempDir,
    draft: PathBuf,
}

impl OutputFolder {
    /// An existing folder is replaced only if every name in it `is_ours`.
    pub fn create(path: &Path, is_ours: impl Fn(&str) -> bool) -> Outcome<Self> {
        if path.is_file() {
            return Err(Failure::usage(format!(
                "{} is a file; name a new or empty folder",
                path.display()
            )));
        }
        let mut entries = fs::read_dir(path).into_iter().flatten().flatten();
        if let Some(stranger) = entries
            .find(|entry| !entry.path().is_file() || !is_ours(&entry.file_name().to_string_lossy()))
        {
            let (folder, name) = (path.display(), stranger.file_name());
            return Err(Failure::usage(format!(
                "{folder} already holds {}; name a new or empty folder",
                name.display()
            )));
        }
        let open = || {
            let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
            let staging =
                tempfile::Builder::new().prefix(".gemfall-").tempdir_in(folder_of(&path))?;
            let draft = staging.path().join("new");
            fs::create_dir(&draft).map(|()| Self { path, staging, draft })
        };
        Ok(open().map_err(|error| cannot_write(path, &error))?)
    }

    pub fn draft(&self) -> &Path {
        &self.draft
    }

    pub fn finish(self) -> Outcome<()> {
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
    let paths: Vec<_> = outputs.iter().flatten().flat_map(std::path::absolute).collect();
    match paths.iter().enumerate().find(|(index, path)| paths[..*index].contains(path)) {
        Some((_, path)) => Err(Failure::usage(format!(
            "{} is named for two outputs; give each its own file",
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

/// Whether this is a SQLite file or its write-ahead log, either of which may hold the only copy of rounds.
fn is_part_of_database(path: &Path) -> bool {
    let name = path.to_string_lossy();
    let database = name.strip_suffix("-wal").or(name.strip_suffix("-shm")).map_or(path, Path::new);
    let mut start = [0; 16];
    database.is_file()
        && File::open(database).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && &start == b"SQLite format 3\0"
}
