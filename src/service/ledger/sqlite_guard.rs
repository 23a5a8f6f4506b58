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
//! - The mark, the number of real rounds and the length of the database never go back.
//!
//! The offsets are those of <https://sqlite.org/fileformat.html>.

use std::path::{Path, PathBuf};
use std::{fs, iter, mem};

use rusqlite::{Connection, OptionalExtension, Row};

use super::sqlite_files::{FileId, SharedFile, companion, file_at};
use super::sqlite_pragmas::{checkpoint_when_free, first_number, number};
use super::{LedgerError, Result};

/// A commit writes a page for each session. With a long log, a checkpoint copies the same few pages
/// less often.
const FRAMES_A_CHECKPOINT: u64 = 4000;
const PAGE_COUNT_OFFSET: u64 = 28;
const LOG_HEADER_BYTES: u64 = 32;
const LOG_SALT_OFFSET: u64 = 16;
const FRAME_HEADER_BYTES: u64 = 24;
const FRAME_SALT_OFFSET: u64 = 8;
const LEAST_INDEX_BYTES: u64 = 1 << 15;

/// A mark of 2^48 or more takes eight bytes. As the last column of the only row, these end its page.
/// `schema_version` is SQLite's count of changes to the schema when the mark was drawn.
const CREATE_MARK: &str = "
    CREATE TABLE checkpoint_mark (schema_version BIGINT, previous BIGINT, mark BIGINT);
    INSERT INTO checkpoint_mark VALUES (0, 0, (1 << 48) + (random() & 0xFFFFFFFF))";
const RENEW_MARK: &str = "
    UPDATE checkpoint_mark SET schema_version = (SELECT * FROM pragma_schema_version),
      previous = mark, mark = mark + (1 << 32) + (random() & 0xFFFFFFFF)";
const SELECT_REAL_ROUNDS: &str = "SELECT coalesce(max(total), 0) FROM journal WHERE practice = 0";

pub(super) struct Guard {
    database: SharedFile,
    /// Absent on a file system that allows no write-ahead log.
    log: Option<SharedFile>,
    /// The log's index. It is never opened here, because SQLite's locks are on it.
    index: (PathBuf, Option<FileId>),
    page_bytes: u64,
    last_log: LogState,
    last_database: DatabaseState,
    /// A log starts again only after a whole checkpoint, so the database file has this mark or a later one.
    checkpointed_mark: u64,
    has_passed: bool,
    is_checkpoint_due: bool,
}

#[derive(Default)]
struct LogState {
    /// It changes whenever the log starts again.
    salt: Option<u64>,
    frames: u64,
    /// A mark that was committed by then.
    mark: u64,
}

/// What one transaction sees, beside what the database file holds.
#[derive(Default)]
struct DatabaseState {
    mark: u64,
    previous_mark: u64,
    mark_offset: u64,
    mark_in_file: Option<u64>,
    schema_version: u64,
    /// A change of schema or a `VACUUM` may move the mark, until the next one is drawn.
    may_mark_have_moved: bool,
    real_rounds: u64,
    file_bytes: u64,
    /// No checkpoint makes the file shorter than this, unless there is a `VACUUM` first.
    least_file_bytes: u64,
}

pub(super) fn damaged(path: &Path, how: &str) -> LedgerError {
    let cause = format!("{} was {how} while the ledger was in use", path.display());
    LedgerError::storage(cause, "follow \"Deleted or overwritten files\" in docs/operations.md")
}

/// A backup is not in write-ahead mode until it is opened, so a log beside one is another ledger's.
pub(super) fn is_backup_beside_a_log(database: &SharedFile, log: &Path) -> Result<bool> {
    const WRITE_VERSION_OFFSET: u64 = 18;
    const WRITE_AHEAD: u64 = 2;
    let is_backup = || {
        let bytes = database.number_at(WRITE_VERSION_OFFSET);
        bytes.map(|bytes| bytes.is_some_and(|bytes| bytes >> 56 != WRITE_AHEAD))
    };
    // It asks twice, in case another process has opened the backup meanwhile.
    Ok(is_backup()? && has_contents(log) && is_backup()?)
}

fn has_contents(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.len() > 0)
}

impl Guard {
    /// Call this after a read, which opens the log.
    pub fn new(connection: &Connection, path: &Path) -> Result<Self> {
        let (log, index) = (companion(path, "-wal"), companion(path, "-shm"));
        Ok(Self {
            database: SharedFile::open(path.into())?,
            log: log.exists().then(|| SharedFile::open(log)).transpose()?,
            index: (index.clone(), file_at(&index).ok().map(|(id, _)| id)),
            page_bytes: first_number(connection, "PRAGMA page_size")?,
            last_log: LogState::default(),
            last_database: DatabaseState::default(),
            checkpointed_mark: 0,
            has_passed: false,
            is_checkpoint_due: false,
        })
    }

