//! Weighted counts of one gem's prizes. A prize is a cell of the pay table.

use super::sums::Sums;
use crate::game::round::Group;
use crate::game::rules::Level;

/// The groups of one prize in a round, counted in each way that its odds need.
#[derive(Debug, Clone, Default)]
pub(super) struct PrizeSums {
    pub groups: Sums,
    /// Those that are not in an exactly known first drop.
    pub sampled: Sums,
    /// Those that are not the round's first of this prize.
    pub repeats: Sums,
    /// `sampled` less `repeats`. With the exact first drop, its mean is the chance of the prize.
    pub sampled_less_repeats: Sums,
    /// Pairs of groups in one round, which give the variance of their count.
    pub pairs: Sums,
}

#[derive(Debug, Clone)]
pub(super) struct PrizeCounts {
    pub rounds: u64,
    pub prizes: Vec<PrizeSums>,
    /// Rounds that reach the cap, and in which this gem paid the most.
    pub capped: Sums,
    /// Whether the current round has won anything, and so has sums to close.
    has_won: bool,
}

/// A group's index in its gem's pays.
pub(super) fn prize_of(level: &Level, group: &Group) -> usize {
    let size = level.group_size(group.gem, group.cells);
    (size - level.kind(group.gem).least_size()).min(level.kind(group.gem).pays().len() - 1)
}

impl PrizeSums {
    fn each(&mut self) -> [&mut Sums; 5] {
        let Self { groups, sampled, repeats, sampled_less_repeats, pairs } = self;
        [groups, sampled, repeats, sampled_less_repeats, pairs]
    }
}

impl PrizeCounts {
    pub fn new(prizes: usize) -> Self {
        let prizes = vec![PrizeSums::default(); prizes];
        Self { rounds: 0, prizes, capped: Sums::default(), has_won: false }
    }

    /// Counts a group that follows `earlier` others of its prize in its round.
    pub fn add(&mut self, prize: usize, earlier: usize, is_sampled: bool, weight: f64) {
        let sums = &mut self.prizes[prize];
        let [sampled, repeat] = [is_sampled, earlier > 0].map(|is_so| weight * f64::from(is_so));
        sums.groups.current += weight;
        sums.sampled.current += sampled;
        sums.repeats.current += repeat;
        sums.sampled_less_repeats.current += sampled - repeat;
        sums.pairs.current += weight * earlier as f64;
        self.has_won = true;
    }

    pub fn end_round(&mut self) {
        self.rounds += 1;
        self.capped.end_sample();
        if std::mem::take(&mut self.has_won) {
            self.prizes.iter_mut().flat_map(PrizeSums::each).for_each(Sums::end_sample);
        }
    }

    pub fn merge(&mut self, mut other: Self) {
        self.rounds += other.rounds;
        self.capped.merge(&other.capped);
        let theirs = other.prizes.iter_mut().flat_map(PrizeSums::each);
        for (ours, theirs) in self.prizes.iter_mut().flat_map(PrizeSums::each).zip(theirs) {
            ours.merge(theirs);
        }
    }
}
