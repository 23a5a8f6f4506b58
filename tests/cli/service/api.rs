use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::client::{QUICK, Server, Session, assert_fits, openapi};
use crate::support::{Sandbox, json_lines, signal};

crate::on_each_ledger!(
    a_session_plays_rotates_and_verifies_as_the_document_says,
    the_server_never_picks_a_client_seed_skips_a_nonce_or_replays_one_otherwise,
    a_session_keeps_its_rules_and_key_and_is_shared_with_the_command_line,
    practice_stays_apart_and_nothing_shows_a_secret,
);

fn a_session_plays_rotates_and_verifies_as_the_document_says(sandbox: Sandbox) {
    let server = Server::start(&sandbox, QUICK);
    let game = server.call("", "/v1/games", &Value::Null).json["games"][0].take();
    assert_fits(&game, "Game");
    let rules = server
        .call("", &format!("/v1/rules/{}", game["rules_hash"].as_str().unwrap()), &Value::Null)
        .bytes;
    assert_eq!(game["rules_hash"], hex::encode(Sha256::digest(rules)));

    let first = server.commit();
    assert_fits(&first.opened, "OpenedSession");
    let rounds =
        [server.play(&first, 0, 100).rounds(), server.play(&first, 100, 70).rounds()].concat();
    assert!(rounds.iter().any(|round| round["bonus"].is_object()));
    rounds.iter().for_each(|round| assert_fits(round, "Round"));
    assert_eq!(server.ok(&format!("{}/rounds/7", first.path), &Value::Null), rounds[7]);
    let packed =
        server.call(&first.token, &format!("{}/rounds/7/packed", first.path), &Value::Null).bytes;
    assert_eq!(rounds[7]["receipt"]["result"], hex::encode(Sha256::digest(packed)));

    let rotate = || server.call(&first.token, &format!("{}/rotate", first.path), &json!({}));
    let rotated = rotate().json;
    assert_fits(&rotated["previous"], "Session");
    assert_eq!(rotate().json, rotated);
    let second = Session::new(rotated["next"].clone());
    assert_eq!(second.opened["commitment"], first.opened["next_commitment"]);
    assert_eq!(
        (&second.opened["progress"], &second.opened["client_seed"]),
        (&rounds[169]["progress"], &Value::Null)
    );
    let later = server.play(&second, 0, 5).rounds();
    rotate().assert_refused(409, "already_carried");

    assert_eq!(
        (server.prove(&sandbox, &first, &rounds), server.prove(&sandbox, &second, &later)),
        (170, 5)
    );
    assert_eq!(rotated["previous"]["close"]["closed_by"], "player");
    assert_eq!(server.ok(&second.path, &Value::Null)["close"]["closed_by"], "operator");
}

#[test]
fn every_documented_route_exists() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &format!("{QUICK} --practice"));
    for (route, item) in openapi()["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(route, _)| !route.ends_with("feed") && !route.ends_with("moves"))
    {
        let session = server.commit();
        server.play(&session, 0, 1);
        let part = |field: &str| session.opened[field].as_str().unwrap();
        let path = route
            .replace("{session}", part("session"))
            .replace("{rules_hash}", part("rules_hash"))
            .replace("{nonce}", "0")
            .replace("{series}", "real")
            .replace("consistency", "consistency?from=1");
        let (operation, body) = match item.get("post") {
            Some(post) => (
                post,
                if route.ends_with("rounds") {
                    json!({"nonce": 1, "stake": 10})
                } else {
                    json!({})
                },
            ),
            None => (&item["get"], Value::Null),
        };
        let is_open = operation["security"] == json!([]);
        assert_eq!(server.call("", &path, &body).status == 401, !is_open, "{route}");
        assert!(
            operation["responses"][server.call(&server.api_key, &path, &body).status.to_string()]
                .is_object(),
            "{route}"
        );
    }
    server.call("", "/v2/games", &Value::Null).assert_refused(404, "not_found");
    server.call("", "/v1/games", &json!({})).assert_refused(405, "wrong_method");
}

