//! Reads a rules file into the form that is validated. What only a file has ends here: decimals,
//! `pays_per`, `size`, `like`, tables by size, and gems named on strips.

mod by_size;
mod effects;
mod like;
mod node;
mod reels;
mod syntax;

use self::like::Section;
use self::node::{Node, Source, Table, each};
use self::reels::ReelReader;
use super::{StripSheets, gem_number};
use crate::authoring::TextReader;
use crate::authoring::decimal::Decimal;
use crate::game::rules::form::{
    GameForm, GemForm, LATEST_FORMAT, LevelForm, MatchForm, PrizeForm, ShapeFactorsForm, ValueForm,
};
use crate::game::rules::{FactorRule, Kept, Role, Rules, RulesError, Weights};
use crate::input::limits::{MAX_LEVELS, MAX_LIST_ENTRIES, MAX_PAYS_PER, MAX_SIDE_CELLS};
use crate::input::text::thousands;

pub(super) const GAME_KEYS: &[&str] =
    &["name", "pays_per", "max_win", "max_steps", "max_spins", "bonus", "level", "feature"];
#[rustfmt::skip]
pub(super) const LEVEL_KEYS: &[&str] = &[
    "name", "like", "size", "columns", "rows", "min_group", "match", "diagonals", "paylines",
    "multipliers", "cell_multipliers", "shape_factors", "reels", "gem",
    "factors", "max_group_factor", "cascade", "heights", "tall_columns", "side_reel", "effect",
    "cost", "feature", "bricks", "moves",
];
#[rustfmt::skip]
pub(super) const FEATURE_KEYS: &[&str] = &[
    "name", "like", "size", "columns", "rows", "min_group", "match", "diagonals", "paylines",
    "multipliers", "cell_multipliers", "shape_factors", "reels", "gem",
    "factors", "max_group_factor", "cascade", "heights", "tall_columns", "side_reel", "effect",
    "keep",
];
#[rustfmt::skip]
pub(super) const GEM_KEYS: &[&str] =
    &[
    "name", "weight", "refill_weight", "pays", "role", "spins", "clears", "values",
    "counts_as", "factor", "min_group",
];
#[rustfmt::skip]
pub(super) const EFFECT_KEYS: &[&str] = &[
    "on", "sources", "min_cells", "min_height", "each", "meter", "area", "targets", "columns",
    "chance", "count", "becomes",
];
pub(super) const SIDE_REEL_KEYS: &[&str] = &["columns", "strip"];
pub(super) const REEL_KEYS: &[&str] = &["weight", "strips", "refill_strips"];
pub(super) const PRIZE_KEYS: &[&str] = &["weight", "pay"];
pub(super) const VALUE_KEYS: &[&str] = &["weight", "factor"];

const GEM_EXAMPLE: &str = "`gem = [{ name = \"ruby\", weight = 1, pays = [2] }]`";

/// A gem whose weights, one for each column, are not yet reduced to whole numbers.
struct TypedGem {
    form: GemForm,
    opening: Option<Vec<Decimal>>,
    refill: Option<Vec<Decimal>>,
}

pub(super) fn read(
    text: &str,
    sheets: StripSheets<'_>,
    reader: &TextReader,
) -> Result<Rules, RulesError> {
    let source = Source::new(text, reader);
    let document = source.parse();
    let form = document.as_ref().and_then(|document| game(&source.root(document), sheets));
    let rules = form.filter(|_| !source.has_faults()).and_then(|form| {
        Rules::from_form(&form)
            .map_err(|error| error.faults.into_iter().for_each(|fault| source.place(fault)))
            .ok()
    });
    source.finish(rules)
}

