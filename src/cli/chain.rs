use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::arguments::{count, nonce};
use super::failure::{Exit, Failure, Outcome};
use super::input::read_text_file;
use super::output::{Console, note};
use super::output_file::OutputFile;
use super::output_kind::OutputKind;
use crate::game::fair::{Link, Nonce};
use crate::input::limits::MAX_CHAIN_ROUNDS;
use crate::input::text::{counted, decode, thousands};
use crate::service::ledger::SessionId;

const FORMAT: u32 = 1;

#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall chain my.chain --session SESSION
  gemfall chain my.chain --session SESSION --nonce 0

The first makes the chain and prints its client seed. The second prints the link for the first round.
A chain serves one session only. Give the operator each link together with its bet, never earlier.")]
pub(super) struct Chain {
    /// The file that keeps the chain. It is made if it does not exist
    file: PathBuf,
    /// The session that the chain is for. With it, the client seed can be printed again after play
    #[arg(long, value_name = "SESSION")]
    session: Option<SessionId>,
    /// Print the link for the round with this nonce
    #[arg(long, value_name = "N", value_parser = nonce, conflicts_with = "rounds")]
    nonce: Option<Nonce>,
    /// How many rounds a new chain can play [default: 10000]
    #[arg(long, value_name = "N", value_parser = count)]
    rounds: Option<u64>,
}

/// The last link gives the whole chain.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct ChainFile {
    gemfall_chain: u32,
    rounds: u64,
    last_link: Link,
    /// Whether no link has been given out. A file without this may have been played.
    #[serde(default)]
    unused: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    session: Option<String>,
}

impl Chain {
    pub fn run(self, console: &mut Console) -> Outcome {
        let chain = if self.file.exists() || self.nonce.is_some() {
            ChainFile::read(&self.file)?
        } else {
            ChainFile::create(&self.file, self.rounds.unwrap_or(10_000))?
        };
        if self.rounds.is_some_and(|rounds| rounds != chain.rounds) {
            return Err(Failure::usage(format!(
                "{} already holds a chain of {}; name a new file",
                self.file.display(),
                counted(chain.rounds, "round")
            )));
        }
        let index = self.nonce.map_or(0, |nonce| nonce.get() + 1);
        let Some(hashes) = chain.rounds.checked_sub(index) else {
            return Err(Failure::usage(format!(
                "the chain is used up after {}; end the session, and make a new chain for the next",
                counted(chain.rounds, "round")
            )));
        };
        let link = (0..hashes).fold(chain.last_link, |link, _| link.previous());
        self.record_use(&chain, link)?;
        match self.nonce {
            _ if !console.json => writeln!(console, "{link}")?,
            Some(nonce) => console.json_line(&json!({"nonce": nonce, "link": link}))?,
            None => console.json_line(&json!({"client_seed": link, "rounds": chain.rounds}))?,
        }
        Ok(Exit::Success)
    }

    /// Refuses a second session, since the operator knows the links that the first gave. What is about
    /// to be printed is noted in the file first.
    fn record_use(&self, chain: &ChainFile, link: Link) -> Outcome<()> {
        let session = self.session.map(|id| id.to_string());
        let is_own = match (&chain.session, &session) {
            (Some(own), Some(given)) => own == given,
            (None, Some(_)) => chain.unused,
            (_, None) => chain.unused || self.nonce.is_some(),
        };
        if !is_own {
            let used = chain
                .session
                .as_ref()
                .map_or("may have been played".into(), |id| format!("belongs to session {id}"));
            let seed =
                self.nonce.map_or(format!(", with the client seed {link}"), |_| String::new());
            return Err(Failure::usage(format!(
                "{} {used}{seed}. The operator could foresee another session on it; name a new file",
                self.file.display()
            )));
        }
        let unused = chain.unused && self.nonce.is_none();
        let after =
            ChainFile { unused, session: session.or(chain.session.clone()), ..chain.clone() };
        if after == *chain { Ok(()) } else { after.write(&self.file) }
    }
}

impl ChainFile {
    fn create(path: &Path, rounds: u64) -> Outcome<Self> {
        if rounds > MAX_CHAIN_ROUNDS.into() {
            return Err(Failure::usage(format!(
                "ask for at most {} rounds",
                thousands(MAX_CHAIN_ROUNDS)
            )));
        }
        let chain = Self {
            gemfall_chain: FORMAT,
            rounds,
            last_link: Link::generate()?,
            unused: true,
            session: None,
        };
        chain.write(path)?;
        note(format!(
            "Wrote {}, which is good for {}. Keep it secret. Its client seed is:",
            path.display(),
            counted(rounds, "round")
        ));
        Ok(chain)
    }

    fn write(&self, path: &Path) -> Outcome<()> {
        OutputFile::create(path, OutputKind::Chain(self.last_link))?
            .finish_with(serde_json::to_string(self)? + "\n")
    }

    fn read(path: &Path) -> Outcome<Self> {
        let text = decode(&read_text_file(path)?).unwrap_or_default();
        let fault = |cause| Err(Failure::usage(format!("{}: {cause}", path.display())));
        let json: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
        if json["gemfall_chain"].as_u64() > Some(FORMAT.into()) {
            return fault("a later gemfall made this chain; upgrade to read it");
        }
        match Self::deserialize(json) {
            Ok(chain) if chain.rounds <= MAX_CHAIN_ROUNDS.into() => Ok(chain),
            _ => {
                fault("this is not a chain; name the file that `gemfall chain` wrote, or a new one")
            }
        }
    }
}
