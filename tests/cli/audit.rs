use std::fs;

use gemfall::Rules;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::operator::{Conduct, Operator};
use crate::support::{Sandbox, json_lines};

crate::on_each_ledger!(an_export_is_checked_for_gaps_damage_and_open_sessions,);

pub fn audit(sandbox: &Sandbox, arguments: &str) -> (i32, Value) {
    let ran = sandbox.run(&format!("audit {arguments} --json"));
    (ran.code, json_lines(&ran.stdout).pop().unwrap_or_else(|| panic!("{}", ran.stderr)))
}

pub fn kinds(audit: &Value) -> Vec<&str> {
    let mut kinds: Vec<_> = audit["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["kind"].as_str().unwrap())
        .collect();
    kinds.dedup();
    kinds
}

/// The command draws its own server seeds, and an honest audit fails up to 1 time in 100. So a test of
/// the verdict uses this game, whose rounds are all the same. Its name must stay text in the page.
const WITHOUT_CHANCE: &str = r#"
    name = '</script><b>"x"'
    [[level]]
    size = 3
    min_group = 4
    gem = [{ name = "<script>", pays = [1] }, { name = "b", pays = [1] }]
    reels = [{ strips = [["<script>"], ["b"], ["<script>"]] }]"#;

fn played(sandbox: &Sandbox, commit: &str, client_seed: &str) -> String {
    let session = sandbox.commit(commit);
    sandbox.ok(&format!("play {session} --client-seed {client_seed} --rounds 3"));
    session
}

fn an_export_is_checked_for_gaps_damage_and_open_sessions(sandbox: Sandbox) {
    sandbox.write("fixed.toml", WITHOUT_CHANCE);
    let sessions = ["a", "b", "c", "c"].map(|seed| played(&sandbox, "fixed.toml", seed));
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
    #[cfg(not(unix))]
    sandbox.write("all/dangling.gfr.lnk", "");
    #[cfg(unix)]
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
        Operator { rules, name: "same".into(), sessions: 1, rounds: 3, conduct: Conduct::Honest }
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
    fs::remove_file(sandbox.path("logs/earlier.gfr")).unwrap();
    sandbox.ok(&format!("log {session} --out logs/earlier.gfr --ledger fork.db"));
    assert_eq!(kinds(&audit(&sandbox, "logs").1), ["two_histories"]);
}

#[test]
fn a_clock_that_was_set_back_leaves_no_gap_in_an_export() {
    let sandbox = Sandbox::new();
    let sessions = [(); 4].map(|()| sandbox.commit("rules/duobao.toml"));
    let ledger = rusqlite::Connection::open(sandbox.path("gemfall.db")).unwrap();
    ledger.execute_batch("UPDATE sessions SET created_at = 0 WHERE serial IN (1, 3)").unwrap();
    assert_eq!(sandbox.json("logs --from 2020-01-01 --out dated")["logs"], 3);
    assert_eq!(sandbox.json("logs --from-serial 3 --to-serial 3 --out third")["logs"], 1);
    assert!(sandbox.path(&format!("third/00000003-{}.gfr", sessions[2])).exists());
    sandbox.refused("logs --from-serial 3 --to-serial 2 --out none", "swap them");
}

#[test]
fn a_later_audit_starts_at_a_serial_and_takes_checkpoints_of_any_age() {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c"] {
        sandbox.ok(&format!("reveal {}", played(&sandbox, "rules/duobao.toml", name)));
        sandbox.ok(&format!("checkpoint --out {name}.checkpoint"));
        sandbox.ok("keys --new-signing-key");
    }
    played(&sandbox, "rules/duobao.toml", "after the last checkpoint".replace(' ', "-").as_str());
    sandbox.ok("logs --from-serial 3 --out logs");
    // As Windows would save them.
    for file in ["a.checkpoint", "logs/leaves.txt"] {
        sandbox.write(file, format!("\u{feff}{}", sandbox.read(file).replace('\n', "\r\n")));
    }
    let flags = "logs --checkpoint c.checkpoint --checkpoint a.checkpoint --deadline 2020-01-01";
    assert_eq!(kinds(&audit(&sandbox, flags).1), ["missing_session", "unrevealed"]);
    let found = audit(&sandbox, &format!("{flags} --from-serial 3")).1;
    assert_eq!((kinds(&found), &found["checkpoints_cover"]), (vec!["unrevealed"], &3.into()));

    sandbox.write("c.checkpoint", sandbox.read("c.checkpoint").replace("\n6\n", "\n5\n"));
    assert_eq!(kinds(&audit(&sandbox, "logs --checkpoint c.checkpoint").1)[0], "bad_checkpoint");
    fs::remove_file(sandbox.path("logs/leaves.txt")).unwrap();
    assert_eq!(kinds(&audit(&sandbox, "logs --checkpoint b.checkpoint").1)[0], "bad_checkpoint");
    sandbox.ok("checkpoint --practice --out practice.checkpoint");
    sandbox.refused("audit logs --checkpoint practice.checkpoint", "pass --practice");
    sandbox.refused("audit logs --checkpoint rules/duobao.toml", "it is not a checkpoint");
}

#[test]
fn a_log_from_a_later_version_stops_the_audit_and_accuses_nobody() {
    let sandbox = Sandbox::new();
    let session = played(&sandbox, "rules/duobao.toml", "a");
    sandbox.ok("logs --out logs");
    let path = sandbox.path(&format!("logs/00000001-{session}.gfr"));
    let mut log = fs::read(&path).unwrap();
    log[7] = 200;
    let body = log.len() - 32;
    let checksum = Sha256::digest(&log[..body]);
    log[body..].copy_from_slice(&checksum);
    fs::write(path, log).unwrap();
    sandbox.refused("audit logs", "upgrade");
}

#[test]
fn an_operator_who_ends_sessions_to_dodge_large_prizes_fails() {
    const GAME: &str = "name = 'prizes'\nbonus = [{ weight = 6, pay = 1 }, { weight = 3, pay = 2 }, { weight = 1, pay = 50 }]
[[level]]\nsize = 2\nmin_group = 4\nbricks = 1
gem = [{ name = 'a', weight = 3, pays = [1] }, { name = 'b', weight = 3, pays = [1] }, { name = 'd', weight = 1, role = 'drill' }]";
    for (conduct, failing) in [
        (Conduct::Honest, &[][..]),
        (Conduct::DodgesPrizes { from: 3 }, &["prizes", "unplayed prizes"]),
    ] {
        let (sandbox, rules) = (Sandbox::new(), Rules::parse(GAME).unwrap().into());
        Operator { rules, name: "a".into(), sessions: 60, rounds: 30, conduct }
            .write_logs(&sandbox.path("logs"));
        let (code, found) = audit(&sandbox, "logs");
        let failed =
            found["gems"].as_array().unwrap().iter().filter(|test| test["passed"] == false);
        let failed: Vec<_> = failed.map(|test| test["of"].as_str().unwrap()).collect();
        assert_eq!(
            (code == 1, failed.contains(&"prizes")),
            (!failing.is_empty(), !failing.is_empty()),
            "{found}"
        );
        assert!(failed.iter().all(|of| failing.contains(of)));
    }
}
