//! The top-level help, which lists the commands under the user who needs them.

use std::fmt::Write;

use clap::Command;

const GROUPS: [(&str, &[&str]); 5] = [
    ("For players and auditors", &["verify", "replay", "page", "chain", "audit", "resolve"]),
    ("For operators, to play a session", &["commit", "play", "swap", "reveal", "log"]),
    (
        "For operators, to run a service",
        &["serve", "keys", "report", "checkpoint", "logs", "backup", "close-all", "move-ledger"],
    ),
    (
        "For game mathematicians",
        &[
            "games", "import", "check", "simulate", "exact", "odds", "sweep", "tune", "bankroll",
            "merge", "export", "stream",
        ],
    ),
    ("For editors and shells", &["schema", "completions"]),
];

const EXAMPLES: &str = "\
Examples:
  gemfall simulate                       print the payout statistics of Duobao
  gemfall commit                         start a session, and print its name, SESSION
  gemfall play SESSION --client-seed hi  play a round
  gemfall reveal SESSION --out s.gfr     end the session, and write its log

`gemfall COMMAND --help` explains a command, with examples.
Exit codes: 0 success, 1 a bad log or an alarm, 2 bad usage, rules or files, 3 an unrevealed log.";

/// clap has no headings for subcommands, so the list goes into the help's template.
pub(super) fn with_grouped_commands(cli: Command) -> Command {
    let (heading, literal) = (cli.get_styles().get_header(), cli.get_styles().get_literal());
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (title, names) in GROUPS {
        let _ = writeln!(template, "\n{heading}{title}:{heading:#}");
        for command in names.iter().filter_map(|name| cli.find_subcommand(name)) {
            let (name, about) =
                (command.get_name(), command.get_about().cloned().unwrap_or_default());
            let _ = writeln!(template, "  {literal}{name:<12}{literal:#} {}", about.ansi());
        }
    }
    let _ = write!(template, "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    with_ledger_help(cli).help_template(template).after_help(EXAMPLES)
}

/// `--ledger` is accepted anywhere, and shown only by the operators' commands, which use it.
fn with_ledger_help(cli: Command) -> Command {
    let ledger = cli.get_arguments().find(|argument| argument.get_id() == "ledger");
    let shown = ledger.map(|ledger| ledger.clone().hide(false));
    let operators = GROUPS.iter().filter(|(title, _)| title.starts_with("For operators"));
    (operators.flat_map(|(_, names)| *names))
        .fold(cli, |cli, name| cli.mut_subcommand(name, |command| command.args(&shown)))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn only_commands_that_use_the_ledger_show_its_flag() {
        let help = |name| {
            let cli = with_grouped_commands(Cli::command());
            cli.try_get_matches_from(["gemfall", name, "--help"]).unwrap_err().to_string()
        };
        assert!(help("commit").contains("--ledger <") && !help("simulate").contains("--ledger"));
    }

    #[test]
    fn every_command_is_listed_once_on_a_line_that_fits() {
        let help = with_grouped_commands(Cli::command()).render_help().to_string();
        for command in Cli::command().get_subcommands() {
            let start = format!("  {:<12} ", command.get_name());
            let lines: Vec<_> = help.lines().filter(|line| line.starts_with(&start)).collect();
            assert_eq!(lines.len(), 1, "{start}");
            assert!(lines[0].len() <= 100, "{}", lines[0]);
        }
    }
}
