//! Writes a tuned game's weights, strips and pays into the file that it came from.

use toml_edit::{Item, Value};

use super::file::set_in;
use super::{Key, RulesFile, Section};
use crate::authoring::decimal::Decimal;
use crate::authoring::write::quoted;
use crate::game::board::Gem;
use crate::game::rules::{ColumnWeights, GemSource, Level, Pay, Reels, Rules, Strip, Weights};
use crate::input::limits::MAX_LEVELS;

impl RulesFile {
    /// Makes the file of `old` describe `new`. A level that is `like` a changed one, and is not to
    /// change with it, gets keys of its own. `None` if the file's layout does not take the change.
    pub fn rewrite(&mut self, old: &Rules, new: &Rules) -> Option<()> {
        let typed = self.clone();
        for (section, level) in new.sections() {
            let models = || std::iter::successors(Some(section), |&at| typed.model(at));
            let model = typed.model(section).map(|model| new.section(model));
            if models().any(|at| old.section(at).source() != new.section(at).source()) {
                let has_own_weights = level.gems().any(|(_, kind)| {
                    let has = |key| typed.own(Key::Gem(section, kind.name(), key)).is_some();
                    has("weight") || has("refill_weight")
                });
                let is_inherited = model.is_some_and(|model| model.source() == level.source());
                match level.source() {
                    GemSource::Weights(_) if is_inherited && !has_own_weights => {}
                    GemSource::Weights(weights) => {
                        self.write_weights(&typed, section, level, weights)?
                    }
                    GemSource::Reels(_) if typed.own(Key::Section(section, "reels")).is_some() => {
                        self.write_own_strips(section, level)?;
                    }
                    GemSource::Reels(_) if is_inherited => {}
                    GemSource::Reels(reels) => {
                        self.set(Key::Section(section, "reels"), &reel_sets(level, reels))?;
                    }
                }
            }
            for (gem, kind) in level.gems() {
                let key = Key::Gem(section, kind.name(), "pays");
                // A level's gems begin with those of its model, in the same order.
                let pays = |level: &Level| {
                    level
                        .gems()
                        .nth(gem.index())
                        .map(|(_, kind)| (kind.pays().to_vec(), kind.least_size()))
                };
                let has_changed = models().any(|at| pays(old.section(at)) != pays(new.section(at)));
                let is_inherited = typed.own(key).is_none() && model.and_then(pays) == pays(level);
                if has_changed && !is_inherited && !kind.pays().is_empty() {
                    self.set(key, &typed.pays_as_typed(key, level, gem))?;
                }
            }
        }
        self.write_tables(new)?;
        (Rules::parse(self.text()).ok().as_ref() == Some(new)).then_some(())
    }

    /// The text, headed by a comment on each tuning: for a level, or else for the journey. It takes the
    /// place of earlier such comments, but for those on other levels.
    pub fn text_with_targets(&self, targets: impl Iterator<Item = (Option<u8>, String)>) -> String {
        const JOURNEY: &str = "# The journey is tuned ";
        let start = |level: Option<u8>| {
            level.map_or(JOURNEY.into(), |level| format!("# Level {level} is tuned "))
        };
        let (mut head, mut outdated) = (Vec::new(), vec![start(None)]);
        for (level, target) in targets {
            head.push(format!("{}{target}.\n", start(level)));
            let levels = level.map_or(1..=MAX_LEVELS as u8, |level| level..=level);
            outdated.extend(levels.map(|level| start(Some(level))));
        }
        head.sort();
        let text = self.text();
        let kept = text
            .split_inclusive('\n')
            .filter(|line| !outdated.iter().any(|start| line.starts_with(start)));
        head.concat() + &kept.collect::<String>()
    }

    fn write_weights(
        &mut self,
        typed: &Self,
        section: Section,
        level: &Level,
        weights: &ColumnWeights,
    ) -> Option<()> {
        let typed_sum = |column| -> f64 {
            let weight = |name| typed.number(Key::Gem(section, name, "weight"), column);
            level.gems().filter_map(|(_, kind)| weight(kind.name())).sum()
        };
        let as_toml = |columns: &[Weights], gem: Gem| {
            let numbers =
                columns.iter().zip(0..).map(|(it, column)| readable(it, gem, typed_sum(column)));
            let numbers: Vec<_> = numbers.map(|number| number.to_string()).collect();
            match numbers.iter().all(|number| *number == numbers[0]) {
                true => numbers[0].clone(),
                false => format!("[{}]", numbers.join(", ")),
            }
        };
        for (gem, kind) in level.gems() {
            let (opening, refill) = (as_toml(&weights.opening, gem), as_toml(&weights.refill, gem));
            self.set(Key::Gem(section, kind.name(), "weight"), &opening)?;
            let key = Key::Gem(section, kind.name(), "refill_weight");
            let model = self.model(section).map(|at| Key::Gem(at, kind.name(), "refill_weight"));
            if refill != opening || model.is_some_and(|key| self.typed(key).is_some()) {
                self.set(key, &refill)?;
            } else {
                self.remove(key);
            }
        }
        Some(())
    }

