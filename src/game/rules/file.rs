//! The keys of a rules file, validated and normalised.

use super::decimal::Decimal;
use super::node::{Node, Source, Table, each};
use super::weights::WeightsFault;
use super::{Bonus, GemKind, Level, Matching, Pay, Role, Rules, RulesError, Weights};
use crate::game::board::{Grid, Shape};
use crate::input::limits::{
    DEFAULT_MAX_STEPS, MAX_GEM_KINDS, MAX_LEVELS, MAX_LIST_ENTRIES, MAX_MOVES, MAX_MULTIPLIER,
    MAX_PAY_HUNDREDTHS, MAX_PAYS_PER, MAX_SIDE_CELLS, MAX_STEPS, MAX_TOTAL_BRICKS, MIN_SIDE_CELLS,
};
use crate::input::text::thousands;

pub(super) const GAME_KEYS: &[&str] =
    &["name", "pays_per", "max_win", "max_steps", "bonus", "level"];
pub(super) const LEVEL_KEYS: &[&str] = &[
    "size",
    "columns",
    "rows",
    "min_group",
    "match",
    "diagonals",
    "multipliers",
    "bricks",
    "moves",
    "shape_factors",
    "gem",
];
pub(super) const GEM_KEYS: &[&str] = &["name", "weight", "refill_weight", "pays", "role"];
/// The shapes after `Shape::Line`, in the order of `Shape::ALL`.
pub(super) const SHAPE_KEYS: &[&str] = &["L", "T", "cross", "other"];
pub(super) const PRIZE_KEYS: &[&str] = &["weight", "pay"];

/// A gem as typed. Its weights are one for each column, not yet reduced.
struct TypedGem<'a> {
    table: Table<'a>,
    kind: GemKind,
    opening: Vec<Decimal>,
    refill: Vec<Decimal>,
}

pub(super) fn read(text: &str) -> Result<Rules, RulesError> {
    let source = Source::new(text);
    let document = source.parse();
    source.finish(document.as_ref().and_then(|document| game(&source.root(document))))
}

fn game(root: &Node<'_>) -> Option<Rules> {
    let table = root.table(GAME_KEYS)?;
    let name =
        table.required("name", "`name = \"my game\"` at the top").and_then(|node| node.name());
    let max_pay = table.optional("max_win", cap);
    let max_steps = table.optional("max_steps", |node| node.whole(1..=MAX_STEPS));
    let pays_per = table.optional("pays_per", |node| node.whole(1..=MAX_PAYS_PER as usize))?;
    let pays_per = pays_per.unwrap_or(1) as u64;
    let bonus = table.optional("bonus", |node| bonus(node, pays_per));

    let nodes = table.required("level", "a [[level]] section")?;
    let nodes = nodes.list(MAX_LEVELS, "[[level]], in double brackets, above each level")?;
    let mut number = 0;
    let levels = each(&nodes, |node| {
        number += 1;
        level(node, number, pays_per)
    })?;
    check_journey(&table, &nodes, &levels)?;

    let max_pay = max_pay?.unwrap_or(Pay(MAX_PAY_HUNDREDTHS));
    Some(Rules::new(name?, max_pay, max_steps?.unwrap_or(DEFAULT_MAX_STEPS), levels, bonus?))
}

fn check_journey(game: &Table<'_>, nodes: &[Node<'_>], levels: &[Level]) -> Option<()> {
    let bricks: u32 = levels.iter().filter_map(Level::bricks).sum();
    if bricks == 0 {
        return game.get("bonus").map_or(Some(()), |bonus| {
            bonus.fault("a bonus ends a journey, and there is none", "give every level `bricks`")
        });
    }
    if let Some(index) = levels.iter().position(|level| level.bricks.is_none()) {
        return nodes[index].fault(
            "`bricks` is missing here, and set on another level",
            "give every level `bricks`, or none",
        );
    }
    if bricks > MAX_TOTAL_BRICKS {
        return nodes.last()?.fault(
            format!("the levels have {} `bricks` in all", thousands(bricks)),
            format!("keep the sum to {}", thousands(MAX_TOTAL_BRICKS)),
        );
    }
    Some(())
}

