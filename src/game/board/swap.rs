//! A player's move: two neighbouring cells to exchange.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Cell, Grid};

/// Two cells to exchange, by their numbers. As JSON, it is a list of the two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "[u8; 2]")]
pub struct Swap([u8; 2]);

impl From<[u8; 2]> for Swap {
    fn from([one, other]: [u8; 2]) -> Self {
        Self([one.min(other), one.max(other)])
    }
}

impl fmt::Display for Swap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cells {} and {}", self.0[0], self.0[1])
    }
}

impl Swap {
    /// The two cells, lower number first.
    pub fn cells(self) -> [Cell; 2] {
        self.0.map(|number| Cell::new(number.into()))
    }

    /// The swap of a cell with the one above it, or else with the one to its right.
    pub(crate) fn from_cell(grid: Grid, cell: usize, is_upward: bool) -> Option<Self> {
        let cell = (cell < grid.cell_count()).then(|| Cell::new(cell))?;
        let other = grid.neighbour(cell, if is_upward { (0, 1) } else { (1, 0) })?;
        Some(Self([cell, other].map(|cell| cell.number() as u8)))
    }

    pub(crate) fn is_upward(self) -> bool {
        self.0[1] - self.0[0] > 1
    }
}
