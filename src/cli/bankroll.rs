use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use super::arguments::{LevelChoice, SeedArguments, Threads, count};
use super::failure::{Exit, Failure, Outcome};
use super::input::{DEFAULT_RULES, load_rules};
use super::output::Console;
use super::progress::with_bar;
use crate::math::bankroll::{BankrollPlan, ruin_stats};
use crate::math::run::RunControl;
use crate::report::bankroll::{ruin_in_words, ruin_table};

#[derive(Args)]
#[command(
    after_help = "Example:\n  gemfall bankroll duobao --bankroll 10000 --stake 100 --rounds 500"
)]
pub(super) struct Bankroll {
    /// A rules file, or the name of a built-in game
    #[arg(default_value = DEFAULT_RULES)]
    rules: PathBuf,
    /// The money that each player starts with, in minor units such as cents
    #[arg(long, default_value = "10000", value_parser = count)]
    bankroll: u64,
    /// Each round's stake, in minor units
    #[arg(long, default_value = "100", value_parser = count)]
    stake: u64,
    /// How many rounds a player plays before leaving
    #[arg(long, value_name = "N", default_value = "500", value_parser = count)]
    rounds: u64,
    /// How many players to simulate, up to 200,000
    #[arg(long, value_name = "N", default_value = "5000", value_parser = count)]
    players: u64,
    /// The level's number or name, in a game without bricks [default: 1]
    #[arg(long, value_name = "L")]
    level: Option<LevelChoice>,
    #[command(flatten)]
    seeds: SeedArguments,
    #[command(flatten)]
    threads: Threads,
}

impl Bankroll {
    pub fn run(self, console: &mut Console) -> Outcome {
        let rules = load_rules(&self.rules)?;
        let Self { bankroll, stake, rounds, players, .. } = self;
        let level = LevelChoice::number(self.level.as_ref(), &rules)?;
        let plan = BankrollPlan { bankroll, stake, rounds, players, level };
        if bankroll < plan.cost(&rules) {
            return Err(Failure::usage(format!(
                "the bankroll does not cover one round, which costs {}; give it and the stake in minor units",
                plan.cost(&rules)
            )));
        }
        if players > 200_000 || rounds > 1_000_000_000 {
            return Err(Failure::usage(
                "that is too many; ask for at most 200,000 players and 10^9 rounds",
            ));
        }
        if level.is_some() && rules.total_bricks().is_some() {
            return Err(Failure::usage("in this game drills decide the level; leave --level out"));
        }
        self.threads.start()?;
        let control = &RunControl::default();
        let stats = with_bar("playing", Some(players * rounds), control, || {
            ruin_stats(&rules, &self.seeds.seeds(), plan, control)
        })?;
        if console.json {
            console.json_line(&stats)?;
        } else {
            write!(
                console,
                "{}\n\n{}",
                ruin_in_words(&stats).replace(". ", ".\n"),
                ruin_table(&stats)
            )?;
        }
        super::reports::warn_of_skill(&rules, self.seeds.seeds().policy);
        Ok(Exit::Success)
    }
}
