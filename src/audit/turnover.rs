//! The money of a level's rounds in one currency.

use std::collections::BTreeMap;

use crate::game::session::PlayedRound;

/// Rounds in classes of nearly equal stakes.
#[derive(Clone, Default)]
pub(super) struct Turnover {
    /// Each class's rounds, and the sum of their stakes.
    pub classes: BTreeMap<u32, (u64, u128)>,
    pub cost: u128,
    pub won: u128,
}

impl Turnover {
    pub fn add(&mut self, played: &PlayedRound) {
        let stake = played.stake.get();
        let (rounds, staked) = self.classes.entry((stake * stake).ilog2()).or_default();
        (*rounds, *staked) = (*rounds + 1, *staked + u128::from(stake));
        self.cost += u128::from(played.cost);
        self.won += u128::from(played.win);
    }

    pub fn rounds(&self) -> u64 {
        self.classes.values().map(|(rounds, _)| rounds).sum()
    }

    pub fn total_stake(&self) -> u128 {
        self.classes.values().map(|(_, staked)| staked).sum()
    }
}
