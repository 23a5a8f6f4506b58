//! The integer counts of a level's free spins.

use hdrhistogram::Histogram;

use super::share::{
    BUCKET_FLOORS, Share, WinCounts, add_each, bucket_of, pay_histogram, seen, shares, total_pay,
};
use crate::game::board::Gem;
use crate::game::rules::{Level, Rules};

/// What one round's free spins came to.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct FeatureOutcome {
    pub spins: u32,
    hits: u32,
    retriggers: u32,
    steps: u32,
    pay: u64,
}

impl FeatureOutcome {
    /// `pay` is cut to what the cap left.
    #[inline(always)]
    pub fn add_spin(&mut self, pay: u64, steps: u32, spins_won: u32) {
        self.spins += 1;
        self.hits += u32::from(pay > 0);
        self.retriggers += u32::from(spins_won > 0);
        self.steps += steps;
        self.pay += pay;
    }
}

/// A *trigger* is a round with a free spin, and its pay is that of its free spins under the cap.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct FeatureTally {
    pub triggers: u64,
    pub spins: u64,
    /// The free spins that paid, and those that won more spins.
    pub hits: u64,
    pub retriggers: u64,
    pub steps: u64,
    /// These five are of the triggers' pays.
    pub pay: u128,
    pub pay_squared: u128,
    pub best: u64,
    pub buckets: [Share; BUCKET_FLOORS.len()],
    pub pays: Histogram<u64>,
    /// Triggers by the number of free spins that they played.
    pub lengths: Vec<Share>,
    /// These five are as in a `Tally`, for the feature's gems and board.
    pub groups: Vec<Share>,
    pub sizes: usize,
    pub scatters: Vec<Share>,
    pub multiplier_gems: Share,
    pub firings: Vec<u64>,
}

impl FeatureTally {
    pub(super) fn new(rules: &Rules, feature: &Level) -> Self {
        let sizes = feature.grid().cell_count() + 1;
        Self {
            triggers: 0,
            spins: 0,
            hits: 0,
            retriggers: 0,
            steps: 0,
            pay: 0,
            pay_squared: 0,
            best: 0,
            buckets: Default::default(),
            pays: pay_histogram(rules),
            lengths: shares(rules.max_spins() + 1),
            groups: shares(feature.gems().len() * sizes),
            sizes,
            scatters: shares(sizes),
            multiplier_gems: Share::default(),
            firings: vec![0; feature.effects().len()],
        }
    }

    pub(super) fn counts(&mut self) -> WinCounts<'_> {
        WinCounts {
            sizes: self.sizes,
            groups: &mut self.groups,
            shapes: &mut [],
            depths: &mut [],
            scatters: &mut self.scatters,
            scatter_pay: None,
            multiplier_gems: &mut self.multiplier_gems,
            firings: &mut self.firings,
        }
    }

    pub(super) fn add(&mut self, outcome: &FeatureOutcome) {
        let &FeatureOutcome { spins, hits, retriggers, steps, pay } = outcome;
        self.triggers += 1;
        self.spins += u64::from(spins);
        self.hits += u64::from(hits);
        self.retriggers += u64::from(retriggers);
        self.steps += u64::from(steps);
        self.pay += u128::from(pay);
        self.pay_squared += u128::from(pay * pay);
        self.best = self.best.max(pay);
        self.buckets[bucket_of(pay)].add(1, pay);
        self.pays.saturating_record(pay);
        self.lengths[spins as usize].add(1, pay);
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.triggers += other.triggers;
        self.spins += other.spins;
        self.hits += other.hits;
        self.retriggers += other.retriggers;
        self.steps += other.steps;
        self.pay += other.pay;
        self.pay_squared += other.pay_squared;
        self.best = self.best.max(other.best);
        self.multiplier_gems += other.multiplier_gems;
        add_each(&mut self.buckets, &other.buckets);
        add_each(&mut self.lengths, &other.lengths);
        add_each(&mut self.groups, &other.groups);
        add_each(&mut self.firings, &other.firings);
        add_each(&mut self.scatters, &other.scatters);
        self.pays.add(&other.pays).expect("tallies of one level have the same bounds");
    }

    pub(super) fn uncapped_pay(&self) -> u128 {
        total_pay(&self.groups) + total_pay(&self.scatters) + self.multiplier_gems.pay
    }

    /// Each of the feature's gems and sizes that occurred.
    pub fn seen_groups(&self) -> impl Iterator<Item = (Gem, usize, Share)> {
        seen(&self.groups, self.sizes, Gem::from_index)
    }
}