fn the_server_never_picks_a_client_seed_skips_a_nonce_or_replays_one_otherwise(sandbox: Sandbox) {
    let server = Server::start(&sandbox, QUICK);
    let session = server.commit();
    let play = |body| server.call(&session.token, &format!("{}/rounds", session.path), &body);
    play(json!({"nonce": 0, "stake": 100})).assert_refused(409, "no_client_seed");
    server
        .call(&server.api_key, "/v1/sessions", &json!({"client_seed": "early"}))
        .assert_refused(422, "invalid");
    let rounds = server.play(&session, 0, 2).rounds();
    assert_eq!(play(json!({"nonce": 1.0, "stake": 100.0})).rounds(), rounds[1..]);
    play(json!({"nonce": 2, "stake": 100.5})).assert_refused(422, "invalid");
    play(json!({"nonce": 3, "stake": 100})).assert_refused(409, "nonce_gap");
    play(json!({"nonce": 1, "stake": 200})).assert_refused(409, "played_otherwise");
    play(json!({"nonce": 2, "stake": 100, "client_seed": "other"}))
        .assert_refused(409, "other_client_seed");
    play(json!({"nonce": 2, "stake": 15})).assert_refused(409, "bad_stake");
    play(json!({"nonce": 2, "stake": 100, "level": 3})).assert_refused(409, "other_level");
    server
        .call(&session.token, &format!("{}/rounds/2", session.path), &Value::Null)
        .assert_refused(404, "not_found");

    assert_eq!(server.prove(&sandbox, &session, &rounds), 2);
    assert_eq!(server.play(&session, 0, 2).rounds(), rounds);
    server.play(&session, 2, 1).assert_refused(409, "revealed");
}

fn a_session_keeps_its_rules_and_key_and_is_shared_with_the_command_line(sandbox: Sandbox) {
    let mut server = Server::start(&sandbox, QUICK);
    let (session, old_key) = (server.commit(), server.public_key.clone());
    let mut rounds = server.play(&session, 0, 30).rounds();
    rounds.extend(sandbox.lines(&format!("play {} --rounds 30", session.opened["session"])));
    server.kill();

    sandbox
        .write("rules/duobao.toml", sandbox.read("rules/duobao.toml").replace("[2, 4,", "[1, 1,"));
    assert_eq!(sandbox.json("keys --new-signing-key")["keys"].as_array().unwrap().len(), 2);
    server = Server::start(&sandbox, QUICK);
    server.play(&session, 60, 30).assert_refused(409, "not_on_offer");
    rounds.extend(sandbox.lines(&format!("play {} --rounds 30", session.opened["session"])));
    let rotate = |secret| server.call(secret, &format!("{}/rotate", session.path), &json!({}));
    rotate(&session.token).assert_refused(403, "key_changed");
    rotate(&server.api_key).assert_refused(409, "not_on_offer");
    assert_eq!(server.ok(&session.path, &Value::Null)["revealed"], false);
    let seal = server.commit().opened["seal"].take();
    assert!(
        seal["public_key"] == *server.public_key
            && server.public_key != old_key
            && seal["serial"] == 2
    );
    server.public_key = old_key;
    assert_eq!(server.prove(&sandbox, &session, &rounds), 90);
}

#[test]
fn a_game_that_returns_over_100_percent_needs_the_flag() {
    let sandbox = Sandbox::new();
    sandbox.refused("serve even --listen 127.0.0.1:0", "--allow-rtp-over-100");
    sandbox.refused("serve even --listen 127.0.0.1:0", "simulating, to check");
    sandbox.write(
        "rich.toml",
        sandbox.read("rules/duobao.toml").replace("pay = 20 }", "pay = 2000 }"),
    );
    sandbox.refused("serve rich.toml --listen 127.0.0.1:0", "--allow-rtp-over-100");
    assert_eq!(
        Server::start(&sandbox, "even --allow-rtp-over-100").commit().opened["name"],
        "even"
    );
}

/// A round of the second level costs 20 stakes, and returns about 78% of that.
const WITH_A_BUY: &str = r#"
    name = "buy"
    max_win = 50
    [[level]]
    name = "base"
    size = 2
    min_group = 4
    gem = [{ name = "a", weight = 1, pays = [4] }, { name = "b", weight = 1, pays = [4] }]
    [[level]]
    name = "buy"
    like = "base"
    cost = 20
    feature = "free"
    gem = [{ name = "star", weight = 0.01, role = "scatter", spins = { 0 = 26 } }]
    [[feature]]
    name = "free"
    like = "base"
"#;

