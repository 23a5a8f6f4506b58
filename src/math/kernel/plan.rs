//! The rules of a level or a feature, laid out for bit planes.

use std::array;

use fearless_simd::Level as Vectors;
use fearless_simd::prelude::*;

use super::factors::FactorPlan;
use super::lookup::DrawTable;
use super::planes::{Code, LaneMask, Lanes, MAX_PLANES, MAX_SIDE, at_least, fits_a_word, splat};
use super::reels::ReelPlan;
use super::tape::TapePlan;
use crate::game::board::{Gem, Shape};
use crate::game::rules::{GemSource, Kept, Level, Matching, Mechanic, Role, Rules};
use crate::input::limits::MAX_GEM_KINDS;

/// The distance in bits to the next cell in each of `Matching::directions`.
pub(super) const STRIDES: [u32; 4] = [1, 8, 9, 7];
/// The values of an event's size. Tables this long need no check of their bounds.
const SIZES: usize = 128;

/// What the vector passes and their scorer play.
const TAKEN: &[Mechanic] = {
    use Mechanic::*;
    &[
        Drill,
        Wild,
        Blocker,
        Scatter,
        ClearingScatter,
        MultiplierGem,
        StepMultipliers,
        CellMultipliers,
        ShapeFactors,
        Feature,
        KeptMultipliers,
    ]
};

pub(super) struct Plan {
    pub vectors: Vectors,
    pub planes: usize,
    pub kinds: usize,
    pub rows: usize,
    /// Every cell.
    pub board: u64,
    pub source: Source,

    pub matching: Matching,
    pub min_group: usize,
    pub max_steps: usize,
    /// For each direction, the cells that have a next one.
    pub linkable: [u64; 4],
    /// The columns that every win by ways or on a payline reaches.
    pub first_columns: u64,
    /// Each line's cells.
    pub paylines: Vec<u64>,

    /// Each with its bit in a set of candidates.
    pub paying: Vec<(Code, u64)>,
    /// The gems that fall, and are in no group of a paying gem. These and the next five are left
    /// out where they can never be drawn.
    pub unmatched: Vec<Code>,
    pub drill: Option<Code>,
    pub wild: Option<Code>,
    pub multiplier: Option<Code>,
    pub clearing_scatter: Option<Code>,
    pub last_board_scatter: Option<Code>,
    /// Bit `n − 1` is set if `n` scatters win something.
    winning_counts: u64,
    /// Fewer scatters than this on a last board win nothing.
    pub least_scatters_at_end: usize,

    pub cap: u64,
    /// By code, then by size.
    pub listed_pays: [[u32; SIZES]; MAX_GEM_KINDS],
    /// By count.
    pub scatter_awards: [ScatterAward; SIZES],
    pub multipliers: Vec<u32>,
    pub has_shapes: bool,
    pub shape_factors: [u32; 8],
    /// A cell's value by the groups that it has been in, from 0.
    pub cell_values: Vec<u32>,
    pub pays_by_ways: bool,
    /// Whether a group's pay depends on where its cells are.
    pub prices_by_cells: bool,
    pub factors: Option<FactorPlan>,
    pub keeps_multipliers: bool,
    pub keeps_cell_multipliers: bool,
    pub keeps_multiplier_gems: bool,
}