    /// Brings the strips that the section itself lists up to date, stop by stop, and writes out any
    /// that it takes from a sheet.
    pub(super) fn write_own_strips(&mut self, section: Section, level: &Level) -> Option<()> {
        let sets = match level.source() {
            GemSource::Weights(_) => return None,
            GemSource::Reels(reels) => &reels.sets,
        };
        self.own(Key::Section(section, "reels"))?;
        for (index, set) in sets.iter().enumerate() {
            let table =
                self.section_mut(section)?.get_mut("reels")?.get_mut(index)?.as_table_like_mut()?;
            for (key, strips) in
                [("strips", Some(&set.strips)), ("refill_strips", set.refill_strips.as_ref())]
            {
                let Some(strips) = strips else { continue };
                let Some(typed) = table.get_mut(key).and_then(Item::as_array_mut) else {
                    set_in(table, key, strip_lists(level, strips).parse().ok()?);
                    continue;
                };
                for (typed, strip) in typed.iter_mut().filter_map(Value::as_array_mut).zip(strips) {
                    for (stop, &gem) in strip.gems().iter().enumerate() {
                        let name = level.kind(gem).name();
                        if typed.get(stop)?.as_str() != Some(name) {
                            typed.replace(stop, name);
                        }
                    }
                }
            }
        }
        Some(())
    }

    /// Writes out the strips of the section's own side reels that it takes from a sheet.
    pub(super) fn write_side_strips(&mut self, section: Section, level: &Level) -> Option<()> {
        self.own(Key::Section(section, "side_reel"))?;
        for (index, reel) in level.side_reels().iter().enumerate() {
            let table = self.section_mut(section)?.get_mut("side_reel")?.get_mut(index)?;
            if table.get("strip")?.is_str() {
                set_in(
                    table.as_table_like_mut()?,
                    "strip",
                    strip_list(level, &reel.strip).parse().ok()?,
                );
            }
        }
        Some(())
    }

    /// A gem's pays in the file's units, as a list or as a table by size, whichever it has.
    fn pays_as_typed(&self, key: Key<'_>, level: &Level, gem: Gem) -> String {
        let (kind, per) = (level.kind(gem), self.pays_per());
        let shown = |pay: Pay| Decimal::new(u128::from(pay.0) * u128::from(per), 2).to_string();
        if let Some(typed) = self.typed(key).and_then(Item::as_array) {
            let pays = (0..typed.len().max(kind.pays().len()))
                .map(|index| shown(level.listed_pay(gem, kind.least_size() + index)));
            return format!("[{}]", pays.collect::<Vec<_>>().join(", "));
        }
        let steps = kind
            .pays()
            .iter()
            .zip([&Pay::ZERO].into_iter().chain(kind.pays()))
            .zip(kind.least_size()..);
        let steps = steps.filter(|((pay, before), _)| pay != before);
        let steps: Vec<_> =
            steps.map(|((&pay, _), size)| format!("{size} = {}", shown(pay))).collect();
        format!("{{ {} }}", steps.join(", "))
    }
}

/// The gem's weight exactly: as a percentage if possible, else in the units that the file had, else whole.
fn readable(weights: &Weights, gem: Gem, typed_sum: f64) -> Decimal {
    let total = u128::from(weights.total());
    let sums_in_millionths = [100_000_000, (typed_sum.min(1e12) * 1e6).round() as u128];
    let is_exact = |sum: &u128| *sum > 0 && sum.is_multiple_of(total);
    let weight = u128::from(weights.each()[gem.index()]);
    match sums_in_millionths.into_iter().find(is_exact) {
        Some(sum) => Decimal::new(weight * (sum / total), 6),
        None => Decimal::new(weight, total.ilog10().saturating_sub(2)),
    }
}

fn strip_list(level: &Level, strip: &Strip) -> String {
    let names: Vec<_> = strip.gems().iter().map(|&gem| quoted(level.kind(gem).name())).collect();
    format!("[{}]", names.join(", "))
}

fn strip_lists(level: &Level, strips: &[Strip]) -> String {
    let line = |strip| format!("  {},\n", strip_list(level, strip));
    format!("[\n{}]", strips.iter().map(line).collect::<String>())
}

fn reel_sets(level: &Level, reels: &Reels) -> String {
    let sets = reels.sets.iter().zip(reels.weights.each()).map(|(set, weight)| {
        let refills = set.refill_strips.as_ref();
        let refills =
            refills.map(|strips| format!(", refill_strips = {}", strip_lists(level, strips)));
        let strips = strip_lists(level, &set.strips);
        format!("{{ weight = {weight}, strips = {strips}{} }}", refills.unwrap_or_default())
    });
    format!("[{}]", sets.collect::<Vec<_>>().join(", "))
}
