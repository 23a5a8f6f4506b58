//! Sets keys of a rules file, and leaves its comments and layout alone.

use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::Section;
use crate::game::rules::{Fault, Rules, RulesError};
use crate::input::text;

/// A valid rules file that names no sheet, and so can be written anywhere.
#[derive(Clone)]
pub(crate) struct RulesFile(pub(super) DocumentMut);

/// A key of a rules file, with the table that it is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Key<'a> {
    Game(&'a str),
    Section(Section, &'a str),
    /// The gem's name comes before the key.
    Gem(Section, &'a str, &'a str),
}

impl RulesFile {
    /// `rules` is what `bytes` were read as. Canonical rules become TOML, and sheets become lists.
    pub fn new(bytes: &[u8], rules: &Rules) -> Result<Self, RulesError> {
        let text = text::decode(bytes).ok().filter(|text| !text.trim_start().starts_with('{'));
        let text = text.unwrap_or_else(|| rules.to_toml());
        let cannot_edit =
            |_| Fault::new(None, "a whole number is too long to edit", "keep numbers to 18 digits");
        let mut file = Self(text.parse().map_err(cannot_edit)?);
        for (section, level) in rules.sections() {
            file.write_own_strips(section, level);
            file.write_side_strips(section, level);
        }
        Ok(file)
    }

    pub fn text(&self) -> String {
        self.0.to_string()
    }

    fn section(&self, section: Section) -> Option<&Item> {
        let (list, index) = place(section);
        self.0.get(list)?.get(index)
    }

    pub(super) fn section_mut(&mut self, section: Section) -> Option<&mut Item> {
        let (list, index) = place(section);
        self.0.get_mut(list)?.get_mut(index)
    }

    /// The level or feature that this one is `like`.
    pub(super) fn model(&self, section: Section) -> Option<Section> {
        let name = self.section(section)?.get("like")?.as_str()?;
        let exists = |section: &Section| self.section(*section).is_some();
        let mut all = ((0..).map(Section::Level).take_while(exists))
            .chain((0..).map(Section::Feature).take_while(exists));
        all.find(|&other| self.section(other).and_then(name_of) == Some(name))
    }

    fn gem_index(&self, section: Section, name: &str) -> Option<usize> {
        let gems = self.section(section)?.get("gem")?;
        (0..).map_while(|index| gems.get(index)).position(|gem| name_of(gem) == Some(name))
    }

    /// A key as it is written in its own table.
    pub fn own(&self, key: Key<'_>) -> Option<&Item> {
        match key {
            Key::Game(key) => self.0.get(key),
            Key::Section(section, key) => self.section(section)?.get(key),
            Key::Gem(section, gem, key) => {
                self.section(section)?.get("gem")?.get(self.gem_index(section, gem)?)?.get(key)
            }
        }
    }

    /// A key as it is written in its own table, or in the one from which it is inherited.
    pub(super) fn typed(&self, key: Key<'_>) -> Option<&Item> {
        self.own(key).or_else(|| match key {
            Key::Game(_) => None,
            Key::Section(section, key) => self.typed(Key::Section(self.model(section)?, key)),
            Key::Gem(section, gem, key) => self.typed(Key::Gem(self.model(section)?, gem, key)),
        })
    }

    /// A number as it is written; of a list, the entry at `index`.
    pub fn number(&self, key: Key<'_>, index: usize) -> Option<f64> {
        let value = self.typed(key)?.as_value()?;
        let value = value.as_array().map_or(Some(value), |list| list.get(index))?;
        value.as_float().or(value.as_integer().map(|whole| whole as f64))
    }

    /// The credits of one stake, in which the file's pays are.
    pub fn pays_per(&self) -> u64 {
        self.number(Key::Game("pays_per"), 0).map_or(1, |credits| credits as u64)
    }

    /// A key to change in place. One that is inherited is copied first, and one that is `missing` is added.
    pub(super) fn owned(&mut self, key: Key<'_>, missing: Item) -> Option<&mut Item> {
        let inherited = self.typed(key).cloned().and_then(|item| item.into_value().ok());
        let (table, key) = self.table_mut(key)?;
        Some(table.entry(key).or_insert(inherited.map_or(missing, Item::Value)))
    }

    /// The key's table. A gem that is only inherited gets an entry of its own.
    fn table_mut<'k>(&mut self, key: Key<'k>) -> Option<(&mut dyn TableLike, &'k str)> {
        let (section, gem, key) = match key {
            Key::Game(key) => return Some((self.0.as_table_mut(), key)),
            Key::Section(section, key) => {
                return Some((self.section_mut(section)?.as_table_like_mut()?, key));
            }
            Key::Gem(section, gem, key) => (section, gem, key),
        };
        if self.gem_index(section, gem).is_none() {
            let table = self.section_mut(section)?.as_table_like_mut()?;
            match table.entry("gem").or_insert(toml_edit::value(Array::new())) {
                Item::ArrayOfTables(gems) => gems.push(Table::from_iter([("name", gem)])),
                gems => {
                    let gems = gems.as_array_mut()?;
                    gems.push(InlineTable::from_iter([("name", gem)]));
                    one_a_line(gems);
                }
            }
        }
        let index = self.gem_index(section, gem)?;
        Some((self.section_mut(section)?.get_mut("gem")?.get_mut(index)?.as_table_like_mut()?, key))
    }

    /// Sets a key to a value given as TOML. `None` if that is not a value.
    pub fn set(&mut self, key: Key<'_>, toml: &str) -> Option<()> {
        let value = toml.parse().ok()?;
        let (table, key) = self.table_mut(key)?;
        set_in(table, key, value);
        Some(())
    }

    /// Sets what a gem's list or table holds for one size. A list starts at `first_size`.
    pub fn set_for_size(
        &mut self,
        key: Key<'_>,
        first_size: usize,
        size: usize,
        toml: &str,
    ) -> Option<()> {
        let value: Value = toml.parse().ok()?;
        let mut all = self.typed(key).cloned().and_then(|item| item.into_value().ok());
        match all.get_or_insert(InlineTable::new().into()) {
            Value::Array(list) => {
                let (index, last) = (size.checked_sub(first_size)?, list.iter().last()?.clone());
                (list.len()..=index).for_each(|_| list.push(last.clone()));
                list.replace(index, value);
            }
            table => set_in(table.as_inline_table_mut()?, &size.to_string(), value),
        }
        let (table, key) = self.table_mut(key)?;
        set_in(table, key, all?);
        Some(())
    }

    pub fn remove(&mut self, key: Key<'_>) {
        if self.own(key).is_some() {
            self.table_mut(key).and_then(|(table, key)| table.remove(key));
        }
    }
}

