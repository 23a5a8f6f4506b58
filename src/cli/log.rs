use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use super::failure::{Exit, Outcome};
use super::output::Console;
use super::output_file::OutputFile;
use super::output_kind::OutputKind;
use crate::input::text::counted;
use crate::service::ledger::{Ledger, Location, SessionId};

#[derive(Args)]
#[command(after_help = "Example:\n  gemfall log SESSION --out so-far.gfr")]
pub(super) struct Log {
    /// The session, as `commit` printed it
    session: SessionId,
    /// The file to write
    #[arg(long, value_name = "LOG")]
    out: PathBuf,
}

impl Log {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        let mut file = OutputFile::create(&self.out, OutputKind::SessionLog(self.session))?;
        let mut ledger = Ledger::open(location)?;
        let stored = ledger.session(&self.session)?;
        ledger.write_log(&stored, &mut file)?;
        file.finish()?;
        if console.json {
            console.json_line(&stored.view())?;
        } else {
            let state = if stored.closed_by.is_some() { "revealed" } else { "not revealed yet" };
            writeln!(
                console,
                "Wrote {}: {}, {state}.",
                self.out.display(),
                counted(stored.session.rounds(), "round")
            )?;
        }
        Ok(Exit::Success)
    }
}
