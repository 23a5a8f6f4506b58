//! The replay log, `.gfr` (spec, section 5). It holds no random generator and finds no groups.

mod on_board;
mod packed;
mod reader;
mod wire;
mod writer;

use std::io;
use std::sync::Arc;

pub(crate) use packed::{Malformed, pack, pack_round, packed_level, unpack};
pub use reader::LogReader;
pub(crate) use reader::{JourneyTracker, Record};
pub use writer::LogWriter;

use crate::game::fair::{ClientSeed, Commitment, Nonce, ServerSeed};
use crate::game::rules::Rules;
use crate::game::session::{Carried, Session};
use crate::proof::receipt::{Close, Seal};

/// What a log says before its rounds.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The game.
    pub rules: Arc<Rules>,
    /// The hash of the rules and the server seed.
    pub commitment: Commitment,
    /// Whether each round also needed a link from the player.
    pub blind: bool,
    /// Absent only if no round was played.
    pub client_seed: Option<ClientSeed>,
    /// What the session took over from an earlier one.
    pub carried: Option<Carried>,
    /// The operator's signature on the commitment.
    pub seal: Option<Seal>,
    /// The first nonce of a trial, whose author chose the seeds. `None` for a session.
    pub trial_from: Option<Nonce>,
}

/// What a log says after its rounds.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trailer {
    /// How many rounds the log holds.
    pub rounds: u64,
    /// The seed, once revealed.
    pub server_seed: Option<ServerSeed>,
    /// The operator's signature on the whole session, once revealed.
    pub close: Option<Close>,
}

/// Why a log cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum LogError {
    #[error(
        "this is not a gemfall log; use a .gfr file from `gemfall reveal --out`, copied in binary mode"
    )]
    NotALog,
    #[error("the log was written by a later gemfall, in format version {0}; upgrade to read it")]
    Version(u8),
    #[error(
        "the log was written by a later gemfall, with rules that this one lacks; upgrade to read it"
    )]
    LaterRules,
    #[error("the log is damaged: {0}; fetch it again")]
    Damaged(String),
    #[error("round {nonce} {cause}")]
    Round { nonce: Nonce, cause: String },
    #[error("cannot read the log: {0}")]
    Io(io::Error),
}

impl Header {
    /// The header of an unsigned log of this session. Take it after the first round.
    pub fn of(session: &Session) -> Self {
        Self {
            rules: Arc::clone(&session.rules),
            commitment: session.commitment(),
            blind: session.blind,
            client_seed: session.client_seed.clone().filter(|_| session.rounds > 0),
            carried: session.carried,
            seal: None,
            trial_from: None,
        }
    }

    pub(crate) fn trial(
        rules: Arc<Rules>,
        server_seed: &ServerSeed,
        client_seed: ClientSeed,
        first: Nonce,
    ) -> Self {
        Self {
            commitment: Commitment::new(rules.hash(), server_seed),
            rules,
            blind: false,
            client_seed: Some(client_seed),
            carried: None,
            seal: None,
            trial_from: Some(first),
        }
    }
}

impl LogError {
    fn damaged(cause: impl Into<String>) -> Self {
        Self::Damaged(cause.into())
    }
}

impl From<io::Error> for LogError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::damaged("it ends too early"),
            _ => Self::Io(error),
        }
    }
}
