//! The first drop of wins anywhere, where only the number of each gem matters.

use super::colours::{Colour, Palette};
use crate::game::board::Grid;

/// About ten seconds.
const MOST_TERMS: usize = 20_000_000_000;

/// By number, the chance that so many cells are `inside` and all the others `outside`. Both are by column.
pub(super) fn by_count(rows: usize, inside: &[f64], outside: &[f64]) -> Vec<f64> {
    let mut chances = vec![1.0];
    for (inside, outside) in inside.iter().zip(outside).flat_map(|column| vec![column; rows]) {
        chances.push(0.0);
        for count in (0..chances.len()).rev() {
            let grown = count.checked_sub(1).map_or(0.0, |fewer| chances[fewer] * inside);
            chances[count] = chances[count] * outside + grown;
        }
    }
    chances
}

/// By size, the chance of a group. It needs one cell of the gem itself.
pub(super) fn expected_groups(rows: usize, own: &[f64], wild: &[f64]) -> Vec<f64> {
    let either: Vec<_> = own.iter().zip(wild).map(|(own, wild)| own + wild).collect();
    let neither: Vec<_> = either.iter().map(|either| (1.0 - either).max(0.0)).collect();
    let [all, wilds_alone] = [&either, wild].map(|inside| by_count(rows, inside, &neither));
    all.iter().zip(wilds_alone).map(|(all, alone)| (all - alone).max(0.0)).collect()
}

/// Columns with the same chances, whose cells need not be told apart.
struct ColumnClass {
    column: usize,
    cells: usize,
    /// A state counts each class's cells that have no gem yet. This is the place value of its digit.
    stride: usize,
}

/// The chance that nothing pays. For each number of wilds, the gems take their cells in turn, and
/// each takes too few to pay. `None` if the columns differ too much.
pub(super) fn miss_probability(grid: Grid, palette: &Palette) -> Option<f64> {
    let all_colours = || palette.colours.iter().chain(&palette.scatter);
    let mut classes: Vec<ColumnClass> = Vec::new();
    for column in 0..grid.columns {
        let is_alike = |class: &&mut ColumnClass| {
            all_colours().all(|colour| colour.chances[class.column] == colour.chances[column])
        };
        match classes.iter_mut().find(is_alike) {
            Some(class) => class.cells += grid.rows,
            None => classes.push(ColumnClass { column, cells: grid.rows, stride: 0 }),
        }
    }
    let mut states = 1_usize;
    for class in &mut classes {
        (class.stride, states) = (states, states.checked_mul(class.cells + 1)?);
    }
    let largest = all_colours().filter_map(|colour| colour.pays_from).max().unwrap_or(1);
    let most_wilds =
        if palette.wild.iter().any(|&chance| chance > 0.0) { grid.cell_count() } else { 0 };
    let passes = (most_wilds + 1) * largest * (palette.colours.len() + 2) * grid.cell_count();
    if states.checked_mul(passes)? > MOST_TERMS || states * (largest.max(most_wilds) + 1) > 1 << 25
    {
        return None;
    }

    let mut start = vec![0.0; states];
    start[states - 1] = 1.0;
    let sum = |by_count: Vec<Vec<f64>>| {
        (0..states).map(|state| by_count.iter().map(|sums| sums[state]).sum()).collect::<Vec<f64>>()
    };
    let inert = palette.colours.iter().find(|colour| colour.pays_from.is_none());
    let mut miss = 0.0;
    for (wilds, mut sums) in
        take_cells(&classes, start, &palette.wild, most_wilds).into_iter().enumerate()
    {
        let with_wilds = palette.colours.iter().map(|colour| (colour, wilds));
        for (Colour { chances, pays_from }, wilds) in
            with_wilds.chain(palette.scatter.iter().map(|scatter| (scatter, 0)))
        {
            if let Some(pays_from) = pays_from {
                sums =
                    sum(take_cells(&classes, sums, chances, pays_from.saturating_sub(wilds + 1)));
            }
        }
        for (state, sum) in sums.iter().enumerate() {
            let rest = classes.iter().map(|class| {
                let chance = inert.map_or(0.0, |inert| inert.chances[class.column]);
                chance.powi(class.free_cells(state) as i32)
            });
            miss += sum * rest.product::<f64>();
        }
    }
    Some(miss)
}

impl ColumnClass {
    fn free_cells(&self, state: usize) -> usize {
        state / self.stride % (self.cells + 1)
    }
}

/// The sums by state after a gem has taken 0, 1, ... `most` of the free cells.
fn take_cells(
    classes: &[ColumnClass],
    sums: Vec<f64>,
    chances: &[f64],
    most: usize,
) -> Vec<Vec<f64>> {
    let mut by_count = vec![vec![0.0; sums.len()]; most + 1];
    by_count[0] = sums;
    for class in classes {
        // Downward, so that no sum takes cells of this class twice.
        for count in (0..most).rev() {
            for state in 0..by_count[0].len() {
                let mut term = by_count[count][state];
                let free = if term > 0.0 { class.free_cells(state) } else { 0 };
                for taken in 1..=free.min(most - count) {
                    term *= chances[class.column] * (free + 1 - taken) as f64 / taken as f64;
                    by_count[count + taken][state - taken * class.stride] += term;
                }
            }
        }
    }
    by_count
}
