//! A table of text, which the terminal and the report files each draw their own way.

use std::fmt;

use comfy_table::{CellAlignment, presets};

use super::format::{BOLD, styled};

/// The first column holds labels and the others figures.
#[derive(Debug, Clone, Default)]
pub(crate) struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

fn cells(label: impl ToString, figures: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    let mut cells = vec![label.to_string()];
    for figure in figures {
        cells.push(figure.to_string());
    }
    cells
}

impl Table {
    pub fn new(title: impl ToString, columns: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { header: cells(title, columns), rows: Vec::new() }
    }

    pub fn row(&mut self, label: impl ToString, figures: impl IntoIterator<Item = impl ToString>) {
        self.rows.push(cells(label, figures));
    }
}

/// Draws tables one below another with their columns in line.
pub(crate) struct Stacked<'a>(pub &'a [Table]);

impl fmt::Display for Stacked<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tables = self.0.iter().filter(|table| !table.rows.is_empty());
        let mut grid = comfy_table::Table::new();
        grid.load_style(presets::NOTHING);
        for table in tables.clone() {
            grid.add_row(&table.header).add_rows(&table.rows);
        }
        for (index, column) in grid.column_iter_mut().enumerate() {
            column.set_padding((if index == 0 { 0 } else { 2 }, 0));
            column.set_cell_alignment(if index == 0 {
                CellAlignment::Left
            } else {
                CellAlignment::Right
            });
        }
        let mut lines = grid.lines();
        for (index, table) in tables.enumerate() {
            let gap = if index == 0 { "" } else { "\n" };
            writeln!(f, "{gap}{}", styled(BOLD, lines.next().unwrap_or_default().trim_end()))?;
            lines
                .by_ref()
                .take(table.rows.len())
                .try_for_each(|line| writeln!(f, "{}", line.trim_end()))?;
        }
        Ok(())
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Stacked(std::slice::from_ref(self)).fmt(f)
    }
}
