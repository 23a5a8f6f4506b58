use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::PossibleValuesParser;
use serde_json::json;

use super::failure::{Exit, Outcome};
use super::output::Console;
use super::output_file::OutputFile;
use super::output_kind::OutputKind;
use crate::authoring::{BUILT_INS, BuiltIn, built_in};

#[derive(Args)]
#[command(after_help = "Examples:\n  gemfall games\n  gemfall games wilds --out mine.toml")]
pub(super) struct Games {
    /// The game whose rules file to print
    #[arg(value_parser = PossibleValuesParser::new(BUILT_INS.iter().map(|game| game.name)))]
    name: Option<String>,
    /// Write the rules to this file, and any sheets of strips beside it
    #[arg(long, value_name = "FILE", requires = "name")]
    out: Option<PathBuf>,
}

impl Games {
    pub fn run(self, console: &mut Console) -> Outcome {
        match (self.name.as_deref().and_then(built_in), self.out) {
            (Some(game), Some(path)) => write_out(console, game, &path)?,
            (Some(game), None) if console.json => {
                let sheets: BTreeMap<_, _> = game.sheets.iter().copied().collect();
                console
                    .json_line(&json!({"name": game.name, "toml": game.text, "sheets": sheets}))?
            }
            // What is printed must stand alone, so any strips are written into it.
            (Some(game), None) if !game.sheets.is_empty() => {
                console.write_all(game.rules()?.to_toml().as_bytes())?
            }
            (Some(game), None) => console.write_all(game.text.as_bytes())?,
            (None, _) => {
                for game in BUILT_INS {
                    if console.json {
                        let hash = game.rules()?.hash();
                        console.json_line(
                            &json!({"name": game.name, "description": game.shows, "rules_hash": hash}),
                        )?;
                    } else {
                        writeln!(console, "{:<9} {}", game.name, game.shows)?;
                    }
                }
            }
        }
        Ok(Exit::Success)
    }
}

/// Writes the rules file, and beside it the sheets that it names.
fn write_out(console: &mut Console, game: &BuiltIn, path: &Path) -> Outcome<()> {
    let sheets = game.sheets.iter().map(|&(name, text)| (path.with_file_name(name), text));
    let files: Vec<_> = [(path.to_owned(), game.text)].into_iter().chain(sheets).collect();
    // No file is written unless all can be.
    let outputs = files.iter().map(|(path, _)| OutputFile::create(path, OutputKind::BuiltIn));
    for (output, (_, text)) in outputs.collect::<Outcome<Vec<_>>>()?.into_iter().zip(&files) {
        output.finish_with(text)?;
    }
    let names: Vec<_> = files.iter().map(|(path, _)| path.display().to_string()).collect();
    let (names, path) = (names.join(", "), path.display());
    Ok(console.tell(format!("Wrote {names}. After your edits, run `gemfall check {path}`."))?)
}
