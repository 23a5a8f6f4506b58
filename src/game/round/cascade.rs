//! The reference cascade: clear, compact, refill, repeat.
//!
//! This file and `groups.rs` define a round. They are written to be read, and share no algorithm
//! with the simulator's kernel. Rule numbers are those of `docs/spec.md`.

use super::groups::find_groups;
use super::{Ending, Group, Round, Step, Swap};
use crate::game::board::{Cells, Gem, Matrix};
use crate::game::fair::Nonce;
use crate::game::rules::{Level, Pay, Rules};

/// A forced matrix has no more gems for this column, counted from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct RanOut {
    pub column: usize,
}

/// Resolves one round. `deal(column, row)` gives each gem of the big matrix, in the order of drawing.
pub(crate) fn resolve(
    rules: &Rules,
    level: &Level,
    nonce: Nonce,
    deal: impl FnMut(usize, usize) -> Option<Gem>,
) -> Result<Round, RanOut> {
    let mut table = Table::open(level, deal)?;
    let mut history = History::new(rules, level);
    settle(level, &mut table, &mut history)?;
    Ok(history.into_round(nonce, table.into_matrix()))
}

/// Clears and refills until nothing clears, or a cap is reached.
pub(super) fn settle(
    level: &Level,
    table: &mut Table<'_, impl FnMut(usize, usize) -> Option<Gem>>,
    history: &mut History<'_>,
) -> Result<(), RanOut> {
    while history.cap_reached().is_none() {
        let groups = find_groups(level, &table.board);
        if groups.is_empty() {
            break;
        }
        table.clear(history.record(groups).cleared())?;
    }
    Ok(())
}

/// The gems in play.
pub(super) struct Table<'a, Deal> {
    level: &'a Level,
    deal: Deal,
    /// The big matrix so far, row after row. Its rows above the opening board are the standby matrix.
    drawn: Vec<Gem>,
    /// How many rows were asked for. A forced matrix may have fewer.
    pub height: usize,
    /// For each column, the row of its lowest standby gem.
    pub next_row: Vec<usize>,
    /// The gem on each cell.
    pub board: Vec<Gem>,
}

impl<'a, Deal: FnMut(usize, usize) -> Option<Gem>> Table<'a, Deal> {
    /// Draws the opening board (rule 3.2).
    pub fn open(level: &'a Level, deal: Deal) -> Result<Self, RanOut> {
        let cell_count = level.grid().cell_count();
        let mut table = Self {
            level,
            deal,
            drawn: Vec::with_capacity(2 * cell_count),
            height: 0,
            next_row: vec![level.rows(); level.columns()],
            board: Vec::new(),
        };
        table.draw_rows(level.rows());
        table.board = table.drawn.get(..cell_count).ok_or(RanOut { column: 0 })?.to_vec();
        Ok(table)
    }

    fn draw_rows(&mut self, count: usize) {
        for row in self.height..self.height + count {
            for column in 0..self.level.columns() {
                self.drawn.extend((self.deal)(column, row));
            }
        }
        self.height += count;
    }

    /// Removes cells and fills the board again.
    pub fn clear(&mut self, cleared: Cells) -> Result<(), RanOut> {
        let grid = self.level.grid();

        // Rule 3.6: compact each column downward.
        let mut kept = vec![0; grid.columns];
        for (column, kept) in kept.iter_mut().enumerate() {
            for cell in (0..grid.rows).map(|row| grid.cell(column, row)) {
                if !cleared.contains(cell) {
                    self.board[grid.cell(column, *kept).number()] = self.board[cell.number()];
                    *kept += 1;
                }
            }
        }

        // Rule 3.7: extend the standby matrix by whole rows.
        let need_rows = kept.iter().map(|kept| grid.rows - kept).max().unwrap_or(0);
        let avail_rows = self.next_row.iter().map(|next| self.height - next).min().unwrap_or(0);
        self.draw_rows(need_rows.saturating_sub(avail_rows));

        // Rule 3.8: fill the holes, lowest first, from the bottom of the standby column.
        for (column, next_row) in self.next_row.iter_mut().enumerate() {
            for row in kept[column]..grid.rows {
                let standby = self.drawn.get(*next_row * grid.columns + column);
                self.board[grid.cell(column, row).number()] = *standby.ok_or(RanOut { column })?;
                *next_row += 1;
            }
        }
        Ok(())
    }

    pub fn swap(&mut self, swap: Swap) {
        let [low, high] = swap.cells();
        self.board.swap(low.number(), high.number());
    }

    pub fn into_matrix(self) -> Matrix {
        Matrix::new(self.level.columns(), self.drawn)
    }
}

/// The steps so far, and what they add up to.
pub(crate) struct History<'a> {
    rules: &'a Rules,
    level: &'a Level,
    steps: Vec<Step>,
    paying_steps: usize,
    pay: Pay,
    drills: u32,
    pub moves: u32,
    /// The move that the next step follows.
    swap: Option<Swap>,
}

impl<'a> History<'a> {
    pub fn new(rules: &'a Rules, level: &'a Level) -> Self {
        Self {
            rules,
            level,
            steps: Vec::new(),
            paying_steps: 0,
            pay: Pay::ZERO,
            drills: 0,
            moves: 0,
            swap: None,
        }
    }

    /// Each move's cascade starts at the first multiplier (rule 8.4).
    pub fn begin_move(&mut self, swap: Swap) {
        (self.swap, self.moves, self.paying_steps) = (Some(swap), self.moves + 1, 0);
    }

    /// Prices a step's groups and adds it (rule 3.5).
    pub fn record(&mut self, groups: Vec<(Gem, Cells)>) -> &Step {
        let priced = |(gem, cells)| Group::new(self.level, gem, cells, self.paying_steps);
        let step =
            Step { groups: groups.into_iter().map(priced).collect(), swap: self.swap.take() };
        if step.is_drills(self.level) {
            self.drills += step.cleared().len() as u32;
        } else {
            self.paying_steps += 1;
        }
        self.pay.0 += step.groups.iter().map(|group| group.pay.0).sum::<u64>();
        self.steps.push(step);
        &self.steps[self.steps.len() - 1]
    }

    /// Rule 3.9.
    pub fn cap_reached(&self) -> Option<Ending> {
        if self.pay >= self.rules.max_pay() {
            Some(Ending::MaxWin)
        } else if self.steps.len() == self.rules.max_steps() {
            Some(Ending::MaxSteps)
        } else {
            None
        }
    }

    pub fn into_round(self, nonce: Nonce, matrix: Matrix) -> Round {
        Round {
            nonce,
            level: self.level.number(),
            matrix,
            pay: self.pay.min(self.rules.max_pay()),
            drills: self.drills,
            ended: self.cap_reached().unwrap_or(match self.level.moves() {
                None => Ending::Settled,
                Some(moves) if moves == self.moves => Ending::OutOfMoves,
                Some(_) => Ending::NoLegalMove,
            }),
            steps: self.steps,
        }
    }
}
