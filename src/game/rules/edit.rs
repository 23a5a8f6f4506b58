//! Changes weights in a rules file, and leaves its comments and layout alone.

use toml_edit::{DocumentMut, Item, TableLike, Value};

use super::{Fault, Rules, RulesError};
use crate::game::board::Gem;
use crate::input::text;

/// A valid rules file.
#[derive(Clone)]
pub(crate) struct RulesFile(DocumentMut);

impl RulesFile {
    /// Canonical rules become TOML.
    pub fn new(bytes: &[u8]) -> Result<Self, RulesError> {
        let rules = Rules::parse(bytes)?;
        let text = text::decode(bytes).ok().filter(|text| !text.trim_start().starts_with('{'));
        let text = text.unwrap_or_else(|| rules.to_toml());
        let cannot_edit =
            |_| Fault::new(None, "a whole number is too long to edit", "keep numbers to 18 digits");
        Ok(Self(text.parse().map_err(cannot_edit)?))
    }

    pub fn text(&self) -> String {
        self.0.to_string()
    }

    fn gem(&mut self, level: u8, gem: Gem) -> Option<&mut dyn TableLike> {
        let level = self.0.get_mut("level")?.get_mut(usize::from(level) - 1)?;
        level.get_mut("gem")?.get_mut(gem.index())?.as_table_like_mut()
    }

    /// The gem's `weight` as it is written; of a list, the first entry.
    pub fn typed_weight(&mut self, level: u8, gem: Gem) -> Option<String> {
        let weight = self.gem(level, gem)?.get("weight")?.as_value()?;
        let first = weight.as_array().map_or(Some(weight), |list| list.get(0))?;
        Some(first.clone().decorated("", "").to_string())
    }

    /// Sets a key of a gem to a number or a list, given as TOML, or removes the key.
    pub fn set(&mut self, level: u8, gem: Gem, key: &str, toml: Option<&str>) -> Option<()> {
        let table = self.gem(level, gem)?;
        let Some(toml) = toml else {
            table.remove(key);
            return Some(());
        };
        let mut value: Value = toml.parse().ok()?;
        if let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        } else {
            table.insert(key, Item::Value(value));
            table.fmt();
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_weight_changes_in_either_layout() {
        let top = "# mine\nname = 'x'\n[[level]]\nsize = 2 # small\nmin_group = 4\n";
        for gems in [
            "gem = [\n  { name = 'a',  weight = 3_0, pays = [1] }, # 白玉\n]\n",
            "[[level.gem]]\nname = 'a'\nweight   = 3_0   # common\npays = [1]\n",
        ] {
            let text = format!("{top}{gems}");
            let mut file = RulesFile::new(text.as_bytes()).unwrap();
            assert_eq!(file.typed_weight(1, Gem::from_index(0)).unwrap(), "3_0");
            file.set(1, Gem::from_index(0), "weight", Some("[2.50, 1]")).unwrap();
            assert_eq!(file.text(), text.replace("3_0", "[2.50, 1]"));
        }
    }
}
