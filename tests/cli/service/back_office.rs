//! What an operator's back end needs beyond play: limits, references, lists, cursors, reports, upkeep.

use serde_json::{Value, json};

use super::client::{QUICK, Server, Session, assert_fits, eventually};
use crate::support::{ROOT, Sandbox};

crate::on_each_ledger!(
    a_players_sessions_and_rounds_are_listed_and_a_key_makes_one_session,
    the_feed_resumes_from_any_cursor_with_no_gap,
    idle_sessions_expire_and_old_practice_rounds_are_pruned,
);

pub fn configured(sandbox: &Sandbox, settings: &str) -> Server {
    sandbox.write("serve.toml", settings);
    Server::start(sandbox, "--config serve.toml --allow-rtp-over-100")
}

pub fn list(server: &Server, path: &str, field: &str) -> Vec<Value> {
    server.ok(path, &Value::Null)[field].as_array().unwrap().clone()
}

#[test]
fn settings_in_a_code_page_need_its_name() {
    let sandbox = Sandbox::new();
    sandbox.write("serve.toml", b"# Gr\xfc\xdfe\r\npractice = true\r\n");
    sandbox.refused("serve --config serve.toml", "--encoding");
    Server::start(&sandbox, &format!("{QUICK} --config serve.toml --encoding 1252")).practice();
}

#[test]
fn bad_settings_are_refused_with_their_line_and_the_example_is_good() {
    let sandbox = Sandbox::new();
    for (settings, words) in [
        ("practice = true\nlisen = 'x'", "line 2: unknown field `lisen`"),
        ("ledger_timeout_seconds = 0", "line 1"),
        ("practice\u{a0}= true", "non-breaking spaces"),
        ("[[game]]\nrules = \"games\\mine.toml\"", "forward slashes"),
        ("[[game]]\nrules = \"games\\new.toml\"", "forward slashes"),
        ("cors_origins = ['https://example.com/play']", "no origin"),
        ("[[game]]\nrules = 'duobao'\nmin_stake = 11\nmax_stake = 19", "no stake"),
        ("[[game]]\nrules = 'absent.toml'", "absent.toml"),
    ] {
        sandbox.write("serve.toml", settings);
        sandbox.refused("serve --config serve.toml --listen 127.0.0.1:0", words);
    }
    sandbox.refused("serve duobao --config serve.toml --listen 127.0.0.1:0", "in one place");
    let example = format!("--config {ROOT:?}/examples/deploy/serve.toml --allow-rtp-over-100");
    let server = Server::start(&sandbox, &example);
    assert_eq!(list(&server, "/v1/games", "games")[0]["max_stake"], 10_000);
}

fn a_players_sessions_and_rounds_are_listed_and_a_key_makes_one_session(sandbox: Sandbox) {
    let server = Server::start(&sandbox, &format!("{QUICK} --practice"));
    let commit = |key: &str, body: Value| {
        server
            .try_send(&server.api_key, "/v1/sessions", &body, &[("Idempotency-Key", key)])
            .unwrap()
    };
    let player = json!({"player": "玩家 & 'x'"});
    let first = Session::new(commit("one", player.clone()).json);
    assert_eq!(commit("one", player.clone()).json, first.opened);
    commit("one", json!({"player": "another"})).assert_refused(409, "key_reused");
    commit(&"k".repeat(129), json!({})).assert_refused(422, "invalid");
    commit("two", json!({"player": "a\u{0}b"})).assert_refused(422, "invalid");
    server.call("", "/v1/practice/sessions", &player).assert_refused(422, "invalid");
    assert_eq!(commit("two", json!({})).json["seal"]["serial"], 2);
    commit("two", json!({"currency": "EUR"})).assert_refused(409, "key_reused");

    let rounds = [server.play(&first, 0, 100).rounds(), server.play(&first, 100, 5).rounds()];
    let now = jiff::Timestamp::now().as_second();
    assert!((now - 600..=now).contains(&rounds[0][0]["played_at"].as_i64().unwrap()));
    server.ok(&format!("{}/rotate", first.path), &json!({}));
    let page = |from: u64| list(&server, &format!("{}/rounds?from={from}", first.path), "rounds");
    assert_eq!([page(0), page(100)], rounds);
    assert!(page(105).is_empty() && page(u64::MAX).is_empty());

    let serials = |query: &str| {
        let sessions = list(&server, &format!("/v1/sessions?{query}"), "sessions");
        sessions.iter().for_each(|session| assert_fits(session, "Session"));
        sessions
            .iter()
            .map(|session| session["seal"]["serial"].as_u64().unwrap())
            .collect::<Vec<_>>()
    };
    let own = "player=%E7%8E%A9%E5%AE%B6%20%26%20%27x%27";
    assert_eq!(serials(own), [1, 3]);
    assert_eq!(serials(&format!("{own}&after=1")), [3]);
    assert_eq!(serials("after=1"), [2, 3]);
    assert_eq!(list(&server, "/v1/rounds", "rounds")[0]["player"], player["player"]);
}

