//! How people write games: rules files, sheets and matrix files, and edits to them. Nothing here
//! decides a round, since every game ends as a form that `game::rules` validates and hashes.

mod builtin;
pub(crate) mod decimal;
#[cfg(feature = "simulate")]
pub(crate) mod edit;
mod file;
#[cfg(feature = "cli")]
pub(crate) mod import;
mod matrix_file;
#[cfg(feature = "sheets")]
pub(crate) mod sheets;
mod sizes;
mod text_reader;
mod whole_weights;
mod write;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub(crate) use self::builtin::{BUILT_INS, BuiltIn, built_in};
pub use self::matrix_file::MatrixError;
#[cfg(feature = "sheets")]
use self::sheets::strips_in_folder;
pub(crate) use self::text_reader::TextReader;
use crate::game::rules::{Fault, Rules, RulesError};
use crate::input::limits::MAX_TEXT_FILE_BYTES;
use crate::input::text::{FileFault, excerpt, suggestion};

/// The JSON Schema of a rules file.
pub(crate) const SCHEMA: &str = include_str!("schema.json");

/// Gives the strips, as gem numbers, of the sheet that a rules file names for so many reels with these gems.
type StripSheets<'a> =
    &'a dyn Fn(&str, &[&str], usize, &TextReader) -> Result<Vec<Vec<u8>>, FileFault>;

impl Rules {
    /// Reads the text of a rules file: TOML, or the canonical JSON if it starts with `{`.
    ///
    /// The text must be Unicode. Weights with more digits than the limit allows are rounded to it.
    /// It opens no file, so it refuses rules whose strips are in a sheet. Use [`Rules::read`] for those.
    pub fn parse(bytes: impl AsRef<[u8]>) -> Result<Self, RulesError> {
        Self::parse_in(None, bytes.as_ref(), &TextReader::default())
    }

    /// Reads a rules file. With the Cargo feature `sheets`, it may name sheets of strips.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, RulesError> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let read = File::open(path)
            .and_then(|file| file.take(MAX_TEXT_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
        let rules = match read {
            Ok(_) => Self::parse_in(path.parent(), &bytes, &TextReader::default()),
            Err(error) => Err(Fault::new(None, error.to_string(), "check the path").into()),
        };
        rules.map_err(|error| error.in_file(path.display()))
    }

    /// The built-in game of this name, such as `duobao`.
    pub fn built_in(name: &str) -> Option<Self> {
        built_in(name)?.rules().ok()
    }

    /// Reads the text of a rules file whose sheets are in `folder`.
    pub(crate) fn parse_in(
        folder: Option<&Path>,
        bytes: &[u8],
        reader: &TextReader,
    ) -> Result<Self, RulesError> {
        let text = reader.text(bytes);
        let text = text.map_err(|fault| Fault::new(fault.line, fault.cause, fault.remedy))?;
        if text.trim_start().starts_with('{') {
            return Self::from_json(&text);
        }
        let sheets = |path: &str, gems: &[&str], count: usize, reader: &TextReader| match folder {
            Some(folder) => strips_in_folder(folder, path, gems, count, reader),
            None => Err(FileFault::new(
                None,
                "only rules that are given by their path may name a sheet",
                "give the path of the rules file, or use its canonical form, which has the strips in it",
            )),
        };
        file::read(&text, &sheets, reader)
    }
}

#[cfg(not(feature = "sheets"))]
fn strips_in_folder(
    _: &Path,
    _: &str,
    _: &[&str],
    _: usize,
    _: &TextReader,
) -> Result<Vec<Vec<u8>>, FileFault> {
    Err(FileFault::new(None, "this build reads no sheets", "turn on the Cargo feature `sheets`"))
}

/// The number, from 1, of the gem with this name. It fails with a cause and a remedy.
fn gem_number(gems: &[&str], name: &str) -> Result<u8, (String, String)> {
    match gems.iter().position(|&gem| gem == name) {
        Some(index) => Ok(index as u8 + 1),
        None => Err((
            format!("the level has no gem `{}`", excerpt(name)),
            suggestion(name, gems.iter().copied(), "its gems").unwrap_or_default(),
        )),
    }
}

#[cfg(test)]
mod feature_tests;
#[cfg(test)]
mod mechanics_tests;
#[cfg(test)]
mod tests;
