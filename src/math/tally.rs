//! The integer counts of many rounds of one level. Merging is exact, so neither the engine nor the
//! way in which a run was split can change them.

use std::cmp::Reverse;
use std::ops::AddAssign;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

use crate::game::board::{Gem, Shape};
use crate::game::round::{Ending, Round};
use crate::game::rules::{Level, Pay, Rules};

/// The least pay of each win bucket, in hundredths of the stake.
pub(crate) const BUCKET_FLOORS: [u64; 13] =
    [0, 1, 100, 200, 500, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000, 100_000, 1_000_000];

/// How often something happened, and what those occasions paid together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Share {
    pub count: u64,
    pub pay: u128,
}

/// The sums from which the variance of pay, with and without the first drop, follows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Moments {
    pub pay: u128,
    pub pay_squared: u128,
    /// The pay of the first paying step, up to the cap.
    pub first: u128,
    pub first_squared: u128,
    pub first_times_pay: u128,
}

/// What a tally keeps of a round, apart from its groups.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Outcome {
    pub nonce: u64,
    pub pay: u64,
    pub first_pay: u64,
    pub steps: usize,
    pub paying_steps: usize,
    pub drills: u32,
    pub ended: Ending,
}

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
    /// Groups by gem, then by size. Their pay is before the cap.
    pub groups: Vec<Share>,
    /// Groups by shape, then by size.
    pub shapes: Vec<Share>,
    /// Groups by the number of paying steps before them.
    pub depths: Vec<Share>,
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
}

impl Share {
    #[inline(always)]
    fn add(&mut self, count: u64, pay: u64) {
        self.count += count;
        self.pay += u128::from(count) * u128::from(pay);
    }
}

impl AddAssign for Share {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.pay += other.pay;
    }
}

impl Tally {
    pub fn new(rules: &Rules, level: &Level) -> Self {
        let sizes = level.grid().cell_count() + 1;
        let shares = |count| vec![Share::default(); count];
        Self {
            rounds: 0,
            steps: 0,
            moves: 0,
            drills: 0,
            moments: Moments::default(),
            best: None,
            ended_by_max_win: 0,
            ended_by_max_steps: 0,
            groups: shares(level.gems().len() * sizes),
            shapes: shares(Shape::ALL.len() * sizes),
            depths: shares(rules.max_steps()),
            cascades: vec![0; rules.max_steps() + 1],
            by_drills: shares(rules.total_bricks().unwrap_or(0) as usize + 1),
            buckets: Default::default(),
            pays: Histogram::new_with_max(rules.max_pay().0.max(2), 3)
                .expect("the bounds are valid"),
            sizes,
        }
    }

    pub fn add_round(&mut self, level: &Level, round: &Round) {
        self.add_rest_of_round(level, round, 0);
    }

    /// Adds a round whose first steps' groups were added already.
    pub fn add_rest_of_round(&mut self, level: &Level, round: &Round, steps_added: usize) {
        let (mut depth, mut paying_steps, mut first_pay) = (0, 0, 0);
        for (index, step) in
            round.steps.iter().enumerate().filter(|(_, step)| !step.is_drills(level))
        {
            if step.swap.is_some() {
                (depth, self.moves) = (0, self.moves + 1);
            }
            for group in &step.groups {
                if index >= steps_added {
                    self.add_groups(group.gem, group.cells.len(), group.shape, depth, group.pay, 1);
                }
                if paying_steps == 0 {
                    first_pay += group.pay.0;
                }
            }
            depth += 1;
            paying_steps = paying_steps.max(depth);
        }
        self.add_outcome(&Outcome {
            nonce: round.nonce.get(),
            pay: round.pay.0,
            first_pay: first_pay.min(round.pay.0),
            steps: round.steps.len(),
            paying_steps,
            drills: round.drills,
            ended: round.ended,
        });
    }

    pub fn add_groups(
        &mut self,
        gem: Gem,
        size: usize,
        shape: Option<Shape>,
        depth: usize,
        pay: Pay,
        count: u64,
    ) {
        self.groups[gem.index() * self.sizes + size].add(count, pay.0);
        self.depths[depth].add(count, pay.0);
        if let Some(shape) = shape {
            self.shapes[shape as usize * self.sizes + size].add(count, pay.0);
        }
    }

    pub fn add_outcome(&mut self, outcome: &Outcome) {
        let &Outcome { nonce, pay, first_pay, .. } = outcome;
        self.add_pays(pay, 1);
        self.add_course(outcome.paying_steps, outcome.drills, pay);
        self.steps += outcome.steps as u64;
        self.drills += u64::from(outcome.drills);
        self.moments.first += u128::from(first_pay);
        self.moments.first_squared += u128::from(first_pay * first_pay);
        self.moments.first_times_pay += u128::from(first_pay * pay);
        self.best = self.best.max(Some((pay, Reverse(nonce))));
        self.ended_by_max_win += u64::from(outcome.ended == Ending::MaxWin);
        self.ended_by_max_steps += u64::from(outcome.ended == Ending::MaxSteps);
    }

    /// The part of adding `count` rounds that depends on their pay alone.
    pub fn add_pays(&mut self, pay: u64, count: u64) {
        self.rounds += count;
        self.moments.pay += u128::from(pay) * u128::from(count);
        self.moments.pay_squared += u128::from(pay * pay) * u128::from(count);
        self.buckets[BUCKET_FLOORS.partition_point(|&floor| floor <= pay) - 1].add(count, pay);
        self.pays.saturating_record_n(pay, count);
    }

    /// The part of adding a round that sorts it by its steps and drills.
    #[inline(always)]
    pub fn add_course(&mut self, paying_steps: usize, drills: u32, pay: u64) {
        self.cascades[paying_steps] += 1;
        let most_drills = self.by_drills.len() - 1;
        self.by_drills[most_drills.min(drills as usize)].add(1, pay);
    }

    /// Adds other rounds of the same level.
    pub fn merge(&mut self, other: &Self) {
        fn add_each<T: AddAssign + Copy>(sums: &mut [T], terms: &[T]) {
            sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum += term);
        }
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
        add_each(&mut self.groups, &other.groups);
        add_each(&mut self.shapes, &other.shapes);
        add_each(&mut self.depths, &other.depths);
        add_each(&mut self.cascades, &other.cascades);
        add_each(&mut self.by_drills, &other.by_drills);
        add_each(&mut self.buckets, &other.buckets);
        self.pays.add(&other.pays).expect("tallies of one level have the same bounds");
    }

    /// The rounds that paid anything.
    pub fn hits(&self) -> u64 {
        self.rounds - self.buckets[0].count
    }

    /// Each gem and size that occurred.
    pub fn seen_groups(&self) -> impl Iterator<Item = (Gem, usize, Share)> {
        self.seen(&self.groups).map(|(index, size, share)| (Gem::from_index(index), size, share))
    }

    /// Each shape and size that occurred.
    pub fn seen_shapes(&self) -> impl Iterator<Item = (Shape, usize, Share)> {
        self.seen(&self.shapes).map(|(index, size, share)| (Shape::ALL[index], size, share))
    }

    fn seen(&self, table: &[Share]) -> impl Iterator<Item = (usize, usize, Share)> {
        let occurred = table.iter().enumerate().filter(|(_, share)| share.count > 0);
        occurred.map(|(index, &share)| (index / self.sizes, index % self.sizes, share))
    }
}
