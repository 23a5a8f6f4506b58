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
    cli.help_template(template).after_help(EXAMPLES)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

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
