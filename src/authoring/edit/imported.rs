//! What an import does to a rules file beyond setting keys.

use toml_edit::{ArrayOfTables, Item, Table, Value};

use super::file::set_in;
use super::{Key, RulesFile, Section};

impl RulesFile {
    /// The start of a new file, which is not valid until it has gems.
    pub fn unfinished(toml: &str) -> Self {
        Self(toml.parse().unwrap_or_default())
    }

    /// Adds a key to a section, and keeps its list of gems last.
    pub fn set_before_gems(&mut self, section: Section, key: &str, number: usize) -> Option<()> {
        self.set(Key::Section(section, key), &number.to_string())?;
        let table = self.section_mut(section)?.as_table_mut()?;
        table.sort_values_by(|one, _, other, _| (one == "gem").cmp(&(other == "gem")));
        Some(())
    }

    pub fn remove_reels(&mut self, section: Section) {
        self.remove(Key::Section(section, "reels"));
    }

    /// Sets the strips of a reel set, which may be the next new one. The gems lose their weights.
    pub fn set_strips(
        &mut self,
        section: Section,
        set: usize,
        gems: &[&str],
        toml: &str,
    ) -> Option<()> {
        let strips: Value = toml.parse().ok()?;
        let inherited = self
            .typed(Key::Section(section, "reels"))
            .cloned()
            .and_then(|sets| sets.into_value().ok());
        let table = self.section_mut(section)?.as_table_like_mut()?;
        let sets = table
            .entry("reels")
            .or_insert(inherited.map_or(ArrayOfTables::new().into(), Item::Value));
        match sets {
            Item::ArrayOfTables(sets) if sets.len() == set => sets.push(Table::new()),
            Item::Value(Value::Array(sets)) if sets.len() == set => {
                sets.push(Table::new().into_inline_table())
            }
            _ => {}
        }
        set_in(sets.get_mut(set)?.as_table_like_mut()?, "strips", strips);
        for (gem, key) in gems.iter().flat_map(|gem| [(gem, "weight"), (gem, "refill_weight")]) {
            self.remove(Key::Gem(section, gem, key));
        }
        Some(())
    }
}
