//! Fills in what a level or feature takes from the one that it is `like`.

use super::node::{Node, Table, each};
use super::{GEM_EXAMPLE, GEM_KEYS};
use crate::input::limits::MAX_GEM_KINDS;
use crate::input::text::{excerpt, suggestion};

/// A level or feature as typed, with everything that it inherits.
pub(super) struct Section<'a> {
    pub keys: Table<'a>,
    pub gems: Vec<Table<'a>>,
}

/// `earlier` has the levels and features above this one, and `allowed` the keys that this one may have.
pub(super) fn section<'a>(
    node: &Node<'a>,
    allowed: &[&'static str],
    earlier: &[Section<'a>],
) -> Option<Section<'a>> {
    let mut keys = node.table(allowed)?;
    let model = keys.optional("like", |node| model(node, earlier))?;
    let list =
        if model.is_some() { keys.get("gem") } else { Some(keys.required("gem", GEM_EXAMPLE)?) };
    let own_gems = list.map_or(Some(Vec::new()), |list| {
        each(&list.list(MAX_GEM_KINDS, GEM_EXAMPLE)?, |gem| gem.table(GEM_KEYS))
    })?;
    let Some(model) = model else { return Some(Section::without_dropped_keys(keys, own_gems)) };

    let gems = merged_gems(&keys, own_gems, &model.gems);
    let gems = gems.iter().map(|gem| gem.without_empty_lists(GEM_KEYS)).collect();
    let mut not_inherited = vec!["name"];
    not_inherited.extend(super::LEVEL_KEYS.iter().filter(|key| !allowed.contains(key)));
    if keys.has("size") || keys.has("columns") || (keys.has("rows") && model.keys.has("size")) {
        not_inherited.extend(["size", "columns", "rows"]);
    }
    if keys.has("match") {
        not_inherited.extend(["paylines", "diagonals", "shape_factors"]);
    }
    keys.inherit(&model.keys, &not_inherited);
    Some(Section::without_dropped_keys(keys, gems))
}

impl<'a> Section<'a> {
    /// An empty list drops a key, so that a section can do without something of its model's.
    fn without_dropped_keys(keys: Table<'a>, gems: Vec<Table<'a>>) -> Self {
        let optional = [
            "keep",
            "factors",
            "max_group_factor",
            "cascade",
            "heights",
            "tall_columns",
            "side_reel",
            "effect",
        ];
        Self { keys: keys.without_empty_lists(&optional), gems }
    }
}

pub(super) fn name_of<'a>(table: &Table<'a>) -> Option<&'a str> {
    table.get("name")?.as_text()
}

fn model<'s, 'a>(like: &Node<'_>, earlier: &'s [Section<'a>]) -> Option<&'s Section<'a>> {
    let name = like.name()?;
    earlier.iter().find(|section| name_of(&section.keys) == Some(&name)).or_else(|| {
        let names = earlier.iter().filter_map(|section| name_of(&section.keys));
        let remedy = suggestion(&name, names, "the earlier ones").unwrap_or_else(|| {
            "give an earlier level this `name`; levels come before features".into()
        });
        like.fault(format!("no earlier level or feature is named \"{}\"", excerpt(&name)), remedy)
    })
}

/// Gems merge by name, key by key, and new ones go last.
fn merged_gems<'a>(
    level: &Table<'a>,
    mut own: Vec<Table<'a>>,
    inherited: &[Table<'a>],
) -> Vec<Table<'a>> {
    let dropped: &[&str] = if level.has("reels") { &["weight", "refill_weight"] } else { &[] };
    let mut gems = Vec::new();
    for model in inherited {
        gems.push(match own.iter().position(|gem| name_of(gem) == name_of(model)) {
            Some(index) => {
                let mut gem = own.remove(index);
                gem.inherit(model, dropped);
                gem
            }
            None => model.without(dropped),
        });
    }
    let numbered = gems.into_iter().chain(own).zip(1..);
    numbered.map(|(gem, number)| gem.moved_under(level, &format!("gem {number}"))).collect()
}
