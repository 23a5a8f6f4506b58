use std::io::{Read, Seek};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::arguments::nonce;
use super::failure::{Exit, Failure, Outcome};
use super::input::{bad_log, open_log};
use super::output::Console;
use super::output_file::OutputFile;
use super::output_kind::OutputKind;
use crate::game::fair::Nonce;
use crate::input::text::counted;
use crate::proof::log::{LogError, LogReader};
use crate::report::round::{played_line, round_line, write_cascade};
use crate::web::{self, Embedded};

#[derive(Args)]
#[command(
    after_help = "Examples:\n  gemfall replay session.gfr --nonce 7\n  gemfall replay session.gfr --html session.html"
)]
pub(super) struct Replay {
    /// The .gfr file
    log: PathBuf,
    /// Show only this round
    #[arg(long, value_name = "N", value_parser = nonce)]
    nonce: Option<Nonce>,
    /// Write a page that plays and verifies this log in a browser, offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Replay {
    pub fn run(self, console: &mut Console) -> Outcome {
        let bad = |error| bad_log(&self.log, error);
        let mut file = open_log(&self.log)?;
        // The checksum is at the end, and nothing of a damaged log should be shown.
        let rounds = LogReader::new(&file).and_then(LogReader::finish).map_err(bad)?.rounds;
        file.rewind()?;
        let reader = LogReader::new(&file).map_err(bad)?;
        let (rules, trial_from) = (Arc::clone(&reader.header().rules), reader.header().trial_from);
        let first = trial_from.unwrap_or(Nonce::FIRST).get();
        if let Some(asked) =
            self.nonce.filter(|asked| !(first..first + rounds).contains(&asked.get()))
        {
            let rounds = counted(rounds, "round");
            return Err(Failure::usage(format!(
                "the log has no round {asked}; it has {rounds} from nonce {first}"
            )));
        }

        if let Some(path) = &self.html {
            let (page, mut log) = (OutputFile::create(path, OutputKind::PageWithLog)?, Vec::new());
            file.rewind().and_then(|()| file.read_to_end(&mut log))?;
            page.finish_with(web::page(Some(&Embedded { log: &log, nonce: self.nonce })))?;
            console.tell(format!("Wrote {}. It opens in a browser, offline.", path.display()))?;
            return Ok(Exit::Success);
        }
        for played in reader {
            let played = played.map_err(bad)?;
            let round = &played.round;
            if self.nonce.is_some_and(|asked| asked != round.nonce) {
                continue;
            }
            if round.frames(&rules).is_err() {
                return Err(bad(LogError::Round {
                    nonce: round.nonce,
                    cause: "has too few rows for its steps".into(),
                }));
            }
            if console.json {
                console.json_line(&played)?;
            } else {
                let title = if trial_from.is_some() {
                    round_line(round)
                } else {
                    played_line(&rules, &played)
                };
                write_cascade(console, &rules, round, &title)?;
            }
            if self.nonce.is_some() {
                break;
            }
        }
        Ok(Exit::Success)
    }
}
