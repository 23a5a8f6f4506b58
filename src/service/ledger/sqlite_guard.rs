//! Checks that the files of an SQLite ledger still hold what was committed to it.
//!
//! SQLite trusts its cache, so it goes on committing after a file is deleted, replaced or overwritten.
//! A file's time of change cannot show an overwrite, because any process may checkpoint the write-ahead
//! log into the database. The contents are checked instead:
//!
//! - The log must hold its last frame, and the frame that was last at the previous check.
//! - The database must hold the *mark*, a random number in a table of its own. Once a checkpoint has
//!   put the mark in the database file, the next transaction draws a greater one. The file therefore
//!   holds the present mark or the previous one, and an older copy or another ledger holds neither.
//!
//! The offsets are those of <https://sqlite.org/fileformat.html>.

use std::path::{Path, PathBuf};
use std::{fs, iter, mem};

use rusqlite::{Connection, OptionalExtension, Row};

use super::sqlite_files::{FileId, SharedFile, companion, file_id};
use super::{LedgerError, Result};

/// A commit writes a page for each session. With a long log, a checkpoint copies the same few pages
/// less often.
const FRAMES_A_CHECKPOINT: u64 = 4000;
const LOG_HEADER_BYTES: u64 = 32;
const FRAME_HEADER_BYTES: u64 = 24;
const LEAST_INDEX_BYTES: u64 = 1 << 15;

/// A mark of 2^48 or more takes eight bytes. As the last column of the only row, these end its page.
/// The other columns describe the database when the mark was drawn.
const CREATE_MARK: &str = "
    CREATE TABLE checkpoint_mark (schema_version BIGINT, length BIGINT, previous BIGINT, mark BIGINT);
    INSERT INTO checkpoint_mark VALUES (-1, 0, 0, (1 << 48) + (random() & 0xFFFFFFFF))";
const RENEW_MARK: &str = "
    UPDATE checkpoint_mark SET
      schema_version = (SELECT * FROM pragma_schema_version),
      length = min(?1, ?2 * (SELECT * FROM pragma_page_count)),
      previous = mark, mark = mark + (1 << 32) + (random() & 0xFFFFFFFF)";

pub(super) struct Guard {
    database: SharedFile,
    /// Absent on a file system that allows no write-ahead log.
    log: Option<SharedFile>,
    /// The log's index. It is never opened here, because SQLite's locks are on it.
    index: (PathBuf, Option<FileId>),
    page_bytes: u64,
    /// The log's salt, which changes whenever the log starts again, and its frames at the last check.
    log_end: (Option<u64>, u64),
    /// The mark at the last check.
    least_mark: u64,
    /// An overwrite is remembered, since later writes could hide the signs of it.
    overwritten: Option<PathBuf>,
    is_checkpoint_due: bool,
}

/// The mark, as a transaction sees it.
struct Mark {
    value: u64,
    /// Whether the database file holds it already.
    is_checkpointed: bool,
    /// Whether the database file is the one that the log builds on. A change of schema or a `VACUUM`
    /// may move the mark, so after one this is unknown until the next mark is drawn.
    is_file_intact: Option<bool>,
}

pub(super) fn damaged(path: &Path, how: &str) -> LedgerError {
    LedgerError::storage(
        format!("{} was {how} while the ledger was in use", path.display()),
        "stop every server, and follow \"Deleted or overwritten files\" in docs/operations.md",
    )
}

/// A backup is not in write-ahead mode until it is opened, so a log beside one is another ledger's.
pub(super) fn is_backup_beside_a_log(database: &SharedFile, log: &Path) -> Result<bool> {
    const WRITE_VERSION_OFFSET: u64 = 18;
    const WRITE_AHEAD: u64 = 2;
    let has_log = fs::metadata(log).is_ok_and(|log| log.len() > 0);
    let version = database.number_at(WRITE_VERSION_OFFSET)?.map(|bytes| bytes >> 56);
    Ok(has_log && version.is_some_and(|version| version != WRITE_AHEAD))
}

impl Guard {
    /// Call this after a read, which opens the log.
    pub fn new(connection: &Connection, path: &Path) -> Result<Self> {
        let (log, index) = (companion(path, "-wal"), companion(path, "-shm"));
        Ok(Self {
            database: SharedFile::open(path.into())?,
            log: log.exists().then(|| SharedFile::open(log)).transpose()?,
            index: (index.clone(), file_id(&index).ok()),
            page_bytes: connection.query_one("PRAGMA page_size", [], |row| number(row, 0))?,
            log_end: (None, 0),
            least_mark: 0,
            overwritten: None,
            is_checkpoint_due: false,
        })
    }

