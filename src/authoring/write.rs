//! Writes rules as a TOML file that gives the same game, for rules that came as canonical JSON or from
//! sheets.

use std::fmt::{Display, Write};

use crate::authoring::decimal::Decimal;
use crate::game::rules::form::{
    ChoiceForm, EffectForm, GemForm, LevelForm, MatchForm, OptionForm, ShapeFactorsForm,
};
use crate::game::rules::{FactorRule, Role, Rules};

impl Rules {
    pub(crate) fn to_toml(&self) -> String {
        let (form, mut toml) = (self.form(), String::new());
        put(&mut toml, "name", Some(quoted(&form.name)));
        put(&mut toml, "max_win", form.max_pay.map(stakes));
        put(&mut toml, "max_steps", form.max_steps);
        put(&mut toml, "max_spins", form.max_spins);
        let prizes = form.bonus.map(|prizes| {
            lines(prizes.iter().map(|prize| {
                format!("{{ weight = {}, pay = {} }}", prize.weight, stakes(prize.pay))
            }))
        });
        put(&mut toml, "bonus", prizes);
        for level in &form.levels {
            write_level(&mut toml, "level", level);
        }
        for feature in form.features.iter().flatten() {
            write_level(&mut toml, "feature", feature);
        }
        toml
    }
}

fn put(toml: &mut String, key: &str, value: Option<impl Display>) {
    if let Some(value) = value {
        let _ = writeln!(toml, "{key} = {value}");
    }
}

/// JSON and TOML quote text alike, but for control characters, which no name may hold.
pub(crate) fn quoted(name: &str) -> String {
    serde_json::Value::from(name).to_string()
}

fn stakes(hundredths: u64) -> Decimal {
    Decimal::new(hundredths.into(), 2)
}

fn joined(entries: impl IntoIterator<Item = impl Display>) -> String {
    entries.into_iter().map(|entry| entry.to_string()).collect::<Vec<_>>().join(", ")
}

pub(super) fn list(entries: impl IntoIterator<Item = impl Display>) -> String {
    format!("[{}]", joined(entries))
}

/// A list with one entry a line.
pub(super) fn lines(entries: impl IntoIterator<Item = impl Display>) -> String {
    let entries: Vec<_> = entries.into_iter().map(|entry| format!("  {entry},\n")).collect();
    format!("[\n{}]", entries.concat())
}

fn write_level(toml: &mut String, section: &str, level: &LevelForm) {
    let _ = writeln!(toml, "\n[[{section}]]");
    put(toml, "name", level.name.as_deref().map(quoted));
    put(toml, "cost", level.cost.map(stakes));
    put(toml, "columns", Some(level.columns));
    put(toml, "rows", Some(level.rows));
    let word = MatchForm::NAMED.iter().find(|&&(_, matching)| Some(matching) == level.matching);
    put(toml, "match", word.map(|(word, _)| quoted(word)));
    put(toml, "diagonals", level.diagonals);
    put(toml, "min_group", Some(level.min_group));
    put(toml, "paylines", level.paylines.as_ref().map(|paylines| lines(paylines.iter().map(list))));
    put(toml, "multipliers", level.multipliers.as_ref().map(list));
    put(toml, "cell_multipliers", level.cell_multipliers.as_ref().map(list));
    let factors = level.shape_factors.as_ref().map(ShapeFactorsForm::factors).unwrap_or_default();
    for (shape, factor) in ShapeFactorsForm::KEYS.iter().zip(factors) {
        put(toml, &format!("shape_factors.{shape}"), factor);
    }
    put(toml, "cascade", level.cascade);
    put(toml, "factors", level.factors.map(|rule| quoted(FactorRule::NAMED[rule as usize].0)));
    put(toml, "max_group_factor", level.max_group_factor);
    put(toml, "heights", level.heights.as_deref().map(heights));
    put(toml, "tall_columns", level.tall_columns.as_ref().map(list));
    put(toml, "feature", level.feature.as_deref().map(quoted));
    let kept = level.keep.as_ref().map(|keep| list(keep.iter().map(|kept| quoted(kept.name()))));
    put(toml, "keep", kept);
    put(toml, "bricks", level.bricks);
    put(toml, "moves", level.moves);
    put(toml, "gem", Some(lines(level.gems.iter().map(|it| gem(level, it)))));

    let names = |strip: &Vec<u8>| list(strip.iter().map(|&number| gem_name(level, number.into())));
    let named = |strips: &Vec<Vec<u8>>| lines(strips.iter().map(names));
    for set in level.reels.iter().flatten() {
        let _ = writeln!(toml, "\n[[{section}.reels]]");
        put(toml, "weight", Some(set.weight));
        put(toml, "strips", Some(named(&set.strips)));
        put(toml, "refill_strips", set.refill_strips.as_ref().map(named));
    }
    for reel in level.side_reels.iter().flatten() {
        let _ = writeln!(toml, "\n[[{section}.side_reel]]");
        put(toml, "columns", Some(list(&reel.columns)));
        put(toml, "strip", Some(names(&reel.strip)));
    }
    for effect in level.effects.iter().flatten() {
        let _ = writeln!(toml, "\n[[{section}.effect]]");
        for (key, value) in effect_keys(level, effect) {
            put(toml, key, Some(value));
        }
    }
}

