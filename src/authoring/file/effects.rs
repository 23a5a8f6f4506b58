//! Effects, and the choices that they and `heights` hold.

use super::node::{Node, each};
use super::{EFFECT_KEYS, named_gem, reduced, wholes};
use crate::authoring::decimal::Decimal;
use crate::authoring::gem_number;
use crate::game::rules::form::{ChoiceForm, EffectForm, GemForm, LevelForm, OptionForm};
use crate::game::rules::{Area, Moment, Weights};
use crate::input::limits::{MAX_EFFECTS, MAX_LIST_ENTRIES};

pub(super) fn effects(list: &Node<'_>, gems: &[GemForm]) -> Option<Vec<EffectForm>> {
    let example = "[[level.effect]], in double brackets, above each effect";
    each(&list.list(MAX_EFFECTS, example)?, |node| effect(node, gems))
}

fn effect(node: &Node<'_>, gems: &[GemForm]) -> Option<EffectForm> {
    let table = node.table(EFFECT_KEYS)?;
    let names: Vec<_> = gems.iter().map(|gem| gem.name.as_str()).collect();
    let by_name = |name: &str| gem_number(&names, name).map(u64::from);
    let gem_list = |key| {
        table.optional(key, |list| {
            list.texts(MAX_LIST_ENTRIES, "a list such as `[\"jade\"]`", by_name)
        })
    };
    let on = table.required("on", "`on = \"win\"`, or \"land\" or \"settle\"");
    let on = on.and_then(|node| node.choice(&Moment::NAMED));
    let area = table.optional("area", |node| node.choice(&Area::NAMED));
    let (sources, targets) = (gem_list("sources"), gem_list("targets"));
    let columns = table.optional("columns", |node| wholes(node, "`columns = [2, 3, 4]`"));
    let chance = table.optional("chance", chance);
    let count = table.optional("count", choice_of_numbers);
    let becomes = table.optional("becomes", |node| match node.is_table() {
        true => table_of_weights(node, by_name),
        false => named_gem(node, &names).map(certain),
    });
    let each = table.optional("each", Node::boolean);
    let [meter, min_cells, min_height] =
        ["meter", "min_cells", "min_height"].map(|key| table.optional(key, Node::whole));

    let area = area?.unwrap_or(on?.usual_area());
    let targets = targets?.or(LevelForm::usual_targets(gems, area));
    if targets.as_ref().is_some_and(Vec::is_empty) {
        return node.fault("every gem has a role, so none is a target", "name some in `targets`");
    }
    Some(EffectForm {
        area,
        becomes: becomes?,
        chance: chance?,
        columns: columns?,
        count: count?,
        each: each?,
        meter: meter?,
        min_cells: min_cells?,
        min_height: min_height?,
        on: on?,
        sources: sources?,
        targets,
    })
}

fn certain(value: u64) -> ChoiceForm {
    vec![OptionForm { value, weight: 1 }]
}

/// One whole number, or a table of them with their weights.
pub(super) fn choice_of_numbers(node: &Node<'_>) -> Option<ChoiceForm> {
    if !node.is_table() {
        return node.whole().map(certain);
    }
    table_of_weights(node, |key| {
        let remedy = "write each number with its weight, such as `{ 2 = 30, 3 = 20 }`";
        key.trim().parse().or(Err(("this key is not a whole number".into(), remedy.into())))
    })
}

/// `value_of` reads a key, or fails with a cause and a remedy.
fn table_of_weights(
    table: &Node<'_>,
    value_of: impl Fn(&str) -> Result<u64, (String, String)>,
) -> Option<ChoiceForm> {
    let entries: Vec<_> = table.entries("a table of weights")?.take(MAX_LIST_ENTRIES + 1).collect();
    if entries.is_empty() {
        return table.fault("the table is empty", "write at least one entry with its weight");
    }
    let mut options = each(&entries, |(key, node)| {
        let value = value_of(key).map_or_else(|(cause, remedy)| node.fault(cause, remedy), Some);
        value.zip(node.decimal())
    })?;
    options.sort();
    let (values, weights): (Vec<_>, Vec<_>) = options.into_iter().unzip();
    let options = values.into_iter().zip(reduced(table, &weights, "weight")?);
    Some(options.map(|(value, weight)| OptionForm { value, weight }).collect())
}

/// A number up to 1, or the weights of `no` and `yes` for a chance that no decimal gives.
fn chance(node: &Node<'_>) -> Option<ChoiceForm> {
    if node.is_table() {
        return table_of_weights(node, |key| match key {
            "no" | "yes" => Ok((key == "yes").into()),
            _ => Err(("unknown key".into(), "write `{ no = 2, yes = 1 }`".into())),
        });
    }
    let (yes, one) = (node.decimal()?, Decimal::new(1, 0));
    if yes > one {
        return node.fault("a chance is at most 1", "write 5% as 0.05");
    }
    match Weights::from_typed(&[(one.0 - &yes.0).into(), yes]) {
        Ok((weights, None)) => Some(
            (0..)
                .zip(weights.each())
                .map(|(value, &weight)| OptionForm { value, weight })
                .collect(),
        ),
        Ok((_, Some(_))) | Err(_) => node.fault(
            "the chance is finer than one in a million",
            "keep six decimals, or give weights: a third is `{ no = 2, yes = 1 }`",
        ),
    }
}
