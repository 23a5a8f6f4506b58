//! How often `audit` catches a cheating operator, and how often it accuses an honest one.

#[path = "../tests/cli/operator.rs"]
mod operator;
#[path = "../tests/cli/rewrite.rs"]
mod rewrite;
mod support;

use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::Arc;

use gemfall::Rules;
use operator::{Conduct, Operator};
use rewrite::{Rewrite, operate};
use serde_json::Value;
use support::{BINARY, Targets};

const RULES: &str = include_str!("../tests/rules/duobao.toml");
const AUDITS: u32 = 20;
const HONEST_AUDITS: u32 = 200;

/// Audits `logs` in this folder, and gives the exit code with the JSON.
fn audit(folder: &Path, flags: &str) -> (Option<i32>, Value) {
    let mut command = Command::new(BINARY);
    command.args(["audit", "logs", "--json"]).args(flags.split_whitespace()).current_dir(folder);
    let output = command.output().unwrap();
    (output.status.code(), serde_json::from_slice(&output.stdout).unwrap())
}

fn percent_of(audits: u32, fails: impl Fn(u32, &Path) -> bool) -> f64 {
    let failed = (0..audits).filter(|&number| fails(number, tempfile::tempdir().unwrap().path()));
    100.0 * failed.count() as f64 / f64::from(audits)
}

fn main() -> ExitCode {
    let (mut targets, rules) = (Targets::default(), Arc::new(Rules::parse(RULES).unwrap()));
    let percent_failed = |audits, conduct| {
        percent_of(audits, |number, folder| {
            let (rules, name) = (Arc::clone(&rules), format!("{conduct:?}/{number}"));
            Operator { rules, name, sessions: 500, rounds: 100, conduct }
                .write_logs(&folder.join("logs"));
            audit(folder, "").0 == Some(1)
        })
    };
    println!("{AUDITS} audits of each cheat, each with 500 sessions of 100 rounds:");
    let closes = |percent, rounds_before| Conduct::Closes { percent, rounds_before };
    for (name, conduct) in [
        ("closes just before 10% of wins of 100× or more", closes(10, 1)),
        ("closes just before 25% of them", closes(25, 1)),
        ("closes just before 50% of them", closes(50, 1)),
        ("closes just before all of them", closes(100, 1)),
        ("closes two rounds before all of them", closes(100, 2)),
        ("closes ten rounds before all of them", closes(100, 10)),
        ("closes just before bonus prizes 3 to 5", Conduct::DodgesPrizes { from: 3 }),
        ("reveals without a round if one is coming", Conduct::Abandons),
        ("refuses each blind bet that would win one", Conduct::RefusesBlindBets),
        ("takes the worse of two server seeds", Conduct::Searches { seeds: 2 }),
        ("tips off one player to every win", Conduct::Tips { players: 1, least_pay: 1 }),
        (
            "tips off five players to wins of 5× or more",
            Conduct::Tips { players: 5, least_pay: 500 },
        ),
    ] {
        targets.show(name, percent_failed(AUDITS, conduct), "% caught");
    }
    let accused = percent_failed(HONEST_AUDITS, Conduct::Honest);
    targets.at_most(&format!("honest, {HONEST_AUDITS} audits"), accused, "% accused", 1.0);

    println!("{AUDITS} audits of each, with 12 sessions, a checkpoint, the rules and a deadline:");
    let percent_faulted = |rewrite: fn(u32) -> Rewrite| {
        percent_of(AUDITS, |number, folder| {
            operate(folder, RULES, 12, rewrite(1 + number % 11));
            let flags = "--checkpoint kept.checkpoint --rules game.toml --deadline 2026-01-01";
            let (code, found) = audit(folder, flags);
            code == Some(1) && found["findings"] != Value::Array(Vec::new())
        })
    };
    for (name, rewrite) in [
        ("deletes a session, and renumbers the rest", Rewrite::Delete as fn(u32) -> Rewrite),
        ("also rebuilds the public log", Rewrite::DeleteAndRebuild),
        ("drops the last sessions", Rewrite::DropAfter),
        ("shows the auditor a second history", |_| Rewrite::SecondHistory),
        ("offers a second game of the same name", |_| Rewrite::SecondGame),
        ("never reveals a session", |_| Rewrite::NeverReveal),
    ] {
        targets.at_least(name, percent_faulted(rewrite), "% caught", 100.0);
    }
    targets.at_most("honest", percent_faulted(|_| Rewrite::Nothing), "% accused", 0.0);
    targets.exit_code()
}
