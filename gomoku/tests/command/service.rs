use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use gemfall_gomoku::board::Point;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::offline::verdict;
use crate::support::{BINARY, Client, PASSWORD, Server};

const PATIENT: [&str; 2] = ["--seconds-per-move", "600"];
const BLACK_WINS: [&str; 9] = ["a1", "a2", "b1", "b2", "c1", "c2", "d1", "d2", "e1"];

/// Gives black and white, and their game.
fn pair(server: &Server) -> ([Client; 2], Value) {
    let mut players = ["甲", "<b>Bo</b>"].map(|nickname| server.register(nickname));
    assert_eq!(players[0].join_queue()["waiting"], true);
    let game = players[1].join_queue()["game"].take();
    if game["you"] == "black" {
        players.reverse();
    }
    (players, game)
}

fn logged_in_at(server: &Server, earlier: &Client) -> Client {
    let mut client = server.visitor();
    client.cookie.clone_from(&earlier.cookie);
    client
}

fn end_of(mut states: impl Iterator<Item = Value>) -> Value {
    states.find(|state| !state["game"]["ending"].is_null()).unwrap()
}

#[test]
fn nicknames_are_unique_logins_are_limited_and_no_secret_is_stored() {
    let folder = tempdir().unwrap();
    let server = Server::start(folder.path(), &[]);
    let (zoe, mut other) = (server.register("Zoë"), server.visitor());
    for (nickname, password, code) in [
        ("ＺＯＥ\u{308}", PASSWORD, "nickname_taken"),
        (" ", PASSWORD, "bad_nickname"),
        ("Al", "short", "bad_password"),
    ] {
        assert_eq!(other.enter("register", nickname, password), code);
    }
    assert_eq!(other.get("state")["code"], "not_logged_in");
    assert_eq!(other.enter("login", "zoë", PASSWORD), Value::Null);
    assert_eq!(other.get("state")["nickname"], "Zoë");
    other.call("POST", "logout", json!({}));
    assert_eq!(
        (&other.get("state")["code"], &zoe.get("state")["nickname"]),
        (&json!("not_logged_in"), &json!("Zoë"))
    );

    let codes: Vec<_> = (0..12).map(|_| other.enter("login", "ZOË", "a wrong guess")).collect();
    assert!(codes[0] == "wrong_login" && codes.contains(&json!("too_many_attempts")), "{codes:?}");
    for file in fs::read_dir(folder.path()).unwrap() {
        let bytes = String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).into_owned();
        assert!(!bytes.contains(PASSWORD) && !bytes.contains(&zoe.cookie[13..]));
    }
}

#[test]
fn bad_moves_change_nothing_and_a_win_counts_once_across_a_crash() {
    let folder = tempdir().unwrap();
    let server = Server::start(folder.path(), &PATIENT);
    let (players, game) = pair(&server);
    let ([black, white], mut pushed) = (&players, players[1].events());
    black.play(&game, 1, "a1");
    assert!(
        pushed.any(
            |state| state["game"]["moves"] == json!(["a1"]) && state["game"]["turn"] == "white"
        )
    );
    for (player, number, point, code) in [
        (black, 1, "a1", "already_moved"),
        (black, 2, "b1", "not_your_turn"),
        (white, 4, "b1", "not_your_turn"),
        (white, 2, "a1", "taken"),
        (white, 2, "p1", "bad_request"),
        (&server.register("onlooker"), 2, "b1", "no_such_game"),
    ] {
        assert_eq!(player.play(&game, number, point)["code"], code);
    }
    assert_eq!(
        [&black.join_queue()["code"], &black.challenge("easy", true)["code"]],
        ["in_a_game"; 2]
    );
    assert_eq!(black.get("games/1")["code"], "not_over");
    assert!(!black.get("state").to_string().contains("seed"));

    for (index, point) in BLACK_WINS.into_iter().enumerate().skip(1) {
        assert_eq!(
            players[index % 2].play(&game, index + 1, point)["game"]["moves"],
            json!(BLACK_WINS[..=index])
        );
    }
    drop(server);
    let server = Server::start(folder.path(), &PATIENT);
    let [black, white] = players.map(|player| logged_in_at(&server, &player));
    assert_eq!(black.play(&game, 9, "e1")["code"], "already_moved");
    assert_eq!(
        [
            &white.play(&game, 10, "e2")["code"],
            &black.call("DELETE", "games/1", Value::Null)["code"]
        ],
        ["game_over"; 2]
    );
    let [winner, loser] = [&black, &white].map(|player| player.get("state")["nickname"].take());
    let scores = json!([{"nickname": winner, "points": 100}, {"nickname": loser, "points": -10}]);
    assert_eq!(server.visitor().get("top"), json!({"computer": [], "player": scores}));

    let mut saved = white.get("games/1");
    assert_eq!(
        verdict(
            &saved,
            &["--commitment", game["commitment"].as_str().unwrap(), "--client-seed", "mine"]
        )
        .0,
        0
    );
    (saved["black"], saved["white"]) = (saved["white"].take(), saved["black"].take());
    assert!(verdict(&saved, &[]).1.contains("the seeds make the other player black"));
}

