use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::failure::{Exit, Outcome};
use super::input::{DEFAULT_RULES, in_file, load_editable_rules, load_rules};
use super::output::{Console, note};
use super::output_file::OutputFile;
use super::output_kind::OutputKind;
use crate::authoring::import::workbook;
use crate::math::lint;
use crate::report::format::warning;
use crate::report::game::write_game;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  gemfall check mine.toml\n  gemfall check duobao --canonical | sha256sum"
)]
pub(super) struct Check {
    /// A rules file in TOML or canonical JSON, or the name of a built-in game
    #[arg(default_value = DEFAULT_RULES)]
    rules: PathBuf,
    /// Print the canonical form: the exact bytes whose SHA-256 is the rules hash
    #[arg(long)]
    canonical: bool,
    /// Also write the pays, weights, strips and paylines as a workbook, for `gemfall import --workbook`
    #[arg(long, value_name = "FILE")]
    xlsx: Option<PathBuf>,
}

impl Check {
    pub fn run(self, console: &mut Console) -> Outcome {
        let rules = match &self.xlsx {
            None => load_rules(&self.rules)?,
            Some(path) => {
                let (rules, file) = load_editable_rules(&self.rules)?;
                let bytes = workbook::write(&rules, &file).map_err(|error| in_file(path, error))?;
                OutputFile::create(path, OutputKind::Workbook)?.finish_with(bytes)?;
                note(format!("Wrote {}.", path.display()));
                rules
            }
        };
        if self.canonical {
            console.write_all(rules.canonical().as_bytes())?;
        } else if console.json {
            console.json_line(&json!({
                "name": rules.name(),
                "rules_hash": rules.hash(),
                "levels": rules.levels().len(),
                "modes": rules.levels().iter().map(|level| json!({
                    "level": level.number(),
                    "name": level.name(),
                    "cost": level.cost(),
                    "feature": rules.feature_of(level).and_then(|feature| feature.name()),
                })).collect::<Vec<_>>(),
                "stake_step": rules.stake_step(),
                "warnings": lint::warnings(&rules),
            }))?;
        } else {
            write_game(console, &rules)?;
            for text in lint::warnings(&rules) {
                writeln!(console, "\n{}", warning(text))?;
            }
        }
        Ok(Exit::Success)
    }
}
