//! 500 games between players at once, on the real server, alone and while Strong thinks in other games.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/command/support.rs"]
mod support;

use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use gemfall_gomoku::board::Point;
use serde_json::Value;
use support::{Client, Server};

const GAMES: usize = 500;
const MOVES: usize = 16;
const PAUSE: Duration = Duration::from_secs(1);
const GAMES_AGAINST_STRONG: usize = 10;

/// The milliseconds from sending each move until the opponent is told of it.
fn play(players: &[Client], game: &Value, head_start: Duration) -> Vec<f64> {
    let black = usize::from(game["you"] == "black");
    let mut events: Vec<_> = players.iter().map(Client::events).collect();
    thread::sleep(head_start);
    let delays = Point::all().take(MOVES).enumerate().map(|(index, point)| {
        thread::sleep(PAUSE);
        let (mover, start) = ((black + index) % 2, Instant::now());
        assert!(players[mover].play(game, index + 1, &point.to_string())["code"].is_null());
        assert!(events[1 - mover].any(|state| !state["game"]["moves"][index].is_null()));
        1000.0 * start.elapsed().as_secs_f64()
    });
    let delays = delays.collect();
    players[0].call("DELETE", &format!("games/{}", game["id"]), Value::Null);
    delays
}

/// Gives the median.
fn measure(name: &str, players: &[Client]) -> f64 {
    let games: Vec<_> = players
        .chunks(2)
        .map(|pair| {
            (
                pair,
                pair.iter()
                    .map(Client::join_queue)
                    .fold(Value::Null, |_, mut state| state["game"].take()),
            )
        })
        .collect();
    let mut delays: Vec<_> = thread::scope(|scope| {
        let playing: Vec<_> = (0..)
            .zip(&games)
            .map(|(index, (pair, game))| {
                scope.spawn(move || play(pair, game, PAUSE * index / GAMES as u32))
            })
            .collect();
        playing.into_iter().flat_map(|game| game.join().expect("every move is taken")).collect()
    });
    delays.sort_by(f64::total_cmp);
    let [median, tail] = [50, 99].map(|percent| delays[delays.len() * percent / 100]);
    println!(
        "{name}: {} moves reached the opponent in {median:.1} ms at the median, and 99% within {tail:.1} ms",
        delays.len()
    );
    median
}

fn keep_strong_thinking(player: &Client, is_done: &AtomicBool) {
    while !is_done.load(Ordering::Relaxed) {
        player.play(&player.challenge("strong", true)["game"], 1, "h8");
        player.events().find(|state| state["game"]["turn"] == "black");
    }
}

fn main() -> ExitCode {
    let folder = tempfile::tempdir().expect("a folder can be made");
    let server = Server::start(folder.path(), &["--attempts-per-minute", "100000"]);
    let players: Vec<_> = (0..2 * GAMES + GAMES_AGAINST_STRONG)
        .map(|number| server.register(&format!("player {number}")))
        .collect();
    let ((paired, others), is_done) = (players.split_at(2 * GAMES), AtomicBool::new(false));
    let alone = measure("500 games", paired);
    let beside_strong = thread::scope(|scope| {
        others
            .iter()
            .for_each(|player| drop(scope.spawn(|| keep_strong_thinking(player, &is_done))));
        let median = measure("500 games, while Strong thinks", paired);
        is_done.store(true, Ordering::Relaxed);
        median
    });
    println!(
        "Thinking made the median {:.2} times as long. The target is at most 2.",
        beside_strong / alone
    );
    ExitCode::from(u8::from(beside_strong > 2.0 * alone))
}
