//! Checks one level or feature: each key by itself, and then the keys against each other.

use super::effects::effects;
use super::gems::{self, Sizes};
use super::key::{Key, optional, without_repeats_or_zeros, without_trailing_repeats};
use super::layout::{Layout, layout};
use crate::game::board::{Grid, Shape};
use crate::game::rules::form::{LevelForm, MatchForm, ShapeFactorsForm};
use crate::game::rules::{FactorRule, GemSource, Kept, Level, Matching, Pay, Role, Weights};
use crate::input::limits::{
    MAX_CELL_MULTIPLIER, MAX_COST_HUNDREDTHS, MAX_GROUP_FACTOR, MAX_LIST_ENTRIES, MAX_MOVES,
    MAX_MULTIPLIER, MAX_SIDE_CELLS, MAX_TOTAL_BRICKS, MIN_SIDE_CELLS,
};
use crate::input::text::{excerpt, suggestion};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Level,
    Feature,
}

impl Section {
    pub fn key(self) -> &'static str {
        match self {
            Self::Level => "level",
            Self::Feature => "feature",
        }
    }
}

pub(super) fn level(
    key: &Key<'_>,
    section: Section,
    number: u8,
    form: &LevelForm,
    features: &[LevelForm],
) -> Option<Level> {
    let name = optional(form.name.as_deref(), |name| level_name(&key.child("name"), name));
    let matching = matching(key, form);
    let multipliers = optional(form.multipliers.as_deref(), |factors| {
        let check = |key: &Key<'_>, &factor: &u64| key.whole(factor, 1..=MAX_MULTIPLIER);
        key.child("multipliers").list(factors, MAX_LIST_ENTRIES, check)
    });
    let cell_multipliers = optional(form.cell_multipliers.as_deref(), |values| {
        let check = |key: &Key<'_>, &value: &u64| key.whole(value, 0..=MAX_CELL_MULTIPLIER);
        key.child("cell_multipliers").list(values, MAX_LIST_ENTRIES, check)
    });
    let cost = cost(&key.child("cost"), form.cost.unwrap_or(Pay::STAKE.0));
    let feature =
        optional(form.feature.as_deref(), |name| feature(&key.child("feature"), name, features));
    let keep = keep(&key.child("keep"), form.keep.as_deref().unwrap_or_default());
    let bricks = optional(form.bricks, |n| key.child("bricks").whole(n, 1..=MAX_TOTAL_BRICKS));
    let moves = optional(form.moves, |n| key.child("moves").whole(n, 1..=MAX_MOVES));
    let shape_factors = shape_factors(&key.child("shape_factors"), form.shape_factors.as_ref());

    let side = |name, cells| key.child(name).whole(cells, MIN_SIDE_CELLS..=MAX_SIDE_CELLS);
    let (columns, rows) = (side("columns", form.columns), side("rows", form.rows));
    let (main, matching) = (Grid { columns: columns?, rows: rows? }, matching?);
    let paylines = paylines(&key.child("paylines"), form.paylines.as_deref(), matching, main);
    let factors = factor_rule(key, form, matching);
    let Layout { grid, lanes, heights, tall_columns, side_reels } =
        layout(key, form, main, matching)?;
    let largest = matching.largest_group(grid);
    let min_group = key.child("min_group").whole(form.min_group, 2..=largest)?;
    let sizes = Sizes { usual_least: min_group, largest, cells: grid.cell_count() };
    let kinds = gems::kinds(&key.child("gem"), &form.gems, sizes)?;
    let (source, effects) = (gems::source(key, form, grid), effects(key, form));
    let (factor_rule, max_group_factor) = factors?;

    let mut level = Level {
        number,
        name: name?,
        grid,
        neighbours: grid.neighbours_by_cell(),
        lanes,
        replays_on_a_board: false,
        heights,
        tall_columns,
        side_reels,
        effects: effects?,
        cascades: form.cascade != Some(false),
        factor_rule,
        max_group_factor,
        min_group,
        matching,
        paylines: paylines?,
        multipliers: without_trailing_repeats(multipliers?.unwrap_or(vec![1])),
        cell_multipliers: without_repeats_or_zeros(cell_multipliers?.unwrap_or_default()),
        cost: cost?,
        feature: feature?,
        keep: keep?,
        bricks: bricks?,
        moves: moves?,
        shape_factors: shape_factors?,
        kinds,
        source: source?,
    };
    level.replays_on_a_board = level.board_mechanic().is_some();
    check_moves_and_drills(key, &level)?;
    match section {
        Section::Level => check_as_level(key, &level),
        Section::Feature => check_as_feature(key, &level),
    }?;
    check_swapping(key, form, &level)?;
    Some(level)
}

fn level_name(key: &Key<'_>, name: &str) -> Option<String> {
    let is_number = name.contains(|c: char| c.is_ascii_digit())
        && name.trim().replace('_', "").parse::<f64>().is_ok();
    let remedy = "write a word such as \"base\", since a number picks a level by its position";
    key.refuse_if(is_number, "the name is a number", remedy)?;
    key.name(name)
}

