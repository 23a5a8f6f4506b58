//! What each release stored must open whole in this one. `tests/released/README.md` says what is there.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{ROOT, Sandbox, json_lines};

fn each_release(sandbox: impl Fn() -> Sandbox, test: impl Fn(&Sandbox)) {
    let entries = fs::read_dir(Path::new(ROOT).join("tests/released")).unwrap().flatten();
    let releases: Vec<_> = entries.filter(|entry| entry.path().is_dir()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        let sandbox = sandbox();
        sandbox.copy_folder(release.path().to_str().unwrap(), "");
        test(&sandbox);
    }
}

/// Later versions may add fields, and reword what is for people.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, path: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (key, then) in
                then.iter().filter(|(key, _)| !["reason", "warnings"].contains(&&***key))
            {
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
fn rules_logs_receipts_and_tallies_read_as_they_did() {
    each_release(Sandbox::new, |sandbox| replay(sandbox, "files.transcript"));
}

#[test]
fn a_sqlite_ledger_plays_on() {
    each_release(Sandbox::new, |sandbox| {
        fs::rename(sandbox.path("ledger.sqlite"), sandbox.path("gemfall.db")).unwrap();
        ledger_goes_on(sandbox);
    });
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn a_postgres_ledger_plays_on() {
    each_release(Sandbox::on_postgres, |sandbox| {
        sandbox.cluster.as_ref().unwrap().sql(&sandbox.read("ledger.sql"));
        ledger_goes_on(sandbox);
    });
}
