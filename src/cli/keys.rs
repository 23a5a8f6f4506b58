use std::io::Write;

use clap::Args;
use serde_json::json;

use super::failure::{Exit, Outcome};
use super::output::Console;
use crate::service::ledger::{Ledger, Location};

/// List the public signing keys, change the signing key, or replace the API key
#[derive(Args)]
#[command(after_help = "Examples:\n  gemfall keys\n  gemfall keys --new-api-key")]
pub(super) struct Keys {
    /// Sign new sessions with a new key. Older sessions keep theirs, and their logs still verify
    #[arg(long)]
    new_signing_key: bool,
    /// Replace the API key, and print the new one. Running servers follow within a second
    #[arg(long)]
    new_api_key: bool,
}

impl Keys {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        let mut ledger = Ledger::open(location)?;
        let mut api_key = None;
        if self.new_signing_key || self.new_api_key || ledger.public_keys()?.is_empty() {
            api_key = ledger.write(|ledger| {
                if self.new_signing_key { ledger.add_key() } else { ledger.current_key() }?;
                self.new_api_key.then(|| ledger.new_api_key()).transpose()
            })?;
        }
        let keys = ledger.public_keys()?;
        if console.json {
            console.json_line(&json!({"keys": keys, "api_key": api_key}))?;
            return Ok(Exit::Success);
        }
        for (index, key) in keys.iter().enumerate() {
            let since = jiff::Timestamp::from_second(key.created_at as i64)?;
            writeln!(
                console,
                "{}  since {since}{}",
                key.public_key,
                if index + 1 == keys.len() { ", current" } else { "" }
            )?;
        }
        api_key
            .iter()
            .try_for_each(|key| writeln!(console, "API key, shown only this once: {key}"))?;
        Ok(Exit::Success)
    }
}
