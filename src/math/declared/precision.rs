//! Reaching a declared RTP whose interval has a given width, by the cheapest method.

use super::{DeclaredRtp, Estimator, Parts, RtpMethod};
use crate::game::rules::{Level, Rules};
use crate::input::limits::MAX_TALLY_ROUNDS;
use crate::math::estimate::{STAKE, Z95, cost};
use crate::math::feature_alone::FeatureWins;
use crate::math::rare::PaySampler;
use crate::math::run::{RunControl, Seeds, run};
use crate::math::tally::Tally;

/// A pilot's variance rests on a few big wins, and is more often too low than too high.
const HEADROOM: f64 = 1.2;
const FIRST_PILOT_ROUNDS: u64 = 10_000;
const LONGEST_PILOT_ROUNDS: u64 = 100_000_000;
/// Below this many plain rounds, no other method repays the cost of setting it up.
const LEAST_ROUNDS_TO_REFINE: u64 = 4_000_000;
/// Where another method gives the RTP, a plain run of at least this length gives the other figures.
const LEAST_PLAIN_ROUNDS: u64 = 100_000;

/// How a margin is reached.
pub(crate) struct Plan {
    /// The plain rounds still to play.
    pub rounds: u64,
    /// The RTP, if a cheaper method than those rounds has found it already.
    pub refined: Option<DeclaredRtp>,
    /// Whether `Estimator::by_feature` must follow those rounds.
    pub needs_features: bool,
}

/// The samples at which the upper end of `Estimate::bounds` is `margin` above the mean.
fn samples_for(margin: f64, variance: f64, largest_sample: f64) -> f64 {
    (Z95 / margin).powi(2) * (variance + margin * largest_sample)
}

impl Parts {
    fn variance(&self) -> f64 {
        self.sampled.standard_error.powi(2) * self.samples as f64
    }
}

impl Estimator<'_> {
    /// A plain run's length comes from a pilot on other seeds. Stopping when a run's own interval is
    /// narrow enough would stop most often just when it has missed the big wins.
    pub fn plan(&self, seeds: &Seeds, margin: f64, max_rounds: u64, control: &RunControl) -> Plan {
        let pilot_seeds = Seeds::named("pilot").with_policy(seeds.policy);
        let (mut pilot, mut may_refine) = (FIRST_PILOT_ROUNDS.min(max_rounds), true);
        loop {
            let tally = run(&[pilot_seeds.job(self.rules, self.level, pilot)], control).remove(0);
            let declared = self.declare(&tally);
            if declared.method == RtpMethod::Exact {
                return Plan {
                    rounds: LEAST_PLAIN_ROUNDS.min(max_rounds),
                    refined: Some(declared),
                    needs_features: false,
                };
            }
            let parts = declared.parts;
            let needed = samples_for(margin, HEADROOM * parts.variance(), parts.largest_sample);
            let needed = (needed as u64).min(max_rounds);
            if may_refine && needed >= LEAST_ROUNDS_TO_REFINE {
                may_refine = false;
                if let Some(refined) = self.refine(&declared, seeds, margin, max_rounds, control) {
                    let rounds = (needed / 100).clamp(LEAST_PLAIN_ROUNDS, LONGEST_PILOT_ROUNDS);
                    return Plan { rounds, refined: Some(refined), needs_features: false };
                }
                if let Some(rounds) = self.rounds_by_feature(margin, max_rounds, control) {
                    return Plan { rounds, refined: None, needs_features: true };
                }
            }
            let fitting = (needed / 5).clamp(needed.min(5_000_000), LONGEST_PILOT_ROUNDS);
            if pilot >= fitting || control.is_stopped() {
                return Plan { rounds: needed.max(pilot), refined: None, needs_features: false };
            }
            pilot = (2 * fitting).min(30 * pilot).min(LONGEST_PILOT_ROUNDS).min(max_rounds);
        }
    }

    /// Aims for `margin` without plain rounds, within the work of `max_rounds` of them. `None` if
    /// they would be quicker, or if no method could finish. `plain` is what some of them gave.
    pub fn refine(
        &self,
        plain: &DeclaredRtp,
        seeds: &Seeds,
        margin: f64,
        max_rounds: u64,
        control: &RunControl,
    ) -> Option<DeclaredRtp> {
        let (plain, cost) = (plain.parts, cost(self.level));
        let plain_rounds =
            |variance| samples_for(margin, HEADROOM * variance, plain.largest_sample);
        let affordable = plain_rounds(plain.variance()).min(max_rounds as f64);
        if let Some(enumeration) = &self.enumeration {
            let is_quicker = enumeration.count() as f64 <= affordable;
            return is_quicker
                .then(|| enumeration.run(control)?.whole_rtp)?
                .map(DeclaredRtp::exact);
        }
        if affordable > MAX_TALLY_ROUNDS as f64 {
            return None;
        }

        let mut sampler =
            PaySampler::new(self.rules, self.level, seeds, self.first_drop.is_some())?;
        let training_steps = (affordable / 20.0 / sampler.rounds_a_step()).clamp(1e5, 2e6);
        sampler.train(training_steps as u64, control);
        let (method, exact) = match self.first_drop {
            Some(first) => (RtpMethod::ExactFirstDropAndImportanceSampling, first.rtp / cost),
            None => (RtpMethod::ImportanceSampling, 0.0),
        };
        let (mut more, mut is_first_look) = (training_steps / 2.0 / sampler.steps_a_tree(), true);
        loop {
            let sample = sampler.sample_more(more as u64, control);
            let parts = Parts {
                exact,
                sampled: sample.mean.per(cost),
                samples: sample.trees,
                largest_sample: sample.largest / cost,
                cap: self.rules.max_pay().0 as f64 / STAKE / cost,
            };
            let rounds_a_tree = sampler.rounds_a_step() * sampler.steps_a_tree();
            let needed = samples_for(margin, parts.variance(), parts.largest_sample);
            // The trees have seen far more big prizes than the pilot, so they know its variance better.
            let is_slower =
                needed * rounds_a_tree > plain_rounds(sample.plain_variance / cost / cost);
            if control.is_stopped() || (is_first_look && is_slower) {
                return None;
            }
            // A tree's weight is far less skewed than a round's pay, so its own interval may stop the run.
            let (trees, goal) =
                (sample.trees as f64, needed.min(max_rounds as f64 / rounds_a_tree));
            if trees >= goal {
                return Some(DeclaredRtp::new(method, parts));
            }
            (more, is_first_look) = ((goal - trees).clamp(trees / 30.0, trees), false);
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
        let by_feature = || {
            let mut wins = FeatureWins::default();
            wins.add_rounds(rules, level, &tally);
            estimator.by_feature(&tally, margin, &mut wins, seeds, control)
        };
        let refined = if plan.needs_features { by_feature() } else { plan.refined };
        (estimator.declare(&tally).or_narrower(refined), tally)
    }
}
