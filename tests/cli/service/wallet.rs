//! The example wallet, behind a network that loses replies, while it and the server are killed.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

use super::back_office::{PLAIN, configured};
use super::client::{QUICK, Server, eventually};
use crate::support::{ROOT, Sandbox, finish};

const ROUNDS: u64 = 30;

/// Passes requests on to the server at `upstream`, and spoils three replies of every five.
struct LossyProxy {
    upstream: Mutex<String>,
    requests: AtomicU64,
}

impl LossyProxy {
    fn pass_on(&self, mut client: TcpStream) -> io::Result<()> {
        let mut server = TcpStream::connect(&*self.upstream.lock().unwrap())?;
        let (mut from_client, mut to_server) = (client.try_clone()?, server.try_clone()?);
        thread::spawn(move || io::copy(&mut from_client, &mut to_server));
        let mut reply = Vec::new();
        let read = server.read_to_end(&mut reply);
        let passed = match self.requests.fetch_add(1, Ordering::Relaxed) % 5 {
            0 => &[],
            1 => &reply[..reply.len() * 9 / 10],
            2 => b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n",
            _ => &reply[..],
        };
        let written = client.write_all(passed);
        client.shutdown(Shutdown::Both).and(read).and(written)
    }
}

struct Wallet(Child);

impl Drop for Wallet {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs Python 3"]
fn the_example_wallet_debits_and_credits_each_round_once() {
    let sandbox = Sandbox::new();
    let proxy = Arc::new(LossyProxy { upstream: Mutex::default(), requests: AtomicU64::new(0) });
    let start_server = || {
        let server = Server::start(&sandbox, QUICK);
        *proxy.upstream.lock().unwrap() = server.url.replace("http://", "");
        server
    };
    let (mut server, socket) = (start_server(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (address, passing) = (socket.local_addr().unwrap(), Arc::clone(&proxy));
    thread::spawn(move || {
        socket.incoming().flatten().for_each(|client| drop(passing.pass_on(client)))
    });
    let start_wallet = |api_key: &str, rounds: u64| {
        let line = format!(
            "exec python3 {ROOT:?}/examples/wallet.py http://{address} wallet.db 玩家 seed {rounds}"
        );
        let mut command = sandbox.shell(&line);
        command.env("GEMFALL_API_KEY", api_key).env("no_proxy", "*").stdout(Stdio::null());
        Wallet(command.spawn().unwrap())
    };

    let mut wallet = start_wallet(&server.api_key, ROUNDS - 2);
    for turn in 1..=6 {
        eventually(|| proxy.requests.load(Ordering::Relaxed) >= 7 * turn);
        if turn % 2 == 0 {
            drop(wallet);
            wallet = start_wallet(&server.api_key, ROUNDS - 2);
        } else {
            server.kill();
            server = start_server();
        }
    }
    assert!(wallet.0.wait().unwrap().success());
    sandbox.ok("close-all --yes");
    assert!(start_wallet(&server.api_key, ROUNDS).0.wait().unwrap().success());

    let books = rusqlite::Connection::open(sandbox.path("wallet.db")).unwrap();
    let mut select = books.prepare("SELECT nonce, debit, credit FROM bets ORDER BY rowid").unwrap();
    let booked = select.query_map([], |row| Ok([row.get(0)?, row.get(1)?, row.get::<_, i64>(2)?]));
    let played = server.ok("/v1/rounds", &Value::Null)["rounds"].take();
    let played = played.as_array().unwrap().iter().map(|round| {
        let [nonce, cost, win, bonus] =
            ["nonce", "cost", "win", "bonus_win"].map(|key| round[key].as_i64().unwrap());
        [nonce, cost, win + bonus]
    });
    let booked: Vec<_> = booked.unwrap().map(Result::unwrap).collect();
    assert_eq!((booked.len() as u64, &booked), (ROUNDS, &played.collect()));
    assert_eq!(server.ok("/v1/sessions", &Value::Null)["sessions"].as_array().unwrap().len(), 2);
}

#[test]
#[ignore = "needs Python 3"]
fn the_example_wallet_plays_blind_modes_at_the_sessions_price_through_a_change_of_rules() {
    let sandbox = Sandbox::new();
    let game = |cost: u32| {
        format!("{PLAIN}\nname = 'base'\n[[level]]\nname = 'ante'\nlike = 'base'\ncost = {cost}")
    };
    sandbox.write("old.toml", game(2));
    sandbox.write("new.toml", game(3));
    let old = "[[game]]\nrules = 'old.toml'";
    let new = "max_session_rounds = 4\n[[game]]\nrules = 'new.toml'";
    let both = format!("{new}\n{old}\nexisting_players_only = true");
    // The first run on the new rules alone is refused and refunded, and the next starts afresh.
    for (settings, rounds, code) in [(old, 2, 0), (&*both, 6, 0), (new, 7, 1), (new, 7, 0)] {
        let server = configured(&sandbox, settings);
        let line = format!(
            "python3 {ROOT:?}/examples/wallet.py {} wallet.db a s {rounds} --blind --mode ante --currency IDR",
            server.url
        );
        let ran = finish(
            sandbox.shell(&line).env("GEMFALL_API_KEY", &server.api_key).env("no_proxy", "*"),
        );
        assert_eq!(ran.code, code, "{}", ran.stderr);
    }
    let books = rusqlite::Connection::open(sandbox.path("wallet.db")).unwrap();
    let debits: i64 = books.query_one("SELECT sum(debit) FROM bets", [], |row| row.get(0)).unwrap();
    let costs =
        sandbox.lines("report").into_iter().map(|line| line["total_cost"].as_i64().unwrap());
    assert_eq!([debits, costs.sum()], [6 * 200 + 300; 2]);
}
