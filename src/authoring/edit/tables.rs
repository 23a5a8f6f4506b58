//! A level's weights other than its gems': reading them, changing them, and writing them into a file.

use toml_edit::{Item, Value};

use super::file::set_in;
use super::{Key, RulesFile, Section};
use crate::authoring::write;
use crate::game::board::Gem;
use crate::game::rules::form::OptionForm;
use crate::game::rules::{Choice, GemSource, Level, Rules, Weights};

/// A weight table of a level or feature. A column or an effect is given by its index.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum WeightTable {
    ReelSets,
    /// The factors of this multiplier gem.
    Values(Gem),
    Height(usize),
    Chance(usize),
    Count(usize),
    Becomes(usize),
}

impl Level {
    pub(crate) fn weight_tables(&self) -> impl Iterator<Item = (WeightTable, &Weights)> {
        let of_level = [WeightTable::ReelSets]
            .into_iter()
            .chain(self.multiplier_gem().map(|(gem, _)| WeightTable::Values(gem)));
        let of_effects = (0..self.effects().len()).flat_map(|effect| {
            [WeightTable::Chance, WeightTable::Count, WeightTable::Becomes]
                .map(|table| table(effect))
        });
        let all =
            of_level.chain((0..self.heights().len()).map(WeightTable::Height)).chain(of_effects);
        all.filter_map(|table| Some((table, self.weights_of(table)?)))
    }

    pub(crate) fn weights_of(&self, table: WeightTable) -> Option<&Weights> {
        match (table, self.source()) {
            (WeightTable::ReelSets, GemSource::Reels(reels)) => Some(&reels.weights),
            (WeightTable::Values(_), _) => Some(&self.multiplier_gem()?.1.weights),
            _ => Some(self.choice_of(table)?.weights()),
        }
    }

    fn choice_of(&self, table: WeightTable) -> Option<&Choice> {
        match table {
            WeightTable::ReelSets | WeightTable::Values(_) => None,
            WeightTable::Height(column) => self.heights().get(column),
            WeightTable::Chance(effect) => Some(&self.effects().get(effect)?.chance),
            WeightTable::Count(effect) => self.effects().get(effect)?.count.as_ref(),
            WeightTable::Becomes(effect) => self.effects().get(effect)?.becomes.as_ref(),
        }
    }

    /// Such as `effect.1.becomes`, as `sweep` and `tune` name it.
    pub(crate) fn table_label(&self, table: WeightTable) -> String {
        match table {
            WeightTable::ReelSets => "reels".into(),
            WeightTable::Values(gem) => format!("{}.values", self.kind(gem).name()),
            WeightTable::Height(column) => format!("heights.{}", column + 1),
            WeightTable::Chance(effect) => format!("effect.{}.chance", effect + 1),
            WeightTable::Count(effect) => format!("effect.{}.count", effect + 1),
            WeightTable::Becomes(effect) => format!("effect.{}.becomes", effect + 1),
        }
    }

    /// An option as a rules file names it.
    pub(crate) fn option_label(&self, table: WeightTable, option: usize) -> String {
        let value = self.choice_of(table).map_or(0, |choice| choice.values()[option] as usize);
        match table {
            WeightTable::ReelSets => (option + 1).to_string(),
            WeightTable::Values(_) => {
                self.multiplier_gem().map_or(0, |(_, values)| values.factors[option]).to_string()
            }
            WeightTable::Height(_) | WeightTable::Count(_) => value.to_string(),
            WeightTable::Chance(_) => ["no", "yes"][value].into(),
            WeightTable::Becomes(_) => self.kind(Gem::from_index(value - 1)).name().into(),
        }
    }
}

impl Rules {
    pub(crate) fn with_table(&self, section: Section, table: WeightTable, weights: &[u32]) -> Self {
        self.changed(|form| {
            let level = form.section_mut(section);
            let effects = &mut level.effects;
            let (options, others): (Option<&mut Vec<OptionForm>>, Vec<&mut u32>) = match table {
                WeightTable::ReelSets => {
                    (None, level.reels.iter_mut().flatten().map(|set| &mut set.weight).collect())
                }
                WeightTable::Values(gem) => (
                    None,
                    level.gems[gem.index()]
                        .values
                        .iter_mut()
                        .flatten()
                        .map(|value| &mut value.weight)
                        .collect(),
                ),
                WeightTable::Height(column) => {
                    (level.heights.as_mut().map(|heights| &mut heights[column]), Vec::new())
                }
                WeightTable::Chance(at) => {
                    (effects.as_mut().and_then(|all| all[at].chance.as_mut()), Vec::new())
                }
                WeightTable::Count(at) => {
                    (effects.as_mut().and_then(|all| all[at].count.as_mut()), Vec::new())
                }
                WeightTable::Becomes(at) => {
                    (effects.as_mut().and_then(|all| all[at].becomes.as_mut()), Vec::new())
                }
            };
            let old = options.into_iter().flatten().map(|option| &mut option.weight).chain(others);
            old.zip(weights).for_each(|(old, &new)| *old = new);
        })
    }
}

impl RulesFile {
    /// Sets one option's weight as if it were typed. For a chance, it sets the chance itself.
    pub fn set_weight(
        &mut self,
        section: Section,
        level: &Level,
        table: WeightTable,
        option: usize,
        toml: &str,
    ) -> Option<()> {
        let (value, label): (Value, _) = (toml.parse().ok()?, level.option_label(table, option));
        let (key, entry, inner, name) = match table {
            WeightTable::ReelSets => (Key::Section(section, "reels"), option, None, "weight"),
            WeightTable::Values(gem) => {
                (Key::Gem(section, level.kind(gem).name(), "values"), option, None, "weight")
            }
            WeightTable::Height(column) => {
                (Key::Section(section, "heights"), column, None, &*label)
            }
            WeightTable::Chance(effect) => {
                (Key::Section(section, "effect"), effect, None, "chance")
            }
            WeightTable::Count(effect) => {
                (Key::Section(section, "effect"), effect, Some("count"), &*label)
            }
            WeightTable::Becomes(effect) => {
                (Key::Section(section, "effect"), effect, Some("becomes"), &*label)
            }
        };
        let mut item = self.owned(key, Item::None)?.get_mut(entry)?;
        if let Some(inner) = inner {
            item = item.get_mut(inner)?;
        }
        set_in(item.as_table_like_mut()?, name, value);
        Some(())
    }

    /// Writes each table in which the file differs from `new`.
    pub(super) fn write_tables(&mut self, new: &Rules) -> Option<()> {
        for (section, level) in new.sections() {
            let now = Rules::parse(self.text()).ok()?;
            for (table, weights) in level
                .weight_tables()
                .filter(|&(table, weights)| now.section(section).weights_of(table) != Some(weights))
            {
                if let WeightTable::Chance(_) = table {
                    let options = (0..)
                        .zip(weights.each())
                        .map(|(value, &weight)| OptionForm { value, weight });
                    self.set_weight(section, level, table, 0, &write::chance(&options.collect()))?;
                    continue;
                }
                for (option, weight) in weights.each().iter().enumerate() {
                    self.set_weight(section, level, table, option, &weight.to_string())?;
                }
            }
        }
        Some(())
    }
}