#[test]
fn a_feature_buy_counts_at_its_cost_everywhere() {
    let sandbox = Sandbox::new();
    sandbox.write("cheap.toml", WITH_A_BUY.replace("cost = 20", "cost = 10"));
    sandbox.refused("serve cheap.toml --listen 127.0.0.1:0", "level 2");
    sandbox.write("buy.toml", WITH_A_BUY);
    let server = Server::start(&sandbox, "buy.toml");
    let modes = server.ok("/v1/games", &Value::Null)["games"][0]["modes"].take();
    assert_eq!(modes[1], json!({"level": 2, "name": "buy", "cost": 2000, "max_rounds": 100}));

    let (session, mut feed) = (server.commit(), server.listen("/v1/feed", &server.api_key));
    let play = |level: Value| {
        let seed = session.client_seed();
        let bet =
            json!({"nonce": 0, "stake": 100, "rounds": 3, "level": level, "client_seed": seed});
        server.call(&session.token, &format!("{}/rounds", session.path), &bet)
    };
    play("bye".into()).assert_refused(409, "other_level");
    let rounds = play("buy".into()).rounds();
    assert_fits(&rounds[0], "Round");
    assert!(rounds.iter().all(|round| round["cost"] == 2000 && round["free_spins"].is_array()));
    assert_eq!(play(2.into()).rounds(), rounds);
    assert_eq!(feed.rounds().next().unwrap()["cost"], 2000);
    let metrics = server.call(&server.api_key, "/metrics", &Value::Null).bytes;
    let hash = &session.opened["rules_hash"];
    let staked = format!("staked_minor_units_total{{kind=\"real\",rules_hash={hash}}} 6000\n");
    assert!(String::from_utf8(metrics).unwrap().contains(&staked));
    assert_eq!(server.prove(&sandbox, &session, &rounds), 3);

    sandbox.ok("logs --out logs");
    let test = crate::audit::audit(&sandbox, "logs").1["returns"][0].take();
    assert_eq!((&test["total_stake"], &test["total_cost"]), (&300.into(), &6000.into()));
    assert_eq!(test["rtp"], test["total_win"].as_f64().unwrap() / 6000.0);
    assert!((0.74..0.8).contains(&test["designed_rtp"].as_f64().unwrap()), "{test}");
}

fn practice_stays_apart_and_nothing_shows_a_secret(sandbox: Sandbox) {
    let server = Server::start(&sandbox, &format!("{QUICK} --practice --verbose"));
    let mut feeds =
        [server.listen("/v1/feed", &server.api_key), server.listen("/v1/practice/feed", "")];
    let sessions = [server.commit(), server.practice()];
    assert_eq!(
        sessions.each_ref().map(|session| session.opened["seal"]["serial"].as_u64()),
        [Some(1); 2]
    );
    let played =
        [server.play(&sessions[0], 0, 100).rounds(), server.play(&sessions[1], 0, 90).rounds()];
    server.play(&sessions[1], 0, 5);

    let mut public =
        String::from_utf8(server.call(&server.api_key, "/metrics", &Value::Null).bytes).unwrap();
    for (kind, count) in [("real", 100), ("practice", 90)] {
        let hash = &sessions[0].opened["rules_hash"];
        assert!(
            public.contains(&format!(
                "gemfall_rounds_total{{kind=\"{kind}\",rules_hash={hash}}} {count}\n"
            )),
            "{public}"
        );
    }
    for (path, rounds) in ["/v1/top", "/v1/practice/top"].into_iter().zip(&played) {
        let top = server.ok(path, &Value::Null);
        let pays = |list: &[Value]| {
            list.iter().map(|round| round["pay"].as_u64().unwrap()).collect::<Vec<_>>()
        };
        let mut greatest = pays(rounds);
        greatest.sort_by(|a, b| b.cmp(a));
        assert_eq!(pays(top["wins"].as_array().unwrap()), greatest[..20]);
        public += &top.to_string();
    }
    let mut private = format!("{played:?}");
    for session in &sessions {
        private += &format!("{}{}", session.opened, server.ok(&session.path, &Value::Null));
        private += &hex::encode(
            server.call(&session.token, &format!("{}/log", session.path), &Value::Null).bytes,
        );
    }

    for (feed, rounds) in feeds.iter_mut().zip(&played) {
        let entries: Vec<Value> = feed.rounds().take(rounds.len()).collect();
        assert_fits(&entries[0], "FeedEntry");
        assert!(
            entries
                .iter()
                .map(|entry| &entry["packed"])
                .eq(rounds.iter().map(|round| &round["packed"]))
        );
        public += &format!("{entries:?}");
    }
    if cfg!(unix) {
        // A graceful stop ends the feeds, and exits 0.
        signal(server.process.lock().unwrap().id(), "TERM");
        assert!(feeds.iter_mut().all(|feed| feed.rounds().next().is_none()));
        assert!(server.process.lock().unwrap().wait().unwrap().success());
        assert_eq!(json_lines(&sandbox.read("serve.log")).last().unwrap()["message"], "stopped");
    } else {
        server.kill();
    }
    public += &sandbox.read("serve.log");

    for session in &sessions {
        let seed =
            sandbox.json(&format!("reveal {}", session.opened["session"]))["server_seed"].take();
        assert!(!format!("{public}{private}").contains(&seed.as_str().unwrap()[..16]));
        assert!(
            [&session.token, &session.client_seed(), &server.api_key]
                .iter()
                .all(|secret| !public.contains(*secret))
        );
    }
    assert!(!sandbox.ledger_text().contains(&server.api_key));
}
