use std::io::Write;

use clap::Args;
use serde_json::json;

use super::failure::{Exit, Outcome};
use super::output::{Console, note};
use crate::input::limits::MAX_NAME_BYTES;
use crate::service::ledger::{Ledger, Location, Scope};

#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall keys
  gemfall keys --new-api-key --name wallet-2 --scope play,read
  gemfall keys --revoke-api-key wallet-1

Running servers follow a change of API keys within a second.")]
pub(super) struct Keys {
    /// Sign new sessions with a new key. Older sessions keep theirs, and their logs still verify
    #[arg(long)]
    new_signing_key: bool,
    /// Make an API key, and print it. It replaces any key of the same name
    #[arg(long, requires = "name")]
    new_api_key: bool,
    /// The new API key's name
    #[arg(long, value_parser = name, requires = "new_api_key")]
    name: Option<String>,
    /// What the new API key may do [default: what the key that it replaces could, or else all]
    #[arg(long, value_delimiter = ',', requires = "new_api_key")]
    scope: Vec<Scope>,
    /// Delete the API key of this name
    #[arg(long, value_name = "NAME", value_parser = name)]
    revoke_api_key: Option<String>,
}

fn name(text: &str) -> Result<String, &'static str> {
    let is_name = (1..=MAX_NAME_BYTES).contains(&text.len()) && !text.contains(char::is_control);
    is_name.then(|| text.into()).ok_or("write 1 to 64 bytes of text on one line")
}

impl Keys {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        let mut ledger = Ledger::open(location)?;
        let mut api_key = None;
        let changes = self.new_signing_key || self.new_api_key || self.revoke_api_key.is_some();
        if changes || ledger.public_keys()?.is_empty() {
            api_key = ledger.write(|ledger| {
                if self.new_signing_key { ledger.add_key() } else { ledger.current_key() }?;
                self.revoke_api_key.iter().try_for_each(|name| ledger.revoke_api_key(name))?;
                self.name.as_ref().map(|name| ledger.new_api_key(name, &self.scope)).transpose()
            })?;
        }
        let (keys, api_keys) = (ledger.public_keys()?, ledger.api_keys()?);
        if console.json {
            console.json_line(&json!({"keys": keys, "api_key": api_key, "api_keys": api_keys}))?;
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
        // Standard output has only the public keys, which scripts read.
        console.flush()?;
        for key in api_keys {
            note(format!(
                "The API key named {} has the scopes {}.",
                key.name,
                Scope::list(&key.scopes)
            ));
        }
        api_key
            .iter()
            .try_for_each(|key| writeln!(console, "API key, shown only this once: {key}"))?;
        Ok(Exit::Success)
    }
}
