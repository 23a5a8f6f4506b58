use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use clap::Args;
use serde_json::json;

use super::arguments::{SeedArguments, count, level_number};
use super::failure::{Exit, Failure, Outcome};
use super::input::{DEFAULT_RULES, load_rules, sole_level};
use super::output::{Console, OutputFolder, cannot_write};
use super::progress::{interruptible, with_bar};
use crate::game::fair::Nonce;
use crate::game::round::Resolver;
use crate::input::text::counted;
use crate::math::estimate::{Estimate, STAKE};
use crate::math::run::{Seeds, Watch, run};
use crate::report::books::{BOOKS_FILE, INDEX_FILE, TABLE_FILE, index, unfit_pay, write_book};
use crate::report::format::{percent, percent_within};

/// Write a level's rounds as books in Stake Engine's publish format
#[derive(Args)]
#[command(after_help = "Example:\n  gemfall export wilds --rounds 1M --out publish")]
pub(super) struct Export {
    /// A rules file, or the name of a built-in game
    #[arg(default_value = DEFAULT_RULES)]
    rules: PathBuf,
    /// The level, if the game has several
    #[arg(long, value_name = "L", value_parser = level_number)]
    level: Option<u8>,
    /// How many books to write. Book n is the round with nonce n − 1
    #[arg(long, value_name = "N", default_value = "1M", value_parser = count)]
    rounds: u64,
    #[command(flatten)]
    seeds: SeedArguments,
    /// The folder to write. An earlier export there is replaced whole
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
}

impl Export {
    pub fn run(self, console: &mut Console) -> Outcome {
        let rules = load_rules(&self.rules)?;
        let level = sole_level(&rules, self.level)?;
        super::input::require_no_moves(std::slice::from_ref(level))?;
        if let Some(pay) = unfit_pay(&rules, level) {
            return Err(Failure::usage(format!(
                "the level can pay {pay}, and the format holds only tenths of the stake; round the pays"
            )));
        }
        let nonces = Nonce::FIRST.run_of(self.rounds)?;
        let folder = OutputFolder::create(&self.out, |name| {
            [INDEX_FILE, BOOKS_FILE, TABLE_FILE].contains(&name)
        })?;
        let (resolver, watch) = (self.seeds.seeds().resolver(&rules, level), interruptible());
        let written = with_bar("exporting", Some(self.rounds), watch, || {
            write_files(folder.draft(), &resolver, nonces, watch)
        });
        let total_pay = written.map_err(|error| cannot_write(&self.out, &error))?;

        let job = Seeds::named("export").job(
            &rules,
            level,
            self.rounds.saturating_mul(100).min(200_000_000).max(self.rounds),
        );
        let tally = with_bar("measuring the game", Some(job.nonces.end), watch, || {
            run(&[job], watch).remove(0)
        });
        if watch.is_stopped() {
            return Err(Failure::interrupted());
        }
        folder.finish()?;

        let game =
            Estimate::tighter_rtp(&rules, level, &tally).unwrap_or_else(|| Estimate::rtp(&tally));
        let books_rtp = total_pay as f64 / self.rounds as f64 / STAKE;
        if console.json {
            console.json_line(&json!({
                "books": self.rounds,
                "books_rtp": books_rtp,
                "game_rtp": game.value,
                "game_rtp_ci95": game.ci95(),
                "rules_hash": rules.hash(),
            }))?;
        }
        let journey = if rules.total_bricks().is_some() {
            " Bricks and any bonus are left out too."
        } else {
            ""
        };
        console.tell(format!(
            "Wrote {} to {}.\nThey return {}, which is {:+.2} points from the level's {}.\n\
             Stake Engine picks stored books by weight, so gemfall's proof of each round does not carry over.{journey}",
            counted(self.rounds, "book"),
            self.out.display(),
            percent(books_rtp),
            100.0 * (books_rtp - game.value),
            percent_within(game.value, game.margin()),
        ))?;
        Ok(Exit::Success)
    }
}

/// Gives the sum of the books' pays.
fn write_files(
    folder: &Path,
    resolver: &Resolver<'_>,
    nonces: impl Iterator<Item = Nonce>,
    watch: &Watch,
) -> io::Result<u128> {
    fs::write(folder.join(INDEX_FILE), index())?;
    let mut books = BufWriter::with_capacity(
        1 << 16,
        zstd::Encoder::new(File::create(folder.join(BOOKS_FILE))?, 3)?,
    );
    let mut table = BufWriter::new(File::create(folder.join(TABLE_FILE))?);
    let mut total_pay = 0;
    for nonce in nonces.take_while(|_| !watch.is_stopped()) {
        let round = resolver.round(nonce);
        write_book(
            &mut books,
            &mut table,
            resolver.rules,
            resolver.level,
            nonce.get() + 1,
            &round,
        )?;
        total_pay += u128::from(round.pay.0);
        watch.rounds_played.fetch_add(1, Ordering::Relaxed);
    }
    books.flush()?;
    books.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?.sync_all()?;
    table.into_inner()?.sync_all()?;
    Ok(total_pay)
}