fn place(section: Section) -> (&'static str, usize) {
    match section {
        Section::Level(index) => ("level", index),
        Section::Feature(index) => ("feature", index),
    }
}

fn name_of(table: &Item) -> Option<&str> {
    table.get("name")?.as_str()
}

/// Keeps the spaces and the comment around a value that is replaced.
pub(super) fn set_in(table: &mut dyn TableLike, key: &str, mut value: Value) {
    if let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) {
        if !is_same(old, &value) {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
    } else {
        // In an inline table, the space before the closing brace belongs to the last value.
        let last = table.iter_mut().last().and_then(|(_, item)| item.as_value_mut());
        if let Some(decor) = last.map(Value::decor_mut)
            && decor.suffix().and_then(|suffix| suffix.as_str()) == Some(" ")
        {
            decor.set_suffix("");
        }
        value.decor_mut().clear();
        table.insert(key, Item::Value(value));
    }
}

/// Whether two values are the same text, whole number or list of those, however they are written.
fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len()
                && one.iter().zip(other).all(|(one, other)| is_same(one, other))
        }
        (Value::String(one), Value::String(other)) => one.value() == other.value(),
        (Value::Integer(one), Value::Integer(other)) => one.value() == other.value(),
        _ => false,
    }
}

/// Gives each entry a line of its own, and keeps any comments between them.
fn one_a_line(list: &mut Array) {
    let (trailing, last) =
        (list.trailing().as_str().unwrap_or_default().to_owned(), list.len() - 1);
    for (index, entry) in list.iter_mut().enumerate() {
        let prefix = entry.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default();
        if !prefix.contains('\n') {
            let comment = if index == last { trailing.trim_end() } else { "" };
            entry.decor_mut().set_prefix(format!("{comment}\n  "));
        }
    }
    list.set_trailing_comma(true);
    list.set_trailing("\n");
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(text: &str) -> RulesFile {
        RulesFile::new(text.as_bytes(), &Rules::parse(text).unwrap()).unwrap()
    }

    #[test]
    fn only_the_weight_changes_in_either_layout() {
        let top = "# mine\nname = 'x'\n[[level]]\nsize = 2 # small\nmin_group = 4\n";
        for gems in [
            "gem = [\n  { name = 'a',  weight = 3_0, pays = [1] }, # 白玉\n]\n",
            "[[level.gem]]\nname = 'a'\nweight   = 3_0   # common\npays = [1]\n",
        ] {
            let (text, weight) =
                (format!("{top}{gems}"), Key::Gem(Section::Level(0), "a", "weight"));
            let mut file = file(&text);
            assert_eq!(file.number(weight, 0), Some(30.0));
            file.set(weight, "[2.50, 1]").unwrap();
            assert_eq!(file.text(), text.replace("3_0", "[2.50, 1]"));
        }
    }

    #[test]
    fn an_inherited_gem_gets_an_entry_of_its_own() {
        let base = "name = 'x'\n[[level]]\nname = 'base'\nsize = 3\nmin_group = 4\n\
                    gem = [{ name = 'a', weight = 1, pays = [1, 2] }]\n[[level]]\nlike = 'base'\n";
        let mut file = file(base);
        file.set_for_size(Key::Gem(Section::Level(1), "a", "pays"), 4, 7, "9").unwrap();
        let own = "gem = [\n  { name = \"a\", pays = [1, 2, 2, 9] },\n]\n";
        assert_eq!(file.text(), format!("{base}{own}"));
    }
}
