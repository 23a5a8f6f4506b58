//! Plays each cheat in the table of docs/threat-model.md, and holds the table to what happens.

use gemfall::Rules;

use crate::audit::{audit, kinds};
use crate::operator::{Conduct, Operator};
use crate::rewrite::{Rewrite, operate};
use crate::support::Sandbox;

/// The exit code of an audit of 300 sessions, and the families of tests that failed.
fn failed_families(conduct: Conduct) -> (i32, Vec<&'static str>) {
    let sandbox = Sandbox::new();
    let rules = Rules::parse(sandbox.read("rules/duobao.toml")).unwrap().into();
    Operator { rules, name: "test".into(), sessions: 300, rounds: 100, conduct }
        .write_logs(&sandbox.path("logs"));
    let (code, audit) = audit(&sandbox, "logs");
    assert!(kinds(&audit).iter().all(|kind| ["unsigned", "no_rounds"].contains(kind)));
    let has_empty_sessions = audit["sessions_without_rounds"] != 0;
    assert!(has_empty_sessions || !matches!(conduct, Conduct::Abandons));
    let failed = |family: &&str| {
        audit[family].as_array().unwrap().iter().any(|test| test["passed"] == false)
    };
    (code, ["returns", "wins", "gems", "closing", "stakes"].into_iter().filter(failed).collect())
}

#[track_caller]
fn assert_caught_by(family: &str, conduct: Conduct) {
    let (code, failed) = failed_families(conduct);
    assert!(code == 1 && failed.contains(&family), "{failed:?}");
}

/// Gives what an audit finds with each of these sets of flags.
fn findings<const N: usize>(rewrite: Rewrite, flags: [&str; N]) -> [String; N] {
    let sandbox = Sandbox::new();
    operate(&sandbox.path(""), &sandbox.read("rules/duobao.toml"), 3, rewrite);
    flags.map(|flags| kinds(&audit(&sandbox, &format!("logs {flags}")).1).join(" "))
}

const CHECKPOINT: &str = "--checkpoint kept.checkpoint";

#[test]
fn an_honest_operator_passes() {
    assert_eq!(failed_families(Conduct::Honest), (0, vec![]));
    let all = format!("{CHECKPOINT} --rules game.toml --receipts 2.jsonl --deadline 2020-01-01");
    assert_eq!(findings(Rewrite::Nothing, [&all]), [""]);
}

#[test]
fn closing_before_a_win() {
    assert_caught_by("closing", Conduct::Closes { percent: 100, rounds_before: 2 });
}

#[test]
fn revealing_without_a_round() {
    assert_caught_by("wins", Conduct::Abandons);
}

#[test]
fn searching_for_a_server_seed() {
    assert_caught_by("returns", Conduct::Searches { seeds: 4 });
}

#[test]
fn tipping_off_a_player() {
    assert_caught_by("stakes", Conduct::Tips { players: 1, least_pay: 1 });
}

#[test]
fn deleting_a_session() {
    assert_eq!(findings(Rewrite::Delete(2), [""]), ["rewritten"]);
    assert_eq!(
        findings(Rewrite::DeleteAndRebuild(2), ["", CHECKPOINT, "--receipts 2.jsonl"]),
        ["", "bad_checkpoint", "missing_session"]
    );
}

#[test]
fn dropping_the_last_sessions() {
    assert_eq!(findings(Rewrite::DropAfter(2), ["", CHECKPOINT]), ["", "missing_session"]);
}

#[test]
fn showing_a_second_history() {
    assert_eq!(
        findings(Rewrite::SecondHistory, ["", CHECKPOINT, "--receipts 3.jsonl"]),
        ["", "two_histories", "failed"]
    );
}

#[test]
fn offering_a_second_game_of_the_same_name() {
    assert_eq!(
        findings(Rewrite::SecondGame, ["", "--rules game.toml"]),
        ["same_name", "unapproved_rules"]
    );
}

#[test]
fn never_revealing() {
    assert_eq!(
        findings(Rewrite::NeverReveal, ["--deadline 9999-01-01", "--deadline 2020-01-01"]),
        ["unrevealed", "overdue"]
    );
}

#[test]
fn a_player_makes_up_a_receipt() {
    let sandbox = Sandbox::new();
    operate(&sandbox.path(""), &sandbox.read("rules/duobao.toml"), 1, Rewrite::Nothing);
    sandbox.write("1.jsonl", sandbox.read("1.jsonl").replace("\"stake\":100", "\"stake\":900"));
    assert_eq!(kinds(&audit(&sandbox, "logs --receipts 1.jsonl").1), ["foreign_receipts"]);
}
