use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::arguments::{Threads, level_number};
use super::failure::{Exit, Outcome};
use super::input::{DEFAULT_RULES, chosen_levels, load_rules};
use super::output::Console;
use crate::math::exact::IndependentBoard;
use crate::report::exact::exact_table;
use crate::report::format::{BOLD, styled};

/// Compute the odds of the first drop, which is the first board without drills, with no sampling
#[derive(Args)]
#[command(after_help = "Example:\n  gemfall exact duobao --level 2")]
pub(super) struct Exact {
    /// A rules file, or the name of a built-in game
    #[arg(default_value = DEFAULT_RULES)]
    rules: PathBuf,
    /// Only this level [default: every level]
    #[arg(long, value_name = "L", value_parser = level_number)]
    level: Option<u8>,
    #[command(flatten)]
    threads: Threads,
}

impl Exact {
    pub fn run(self, console: &mut Console) -> Outcome {
        let rules = load_rules(&self.rules)?;
        let levels = chosen_levels(&rules, self.level)?;
        let boards = levels
            .iter()
            .map(|level| IndependentBoard::new(&rules, level))
            .collect::<Result<Vec<_>, _>>()?;
        self.threads.start()?;
        let drops = boards.iter().map(IndependentBoard::first_drop);
        if console.json {
            console.json_line(&json!({"results": drops.collect::<Vec<_>>()}))?;
            return Ok(Exit::Success);
        }
        for (level, drop) in levels.iter().zip(drops) {
            let exactly = |fraction: Option<f64>| {
                fraction.map_or("unknown".into(), |fraction| format!("{:.6}%", 100.0 * fraction))
            };
            let title = styled(BOLD, format!("{}, level {}", rules.name(), level.number()));
            writeln!(
                console,
                "{title}, first drop: RTP {}, hit probability {}",
                exactly(drop.rtp),
                exactly(drop.hit_probability)
            )?;
            drop.notes.iter().try_for_each(|note| writeln!(console, "note: {note}"))?;
            writeln!(console, "{}", exact_table(level, &drop))?;
            console.flush()?;
        }
        Ok(Exit::Success)
    }
}
