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
        let mut ledger = Ledger::open(location)?;
        let closed = ledger.close_all()?;
        let api_keys = ledger.api_keys()?;
        if console.json {
            console.json_line(&json!({"closed": closed, "api_keys": api_keys}))?;
        } else {
            writeln!(
                console,
                "Closed {}. Players can carry their progress over to new ones.",
                counted(closed, "session")
            )?;
            match api_keys.iter().map(|key| &*key.name).collect::<Vec<_>>().join(", ") {
                names if names.is_empty() => writeln!(
                    console,
                    "No API key works. Make one with `gemfall keys --new-api-key --name NAME`."
                )?,
                names => writeln!(console, "These API keys still work: {names}.")?,
            }
        }
        Ok(Exit::Success)
    }
}
