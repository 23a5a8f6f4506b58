//! Odds that are computed rather than sampled.
//!
//! With weights, they are those of the first drop (`first_drop`). With strips a spin is fixed by its
//! stops, so playing every stop gives the odds of whole spins (`strips`), and often of whole rounds
//! (`feature`).

mod clusters;
mod colours;
mod counted;
mod feature;
mod first_drop;
mod groups;
mod misses;
mod results;
mod runs;
mod strips;

pub(crate) use first_drop::{FirstDropMoments, IndependentBoard};
pub(crate) use results::{ExactOdds, ExpectedGroups, FirstDrop, OutOfReach, SpinOdds, StripOdds};
pub(crate) use strips::Enumeration;

use crate::game::rules::{GemSource, Level, Rules};
use crate::math::run::RunControl;

/// The way to a level's exact odds.
pub(crate) enum ExactMethod<'a> {
    FirstDrop(IndependentBoard<'a>),
    EveryStop(Box<Enumeration<'a>>),
}

impl<'a> ExactMethod<'a> {
    /// It computes nothing yet, so a refusal comes at once.
    pub fn new(rules: &'a Rules, level: &'a Level) -> Result<Self, OutOfReach> {
        Ok(match level.source() {
            GemSource::Weights(_) => Self::FirstDrop(IndependentBoard::new(rules, level)?),
            GemSource::Reels(_) => Self::EveryStop(Box::new(Enumeration::new(rules, level)?)),
        })
    }

    /// How many spins `run` adds to its control's count, on a level with strips.
    pub fn stops(&self) -> Option<u64> {
        match self {
            Self::FirstDrop(_) => None,
            Self::EveryStop(enumeration) => Some(enumeration.count()),
        }
    }

    /// `None` if `control` stopped it.
    pub fn run(&self, control: &RunControl) -> Option<ExactOdds> {
        Some(match self {
            Self::FirstDrop(board) => ExactOdds::FirstDrop(board.first_drop()),
            Self::EveryStop(enumeration) => ExactOdds::Strips(Box::new(enumeration.run(control)?)),
        })
    }
}

#[cfg(test)]
mod tests;