fn matching(key: &Key<'_>, form: &LevelForm) -> Option<Matching> {
    match (form.matching.unwrap_or(MatchForm::Groups), form.diagonals.unwrap_or(false)) {
        (MatchForm::Groups, false) => Some(Matching::Groups),
        (MatchForm::Lines, false) => Some(Matching::Lines),
        (MatchForm::Lines, true) => Some(Matching::LinesAndDiagonals),
        (MatchForm::Anywhere, false) => Some(Matching::Anywhere),
        (MatchForm::Ways, false) => Some(Matching::Ways),
        (MatchForm::Paylines, false) => Some(Matching::Paylines),
        (MatchForm::Groups | MatchForm::Anywhere | MatchForm::Ways | MatchForm::Paylines, true) => {
            let remedy = "write `match = \"lines\"`, or remove `diagonals`";
            key.child("diagonals").fault("only straight runs can be diagonal", remedy)
        }
    }
}

/// The rule, and the cap on what it gives.
fn factor_rule(
    key: &Key<'_>,
    form: &LevelForm,
    matching: Matching,
) -> Option<(FactorRule, Option<u32>)> {
    let (rule, cap) = (form.factors.unwrap_or(FactorRule::Add), key.child("max_group_factor"));
    key.child("factors").refuse_if(
        rule == FactorRule::Split && matching != Matching::Ways,
        "a split gem adds ways, and this level does not pay by ways",
        "write `match = \"ways\"`, or let the factors \"add\" or \"multiply\"",
    )?;
    cap.refuse_if(
        rule == FactorRule::Split && form.max_group_factor.is_some(),
        "split gems add ways, and have no sum or product to cap",
        "remove `max_group_factor`, or change `factors`",
    )?;
    Some((rule, optional(form.max_group_factor, |most| cap.whole(most, 2..=MAX_GROUP_FACTOR))?))
}

/// Gives each line's rows counted from the bottom.
fn paylines(
    key: &Key<'_>,
    lines: Option<&[Vec<u64>]>,
    matching: Matching,
    grid: Grid,
) -> Option<Vec<Vec<u8>>> {
    match (lines, matching == Matching::Paylines) {
        (None, false) => Some(Vec::new()),
        (None, true) => key.missing(format!(
            "`paylines = [{:?}]`: each line's row in each column, where 1 is the top",
            vec![1; grid.columns]
        )),
        (Some(_), false) => key.fault(
            "this level does not pay by lines",
            "write `match = \"paylines\"`, or remove `paylines`",
        ),
        (Some(lines), true) => key.list(lines, MAX_LIST_ENTRIES, |key, line| {
            key.one_for_each_column(line.len(), grid.columns, "row")?;
            let from_the_bottom = |&row: &u64| {
                if (1..=grid.rows as u64).contains(&row) {
                    return Some((grid.rows as u64 - row) as u8);
                }
                let remedy = format!("number the rows from 1 at the top to {}", grid.rows);
                key.fault(format!("the board has no row {row}"), remedy)
            };
            line.iter().map(from_the_bottom).collect()
        }),
    }
}

fn cost(key: &Key<'_>, hundredths: u64) -> Option<Pay> {
    let is_wrong = !(1..=MAX_COST_HUNDREDTHS).contains(&hundredths);
    key.refuse_if(is_wrong, "the cost is out of range", "write 0.01 to 10,000 stakes")?;
    Some(Pay(hundredths))
}

fn feature(key: &Key<'_>, name: &str, features: &[LevelForm]) -> Option<usize> {
    features.iter().position(|feature| feature.name.as_deref() == Some(name)).or_else(|| {
        let names = features.iter().filter_map(|feature| feature.name.as_deref());
        let remedy = suggestion(name, names, "the features").unwrap_or_else(|| {
            format!("add a [[feature]] section with `name = \"{}\"`", excerpt(name))
        });
        key.fault(format!("no feature is named \"{}\"", excerpt(name)), remedy)
    })
}

fn keep(key: &Key<'_>, kept: &[Kept]) -> Option<Vec<Kept>> {
    let mut sorted = kept.to_vec();
    sorted.sort();
    sorted.dedup();
    key.refuse_if(sorted.len() < kept.len(), "an entry is repeated", "write each once")?;
    Some(sorted)
}

fn shape_factors(
    key: &Key<'_>,
    form: Option<&ShapeFactorsForm>,
) -> Option<[u32; Shape::ALL.len()]> {
    let mut factors = [1; _];
    let typed = form.map(ShapeFactorsForm::factors).unwrap_or_default();
    for ((factor, typed), name) in factors[1..].iter_mut().zip(typed).zip(ShapeFactorsForm::KEYS) {
        *factor = key.child(name).whole(typed.unwrap_or(1), 1..=MAX_MULTIPLIER)?;
    }
    Some(factors)
}

