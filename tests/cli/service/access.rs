use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::client::Server;
use crate::support::Sandbox;

crate::on_each_ledger!(
    a_token_opens_only_its_own_session,
    a_running_server_follows_a_replaced_api_key,
);

fn a_token_opens_only_its_own_session(sandbox: Sandbox) {
    let server = Server::start(&sandbox, "rules/duobao.toml");
    let (mine, theirs) = (server.commit(), server.commit());
    server.play(&theirs, 0, 1);
    let play = json!({"nonce": 1, "stake": 100});
    for (route, body) in [
        ("", Value::Null),
        ("/rounds", play),
        ("/rounds/0", Value::Null),
        ("/log", Value::Null),
        ("/reveal", json!({})),
        ("/rotate", json!({})),
    ] {
        server
            .call(&mine.token, &format!("{}{route}", theirs.path), &body)
            .assert_refused(401, "unauthorized");
    }
    for (route, body) in [
        ("/v1/sessions", json!({})),
        ("/v1/feed", Value::Null),
        ("/v1/top", Value::Null),
        ("/metrics", Value::Null),
    ] {
        server.call(&mine.token, route, &body).assert_refused(401, "unauthorized");
    }
    server.call("", "/v1/practice/sessions", &json!({})).assert_refused(404, "not_found");
    server
        .call(&mine.token, "/v1/sessions/0123456789abcdef", &Value::Null)
        .assert_refused(401, "unauthorized");
    let after = server.ok(&theirs.path, &Value::Null);
    assert_eq!((&after["rounds"], &after["revealed"]), (&json!(1), &json!(false)));
}

fn a_running_server_follows_a_replaced_api_key(sandbox: Sandbox) {
    let server = Server::start(&sandbox, "rules/duobao.toml");
    let new_key = sandbox.json("keys --new-api-key")["api_key"].take();
    let works = |key: &str| server.call(key, "/v1/top", &Value::Null).status == 200;
    assert!((0..600).any(|_| works(new_key.as_str().unwrap()) || {
        thread::sleep(Duration::from_millis(100));
        false
    }));
    assert!(!works(&server.api_key));
}
