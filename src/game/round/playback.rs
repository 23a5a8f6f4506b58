//! The boards of a recorded round, from its matrix and history alone. It finds no groups.

use super::Round;
use super::cascade::{RanOut, Table};
use crate::game::board::Gem;
use crate::game::rules::Level;

/// What is on the table before a step and after any swap that led to it, or at the end.
pub(crate) struct Frame {
    /// The gem on each cell.
    pub board: Vec<Gem>,
    /// For each column, the next gems of the big matrix that have not fallen, lowest first.
    pub standby: Vec<Vec<Gem>>,
}

/// One frame for each step, then the final board.
pub(crate) fn frames(level: &Level, round: &Round) -> Result<Vec<Frame>, RanOut> {
    let matrix = &round.matrix;
    let mut table = Table::open(level, |column, row| matrix.get(column, row))?;
    let mut frames = Vec::new();
    for step in round.steps.iter().map(Some).chain([None]) {
        step.and_then(|step| step.swap).inspect(|&swap| table.swap(swap));
        let standby = table.next_row.iter().enumerate().map(|(column, &next_row)| {
            (next_row..next_row + level.rows()).filter_map(|row| matrix.get(column, row)).collect()
        });
        frames.push(Frame { board: table.board.clone(), standby: standby.collect() });
        if let Some(step) = step {
            table.clear(step.cleared())?;
        }
    }
    Ok(frames)
}

/// How many of a round's steps clear boards that its lowest `rows` rows made, if it needs more rows.
pub(crate) fn steps_within(level: &Level, round: &Round, rows: usize) -> usize {
    let table = Table::open(level, |column, row| round.matrix.get(column, row));
    let last = table.ok().and_then(|mut table| {
        round
            .steps
            .iter()
            .position(|step| table.clear(step.cleared()).is_err() || table.height > rows)
    });
    last.map_or(usize::MAX, |index| index + 1)
}
