use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use rusqlite::Connection;
use serde_json::{Value, json};

use super::client::{QUICK, Server, eventually};
use crate::support::{Sandbox, finish, signal};

fn on_a_failing_disk(sandbox: &Sandbox) -> Server {
    sandbox.write("disk.c", include_str!("failing_disk.c"));
    let compiled = finish(&mut sandbox.shell("cc -shared -fPIC disk.c -o disk.so -ldl"));
    assert_eq!(compiled.code, 0, "{}", compiled.stderr);
    Server::spawn(
        sandbox,
        Server::command(sandbox, QUICK).env("LD_PRELOAD", sandbox.path("disk.so")),
    )
}

#[test]
fn a_full_disk_gives_no_round_or_seed_and_play_goes_on_afterwards() {
    let sandbox = Sandbox::new();
    let server = on_a_failing_disk(&sandbox);
    let session = server.commit();
    let mut rounds = server.play(&session, 0, 5).rounds();

    sandbox.write("disk-full", "");
    server.play(&session, 5, 1).assert_refused(503, "ledger_failed");
    server
        .call(&session.token, &format!("{}/reveal", session.path), &json!({}))
        .assert_refused(503, "ledger_failed");
    // Neither a refusal nor a repeat writes anything, so neither shows that the disk has room.
    server.play(&session, 9, 1);
    server.play(&session, 0, 1);
    server.call("", "/healthz", &Value::Null).assert_refused(503, "ledger_failed");
    assert_eq!(server.ok(&session.path, &Value::Null)["rounds"], 5);
    assert!(sandbox.read("serve.log").contains("disk is full"));

    fs::remove_file(sandbox.path("disk-full")).unwrap();
    eventually(|| server.status("/healthz") == 200);
    rounds.extend(server.play(&session, 5, 5).rounds());
    assert_eq!(server.prove(&sandbox, &session, &rounds), 10);
}

#[test]
fn a_write_that_reported_failure_but_persisted_is_found_by_the_retry() {
    let sandbox = Sandbox::new();
    let server = on_a_failing_disk(&sandbox);
    let session = server.commit();
    let mut rounds = server.play(&session, 0, 5).rounds();

    sandbox.write("sync-lies", "");
    server.play(&session, 5, 1).assert_refused(503, "ledger_failed");
    server.kill();

    let server = Server::start(&sandbox, QUICK);
    assert_eq!(
        server.ok(&session.path, &Value::Null)["rounds"],
        6,
        "the write should have persisted"
    );
    let other_stake = json!({"nonce": 5, "stake": 500});
    server
        .call(&session.token, &format!("{}/rounds", session.path), &other_stake)
        .assert_refused(409, "played_otherwise");
    rounds.extend(server.play(&session, 5, 1).rounds());
    assert_eq!(server.prove(&sandbox, &session, &rounds), 6);
}

#[test]
fn nothing_is_acknowledged_once_a_file_of_the_ledger_is_gone_or_replaced() {
    for accident in
        ["rm gemfall.db-wal", "rm gemfall.db-shm", "rm gemfall.db*", "mv copy.db gemfall.db"]
    {
        let sandbox = Sandbox::new();
        let server = Server::start(&sandbox, QUICK);
        let session = server.commit();
        sandbox.ok("backup --out copy.db");
        let rounds = server.play(&session, 0, 5).rounds();
        assert_eq!(finish(&mut sandbox.shell(accident)).code, 0);
        server.play(&session, 5, 1).assert_refused(503, "ledger_failed");
        assert_eq!((server.status("/healthz"), server.status("/livez")), (503, 200));
        eventually(|| sandbox.read("serve.log").contains("deleted or replaced"));
        server.kill();
        if accident.starts_with("rm gemfall.db-") {
            assert_eq!(Server::start(&sandbox, QUICK).prove(&sandbox, &session, &rounds), 5);
        } else if accident.starts_with("rm") {
            sandbox.refused(
                &format!("serve {QUICK} --listen 127.0.0.1:0 --no-create"),
                "is not there",
            );
            assert!(!sandbox.path("gemfall.db").exists());
        }
    }
}

/// Plays enough rounds to fill the write-ahead log, so that the next writer checkpoints it.
fn fill_the_log(sandbox: &Sandbox) {
    let session = sandbox.json("commit rules/duobao.toml")["session"].as_str().unwrap().to_owned();
    sandbox.ok(&format!("play {session} --client-seed other --rounds 90000"));
}

