//! Opening the files that a command is given.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::OnceLock;

use encoding_rs::Encoding;

use super::failure::{Exit, Failure, Outcome};
use super::output::note;
use super::output_file::in_words;
use crate::authoring::TextReader;
use crate::authoring::edit::RulesFile;
use crate::authoring::sheets::SheetFile;
use crate::authoring::sheets::workbook::is_workbook;
use crate::authoring::{BUILT_INS, BuiltIn, built_in};
use crate::game::rules::{Level, Rules};
use crate::input::limits::{MAX_TALLY_FILE_BYTES, MAX_TEXT_FILE_BYTES};
use crate::input::text::{excerpt, likeliest};
use crate::math::study::{LongRuns, Study};
use crate::proof::log::LogError;

pub(super) const DEFAULT_RULES: &str = "duobao";

pub(super) fn cannot_read(path: &Path, error: &io::Error) -> Failure {
    if error.get_ref().is_some_and(|inner| inner.is::<LogError>()) {
        return Failure::usage(format!("{}: {error}", path.display()));
    }
    Failure::usage(format!("cannot read {}: {}; check the path", path.display(), in_words(error)))
}

/// The global --encoding.
static ENCODING: OnceLock<&'static Encoding> = OnceLock::new();

/// Reads a name such as `gbk` or `windows-1252`, and has every file that is not Unicode read in it.
pub(super) fn use_encoding(label: &str) -> Outcome<()> {
    let label = label.trim().to_lowercase();
    let number = label.strip_prefix("cp").unwrap_or(&label);
    let by_number = [("936", "gbk"), ("950", "big5"), ("932", "shift_jis"), ("949", "euc-kr")];
    let alias =
        by_number.iter().find(|(known, _)| *known == number).map(|(_, name)| (*name).to_owned());
    let labels = [label.clone(), alias.unwrap_or_else(|| format!("windows-{number}"))];
    let encoding =
        labels.iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()));
    let encoding = encoding.ok_or_else(|| {
        Failure::usage(format!(
            "--encoding {} is unknown; give a name such as windows-1252, gbk, big5 or shift_jis",
            excerpt(&label)
        ))
    })?;
    ENCODING.get_or_init(|| encoding);
    Ok(())
}

/// Reads a file that a person saved, and then tells them what had to be assumed, even if it failed.
pub(super) fn with_notes<T>(path: &Path, read: impl FnOnce(&TextReader) -> T) -> T {
    let reader = TextReader::new(ENCODING.get().copied());
    let result = read(&reader);
    const MOST_SHOWN: usize = 12;
    let mut notes = reader.into_notes();
    if notes.len() > MOST_SHOWN + 1 {
        let more = notes.split_off(MOST_SHOWN).len();
        notes.push(format!("and {more} more notes"));
    }
    notes.iter().for_each(|words| note(format!("note: {}: {words}", path.display())));
    result
}

pub(super) fn in_file(path: &Path, cause: impl Display) -> Failure {
    Failure::usage(format!("{}: {cause}", path.display()))
}

/// A CSV file or a workbook, whose path may end in `#SHEET` and `!RANGE`.
pub(super) fn open_sheet(path: &Path) -> Outcome<SheetFile> {
    SheetFile::open(path).map_err(|error| cannot_read(path, &error))
}

pub(super) fn read_text_file(path: &Path) -> Outcome<Vec<u8>> {
    read_up_to(path, MAX_TEXT_FILE_BYTES)
}

/// Reads one byte past the limit, so that the parser refuses a longer file at once.
fn read_up_to(path: &Path, limit: usize) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| cannot_read(path, &error))?;
    Ok(bytes)
}

/// The rules in a file, or else the built-in game of that name, with the text that they were read from.
pub(super) fn load_rules_and_text(source: &Path) -> Outcome<(Rules, Vec<u8>)> {
    if !source.exists() || source.is_dir() {
        let game = built_in_game(&source.to_string_lossy())?;
        return Ok((game.rules()?, game.text.into()));
    }
    let bytes = read_text_file(source)?;
    if is_workbook(&bytes) {
        return Err(in_file(
            source,
            "this is a workbook, not a rules file; `gemfall import` makes rules from one",
        ));
    }
    with_notes(source, |reader| {
        let rules = Rules::parse_in(source.parent(), &bytes, reader);
        let rules = rules.map_err(|error| error.in_file(source.display()))?;
        Ok((rules, reader.text(&bytes).unwrap_or_default().into()))
    })
}

