//! A round in the terminal, step by step. Colour only repeats what numbers and brackets say.

use std::io::{self, Write};

use anstyle::{Ansi256Color, Style};

use super::format::{BOLD, DIM, styled};
use super::game::gem_label;
use crate::game::board::{Cell, Cells, Gem};
use crate::game::round::playback::{Frame, frames};
use crate::game::round::{Ending, Position, Round, Step};
use crate::game::rules::{Level, Rules};
use crate::game::session::{OpenRound, PlayedRound};
use crate::input::text::{counted, thousands};

const GEM_COLOURS: [u8; 16] =
    [196, 40, 220, 33, 171, 44, 208, 211, 100, 141, 130, 72, 161, 67, 149, 245];

fn gem_style(gem: Gem) -> Style {
    Ansi256Color(GEM_COLOURS[gem.index()]).on_default()
}

/// A round on one line.
pub(crate) fn round_line(round: &Round) -> String {
    let ended = match round.ended {
        Ending::Settled | Ending::OutOfMoves => "",
        Ending::NoLegalMove => ", no legal move left",
        Ending::MaxWin => ", stopped at the win cap",
        Ending::MaxSteps => ", stopped at the step cap",
    };
    let drills = if round.drills > 0 {
        format!(", {}", counted(round.drills, "drill"))
    } else {
        String::new()
    };
    let steps = counted(round.steps.len() as u64, "step");
    format!(
        "round {}, level {}: pays {} ({steps}{drills}{ended})",
        round.nonce, round.level, round.pay
    )
}

/// A round and its money on one line.
pub(crate) fn played_line(rules: &Rules, played: &PlayedRound) -> String {
    let mut line = format!(
        "{}; stake {}, win {}",
        round_line(&played.round),
        thousands(played.stake.get()),
        thousands(played.win)
    );
    if let Some(bricks) = rules.total_bricks() {
        line += &format!("; bricks {}/{bricks}", played.progress);
    }
    if let Some(bonus) = played.bonus {
        line += &styled(
            BOLD,
            format!("; bonus prize {} ({}) wins {}", bonus.prize, bonus.pay, thousands(bonus.win)),
        );
    }
    line
}

/// Writes each board with what cleared on it, under the line `title`.
pub(crate) fn write_cascade(
    out: &mut impl Write,
    rules: &Rules,
    round: &Round,
    title: &str,
) -> io::Result<()> {
    let level = rules.level(round.level).map_err(io::Error::other)?;
    let frames = frames(level, round).map_err(|_| {
        io::Error::new(
            io::ErrorKind::InvalidData,
            format!("round {} has too few rows for its steps", round.nonce),
        )
    })?;
    writeln!(out, "{}", styled(BOLD, title))?;
    let legend: Vec<_> =
        level.gems().map(|(gem, _)| styled(gem_style(gem), gem_label(level, gem))).collect();
    writeln!(out, "{}", legend.join(", "))?;
    for (index, frame) in frames.iter().enumerate() {
        let (cleared, notes) = match round.steps.get(index) {
            Some(step) => (step.cleared(), step_notes(level, &round.steps, index)),
            None => (Cells::default(), vec![styled(BOLD, "final board")]),
        };
        writeln!(out)?;
        write_frame(out, level, frame, cleared, &notes)?;
    }
    writeln!(out)
}

/// A cell as a column's letter and a row's number, from `a1` at the bottom left.
pub(crate) fn cell_name(level: &Level, cell: Cell) -> String {
    let (column, row) = level.grid().column_and_row(cell);
    format!("{}{}", char::from(b'a' + column as u8), row + 1)
}

/// Writes what the steps from `first_step` on cleared, then the board with its coordinates.
pub(crate) fn write_open_round(
    out: &mut impl Write,
    level: &Level,
    open: &OpenRound,
    first_step: usize,
) -> io::Result<()> {
    let Position { nonce, board, steps, pay, moves_left, .. } = &open.position;
    (first_step..steps.len())
        .try_for_each(|index| writeln!(out, "{}", step_notes(level, steps, index).join("; ")))?;
    let title = format!(
        "round {nonce}, level {}: pays {pay} so far; {} left",
        level.number(),
        counted(*moves_left, "move")
    );
    writeln!(out, "\n{}", styled(BOLD, title))?;
    for (row, gems) in board.chunks(level.columns()).enumerate().rev() {
        let gems = gems.iter().map(|&gem| styled(gem_style(gem).bold(), format!("{gem:>3}")));
        writeln!(out, "{}{}", styled(DIM, format!("{:>3} |", row + 1)), gems.collect::<String>())?;
    }
    let letters = (b'a'..).take(level.columns()).map(|letter| format!("{:>3}", char::from(letter)));
    writeln!(out, "     {}", styled(DIM, letters.collect::<String>()))
}

fn step_notes(level: &Level, steps: &[Step], index: usize) -> Vec<String> {
    let step = &steps[index];
    let swap = step.swap.map(|swap| {
        let number = steps[..=index].iter().filter(|step| step.swap.is_some()).count();
        styled(
            BOLD,
            format!(
                "move {number}: swap {}",
                swap.cells().map(|cell| cell_name(level, cell)).join(" ")
            ),
        )
    });
    let groups = step.groups.iter().map(|group| {
        let (name, size) =
            (styled(gem_style(group.gem), level.kind(group.gem).name()), group.cells.len());
        let figure =
            group.shape.map_or_else(|| format!("group of {size}"), |shape| shape.describe(size));
        if step.is_drills(level) {
            format!("{name}: {size} collected")
        } else {
            format!("{name}: {figure} pays {}", group.pay)
        }
    });
    swap.into_iter().chain([styled(BOLD, format!("step {}", index + 1))]).chain(groups).collect()
}

fn write_frame(
    out: &mut impl Write,
    level: &Level,
    frame: &Frame,
    cleared: Cells,
    notes: &[String],
) -> io::Result<()> {
    let grid = level.grid();
    let digits = if level.gems().len() > 9 { 2 } else { 1 };
    let width = grid.columns * (digits + 2);
    let standby_rows = frame.standby.iter().map(Vec::len).max().unwrap_or(0);
    for row in (0..standby_rows).rev() {
        let gems = frame.standby.iter().map(|column| match column.get(row) {
            Some(&gem) => styled(gem_style(gem).dimmed(), format!(" {gem:>digits$} ")),
            None => " ".repeat(digits + 2),
        });
        let note = if row == 0 { styled(DIM, "   standby") } else { String::new() };
        writeln!(out, "  {}{note}", gems.collect::<String>())?;
    }
    if standby_rows > 0 {
        writeln!(out, "  {}", styled(DIM, "-".repeat(width)))?;
    }
    for line in 0..grid.rows.max(notes.len()) {
        let board = (grid.rows - 1).checked_sub(line).map_or(" ".repeat(width), |row| {
            let cells = (0..grid.columns).map(|column| grid.cell(column, row));
            let shown = cells.map(|cell| match frame.board[cell.number()] {
                gem if cleared.contains(cell) => {
                    styled(gem_style(gem).bold().invert(), format!("[{gem:>digits$}]"))
                }
                gem => styled(gem_style(gem), format!(" {gem:>digits$} ")),
            });
            shown.collect()
        });
        writeln!(
            out,
            "  {board}{}",
            notes.get(line).map(|note| format!("   {note}")).unwrap_or_default()
        )?;
    }
    Ok(())
}
