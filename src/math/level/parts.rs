//! The tables that split a return: by win, by prize, by shape and by depth of cascade.

use hdrhistogram::Histogram;
use serde::Serialize;

use crate::game::board::{Gem, Shape};
use crate::game::rules::{Level, Pay};
use crate::math::tally::{BUCKET_FLOORS, Share, Tally};

const QUANTILES: [f64; 8] = [0.5, 0.75, 0.9, 0.95, 0.99, 0.999, 0.9999, 0.999_999];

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

/// Wins of at least `from` and less than `below`.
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

/// Wins of this many scatters.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Scatters {
    pub scatters: usize,
}

/// Features of this many free spins.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Length {
    pub spins: usize,
}

/// How often an effect, numbered from 1, picked cells.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Firings {
    pub effect: usize,
    pub count: u64,
    pub per_spin: f64,
}

pub(super) fn firings(counts: &[u64], spins: u64) -> Vec<Firings> {
    let firings =
        |(&count, effect)| Firings { effect, count, per_spin: count as f64 / spins.max(1) as f64 };
    counts.iter().zip(1..).map(firings).collect()
}

/// What a tally's rounds cost together, in hundredths of the stake.
#[derive(Clone, Copy)]
pub(super) struct TotalCost(f64);

impl TotalCost {
    pub fn of(level: &Level, tally: &Tally) -> Self {
        Self(tally.rounds as f64 * level.cost().0 as f64)
    }

    pub fn rtp(self, pay: u128) -> f64 {
        pay as f64 / self.0
    }

    pub fn part<Of>(self, of: Of, share: Share) -> Part<Of> {
        Part { of, count: share.count, total_pay: share.pay, rtp: self.rtp(share.pay) }
    }

    /// A part for each entry that occurred, named by its index.
    pub fn seen<Of>(self, shares: &[Share], name: impl Fn(usize) -> Of) -> Vec<Part<Of>> {
        let seen = shares.iter().enumerate().filter(|(_, share)| share.count > 0);
        seen.map(|(index, &share)| self.part(name(index), share)).collect()
    }

    pub fn groups(self, seen: impl Iterator<Item = (Gem, usize, Share)>) -> Vec<Part<GemAndSize>> {
        seen.map(|(gem, size, share)| self.part(GemAndSize { gem, size }, share)).collect()
    }

    pub fn buckets(self, shares: &[Share; BUCKET_FLOORS.len()]) -> Vec<Part<Bucket>> {
        let bucket = |(index, &share): (usize, &Share)| {
            let below = BUCKET_FLOORS.get(index + 1).copied().map(Pay);
            self.part(Bucket { from: Pay(BUCKET_FLOORS[index]), below }, share)
        };
        shares.iter().enumerate().map(bucket).collect()
    }
}

/// The usual quantiles, as far as there are pays enough to have one above them.
pub(super) fn quantiles(pays: &Histogram<u64>, max_pay: u64) -> Vec<Quantile> {
    let is_seen = |quantile: &f64| (1.0 - quantile) * pays.len() as f64 >= 0.999;
    // The histogram gives the top of a bin, which can lie above every pay seen.
    let at =
        |quantile| Quantile { quantile, pay: Pay(pays.value_at_quantile(quantile).min(max_pay)) };
    QUANTILES.into_iter().filter(is_seen).map(at).collect()
}
