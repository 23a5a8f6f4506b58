//! What each release stored must open whole in this one. `tests/released/README.md` says what is there.

use std::path::{Path, PathBuf};
use std::{env, fs};

use gemfall::{Bet, Rules, ServerSeed, Session};
use rusqlite::Connection;
use serde_json::Value;

use crate::support::{ROOT, Sandbox, json_lines};

fn releases() -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(ROOT).join("tests/released")).unwrap().flatten();
    let releases: Vec<_> = entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    assert!(!releases.is_empty());
    releases
}

fn each_release(sandbox: impl Fn() -> Sandbox, test: impl Fn(&Sandbox)) {
    for release in releases() {
        let sandbox = sandbox();
        sandbox.copy_folder(release.to_str().unwrap(), "");
        test(&sandbox);
    }
}

/// Makes the released ledger among the sandbox's files the one that its commands use.
pub fn with_its_ledger(sandbox: &Sandbox) -> &Sandbox {
    match &sandbox.cluster {
        Some(cluster) => drop(cluster.sql(&sandbox.read("ledger.sql"))),
        None => fs::rename(sandbox.path("ledger.sqlite"), sandbox.path("gemfall.db")).unwrap(),
    }
    sandbox
}

/// Figures that a later release removed or corrected. The changelog must name each.
const CHANGED_FIELDS: [&str; 13] = [
    "rtp_tighter",
    "rtp_tighter_ci95",
    "rtp_ci95",
    "rtp_with_bonus",
    "best_rtp",
    "best_level",
    "best_rtp_leaving_early",
    "declared_rtp_with_bonus",
    "declared_best_rtp",
    "declared_best_level",
    "declared_best_rtp_leaving_early",
    "journeys.declared_rtp",
    "journeys.declared_rtp_ci95",
];

/// Later versions may add fields, and reword what is for people. A round that a reveal finishes has that day's time.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, path: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (key, then) in then {
                let is_field =
                    |field: &&str| format!("{path}.{key}").ends_with(&format!(".{field}"));
                if ["reason", "warnings", "journeys.rtp", "finished_round.played_at"]
                    .iter()
                    .chain(&CHANGED_FIELDS)
                    .any(is_field)
                {
                    continue;
                }
                assert_holds(
                    now.get(key).unwrap_or_else(|| panic!("{path}.{key} is gone")),
                    then,
                    &format!("{path}.{key}"),
                );
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then, path));
        }
        _ => match now.as_f64().zip(then.as_f64()).filter(|_| then.is_f64()) {
            Some((now, then)) => assert!((now - then).abs() <= 1e-9 * then.abs(), "{path}"),
            None => assert_eq!(now, then, "{path}"),
        },
    }
}

/// A transcript's lines that start with `$` are commands, each followed by the JSON that it printed.
fn replay(sandbox: &Sandbox, transcript: &str) {
    let transcript = format!("\n{}", sandbox.read(transcript));
    let commands: Vec<_> = transcript.split("\n$ gemfall ").skip(1).collect();
    assert!(!commands.is_empty());
    for (line, printed) in commands.iter().map(|command| command.split_once('\n').unwrap()) {
        assert_holds(&sandbox.lines(line).into(), &json_lines(printed).into(), line);
    }
}

fn ledger_goes_on(sandbox: &Sandbox) {
    replay(sandbox, "ledger.transcript");
    assert_eq!(
        fs::read(sandbox.path("again.gfr")).unwrap(),
        fs::read(sandbox.path("session.gfr")).unwrap()
    );
}

#[test]
fn the_changelog_names_each_field_that_changed() {
    let changelog = fs::read_to_string(Path::new(ROOT).join("CHANGELOG.md")).unwrap();
    for field in CHANGED_FIELDS.map(|field| field.trim_start_matches("journeys.")) {
        assert!(changelog.contains(&format!("`{field}`")), "{field}");
    }
}

#[test]
fn rules_logs_receipts_and_tallies_read_as_they_did() {
    each_release(Sandbox::new, |sandbox| replay(sandbox, "files.transcript"));
}

#[test]
fn snapshots_restore_and_play_on() {
    for release in releases().iter().filter(|release| !release.ends_with("1.0.0")) {
        let rules = Rules::parse(fs::read(release.join("game.toml")).unwrap()).unwrap();
        let (seed, file) =
            ("07".repeat(32).parse::<ServerSeed>().unwrap(), release.join("snapshot.json"));
        let bet = Bet::new(100).with_client_seed("玩家".parse().unwrap());
        let mut unbroken = Session::with_seed(rules.clone(), seed.clone(), None);
        (0..30).for_each(|_| drop(unbroken.play(&bet).unwrap()));
        if env::var_os("GEMFALL_ADD_SAMPLES").is_some() && !file.exists() {
            fs::write(&file, serde_json::to_string(&unbroken.snapshot()).unwrap()).unwrap();
        }
        let snapshot = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
        let mut restored = Session::restore(rules, seed, snapshot).unwrap();
        assert_eq!(restored.play(&bet).unwrap(), unbroken.play(&bet).unwrap());
    }
}

#[test]
fn the_files_that_the_page_saved_verify() {
    for release in releases().iter().filter(|release| !release.ends_with("1.0.0")) {
        let sandbox = Sandbox::new();
        sandbox.copy_folder(release.to_str().unwrap(), "");
        assert_eq!(
            sandbox.json("verify page.gfr --copies page.copies.json")["verdict"],
            "verified"
        );
    }
}

#[test]
fn a_sqlite_ledger_plays_on() {
    each_release(Sandbox::new, |sandbox| ledger_goes_on(with_its_ledger(sandbox)));
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn a_postgres_ledger_plays_on() {
    each_release(Sandbox::on_postgres, |sandbox| ledger_goes_on(with_its_ledger(sandbox)));
}

crate::on_each_ledger!(a_migration_that_is_cut_short_loses_nothing);

fn a_migration_that_is_cut_short_loses_nothing(sandbox: Sandbox) {
    sandbox.copy_folder("tests/released/1.0.0", "");
    with_its_ledger(&sandbox);
    // The migration's very last statement makes this table.
    let sql = |sql: &str| match &sandbox.cluster {
        Some(cluster) => drop(cluster.sql(&format!("SET search_path = gemfall; {sql}"))),
        None => Connection::open(sandbox.path("gemfall.db")).unwrap().execute_batch(sql).unwrap(),
    };
    sql("CREATE TABLE first_api_key_due (due BIGINT)");
    sandbox.refused("keys", "first_api_key_due");
    sql("DROP TABLE first_api_key_due");
    assert_eq!(sandbox.json("checkpoint")["size"], 4, "three seals and one close");
    ledger_goes_on(&sandbox);
}
