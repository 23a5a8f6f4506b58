use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::arguments::whole_number;
use super::failure::{Exit, Failure, Outcome};
use super::output::Console;
use super::output_file::OutputFile;
use super::output_kind::OutputKind;
use crate::input::text::thousands;
use crate::proof::public_log::Series;
use crate::service::ledger::{Ledger, Location, SessionId};

#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall checkpoint --out november.checkpoint
  gemfall checkpoint --session SESSION --out proof.json

With a kept checkpoint, `audit` and `verify` can prove that the operator later removed or changed a
session.")]
pub(super) struct Checkpoint {
    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Add the proof that this session is in the log, for `verify --checkpoint`
    #[arg(long, value_name = "SESSION")]
    session: Option<SessionId>,
    /// Use the log of practice sessions instead of the real ones
    #[arg(long, conflicts_with = "session")]
    practice: bool,
    /// Sign the log as it was when it had this many entries [default: all of them]
    #[arg(long, value_name = "N", value_parser = whole_number)]
    size: Option<u64>,
}

impl Checkpoint {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        let file = self
            .out
            .as_deref()
            .map(|path| OutputFile::create(path, OutputKind::Checkpoint))
            .transpose()?;
        let mut ledger = Ledger::open(location)?;
        let practice = match &self.session {
            Some(id) => ledger.session(id)?.practice,
            None => self.practice,
        };
        let signed = ledger.checkpoint(Series::of(practice), self.size)?;
        let head = signed.head;
        let proof = self.session.as_ref().map(|id| {
            ledger.session_proof(id, &signed)?.ok_or_else(|| {
                let size = thousands(head.size);
                Failure::usage(format!("session {id} came after leaf {size}; give a larger --size"))
            })
        });
        let proof = proof.transpose()?;
        let contents = match &proof {
            Some(proof) => serde_json::to_string(proof)? + "\n",
            None => signed.note.clone(),
        };
        let key = ledger.public_keys()?.pop().map(|key| head.verifier_key(key.public_key));

        file.map(|file| file.finish_with(&contents)).transpose()?;
        if console.json {
            console.json_line(&json!({
                "checkpoint": signed.note,
                "size": head.size,
                "root": head.root,
                "verifier_key": key,
                "seal": proof.as_ref().map(|proof| &proof.seal),
                "close": proof.as_ref().map(|proof| &proof.close),
            }))?;
        } else if let Some(path) = &self.out {
            let (path, size) = (path.display(), thousands(head.size));
            writeln!(console, "Wrote {path}: a checkpoint of the public log at size {size}.")?;
            key.iter().try_for_each(|key| writeln!(console, "Key for witnesses: {key}"))?;
        } else {
            console.write_all(contents.as_bytes())?;
        }
        Ok(Exit::Success)
    }
}
