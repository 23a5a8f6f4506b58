//! What the operator signs about a round that awaits a move.

use serde::{Deserialize, Serialize};

use super::{OperatorKey, PublicKey, Signature};
use crate::game::fair::{Commitment, Nonce};
use crate::game::round::Swap;
use crate::game::session::{OpenRound, PlayedRound};

/// The operator's signature on the bet and the moves of a round that awaits a move.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct MovesReceipt {
    /// The session.
    pub commitment: Commitment,
    /// The round.
    pub nonce: Nonce,
    /// Its level.
    pub level: u8,
    /// Its stake in minor units.
    pub stake: u64,
    /// The moves so far, in order.
    pub swaps: Vec<Swap>,
    /// Signs the other fields.
    pub signature: Signature,
}

impl MovesReceipt {
    pub(crate) fn new(key: &OperatorKey, commitment: Commitment, open: &OpenRound) -> Self {
        let unsigned = Self {
            commitment,
            nonce: open.position.nonce,
            level: open.position.level,
            stake: open.stake.get(),
            swaps: open.position.steps.iter().filter_map(|step| step.swap).collect(),
            signature: Signature([0; 64]),
        };
        Self { signature: key.sign(&unsigned.message()), ..unsigned }
    }

    fn message(&self) -> String {
        let Self { commitment, nonce, level, stake, swaps, signature: _ } = self;
        let swaps = swaps.iter().map(|swap| swap.cells().map(|cell| cell.number().to_string()));
        let swaps = swaps.map(|cells| cells.join("-")).collect::<Vec<_>>().join(",");
        format!("gemfall/1/moves:{commitment}:{nonce}:{level}:{stake}:{swaps}")
    }

    /// Whether this key made the signature.
    pub fn is_signed_by(&self, key: PublicKey) -> bool {
        key.signed(&self.message(), &self.signature)
    }

    /// Whether a finished round has this bet, and begins with these moves.
    pub fn is_start_of(&self, played: &PlayedRound) -> bool {
        let round = &played.round;
        (round.nonce, round.level, played.stake.get()) == (self.nonce, self.level, self.stake)
            && round.swaps().take(self.swaps.len()).eq(self.swaps.iter().copied())
    }
}
