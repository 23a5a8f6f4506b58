//! The gems in play: clear, compact, refill.
//!
//! Gems move along *lanes*: each column, and each side reel. A tall gem stands in its lowest cell,
//! and its other cells hold `Gem::NONE`, as do the cells that are in no lane.

use std::mem;

use super::{Dealer, Firing, Odds};
use crate::game::board::{Cell, Cells, Gem, Matrix, Swap};
use crate::game::outcome::{Change, ChoiceMade, Topic, cleared_by};
use crate::game::rules::{Choice, Level};
use crate::input::limits::{MAX_SIDE_CELLS, MAX_SIDE_REELS};

/// For each lane, a number of its cells.
type ByLane = [usize; MAX_SIDE_CELLS + MAX_SIDE_REELS];

/// A recorded matrix has no more gems for this column, counted from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct RanOut {
    pub column: usize,
}

/// What a spin drew and did, beside its big matrix and its steps.
#[derive(Clone, Default)]
pub(crate) struct BoardRecord {
    /// Empty on a level without `heights`.
    pub heights: Vec<usize>,
    pub side_reels: Vec<Vec<Gem>>,
    /// What land effects did to the opening board.
    pub opening: Firing,
    pub choices: Vec<ChoiceMade>,
}

/// One spin's board, with the standby matrix above it.
#[derive(Clone)]
pub(crate) struct Board<'a> {
    pub level: &'a Level,
    /// The big matrix so far, row after row. What has not fallen of it is the standby matrix.
    drawn: Vec<Gem>,
    /// How many rows were asked for. A recorded matrix may have fewer.
    pub rows_drawn: usize,
    /// For each column, the row of its lowest standby gem.
    pub next_row: Vec<usize>,
    side_stops: [usize; MAX_SIDE_REELS],
    /// The gem on each cell.
    pub gems: Vec<Gem>,
    /// The gems that have entered or been changed since land effects last fired.
    landed: Cells,
    pub record: BoardRecord,
}

impl<'a> Board<'a> {
    /// Draws the opening board (rules 3.2 and 12.2).
    pub fn open(level: &'a Level, dealer: &mut impl Dealer) -> Result<Self, RanOut> {
        let cell_count = level.grid().cell_count();
        let mut board = Self {
            level,
            drawn: Vec::with_capacity(2 * cell_count),
            rows_drawn: 0,
            next_row: vec![0; level.columns()],
            side_stops: [0; _],
            gems: vec![Gem::NONE; cell_count],
            landed: Cells::default(),
            record: BoardRecord::default(),
        };
        for (column, heights) in (0..).zip(level.heights()) {
            let height = board.choose(Topic::Height(column), heights, dealer);
            board.record.heights.push(height);
        }
        for (index, reel) in level.side_reels().iter().enumerate() {
            let odds = Odds::Even(reel.strip.length());
            board.side_stops[index] = board.draw(Topic::SideStop(index as u8), odds, dealer);
            board.record.side_reels.push(Vec::new());
        }
        board.draw_rows(level.rows(), dealer);
        board.refill(&[0; _])?;
        Ok(board)
    }

    /// The index of an option. A choice with one option takes no word (rule 12.1).
    pub(super) fn draw(&mut self, topic: Topic, odds: Odds<'_>, dealer: &mut impl Dealer) -> usize {
        let options = odds.options() as u16;
        if options == 1 {
            return 0;
        }
        let option = dealer.choose(topic, odds);
        self.record.choices.push(ChoiceMade { topic, option: option as u16, options });
        option
    }

    /// The value that a choice draws.
    pub(super) fn choose(
        &mut self,
        topic: Topic,
        choice: &Choice,
        dealer: &mut impl Dealer,
    ) -> usize {
        choice.values()[self.draw(topic, Odds::Weighted(choice.weights()), dealer)] as usize
    }

