//! Makes or updates a rules file from sheets. What a sheet leaves as it was keeps its text.

mod lay_out;
mod pays;
mod reels;
mod weights;
pub(crate) mod workbook;

use std::cmp::Reverse;

use self::pays::{GemPays, base_bet, read_pays};
pub(crate) use self::reels::Spacing;
use self::weights::read_weights;
use self::workbook::Part;
use super::TextReader;
use super::decimal::Decimal;
use super::edit::{Key, RulesFile, Section};
use super::sheets::Sheet;
use super::sheets::table::{Entry, index_of};
use super::write::{list, quoted};
use crate::game::board::{Gem, Grid};
use crate::game::rules::{GemSource, Level, Pay, Role, Rules};
use crate::input::text::{FileFault, counted, excerpt, likeliest, normalized_name};

/// A gem's weights by column, on the opening board and in refills.
type GemWeights = [Vec<Decimal>; 2];

/// A level or feature of a rules file, which takes one sheet after another. Pays come first, since they bring the gems.
pub(crate) struct Import {
    pub file: RulesFile,
    section: Section,
    grid: Grid,
    /// The game as it was, unless it is new.
    old: Option<Rules>,
    gems: Vec<ImportedGem>,
    /// The roles that were asked for, of gems that may be yet to come.
    pub roles: Vec<(String, Role)>,
    /// The credits of one stake in a sheet of pays, if the user gave them.
    pub pays_per: Option<u64>,
}

#[derive(Clone)]
struct ImportedGem {
    name: String,
    role: Option<Role>,
    /// From the pay table.
    id: Option<String>,
}

impl Import {
    /// A new game of one level, which has no gems yet.
    pub fn new(name: &str, grid: Grid, matching: &str) -> Self {
        let (Grid { columns, rows }, name, matching) = (grid, quoted(name), quoted(matching));
        let text = format!(
            "name = {name}\n\n[[level]]\ncolumns = {columns}\nrows = {rows}\nmatch = {matching}\n"
        );
        let (file, section) = (RulesFile::unfinished(&text), Section::Level(0));
        Self { file, section, grid, old: None, gems: Vec::new(), roles: Vec::new(), pays_per: None }
    }

    /// Changes a level or feature of the game that `file` holds.
    pub fn update(file: RulesFile, rules: &Rules, section: Section) -> Self {
        let level = rules.section(section);
        let gems = level
            .gems()
            .map(|(_, kind)| ImportedGem { name: kind.name().into(), role: kind.role(), id: None })
            .collect();
        let grid = Grid { columns: level.columns(), rows: level.rows() };
        Self {
            file,
            section,
            grid,
            old: Some(rules.clone()),
            gems,
            roles: Vec::new(),
            pays_per: None,
        }
    }

    /// Says in a few words what it understood.
    pub fn read(
        &mut self,
        part: Part,
        sheet: &Sheet,
        reader: &TextReader,
    ) -> Result<String, FileFault> {
        match part {
            Part::Pays => self.pays(sheet, reader),
            Part::Weights => self.weights(sheet, reader),
            Part::Paylines => self.paylines(sheet, reader),
            Part::Strips(_) | Part::Refills(_) | Part::SideReel(_) => {
                self.strips(part, sheet, reader)
            }
        }
    }

    fn old_level(&self) -> Option<&Level> {
        Some(self.old.as_ref()?.section(self.section))
    }

    fn names(&self) -> Vec<&str> {
        self.gems.iter().map(|gem| gem.name.as_str()).collect()
    }

    fn role_for(&self, name: &str) -> Option<Role> {
        let asked =
            self.roles.iter().find(|(asked, _)| normalized_name(asked) == normalized_name(name));
        asked
            .map(|&(_, role)| role)
            .or_else(|| Role::ALL.into_iter().find(|role| role.name() == normalized_name(name)))
    }

    /// The index of the gem that a sheet means, which is added if the level lacks it.
    fn gem(&mut self, typed: &str, reader: &TextReader) -> usize {
        index_of(&self.names(), typed).unwrap_or_else(|| {
            let (role, index) = (self.role_for(typed), self.gems.len());
            self.gems.push(ImportedGem { name: typed.into(), role, id: None });
            if let Some(role) = role {
                self.set(index, "role", &quoted(role.name()));
                reader.note(format!("`{}` was added as a {}", excerpt(typed), role.name()));
                if self
                    .old_level()
                    .is_some_and(|level| matches!(level.source(), GemSource::Weights(_)))
                {
                    self.set(index, "weight", "0");
                    reader.note(format!(
                        "`{}` has a weight of 0, unless a sheet gives it one",
                        excerpt(typed)
                    ));
                }
            } else if self.old.is_some() {
                reader.note(format!("`{}` is a new gem", excerpt(typed)));
            }
            index
        })
    }

