//! One level or feature of a game: its board, its gems and what clears.

use serde::{Deserialize, Serialize};

use super::{GemSource, Pay, Weights};
use crate::game::board::{Cell, Cells, Direction, Gem, Grid, Shape};

/// A board with its gems and their pays. Paid spins are played on a game's levels, and free spins on
/// its features, which have this type too.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Level {
    pub(super) number: u8,
    pub(super) name: Option<String>,
    pub(super) grid: Grid,
    /// Follows from `grid`.
    pub(super) neighbours: Vec<Cells>,
    pub(super) min_group: usize,
    pub(super) matching: Matching,
    pub(super) paylines: Vec<Vec<u8>>,
    pub(super) multipliers: Vec<u32>,
    pub(super) cell_multipliers: Vec<u32>,
    pub(super) cost: Pay,
    /// An index into the game's features.
    pub(super) feature: Option<usize>,
    /// Sorted.
    pub(super) keep: Vec<Kept>,
    pub(super) bricks: Option<u32>,
    pub(super) moves: Option<u32>,
    /// In the order of `Shape::ALL`.
    pub(super) shape_factors: [u32; Shape::ALL.len()],
    pub(super) kinds: Vec<GemKind>,
    pub(super) source: GemSource,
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
    /// All its cells, wherever they are.
    Anywhere,
    /// All its cells in an unbroken run of columns from the left.
    Ways,
    /// An unbroken run from the left along one of the level's paylines.
    Paylines,
}

/// What a gem does in place of forming groups of its own.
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
    /// Wins pays and free spins by its count on the board.
    Scatter,
    /// Draws a factor when a spin ends, which multiplies what the spin's groups paid.
    Multiplier,
}

/// What a feature can carry from one free spin to the next. The variants are in the order of their names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kept {
    /// How many groups each cell has been in.
    CellMultipliers,
    /// The running sum of the multiplier gems' factors.
    MultiplierGems,
    /// The count of paying steps, which picks a step's multiplier.
    Multipliers,
}

/// An entry of a level's gem list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GemKind {
    pub(super) name: String,
    pub(super) role: Option<Role>,
    pub(super) pays: Vec<Pay>,
    pub(super) spins: Vec<u32>,
    pub(super) clears: bool,
    pub(super) values: Option<Factors>,
}

/// The factors that a multiplier gem can draw.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Factors {
    pub weights: Weights,
    pub factors: Vec<u32>,
}

/// The entry of a list whose last entry covers every later index.
fn entry<T: Copy + Default>(list: &[T], index: usize) -> T {
    list.get(index).or(list.last()).copied().unwrap_or_default()
}

impl Matching {
    /// The directions in which runs lie, with perpendicular ones in pairs. Only lines have runs, but
    /// connected groups spread in the same two directions.
    pub(crate) fn directions(self) -> &'static [Direction] {
        const ALL: [Direction; 4] = [(0, 1), (1, 0), (1, 1), (1, -1)];
        match self {
            Self::Groups | Self::Lines => &ALL[..2],
            Self::LinesAndDiagonals => &ALL,
            Self::Anywhere | Self::Ways | Self::Paylines => &[],
        }
    }

    /// Whether groups are made of straight runs, and so have a shape.
    pub(crate) fn has_runs(self) -> bool {
        match self {
            Self::Lines | Self::LinesAndDiagonals => true,
            Self::Groups | Self::Anywhere | Self::Ways | Self::Paylines => false,
        }
    }

    /// The largest size of a group on this board.
    pub(crate) fn largest_group(self, grid: Grid) -> usize {
        match self {
            Self::Groups | Self::Lines | Self::LinesAndDiagonals | Self::Anywhere => {
                grid.cell_count()
            }
            Self::Ways | Self::Paylines => grid.columns,
        }
    }
}

impl Role {
    pub(crate) const ALL: [Self; 5] =
        [Self::Drill, Self::Wild, Self::Blocker, Self::Scatter, Self::Multiplier];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Drill => "drill",
            Self::Wild => "wild",
            Self::Blocker => "blocker",
            Self::Scatter => "scatter",
            Self::Multiplier => "multiplier",
        }
    }
}

impl Kept {
    pub const ALL: [Self; 3] = [Self::Multipliers, Self::CellMultipliers, Self::MultiplierGems];

    pub fn name(self) -> &'static str {
        match self {
            Self::CellMultipliers => "cell_multipliers",
            Self::MultiplierGems => "multiplier_gems",
            Self::Multipliers => "multipliers",
        }
    }
}

