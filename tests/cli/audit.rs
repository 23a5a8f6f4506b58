use std::fs;

use gemfall::Rules;
use serde_json::Value;

use crate::operator::Operator;
use crate::support::{Sandbox, json_lines};

crate::on_each_ledger!(an_export_is_checked_for_gaps_damage_and_open_sessions,);

fn audit(sandbox: &Sandbox, arguments: &str) -> (i32, Value) {
    let ran = sandbox.run(&format!("audit {arguments} --json"));
    (ran.code, json_lines(&ran.stdout).pop().unwrap_or_else(|| panic!("{}", ran.stderr)))
}

fn kinds(audit: &Value) -> Vec<&str> {
    let mut kinds: Vec<_> = audit["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["kind"].as_str().unwrap())
        .collect();
    kinds.dedup();
    kinds
}

#[test]
fn cheats_whose_logs_all_verify_are_caught_and_an_honest_operator_is_not() {
    let sandbox = Sandbox::new();
    let rules = Rules::parse(sandbox.read("rules/duobao.toml")).unwrap().into();
    let mut operator = Operator {
        rules,
        name: "test".into(),
        sessions: 300,
        rounds: 100,
        dodges: 0,
        seeds_tried: 1,
    };
    let failed_families = |operator: &Operator, folder: &str| {
        operator.write_logs(&sandbox.path(folder));
        let (code, audit) = audit(&sandbox, folder);
        assert_eq!(kinds(&audit), ["unsigned"]);
        let failed = |family: &&str| {
            audit[family].as_array().unwrap().iter().any(|test| test["passed"] == false)
        };
        (code, ["returns", "gems", "closing"].into_iter().filter(failed).collect::<Vec<_>>())
    };
    assert_eq!(failed_families(&operator, "honest"), (0, vec![]));
    operator.dodges = 100;
    let (code, failed) = failed_families(&operator, "dodging");
    assert!(code == 1 && failed.contains(&"closing"), "{failed:?}");
    (operator.dodges, operator.seeds_tried) = (0, 4);
    let (code, failed) = failed_families(&operator, "searching");
    assert!(code == 1 && failed.contains(&"returns"), "{failed:?}");
}

/// Plays a few rounds, too few for any statistical test to run or fail by chance.
fn played(sandbox: &Sandbox, commit: &str, client_seed: &str) -> String {
    let session = sandbox.commit(commit);
    sandbox.ok(&format!("play {session} --client-seed {client_seed} --rounds 3"));
    session
}

fn an_export_is_checked_for_gaps_damage_and_open_sessions(sandbox: Sandbox) {
    let sessions = ["a", "b", "c", "c"].map(|seed| played(&sandbox, "rules/markup.toml", seed));
    for session in &sessions[..3] {
        sandbox.ok(&format!("reveal {session}"));
    }
    assert_eq!(sandbox.json("logs --to 2020-01-01 --out early")["logs"], 0);
    assert_eq!(sandbox.json("logs --from 2020-01-01 --out all")["logs"], 4);
    sandbox.refused("logs --out all", "new or empty folder");
    sandbox.refused("audit early", "holds no .gfr");
    let found = audit(&sandbox, "all").1;
    assert_eq!(
        (kinds(&found), &found["verdict"]),
        (vec!["unrevealed", "repeated_client_seed"], &"unrevealed".into())
    );

    let file =
        |serial: usize| sandbox.path(&format!("all/{serial:08}-{}.gfr", sessions[serial - 1]));
    fs::rename(file(2), sandbox.path("hidden")).unwrap();
    fs::copy(file(1), sandbox.path("all/copy.gfr")).unwrap();
    sandbox.write("all/<script>.GFR", "junk");
    sandbox.write("all/late.zip", "PK");
    std::os::unix::fs::symlink("nowhere", sandbox.path("all/dangling.gfr")).unwrap();
    let (code, found) = audit(&sandbox, "all --html audit.html");
    assert_eq!(
        (code, kinds(&found)),
        (
            1,
            vec![
                "failed",
                "missing_serials",
                "unrevealed",
                "not_read",
                "repeated_client_seed",
                "left_out"
            ]
        )
    );
    assert_eq!((&found["sessions"], &found["rounds"]), (&3.into(), &9.into()));
    let page = sandbox.read("audit.html");
    assert!(
        ["serial 2 is missing", "late.zip", "dangling.gfr"]
            .iter()
            .all(|words| page.contains(words))
            && !page.contains("<script")
            && !page.contains("<b>\""),
        "{page}"
    );
    assert!(sandbox.run("audit all").stdout.contains("Failed: 2 faults"));
    assert_eq!(audit(&sandbox, &format!("all --public-key {}", "ab".repeat(32))).1["sessions"], 0);
}

#[test]
fn a_restored_ledger_shows_in_the_audit_and_close_all_retires_its_seeds() {
    let sandbox = Sandbox::new();
    let first = played(&sandbox, "rules/duobao.toml", "a");
    let restore = || fs::copy(sandbox.path("backup.db"), sandbox.path("gemfall.db")).unwrap();
    fs::copy(sandbox.path("gemfall.db"), sandbox.path("backup.db")).unwrap();
    sandbox.ok(&format!("play {first} --rounds 20"));
    sandbox.ok(&format!("reveal {first}"));
    let second = played(&sandbox, &format!("--after {first}"), "b");
    sandbox.ok(&format!("reveal {second}"));
    fs::create_dir(sandbox.path("logs")).unwrap();
    sandbox.ok("logs --out logs/before");

    restore();
    sandbox.refused("close-all", "--yes");
    assert_eq!(sandbox.json("close-all --yes")["closed"], 1);
    sandbox.refused(&format!("play {first}"), "never played again");
    assert_ne!(
        played(&sandbox, &format!("--after {first}"), "c"),
        second,
        "a revealed seed was used again"
    );
    sandbox.ok("logs --out logs/after");
    assert_eq!(
        kinds(&audit(&sandbox, "logs").1),
        ["two_histories", "repeated_serial", "bad_carried_state", "unrevealed"]
    );
}

#[test]
fn a_server_seed_under_two_games_is_found() {
    let sandbox = Sandbox::new();
    for game in ["duobao", "reels"] {
        let rules = Rules::parse(sandbox.read(&format!("rules/{game}.toml"))).unwrap().into();
        Operator { rules, name: "same".into(), sessions: 1, rounds: 3, dodges: 0, seeds_tried: 1 }
            .write_logs(&sandbox.path(&format!("logs/{game}")));
    }
    assert_eq!(kinds(&audit(&sandbox, "logs").1)[0], "repeated_server_seed");
}

#[test]
fn an_earlier_log_must_be_the_start_of_the_final_one() {
    let sandbox = Sandbox::new();
    let session = sandbox.commit("rules/duobao.toml");
    fs::copy(sandbox.path("gemfall.db"), sandbox.path("fork.db")).unwrap();
    fs::create_dir(sandbox.path("logs")).unwrap();
    sandbox.ok(&format!("play {session} --client-seed a --stake 10"));
    sandbox.ok(&format!("log {session} --out logs/earlier.gfr"));
    sandbox.ok(&format!("play {session} --stake 10"));
    sandbox.ok(&format!("reveal {session} --out logs/final.gfr"));
    assert_eq!(kinds(&audit(&sandbox, "logs").1), ["left_out"]);
    sandbox.ok(&format!("play {session} --client-seed a --stake 1000 --ledger fork.db"));
    sandbox.ok(&format!("log {session} --out logs/earlier.gfr --ledger fork.db"));
    assert_eq!(kinds(&audit(&sandbox, "logs").1), ["two_histories"]);
}