#[expect(
    clippy::large_enum_variant,
    reason = "a run has one plan, and a box would cost the hot loops a load"
)]
pub(super) enum Source {
    Tape(TapePlan),
    Reels(ReelPlan),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct ScatterAward {
    pub pay: u32,
    pub spins: u16,
}

impl ScatterAward {
    pub fn is_a_win(self) -> bool {
        self != Self::default()
    }
}

impl Plan {
    /// `None` if the board does not fit a word, or the level has a mechanic that is not taken.
    pub fn new(rules: &Rules, level: &Level, vectors: Vectors) -> Option<Self> {
        let grid = level.grid();
        if !fits_a_word(grid) || level.uses_only(TAKEN).is_err() {
            return None;
        }
        let cells_with_next = |direction| {
            let places = (0..grid.columns).flat_map(|c| (0..grid.rows).map(move |r| (c, r)));
            let linked =
                places.filter(|&(c, r)| grid.neighbour(grid.cell(c, r), direction).is_some());
            linked.fold(0, |cells, (column, row)| cells | 1 << (8 * column + row))
        };
        let cells_of_line = |rows: &Vec<u8>| {
            rows.iter().enumerate().fold(0, |cells, (column, row)| cells | 1 << row << (8 * column))
        };
        let directions = Matching::LinesAndDiagonals.directions();
        let scatter = level.gem_with(Role::Scatter).map(|gem| level.kind(gem));
        let scatter_awards = array::from_fn(|count| {
            let (pay, spins) = scatter.map(|kind| kind.scatter_award(count)).unwrap_or_default();
            ScatterAward { pay: pay.0 as u32, spins: spins as u16 }
        });
        let pays_by_ways = match level.matching() {
            Matching::Ways => true,
            Matching::Groups
            | Matching::Lines
            | Matching::LinesAndDiagonals
            | Matching::Anywhere
            | Matching::Paylines => false,
        };
        let mut plan = Self {
            vectors,
            planes: if level.gems().len() <= 8 { 3 } else { MAX_PLANES },
            kinds: level.gems().len(),
            rows: grid.rows,
            board: cells_with_next((0, 0)),
            source: match level.source() {
                GemSource::Weights(weights) => Source::Tape(TapePlan::new(grid, weights)),
                GemSource::Reels(reels) => Source::Reels(ReelPlan::new(grid.columns, reels)),
            },
            matching: level.matching(),
            min_group: level.min_group(),
            max_steps: rules.max_steps(),
            linkable: array::from_fn(|index| cells_with_next(directions[index])),
            first_columns: u64::MAX >> (64 - 8 * level.min_group().min(MAX_SIDE)),
            paylines: level.paylines().iter().map(cells_of_line).collect(),
            paying: Vec::new(),
            unmatched: Vec::new(),
            drill: None,
            wild: None,
            multiplier: None,
            clearing_scatter: None,
            last_board_scatter: None,
            winning_counts: (0..64)
                .map(|bit| u64::from(scatter_awards[bit + 1].is_a_win()) << bit)
                .sum(),
            least_scatters_at_end: SIZES,
            cap: rules.max_pay().0,
            listed_pays: [[0; SIZES]; MAX_GEM_KINDS],
            scatter_awards,
            multipliers: level.multipliers().to_vec(),
            has_shapes: level.matching().has_runs(),
            shape_factors: array::from_fn(|index| {
                let shape = Shape::ALL.get(index).filter(|_| level.matching().has_runs());
                shape.map_or(1, |&shape| level.shape_factor(shape))
            }),
            cell_values: [&[0], level.cell_multipliers()].concat(),
            pays_by_ways,
            prices_by_cells: pays_by_ways || !level.cell_multipliers().is_empty(),
            factors: level.multiplier_gem().map(|(_, values)| FactorPlan {
                table: DrawTable::new(&values.weights),
                values: values.factors.clone(),
            }),
            keeps_multipliers: false,
            keeps_cell_multipliers: false,
            keeps_multiplier_gems: false,
        };
        level.gems().for_each(|(gem, _)| plan.add_gem(level, gem));
        for kept in Kept::ALL {
            *match kept {
                Kept::Multipliers => &mut plan.keeps_multipliers,
                Kept::CellMultipliers => &mut plan.keeps_cell_multipliers,
                Kept::MultiplierGems => &mut plan.keeps_multiplier_gems,
            } = level.keeps(kept);
        }
        Some(plan)
    }

    fn add_gem(&mut self, level: &Level, gem: Gem) {
        let (kind, code) = (level.kind(gem), Code::of(gem));
        self.listed_pays[code.0] = array::from_fn(|size| level.listed_pay(gem, size).0 as u32);
        let drawn = level.can_draw(gem).then_some(code);
        match kind.role() {
            // On a payline, wilds alone may stand even for a gem that is never drawn.
            None => self.paying.push((code, 1 << code.0)),
            Some(Role::Drill) => self.drill = drawn,
            Some(Role::Wild) => self.wild = drawn,
            Some(Role::Blocker) => self.unmatched.extend(drawn),
            Some(Role::Multiplier) => {
                self.multiplier = drawn;
                self.unmatched.extend(drawn);
            }
            Some(Role::Scatter) if kind.clears() => {
                self.clearing_scatter = drawn;
                self.unmatched.extend(drawn);
            }
            Some(Role::Scatter) => {
                // A feature buy wins with no scatter, so it need not be drawn.
                let least = self.scatter_awards.iter().position(|award| award.is_a_win());
                (self.last_board_scatter, self.least_scatters_at_end) =
                    (drawn, least.unwrap_or(SIZES));
                self.unmatched.extend(drawn);
            }
        }
    }

    /// Whether anything on a spin's last board can change its pay.
    #[inline(always)]
    pub fn counts_last_board(&self) -> bool {
        self.least_scatters_at_end < SIZES || self.multiplier.is_some()
    }

    #[inline(always)]
    pub fn has_cell_multipliers(&self) -> bool {
        self.cell_values.len() > 1
    }

    /// The lanes in which a clearing scatter wins with so many cells.
    #[inline(always)]
    pub fn winning_scatters<S: Simd>(&self, counts: Lanes<S>) -> LaneMask<S> {
        let wins = splat(counts.token(), self.winning_counts) >> ((counts - 1) & 63) & 1;
        wins.simd_ne(0) & at_least::<S>(counts, 1)
    }
}
