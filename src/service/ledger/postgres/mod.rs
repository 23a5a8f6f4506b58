//! The shared ledger: the schema `gemfall` in a PostgreSQL database.
//!
//! A transaction locks the rows of its sessions, and only after them takes `Lock::Numbering`. One with
//! several sessions passes over those that are locked, so servers neither deadlock nor stall each other.

mod address;

mod connection;
mod joined;
mod tls;

use std::sync::OnceLock;

pub(crate) use address::Address;

use self::connection::Connection;
use self::joined::{Request, joined_requests};
use super::database::{Database, Lock, Row, Value};
use super::row_writes::RowWrites;
use super::{LedgerError, Result};

/// The keys of the advisory locks are "GFL1" and "GFL2".
const LOCK_NUMBERING: &str = "SELECT pg_advisory_xact_lock(1195789361)";
const LOCK_JOURNAL: &str = "SELECT pg_advisory_xact_lock(1195789362)";
/// For several sessions at once, the planner would scan a small table, and keep that plan as the table
/// grew. Without `jit` off, a scan that it cannot avoid would now look costly enough to compile.
const FIND_ROWS_BY_INDEX: &str = "
    SELECT set_config('enable_seqscan', 'off', true), set_config('enable_hashjoin', 'off', true),
           set_config('enable_mergejoin', 'off', true), set_config('jit', 'off', true)";

pub(super) struct Postgres {
    address: Address,
    /// Any failure drops it, which also rolls back.
    connection: Option<Connection>,
    queued: Vec<Request>,
    row_writes: RowWrites,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Idle,
    /// `BEGIN` is queued, so nothing is lost with the connection yet.
    Beginning,
    InTransaction,
}

impl Postgres {
    pub fn open(address: &Address) -> Result<Self> {
        // One check serves a process, whose further connections may take all that a pooler allows.
        static HAS_OWN_SESSIONS: OnceLock<()> = OnceLock::new();
        if HAS_OWN_SESSIONS.get().is_none() {
            Connection::require_own_sessions(address)?;
            HAS_OWN_SESSIONS.get_or_init(|| ());
        }
        Ok(Self {
            address: address.clone(),
            connection: Some(Connection::open(address)?),
            queued: Vec::new(),
            row_writes: RowWrites::default(),
            state: State::Idle,
        })
    }

    fn on_connection<T>(&mut self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None if self.state != State::InTransaction => Connection::open(&self.address)?,
            None => {
                return Err(LedgerError::Storage {
                    cause: "the connection to PostgreSQL was lost".into(),
                    remedy: "repeat the request with the same nonce",
                });
            }
        };
        let done = work(&mut connection)?;
        self.connection = Some(connection);
        Ok(done)
    }

    /// A connection may have died while it was idle, so what starts on one gets a second try.
    fn flush(&mut self) -> Result<Vec<Vec<Row>>> {
        let mut requests = joined_requests(&mut self.row_writes);
        let row_writes = requests.len();
        requests.append(&mut self.queued);
        let may_retry = self.connection.is_some() && self.state != State::InTransaction;
        let mut sent = self.on_connection(|connection| connection.send(&requests));
        if sent.is_err() && may_retry {
            sent = self.on_connection(|connection| connection.send(&requests));
        }
        if self.state == State::Beginning {
            self.state = State::InTransaction;
        }
        Ok(sent?.split_off(row_writes))
    }
}

impl Database for Postgres {
    fn begin(&mut self) -> Result<()> {
        // At a stricter level, a statement after a wait for a lock would not see the holder's work.
        self.state = State::Beginning;
        self.queue("BEGIN ISOLATION LEVEL READ COMMITTED", &[])?;
        self.queue(FIND_ROWS_BY_INDEX, &[])?;
        match self.first("SELECT 1::bigint WHERE current_setting('fsync') = 'off'", &[])? {
            None => Ok(()),
            Some(_) => Err(LedgerError::Storage {
                cause: format!("{} could lose rounds in a power cut", self.address),
                remedy: "set fsync = on there",
            }),
        }
    }

    fn begin_snapshot(&mut self) -> Result<()> {
        self.state = State::Beginning;
        self.queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", &[])
    }

    fn commit(&mut self) -> Result<()> {
        self.run("COMMIT", &[])?;
        self.state = State::Idle;
        Ok(())
    }

    fn roll_back(&mut self) {
        self.queued.clear();
        self.row_writes.take();
        if self.state == State::InTransaction {
            // If this fails the connection is dropped, which does the same.
            let _ = self.run("ROLLBACK", &[]);
        }
        self.state = State::Idle;
    }

    fn run(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>> {
        self.queue(sql, parameters)?;
        Ok(self.flush()?.pop().unwrap_or_default())
    }

    fn run_each(&mut self, sql: &str, parameters: Vec<Vec<Value>>) -> Result<Vec<Vec<Row>>> {
        let earlier = self.queued.len();
        self.queued.extend(parameters.into_iter().map(|values| Request::new(sql, values)));
        Ok(self.flush()?.split_off(earlier))
    }

    fn queue(&mut self, sql: &str, parameters: &[Value]) -> Result<()> {
        self.queued.push(Request::new(sql, parameters.into()));
        Ok(())
    }

    fn queue_row_write(&mut self, sql: &'static str, row: Vec<Value>) {
        self.row_writes.add(sql, row);
    }

    fn lock(&mut self, lock: Lock) -> Result<()> {
        match lock {
            Lock::Schema => self.queue(LOCK_NUMBERING, &[]),
            Lock::Numbering => {
                // The holder of `AllSessions` needs this lock too, so always wait for the table first.
                self.queue("LOCK TABLE sessions IN ROW SHARE MODE", &[])?;
                self.queue(LOCK_NUMBERING, &[])
            }
            Lock::Journal => self.queue(LOCK_JOURNAL, &[]),
            Lock::AllSessions => self.queue("LOCK TABLE sessions IN EXCLUSIVE MODE", &[]),
        }
    }

    fn insert_rows(&mut self, table: &str, rows: &[Vec<Value>]) -> Result<()> {
        self.flush()?;
        self.on_connection(|connection| connection.copy_in(table, rows))
    }

    fn erase_old_rows(&mut self) -> Result<()> {
        self.on_connection(|connection| connection.script("VACUUM FULL sessions, signing_keys"))
    }

    fn schema_version(&mut self) -> Result<usize> {
        // A query of the catalogue sees a table that was made while this transaction awaited its lock.
        let exists = "SELECT 1::bigint FROM pg_tables WHERE schemaname = 'gemfall' AND tablename = 'schema_version'";
        if self.first(exists, &[])?.is_none() {
            return Ok(0);
        }
        let row = self.first("SELECT version FROM gemfall.schema_version", &[])?;
        row.ok_or_else(|| LedgerError::corrupt("schema version"))?.number()
    }

    fn upgrade_schema(&mut self, script: &str, version: usize) -> Result<()> {
        let has_schema = "SELECT 1::bigint FROM pg_namespace WHERE nspname = 'gemfall'";
        // `IF NOT EXISTS` would need the right to make a schema even where it is there.
        let schema =
            if self.first(has_schema, &[])?.is_none() { "CREATE SCHEMA gemfall" } else { "" };
        let script = format!(
            "{schema};
             CREATE TABLE IF NOT EXISTS schema_version (version BIGINT NOT NULL);
             DELETE FROM schema_version;
             INSERT INTO schema_version VALUES ({version});
             {}",
            script.replace(" BLOB", " BYTEA").replace(" WITHOUT ROWID", "")
        );
        self.on_connection(|connection| connection.script(&script))
    }
}
