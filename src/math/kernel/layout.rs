//! Columns of different heights, and side reels.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::codes::Codes;
use super::keystream::{BatchKey, INTERLEAVED, Words, empty_blocks, low_labels, make_blocks};
use super::lookup::ChoiceTable;
use super::planes::{Lanes, MAX_SIDE, bits, cells_where, splat};
use super::queue::{HOLES, LABEL, PADDED_SPINS, Queue, SHAPE, SIDE_GEMS, label};
use super::reels::StripPlan;
use super::tape::highest_word_below;
use crate::game::fair::Purpose;
use crate::game::rules::{Choice, Level, SideReel};
use crate::input::limits::MAX_SIDE_REELS;

/// For each side reel and slot, the stop that the reel's first cell has reached.
pub(super) type SideStops = [[u32; PADDED_SPINS]; MAX_SIDE_REELS];

pub(super) struct LayoutPlan {
    /// The cells that are in no side reel's row.
    pub columns: u64,
    /// The cells that can be upper cells of tall gems.
    pub tall_cells: u64,
    /// The board when every column draws its least height.
    pub least_board: u64,
    /// Those that take a word, in order.
    heights: Vec<HeightDraw>,
    pub side_reels: Vec<SidePlan>,
}

struct HeightDraw {
    column: usize,
    table: ChoiceTable,
    /// A word above each threshold adds these cells to its half of the board.
    additions: Vec<(i32, u32)>,
    highest_kept_word: i32,
}

pub(super) struct SidePlan {
    pub row: u32,
    /// Eight times the number of each column, in the order in which they fill.
    shifts: Vec<u32>,
    cells: u64,
    strip: StripPlan,
    /// By stop, and a few beyond the last: the codes of eight gems from there on, and the stop itself.
    windows: Vec<(u64, u32)>,
}

fn up_to(height: u32) -> u64 {
    (1 << height) - 1
}

impl LayoutPlan {
    pub fn new(level: &Level, codes: &Codes) -> Self {
        let reels = level.side_reels().iter().zip(level.rows()..);
        let side_reels: Vec<_> = reels.map(|(reel, row)| SidePlan::new(reel, row, codes)).collect();
        let least = |column: usize| {
            level.heights().get(column).map_or(level.rows(), |it| it.values()[0] as usize)
        };
        let least_columns =
            cells_where(|column, row| column < level.columns() && row < least(column));
        let drawn = level.heights().iter().enumerate().filter(|(_, it)| it.values().len() > 1);
        Self {
            columns: cells_where(|_, row| row < level.rows()),
            tall_cells: cells_where(|column, row| {
                row > 0 && level.tall_columns().contains(&column)
            }),
            least_board: side_reels.iter().fold(least_columns, |board, reel| board | reel.cells),
            heights: drawn.map(|(column, choice)| HeightDraw::new(column, choice)).collect(),
            side_reels,
        }
    }

    #[inline(always)]
    pub fn draws_heights(&self) -> bool {
        !self.heights.is_empty()
    }

    pub fn is_drawn(&self) -> bool {
        self.draws_heights() || !self.side_reels.is_empty()
    }

    /// Moves each spin's side reels on by the cells that they cleared, and looks up what they show.
    pub fn look_up_side_gems(&self, is_opening: bool, queue: &mut Queue, stops: &mut SideStops) {
        let mut queue = queue.fields();
        for (index, (reel, stops)) in self.side_reels.iter().zip(stops).enumerate() {
            let counted = if is_opening { 0 } else { reel.cells };
            let [labels, holes, shown] = queue.three_fields([LABEL, HOLES, SIDE_GEMS + index]);
            for ((&mut label, holes), shown) in labels.iter_mut().zip(holes).zip(shown) {
                let stop = &mut stops[label::slot(label)];
                // This sums the bytes, which are 0 or 1. Older CPUs have no instruction that counts bits.
                let cleared = ((*holes & counted) >> reel.row).wrapping_mul(u64::MAX / 0xff) >> 56;
                (*shown, *stop) = reel.windows[*stop as usize + cleared as usize];
            }
        }
    }

    /// Draws one spin's layout afresh from `rand_chacha`, and skips any discarded words.
    #[cold]
    #[inline(never)]
    fn draw_again(&self, key: &BatchKey<'_>, label: u64, stops: &mut SideStops) -> u64 {
        let mut stream = key.stream_from(label, Purpose::Layout.first_block(0));
        let mut shape = self.least_board;
        for height in &self.heights {
            shape |= up_to(height.table.draw(|| stream.word())) << (8 * height.column);
        }
        for (reel, stops) in
            self.side_reels.iter().zip(stops).filter(|(reel, _)| reel.strip.stops > 1)
        {
            stops[label::slot(label)] = reel.strip.draw_singly(&mut stream);
        }
        shape
    }
}

