//! The rules of a level or a feature, laid out for bit planes.

use std::array;

use fearless_simd::Level as Vectors;
use fearless_simd::prelude::*;

use super::codes::Codes;
use super::effects::EffectsPlan;
use super::factors::FactorPlan;
use super::gem_factors::GemFactorPlan;
use super::layout::LayoutPlan;
use super::lookup::DrawTable;
use super::planes::{
    Code, LaneMask, Lanes, MAX_BASE_GEMS, MAX_PLANES, MAX_SIDE, at_least, fits_a_word, splat,
};
use super::queue::{CHANGED, COVERED, SHAPE};
use super::reels::ReelPlan;
use super::tape::TapePlan;
use crate::game::board::{Gem, Shape};
use crate::game::rules::{GemSource, Kept, Level, Matching, Mechanic, Role, Rules};
use crate::input::limits::MAX_STEPS;

/// The distance in bits to the next cell in each of `Matching::directions`.
pub(super) const STRIDES: [u32; 4] = [1, 8, 9, 7];
/// The values of an event's size. Tables this long need no check of their bounds.
const SIZES: usize = 128;

/// What the vector passes and their scorer play, and what they play if the plan is extended.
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
        PayingWild,
        OwnMinGroup,
        GemSpins,
        PlainReels,
        KeptMeter,
    ]
};
const TAKEN_IF_EXTENDED: &[Mechanic] = {
    use Mechanic::*;
    &[ManyGems, Variants, GemFactors, Effects, Heights, SideReels, TallGems]
};

pub(super) struct Plan {
    pub vectors: Vectors,
    pub codes: Codes,
    pub planes: usize,
    pub kinds: usize,
    pub rows: usize,
    /// Every cell, unless the spins draw their heights.
    pub board: u64,
    pub is_extended: bool,
    /// The fields that its spins carry beside their planes and tapes.
    pub extra_fields: Vec<usize>,
    pub layout: LayoutPlan,
    pub effects: EffectsPlan,
    pub gem_factors: Option<GemFactorPlan>,
    pub cascades: bool,
    pub source: Source,

    pub matching: Matching,
    /// On plain reels it is never reached.
    pub max_steps: usize,
    /// For each direction, the cells that have a next one.
    pub linkable: [u64; 4],
    /// Each line's cells.
    pub paylines: Vec<u64>,

    /// The paying gems, those with the smallest groups first. Most levels have one class.
    pub classes: Vec<Class>,
    /// The gems that fall, and are in no group of a paying gem. These and the next five are left
    /// out where they can never appear.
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
    pub listed_pays: [[u32; SIZES]; MAX_BASE_GEMS],
    /// The same for the free spins that paying gems win. It is empty if none does.
    pub listed_spins: Vec<[u16; SIZES]>,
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
    /// Whether anything needs those cells.
    pub notes_cells: bool,
    pub factors: Option<FactorPlan>,
    pub keeps_multipliers: bool,
    pub keeps_cell_multipliers: bool,
    pub keeps_multiplier_gems: bool,
}