fn game<'a>(root: &Node<'a>, sheets: StripSheets<'_>) -> Option<GameForm> {
    let table = root.table(GAME_KEYS)?;
    let name =
        table.required("name", "`name = \"my game\"` at the top").and_then(|node| node.name());
    let max_pay = table.optional("max_win", |node| hundredths(node, 1));
    let max_steps = table.optional("max_steps", Node::whole);
    let max_spins = table.optional("max_spins", Node::whole);
    let pays_per = table.optional("pays_per", pays_per)?.unwrap_or(1);
    let bonus = table.optional("bonus", |node| {
        let example = "`bonus = [{ weight = 1, pay = 10 }]`";
        let prizes = weighted(node, PRIZE_KEYS, example, |node| hundredths(node, pays_per))?;
        Some(prizes.into_iter().map(|(weight, pay)| PrizeForm { pay, weight }).collect())
    });

    let (mut sections, reels) = (Vec::new(), ReelReader::new(sheets));
    let mut read_all = |list: &Node<'a>, keys, example| {
        each(&list.list(MAX_LEVELS, example)?, |node| {
            sections.push(like::section(node, keys, &sections)?);
            level(sections.last()?, pays_per, &reels)
        })
    };
    let levels = table.required("level", "a [[level]] section")?;
    let levels = read_all(&levels, LEVEL_KEYS, "[[level]], in double brackets, above each level");
    let features = table.optional("feature", |list| {
        read_all(list, FEATURE_KEYS, "[[feature]], in double brackets, above each feature")
    });
    Some(GameForm {
        bonus: bonus?,
        features: features?,
        format: LATEST_FORMAT,
        levels: levels?,
        max_pay: max_pay?,
        max_spins: max_spins?,
        max_steps: max_steps?,
        name: name?,
    })
}

fn pays_per(node: &Node<'_>) -> Option<u64> {
    Some(node.whole()?).filter(|credits| (1..=MAX_PAYS_PER).contains(credits)).or_else(|| {
        let remedy = format!("write a whole number from 1 to {}", thousands(MAX_PAYS_PER));
        node.fault("the number is out of range", remedy)
    })
}

/// Reads an amount in stakes, or in credits of which `pays_per` make a stake.
fn hundredths(node: &Node<'_>, pays_per: u64) -> Option<u64> {
    match node.decimal()?.hundredths(pays_per) {
        Some(hundredths) => Some(hundredths.try_into().unwrap_or(u64::MAX)),
        None => node.fault(
            "this is not a whole number of hundredths of the stake",
            format!("write a multiple of {}.{:02}", pays_per / 100, pays_per % 100),
        ),
    }
}

