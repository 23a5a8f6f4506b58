//! Backups, read-only copies, and ledgers whose secrets are encrypted.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::service::client::{QUICK, Server};
use crate::support::{Sandbox, finish};

crate::on_each_ledger!(
    a_backup_of_a_live_ledger_is_whole_and_refuses_play_until_close_all,
    a_released_ledger_is_encrypted_and_its_backup_foresees_nothing,
);

fn a_backup_of_a_live_ledger_is_whole_and_refuses_play_until_close_all(sandbox: Sandbox) {
    let server = Server::start(&sandbox, QUICK);
    let (session, done) = (server.commit(), AtomicBool::new(false));
    let id = session.opened["session"].as_str().unwrap();
    sandbox.ok(&format!("play {id} --client-seed {} --rounds 2500", session.client_seed()));
    let ran = thread::scope(|scope| {
        scope.spawn(|| {
            for nonce in (2500..).take_while(|_| !done.load(Ordering::Relaxed)) {
                server.play(&session, nonce, 1).rounds();
            }
        });
        let ran = sandbox.run("backup --out copy.db");
        done.store(true, Ordering::Relaxed);
        ran
    });
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    sandbox.assert_private("copy.db");
    sandbox.refused("backup --out copy.db", "exists already");

    let rounds = sandbox.json(&format!("log {id} --out s.gfr --ledger copy.db"))["rounds"].take();
    assert!(rounds.as_u64() >= Some(2500) && sandbox.run("verify s.gfr").code == 3);
    for command in [&format!("play {id}"), "commit", &format!("serve {QUICK} --listen 127.0.0.1:0")]
    {
        sandbox.refused(&format!("{command} --ledger copy.db"), "close-all");
    }
    assert_eq!(sandbox.json("close-all --yes --ledger copy.db")["closed"], 1);
    sandbox.refused(&format!("play {id} --ledger copy.db"), "never played again");

    sandbox.write(
        "api.key",
        sandbox.json("keys --new-api-key --name a --ledger copy.db")["api_key"].as_str().unwrap(),
    );
    let mut restored = "copy.db".to_owned();
    if let Some(cluster) = &sandbox.cluster {
        cluster.sql("CREATE DATABASE restored");
        restored = cluster.address().replace("/postgres", "/restored");
        sandbox.ok(&format!("move-ledger --ledger copy.db --into {restored}"));
    }
    let server = Server::start(&sandbox, &format!("{QUICK} --no-create --ledger {restored}"));
    assert_eq!(server.commit().opened["seal"]["serial"], 2);
    let last = rounds.as_u64().unwrap() - 1;
    let page = server.ok(&format!("/v1/rounds?after={last}"), &serde_json::Value::Null);
    assert_eq!((&page["cursor"], &page["rounds"][0]["nonce"]), (&rounds, &last.into()));
}

#[test]
#[cfg(unix)]
fn commands_that_only_read_work_on_a_read_only_copy() {
    use std::fs::Permissions;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    use crate::support::BINARY;

    let sandbox = Sandbox::new();
    let at = |name: &str| sandbox.path(name);
    sandbox.copy_folder("tests/released/1.0.0", "shelf");
    fs::copy(at("shelf/ledger.sqlite"), at("gemfall.db")).unwrap();
    sandbox.ok("backup --out shelf/backup.db");
    fs::copy(at("gemfall.db"), at("shelf/plain-copy.db")).unwrap();
    fs::create_dir(at("out")).unwrap();
    // Root may write anything, so the commands then run as nobody, who needs a binary within reach.
    let is_root = fs::metadata(at("out")).unwrap().uid() == 0;
    fs::hard_link(BINARY, at("gemfall"))
        .or_else(|_| fs::copy(BINARY, at("gemfall")).map(drop))
        .unwrap();
    let set_mode =
        |name: &str, mode| fs::set_permissions(at(name), Permissions::from_mode(mode)).unwrap();
    let copies = ["ledger.sqlite", "backup.db", "plain-copy.db"];
    copies.iter().for_each(|name| set_mode(&format!("shelf/{name}"), 0o444));
    [("", 0o755), ("out", 0o777), ("shelf", 0o555)]
        .iter()
        .for_each(|(name, mode)| set_mode(name, *mode));
    let run = |line: String| {
        let mut command = sandbox.shell(&format!("cd out; TMPDIR=$PWD ../gemfall {line}"));
        finish(if is_root { command.uid(65534).gid(65534) } else { &mut command })
    };
    for name in copies {
        let ledger = format!("--ledger ../shelf/{name}");
        for line in
            ["keys", "checkpoint", "report --to 2020-01-01", "log 42f38c597b0db8d6 --out s.gfr"]
        {
            let ran = run(format!("{line} {ledger}"));
            assert_eq!(ran.code, 0, "{line} {name}: {}", ran.stderr);
        }
        assert!(run(format!("logs --out {name}.logs {ledger}")).stdout.contains("3 logs"));
        let refused = run(format!("close-all --yes {ledger}"));
        assert!(
            refused.code == 2 && refused.stderr.contains("can be written"),
            "{}",
            refused.stderr
        );
    }
    set_mode("shelf", 0o755);
}

