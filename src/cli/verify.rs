use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;

use super::arguments::Threads;
use super::failure::{Exit, Failure, Outcome};
use super::input::{cannot_read, load_rules, open_log};
use super::output::Console;
use crate::game::fair::{ClientSeed, Commitment, ServerSeed};
use crate::game::rules::{Rules, RulesHash};
use crate::proof::receipt::{PublicKey, read_receipts};
use crate::proof::verify::{Anchors, Report, Verdict, verify};
use crate::report::verdict::write_verdict;

/// Check logs offline: every gem against the seeds, and the seeds against your own copies
#[derive(Args)]
#[command(after_help = "\
Example:
  gemfall verify session.gfr --commitment HEX --rules duobao --client-seed 'my lucky words'

Verdicts:
  verified    every round follows from the seeds, and your three copies match (exit 0)
  consistent  the same, but a copy was not given, or the log is a trial (exit 0)
  unrevealed  sound so far, and not provable until the server seed is known (exit 3)
  failed      something is wrong inside the log, or against your copies (exit 1)")]
pub(super) struct Verify {
    /// The .gfr files to check
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,
    /// The commitment that you were shown before the first round
    #[arg(long, value_name = "HEX")]
    commitment: Option<Commitment>,
    /// The rules that you agreed to: a file, a built-in name or a rules hash
    #[arg(long, value_name = "RULES|HASH")]
    rules: Option<PathBuf>,
    /// The client seed that you chose
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    client_seed: Option<ClientSeed>,
    /// The revealed server seed, for a log that was saved before the reveal
    #[arg(long, value_name = "HEX")]
    server_seed: Option<ServerSeed>,
    /// The operator's published key. Repeat it if the operator has had several
    #[arg(long, value_name = "HEX")]
    public_key: Vec<PublicKey>,
    /// The JSON that you got for each round, whose receipts prove stakes and the number of rounds
    #[arg(long, value_name = "FILE")]
    receipts: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Serialize)]
struct Line<'a> {
    file: &'a str,
    #[serde(flatten)]
    report: &'a Report,
}

impl Verify {
    pub fn run(self, console: &mut Console) -> Outcome {
        self.threads.start()?;
        let receipts = self.receipts.as_deref().map(|path| {
            let file = File::open(path).map_err(|error| cannot_read(path, &error))?;
            read_receipts(file)
                .map_err(|error| Failure::usage(format!("{}: {error}", path.display())))
        });
        let anchors = Anchors {
            commitment: self.commitment,
            rules: self.rules.as_deref().map(rules_hash).transpose()?,
            client_seed: self.client_seed,
            server_seed: self.server_seed,
            public_keys: self.public_key,
            receipts: receipts.transpose()?.unwrap_or_default(),
        };
        let mut worst = Exit::Success;
        for path in &self.logs {
            let checked = open_log(path)
                .and_then(|log| verify(log, &anchors).map_err(|error| cannot_read(path, &error)));
            let file = &*path.to_string_lossy();
            match &checked {
                Ok(report) if console.json => console.json_line(&Line { file, report })?,
                Ok(report) => {
                    write_verdict(console, file, report, !anchors.public_keys.is_empty())?
                }
                Err(failure) => {
                    if console.json {
                        console.json_line(&serde_json::json!({"file": file, "verdict": null, "reason": failure.message}))?;
                    }
                    failure.report();
                }
            }
            console.flush()?;
            worst = worst.max(checked.map_or(Exit::BadUsage, |report| exit_for(report.verdict)));
        }
        Ok(worst)
    }
}

fn exit_for(verdict: Verdict) -> Exit {
    match verdict {
        Verdict::Verified | Verdict::Consistent => Exit::Success,
        Verdict::Unrevealed => Exit::Unrevealed,
        Verdict::Failed => Exit::BadLog,
    }
}

/// A hash or a built-in name outranks a file of the same name, which whoever sent the log could have put beside it.
pub(super) fn rules_hash(given: &Path) -> Outcome<RulesHash> {
    let text = given.to_string_lossy();
    match Rules::built_in(&text).map_or_else(|| text.parse(), |rules| Ok(rules.hash())) {
        Ok(hash) => Ok(hash),
        Err(error) if text.len() > 40 && !text.contains(['.', '/', '\\']) && !given.exists() => {
            Err(Failure::usage(format!("--rules is not a rules hash: {error}")))
        }
        Err(_) => Ok(load_rules(given)?.hash()),
    }
}
