//! The RTP as the paid spins of plain rounds, plus their triggers times the mean of the feature played alone.

use super::{DeclaredRtp, Estimator, Parts, RtpMethod, largest_prize};
use crate::math::estimate::{Estimate, STAKE, Z95, cost};
use crate::math::feature_alone::{FeatureWins, Start, Wins, pay_before_feature, starts};
use crate::math::run::{RunControl, Seeds, WORK_A_SECOND, run};
use crate::math::tally::Tally;

/// Fewer features than this say little of their variance.
const PILOT_FEATURES: u64 = 20_000;
/// The least for a way of starting the feature that is seldom seen.
const LEAST_FEATURES: u64 = 2_000;

/// The two samples, in stakes.
struct Samples<'a> {
    tally: &'a Tally,
    features: Vec<(f64, Wins)>,
    largest: f64,
}

impl Samples<'_> {
    fn over_features(&self, of: impl Fn(f64, &Wins) -> f64) -> f64 {
        self.features.iter().map(|(share, wins)| of(*share, wins)).sum()
    }

    fn triggers(&self) -> f64 {
        self.over_features(|share, _| share)
    }

    fn mean(&self) -> f64 {
        let paid = (self.tally.moments.pay - self.tally.feature_pay()) as f64
            / self.tally.rounds as f64
            / STAKE;
        paid + self.over_features(|share, wins| share * wins.mean().value)
    }

    /// Of a round in which the feature always pays its mean.
    fn round_variance(&self) -> f64 {
        let without_feature = (pay_before_feature(self.tally, 1.0) / STAKE).powi(2);
        (without_feature + self.over_features(|share, wins| share * wins.mean().value.powi(2))
            - self.mean().powi(2))
        .max(0.0)
    }

    /// What one round and one feature add to the square of `margin`, in standard errors.
    fn loads(&self, margin: f64) -> [f64; 2] {
        let of_feature = self.over_features(|share, wins| {
            share * wins.mean().standard_error.powi(2) * wins.count as f64
        });
        [
            self.round_variance() + margin * self.largest,
            self.triggers() * (of_feature + margin * self.largest),
        ]
    }
}

impl Estimator<'_> {
    fn samples<'t>(
        &self,
        tally: &'t Tally,
        count: u64,
        wins: &mut FeatureWins,
        seeds: &Seeds,
        control: &RunControl,
    ) -> Option<Samples<'t>> {
        let starts = starts(self.rules, self.level, tally)?;
        let triggers: f64 = starts.iter().map(|(_, share)| share).sum();
        let sample = |(start, share): (Start, f64)| {
            let count = ((count as f64 * share / triggers) as u64).max(LEAST_FEATURES);
            (share, wins.at_least(count, self.rules, start, seeds, control))
        };
        let features = starts.into_iter().map(sample).collect();
        (!control.is_stopped()).then(|| Samples {
            tally,
            features,
            largest: largest_prize(self.rules, self.level, tally),
        })
    }

    /// The plain rounds for this method, if it reaches `margin` sooner than they alone would, and
    /// within the work of `max_rounds`.
    pub(super) fn rounds_by_feature(
        &self,
        margin: f64,
        max_rounds: u64,
        control: &RunControl,
    ) -> Option<u64> {
        let (seeds, margin) = (Seeds::named("pilot"), margin * cost(self.level));
        self.rules
            .feature_of(self.level)
            .filter(|_| !self.level.is_buy() && self.enumeration.is_none())?;
        let rounds =
            seeds.affordable_rounds(self.rules, self.level, WORK_A_SECOND / 8).min(max_rounds / 10);
        let tally = run(&[seeds.job(self.rules, self.level, rounds.max(1))], control).remove(0);
        let feature = tally.feature.as_ref().filter(|feature| feature.triggers >= 100)?;
        let boards_a_round = (tally.rounds + tally.steps + feature.spins + feature.steps) as f64
            / tally.rounds as f64;
        let rounds_a_feature =
            (feature.spins + feature.steps) as f64 / feature.triggers as f64 / boards_a_round;
        let count = PILOT_FEATURES.min((rounds as f64 / rounds_a_feature) as u64);
        let samples = self.samples(&tally, count, &mut FeatureWins::default(), &seeds, control)?;

        let ([round, feature], scale) = (samples.loads(margin), (Z95 / margin).powi(2));
        let root = round.sqrt() + (feature * rounds_a_feature).sqrt();
        let (work, plain_work) =
            (scale * root * root, scale * (round + feature / samples.triggers()));
        let bias = samples.over_features(|share, wins| share * wins.capped_share())
            * pay_before_feature(&tally, samples.triggers())
            / STAKE;
        (work < 0.9 * plain_work && work <= max_rounds as f64 && bias < margin / 20.0)
            .then(|| (scale * root * round.sqrt()) as u64)
    }

    /// Plays the feature alone until the RTP of `tally` has this margin, or as nearly as its rounds allow.
    pub fn by_feature(
        &self,
        tally: &Tally,
        margin: f64,
        wins: &mut FeatureWins,
        seeds: &Seeds,
        control: &RunControl,
    ) -> Option<DeclaredRtp> {
        let (cost, rounds, mut count) = (cost(self.level), tally.rounds as f64, PILOT_FEATURES);
        loop {
            let samples = self.samples(tally, count, wins, seeds, control)?;
            let of_features =
                samples.over_features(|share, wins| (share * wins.mean().standard_error).powi(2));
            let heaviest = samples
                .features
                .iter()
                .map(|(share, wins)| share / wins.count as f64)
                .fold(0.0, f64::max);
            let sampled = Estimate {
                value: samples.mean(),
                standard_error: (samples.round_variance() / rounds + of_features).sqrt(),
            };
            let parts = Parts {
                exact: 0.0,
                sampled: sampled.per(cost),
                samples: tally.rounds,
                largest_sample: samples.largest * (1.0 + rounds * heaviest) / cost,
                cap: self.rules.max_pay().0 as f64 / STAKE / cost,
            };
            let declared = DeclaredRtp::new(RtpMethod::PaidSpinAndFeature, parts);
            let ([round, feature], budget) =
                (samples.loads(margin * cost), (margin * cost / Z95).powi(2));
            let needed = (feature / (budget - round / rounds).max(budget / 10.0)) as u64;
            if declared.margin() <= margin || count > 2 * needed {
                return Some(declared);
            }
            count = needed.max(count + count / 16);
        }
    }
}