fn the_feed_resumes_from_any_cursor_with_no_gap(sandbox: Sandbox) {
    let servers = [(); 2].map(|()| Server::start(&sandbox, &format!("{QUICK} --practice")));
    let (server, mut live) = (&servers[0], servers[0].listen("/v1/feed", &servers[0].api_key));
    let by_command = sandbox.commit("rules/duobao.toml");
    std::thread::scope(|scope| {
        for server in servers.iter().cycle().take(4) {
            scope.spawn(|| {
                let session = server.commit();
                (0..10).for_each(|turn| drop(server.play(&session, 3 * turn, 3).rounds()));
                server.play(&server.practice(), 0, 2).rounds();
            });
        }
        sandbox.ok(&format!("play {by_command} --client-seed a --rounds 480"));
    });

    let heard: Vec<_> = live.rounds().take(600).collect();
    assert!(heard.iter().map(|round| round["cursor"].as_u64().unwrap()).eq(1..=600));
    let mut next_nonces = std::collections::HashMap::new();
    for round in &heard {
        let next = next_nonces.entry(round["session"].to_string()).or_insert(0);
        assert_eq!(round["nonce"], std::mem::replace(next, *next + 1));
    }
    let pages =
        [0, 500, 600].map(|after| list(server, &format!("/v1/rounds?after={after}"), "rounds"));
    assert_eq!(pages.concat(), heard);
    for server in &servers {
        for (path, after) in [("/v1/feed?after=598", 598), ("/v1/feed?after=7", 7)] {
            let resumed: Vec<_> =
                server.listen(path, &server.api_key).rounds().take(600 - after).collect();
            assert_eq!(resumed, heard[after..]);
        }
    }
    let reconnecting = format!("{}\r\nLast-Event-ID: 599", server.api_key);
    assert_eq!(
        server.listen("/v1/feed?after=7", &reconnecting).rounds().next().as_ref(),
        heard.last()
    );
    let beyond = server.call(&server.api_key, "/v1/feed?after=601", &Value::Null);
    beyond.assert_refused(409, "beyond_last_round");
    // An EventSource that reconnects before its first round sends back this id.
    assert_eq!(server.listen("/v1/feed", &server.api_key).next_line(), "id: 600");
}

