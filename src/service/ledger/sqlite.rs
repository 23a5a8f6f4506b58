//! The embedded ledger: one SQLite file in write-ahead mode, synced at every commit.

use std::io::ErrorKind;
use std::path::{self, Path};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::ffi::SQLITE_IOERR_SHORT_READ;
use rusqlite::types::ValueRef;
use rusqlite::{CachedStatement, Connection, ErrorCode, OpenFlags, Statement};

use super::database::{Database, FOR_UPDATE, Lock, Row, UNLESS_LOCKED, Value, placeholders};
use super::row_writes::RowWrites;
use super::schema::STEPS;
use super::sqlite_files::{SharedFile, companion};
use super::sqlite_guard::{Guard, damaged, is_backup_beside_a_log};
use super::sqlite_pragmas::{LOCK_WAIT, checkpoint_when_free, retry_while_busy};
use super::{LedgerError, Result};
use crate::service::private_file;

/// "GFL1", which tells a ledger from other SQLite files.
const APPLICATION_ID: i32 = 0x4746_4c31;

pub(super) struct Sqlite {
    connection: Connection,
    row_writes: RowWrites,
    /// Absent where the ledger can only be read.
    guard: Option<Guard>,
    /// It is opened before the connection takes any lock, and closed after the connection.
    file: Option<SharedFile>,
    /// Holds the migrated copy of an old ledger that can only be read.
    scratch: Option<tempfile::TempDir>,
}

pub(super) fn create_private_file(path: &Path) -> Result<()> {
    match private_file::create(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(LedgerError::Storage {
            cause: format!("cannot create the ledger {}: {error}", path.display()),
            remedy: "choose a folder that exists and can be written, with --ledger",
        }),
        _ => Ok(()),
    }
}

/// The write-ahead log holds secrets too. SQLite gives it the mode of the database on Unix, but on
/// Windows leaves it with the access list of its folder.
#[cfg(windows)]
fn guard_the_log(database: &Path) -> Result<()> {
    for suffix in ["-wal", "-shm"] {
        match private_file::copy_access(database, &companion(database, suffix)) {
            // Some file systems allow no log. One that another user made was guarded by them.
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => {}
            copied => copied?,
        }
    }
    Ok(())
}

