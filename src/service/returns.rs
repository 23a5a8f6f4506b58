//! A game's live return against its declared RTP, for the daily report and the metrics.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::game::rules::{Level, Rules};
use crate::game::session::PlayedRound;
use crate::math::declared::DeclaredRtp;
use crate::math::estimate::{cost, sd, tolerance};
use crate::math::run::{RunControl, Seeds};

/// With fewer rounds than this, one large win could raise the alarm.
pub(crate) const LEAST_ROUNDS_FOR_AN_ALARM: f64 = 10_000.0;
/// An honest game leaves its tolerance one day in twenty, so the alarm waits for a multiple of it.
const TOLERANCES_FOR_AN_ALARM: f64 = 2.0;

/// What a level is declared to return, in units of its cost.
#[derive(Clone, Copy)]
pub(crate) struct Declared {
    rtp: f64,
    margin: f64,
    sd: f64,
}

/// The money of some rounds of one game, in minor units.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Totals {
    pub rounds: u64,
    pub total_stake: u128,
    pub total_cost: u128,
    /// Without bonuses, which belong to journeys and not to rounds.
    pub total_win: u128,
    pub total_bonus_win: u128,
    /// For each level, the sum of its rounds' costs and the sum of their squares.
    #[serde(skip)]
    costs: BTreeMap<u8, [f64; 2]>,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Comparison {
    /// The declared RTP of each level, weighted by what was spent on it.
    pub declared_rtp: f64,
    /// 1.96 standard deviations of the actual RTP for these costs, with the declared RTP's own margin.
    pub tolerance: f64,
    pub alarm: bool,
}

impl Declared {
    /// Simulates a few million rounds at most. `None` for a level with moves, whose return is the players' doing.
    pub fn measure(rules: &Rules, level: &Level) -> Option<Self> {
        level.moves().is_none().then(|| {
            let (seeds, control) = (Seeds::named("serve"), RunControl::default());
            let (declared, tally) =
                DeclaredRtp::measure(rules, level, &seeds, 0.005, 1 << 22, &control);
            Self { rtp: declared.rtp, margin: declared.margin(), sd: sd(&tally) / cost(level) }
        })
    }
}

impl Totals {
    pub fn add(&mut self, played: &PlayedRound) {
        self.rounds += 1;
        self.total_stake += u128::from(played.stake.get());
        self.total_cost += u128::from(played.cost);
        self.total_win += u128::from(played.win);
        self.total_bonus_win += u128::from(played.total_win() - played.win);
        let [sum, squares] = self.costs.entry(played.round.level).or_default();
        (*sum, *squares) = (*sum + played.cost as f64, *squares + (played.cost as f64).powi(2));
    }

    pub fn rtp(&self) -> f64 {
        self.total_win as f64 / self.total_cost as f64
    }

    /// How many rounds at one cost would vary as much as these. A few large stakes make it small.
    pub fn effective_rounds(&self) -> f64 {
        (self.total_cost as f64).powi(2)
            / self.costs.values().map(|[_, squares]| squares).sum::<f64>()
    }

    /// `None` if a level that was played has no declared RTP.
    pub fn compare(&self, mut declared: impl FnMut(u8) -> Option<Declared>) -> Option<Comparison> {
        let (total, mut declared_rtp, mut margin, mut variance) =
            (self.total_cost as f64, 0.0, 0.0, 0.0);
        for (&level, [sum, squares]) in &self.costs {
            let level = declared(level)?;
            declared_rtp += level.rtp * sum / total;
            margin += level.margin * sum / total;
            variance += level.sd.powi(2) * squares / total.powi(2);
        }
        let tolerance = tolerance(f64::sqrt(variance), 1).hypot(margin);
        // Rounding must not raise the alarm for a game whose every round pays the same.
        let is_far = (self.rtp() - declared_rtp).abs() > TOLERANCES_FOR_AN_ALARM * tolerance + 1e-9;
        let alarm = is_far && self.effective_rounds().round() >= LEAST_ROUNDS_FOR_AN_ALARM;
        Some(Comparison { declared_rtp, tolerance, alarm })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tolerance_is_the_regulators_and_the_alarm_needs_twice_that() {
        let compare = |rounds: u64, rtp: f64| {
            let totals = Totals {
                total_cost: u128::from(rounds) * 100,
                total_win: (rounds as f64 * 100.0 * rtp) as u128,
                costs: [(1, [100.0, 10_000.0].map(|each| each * rounds as f64))].into(),
                ..Totals::default()
            };
            totals.compare(|_| Some(Declared { rtp: 0.95, margin: 0.0, sd: 5.6 })).unwrap()
        };
        // The worked example in the UK Gambling Commission's guidance.
        assert!((compare(100_000, 0.95).tolerance - 0.034_709).abs() < 2e-6);
        let alarms = [0.88, 0.89, 1.01, 1.02].map(|rtp| compare(100_000, rtp).alarm);
        assert_eq!(alarms, [true, false, false, true]);
        assert!(!compare(9_999, 9.0).alarm);
    }
}
