use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;

use super::arguments::Threads;
use super::failure::{Exit, Failure, Outcome};
use super::input::{cannot_read, in_file, load_rules, open_log, read_text_file};
use super::output::Console;
use crate::game::fair::{ClientSeed, Commitment, ServerSeed};
use crate::game::rules::{Rules, RulesHash};
use crate::proof::public_log::KeptCheckpoint;
use crate::proof::receipt::{Copies, PublicKey, Records, read_records};
use crate::proof::verify::{Anchors, Report, Verdict, verify};
use crate::report::verdict::write_verdict;

#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall verify session.gfr --copies session.copies.json
  gemfall verify session.gfr --commitment HEX --rules duobao --client-seed 'my lucky words'

Verdicts:
  verified    every round follows from the seeds, and the commitment, rules and client seed
              match your copies (exit 0)
  consistent  every round follows from the seeds, but you did not give all three copies, or the
              log is a trial (exit 0)
  unrevealed  sound so far, and not provable until the server seed is known (exit 3)
  failed      something is wrong inside the log, or against your copies (exit 1)
A log from a later version gets no verdict (exit 2).")]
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
    /// Require a blind session. Give this if you played blind
    #[arg(long)]
    blind: bool,
    /// The file of your own copies that the page saved. It takes the place of the other flags
    #[arg(long, value_name = "FILE")]
    copies: Option<PathBuf>,
    /// The revealed server seed, for a log that was saved before the reveal
    #[arg(long, value_name = "HEX")]
    server_seed: Option<ServerSeed>,
    /// The operator's published key. Repeat it if the operator has had several
    #[arg(long, value_name = "HEX")]
    public_key: Vec<PublicKey>,
    /// The JSON replies that you kept for the session and its rounds. They prove the session's serial number, the stakes and the number of rounds
    #[arg(long, value_name = "FILE")]
    receipts: Option<PathBuf>,
    /// A checkpoint of the operator's public log, as `checkpoint --session` writes it. Repeat it for several
    #[arg(long, value_name = "FILE")]
    checkpoint: Vec<PathBuf>,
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
        let anchors = self.anchors()?;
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

    fn anchors(&self) -> Outcome<Anchors> {
        let mut anchors = Anchors {
            commitment: self.commitment,
            rules: self.rules.as_deref().map(rules_hash).transpose()?,
            client_seed: self.client_seed.clone(),
            blind: self.blind,
            server_seed: self.server_seed.clone(),
            public_keys: self.public_key.clone(),
            ..Anchors::default()
        };
        for path in &self.checkpoint {
            let checkpoint = KeptCheckpoint::parse(read_text_file(path)?);
            anchors = anchors.with_checkpoint(checkpoint.map_err(|error| in_file(path, error))?);
        }
        if let Some(path) = &self.receipts {
            anchors = anchors.with_records(load_records(path)?);
        }
        if let Some(path) = &self.copies {
            let records = load_records(path)?;
            let [copies] = &records.copies[..] else {
                let remedy =
                    "it is not one session's file of copies; give other JSON to --receipts";
                return Err(in_file(path, remedy));
            };
            add_copies(&mut anchors, copies).map_err(|cause| in_file(path, cause))?;
            anchors = anchors.with_records(records);
        }
        Ok(anchors)
    }
}

pub(super) fn load_records(path: &Path) -> Outcome<Records> {
    let file = File::open(path).map_err(|error| cannot_read(path, &error))?;
    read_records(file).map_err(|error| in_file(path, error))
}

fn add_copies(anchors: &mut Anchors, copies: &Copies) -> Result<(), String> {
    fn merge<T: PartialEq>(
        given: &mut Option<T>,
        saved: Option<T>,
        flag: &str,
    ) -> Result<(), String> {
        if given.is_some() && saved.is_some() && *given != saved {
            return Err(format!("it disagrees with --{flag}; give one or the other"));
        }
        *given = given.take().or(saved);
        Ok(())
    }
    let server_seed = copies.server_seed.as_deref().map(str::parse::<ServerSeed>).transpose();
    let server_seed =
        server_seed.map_err(|error| format!("its server seed is damaged: {error}"))?;
    merge(&mut anchors.commitment, Some(copies.commitment), "commitment")?;
    merge(&mut anchors.rules, Some(copies.rules_hash), "rules")?;
    merge(&mut anchors.client_seed, copies.client_seed.clone(), "client-seed")?;
    merge(&mut anchors.server_seed, server_seed, "server-seed")?;
    anchors.blind |= copies.blind == Some(true);
    match copies.public_key {
        Some(key) if !anchors.public_keys.is_empty() && !anchors.public_keys.contains(&key) => {
            return Err("it disagrees with --public-key; give one or the other".into());
        }
        Some(key) => anchors.public_keys = vec![key],
        None => {}
    }
    let checkpoint = copies.checkpoint.as_deref().map(KeptCheckpoint::parse).transpose();
    anchors.checkpoints.extend(checkpoint.map_err(|error| error.to_string())?);
    Ok(())
}

fn exit_for(verdict: Verdict) -> Exit {
    match verdict {
        Verdict::Verified | Verdict::Consistent => Exit::Success,
        Verdict::Unrevealed => Exit::Unrevealed,
        Verdict::Failed => Exit::Failed,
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