/// Reads a list of tables that each have the two `keys`: a weight and a value.
fn weighted(
    list: &Node<'_>,
    keys: &[&'static str],
    example: &str,
    read_value: impl Fn(&Node<'_>) -> Option<u64>,
) -> Option<Vec<(u32, u64)>> {
    let entries = each(&list.list(MAX_LIST_ENTRIES, example)?, |entry| {
        let table = entry.table(keys)?;
        let weight = table.required(keys[0], "`weight = 1`").and_then(|node| node.decimal());
        let value = table.required(keys[1], &format!("`{} = 10`", keys[1]));
        weight.zip(value.and_then(|node| read_value(&node)))
    })?;
    let (weights, values): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
    Some(reduced(list, &weights, "`weight`")?.into_iter().zip(values).collect())
}

fn wholes(list: &Node<'_>, example: &str) -> Option<Vec<u64>> {
    each(&list.list(MAX_LIST_ENTRIES, example)?, Node::whole)
}

fn level(section: &Section<'_>, pays_per: u64, reels: &ReelReader<'_>) -> Option<LevelForm> {
    let table = &section.keys;
    let name = table.optional("name", Node::name);
    let matching = table.optional("match", |node| node.choice(&MatchForm::NAMED));
    let diagonals = table.optional("diagonals", Node::boolean);
    let paylines = table.optional("paylines", |node| {
        let example = "`paylines = [[2, 2, 2, 2, 2], [1, 2, 3, 2, 1]]`";
        each(&node.list(MAX_LIST_ENTRIES, example)?, |line| wholes(line, example))
    });
    let multipliers =
        table.optional("multipliers", |node| wholes(node, "`multipliers = [1, 2, 3]`"));
    let cell_multipliers =
        table.optional("cell_multipliers", |node| wholes(node, "`cell_multipliers = [0, 2, 4]`"));
    let shape_factors = table.optional("shape_factors", |node| {
        let table = node.table(&ShapeFactorsForm::KEYS)?;
        let [l, t, cross, other] =
            ShapeFactorsForm::KEYS.map(|key| table.optional(key, Node::whole));
        Some(ShapeFactorsForm::new([l?, t?, cross?, other?]))
    });
    let cascade = table.optional("cascade", Node::boolean);
    let factors = table.optional("factors", |node| node.choice(&FactorRule::NAMED));
    let max_group_factor = table.optional("max_group_factor", Node::whole);
    let heights = table.optional("heights", |node| {
        let example = "`heights = [4, { 2 = 30, 3 = 20 }, 4]`, with an entry for each column";
        each(&node.list(MAX_LIST_ENTRIES, example)?, |height| effects::choice_of_numbers(height))
    });
    let tall_columns =
        table.optional("tall_columns", |node| wholes(node, "`tall_columns = [2, 3, 4]`"));
    let cost = table.optional("cost", |node| hundredths(node, 1));
    let feature = table.optional("feature", Node::name);
    let keep = table.optional("keep", keep);
    let bricks = table.optional("bricks", Node::whole);
    let moves = table.optional("moves", Node::whole);
    let min_group = table.required("min_group", "`min_group = 4`, the least size that clears");
    let min_group = min_group.and_then(|node| node.whole());
    let (columns, rows) = board(table)?;

    // Validation refuses a board beyond these bounds, which only limit the work here.
    let list_columns = columns.clamp(1, MAX_SIDE_CELLS as u64) as usize;
    let names: Vec<_> =
        section.gems.iter().map(|gem| like::name_of(gem).unwrap_or_default()).collect();
    let gems = each(&section.gems, |table| gem(table, &names, list_columns, min_group, pays_per))?;
    let side_reels = table.optional("side_reel", |node| reels.side_reels(node, &names));
    let reel_sets = table.optional("reels", |node| reels.sets(node, &names, list_columns));
    let gems = with_whole_weights(section, gems)?;
    let effects = table.optional("effect", |node| effects::effects(node, &gems));
    Some(LevelForm {
        bricks: bricks?,
        cell_multipliers: cell_multipliers?,
        columns,
        cost: cost?,
        diagonals: diagonals?,
        feature: feature?,
        gems,
        cascade: cascade?,
        effects: effects?,
        factors: factors?,
        heights: heights?,
        max_group_factor: max_group_factor?,
        side_reels: side_reels?,
        tall_columns: tall_columns?,
        keep: keep?,
        matching: matching?,
        min_group: min_group?,
        moves: moves?,
        multipliers: multipliers?,
        name: name?,
        paylines: paylines?,
        reels: reel_sets?,
        rows,
        shape_factors: shape_factors?,
    })
}

fn keep(list: &Node<'_>) -> Option<Vec<Kept>> {
    let words = Kept::ALL.map(|kept| (kept.name(), kept));
    each(&list.list(MAX_LIST_ENTRIES, "`keep = [\"multipliers\"]`")?, |node| node.choice(&words))
}

/// The columns and the rows.
fn board(level: &Table<'_>) -> Option<(u64, u64)> {
    match (level.has("size"), level.get("columns").or(level.get("rows"))) {
        (true, Some(other)) => {
            other.fault("the level has `size` too", "keep either `size`, or `columns` and `rows`")
        }
        (_, None) => {
            let size = level.required("size", "`size = 5`, or `columns` and `rows`")?;
            if size.is_list()
                || size.as_text().is_some_and(|text| text.trim().parse::<u8>().is_err())
            {
                return size
                    .fault("`size` is one number, for a square board", syntax::BOARD_REMEDY);
            }
            size.whole().map(|size| (size, size))
        }
        (false, Some(_)) => {
            let side = |key, example| level.required(key, example)?.whole();
            let columns = side("columns", "`columns = 6` beside `rows`");
            columns.zip(side("rows", "`rows = 5` beside `columns`"))
        }
    }
}

fn gem(
    table: &Table<'_>,
    names: &[&str],
    columns: usize,
    usual_least: Option<u64>,
    pays_per: u64,
) -> Option<TypedGem> {
    let name = table.required("name", "`name = \"ruby\"`").and_then(|node| node.name());
    let opening = table.optional("weight", |node| weights(node, columns));
    let refill = table.optional("refill_weight", |node| weights(node, columns));
    let roles = Role::ALL.map(|role| (role.name(), role));
    let role = table.optional("role", |node| node.choice(&roles))?;
    let min_group = table.optional("min_group", Node::whole)?;
    let counts_as = table.optional("counts_as", |node| named_gem(node, names));
    let factor = table.optional("factor", Node::whole);

    let by_size = |node: &Node<'_>, as_list, as_table, read: &dyn Fn(&Node<'_>) -> Option<u64>| {
        // Validation refuses a least group beyond these bounds, which only limit the work here.
        let least = min_group.or(usual_least).unwrap_or(0).clamp(2, MAX_LIST_ENTRIES as u64);
        match role {
            Some(Role::Scatter) => {
                by_size::listed(node, 0, &format!("{as_table}, by the number of scatters"), read)
            }
            _ if node.is_table() => by_size::listed(node, least as usize, as_table, read),
            _ => each(&node.list(MAX_LIST_ENTRIES, as_list)?, |entry| read(entry)),
        }
    };
    let pays = table.optional("pays", |node| {
        by_size(node, "`pays = [2, 5, 10]`", "`pays = { 3 = 2, 4 = 10 }`", &|node| {
            hundredths(node, pays_per)
        })
    });
    let spins = table.optional("spins", |node| {
        by_size(node, "`spins = [10, 15]`", "`spins = { 3 = 10, 4 = 15 }`", &|node| node.whole())
    });
    let clears = table.optional("clears", Node::boolean);
    let values = table.optional("values", |node| {
        let example = "`values = [{ factor = 2, weight = 9 }, { factor = 10, weight = 1 }]`";
        let values = weighted(node, VALUE_KEYS, example, |node| node.whole())?;
        Some(values.into_iter().map(|(weight, factor)| ValueForm { factor, weight }).collect())
    });
    let form = GemForm {
        clears: clears?,
        counts_as: counts_as?,
        factor: factor?,
        min_group,
        name: name?,
        pays: pays?,
        refill_weights: None,
        role,
        spins: spins?,
        values: values?,
        weights: None,
    };
    Some(TypedGem { form, opening: opening?, refill: refill? })
}

/// The number of the gem that a value names.
fn named_gem(node: &Node<'_>, names: &[&str]) -> Option<u64> {
    let number = gem_number(names, &node.name()?);
    number.map_or_else(|(cause, remedy)| node.fault(cause, remedy), |number| Some(number.into()))
}

fn weights(node: &Node<'_>, columns: usize) -> Option<Vec<Decimal>> {
    if !node.is_list() {
        return Some(vec![node.decimal()?; columns]);
    }
    let remedy = format!("one weight for each of the {columns} columns, or one number");
    let listed = node.list(MAX_LIST_ENTRIES, &remedy)?;
    if listed.len() != columns {
        return node
            .fault(format!("the list's length is {}", listed.len()), format!("write {remedy}"));
    }
    each(&listed, Node::decimal)
}

/// Reduces each column's weights to the smallest whole numbers.
fn with_whole_weights(section: &Section<'_>, mut gems: Vec<TypedGem>) -> Option<Vec<GemForm>> {
    let opening: Option<Vec<_>> = gems.iter().map(|gem| gem.opening.clone()).collect();
    let Some(opening) = opening.filter(|_| !section.keys.has("reels")) else {
        // Validation names each weight that is missing, or out of place beside strips.
        let present = |typed: &Option<Vec<Decimal>>| typed.as_ref().map(|list| vec![1; list.len()]);
        let form = |gem: TypedGem| GemForm {
            weights: present(&gem.opening),
            refill_weights: present(&gem.refill),
            ..gem.form
        };
        return Some(gems.into_iter().map(form).collect());
    };
    let refill = gems.iter_mut().zip(&opening);
    let refill: Vec<_> =
        refill.map(|(gem, opening)| gem.refill.take().unwrap_or(opening.clone())).collect();
    let list = section.keys.get("gem")?;
    let opening = reduced_columns(&list, &opening, "`weight`")?;
    let refill = reduced_columns(&list, &refill, "`refill_weight`")?;
    let across =
        |columns: &[Vec<u32>], gem: usize| columns.iter().map(|column| column[gem]).collect();
    let form = |(index, gem): (usize, TypedGem)| GemForm {
        weights: Some(across(&opening, index)),
        refill_weights: Some(across(&refill, index)),
        ..gem.form
    };
    Some(gems.into_iter().enumerate().map(form).collect())
}

/// Takes each gem's weights by column, and gives each column's weights by gem.
fn reduced_columns(list: &Node<'_>, gems: &[Vec<Decimal>], key: &str) -> Option<Vec<Vec<u32>>> {
    let by_column = gems.iter().any(|gem| gem.windows(2).any(|pair| pair[0] != pair[1]));
    let column = |column: usize| {
        let weights: Vec<_> = gems.iter().map(|gem| gem[column].clone()).collect();
        let place = if by_column { format!(" in column {}", column + 1) } else { String::new() };
        reduced(list, &weights, &format!("{key}{place}"))
    };
    (0..gems[0].len()).map(column).collect()
}

fn reduced(list: &Node<'_>, weights: &[Decimal], what: &str) -> Option<Vec<u32>> {
    match Weights::from_typed(weights) {
        Ok((weights, how)) => {
            if let Some(how) = how {
                list.remark(&format!("the weights {how}"));
            }
            Some(weights.each().to_vec())
        }
        Err(fault) => {
            let (cause, remedy) = fault.explained(what);
            list.fault(cause, remedy)
        }
    }
}
