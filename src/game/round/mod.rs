//! What a round is, and the reference resolver that defines it (spec, section 3).

pub(crate) mod cascade;
pub(crate) mod groups;
pub(crate) mod playback;
mod policy;
mod resolver;
mod shape;
pub(crate) mod swap;

pub use policy::Policy;
pub use resolver::Resolver;
pub(crate) use resolver::{ENDLESS, misplaced_in_opening};
use serde::Serialize;
pub use swap::{Position, Swap};

use crate::game::board::{Cells, Gem, Matrix, Shape};
use crate::game::fair::Nonce;
use crate::game::rules::{Level, Matching, Pay, Role};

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
    /// The move that made these groups, on the first step of its cascade.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub swap: Option<Swap>,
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
    /// The listed pay times the shape's factor and the step's multiplier.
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
    /// The player made the last move.
    OutOfMoves,
    /// No swap was legal.
    NoLegalMove,
}

impl Round {
    /// The player's moves, in order.
    pub fn swaps(&self) -> impl Iterator<Item = Swap> {
        self.steps.iter().filter_map(|step| step.swap)
    }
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
        let has_shape = level.matching() != Matching::Groups && level.kind(gem).role().is_none();
        let shape = has_shape.then(|| shape::shape_of(level, cells));
        let factor = shape.map_or(1, |shape| level.shape_factor(shape))
            * level.multiplier(earlier_paying_steps);
        Self {
            gem,
            cells,
            pay: Pay(level.listed_pay(gem, cells.len()).0 * u64::from(factor)),
            shape,
        }
    }
}

#[cfg(test)]
mod tests;
