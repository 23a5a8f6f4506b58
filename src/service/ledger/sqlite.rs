//! The embedded ledger: one SQLite file in write-ahead mode, synced at every commit.

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::{self, Path};
use std::thread;
use std::time::{Duration, Instant};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::database::{Database, FOR_UPDATE, Lock, Row, UNLESS_LOCKED, Value};
use super::{LedgerError, Result};

/// "GFL1", which tells a ledger from other SQLite files.
const APPLICATION_ID: i32 = 0x4746_4c31;
const LOCK_WAIT: Duration = Duration::from_secs(30);

pub(super) struct Sqlite(Connection);

/// SQLite gives its journal files the mode of the database file.
pub(super) fn create_private_file(path: &Path) -> Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(LedgerError::Storage {
            cause: format!("cannot create the ledger {}: {error}", path.display()),
            remedy: "choose a folder that exists and can be written, with --ledger",
        }),
        _ => Ok(()),
    }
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
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path::absolute(path)?, flags)?;
        connection.busy_timeout(LOCK_WAIT)?;
        connection.set_prepared_statement_cache_capacity(64);
        let sqlite = Self(connection);
        match sqlite.identity() {
            Ok((APPLICATION_ID, ..)) => {}
            Ok((0, 0, 0)) => {
                // The empty file may be someone else's making.
                #[cfg(unix)]
                std::fs::set_permissions(
                    path,
                    std::os::unix::fs::PermissionsExt::from_mode(0o600),
                )?;
            }
            Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => {
                return Err(error.into());
            }
            _ => return Err(fault("is not a gemfall ledger", "name another file with --ledger")),
        }
        // A copy made by `VACUUM INTO` has lost the mode.
        sqlite.start_write_ahead_log()?;
        // `EXTRA` is `FULL`, and stays durable on a file system that refuses that mode. `fullfsync`
        // makes macOS flush the drive's cache, as other systems do anyway.
        sqlite.0.execute_batch(
            "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON",
        )?;
        Ok(sqlite)
    }

    /// The application id, the schema version and the number of tables and indexes.
    fn identity(&self) -> rusqlite::Result<(i32, i32, i32)> {
        let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                   FROM pragma_application_id, pragma_user_version";
        self.0.query_row(sql, [], |row| row.try_into())
    }

    fn start_write_ahead_log(&self) -> Result<()> {
        // A change of journal mode does not wait for a process that is creating the ledger too.
        let start = Instant::now();
        while let Err(error) = self.0.execute_batch("PRAGMA journal_mode = WAL") {
            if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy)
                || start.elapsed() > LOCK_WAIT
            {
                return Err(error.into());
            }
            thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }
}

impl Database for Sqlite {
    fn begin(&mut self) -> Result<()> {
        self.run("BEGIN IMMEDIATE", &[]).map(drop)
    }

    fn commit(&mut self) -> Result<()> {
        self.run("COMMIT", &[]).map(drop)
    }

    fn roll_back(&mut self) {
        // After some errors SQLite has rolled back already, and then this fails harmlessly.
        let _ = self.0.execute_batch("ROLLBACK");
    }

    /// `BEGIN IMMEDIATE` has locked everything.
    fn lock(&mut self, _: Lock) -> Result<()> {
        Ok(())
    }

    fn announce(&mut self, _: &dyn std::fmt::Display) {}

    fn schema_version(&mut self) -> Result<usize> {
        usize::try_from(self.identity()?.1).map_err(|_| LedgerError::corrupt("schema version"))
    }

    fn upgrade_schema(&mut self, script: &str, version: usize) -> Result<()> {
        Ok(self.0.execute_batch(&format!(
            "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {version}; {script}"
        ))?)
    }

    fn run(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>> {
        // SQLite would number `$2` by where it first appears, and `?2` by its digit.
        let sql = sql.trim_end_matches(FOR_UPDATE).trim_end_matches(UNLESS_LOCKED);
        let mut statement = self.0.prepare_cached(&sql.replace('$', "?"))?;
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
            _ => "check that this user may read and write the ledger and its folder",
        };
        Self::Storage { cause: format!("the ledger failed: {error}"), remedy }
    }
}