    /// Call this before a transaction that will write.
    pub fn before_begin(&mut self, connection: &Connection) -> Result<()> {
        self.check_paths(connection).inspect_err(|_| self.has_passed = false)?;
        // A write could overwrite good frames if the index is wrong, and a checkpoint would put the
        // mark into an overwritten database.
        let is_log_unchanged = log_frames(connection)?.0 == self.last_log.frames;
        if !(self.has_passed && is_log_unchanged) || self.is_checkpoint_due {
            self.check(connection)?;
        }
        if mem::take(&mut self.is_checkpoint_due) {
            // If it fails, the log keeps the rounds, and a later transaction tries again.
            checkpoint(connection);
        }
        Ok(())
    }

    /// Call this first in a transaction that will write.
    pub fn renew_mark(&mut self, connection: &Connection) -> Result<()> {
        if self.is_mark_still_unwritten()? {
            return Ok(());
        }
        match self.read_database(connection)? {
            None => connection.execute_batch(CREATE_MARK)?,
            Some(state) if state.mark_in_file == Some(state.mark) && self.accepts(&state) => {
                // Another process's checkpoint may still be running, and a power cut could undo it.
                self.database.sync()?;
                connection.execute_batch(RENEW_MARK)?;
            }
            Some(_) => {}
        }
        Ok(())
    }

    /// Fails unless the files at the ledger's path hold every commit. Call it outside a transaction.
    pub fn check(&mut self, connection: &Connection) -> Result<()> {
        let checked = self.check_paths(connection).and_then(|()| self.check_contents(connection));
        self.has_passed = checked.is_ok();
        checked
    }

    /// Gives whether the index is in place. SQLite maps it into memory, so it must not be short.
    fn check_index(&self) -> Result<bool> {
        let (path, id) = &self.index;
        let (found, length) = file_at(path).ok().unzip();
        if found == *id && length.is_some_and(|length| length < LEAST_INDEX_BYTES) {
            self.database.note_overwritten(path.clone());
        }
        self.require_no_overwrite().map(|()| found == *id)
    }

    fn check_paths(&mut self, connection: &Connection) -> Result<()> {
        let is_index_in_place = self.check_index()?;
        let lost = iter::once(&self.database).chain(&self.log).find(|file| !file.is_in_place());
        let lost = lost.map(|file| &file.path).or((!is_index_in_place).then_some(&self.index.0));
        let Some(lost) = lost.cloned() else { return Ok(()) };
        // A command that is run after the deletion leaves an empty log.
        if self.log.as_ref().is_some_and(|log| log.path == lost && !has_contents(&lost)) {
            return self.save_deleted_log(connection, &lost);
        }
        Err(damaged(&lost, "deleted or replaced"))
    }

    /// The deleted log is still open, so its rounds can be saved into the database. It always fails.
    fn save_deleted_log(&mut self, connection: &Connection, log: &Path) -> Result<()> {
        self.check_contents(connection)?;
        let remedy = if checkpoint(connection) {
            "its rounds are now saved in the ledger, so restart every server"
        } else {
            "its rounds are not yet saved in the ledger, so keep this server running, and close the \
             programs that are reading the ledger"
        };
        Err(LedgerError::storage(format!("{} was deleted or replaced", log.display()), remedy))
    }

    fn check_contents(&mut self, connection: &Connection) -> Result<()> {
        /// Another process may start the log again during a check, but not during each of these.
        const CHECKS: usize = 4;
        let mut fault = PathBuf::new();
        for _ in 0..CHECKS {
            fault = match self.fault_in_log(connection)? {
                None if self.is_database_intact(connection)? => return Ok(()),
                None => self.database.path.clone(),
                Some(fault) => fault,
            };
        }
        self.database.note_overwritten(fault);
        self.require_no_overwrite()
    }

    fn require_no_overwrite(&self) -> Result<()> {
        self.database.overwritten().map_or(Ok(()), |path| Err(damaged(&path, "overwritten")))
    }

    /// The log or its index, if that has lost frames.
    fn fault_in_log(&mut self, connection: &Connection) -> Result<Option<PathBuf>> {
        let Some(log) = &self.log else { return Ok(None) };
        // The salt is read first, so that the count is never one of an earlier log.
        let salt = log.number_at(LOG_SALT_OFFSET)?;
        let (frames, checkpointed) = log_frames(connection)?;
        // Frames count from 1. Each repeats the log's salt, and those of an earlier log have another.
        let holds = |frame: u64| {
            let Some(before) = frame.checked_sub(1) else { return Ok(true) };
            let start = LOG_HEADER_BYTES + before * (FRAME_HEADER_BYTES + self.page_bytes);
            log.number_at(start + FRAME_SALT_OFFSET).map(|found| found.is_some() && found == salt)
        };
        let has_started_again = salt != self.last_log.salt || frames == 0;
        let earlier_frames = if has_started_again { 0 } else { self.last_log.frames };
        if !holds(earlier_frames)? || !holds(frames)? {
            return Ok(Some(log.path.clone()));
        } else if frames < earlier_frames {
            return Ok(Some(self.index.0.clone()));
        }
        if has_started_again {
            self.checkpointed_mark = self.last_log.mark;
        }
        self.last_log = LogState { salt, frames, mark: self.last_database.mark };
        self.is_checkpoint_due |= frames >= FRAMES_A_CHECKPOINT && checkpointed < frames;
        Ok(None)
    }