fn idle_sessions_expire_and_old_practice_rounds_are_pruned(sandbox: Sandbox) {
    let server = Server::start(&sandbox, &format!("{QUICK} --practice"));
    let [idle, busy, visitor] = [server.commit(), server.commit(), server.practice()];
    let kept = [&idle, &busy, &visitor].map(|session| server.play(session, 0, 5).rounds());
    drop(server);
    sandbox.sql("UPDATE sessions SET active_at = NULL, created_at = 0");
    sandbox.sql("UPDATE rounds SET played_at = 0 WHERE session <> 2");

    let settings = "practice = true\nidle_session_seconds = 3600\nkeep_practice_seconds = 1";
    let server =
        configured(&sandbox, &format!("{settings}\n[[game]]\nrules = 'rules/duobao.toml'"));
    let log = || server.call(&server.api_key, &format!("{}/log", visitor.path), &Value::Null);
    eventually(|| log().status != 200);
    log().assert_refused(410, "pruned");
    let closers = [&idle, &busy]
        .map(|session| server.ok(&session.path, &Value::Null)["close"]["closed_by"].take());
    assert_eq!(closers, ["operator".into(), Value::Null]);
    assert_eq!(server.prove(&sandbox, &idle, &kept[0]), 5);
    assert!(list(&server, "/v1/practice/top", "wins").is_empty());
    assert_eq!(server.practice().opened["seal"]["serial"], 2);
    assert_eq!(sandbox.json("logs --practice --out practice")["logs"], 1);
}

/// It returns 50%, with a standard deviation of 1.32.
pub const PLAIN: &str = "name = 'plain'\nmax_steps = 1\n[[level]]\nsize = 2\nmin_group = 4
    gem = [{ name = 'a', weight = 1, pays = [4] }, { name = 'b', weight = 1, pays = [4] }]";

#[test]
fn the_report_gives_each_day_and_game_its_rtp_and_tolerance() {
    let sandbox = Sandbox::new();
    sandbox.write("plain.toml", PLAIN);
    let session = sandbox.commit("plain.toml");
    let rounds = sandbox.lines(&format!("play {session} --client-seed a --rounds 500"));
    sandbox.sql(
        "UPDATE sessions SET created_at = 0; UPDATE rounds SET played_at = 86399 WHERE nonce < 100",
    );
    let [then, today] = sandbox.lines("report").try_into().unwrap();
    assert_eq!(sandbox.json("report --to 1970-01-01"), then);
    assert_eq!(sandbox.json("report --from 1970-01-02"), today);
    for (line, rounds) in [(&then, &rounds[..100]), (&today, &rounds[100..])] {
        let won: u64 = rounds.iter().map(|round| round["win"].as_u64().unwrap()).sum();
        assert_eq!(
            (&line["total_cost"], &line["total_win"]),
            (&(100 * rounds.len()).into(), &won.into())
        );
        let tolerance = 1.96 * 1.75_f64.sqrt() / (rounds.len() as f64).sqrt();
        assert!((line["tolerance"].as_f64().unwrap() / tolerance - 1.0).abs() < 0.1, "{line}");
        assert!((line["declared_rtp"].as_f64().unwrap() - 0.5).abs() < 1e-9, "{line}");
    }
    assert!(sandbox.ok("report").contains("1970-01-01 plain"));
}

#[test]
fn a_player_who_knows_the_seed_raises_the_alarm() {
    let sandbox = Sandbox::new();
    sandbox.write("plain.toml", PLAIN);
    let session = sandbox.commit("plain.toml");
    std::fs::copy(sandbox.path("gemfall.db"), sandbox.path("stolen.db")).unwrap();
    let seed = sandbox.json(&format!("reveal {session} --ledger stolen.db"))["server_seed"].take();
    let foreseen = sandbox.lines(&format!(
        "resolve plain.toml --level 1 --server-seed {seed} --client-seed a --rounds 500"
    ));

    let server = Server::start(&sandbox, "plain.toml");
    let wins = |round: &Value| round["pay"] != 0;
    for run in foreseen.chunk_by(|a, b| wins(a) == wins(b)).flat_map(|run| run.chunks(100)) {
        let stake = if wins(&run[0]) { 200 } else { 100 };
        let bet = json!({"nonce": run[0]["nonce"], "rounds": run.len(), "stake": stake, "client_seed": "a"});
        server.ok(&format!("/v1/sessions/{session}/rounds"), &bet);
    }
    let metrics =
        String::from_utf8(server.call(&server.api_key, "/metrics", &Value::Null).bytes).unwrap();
    assert!(
        metrics
            .lines()
            .any(|line| line.starts_with("gemfall_rtp_alarm{") && line.ends_with("} 1.0"))
    );
    // The rounds may have run past midnight.
    sandbox.sql("UPDATE rounds SET played_at = (SELECT created_at FROM sessions)");
    let report = sandbox.run("report");
    assert!(
        report.code == 1 && report.stdout.contains("ALARM: wins too high"),
        "{}",
        report.stdout
    );
}

