use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use serde_json::json;

use super::failure::{Exit, Failure, Outcome};
use super::input::{in_file, load_editable_rules, open_sheet, with_notes};
use super::output::Console;
use super::output_file::OutputFile;
use super::output_kind::{OutputKind, rules_text};
use crate::authoring::TextReader;
use crate::authoring::edit::{RulesFile, Section};
use crate::authoring::import::workbook::{Part, parts};
use crate::authoring::import::{self, Spacing};
use crate::authoring::sheets::workbook::sheet_names;
use crate::authoring::sheets::{Sheet, SheetFile};
use crate::game::board::Grid;
use crate::game::rules::{Role, Rules};
use crate::input::limits::{MAX_REEL_SETS, MAX_SIDE_CELLS, MAX_STRIP_STOPS, MIN_SIDE_CELLS};
use crate::input::text::{FileFault, as_pasted};
use crate::report::game::write_game;

#[derive(Args)]
#[command(
    group = ArgGroup::new("sheets").required(true).multiple(true),
group = ArgGroup::new("laid_out").args(["strips", "counts"]),
    after_help = "\
Examples:
  gemfall import mine.toml --size 6x5 --match anywhere --pays 'math.xlsx#Pays' --weights 'math.xlsx#Weights'
  gemfall import mine.toml --level free --strips 'math.xlsx#Reels!H2:M36'
  gemfall import mine.toml --counts counts.csv --stack H1=3 --apart SC=3
  gemfall import mine.toml --workbook mine.xlsx

A sheet is a CSV file or an .xlsx workbook. End its path with #NAME for a worksheet or a defined name, and
with !B3:F36 for a range."
)]
pub(super) struct Import {
    /// The rules file. It is updated if it exists, and otherwise made
    rules: PathBuf,
    /// A table of gems against sizes such as 5, 8-9 or 12+, either way round
    #[arg(long, value_name = "SHEET", group = "sheets")]
    pays: Option<PathBuf>,
    /// A weight for each gem, or one for each gem on each reel
    #[arg(long, value_name = "SHEET", group = "sheets", conflicts_with = "laid_out")]
    weights: Option<PathBuf>,
    /// Gem names or IDs, down a column or along a row for each reel
    #[arg(long, value_name = "SHEET", group = "sheets")]
    strips: Option<PathBuf>,
    /// Each gem's count on each reel, from which strips are laid out
    #[arg(long, value_name = "SHEET", group = "sheets")]
    counts: Option<PathBuf>,
    /// Keep a gem in runs of this length, such as H1=3. May be repeated
    #[arg(long, value_name = "GEM=N", value_parser = stops, requires = "counts")]
    stack: Vec<(String, usize)>,
    /// Allow at most one of a gem in any so many stops, such as SC=3. May be repeated
    #[arg(long, value_name = "GEM=N", value_parser = stops, requires = "counts")]
    apart: Vec<(String, usize)>,
    /// Another number gives another layout of the same counts
    #[arg(long, value_name = "N", default_value_t = 0, requires = "counts")]
    seed: u64,
    /// A row for each payline, which gives its row on each reel
    #[arg(long, value_name = "SHEET", group = "sheets")]
    paylines: Option<PathBuf>,
    /// Every sheet of a workbook that `gemfall check --xlsx` wrote
    #[arg(long, value_name = "FILE", group = "sheets", conflicts_with_all = ["pays", "weights", "laid_out", "paylines", "level", "size"])]
    workbook: Option<PathBuf>,
    /// The credits of one stake in the sheet of pays [default: the sheet's base bet, or else the rules' pays_per]
    #[arg(long, value_name = "CREDITS", value_parser = clap::value_parser!(u64).range(1..=1_000_000), requires = "pays")]
    pays_per: Option<u64>,
    /// The reel set that the strips are for
    #[arg(long, value_name = "N", default_value_t = 1, requires = "laid_out", value_parser = clap::value_parser!(u8).range(1..=MAX_REEL_SETS as i64))]
    reel_set: u8,
    /// The role of a new gem, such as W=wild or S=scatter. A gem named for its role needs none
    #[arg(long, value_name = "GEM=ROLE", value_parser = role)]
    role: Vec<(String, Role)>,
    /// The level or feature to update, where the game has several
    #[arg(long, value_name = "L")]
    level: Option<String>,
    /// A new game's board, as columns by rows
    #[arg(long, value_name = "6x5", value_parser = board, conflicts_with = "level")]
    size: Option<Grid>,
    /// What clears in a new game [default: groups]
    #[arg(long = "match", value_name = "KIND", requires = "size", value_parser = ["groups", "lines", "anywhere", "ways", "paylines"], requires_if("paylines", "paylines"))]
    matching: Option<String>,
    /// Write the result to this file, and leave RULES as it is
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

fn role(text: &str) -> Result<(String, Role), &'static str> {
    let role = text.rsplit_once('=').and_then(|(gem, role)| {
        Some((
            gem.trim().to_owned(),
            Role::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(role.trim()))?,
        ))
    });
    role.ok_or("write a gem's name, = and one of wild, scatter, blocker or drill")
}

