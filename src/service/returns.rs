//! A game's live return against its declared RTP, for the daily report and the metrics.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use crate::game::rules::{Level, Rules, RulesHash};
use crate::game::session::PlayedRound;
use crate::math::declared::DeclaredRtp;
use crate::math::estimate::{cost, sd, tolerance};
use crate::math::house_edge::LevelReturn;
use crate::math::run::{RunControl, Seeds, WORK_A_SECOND, run};
use crate::math::study::LongRuns;
use crate::math::tally::Tally;

pub(crate) const SECONDS_A_DAY: u64 = 86_400;

/// What a level is designed to pay.
pub(crate) struct Design {
    declared: DeclaredRtp,
    pub tally: Tally,
    /// Whether it is shown to return 100% or more, with its bonus.
    pub overpays: bool,
}

/// The levels that have been simulated so far.
#[derive(Default)]
pub(crate) struct Designs {
    simulated: HashMap<(RulesHash, u8), Design>,
    /// Their RTPs are quoted in place of those of the short runs here.
    pub long_runs: LongRuns,
}

/// The money of some rounds of one game in one currency, in minor units.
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
    pub declared_rtp_ci95: [f64; 2],
    /// 1.96 standard deviations of the actual RTP for these costs, with the declared RTP's own margin.
    pub tolerance: f64,
}

impl Designs {
    /// The first call for a level simulates it, for a second or two.
    pub fn of(&mut self, rules: &Rules, level: &Level) -> &Design {
        self.simulated.entry((rules.hash(), level.number())).or_insert_with(|| {
            let (seeds, control) = (Seeds::named("serve"), RunControl::default());
            let rounds = seeds.affordable_rounds(rules, level, WORK_A_SECOND / 2).min(1 << 22);
            let (declared, _) = DeclaredRtp::measure(rules, level, &seeds, 0.005, rounds, &control);
            let tally = run(&[seeds.job(rules, level, rounds)], &control).remove(0);
            let overpays = LevelReturn::new(rules, level, &tally, declared).is_100_or_more();
            Design {
                declared: self.long_runs.of(rules, level).unwrap_or(declared),
                tally,
                overpays,
            }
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
        self.total_win as f64 / self.total_cost.max(1) as f64
    }

    /// `None` without rounds, or if a level that was played has moves, whose return is the players' doing.
    pub fn compare(&self, rules: &Rules, designs: &mut Designs) -> Option<Comparison> {
        let (total, mut declared_rtp, mut margin, mut variance) =
            (self.total_cost as f64, 0.0, 0.0, 0.0);
        let mut declared_rtp_ci95 = [0.0; 2];
        for (&level, [sum, squares]) in &self.costs {
            let level = rules.level(level).ok().filter(|level| level.moves().is_none())?;
            let Design { declared, tally, .. } = designs.of(rules, level);
            (0..2).for_each(|end| declared_rtp_ci95[end] += declared.ci95[end] * sum / total);
            declared_rtp += declared.rtp * sum / total;
            margin += declared.margin() * sum / total;
            variance += (sd(tally) / cost(level)).powi(2) * squares / total.powi(2);
        }
        let tolerance = tolerance(f64::sqrt(variance), 1).hypot(margin);
        (self.rounds > 0).then_some(Comparison { declared_rtp, declared_rtp_ci95, tolerance })
    }
}
