use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{BINARY, PASSWORD, Server};

fn verdict_on(bytes: &[u8], flags: &[&str]) -> (i32, String) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("game.json"), bytes).unwrap();
    let ran = Command::new(BINARY)
        .args(["verify", "game.json"])
        .args(flags)
        .current_dir(&folder)
        .output()
        .unwrap();
    (ran.status.code().unwrap(), String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap())
}

/// The exit code of `verify`, and what it printed.
pub fn verdict(game: &Value, flags: &[&str]) -> (i32, String) {
    verdict_on(game.to_string().as_bytes(), flags)
}

fn releases() -> Vec<PathBuf> {
    let folders =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released")).unwrap();
    folders.map(|folder| folder.unwrap().path()).collect()
}

fn saved(release: &Path, name: &str) -> Value {
    serde_json::from_slice(&fs::read(release.join(format!("{name}.json"))).unwrap()).unwrap()
}

#[test]
fn what_each_release_stored_still_opens_and_verifies() {
    assert!(!releases().is_empty());
    for release in releases() {
        let folder = tempdir().unwrap();
        fs::copy(release.join("gomoku.sqlite"), folder.path().join("gomoku.db")).unwrap();
        let server = Server::start(folder.path(), &[]);
        let mut player = server.visitor();
        assert_eq!(player.enter("login", "棋手", PASSWORD), Value::Null);
        assert_eq!(player.get("top"), saved(&release, "top"));
        for (id, name) in (1..).zip(["easy", "strong", "players"]) {
            assert_eq!(player.get(&format!("games/{id}")), saved(&release, name));
            assert_eq!(verdict(&saved(&release, name), &[]).0, 0, "{name}");
        }
    }
}

#[test]
fn a_changed_game_fails_and_an_unreadable_one_gets_no_verdict() {
    let (game, zeros) = (saved(&releases()[0], "strong"), "0".repeat(64));
    for (place, value, code, words) in [
        ("/moves/1", json!("a15"), 1, "the computer's move is"),
        ("/moves/2", game["moves"][0].clone(), 1, "has a stone"),
        ("/white/computer", json!("easy"), 1, "the computer's move is"),
        ("/black/player/server_seed", json!(zeros), 1, "does not give its commitment"),
        ("/winner", json!("black"), 1, "ending and winner"),
        ("/ending", json!("time"), 1, "ending and winner"),
        ("/moves/0", json!("z9"), 2, "from a1 to o15"),
        ("/gemfall_gomoku", json!(2), 2, "upgrade"),
    ] {
        let mut changed = game.clone();
        *changed.pointer_mut(place).unwrap() = value;
        let (exit, said) = verdict(&changed, &[]);
        assert!(exit == code && said.contains(words), "{place}: {said}");
    }
    assert!(verdict(&game, &["--commitment", &zeros]).1.contains("not have your commitment"));
    assert!(verdict(&game, &["--client-seed", "another"]).1.contains("not have your client seed"));
    let utf16: Vec<_> =
        format!("\u{feff}{game:#}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(verdict_on(&utf16, &[]).1.contains("consistent"));
}

#[test]
fn the_engine_speaks_gomocup() {
    let four = "BOARD\r\n0,0,2\r\n7,7,1\r\n1,0,2\r\n9,7,1\r\n2,0,2\r\n7,11,1\r\n3,0,2\r\nDONE";
    let talk = [
        ("START 20", "ERROR"),
        ("start 15", "OK"),
        ("INFO timeout_turn 0\r\nINFO folder C:\\a b\r\n\r\nBEGIN", "7,7"),
        ("TURN 7,7", "ERROR"),
        ("TURN 15,0", "ERROR"),
        ("RESTART", "OK"),
        (four, "4,0"),
        ("TAKEBACK 4,0", "OK"),
        ("TURN 14,14", "4,0"),
        ("BOARD\n1,1,7\nDONE", "ERROR"),
        ("ABOUT", "name=\"gemfall-gomoku\", version="),
        ("SWAP2BOARD", "UNKNOWN"),
    ];
    let mut engine = Command::new(BINARY)
        .arg("engine")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let commands = talk.map(|(command, _)| command).join("\r\n") + "\r\nEND\r\nABOUT\r\n";
    engine.stdin.take().unwrap().write_all(commands.as_bytes()).unwrap();
    let answers = String::from_utf8(engine.wait_with_output().unwrap().stdout).unwrap();
    assert!(
        answers.lines().count() == talk.len()
            && answers.lines().zip(talk).all(|(line, (_, start))| line.starts_with(start)),
        "{answers}"
    );
}
