//! A session's state as data, so that it can go on after a restart without playing every bet again.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Carried, PendingRound, Progress, Session, Stake};
use crate::game::fair::{ClientSeed, Commitment, Link, ServerSeed};
use crate::game::round::Swap;
use crate::game::rules::Rules;

const FORMAT: u32 = 1;

/// All of a session but its rules and its secret server seed, which are stored apart. It serialises
/// with serde, and every later version restores it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    format: u32,
    commitment: Commitment,
    blind: bool,
    carried: Option<Carried>,
    client_seed: Option<ClientSeed>,
    link: Option<Link>,
    rounds: u64,
    progress: Progress,
    open: Option<OpenSnapshot>,
    revealed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct OpenSnapshot {
    stake: u64,
    level: u8,
    swaps: Vec<Swap>,
}

/// Why a snapshot cannot be restored.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum SnapshotError {
    #[error("the snapshot was made by a later gemfall; upgrade to restore it")]
    LaterVersion,
    #[error(
        "the rules and server seed do not give the snapshot's commitment; pass the session's own"
    )]
    OtherSession,
    #[error("no play under these rules leads to the snapshot's state; restore an unedited copy")]
    Impossible,
}

impl Session {
    /// The session's state now. Store it with each round, before you show that round: restoring an
    /// older snapshot would let a player bet again on rounds that they have seen.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            format: FORMAT,
            commitment: self.commitment(),
            blind: self.blind,
            carried: self.carried,
            client_seed: self.client_seed.clone(),
            link: self.link,
            rounds: self.rounds,
            progress: self.progress,
            open: self.pending.as_ref().map(|PendingRound { stake, level, swaps }| OpenSnapshot {
                stake: stake.get(),
                level: *level,
                swaps: swaps.clone(),
            }),
            revealed: self.revealed,
        }
    }

    /// The session of which this snapshot was taken.
    pub fn restore(
        rules: impl Into<Arc<Rules>>,
        server_seed: ServerSeed,
        snapshot: Snapshot,
    ) -> Result<Self, SnapshotError> {
        let Snapshot {
            format,
            commitment,
            blind,
            carried,
            client_seed,
            link,
            rounds,
            progress,
            open,
            revealed,
        } = snapshot;
        if format != FORMAT {
            return Err(if format > FORMAT {
                SnapshotError::LaterVersion
            } else {
                SnapshotError::Impossible
            });
        }
        let fresh = Self::with_seed(rules, server_seed, carried);
        let pending = open.map(|OpenSnapshot { stake, level, swaps }| {
            let stake = Stake::new(stake, &fresh.rules).or(Err(SnapshotError::Impossible))?;
            Ok(PendingRound { stake, level, swaps })
        });
        let pending = pending.transpose()?;
        let session =
            Self { blind, client_seed, link, rounds, progress, pending, revealed, ..fresh };
        if session.commitment() != commitment {
            Err(SnapshotError::OtherSession)
        } else if session.is_possible() {
            Ok(session)
        } else {
            Err(SnapshotError::Impossible)
        }
    }

    fn is_possible(&self) -> bool {
        let has_begun = self.rounds > 0 || self.pending.is_some();
        let awaits_a_move = |pending: &PendingRound| {
            self.rules.level(pending.level).is_ok_and(|level| level.moves().is_some())
                && self.open_round().is_some_and(|open| {
                    open.position.moves as usize == pending.swaps.len()
                        && !open.position.legal.is_empty()
                })
        };
        self.progress.is_possible(&self.rules)
            && self.carried.is_none_or(|carried| carried.progress.is_possible(&self.rules))
            && self.client_seed.is_some() == has_begun
            && self.link.is_some() == (self.blind && has_begun)
            && self.pending.as_ref().is_none_or(|pending| !self.revealed && awaits_a_move(pending))
    }
}
