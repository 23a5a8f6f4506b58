use std::io::Write;

use clap::Args;
use serde_json::json;

use super::failure::{Exit, Outcome};
use super::output::Console;
use crate::input::text::counted;
use crate::service::ledger::{Ledger, Location};

#[derive(Args)]
#[command(after_help = "Example:\n  gemfall close-all --yes")]
pub(super) struct CloseAll {
    /// Confirm that every player's session is to end
    #[arg(long, required = true)]
    yes: bool,
}

impl CloseAll {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        let closed = Ledger::open(location)?.close_all()?;
        if console.json {
            console.json_line(&json!({"closed": closed}))?;
        } else {
            writeln!(
                console,
                "Closed {}. Players can carry their progress over to new ones.",
                counted(closed, "session")
            )?;
        }
        Ok(Exit::Success)
    }
}
