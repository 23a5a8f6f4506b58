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
    /// The encoding of files that are not Unicode, such as gbk or windows-1252 [default: detected]
    #[arg(long, global = true, value_name = "NAME", help_heading = "Global options")]
    encoding: Option<String>,
    /// The ledger that holds sessions: a SQLite file, or postgres://USER:PASSWORD@HOST/DATABASE
    #[arg(
        long,
        global = true,
        env = "GEMFALL_LEDGER",
        hide_env_values = true,
        default_value = "gemfall.db",
        help_heading = "Global options"
    )]
    ledger: crate::service::ledger::Location,
}

#[derive(Subcommand)]
enum Command {
    Games(games::Games),
    /// Print the JSON Schema of rules files, for completion and checks in an editor
    #[command(
        after_help = "Example:\n  gemfall schema > gemfall.schema.json\n  then start a rules file with: #:schema ./gemfall.schema.json"
    )]
    Schema,
    Import(import::Import),
    Check(check::Check),
    Commit(commit::Commit),
    Chain(chain::Chain),
    Play(play::Play),
    Swap(swap::Swap),
    Reveal(reveal::Reveal),
    Log(log::Log),
    Verify(verify::Verify),
    Replay(replay::Replay),
    Page(page::Page),
    Resolve(resolve::Resolve),
    Simulate(simulate::Simulate),
    Merge(merge::Merge),
    Exact(exact::Exact),
    Odds(odds::Odds),
    Sweep(sweep::Sweep),
    Tune(tune::Tune),
    Bankroll(bankroll::Bankroll),
    Export(export::Export),
    Stream(stream::Stream),
    Serve(serve::Serve),
    Keys(keys::Keys),
    Checkpoint(checkpoint::Checkpoint),
    Logs(logs::Logs),
    Report(daily_report::DailyReport),
    Backup(backup::Backup),
    CloseAll(close_all::CloseAll),
    MoveLedger(move_ledger::MoveLedger),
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
            Ok(console.write_all(crate::game::rules::SCHEMA.as_bytes()).map(|()| Exit::Success)?)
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
        let cli = Cli::command();
        cli.clone().debug_assert();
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
