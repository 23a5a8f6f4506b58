//! One level's tally as the figures that people ask for.

use serde::Serialize;

use super::declared::{DeclaredRtp, Estimator, RtpMethod};
use super::estimate::{Estimate, STAKE, sd};
use super::exact::FirstDropMoments;
use crate::game::board::{Gem, Shape};
use crate::game::rules::{Level, Pay, Rules, RulesHash};
use crate::math::tally::{BUCKET_FLOORS, Share, Tally};

const QUANTILES: [f64; 8] = [0.5, 0.75, 0.9, 0.95, 0.99, 0.999, 0.9999, 0.999_999];

/// Pays are in hundredths of the stake, and each `rtp` is a fraction of all that was staked.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct LevelFigures {
    pub name: String,
    pub rules_hash: RulesHash,
    pub level: u8,
    pub rounds: u64,
    pub total_pay: u128,
    pub hits: u64,
    pub steps: u64,
    pub moves: u64,
    pub drills: u64,
    pub max_pay: Pay,
    pub max_pay_nonce: u64,
    #[serde(flatten)]
    pub declared: DeclaredRtp,
    /// The plain mean of the rounds.
    pub rtp: f64,
    pub rtp_ci95: [f64; 2],
    /// The estimate with the first drop at its exact value, where there is one.
    pub rtp_tighter: Option<f64>,
    pub rtp_tighter_ci95: Option<[f64; 2]>,
    pub sd: f64,
    pub hit_rate: f64,
    /// Whether the run is too short for its interval to be trusted.
    pub short_run: bool,
    pub ended_by_max_win: u64,
    pub ended_by_max_steps: u64,
    /// What `max_win` took off. Groups, shapes and depths count their pay before it.
    pub rtp_cut_by_cap: f64,
    pub quantiles: Vec<Quantile>,
    pub buckets: Vec<Part<Bucket>>,
    pub groups: Vec<Part<GemAndSize>>,
    pub shapes: Vec<Part<ShapeAndSize>>,
    pub depths: Vec<Part<Depth>>,
}

/// Some of the rounds or groups, and their part of the return.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Part<Of> {
    #[serde(flatten)]
    pub of: Of,
    pub count: u64,
    pub total_pay: u128,
    pub rtp: f64,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Quantile {
    pub quantile: f64,
    /// Exact up to 20.47 stakes, and within 0.1% above that.
    pub pay: Pay,
}

/// Rounds that pay at least `from` and less than `below`.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Bucket {
    pub from: Pay,
    pub below: Option<Pay>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct GemAndSize {
    pub gem: Gem,
    pub size: usize,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct ShapeAndSize {
    pub shape: Shape,
    pub size: usize,
}

/// The groups of the `depth`th paying step, and the rounds that got so far.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Depth {
    pub depth: usize,
    pub rounds: u64,
}

