use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::arguments::{LevelChoice, SeedArguments, Threads, count, points};
use super::failure::{Exit, Failure, Outcome};
use super::input::{DEFAULT_RULES, chosen_levels, load_rules};
use super::output::Console;
use super::progress::{interruptible, with_bar};
use crate::game::rules::{Level, Rules};
use crate::math::rare::{Effort, LevelOdds, level_odds};
use crate::report::format::{BOLD, styled};
use crate::report::odds::{cap_in_words, frequency_table, odds_in_words, odds_table};
use crate::report::tune::level_label;

#[derive(Args)]
#[command(after_help = "Example:\n  gemfall odds duobao --level 3 --precision 5%")]
pub(super) struct Odds {
    /// A rules file, or the name of a built-in game
    #[arg(default_value = DEFAULT_RULES)]
    rules: PathBuf,
    /// Only the level with this number or name [default: every level]
    #[arg(long, value_name = "L")]
    level: Option<LevelChoice>,
    /// Sample a gem until each of its prizes has a 95% interval within this share of its estimate [default: 7%]
    #[arg(long, value_name = "SHARE", value_parser = points)]
    precision: Option<f64>,
    /// Give up on a gem, or on the cap, after the work of about this many plain rounds [default: 1G]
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
        let levels = chosen_levels(&rules, LevelChoice::number(self.level.as_ref(), &rules)?)?;
        super::input::require_no_moves(levels)?;
        let usual = Effort::USUAL;
        let effort = Effort {
            precision: self.precision.unwrap_or(usual.precision),
            most_rounds: self.max_rounds.unwrap_or(usual.most_rounds),
        };
        self.threads.start()?;
        let (seeds, control, mut results) = (self.seeds.seeds(), interruptible(), Vec::new());
        for level in levels {
            let title = format!("{}, {}", rules.name(), level_label(level));
            let odds = with_bar(&title, None, control, || {
                let sampled = level_odds(&rules, level, &seeds, effort, control);
                sampled.with_plain_run(&rules, level, &seeds, effort, control)
            });
            if control.is_stopped() {
                return Err(Failure::interrupted());
            }
            if !console.json {
                print_odds(console, &title, &rules, level, &odds)?;
            }
            results.push(odds);
        }
        if console.json {
            console.json_line(&json!({"results": results}))?;
        }
        Ok(Exit::Success)
    }
}

fn print_odds(
    console: &mut Console,
    title: &str,
    rules: &Rules,
    level: &Level,
    odds: &LevelOdds,
) -> Outcome<()> {
    let spin = if rules.feature_of(level).is_some() { " in their paid spin" } else { "" };
    writeln!(console, "{}", styled(BOLD, title))?;
    writeln!(
        console,
        "The rounds that have each prize{spin}, with 95% margins:\n{}",
        odds_table(level, odds)
    )?;
    let frequencies = frequency_table(level, odds);
    if !frequencies.rows.is_empty() {
        writeln!(
            console,
            "These prizes often come more than once in a round. Their mean number per round:\n{frequencies}"
        )?;
    }
    if let Some(trigger) = odds.triggering_feature {
        writeln!(console, "A round triggers the feature: {}.", odds_in_words(trigger))?;
    }
    writeln!(console, "{}\n", cap_in_words(rules, odds))?;
    Ok(console.flush()?)
}
