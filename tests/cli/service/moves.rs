use serde_json::{Value, json};

use super::client::{Server, assert_fits};
use crate::support::Sandbox;

crate::on_each_ledger!(moves_survive_a_kill_and_are_safe_to_repeat,);

const GAME: &str = "rules/swap-five.toml --allow-rtp-over-100";

#[test]
fn a_game_with_moves_is_for_practice_unless_it_is_allowed() {
    let sandbox = Sandbox::new();
    sandbox.refused(&format!("serve {GAME} --listen 127.0.0.1:0"), "--allow-skill");
    let server = Server::start(&sandbox, &format!("{GAME} --practice"));
    server.call(&server.api_key, "/v1/sessions", &json!({})).assert_refused(409, "not_on_offer");
    assert_eq!(server.practice().opened["name"], "swap");
}

fn moves_survive_a_kill_and_are_safe_to_repeat(sandbox: Sandbox) {
    let start = || Server::start(&sandbox, &format!("{GAME} --allow-skill"));
    let mut server = start();
    let session = server.commit();
    let mut reply = server.play(&session, 0, 5).json;
    let path = format!("{}/rounds/0/moves", session.path);
    while let Some(open) = reply.get("open").cloned() {
        assert_fits(&open, "OpenRound");
        assert_eq!(
            (&reply["rounds"], &server.ok("/v1/top", &Value::Null)["wins"]),
            (&json!([]), &json!([]))
        );
        server
            .call(&session.token, &format!("{}/rounds/0", session.path), &Value::Null)
            .assert_refused(404, "not_found");
        server
            .call(&session.token, &path, &json!({"move": open["moves"], "swap": [0, 255]}))
            .assert_refused(409, "illegal_swap");
        server
            .call(&session.token, &path, &json!({"move": 9, "swap": open["legal"][0]}))
            .assert_refused(409, "move_gap");
        let body = json!({"move": open["moves"], "swap": open["legal"][0]});
        reply = server.ok(&path, &body);
        if open["moves"] == 1 {
            server.kill();
            server = start();
            assert_eq!(server.ok(&session.path, &Value::Null)["open"], reply["open"]);
        }
        assert_eq!(server.ok(&path, &body), reply);
    }
    assert_fits(&reply["rounds"][0], "Round");
    server.play(&session, 1, 1);
    assert_eq!(server.play(&session, 0, 1).json, reply);
    assert_eq!(server.prove(&sandbox, &session, reply["rounds"].as_array().unwrap()), 2);
}