    /// The cells of a column or a side reel, in the order in which they fill.
    #[inline]
    pub fn lane(&self, index: usize) -> &'a [Cell] {
        let cells = &self.level.lanes()[index];
        self.record.heights.get(index).map_or(cells, |&height| &cells[..height])
    }

    fn draw_rows(&mut self, count: usize, dealer: &mut impl Dealer) {
        for row in self.rows_drawn..self.rows_drawn + count {
            for column in 0..self.level.columns() {
                if let Some(gem) = dealer.gem(self.level, column, row, self.lane(column).len()) {
                    self.drawn.push(gem);
                }
            }
        }
        self.rows_drawn += count;
    }

    /// Makes the changes, removes what clears, and fills the board again. If a recorded matrix runs
    /// out, the cells that it cannot fill stay empty.
    pub fn tumble(
        &mut self,
        won: Cells,
        changes: &[Change],
        dealer: &mut impl Dealer,
    ) -> Result<(), RanOut> {
        let (cleared, mut kept) = (cleared_by(won, changes), ByLane::default());
        let mut changed = Cells::default();
        for change in changes.iter().filter(|change| change.gem != Gem::NONE) {
            self.gems[change.cell.number()] = change.gem;
            changed.insert(change.cell);
        }

        // Rule 3.6: compact each lane toward its first cell.
        self.landed = Cells::default();
        for (index, kept) in kept.iter_mut().enumerate().take(self.level.lanes().len()) {
            let (lane, mut stays) = (self.lane(index), true);
            for &cell in lane {
                let gem = self.gems[cell.number()];
                // The upper cells of a tall gem go with its lowest.
                if gem != Gem::NONE {
                    stays = !cleared.contains(cell);
                }
                if changed.contains(cell) {
                    self.landed.insert(lane[*kept]);
                }
                // A cleared gem moves too, and is overwritten. That is faster than a branch.
                self.gems[lane[*kept].number()] = gem;
                *kept += usize::from(stays);
            }
        }

        // Rule 3.7: extend the standby matrix by whole rows.
        let holes = (0..self.level.columns()).map(|column| self.lane(column).len() - kept[column]);
        let standby = self.next_row.iter().map(|next| self.rows_drawn - next);
        let (need_rows, avail_rows) = (holes.max().unwrap_or(0), standby.min().unwrap_or(0));
        self.draw_rows(need_rows.saturating_sub(avail_rows), dealer);
        self.refill(&kept)
    }

    /// Fills each lane behind the cells that it `kept` (rules 3.8 and 12.3).
    fn refill(&mut self, kept: &ByLane) -> Result<(), RanOut> {
        let (columns, mut result) = (self.level.columns(), Ok(()));
        for (column, &kept) in kept.iter().enumerate().take(columns) {
            let (is_tall, mut below) = (self.level.tall_columns().contains(&column), None);
            for &cell in &self.lane(column)[kept..] {
                let gem = self.drawn.get(self.next_row[column] * columns + column).copied();
                result = result.and(gem.map(drop).ok_or(RanOut { column }));
                self.enter(cell, gem.filter(|_| !(is_tall && gem == below)).unwrap_or(Gem::NONE));
                (self.next_row[column], below) = (self.next_row[column] + 1, gem);
            }
        }
        for (index, reel) in self.level.side_reels().iter().enumerate() {
            for &cell in &self.lane(columns + index)[kept[columns + index]..] {
                let dealt = &mut self.record.side_reels[index];
                let gem = reel.gem(self.side_stops[index], dealt.len());
                dealt.push(gem);
                self.enter(cell, gem);
            }
        }
        result
    }

    #[inline]
    fn enter(&mut self, cell: Cell, gem: Gem) {
        self.gems[cell.number()] = gem;
        self.landed.insert(cell);
    }

    /// The gems that set off land effects now. None of them will again.
    pub(super) fn take_landed(&mut self) -> Cells {
        mem::take(&mut self.landed).intersection(self.cells_where(|gem| gem != Gem::NONE))
    }

    /// Gives cells their new gems where they stand.
    pub fn land(&mut self, landings: &[Change]) {
        landings.iter().for_each(|change| self.gems[change.cell.number()] = change.gem);
    }

    pub fn swap(&mut self, swap: Swap) {
        let [low, high] = swap.cells();
        self.gems.swap(low.number(), high.number());
    }

    /// How many cells the gem on this one covers.
    pub fn height_of(&self, cell: Cell) -> usize {
        let (column, row) = self.level.grid().column_and_row(cell);
        let above = self.lane(column).iter().skip(row + 1);
        1 + above.take_while(|above| self.gems[above.number()] == Gem::NONE).count()
    }

    pub(super) fn cells_where(&self, is_wanted: impl Fn(Gem) -> bool) -> Cells {
        let numbers = (0..self.gems.len()).filter(|&number| is_wanted(self.gems[number]));
        numbers.map(Cell::new).collect()
    }

    /// The cells of a gem and of its variants.
    pub fn cells_of(&self, base: Gem) -> Cells {
        self.cells_where(|gem| self.level.base_of(gem) == base)
    }

    pub fn into_record(self) -> (Matrix, BoardRecord) {
        (Matrix::new(self.level.columns(), self.drawn), self.record)
    }
}
