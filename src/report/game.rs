//! A game as its help screen would show it: what clears, what it pays, and how likely each gem is.

use std::io::{self, Write};

use super::format::{BOLD, percent, styled};
use super::mechanics::mechanics_in_words;
use super::table::Table;
use crate::game::board::{Gem, Grid, Shape};
use crate::game::rules::{
    GemKind, GemSource, Kept, Level, Matching, Pay, Reels, Role, Rules, Strip, Weights,
};
use crate::input::text::{counted, thousands};
use crate::math::chances::opening_chance;

pub(crate) fn write_game(out: &mut impl Write, rules: &Rules) -> io::Result<()> {
    writeln!(out, "{}", styled(BOLD, rules.name()))?;
    writeln!(out, "rules hash {}", rules.hash())?;
    writeln!(out, "{}", limits_in_words(rules))?;
    let levels = rules.levels().iter().map(|level| {
        let name = level.name().map(|name| format!(", {name}")).unwrap_or_default();
        (format!("Level {}{name}", level.number()), level)
    });
    let features = rules.features().iter();
    let features = features
        .map(|feature| (format!("Feature {}", feature.name().unwrap_or_default()), feature));
    let mut shown: Vec<(String, Table)> = Vec::new();
    for (title, level) in levels.chain(features) {
        writeln!(out, "\n{}: {}", styled(BOLD, &title), level_in_words(level))?;
        for sentence in features_in_words(rules, level) {
            writeln!(out, "{sentence}")?;
        }
        write!(out, "{}", pay_table(level))?;
        for table in column_chances(level).into_iter().chain(payline_table(level)) {
            let is_same = |(_, earlier): &&(String, Table)| {
                (&earlier.header, &earlier.rows) == (&table.header, &table.rows)
            };
            match shown.iter().find(is_same) {
                Some((earlier, _)) => writeln!(out, "\n{}: as in {earlier}", table.header[0])?,
                None => {
                    write!(out, "\n{table}")?;
                    shown.push((title.clone(), table));
                }
            }
        }
    }
    if let Some(table) = bonus_table(rules) {
        write!(out, "\n{table}")?;
    }
    Ok(())
}

pub(crate) fn limits_in_words(rules: &Rules) -> String {
    let steps = counted(rules.max_steps() as u64, "step");
    let length = match rules.features() {
        [] => steps,
        _ => format!(
            "{}, with at most {steps} a spin",
            counted(rules.max_spins() as u64, "free spin")
        ),
    };
    format!(
        "Pays are multiples of the stake. A round pays at most {} and has at most {length}. A stake is a multiple of {} in minor units.",
        rules.max_pay(),
        rules.stake_step()
    )
}

fn factors(factors: &[u32]) -> String {
    factors.iter().map(|factor| format!("×{factor}")).collect::<Vec<_>>().join(", ")
}