    fn set(&mut self, gem: usize, key: &str, toml: &str) {
        self.file.set(Key::Gem(self.section, &self.gems[gem].name, key), toml);
    }

    /// Refuses a gem that a sheet lists twice, or that looks misspelt, or that is new where it must not be.
    fn check_names(&self, listed: &[Entry<'_>], may_be_new: bool) -> Result<(), FileFault> {
        let names = self.names();
        let meant: Vec<_> =
            listed.iter().map(|name| index_of(&names, name.text).ok_or(name.text)).collect();
        let unlisted =
            || (0..names.len()).filter(|&gem| !meant.contains(&Ok(gem))).map(|gem| names[gem]);
        for (at, name) in listed.iter().enumerate() {
            if meant[..at].contains(&meant[at]) {
                return Err(name.fault("is listed twice", "keep one"));
            }
            let remedy = match likeliest(name.text, unlisted()) {
                _ if meant[at].is_ok() || self.role_for(name.text).is_some() => continue,
                // Short names such as H1 and H2 are all alike.
                Some(gem) if !may_be_new || gem.len() > 2 => format!("did you mean `{gem}`?"),
                _ if may_be_new => continue,
                _ => format!("give it pays, or a role such as --role {}=wild", excerpt(name.text)),
            };
            return Err(name.fault("is no gem of the level", remedy));
        }
        Ok(())
    }

    fn pays(&mut self, sheet: &Sheet, reader: &TextReader) -> Result<String, FileFault> {
        let names = self.names();
        let (listed, credits) = sheet.with_table(&names, reader, |table| {
            let credits = self
                .pays_per
                .map_or_else(|| base_bet(&table), |asked| Ok(Some(asked)))?
                .unwrap_or(self.file.pays_per());
            let listed = read_pays(&table, &names, credits, reader)?;
            self.check_names(&listed.iter().map(|gem| gem.name).collect::<Vec<_>>(), true)?;
            Ok((listed, credits))
        })?;
        if self.old.is_none() && credits > 1 {
            self.file.set(Key::Game("pays_per"), &credits.to_string());
        }
        let (mut least_sizes, mut count) = (Vec::new(), 0);
        for GemPays { name, id, pays } in listed {
            if pays.is_empty()
                && self.role_for(name.text).is_none()
                && index_of(&self.names(), name.text).is_none()
            {
                reader.note(format!(
                    "{} has no pays, and was skipped; if it is a gem, give it a --role",
                    name.shown()
                ));
                continue;
            }
            let gem = self.gem(name.text, reader);
            (self.gems[gem].id, count) =
                (id.map(String::from), count + u64::from(!pays.is_empty()));
            if !self.has_pays(gem, &pays) {
                self.set_pays(gem, &pays);
                least_sizes.extend(
                    pays.first()
                        .filter(|_| self.gems[gem].role != Some(Role::Scatter))
                        .map(|&(least, _)| (gem, least)),
                );
            }
        }
        self.set_least_sizes(&least_sizes)?;
        let unit = if credits == 1 {
            "as multiples of the stake".into()
        } else {
            format!("for {credits} credits staked")
        };
        Ok(format!("pays of {}, {unit}", counted(count, "gem")))
    }

    /// Whether the gem paid just this already.
    fn has_pays(&self, gem: usize, pays: &[(usize, Pay)]) -> bool {
        let Some(level) = self.old_level().filter(|level| gem < level.gems().len()) else {
            return pays.is_empty();
        };
        let gem = Gem::from_index(gem);
        let Some(sizes) = level.prize_sizes(gem).filter(|_| !level.kind(gem).pays().is_empty())
        else {
            return pays.is_empty();
        };
        let old =
            |size| if sizes.contains(&size) { level.listed_pay(gem, size) } else { Pay::ZERO };
        (0..=*sizes.end()).all(|size| {
            old(size)
                == pays
                    .iter()
                    .rfind(|&&(least, _)| least <= size)
                    .map_or(Pay::ZERO, |&(_, pay)| pay)
        })
    }

    fn set_pays(&mut self, gem: usize, pays: &[(usize, Pay)]) {
        let credits = u128::from(self.file.pays_per());
        let entries: Vec<_> = pays
            .iter()
            .map(|(size, pay)| format!("{size} = {}", Decimal::new(u128::from(pay.0) * credits, 2)))
            .collect();
        self.set(
            gem,
            "pays",
            &if pays.is_empty() { "[0]".into() } else { format!("{{ {} }}", entries.join(", ")) },
        );
    }

    /// Makes each gem's least group the first size that it pays for, so that no group clears for nothing.
    fn set_least_sizes(&mut self, sizes: &[(usize, usize)]) -> Result<(), FileFault> {
        let shared_by = |least: usize| sizes.iter().filter(|size| size.1 == least).count();
        let commonest =
            sizes.iter().map(|size| size.1).max_by_key(|&least| (shared_by(least), Reverse(least)));
        let Some(rules) = self.old.clone() else {
            let usual = commonest.ok_or_else(|| {
                FileFault::new(None, "no gem has a pay", "check that this is the right sheet")
            })?;
            self.file.set_before_gems(self.section, "min_group", &usual.to_string());
            sizes
                .iter()
                .filter(|size| size.1 != usual)
                .for_each(|&(gem, least)| self.set(gem, "min_group", &least.to_string()));
            return Ok(());
        };
        let level = rules.section(self.section);
        let old = |gem| level.gems().nth(gem).map(|(_, kind)| kind).filter(|kind| kind.is_paying());
        // A list of spins starts at the least group, and so pins it.
        let is_free = |gem| old(gem).is_none_or(|kind| kind.spins().is_empty());
        let mut usual = level.min_group();
        let moves_with_all = |least| {
            level
                .paying_gems()
                .all(|(gem, _)| sizes.contains(&(gem.index(), least)) && is_free(gem.index()))
        };
        if let Some(least) =
            commonest.filter(|&least| rules.sections().count() == 1 && moves_with_all(least))
        {
            self.file.set(Key::Section(self.section, "min_group"), &least.to_string());
            usual = least;
        }
        let takes_own = level.moves().is_none() && level.gem_with(Role::Drill).is_none();
        for &(gem, least) in sizes {
            let name = self.gems[gem].name.clone();
            let now = self
                .file
                .number(Key::Gem(self.section, &name, "min_group"), 0)
                .map_or(usual, |own| own as usize);
            if least < now || (least > now && takes_own && is_free(gem)) {
                self.file.keep_least_sizes_of_others(&rules, self.section, &name);
                self.set(gem, "min_group", &least.to_string());
            }
        }
        Ok(())
    }

    /// The sheet's weights, each with the index of its gem. It must have them all.
    fn read_weights(
        &mut self,
        sheet: &Sheet,
        reader: &TextReader,
    ) -> Result<Vec<(usize, GemWeights)>, FileFault> {
        let names = self.names();
        let listed = sheet.with_table(&names, reader, |table| {
            let listed = read_weights(table, &names, self.grid.columns, reader)?;
            self.check_names(&listed.iter().map(|gem| gem.name).collect::<Vec<_>>(), false)?;
            // Weights count only against each other, so old ones would make no sense beside new ones.
            match (0..names.len())
                .find(|&gem| listed.iter().all(|it| index_of(&names, it.name.text) != Some(gem)))
            {
                Some(gem) => Err(FileFault::new(
                    None,
                    format!("it has no number for `{}`", excerpt(names[gem])),
                    "give every gem one, which may be 0",
                )),
                None => Ok(listed),
            }
        })?;
        Ok(listed
            .into_iter()
            .map(|it| (self.gem(it.name.text, reader), [it.opening, it.refill]))
            .collect())
    }

    fn weights(&mut self, sheet: &Sheet, reader: &TextReader) -> Result<String, FileFault> {
        let listed = self.read_weights(sheet, reader)?;
        for (gem, tables) in &listed {
            for (key, weights) in ["weight", "refill_weight"]
                .into_iter()
                .zip(tables)
                .filter(|(_, weights)| !weights.is_empty())
            {
                let typed = |reel| {
                    [key, "weight"].iter().find_map(|key| {
                        self.file.number(Key::Gem(self.section, &self.gems[*gem].name, key), reel)
                    })
                };
                // A workbook keeps 15 digits.
                let is_same = |reel: usize| {
                    typed(reel).is_some_and(|old| {
                        (weights[reel % weights.len()].to_f64() - old).abs() <= old * 1e-14
                    })
                };
                if !(0..self.grid.columns).all(is_same) {
                    let numbers: Vec<_> = weights.iter().map(toml_number).collect();
                    self.set(
                        *gem,
                        key,
                        &if numbers.len() > 1 { list(numbers) } else { numbers.concat() },
                    );
                }
            }
        }
        self.file.remove(Key::Section(self.section, "reels"));
        let each =
            if listed[0].1[0].len() > 1 { "one for each reel" } else { "the same on every reel" };
        Ok(format!("weights of {}, {each}", counted(listed.len() as u64, "gem")))
    }
}

/// TOML's whole numbers end at 2^63, and its decimals do not.
fn toml_number(number: &Decimal) -> String {
    let is_long = number.whole().is_some_and(|whole| whole > i64::MAX as u128);
    format!("{number}{}", if is_long { ".0" } else { "" })
}
