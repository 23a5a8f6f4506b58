//! The command line. Each command has a file with its arguments and its `run`.

mod arguments;
mod audit;
mod backup;
mod bankroll;
mod chain;
mod check;
mod checkpoint;
mod close_all;
mod commit;
mod daily_report;
mod exact;
mod export;
mod failure;
mod games;
mod help;
mod import;
mod input;
mod keys;
mod log;
mod logs;
mod merge;
mod move_ledger;
mod odds;
mod output;
mod output_file;
mod output_kind;
mod page;
mod play;
mod progress;
mod replay;
mod reports;
mod resolve;
mod reveal;
mod serve;
mod simulate;
mod stream;
mod study;
mod swap;
mod sweep;
mod tune;
mod verify;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::failure::{Exit, Failure, Outcome};
use self::output::Console;

/// A deterministic, provably fair gem cascade: play rounds, verify them offline, simulate their payouts
#[derive(Parser)]
#[command(name = "gemfall", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON for programs, in place of text for people
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// The encoding of files that are not Unicode, such as gbk or windows-1252
    #[arg(long, global = true, value_name = "NAME", help_heading = "Global options")]
    encoding: Option<String>,
    /// The ledger that holds sessions: a SQLite file, or postgres://USER:PASSWORD@HOST/DATABASE
    #[arg(
        long,
        global = true,
        env = "GEMFALL_LEDGER",
        hide_env_values = true,
        default_value = "gemfall.db",
        hide = true,
        help_heading = "Global options"
    )]
    ledger: crate::service::ledger::Location,
}

// Only the chosen command's arguments are built, so the lines that `--help` lists must stand here.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// List the built-in games, or write one out as a starting point
    Games(games::Games),
    /// Print the JSON Schema of rules files, for completion and checks in an editor
    #[command(
        after_help = "Example:\n  gemfall schema > gemfall.schema.json\n  then start a rules file with: #:schema ./gemfall.schema.json"
    )]
    Schema,
    /// Make or update a rules file from sheets of pays, weights or reel strips
    Import(import::Import),
    /// Validate a rules file, show the game, and warn of likely mistakes
    Check(check::Check),
    /// Start a session: choose a secret server seed, and print the commitment to it
    Commit(commit::Commit),
    /// Make a player's secret hash chain for a blind session, or print a link of it
    Chain(chain::Chain),
    /// Play rounds of a session. Each is stored durably before it is printed
    Play(play::Play),
    /// Make a move in the open round of a swap game
    Swap(swap::Swap),
    /// End a session for good, and print its server seed
    Reveal(reveal::Reveal),
    /// Write a session's log. It holds the server seed only after the reveal
    Log(log::Log),
    /// Check a log offline: its gems against the seeds, and the seeds against your copies
    Verify(verify::Verify),
    /// Show a log's rounds step by step, without checking them
    Replay(replay::Replay),
    /// Write the page that replays and verifies logs in a browser, offline
    Page(page::Page),
    /// Work out rounds outside any session, from given seeds or from a matrix file
    Resolve(resolve::Resolve),
    /// Play millions of rounds, exactly as sessions would, and report what they pay
    Simulate(simulate::Simulate),
    /// Join the tally files of several shards into the result of one long run
    Merge(merge::Merge),
    /// Compute exact odds: of whole rounds on reel strips, otherwise of the first drop
    Exact(exact::Exact),
    /// Estimate the odds of every prize and of the win cap, however rare they are
    Odds(odds::Odds),
    /// Compare variants of a game's weights, pays, caps or multipliers on the same seeds
    Sweep(sweep::Sweep),
    /// Change weights, strips or pays as little as possible to reach a target RTP
    Tune(tune::Tune),
    /// Simulate players with a bankroll: how many go bust, when, and what the rest keep
    Bankroll(bankroll::Bankroll),
    /// Write a game's rounds as weighted books in Stake Engine's publish format
    Export(export::Export),
    /// Write the random words or gems of rounds, for a lab's tests of randomness
    Stream(stream::Stream),
    /// Serve the HTTP API and the browser page, until Ctrl-C
    Serve(serve::Serve),
    /// List the signing keys and the API keys, or change them
    Keys(keys::Keys),
    /// Sign the public log of sessions as it stands, for others to keep
    Checkpoint(checkpoint::Checkpoint),
    /// Write many sessions' logs and the public log into a folder, for an audit
    Logs(logs::Logs),
    /// Report stakes, wins, and actual against declared RTP, by day and game
    Report(daily_report::DailyReport),
    /// Copy the ledger into one file, even while servers are using it
    Backup(backup::Backup),
    /// End every open session and replace the unused seeds, after a restore or a leak
    CloseAll(close_all::CloseAll),
    /// Move a SQLite ledger into an empty PostgreSQL database
    MoveLedger(move_ledger::MoveLedger),
    /// Verify an operator's folder of logs, and test the whole history for cheating
    Audit(audit::Audit),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(gemfall completions bash)")]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    if has_stray_address(&std::env::args_os().collect::<Vec<_>>()) {
        return Failure::usage(
            "a database's address goes after --ledger, or after move-ledger --into",
        )
        .report();
    }
    // On Windows the shell leaves wildcards such as *.gfr to the program.
    let matches = help::with_grouped_commands(Cli::command()).get_matches_from(wild::args_os());
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let mut console = Console::new(cli.json);
    let outcome = run(cli, &mut console);
    let flushed = console.flush();
    match outcome.and_then(|exit| Ok(flushed.map(|()| exit)?)) {
        Ok(exit) => exit.into(),
        Err(failure) => failure.report(),
    }
}

