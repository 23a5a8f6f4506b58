//! Sessions and their rounds in a database. Whoever reads it can foresee every open session.
//!
//! Nothing about a session is kept between transactions, so any number of processes may share a
//! ledger, and a write that reported failure but persisted is simply found by the next request.

mod database;
mod follower;
mod handover;
mod keys;
mod listing;
mod location;
mod postgres;
mod public_log;
mod rounds;
mod schema;
mod sessions;
mod sqlite;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

pub(crate) use follower::Follower;
pub(crate) use handover::move_ledger;
pub(crate) use keys::PublishedKey;
pub(crate) use location::Location;
pub(crate) use rounds::{Issued, Receipted};
pub(crate) use sessions::{NewSession, SessionId, SessionView, SignedOpenRound, Stored};

use self::database::Database;
use crate::game::rules::{Rules, RulesHash};
use crate::game::session::Refusal;
use crate::proof::receipt::OperatorKey;

#[derive(Debug, thiserror::Error)]
pub(crate) enum LedgerError {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(
        "the ledger has no session {0}; check the id, and that this is the ledger it was committed in"
    )]
    NoSession(SessionId),
    #[error("session {0} has already taken over this session's progress; go on from that one")]
    AlreadyCarried(SessionId),
    #[error(
        "the public log has no {asked} leaves here, only {size}; check the size, and that this is the right log"
    )]
    BeyondLog { asked: u64, size: u64 },
    #[error("{cause}; {remedy}")]
    Storage { cause: String, remedy: &'static str },
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub(crate) type Result<T> = std::result::Result<T, LedgerError>;

pub(crate) struct Ledger {
    database: Box<dyn Database>,
    /// Rules and keys never change once stored.
    rules: HashMap<RulesHash, Arc<Rules>>,
    keys: HashMap<[u8; 32], Arc<OperatorKey>>,
}

/// A ledger inside a write transaction.
pub(crate) struct Transaction<'a> {
    ledger: &'a mut Ledger,
    /// For real and practice rounds, a pay that is known not to reach the top wins.
    least_top_wins: [u64; 2],
    /// Sessions that were read when they were locked, and have not been asked for since.
    locked: HashMap<SessionId, Stored>,
}

impl LedgerError {
    fn corrupt(what: &str) -> Self {
        Self::Storage {
            cause: format!("the ledger holds an unreadable {what}"),
            remedy: "restore it from a backup",
        }
    }
}

impl Ledger {
    /// Opens a ledger, and makes it first if there is none.
    pub fn open_or_create(location: &Location) -> Result<Self> {
        if let Location::File(path) = location {
            sqlite::create_private_file(path)?;
        }
        Self::connect(location, true)
    }

    pub fn open(location: &Location) -> Result<Self> {
        Self::connect(location, false)
    }

    fn connect(location: &Location, may_create: bool) -> Result<Self> {
        let mut database: Box<dyn Database> = match location {
            Location::File(path) => Box::new(sqlite::Sqlite::open(path)?),
            Location::Postgres(address) => Box::new(postgres::Postgres::open(address)?),
        };
        if !may_create && database.schema_version()? == 0 {
            return Err(LedgerError::Storage {
                cause: format!("{location} holds no ledger"),
                remedy: "`gemfall commit` makes a ledger; name another with --ledger or GEMFALL_LEDGER",
            });
        }
        schema::migrate(&mut *database, schema::STEPS, location)?;
        Ok(Self { database, rules: HashMap::new(), keys: HashMap::new() })
    }

    /// Does `work` whole and durably, or not at all. Show nothing of it before this returns.
    pub fn write<T>(&mut self, work: impl FnOnce(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        let done = self
            .database
            .begin()
            .and_then(|()| handover::require_unmarked(&mut *self.database))
            .and_then(|()| {
                work(&mut Transaction {
                    ledger: self,
                    least_top_wins: [0; 2],
                    locked: HashMap::new(),
                })
            });
        let committed = done.and_then(|value| self.database.commit().map(|()| value));
        committed.inspect_err(|_| self.database.roll_back())
    }
}

fn now_unix_seconds() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}
