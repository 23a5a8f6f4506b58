//! Blind sessions over HTTP.

use serde_json::{Value, json};

use super::client::{QUICK, Server, Session, assert_fits};
use crate::operator::chain;
use crate::support::Sandbox;

crate::on_each_ledger!(
    a_blind_session_takes_only_the_next_link_and_verifies,
    a_blind_round_with_moves_keeps_its_link_through_a_kill,
);

fn commit_blind(server: &Server) -> Session {
    Session::new(server.ok("/v1/sessions", &json!({"blind": true})))
}

fn assert_verifies(
    sandbox: &Sandbox,
    server: &Server,
    session: &Session,
    seed: &str,
    kept: &Value,
) {
    server.ok(&format!("{}/reveal", session.path), &json!({}));
    let log = server.call(&session.token, &format!("{}/log", session.path), &Value::Null);
    sandbox.write("s.gfr", log.bytes);
    sandbox.write("kept.json", format!("{}{kept}", session.opened));
    let opened = &session.opened;
    sandbox.ok(&format!("checkpoint --session {} --out proof.json", opened["session"]));
    let report = sandbox.json(&format!(
        "verify s.gfr --blind --commitment {} --rules {} --client-seed {seed} --receipts kept.json --checkpoint proof.json",
        opened["commitment"], opened["rules_hash"]
    ));
    assert_eq!(
        (&report["verdict"], &report["log"]["public_log"]),
        (&"verified".into(), &"seal_and_close".into())
    );
}

fn a_blind_session_takes_only_the_next_link_and_verifies(sandbox: Sandbox) {
    let (server, links) = (Server::start(&sandbox, QUICK), chain("player", 20));
    let session = commit_blind(&server);
    assert!(session.opened["blind"] == true && session.opened["seal"]["blind"] == true);
    let play = |session: &Session, nonce: u64, rounds: u64, link: Option<usize>| {
        let link = link.map(|number| &links[number]);
        let bet = json!({"nonce": nonce, "rounds": rounds, "stake": 100, "client_seed": links[0], "link": link});
        server.call(&session.token, &format!("{}/rounds", session.path), &bet)
    };
    play(&session, 0, 1, None).assert_refused(409, "no_link");
    play(&session, 0, 1, Some(2)).assert_refused(409, "wrong_link");
    play(&session, 0, 5, Some(4)).assert_refused(409, "wrong_link");
    play(&server.commit(), 0, 1, Some(1)).assert_refused(409, "not_blind");
    let untouched = server.ok(&session.path, &Value::Null);
    assert!(untouched["rounds"] == 0 && untouched["client_seed"].is_null());

    let first = play(&session, 0, 5, Some(5)).rounds();
    assert_fits(&first[0], "Round");
    let overlapping = play(&session, 3, 9, Some(12));
    let kept = json!([first, overlapping.json]);
    assert_eq!(overlapping.rounds()[..2], first[3..]);
    play(&session, 3, 1, Some(5)).assert_refused(409, "wrong_link");
    assert_eq!(server.ok(&format!("{}/rounds/2", session.path), &Value::Null)["link"], links[3]);
    assert_verifies(&sandbox, &server, &session, &links[0], &kept);

    let next = server.ok(&format!("{}/rotate", session.path), &json!({}))["next"].take();
    assert!(next["blind"] == true && next["commitment"] == session.opened["next_commitment"]);
}

fn a_blind_round_with_moves_keeps_its_link_through_a_kill(sandbox: Sandbox) {
    let start =
        || Server::start(&sandbox, "rules/swap-five.toml --allow-rtp-over-100 --allow-skill");
    let (mut server, links) = (start(), chain("player", 2));
    let session = commit_blind(&server);
    let play = |server: &Server, rounds: usize| {
        let bet = json!({"nonce": 0, "rounds": rounds, "stake": 100, "client_seed": links[0], "link": links[rounds]});
        server.call(&session.token, &format!("{}/rounds", session.path), &bet)
    };
    play(&server, 2).assert_refused(409, "too_many_links");
    let opened = play(&server, 1).json;
    server.kill();
    server = start();
    assert_eq!(play(&server, 1).json, opened);
    let swap = json!({"move": 0, "swap": opened["open"]["legal"][0]});
    let moved = server.ok(&format!("{}/rounds/0/moves", session.path), &swap);
    assert_verifies(&sandbox, &server, &session, &links[0], &json!([opened, moved]));
}
