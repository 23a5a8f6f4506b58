//! What a player risks on a round.

use std::fmt;

use serde::Serialize;

use crate::game::rules::{Pay, Rules};
use crate::input::limits::MAX_STAKE_MINOR_UNITS;

/// Minor units at which every win of a game is a whole number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Stake(u64);

/// Why a stake is refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum StakeError {
    #[error("a stake of {0} is out of range; stake 1 to 1,000,000,000 minor units")]
    OutOfRange(u64),
    #[error("at a stake of {stake} some wins would be fractions; stake a multiple of {step}")]
    OffStep { stake: u64, step: u64 },
}

impl Stake {
    /// The stake of trial rounds, at which a win equals its pay. Every game allows it.
    pub(crate) const TRIAL: Self = Self(100);

    /// Checks a stake against the limits and the rules' stake step.
    pub fn new(minor_units: u64, rules: &Rules) -> Result<Self, StakeError> {
        if !(1..=MAX_STAKE_MINOR_UNITS).contains(&minor_units) {
            Err(StakeError::OutOfRange(minor_units))
        } else if !minor_units.is_multiple_of(rules.stake_step()) {
            Err(StakeError::OffStep { stake: minor_units, step: rules.stake_step() })
        } else {
            Ok(Self(minor_units))
        }
    }

    /// The stake in minor units.
    pub fn get(self) -> u64 {
        self.0
    }

    /// A pay or a cost in minor units. It is at most 10^15, so it fits a JSON number too.
    pub(crate) fn times(self, pay: Pay) -> u64 {
        self.0 * pay.0 / Pay::STAKE.0
    }
}

impl fmt::Display for Stake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
