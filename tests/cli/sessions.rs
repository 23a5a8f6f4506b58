use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use serde_json::Value;

use crate::service::client::{QUICK, Server};
use crate::support::{Sandbox, finish, json_lines, without_receipt};

crate::on_each_ledger!(
    the_command_that_play_gives_verifies_the_revealed_log,
    a_played_nonce_gives_its_stored_round_and_all_else_is_refused,
    progress_carries_over_once_and_rules_outlive_their_file,
    racing_processes_share_no_nonce_and_none_plays_after_the_reveal,
    processes_that_race_to_create_a_ledger_get_serials_without_a_gap,
    killing_play_loses_no_printed_round,
);

fn the_command_that_play_gives_verifies_the_revealed_log(sandbox: Sandbox) {
    let session = sandbox.commit("");
    let seed = "-it's \"$(touch pwned)\" 玩家 ";
    let played = finish(
        sandbox
            .command(&format!("play {session} --rounds 300 --json"))
            .args(["--client-seed", seed]),
    );
    let rounds = json_lines(&played.stdout);
    assert_eq!(rounds.len(), 300);
    assert!(rounds.iter().any(|round| round["bonus"]["win"].as_u64() > Some(0)));

    sandbox.ok(&format!("reveal {session} --out {session}.gfr"));
    let verified = finish(&mut sandbox.pasted(played.stderr.lines().last().unwrap()));
    assert!(
        verified.stdout.contains(".gfr: verified") && verified.stdout.contains("not proved"),
        "{}",
        verified.stdout
    );
    assert!(!sandbox.path("pwned").exists());

    sandbox.write("kept.jsonl", &played.stdout);
    assert_eq!(
        sandbox.json(&format!("verify {session}.gfr --receipts kept.jsonl"))["log"]["rounds_receipted"],
        300
    );
    let replayed = sandbox.lines(&format!("replay {session}.gfr"));
    assert_eq!(replayed, rounds.into_iter().map(without_receipt).collect::<Vec<_>>());
}

#[test]
fn nothing_shows_a_live_seed() {
    let sandbox = Sandbox::new();
    sandbox.write("gemfall.db", "");
    let session = sandbox.commit("");
    let mut seen = String::new();
    for line in [
        "play S --client-seed a",
        "play S --stake 15",
        "play S --nonce 9",
        "log S --out live.gfr",
        "verify live.gfr",
        "replay live.gfr",
        "commit --after S",
    ] {
        for format in ["", "--json"] {
            let ran = sandbox.run(&format!("{} {format}", line.replace('S', &session)));
            seen += &(ran.stdout + &ran.stderr);
        }
    }
    assert_eq!(sandbox.run("verify live.gfr").code, 3);
    let log = fs::read(sandbox.path("live.gfr")).unwrap();
    seen += &(hex::encode(&log) + &String::from_utf8_lossy(&log));

    let seed =
        sandbox.json(&format!("reveal {session}"))["server_seed"].as_str().unwrap().to_owned();
    assert!(!seen.contains(&seed[..16]));
    assert_eq!(
        sandbox.json(&format!("verify live.gfr --server-seed {seed}"))["verdict"],
        "consistent"
    );
    sandbox.assert_private("gemfall.db");
}

#[test]
fn files_that_hold_secrets_are_for_their_owner_alone() {
    let sandbox = Sandbox::new();
    sandbox.ok("chain my.chain");
    // The write-ahead log is there only while the ledger is open.
    let _server = Server::start(&sandbox, QUICK);
    for name in ["my.chain", "gemfall.db", "gemfall.db-wal", "gemfall.db-shm"] {
        sandbox.assert_private(name);
    }
}

fn a_played_nonce_gives_its_stored_round_and_all_else_is_refused(sandbox: Sandbox) {
    let play = format!("play {}", sandbox.commit("even"));
    sandbox.refused(&play, "needs a client seed");
    sandbox.refused(&format!("{play} --client-seed wrong --stake 15"), "multiple of 10");
    let rounds = sandbox.lines(&format!("{play} --client-seed a --level 2 --rounds 3"));
    for (more, words) in [
        ("--nonce 1 --level 2 --stake 50", "was played at stake 100 on level 2"),
        ("--nonce 1 --level 3", "was played at stake 100 on level 2"),
        ("--nonce 1 --level 2 --client-seed b", "another client seed"),
        ("--nonce 4", "the next round is nonce 3"),
    ] {
        sandbox.refused(&format!("{play} {more}"), words);
    }
    assert_eq!(sandbox.lines(&format!("{play} --nonce 1 --level 2 --rounds 3"))[..2], rounds[1..]);

    assert_eq!(sandbox.json(&play.replace("play", "reveal"))["rounds"], 4);
    assert_eq!(sandbox.lines(&format!("{play} --nonce 0 --level 2 --rounds 3")), rounds);
    sandbox.refused(&play, "never played again");
    sandbox.refused(&format!("{play} --nonce 3 --level 2 --rounds 2"), "never played again");
}

