//! One level of a game: its board, its gems and what clears.

use serde::{Deserialize, Serialize};

use super::{Pay, Weights};
use crate::game::board::{Direction, Gem, Grid, Shape};

/// A board with its gems and their pays.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Level {
    pub(super) number: u8,
    pub(super) grid: Grid,
    pub(super) min_group: usize,
    pub(super) matching: Matching,
    pub(super) multipliers: Vec<u32>,
    pub(super) bricks: Option<u32>,
    pub(super) moves: Option<u32>,
    /// In the order of `Shape::ALL`.
    pub(super) shape_factors: [u32; Shape::ALL.len()],
    pub(super) kinds: Vec<GemKind>,
    pub(super) opening_weights: Vec<Weights>,
    pub(super) refill_weights: Vec<Weights>,
}

/// Which cells of a gem clear together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Matching {
    /// Cells connected by their edges.
    Groups,
    /// Straight runs in rows and columns.
    Lines,
    /// Straight runs in rows, columns and both diagonals.
    LinesAndDiagonals,
}

/// What a gem without pays does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// Clears before anything else, and breaks a brick.
    Drill,
    /// Stands for any paying gem.
    Wild,
    /// Never clears.
    Blocker,
}

/// An entry of a level's gem list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GemKind {
    pub(super) name: String,
    pub(super) role: Option<Role>,
    pub(super) pays: Vec<Pay>,
}

impl Matching {
    /// The directions in which runs lie. Perpendicular ones are listed in pairs.
    pub(crate) fn directions(self) -> &'static [Direction] {
        const ALL: [Direction; 4] = [(0, 1), (1, 0), (1, 1), (1, -1)];
        if self == Self::LinesAndDiagonals { &ALL } else { &ALL[..2] }
    }
}

impl Role {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Drill => "drill",
            Self::Wild => "wild",
            Self::Blocker => "blocker",
        }
    }
}

impl GemKind {
    /// The name shown to players.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The role, which paying gems lack.
    pub fn role(&self) -> Option<Role> {
        self.role
    }

    /// The pays from the level's least group upward. The last covers all larger sizes.
    pub fn pays(&self) -> &[Pay] {
        &self.pays
    }
}

impl Level {
    /// The level's number, from 1.
    pub fn number(&self) -> u8 {
        self.number
    }

    /// The board's width.
    pub fn columns(&self) -> usize {
        self.grid.columns
    }

    /// The board's height.
    pub fn rows(&self) -> usize {
        self.grid.rows
    }

    pub(crate) fn grid(&self) -> Grid {
        self.grid
    }

    /// The least size that clears.
    pub fn min_group(&self) -> usize {
        self.min_group
    }

    /// Which cells clear together.
    pub fn matching(&self) -> Matching {
        self.matching
    }

    /// The factors of the first, second and later paying steps. The last repeats.
    pub fn multipliers(&self) -> &[u32] {
        &self.multipliers
    }

    /// The drills that finish the level.
    pub fn bricks(&self) -> Option<u32> {
        self.bricks
    }

    /// The swaps that a player has in a round, if the level is played by swapping.
    pub fn moves(&self) -> Option<u32> {
        self.moves
    }

    /// The factor on the pay of a group of this shape.
    pub fn shape_factor(&self, shape: Shape) -> u32 {
        self.shape_factors[shape as usize]
    }

    /// The gems in the order of their numbers.
    pub fn gems(&self) -> impl ExactSizeIterator<Item = (Gem, &GemKind)> + Clone {
        self.kinds.iter().enumerate().map(|(index, kind)| (Gem::from_index(index), kind))
    }

    pub(crate) fn paying_gems(&self) -> impl Iterator<Item = (Gem, &GemKind)> + Clone {
        self.gems().filter(|(_, kind)| kind.role.is_none())
    }

    pub(crate) fn kind(&self, gem: Gem) -> &GemKind {
        &self.kinds[gem.index()]
    }

    pub(crate) fn gem_with(&self, role: Role) -> Option<Gem> {
        self.gems().find(|(_, kind)| kind.role == Some(role)).map(|(gem, _)| gem)
    }

    /// The weights for a place in the big matrix.
    pub(crate) fn weights(&self, column: usize, row: usize) -> &Weights {
        if row < self.grid.rows {
            &self.opening_weights[column]
        } else {
            &self.refill_weights[column]
        }
    }

    /// Each column's weights for the opening board.
    pub(crate) fn opening_weights(&self) -> &[Weights] {
        &self.opening_weights
    }

    /// Each column's weights for the rows above the opening board.
    pub(crate) fn refill_weights(&self) -> &[Weights] {
        &self.refill_weights
    }

    /// Whether any column can draw `gem`, on the opening board or later.
    pub(crate) fn can_draw(&self, gem: Gem) -> bool {
        let mut tables = self.opening_weights.iter().chain(&self.refill_weights);
        tables.any(|weights| weights.each()[gem.index()] > 0)
    }

    /// The pay table's entry for a group, before any multiplier.
    pub(crate) fn listed_pay(&self, gem: Gem, size: usize) -> Pay {
        let pays = &self.kind(gem).pays;
        let listed = pays.get(size.saturating_sub(self.min_group)).or(pays.last());
        listed.copied().unwrap_or(Pay::ZERO)
    }

    /// The factor of the paying step that follows `earlier_paying_steps` others.
    pub(crate) fn multiplier(&self, earlier_paying_steps: usize) -> u32 {
        self.multipliers[earlier_paying_steps.min(self.multipliers.len() - 1)]
    }
}
