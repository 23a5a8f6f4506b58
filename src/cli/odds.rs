use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::arguments::{SeedArguments, Threads, count, level_number, points};
use super::failure::{Exit, Failure, Outcome};
use super::input::{DEFAULT_RULES, chosen_levels, load_rules};
use super::output::Console;
use super::progress::{interruptible, with_bar};
use crate::math::rare::{Effort, level_odds};
use crate::report::format::{BOLD, styled};
use crate::report::odds::{cap_in_words, odds_table};

/// Estimate the odds of every prize and of the win cap, cascades included, however rare they are
#[derive(Args)]
#[command(after_help = "Example:\n  gemfall odds duobao --level 3 --precision 5%")]
pub(super) struct Odds {
    /// A rules file, or the name of a built-in game
    #[arg(default_value = DEFAULT_RULES)]
    rules: PathBuf,
    /// Only this level [default: every level]
    #[arg(long, value_name = "L", value_parser = level_number)]
    level: Option<u8>,
    /// Sample a gem until each of its prizes has a 95% interval within this share of its estimate [default: 7%]
    #[arg(long, value_name = "SHARE", value_parser = points)]
    precision: Option<f64>,
    /// Give up on a gem after the work of about this many plain rounds [default: 1G]
    #[arg(long, value_name = "N", value_parser = count)]
    max_rounds: Option<u64>,
    #[command(flatten)]
    seeds: SeedArguments,
    #[command(flatten)]
    threads: Threads,
}

impl Odds {
    pub fn run(self, console: &mut Console) -> Outcome {
        let rules = load_rules(&self.rules)?;
        super::input::require_no_moves(chosen_levels(&rules, self.level)?)?;
        let usual = Effort::USUAL;
        let effort = Effort {
            precision: self.precision.unwrap_or(usual.precision),
            most_rounds: self.max_rounds.unwrap_or(usual.most_rounds),
        };
        self.threads.start()?;
        let (seeds, watch, mut results) = (self.seeds.seeds(), interruptible(), Vec::new());
        for level in chosen_levels(&rules, self.level)? {
            let title = format!("{}, level {}", rules.name(), level.number());
            let odds =
                with_bar(&title, None, watch, || level_odds(&rules, level, &seeds, effort, watch));
            if watch.is_stopped() {
                return Err(Failure::interrupted());
            }
            if !console.json {
                writeln!(
                    console,
                    "{}: how many rounds for each prize, with 95% margins",
                    styled(BOLD, title)
                )?;
                writeln!(console, "{}{}\n", odds_table(level, &odds), cap_in_words(&rules, &odds))?;
                console.flush()?;
            }
            results.push(odds);
        }
        if console.json {
            console.json_line(&json!({"results": results}))?;
        }
        Ok(Exit::Success)
    }
}
