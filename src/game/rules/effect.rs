//! Effects: rows of data that say when, where and into what gems change (spec, section 12).

use serde::{Deserialize, Serialize};

use super::Choice;
use crate::game::board::{Cell, Cells, Gem, GemSet, Grid};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Effect {
    pub on: Moment,
    /// The gems that set it off, as themselves and not as what they count as.
    pub sources: GemSet,
    /// The least cells of a source's group, and the least height of a source.
    pub min_cells: usize,
    pub min_height: usize,
    /// Whether sources with the same area each fire it.
    pub each: bool,
    /// How many gems must have won first.
    pub meter: u32,
    pub area: Area,
    pub targets: GemSet,
    /// From 0, in rising order.
    pub columns: Vec<usize>,
    /// Its values are 0 for no and 1 for yes.
    pub chance: Choice,
    /// How many candidates are picked. Without it, all are.
    pub count: Option<Choice>,
    /// Its values are gem numbers. Without it, the picked gems clear.
    pub becomes: Option<Choice>,
}

/// When an effect fires.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Moment {
    /// A gem is in a group.
    Win,
    /// A gem has entered the board, or was changed by the last step.
    Land,
    /// The board has no group.
    Settle,
}

/// Where an effect looks for gems, around the one that set it off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Area {
    Cell,
    Group,
    Row,
    Column,
    /// Three cells by three.
    Around,
    Board,
}

impl Effect {
    /// The gems that it can put on the board.
    pub fn gems_made(&self) -> impl Iterator<Item = Gem> + Clone {
        let numbers = self.becomes.iter().flat_map(Choice::values);
        numbers.map(|&number| Gem::from_index(number as usize - 1))
    }

    /// Whether firing it can take a word.
    pub fn draws(&self) -> bool {
        let is_drawn = |choice: &Choice| choice.values().len() > 1;
        is_drawn(&self.chance)
            || self.count.is_some()
            || self.becomes.as_ref().is_some_and(is_drawn)
    }
}

impl Moment {
    pub const NAMED: [(&str, Self); 3] =
        [("win", Self::Win), ("land", Self::Land), ("settle", Self::Settle)];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    /// The area of an effect that names none.
    pub fn usual_area(self) -> Area {
        if self == Self::Settle { Area::Board } else { Area::Cell }
    }
}

impl Area {
    pub const NAMED: [(&str, Self); 6] = [
        ("cell", Self::Cell),
        ("group", Self::Group),
        ("row", Self::Row),
        ("column", Self::Column),
        ("around", Self::Around),
        ("board", Self::Board),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    /// Its cells around a source, which won in `group`.
    pub fn cells(self, grid: Grid, source: Cell, group: Cells) -> Cells {
        let (column, row) = grid.column_and_row(source);
        let within = |columns: usize, rows: usize| {
            let is_near =
                |(c, r): (usize, usize)| c.abs_diff(column) <= columns && r.abs_diff(row) <= rows;
            grid.cells().filter(|&cell| is_near(grid.column_and_row(cell))).collect()
        };
        match self {
            Self::Cell => Cells::only(source),
            Self::Group => group,
            Self::Row => within(grid.columns, 0),
            Self::Column => within(0, grid.rows),
            Self::Around => within(1, 1),
            Self::Board => grid.cells().collect(),
        }
    }
}