    /// Call this before a transaction that will write.
    pub fn before_begin(&mut self, connection: &Connection) -> Result<()> {
        self.check_paths(connection)?;
        // A write could overwrite good frames if the index is wrong, and a checkpoint would put the
        // mark into an overwritten database.
        if !self.is_log_intact(connection)? || self.is_checkpoint_due {
            self.check_contents(connection)?;
        }
        if mem::take(&mut self.is_checkpoint_due) {
            // If it fails, the log keeps the rounds, and a later transaction tries again.
            let _ = connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)");
        }
        Ok(())
    }

    /// Call this first in a transaction that will write.
    pub fn renew_mark(&mut self, connection: &Connection) -> Result<()> {
        match self.read_mark(connection)? {
            None => connection.execute_batch(CREATE_MARK)?,
            Some(mark) if mark.is_checkpointed && self.accepts(&mark) => {
                // Another process's checkpoint may still be running, and a power cut could undo it.
                self.database.sync()?;
                let sizes = [self.database.length()?, self.page_bytes].map(u64::cast_signed);
                connection.execute(RENEW_MARK, sizes)?;
            }
            Some(_) => {}
        }
        Ok(())
    }

    /// Fails unless the files at the ledger's path hold every commit. Call it outside a transaction.
    pub fn check(&mut self, connection: &Connection) -> Result<()> {
        self.check_paths(connection)?;
        self.check_contents(connection)
    }

    fn check_paths(&mut self, connection: &Connection) -> Result<()> {
        let (index, index_id) = &self.index;
        let files = iter::once(&self.database).chain(&self.log);
        let lost = (files.filter(|file| !file.is_in_place()).map(|file| &file.path).next())
            .or((index_id.is_some() && file_id(index).ok() != *index_id).then_some(index));
        if let Some(lost) = lost {
            let error = damaged(lost, "deleted or replaced");
            let is_log_gone = self.log.as_ref().is_some_and(|log| !log.path.exists());
            if is_log_gone && self.database.is_in_place() && self.check_contents(connection).is_ok()
            {
                // The deleted log is still open, so the rounds in it can be saved into the database.
                let _ = connection.execute_batch("PRAGMA wal_checkpoint(FULL)");
            }
            return Err(error);
        }
        // SQLite maps the index into memory, so reading past its end would kill the process.
        if fs::metadata(index).is_ok_and(|index| index.len() < LEAST_INDEX_BYTES) {
            self.overwritten = Some(index.clone());
        }
        self.require_no_overwrite()
    }

    fn check_contents(&mut self, connection: &Connection) -> Result<()> {
        /// Another process may start the log again during a check, but not during each of these.
        const CHECKS: usize = 4;
        self.require_no_overwrite()?;
        let mut overwritten = None;
        for _ in 0..CHECKS {
            overwritten = if !self.is_log_intact(connection)? {
                self.log.as_ref().map(|log| log.path.clone())
            } else if !self.is_database_intact(connection)? {
                Some(self.database.path.clone())
            } else {
                return Ok(());
            };
        }
        self.overwritten = overwritten;
        self.require_no_overwrite()
    }

    fn require_no_overwrite(&self) -> Result<()> {
        self.overwritten.as_ref().map_or(Ok(()), |path| Err(damaged(path, "overwritten")))
    }

    fn is_log_intact(&mut self, connection: &Connection) -> Result<bool> {
        let Some(log) = &self.log else { return Ok(true) };
        let (frames, checkpointed) = (connection.prepare_cached("PRAGMA wal_checkpoint(NOOP)")?)
            .query_one([], |row| Ok((number(row, 1)?, number(row, 2)?)))?;
        let salt = log.number_at(16)?;
        // Frames count from 1. Each repeats the log's salt, and those of an earlier log have another.
        let holds = |frame: u64| {
            let Some(before) = frame.checked_sub(1) else { return Ok(true) };
            let start = LOG_HEADER_BYTES + before * (FRAME_HEADER_BYTES + self.page_bytes);
            log.number_at(start + 8).map(|found| found.is_some() && found == salt)
        };
        let (last_salt, last_frames) = self.log_end;
        let earlier_frames = if salt == last_salt && frames > 0 { last_frames } else { 0 };
        let is_intact = frames >= earlier_frames && holds(earlier_frames)? && holds(frames)?;
        if is_intact {
            self.log_end = (salt, frames);
            self.is_checkpoint_due |= frames >= FRAMES_A_CHECKPOINT && checkpointed < frames;
        }
        Ok(is_intact)
    }

    fn is_database_intact(&mut self, connection: &Connection) -> Result<bool> {
        if let Some(log) = &self.log
            && is_backup_beside_a_log(&self.database, &log.path)?
        {
            return Ok(false);
        }
        let _snapshot = connection.unchecked_transaction()?;
        let Some(mark) = self.read_mark(connection)? else { return Ok(self.least_mark == 0) };
        let is_intact = self.accepts(&mark);
        if is_intact {
            self.least_mark = mark.value;
            self.is_checkpoint_due |= mark.is_file_intact.is_none();
        }
        Ok(is_intact)
    }

    fn accepts(&self, mark: &Mark) -> bool {
        mark.is_file_intact != Some(false) && mark.value >= self.least_mark
    }

    /// Call this in a transaction, which keeps checkpoints from passing what it sees.
    fn read_mark(&self, connection: &Connection) -> Result<Option<Mark>> {
        let select_page = "SELECT rootpage FROM sqlite_schema WHERE name = 'checkpoint_mark'";
        let page = connection.prepare_cached(select_page)?.query_row([], |row| number(row, 0));
        let Some(page) = page.optional()? else { return Ok(None) };
        let select_mark = "
            SELECT schema_version = (SELECT * FROM pragma_schema_version), length, previous, mark
            FROM checkpoint_mark";
        let (is_same_schema, length, previous, value): (bool, _, _, _) =
            connection.prepare_cached(select_mark)?.query_row([], |row| {
                Ok((row.get(0)?, number(row, 1)?, number(row, 2)?, number(row, 3)?))
            })?;
        let in_file = self.database.number_at((page * self.page_bytes).saturating_sub(8))?;
        let is_checkpointed = in_file == Some(value);
        let is_file_intact =
            (is_checkpointed || in_file == Some(previous)) && self.database.length()? >= length;
        let is_file_intact = is_same_schema.then_some(is_file_intact);
        Ok(Some(Mark { value, is_checkpointed, is_file_intact }))
    }
}

/// A column, where SQLite's -1 for "none" counts as 0.
fn number(row: &Row<'_>, column: usize) -> rusqlite::Result<u64> {
    row.get::<_, i64>(column).map(|number| number.try_into().unwrap_or(0))
}
