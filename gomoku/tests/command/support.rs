//! Runs the real server, and plays on it over HTTP.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::Request;

pub const BINARY: &str = env!("CARGO_BIN_EXE_gemfall-gomoku");
pub const PASSWORD: &str = "correct horse";

/// Dropping it kills the process, as a crash would.
pub struct Server {
    process: Child,
    url: String,
}

impl Server {
    pub fn start(folder: &Path, flags: &[&str]) -> Self {
        let mut command = Command::new(BINARY);
        command.args(["serve", "--listen", "127.0.0.1:0"]).args(flags).current_dir(folder);
        let (mut process, mut line) =
            (command.stdout(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
        Self { process, url: line.split_whitespace().last().expect("the server starts").into() }
    }

    pub fn visitor(&self) -> Client {
        let agent = Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Client { agent, url: self.url.clone(), cookie: String::new() }
    }

    pub fn register(&self, nickname: &str) -> Client {
        let mut client = self.visitor();
        assert_eq!(client.enter("register", nickname, PASSWORD), Value::Null);
        client
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[derive(Clone)]
pub struct Client {
    agent: Agent,
    url: String,
    pub cookie: String,
}

impl Client {
    fn send(&self, method: &str, path: &str, body: &Value) -> ureq::http::Response<ureq::Body> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}/api/{path}", self.url))
            .header("cookie", &self.cookie);
        match body {
            Value::Null => self.agent.run(request.body(()).unwrap()),
            body => self.agent.run(
                request.header("content-type", "application/json").body(body.to_string()).unwrap(),
            ),
        }
        .unwrap()
    }

    pub fn call(&self, method: &str, path: &str, body: Value) -> Value {
        serde_json::from_reader(self.send(method, path, &body).into_body().into_reader())
            .unwrap_or_default()
    }

    pub fn get(&self, path: &str) -> Value {
        self.call("GET", path, Value::Null)
    }

    /// Registers or logs in, and gives the code of any refusal.
    pub fn enter(&mut self, route: &str, nickname: &str, password: &str) -> Value {
        let response =
            self.send("POST", route, &json!({"nickname": nickname, "password": password}));
        if let Some(cookie) = response.headers().get("set-cookie") {
            self.cookie = cookie.to_str().unwrap().split(';').next().unwrap().into();
        }
        serde_json::from_reader::<_, Value>(response.into_body().into_reader()).unwrap_or_default()
            ["code"]
            .take()
    }

    /// Each state that the server pushes.
    pub fn events(&self) -> impl Iterator<Item = Value> + use<> {
        let lines =
            BufReader::new(self.send("GET", "events", &Value::Null).into_body().into_reader())
                .lines();
        lines
            .map_while(Result::ok)
            .filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok())
    }

    pub fn join_queue(&self) -> Value {
        self.call(
            "POST",
            "queue",
            json!({"commitment": self.get("state")["next_commitment"], "client_seed": "mine"}),
        )
    }

    pub fn challenge(&self, level: &str, first: bool) -> Value {
        let commitment = &self.get("state")["next_commitment"];
        self.call("POST", "games", json!({"level": level, "first": first, "commitment": commitment, "client_seed": "mine"}))
    }

    pub fn play(&self, game: &Value, number: usize, point: &str) -> Value {
        self.call(
            "POST",
            &format!("games/{}/moves", game["id"]),
            json!({"number": number, "point": point}),
        )
    }
}
