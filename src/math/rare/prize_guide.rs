//! The importance function for the odds of one gem's prizes.
//!
//! Boards are sorted into a few hundred buckets. The trees so far make a Markov chain over them, which
//! gives each bucket's expected value: the worth of the events that follow it, on average. Finer
//! buckets did worse, since each was learnt from fewer boards. The events are the gem's prizes in
//! order, and then the cap.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::MOST_GEMS;
use super::prize_counts::{PrizeCounts, prize_of};
use super::tree::{Guide, Position, Step, Trees};
use crate::game::board::Gem;

/// The strengths of the tilts toward the gem. The first bounds the likelihood ratio.
pub(super) const STRENGTHS: [f64; 6] = [0.0, 0.12, 0.27, 0.45, 0.68, 0.92];
type ByTilt = [f64; STRENGTHS.len()];
const EVEN_MIXTURE: ByTilt = [1.0 / STRENGTHS.len() as f64; STRENGTHS.len()];

/// A branch of weight 1 gets this many copies, and the next number more for each time that its
/// expected value holds that of a whole round.
const BASE_COPIES: f64 = 0.1;
const COPIES_BY_VALUE: f64 = 2.0;
/// The share of the steps that is spread evenly over buckets, and of the refills over tilts.
const EXPLORING_SHARE: f64 = 0.1;
const REFILLS_TO_FIT_A_MIXTURE: u64 = 300;
const VALUE_ITERATIONS: usize = 40;

/// The few numbers by which a board that awaits a refill is judged.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct StateBucket {
    /// 0 to 3, by the round's pay so far.
    nearness_of_cap: i8,
    /// The sampled gem and the wilds on the board.
    gathered: i8,
    holes: i8,
}

impl StateBucket {
    const OPENING: Self = Self { nearness_of_cap: -1, gathered: 0, holes: 0 };

    fn of(trees: &Trees<'_>, gem: Gem, position: &Position) -> Self {
        let coarse = |cells: usize| (cells / trees.level.grid().cell_count().div_ceil(40)) as i8;
        Self {
            nearness_of_cap: (position.pay * 16 / trees.rules.max_pay().0).isqrt() as i8,
            gathered: coarse(trees.layout.gathered(&position.board, gem).cells),
            holes: coarse(position.board.holes()),
        }
    }

    /// Buckets whose expected value can hardly be much above this one's. A bucket that has seen few
    /// boards borrows from them, since its own estimate is then usually too low.
    fn neighbours(self) -> [Self; 3] {
        let Self { gathered, holes, .. } = self;
        [
            Self { holes: holes + 1, ..self },
            Self { holes: holes - 1, ..self },
            Self { gathered: gathered - 1, ..self },
        ]
    }
}

/// The refills from one bucket and what became of them, each counted by its likelihood ratio.
#[derive(Default)]
struct TransitionCounts {
    refills: u64,
    likelihood_ratios: f64,
    to_buckets: BTreeMap<StateBucket, f64>,
    to_events: BTreeMap<usize, f64>,
    /// How much of the refills' value each tilt brought.
    value_by_tilt: ByTilt,
}

/// The Markov chain's counts. Its maps are ordered, so that sums of floats can be repeated exactly.
#[derive(Default)]
pub(super) struct Chain(BTreeMap<StateBucket, TransitionCounts>);

impl Chain {
    pub fn merge(&mut self, other: Self) {
        for (bucket, theirs) in other.0 {
            let ours = self.0.entry(bucket).or_default();
            ours.refills += theirs.refills;
            ours.likelihood_ratios += theirs.likelihood_ratios;
            for (to, count) in theirs.to_buckets {
                *ours.to_buckets.entry(to).or_default() += count;
            }
            for (event, count) in theirs.to_events {
                *ours.to_events.entry(event).or_default() += count;
            }
            for (ours, theirs) in ours.value_by_tilt.iter_mut().zip(theirs.value_by_tilt) {
                *ours += theirs;
            }
        }
    }

    fn expected_values(&self, worths: &[f64]) -> FxHashMap<StateBucket, f64> {
        let mut values = FxHashMap::<StateBucket, f64>::default();
        for _ in 0..VALUE_ITERATIONS {
            for (&bucket, counts) in &self.0 {
                let now = counts.to_events.iter().map(|(&event, count)| count * worths[event]);
                let later = counts
                    .to_buckets
                    .iter()
                    .filter_map(|(to, count)| Some(count * values.get(to)?));
                // The ratios should add up to the refills. Dividing by the greater of the two keeps a
                // few large ratios from misleading.
                let total = counts.likelihood_ratios.max(counts.refills as f64);
                values.insert(bucket, now.chain(later).sum::<f64>() / total);
            }
        }
        values
    }
}