/// Paying gems that are searched alike.
pub(super) struct Class {
    pub least: usize,
    /// The wild that joins their groups. A paying wild is in a class that has none.
    pub wild: Option<Code>,
    /// Each gem with its bit in a set of candidates, and all those bits.
    pub paying: Vec<(Code, u64)>,
    pub bits: u64,
    /// The columns that every win by ways or on a payline reaches.
    pub first_columns: u64,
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
    /// The error is what keeps the level from the kernel. It completes "the level has".
    pub fn new(rules: &Rules, level: &Level, vectors: Vectors) -> Result<Self, String> {
        let grid = level.grid();
        if !fits_a_word(grid) {
            return Err(format!("a board of {grid} cells, beyond 8×8"));
        }
        level.uses_only(&[TAKEN, TAKEN_IF_EXTENDED].concat()).map_err(|other| other.to_string())?;
        let (codes, is_extended) = (Codes::new(level)?, level.uses_only(TAKEN).is_err());
        let (layout, effects) = (LayoutPlan::new(level, &codes), EffectsPlan::new(level, &codes));
        let gem_factors = GemFactorPlan::new(level, &codes);
        let extra_fields = [
            (SHAPE, layout.draws_heights()),
            (COVERED, layout.tall_cells != 0),
            (CHANGED, !effects.is_empty()),
        ];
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
            let (pay, spins) = scatter.map(|kind| kind.award(count)).unwrap_or_default();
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
        let prices_by_cells =
            pays_by_ways || !level.cell_multipliers().is_empty() || gem_factors.is_some();
        let mut plan = Self {
            vectors,
            planes: codes.planes().max(if is_extended { MAX_PLANES } else { 3 }),
            kinds: level.gems().len(),
            rows: level.rows(),
            board: layout.least_board,
            is_extended,
            extra_fields: extra_fields
                .into_iter()
                .filter(|it| it.1)
                .map(|(field, _)| field)
                .collect(),
            cascades: level.cascades(),
            source: match level.source() {
                GemSource::Weights(weights) => {
                    Source::Tape(TapePlan::new(level, weights, &codes, is_extended)?)
                }
                GemSource::Reels(reels) => {
                    Source::Reels(ReelPlan::new(grid.columns, reels, &codes))
                }
            },
            matching: level.matching(),
            max_steps: if level.cascades() { rules.max_steps() } else { MAX_STEPS + 1 },
            linkable: array::from_fn(|index| cells_with_next(directions[index])),
            paylines: level.paylines().iter().map(cells_of_line).collect(),
            classes: Vec::new(),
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
            listed_pays: [[0; SIZES]; MAX_BASE_GEMS],
            listed_spins: Vec::new(),
            scatter_awards,
            multipliers: level.multipliers().to_vec(),
            has_shapes: level.matching().has_runs(),
            shape_factors: array::from_fn(|index| {
                let shape = Shape::ALL.get(index).filter(|_| level.matching().has_runs());
                shape.map_or(1, |&shape| level.shape_factor(shape))
            }),
            cell_values: [&[0], level.cell_multipliers()].concat(),
            pays_by_ways,
            prices_by_cells,
            notes_cells: prices_by_cells || effects.on_win.iter().any(|effect| !effect.is_a_mask),
            factors: level.multiplier_gem().map(|(_, values)| FactorPlan {
                table: DrawTable::new(&values.weights),
                values: values.factors.clone(),
            }),
            keeps_multipliers: level.keeps(Kept::Multipliers),
            keeps_cell_multipliers: level.keeps(Kept::CellMultipliers),
            keeps_multiplier_gems: level.keeps(Kept::MultiplierGems),
            codes,
            layout,
            effects,
            gem_factors,
        };
        for (gem, _) in level.gems().filter(|(_, kind)| kind.counts_as().is_none()) {
            plan.add_gem(level, gem);
        }
        // On a payline, wilds alone may stand even for a gem that never appears.
        level.paying_gems().for_each(|(gem, _)| plan.add_paying_gem(level, gem));
        plan.classes.sort_by_key(|class| class.least);
        Ok(plan)
    }

    fn add_gem(&mut self, level: &Level, gem: Gem) {
        let (kind, code) = (level.kind(gem), self.codes.of(gem));
        self.listed_pays[code.0] = array::from_fn(|size| level.listed_pay(gem, size).0 as u32);
        let drawn = level.can_appear(gem).then_some(code);
        match kind.role() {
            None => {}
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

    fn add_paying_gem(&mut self, level: &Level, gem: Gem) {
        let (kind, code) = (level.kind(gem), self.codes.of(gem));
        let (least, wild) = (kind.least_size(), self.wild.filter(|&wild| wild != code));
        let known =
            self.classes.iter().position(|class| (class.least, class.wild) == (least, wild));
        let index = known.unwrap_or_else(|| {
            let first_columns = u64::MAX >> (64 - 8 * least.min(MAX_SIDE));
            self.classes.push(Class { least, wild, paying: Vec::new(), bits: 0, first_columns });
            self.classes.len() - 1
        });
        self.classes[index].paying.push((code, 1 << code.0));
        self.classes[index].bits |= 1 << code.0;
        if !kind.spins().is_empty() {
            self.listed_spins.resize(MAX_BASE_GEMS, [0; SIZES]);
            self.listed_spins[code.0] = array::from_fn(|size| kind.award(size).1 as u16);
        }
    }

    /// Whether linked cells are searched for one gem at a time, and not for all at once.
    #[inline(always)]
    pub fn links_gem_by_gem(&self) -> bool {
        self.wild.is_some() || self.classes.len() > 1
    }

    /// Whether a spin's last board must be made even though it is not searched.
    #[inline(always)]
    pub fn makes_last_board(&self) -> bool {
        self.counts_last_board() || !self.effects.on_land.is_empty()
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
