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
use crate::authoring::edit::Section;
use crate::authoring::import;
use crate::authoring::sheets::SheetFile;
use crate::game::board::Grid;
use crate::game::rules::{Role, Rules};
use crate::input::limits::{MAX_REEL_SETS, MAX_SIDE_CELLS, MIN_SIDE_CELLS};
use crate::input::text::{FileFault, as_pasted};
use crate::report::game::write_game;

#[derive(Args)]
#[command(
    group = ArgGroup::new("sheets").required(true).multiple(true),
    after_help = "\
Examples:
  gemfall import mine.toml --size 6x5 --match anywhere --pays 'math.xlsx#Pays' --weights 'math.xlsx#Weights'
  gemfall import mine.toml --level free --strips free-reels.csv

A sheet is a CSV file or an .xlsx workbook. To name a workbook's sheet, end its path with #NAME."
)]
pub(super) struct Import {
    /// The rules file. It is updated if it exists, and otherwise made
    rules: PathBuf,
    /// A table of gems against sizes such as 5, 8-9 or 12+, either way round
    #[arg(long, value_name = "SHEET", group = "sheets")]
    pays: Option<PathBuf>,
    /// A weight for each gem, or one for each gem on each reel
    #[arg(long, value_name = "SHEET", group = "sheets", conflicts_with = "strips")]
    weights: Option<PathBuf>,
    /// Gem names down a column for each reel
    #[arg(long, value_name = "SHEET", group = "sheets")]
    strips: Option<PathBuf>,
    /// The reel set that the strips are for
    #[arg(long, value_name = "N", default_value_t = 1, requires = "strips", value_parser = clap::value_parser!(u8).range(1..=MAX_REEL_SETS as i64))]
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
    #[arg(long = "match", value_name = "KIND", requires = "size", value_parser = ["groups", "lines", "anywhere", "ways"])]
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

type Read<'a> =
    &'a dyn Fn(&mut import::Import, &SheetFile, &TextReader) -> Result<String, FileFault>;

impl Import {
    pub fn run(self, console: &mut Console) -> Outcome {
        let mut import = self.start()?;
        let set = usize::from(self.reel_set) - 1;
        let sheets: [(_, Read<'_>); 3] = [
            (&self.pays, &|import, file, reader| import.pays(file, reader)),
            (&self.weights, &|import, file, reader| import.weights(file, reader)),
            (&self.strips, &|import, file, reader| import.strips(file, set, reader)),
        ];
        let mut understood = Vec::new();
        for (path, read) in
            sheets.into_iter().filter_map(|(path, read)| Some((path.as_deref()?, read)))
        {
            let file = open_sheet(path)?;
            let words = with_notes(path, |reader| read(&mut import, &file, reader));
            understood.push(format!(
                "{}: {}",
                path.display(),
                words.map_err(|fault| in_file(path, fault))?
            ));
        }

        let (text, target) = (import.text(), self.out.as_deref().unwrap_or(&self.rules));
        let rules = with_notes(target, |reader| Rules::parse_in(None, text.as_bytes(), reader));
        let rules = rules.map_err(|error| {
            Failure::usage(format!(
                "the sheets do not give valid rules, so nothing was written\n{error}"
            ))
        })?;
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

    fn start(&self) -> Outcome<import::Import> {
        let (path, roles) = (self.rules.as_path(), self.role.clone());
        match (self.size, path.is_file() || (self.out.is_some() && self.size.is_none())) {
            (Some(_), true) => Err(in_file(
                path,
                "it exists, and --size is for a new game; leave that out, or name a new file",
            )),
            (None, true) => {
                let (rules, file) = load_editable_rules(path)?;
                Ok(import::Import::update(file, &rules, self.section(&rules)?, roles))
            }
            (Some(grid), false)
                if self.pays.is_some() && (self.weights.is_some() || self.strips.is_some()) =>
            {
                let name = Path::file_stem(path)
                    .unwrap_or_default()
                    .to_string_lossy()
                    .replace(char::is_control, " ");
                Ok(import::Import::new(
                    &name,
                    grid,
                    self.matching.as_deref().unwrap_or("groups"),
                    roles,
                ))
            }
            (_, false) => Err(in_file(
                path,
                "there is no such file; to make it, give --size, --pays, and --weights or --strips",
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