#[test]
fn nothing_is_acknowledged_once_a_file_of_the_ledger_is_overwritten_in_place() {
    for accident in [
        "cp backup.db gemfall.db",
        "cp closed.db gemfall.db",
        "cp vacuumed.db gemfall.db",
        "cp -p early/gemfall.db .",
        "dd if=early/gemfall.db of=gemfall.db conv=notrunc",
        "dd if=/dev/null of=gemfall.db bs=1k seek=200",
        ": > gemfall.db",
        ": > gemfall.db-wal",
        "dd if=/dev/null of=gemfall.db-wal bs=1k seek=5",
        "cp early/gemfall.db-wal .",
        "cp late/gemfall.db-wal .",
        "dd if=late/gemfall.db-shm of=gemfall.db-shm conv=notrunc",
        "for file in early/*; do dd if=$file of=${file#*/} conv=notrunc; done",
    ] {
        let sandbox = Sandbox::new();
        let run = |script| assert_eq!(finish(&mut sandbox.shell(script)).code, 0, "{script}");
        let server = Server::start(&sandbox, QUICK);
        let (session, other) = (server.commit(), server.commit());
        sandbox.ok("backup --out backup.db");
        run("mkdir early late; cp gemfall.db* early; cp backup.db closed.db");
        sandbox.ok("close-all --yes --ledger closed.db");

        // Another program's checkpoint changes the file too, and is no fault.
        let outsider = Connection::open(sandbox.path("gemfall.db")).unwrap();
        for nonce in (0..3000).step_by(100) {
            server.play(&other, nonce, 100).rounds();
        }
        outsider.execute_batch("PRAGMA wal_checkpoint(RESTART)").unwrap();
        server.play(&session, 0, 1).rounds();
        run("cp gemfall.db* late");
        server.play(&session, 1, 1).rounds();
        outsider.execute("VACUUM INTO ?1", [sandbox.path("vacuumed.db").to_str()]).unwrap();
        drop(outsider);

        run(accident);
        for _ in 0..2 {
            assert_eq!(server.play(&session, 2, 1).status, 503, "{accident}");
        }
        assert_eq!((server.status("/healthz"), server.status("/livez")), (503, 200));
        eventually(|| sandbox.read("serve.log").contains("was overwritten"));
    }
}

#[test]
fn a_backup_copied_over_a_ledger_is_never_mixed_with_its_log() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, QUICK);
    let session = server.commit();
    let rounds = server.play(&session, 0, 5).rounds();
    sandbox.ok("backup --out backup.db");
    server.play(&session, 5, 5).rounds();
    fs::copy(sandbox.path("backup.db"), sandbox.path("gemfall.db")).unwrap();
    sandbox.refused("commit rules/duobao.toml", "was overwritten");
    signal(server.process.lock().unwrap().id(), "TERM");
    server.process.lock().unwrap().wait().unwrap();

    let bytes = |name| fs::read(sandbox.path(name)).unwrap();
    assert!(bytes("gemfall.db") == bytes("backup.db"));
    sandbox.refused("close-all --yes", "was overwritten");
    assert_eq!(finish(&mut sandbox.shell("rm gemfall.db-*")).code, 0);
    sandbox.ok("close-all --yes");
    assert_eq!(Server::start(&sandbox, QUICK).prove(&sandbox, &session, &rounds), 5);
}

#[test]
fn the_checkpoints_and_upkeep_of_other_processes_are_no_fault() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, QUICK);
    let (session, mut rounds) = (server.commit(), Vec::new());
    std::thread::scope(|scope| {
        let others = scope.spawn(|| {
            fill_the_log(&sandbox);
            assert!(fs::metadata(sandbox.path("gemfall.db")).unwrap().len() > 1 << 20);
            let outsider = Connection::open(sandbox.path("gemfall.db")).unwrap();
            let upkeep = [
                "PRAGMA wal_checkpoint(TRUNCATE)",
                "CREATE TABLE notes AS SELECT zeroblob(1000000)",
                "PRAGMA wal_checkpoint(RESTART)",
                "DROP TABLE notes; VACUUM",
                "PRAGMA wal_checkpoint(PASSIVE)",
            ];
            for script in upkeep.iter().cycle().take(10) {
                outsider.execute_batch(script).unwrap();
                sandbox.ok("commit rules/duobao.toml");
            }
        });
        while !others.is_finished() {
            rounds.extend(server.play(&session, rounds.len() as u64, 1).rounds());
        }
    });
    assert_eq!(server.prove(&sandbox, &session, &rounds), rounds.len() as u64);
    assert!(!sandbox.read("serve.log").contains("ERROR"));
}

#[test]
fn a_log_that_nobody_reads_holds_up_no_play() {
    let sandbox = Sandbox::new();
    let mut command = Server::command(&sandbox, &format!("{QUICK} --verbose"));
    let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let log = BufReader::new(process.stderr.take().unwrap());
    let server = Server::once_started(&sandbox, process);
    (0..5500).for_each(|_| assert_eq!(server.status("/livez"), 200));
    assert_eq!(server.play(&server.commit(), 0, 1).status, 200);
    assert!(log.lines().any(|line| line.unwrap().contains("dropped from this log")));
}

#[test]
fn nohup_protects_a_long_run() {
    let sandbox = Sandbox::new();
    let run =
        "exec nohup gemfall simulate rules/duobao.toml --rounds 1T --threads 1 --tally t.tally";
    let mut run = sandbox.shell(run).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let status = format!("/proc/{}/status", run.id());
    let has = |mask: &str, signal: u32| {
        let status = fs::read_to_string(&status).unwrap();
        let mask = status.lines().find_map(|line| line.strip_prefix(mask)).unwrap();
        u64::from_str_radix(mask.trim(), 16).unwrap() >> (signal - 1) & 1 == 1
    };
    const HANGUP: u32 = 1;
    const TERMINATE: u32 = 15;
    eventually(|| has("SigCgt:", TERMINATE));
    let is_protected = has("SigIgn:", HANGUP);
    signal(run.id(), "TERM");
    assert!(run.wait().unwrap().code() == Some(130) && is_protected);
}
