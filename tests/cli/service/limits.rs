use std::io::{Read, Write};

use serde_json::{Value, json};

use super::client::Server;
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
        "rules/duobao.toml --practice --practice-rate 1000 --client-timeout 1",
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
    let server = Server::start(&sandbox, "rules/duobao.toml --max-session-rounds 10");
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
        let server = Server::start(
            &sandbox,
            &format!("rules/duobao.toml --practice --practice-rate 1 {flag}"),
        );
        let session = server.practice();
        let statuses: Vec<_> =
            (0..4).map(|batch| server.play(&session, (100 * batch).min(200), 100).status).collect();
        assert_eq!((statuses[0], statuses[3]), (200, 429));
        let is_refused = |visitor: usize| {
            let head = format!(
                "Host: t\r\nConnection: close\r\nX-Forwarded-For: 127.0.0.1, 127.0.1.{visitor}"
            );
            exchange(&server, &format!("POST /v1/practice/sessions HTTP/1.1\r\n{head}\r\n\r\n"))
                .contains("\"too_fast\"")
        };
        assert_eq!((0..30).any(is_refused), !behind_proxy);
        assert_eq!(server.call(&server.api_key, "/v1/sessions", &json!({})).status, 201);
    }
}
