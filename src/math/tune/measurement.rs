//! The figures of proposed rules, and how certain they are.

use std::rc::Rc;

use serde::Serialize;

use super::target::{
    Band, CAP, FIRST_SHARE, HIT_RATE, PerFigure, RTP, SD, TRIGGER_RATE, Target, longest, shown,
};
use crate::game::rules::Level;
use crate::math::declared::{DeclaredRtp, RtpMethod};
use crate::math::estimate::{STAKE, cost, sd};
use crate::math::exact::StripOdds;
use crate::math::tally::Tally;

pub(super) const LEAST_ROUNDS: u64 = 20_000;

#[derive(Clone)]
pub(super) struct Measurement {
    pub figures: PerFigure,
    pub rtp_ci95: [f64; 2],
    /// For each tuned level, its share of the rounds and its sample.
    pub samples: Vec<(f64, Rc<Sample>)>,
    pub bonus_rtp: f64,
    /// That of the feature buy, where one is tuned along with the level.
    pub buy: Option<Box<Measurement>>,
    target: Target,
    /// What one round adds to the variance of the least certain figure, on the tolerance's scale.
    variance: f64,
    /// The standard error of that figure.
    pub error: f64,
    client_seed: String,
}

/// A game's figures under the default server seed. The RTP is the declared one, plus any bonus.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Measured {
    pub rtp: f64,
    pub rtp_ci95: [f64; 2],
    /// The bonus's part of `rtp`.
    pub bonus_rtp: f64,
    pub sd: f64,
    pub hit_rate: f64,
    /// The share of rounds with a free spin.
    pub trigger_rate: f64,
    /// The share of rounds that reach the cap, if that has a target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cap_rate: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shares: Vec<Band>,
    /// The figures that have targets, in words.
    #[serde(skip)]
    pub in_words: String,
    pub rounds: u64,
    pub client_seed: String,
}

pub(super) struct Sample {
    pub level: Level,
    pub feature: Option<Level>,
    pub tally: Tally,
    pub rtp: DeclaredRtp,
    /// From every stop, where there are too many for each measurement to play.
    pub exact: Option<StripOdds>,
    pub cap_rate: f64,
}

impl Sample {
    /// Whether even a short run of this level has an exact RTP.
    pub fn is_computed(&self) -> bool {
        self.rtp.method == RtpMethod::Exact && self.exact.is_none()
    }

    /// The share of the rounds' pay that lies in a band.
    fn share_of(&self, band: Band) -> f64 {
        let pays = &self.tally.pays;
        let bins = pays.iter_recorded().map(|bin| (bin.value_iterated_to(), bin.count_at_value()));
        let within = bins.filter(|&(top, _)| band.holds(top as f64 / STAKE));
        within.map(|(top, count)| pays.median_equivalent(top) as f64 * count as f64).sum::<f64>()
            / (self.tally.moments.pay as f64).max(1.0)
    }
}

impl Measurement {
    /// The rounds at which no figure's standard error is over `error`, on the tolerance's scale.
    pub fn rounds_for(&self, error: f64) -> u64 {
        ((self.variance / (error * error)) as u64).clamp(LEAST_ROUNDS, 1 << 40)
    }

    pub fn rounds(&self) -> u64 {
        self.samples.iter().map(|(_, sample)| sample.tally.rounds).min().unwrap_or(0)
    }

    /// The longer side of the RTP's interval.
    pub fn margin(&self) -> f64 {
        longest(&self.rtp_ci95.map(|end| end - self.figures[RTP]))
    }

    pub fn measured(&self) -> Measured {
        let ([rtp, hit_rate, sd, trigger_rate, cap_rate, ..], target) = (self.figures, self.target);
        let shares = target.shares.iter().flatten().zip(&self.figures[FIRST_SHARE..]);
        let in_words = Target { has_buy: false, ..target }.list(|figure| {
            match (figure, self.rtp_ci95.map(|end| 100.0 * end)) {
                (RTP, [low, high]) if low == high => format!("of exactly {low:.4}%"),
                (RTP, [low, high]) => format!("of {} ({low:.2} to {high:.2})", shown(RTP, rtp)),
                _ => format!("of {}", shown(figure, self.figures[figure])),
            }
        });
        Measured {
            cap_rate: target.cap_rate.map(|_| cap_rate),
            shares: shares.map(|(&band, &share)| Band { share, ..band }).collect(),
            in_words,
            rtp,
            rtp_ci95: self.rtp_ci95,
            bonus_rtp: self.bonus_rtp,
            sd,
            hit_rate,
            trigger_rate,
            rounds: self.rounds(),
            client_seed: self.client_seed.clone(),
        }
    }
}