fn stops(text: &str) -> Result<(String, usize), &'static str> {
    let parsed = text
        .rsplit_once('=')
        .and_then(|(gem, stops)| Some((gem.trim().to_owned(), stops.trim().parse().ok()?)));
    parsed
        .filter(|(_, stops)| (1..=MAX_STRIP_STOPS).contains(stops))
        .ok_or("write a gem's name, = and a number of stops, such as H1=3")
}

fn board(text: &str) -> Result<Grid, String> {
    let text = as_pasted(text);
    let (columns, rows) = text.split_once(['x', 'X', '×', '*']).unwrap_or((&text, &text));
    let side = |side: &str| {
        side.trim().parse().ok().filter(|side| (MIN_SIDE_CELLS..=MAX_SIDE_CELLS).contains(side))
    };
    let grid = side(columns).zip(side(rows)).map(|(columns, rows)| Grid { columns, rows });
    grid.ok_or(format!(
        "write columns by rows, such as 6x5, each from {MIN_SIDE_CELLS} to {MAX_SIDE_CELLS}"
    ))
}

/// Reads one sheet, and says what was understood. `shown` is how messages name it.
fn read_sheet(
    shown: &Path,
    file: &SheetFile,
    read: impl FnOnce(&Sheet, &TextReader) -> Result<String, FileFault>,
) -> Outcome<String> {
    let words = with_notes(shown, |reader| read(&file.read(reader)?, reader));
    Ok(format!("{}: {}", shown.display(), words.map_err(|fault| in_file(shown, fault))?))
}

fn rules_in(file: &RulesFile, target: &Path) -> Outcome<Rules> {
    let rules = with_notes(target, |reader| Rules::parse_in(None, file.text().as_bytes(), reader));
    rules.map_err(|error| {
        Failure::usage(format!(
            "the sheets do not give valid rules, so nothing was written\n{error}"
        ))
    })
}

impl Import {
    pub fn run(self, console: &mut Console) -> Outcome {
        let (file, understood) = match &self.workbook {
            Some(path) => self.read_workbook(path)?,
            None => self.read_sheets()?,
        };
        let (text, target) = (file.text(), self.out.as_deref().unwrap_or(&self.rules));
        let rules = rules_in(&file, target)?;
        let kind = OutputKind::Rules { command: "import", input: self.rules.clone() };
        OutputFile::create(target, kind)?.finish_with(rules_text(
            &text,
            "import",
            &self.rules,
            target,
        ))?;
        if console.json {
            console.json_line(&json!({"file": target.to_string_lossy(), "rules_hash": rules.hash(), "understood": understood}))?;
        } else {
            write_game(console, &rules)?;
            writeln!(
                console,
                "\nRead {}.\nWrote {}.",
                understood.join(".\nRead "),
                target.display()
            )?;
        }
        Ok(Exit::Success)
    }

