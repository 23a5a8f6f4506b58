//! Copies a whole ledger from one database to another, for a move or a backup.

use std::path::Path;

use super::database::{Database, Value, placeholders};
use super::sqlite::Sqlite;
use super::write_block::Block;
use super::{Ledger, LedgerError, Location, Result, schema};

/// Each table, after those that it refers to, with the key by which a long one is read in pages.
pub(super) const TABLES: [(&str, &[&str]); 10] = [
    ("rules", &[]),
    ("signing_keys", &[]),
    ("api_keys", &[]),
    ("first_api_key_due", &[]),
    ("encryption", &[]),
    ("sessions", &["number"]),
    ("rounds", &["session", "nonce"]),
    ("top_wins", &[]),
    ("leaves", &["practice", "position"]),
    ("journal", &["practice", "total"]),
];
const PAGE_ROWS: usize = 2000;

#[derive(Default, serde::Serialize)]
pub(crate) struct Copied {
    pub sessions: u64,
    pub rounds: u64,
}

impl Copied {
    pub(super) fn count(database: &mut dyn Database) -> Result<Self> {
        let sql = "SELECT count(*), CAST(coalesce(sum(rounds), 0) AS BIGINT) FROM sessions";
        database.first(sql, &[])?.map_or(Ok(Self::default()), |mut row| {
            Ok(Self { sessions: row.number()?, rounds: row.number()? })
        })
    }
}

impl Ledger {
    /// Copies the ledger as it is at one moment into an empty file, while others go on writing.
    /// The copy takes no writes until `close_all`. `progress` is told of each page of rows.
    pub fn back_up(mut self, file: &Path, progress: impl Fn(u64)) -> Result<Copied> {
        let mut copy = Sqlite::open(file)?;
        schema::migrate(&mut copy, schema::STEPS, &Location::File(file.into()), |_| Ok(()))?;
        let (source, target) = (&mut *self.database, &mut copy);
        source.begin_snapshot()?;
        target.begin()?;
        copy_tables(source, target, progress)?;
        Block::Backup.set(target, [0; 32])?;
        target.commit()?;
        // Without a write-ahead log, the copy is one file that any tool can read in place.
        target.run("PRAGMA journal_mode = DELETE", &[])?;
        Copied::count(target)
    }
}

/// Each page is read back and compared. A table's key is its first columns.
pub(super) fn copy_tables(
    source: &mut dyn Database,
    target: &mut dyn Database,
    progress: impl Fn(u64),
) -> Result<()> {
    for (table, key) in TABLES {
        let columns = key.join(", ");
        let sql = match key {
            [] => format!("SELECT * FROM {table}"),
            _ => format!(
                "SELECT * FROM {table} WHERE ({columns}) > ({}) ORDER BY {columns} LIMIT {PAGE_ROWS}",
                placeholders(0..key.len())
            ),
        };
        let page = |database: &mut dyn Database, after: &[Value]| {
            let mut rows: Vec<Vec<_>> =
                database.run(&sql, after)?.into_iter().map(|row| row.0.collect()).collect();
            rows.sort();
            Ok::<_, LedgerError>(rows)
        };
        let mut after = vec![Value::Number(-1); key.len()];
        loop {
            let rows = page(source, &after)?;
            target.insert_rows(table, &rows)?;
            if page(target, &after)? != rows {
                return Err(LedgerError::storage(
                    format!("the copy of the table {table} differs"),
                    "nothing was kept, so check the ledger, as with SQLite's `PRAGMA integrity_check`",
                ));
            }
            progress(rows.len() as u64);
            match rows.last().filter(|_| !key.is_empty()) {
                Some(last) => after = last[..key.len()].into(),
                None => break,
            }
        }
    }
    Ok(())
}