impl Factors {
    /// The weight of a factor, which the list may name more than once.
    pub fn weight_of(&self, factor: u32) -> u32 {
        let entries = self.factors.iter().zip(self.weights.each());
        entries.filter(|&(&listed, _)| listed == factor).map(|(_, weight)| weight).sum()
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

    /// The pays from the level's least group upward, or a scatter's from 0 scatters upward. The last
    /// covers all larger sizes.
    pub fn pays(&self) -> &[Pay] {
        &self.pays
    }

    /// The free spins that a scatter wins, from 0 scatters upward. The last covers all larger counts.
    pub fn spins(&self) -> &[u32] {
        &self.spins
    }

    /// Whether this is a scatter that clears as a group, rather than being counted when the spin ends.
    pub fn clears(&self) -> bool {
        self.clears
    }

    /// What a multiplier gem can draw.
    pub(crate) fn values(&self) -> Option<&Factors> {
        self.values.as_ref()
    }

    /// The pay and the free spins that `count` of this scatter win.
    #[inline]
    pub(crate) fn scatter_award(&self, count: usize) -> (Pay, u32) {
        (entry(&self.pays, count), entry(&self.spins, count))
    }

    /// Whether `count` of this scatter win a pay or free spins.
    pub(crate) fn scatter_wins(&self, count: usize) -> bool {
        self.scatter_award(count) != (Pay::ZERO, 0)
    }
}

impl Level {
    /// The number among the game's levels, or among its features, from 1.
    pub fn number(&self) -> u8 {
        self.number
    }

    /// The name, which every feature has and a level may have.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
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

    /// The largest size that a paying gem's group can have.
    pub(crate) fn largest_group(&self) -> usize {
        self.matching.largest_group(self.grid)
    }

    /// Which cells clear together.
    pub fn matching(&self) -> Matching {
        self.matching
    }

    /// For each payline, its row in each column, where 0 is the bottom.
    pub fn paylines(&self) -> &[Vec<u8>] {
        &self.paylines
    }

    /// The factors of the first, second and later paying steps. The last repeats.
    pub fn multipliers(&self) -> &[u32] {
        &self.multipliers
    }

    /// A cell's value after it has been in one, two and more groups. The last repeats. It is empty on a
    /// level without cell multipliers.
    pub fn cell_multipliers(&self) -> &[u32] {
        &self.cell_multipliers
    }

    /// The price of a round, relative to the stake.
    pub fn cost(&self) -> Pay {
        self.cost
    }

    /// Whether this feature carries `kept` from one free spin to the next.
    pub(crate) fn keeps(&self, kept: Kept) -> bool {
        self.keep.contains(&kept)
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

    /// The cells that share an edge with this one.
    #[inline]
    pub(crate) fn neighbours(&self, cell: Cell) -> Cells {
        self.neighbours[cell.number()]
    }

    pub(crate) fn gem_names(&self) -> Vec<&str> {
        self.kinds.iter().map(GemKind::name).collect()
    }

    pub(crate) fn paying_gems(&self) -> impl Iterator<Item = (Gem, &GemKind)> + Clone {
        self.gems().filter(|(_, kind)| kind.role.is_none())
    }

    #[inline]
    pub(crate) fn kind(&self, gem: Gem) -> &GemKind {
        &self.kinds[gem.index()]
    }

    #[inline]
    pub(crate) fn gem_with(&self, role: Role) -> Option<Gem> {
        self.gems().find(|(_, kind)| kind.role == Some(role)).map(|(gem, _)| gem)
    }

    /// The scatter that is counted when a spin ends, which is one that does not clear.
    #[inline]
    pub(crate) fn counted_scatter(&self) -> Option<Gem> {
        self.gem_with(Role::Scatter).filter(|&gem| !self.kind(gem).clears)
    }

    /// The multiplier gem, with what it can draw.
    #[inline]
    pub(crate) fn multiplier_gem(&self) -> Option<(Gem, &Factors)> {
        self.gems().find_map(|(gem, kind)| Some((gem, kind.values()?)))
    }

    pub(crate) fn source(&self) -> &GemSource {
        &self.source
    }

    /// Whether `gem` can ever be dealt, on the opening board or later.
    pub(crate) fn can_draw(&self, gem: Gem) -> bool {
        self.source.can_draw(gem)
    }

    /// The size by which a group of `gem` on these cells is looked up in its pay table.
    #[inline]
    pub(crate) fn group_size(&self, gem: Gem, cells: Cells) -> usize {
        match self.matching {
            Matching::Ways if self.kind(gem).role.is_none() => {
                self.grid.count_by_column(cells).filter(|&count| count > 0).count()
            }
            Matching::Ways
            | Matching::Groups
            | Matching::Lines
            | Matching::LinesAndDiagonals
            | Matching::Anywhere
            | Matching::Paylines => cells.len(),
        }
    }

    /// The pay table's entry for a group, before any multiplier.
    #[inline]
    pub(crate) fn listed_pay(&self, gem: Gem, size: usize) -> Pay {
        let kind = self.kind(gem);
        let least = if kind.role.is_none() { self.min_group } else { 0 };
        entry(&kind.pays, size.saturating_sub(least))
    }

    /// The factor of the paying step that follows `earlier_paying_steps` others.
    #[inline]
    pub(crate) fn multiplier(&self, earlier_paying_steps: usize) -> u32 {
        entry(&self.multipliers, earlier_paying_steps)
    }

    /// The value of a cell that has been in `groups` groups.
    pub(crate) fn cell_multiplier(&self, groups: usize) -> u32 {
        groups.checked_sub(1).map_or(0, |index| entry(&self.cell_multipliers, index))
    }
}