    fn read_sheets(&self) -> Outcome<(RulesFile, Vec<String>)> {
        let (mut import, set, mut understood) =
            (self.start()?, usize::from(self.reel_set) - 1, Vec::new());
        (import.roles, import.pays_per) = (self.role.clone(), self.pays_per);
        let sheets = [
            (&self.pays, Part::Pays),
            (&self.weights, Part::Weights),
            (&self.strips, Part::Strips(set)),
            (&self.paylines, Part::Paylines),
        ];
        for (path, part) in
            sheets.into_iter().filter_map(|(path, part)| Some((path.as_deref()?, part)))
        {
            understood.push(read_sheet(path, &open_sheet(path)?, |sheet, reader| {
                import.read(part, sheet, reader)
            })?);
        }
        if let Some(path) = &self.counts {
            let spacing = Spacing { stacks: &self.stack, apart: &self.apart, seed: self.seed };
            understood.push(read_sheet(path, &open_sheet(path)?, |sheet, reader| {
                import.counts(set, sheet, &spacing, reader)
            })?);
        }
        Ok((import.file, understood))
    }

    fn read_workbook(&self, path: &Path) -> Outcome<(RulesFile, Vec<String>)> {
        let ((mut rules, mut file), workbook) =
            (load_editable_rules(&self.rules)?, open_sheet(path)?);
        let (names, mut understood) =
            (sheet_names(&workbook.bytes).map_err(|fault| in_file(path, fault))?, Vec::new());
        let sections: Vec<_> = rules.sections().map(|(section, _)| section).collect();
        let is_known = |name: &&String| {
            sections.iter().flat_map(|&section| parts(section)).any(|(_, known)| known == **name)
        };
        let remedy = "write the workbook with `gemfall check --xlsx`, and keep its sheets' names";
        if let Some(name) = names
            .iter()
            .filter(|name| !is_known(name))
            .find(|name| name.starts_with("Level") || name.starts_with("Feature"))
        {
            return Err(in_file(
                path,
                format!("the sheet \"{name}\" fits no part of this game; {remedy}"),
            ));
        }
        for &section in &sections {
            let mut import = import::Import::update(file, &rules, section);
            import.roles = self.role.clone();
            for (part, name) in parts(section).filter(|(_, name)| names.contains(name)) {
                let shown = PathBuf::from(format!("{}#{name}", path.display()));
                let sheet = SheetFile { name: Some(name), ..workbook.clone() };
                understood.push(read_sheet(&shown, &sheet, |sheet, reader| {
                    import.read(part, sheet, reader)
                })?);
            }
            (rules, file) = (rules_in(&import.file, &self.rules)?, import.file);
        }
        if understood.is_empty() {
            Err(in_file(path, format!("no sheet has a name such as \"Level 1 pays\"; {remedy}")))
        } else {
            Ok((file, understood))
        }
    }

    fn start(&self) -> Outcome<import::Import> {
        let path = self.rules.as_path();
        match (self.size, path.is_file() || (self.out.is_some() && self.size.is_none())) {
            (Some(_), true) => Err(in_file(
                path,
                "it exists, and --size is for a new game; leave that out, or name a new file",
            )),
            (None, true) => {
                let (rules, file) = load_editable_rules(path)?;
                Ok(import::Import::update(file, &rules, self.section(&rules)?))
            }
            (Some(grid), false)
                if self.pays.is_some()
                    && (self.weights.is_some()
                        || self.strips.is_some()
                        || self.counts.is_some()) =>
            {
                let name = Path::file_stem(path)
                    .unwrap_or_default()
                    .to_string_lossy()
                    .replace(char::is_control, " ");
                Ok(import::Import::new(&name, grid, self.matching.as_deref().unwrap_or("groups")))
            }
            (_, false) => Err(in_file(
                path,
                "there is no such file; to make it, give --size, --pays, and --weights, --strips or --counts",
            )),
        }
    }

    fn section(&self, rules: &Rules) -> Outcome<Section> {
        let Some(typed) = self.level.as_deref() else {
            return match rules.sections().count() {
                1 => Ok(Section::Level(0)),
                _ => Err(Failure::usage(format!(
                    "{} has several levels or features; choose one with --level",
                    rules.name()
                ))),
            };
        };
        let named = rules.sections().find(|(_, level)| level.name() == Some(typed));
        named.map_or_else(
            || Ok(Section::of_level(rules.level_named(typed)?)),
            |(section, _)| Ok(section),
        )
    }
}
