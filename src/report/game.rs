//! A game as a player would see it: what clears, what it pays, and how likely each gem is.

use std::io::{self, Write};

use super::format::{BOLD, percent, styled};
use super::table::Table;
use crate::game::board::Gem;
use crate::game::rules::{Level, Matching, Role, Rules, Weights};
use crate::input::text::counted;
use crate::math::chances::opening_chance;

pub(crate) fn write_game(out: &mut impl Write, rules: &Rules) -> io::Result<()> {
    writeln!(out, "{}", styled(BOLD, rules.name()))?;
    writeln!(out, "rules hash {}", rules.hash())?;
    writeln!(out, "{}", limits_in_words(rules))?;
    for level in rules.levels() {
        writeln!(
            out,
            "\n{}: {}",
            styled(BOLD, format!("Level {}", level.number())),
            level_in_words(level)
        )?;
        write!(out, "{}", pay_table(level))?;
        for table in column_chances(level) {
            write!(out, "\n{table}")?;
        }
    }
    if let Some(table) = bonus_table(rules) {
        write!(out, "\n{table}")?;
    }
    Ok(())
}

pub(crate) fn limits_in_words(rules: &Rules) -> String {
    format!(
        "Pays are multiples of the stake. A round pays at most {} and has at most {}. Stakes go in steps of {}.",
        rules.max_pay(),
        counted(rules.max_steps() as u64, "step"),
        rules.stake_step()
    )
}

pub(crate) fn level_in_words(level: &Level) -> String {
    let clears = match level.matching() {
        Matching::Groups => "connected groups",
        Matching::Lines => "lines in rows and columns",
        Matching::LinesAndDiagonals => "lines in rows, columns and diagonals",
        Matching::Anywhere => "gems anywhere on the board, in counts",
        Matching::Ways => "ways from the left, over runs of columns",
        Matching::Paylines => "paylines from the left, in runs",
    };
    let mut words = format!("{}, {clears} of {} or more", level.grid(), level.min_group());
    if level.multipliers() != [1] {
        let factors: Vec<_> =
            level.multipliers().iter().map(|factor| format!("×{factor}")).collect();
        words += &format!("; paying steps count {}", factors.join(", "));
    }
    for shape in
        crate::game::board::Shape::ALL.into_iter().filter(|&shape| level.shape_factor(shape) > 1)
    {
        words += &format!("; {} ×{}", shape.name(), level.shape_factor(shape));
    }
    if let Some(moves) = level.moves() {
        words += &format!("; {}", counted(moves, "move"));
    }
    if let Some(bricks) = level.bricks() {
        words += &format!("; {}", counted(bricks, "brick"));
    }
    words
}

/// The sizes that the pay table has columns for. The last stands for all larger ones too.
pub(crate) fn listed_sizes(level: &Level) -> impl Iterator<Item = (usize, String)> + Clone {
    let count = level.gems().map(|(_, kind)| kind.pays().len()).max().unwrap_or(0);
    let end = level.min_group() + count;
    let open_ended = end <= level.grid().cell_count();
    (level.min_group()..end).map(move |size| {
        (size, format!("{size}{}", if open_ended && size + 1 == end { "+" } else { "" }))
    })
}

pub(crate) fn gem_label(level: &Level, gem: Gem) -> String {
    format!("{gem} {}", level.kind(gem).name())
}

pub(crate) fn pay_table(level: &Level) -> Table {
    let sizes = listed_sizes(level);
    let mut table = Table::new(
        "gem",
        ["chance".into()].into_iter().chain(sizes.clone().map(|(_, label)| label)),
    );
    for (gem, kind) in level.gems() {
        let pays: Vec<_> = match kind.role().map(Role::name) {
            Some(role) => vec![role.into()],
            None => {
                sizes.clone().map(|(size, _)| level.listed_pay(gem, size).to_string()).collect()
            }
        };
        table.row(
            gem_label(level, gem),
            [percent(opening_chance(level, gem))].into_iter().chain(pays),
        );
    }
    table
}

/// Each column's chances, where the pay table's one figure does not tell them all.
pub(crate) fn column_chances(level: &Level) -> Vec<Table> {
    let (opening, refill) = (level.opening_weights(), level.refill_weights());
    let table = |title: &str, columns: &[Weights]| {
        let mut table =
            Table::new(title, (1..=columns.len()).map(|column| format!("column {column}")));
        for (gem, _) in level.gems() {
            table.row(
                gem_label(level, gem),
                columns.iter().map(|weights| percent(weights.chance(gem.index()))),
            );
        }
        table
    };
    let by_column = opening.iter().any(|weights| *weights != opening[0]);
    let tables = [
        by_column.then(|| table("opening board", opening)),
        (refill != opening).then(|| table("refills", refill)),
    ];
    tables.into_iter().flatten().collect()
}

pub(crate) fn bonus_table(rules: &Rules) -> Option<Table> {
    let bonus = rules.bonus()?;
    let mut table = Table::new("Bonus after the last brick", ["chance", "pay"]);
    for (index, pay) in bonus.pays.iter().enumerate() {
        table.row(
            format!("prize {}", index + 1),
            [percent(bonus.weights.chance(index)), pay.to_string()],
        );
    }
    Some(table)
}
