//! Progress through the levels, and the money that a round settles (rules 4.3 to 4.6).

use serde::{Deserialize, Serialize};

use super::Stake;
use crate::game::fair::{Commitment, Link};
use crate::game::round::Round;
use crate::game::rules::{Bonus, Level, Pay, Rules};
use crate::input::limits::MAX_STAKE_MINOR_UNITS;

/// How far a journey has come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Progress {
    /// The drills collected.
    #[serde(rename = "progress")]
    pub drills: u32,
    /// The sum, over those drills, of the stake of the round that collected each.
    pub stake_sum: u64,
}

/// What a session took over from the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Carried {
    /// The earlier session's commitment.
    pub commitment: Commitment,
    /// Where the earlier session ended.
    #[serde(flatten)]
    pub progress: Progress,
}

/// A round with its money.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct PlayedRound {
    /// The outcome.
    #[serde(flatten)]
    pub round: Round,
    /// What pays are multiples of.
    pub stake: Stake,
    /// The money to debit, in minor units: the stake times the level's cost.
    pub cost: u64,
    /// `stake × pay / 100` in minor units, without the bonus.
    pub win: u64,
    /// The drills collected on the journey, after this round.
    pub progress: u32,
    /// The prize, if this round ended a journey that has a bonus.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bonus: Option<BonusWin>,
    /// In a blind session, the link that was this round's client seed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<Link>,
}

/// The prize at the end of a journey.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct BonusWin {
    /// The prize's number, from 1.
    pub prize: usize,
    /// Its listed pay.
    pub pay: Pay,
    /// What it won, in minor units.
    pub win: u64,
}

impl PlayedRound {
    /// A round outside any journey, at stake 100.
    pub(crate) fn trial(rules: &Rules, round: Round) -> Self {
        Self {
            stake: Stake::TRIAL,
            cost: cost_of(rules, &round, Stake::TRIAL),
            win: Stake::TRIAL.times(round.pay),
            round,
            progress: 0,
            bonus: None,
            link: None,
        }
    }

    /// The win and any bonus together, in minor units.
    pub fn total_win(&self) -> u64 {
        self.win + self.bonus.map_or(0, |bonus| bonus.win)
    }
}

impl Progress {
    /// Whether rounds under these rules could have led here.
    pub(crate) fn is_possible(self, rules: &Rules) -> bool {
        let drills = u64::from(self.drills);
        self.drills < rules.total_bricks().unwrap_or(1)
            && (drills * rules.stake_step()..=drills * MAX_STAKE_MINOR_UNITS)
                .contains(&self.stake_sum)
            && self.stake_sum.is_multiple_of(rules.stake_step())
    }

    /// Adds a round. `prize` gives the index of the bonus prize, and is called only if one is due.
    pub(crate) fn settle(
        &mut self,
        rules: &Rules,
        round: Round,
        stake: Stake,
        prize: impl FnOnce(&Bonus) -> usize,
    ) -> PlayedRound {
        let mut bonus = None;
        if let Some(bricks) = rules.total_bricks() {
            let counted = round.drills.min(bricks.saturating_sub(self.drills));
            self.drills += counted;
            self.stake_sum += u64::from(counted) * stake.get();
            if self.drills >= bricks {
                bonus = rules.bonus().map(|table| {
                    let index = prize(table);
                    let pay = table.pays[index];
                    let win = u128::from(self.stake_sum) * u128::from(pay.0)
                        / u128::from(Pay::STAKE.0 * u64::from(bricks));
                    BonusWin { prize: index + 1, pay, win: win as u64 }
                });
                *self = Self::default();
            }
        }
        let (cost, win) = (cost_of(rules, &round, stake), stake.times(round.pay));
        PlayedRound { round, stake, cost, win, progress: self.drills, bonus, link: None }
    }
}

fn cost_of(rules: &Rules, round: &Round, stake: Stake) -> u64 {
    stake.times(rules.level(round.level).map_or(Pay::STAKE, Level::cost))
}