fn progress_carries_over_once_and_rules_outlive_their_file(sandbox: Sandbox) {
    let first = sandbox.json("commit rules/duobao.toml");
    let session = first["session"].as_str().unwrap();
    fs::remove_file(sandbox.path("rules/duobao.toml")).unwrap();
    let last = sandbox.lines(&format!("play {session} --client-seed a --rounds 30")).pop().unwrap();
    sandbox.refused(&format!("commit --after {session}"), "not revealed yet");
    sandbox.ok(&format!("reveal {session}"));
    sandbox.refused(&format!("commit even --after {session}"), "same rules");

    let second = sandbox.json(&format!("commit --after {session}"));
    assert_eq!(
        (&second["commitment"], &second["rules_hash"]),
        (&first["next_commitment"], &first["rules_hash"])
    );
    assert_eq!(
        (&second["carried"]["progress"], &second["carried"]["commitment"]),
        (&last["progress"], &first["commitment"])
    );
    sandbox.refused(&format!("commit --after {session}"), "already taken over");
    let round = sandbox.json(&format!("play {} --client-seed b", second["session"]));
    assert_eq!(round["level"], last["progress"].as_u64().unwrap() / 15 + 1);
}

fn nonces(rounds: &[Value]) -> Vec<u64> {
    rounds.iter().map(|round| round["nonce"].as_u64().unwrap()).collect()
}

fn racing_processes_share_no_nonce_and_none_plays_after_the_reveal(sandbox: Sandbox) {
    let session = sandbox.commit("");
    let play = format!("play {session} --client-seed a --rounds 7 --json");
    let player = || {
        let runs = std::iter::repeat_with(|| sandbox.run(&play));
        let played =
            runs.take_while(|ran| ran.code == 0 || !ran.stderr.contains("never played again"));
        played.flat_map(|ran| json_lines(&ran.stdout)).collect::<Vec<_>>()
    };
    let (mut printed, revealed) = thread::scope(|scope| {
        let players = [(); 3].map(|()| scope.spawn(player));
        while sandbox.json(&format!("log {session} --out s.gfr"))["rounds"].as_u64() < Some(200) {}
        let revealed = sandbox.json(&format!("reveal {session} --out s.gfr"));
        (players.map(|player| player.join().unwrap()).concat(), revealed)
    });
    printed.sort_by_key(|round| round["nonce"].as_u64());
    assert_eq!(nonces(&printed), (0..revealed["rounds"].as_u64().unwrap()).collect::<Vec<_>>());
    assert_eq!(
        sandbox.lines("replay s.gfr"),
        printed.into_iter().map(without_receipt).collect::<Vec<_>>()
    );
}

fn processes_that_race_to_create_a_ledger_get_serials_without_a_gap(sandbox: Sandbox) {
    let commit = || sandbox.json("commit")["seal"]["serial"].as_u64().unwrap();
    let mut serials = thread::scope(|scope| {
        [(); 6].map(|()| scope.spawn(commit)).map(|thread| thread.join().unwrap())
    });
    serials.sort_unstable();
    assert_eq!(serials, [1, 2, 3, 4, 5, 6]);
}

fn killing_play_loses_no_printed_round(sandbox: Sandbox) {
    let session = sandbox.commit("");
    let mut printed = Vec::new();
    for delay_micros in (0..12).map(|attempt| attempt * 1700) {
        let mut command =
            sandbox.command(&format!("play {session} --client-seed a --rounds 1M --json"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (mut stdout, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        stdout.read_line(&mut text).unwrap();
        let rest = thread::spawn(move || stdout.read_to_string(&mut text).map(|_| text).unwrap());
        thread::sleep(Duration::from_micros(delay_micros));
        child.kill().unwrap();
        child.wait().unwrap();
        printed.extend(json_lines(rest.join().unwrap().rsplit_once('\n').unwrap().0));
    }
    sandbox.ok(&format!("reveal {session} --out s.gfr"));
    assert_eq!(sandbox.json("verify s.gfr")["verdict"], "consistent");
    let stored = sandbox.lines("replay s.gfr");
    assert!(nonces(&printed).is_sorted_by(|a, b| a < b));
    for round in printed {
        assert_eq!(stored[round["nonce"].as_u64().unwrap() as usize], without_receipt(round));
    }
}

#[test]
fn the_ledger_is_found_by_flag_then_variable_and_is_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.refused("play 0123456789abcdef", "`gemfall commit` makes a ledger");
    finish(sandbox.command("commit").env("GEMFALL_LEDGER", "env.db"));
    finish(sandbox.command("commit --ledger flag.db").env("GEMFALL_LEDGER", "unused.db"));
    assert_eq!(
        ["env.db", "flag.db", "unused.db", "gemfall.db"].map(|name| sandbox.path(name).exists()),
        [true, true, false, false]
    );

    let session = sandbox.commit("");
    sandbox.refused(&format!("reveal {session} --out gemfall.db"), "exists already");
    sandbox.refused(&format!("log {session} --out gemfall.db-wal"), "is part of a database");
    sandbox.refused(&format!("reveal {session} --out missing/s.gfr"), "cannot write");
    sandbox.ok(&format!("play {session} --client-seed still-open"));
    sandbox.refused(&format!("play {session} --ledger env.db"), "has no session");
    sandbox.refused("commit --ledger rules/even.toml", "is not a gemfall ledger");
}
