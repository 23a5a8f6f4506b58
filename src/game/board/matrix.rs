//! The big matrix of a round, and its text form.

use std::fmt;

use serde::{Serialize, Serializer};

use super::Gem;

/// Rows of gems, bottom row first. In text it reads as on screen, top row first.
#[derive(Clone, PartialEq, Eq)]
pub struct Matrix {
    columns: usize,
    gems: Vec<Gem>,
}

impl Matrix {
    pub(crate) fn new(columns: usize, gems: Vec<Gem>) -> Self {
        debug_assert!(gems.len().is_multiple_of(columns));
        Self { columns, gems }
    }

    /// How many gems a row has.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// How many rows there are.
    pub fn height(&self) -> usize {
        self.gems.len() / self.columns
    }

    /// The rows, bottom row first.
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = &[Gem]> + ExactSizeIterator {
        self.gems.chunks_exact(self.columns)
    }

    /// The gem at a place, if the matrix reaches there.
    pub fn get(&self, column: usize, row: usize) -> Option<Gem> {
        self.rows().nth(row)?.get(column).copied()
    }

    /// Every gem, in the order of drawing.
    pub(crate) fn gems(&self) -> &[Gem] {
        &self.gems
    }
}

impl fmt::Display for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for row in self.rows().rev() {
            writeln!(f, "{}", row.iter().map(Gem::to_string).collect::<Vec<_>>().join(" "))?;
        }
        Ok(())
    }
}

impl fmt::Debug for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl Serialize for Matrix {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.rows())
    }
}
