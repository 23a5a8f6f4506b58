//! Gems, cells and grids. Row 0 is the bottom, and a cell's number is `row × columns + column`.

mod cells;
mod matrix;
mod shape;
mod swap;

use std::fmt;

pub use cells::Cells;
pub use matrix::Matrix;
use serde::Serialize;
pub use shape::Shape;
pub use swap::Swap;

/// A kind of gem, numbered from 1 in the order of its level's list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Gem(u8);

impl Gem {
    /// Number 0, which no level has. It stands on a cell above a column's height, on the upper cells of
    /// a tall gem, and in a change that clears a cell.
    pub const NONE: Self = Self(0);

    pub(crate) fn from_index(index: usize) -> Self {
        Self(index as u8 + 1)
    }

    /// The gem's number, from 1.
    pub fn number(self) -> u8 {
        self.0
    }

    pub(crate) fn index(self) -> usize {
        usize::from(self.0.wrapping_sub(1))
    }
}

impl fmt::Display for Gem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Some of a level's gems.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct GemSet(u64);

impl GemSet {
    pub fn contains(self, gem: Gem) -> bool {
        gem != Gem::NONE && self.0 >> gem.index() & 1 == 1
    }

    /// The gems in the order of their numbers.
    pub fn iter(self) -> impl Iterator<Item = Gem> + Clone {
        (0..u64::BITS as usize).map(Gem::from_index).filter(move |&gem| self.contains(gem))
    }
}

impl FromIterator<Gem> for GemSet {
    fn from_iter<I: IntoIterator<Item = Gem>>(gems: I) -> Self {
        Self(gems.into_iter().fold(0, |set, gem| set | 1 << gem.index()))
    }
}

/// A place on the board, by its number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Cell(u8);

impl Cell {
    pub(crate) fn new(number: usize) -> Self {
        Self(number as u8)
    }

    /// The cell's number: `row × columns + column`.
    pub fn number(self) -> usize {
        self.0.into()
    }
}

/// A step from one cell to another, in columns to the right and rows upward.
pub(crate) type Direction = (isize, isize);

/// The size of a board.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Grid {
    pub columns: usize,
    pub rows: usize,
}

impl Grid {
    pub fn cell_count(self) -> usize {
        self.columns * self.rows
    }

    pub fn cells(self) -> impl Iterator<Item = Cell> {
        (0..self.cell_count()).map(Cell::new)
    }

    pub fn cell(self, column: usize, row: usize) -> Cell {
        Cell::new(row * self.columns + column)
    }

    #[inline]
    pub fn column_and_row(self, cell: Cell) -> (usize, usize) {
        // A division of bytes is several times faster than one of words on older CPUs.
        let columns = self.columns as u8;
        ((cell.0 % columns).into(), (cell.0 / columns).into())
    }

    /// How many of these cells each column has, from the left.
    pub fn count_by_column(self, cells: Cells) -> impl Iterator<Item = usize> {
        (0..self.columns).map(move |column| {
            (0..self.rows).filter(|&row| cells.contains(self.cell(column, row))).count()
        })
    }

    /// The board once these cells have gone and the rest have fallen. Its holes are `Gem::NONE`.
    pub fn after_fall(self, board: &[Gem], cleared: Cells) -> Vec<Gem> {
        let mut fallen = vec![Gem::NONE; board.len()];
        for column in 0..self.columns {
            let cells = (0..self.rows).map(|row| self.cell(column, row));
            for (to, from) in cells.clone().zip(cells.filter(|&cell| !cleared.contains(cell))) {
                fallen[to.number()] = board[from.number()];
            }
        }
        fallen
    }

    /// For each cell, those that share an edge with it.
    pub fn neighbours_by_cell(self) -> Vec<Cells> {
        const EDGES: [Direction; 4] = [(0, 1), (1, 0), (0, -1), (-1, 0)];
        let around = |cell| EDGES.iter().filter_map(|&edge| self.neighbour(cell, edge)).collect();
        self.cells().map(around).collect()
    }

    /// The cell one step away, if that is on the board.
    #[inline]
    pub fn neighbour(self, cell: Cell, (right, up): Direction) -> Option<Cell> {
        let (column, row) = self.column_and_row(cell);
        let column = column.checked_add_signed(right).filter(|&column| column < self.columns)?;
        let row = row.checked_add_signed(up).filter(|&row| row < self.rows)?;
        Some(self.cell(column, row))
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}×{}", self.columns, self.rows)
    }
}
