//! Runs SQLite's pragmas, which give bare numbers and do not all wait for locks.

use std::thread;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, Row, ffi};

pub(super) const LOCK_WAIT: Duration = Duration::from_secs(30);

/// For the statements that SQLite's own wait for locks does not cover.
pub(super) fn retry_while_busy<T>(
    mut action: impl FnMut() -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    let start = Instant::now();
    loop {
        let result = action();
        let code = result.as_ref().err().and_then(rusqlite::Error::sqlite_error_code);
        if code != Some(ErrorCode::DatabaseBusy) || start.elapsed() > LOCK_WAIT {
            return result;
        }
        thread::sleep(Duration::from_millis(1));
    }
}

/// Runs a checkpoint's pragma until it does not answer "busy", and gives its two counts of frames.
/// Even `NOOP` is busy while another process updates the log's index.
pub(super) fn checkpoint_when_free(
    connection: &Connection,
    pragma: &str,
) -> rusqlite::Result<(u64, u64)> {
    let mut statement = connection.prepare_cached(pragma)?;
    retry_while_busy(|| {
        statement.query_one([], |row| match number(row, 0)? {
            0 => Ok((number(row, 1)?, number(row, 2)?)),
            _ => Err(rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_BUSY), None)),
        })
    })
}

pub(super) fn first_number(connection: &Connection, sql: &str) -> rusqlite::Result<u64> {
    connection.prepare_cached(sql)?.query_row([], |row| number(row, 0))
}

/// A column, where SQLite's -1 for "none" counts as 0.
pub(super) fn number(row: &Row<'_>, column: usize) -> rusqlite::Result<u64> {
    row.get::<_, i64>(column).map(|number| number.try_into().unwrap_or(0))
}
