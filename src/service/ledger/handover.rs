//! Moves a SQLite ledger to PostgreSQL, so that at no moment can both copies be played.
//!
//! There are three commits: the copy, marked `arriving`; the file, marked `left`; and the copy, unmarked.
//! A marked ledger takes no writes, and the same command finishes a move that was cut short anywhere.

use super::database::{Database, Lock, Value, values};
use super::postgres::{Address, Postgres};
use super::{Ledger, LedgerError, Location, Result, schema};

/// Each table, after those that it refers to, with the key by which a long one is read in pages.
const TABLES: [(&str, &[&str]); 7] = [
    ("rules", &[]),
    ("signing_keys", &[]),
    ("api_key", &[]),
    ("sessions", &["number"]),
    ("rounds", &["session", "nonce"]),
    ("top_wins", &[]),
    ("leaves", &["practice", "position"]),
];
const PAGE_ROWS: usize = 2000;

#[derive(Default, serde::Serialize)]
pub(crate) struct Moved {
    pub sessions: u64,
    pub rounds: u64,
}

/// The id of the move that marked this ledger, and whether it is the one that was left.
fn mark(database: &mut dyn Database) -> Result<Option<([u8; 32], bool)>> {
    let row = database.first("SELECT id, state FROM write_block", &[])?;
    row.map(|mut row| Ok((row.bytes()?, row.text::<String>()? == "left"))).transpose()
}

fn refusal(cause: impl Into<String>, remedy: &'static str) -> LedgerError {
    LedgerError::Storage { cause: cause.into(), remedy }
}

pub(super) fn require_unmarked(database: &mut dyn Database) -> Result<()> {
    match mark(database)? {
        None => Ok(()),
        Some((_, true)) => Err(refusal(
            "this ledger has moved to PostgreSQL, and can only be read",
            "give that address to --ledger or GEMFALL_LEDGER",
        )),
        Some((_, false)) => {
            Err(refusal("this ledger has not finished arriving", "run `gemfall move-ledger` again"))
        }
    }
}

/// `progress` is told of each page of rows.
pub(crate) fn move_ledger(from: &Location, to: &Address, progress: impl Fn(u64)) -> Result<Moved> {
    if !matches!(from, Location::File(_)) {
        return Err(refusal("only a SQLite ledger can be moved", "name its file with --ledger"));
    }
    // Closing either connection rolls back whatever an error leaves open.
    let (source, mut target) = (&mut *Ledger::open(from)?.database, Postgres::open(to)?);
    schema::migrate(&mut target, schema::STEPS, &Location::Postgres(to.clone()))?;

    source.begin()?;
    let id = match mark(source)? {
        Some((id, _)) => id,
        None => {
            let mut id = [0; 32];
            getrandom::fill(&mut id).map_err(std::io::Error::other)?;
            target.begin()?;
            make_room(&mut target, source, to)?;
            for (table, key) in TABLES {
                copy_table(source, &mut target, table, key, &progress)?;
            }
            target.queue(
                "INSERT INTO write_block (id, state) VALUES ($1, 'arriving')",
                values![id],
            )?;
            target.commit()?;
            source.run("INSERT INTO write_block (id, state) VALUES ($1, 'left')", values![id])?;
            id
        }
    };
    source.commit()?;

    target.run("DELETE FROM write_block WHERE id = $1", values![id])?;
    if mark(&mut target)?.is_some() || first_key(&mut target)? != first_key(source)? {
        return Err(refusal(
            format!("{from} has moved already, and not to {to}"),
            "use the database that it went to",
        ));
    }
    let sql = "SELECT count(*), coalesce(sum(rounds), 0) FROM sessions";
    source.first(sql, &[])?.map_or(Ok(Moved::default()), |mut row| {
        Ok(Moved { sessions: row.number()?, rounds: row.number()? })
    })
}

/// It tells one ledger from another.
fn first_key(database: &mut dyn Database) -> Result<Option<[u8; 32]>> {
    let row = database.first("SELECT secret FROM signing_keys WHERE number = 1", &[])?;
    row.map(|mut row| row.bytes()).transpose()
}

/// Only the copy from an unfinished move of this same ledger is replaced.
fn make_room(target: &mut Postgres, source: &mut dyn Database, to: &Address) -> Result<()> {
    target.lock(Lock::Numbering)?;
    let key = first_key(target)?;
    if key.is_some() && (mark(target)?.is_none() || key != first_key(source)?) {
        return Err(refusal(
            format!("{to} holds a ledger already"),
            "move into an empty database, or drop the schema `gemfall` if that ledger was only a trial",
        ));
    }
    target
        .queue(&format!("TRUNCATE write_block, {}", TABLES.map(|(table, _)| table).join(", ")), &[])
}

/// Each page is read back and compared. A table's key is its first columns.
fn copy_table(
    source: &mut dyn Database,
    target: &mut Postgres,
    table: &str,
    key: &[&str],
    progress: impl Fn(u64),
) -> Result<()> {
    let columns = key.join(", ");
    let marks = (1..=key.len()).map(|number| format!("${number}")).collect::<Vec<_>>().join(", ");
    let sql = match key {
        [] => format!("SELECT * FROM {table}"),
        _ => format!(
            "SELECT * FROM {table} WHERE ({columns}) > ({marks}) ORDER BY {columns} LIMIT {PAGE_ROWS}"
        ),
    };
    let page = |database: &mut dyn Database, after: &[Value]| {
        let mut rows: Vec<Vec<_>> =
            database.run(&sql, after)?.into_iter().map(|row| row.0.collect()).collect();
        rows.sort_unstable();
        Ok::<_, LedgerError>(rows)
    };
    let mut after = vec![Value::Number(-1); key.len()];
    loop {
        let rows = page(source, &after)?;
        target.copy_in(table, &rows)?;
        if page(target, &after)? != rows {
            return Err(refusal(
                format!("the copy of the table {table} differs"),
                "nothing was moved, so check the file with `PRAGMA integrity_check`",
            ));
        }
        progress(rows.len() as u64);
        match rows.last().filter(|_| !key.is_empty()) {
            Some(last) => after = last[..key.len()].into(),
            None => return Ok(()),
        }
    }
}
