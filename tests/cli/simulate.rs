use std::process::Stdio;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{SEEDS, Sandbox, finish, json_lines, signal};

#[test]
fn a_simulation_counts_the_rounds_that_a_session_gets() {
    let sandbox = Sandbox::new();
    let session = sandbox.commit("wilds");
    let rounds = sandbox.lines(&format!("play {session} --client-seed me --rounds 2001"));
    let seed = sandbox.json(&format!("reveal {session}"))["server_seed"].clone();
    let result = &sandbox
        .json(&format!("simulate wilds --rounds 2001 --server-seed {seed} --client-seed me"))["results"]
        [0];

    let pays: Vec<_> = rounds.iter().map(|round| round["pay"].as_u64().unwrap()).collect();
    let best = *pays.iter().max().unwrap();
    let mean = pays.iter().sum::<u64>() as f64 / 2001.0;
    let variance = pays.iter().map(|&pay| (pay as f64 - mean).powi(2)).sum::<f64>() / 2000.0;
    assert_eq!(result["total_pay"], pays.iter().sum::<u64>());
    assert_eq!(result["hits"], pays.iter().filter(|&&pay| pay > 0).count());
    assert_eq!(
        (&result["max_pay"], &result["max_pay_nonce"]),
        (&json!(best), &json!(pays.iter().position(|&pay| pay == best)))
    );
    assert!((result["sd"].as_f64().unwrap() - variance.sqrt() / 100.0).abs() < 1e-9);
    for parts in ["buckets", "groups", "depths"] {
        let sum: u64 = result[parts]
            .as_array()
            .unwrap()
            .iter()
            .map(|part| part["total_pay"].as_u64().unwrap())
            .sum();
        assert_eq!(result["total_pay"], sum, "{parts}");
    }
    let mut sorted = pays;
    sorted.sort_unstable();
    assert_eq!(result["quantiles"][2], json!({"quantile": 0.9, "pay": sorted[1800]}));
    assert_eq!(result["short_run"], true);
}

/// A change here means that players' rounds changed, which no release may do.
#[test]
fn a_million_rounds_of_each_game_have_a_fixed_digest() {
    let sandbox = Sandbox::new();
    let digest = |game: &str| {
        let results =
            sandbox.json(&format!("simulate rules/{game}.toml --rounds 1M"))["results"].take();
        let counts = results.as_array().unwrap().iter().map(|level| {
            let groups: Vec<_> = level["groups"]
                .as_array()
                .unwrap()
                .iter()
                .map(|g| json!([g["gem"], g["size"], g["count"]]))
                .collect();
            json!([
                level["total_pay"],
                level["hits"],
                level["steps"],
                level["drills"],
                level["max_pay_nonce"],
                groups
            ])
        });
        hex::encode(&Sha256::digest(Value::from_iter(counts).to_string())[..8])
    };
    let games = ["duobao", "even", "wilds", "reels", "match3"];
    assert_eq!(
        games.map(digest),
        [
            "aeaaab1bc7ff45d1",
            "f762d1f518502919",
            "1f6be75a2ac11f4a",
            "45be7b7b913915b1",
            "84dc08a1411193f9"
        ]
    );
}

#[test]
fn games_side_by_side_keep_their_own_caps_on_any_engine_and_threads() {
    let sandbox = Sandbox::new();
    let results = |arguments: &str| {
        sandbox.json(&format!("simulate {arguments} --level 1 --rounds 3001"))["results"].take()
    };
    let both = results("rules/caps.toml even --threads 3");
    assert_eq!(both[0], results("rules/caps.toml --engine reference --threads 1")[0]);
    assert_eq!(both[1], results("even --engine reference")[0]);
    assert!(both[0]["max_pay"] == 300 && both[1]["max_pay"].as_u64() > Some(300));
    assert_eq!(
        sandbox.json("simulate rules/five-in-a-row.toml --rounds 10")["engine"],
        "reference"
    );
    sandbox.refused("simulate --engine abacus", "choose auto");
    sandbox.refused("simulate --rounds 0", "at least 1");
}

#[test]
fn the_printed_command_replays_the_biggest_win() {
    let sandbox = Sandbox::new();
    sandbox.write("my game.toml", sandbox.read("rules/match3.toml"));
    let line = "simulate 'my game.toml' --rounds 20k --details --client-seed \"it's\"";
    let shown = sandbox.ok(line);
    assert!(shown.contains("line of 4") && shown.contains("cross"), "{shown}");
    let (_, command) = shown.lines().find_map(|line| line.split_once("level 1: ")).unwrap();
    let round = &json_lines(&finish(&mut sandbox.pasted(&format!("{command} --json"))).stdout)[0];
    assert_eq!(round["pay"], sandbox.json(line)["results"][0]["max_pay"]);
}

#[test]
fn the_short_result_leads_with_the_rtp_and_fits_a_screen() {
    let shown = Sandbox::new().ok("simulate rules/duobao.toml --rounds 20k");
    let rtp_line = shown.lines().position(|line| line.starts_with("RTP"));
    assert!(rtp_line.unwrap() < 6 && shown.lines().count() < 35 && shown.contains('█'), "{shown}");
}

#[test]
fn a_journey_is_reported_with_a_warning_if_a_player_can_beat_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "rich.toml",
        sandbox.read("rules/duobao.toml").replace("pay = 20 }", "pay = 2000 }"),
    );
    let output = sandbox.json(&format!("simulate rich.toml even {SEEDS} --rounds 200k"));
    let [journey] = &output["journeys"].as_array().unwrap()[..] else { panic!("{output}") };
    assert!((70.0..90.0).contains(&journey["rounds"].as_f64().unwrap()), "{journey}");
    assert!(output["warnings"].to_string().contains("beat the house"));
    assert!(sandbox.json("simulate --level 1 --rounds 10").get("journeys").is_none());
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix signals")]
fn ctrl_c_prints_the_exact_result_so_far() {
    let sandbox = Sandbox::new();
    // A signal that comes before the run has begun just ends the process, so wait longer and retry.
    let stopped = [200, 1000, 5000].into_iter().find_map(|millis| {
        let mut command = sandbox.command("simulate even --level 1 --rounds 1T --threads 2 --json");
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        thread::sleep(Duration::from_millis(millis));
        signal(child.id(), "INT");
        Some(child.wait_with_output().unwrap()).filter(|output| output.status.code() == Some(130))
    });
    let partial: Value = serde_json::from_slice(&stopped.unwrap().stdout).unwrap();
    assert_eq!(partial["interrupted"], true);
    let rounds = &partial["results"][0]["rounds"];
    assert_eq!(
        partial["results"],
        sandbox.json(&format!("simulate even --level 1 --rounds {rounds}"))["results"]
    );
}
