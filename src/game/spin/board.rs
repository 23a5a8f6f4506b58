//! The gems in play: clear, compact, refill.

use super::Dealer;
use crate::game::board::{Cell, Cells, Gem, Matrix, Swap};
use crate::game::rules::Level;
use crate::input::limits::MAX_SIDE_CELLS;

/// A recorded matrix has no more gems for this column, counted from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct RanOut {
    pub column: usize,
}

/// One spin's board, with the standby matrix above it.
#[derive(Clone)]
pub(crate) struct Board<'a> {
    level: &'a Level,
    /// The big matrix so far, row after row. Its rows above the opening board are the standby matrix.
    drawn: Vec<Gem>,
    /// How many rows were asked for. A recorded matrix may have fewer.
    pub height: usize,
    /// For each column, the row of its lowest standby gem.
    pub next_row: Vec<usize>,
    /// The gem on each cell.
    pub gems: Vec<Gem>,
}

impl<'a> Board<'a> {
    /// Draws the opening board (rule 3.2).
    pub fn open(level: &'a Level, dealer: &mut impl Dealer) -> Result<Self, RanOut> {
        let cell_count = level.grid().cell_count();
        let mut board = Self {
            level,
            drawn: Vec::with_capacity(2 * cell_count),
            height: 0,
            next_row: vec![level.rows(); level.columns()],
            gems: Vec::new(),
        };
        board.draw_rows(level.rows(), dealer);
        board.gems = board.drawn.get(..cell_count).ok_or(RanOut { column: 0 })?.to_vec();
        Ok(board)
    }

    fn draw_rows(&mut self, count: usize, dealer: &mut impl Dealer) {
        for row in self.height..self.height + count {
            for column in 0..self.level.columns() {
                if let Some(gem) = dealer.gem(self.level, column, row) {
                    self.drawn.push(gem);
                }
            }
        }
        self.height += count;
    }

    /// Removes cells and fills the board again.
    pub fn tumble(&mut self, cleared: Cells, dealer: &mut impl Dealer) -> Result<(), RanOut> {
        let grid = self.level.grid();

        // Rule 3.6: compact each column downward.
        let kept = &mut [0; MAX_SIDE_CELLS][..grid.columns];
        for (column, kept) in kept.iter_mut().enumerate() {
            for cell in (0..grid.rows).map(|row| grid.cell(column, row)) {
                // A cleared gem moves too, and is overwritten. That is faster than a branch.
                self.gems[grid.cell(column, *kept).number()] = self.gems[cell.number()];
                *kept += usize::from(!cleared.contains(cell));
            }
        }

        // Rule 3.7: extend the standby matrix by whole rows.
        let need_rows = kept.iter().map(|kept| grid.rows - kept).max().unwrap_or(0);
        let avail_rows = self.next_row.iter().map(|next| self.height - next).min().unwrap_or(0);
        self.draw_rows(need_rows.saturating_sub(avail_rows), dealer);

        // Rule 3.8: fill the holes, lowest first, from the bottom of the standby column.
        for (column, next_row) in self.next_row.iter_mut().enumerate() {
            for row in kept[column]..grid.rows {
                let standby = self.drawn.get(*next_row * grid.columns + column);
                self.gems[grid.cell(column, row).number()] = *standby.ok_or(RanOut { column })?;
                *next_row += 1;
            }
        }
        Ok(())
    }

    pub fn swap(&mut self, swap: Swap) {
        let [low, high] = swap.cells();
        self.gems.swap(low.number(), high.number());
    }

    pub fn cells_of(&self, gem: Gem) -> Cells {
        let numbers = (0..self.gems.len()).filter(|&number| self.gems[number] == gem);
        numbers.map(Cell::new).collect()
    }

    pub fn into_matrix(self) -> Matrix {
        Matrix::new(self.level.columns(), self.drawn)
    }
}
