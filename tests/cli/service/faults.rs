use std::fs;
use std::process::Stdio;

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
fn a_log_that_nobody_reads_holds_up_no_play() {
    let sandbox = Sandbox::new();
    let mut command = Server::command(&sandbox, &format!("{QUICK} --verbose"));
    let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _unread = process.stderr.take();
    let server = Server::once_started(&sandbox, process);
    (0..5500).for_each(|_| assert_eq!(server.status("/livez"), 200));
    assert_eq!(server.play(&server.commit(), 0, 1).status, 200);
    let metrics =
        String::from_utf8(server.call(&server.api_key, "/metrics", &Value::Null).bytes).unwrap();
    let dropped = metrics.lines().find_map(|line| line.strip_prefix("gemfall_dropped_log_lines "));
    assert!(dropped.unwrap().parse::<u64>().unwrap() > 0);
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
