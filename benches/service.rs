//! Durable, signed rounds over loopback on 64 connections, with the client and PostgreSQL on the same cores.

#[path = "../tests/cli/cluster.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod cluster;
#[path = "../tests/cli/operator.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod operator;
mod support;

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use cluster::Cluster;
use serde_json::Value;
use support::{BINARY, Targets, median, run, seconds};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const CONNECTIONS: usize = 64;
const LAP: Duration = Duration::from_secs(3);
const LAPS: usize = 4;
/// The machine's speed drifts within seconds, so two servers are compared over many short laps.
const SHORT_LAP: Duration = Duration::from_millis(500);
const PAIRS: usize = 61;

/// Its cascades nearly always run to the cap, so a request's few rounds fill a reply of 2 MB.
const LARGE_GAME: &str = "name = 'large'\nmax_steps = 64\n[[level]]\nsize = 16\nmin_group = 2
    gem = [{ name = 'a', weight = 1, pays = [0.01] }, { name = 'b', weight = 1, pays = [0.01] },
           { name = 'c', weight = 1, pays = [0.01] }]";

/// Every blind session here uses the same chain, which is longer than any lap needs.
static LINKS: LazyLock<Vec<String>> = LazyLock::new(|| operator::chain("bench", 50_000));

#[derive(Clone, Copy, PartialEq)]
enum Load {
    Health,
    Ordinary,
    Blind,
    /// Ordinary play, while a visitor sends the largest practice requests with no rate limit.
    BesidePractice,
}

struct Server {
    process: std::process::Child,
    address: String,
    api_key: String,
}

struct Connection {
    stream: tokio::io::BufReader<TcpStream>,
    api_key: String,
}