    fn is_database_intact(&mut self, connection: &Connection) -> Result<bool> {
        if let Some(log) = &self.log
            && is_backup_beside_a_log(&self.database, &log.path)?
        {
            return Ok(false);
        }
        // Between checkpoints, which is nearly always, the file is as it was and one query will do.
        if self.is_mark_still_unwritten()?
            && self.database.length()? == self.last_database.file_bytes
        {
            let real_rounds = first_number(connection, SELECT_REAL_ROUNDS)?;
            let most = &mut self.last_database.real_rounds;
            *most = real_rounds.max(*most);
            return Ok(real_rounds == *most);
        }
        let _snapshot = connection.unchecked_transaction()?;
        let Some(state) = self.read_database(connection)? else {
            return Ok(self.last_database.mark == 0);
        };
        let is_intact = self.accepts(&state);
        if is_intact {
            self.is_checkpoint_due |= state.may_mark_have_moved;
            self.last_database = state;
        }
        Ok(is_intact)
    }

    /// Whether the file still holds the previous mark, as at the last check, and may rightly do so.
    fn is_mark_still_unwritten(&self) -> Result<bool> {
        let last = &self.last_database;
        Ok(last.mark_in_file == Some(last.previous_mark)
            && last.previous_mark >= self.checkpointed_mark
            && !last.may_mark_have_moved
            && self.database.number_at(last.mark_offset)? == last.mark_in_file)
    }

    fn accepts(&self, state: &DatabaseState) -> bool {
        let last = &self.last_database;
        let file_has_mark = state.mark_in_file.is_some_and(|found| {
            [state.mark, state.previous_mark].contains(&found) && found >= self.checkpointed_mark
        });
        // A `VACUUM` counts as a change of schema.
        let is_long_enough = state.schema_version != last.schema_version
            || state.file_bytes >= last.least_file_bytes;
        (file_has_mark || state.may_mark_have_moved)
            && is_long_enough
            && state.mark >= last.mark
            && state.real_rounds >= last.real_rounds
    }

    /// `None` if there is no mark. Call this in a transaction, so that no checkpoint passes what it sees.
    fn read_database(&self, connection: &Connection) -> Result<Option<DatabaseState>> {
        let select_page = "SELECT rootpage FROM sqlite_schema WHERE name = 'checkpoint_mark'";
        let Some(page) = first_number(connection, select_page).optional()? else { return Ok(None) };
        let (drawn_at_version, previous_mark, mark) = (connection
            .prepare_cached("SELECT schema_version, previous, mark FROM checkpoint_mark")?)
        .query_one([], |row| Ok((number(row, 0)?, number(row, 1)?, number(row, 2)?)))?;
        let schema_version = first_number(connection, "PRAGMA schema_version")?;
        let mark_offset = (page * self.page_bytes).saturating_sub(8);
        // A checkpoint writes the new count of pages into the file, and later cuts the file to it.
        let pages_in_file = self.database.number_at(PAGE_COUNT_OFFSET)?.unwrap_or(0) >> 32;
        let file_bytes = self.database.length()?;
        let least_pages = match first_number(connection, "PRAGMA auto_vacuum")? {
            0 => first_number(connection, "PRAGMA page_count")?.min(pages_in_file),
            // With that setting, any commit may shorten the database.
            _ => 0,
        };
        Ok(Some(DatabaseState {
            mark,
            previous_mark,
            mark_offset,
            mark_in_file: self.database.number_at(mark_offset)?,
            schema_version,
            may_mark_have_moved: schema_version != drawn_at_version,
            real_rounds: first_number(connection, SELECT_REAL_ROUNDS)?,
            file_bytes,
            least_file_bytes: file_bytes.min(least_pages * self.page_bytes),
        }))
    }
}

/// How many frames the log has, and how many of them are checkpointed.
fn log_frames(connection: &Connection) -> rusqlite::Result<(u64, u64)> {
    checkpoint_when_free(connection, "PRAGMA wal_checkpoint(NOOP)")
}

/// Copies as much of the log into the database as readers allow, and says whether that was all of it.
fn checkpoint(connection: &Connection) -> bool {
    let is_whole = |row: &Row<'_>| Ok(number(row, 0)? == 0 && number(row, 1)? == number(row, 2)?);
    connection.query_one("PRAGMA wal_checkpoint(PASSIVE)", [], is_whole).unwrap_or(false)
}
