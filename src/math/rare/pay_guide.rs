//! The importance function for a level's RTP: what a board is expected to go on to pay.
//!
//! It is a sum over the gems. Each gem has a table by how much of it the board has gathered, and the
//! tables are learnt by fitted value iteration: an entry becomes the mean, over the refills from its
//! boards, of what the gem paid at once plus its entry for the next board.

use super::MOST_GEMS;
use super::proposal::Tilt;
use super::sums::Sums;
use super::tree::{Guide, Position, Step, Trees};
use crate::game::board::Gem;
use crate::game::rules::Level;
use crate::math::estimate::STAKE;

/// A branch of weight 1 gets this many copies, and the next number more for each time that its
/// expected value holds that of a whole round.
const BASE_COPIES: f64 = 0.1;
const COPIES_BY_VALUE: f64 = 0.5;
/// A pay is worth this power of itself, since big prizes have more of the variance than of the mean.
const WORTH_EXPONENT: f64 = 1.2;

/// The strengths of each gem's two tilts. The mild one does the work. The strong one reaches prizes
/// that are too rare for it, so that they are not taken not to exist.
const STRENGTHS: [f64; 2] = [0.18, 0.7];
const UNTILTED_SHARE: f64 = 0.22;
const STRONG_SHARE: f64 = 0.03;

/// The sizes of a table's four dimensions, after the number of paying steps.
const GATHERED_CLASSES: usize = 33;
const HOLE_CLASSES: usize = 8;
const LINK_CLASSES: usize = 10;
/// An entry counts its prior as this many refills.
const PRIOR_REFILLS: f64 = 40.0;
/// What is left of the earlier refills' counts after each stage, since they rest on older values.
const MEMORY: f64 = 0.75;

/// The true weights, then each gem's mild tilt, then each gem's strong one.
pub(super) fn tilts(gems: &[Gem]) -> Vec<Tilt> {
    let each =
        STRENGTHS.iter().flat_map(|&strength| gems.iter().map(move |&gem| Tilt { gem, strength }));
    [Tilt { gem: gems[0], strength: 0.0 }].into_iter().chain(each).collect()
}

/// Each gem's expected value on each kind of board.
pub(super) struct PayValues {
    pub gems: Vec<Gem>,
    /// Paying steps beyond this many are not told apart.
    most_paying_steps: usize,
    /// For each number of holes, its class.
    hole_classes: Vec<usize>,
    /// Boards of over 64 cells halve or quarter their counts.
    count_shift: u32,
    /// The entries of each gem. The first is the opening board's, which no other board has.
    entries: usize,
    values: Vec<f32>,
    /// For each entry, the refills from it and the sum of their outcomes.
    observed: Vec<[f64; 2]>,
    of_a_round: f64,
}

impl PayValues {
    pub fn new(level: &Level, gems: Vec<Gem>) -> Self {
        let (cells, most_paying_steps) =
            (level.grid().cell_count(), level.multipliers().len().min(8));
        let class_of = |holes: usize| {
            let floors = [3, 6, 8, 10, 13, 17, 22];
            floors.partition_point(|&floor| floor * cells.max(36) <= holes * 36)
        };
        let entries = (most_paying_steps + 1) * GATHERED_CLASSES * HOLE_CLASSES * LINK_CLASSES;
        Self {
            most_paying_steps,
            hole_classes: (0..=cells).map(class_of).collect(),
            count_shift: cells.div_ceil(64).next_power_of_two().ilog2(),
            entries,
            values: vec![0.0; gems.len() * entries],
            observed: vec![[0.0; 2]; gems.len() * entries],
            of_a_round: 0.0,
            gems,
        }
    }

    pub fn learn(&mut self, refills: impl Iterator<Item = (u32, f32)>) {
        for (entry, outcome) in refills {
            let [count, sum] = &mut self.observed[entry as usize];
            (*count, *sum) = (*count + 1.0, *sum + f64::from(outcome));
        }
        let by_paying_steps = GATHERED_CLASSES * HOLE_CLASSES * LINK_CLASSES;
        let tables =
            self.values.chunks_mut(by_paying_steps).zip(self.observed.chunks(by_paying_steps));
        for (values, observed) in tables {
            // Links are pooled first. One more gem on the board is taken to double the value, until
            // refills show otherwise, and never to lower it.
            let mut with_one_fewer = [0.0; HOLE_CLASSES];
            let most_seen =
                observed.iter().map(|[count, sum]| sum / count.max(1.0)).fold(0.0, f64::max);
            let rows = values.chunks_mut(LINK_CLASSES).zip(observed.chunks(LINK_CLASSES));
            for (row, (values, observed)) in rows.enumerate() {
                let [count, sum] =
                    [0, 1].map(|part| observed.iter().map(|pair| pair[part]).sum::<f64>());
                let floor = with_one_fewer[row % HOLE_CLASSES];
                let prior = most_seen.min(2.0 * floor);
                let pooled = ((sum + PRIOR_REFILLS * prior) / (count + PRIOR_REFILLS)).max(floor);
                with_one_fewer[row % HOLE_CLASSES] = if row == 0 { 0.0 } else { pooled };
                for (value, [count, sum]) in values.iter_mut().zip(observed) {
                    *value = ((sum + PRIOR_REFILLS * pooled) / (count + PRIOR_REFILLS)) as f32;
                }
            }
        }
        self.observed.as_flattened_mut().iter_mut().for_each(|sum| *sum *= MEMORY);
        self.of_a_round =
            self.values.iter().step_by(self.entries).map(|&value| f64::from(value)).sum();
    }
}

