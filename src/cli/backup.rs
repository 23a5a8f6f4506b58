use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::failure::{Exit, Failure, Outcome};
use super::move_ledger::rows_bar;
use super::output::{Console, cannot_write};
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
        let (out, unwritable) = (&self.out, |error| cannot_write(&self.out, &error));
        // SQLite would apply a log that was left beside the name to the new file.
        let log = PathBuf::from(format!("{}-wal", out.display()));
        if let Some(taken) = [out, &log].into_iter().find(|path| path.symlink_metadata().is_ok()) {
            let taken = taken.display();
            return Err(Failure::usage(format!(
                "{taken} exists already; give each backup a new name"
            )));
        }
        let folder =
            out.parent().filter(|folder| folder != &Path::new("")).unwrap_or(Path::new("."));
        let mut builder = tempfile::Builder::new();
        let draft =
            builder.prefix(".gemfall-").tempfile_in(folder).map_err(unwritable)?.into_temp_path();

        let bar = rows_bar()?;
        let copied = Ledger::open(location)?.back_up(&draft, |rows| bar.inc(rows));
        bar.finish_and_clear();
        let copied = copied?;
        draft.persist_noclobber(out).map_err(|error| unwritable(error.error))?;
        #[cfg(unix)]
        std::fs::File::open(folder).and_then(|folder| folder.sync_all()).map_err(unwritable)?;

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
