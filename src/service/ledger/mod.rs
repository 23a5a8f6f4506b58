//! Sessions and their rounds in a database. Whoever reads it can foresee every open session.
//!
//! Nothing about a session is kept between transactions, so any number of processes may share a
//! ledger, and a write that reported failure but persisted is simply found by the next request.

mod api_keys;
mod copy;
mod database;
mod encryption;
mod handover;
mod journal;
mod keys;
mod listing;
mod location;
mod postgres;
mod public_log;
mod rounds;
mod row_writes;
mod schema;
mod sessions;
mod sqlite;
mod sqlite_files;
mod sqlite_guard;
mod sqlite_pragmas;
mod upkeep;
mod view;
mod write_block;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

pub(crate) use api_keys::{ApiKey, Scope};
pub(crate) use handover::move_ledger;
pub(crate) use journal::JournalEntry;
pub(crate) use keys::PublishedKey;
pub(crate) use listing::SessionFilter;
pub(crate) use location::Location;
pub(crate) use rounds::{Issued, LogInProgress};
pub(crate) use sessions::{IdempotencyKey, NewSession, SessionId, Stored};
pub(crate) use upkeep::Due;
pub(crate) use view::{LevelPrice, RevealedView, RoundView, SessionView, SignedOpenRound};

use self::database::Database;
use self::encryption::Secrets;
use self::write_block::Block;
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
    #[error("the rounds of practice session {0} were pruned; only its seal and close are kept")]
    Pruned(SessionId),
    #[error(
        "an earlier blind session had this chain, so the operator knows its links; make a new chain for each session"
    )]
    SpentChain,
    /// A database server that may yet come up.
    #[error("{0}; check the host and the port, and that the server is up")]
    Unreachable(String),
    #[error("{cause}; {remedy}")]
    Storage { cause: String, remedy: &'static str },
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub(crate) type Result<T> = std::result::Result<T, LedgerError>;

pub(crate) struct Ledger {
    database: Box<dyn Database>,
    secrets: Secrets,
    /// Whether opening it made it.
    pub is_new: bool,
    /// Rules and keys never change once stored. Keys are found by their stored bytes.
    rules: HashMap<RulesHash, Arc<Rules>>,
    keys: HashMap<Vec<u8>, Arc<OperatorKey>>,
}

/// A ledger inside a write transaction.
pub(crate) struct Transaction<'a> {
    ledger: &'a mut Ledger,
    /// For real and practice rounds, a pay that is known not to reach the top wins.
    least_top_wins: [u64; 2],
    /// The real and the practice rounds that it has stored.
    played: [Vec<journal::Run>; 2],
    /// Sessions that were read when they were locked, and have not been asked for since.
    locked: HashMap<SessionId, Stored>,
}

impl LedgerError {
    fn storage(cause: impl Into<String>, remedy: &'static str) -> Self {
        Self::Storage { cause: cause.into(), remedy }
    }

    fn corrupt(what: &str) -> Self {
        Self::storage(format!("the ledger holds an unreadable {what}"), "restore it from a backup")
    }
}

impl Ledger {
    /// Opens a ledger for new sessions. A plain one is encrypted first, if a key is given.
    pub fn open_to_play(location: &Location, may_create: bool) -> Result<Self> {
        if let (Location::File(path), true) = (location, may_create) {
            sqlite::create_private_file(path)?;
        }
        let mut ledger = Self::connect(location, may_create)?;
        ledger.encrypt_if_asked()?;
        Ok(ledger)
    }

    pub fn open(location: &Location) -> Result<Self> {
        Self::connect(location, false)
    }

    fn connect(location: &Location, may_create: bool) -> Result<Self> {
        let mut database: Box<dyn Database> = match location {
            Location::File(path) => Box::new(sqlite::Sqlite::open(path)?),
            Location::Postgres(address) => Box::new(postgres::Postgres::open(address)?),
        };
        let is_empty = database.schema_version()? == 0;
        if is_empty && !may_create {
            return Err(LedgerError::Storage {
                cause: format!("{location} holds no ledger"),
                remedy: "`gemfall commit` makes a ledger; name another with --ledger or GEMFALL_LEDGER",
            });
        }
        let secrets = match location {
            _ if !is_empty => None,
            Location::File(_) => Secrets::given()?,
            Location::Postgres(_) => Some(Secrets::given_for_postgres()?),
        };
        let is_new = schema::migrate(&mut *database, schema::STEPS, location, |database| {
            database.queue("INSERT INTO first_api_key_due VALUES (1)", &[])?;
            secrets.map_or(Ok(()), |secrets| secrets.encrypt_all(database))
        })?;
        let secrets = Secrets::of(&mut *database)?;
        Ok(Self { database, secrets, is_new, rules: HashMap::new(), keys: HashMap::new() })
    }

    /// Does `work` whole and durably, or not at all. Show nothing of it before this returns.
    pub fn write<T>(&mut self, work: impl FnOnce(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        self.write_despite(None, work)
    }

    fn write_despite<T>(
        &mut self,
        allowed: Option<Block>,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        let attempt = || {
            self.database.begin()?;
            match Block::of(&mut *self.database)? {
                Some((block, _)) if Some(block) != allowed => return Err(block.refusal()),
                _ => {}
            }
            let (least_top_wins, played, locked) = Default::default();
            let mut transaction = Transaction { ledger: self, least_top_wins, played, locked };
            let value = work(&mut transaction)?;
            for (practice, runs) in [false, true].into_iter().zip(transaction.played) {
                journal::append(&mut *self.database, practice, &runs)?;
            }
            self.database.commit().map(|()| value)
        };
        attempt().inspect_err(|_| self.database.roll_back())
    }
}

pub(crate) fn now_unix_seconds() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}
