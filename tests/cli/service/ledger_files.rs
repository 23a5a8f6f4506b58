//! Accidents to the files of an SQLite ledger under a running server.

use std::fs;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use rusqlite::Connection;

use super::client::{QUICK, Server, eventually};
use crate::support::{Sandbox, finish, signal};

const CHECKPOINT: &str = "PRAGMA wal_checkpoint(TRUNCATE)";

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

fn stop(server: &Server) {
    let mut process = server.process.lock().unwrap();
    signal(process.id(), "TERM");
    process.wait().unwrap();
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
        "cp whole.db gemfall.db",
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
        let mut rounds = server.play(&session, 0, 1).rounds();
        run("cp gemfall.db* late");
        rounds.extend(server.play(&session, 1, 1).rounds());
        outsider.execute("VACUUM INTO ?1", [sandbox.path("vacuumed.db").to_str()]).unwrap();
        // As a copy by SQLite's backup API does, this one holds what was only in the log.
        run("cp late/gemfall.db whole.db; cp late/gemfall.db-wal whole.db-wal");
        Connection::open(sandbox.path("whole.db")).unwrap().execute_batch(CHECKPOINT).unwrap();
        if accident.contains("whole.db") {
            outsider.execute_batch(CHECKPOINT).unwrap();
        }
        drop(outsider);

        run(accident);
        for _ in 0..2 {
            assert_eq!(server.play(&session, 2, 1).status, 503, "{accident}");
        }
        assert_eq!((server.status("/healthz"), server.status("/livez")), (503, 200));
        let words =
            if accident.contains("-shm") { "-shm was overwritten" } else { "was overwritten" };
        eventually(|| sandbox.read("serve.log").contains(words));
        if accident.contains("-shm") {
            stop(&server);
            assert_eq!(Server::start(&sandbox, QUICK).prove(&sandbox, &session, &rounds), 2);
        }
    }
}

#[test]
fn an_older_log_is_noticed_by_an_idle_server_and_never_checkpointed() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, QUICK);
    let session = server.commit();
    let play = |nonces: Range<u64>| {
        nonces.for_each(|nonce| drop(server.play(&session, nonce, 1).rounds()))
    };
    play(0..40);
    let older_log = fs::read(sandbox.path("gemfall.db-wal")).unwrap();
    play(40..50);
    Connection::open(sandbox.path("gemfall.db")).unwrap().execute_batch(CHECKPOINT).unwrap();
    play(50..55);
    let database = fs::read(sandbox.path("gemfall.db")).unwrap();

    sandbox.write("gemfall.db-wal", older_log);
    eventually(|| server.status("/healthz") == 503);
    stop(&server);
    assert!(fs::read(sandbox.path("gemfall.db")).unwrap() == database);
}

#[test]
fn the_rounds_of_a_deleted_log_are_saved_once_readers_allow_it() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, QUICK);
    let session = server.commit();
    let reader = Connection::open(sandbox.path("gemfall.db")).unwrap();
    reader.execute_batch("BEGIN").unwrap();
    reader.query_one("SELECT count(*) FROM rounds", [], |_| Ok(())).unwrap();
    // The database grows, so the log holds its first page, which every command reads.
    let batches =
        (0..500).step_by(100).flat_map(|nonce| server.play(&session, nonce, 100).rounds());
    let rounds: Vec<_> = batches.collect();

    fs::remove_file(sandbox.path("gemfall.db-wal")).unwrap();
    sandbox.refused("keys", "-wal was deleted or cut short");
    eventually(|| sandbox.read("serve.log").contains("not yet saved"));
    drop(reader);
    eventually(|| sandbox.read("serve.log").contains("now saved"));
    server.kill();
    assert_eq!(Server::start(&sandbox, QUICK).prove(&sandbox, &session, &rounds), 500);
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
    stop(&server);

    let bytes = |name| fs::read(sandbox.path(name)).unwrap();
    assert!(bytes("gemfall.db") == bytes("backup.db"));
    sandbox.refused("close-all --yes", "was overwritten");
    assert_eq!(finish(&mut sandbox.shell("rm gemfall.db-*")).code, 0);
    sandbox.ok("close-all --yes");
    sandbox
        .write("api.key", sandbox.json("keys --new-api-key --name a")["api_key"].as_str().unwrap());
    assert_eq!(Server::start(&sandbox, QUICK).prove(&sandbox, &session, &rounds), 5);
}

#[test]
fn the_checkpoints_and_upkeep_of_other_processes_are_no_fault() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, QUICK);
    let (session, mut rounds) = (server.commit(), Vec::new());
    std::thread::scope(|scope| {
        let others = scope.spawn(|| {
            let other = sandbox.json("commit rules/duobao.toml")["session"].take();
            // These rounds alone fill the write-ahead log, so that it is checkpointed.
            sandbox.ok(&format!("play {other} --client-seed other --rounds 160000"));
            assert!(fs::metadata(sandbox.path("gemfall.db")).unwrap().len() > 1 << 20);
            let outsider = Connection::open(sandbox.path("gemfall.db")).unwrap();
            let upkeep = [
                CHECKPOINT,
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
fn a_writer_that_pauses_while_it_updates_the_index_is_no_fault() {
    /// The index starts with two copies of its header. A commit writes this one first.
    const SECOND_HEADER_OFFSET: u64 = 48;
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, QUICK);
    let session = server.commit();
    let mut rounds = server.play(&session, 0, 5).rounds();
    let index = fs::File::options().read(true).write(true).open(sandbox.path("gemfall.db-shm"));
    let (index, mut header) = (index.unwrap(), [0; 48]);
    let writer = Connection::open(sandbox.path("gemfall.db")).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    index.read_exact_at(&mut header, SECOND_HEADER_OFFSET).unwrap();
    index.write_all_at(&[0; 48], SECOND_HEADER_OFFSET).unwrap();
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| server.play(&session, 5, 1).rounds());
        // The server's check of the log asks this too, and so must be waiting with the bet.
        let probe = Connection::open(sandbox.path("gemfall.db")).unwrap();
        probe.busy_timeout(Duration::from_millis(300)).unwrap();
        let is_busy = probe.query_row("PRAGMA wal_checkpoint(NOOP)", [], |row| row.get(0));
        assert!(is_busy.unwrap_or(true) && !waiting.is_finished());
        index.write_all_at(&header, SECOND_HEADER_OFFSET).unwrap();
        writer.execute_batch("ROLLBACK").unwrap();
        rounds.extend(waiting.join().unwrap());
    });
    assert_eq!(server.prove(&sandbox, &session, &rounds), 6);
}

#[test]
fn a_ledger_that_shrinks_by_auto_vacuum_is_no_fault() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, QUICK);
    let (session, mut rounds) = (server.commit(), Vec::new());
    let outsider = Connection::open(sandbox.path("gemfall.db")).unwrap();
    let grow = "PRAGMA auto_vacuum = FULL; VACUUM; CREATE TABLE notes AS SELECT zeroblob(1000000)";
    for (script, is_large) in [(grow, true), ("DELETE FROM notes", false)] {
        for step in [script, CHECKPOINT] {
            outsider.execute_batch(step).unwrap();
            for _ in 0..3 {
                rounds.extend(server.play(&session, rounds.len() as u64, 1).rounds());
            }
        }
        assert_eq!(fs::metadata(sandbox.path("gemfall.db")).unwrap().len() > 1_000_000, is_large);
    }
    assert_eq!(server.prove(&sandbox, &session, &rounds), 12);
}
