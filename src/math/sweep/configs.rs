//! The configs of a sweep: every combination of some values, or the rows of a sheet.

use super::Config;
use super::weight_sheet::{Row, find_gem, read_rows};
use crate::authoring::TextReader;
use crate::authoring::decimal::Decimal;
use crate::authoring::edit::{Key, RulesFile, Section, WeightTable};
use crate::authoring::sheets::SheetFile;
use crate::game::rules::{GemSource, Level, Rules};
use crate::input::limits::MAX_SWEEP_CONFIGS;
use crate::math::chances::opening_chance;
use crate::math::estimate::percent;

const GAME_KEYS: [&str; 3] = ["max_win", "max_steps", "max_spins"];
const LEVEL_KEYS: [&str; 4] = ["multipliers", "cell_multipliers", "cost", "min_group"];
/// The keys whose values are lists, which an argument writes as `1/2/3`.
const LIST_KEYS: [&str; 3] = ["multipliers", "cell_multipliers", "pays"];

/// Something that a sweep varies.
#[derive(Clone, PartialEq)]
struct Setting<'a> {
    key: Key<'a>,
    /// For one entry of pays or spins: the size at which a list starts, and the entry's size.
    sizes: Option<(usize, usize)>,
    /// For a weight other than a gem's: its section, and each table with the option in it.
    options: Option<(Section, Vec<(WeightTable, usize)>)>,
    label: String,
}

/// Where a sweep's curves have their points: for each config after the first, its curve and its x.
pub(crate) struct Layout {
    pub x_title: String,
    pub points: Vec<(String, f64)>,
    /// Whether x only numbers the values.
    pub is_counted: bool,
}

