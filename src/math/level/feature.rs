//! The figures of a level's free spins.

use serde::Serialize;

use super::parts::{
    Bucket, Firings, GemAndSize, Length, Part, Quantile, Scatters, TotalCost, firings, quantiles,
};
use crate::game::rules::{Level, Pay, Rules};
use crate::math::declared::ci95_of_pays;
use crate::math::estimate::{Estimate, STAKE, cost, wilson_interval};
use crate::math::tally::Tally;

/// What the free spins of a level's rounds did. Pays are in hundredths of the stake.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FeatureFigures {
    /// The feature's name.
    pub name: String,
    /// The rounds that had a free spin.
    pub triggers: u64,
    /// The free spins played.
    pub spins: u64,
    /// What they paid together.
    pub total_pay: u128,
    /// Their part of the level's `rtp`.
    pub rtp: f64,
    /// The 95% interval of that, whose upper end allows for prizes that these rounds missed.
    pub rtp_ci95: [f64; 2],
    /// The share of rounds that had a free spin.
    pub trigger_probability: f64,
    /// Wilson's 95% interval of that.
    pub trigger_probability_ci95: [f64; 2],
    /// The mean number of free spins in such a round, if there was one.
    pub spins_per_trigger: Option<f64>,
    /// What the free spins of such a round paid on average, in stakes.
    pub mean_win: Option<f64>,
    /// The most that one round's free spins paid.
    pub max_pay: Pay,
    /// The free spins that paid.
    pub hits: u64,
    /// The free spins that won more spins.
    pub retriggers: u64,
    /// These three tables have one entry for each trigger.
    pub(crate) quantiles: Vec<Quantile>,
    pub(crate) buckets: Vec<Part<Bucket>>,
    pub(crate) lengths: Vec<Part<Length>>,
    /// These count their pay before the cap, and number gems as the feature does.
    pub(crate) groups: Vec<Part<GemAndSize>>,
    pub(crate) scatters: Vec<Part<Scatters>>,
    pub(crate) multiplier_gems_rtp: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) effects: Vec<Firings>,
}

impl FeatureFigures {
    pub(super) fn new(rules: &Rules, level: &Level, tally: &Tally) -> Option<Self> {
        let (feature, counts) = (rules.feature_of(level)?, tally.feature.as_ref()?);
        let total = TotalCost::of(level, tally);
        let rtp = Estimate::free_spins(tally).per(cost(level));
        let trigger_probability = counts.triggers as f64 / tally.rounds as f64;
        let per_trigger = |sum: f64| (counts.triggers > 0).then(|| sum / counts.triggers as f64);
        Some(Self {
            name: feature.name().unwrap_or_default().into(),
            triggers: counts.triggers,
            spins: counts.spins,
            total_pay: counts.pay,
            rtp: rtp.value,
            rtp_ci95: ci95_of_pays(rules, level, tally, rtp),
            trigger_probability,
            trigger_probability_ci95: wilson_interval(trigger_probability, tally.rounds),
            spins_per_trigger: per_trigger(counts.spins as f64),
            mean_win: per_trigger(counts.pay as f64 / STAKE),
            max_pay: Pay(counts.best),
            hits: counts.hits,
            retriggers: counts.retriggers,
            quantiles: quantiles(&counts.pays, counts.best),
            buckets: total.buckets(&counts.buckets),
            lengths: total.seen(&counts.lengths, |spins| Length { spins }),
            groups: total.groups(counts.seen_groups()),
            scatters: total.seen(&counts.scatters, |scatters| Scatters { scatters }),
            multiplier_gems_rtp: total.rtp(counts.multiplier_gems.pay),
            effects: firings(&counts.firings, counts.spins),
        })
    }
}
