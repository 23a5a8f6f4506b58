//! How much a round that the sample missed could have paid.
//!
//! The cap is the only strict bound, but it defaults to a million stakes, and allowing for that
//! would take billions of rounds. So a missed round is taken to hold the largest single prize.

use crate::game::board::Shape;
use crate::game::rules::{Level, Matching, Role, Rules};
use crate::math::estimate::STAKE;
use crate::math::tally::Tally;

/// A sample with fewer features than this says too little about what a whole feature can pay.
const FEW_FEATURES: u64 = 100;

/// In stakes: the largest single prize or the biggest win seen, whichever is more, up to the cap.
pub(crate) fn largest_prize(rules: &Rules, level: &Level, tally: &Tally) -> f64 {
    let of_feature = rules.feature_of(level).map_or(0.0, |feature| {
        let triggers = tally.feature.as_ref().map_or(0, |counts| counts.triggers);
        let spins = if triggers < FEW_FEATURES { rules.max_spins() } else { 1 };
        largest_in_a_spin(feature) * spins as f64
    });
    let seen = tally.best.map_or(0, |(pay, _)| pay) as f64;
    largest_in_a_spin(level).max(of_feature).max(seen).min(rules.max_pay().0 as f64) / STAKE
}

/// The cap on a group's factor, or else the highest factor of one gem, as for a multiplier gem.
fn largest_factor(level: &Level) -> f64 {
    let highest =
        level.gems_in_play().iter().map(|gem| level.kind(gem).factor()).max().unwrap_or(1);
    level.max_group_factor().filter(|_| highest > 1).unwrap_or(highest).into()
}

/// The most that one gem or scatter pays in a step, with every multiplier at its highest, in
/// hundredths of the stake.
fn largest_in_a_spin(level: &Level) -> f64 {
    let highest = |factors: &[u32]| f64::from(factors.iter().copied().max().unwrap_or(1).max(1));
    let cells = level.grid().cell_count() as f64;
    let cell_factor = match level.cell_multipliers() {
        [] => 1.0,
        values => highest(values) * cells,
    };
    let multiplier_gem = level.multiplier_gem().filter(|&(gem, _)| level.can_appear(gem));
    let gem_factor = multiplier_gem.map_or(1.0, |(_, values)| highest(&values.factors));
    let multipliers =
        highest(level.multipliers()) * cell_factor * gem_factor * largest_factor(level);
    let repeats = match level.matching() {
        Matching::Groups | Matching::Anywhere => 1.0,
        Matching::Lines | Matching::LinesAndDiagonals => {
            highest(&Shape::ALL.map(|shape| level.shape_factor(shape)))
        }
        Matching::Ways => {
            let beside = |column| {
                level.side_reels().iter().filter(|reel| reel.columns.contains(&column)).count()
            };
            (0..level.columns())
                .map(|column| (level.greatest_height(column) + beside(column)) as f64)
                .product()
        }
        Matching::Paylines => level.paylines().len() as f64,
    };
    let prizes = level.gems().filter(|&(gem, _)| level.can_win_with(gem)).map(|(_, kind)| {
        let listed = kind.pays().iter().map(|pay| pay.0).max().unwrap_or(0) as f64;
        match kind.role() {
            None | Some(Role::Wild) => listed * repeats * multipliers,
            Some(Role::Scatter) if kind.clears() => listed * multipliers,
            Some(Role::Scatter) => listed,
            Some(Role::Drill | Role::Blocker | Role::Multiplier) => 0.0,
        }
    });
    prizes.fold(0.0, f64::max)
}
