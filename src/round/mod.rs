//! What a round is, and the reference resolver that defines it (spec, section 3).

pub(crate) mod cascade;
pub(crate) mod groups;
pub(crate) mod playback;
mod resolver;
mod shape;

pub use resolver::Resolver;
use serde::Serialize;
pub use shape::Shape;

use crate::board::{Cells, Gem, Matrix};
use crate::fair::Nonce;
use crate::rules::{Level, Matching, Pay, Role};

/// The whole outcome of a round. The matrix and the steps are all that a client needs to show it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Round {
    /// Which round of its seeds this is.
    pub nonce: Nonce,
    /// The level's number, from 1.
    pub level: u8,
    /// Every row drawn: the opening board, then the standby rows.
    pub matrix: Matrix,
    /// The elimination history.
    pub steps: Vec<Step>,
    /// The sum of the groups' pays, up to the cap.
    pub pay: Pay,
    /// How many drills cleared.
    pub drills: u32,
    /// Why the cascade stopped.
    pub ended: Ending,
}

/// The groups that cleared at one time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// Ordered by lowest cell, then by gem.
    pub groups: Vec<Group>,
}

/// Cells that cleared together.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// The gem that the group counts as.
    pub gem: Gem,
    /// Its cells, wilds included.
    pub cells: Cells,
    /// The listed pay times the step's multiplier.
    pub pay: Pay,
    /// The figure that its runs make, on levels that match lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<Shape>,
}

/// Why a cascade stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// Nothing more cleared.
    Settled,
    /// The pay reached the cap.
    MaxWin,
    /// The steps reached their cap.
    MaxSteps,
}

impl Step {
    /// Every cell that the step removes. A wild in two groups is here once.
    pub fn cleared(&self) -> Cells {
        self.groups.iter().fold(Cells::default(), |all, group| all.union(group.cells))
    }

    /// Whether the step cleared drills, and so is not a paying step.
    pub(crate) fn is_drills(&self, level: &Level) -> bool {
        self.groups.first().is_some_and(|group| level.kind(group.gem).role() == Some(Role::Drill))
    }
}

impl Group {
    /// Prices cells that clear after `earlier_paying_steps` paying steps (rule 3.5).
    pub(crate) fn new(level: &Level, gem: Gem, cells: Cells, earlier_paying_steps: usize) -> Self {
        let listed = level.listed_pay(gem, cells.len());
        let pay = Pay(listed.0 * u64::from(level.multiplier(earlier_paying_steps)));
        let has_shape = level.matching() != Matching::Groups && level.kind(gem).role().is_none();
        Self { gem, cells, pay, shape: has_shape.then(|| Shape::of(level, cells)) }
    }
}

#[cfg(test)]
mod tests;