/// The figures of some levels together, each with its share of the rounds.
pub(super) fn combine(
    target: Target,
    samples: Vec<(f64, Rc<Sample>)>,
    bonus_rtp: f64,
    client_seed: String,
) -> Measurement {
    let mean = |of: &dyn Fn(&Sample) -> f64| {
        samples.iter().map(|(share, sample)| share * of(sample)).sum::<f64>()
    };
    let independent = |of: &dyn Fn(&Sample) -> f64| {
        samples.iter().fold(0.0, |sum, (share, sample)| f64::hypot(sum, share * of(sample)))
    };
    let exact_or = |sample: &Sample, exact: fn(&StripOdds) -> Option<f64>, sampled: f64| {
        sample.exact.as_ref().and_then(exact).unwrap_or(sampled)
    };
    let rate = |count: fn(&Tally) -> u64, exact| {
        mean(&|sample| {
            exact_or(sample, exact, count(&sample.tally) as f64 / sample.tally.rounds as f64)
        })
    };
    let sd_in_costs = |sample: &Sample| {
        exact_or(sample, |odds| odds.whole_sd, sd(&sample.tally) / cost(&sample.level))
    };
    let rtp = bonus_rtp + mean(&|sample| sample.rtp.rtp);
    let side = |end: usize| independent(&|sample| sample.rtp.ci95[end] - sample.rtp.rtp);
    // A hit rate's variance is at most a quarter. The SD and the trigger rate have a wider tolerance.
    let other_variances = longest(&[
        target.hit_rate.map_or(0.0, |_| 0.25),
        target.sd.map_or(0.0, |_| independent(&sd_in_costs).powi(2)),
        target.trigger_rate.map_or(0.0, |rate| 0.02 / rate),
        // A share has twice the tolerance, and the band with the big wins has most of the variance.
        target.shares[0].map_or(0.0, |_| independent(&sd_in_costs).powi(2) / 4.0),
    ]);
    let error = independent(&|sample| sample.rtp.standard_error);
    let rounds = samples.iter().map(|(_, sample)| sample.tally.rounds).min().unwrap_or(1) as f64;
    // A sample that has seen few wins understates its variance.
    let least_variance = match (
        samples.iter().all(|(_, sample)| sample.is_computed()),
        samples[0].1.exact.is_some(),
    ) {
        (true, _) => 0.0,
        // Changes to these strips are still compared on sampled rounds.
        (_, true) => independent(&sd_in_costs).powi(2),
        (_, false) => 0.25,
    };
    let mut figures = PerFigure::default();
    figures[RTP] = rtp;
    figures[HIT_RATE] = rate(Tally::hits, |odds| odds.whole_hit_rate);
    figures[SD] = mean(&|sample| sd_in_costs(sample).powi(2)).sqrt();
    figures[TRIGGER_RATE] = rate(
        |tally| tally.feature.as_ref().map_or(0, |feature| feature.triggers),
        |odds| Some(odds.paid_spin.trigger_probability),
    );
    figures[CAP] = mean(&|sample| sample.cap_rate);
    for (&band, figure) in target.shares.iter().flatten().zip(&mut figures[FIRST_SHARE..]) {
        *figure = mean(&|sample| sample.share_of(band));
    }
    Measurement {
        figures,
        buy: None,
        target,
        rtp_ci95: [rtp - side(0), rtp + side(1)],
        bonus_rtp,
        variance: longest(&[error * error * rounds, other_variances, least_variance]),
        error: error.max((other_variances / rounds).sqrt()),
        samples,
        client_seed,
    }
}
