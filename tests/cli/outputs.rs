//! Every output flag against every kind of file that could be in its way.

use std::fs;

use crate::support::{SEEDS, Sandbox};

/// Commands that write `OUT`, each with a name for its kind of output.
fn writers(session: &str) -> Vec<(&'static str, String)> {
    let (simulate, sweep) =
        ("simulate tiny.toml --rounds 100", "sweep tiny.toml --vary a=1,2 --rounds 100");
    vec![
        ("log", format!("log {session} --out OUT")),
        ("log", format!("reveal {session} --out OUT")),
        ("trial", format!("resolve tiny.toml {SEEDS} --out OUT")),
        ("page", "page --out OUT".into()),
        ("replay", "replay other.gfr --html OUT".into()),
        ("report", format!("{simulate} --html OUT")),
        ("par", format!("{simulate} --xlsx OUT")),
        ("tally", format!("{simulate} --tally OUT")),
        ("tally", "merge run.tally --tally OUT".into()),
        ("csv", format!("{sweep} --csv OUT")),
        ("plot", format!("{sweep} --plot OUT")),
        ("sweep", format!("{sweep} --html OUT")),
        ("checkpoint", "checkpoint --out OUT".into()),
        ("checkpoint", format!("checkpoint --session {session} --out OUT")),
        ("audit", "audit logs --html OUT".into()),
        ("built-in", "games wilds --out OUT".into()),
        ("tuned", "tune tiny.toml --rtp 60% --tolerance 5% --out OUT".into()),
        ("imported", "import tiny.toml --weights weights.csv --out OUT".into()),
    ]
}

fn with_a_session() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.write("tiny.toml", crate::service::back_office::PLAIN);
    sandbox.write("weights.csv", "a,b\n3,2\n");
    let [session, other] = [(); 2].map(|()| sandbox.commit("tiny.toml"));
    sandbox.ok(&format!("reveal {other} --out other.gfr"));
    sandbox.ok(&format!("play {session} --client-seed a --rounds 5"));
    (sandbox, session)
}

#[test]
fn an_output_replaces_only_an_earlier_one_of_its_kind() {
    let (sandbox, session) = with_a_session();
    sandbox.ok(&format!("reveal {session}"));
    for line in [
        "logs --out logs",
        "simulate tiny.toml --rounds 100 --tally run.tally",
        "chain my.chain",
        "backup --out backup.db",
    ] {
        sandbox.ok(line);
    }
    sandbox.write("secret.key", "5e".repeat(32));
    sandbox.write("notes.html", "<!DOCTYPE html><title>Audit notes</title>");
    let own = [
        "other.gfr",
        "secret.key",
        "my.chain",
        "backup.db",
        "gemfall.db",
        "notes.html",
        "weights.csv",
        "rules/reels.toml",
    ];
    let writers = writers(&session);
    for (kind, line) in &writers {
        sandbox.ok(&line.replace("OUT", kind));
    }
    for (kind, line) in &writers {
        for file in writers.iter().map(|(kind, _)| kind).chain(&own) {
            let (before, line) = (fs::read(sandbox.path(file)).unwrap(), line.replace("OUT", file));
            if file == kind {
                sandbox.ok(&line);
            } else {
                assert_eq!(sandbox.run(&line).code, 2, "{line}");
                assert!(fs::read(sandbox.path(file)).unwrap() == before, "{line}");
            }
        }
    }
    for file in ["backup.db", "page", "gemfall.db-wal"] {
        sandbox.refused(&format!("backup --out {file}"), "choose another name");
    }
}

#[test]
fn a_log_is_not_replaced_by_a_shorter_one_from_a_restored_ledger() {
    let (sandbox, session) = with_a_session();
    sandbox.ok("backup --out backup.db");
    sandbox.ok(&format!("log {session} --out s.gfr"));
    sandbox.ok(&format!("play {session}"));
    sandbox.ok(&format!("reveal {session} --out s.gfr"));
    sandbox.refused(&format!("log {session} --out s.gfr --ledger backup.db"), "not an earlier log");
    assert_eq!(sandbox.json("verify s.gfr")["rounds"], 6);
}

#[test]
fn rules_are_replaced_only_as_the_input_or_as_an_unedited_result() {
    let (sandbox, _) = with_a_session();
    let import = |from: &str, to: &str| format!("import {from} --weights weights.csv --out {to}");
    sandbox.ok(&import("tiny.toml", "made.toml"));
    sandbox.write("made.toml", sandbox.read("made.toml").replace("plain", "edited"));
    sandbox.refused(&import("tiny.toml", "made.toml"), "may hold your edits");
    sandbox.ok(&import("made.toml", "./made.toml"));
    sandbox.refused(&import("tiny.toml", "made.toml"), "may hold your edits");
    assert_eq!(sandbox.json("check made.toml")["name"], "edited");
}

#[test]
fn only_commit_and_serve_make_a_ledger_and_they_say_so() {
    let (sandbox, id) = (Sandbox::new(), "5".repeat(16));
    for line in [
        "keys",
        "keys --new-api-key --name a",
        "report",
        "checkpoint",
        "logs --out l",
        "backup --out b",
        "close-all --yes",
        "play ID",
        "swap ID",
        "reveal ID",
        "log ID --out s",
        "commit --after ID",
    ] {
        sandbox.refused(&line.replace("ID", &id), "gemfall.db");
        assert!(!sandbox.path("gemfall.db").exists(), "{line}");
    }
    let said =
        [(); 2].map(|()| sandbox.run("commit").stderr.contains("Made a new ledger: gemfall.db"));
    assert_eq!(said, [true, false]);
}

#[cfg(unix)]
#[test]
fn a_ledger_with_a_second_name_is_refused_under_both() {
    let (sandbox, session) = with_a_session();
    fs::hard_link(sandbox.path("gemfall.db"), sandbox.path("twin.db")).unwrap();
    for name in ["gemfall.db", "twin.db"] {
        sandbox.refused(&format!("play {session} --ledger {name}"), "hard link");
    }
    fs::remove_file(sandbox.path("twin.db")).unwrap();
    assert_eq!(sandbox.json(&format!("play {session}"))["nonce"], 5);
}