impl Connection {
    async fn call(&mut self, route: &str, body: &str) -> Vec<u8> {
        let head = format!(
            "Host: bench\r\nAuthorization: Bearer {}\r\nContent-Length: {}",
            self.api_key,
            body.len()
        );
        self.stream
            .write_all(format!("{route} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes())
            .await
            .unwrap();
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert!(self.stream.read_line(&mut head).await.unwrap() > 0);
        }
        assert!(head.starts_with("HTTP/1.1 20"), "{head}");
        let mut reply = vec![
            0;
            head.lines()
                .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
                .unwrap()
        ];
        self.stream.read_exact(&mut reply).await.unwrap();
        reply
    }

    /// Gives each request's time.
    async fn work(mut self, load: Load, lap: Duration) -> Vec<Duration> {
        let plays = load != Load::Health;
        let mode = if load == Load::Blind { r#"{"blind":true}"# } else { "{}" };
        let opened: Value =
            serde_json::from_slice(&self.call("POST /v1/sessions", mode).await).unwrap();
        let session = format!("/v1/sessions/{}", opened["session"].as_str().unwrap());
        let (route, end, mut times) =
            (format!("POST {session}/rounds"), Instant::now() + lap, Vec::new());
        while Instant::now() < end {
            let (start, nonce, seed) = (Instant::now(), times.len(), &LINKS[0]);
            let link = if load == Load::Blind {
                format!(r#","link":"{}""#, LINKS[nonce + 1])
            } else {
                String::new()
            };
            let bet = format!(r#"{{"nonce":{nonce},"stake":100,"client_seed":"{seed}"{link}}}"#);
            if plays {
                self.call(&route, &bet).await
            } else {
                self.call("GET /healthz", "").await
            };
            times.push(start.elapsed());
        }
        let stored: Value =
            serde_json::from_slice(&self.call(&format!("GET {session}"), "").await).unwrap();
        assert_eq!(stored["rounds"], if plays { times.len() } else { 0 });
        times
    }

    /// Asks for as many practice rounds of `LARGE_GAME` as one request may have, again and again.
    async fn practise(mut self) {
        let end = Instant::now() + LAP;
        let games: Value = serde_json::from_slice(&self.call("GET /v1/games", "").await).unwrap();
        let game = &games["games"][1];
        let rounds = game["modes"][0]["max_rounds"].as_u64().unwrap();
        let choice = format!(r#"{{"game":{}}}"#, game["rules_hash"]);
        let opened: Value =
            serde_json::from_slice(&self.call("POST /v1/practice/sessions", &choice).await)
                .unwrap();
        let route = format!("POST /v1/sessions/{}/rounds", opened["session"].as_str().unwrap());
        self.api_key = opened["token"].as_str().unwrap().into();
        for nonce in (0..).step_by(rounds as usize).take_while(|_| Instant::now() < end) {
            let bet =
                format!(r#"{{"nonce":{nonce},"rounds":{rounds},"stake":100,"client_seed":"x"}}"#);
            self.call(&route, &bet).await;
        }
    }
}

impl Server {
    fn start(ledger: impl AsRef<OsStr>) -> Self {
        Self::spawn(&mut Self::command(ledger))
    }

    fn command(ledger: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(BINARY);
        command.args(["serve", "--listen", "127.0.0.1:0", "--json", "--ledger"]).arg(ledger);
        command
    }

    fn spawn(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let started: Value = serde_json::from_str(
            &BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap(),
        )
        .unwrap();
        let text = |field: &str| started[field].as_str().unwrap().replace("http://", "");
        Self { process, address: text("url"), api_key: text("api_key") }
    }

    async fn connect(&self) -> Connection {
        let stream = tokio::io::BufReader::new(TcpStream::connect(&self.address).await.unwrap());
        Connection { stream, api_key: self.api_key.clone() }
    }

    /// Requests a second, and the 99th percentile in milliseconds.
    async fn lap(&self, load: Load, lap: Duration) -> (f64, f64) {
        let mut workers = tokio::task::JoinSet::new();
        for _ in 0..CONNECTIONS {
            workers.spawn(self.connect().await.work(load, lap));
        }
        if load == Load::BesidePractice {
            self.connect().await.practise().await;
        }
        let mut times = workers.join_all().await.concat();
        times.sort_unstable();
        (times.len() as f64 / lap.as_secs_f64(), times[times.len() * 99 / 100].as_secs_f64() * 1e3)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

fn fill(ledger: &Path) {
    for _ in 0..100 {
        let session = run(&format!("commit --ledger {ledger:?}")).json["session"].take();
        let mut play = Command::new(BINARY);
        play.args([
            "play",
            session.as_str().unwrap(),
            "--client-seed",
            "fill",
            "--rounds",
            "100k",
            "--ledger",
        ]);
        assert!(play.arg(ledger).stdout(Stdio::null()).status().unwrap().success());
    }
}

/// The first server's rate of ordinary play over the second's.
async fn rate_ratio(mut commands: [Command; 2]) -> f64 {
    let [this, other] = commands.each_mut().map(Server::spawn);
    let mut ratios = Vec::new();
    for _ in 0..PAIRS {
        let rate = this.lap(Load::Ordinary, SHORT_LAP).await.0;
        ratios.push(rate / other.lap(Load::Ordinary, SHORT_LAP).await.0);
    }
    median(ratios)
}

async fn encrypted_against_plain(folder: &Path) -> f64 {
    let mut commands = ["encrypted", "plain"].map(|name| Server::command(folder.join(name)));
    std::fs::write(folder.join("key"), "5".repeat(64)).unwrap();
    commands[0].env("GEMFALL_KEY_FILE", folder.join("key"));
    rate_ratio(commands).await
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let mut targets = Targets::default();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let cluster = Cluster::start();
    targets.show("encrypted against plain", encrypted_against_plain(folder.path()).await, "times");
    let ledgers = ["new.db", "full.db"].map(|name| folder.path().join(name));
    fill(&ledgers[1]);
    let [new, full] = ledgers.each_ref().map(Server::start);
    let key = folder.path().join("key");
    let shared = Server::spawn(Server::command(cluster.address()).env("GEMFALL_KEY_FILE", &key));
    let large = folder.path().join("large.toml");
    std::fs::write(&large, LARGE_GAME).unwrap();
    let flags = ["--practice", "--practice-rate", "1000000", "--allow-rtp-over-100", "duobao"];
    let flags = [&flags[..], &[large.to_str().unwrap()]].concat();
    let mixed = Server::spawn(Server::command(folder.path().join("mixed.db")).args(flags));
    let mut best = [(0.0, 0.0); 6];
    for _ in 0..LAPS {
        let laps = [
            new.lap(Load::Health, LAP).await,
            new.lap(Load::Ordinary, LAP).await,
            full.lap(Load::Ordinary, LAP).await,
            shared.lap(Load::Ordinary, LAP).await,
            new.lap(Load::Blind, LAP).await,
            mixed.lap(Load::BesidePractice, LAP).await,
        ];
        best.iter_mut()
            .zip(laps)
            .filter(|(best, lap)| lap.0 > best.0)
            .for_each(|(best, lap)| *best = lap);
    }
    targets.show("health", best[0].0, "requests/s");
    for (name, (rate, p99)) in [("new ledger", best[1]), ("10 M rounds in the ledger", best[2])] {
        targets.show(&format!("play, {name}"), rate, "rounds/s");
        targets.at_most(&format!("play, {name}, p99"), p99, "ms", 25.0);
    }
    targets.show("the full ledger against the new", best[2].0 / best[1].0, "times");
    targets.at_least("blind play against ordinary", best[4].0 / best[1].0, "times", 0.8);
    targets.show("play beside the largest practice requests", best[5].0, "rounds/s");
    targets.at_most("play beside the largest practice requests, p99", best[5].1, "ms", 100.0);
    targets.show("play, PostgreSQL", best[3].0, "rounds/s");
    targets.show("play, PostgreSQL, p99", best[3].1, "ms");

    drop((new, full, shared, mixed));
    cluster.sql("DROP SCHEMA gemfall CASCADE");
    let mut command = Command::new(BINARY);
    command.args(["move-ledger", "--json", "--into", &cluster.address(), "--ledger"]);
    let command = command.arg(&ledgers[1]).env("GEMFALL_KEY_FILE", key);
    let (took, moved) = seconds(|| command.output().unwrap());
    let rounds =
        serde_json::from_slice::<Value>(&moved.stdout).unwrap()["rounds"].as_f64().unwrap();
    assert!(rounds > 1e7);
    targets.show("move-ledger", rounds / took, "rounds/s");
    targets.exit_code()
}
