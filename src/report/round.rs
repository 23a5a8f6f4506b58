//! A round in the terminal, step by step. Colour only repeats what numbers and brackets say.

use std::fmt::Write as _;
use std::io::{self, Write};

use anstyle::{Ansi256Color, Style};

use super::format::{BOLD, DIM, styled};
use super::game::gem_label;
use crate::game::board::{Cell, Cells, Gem};
use crate::game::round::{Change, Ending, Frame, Group, Position, Round, Spin, Step};
use crate::game::rules::{Level, Matching, Pay, Role, Rules};
use crate::game::score::{gem_factor, ways};
use crate::game::session::{OpenRound, PlayedRound};
use crate::input::text::{counted, thousands};

const GEM_COLOURS: [u8; 16] =
    [196, 40, 220, 33, 171, 44, 208, 211, 100, 141, 130, 72, 161, 67, 149, 245];

fn gem_style(gem: Gem) -> Style {
    Ansi256Color(GEM_COLOURS[gem.index() % GEM_COLOURS.len()]).on_default()
}

/// A round on one line.
pub(crate) fn round_line(round: &Round) -> String {
    let ended = match round.ended {
        Ending::Settled | Ending::OutOfMoves => "",
        Ending::NoLegalMove => ", no legal move left",
        Ending::MaxWin => ", stopped at the win cap",
        Ending::MaxSteps => ", stopped at the step cap",
        Ending::MaxSpins => ", stopped at the cap on free spins",
    };
    // `played_line` adds to it, and growing it would take several allocations.
    let mut line = String::with_capacity(128);
    let Round { nonce, level, pay, .. } = round;
    let steps = counted(round.paid_spin.steps.len() as u64, "step");
    let _ = write!(line, "round {nonce}, level {level}: pays {pay} ({steps}");
    for (count, noun) in [(round.free_spins.len() as u32, "free spin"), (round.drills, "drill")] {
        if count > 0 {
            let _ = write!(line, ", {}", counted(count, noun));
        }
    }
    line + ended + ")"
}

