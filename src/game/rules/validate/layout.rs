//! Checks the shape of a board: its heights, tall columns and side reels.

use super::gems::strip;
use super::key::{Key, optional};
use crate::game::board::{Cell, Grid};
use crate::game::rules::form::{ChoiceForm, LevelForm};
use crate::game::rules::{Choice, Matching, SideReel};
use crate::input::limits::{MAX_SIDE_CELLS, MAX_SIDE_REELS};

pub(super) struct Layout {
    /// With a row for each side reel.
    pub grid: Grid,
    pub lanes: Vec<Vec<Cell>>,
    pub heights: Vec<Choice>,
    pub tall_columns: Vec<usize>,
    pub side_reels: Vec<SideReel>,
}

/// `main` is the board without its side reels.
pub(super) fn layout(
    key: &Key<'_>,
    form: &LevelForm,
    main: Grid,
    matching: Matching,
) -> Option<Layout> {
    let heights =
        optional(form.heights.as_deref(), |all| heights(&key.child("heights"), all, main));
    let tall_columns = optional(form.tall_columns.as_deref(), |columns| {
        key.child("tall_columns").distinct(columns, main.columns)
    });
    let side_reels = optional(form.side_reels.as_deref(), |reels| {
        key.child("side_reel").list(reels, MAX_SIDE_REELS, |key, reel| {
            let columns = key.child("columns").distinct(&reel.columns, main.columns);
            let strip = strip(&key.child("strip"), &reel.strip, form.gems.len());
            Some(SideReel { columns: columns?, strip: strip? })
        })
    });
    let (heights, side_reels) = (heights?.unwrap_or_default(), side_reels?.unwrap_or_default());
    let mut tall_columns = tall_columns?.unwrap_or_default();
    tall_columns.sort();

    let grid = Grid { rows: main.rows + side_reels.len(), ..main };
    key.child("side_reel").refuse_if(
        grid.rows > MAX_SIDE_CELLS,
        format!("with its side reels the board has {} rows", grid.rows),
        format!("keep `rows` and the side reels to {MAX_SIDE_CELLS} together"),
    )?;
    let uneven = [
        ("heights", !heights.is_empty()),
        ("tall_columns", !tall_columns.is_empty()),
        ("side_reel", !side_reels.is_empty()),
    ];
    for (name, is_set) in uneven {
        key.child(name).refuse_if(
            is_set && !matches!(matching, Matching::Ways | Matching::Anywhere),
            "on such a board, cells have no fixed neighbours or lines",
            "write `match = \"ways\"` or `match = \"anywhere\"`, or remove the key",
        )?;
    }

    let columns = (0..main.columns).map(|c| (0..main.rows).map(|r| grid.cell(c, r)).collect());
    let sides = side_reels.iter().zip(main.rows..);
    let sides = sides.map(|(reel, row)| reel.columns.iter().map(|&c| grid.cell(c, row)).collect());
    Some(Layout { grid, lanes: columns.chain(sides).collect(), heights, tall_columns, side_reels })
}

/// Gives no choices if every column is as high as the board.
fn heights(key: &Key<'_>, forms: &[ChoiceForm], main: Grid) -> Option<Vec<Choice>> {
    key.one_for_each_column(forms.len(), main.columns, "height")?;
    let choices = key.list(forms, main.columns, |key, options| {
        key.choice(options, |height| {
            key.refuse_if(
                !(1..=main.rows as u64).contains(&height),
                format!("the height is {height}, and `rows` is {}", main.rows),
                format!("write heights from 1 to {}, or raise `rows`", main.rows),
            )?;
            Some(height as u32)
        })
    })?;
    let is_full = |choice: &Choice| choice.values() == [main.rows as u32];
    Some(if choices.iter().all(is_full) { Vec::new() } else { choices })
}
