//! Durable, signed rounds over loopback on 64 connections, with the client and PostgreSQL on the same cores.

#[path = "../tests/cli/cluster.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod cluster;
#[path = "../tests/cli/operator.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod operator;
mod support;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;
use support::{BINARY, Targets, run};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const CONNECTIONS: usize = 64;
const LAP: Duration = Duration::from_secs(3);
const LAPS: usize = 4;

/// Every blind session here uses the same chain, which is longer than any lap needs.
static LINKS: LazyLock<Vec<String>> = LazyLock::new(|| operator::chain("bench", 50_000));

#[derive(Clone, Copy, PartialEq)]
enum Load {
    Health,
    Ordinary,
    Blind,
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
    async fn work(mut self, load: Load) -> Vec<Duration> {
        let (plays, mode) =
            (load != Load::Health, format!(r#"{{"blind":{}}}"#, load == Load::Blind));
        let opened: Value =
            serde_json::from_slice(&self.call("POST /v1/sessions", &mode).await).unwrap();
        let session = format!("/v1/sessions/{}", opened["session"].as_str().unwrap());
        let (route, end, mut times) =
            (format!("POST {session}/rounds"), Instant::now() + LAP, Vec::new());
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
}

impl Server {
    fn start(ledger: impl AsRef<std::ffi::OsStr>) -> Self {
        let mut command = Command::new(BINARY);
        command.args(["serve", "--listen", "127.0.0.1:0", "--json", "--ledger"]).arg(ledger);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let started: Value = serde_json::from_str(
            &BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap(),
        )
        .unwrap();
        let text = |field: &str| started[field].as_str().unwrap().replace("http://", "");
        Self { process, address: text("url"), api_key: text("api_key") }
    }

    /// Requests a second, and the 99th percentile in milliseconds.
    async fn lap(&self, load: Load) -> (f64, f64) {
        let mut workers = tokio::task::JoinSet::new();
        for _ in 0..CONNECTIONS {
            let stream =
                tokio::io::BufReader::new(TcpStream::connect(&self.address).await.unwrap());
            workers.spawn(Connection { stream, api_key: self.api_key.clone() }.work(load));
        }
        let mut times = workers.join_all().await.concat();
        times.sort_unstable();
        (times.len() as f64 / LAP.as_secs_f64(), times[times.len() * 99 / 100].as_secs_f64() * 1e3)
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

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let mut targets = Targets::default();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let ledgers = ["new.db", "full.db"].map(|name| folder.path().join(name));
    fill(&ledgers[1]);
    let [new, full] = ledgers.each_ref().map(Server::start);
    let cluster = cluster::Cluster::start();
    let shared = Server::start(cluster.address());
    let mut best = [(0.0, 0.0); 5];
    for _ in 0..LAPS {
        let laps = [
            new.lap(Load::Health).await,
            new.lap(Load::Ordinary).await,
            full.lap(Load::Ordinary).await,
            shared.lap(Load::Ordinary).await,
            new.lap(Load::Blind).await,
        ];
        best.iter_mut()
            .zip(laps)
            .filter(|(best, lap)| lap.0 > best.0)
            .for_each(|(best, lap)| *best = lap);
    }
    targets.show("health", best[0].0, "requests/s");
    for (name, (rate, p99)) in [("new ledger", best[1]), ("10 M rounds in the ledger", best[2])] {
        targets.at_least(&format!("play, {name}"), rate, "rounds/s", 10_000.0);
        targets.at_most(&format!("play, {name}, p99"), p99, "ms", 25.0);
    }
    targets.show("the full ledger against the new", best[2].0 / best[1].0, "times");
    targets.at_least("blind play against ordinary", best[4].0 / best[1].0, "times", 0.8);
    targets.show("play, PostgreSQL", best[3].0, "rounds/s");
    targets.show("play, PostgreSQL, p99", best[3].1, "ms");

    drop((new, full, shared));
    cluster.sql("DROP SCHEMA gemfall CASCADE");
    let moved = run(&format!("move-ledger --ledger {:?} --into {}", ledgers[1], cluster.address()));
    let rounds = moved.json["rounds"].as_f64().unwrap();
    assert!(rounds > 1e7);
    targets.show("move-ledger", rounds / moved.wall_seconds, "rounds/s");
    targets.exit_code()
}