fn a_released_ledger_is_encrypted_and_its_backup_foresees_nothing(sandbox: Sandbox) {
    const OPEN: &str = "a09698ecc95ccaff";
    sandbox.copy_folder("tests/released/1.0.0", "");
    // This test names the key for each command itself.
    drop(fs::remove_file(sandbox.path("ledger.key")));
    fs::copy(sandbox.path("ledger.sqlite"), sandbox.path("plain.db")).unwrap();
    match &sandbox.cluster {
        Some(cluster) => drop(cluster.sql(&sandbox.read("ledger.sql"))),
        None => fs::rename(sandbox.path("ledger.sqlite"), sandbox.path("gemfall.db")).unwrap(),
    }
    let plain = rusqlite::Connection::open(sandbox.path("plain.db")).unwrap();
    let sql = "SELECT server_seed FROM sessions UNION SELECT next_server_seed FROM sessions
               UNION SELECT lower(hex(secret)) FROM signing_keys";
    let mut select = plain.prepare(sql).unwrap();
    let secrets: Vec<String> = select.query_map([], |row| row.get(0)).unwrap().flatten().collect();
    let shows_a_secret = |bytes: &[u8]| {
        let texts = [String::from_utf8_lossy(bytes).into(), hex::encode(bytes)];
        secrets.iter().any(|secret| texts.iter().any(|text| text.contains(secret)))
    };
    let stored = || match &sandbox.cluster {
        Some(cluster) => cluster.dump().into_bytes(),
        None => fs::read(sandbox.path("gemfall.db")).unwrap(),
    };
    assert!(shows_a_secret(&stored()));

    for (name, digit) in [("right.key", "a"), ("wrong.key", "b"), ("bad.key", "no")] {
        sandbox.write(name, digit.repeat(64) + "\r\n");
    }
    let with = |key: &str, line: &str| finish(sandbox.command(line).env("GEMFALL_KEY_FILE", key));
    assert!(with("bad.key", "commit").stderr.contains("64 hex digits"));
    assert_eq!(with("right.key", "commit").code, 0);
    sandbox.ok("backup --out stolen.db");
    assert!(
        !shows_a_secret(&stored())
            && !shows_a_secret(&fs::read(sandbox.path("stolen.db")).unwrap())
    );
    for line in [
        &format!("play {OPEN}"),
        "commit",
        "keys --new-signing-key",
        "close-all --yes --ledger stolen.db",
    ] {
        sandbox.refused(line, "GEMFALL_KEY_FILE");
        assert!(with("wrong.key", line).stderr.contains("does not open"), "{line}");
    }

    let play = format!("play {OPEN} --rounds 3 --json");
    assert_eq!(with("right.key", &play).stdout, sandbox.ok(&format!("{play} --ledger plain.db")));
    for line in ["keys --new-signing-key", "close-all --yes", &format!("commit --after {OPEN}")] {
        assert_eq!(with("right.key", line).code, 0, "{line}");
    }
}

#[test]
#[ignore = "waits 30 seconds for a lock"]
fn encryption_says_so_when_a_reader_keeps_the_plain_secrets_in_the_file() {
    let sandbox = Sandbox::new();
    sandbox.ok("commit");
    let reader = rusqlite::Connection::open(sandbox.path("gemfall.db")).unwrap();
    reader.execute_batch("BEGIN").unwrap();
    let seed: String =
        reader.query_one("SELECT server_seed FROM sessions", [], |row| row.get(0)).unwrap();
    // Closing the file in this process would release the reader's lock.
    let shows_the_seed =
        || finish(&mut sandbox.shell(&format!("grep {seed} gemfall.db*"))).code == 0;

    sandbox.write("key", "a".repeat(64));
    let ran = finish(sandbox.command("commit").env("GEMFALL_KEY_FILE", "key"));
    assert!(ran.code == 2 && ran.stderr.contains("may still hold"), "{}", ran.stderr);
    assert!(shows_the_seed());
    reader.execute_batch("COMMIT; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    assert!(!shows_the_seed());
}