impl LevelFigures {
    pub fn new(rules: &Rules, level: &Level, tally: &Tally) -> Self {
        let (rtp, estimator) = (Estimate::rtp(tally), Estimator::new(rules, level));
        let (declared, exact) = (estimator.declare(tally), estimator.first_drop);
        let tighter = (declared.method != RtpMethod::Sampled)
            .then_some(Estimate { value: declared.rtp, standard_error: declared.standard_error });
        let (max_pay, max_pay_nonce) = tally.best.unwrap_or_default();
        let uncapped_pay: u128 = tally.depths.iter().map(|share| share.pay).sum();
        let seen_often = |quantile: &&f64| (1.0 - **quantile) * tally.rounds as f64 >= 0.999;
        let quantiles = QUANTILES.iter().filter(seen_often).map(|&quantile| {
            // The histogram gives the top of a bucket, which can lie above every pay seen.
            Quantile { quantile, pay: Pay(tally.pays.value_at_quantile(quantile).min(max_pay)) }
        });
        let buckets = tally.buckets.iter().enumerate().map(|(index, &share)| {
            let below = BUCKET_FLOORS.get(index + 1).copied().map(Pay);
            part(tally, Bucket { from: Pay(BUCKET_FLOORS[index]), below }, share)
        });
        let reached = tally.depths.iter().zip(1..).take_while(|(share, _)| share.count > 0);
        let depths = reached.map(|(&share, depth)| {
            part(tally, Depth { depth, rounds: tally.cascades[depth..].iter().sum() }, share)
        });
        Self {
            name: rules.name().into(),
            rules_hash: rules.hash(),
            level: level.number(),
            rounds: tally.rounds,
            total_pay: tally.moments.pay,
            hits: tally.hits(),
            steps: tally.steps,
            moves: tally.moves,
            drills: tally.drills,
            max_pay: Pay(max_pay),
            max_pay_nonce: max_pay_nonce.0,
            declared,
            rtp: rtp.value,
            rtp_ci95: rtp.ci95(),
            rtp_tighter: tighter.map(|estimate| estimate.value),
            rtp_tighter_ci95: tighter.map(Estimate::ci95),
            sd: sd(tally),
            hit_rate: tally.hits() as f64 / tally.rounds as f64,
            short_run: is_short(tally, exact),
            ended_by_max_win: tally.ended_by_max_win,
            ended_by_max_steps: tally.ended_by_max_steps,
            rtp_cut_by_cap: uncapped_pay.saturating_sub(tally.moments.pay) as f64
                / tally.rounds as f64
                / STAKE,
            quantiles: quantiles.collect(),
            buckets: buckets.collect(),
            groups: tally
                .seen_groups()
                .map(|(gem, size, share)| part(tally, GemAndSize { gem, size }, share))
                .collect(),
            shapes: tally
                .seen_shapes()
                .map(|(shape, size, share)| part(tally, ShapeAndSize { shape, size }, share))
                .collect(),
            depths: depths.collect(),
        }
    }

    pub fn margin(&self) -> f64 {
        self.rtp_ci95[1] - self.rtp
    }

    /// The return of the groups that `chosen` picks.
    pub fn rtp_of(&self, chosen: impl Fn(&GemAndSize) -> bool) -> f64 {
        self.groups.iter().filter(|part| chosen(&part.of)).fold(0.0, |sum, part| sum + part.rtp)
    }
}

fn part<Of>(tally: &Tally, of: Of, share: Share) -> Part<Of> {
    Part {
        of,
        count: share.count,
        total_pay: share.pay,
        rtp: share.pay as f64 / tally.rounds as f64 / STAKE,
    }
}

/// A normal interval needs rounds in proportion to the square of the pays' skewness. A run that has
/// missed the big wins looks less skewed than it is, so the exact first drop counts too, or else a
/// win three times the biggest seen. `docs/statistics.md` has the coverage behind the factor.
fn is_short(tally: &Tally, exact: Option<FirstDropMoments>) -> bool {
    const LEAST_HITS: u64 = 1000;
    const ROUNDS_A_SQUARED_SKEWNESS: f64 = 40.0;
    let (rounds, mean) = (tally.rounds as f64, Estimate::rtp(tally).value);
    let cube = |pay: u64| (pay as f64 / STAKE - mean).powi(3) / rounds;
    let seen: f64 = tally
        .pays
        .iter_recorded()
        .map(|bin| cube(bin.value_iterated_to()) * bin.count_at_value() as f64)
        .sum();
    let unseen = cube((3 * tally.pays.max()).min(tally.pays.high()));
    let third_moment = exact.map_or(seen + unseen, |exact| {
        seen.max(exact.cubes - 3.0 * mean * sd(tally).powi(2) - mean.powi(3))
    });
    tally.hits() < LEAST_HITS
        || (sd(tally) > 0.0
            && rounds < ROUNDS_A_SQUARED_SKEWNESS * (third_moment / sd(tally).powi(3)).powi(2))
}
