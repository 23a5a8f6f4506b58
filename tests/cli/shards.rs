use std::process::Stdio;
use std::thread;
use std::time::Duration;

use serde_json::Value;

use crate::support::Sandbox;

fn figures(mut output: Value) -> Value {
    output.as_object_mut().unwrap().remove("engine");
    output
}

#[test]
fn shards_merge_into_exactly_one_run() {
    let sandbox = Sandbox::new();
    for (name, nonce, rounds) in [("a", 5, 40_001), ("b", 40_006, 1), ("c", 40_007, 59_998)] {
        assert_eq!(
            sandbox.ok(&format!(
                "simulate duobao match3 --nonce {nonce} --rounds {rounds} --tally {name} --quiet"
            )),
            ""
        );
    }
    let whole = figures(sandbox.json("simulate duobao match3 --nonce 5 --rounds 100k"));
    assert_eq!(sandbox.json("merge c a b --tally joined"), whole);
    assert_eq!(sandbox.json("merge joined"), whole);
    assert!(sandbox.read("joined").len() < 100_000);
}

#[test]
fn shards_of_a_feature_game_merge_too() {
    let sandbox = Sandbox::new();
    sandbox.write("game.toml", crate::estimates::FEATURE);
    sandbox.ok("simulate game.toml --rounds 3000 --tally a --quiet");
    sandbox.ok("simulate game.toml --nonce 3000 --rounds 2000 --tally b --quiet");
    assert_eq!(
        sandbox.json("merge b a"),
        figures(sandbox.json("simulate game.toml --rounds 5000"))
    );
}

#[test]
fn shards_that_do_not_fit_are_refused_by_name() {
    let sandbox = Sandbox::new();
    for (name, arguments) in [
        ("first", "reels"),
        ("overlap", "reels --nonce 90"),
        ("late", "reels --nonce 150"),
        ("game", "wilds --nonce 100"),
        ("seed", "reels --nonce 100 --client-seed x"),
    ] {
        sandbox.ok(&format!("simulate {arguments} --rounds 100 --tally {name}"));
    }
    sandbox.refused(
        "merge first overlap",
        "overlap, which would follow first, has an overlap: nonces 90 to 99",
    );
    sandbox.refused("merge first first", "an overlap");
    sandbox.refused("merge late first", "--nonce 100 --rounds 50");
    sandbox.refused("merge first game", "other rules: wilds");
    sandbox.refused("merge first seed", "another client seed");
    sandbox.write("edited", sandbox.read("first").replace("\"rounds\":100", "\"rounds\":101"));
    sandbox.refused("merge edited", "edited: it is damaged");

    sandbox.refused("simulate wilds --rounds 100 --tally first", "holds another run");
    sandbox.refused("simulate reels --rounds 50 --tally first", "100 rounds already");
    sandbox.refused("simulate reels --tally rules/even.toml", "not an earlier output");
}

#[test]
fn a_killed_run_resumes_to_the_same_result() {
    let sandbox = Sandbox::new();
    let mut run = sandbox
        .command("simulate reels --rounds 1T --engine reference --tally t")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while !sandbox.path("t").exists() && run.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(20));
    }
    run.kill().unwrap();
    run.wait().unwrap();
    let rounds = sandbox.json("merge t")["results"][0]["rounds"].as_u64().unwrap() + 12_345;
    let resumed = sandbox.run(&format!("simulate reels --rounds {rounds} --tally t"));
    assert!(resumed.stdout.starts_with("12,345 rounds in"), "{}", resumed.stdout);
    assert_eq!(
        sandbox.json("merge t"),
        figures(sandbox.json(&format!("simulate reels --rounds {rounds}")))
    );
}

#[test]
fn a_sweep_cut_into_shards_gives_the_same_paired_intervals() {
    let sandbox = Sandbox::new();
    let sweep = "sweep rules/duobao.toml --level 3 --vary 1=20,40 --rounds 5003";
    let written = sandbox.json(&format!("{sweep} --write-rules configs"));
    assert_eq!(written["configs"][2]["file"], "0002.toml");
    let (games, edge) =
        ("configs/0000.toml configs/0001.toml configs/0002.toml", |k| 5003 * k / 50);
    let mut files = String::new();
    for batch in 0..50 {
        let (nonce, rounds) = (edge(batch), edge(batch + 1) - edge(batch));
        sandbox.ok(&format!(
            "simulate {games} --level 3 --nonce {nonce} --rounds {rounds} --tally {batch}"
        ));
        files += &format!(" {batch}");
    }
    let mut merged = sandbox.json(&format!("merge --paired {files}"));
    for index in 0..3 {
        merged["results"][index]["label"] = written["configs"][index]["label"].clone();
    }
    assert_eq!(merged, sandbox.json(sweep));

    sandbox.ok(&format!("simulate {games} --level 3 --nonce 5003 --rounds 7 --tally short"));
    sandbox.refused("merge --paired 49 short", "equal length");
    sandbox.ok("simulate duobao --rounds 10 --tally levels");
    sandbox.refused("merge --paired levels", "one level of each game");
}