fn cannot_write(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen))
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self> {
        let fault = |cause: &str, remedy| LedgerError::Storage {
            cause: format!("{} {cause}", path.display()),
            remedy,
        };
        if !path.is_file() {
            return Err(fault(
                "is not there, or is no file",
                "`gemfall commit` makes a ledger; name another with --ledger or GEMFALL_LEDGER",
            ));
        }
        // An absolute path is never taken for `:memory:` or a `file:` address.
        let absolute = path::absolute(path)?;
        let mut sqlite = Self::connect(&absolute, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        if let Some(file) = &sqlite.file {
            // Each name would get a write-ahead log of its own, and so rounds of its own.
            if file.count_names()? > 1 {
                return Err(fault(
                    "has a second name (a hard link), through which its rounds could be played again",
                    "delete the name that has no -wal file beside it, and use a symbolic link or `gemfall backup` instead",
                ));
            }
            if is_backup_beside_a_log(file, &companion(path, "-wal"))? {
                return Err(damaged(path, "overwritten"));
            }
        }
        let (mut identity, mut is_read_only) =
            (sqlite.identity(), sqlite.connection.is_readonly("main")?);
        // Reading needs a log beside the file. Where none is and none can be made, nobody is writing.
        if identity.as_ref().is_err_and(cannot_write) && !companion(path, "-wal").exists() {
            let encoded = percent_encode(absolute.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
            sqlite = Self::connect(Path::new(&format!("file:{encoded}?immutable=1")), flags)?;
            (identity, is_read_only) = (sqlite.identity(), true);
        }
        match identity {
            Ok((APPLICATION_ID, ..)) => {}
            // The empty file may be someone else's making.
            Ok((0, 0, 0)) => private_file::restrict_to_owner(path)?,
            // A running server's index lists frames that the log does not have.
            Err(error) if error.sqlite_extended_error_code() == Some(SQLITE_IOERR_SHORT_READ) => {
                return Err(damaged(&companion(path, "-wal"), "deleted or cut short"));
            }
            Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => {
                return Err(error.into());
            }
            _ => return Err(fault("is not a gemfall ledger", "name another file with --ledger")),
        }
        if is_read_only {
            return sqlite.only_to_read();
        }
        // A backup has no write-ahead log until it is first opened. A new ledger may be busy because
        // another process is creating it too.
        match retry_while_busy(|| sqlite.connection.execute_batch("PRAGMA journal_mode = WAL")) {
            Err(error) if cannot_write(&error) => return sqlite.only_to_read(),
            started => started?,
        }
        // `EXTRA` is `FULL`, and stays durable on a file system that refuses that mode. `fullfsync`
        // makes macOS flush the drive's cache, as other systems do anyway.
        sqlite.connection.execute_batch(
            "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON",
        )?;
        // The guard runs the checkpoints.
        sqlite.connection.execute_batch("PRAGMA wal_autocheckpoint = 0")?;
        // A read opens the log, so that it is among the files.
        sqlite.identity()?;
        #[cfg(windows)]
        guard_the_log(&absolute)?;
        sqlite.guard = Some(Guard::new(&sqlite.connection, &absolute)?);
        sqlite.guarded(Guard::check).map(|()| sqlite)
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self> {
        let connection =
            Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_timeout(LOCK_WAIT)?;
        connection.set_prepared_statement_cache_capacity(64);
        // Otherwise SQLite compiles some statements again whenever their parameters are bound.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        Ok(Self {
            connection,
            row_writes: RowWrites::default(),
            guard: None,
            file: SharedFile::open(path.into()).ok(),
            scratch: None,
        })
    }

    fn prepare(&self, sql: &str) -> rusqlite::Result<CachedStatement<'_>> {
        let sql = sql.strip_suffix(FOR_UPDATE).or(sql.strip_suffix(UNLESS_LOCKED)).unwrap_or(sql);
        // SQLite would number `$2` by where it first appears, and `?2` by its digit.
        self.connection.prepare_cached(&sql.replace('$', "?"))
    }

    /// An old ledger that cannot be migrated in place is read through a private, migrated copy.
    fn only_to_read(mut self) -> Result<Self> {
        if self.schema_version()? >= STEPS.len() {
            return Ok(self);
        }
        let scratch = tempfile::tempdir()?;
        let path = scratch.path().join("ledger");
        create_private_file(&path)?;
        self.connection.execute("VACUUM INTO ?1", [path.to_string_lossy()])?;
        let mut copy = Self::open(&path)?;
        super::schema::migrate(&mut copy, STEPS, &super::Location::File(path), |_| Ok(()))?;
        copy.connection.execute_batch("PRAGMA query_only = ON")?;
        copy.scratch = Some(scratch);
        Ok(copy)
    }

    fn write_queued_rows(&mut self) -> Result<()> {
        for (sql, rows) in self.row_writes.take() {
            let mut statement = self.prepare(sql)?;
            rows.iter().try_for_each(|row| query(&mut statement, row).map(drop))?;
        }
        Ok(())
    }

    fn guarded(&mut self, step: fn(&mut Guard, &Connection) -> Result<()>) -> Result<()> {
        self.guard.as_mut().map_or(Ok(()), |guard| step(guard, &self.connection))
    }

    /// The application id, the schema version and the number of tables and indexes.
    fn identity(&self) -> rusqlite::Result<(i32, i32, i32)> {
        let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                   FROM pragma_application_id, pragma_user_version";
        self.connection.query_row(sql, [], |row| row.try_into())
    }
}

impl Drop for Sqlite {
    /// The last connection to close would checkpoint the log into whatever has overwritten the ledger.
    fn drop(&mut self) {
        self.roll_back();
        if self.guarded(Guard::check).is_err() {
            let _ = self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
        }
    }
}