impl TransitionCounts {
    /// Gives each tilt the share of the value that it brought: a step of expectation-maximisation.
    fn mixture(&self) -> ByTilt {
        let value: f64 = self.value_by_tilt.iter().sum();
        if !value.is_normal() || self.refills < REFILLS_TO_FIT_A_MIXTURE {
            return EVEN_MIXTURE;
        }
        self.value_by_tilt
            .map(|part| (1.0 - EXPLORING_SHARE) * part / value + EXPLORING_SHARE * EVEN_MIXTURE[0])
    }
}

/// How to sample from each bucket.
pub(super) struct Importance {
    worths: Vec<f64>,
    by_bucket: FxHashMap<StateBucket, BucketPlan>,
}

struct BucketPlan {
    expected_value: f64,
    copies_by_weight: f64,
    least_copies: f64,
    mixture: ByTilt,
}

impl Importance {
    /// `worths` says how much each event matters.
    pub fn learn(chain: &Chain, worths: Vec<f64>) -> Self {
        let values = chain.expected_values(&worths);
        let value_of = |bucket| values.get(&bucket).copied().unwrap_or(0.0);
        let of_a_round = value_of(StateBucket::OPENING).max(f64::MIN_POSITIVE);
        let steps: u64 = chain.0.values().map(|counts| counts.refills).sum();
        let exploring_steps = EXPLORING_SHARE * steps as f64 / chain.0.len() as f64;
        let plans = chain.0.iter().map(|(&bucket, counts)| {
            // A value that is too low makes heavy branches, which cost far more than idle ones.
            let borrowed = bucket.neighbours().map(|near| value_of(near) / 2.0);
            let expected_value = borrowed.into_iter().fold(value_of(bucket), f64::max);
            let plan = BucketPlan {
                expected_value,
                copies_by_weight: BASE_COPIES + COPIES_BY_VALUE * expected_value / of_a_round,
                least_copies: (exploring_steps / counts.refills as f64).min(1.0),
                mixture: counts.mixture(),
            };
            (bucket, plan)
        });
        Self { worths, by_bucket: plans.collect() }
    }
}

pub(super) struct PrizeGuide<'a> {
    pub trees: &'a Trees<'a>,
    pub gem: Gem,
    pub importance: &'a Importance,
    pub has_exact_first_drop: bool,
    pub counts: PrizeCounts,
    pub chain: Chain,
}

pub(super) struct Path {
    bucket: StateBucket,
    /// The sampled gem's prizes so far.
    prizes: Vec<usize>,
    pay_by_gem: [u64; MOST_GEMS],
}

impl Guide for PrizeGuide<'_> {
    type State = Path;

    fn opening(&self) -> Path {
        Path { bucket: StateBucket::OPENING, prizes: Vec::new(), pay_by_gem: [0; MOST_GEMS] }
    }

    fn mix_tilts(&self, path: &Path, shares: &mut [f64]) {
        let plan = self.importance.by_bucket.get(&path.bucket);
        shares.copy_from_slice(plan.map_or(&EVEN_MIXTURE, |plan| &plan.mixture));
    }

    fn observe(&mut self, from: &Path, step: &Step<'_>) -> Option<(Path, f64)> {
        let (ratio, transitions) =
            (step.likelihood_ratio, self.chain.0.entry(from.bucket).or_default());
        transitions.refills += 1;
        transitions.likelihood_ratios += ratio;
        let mut value = 0.0;
        let mut add_event = |event: usize| {
            *transitions.to_events.entry(event).or_default() += ratio;
            value += self.importance.worths[event];
        };

        let (mut prizes, mut pay_by_gem) = (from.prizes.clone(), from.pay_by_gem);
        let is_sampled = !(self.has_exact_first_drop && step.is_first_drop);
        for group in step.groups {
            pay_by_gem[group.gem.index()] += group.pay.0;
            if group.gem == self.gem {
                let prize = prize_of(self.trees.level, group);
                let earlier = prizes.iter().filter(|&&other| other == prize).count();
                self.counts.add(prize, earlier, is_sampled, step.weight);
                prizes.push(prize);
                if is_sampled {
                    add_event(prize);
                }
            }
        }
        // A capped round counts in one gem's run only: that of the gem which paid most in it.
        if step.pay[1] == self.trees.rules.max_pay().0
            && (0..MOST_GEMS).max_by_key(|&gem| pay_by_gem[gem]) == Some(self.gem.index())
        {
            self.counts.capped.current += step.weight;
            add_event(self.counts.prizes.len());
        }

        let next = step.next.map(|position| {
            let bucket = StateBucket::of(self.trees, self.gem, position);
            *transitions.to_buckets.entry(bucket).or_default() += ratio;
            let plan = self.importance.by_bucket.get(&bucket);
            value += plan.map_or(0.0, |plan| plan.expected_value);
            let copies = plan
                .map_or(1.0, |plan| (step.weight * plan.copies_by_weight).max(plan.least_copies));
            (Path { bucket, prizes, pay_by_gem }, copies)
        });
        for (sum, term) in transitions.value_by_tilt.iter_mut().zip(step.tilt_terms) {
            *sum += ratio * value * (term * ratio);
        }
        next
    }

    fn end_tree(&mut self) {
        self.counts.end_round();
    }
}