/// Changes to make to a rules file. Each is as if typed there, so it reaches levels that are `like` this one.
pub(crate) struct Plan<'a> {
    rules: &'a Rules,
    level: &'a Level,
    file: &'a RulesFile,
    rows: Vec<(String, Vec<(Setting<'a>, String)>)>,
    is_from_sheet: bool,
    pub layout: Layout,
}

impl<'a> Setting<'a> {
    /// Reads a gem, a key, or a gem's key such as `ruby.pays.5`, each perhaps after the feature's name.
    fn parse(rules: &'a Rules, level: &'a Level, typed: &str) -> Result<Self, String> {
        let in_feature = rules.sections_of(level).nth(1).and_then(|section| {
            let name = rules.section(section).name()?;
            Some((section, name, typed.trim().strip_prefix(name)?.strip_prefix('.')?))
        });
        match in_feature.filter(|_| find_gem(level, typed).is_err()) {
            None => Self::in_section(rules, Section::of_level(level), typed),
            Some((section, name, rest)) => Self::in_section(rules, section, rest)
                .map(|setting| Self { label: format!("{name}.{}", setting.label), ..setting }),
        }
    }

    fn in_section(rules: &'a Rules, section: Section, typed: &str) -> Result<Self, String> {
        let level = rules.section(section);
        let whole =
            |key, label: &str| Ok(Self { key, sizes: None, options: None, label: label.into() });
        let options = options_named(level, typed.trim());
        if !options.is_empty() && find_gem(level, typed).is_err() {
            let key = Key::Section(section, "odds");
            return Ok(Self {
                key,
                sizes: None,
                options: Some((section, options)),
                label: typed.trim().into(),
            });
        }
        let named = |keys: &[&'static str]| keys.iter().copied().find(|&key| key == typed.trim());
        let unknown = match (find_gem(level, typed), named(&GAME_KEYS), named(&LEVEL_KEYS)) {
            (Ok(gem), ..) => {
                require_weights(level)?;
                let name = level.kind(gem).name();
                return whole(Key::Gem(section, name, "weight"), name);
            }
            (_, Some(key), _) => return whole(Key::Game(key), key),
            (.., Some(key)) => return whole(Key::Section(section, key), key),
            (Err(unknown), ..) => unknown,
        };
        let sized =
            typed.trim().rsplit_once('.').and_then(|(rest, size)| Some((rest, size.parse().ok()?)));
        let (rest, size) = sized.map_or((typed.trim(), None), |(rest, size)| (rest, Some(size)));
        let (gem, key) = match (rest.rsplit_once('.'), size) {
            (Some((gem, "pays")), _) => (gem, "pays"),
            (Some((gem, "spins")), Some(_)) => (gem, "spins"),
            _ => {
                let keys = [&GAME_KEYS[..], &LEVEL_KEYS].concat().join(", ");
                let tables = level.weight_tables().filter(|(table, weights)| {
                    weights.each().len() > 1 || matches!(table, WeightTable::Chance(_))
                });
                let tables: String = tables
                    .map(|(table, _)| format!("{}, ", option_name(level, table, 0)))
                    .collect();
                return Err(format!(
                    "{unknown} (or vary GEM.pays, GEM.pays.SIZE, GEM.spins.COUNT, {tables}{keys})"
                ));
            }
        };
        let gem = find_gem(level, gem)?;
        let kind = level.kind(gem);
        let sizes = level
            .prize_sizes(gem)
            .ok_or(format!("{} has no {key} of its own; name another gem", kind.name()))?;
        let (first, last) = sizes.into_inner();
        if size.is_some_and(|size| !(first..=last).contains(&size)) {
            return Err(format!(
                "{} wins with {first} to {last} gems; name one of those sizes",
                kind.name()
            ));
        }
        let suffix = size.map(|size| format!(".{size}")).unwrap_or_default();
        Ok(Self {
            key: Key::Gem(section, kind.name(), key),
            sizes: size.map(|size| (first, size)),
            options: None,
            label: format!("{}.{key}{suffix}", kind.name()),
        })
    }

    fn key_name(&self) -> &'a str {
        let (Key::Game(name) | Key::Section(_, name) | Key::Gem(_, _, name)) = self.key;
        name
    }

    fn is_list(&self) -> bool {
        self.sizes.is_none() && LIST_KEYS.contains(&self.key_name())
    }

    /// Reads `FROM..TO:STEP` or `A,B,C`, where a value that is a list is written `1/2/3`.
    fn values(&self, text: &str) -> Result<Vec<String>, String> {
        let number = |text: &str| {
            let example =
                if self.is_list() { "lists such as 1/2/3,1/2/5" } else { "a number such as 12.5" };
            text.trim()
                .parse::<Decimal>()
                .map_err(|_| format!("`{text}` is not a value of {}; write {example}", self.label))
        };
        let Some((from, rest)) = text.split_once("..").filter(|_| !self.is_list()) else {
            let value = |text: &str| {
                let entries = text.split(|mark| mark == '/' && self.is_list());
                let entries = entries.map(|entry| Ok(number(entry)?.to_string()));
                Ok(entries.collect::<Result<Vec<_>, String>>()?.join("/"))
            };
            return text.split(',').map(value).collect();
        };
        let (to, step) = rest.split_once(':').unwrap_or((rest, "1"));
        let ([from, to], step) = ([number(from)?, number(to)?], number(step)?);
        if from > to || step.is_zero() {
            return Err(format!(
                "`{text}` is not a range; write FROM..TO:STEP, rising, with a step above 0"
            ));
        }
        let values =
            (0..=MAX_SWEEP_CONFIGS as u64).map(|n| Decimal::from(&from.0 + step.times(n).0));
        Ok(values.take_while(|value| *value <= to).map(|value| value.to_string()).collect())
    }

    fn write(&self, rules: &Rules, file: &mut RulesFile, value: &str) -> Option<()> {
        if let Some((section, options)) = &self.options {
            return options.iter().try_for_each(|&(table, option)| {
                file.set_weight(*section, rules.section(*section), table, option, value)
            });
        }
        match self.sizes {
            Some((first, size)) => file.set_for_size(self.key, first, size, value),
            None if self.is_list() => {
                file.set(self.key, &format!("[{}]", value.replace('/', ", ")))
            }
            None => file.set(self.key, value),
        }
    }
}

/// Such as `orb.values.10` or `effect.1.chance`.
fn option_name(level: &Level, table: WeightTable, option: usize) -> String {
    match table {
        WeightTable::Chance(_) => level.table_label(table),
        _ => format!("{}.{}", level.table_label(table), level.option_label(table, option)),
    }
}

/// The options that have this name. `heights.4` means that height in every column.
fn options_named(level: &Level, typed: &str) -> Vec<(WeightTable, usize)> {
    let options = level.weight_tables().flat_map(|(table, weights)| {
        let count = match (table, weights.each().len()) {
            (WeightTable::Chance(_), _) => 1,
            (_, 1) => 0,
            (_, count) => count,
        };
        (0..count).map(move |option| (table, option))
    });
    let is_named = |&(table, option): &(WeightTable, usize)| {
        option_name(level, table, option) == typed
            || (matches!(table, WeightTable::Height(_))
                && format!("heights.{}", level.option_label(table, option)) == typed)
    };
    options.filter(is_named).collect()
}

fn require_weights(level: &Level) -> Result<(), String> {
    match level.source() {
        GemSource::Weights(_) => Ok(()),
        GemSource::Reels(_) => Err(
            "the gems come from reel strips, and have no weights; vary a pay, a cap, the multipliers or a reel set's weight, or compare rules files with `gemfall simulate A B`".into(),
        ),
    }
}

impl<'a> Plan<'a> {
    /// Every combination of the values. The first setting runs along the plot, and the others name its curves.
    pub fn grid(
        rules: &'a Rules,
        level: &'a Level,
        file: &'a RulesFile,
        arguments: &[String],
    ) -> Result<Self, String> {
        let mut grid: Vec<Vec<(Setting<'_>, String)>> = vec![Vec::new()];
        for argument in arguments {
            let (name, values) =
                argument.rsplit_once('=').ok_or("write GEM=FROM..TO:STEP, or GEM=A,B,C")?;
            let setting = Setting::parse(rules, level, name)?;
            let values = setting.values(values)?;
            if grid[0].iter().any(|(other, _)| *other == setting) {
                return Err(format!(
                    "{} is given twice; list all its values at once",
                    setting.label
                ));
            }
            if grid.len() * values.len() > MAX_SWEEP_CONFIGS {
                return Err(format!(
                    "that makes over {MAX_SWEEP_CONFIGS} configs; take longer steps"
                ));
            }
            let extended = |row: &Vec<_>, value: &String| {
                [&row[..], &[(setting.clone(), value.clone())]].concat()
            };
            grid = grid
                .iter()
                .flat_map(|row| values.iter().map(|value| extended(row, value)))
                .collect();
        }
        let label = |row: &[(Setting<'_>, String)]| {
            let parts = row.iter().map(|(setting, value)| format!("{}={value}", setting.label));
            parts.collect::<Vec<_>>().join(" ")
        };
        let first = grid[0].first().ok_or("name something to vary")?.0.clone();
        let rows: Vec<_> = grid.into_iter().map(|row| (label(&row), row)).collect();
        let layout = match first.is_list() {
            true => Layout::counted("config", rows.iter().map(|(label, _)| label)),
            false => Layout {
                x_title: if first.key_name() == "weight" { "weight of " } else { "" }.to_owned()
                    + &first.label,
                points: rows
                    .iter()
                    .map(|(_, row)| (label(&row[1..]), row[0].1.parse().unwrap_or(0.0)))
                    .collect(),
                is_counted: false,
            },
        };
        Ok(Self { rules, level, file, rows, is_from_sheet: false, layout })
    }

    /// A config for each row of a sheet of weights.
    pub fn from_sheet(
        rules: &'a Rules,
        level: &'a Level,
        file: &'a RulesFile,
        sheet: &SheetFile,
        reader: &TextReader,
    ) -> Result<Self, String> {
        require_weights(level)?;
        let weight = |gem| Key::Gem(Section::of_level(level), level.kind(gem).name(), "weight");
        let typed_sum: f64 = level.gems().filter_map(|(gem, _)| file.number(weight(gem), 0)).sum();
        let row = |Row { label, weights, has_percent_signs }| {
            // The gems left out keep weights that only mean the same if the file is in percent too.
            if has_percent_signs
                && weights.len() < level.gems().len()
                && !(80.0..=120.0).contains(&typed_sum)
            {
                return Err(format!(
                    "config `{label}` gives percentages for only some gems, and the rules' weights are not percentages; give every gem a column"
                ));
            }
            let setting = |gem| Setting {
                key: weight(gem),
                sizes: None,
                options: None,
                label: String::new(),
            };
            Ok((label, weights.into_iter().map(|(gem, value)| (setting(gem), value)).collect()))
        };
        let rows: Vec<_> =
            read_rows(sheet, level, reader)?.into_iter().map(row).collect::<Result<_, _>>()?;
        let layout = Layout::counted(
            "config, in the order of the file",
            rows.iter().map(|(label, _)| label),
        );
        Ok(Self { rules, level, file, rows, is_from_sheet: true, layout })
    }

    /// The rules as they are and then each change to them, with the text of its rules file.
    pub fn configs(
        &self,
        reader: &TextReader,
    ) -> impl Iterator<Item = Result<(Config, String), String>> {
        let changes = self.rows.iter().map(|(label, changes)| (&**label, &changes[..]));
        [("as it is", &[][..])].into_iter().chain(changes).map(|(label, changes)| {
            reader
                .within(&format!("config `{label}`"), |reader| self.config(label, changes, reader))
                .map_err(|cause| format!("config `{label}`: {cause}"))
        })
    }

    fn config(
        &self,
        label: &str,
        changes: &[(Setting<'_>, String)],
        reader: &TextReader,
    ) -> Result<(Config, String), String> {
        let mut file = self.file.clone();
        for (setting, value) in changes {
            setting.write(self.rules, &mut file, value).ok_or("a number is too long; round it")?;
        }
        let text = file.text();
        let rules = Rules::parse_in(None, text.as_bytes(), reader).map_err(|error| {
            format!("{}; {}", error.faults()[0].cause, error.faults()[0].remedy)
        })?;
        if self.is_from_sheet {
            require_same_units(self.level, rules.section(Section::of_level(self.level)), changes)?;
        }
        Ok((Config { label: label.into(), rules }, text))
    }
}

impl Layout {
    fn counted<'a>(x_title: &str, labels: impl ExactSizeIterator<Item = &'a String>) -> Self {
        // A legend has room for 16 names.
        let has_legend = labels.len() <= 16;
        let name = |label: &String| if has_legend { label.clone() } else { String::new() };
        let points = labels.zip(1..).map(|(label, number)| (name(label), f64::from(number)));
        Self { x_title: x_title.into(), points: points.collect(), is_counted: true }
    }
}

/// Chances such as 0.3 beside weights such as 30 would hand the board to the gems without a column.
fn require_same_units(
    old: &Level,
    new: &Level,
    changes: &[(Setting<'_>, String)],
) -> Result<(), String> {
    let is_named =
        |name| changes.iter().any(|(it, _)| matches!(it.key, Key::Gem(_, gem, _) if gem == name));
    let [before, after] = [old, new].map(|level| {
        let unnamed = level.gems().filter(|(_, kind)| !is_named(kind.name()));
        unnamed.map(|(gem, _)| opening_chance(level, gem)).sum::<f64>()
    });
    let shift = after * (1.0 - before) / (before * (1.0 - after));
    if before > 0.0 && before < 0.5 && !(0.2..5.0).contains(&shift) {
        return Err(format!(
            "the gems without a column would go from {} to {}; use the units of the rules file, or give every gem a column",
            percent(before),
            percent(after)
        ));
    }
    Ok(())
}