fn cap(node: &Node<'_>) -> Option<Pay> {
    match pay(node, 1)? {
        Pay::ZERO => node.fault("the cap is 0", "write at least 0.01, or leave the key out"),
        cap => Some(cap),
    }
}

fn pay(node: &Node<'_>, pays_per: u64) -> Option<Pay> {
    let Some(hundredths) = node.decimal()?.times_exactly(Pay::STAKE.0, pays_per) else {
        return node.fault(
            "this is not a whole number of hundredths of the stake",
            format!("write a multiple of {}.{:02}", pays_per / 100, pays_per % 100),
        );
    };
    if hundredths > MAX_PAY_HUNDREDTHS.into() {
        let most = thousands(MAX_PAY_HUNDREDTHS / 100 * pays_per);
        let cause = format!("this is over {} the stake", Pay(MAX_PAY_HUNDREDTHS));
        return node.fault(cause, format!("write at most {most}"));
    }
    Some(Pay(hundredths as u64))
}

fn bonus(node: &Node<'_>, pays_per: u64) -> Option<Bonus> {
    let prizes = node.list(MAX_LIST_ENTRIES, "`bonus = [{ weight = 1, pay = 10 }]`")?;
    let prizes = each(&prizes, |prize| {
        let table = prize.table(PRIZE_KEYS)?;
        let weight = table.required("weight", "`weight = 1`").and_then(|node| node.decimal());
        let pay = table.required("pay", "`pay = 10`").and_then(|node| pay(&node, pays_per));
        weight.zip(pay)
    })?;
    let (weights, pays): (Vec<_>, Vec<_>) = prizes.into_iter().unzip();
    Some(Bonus { weights: reduced(node, &weights, "`weight`")?, pays })
}

fn level(node: &Node<'_>, number: u8, pays_per: u64) -> Option<Level> {
    let table = node.table(LEVEL_KEYS)?;
    let matching = matching(&table);
    let multipliers = table.optional("multipliers", |node| {
        let factors = node.list(MAX_LIST_ENTRIES, "`multipliers = [1, 2, 3]`")?;
        each(&factors, |factor| Some(factor.whole(1..=MAX_MULTIPLIER as usize)? as u32))
    });
    let bricks = table.optional("bricks", |node| node.whole(1..=MAX_TOTAL_BRICKS as usize));
    let moves = table.optional("moves", |node| node.whole(1..=MAX_MOVES as usize));
    let shape_factors = table.optional("shape_factors", shape_factors);
    let grid = grid(&table)?;
    let min_group = table.required("min_group", "`min_group = 4`, the least size that clears");
    let min_group = min_group.and_then(|node| node.whole(2..=grid.cell_count()));

    let example = "`gem = [{ name = \"ruby\", weight = 1, pays = [2] }]`";
    let list = table.required("gem", example)?;
    let gems = each(&list.list(MAX_GEM_KINDS, example)?, |node| gem(node, grid, pays_per))?;
    check_distinct(&gems);
    let opening_weights = column_weights(&list, &gems, |gem| &gem.opening, "`weight`")?;
    let refill_weights = column_weights(&list, &gems, |gem| &gem.refill, "`refill_weight`")?;

    let min_group = min_group?;
    let kinds = gems.into_iter().map(|TypedGem { mut kind, .. }| {
        kind.pays.truncate(grid.cell_count() - min_group + 1);
        GemKind { pays: without_trailing_repeats(kind.pays), ..kind }
    });
    let level = Level {
        number,
        grid,
        min_group,
        matching: matching?,
        multipliers: without_trailing_repeats(multipliers?.unwrap_or(vec![1])),
        bricks: bricks?.map(|bricks| bricks as u32),
        moves: moves?.map(|moves| moves as u32),
        shape_factors: shape_factors?.unwrap_or([1; _]),
        kinds: kinds.collect(),
        opening_weights,
        refill_weights,
    };
    check_swapping(&table, &level)?;
    let draws_drills = level.gem_with(Role::Drill).is_some_and(|drill| level.can_draw(drill));
    match table.get("bricks") {
        Some(bricks) if !draws_drills => bricks.fault(
            "this level never draws a drill, so it could not be finished",
            "add a gem with `role = \"drill\"` and a weight above 0",
        ),
        _ => Some(level),
    }
}

