use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use serde::Serialize;

use super::arguments::{SeedArguments, Threads, count, nonce};
use super::failure::{Exit, Outcome};
use super::input::{DEFAULT_RULES, chosen_levels, load_rules};
use super::output::{Console, note};
use super::progress::{interruptible, with_bar};
use crate::fair::{ClientSeed, Nonce};
use crate::kernel::{Engine, Player};
use crate::report::format::warning;
use crate::report::simulation::{warnings, write_simulation};
use crate::simulate::{self, Job};
use crate::stats::study::{Figures, GameTallies, Study};
use crate::text::counted;

/// Play the very rounds that sessions would, by the million, and report what they pay
#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall simulate
  gemfall simulate before.toml after.toml --level 3 --rounds 100M

Ctrl-C prints the result of the rounds played so far.")]
pub(super) struct Simulate {
    /// Rules files or names of built-in games, shown side by side
    #[arg(default_value = DEFAULT_RULES)]
    rules: Vec<PathBuf>,
    /// Play only this level
    #[arg(long, value_name = "L")]
    level: Option<u8>,
    /// How many rounds to play on each level
    #[arg(long, value_name = "N", default_value = "20M", value_parser = count)]
    rounds: u64,
    #[command(flatten)]
    seeds: SeedArguments,
    /// The first round's nonce
    #[arg(long, value_name = "N", default_value = "0", value_parser = nonce)]
    nonce: Nonce,
    #[command(flatten)]
    threads: Threads,
    /// auto, reference, or an instruction set: avx512, avx2, sse4, sse2, neon. All give the same result
    #[arg(long, default_value = "auto")]
    engine: Engine,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    figures: &'a Figures,
    server_seed: &'a str,
    client_seed: &'a ClientSeed,
    nonce: u64,
    engine: &'a str,
    interrupted: bool,
    warnings: Vec<String>,
}

impl Simulate {
    pub fn run(self, console: &mut Console) -> Outcome {
        let games =
            self.rules.iter().map(|source| load_rules(source)).collect::<Outcome<Vec<_>>>()?;
        let (seeds, nonces) = (self.seeds.seeds(), simulate::nonces(self.nonce, self.rounds)?);
        let threads = self.threads.start()?;
        let mut jobs = Vec::new();
        for rules in &games {
            for level in chosen_levels(rules, self.level)? {
                jobs.push(Job {
                    player: Player::new(seeds.resolver(rules, level), self.engine),
                    nonces: nonces.clone(),
                });
            }
        }
        let mut engines: Vec<_> = jobs.iter().map(|job| job.player.engine().name()).collect();
        engines.sort_unstable();
        engines.dedup();
        let engine = engines.join(" and ");

        let (watch, start) = (interruptible(), Instant::now());
        let total = self.rounds.saturating_mul(jobs.len() as u64);
        let mut tallies =
            with_bar("simulating", Some(total), watch, || simulate::run(&jobs, watch)).into_iter();
        let seconds = start.elapsed().as_secs_f64();
        let mut study = Study { seeds, first_nonce: self.nonce.get(), games: Vec::new() };
        for (source, rules) in self.rules.iter().zip(&games) {
            let tallies = chosen_levels(rules, self.level)?
                .iter()
                .map(|level| level.number())
                .zip(&mut tallies)
                .collect();
            study.games.push(GameTallies {
                source: source.to_string_lossy().into(),
                rules: rules.clone(),
                tallies,
            });
        }

        let figures = study.figures();
        let played: u64 = figures.results.iter().map(|level| level.rounds).sum();
        let interrupted = played < total;
        if console.json {
            console.json_line(&Json {
                figures: &figures,
                server_seed: study.seeds.server.expose(),
                client_seed: &study.seeds.client,
                nonce: study.first_nonce,
                engine: &engine,
                interrupted,
                warnings: warnings(&study, &figures),
            })?;
        } else {
            writeln!(
                console,
                "{} in {seconds:.2} s on {}, engine {engine}",
                counted(played, "round"),
                counted(threads as u64, "thread")
            )?;
            write_simulation(console, &study, &figures)?;
        }
        console.flush()?;
        if interrupted {
            note(warning("interrupted; the figures are exact for the rounds that they name"));
        }
        Ok(if interrupted { Exit::Interrupted } else { Exit::Success })
    }
}