impl HeightDraw {
    fn new(column: usize, choice: &Choice) -> Self {
        let weights = choice.weights();
        let higher = weights.running_sums().iter().zip(&choice.values()[1..]);
        let addition = |(&ticket, &height)| {
            (highest_word_below(ticket, weights), (up_to(height) as u32) << (8 * (column % 4)))
        };
        Self {
            column,
            table: ChoiceTable::new(choice, |height| height),
            additions: higher.map(addition).collect(),
            highest_kept_word: highest_word_below(weights.total(), weights),
        }
    }
}

impl SidePlan {
    fn new(reel: &SideReel, row: usize, codes: &Codes) -> Self {
        let stops = reel.strip.length();
        let window = |stop| {
            let shown = std::array::from_fn(|dealt| codes.of(reel.gem(stop, dealt)).0 as u8);
            (u64::from_le_bytes(shown), (stop % stops) as u32)
        };
        Self {
            row: row as u32,
            shifts: reel.columns.iter().map(|&column| 8 * column as u32).collect(),
            cells: cells_where(|column, at| at == row && reel.columns.contains(&column)),
            strip: StripPlan::new(0, stops),
            windows: (0..stops + MAX_SIDE).map(window).collect(),
        }
    }

    /// Closes the reel's holes in a word that has a byte for each column. The cells left vacant take
    /// their bytes of `entering`, which are in the order in which the cells fill.
    #[inline(always)]
    pub fn slide<S: Simd>(
        &self,
        by_column: Lanes<S>,
        holes: Lanes<S>,
        entering: Lanes<S>,
    ) -> Lanes<S> {
        let none = splat(holes.token(), 0);
        let (mut in_order, mut kept) = (none, none);
        for &shift in self.shifts.iter().rev() {
            let stays = (holes & 1 << (shift + self.row)).simd_eq(0);
            in_order = stays.select(in_order << 8 | by_column >> shift & 0xff, in_order);
            kept = stays.select(kept << 8 | 0xff, kept);
        }
        in_order |= entering & !kept;
        let mut slid = none;
        for &shift in &self.shifts {
            slid |= (in_order & 0xff) << shift;
            in_order >>= 8;
        }
        slid
    }
}

/// Draws the heights and the side reels' stops of each spin of a new batch.
#[simd]
pub(super) fn draw_layout<S: Simd>(
    simd: S,
    layout: &LayoutPlan,
    key: &BatchKey<'_>,
    queue: &mut Queue,
    stops: &mut SideStops,
) {
    let (lanes, queue, zero) = (Words::<S>::LEN, &mut queue.fields(), Words::<S>::splat(simd, 0));
    let (input, mut blocks) = (key.block(Purpose::Layout.first_block(0)), empty_blocks(simd));
    for first in (0..queue.len).step_by(INTERLEAVED * lanes) {
        make_blocks(
            simd,
            &input,
            &key.low_nonces::<S>(low_labels(simd, queue, first)),
            &mut blocks,
        );
        for vector in 0..INTERLEAVED {
            let (at, words) = (first + vector * lanes, &blocks[vector]);
            let (mut halves, mut discarded) = ([zero; 2], S::mask32s::splat(simd, false));
            for (height, &word) in layout.heights.iter().zip(words) {
                let mut cells = zero;
                for &(threshold, addition) in &height.additions {
                    cells =
                        word.simd_gt(threshold).select(Words::<S>::splat(simd, addition), cells);
                }
                halves[height.column / 4] |= cells;
                discarded |= word.simd_gt(height.highest_kept_word);
            }
            let (low, high) = halves[0].interleave(halves[1]);
            queue.store::<S>(SHAPE, at, low.bitcast::<Lanes<S>>() | layout.least_board);
            queue.store::<S>(
                SHAPE,
                at + lanes / 2,
                high.bitcast::<Lanes<S>>() | layout.least_board,
            );

            let mut next_word = layout.heights.len();
            for (reel, stops) in layout.side_reels.iter().zip(stops.iter_mut()) {
                let mut stop = zero;
                if reel.strip.stops > 1 {
                    let discards;
                    (stop, discards) = reel.strip.draw::<S>(words[next_word]);
                    (discarded, next_word) = (discarded | discards, next_word + 1);
                }
                stop.store_slice(&mut stops[at..at + lanes]);
            }
            for lane in bits(discarded.to_bitmask()) {
                if let Some(&label) = queue.field_mut(LABEL).get(at + lane) {
                    queue.field_mut(SHAPE)[at + lane] = layout.draw_again(key, label, stops);
                }
            }
        }
    }
}