/// A round and its money on one line.
pub(crate) fn played_line(rules: &Rules, played: &PlayedRound) -> String {
    let mut line = round_line(&played.round) + "; stake " + &thousands(played.stake.get());
    if played.cost != played.stake.get() {
        line = line + ", cost " + &thousands(played.cost);
    }
    line = line + ", win " + &thousands(played.win);
    if let Some(bricks) = rules.total_bricks() {
        let _ = write!(line, "; bricks {}/{bricks}", played.progress);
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
    let frames = round.frames(rules).map_err(|_| {
        let cause = format!("round {} has too few rows for its steps", round.nonce);
        io::Error::new(io::ErrorKind::InvalidData, cause)
    })?;
    writeln!(out, "{}", styled(BOLD, title))?;
    for (spin, frames) in round.spins().zip(frames.chunk_by(|one, next| one.spin == next.spin)) {
        write_spin(out, spin, frames, !round.free_spins.is_empty())?;
    }
    Ok(())
}

/// `frames` has one for each step, and then the last board.
fn write_spin(
    out: &mut impl Write,
    spin: &Spin,
    frames: &[Frame<'_>],
    has_free_spins: bool,
) -> io::Result<()> {
    let Frame { spin: number, level, spins_left, .. } = frames[0];
    if number > 0 {
        writeln!(out, "{}", styled(BOLD, format!("free spin {number}, with {spins_left} left")))?;
    }
    // The feature may have other gems than the level.
    if number <= 1 {
        let legend: Vec<_> = level
            .gems()
            .map(|(gem, _)| styled(gem_style(level.base_of(gem)), gem_label(level, gem)))
            .collect();
        writeln!(out, "{}", legend.join(", "))?;
    }
    for (index, frame) in frames.iter().enumerate() {
        let (marked, mut notes) = match frame.step {
            Some(step) => (
                step.won().union(step.cleared()),
                step_notes(level, &spin.steps, index, &frame.board),
            ),
            None => (spin.scatter.map(|win| win.cells).unwrap_or_default(), end_notes(spin, frame)),
        };
        match frame.step {
            Some(step) if step.is_paying(level) => notes.extend(multiplier_notes(frame)),
            None if has_free_spins => {
                notes.push(format!(
                    "the spin pays {}, and the round so far {}",
                    spin.pay, frame.pay
                ));
            }
            Some(_) | None => {}
        }
        notes.extend(frame.step.iter().flat_map(|step| change_notes(level, &step.changes, "")));
        let landed = change_notes(level, spin.landings_before(index), "on landing, ");
        notes.splice(..0, landed.into_iter().map(|note| styled(DIM, note)));
        writeln!(out)?;
        write_frame(out, level, frame, marked, &notes)?;
    }
    writeln!(out)
}

/// A note for each effect and each gem that it made.
fn change_notes(level: &Level, changes: &[Change], when: &str) -> Vec<String> {
    let mut changes = changes.to_vec();
    changes.sort_by_key(|change| (change.effect, change.gem));
    let note = |alike: &[Change]| {
        let cells: Vec<_> = alike.iter().map(|change| cell_name(level, change.cell)).collect();
        let (cells, effect) = (cells.join(" "), alike[0].effect);
        match alike[0].gem {
            Gem::NONE => format!("{when}effect {effect} clears {cells}"),
            gem => format!("{when}effect {effect} turns {cells} into {}", level.kind(gem).name()),
        }
    };
    changes
        .chunk_by(|one, next| (one.effect, one.gem) == (next.effect, next.gem))
        .map(note)
        .collect()
}

/// The multipliers that are already in a step's pays.
fn multiplier_notes(frame: &Frame<'_>) -> Vec<String> {
    let cleared = frame.step.map(Step::won).unwrap_or_default();
    let values = cleared.iter().filter_map(|cell| {
        let value = frame.cell_multipliers.get(cell.number()).filter(|&&value| value > 0)?;
        Some(format!("{} ×{value}", cell_name(frame.level, cell)))
    });
    let values: Vec<_> = values.collect();
    let notes = [
        (frame.multiplier > 1).then(|| format!("with the step's multiplier ×{}", frame.multiplier)),
        (!values.is_empty()).then(|| format!("with cell multipliers {}", values.join(", "))),
    ];
    notes.into_iter().flatten().map(|note| styled(DIM, note)).collect()
}

/// What the multiplier gems and the scatters on a spin's last board did.
fn end_notes(spin: &Spin, last: &Frame<'_>) -> Vec<String> {
    let mut notes = vec![styled(BOLD, "final board")];
    if !spin.multiplier_gems.is_empty() {
        let factors = spin.multiplier_gems.iter();
        let factors =
            factors.map(|gem| format!("{} ×{}", cell_name(last.level, gem.cell), gem.factor));
        notes.push(format!("multiplier gems: {}", factors.collect::<Vec<_>>().join(", ")));
        let groups = spin.steps.iter().flat_map(|step| &step.groups);
        let paid = Pay(groups.fold(0, |sum: u64, group| sum.saturating_add(group.pay.0)));
        if Pay::ZERO < paid && paid < spin.pay && last.factor_sum > 1 {
            notes.push(format!("the groups' {paid} counts ×{}", last.factor_sum));
        }
    }
    if let Some(scatter) = spin.scatter.filter(|scatter| scatter.pay > Pay::ZERO) {
        notes.push(format!(
            "{} pay {}",
            counted(scatter.cells.len() as u64, "scatter"),
            scatter.pay
        ));
    }
    if spin.spins_won > 0 {
        notes.push(styled(BOLD, format!("{} won", counted(spin.spins_won, "free spin"))));
    }
    notes
}

/// A group's size and kind, such as `group of 5` or `run of 4 columns in 12 ways`.
fn figure(level: &Level, group: &Group, board: &[Gem]) -> String {
    let size = level.group_size(group.gem, group.cells);
    if level.kind(group.gem).role() == Some(Role::Scatter) {
        return format!("count of {size}");
    }
    match level.matching() {
        Matching::Groups => format!("group of {size}"),
        Matching::Lines | Matching::LinesAndDiagonals => {
            group.shape.map_or_else(|| format!("group of {size}"), |shape| shape.describe(size))
        }
        Matching::Anywhere => format!("count of {size}"),
        Matching::Ways => {
            format!(
                "run of {size} columns in {}",
                counted(ways(level, group.gem, group.cells, board), "way")
            )
        }
        Matching::Paylines => {
            let cells = group.cells.iter().map(|cell| level.grid().column_and_row(cell));
            let cells: Vec<_> = cells.collect();
            let holds = |line: &Vec<u8>| {
                cells.iter().all(|&(column, row)| usize::from(line[column]) == row)
            };
            // Lines that start alike win alike, so a group cannot say which of them it is.
            let lines = level.paylines().iter().zip(1..).filter(|(line, _)| holds(line));
            let numbers: Vec<_> = lines.map(|(_, number): (_, usize)| number.to_string()).collect();
            format!("run of {size} on line {}", numbers.join(" or "))
        }
    }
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
    (first_step..steps.len()).try_for_each(|index| {
        writeln!(out, "{}", step_notes(level, steps, index, &[]).join("; "))
    })?;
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

/// `board` is as for `Multipliers::price`.
fn step_notes(level: &Level, steps: &[Step], index: usize, board: &[Gem]) -> Vec<String> {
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
        if step.is_drills(level) {
            format!("{name}: {size} collected")
        } else {
            let factor = Some(gem_factor(level, group.cells, board)).filter(|&factor| factor > 1);
            let factor =
                factor.map(|factor| format!(", with factors ×{factor},")).unwrap_or_default();
            format!("{name}: {}{factor} pays {}", figure(level, group, board), group.pay)
        }
    });
    swap.into_iter().chain([styled(BOLD, format!("step {}", index + 1))]).chain(groups).collect()
}

fn write_frame(
    out: &mut impl Write,
    level: &Level,
    frame: &Frame<'_>,
    cleared: Cells,
    notes: &[String],
) -> io::Result<()> {
    let grid = level.grid();
    let digits = if level.gems().len() > 9 { 2 } else { 1 };
    let width = grid.columns * (digits + 2);
    let standby_rows = frame.standby.iter().map(Vec::len).max().unwrap_or(0);
    for row in (0..standby_rows).rev() {
        let gems = frame.standby.iter().map(|column| match column.get(row) {
            Some(&gem) => {
                styled(gem_style(level.base_of(gem)).dimmed(), format!(" {gem:>digits$} "))
            }
            None => " ".repeat(digits + 2),
        });
        let note = if row == 0 { styled(DIM, "   standby") } else { String::new() };
        writeln!(out, "  {}{note}", gems.collect::<String>())?;
    }
    if standby_rows > 0 {
        writeln!(out, "  {}", styled(DIM, "-".repeat(width)))?;
    }
    let mut shown = vec![" ".repeat(digits + 2); grid.cell_count()];
    let mut rows = 0;
    for (cell, standing) in
        frame.standing_cells().filter(|(_, it)| frame.board[it.number()] != Gem::NONE)
    {
        let gem = frame.board[standing.number()];
        // A bar continues a tall gem upward.
        let (style, text) = (
            gem_style(level.base_of(gem)),
            if cell == standing { gem.to_string() } else { "|".into() },
        );
        shown[cell.number()] = match cleared.contains(standing) {
            true => styled(style.bold().invert(), format!("[{text:>digits$}]")),
            false => styled(style, format!(" {text:>digits$} ")),
        };
        rows = rows.max(grid.column_and_row(cell).1 + 1);
    }
    for line in 0..rows.max(notes.len()) {
        let board = (rows - 1)
            .checked_sub(line)
            .map_or(" ".repeat(width), |row| shown[row * grid.columns..][..grid.columns].concat());
        writeln!(
            out,
            "  {board}{}",
            notes.get(line).map(|note| format!("   {note}")).unwrap_or_default()
        )?;
    }
    Ok(())
}