fn shape_factors(node: &Node<'_>) -> Option<[u32; Shape::ALL.len()]> {
    let (table, mut factors) = (node.table(SHAPE_KEYS)?, [1; _]);
    for (factor, key) in factors[1..].iter_mut().zip(SHAPE_KEYS) {
        *factor = table.optional(key, |node| node.whole(1..=MAX_MULTIPLIER as usize))?.unwrap_or(1)
            as u32;
    }
    Some(factors)
}

/// Rule 8.1. Each direction can rule out one paying gem for a cell, so the others must be able to fill it.
fn check_swapping(table: &Table<'_>, level: &Level) -> Option<()> {
    let needs_lines = table.get("moves").or(table.get("shape_factors"));
    if let Some(node) = needs_lines.filter(|_| level.matching == Matching::Groups) {
        return node
            .fault("this is only for straight runs", "add `match = \"lines\"`, or remove the key");
    }
    let Some(moves) = table.get("moves") else { return Some(()) };
    let directions = level.matching.directions().len();
    let can_stall = |weights: &Weights| {
        let mut paying: Vec<_> =
            level.paying_gems().map(|(gem, _)| weights.each()[gem.index()]).collect();
        paying.sort_unstable_by(|a, b| b.cmp(a));
        let blocker = level.gem_with(Role::Blocker).map_or(0, |gem| weights.each()[gem.index()]);
        1000 * (blocker + paying.iter().skip(directions).sum::<u32>()) < weights.total()
    };
    level.opening_weights.iter().position(can_stall).map_or(Some(()), |column| {
        moves.fault(
            format!("in column {}, drawing an opening board without a run might not end", column + 1),
            format!("give at least 0.1% of the weight to a blocker, or to paying gems beyond the {directions} commonest"),
        )
    })
}

fn grid(level: &Table<'_>) -> Option<Grid> {
    let side = |node: Node<'_>| node.whole(MIN_SIDE_CELLS..=MAX_SIDE_CELLS);
    match (level.get("size"), level.get("columns").or(level.get("rows"))) {
        (Some(_), Some(other)) => {
            other.fault("the level has `size` too", "keep either `size`, or `columns` and `rows`")
        }
        (_, None) => {
            let size = side(level.required("size", "`size = 5`, or `columns` and `rows`")?)?;
            Some(Grid { columns: size, rows: size })
        }
        (None, Some(_)) => {
            let columns = level.required("columns", "`columns = 6` beside `rows`").and_then(side);
            let rows = level.required("rows", "`rows = 5` beside `columns`").and_then(side);
            Some(Grid { columns: columns?, rows: rows? })
        }
    }
}

fn matching(level: &Table<'_>) -> Option<Matching> {
    let lines = level.optional("match", |node| node.choice(&[("groups", false), ("lines", true)]));
    let diagonals = level.optional("diagonals", Node::boolean);
    match (lines?.unwrap_or(false), diagonals?.unwrap_or(false)) {
        (false, false) => Some(Matching::Groups),
        (true, false) => Some(Matching::Lines),
        (true, true) => Some(Matching::LinesAndDiagonals),
        (false, true) => level.get("diagonals")?.fault(
            "groups connect by edges only",
            "add `match = \"lines\"`, or remove `diagonals`",
        ),
    }
}

