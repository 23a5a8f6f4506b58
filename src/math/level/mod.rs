//! One level's tally as the figures that people ask for. Every report takes them from here.

mod feature;
mod parts;

pub use feature::FeatureFigures;
pub(crate) use parts::{
    Bucket, Depth, Firings, GemAndSize, Part, Quantile, Scatters, ShapeAndSize,
};
use serde::Serialize;

use self::parts::{TotalCost, firings, quantiles};
use super::declared::{DeclaredRtp, Estimator, ci95_of_pays};
use super::estimate::{Estimate, STAKE, cost, sd};
use super::exact::FirstDropMoments;
use super::tally::Tally;
use crate::game::rules::{Level, Pay, Rules, RulesHash};

/// What a level's simulated rounds paid.
///
/// Pays are in hundredths of the stake. Each `rtp`, and `sd`, is in units of what a round costs.
/// It serialises to one of the `results` of `gemfall simulate --json`, tables included.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LevelFigures {
    /// The game's name.
    pub name: String,
    /// The hash of its rules.
    pub rules_hash: RulesHash,
    /// The level's number, from 1.
    pub level: u8,
    /// The level's name, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level_name: Option<String>,
    /// The price of a round.
    pub cost: Pay,
    /// The rounds played.
    pub rounds: u64,
    /// What they paid together, free spins included.
    pub total_pay: u128,
    /// The rounds that paid anything.
    pub hits: u64,
    /// The steps of the paid spins.
    pub steps: u64,
    /// The swaps made, on a level with moves.
    pub moves: u64,
    /// The drills that cleared.
    pub drills: u64,
    /// The most that a round paid.
    pub max_pay: Pay,
    /// The lowest nonce of a round that paid so much.
    pub max_pay_nonce: u64,
    /// The RTP to quote.
    #[serde(flatten)]
    pub declared: DeclaredRtp,
    /// The plain mean of these rounds.
    pub rtp: f64,
    /// Its 95% interval. The upper end allows for prizes that these rounds missed.
    pub rtp_ci95: [f64; 2],
    /// The part of `rtp` from the paid spins' groups, multiplier gems included.
    pub paid_spin_rtp: f64,
    /// The part from the paid spins' scatters. The rest is the feature's.
    pub scatter_rtp: f64,
    /// The sample deviation of a round's pay.
    pub sd: f64,
    /// The share of rounds that paid anything.
    pub hit_rate: f64,
    /// Whether the run is too short for `sd` to be trusted.
    pub short_run: bool,
    /// The rounds that reached `max_win`.
    pub ended_by_max_win: u64,
    /// The rounds whose paid spin reached `max_steps`.
    pub ended_by_max_steps: u64,
    /// The rounds that had free spins left at `max_spins`.
    pub ended_by_max_spins: u64,
    /// The free spins, on a level that has a feature.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feature: Option<FeatureFigures>,
    /// What `max_win` took off.
    pub(crate) rtp_cut_by_cap: f64,
    /// These two are over whole rounds.
    pub(crate) quantiles: Vec<Quantile>,
    pub(crate) buckets: Vec<Part<Bucket>>,
    /// The rest are the paid spins', and count their pay before the cap.
    pub(crate) groups: Vec<Part<GemAndSize>>,
    pub(crate) shapes: Vec<Part<ShapeAndSize>>,
    pub(crate) depths: Vec<Part<Depth>>,
    pub(crate) scatters: Vec<Part<Scatters>>,
    pub(crate) multiplier_gems_rtp: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) effects: Vec<Firings>,
}

impl LevelFigures {
    pub(crate) fn new(rules: &Rules, level: &Level, tally: &Tally) -> Self {
        let (total, estimator) = (TotalCost::of(level, tally), Estimator::new(rules, level));
        let rtp = Estimate::rtp(tally).per(cost(level));
        let (max_pay, max_pay_nonce) = tally.best.unwrap_or_default();
        // A step of only a scatter has no group, so deeper steps may follow a gap.
        let deepest =
            tally.depths.iter().rposition(|share| share.count > 0).map_or(0, |last| last + 1);
        let depths = tally.depths[..deepest].iter().zip(1..).map(|(&share, depth)| {
            total.part(Depth { depth, rounds: tally.cascades[depth..].iter().sum() }, share)
        });
        let shapes = tally.seen_shapes();
        Self {
            name: rules.name().into(),
            rules_hash: rules.hash(),
            level: level.number(),
            level_name: level.name().map(String::from),
            cost: level.cost(),
            rounds: tally.rounds,
            total_pay: tally.moments.pay,
            hits: tally.hits(),
            steps: tally.steps,
            moves: tally.moves,
            drills: tally.drills,
            max_pay: Pay(max_pay),
            max_pay_nonce: max_pay_nonce.0,
            declared: estimator.declare(tally),
            rtp: rtp.value,
            rtp_ci95: ci95_of_pays(rules, level, tally, rtp),
            paid_spin_rtp: total.rtp(tally.paid_spin_pay()),
            scatter_rtp: total.rtp(tally.scatter_pay),
            sd: sd(tally) / cost(level),
            hit_rate: tally.hits() as f64 / tally.rounds as f64,
            short_run: is_short(tally, estimator.first_drop),
            ended_by_max_win: tally.ended_by_max_win,
            ended_by_max_steps: tally.ended_by_max_steps,
            ended_by_max_spins: tally.ended_by_max_spins,
            feature: FeatureFigures::new(rules, level, tally),
            rtp_cut_by_cap: total.rtp(tally.uncapped_pay().saturating_sub(tally.moments.pay)),
            quantiles: quantiles(&tally.pays, max_pay),
            buckets: total.buckets(&tally.buckets),
            groups: total.groups(tally.seen_groups()),
            shapes: shapes
                .map(|(shape, size, share)| total.part(ShapeAndSize { shape, size }, share))
                .collect(),
            depths: depths.collect(),
            scatters: total.seen(&tally.scatters, |scatters| Scatters { scatters }),
            multiplier_gems_rtp: total.rtp(tally.multiplier_gems.pay),
            effects: firings(&tally.firings, tally.rounds),
        }
    }

    /// The distance from `rtp` to the farther end of its interval.
    pub(crate) fn margin(&self) -> f64 {
        self.rtp_ci95[1] - self.rtp
    }

    /// The return of the paid spins' groups that `chosen` picks.
    pub(crate) fn rtp_of(&self, chosen: impl Fn(&GemAndSize) -> bool) -> f64 {
        self.groups.iter().filter(|part| chosen(&part.of)).fold(0.0, |sum, part| sum + part.rtp)
    }
}

/// A normal interval needs rounds in proportion to the square of the pays' skewness. A run that has
/// missed the big wins looks less skewed than it is, so the exact first drop counts too, or else a
/// win three times the biggest seen. `cargo bench --bench coverage` shows how the normal interval
/// fails in shorter runs.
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
