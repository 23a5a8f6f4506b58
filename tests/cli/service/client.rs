use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::Sandbox;

/// The document that a server gives.
static OPENAPI: LazyLock<Value> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    Server::start(&sandbox, QUICK).call("", "/openapi.json", &Value::Null).json
});

/// Arguments for a server that starts without simulating its game.
pub const QUICK: &str = "rules/duobao.toml --allow-rtp-over-100";

pub struct Server {
    pub process: Mutex<Child>,
    pub url: String,
    pub api_key: String,
    pub public_key: String,
    agent: ureq::Agent,
}

pub struct Answer {
    pub status: u16,
    pub json: Value,
    pub bytes: Vec<u8>,
}

pub struct Feed(BufReader<TcpStream>);

pub struct Session {
    pub path: String,
    pub token: String,
    pub opened: Value,
}

impl Server {
    pub fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        Self::spawn(sandbox, &mut Self::command(sandbox, arguments))
    }

    pub fn command(sandbox: &Sandbox, arguments: &str) -> Command {
        sandbox.command(&format!("serve --listen 127.0.0.1:0 --json {arguments}"))
    }

    /// The API key is shown only once, so it is kept in the sandbox for later starts.
    pub fn spawn(sandbox: &Sandbox, command: &mut Command) -> Self {
        let log =
            File::options().create(true).append(true).open(sandbox.path("serve.log")).unwrap();
        Self::once_started(sandbox, command.stdout(Stdio::piped()).stderr(log).spawn().unwrap())
    }

    pub fn once_started(sandbox: &Sandbox, mut process: Child) -> Self {
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next();
        let started: Value = serde_json::from_str(
            &line.unwrap_or_else(|| panic!("{}", sandbox.read("serve.log"))).unwrap(),
        )
        .unwrap();
        if let Some(key) = started["api_key"].as_str() {
            assert!(!sandbox.path("api.key").exists(), "the API key was shown twice");
            sandbox.write("api.key", key);
        }
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .timeout_global(Some(Duration::from_secs(120)));
        let text = |field: &str| started[field].as_str().unwrap().to_owned();
        Self {
            process: process.into(),
            url: text("url"),
            api_key: sandbox.read("api.key"),
            public_key: text("public_key"),
            agent: config.build().into(),
        }
    }

    pub fn kill(&self) {
        let mut process = self.process.lock().unwrap();
        let _ = process.kill();
        process.wait().unwrap();
    }

    /// `None` if the connection fails. A `body` of null makes a GET.
    pub fn try_call(&self, secret: &str, path: &str, body: &Value) -> Option<Answer> {
        self.try_send(secret, path, body, &[])
    }

    pub fn try_send(
        &self,
        secret: &str,
        path: &str,
        body: &Value,
        headers: &[(&str, &str)],
    ) -> Option<Answer> {
        let method = if body.is_null() { "GET" } else { "POST" };
        let mut request =
            ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        if !secret.is_empty() {
            request = request.header("Authorization", format!("Bearer {secret}"));
        }
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let sent = if body.is_null() {
            self.agent.run(request.body(()).unwrap())
        } else {
            self.agent.run(request.body(body.to_string()).unwrap())
        };
        let mut response = sent.ok()?;
        let (status, bytes) = (response.status().as_u16(), response.body_mut().read_to_vec().ok()?);
        assert_eq!(
            status >= 400,
            response.headers()["content-type"] == "application/problem+json",
            "{path}"
        );
        Some(Answer { status, json: serde_json::from_slice(&bytes).unwrap_or_default(), bytes })
    }

    pub fn call(&self, secret: &str, path: &str, body: &Value) -> Answer {
        self.try_call(secret, path, body).unwrap()
    }

    /// A call with the API key that must succeed.
    pub fn ok(&self, path: &str, body: &Value) -> Value {
        let answer = self.call(&self.api_key, path, body);
        assert!(answer.status < 300, "{path}: {}", answer.json);
        answer.json
    }

    pub fn status(&self, path: &str) -> u16 {
        self.call("", path, &Value::Null).status
    }

    pub fn commit(&self) -> Session {
        Session::new(self.ok("/v1/sessions", &json!({})))
    }

    pub fn practice(&self) -> Session {
        Session::new(self.call("", "/v1/practice/sessions", &json!({})).json)
    }

    pub fn try_play(&self, session: &Session, nonce: u64, rounds: u64) -> Option<Answer> {
        let body = json!({"nonce": nonce, "stake": 100, "rounds": rounds, "client_seed": session.client_seed()});
        self.try_call(&session.token, &format!("{}/rounds", session.path), &body)
    }

    pub fn play(&self, session: &Session, nonce: u64, rounds: u64) -> Answer {
        self.try_play(session, nonce, rounds).unwrap()
    }

    /// Reveals a session, and holds its log to the anchors and to these rounds' receipts. Gives its rounds.
    pub fn prove(&self, sandbox: &Sandbox, session: &Session, kept: &[Value]) -> u64 {
        self.ok(&format!("{}/reveal", session.path), &json!({}));
        sandbox.write(
            "s.gfr",
            self.call(&session.token, &format!("{}/log", session.path), &Value::Null).bytes,
        );
        sandbox.write(
            "kept.json",
            kept.iter().map(|round| format!("{}\n", round["receipt"])).collect::<String>(),
        );
        let (opened, seed, key) = (&session.opened, session.client_seed(), &self.public_key);
        let anchors = format!(
            "--commitment {} --rules {} --client-seed {seed}",
            opened["commitment"], opened["rules_hash"]
        );
        let report = sandbox
            .json(&format!("verify s.gfr {anchors} --public-key {key} --receipts kept.json"));
        assert_eq!(report["verdict"], "verified");
        report["rounds"].as_u64().unwrap()
    }

    pub fn listen(&self, path: &str, secret: &str) -> Feed {
        let mut stream = self.connect();
        // HTTP/1.0 has no chunks to decode.
        write!(stream, "GET {path} HTTP/1.0\r\nAuthorization: Bearer {secret}\r\n\r\n").unwrap();
        let mut feed = BufReader::new(stream);
        assert!((&mut feed).lines().any(|line| line.unwrap().contains("listening")));
        Feed(feed)
    }

    pub fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Session {
    pub fn new(opened: Value) -> Self {
        let text =
            |field: &str| opened[field].as_str().unwrap_or_else(|| panic!("{opened}")).to_owned();
        Self { path: format!("/v1/sessions/{}", text("session")), token: text("token"), opened }
    }

    pub fn client_seed(&self) -> String {
        format!("players-own-{}", self.opened["seal"]["serial"])
    }
}