/// What some trees paid, in stakes.
#[derive(Clone, Default)]
pub(super) struct PayCounts {
    pub trees: u64,
    pub steps: u64,
    /// Without the first drop, where that is known exactly.
    pub pay: Sums,
    /// The square of that pay in a plain round, from which a plain run's variance follows.
    pub square: Sums,
    /// For each gem, the largest size of its groups that counted.
    pub largest_groups: [usize; MOST_GEMS],
}

impl PayCounts {
    pub fn merge(&mut self, other: &Self) {
        (self.trees, self.steps) = (self.trees + other.trees, self.steps + other.steps);
        self.pay.merge(&other.pay);
        self.square.merge(&other.square);
        for (ours, &theirs) in self.largest_groups.iter_mut().zip(&other.largest_groups) {
            *ours = theirs.max(*ours);
        }
    }
}

pub(super) struct PayGuide<'a> {
    pub trees: &'a Trees<'a>,
    pub values: &'a PayValues,
    pub skips_first_drop: bool,
    pub counts: PayCounts,
    /// In a pilot, each refill's entry and outcome for each gem.
    pub refills: Option<Vec<(u32, f32)>>,
}

pub(super) struct Assessment {
    /// For each gem of `PayValues::gems`, its entry for this board.
    entries: [u32; MOST_GEMS],
    /// The sum of those entries' values.
    value: f64,
    /// The pay of the first drop, if it is skipped.
    skipped_pay: u64,
}

impl PayGuide<'_> {
    fn assess(&self, position: Option<&Position>, skipped_pay: u64) -> Assessment {
        let (values, mut entries, mut value) = (self.values, [0; MOST_GEMS], 0.0);
        let hole_class = position.map_or(0, |position| values.hole_classes[position.board.holes()]);
        for (index, &gem) in values.gems.iter().enumerate() {
            let own = position.map_or(0, |position| {
                let gathered = self.trees.layout.gathered(&position.board, gem);
                let steps = position.multipliers.paying_steps.min(values.most_paying_steps);
                // The class 0 is kept for the opening board.
                let cells = ((gathered.cells >> values.count_shift) + 1).min(GATHERED_CLASSES - 1);
                let links = (gathered.links / 2).min(LINK_CLASSES - 1);
                ((steps * GATHERED_CLASSES + cells) * HOLE_CLASSES + hole_class) * LINK_CLASSES
                    + links
            });
            entries[index] = (index * values.entries + own) as u32;
            value += f64::from(values.values[index * values.entries + own]);
        }
        Assessment { entries, value, skipped_pay }
    }
}

impl Guide for PayGuide<'_> {
    type State = Assessment;

    fn opening(&self) -> Assessment {
        self.assess(None, 0)
    }

    /// A gem's mild tilt gets its share of the board's value.
    fn mix_tilts(&self, board: &Assessment, shares: &mut [f64]) {
        let gems = self.values.gems.len();
        let (mild, strong) = shares[1..].split_at_mut(gems);
        let floor = board.value / 100.0 + 1e-30;
        let scale = (1.0 - UNTILTED_SHARE - STRONG_SHARE) / (board.value + gems as f64 * floor);
        for (share, &entry) in mild.iter_mut().zip(&board.entries) {
            *share = scale * (f64::from(self.values.values[entry as usize]) + floor);
        }
        strong.fill(STRONG_SHARE / gems as f64);
        shares[0] = UNTILTED_SHARE;
    }

    fn observe(&mut self, from: &Assessment, step: &Step<'_>) -> Option<(Assessment, f64)> {
        let is_skipped = self.skips_first_drop && step.is_first_drop;
        let skipped_pay = if is_skipped { step.pay[1] } else { from.skipped_pay };
        let groups = if is_skipped { &[] } else { step.groups };
        if !groups.is_empty() {
            let [before, after] = step.pay.map(|pay| (pay - skipped_pay) as f64 / STAKE);
            self.counts.pay.current += step.weight * (after - before);
            self.counts.square.current += step.weight * (after * after - before * before);
        }
        for group in groups {
            let largest = &mut self.counts.largest_groups[group.gem.index()];
            *largest = self.trees.level.group_size(group.gem, group.cells).max(*largest);
        }

        let next = step.next.map(|position| self.assess(Some(position), skipped_pay));
        if let Some(refills) = &mut self.refills {
            for (index, &gem) in self.values.gems.iter().enumerate() {
                let own = groups.iter().filter(|group| group.gem == gem).map(|group| group.pay.0);
                let pay = own.sum::<u64>().min(step.pay[1] - step.pay[0]) as f64 / STAKE;
                let worth = if pay > 1.0 { pay.powf(WORTH_EXPONENT) } else { pay };
                let later = next
                    .as_ref()
                    .map_or(0.0, |next| self.values.values[next.entries[index] as usize]);
                let outcome = step.likelihood_ratio * (worth + f64::from(later));
                refills.push((from.entries[index], outcome as f32));
            }
        }
        next.map(|next| {
            let of_a_round = self.values.of_a_round;
            let by_weight = BASE_COPIES + COPIES_BY_VALUE * next.value / of_a_round;
            (next, if of_a_round > 0.0 { step.weight * by_weight } else { 1.0 })
        })
    }

    fn end_tree(&mut self) {
        self.counts.trees += 1;
        self.counts.pay.end_sample();
        self.counts.square.end_sample();
    }
}
