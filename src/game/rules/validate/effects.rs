//! Checks a level's effects.

use super::key::{Key, optional};
use crate::game::board::{Gem, GemSet};
use crate::game::rules::form::{EffectForm, LevelForm};
use crate::game::rules::{Area, Choice, Effect, Moment};
use crate::input::limits::{MAX_EFFECTS, MAX_LIST_ENTRIES, MAX_METER, MAX_SIDE_CELLS};

/// The level's gems and columns must be valid.
pub(super) fn effects(level: &Key<'_>, form: &LevelForm) -> Option<Vec<Effect>> {
    let effects = optional(form.effects.as_deref(), |effects| {
        level.child("effect").list(effects, MAX_EFFECTS, |key, it| effect(key, it, form))
    });
    Some(effects?.unwrap_or_default())
}

fn effect(key: &Key<'_>, form: &EffectForm, level: &LevelForm) -> Option<Effect> {
    let (kinds, columns) = (level.gems.len(), level.columns as usize);
    let among = |name, listed: &Option<Vec<u64>>, count| {
        let Some(listed) = listed else { return Some((0..count).collect()) };
        key.child(name).distinct(listed, count)
    };
    let gems = |name, listed| -> Option<GemSet> {
        Some(among(name, listed, kinds)?.into_iter().map(Gem::from_index).collect())
    };
    let choice = |name, options: &Option<Vec<_>>, least: usize, most: usize| {
        let key = key.child(name);
        let check = |value| key.whole(value, least as u32..=most as u32);
        optional(options.as_deref(), |options| key.choice(options, check))
    };
    let sources = gems("sources", &form.sources);
    let targets = gems("targets", &form.targets);
    let in_columns = among("columns", &form.columns, columns);
    let chance = choice("chance", &form.chance, 0, 1);
    let count = choice("count", &form.count, 0, MAX_LIST_ENTRIES);
    let becomes = choice("becomes", &form.becomes, 1, kinds);
    let min_cells = key.child("min_cells").whole(form.min_cells.unwrap_or(0), 0..=MAX_LIST_ENTRIES);
    let min_height =
        key.child("min_height").whole(form.min_height.unwrap_or(1), 1..=MAX_SIDE_CELLS);
    let meter = key.child("meter").whole(form.meter.unwrap_or(0), 0..=MAX_METER);

    let mut effect = Effect {
        on: form.on,
        sources: sources?,
        min_cells: min_cells?,
        min_height: min_height?,
        each: form.each == Some(true),
        meter: meter?,
        area: form.area,
        targets: targets?,
        columns: in_columns?,
        chance: chance?.unwrap_or(Choice::certain(1)),
        count: count?,
        becomes: becomes?,
    };
    effect.columns.sort();
    check_moment(key, &effect, kinds)?;
    key.child("chance").refuse_if(
        effect.chance.largest() == 0,
        "the chance is 0",
        "write a chance above 0 and up to 1, or remove the effect",
    )?;
    key.child("on").refuse_if(
        level.cascade == Some(false) && effect.on != Moment::Land,
        "on plain reels nothing clears or falls, so only a land effect can fire",
        "write `on = \"land\"`, or remove `cascade = false`",
    )?;
    Some(effect)
}

/// Refuses the keys that mean nothing at the effect's moment.
fn check_moment(key: &Key<'_>, effect: &Effect, kinds: usize) -> Option<()> {
    let (on_win, on_settle) = (effect.on == Moment::Win, effect.on == Moment::Settle);
    let misplaced = [
        ("sources", on_settle && effect.sources.iter().count() < kinds),
        ("min_height", on_settle && effect.min_height > 1),
        ("each", on_settle && effect.each),
        ("area", on_settle && effect.area != Area::Board),
        ("area", !on_win && effect.area == Area::Group),
        ("min_cells", !on_win && effect.min_cells > 0),
        ("meter", !on_settle && effect.meter > 0),
    ];
    for (name, is_misplaced) in misplaced {
        let why = match (name, effect.on) {
            ("meter", _) => "only a settle effect waits for the meter",
            (_, Moment::Settle) => {
                "no gem sets off a settle effect, which looks at the whole board"
            }
            (_, Moment::Win | Moment::Land) => "a gem that lands is in no group yet",
        };
        key.child(name).refuse_if(is_misplaced, why, format!("remove `{name}`, or change `on`"))?;
    }
    if effect.on == Moment::Land && effect.becomes.is_none() {
        return key
            .child("becomes")
            .missing("`becomes = \"wild\"`, since a land effect cannot clear");
    }
    Some(())
}
