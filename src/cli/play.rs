use std::io::Write;

use clap::Args;
use rayon::prelude::*;

use super::arguments::{LevelChoice, count, minor_units, nonce};
use super::failure::{Exit, Failure, Outcome};
use super::output::Console;
use crate::game::fair::{ClientSeed, Link, Nonce};
use crate::game::session::{Bet, Request};
use crate::report::format::{shell_path, shell_word};
use crate::report::round::{played_line, write_cascade};
use crate::service::ledger::{Issued, Ledger, Location, SessionId, Stored};

#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall play SESSION --client-seed 'my lucky words'
  gemfall play SESSION --rounds 100 --stake 50 --json >> receipts.jsonl
  gemfall play SESSION --link HEX")]
pub(super) struct Play {
    /// The session, as `commit` printed it
    session: SessionId,
    /// Any text of the player's choice. Give it with the first round; it then holds for the whole session
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    client_seed: Option<ClientSeed>,
    /// In a blind session, the link of the player's chain for this round. With --rounds, give the last round's link
    #[arg(long, value_name = "HEX")]
    link: Option<Link>,
    /// Each round's stake, in minor units such as cents
    #[arg(long, default_value = "100", value_parser = minor_units)]
    stake: u64,
    /// How many rounds to play
    #[arg(long, value_name = "N", default_value = "1", value_parser = count)]
    rounds: u64,
    /// The level's number or name, such as an ante or a feature buy, in a game without bricks [default: 1]
    #[arg(long, value_name = "L")]
    level: Option<LevelChoice>,
    /// The first round's nonce. A nonce that was already played returns its stored round, so a retry is safe
    #[arg(long, value_name = "N", value_parser = nonce)]
    nonce: Option<Nonce>,
}

impl Play {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        /// The first transaction stores this many rounds, which show how large the game's rounds are.
        const FIRST_BATCH_ROUNDS: u64 = 256;
        /// Later ones store about this much, to wait for the disk less often and yet hold little.
        const BATCH_BYTES: u64 = 24 << 10;
        let mut ledger = Ledger::open(location)?;
        let level = LevelChoice::number(
            self.level.as_ref(),
            ledger.session(&self.session)?.session.rules(),
        )?;
        let bet = Bet {
            stake: self.stake,
            client_seed: self.client_seed.clone(),
            level,
            link: self.link,
        };
        // One link stands for all the rounds, so they are played together or not at all.
        let mut batch_rounds = if self.link.is_some() { self.rounds } else { FIRST_BATCH_ROUNDS };
        let mut done = 0;
        let stored = loop {
            let nonce = self.nonce.map(|first| first.plus(done)).transpose()?;
            let request =
                Request { bet: bet.clone(), nonce, rounds: batch_rounds.min(self.rounds - done) };
            let batch = ledger.write(|ledger| {
                let mut stored = ledger.session(&self.session)?;
                ledger.play(&mut stored, &request).map(|issued| (stored, issued))
            });
            let (stored, issued) = batch.map_err(|error| match done {
                0 => Failure::from(error),
                _ => Failure::usage(format!("stopped after the {done} rounds above: {error}")),
            })?;
            self.print(console, &stored, &issued)?;
            done += request.rounds;
            if let Some(open) =
                stored.session.open_round().filter(|_| (issued.len() as u64) < request.rounds)
            {
                super::swap::print_open(console, &stored, &open, 0)?;
                console.tell(format!(
                    "The round awaits your moves:\n  gemfall swap {}{}",
                    stored.id,
                    ledger_flag(location)
                ))?;
                break stored;
            }
            if done == self.rounds || (issued.len() as u64) < request.rounds {
                break stored;
            }
            let bytes: u64 = issued.iter().map(|round| round.packed.len() as u64).sum();
            batch_rounds = (request.rounds * BATCH_BYTES).div_ceil(bytes);
        };
        let log = format!("{}.gfr", stored.id);
        console.tell(format!(
            "Keep this. After `gemfall reveal {} --out {log}{}`, it proves the rounds fair:\n  {}",
            stored.id,
            ledger_flag(location),
            verify_command(&stored, &log)
        ))?;
        Ok(Exit::Success)
    }

    fn print(&self, console: &mut Console, stored: &Stored, issued: &[Issued]) -> Outcome<()> {
        let rules = stored.session.rules();
        if console.json {
            let signed: Vec<_> =
                issued.par_iter().map(|round| round.receipted(&stored.key)).collect();
            signed.iter().try_for_each(|round| console.json_line(round))?;
        } else {
            for Issued { played, .. } in issued {
                match self.rounds {
                    1 => write_cascade(console, rules, &played.round, &played_line(rules, played))?,
                    _ => writeln!(console, "{}", played_line(rules, played))?,
                }
            }
        }
        Ok(console.flush()?)
    }
}

/// The command that holds a session's log to the three copies.
pub(super) fn verify_command(stored: &Stored, log: &str) -> String {
    let client_seed = stored.session.client_seed.as_ref();
    format!(
        "gemfall verify {} --commitment {} --rules {}{}{}",
        shell_path(log),
        stored.commitment(),
        stored.session.rules().hash(),
        client_seed
            .map(|seed| format!(" --client-seed {}", shell_word(seed.as_str())))
            .unwrap_or_default(),
        if stored.session.is_blind() { " --blind" } else { "" }
    )
}

/// What a suggested command needs to find the ledger that this one was given.
pub(super) fn ledger_flag(location: &Location) -> String {
    let usual = Location::from(std::env::var_os("GEMFALL_LEDGER").unwrap_or_default());
    match location {
        _ if *location == usual => String::new(),
        Location::File(path) => format!(" --ledger {}", shell_path(&path.to_string_lossy())),
        // Without its password and options, the address would not work.
        Location::Postgres(_) => " --ledger ADDRESS".into(),
    }
}
