use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::arguments::{LevelChoice, PolicyArgument, count, nonce};
use super::failure::{Exit, Outcome};
use super::input::{DEFAULT_RULES, in_file, load_rules, open_sheet, with_notes};
use super::output::Console;
use super::output_file::OutputFile;
use super::output_kind::OutputKind;
use crate::authoring::sheets::workbook::is_workbook;
use crate::game::fair::{ClientSeed, Nonce, ServerSeed};
use crate::game::round::{Resolver, Round};
use crate::game::rules::{Level, Rules};
use crate::game::session::PlayedRound;
use crate::proof::log::{Header, LogWriter};
use crate::report::round::{round_line, write_cascade};

#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall resolve --level 3 --server-seed HEX --client-seed hello --nonce 7
  gemfall resolve mine.toml --level 1 --matrix board.txt")]
pub(super) struct Resolve {
    /// A rules file, or the name of a built-in game
    #[arg(default_value = DEFAULT_RULES)]
    rules: PathBuf,
    /// The level, by its number or its name
    #[arg(long, value_name = "L", default_value = "1")]
    level: LevelChoice,
    /// The server seed, which is needed unless --matrix is given
    #[arg(long, value_name = "HEX", required_unless_present = "matrix", requires = "client_seed")]
    server_seed: Option<ServerSeed>,
    /// The client seed
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    client_seed: Option<ClientSeed>,
    /// The first round's nonce
    #[arg(long, value_name = "N", default_value = "0", value_parser = nonce)]
    nonce: Nonce,
    /// How many rounds to resolve
    #[arg(long, value_name = "N", default_value = "1", value_parser = count)]
    rounds: u64,
    #[command(flatten)]
    player: PolicyArgument,
    /// Also write the rounds to a log, which is marked as a trial since no session played them
    #[arg(long, value_name = "LOG")]
    out: Option<PathBuf>,
    /// Take the paid spin's gems from this file. It has gem numbers or names, laid out as on screen: the standby rows, then the opening board
    #[arg(long, value_name = "FILE", conflicts_with_all = ["server_seed", "client_seed", "nonce", "rounds", "out", "policy"])]
    matrix: Option<PathBuf>,
}

impl Resolve {
    pub fn run(self, console: &mut Console) -> Outcome {
        let rules = Arc::new(load_rules(&self.rules)?);
        let level = self.level.of(&rules)?;
        if let Some(path) = &self.matrix {
            self.print(console, &rules, &forced_round(&rules, level, path)?)?;
        }
        if let (Some(server_seed), Some(client_seed)) = (&self.server_seed, &self.client_seed) {
            let resolver = Resolver::of_level(&rules, level, server_seed, client_seed)
                .with_policy(self.player.policy);
            let nonces = self.nonce.run_of(self.rounds)?;
            let header =
                Header::trial(Arc::clone(&rules), server_seed, client_seed.clone(), self.nonce);
            let file = self
                .out
                .as_deref()
                .map(|path| OutputFile::create(path, OutputKind::TrialLog))
                .transpose()?;
            let mut log = file.map(|file| LogWriter::new(file, &header)).transpose()?;
            for nonce in nonces {
                let played = PlayedRound::trial(&rules, resolver.round(nonce));
                log.iter_mut().try_for_each(|log| log.write(&played))?;
                self.print(console, &rules, &played.round)?;
            }
            if let Some(log) = log {
                log.finish(Some(server_seed))?.finish()?;
            }
        }
        Ok(Exit::Success)
    }

    fn print(&self, console: &mut Console, rules: &Rules, round: &Round) -> std::io::Result<()> {
        match self.rounds {
            _ if console.json => console.json_line(round),
            1 => write_cascade(console, rules, round, &round_line(round)),
            _ => writeln!(console, "{}", round_line(round)),
        }
    }
}

fn forced_round(rules: &Rules, level: &Level, path: &Path) -> Outcome<Round> {
    let file = open_sheet(path)?;
    let text = with_notes(path, |reader| match is_workbook(&file.bytes) || file.range.is_some() {
        true => Ok(file.read(reader)?.as_lines()),
        false => reader.text(&file.bytes),
    });
    let text = text.map_err(|fault| in_file(path, fault))?;
    Round::from_matrix_file(rules, level, text.as_bytes()).map_err(|error| in_file(path, error))
}
