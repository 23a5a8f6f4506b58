//! What the operator signs: each commitment, each round and each close (spec, section 6).

mod file;
mod keys;
mod moves;
mod records;

use std::fmt::{self, Write};

pub use file::{ReceiptsError, read_records};
pub(crate) use keys::OperatorKey;
pub use keys::{PublicKey, Signature};
pub use moves::MovesReceipt;
pub use records::Records;
pub(crate) use records::{Copies, KeptSeal, ShownRound};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::game::fair::{ClientSeed, Commitment, Nonce};
use crate::game::rules::RulesHash;
use crate::game::session::{Carried, PlayedRound};
use crate::input::hex::hex_value;

hex_value! {
    /// The SHA-256 of a packed round or of a link in a session's chain of receipts.
    Digest
}

/// What the operator signs to promise the commitment of the session that may follow this one.
pub(crate) fn next_statement(commitment: Commitment, next: Commitment) -> String {
    format!("gemfall/1/next:{commitment}:{next}")
}

impl Digest {
    pub(crate) fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }
}

/// The operator's signature on a commitment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Seal {
    /// The key that signs everything in this session.
    pub public_key: PublicKey,
    /// Whether the session is played for points. Such sessions have their own serial numbers.
    pub practice: bool,
    /// Whether the session is blind.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub blind: bool,
    /// The session's place among the operator's sessions, from 1 with no gap.
    pub serial: u64,
    /// Signs these fields, the rules hash and the commitment.
    pub signature: Signature,
}

/// Who ended a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Closer {
    /// The player asked for the reveal.
    Player,
    /// The operator chose the moment.
    Operator,
    /// The session reached the most rounds that one seed may play.
    Limit,
}

/// The operator's signature on the end of a session, which covers every round through the chain.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = SignedClose))]
#[non_exhaustive]
pub struct Close {
    /// Who ended the session, by the operator's word.
    pub closed_by: Closer,
    /// Signs the commitment, the round count, the chain's last link and the closer.
    pub signature: Signature,
}

/// What a receipt says of a round.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Statement {
    /// The session.
    pub commitment: Commitment,
    /// The round.
    pub nonce: Nonce,
    /// Its level.
    pub level: u8,
    /// Its stake in minor units.
    pub stake: u64,
    /// Its win in minor units, without the bonus.
    pub win: u64,
    /// Its bonus win, or 0.
    pub bonus_win: u64,
    /// The hash of the packed round, which covers every gem and step.
    pub result: Digest,
    /// The hash of the statement before. For nonce 0, that of the client seed and carried state.
    pub previous: Digest,
}

/// A signed statement, which lets a player prove a round against the operator.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Receipt {
    /// What is signed.
    #[serde(flatten)]
    pub statement: Statement,
    /// The operator's signature.
    pub signature: Signature,
}

/// What a seal says of a session.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SealTerms {
    pub practice: bool,
    pub blind: bool,
    pub serial: u64,
    pub rules: RulesHash,
    pub commitment: Commitment,
}

impl SealTerms {
    /// The statement that is signed (rule 6.2).
    pub fn message(self) -> String {
        let Self { practice, blind, serial, rules, commitment } = self;
        let series = if practice { "practice" } else { "real" };
        let label = if blind { "seal-blind" } else { "seal" };
        format!("gemfall/1/{label}:{series}:{serial}:{rules}:{commitment}")
    }

    pub fn signed(self, key: &OperatorKey) -> Seal {
        let Self { practice, blind, serial, .. } = self;
        Seal {
            public_key: key.public_key(),
            practice,
            blind,
            serial,
            signature: key.sign(&self.message()),
        }
    }
}

impl Seal {
    pub(crate) fn terms(&self, rules: RulesHash, commitment: Commitment) -> SealTerms {
        SealTerms {
            practice: self.practice,
            blind: self.blind,
            serial: self.serial,
            rules,
            commitment,
        }
    }

    /// Whether the seal's own key signed this commitment.
    pub fn is_on(&self, rules: RulesHash, commitment: Commitment) -> bool {
        self.public_key.signed(&self.terms(rules, commitment).message(), &self.signature)
    }
}

impl Closer {
    pub(crate) const ALL: [Self; 3] = [Self::Player, Self::Operator, Self::Limit];
}

impl std::str::FromStr for Closer {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .into_iter()
            .find(|closer| closer.to_string() == text)
            .ok_or("write player, operator or limit")
    }
}

impl fmt::Display for Closer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Player => "player",
            Self::Operator => "operator",
            Self::Limit => "limit",
        })
    }
}

impl Statement {
    fn message(&self) -> String {
        let Self { commitment, nonce, level, stake, win, bonus_win, result, previous } = self;
        // Verifying makes one for each round, and growing it would take several allocations.
        let mut message = String::with_capacity(320);
        let _ = write!(
            message,
            "gemfall/1/receipt:{commitment}:{nonce}:{level}:{stake}:{win}:{bonus_win}:{result}:{previous}"
        );
        message
    }

    pub(crate) fn signed(self, key: &OperatorKey) -> Receipt {
        Receipt { signature: key.sign(&self.message()), statement: self }
    }
}

impl Receipt {
    /// Whether this key made the signature.
    pub fn is_signed_by(&self, key: PublicKey) -> bool {
        key.signed(&self.statement.message(), &self.signature)
    }
}

/// The end of a session's chain of statements. It needs no signature, so a log alone rebuilds it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Chain {
    pub commitment: Commitment,
    pub last: Digest,
}

impl Chain {
    pub fn open(
        commitment: Commitment,
        carried: Option<Carried>,
        client_seed: Option<&ClientSeed>,
    ) -> Self {
        let carried = carried.map_or("none".into(), |Carried { commitment, progress }| {
            format!("{commitment},{},{}", progress.drills, progress.stake_sum)
        });
        let client_seed = client_seed.map_or("", ClientSeed::as_str);
        let last = Digest::of(format!("gemfall/1/opening:{commitment}:{carried}:{client_seed}"));
        Self { commitment, last }
    }

    pub fn add(&mut self, played: &PlayedRound, packed: &[u8]) -> Statement {
        let statement = Statement {
            commitment: self.commitment,
            nonce: played.round.nonce,
            level: played.round.level,
            stake: played.stake.get(),
            win: played.win,
            bonus_win: played.bonus.map_or(0, |bonus| bonus.win),
            result: Digest::of(packed),
            previous: self.last,
        };
        self.last = Digest::of(statement.message());
        statement
    }

    pub fn close_message(&self, rounds: u64, closed_by: Closer) -> String {
        format!("gemfall/1/close:{}:{rounds}:{}:{closed_by}", self.commitment, self.last)
    }

    pub fn close(&self, key: &OperatorKey, rounds: u64, closed_by: Closer) -> Close {
        Close { closed_by, signature: key.sign(&self.close_message(rounds, closed_by)) }
    }

    pub fn is_closed_by(&self, key: PublicKey, rounds: u64, close: &Close) -> bool {
        key.signed(&self.close_message(rounds, close.closed_by), &close.signature)
    }
}