fn built_in_game(name: &str) -> Outcome<&'static BuiltIn> {
    built_in(name).ok_or_else(|| {
        let names = BUILT_INS.iter().map(|game| game.name);
        let remedy = match likeliest(name, names.clone()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => {
                format!("check the path, or name one of {}", names.collect::<Vec<_>>().join(", "))
            }
        };
        Failure::usage(format!("{name} is neither a file nor a built-in game; {remedy}"))
    })
}

pub(super) fn load_rules(source: &Path) -> Outcome<Rules> {
    Ok(load_rules_and_text(source)?.0)
}

pub(super) fn load_editable_rules(source: &Path) -> Outcome<(Rules, RulesFile)> {
    let (rules, text) = load_rules_and_text(source)?;
    let file = RulesFile::new(&text, &rules).map_err(|error| error.in_file(source.display()))?;
    Ok((rules, file))
}

pub(super) fn load_tally(path: &Path) -> Outcome<Study> {
    Study::from_file(&read_up_to(path, MAX_TALLY_FILE_BYTES)?)
        .map_err(|error| Failure::usage(format!("{}: {error}", path.display())))
}

// As a doc comment, this would replace the first line of a command's help.
#[derive(clap::Args)]
pub(super) struct TallyArgument {
    /// A tally file of `gemfall simulate`. Its games' declared RTPs are quoted in place of a short run's. May be repeated
    #[arg(long, value_name = "FILE")]
    pub tally: Vec<std::path::PathBuf>,
}

impl TallyArgument {
    pub fn load(&self) -> Outcome<LongRuns> {
        let mut runs = LongRuns::default();
        self.tally.iter().try_for_each(|path| load_tally(path).map(|study| runs.add(&study)))?;
        Ok(runs)
    }
}

/// The level with this number, which a game of one level does not need.
pub(super) fn sole_level(rules: &Rules, number: Option<u8>) -> Outcome<&Level> {
    match chosen_levels(rules, number)? {
        [level] => Ok(level),
        levels => Err(Failure::usage(format!(
            "{} has {} levels; choose one with --level",
            rules.name(),
            levels.len()
        ))),
    }
}

/// Refuses levels whose rounds depend on a player.
pub(super) fn require_no_moves(levels: &[Level]) -> Outcome<()> {
    levels.iter().find(|level| level.moves().is_some()).map_or(Ok(()), |level| {
        Err(Failure::usage(format!("level {} has moves, which this command does not take; `gemfall simulate --policy` measures it", level.number())))
    })
}

/// The level with this number, or all of them.
pub(super) fn chosen_levels(rules: &Rules, number: Option<u8>) -> Outcome<&[Level]> {
    Ok(match number {
        Some(number) => std::slice::from_ref(
            rules
                .level(number)
                .map_err(|error| Failure::usage(format!("{}: {error}", rules.name())))?,
        ),
        None => rules.levels(),
    })
}

/// Opens a log so that it can be read twice. What comes from a pipe is copied to a temporary file.
pub(super) fn open_log(path: &Path) -> Outcome<File> {
    if path.is_dir() {
        return Err(Failure::usage(format!(
            "{} is a folder; name the logs in it, or use `gemfall audit`",
            path.display()
        )));
    }
    let open = || {
        let mut file = File::open(path)?;
        if file.metadata()?.is_file() {
            return Ok(file);
        }
        // Only what starts as a log is copied whole, so that an endless device is refused at once.
        let mut copy = tempfile::tempfile()?;
        let mut start = Vec::new();
        (&mut file).take(4).read_to_end(&mut start)?;
        let rest = file.take(if start.ends_with(b"GFR") { u64::MAX } else { 0 });
        io::copy(&mut start.chain(rest), &mut copy)?;
        copy.rewind().map(|()| copy)
    };
    open().map_err(|error| cannot_read(path, &error))
}

pub(super) fn bad_log(path: &Path, error: LogError) -> Failure {
    match error {
        LogError::Io(error) => cannot_read(path, &error),
        LogError::Version(_) | LogError::LaterRules => {
            Failure::usage(format!("{}: {error}", path.display()))
        }
        other => Failure { exit: Exit::Failed, message: format!("{}: {other}", path.display()) },
    }
}