#[test]
fn a_game_that_overpays_raises_the_alarm_though_it_returns_what_it_declares() {
    let sandbox = Sandbox::new();
    sandbox.write("rich.toml", PLAIN.replace("[4]", "[76.8]"));
    sandbox.ok(&format!("play {} --client-seed a --rounds 3", sandbox.commit("rich.toml")));
    let report = sandbox.run("report --json");
    assert!(report.code == 1 && report.stdout.contains(r#""alarm_cause":"game_overpays""#));
}

#[test]
fn each_api_key_has_its_own_idempotency_keys() {
    let sandbox = Sandbox::new();
    sandbox.commit("rules/duobao.toml");
    let keys = ["a", "b"]
        .map(|name| sandbox.json(&format!("keys --new-api-key --name {name}"))["api_key"].take());
    let keys = keys.each_ref().map(|key| key.as_str().unwrap());
    sandbox.write("api.key", keys[0]);
    let server = Server::start(&sandbox, QUICK);
    let serials = [0, 1, 0, 1].map(|key| {
        let reply =
            server.try_send(keys[key], "/v1/sessions", &json!({}), &[("Idempotency-Key", "1")]);
        reply.unwrap().json["seal"]["serial"].take()
    });
    assert_eq!(serials, [2, 3, 2, 3]);
}

#[test]
fn no_route_ignores_a_query_parameter() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &format!("{QUICK} --practice"));
    let session = server.commit().opened["session"].as_str().unwrap().to_owned();
    for (route, methods) in super::client::openapi()["paths"].as_object().unwrap() {
        let parts = [
            ("{session}", &*session),
            ("{series}", "real"),
            ("{nonce}", "0"),
            ("{rules_hash}", "0"),
        ];
        let path =
            parts.iter().fold(route.clone(), |path, (part, value)| path.replace(part, value));
        for method in methods.as_object().unwrap().keys() {
            let body = if method == "get" { Value::Null } else { json!({}) };
            server
                .call(&server.api_key, &format!("{path}?cursor=5"), &body)
                .assert_refused(422, "invalid");
        }
    }
    assert_eq!(server.call("", "/v1/games?", &Value::Null).status, 200);
}

#[test]
fn api_keys_come_and_go_only_by_name_and_none_outlives_a_restore() {
    let sandbox = Sandbox::new();
    let old = Server::start(&sandbox, QUICK).api_key.clone();
    assert!(sandbox.read("serve.log").contains("made a new ledger"));
    let status = |flags: &str| {
        Server::start(&sandbox, &format!("{QUICK} {flags}"))
            .call(&old, "/v1/top", &Value::Null)
            .status
    };
    sandbox.refused("keys --new-api-key", "--name");
    sandbox.ok("close-all --yes");
    assert_eq!(status(""), 200);
    sandbox.ok("backup --out backup.db");
    sandbox.ok("keys --revoke-api-key default");
    sandbox.ok("close-all --yes --ledger backup.db");
    // Starting a server here fails the test if it prints a key.
    assert_eq!([status(""), status("--ledger backup.db")], [401, 401]);
    assert_eq!(sandbox.json("keys --ledger backup.db")["api_keys"], json!([]));
}