fn gem_name(level: &LevelForm, number: u64) -> String {
    quoted(&level.gems[number as usize - 1].name)
}

fn choice(options: &ChoiceForm, show: impl Fn(u64) -> String) -> String {
    match &options[..] {
        [only] => show(only.value),
        _ => format!(
            "{{ {} }}",
            joined(options.iter().map(|it| format!("{} = {}", show(it.value), it.weight)))
        ),
    }
}

pub(super) fn heights(by_column: &[ChoiceForm]) -> String {
    lines(by_column.iter().map(|options| choice(options, |height| height.to_string())))
}

/// As a decimal, if one gives it exactly.
pub(super) fn chance(options: &ChoiceForm) -> String {
    const PLACES: u32 = 20;
    let weight = |option: &OptionForm| u128::from(option.weight);
    let total: u128 = options.iter().map(weight).sum();
    match options.last().map_or(0, weight) * 10_u128.pow(PLACES) {
        scaled if scaled.is_multiple_of(total) => Decimal::new(scaled / total, PLACES).to_string(),
        _ => choice(options, |value| ["no", "yes"][value as usize].into()),
    }
}

/// The keys that a rules file needs for this effect, with their values.
pub(super) fn effect_keys(level: &LevelForm, effect: &EffectForm) -> Vec<(&'static str, String)> {
    let names = |numbers: &Vec<u64>| list(numbers.iter().map(|&number| gem_name(level, number)));
    let every_gem = (1..=level.gems.len() as u64).collect();
    let has_own_targets = effect.targets != LevelForm::usual_targets(&level.gems, effect.area);
    let keys = [
        ("on", Some(quoted(effect.on.name()))),
        ("sources", effect.sources.as_ref().map(names)),
        ("min_cells", effect.min_cells.map(|it| it.to_string())),
        ("min_height", effect.min_height.map(|it| it.to_string())),
        ("each", effect.each.map(|it| it.to_string())),
        ("meter", effect.meter.map(|it| it.to_string())),
        ("area", (effect.area != effect.on.usual_area()).then(|| quoted(effect.area.name()))),
        ("targets", has_own_targets.then(|| names(effect.targets.as_ref().unwrap_or(&every_gem)))),
        ("columns", effect.columns.as_ref().map(list)),
        ("chance", effect.chance.as_ref().map(chance)),
        ("count", effect.count.as_ref().map(|it| choice(it, |count| count.to_string()))),
        ("becomes", effect.becomes.as_ref().map(|it| choice(it, |gem| gem_name(level, gem)))),
    ];
    keys.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

fn gem(level: &LevelForm, gem: &GemForm) -> String {
    let weights = |columns: &Vec<u32>| match &columns[..] {
        [first, rest @ ..] if rest.iter().all(|weight| weight == first) => first.to_string(),
        _ => list(columns),
    };
    let pays = |pays: &Vec<u64>| match gem.role {
        Some(Role::Scatter) => by_count(pays, |pay| stakes(pay).to_string()),
        _ => list(pays.iter().map(|&pay| stakes(pay))),
    };
    let spins = |spins: &Vec<u64>| match gem.role {
        Some(Role::Scatter) => by_count(spins, |spins| spins.to_string()),
        _ => list(spins),
    };
    let values = gem.values.as_ref().map(|values| {
        list(
            values
                .iter()
                .map(|value| format!("{{ factor = {}, weight = {} }}", value.factor, value.weight)),
        )
    });
    let keys = [
        ("name", Some(quoted(&gem.name))),
        ("weight", gem.weights.as_ref().map(weights)),
        ("refill_weight", gem.refill_weights.as_ref().map(weights)),
        ("role", gem.role.map(|role| quoted(role.name()))),
        ("counts_as", gem.counts_as.map(|base| gem_name(level, base))),
        ("factor", gem.factor.map(|it| it.to_string())),
        ("min_group", gem.min_group.map(|it| it.to_string())),
        ("pays", gem.pays.as_ref().map(pays)),
        ("spins", gem.spins.as_ref().map(spins)),
        ("clears", gem.clears.map(|clears| clears.to_string())),
        ("values", values),
    ];
    let keys = keys.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}", value?)));
    format!("{{ {} }}", joined(keys))
}

/// A scatter's list from 0 scatters, as a table with a key wherever the entry changes.
fn by_count(entries: &[u64], show: impl Fn(u64) -> String) -> String {
    let before = [0].iter().chain(entries);
    let changes = entries.iter().zip(before).enumerate().filter(|(_, (now, before))| now != before);
    format!(
        "{{ {} }}",
        joined(changes.map(|(count, (&now, _))| format!("{count} = {}", show(now))))
    )
}