impl Feed {
    pub fn next_line(&mut self) -> String {
        (&mut self.0).lines().next().unwrap().unwrap()
    }

    /// The data of each event, that of `missed` too. It fails if none comes for a minute.
    pub fn rounds(&mut self) -> impl Iterator<Item = Value> {
        let mut last = Instant::now();
        (&mut self.0).lines().filter_map(move |line| {
            assert!(last.elapsed() < Duration::from_secs(60), "the feed has only keep-alives");
            let data = serde_json::from_str(line.unwrap().strip_prefix("data: ")?).unwrap();
            last = Instant::now();
            Some(data)
        })
    }
}

impl Answer {
    pub fn rounds(self) -> Vec<Value> {
        assert_eq!(self.status, 200, "{}", self.json);
        self.json["rounds"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn assert_refused(&self, status: u16, code: &str) {
        assert_eq!(
            (self.status, self.json["code"].as_str()),
            (status, Some(code)),
            "{}",
            self.json
        );
        assert_fits(&self.json, "Problem");
    }
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Sandbox {
    /// Edits the ledger behind the program's back.
    pub fn sql(&self, sql: &str) {
        match &self.cluster {
            Some(cluster) => drop(cluster.sql(&format!("SET search_path = gemfall; {sql}"))),
            None => rusqlite::Connection::open(self.path("gemfall.db"))
                .unwrap()
                .execute_batch(sql)
                .unwrap(),
        }
    }
}

pub fn openapi() -> &'static Value {
    &OPENAPI
}

#[track_caller]
pub fn assert_fits(value: &Value, schema: &str) {
    let schema = json!({"$ref": format!("#/components/schemas/{schema}"), "components": OPENAPI["components"]});
    jsonschema::validate(&schema, value).unwrap_or_else(|error| panic!("{error}: {value}"));
}