/// Whether a database's address is where none belongs. The usual error would quote it, with its password.
fn has_stray_address(arguments: &[OsString]) -> bool {
    arguments.windows(2).any(|pair| {
        let words = pair.iter().map(|word| word.to_string_lossy()).collect::<Vec<_>>();
        let (flag, value) = words[1]
            .split_once('=')
            .filter(|_| words[1].starts_with("--"))
            .unwrap_or((&words[0], &words[1]));
        value.starts_with("postgres")
            && value.contains("://")
            && !["--ledger", "--into", "--client-seed"].contains(&flag)
    })
}

fn run(cli: Cli, console: &mut Console) -> Outcome {
    cli.encoding.as_deref().map(input::use_encoding).transpose()?;
    let ledger = &cli.ledger;
    match cli.command {
        Command::Games(games) => games.run(console),
        Command::Schema => {
            Ok(console.write_all(crate::authoring::SCHEMA.as_bytes()).map(|()| Exit::Success)?)
        }
        Command::Import(command) => command.run(console),
        Command::Check(check) => check.run(console),
        Command::Commit(commit) => commit.run(console, ledger),
        Command::Chain(command) => command.run(console),
        Command::Play(play) => play.run(console, ledger),
        Command::Swap(swap) => swap.run(console, ledger),
        Command::Reveal(reveal) => reveal.run(console, ledger),
        Command::Log(log) => log.run(console, ledger),
        Command::Verify(verify) => verify.run(console),
        Command::Replay(replay) => replay.run(console),
        Command::Page(page) => page.run(console),
        Command::Resolve(resolve) => resolve.run(console),
        Command::Simulate(simulate) => simulate.run(console),
        Command::Merge(merge) => merge.run(console),
        Command::Exact(exact) => exact.run(console),
        Command::Odds(odds) => odds.run(console),
        Command::Sweep(sweep) => sweep.run(console),
        Command::Tune(tune) => tune.run(console),
        Command::Bankroll(bankroll) => bankroll.run(console),
        Command::Export(export) => export.run(console),
        Command::Stream(stream) => stream.run(),
        Command::Serve(serve) => serve.run(console, ledger),
        Command::Keys(keys) => keys.run(console, ledger),
        Command::Checkpoint(checkpoint) => checkpoint.run(console, ledger),
        Command::Logs(logs) => logs.run(console, ledger),
        Command::Report(report) => report.run(console, ledger),
        Command::Backup(backup) => backup.run(console, ledger),
        Command::CloseAll(close_all) => close_all.run(console, ledger),
        Command::MoveLedger(move_ledger) => move_ledger.run(console, ledger),
        Command::Audit(audit) => audit.run(console),
        Command::Completions { shell } => {
            // The generator panics on a closed pipe, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "gemfall", &mut script);
            Ok(console.write_all(&script).map(|()| Exit::Success)?)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_that_parses() {
        let mut cli = Cli::command().disable_help_subcommand(true);
        cli.clone().debug_assert();
        cli.build();
        for command in cli.get_subcommands() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples: Vec<_> =
                help.lines().filter_map(|line| line.split_once("gemfall ")).collect();
            assert!(!examples.is_empty(), "{} has no example", command.get_name());
            for (_, example) in examples {
                let example = example.split(['>', '|', ')']).next().unwrap();
                let example =
                    example.replace("SESSION", &"5".repeat(16)).replace("HEX", &"a".repeat(64));
                let words = ["gemfall".into()].into_iter().chain(shlex::split(&example).unwrap());
                Cli::try_parse_from(words)
                    .map(drop)
                    .unwrap_or_else(|error| panic!("{example}: {error}"));
            }
        }
    }
}
