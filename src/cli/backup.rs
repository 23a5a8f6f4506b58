use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::failure::{Exit, Outcome};
use super::move_ledger::rows_bar;
use super::output::Console;
use super::output_file::OutputFile;
use super::output_kind::OutputKind;
use crate::input::text::counted;
use crate::service::ledger::{Ledger, Location};

#[derive(Args)]
#[command(after_help = "\
Example:
  gemfall backup --out monday.db

The copy is a SQLite ledger, whether the original is in SQLite or PostgreSQL. It can be read at
once, but it refuses play until `close-all` is run on it.")]
pub(super) struct Backup {
    /// The file to write, which must not exist yet
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Backup {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        let out = &self.out;
        let (file, bar) = (OutputFile::create(out, OutputKind::Backup)?, rows_bar()?);
        // SQLite would apply a log that was left beside the name to the new file.
        OutputKind::Backup.require_room(Path::new(&format!("{}-wal", out.display())), None)?;
        let copied = file
            .finish_by(|draft| Ok(Ledger::open(location)?.back_up(draft, |rows| bar.inc(rows))?));
        bar.finish_and_clear();
        let copied = copied?;
        if console.json {
            console.json_line(&copied)?;
        } else {
            let (sessions, rounds) =
                (counted(copied.sessions, "session"), counted(copied.rounds, "round"));
            writeln!(
                console,
                "Wrote {sessions} with {rounds} to {}. Guard it as you do the ledger.",
                out.display()
            )?;
        }
        Ok(Exit::Success)
    }
}
