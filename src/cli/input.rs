//! Opening the files that a command is given.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use super::failure::{Exit, Failure, Outcome};
use super::output::in_words;
use crate::game::rules::edit::RulesFile;
use crate::game::rules::{BUILT_INS, BuiltIn, Level, Rules, built_in};
use crate::input::limits::{MAX_TALLY_FILE_BYTES, MAX_TEXT_FILE_BYTES};
use crate::input::sheet::Sheets;
use crate::input::text::likeliest;
use crate::math::study::Study;
use crate::proof::log::LogError;

pub(super) const DEFAULT_RULES: &str = "duobao";

pub(super) fn cannot_read(path: &Path, error: &io::Error) -> Failure {
    if error.get_ref().is_some_and(|inner| inner.is::<LogError>()) {
        return Failure::usage(format!("{}: {error}", path.display()));
    }
    Failure::usage(format!("cannot read {}: {}; check the path", path.display(), in_words(error)))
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
    let text = read_text_file(source)?;
    let rules = Rules::parse_with(&text, source.parent().map(Sheets::Folder));
    Ok((rules.map_err(|error| error.in_file(source.display()))?, text))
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
        other => Failure { exit: Exit::BadLog, message: format!("{}: {other}", path.display()) },
    }
}
