//! A level's weights as probabilities.

use std::ops::RangeInclusive;

use crate::game::board::Gem;
use crate::game::rules::{GemSource, Level, Matching, Role, Strip, Weights};

impl Weights {
    pub(crate) fn chance(&self, index: usize) -> f64 {
        f64::from(self.each()[index]) / f64::from(self.total())
    }
}

impl Level {
    /// The sizes that a gem's pays and spins can be for, if it is a paying gem or a scatter.
    pub(crate) fn prize_sizes(&self, gem: Gem) -> Option<RangeInclusive<usize>> {
        let kind = self.kind(gem);
        match kind.role() {
            _ if kind.is_paying() => Some(kind.least_size()..=self.largest_group()),
            Some(Role::Scatter) => Some(0..=self.grid().cell_count()),
            None | Some(Role::Drill | Role::Wild | Role::Blocker | Role::Multiplier) => None,
        }
    }

    /// Whether `gem` can ever win its pays. On a payline, wilds alone may stand for it.
    pub(crate) fn can_win_with(&self, gem: Gem) -> bool {
        let wilds_suffice = match self.matching() {
            Matching::Paylines => self.kind(gem).is_paying(),
            Matching::Groups
            | Matching::Lines
            | Matching::LinesAndDiagonals
            | Matching::Anywhere
            | Matching::Ways => false,
        };
        let has_wilds = self.gem_with(Role::Wild).is_some_and(|wild| self.can_appear(wild));
        self.can_appear(gem) || (wilds_suffice && has_wilds)
    }
}

/// The gem's chance on a cell of the opening board, averaged over the columns.
pub(crate) fn opening_chance(level: &Level, gem: Gem) -> f64 {
    let sum_of_columns: f64 = match level.source() {
        GemSource::Weights(weights) => {
            weights.opening.iter().map(|table| table.chance(gem.index())).sum()
        }
        GemSource::Reels(reels) => {
            let share = |strip: &Strip| {
                strip.gems().iter().filter(|&&other| other == gem).count() as f64
                    / strip.length() as f64
            };
            let sets = reels.sets.iter().enumerate();
            sets.map(|(index, set)| {
                reels.weights.chance(index) * set.strips.iter().map(share).sum::<f64>()
            })
            .sum()
        }
    };
    sum_of_columns / level.columns() as f64
}
