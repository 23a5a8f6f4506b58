use std::fs;

use serde_json::{Value, json};

use super::client::Server;
use crate::support::{Sandbox, finish};

fn on_a_failing_disk(sandbox: &Sandbox) -> Server {
    sandbox.write("disk.c", include_str!("failing_disk.c"));
    let compiled = finish(&mut sandbox.shell("cc -shared -fPIC disk.c -o disk.so -ldl"));
    assert_eq!(compiled.code, 0, "{}", compiled.stderr);
    Server::spawn(
        sandbox,
        Server::command(sandbox, "rules/duobao.toml").env("LD_PRELOAD", sandbox.path("disk.so")),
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
    server.call("", "/healthz", &Value::Null).assert_refused(503, "ledger_failed");
    assert_eq!(server.ok(&session.path, &Value::Null)["rounds"], 5);
    assert!(sandbox.read("serve.log").contains("disk is full"));

    fs::remove_file(sandbox.path("disk-full")).unwrap();
    rounds.extend(server.play(&session, 5, 5).rounds());
    assert_eq!(server.call("", "/healthz", &Value::Null).status, 200);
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

    let server = Server::start(&sandbox, "rules/duobao.toml");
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