impl Database for Sqlite {
    fn begin(&mut self) -> Result<()> {
        self.guarded(Guard::before_begin)?;
        self.run("BEGIN IMMEDIATE", &[])?;
        self.guarded(Guard::renew_mark).inspect_err(|_| self.roll_back())
    }

    fn begin_snapshot(&mut self) -> Result<()> {
        self.run("BEGIN DEFERRED", &[]).map(drop)
    }

    fn commit(&mut self) -> Result<()> {
        self.run("COMMIT", &[])?;
        self.guarded(Guard::check)
    }

    fn roll_back(&mut self) {
        self.row_writes.take();
        // After some errors SQLite has rolled back already, and then this fails harmlessly.
        let _ = self.connection.execute_batch("ROLLBACK");
    }

    /// `BEGIN IMMEDIATE` has locked everything.
    fn lock(&mut self, _: Lock) -> Result<()> {
        Ok(())
    }

    fn insert_rows(&mut self, table: &str, rows: &[Vec<Value>]) -> Result<()> {
        let columns = rows.first().map_or(0, Vec::len);
        let sql = format!("INSERT INTO {table} VALUES ({})", placeholders(0..columns));
        rows.iter().try_for_each(|row| self.queue(&sql, row))
    }

    fn erase_old_rows(&mut self) -> Result<()> {
        self.connection.execute_batch("VACUUM")?;
        checkpoint_when_free(&self.connection, "PRAGMA wal_checkpoint(TRUNCATE)")?;
        Ok(())
    }

    fn schema_version(&mut self) -> Result<usize> {
        usize::try_from(self.identity()?.1).map_err(|_| LedgerError::corrupt("schema version"))
    }

    fn upgrade_schema(&mut self, script: &str, version: usize) -> Result<()> {
        Ok(self.connection.execute_batch(&format!(
            "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {version}; {script}"
        ))?)
    }

    fn run(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>> {
        self.write_queued_rows()?;
        query(&mut *self.prepare(sql)?, parameters)
    }

    fn queue_row_write(&mut self, sql: &'static str, row: Vec<Value>) {
        self.row_writes.add(sql, row);
    }

    fn run_each(&mut self, sql: &str, parameters: Vec<Vec<Value>>) -> Result<Vec<Vec<Row>>> {
        self.write_queued_rows()?;
        let mut statement = self.prepare(sql)?;
        parameters.iter().map(|values| query(&mut statement, values)).collect()
    }
}

fn query(statement: &mut Statement<'_>, parameters: &[Value]) -> Result<Vec<Row>> {
    let parameters = parameters.iter().map(|value| match value {
        Value::Null => ValueRef::Null,
        Value::Number(number) => ValueRef::Integer(*number),
        Value::Text(text) => ValueRef::Text(text.as_bytes()),
        Value::Bytes(bytes) => ValueRef::Blob(bytes),
    });
    let columns = statement.column_count();
    let rows = statement.query_map(rusqlite::params_from_iter(parameters), |row| {
        let values = (0..columns).map(|column| match row.get_ref_unwrap(column) {
            ValueRef::Integer(number) => Value::Number(number),
            ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text).into()),
            ValueRef::Blob(bytes) => Value::Bytes(bytes.into()),
            ValueRef::Null | ValueRef::Real(_) => Value::Null,
        });
        Ok(Row(values.collect::<Vec<_>>().into_iter()))
    })?;
    Ok(rows.collect::<rusqlite::Result<_>>()?)
}

impl From<rusqlite::Error> for LedgerError {
    fn from(error: rusqlite::Error) -> Self {
        let remedy = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => {
                "another process has held it for 30 seconds, so try again"
            }
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
                "free some disk space or mend the disk, then repeat the request with the same nonce"
            }
            Some(ErrorCode::DatabaseCorrupt) => "restore it from a backup",
            Some(ErrorCode::ReadOnly) => {
                "this command writes, so give it a ledger and a folder that can be written"
            }
            _ => "check that this user may read and write the ledger and its folder",
        };
        Self::Storage { cause: format!("the ledger failed: {error}"), remedy }
    }
}
