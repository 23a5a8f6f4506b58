//! How much a round that the sample missed could have paid.
//!
//! The cap is the only strict bound, but it defaults to a million stakes, and allowing for that
//! would take billions of rounds. So a missed round is taken to hold the largest single prize.

use crate::game::board::Shape;
use crate::game::rules::{Level, Rules};
use crate::math::estimate::STAKE;
use crate::math::tally::Tally;

/// In stakes: the largest single prize or the biggest win seen, whichever is more, up to the cap.
pub(super) fn largest_prize(rules: &Rules, level: &Level, tally: &Tally) -> f64 {
    let seen = tally.best.map_or(0, |(pay, _)| pay) as f64;
    largest_group_pay(level).max(seen).min(rules.max_pay().0 as f64) / STAKE
}

/// In hundredths of the stake, with every multiplier at its highest.
fn largest_group_pay(level: &Level) -> f64 {
    let drawn = level.paying_gems().filter(|&(gem, _)| level.can_draw(gem));
    let listed = drawn.flat_map(|(_, kind)| kind.pays()).map(|pay| pay.0).max().unwrap_or(0);
    let highest = |factors: &[u32]| f64::from(factors.iter().copied().max().unwrap_or(1));
    listed as f64
        * highest(level.multipliers())
        * highest(&Shape::ALL.map(|shape| level.shape_factor(shape)))
}