#[test]
fn the_queue_pairs_nobody_with_themselves_or_with_one_who_cancelled() {
    let folder = tempdir().unwrap();
    let server = Server::start(folder.path(), &PATIENT);
    let [one, two] = ["one", "two"].map(|nickname| server.register(nickname));
    let (_listening, used) = (two.events(), two.get("state")["next_commitment"].take());
    one.join_queue();
    assert_eq!(one.join_queue()["game"], Value::Null);
    assert_eq!(one.call("DELETE", "queue", Value::Null)["waiting"], false);
    assert_eq!(two.join_queue()["game"], Value::Null);
    assert_eq!(one.join_queue()["game"]["id"], 1);

    let resigned = one.call("DELETE", "games/1", Value::Null);
    assert_eq!(
        (&resigned["game"]["ending"], &resigned["points"]["player"]),
        (&json!("resigned"), &json!(-10))
    );
    assert_eq!(
        two.call("POST", "queue", json!({"commitment": used, "client_seed": "a"}))["code"],
        "stale_commitment"
    );
}

#[test]
fn time_loses_a_game_but_not_while_the_server_is_down() {
    let (folder, hurried) = (tempdir().unwrap(), ["--seconds-per-move", "2"]);
    let server = Server::start(folder.path(), &PATIENT);
    let ([black, white], game) = pair(&server);
    drop(server);
    thread::sleep(Duration::from_millis(2100));
    let server = Server::start(folder.path(), &PATIENT);
    let left = logged_in_at(&server, &black).get("state")["game"]["milliseconds_left"].take();
    assert!(left.as_u64().unwrap() > 598_000, "{left}");

    drop(server);
    let server = Server::start(folder.path(), &hurried);
    let end = end_of(logged_in_at(&server, &white).events());
    assert_eq!(
        json!([end["game"]["ending"], end["game"]["winner"], end["points"]["player"]]),
        json!(["time", "white", 100])
    );
    assert_eq!(logged_in_at(&server, &black).play(&game, 1, "h8")["code"], "game_over");
}

#[test]
fn against_the_computer_only_a_loss_costs_points() {
    let folder = tempdir().unwrap();
    let server = Server::start(folder.path(), &["--seconds-per-move", "2"]);
    let [stays, closes_the_page] = ["stays", "goes"].map(|nickname| server.register(nickname));
    let watching = stays.events();
    closes_the_page.challenge("easy", true);
    stays.challenge("easy", true);
    let end = end_of(watching);
    assert_eq!(
        json!([end["game"]["ending"], end["points"]]),
        json!(["time", {"computer": -10, "player": 0}])
    );
    let left = closes_the_page.get("state");
    assert_eq!(json!([left["game"]["ending"], left["points"]["computer"]]), json!(["left", 0]));
}

#[test]
fn the_computer_goes_on_after_a_crash_and_its_moves_can_be_checked() {
    for level in ["easy", "strong"] {
        let folder = tempdir().unwrap();
        let server = Server::start(folder.path(), &PATIENT);
        let player = server.register("me");
        player.challenge(level, true);
        let restarted = player.challenge(level, true);
        assert_eq!(
            json!([restarted["game"]["id"], restarted["points"]["computer"]]),
            json!([2, 0])
        );
        player.play(&restarted["game"], 1, "h8");
        drop(server);

        let server = Server::start(folder.path(), &PATIENT);
        let player = logged_in_at(&server, &player);
        let end = end_of(player.events().inspect(|state| {
            let moves: Vec<Point> = serde_json::from_value(state["game"]["moves"].clone()).unwrap();
            if state["game"]["turn"] == "black" {
                let free = Point::all().step_by(2).find(|point| !moves.contains(point)).unwrap();
                player.play(&state["game"], moves.len() + 1, &free.to_string());
            }
        }));
        assert_eq!(json!([end["game"]["ending"], end["points"]["computer"]]), json!(["five", -10]));
        let (code, said) = verdict(
            &player.get("games/2"),
            &["--commitment", end["game"]["commitment"].as_str().unwrap(), "--client-seed", "mine"],
        );
        assert!(code == 0 && said.contains("verified"), "{said}");
        assert_eq!(verdict(&player.get("games/1"), &[]).0, 0);
    }
}

#[test]
fn a_file_that_is_in_use_or_not_ours_is_left_alone() {
    let folder = tempdir().unwrap();
    let _server = Server::start(folder.path(), &[]);
    fs::write(folder.path().join("notes.txt"), "my notes, which are no database").unwrap();
    rusqlite::Connection::open(folder.path().join("other.db"))
        .unwrap()
        .execute_batch("CREATE TABLE t (a)")
        .unwrap();
    for file in ["gomoku.db", "notes.txt", "other.db"] {
        let before = fs::read(folder.path().join(file)).unwrap();
        let ran = Command::new(BINARY)
            .args(["serve", "--listen", "127.0.0.1:0", "--database", file])
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(
            ran.status.code() == Some(2)
                && String::from_utf8_lossy(&ran.stderr).contains("choose another --database")
        );
        assert_eq!(fs::read(folder.path().join(file)).unwrap(), before);
    }
}
