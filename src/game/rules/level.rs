//! One level or feature of a game: its board, its gems and what clears.

use serde::{Deserialize, Serialize};

use super::gem_kind::entry;
use super::{Choice, Effect, Factors, GemKind, GemSource, Moment, Pay, Role, SideReel};
use crate::game::board::{Cell, Cells, Direction, Gem, GemSet, Grid, Shape};

/// A board with its gems and their pays. Paid spins are played on a game's levels, and free spins on
/// its features, which have this type too.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Level {
    pub(super) number: u8,
    pub(super) name: Option<String>,
    /// It has a row for each side reel, above the others.
    pub(super) grid: Grid,
    /// These three follow from the other fields.
    pub(super) neighbours: Vec<Cells>,
    pub(super) lanes: Vec<Vec<Cell>>,
    pub(super) replays_on_a_board: bool,
    /// One for each column, or none if every column is as high as the board.
    pub(super) heights: Vec<Choice>,
    /// From 0, in rising order.
    pub(super) tall_columns: Vec<usize>,
    pub(super) side_reels: Vec<SideReel>,
    pub(super) effects: Vec<Effect>,
    pub(super) cascades: bool,
    pub(super) factor_rule: FactorRule,
    pub(super) max_group_factor: Option<u32>,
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

/// How the factors of a group's gems multiply its pay.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FactorRule {
    Add,
    Multiply,
    /// A gem counts as that many gems of its column.
    Split,
}

impl FactorRule {
    pub const NAMED: [(&str, Self); 3] =
        [("add", Self::Add), ("multiply", Self::Multiply), ("split", Self::Split)];
}

/// What a feature can carry from one free spin to the next. The variants are in the order of their names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kept {
    /// How many groups each cell has been in.
    CellMultipliers,
    /// How many gems have won, and which effects have spent that.
    Meter,
    /// The running sum of the multiplier gems' factors.
    MultiplierGems,
    /// The count of paying steps, which picks a step's multiplier.
    Multipliers,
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

impl Kept {
    pub const ALL: [Self; 4] =
        [Self::Multipliers, Self::CellMultipliers, Self::MultiplierGems, Self::Meter];

    pub fn name(self) -> &'static str {
        match self {
            Self::CellMultipliers => "cell_multipliers",
            Self::Meter => "meter",
            Self::MultiplierGems => "multiplier_gems",
            Self::Multipliers => "multipliers",
        }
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

    /// The board's height, without its side reels. Each of those has a further row, above these.
    pub fn rows(&self) -> usize {
        self.grid.rows - self.side_reels.len()
    }

    /// The cells along which gems move, in the order in which they fill: each column at its greatest
    /// height, and then each side reel.
    pub(crate) fn lanes(&self) -> &[Vec<Cell>] {
        &self.lanes
    }

    /// Each column's choice of height, or nothing if all are as high as the board.
    pub(crate) fn heights(&self) -> &[Choice] {
        &self.heights
    }

    /// The greatest height that a column can draw.
    pub(crate) fn greatest_height(&self, column: usize) -> usize {
        self.heights.get(column).map_or(self.rows(), |choice| choice.largest() as usize)
    }

    pub(crate) fn tall_columns(&self) -> &[usize] {
        &self.tall_columns
    }

    pub(crate) fn side_reels(&self) -> &[SideReel] {
        &self.side_reels
    }

    pub(crate) fn effects(&self) -> &[Effect] {
        &self.effects
    }

    /// The effects that fire at this moment, each with its index.
    pub(crate) fn effects_on(
        &self,
        moment: Moment,
    ) -> impl Iterator<Item = (usize, &Effect)> + Clone {
        self.effects.iter().enumerate().filter(move |(_, effect)| effect.on == moment)
    }

    /// Whether groups clear and gems fall. If not, the level has plain reels.
    pub fn cascades(&self) -> bool {
        self.cascades
    }

    pub(crate) fn factor_rule(&self) -> FactorRule {
        self.factor_rule
    }

    pub(crate) fn max_group_factor(&self) -> Option<u32> {
        self.max_group_factor
    }

    /// Whether it takes the boards, and not only the groups, to tell what a spin did and paid.
    #[inline]
    pub(crate) fn replays_on_a_board(&self) -> bool {
        self.replays_on_a_board
    }

    pub(crate) fn grid(&self) -> Grid {
        self.grid
    }

    /// The least size that clears, for a gem that has none of its own.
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
        self.gems().filter(|(_, kind)| kind.is_paying())
    }

    #[inline]
    pub(crate) fn kind(&self, gem: Gem) -> &GemKind {
        &self.kinds[gem.index()]
    }

    /// The gem as which this one is matched, counted and paid. `Gem::NONE` stays itself.
    #[inline]
    pub(crate) fn base_of(&self, gem: Gem) -> Gem {
        self.kinds.get(gem.index()).and_then(GemKind::counts_as).unwrap_or(gem)
    }

    /// The gem with its variants.
    pub(crate) fn forms_of(&self, base: Gem) -> impl Iterator<Item = Gem> + Clone {
        self.gems().map(|(gem, _)| gem).filter(move |&gem| self.base_of(gem) == base)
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
            || self.side_reels.iter().any(|reel| reel.strip.gems().contains(&gem))
    }

    /// The gems that can be dealt, and those that effects can make of them.
    pub(crate) fn gems_in_play(&self) -> GemSet {
        let all = || self.gems().map(|(gem, _)| gem);
        let mut in_play: GemSet = all().filter(|&gem| self.can_draw(gem)).collect();
        for _ in &self.effects {
            let has_any = |set: GemSet| set.iter().any(|gem| in_play.contains(gem));
            let live = self.effects.iter().filter(|it| has_any(it.sources) && has_any(it.targets));
            in_play = in_play.iter().chain(live.flat_map(Effect::gems_made)).collect();
        }
        in_play
    }

    /// Whether the gem or one of its variants can be on a board.
    pub(crate) fn can_appear(&self, base: Gem) -> bool {
        let in_play = self.gems_in_play();
        self.forms_of(base).any(|gem| in_play.contains(gem))
    }

    /// The size by which a group of `gem` on these cells is looked up in its pay table.
    #[inline]
    pub(crate) fn group_size(&self, gem: Gem, cells: Cells) -> usize {
        match self.matching {
            Matching::Ways if self.kind(gem).is_paying() => {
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
        self.kind(gem).award(size).0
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
