//! Makes or updates a rules file from sheets of pays, weights and strips.

mod pays;
mod table;
mod weights;

use self::pays::{PaySheet, read_pays};
use self::weights::read_weights;
use super::edit::{Key, RulesFile, Section};
use super::sheets::strips::read_strips;
use super::write::quoted;
use crate::authoring::TextReader;
use crate::authoring::decimal::Decimal;
use crate::authoring::sheets::SheetFile;
use crate::game::board::Grid;
use crate::game::rules::{Role, Rules};
use crate::input::text::{FileFault, counted, excerpt, likeliest, normalized_name};

/// A rules file that takes one sheet after another. Pays come first, since they bring the gems.
pub(crate) struct Import {
    file: RulesFile,
    section: Section,
    columns: usize,
    /// A new game takes it from its pays.
    min_group: Option<usize>,
    gems: Vec<(String, Option<Role>)>,
    /// The roles that were asked for, of gems that may be yet to come.
    roles: Vec<(String, Role)>,
}

fn list(entries: impl IntoIterator<Item = impl ToString>) -> String {
    format!(
        "[{}]",
        entries.into_iter().map(|entry| entry.to_string()).collect::<Vec<_>>().join(", ")
    )
}

fn fault(cause: String, remedy: impl Into<String>) -> FileFault {
    FileFault::new(None, cause, remedy)
}

impl Import {
    /// A new game of one level, which has no gems yet.
    pub fn new(name: &str, grid: Grid, matching: &str, roles: Vec<(String, Role)>) -> Self {
        let Grid { columns, rows } = grid;
        let (name, matching) = (quoted(name), quoted(matching));
        let text = format!(
            "name = {name}\n\n[[level]]\ncolumns = {columns}\nrows = {rows}\nmatch = {matching}\n"
        );
        let (file, section) = (RulesFile::unfinished(&text), Section::Level(0));
        Self { file, section, columns, min_group: None, gems: Vec::new(), roles }
    }

    /// Changes a level or feature of the game that `file` holds.
    pub fn update(
        file: RulesFile,
        rules: &Rules,
        section: Section,
        roles: Vec<(String, Role)>,
    ) -> Self {
        let level = rules.section(section);
        let gems = level.gems().map(|(_, kind)| (kind.name().to_owned(), kind.role())).collect();
        Self {
            file,
            section,
            columns: level.columns(),
            min_group: Some(level.min_group()),
            gems,
            roles,
        }
    }

    pub fn text(&self) -> String {
        self.file.text()
    }

    fn names(&self) -> Vec<&str> {
        self.gems.iter().map(|(name, _)| name.as_str()).collect()
    }

    fn role_for(&self, name: &str) -> Option<Role> {
        let asked =
            self.roles.iter().find(|(asked, _)| normalized_name(asked) == normalized_name(name));
        let by_name = || Role::ALL.into_iter().find(|role| role.name() == normalized_name(name));
        asked.map(|&(_, role)| role).or_else(by_name)
    }

    fn find(&self, typed: &str) -> Option<usize> {
        let names = self.names();
        (names.iter().position(|&name| name == typed)).or_else(|| {
            names.iter().position(|name| normalized_name(name) == normalized_name(typed))
        })
    }

    /// The name and the role of the gem that a sheet means, which is added if the level lacks it.
    fn gem(&mut self, typed: &str, reader: &TextReader) -> (String, Option<Role>) {
        if let Some(index) = self.find(typed) {
            return self.gems[index].clone();
        }
        let role = self.role_for(typed);
        if let Some(role) = role {
            self.set(typed, "role", &quoted(role.name()));
            reader.note(format!("`{}` was added as a {}", excerpt(typed), role.name()));
        } else if self.min_group.is_some() {
            reader.note(format!("`{}` is a new gem", excerpt(typed)));
        }
        self.gems.push((typed.into(), role));
        (typed.into(), role)
    }

    fn set(&mut self, gem: &str, key: &str, toml: &str) {
        self.file.set(Key::Gem(self.section, gem, key), toml);
    }

