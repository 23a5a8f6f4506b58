use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use gemfall::{ClientSeed, Commitment};
use gemfall_gomoku::game::Ending;
use gemfall_gomoku::{gomocup, server, verify};

/// Five in a row for points, against the computer or another player
#[derive(Parser)]
#[command(name = "gemfall-gomoku", version)]
enum Command {
    /// Serve the page and its games
    Serve(server::Settings),
    /// Play a saved game again, and check the computer's moves and who was black
    Verify {
        file: PathBuf,
        /// The commitment that you were shown before the game
        #[arg(long, value_name = "HEX")]
        commitment: Option<Commitment>,
        /// The seed that you sent
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        client_seed: Option<ClientSeed>,
    },
    /// Speak the Gomocup protocol on standard input and output, at the strong level
    Engine,
}

fn check(
    file: &Path,
    commitment: Option<Commitment>,
    client_seed: Option<ClientSeed>,
) -> Result<ExitCode, Box<dyn Error>> {
    let (name, mut out) = (file.display(), io::stdout());
    let bytes = std::fs::read(file)
        .map_err(|error| format!("cannot read {name}: {error}; check the path"))?;
    let game = verify::read(&bytes).map_err(|cause| format!("{name}: {cause}"))?;
    if let Err(fault) = verify::verify(&game, commitment, client_seed.as_ref()) {
        writeln!(out, "{name}: failed\n  {fault}")?;
        return Ok(ExitCode::FAILURE);
    }
    let is_anchored = commitment.is_some() && client_seed.is_some();
    writeln!(out, "{name}: {}", if is_anchored { "verified" } else { "consistent" })?;
    let drawn = if game.is_against_computer() { "the computer's moves" } else { "who was black" };
    writeln!(out, "  all {} moves are legal, and the seeds give {drawn}", game.moves.len())?;
    if !matches!(game.ending, Some(Ending::Five | Ending::FullBoard)) {
        writeln!(out, "  that a player ran out of time or gave up is only the server's word")?;
    }
    if !game.is_against_computer() {
        writeln!(out, "  the colours were fair if this file also verifies for your opponent")?;
    }
    if !is_anchored {
        writeln!(
            out,
            "  to show that the seeds were fixed before the game, add your --commitment and --client-seed"
        )?;
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Serve(settings) => server::serve(settings).map(|()| ExitCode::SUCCESS),
        Command::Verify { file, commitment, client_seed } => check(&file, commitment, client_seed),
        Command::Engine => gomocup::run(io::stdin().lock(), io::stdout())
            .map(|()| ExitCode::SUCCESS)
            .map_err(Into::into),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}
