//! What a verification found.

use std::{fmt, io};

use serde::{Serialize, Serializer};

use super::{AnchorCheck, AnchorChecks};
use crate::game::fair::{ClientSeed, Commitment, Nonce, ServerSeed};
use crate::game::rules::RulesHash;
use crate::game::session::{Carried, PlayedRound, Progress};
use crate::proof::log::{Header, LogError, Trailer};
use crate::proof::public_log::Coverage;
use crate::proof::receipt::{Closer, Seal};

/// How much of a log is proved.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Every round follows from the revealed seed, and all three anchors match the caller's copies.
    Verified,
    /// Every round follows from the seed, but an anchor was not given or the log is a trial.
    Consistent,
    /// Sound so far, and not provable until the seed is known.
    Unrevealed,
    /// Something is wrong inside the log, or against the caller's copies.
    #[default]
    Failed,
}

/// The verdict on a log, with its grounds.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// How much is proved.
    pub verdict: Verdict,
    /// Why, in a sentence.
    pub reason: String,
    /// How the caller's copies compare with the log.
    pub anchors: AnchorChecks,
    /// How many rounds the log holds; 0 if it could not be read.
    pub rounds: u64,
    /// The first wrong round, if a round is at fault.
    pub place: Option<Place>,
    /// What the log claims, if it could be read.
    pub log: Option<Summary>,
}

/// Where a log first goes wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The round.
    pub nonce: Nonce,
    /// The free spin, from 1, if one is at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spin: Option<usize>,
    /// The step, from 1, if the history is at fault.
    pub step: Option<usize>,
    /// The cell's number, on the board or in the big matrix.
    pub cell: Option<usize>,
}

/// What a log claims. The sums cover the rounds before any failure.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The game's name.
    pub name: String,
    /// The hash of the log's rules.
    pub rules_hash: RulesHash,
    /// The log's commitment.
    pub commitment: Commitment,
    /// Whether the session was blind.
    pub blind: bool,
    /// The log's client seed.
    pub client_seed: Option<ClientSeed>,
    /// The server seed, from the log or the caller, if it opens the commitment.
    #[serde(serialize_with = "revealed")]
    pub server_seed: Option<ServerSeed>,
    /// Whether the log's author chose both seeds.
    pub trial: bool,
    /// What the session took over.
    pub carried: Option<Carried>,
    /// The progress after the last round.
    pub end: Progress,
    /// The operator's signature on the commitment.
    pub seal: Option<Seal>,
    /// Who ended the session, by the operator's word.
    pub closed_by: Option<Closer>,
    /// The least and the greatest stake.
    pub stakes: Option<[u64; 2]>,
    /// The sum of the stakes. On a failed log, this and the wins stop at the failure.
    pub total_stake: u128,
    /// The sum of what the rounds cost, which an ante or a feature buy makes more than their stakes.
    pub total_cost: u128,
    /// The sum of the wins, bonuses included.
    pub total_win: u128,
    /// How many rounds, from the first, the caller's receipts prove.
    #[serde(rename = "rounds_receipted")]
    pub receipts: u64,
    /// Whether the caller kept the seal, which then proves the session's serial.
    pub seal_kept: bool,
    /// The most that the caller's checkpoints fix of this session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub public_log: Option<Coverage>,
}

pub(super) enum Failure {
    Wrong { reason: String, place: Option<Place> },
    Unreadable(io::Error),
}

fn revealed<S: Serializer>(seed: &Option<ServerSeed>, serializer: S) -> Result<S::Ok, S::Error> {
    seed.as_ref().map(ServerSeed::expose).serialize(serializer)
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Verified => "verified",
            Self::Consistent => "consistent",
            Self::Unrevealed => "unrevealed",
            Self::Failed => "failed",
        })
    }
}

impl Report {
    /// Gives the verdict on a log in which nothing was found wrong.
    pub(super) fn conclude(&mut self) {
        let Some(log) = &self.log else { return };
        let unchecked: Vec<_> = (self.anchors.named().into_iter())
            .filter(|&(_, check)| check != AnchorCheck::Matched)
            .map(|(name, _)| name)
            .collect();
        let sound = "every round follows from the seeds";
        (self.verdict, self.reason) = if log.server_seed.is_none() {
            let reason = "the rounds obey the rules, but their gems are not provable until the server seed is revealed";
            (Verdict::Unrevealed, reason.into())
        } else if log.trial {
            (
                Verdict::Consistent,
                format!("{sound}, but this is a trial: its author chose both seeds"),
            )
        } else if !unchecked.is_empty() {
            let unchecked = unchecked.join(", ");
            (
                Verdict::Consistent,
                format!("{sound}, but your own copies were not given: {unchecked}"),
            )
        } else {
            (
                Verdict::Verified,
                format!("{sound}, and the commitment, rules and client seed match your copies"),
            )
        };
    }
}

impl Summary {
    pub(super) fn new(header: &Header, trailer: &Trailer) -> Self {
        Self {
            name: header.rules.name().into(),
            rules_hash: header.rules.hash(),
            commitment: header.commitment,
            blind: header.blind,
            client_seed: header.client_seed.clone(),
            server_seed: None,
            trial: header.trial_from.is_some(),
            carried: header.carried,
            end: Progress::default(),
            seal: header.seal.clone(),
            closed_by: trailer.close.as_ref().map(|close| close.closed_by),
            stakes: None,
            total_stake: 0,
            total_cost: 0,
            total_win: 0,
            receipts: 0,
            seal_kept: false,
            public_log: None,
        }
    }

    pub(super) fn add(&mut self, played: &PlayedRound) {
        let stake = played.stake.get();
        let [least, most] = self.stakes.unwrap_or([stake; 2]);
        self.stakes = Some([least.min(stake), most.max(stake)]);
        self.total_stake += u128::from(stake);
        self.total_cost += u128::from(played.cost);
        self.total_win += u128::from(played.total_win());
    }
}

impl Place {
    pub(super) fn round(nonce: Nonce) -> Self {
        Self::spin(nonce, 0)
    }

    /// Spin 0 is the paid one.
    pub(super) fn spin(nonce: Nonce, spin: usize) -> Self {
        Self { nonce, spin: (spin > 0).then_some(spin), step: None, cell: None }
    }

    pub(super) fn at_cell(self, cell: usize) -> Self {
        Self { cell: Some(cell), ..self }
    }

    pub(super) fn fails(self, cause: impl fmt::Display) -> Failure {
        let spin = self.spin.map(|spin| format!(", free spin {spin}")).unwrap_or_default();
        let step = self.step.map(|step| format!(", step {step}")).unwrap_or_default();
        let cell = self.cell.map(|cell| format!(", cell {cell}")).unwrap_or_default();
        Failure::Wrong {
            reason: format!("round {}{spin}{step}{cell}: {cause}", self.nonce),
            place: Some(self),
        }
    }
}

impl Failure {
    pub fn new(reason: impl Into<String>) -> Self {
        Self::Wrong { reason: reason.into(), place: None }
    }
}

impl From<LogError> for Failure {
    fn from(error: LogError) -> Self {
        match error {
            LogError::Io(error) => Self::Unreadable(error),
            LogError::Version(_) | LogError::LaterRules => {
                Self::Unreadable(io::Error::new(io::ErrorKind::Unsupported, error))
            }
            LogError::Round { nonce, cause } => Place::round(nonce).fails(format!("it {cause}")),
            other => Self::new(other.to_string()),
        }
    }
}