fn gem<'a>(node: &Node<'a>, grid: Grid, pays_per: u64) -> Option<TypedGem<'a>> {
    let table = node.table(GEM_KEYS)?;
    let name = table.required("name", "`name = \"ruby\"`").and_then(|node| node.name());
    let opening = table.required("weight", "`weight = 1`").and_then(|node| weights(&node, grid));
    let refill = table.optional("refill_weight", |node| weights(node, grid));
    let roles = [Role::Drill, Role::Wild, Role::Blocker].map(|role| (role.name(), role));
    let role = table.optional("role", |node| node.choice(&roles))?;
    let pays = match (role, table.get("pays")) {
        (Some(_), None) => Vec::new(),
        (Some(role), Some(pays)) => pays.fault(
            format!("a {} has no pays of its own", role.name()),
            "remove `pays`, or remove `role`",
        )?,
        (None, _) => {
            let pays = table.required("pays", "`pays = [2, 5, 10]`, or a `role`")?;
            each(&pays.list(MAX_LIST_ENTRIES, "`pays = [2, 5, 10]`")?, |node| pay(node, pays_per))?
        }
    };
    let opening = opening?;
    let refill = refill?.unwrap_or_else(|| opening.clone());
    Some(TypedGem { table, kind: GemKind { name: name?, role, pays }, opening, refill })
}

fn weights(node: &Node<'_>, grid: Grid) -> Option<Vec<Decimal>> {
    if !node.is_list() {
        return Some(vec![node.decimal()?; grid.columns]);
    }
    let remedy = format!("one weight for each of the {} columns, or one number", grid.columns);
    let listed = node.list(MAX_LIST_ENTRIES, &remedy)?;
    if listed.len() != grid.columns {
        return node
            .fault(format!("the list's length is {}", listed.len()), format!("write {remedy}"));
    }
    each(&listed, Node::decimal)
}

fn check_distinct(gems: &[TypedGem<'_>]) {
    for (index, gem) in gems.iter().enumerate() {
        let repeated = |key: &str, same: &dyn Fn(&GemKind) -> bool, remedy: &str| {
            let earlier = gems[..index].iter().position(|other| same(&other.kind))?;
            gem.table
                .get(key)?
                .fault::<()>(format!("gem {} has the same {key}", earlier + 1), remedy)
        };
        repeated("name", &|other| other.name == gem.kind.name, "give each gem of a level its own");
        repeated("role", &|other| other.role == gem.kind.role, "keep one gem of each role a level");
    }
}

fn column_weights<'a>(
    list: &Node<'a>,
    gems: &[TypedGem<'a>],
    typed: impl for<'g> Fn(&'g TypedGem<'a>) -> &'g [Decimal],
    key: &str,
) -> Option<Vec<Weights>> {
    let by_column = gems.iter().any(|gem| typed(gem).windows(2).any(|pair| pair[0] != pair[1]));
    let column = |column: usize| {
        let weights: Vec<_> = gems.iter().map(|gem| typed(gem)[column]).collect();
        let place = if by_column { format!(" in column {}", column + 1) } else { String::new() };
        reduced(list, &weights, &format!("{key}{place}"))
    };
    (0..typed(&gems[0]).len()).map(column).collect()
}

fn reduced(list: &Node<'_>, weights: &[Decimal], what: &str) -> Option<Weights> {
    match Weights::reduce(weights) {
        Ok(weights) => Some(weights),
        Err(WeightsFault::AllZero) => {
            list.fault(format!("every {what} is 0"), "give at least one entry a weight above 0")
        }
        Err(WeightsFault::TooFine) => list.fault(
            format!("as the smallest whole numbers, each entry's {what} sums to over 1,000,000"),
            "round the weights to fewer digits, such as percentages with up to three decimals",
        ),
    }
}

fn without_trailing_repeats<T: PartialEq>(mut list: Vec<T>) -> Vec<T> {
    while matches!(&list[..], [.., before, last] if before == last) {
        list.pop();
    }
    list
}
