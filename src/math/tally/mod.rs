//! The integer counts of many rounds of one level. Merging is exact, so neither the engine nor the
//! way in which a run was split can change them.

mod feature;
mod round;
mod share;

use std::cmp::Reverse;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

pub(crate) use self::feature::{FeatureOutcome, FeatureTally};
pub(crate) use self::round::AlreadyCounted;
pub(crate) use self::share::{BUCKET_FLOORS, Share, WinCounts};
use self::share::{add_each, bucket_of, pay_histogram, seen, shares, total_pay};
use crate::game::board::{Gem, Shape};
use crate::game::outcome::Ending;
use crate::game::rules::{Level, Rules};

/// The sums from which the variance of pay, with and without the first drop, follows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Moments {
    pub pay: u128,
    pub pay_squared: u128,
    /// The pay of the paid spin's first paying step, up to the cap.
    pub first: u128,
    pub first_squared: u128,
    pub first_times_pay: u128,
}

/// What a tally keeps of a round, apart from its wins and its free spins.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Outcome {
    pub nonce: u64,
    /// The whole round's. The pays and steps below are the paid spin's.
    pub pay: u64,
    pub first_pay: u64,
    pub steps: usize,
    pub paying_steps: usize,
    pub drills: u32,
    pub ended: Ending,
}

/// Sums over a few rounds, which stay in registers. They hold one round of any pay, or 2^16 that
/// each pay less than `PAY_LIMIT`.
#[derive(Default)]
pub(crate) struct RoundSums {
    steps: u64,
    drills: u64,
    first: u64,
    first_squared: u64,
    first_times_pay: u64,
}

impl RoundSums {
    pub const PAY_LIMIT: u64 = 1 << 24;
}

/// Counts of pay are over whole rounds. Counts of steps, groups and scatters are the paid spin's,
/// and `feature` has those of the free spins.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Tally {
    pub rounds: u64,
    pub steps: u64,
    pub moves: u64,
    pub drills: u64,
    pub moments: Moments,
    /// The greatest pay, and the lowest nonce that has it.
    pub best: Option<(u64, Reverse<u64>)>,
    pub ended_by_max_win: u64,
    pub ended_by_max_steps: u64,
    pub ended_by_max_spins: u64,
    /// Groups of paying gems by gem, then by size. Their pay is before the cap.
    pub groups: Vec<Share>,
    /// The same groups by shape, then by size.
    pub shapes: Vec<Share>,
    /// The same groups by the number of paying steps before them.
    pub depths: Vec<Share>,
    /// Wins of a pay or of spins, by the number of scatters. Their pay is before the cap.
    pub scatters: Vec<Share>,
    /// What those wins added under the cap. A clearing scatter counts after its step's other groups.
    pub scatter_pay: u128,
    /// The spins that multiplier gems multiplied, and what that added before the cap.
    pub multiplier_gems: Share,
    /// For each effect, the moments at which it picked a cell.
    pub firings: Vec<u64>,
    /// Rounds by their number of paying steps; with moves, that of their longest cascade.
    pub cascades: Vec<u64>,
    /// Rounds by their drills. The last entry, at the game's total bricks, holds any with more.
    pub by_drills: Vec<Share>,
    /// Rounds by `BUCKET_FLOORS`.
    pub buckets: [Share; BUCKET_FLOORS.len()],
    /// Rounds by pay, to three figures. Only quantiles and plots read it.
    pub pays: Histogram<u64>,
    /// The entries of `groups` for each gem, and of `shapes` for each shape.
    pub sizes: usize,
    /// Present exactly if the level has a feature.
    pub feature: Option<FeatureTally>,
}

impl Tally {
    pub fn new(rules: &Rules, level: &Level) -> Self {
        let sizes = level.grid().cell_count() + 1;
        Self {
            rounds: 0,
            steps: 0,
            moves: 0,
            drills: 0,
            moments: Moments::default(),
            best: None,
            ended_by_max_win: 0,
            ended_by_max_steps: 0,
            ended_by_max_spins: 0,
            groups: shares(level.gems().len() * sizes),
            shapes: shares(Shape::ALL.len() * sizes),
            depths: shares(rules.max_steps()),
            scatters: shares(sizes),
            scatter_pay: 0,
            multiplier_gems: Share::default(),
            firings: vec![0; level.effects().len()],
            cascades: vec![0; rules.max_steps() + 1],
            by_drills: shares(rules.total_bricks().unwrap_or(0) as usize + 1),
            buckets: Default::default(),
            pays: pay_histogram(rules),
            sizes,
            feature: rules.feature_of(level).map(|feature| FeatureTally::new(rules, feature)),
        }
    }

