use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use super::failure::{Exit, Outcome};
use super::output::Console;
use super::output_file::OutputFile;
use super::output_kind::OutputKind;
use super::play::{ledger_flag, verify_command};
use crate::input::text::thousands;
use crate::proof::receipt::Closer;
use crate::report::round::played_line;
use crate::service::ledger::{Ledger, Location, RevealedView, SessionId};

#[derive(Args)]
#[command(after_help = "Example:\n  gemfall reveal SESSION --out session.gfr")]
pub(super) struct Reveal {
    /// The session, as `commit` printed it
    session: SessionId,
    /// Write the session's log to this file
    #[arg(long, value_name = "LOG")]
    out: Option<PathBuf>,
    /// Record that the player asked for the reveal. Otherwise the operator closed the session
    #[arg(long)]
    by_player: bool,
}

impl Reveal {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        let file = self
            .out
            .as_deref()
            .map(|path| OutputFile::create(path, OutputKind::SessionLog(self.session)))
            .transpose()?;
        let mut ledger = Ledger::open(location)?;
        let closer = if self.by_player { Closer::Player } else { Closer::Operator };
        let (stored, finished) = ledger.write(|ledger| {
            let mut stored = ledger.session(&self.session)?;
            ledger.reveal(&mut stored, closer).map(|finished| (stored, finished))
        })?;
        if let Some(mut file) = file {
            ledger.write_log(&stored, &mut file)?;
            file.finish()?;
        }

        if let Some(issued) = &finished {
            console.tell(format!(
                "The open round was finished first: {}",
                played_line(stored.session.rules(), &issued.played)
            ))?;
        }
        if console.json {
            console.json_line(&RevealedView::new(&stored, finished.as_ref()))?;
        } else {
            writeln!(console, "server seed  {}", stored.session.server_seed.expose())?;
            writeln!(console, "rounds       {}\n", thousands(stored.session.rounds()))?;
        }
        let (log, fetch) = match &self.out {
            Some(path) => (path.to_string_lossy().into(), String::new()),
            None => (
                format!("{}.gfr", stored.id),
                format!("  gemfall log {0} --out {0}.gfr{1}\n", stored.id, ledger_flag(location)),
            ),
        };
        console.tell(format!(
            "Verify it, with the values that you kept before playing:\n{fetch}  {}",
            verify_command(&stored, &log)
        ))?;
        Ok(Exit::Success)
    }
}
