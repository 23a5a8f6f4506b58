use std::io::{Read, Write};

use serde_json::{Value, json};

use super::client::{QUICK, Server};
use crate::support::Sandbox;

/// Sends raw bytes, and gives all that comes back before the server closes the connection.
fn exchange(server: &Server, request: &str) -> String {
    let (mut stream, mut reply) = (server.connect(), String::new());
    stream.write_all(request.as_bytes()).unwrap();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

#[test]
fn large_slow_and_malformed_requests_are_refused() {
    let sandbox = Sandbox::new();
    let server = Server::start(
        &sandbox,
        &format!("{QUICK} --practice --practice-rate 1000 --client-timeout 1"),
    );
    let post = |length: usize, body: &str| {
        exchange(
            &server,
            &format!(
                "POST /v1/practice/sessions HTTP/1.1\r\nHost: t\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"
            ),
        )
    };
    assert!(post(1 << 30, "").contains("\"too_large\""));
    assert!(post(50, "{\"game\":").contains("\"too_slow\""));
    for (body, code) in [
        ("{\"game\":", "malformed"),
        ("[]", "malformed"),
        ("{\"game\":1}", "invalid"),
        ("{\"game\":\"a\",\"game\":\"b\"}", "invalid"),
    ] {
        assert!(post(body.len(), body).contains(&format!("\"{code}\"")), "{body}");
    }
    assert_eq!(exchange(&server, "GET /healthz HTTP/1.1\r\nHost:"), "");
}

#[test]
fn batches_and_sessions_have_limits() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &format!("{QUICK} --max-session-rounds 10"));
    let session = server.commit();
    server.play(&session, 0, 101).assert_refused(422, "invalid");
    server.play(&session, 0, 11).assert_refused(409, "round_limit");
    assert_eq!(server.play(&session, 0, 9).json["revealed"], false);
    let last = server.play(&session, 9, 1);
    assert_eq!(last.json["revealed"], true);
    assert_eq!(server.play(&session, 9, 1).json, last.json);
    server.play(&session, 10, 1).assert_refused(409, "revealed");
    assert_eq!(server.prove(&sandbox, &session, &last.rounds()), 10);
    assert_eq!(server.ok(&session.path, &Value::Null)["close"]["closed_by"], "limit");
}

#[test]
fn each_visitor_has_a_rate_and_only_a_trusted_proxy_names_visitors() {
    for behind_proxy in [false, true] {
        let sandbox = Sandbox::new();
        let flag = if behind_proxy { "--behind-proxy" } else { "" };
        let server =
            Server::start(&sandbox, &format!("{QUICK} --practice --practice-rate 1 {flag}"));
        let session = server.practice();
        let statuses: Vec<_> =
            (0..4).map(|batch| server.play(&session, (100 * batch).min(200), 100).status).collect();
        assert_eq!((statuses[0], statuses[3]), (200, 429));
        let is_refused = |visitor: usize, port: &str| {
            let head = format!(
                "Host: t\r\nConnection: close\r\nX-Forwarded-For: 127.0.0.1, 127.0.1.{visitor}{port}"
            );
            exchange(&server, &format!("POST /v1/practice/sessions HTTP/1.1\r\n{head}\r\n\r\n"))
                .contains("\"too_fast\"")
        };
        for port in ["", ":4711"] {
            assert_eq!((0..30).any(|visitor| is_refused(visitor, port)), !behind_proxy);
        }
        assert_eq!(server.call(&server.api_key, "/v1/sessions", &json!({})).status, 201);
    }
}

#[test]
fn large_rounds_are_budgeted_and_huge_ones_are_refused_at_the_start() {
    let sandbox = Sandbox::new();
    let game = |steps: u32| {
        let gems =
            ["a", "b", "c"].map(|name| format!("{{ name = '{name}', weight = 1, pays = [0.01] }}"));
        let level = format!("[[level]]\nsize = 16\nmin_group = 2\ngem = [{}]", gems.join(", "));
        sandbox.write("large.toml", format!("name = 'large'\nmax_steps = {steps}\n{level}"));
    };
    game(1024);
    sandbox
        .refused("serve large.toml --allow-rtp-over-100 --listen 127.0.0.1:0", "too much to serve");
    game(64);
    // A build that is not optimised takes seconds over these rounds.
    sandbox.write("serve.toml", "practice = true\npractice_rate = 1\nledger_timeout_seconds = 100");
    let server = Server::start(&sandbox, "large.toml --allow-rtp-over-100 --config serve.toml");
    let most = server.ok("/v1/games", &Value::Null)["games"][0]["modes"][0]["max_rounds"]
        .as_u64()
        .unwrap();
    let session = server.practice();
    server.play(&session, 0, most + 1).assert_refused(422, "invalid");
    let played = server.play(&session, 0, most);
    assert!(played.status == 200 && (1_500_000..2_100_000).contains(&played.bytes.len()));
    server.play(&session, most, most).assert_refused(429, "too_fast");
}

#[test]
fn only_named_origins_may_call_from_a_page() {
    let sandbox = Sandbox::new();
    sandbox.write("serve.toml", "cors_origins = ['HTTPS://Games.example.com:443']");
    let server = Server::start(&sandbox, &format!("{QUICK} --config serve.toml"));
    for (origin, is_named) in
        [("https://games.example.com", true), ("https://games.example.com.test", false)]
    {
        let [preflight, refusal] = ["OPTIONS", "GET"].map(|method| {
            let head = format!("Host: t\r\nConnection: close\r\nOrigin: {origin}");
            exchange(&server, &format!("{method} /v1/sessions HTTP/1.1\r\n{head}\r\n\r\n"))
        });
        assert!(preflight.starts_with("HTTP/1.1 200") && preflight.contains("authorization"));
        for reply in [preflight, refusal] {
            assert_eq!(
                reply.contains(&format!("access-control-allow-origin: {origin}\r\n")),
                is_named
            );
        }
    }
}
