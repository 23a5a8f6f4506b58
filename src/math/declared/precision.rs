//! Reaching a declared RTP whose interval has a given width.

use super::{DeclaredRtp, Estimator, Parts};
use crate::game::rules::{Level, Rules};
use crate::math::estimate::Z95;
use crate::math::run::{RunControl, Seeds, run};
use crate::math::tally::Tally;

/// A pilot's variance rests on a few big wins, and is more often too low than too high.
const HEADROOM: f64 = 1.2;
const FIRST_PILOT_ROUNDS: u64 = 10_000;
const LONGEST_PILOT_ROUNDS: u64 = 100_000_000;

/// What it takes to reach a margin.
pub(crate) struct Plan {
    /// The plain rounds to play.
    pub rounds: u64,
}

impl Parts {
    /// The samples at which the interval's upper end would be `margin` above the estimate.
    fn samples_for(&self, margin: f64) -> f64 {
        let variance = self.sampled.standard_error.powi(2) * self.samples as f64;
        (Z95 / margin).powi(2) * (HEADROOM * variance + margin * self.largest_sample)
    }
}

impl Estimator<'_> {
    /// The rounds come from a pilot on other seeds. Stopping when a run's own interval is narrow
    /// enough would stop most often just when it has missed the big wins.
    pub fn plan(&self, seeds: &Seeds, margin: f64, max_rounds: u64, control: &RunControl) -> Plan {
        let pilot_seeds = Seeds::named("pilot").with_policy(seeds.policy);
        let mut pilot = FIRST_PILOT_ROUNDS.min(max_rounds);
        loop {
            let tally = run(&[pilot_seeds.job(self.rules, self.level, pilot)], control).remove(0);
            let needed = (self.declare(&tally).parts.samples_for(margin) as u64).min(max_rounds);
            let fitting = (needed / 5).clamp(needed.min(5_000_000), LONGEST_PILOT_ROUNDS);
            if pilot >= fitting || control.is_stopped() {
                return Plan { rounds: needed.max(pilot) };
            }
            pilot = (2 * fitting).min(30 * pilot).min(LONGEST_PILOT_ROUNDS).min(max_rounds);
        }
    }
}

impl DeclaredRtp {
    /// Aims for this `margin` within the work of about `max_rounds` plain rounds, and also gives the
    /// plain rounds that it played. The caller must check the margin that was reached.
    pub(crate) fn measure(
        rules: &Rules,
        level: &Level,
        seeds: &Seeds,
        margin: f64,
        max_rounds: u64,
        control: &RunControl,
    ) -> (Self, Tally) {
        let estimator = Estimator::new(rules, level);
        let plan = estimator.plan(seeds, margin, max_rounds, control);
        let tally = run(&[seeds.job(rules, level, plan.rounds)], control).remove(0);
        (estimator.declare(&tally), tally)
    }
}
