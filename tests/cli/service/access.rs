use serde_json::{Value, json};

use super::client::{QUICK, Server, eventually};
use crate::support::Sandbox;

crate::on_each_ledger!(
    a_token_opens_only_its_own_session,
    a_running_server_follows_a_replaced_api_key,
);

fn a_token_opens_only_its_own_session(sandbox: Sandbox) {
    let server = Server::start(&sandbox, QUICK);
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
    let server = Server::start(&sandbox, QUICK);
    let mut feed = server.listen("/v1/feed", &server.api_key);
    let new_key = sandbox.json("keys --new-api-key --name default")["api_key"].take();
    let works = |key: &str| server.call(key, "/v1/top", &Value::Null).status == 200;
    eventually(|| works(new_key.as_str().unwrap()));
    assert!(!works(&server.api_key) && feed.rounds().next().is_none());
}

#[test]
fn named_keys_overlap_and_each_has_only_its_scopes() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, QUICK);
    let session = server.commit();
    let new_key = |flags: &str| {
        let made = sandbox.json(&format!("keys --new-api-key {flags}"));
        made["api_key"].as_str().unwrap().to_owned()
    };
    let keys = ["play", "read", "metrics"]
        .map(|scope| new_key(&format!("--name {scope} --scope {scope}")));
    let status = |key: &str, path: &str| server.call(key, path, &Value::Null).status;
    eventually(|| status(&keys[2], "/metrics") == 200);
    let (rounds, bet) =
        (format!("{}/rounds", session.path), json!({"nonce": 0, "stake": 10, "client_seed": "a"}));
    for (path, body, statuses) in [
        ("/v1/sessions", json!({}), [201, 403, 403]),
        (&rounds, bet, [200, 403, 403]),
        (&session.path, Value::Null, [200, 200, 403]),
        (&format!("{}/rotate", session.path), json!({}), [200, 403, 403]),
        ("/v1/sessions", Value::Null, [403, 200, 403]),
        ("/v1/rounds", Value::Null, [403, 200, 403]),
        ("/metrics", Value::Null, [403, 403, 200]),
    ] {
        let answers = keys.each_ref().map(|key| server.call(key, path, &body));
        assert_eq!(answers.each_ref().map(|answer| answer.status), statuses, "{path}");
        assert!(!answers[1].json.to_string().contains("token"), "{path}");
    }
    assert_eq!(status(&server.api_key, "/metrics"), 200);

    let replaced = new_key("--name metrics");
    sandbox.ok("keys --revoke-api-key default");
    sandbox.refused("keys --revoke-api-key default", "no API key is named");
    eventually(|| status(&server.api_key, "/metrics") == 401);
    assert_eq!(
        [status(&keys[2], "/metrics"), status(&replaced, "/metrics"), status(&replaced, "/v1/top")],
        [401, 200, 403]
    );
}