    /// Where the wins of paid spins are counted.
    #[inline(always)]
    pub fn paid_spin_counts(&mut self) -> WinCounts<'_> {
        WinCounts {
            sizes: self.sizes,
            groups: &mut self.groups,
            shapes: &mut self.shapes,
            depths: &mut self.depths,
            scatters: &mut self.scatters,
            scatter_pay: Some(&mut self.scatter_pay),
            multiplier_gems: &mut self.multiplier_gems,
            firings: &mut self.firings,
        }
    }

    /// Where the wins of free spins are counted.
    pub fn free_spin_counts(&mut self) -> WinCounts<'_> {
        self.feature.as_mut().expect("only a level with a feature has free spins").counts()
    }

    pub fn add_outcome(&mut self, outcome: &Outcome) {
        self.add_pays(outcome.pay, 1);
        self.add_all_but_pay(outcome);
    }

    /// The part of adding `count` rounds that depends on their pay alone.
    pub fn add_pays(&mut self, pay: u64, count: u64) {
        self.rounds += count;
        self.moments.pay += u128::from(pay) * u128::from(count);
        self.moments.pay_squared += u128::from(pay * pay) * u128::from(count);
        self.buckets[bucket_of(pay)].add(count, pay);
        self.pays.saturating_record_n(pay, count);
    }

    /// The part of adding a round that `add_pays` leaves.
    #[inline(always)]
    pub fn add_all_but_pay(&mut self, outcome: &Outcome) {
        let mut sums = RoundSums::default();
        self.add_ordinary(outcome, &mut sums);
        self.add_sums(sums);
        self.offer_as_best(outcome.pay, outcome.nonce);
        match outcome.ended {
            Ending::MaxWin => self.ended_by_max_win += 1,
            Ending::MaxSteps => self.ended_by_max_steps += 1,
            Ending::MaxSpins => self.ended_by_max_spins += 1,
            Ending::Settled | Ending::OutOfMoves | Ending::NoLegalMove => {}
        }
    }

    /// The same for a round that settled and is not the best. `add_sums` completes it.
    #[inline(always)]
    pub fn add_ordinary(&mut self, outcome: &Outcome, sums: &mut RoundSums) {
        let &Outcome { pay, first_pay, steps, paying_steps, drills, .. } = outcome;
        self.cascades[paying_steps] += 1;
        let most_drills = self.by_drills.len() - 1;
        self.by_drills[most_drills.min(drills as usize)].add(1, pay);
        sums.steps += steps as u64;
        sums.drills += u64::from(drills);
        sums.first += first_pay;
        sums.first_squared += first_pay * first_pay;
        sums.first_times_pay += first_pay * pay;
    }

    #[inline(always)]
    pub fn add_sums(&mut self, sums: RoundSums) {
        self.steps += sums.steps;
        self.drills += sums.drills;
        self.moments.first += u128::from(sums.first);
        self.moments.first_squared += u128::from(sums.first_squared);
        self.moments.first_times_pay += u128::from(sums.first_times_pay);
    }

    /// Adds rounds in which nothing cleared and nothing was won, without offering them as the best.
    pub fn add_blank_rounds(&mut self, count: u64) {
        if count > 0 {
            self.add_pays(0, count);
            self.cascades[0] += count;
            self.by_drills[0].count += count;
        }
    }

    #[inline(always)]
    pub fn offer_as_best(&mut self, pay: u64, nonce: u64) {
        if self.best.is_none_or(|(best, _)| pay >= best) {
            self.best = self.best.max(Some((pay, Reverse(nonce))));
        }
    }

    /// Adds what a round's free spins came to, if it had any.
    pub fn add_feature(&mut self, outcome: &FeatureOutcome) {
        if let Some(feature) = self.feature.as_mut().filter(|_| outcome.spins > 0) {
            feature.add(outcome);
        }
    }

    /// Adds other rounds of the same level.
    pub fn merge(&mut self, other: &Self) {
        self.rounds += other.rounds;
        self.steps += other.steps;
        self.moves += other.moves;
        self.drills += other.drills;
        self.moments.pay += other.moments.pay;
        self.moments.pay_squared += other.moments.pay_squared;
        self.moments.first += other.moments.first;
        self.moments.first_squared += other.moments.first_squared;
        self.moments.first_times_pay += other.moments.first_times_pay;
        self.best = self.best.max(other.best);
        self.ended_by_max_win += other.ended_by_max_win;
        self.ended_by_max_steps += other.ended_by_max_steps;
        self.ended_by_max_spins += other.ended_by_max_spins;
        self.scatter_pay += other.scatter_pay;
        self.multiplier_gems += other.multiplier_gems;
        add_each(&mut self.groups, &other.groups);
        add_each(&mut self.firings, &other.firings);
        add_each(&mut self.shapes, &other.shapes);
        add_each(&mut self.depths, &other.depths);
        add_each(&mut self.scatters, &other.scatters);
        add_each(&mut self.cascades, &other.cascades);
        add_each(&mut self.by_drills, &other.by_drills);
        add_each(&mut self.buckets, &other.buckets);
        self.pays.add(&other.pays).expect("tallies of one level have the same bounds");
        if let (Some(feature), Some(other)) = (&mut self.feature, &other.feature) {
            feature.merge(other);
        }
    }

    /// The rounds that paid anything.
    pub fn hits(&self) -> u64 {
        self.rounds - self.buckets[0].count
    }

    /// What the free spins paid.
    pub fn feature_pay(&self) -> u128 {
        self.feature.as_ref().map_or(0, |feature| feature.pay)
    }

    /// What the paid spins paid without their scatters. With `scatter_pay` and `feature_pay`, it
    /// adds up to the rounds' pay.
    pub fn paid_spin_pay(&self) -> u128 {
        self.moments.pay - self.scatter_pay - self.feature_pay()
    }

    /// What all groups, scatters and multiplier gems came to before the cap cut the rounds' pay.
    pub fn uncapped_pay(&self) -> u128 {
        let paid = total_pay(&self.groups) + total_pay(&self.scatters) + self.multiplier_gems.pay;
        paid + self.feature.as_ref().map_or(0, FeatureTally::uncapped_pay)
    }

    /// Each gem and size that occurred.
    pub fn seen_groups(&self) -> impl Iterator<Item = (Gem, usize, Share)> {
        seen(&self.groups, self.sizes, Gem::from_index)
    }

    /// Each shape and size that occurred.
    pub fn seen_shapes(&self) -> impl Iterator<Item = (Shape, usize, Share)> {
        seen(&self.shapes, self.sizes, |index| Shape::ALL[index])
    }
}