fn check_moves_and_drills(key: &Key<'_>, level: &Level) -> Option<()> {
    let Some(mechanic) = level.board_mechanic() else { return Some(()) };
    let refuse = |key: Key<'_>, what: &str| {
        key.fault(format!("a level with {what} cannot have {mechanic}"), "remove one or the other")
    };
    match (level.moves, level.gem_with(Role::Drill)) {
        (Some(_), _) => refuse(key.child("moves"), "moves"),
        (None, Some(drill)) => refuse(key.child("gem").entry(drill.index()), "a drill"),
        (None, None) => Some(()),
    }
}

fn draws_drills(level: &Level) -> bool {
    level.gem_with(Role::Drill).is_some_and(|drill| level.can_draw(drill))
}

fn check_as_level(key: &Key<'_>, level: &Level) -> Option<()> {
    key.child("keep").refuse_if(
        !level.keep.is_empty(),
        "only free spins keep anything from spin to spin",
        "move `keep` to the [[feature]]",
    )?;
    key.child("bricks").refuse_if(
        level.bricks.is_some() && !draws_drills(level),
        "this level never draws a drill, so it could not be finished",
        "add a gem with `role = \"drill\"`, and give it a weight above 0 or a stop on a strip",
    )?;
    key.child("cost").refuse_if(
        level.bricks.is_some() && level.cost != Pay::STAKE,
        "on a journey the player does not choose the level, so it cannot have its own price",
        "remove `cost` or `bricks`",
    )?;
    let scatter = level.gems().find(|(_, kind)| !kind.spins.is_empty());
    match (scatter, level.feature) {
        (Some((gem, _)), None) => key.child("gem").entry(gem.index()).child("spins").fault(
            "the gem wins free spins, and the level has no feature to play them on",
            "add `feature = \"free\"` to the level, and a [[feature]] of that name",
        ),
        (None, Some(_)) => key.child("feature").fault(
            "no gem wins free spins on this board",
            "add a gem with `role = \"scatter\"` and `spins = { 3 = 10 }`, or remove `feature`",
        ),
        (Some(_), Some(_)) | (None, None) => Some(()),
    }
}

fn check_as_feature(key: &Key<'_>, feature: &Level) -> Option<()> {
    if feature.name.is_none() {
        return key.child("name").missing("`name = \"free\"`, by which a level refers to it");
    }
    let only_for_levels = [
        ("cost", feature.cost != Pay::STAKE),
        ("bricks", feature.bricks.is_some()),
        ("moves", feature.moves.is_some()),
        ("feature", feature.feature.is_some()),
    ];
    for (name, is_set) in only_for_levels {
        key.child(name).refuse_if(is_set, "only a level has this key", "remove it")?;
    }
    key.child("gem").refuse_if(
        draws_drills(feature),
        "a free spin cannot draw a drill",
        "give the drill `weight = 0` in the feature, or take it off the feature's strips",
    )
}

fn check_swapping(key: &Key<'_>, form: &LevelForm, level: &Level) -> Option<()> {
    let needs_runs =
        [("moves", form.moves.is_some()), ("shape_factors", form.shape_factors.is_some())];
    for (name, is_set) in needs_runs {
        key.child(name).refuse_if(
            is_set && !level.matching.has_runs(),
            "this is only for straight runs",
            "write `match = \"lines\"`, or remove the key",
        )?;
    }
    if level.moves.is_none() {
        return Some(());
    }
    let key = key.child("moves");
    let cannot_have = |what: &str| {
        key.fault(format!("a level with moves cannot have {what}"), "remove one or the other")
    };
    let only_for_spins = [
        ("a `cost`", level.cost != Pay::STAKE),
        ("`cell_multipliers`", !level.cell_multipliers.is_empty()),
        ("a scatter", level.gem_with(Role::Scatter).is_some()),
        ("a multiplier gem", level.gem_with(Role::Multiplier).is_some()),
    ];
    if let Some((what, _)) = only_for_spins.into_iter().find(|&(_, is_set)| is_set) {
        return cannot_have(what);
    }
    match &level.source {
        GemSource::Reels(_) => cannot_have("`reels`"),
        GemSource::Weights(weights) => check_opening_can_be_drawn(&key, level, &weights.opening),
    }
}

/// Rule 8.1. Each direction can rule out one paying gem for a cell, so the others must be able to fill it.
fn check_opening_can_be_drawn(key: &Key<'_>, level: &Level, opening: &[Weights]) -> Option<()> {
    let directions = level.matching.directions().len();
    let can_stall = |weights: &Weights| {
        let mut paying: Vec<_> =
            level.paying_gems().map(|(gem, _)| weights.each()[gem.index()]).collect();
        paying.sort_by(|a, b| b.cmp(a));
        let blocker = level.gem_with(Role::Blocker).map_or(0, |gem| weights.each()[gem.index()]);
        1000 * (blocker + paying.iter().skip(directions).sum::<u32>()) < weights.total()
    };
    opening.iter().position(can_stall).map_or(Some(()), |column| {
        key.fault(
            format!("in column {}, drawing an opening board without a run might not end", column + 1),
            format!("give at least 0.1% of the weight to a blocker, or to paying gems beyond the {directions} commonest"),
        )
    })
}
