//! A level's weights as probabilities, and levels with those probabilities shifted.

use crate::game::board::Gem;
use crate::game::rules::{GemSource, Level, Matching, Role, Rules, Strip, Weights};
use crate::input::limits::MAX_WEIGHT_SUM;

impl Weights {
    pub(crate) fn chance(&self, index: usize) -> f64 {
        f64::from(self.each()[index]) / f64::from(self.total())
    }
}

impl Level {
    /// Whether `gem` can ever win its pays. On a payline, wilds alone may stand for it.
    pub(crate) fn can_win_with(&self, gem: Gem) -> bool {
        let wilds_suffice = match self.matching() {
            Matching::Paylines => self.kind(gem).role().is_none(),
            Matching::Groups
            | Matching::Lines
            | Matching::LinesAndDiagonals
            | Matching::Anywhere
            | Matching::Ways => false,
        };
        let has_wilds = self.gem_with(Role::Wild).is_some_and(|wild| self.can_draw(wild));
        self.can_draw(gem) || (wilds_suffice && has_wilds)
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

/// Whole weights in which each gem of `factors` is scaled by its factor, those gems together keep
/// their chance, and every other gem keeps exactly its own. No weight becomes 0, or stops being 0.
pub(crate) fn shifted(weights: &Weights, factors: &[(Gem, f64)]) -> Vec<u32> {
    const THOUSANDTHS_OF_A_PERCENT: u32 = 100_000;
    let old = |gem: &Gem| weights.each()[gem.index()];
    let moved: Vec<_> = factors.iter().filter(|(gem, _)| old(gem) > 0).collect();
    let moved_weight: u32 = moved.iter().map(|(gem, _)| old(gem)).sum();
    let total = if moved_weight == weights.total()
        || THOUSANDTHS_OF_A_PERCENT.is_multiple_of(weights.total())
    {
        THOUSANDTHS_OF_A_PERCENT
    } else {
        weights.total() * 10_u32.pow((MAX_WEIGHT_SUM / weights.total()).ilog10())
    };
    let scaled =
        |weight: u32| (u64::from(weight) * u64::from(total) / u64::from(weights.total())) as u32;
    let mut whole: Vec<_> = weights.each().iter().map(|&weight| scaled(weight)).collect();

    // Each gem takes its share of what the gems before it left, so the rounding adds up.
    let mut left = scaled(moved_weight);
    for (index, &&(gem, factor)) in moved.iter().enumerate() {
        let wanted: f64 =
            moved[index..].iter().map(|(gem, factor)| f64::from(old(gem)) * factor).sum();
        let share = (f64::from(left) * f64::from(old(&gem)) * factor / wanted).round() as u32;
        whole[gem.index()] = share.clamp(1, left - (moved.len() - 1 - index) as u32);
        left -= whole[gem.index()];
    }
    whole
}

/// The game with one level's weights `shifted`, in every column, on the opening board and in refills.
pub(crate) fn shifted_rules(rules: &Rules, level: u8, factors: &[(Gem, f64)]) -> Rules {
    rules.reweighted(level, |weights| {
        Weights::from_whole(&shifted(weights, factors)).expect("the sum is within the limit")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn held_gems_keep_their_exact_chance_and_none_vanishes() {
        let weights = Weights::from_whole(&[30, 70, 0, 3]).unwrap();
        let factors = |first| {
            [(Gem::from_index(0), first), (Gem::from_index(1), 1.0), (Gem::from_index(2), 5.0)]
        };
        assert_eq!(shifted(&weights, &factors(7.0 / 3.0)), [50_000, 50_000, 0, 3000]);
        assert_eq!(shifted(&weights, &factors(1e12)), [99_999, 1, 0, 3000]);
    }
}
