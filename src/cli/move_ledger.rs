use std::io::Write;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use super::failure::{Exit, Failure, Outcome};
use super::output::Console;
use crate::input::text::counted;
use crate::service::ledger::{Location, move_ledger};

#[derive(Args)]
#[command(after_help = "\
Example:
  gemfall move-ledger --ledger gemfall.db --into postgres://gemfall@db.example.com/games

The SQLite file then refuses writes. If the move is interrupted, run it again. Set PGPASSWORD to
keep the password off the command line.")]
pub(super) struct MoveLedger {
    /// The database, as postgres://USER:PASSWORD@HOST:PORT/DATABASE
    #[arg(long, value_name = "ADDRESS")]
    into: Location,
}

impl MoveLedger {
    pub fn run(self, console: &mut Console, from: &Location) -> Outcome {
        let Location::Postgres(to) = &self.into else {
            return Err(Failure::usage(
                "--into is not a PostgreSQL address; start it with postgres://",
            ));
        };
        let bar = rows_bar()?;
        let moved = move_ledger(from, to, |rows| bar.inc(rows));
        bar.finish_and_clear();
        let moved = moved?;
        if console.json {
            console.json_line(&moved)?;
        } else {
            let (sessions, rounds) =
                (counted(moved.sessions, "session"), counted(moved.rounds, "round"));
            writeln!(
                console,
                "Moved {sessions} with {rounds} to {to}. Keys and tokens still work."
            )?;
            writeln!(
                console,
                "{from} still holds the live seeds: guard it as a backup, or delete it."
            )?;
        }
        Ok(Exit::Success)
    }
}

pub(super) fn rows_bar() -> Outcome<ProgressBar> {
    let style = ProgressStyle::with_template("copied {human_pos} rows in {elapsed}")?;
    Ok(ProgressBar::no_length().with_style(style))
}
