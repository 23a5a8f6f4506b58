//! The big matrix of a round, and its text form.

use std::fmt;

use serde::{Serialize, Serializer};

use super::Gem;
use crate::input::text::{self, counted, excerpt};

/// Rows of gems, bottom row first. In text it reads as on screen, top row first.
#[derive(Clone, PartialEq, Eq)]
pub struct Matrix {
    columns: usize,
    gems: Vec<Gem>,
}

/// What is wrong with a matrix file, or with a matrix that is too short for its cascade.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}\n  help: {remedy}", line.map(|n| format!("line {n}: ")).unwrap_or_default())]
#[non_exhaustive]
pub struct MatrixError {
    /// The line at fault, from 1.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub remedy: String,
}

impl Matrix {
    pub(crate) fn new(columns: usize, gems: Vec<Gem>) -> Self {
        debug_assert!(gems.len().is_multiple_of(columns));
        Self { columns, gems }
    }

    /// Reads a matrix file for a board of `columns` with `kinds` kinds of gem.
    pub(crate) fn parse(bytes: &[u8], columns: usize, kinds: usize) -> Result<Self, MatrixError> {
        let text = text::decode(bytes).map_err(|error| MatrixError {
            line: error.line,
            cause: error.cause,
            remedy: error.remedy.into(),
        })?;
        let mut rows = Vec::new();
        for (index, line) in text.lines().enumerate() {
            let fault = |cause, remedy| MatrixError { line: Some(index + 1), cause, remedy };
            // A spreadsheet saves its cells between commas or semicolons.
            let content = line.split('#').next().unwrap_or_default().replace([',', ';'], " ");
            let row = content.split_whitespace().map(|word| match word.parse::<usize>() {
                Ok(number) if (1..=kinds).contains(&number) => Ok(Gem::from_index(number - 1)),
                _ => Err(fault(
                    format!("`{}` is not a gem of this level", excerpt(word)),
                    format!("write gem numbers from 1 to {kinds}, with spaces between them"),
                )),
            });
            let row = row.collect::<Result<Vec<_>, _>>()?;
            if row.len() == columns {
                rows.push(row);
            } else if !row.is_empty() {
                return Err(fault(
                    format!("the row has {}", counted(row.len() as u64, "gem")),
                    format!("give each row {columns} gems, or choose the level that it is for"),
                ));
            }
        }
        Ok(Self::new(columns, rows.into_iter().rev().flatten().collect()))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_line_is_row_zero() {
        let matrix = Matrix::parse(b"# note\n1 2 # top\n\n3\t1\n", 2, 3).unwrap();
        assert_eq!(serde_json::to_string(&matrix).unwrap(), "[[3,1],[1,2]]");
        assert_eq!(matrix.to_string(), "1 2\n3 1\n");
    }

    #[test]
    fn faults_name_their_line() {
        for (text, cause) in [("1 2\n1 4", "`4`"), ("1 2\n1 0", "`0`"), ("1 2\n1", "1 gem")] {
            let error = Matrix::parse(text.as_bytes(), 2, 3).unwrap_err();
            assert_eq!(error.line, Some(2));
            assert!(error.cause.contains(cause), "{error}");
        }
    }
}