pub(crate) fn level_in_words(level: &Level) -> String {
    let least = level.min_group();
    let clears = match level.matching() {
        Matching::Groups => format!("connected groups of {least} or more"),
        Matching::Lines => format!("lines in rows and columns of {least} or more"),
        Matching::LinesAndDiagonals => {
            format!("lines in rows, columns and diagonals of {least} or more")
        }
        Matching::Anywhere => format!("{least} or more of a gem anywhere"),
        Matching::Ways => format!("ways over {least} or more columns from the left"),
        Matching::Paylines => format!(
            "{least} or more from the left on each of {}",
            counted(level.paylines().len() as u64, "payline")
        ),
    };
    let mut words = format!("{}, {clears}", Grid { rows: level.rows(), ..level.grid() });
    if level.multipliers() != [1] {
        words += &format!("; paying steps count {}", factors(level.multipliers()));
    }
    for shape in Shape::ALL.into_iter().filter(|&shape| level.shape_factor(shape) > 1) {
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

/// A sentence for each rule of a level or feature that its pay table does not show.
pub(crate) fn features_in_words(rules: &Rules, level: &Level) -> Vec<String> {
    let mut sentences = Vec::new();
    if level.cost() != Pay::STAKE {
        sentences.push(format!("A round costs {} the stake.", level.cost()));
    }
    if level.matching() == Matching::Ways {
        sentences.push(
            "A pay counts once for each way to pick one of the gem from each of its columns."
                .into(),
        );
    }
    sentences.extend(mechanics_in_words(level));
    if !level.cell_multipliers().is_empty() {
        let values = level.cell_multipliers().iter();
        let values: Vec<_> = values
            .map(|&value| if value == 0 { "nothing".into() } else { format!("×{value}") })
            .collect();
        sentences.push(format!(
            "With each win that it is in, a cell becomes worth {}. A group's pay is multiplied by the sum of its cells' values.",
            values.join(", ")
        ));
    }
    if let Some(scatter) = level.gem_with(Role::Scatter) {
        sentences.extend(scatter_in_words(level.kind(scatter), rules.feature_of(level)));
    }
    if let Some((gem, values)) = level.multiplier_gem() {
        let drawn = values.factors.iter().enumerate();
        let drawn = drawn.map(|(index, factor)| {
            format!("×{factor} ({})", percent(values.weights.chance(index)))
        });
        sentences.push(format!(
            "When a spin ends, each {} on the board draws a factor, and their sum multiplies what the groups paid: {}.",
            level.kind(gem).name(),
            drawn.collect::<Vec<_>>().join(", ")
        ));
    }
    let kept = Kept::ALL.into_iter().filter(|&kept| level.keeps(kept)).map(|kept| match kept {
        Kept::Multipliers => "the count of paying steps",
        Kept::CellMultipliers => "the cells' values",
        Kept::MultiplierGems => "the sum of the factors",
        Kept::Meter => "the count of gems that have won",
    });
    let kept: Vec<_> = kept.collect();
    if !kept.is_empty() {
        sentences.push(format!(
            "From one free spin to the next, the feature keeps {}.",
            kept.join(" and ")
        ));
    }
    sentences
}

fn scatter_in_words(scatter: &GemKind, feature: Option<&Level>) -> Option<String> {
    let last = scatter.pays().len().max(scatter.spins().len()).checked_sub(1)?;
    let counts: Vec<_> = (0..=last).collect();
    let bands = counts.chunk_by(|&one, &next| scatter.award(one) == scatter.award(next));
    let awards = bands.filter(|band| scatter.scatter_wins(band[0])).map(|band| {
        let count = match (band[0], band[band.len() - 1]) {
            (0, most) if most == last => "any number".into(),
            (least, most) if most == last => format!("{least} or more"),
            (least, most) if most == least => least.to_string(),
            (least, most) => format!("{least} to {most}"),
        };
        match scatter.award(band[0]) {
            (pay, 0) => format!("{pay} for {count}"),
            (Pay::ZERO, spins) => format!("{} for {count}", counted(spins, "free spin")),
            (pay, spins) => format!("{pay} and {} for {count}", counted(spins, "free spin")),
        }
    });
    let when = if scatter.clears() { "clears as a group" } else { "is counted when a spin ends" };
    let place = feature
        .and_then(Level::name)
        .map(|name| format!(" Free spins use the feature \"{name}\"."));
    let awards = awards.collect::<Vec<_>>().join("; ");
    Some(format!("The {} {when}, and wins {awards}.{}", scatter.name(), place.unwrap_or_default()))
}

/// The sizes that the pay table has entries for. The last stands for all larger ones too.
pub(crate) fn listed_sizes(level: &Level) -> impl Iterator<Item = (usize, String)> + Clone {
    let kinds = level.paying_gems().map(|(_, kind)| kind);
    let least = kinds.clone().map(GemKind::least_size).min().unwrap_or(0);
    let end = kinds.map(|kind| kind.least_size() + kind.pays().len()).max().unwrap_or(0);
    let open_ended = end <= level.largest_group();
    (least..end).map(move |size| {
        (size, format!("{size}{}", if open_ended && size + 1 == end { "+" } else { "" }))
    })
}

/// The listed sizes, with neighbours that pay alike for every gem made one band, such as `8–9`.
fn size_bands(level: &Level) -> Vec<(usize, String)> {
    let sizes: Vec<_> = listed_sizes(level).collect();
    let pay_alike = |one: &(usize, String), next: &(usize, String)| {
        level
            .paying_gems()
            .all(|(gem, _)| pay_in_words(level, gem, one.0) == pay_in_words(level, gem, next.0))
    };
    let band = |sizes: &[(usize, String)]| match sizes {
        [(least, _), .., (most, _)] => (*least, format!("{least}–{most}")),
        _ => sizes[0].clone(),
    };
    sizes.chunk_by(pay_alike).map(band).collect()
}

/// Nothing for a size below the gem's least group.
fn pay_in_words(level: &Level, gem: Gem, size: usize) -> String {
    if size < level.kind(gem).least_size() {
        String::new()
    } else {
        level.listed_pay(gem, size).to_string()
    }
}

/// Its role, what it counts as, and its factor, as far as it has any.
pub(crate) fn gem_traits(level: &Level, gem: Gem) -> String {
    let kind = level.kind(gem);
    let traits = [
        kind.role().map(|role| role.name().into()),
        kind.counts_as().map(|base| format!("as {}", level.kind(base).name())),
        (kind.factor() > 1).then(|| format!("×{}", kind.factor())),
    ];
    traits.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub(crate) fn gem_label(level: &Level, gem: Gem) -> String {
    format!("{gem} {}", level.kind(gem).name())
}

pub(crate) fn pay_table(level: &Level) -> Table {
    let sizes = size_bands(level).into_iter();
    let mut table = Table::new(
        "gem",
        ["chance".into()].into_iter().chain(sizes.clone().map(|(_, label)| label)),
    );
    for (gem, kind) in level.gems() {
        let (mut label, traits) = (gem_label(level, gem), gem_traits(level, gem));
        let mut pays = vec![traits.clone()];
        if kind.is_paying() {
            pays = sizes.clone().map(|(size, _)| pay_in_words(level, gem, size)).collect();
            if !traits.is_empty() {
                label += &format!(" ({traits})");
            }
        }
        table.row(label, [percent(opening_chance(level, gem))].into_iter().chain(pays));
    }
    table
}

/// Each column's chances or strip, where the pay table's one figure does not tell them all.
pub(crate) fn column_chances(level: &Level) -> Vec<Table> {
    let mut tables = match level.source() {
        GemSource::Weights(weights) => weight_tables(level, &weights.opening, &weights.refill),
        GemSource::Reels(reels) => strip_tables(level, reels),
    };
    let sides: Vec<_> = level.side_reels().iter().map(|reel| reel.strip.clone()).collect();
    tables.extend(
        (!sides.is_empty()).then(|| stops_table(level, "stops of side reels".into(), &sides)),
    );
    tables
}

/// How many stops each gem has on each strip.
fn stops_table(level: &Level, title: String, strips: &[Strip]) -> Table {
    let mut table = Table::new(title, (1..=strips.len()).map(|reel| format!("reel {reel}")));
    for (gem, _) in level.gems() {
        let stops =
            |strip: &Strip| strip.gems().iter().filter(|&&on_strip| on_strip == gem).count();
        table.row(gem_label(level, gem), strips.iter().map(stops));
    }
    table.row("all", strips.iter().map(|strip| thousands(strip.length() as u64)));
    table
}

fn strip_tables(level: &Level, reels: &Reels) -> Vec<Table> {
    let table = |title, strips: &[Strip]| stops_table(level, title, strips);
    let tables = reels.sets.iter().enumerate().flat_map(|(index, set)| {
        let of_set = match reels.sets.len() {
            1 => String::new(),
            _ => format!(" of set {} ({})", index + 1, percent(reels.weights.chance(index))),
        };
        let refills =
            set.refill_strips.as_ref().map(|strips| table(format!("refill stops{of_set}"), strips));
        [table(format!("stops{of_set}"), &set.strips)].into_iter().chain(refills)
    });
    tables.collect()
}

/// Each payline's row in each column, from 1 at the top.
pub(crate) fn payline_table(level: &Level) -> Option<Table> {
    let columns = (1..=level.columns()).map(|column| format!("column {column}"));
    let mut table = Table::new("rows from the top", columns);
    for (line, number) in level.paylines().iter().zip(1..) {
        table
            .row(format!("line {number}"), line.iter().map(|&row| level.rows() - usize::from(row)));
    }
    (!table.rows.is_empty()).then_some(table)
}

fn weight_tables(level: &Level, opening: &[Weights], refill: &[Weights]) -> Vec<Table> {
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
