//! What an import does to a rules file beyond setting keys.

use toml_edit::{ArrayOfTables, Item, Table, Value};

use super::file::set_in;
use super::{Key, RulesFile, Section};
use crate::game::rules::Rules;

impl RulesFile {
    /// The start of a new file, which is not valid until it has gems.
    pub fn unfinished(toml: &str) -> Self {
        Self(toml.parse().unwrap_or_default())
    }

    /// Sets a key of a section, and keeps its list of gems last.
    pub fn set_before_gems(&mut self, section: Section, key: &str, toml: &str) -> Option<()> {
        let is_new = self.own(Key::Section(section, key)).is_none();
        self.set(Key::Section(section, key), toml)?;
        let table = self.section_mut(section)?.as_table_mut().filter(|_| is_new)?;
        table.sort_values_by(|one, _, other, _| (one == "gem").cmp(&(other == "gem")));
        Some(())
    }

    /// Sets a key in one of a list of tables, such as the reel sets. It may be the next new one.
    pub fn set_in_entry(
        &mut self,
        list: Key<'_>,
        index: usize,
        key: &str,
        toml: &str,
    ) -> Option<()> {
        let value: Value = toml.parse().ok()?;
        let tables = self.owned(list, ArrayOfTables::new().into())?;
        match tables {
            Item::ArrayOfTables(tables) if tables.len() == index => tables.push(Table::new()),
            Item::Value(Value::Array(tables)) if tables.len() == index => {
                tables.push(Table::new().into_inline_table())
            }
            _ => {}
        }
        set_in(tables.get_mut(index)?.as_table_like_mut()?, key, value);
        Some(())
    }

    /// Before a gem's `min_group` changes: the sections that have their own pays for it keep theirs.
    pub fn keep_least_sizes_of_others(&mut self, rules: &Rules, changed: Section, gem: &str) {
        for (section, level) in rules.sections().filter(|&(section, _)| section != changed) {
            let inherits =
                std::iter::successors(Some(section), |&at| self.model(at)).any(|at| at == changed);
            let has_own_pays = self.own(Key::Gem(section, gem, "pays")).is_some();
            if let Some((_, kind)) = level
                .gems()
                .find(|(_, kind)| kind.name() == gem)
                .filter(|_| inherits && has_own_pays)
            {
                self.set(Key::Gem(section, gem, "min_group"), &kind.least_size().to_string());
            }
        }
    }
}