    /// Refuses a gem that a sheet lists twice, or that has neither pays nor a role.
    fn check_names<'a>(
        &self,
        names: impl Iterator<Item = &'a str>,
        may_be_new: bool,
    ) -> Result<(), FileFault> {
        let mut seen = Vec::new();
        for name in names {
            let (shown, same) = (excerpt(name), self.find(name).ok_or(name));
            if seen.contains(&same) {
                return Err(fault(format!("`{shown}` is listed twice"), "keep one"));
            }
            if same.is_err() && !may_be_new && self.role_for(name).is_none() {
                let remedy = match likeliest(name, self.names()) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => format!("give it pays, or a role such as --role {shown}=wild"),
                };
                return Err(fault(format!("the level has no gem `{shown}`"), remedy));
            }
            seen.push(same);
        }
        Ok(())
    }

    /// Each of these three says in a sentence what it understood.
    pub fn pays(&mut self, file: &SheetFile, reader: &TextReader) -> Result<String, FileFault> {
        let PaySheet { gems, are_multiples } = read_pays(&file.read(reader)?, reader)?;
        self.check_names(gems.iter().map(|(name, _)| name.as_str()), true)?;
        let pays_per =
            self.file.number(Key::Game("pays_per"), 0).map_or(1, |credits| credits as u64);
        let scale = if are_multiples { pays_per } else { 1 };
        let (mut least, mut count) = (None, 0);
        for (typed, pays) in gems {
            let Some(&(first, _)) = pays.first() else {
                reader.note(format!("`{}` has no pays, and was skipped", excerpt(&typed)));
                continue;
            };
            let (name, role) = self.gem(&typed, reader);
            match role {
                None => least = least.into_iter().chain([first]).min(),
                Some(Role::Scatter) => {}
                Some(role @ (Role::Drill | Role::Wild | Role::Blocker | Role::Multiplier)) => {
                    let cause = format!(
                        "`{}` is a {}, which has no pays of its own",
                        excerpt(&name),
                        role.name()
                    );
                    return Err(fault(cause, "clear its pays in the sheet"));
                }
            }
            let entry = |(size, pay): &(usize, Decimal)| {
                format!("{size} = {}", toml_number(pay.times(scale)))
            };
            self.set(
                &name,
                "pays",
                &format!("{{ {} }}", pays.iter().map(entry).collect::<Vec<_>>().join(", ")),
            );
            count += 1;
        }
        match (self.min_group, least) {
            (Some(min_group), Some(least)) if least < min_group => {
                let cause = format!("it pays for size {least}, and the level's `min_group` is {min_group}");
                return Err(fault(cause, "lower `min_group` in the rules file first"));
            }
            (Some(min_group), Some(least)) if least > min_group => reader.note(format!(
                "its pays start at size {least}, so groups from the level's `min_group` of {min_group} clear and pay nothing"
            )),
            (None, Some(least)) => {
                self.file.set_before_gems(self.section, "min_group", least);
                self.min_group = Some(least);
            }
            (None, None) => return Err(fault("no gem has a pay".into(), "check that this is the right sheet")),
            (Some(_), _) => {}
        }
        let unit = if scale == pays_per {
            "as multiples of the stake".into()
        } else {
            format!("for {pays_per} units staked")
        };
        let from = least.map(|least| format!(", from size {least}")).unwrap_or_default();
        Ok(format!("pays of {}{from}, {unit}", counted(count as u64, "gem")))
    }

    pub fn weights(&mut self, file: &SheetFile, reader: &TextReader) -> Result<String, FileFault> {
        let names = self.names();
        let gems = read_weights(&file.read(reader)?, &names, self.columns, reader)?;
        self.check_names(gems.iter().map(|(name, _)| name.as_str()), false)?;
        // Weights count only against each other, so old ones would make no sense beside new ones.
        let listed: Vec<_> = gems.iter().filter_map(|(name, _)| self.find(name)).collect();
        if let Some(missing) = (0..self.gems.len()).find(|index| !listed.contains(index)) {
            let cause = format!("it has no weight for `{}`", excerpt(&self.gems[missing].0));
            return Err(fault(cause, "give every gem a weight, which may be 0"));
        }
        let by_reel = gems.iter().any(|(_, weights)| weights.len() > 1);
        for (typed, weights) in &gems {
            let (name, _) = self.gem(typed, reader);
            let mut numbers = weights.iter().cloned().map(toml_number);
            self.set(
                &name,
                "weight",
                &if by_reel { list(numbers) } else { numbers.next().unwrap_or_default() },
            );
        }
        self.file.remove_reels(self.section);
        let each = if by_reel { "one for each reel" } else { "the same on every reel" };
        Ok(format!("weights of {}, {each}", counted(gems.len() as u64, "gem")))
    }

    /// `set` is the index of the reel set.
    pub fn strips(
        &mut self,
        file: &SheetFile,
        set: usize,
        reader: &TextReader,
    ) -> Result<String, FileFault> {
        let sheet = file.read(reader)?;
        for cell in sheet.rows.iter().flat_map(|row| &row.cells) {
            if self.role_for(cell).is_some() {
                self.gem(cell, reader);
            }
        }
        let names: Vec<_> = self.gems.iter().map(|(name, _)| name.as_str()).collect();
        let strips = read_strips(&sheet, &names, reader).map_err(|mut fault| {
            fault.remedy += if fault.cause.contains("has no gem") {
                "; a gem without pays needs a role, such as --role W=wild"
            } else {
                ""
            };
            fault
        })?;
        if strips.len() != self.columns {
            let cause = format!("it has {}", counted(strips.len() as u64, "strip"));
            return Err(fault(
                cause,
                format!("put one down each of {} columns, as the board has", self.columns),
            ));
        }
        let line = |strip: &Vec<u8>| {
            format!("  {},\n", list(strip.iter().map(|&gem| quoted(names[usize::from(gem) - 1]))))
        };
        let toml = format!("[\n{}]", strips.iter().map(line).collect::<String>());
        let lengths: Vec<_> = strips.iter().map(|strip| strip.len().to_string()).collect();
        self.file.set_strips(self.section, set, &names, &toml).ok_or_else(|| {
            fault(
                format!("the level has no reel set {set} to put set {} after", set + 1),
                "import the sets in order",
            )
        })?;
        Ok(format!("strips of {} stops", lengths.join(", ")))
    }
}

/// TOML's whole numbers end at 2^63, and its decimals do not.
fn toml_number(number: Decimal) -> String {
    let is_long = number.whole().is_some_and(|whole| whole > i64::MAX as u128);
    format!("{number}{}", if is_long { ".0" } else { "" })
}
