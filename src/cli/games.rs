use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;
use serde_json::json;

use super::failure::{Exit, Failure, Outcome};
use super::output::{Console, OutputFile};
use crate::game::rules::{BUILT_INS, built_in};

/// List the built-in games, or write one out as a starting point
#[derive(Args)]
#[command(after_help = "Examples:\n  gemfall games\n  gemfall games wilds --out mine.toml")]
pub(super) struct Games {
    /// The game whose rules file to print
    #[arg(value_parser = PossibleValuesParser::new(BUILT_INS.iter().map(|game| game.name)))]
    name: Option<String>,
    /// Write the rules to this new file
    #[arg(long, value_name = "FILE", requires = "name")]
    out: Option<PathBuf>,
}

impl Games {
    pub fn run(self, console: &mut Console) -> Outcome {
        match (self.name.as_deref().and_then(built_in), self.out) {
            (Some(_), Some(path)) if path.is_file() => {
                return Err(Failure::usage(format!(
                    "{} exists, and may hold your edits; choose another name",
                    path.display()
                )));
            }
            (Some(game), Some(path)) => {
                OutputFile::create(&path, &[])?.finish_with(game.text)?;
                console.tell(format!(
                    "Wrote {}. Edit it, then run `gemfall check` on it.",
                    path.display()
                ))?;
            }
            (Some(game), None) if console.json => {
                console.json_line(&json!({"name": game.name, "toml": game.text}))?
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
                        writeln!(console, "{:<8} {}", game.name, game.shows)?;
                    }
                }
            }
        }
        Ok(Exit::Success)
    }
}
