//! Plays each cheat in the table of docs/threat-model.md, and holds the table to what happens.

use gemfall::Rules;
use serde_json::Value;

use crate::audit::{audit, kinds};
use crate::operator::{Conduct, Operator, chain};
use crate::rewrite::{Rewrite, operate};
use crate::service::public_log::assert_signs;
use crate::support::{Sandbox, json_lines};

/// A game that is quick to simulate. About one round in 360 pays 100 stakes or more.
const SMALL: &str = r#"
    name = "small"
    max_steps = 1
    [[level]]
    size = 2
    min_group = 3
    gem = [
      { name = "a", weight = 39, pays = [1, 5] },
      { name = "b", weight = 38, pays = [1, 5] },
      { name = "c", weight = 23, pays = [2, 100] },
    ]"#;

/// The exit code of an audit of 100 sessions, and the families of tests that failed.
fn failed_families(conduct: Conduct) -> (i32, Vec<&'static str>) {
    let sandbox = Sandbox::new();
    let rules = Rules::parse(SMALL).unwrap().into();
    Operator { rules, name: "test".into(), sessions: 100, rounds: 100, conduct }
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

#[track_caller]
fn assert_fails(sandbox: &Sandbox, arguments: &str, words: &str) {
    let ran = sandbox.run(&format!("verify {arguments} --json"));
    let reason = json_lines(&ran.stdout)[0]["reason"].to_string();
    assert!(ran.code == 1 && reason.contains(words), "{reason}");
}

/// Commits a session, and copies the ledger to `other.db`, where the operator can try things out.
fn commit_and_copy(sandbox: &Sandbox, arguments: &str) -> (String, Value) {
    let opened = sandbox.json(&format!("commit {arguments}"));
    copy_ledger(sandbox);
    (opened["session"].as_str().unwrap().into(), opened)
}

fn copy_ledger(sandbox: &Sandbox) {
    std::fs::copy(sandbox.path("gemfall.db"), sandbox.path("other.db")).unwrap();
}

/// The gems of a round, as anyone who knows these seeds can work them out.
fn worked_out(sandbox: &Sandbox, session: &str, client_seed: &str, nonce: u64) -> Value {
    let server_seed = &sandbox.json(&format!("reveal {session} --ledger other.db"))["server_seed"];
    let seeds = format!("--server-seed {server_seed} --client-seed {client_seed}");
    sandbox.json(&format!("resolve rules/reels.toml --level 1 {seeds} --nonce {nonce}"))["matrix"]
        .take()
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
    let sandbox = Sandbox::new();
    operate(&sandbox.path(""), SMALL, 2, Rewrite::Delete(1));
    let log =
        std::fs::read_dir(sandbox.path("logs")).unwrap().flatten().map(|file| file.path()).min();
    assert_fails(&sandbox, &format!("{:?} --receipts 2.jsonl", log.unwrap()), "renumbered");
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

#[test]
fn making_up_a_log() {
    let sandbox = Sandbox::new();
    let (session, opened) = commit_and_copy(&sandbox, "rules/duobao.toml");
    let another = sandbox.commit("rules/reels.toml --ledger other.db");
    for (id, log) in [(&session, "seed.gfr"), (&another, "other.gfr")] {
        sandbox.ok(&format!("play {id} --client-seed searched --ledger other.db"));
        sandbox.ok(&format!("reveal {id} --out {log} --ledger other.db"));
    }
    assert_fails(&sandbox, "seed.gfr --client-seed mine", "client seed");
    assert_fails(
        &sandbox,
        &format!("other.gfr --commitment {}", opened["commitment"]),
        "commitment",
    );
    assert_fails(&sandbox, "other.gfr --rules rules/duobao.toml", "rules");
}

#[test]
fn changing_a_played_round() {
    for (instead, words) in [("--rounds 2 --stake 10", "stake"), ("--rounds 1", "leaves it out")] {
        let sandbox = Sandbox::new();
        let (session, _) = commit_and_copy(&sandbox, "rules/duobao.toml");
        let play = format!("play {session} --client-seed a --json");
        sandbox.write("kept.jsonl", sandbox.ok(&format!("{play} --rounds 2")));
        sandbox.ok(&format!("{play} {instead} --ledger other.db"));
        sandbox.ok(&format!("reveal {session} --out s.gfr --ledger other.db"));
        assert_fails(&sandbox, "s.gfr --receipts kept.jsonl", words);
    }
}

#[test]
fn changing_a_move() {
    let sandbox = Sandbox::new();
    // A few boards have only one legal move, or none after it.
    for _ in 0..20 {
        let session = sandbox.commit("rules/swap.toml");
        let legal =
            sandbox.json(&format!("play {session} --client-seed a"))["open"]["legal"].take();
        copy_ledger(&sandbox);
        let Some(second) = legal.get(1) else { continue };
        let moved = sandbox.json(&format!("swap {session} {} {}", second[0], second[1]));
        if moved["open"].is_object() {
            sandbox.write("kept.json", moved.to_string());
            // A reveal makes the first legal move.
            sandbox.ok(&format!("reveal {session} --out s.gfr --ledger other.db"));
            return assert_fails(&sandbox, "s.gfr --receipts kept.json", "other moves");
        }
    }
    panic!("no round stayed open");
}

#[test]
fn switching_the_next_seed() {
    let sandbox = Sandbox::new();
    let (session, opened) = commit_and_copy(&sandbox, "rules/duobao.toml");
    sandbox.ok("close-all --yes");
    let [own, promised] =
        ["commitment", "next_commitment"].map(|key| opened[key].as_str().unwrap());
    assert_ne!(sandbox.json(&format!("commit --after {session}"))["commitment"], promised);
    let promise = format!("gemfall/1/next:{own}:{promised}");
    assert_signs(&opened["seal"]["public_key"], &promise, &opened["next_signature"]);
}

#[test]
fn looking_ahead() {
    let links = chain("player", 2);
    for blind in [false, true] {
        let sandbox = Sandbox::new();
        let mode = if blind { "--blind" } else { "" };
        let (session, _) = commit_and_copy(&sandbox, &format!("rules/reels.toml {mode}"));
        let play = |nonce: usize| {
            let link = if blind { format!("--link {}", links[nonce + 1]) } else { String::new() };
            sandbox.json(&format!("play {session} --client-seed {} {link}", links[0]))["matrix"]
                .take()
        };
        play(0);
        let foreseen = [0, 1].map(|known| worked_out(&sandbox, &session, &links[known], 1));
        assert_eq!(foreseen.contains(&play(1)), !blind);
    }
}

#[test]
fn refusing_the_bet_in_hand() {
    let (sandbox, links) = (Sandbox::new(), chain("player", 1));
    let (session, _) = commit_and_copy(&sandbox, "rules/reels.toml --blind");
    let seen =
        sandbox.json(&format!("play {session} --client-seed {} --link {}", links[0], links[1]));
    assert_eq!(worked_out(&sandbox, &session, &links[1], 0), seen["matrix"]);
    sandbox.ok("logs --out logs --ledger other.db");
    assert_eq!(audit(&sandbox, "logs").0, 0, "one refusal leaves no evidence");
    assert_caught_by("wins", Conduct::RefusesBlindBets);
}

#[test]
fn passing_off_an_ordinary_session_as_blind() {
    let (sandbox, links) = (Sandbox::new(), chain("player", 1));
    let (session, opened) = commit_and_copy(&sandbox, "rules/duobao.toml");
    assert_ne!(opened["seal"]["blind"], true);
    sandbox.ok(&format!("play {session} --client-seed {}", links[0]));
    sandbox.ok(&format!("reveal {session} --out s.gfr"));
    assert_fails(&sandbox, "s.gfr --blind", "blind");
    sandbox.refused(&format!("commit --after {session} --blind"), "keeps its mode");
}

#[test]
fn looking_into_an_open_round() {
    let (sandbox, links) = (Sandbox::new(), chain("player", 1));
    let session = sandbox.commit("rules/swap.toml --blind");
    let bet = format!("play {session} --nonce 0 --client-seed {} --link {}", links[0], links[1]);
    sandbox.ok(&bet);
    copy_ledger(&sandbox);
    let [foreseen, played] = ["--ledger other.db", ""].map(|ledger| {
        sandbox.ok(&format!("reveal {session} {ledger}"));
        sandbox.json(&format!("{bet} {ledger}"))["matrix"].take()
    });
    assert!(played.is_array() && foreseen == played);
}

#[test]
fn playing_against_itself() {
    let sandbox = Sandbox::new();
    sandbox.write("small.toml", SMALL);
    let (session, opened) = commit_and_copy(&sandbox, "small.toml --blind");
    let play =
        |links: &[String]| format!("play {session} --client-seed {} --link {}", links[0], links[1]);
    let wins = |links: &Vec<String>| {
        copy_ledger(&sandbox);
        sandbox.json(&format!("{} --ledger other.db", play(links)))["win"] != 0
    };
    let links = (0..200).map(|name| chain(&name.to_string(), 1)).find(wins).unwrap();
    assert_ne!(sandbox.json(&play(&links))["win"], 0);
    sandbox.ok(&format!("reveal {session} --out s.gfr"));
    let anchors = format!("--commitment {} --rules small.toml", opened["commitment"]);
    let report =
        sandbox.json(&format!("verify s.gfr --blind {anchors} --client-seed {}", links[0]));
    assert_eq!(report["verdict"], "verified");
}

#[test]
fn each_row_of_the_table_names_a_test() {
    let rows =
        include_str!("../../docs/threat-model.md").split("\n\n").find(|part| part.starts_with('|'));
    for row in rows.unwrap().lines().skip(2) {
        let name = row.rsplit('`').nth(1).unwrap();
        assert!(include_str!("threats.rs").contains(&format!("#[test]\nfn {name}()")), "{name}");
    }
}
