use std::fs;
use std::path::Path;

use crate::support::{ROOT, Sandbox, finish, json_lines};

fn replays() -> std::path::PathBuf {
    Path::new(ROOT).join("replays")
}

#[test]
fn every_sample_gets_its_listed_verdict_and_exit_code() {
    let sandbox = Sandbox::new();
    for sample in json_lines(&fs::read_to_string(replays().join("index.jsonl")).unwrap()) {
        let mut command = sandbox.command(&format!("verify {} --json", sample["file"]));
        for (flag, value) in sample["flags"].as_object().unwrap() {
            command.arg(format!("--{flag}")).args(value.as_str());
        }
        let ran = finish(command.current_dir(replays()));
        let report = &json_lines(&ran.stdout)[0];
        assert_eq!(
            (&report["verdict"], &report["place"]),
            (&sample["verdict"], &sample["place"]),
            "{sample}"
        );
        let code = match sample["verdict"].as_str() {
            Some("failed") => 1,
            None => 2,
            Some("unrevealed") => 3,
            Some(_) => 0,
        };
        assert_eq!(ran.code, code, "{sample}");
        let replayed =
            finish(sandbox.command(&format!("replay {}", sample["file"])).current_dir(replays()));
        assert!(replayed.code == 0 || (replayed.code == code && code != 3), "{sample}");
    }
}

#[test]
fn the_worst_of_several_logs_sets_the_exit_code() {
    let sandbox = Sandbox::new();
    let logs = ["valid/wilds.gfr", "valid/unrevealed.gfr", "invalid/cut-short.gfr", "missing.gfr"];
    for (count, code) in [(1, 0), (2, 3), (3, 1), (4, 2)] {
        let ran = finish(
            sandbox
                .command("verify --json")
                .args(logs[..count].iter().rev())
                .current_dir(replays()),
        );
        assert_eq!((ran.code, ran.stdout.lines().count()), (code, count));
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_log_may_come_through_a_pipe() {
    let ran = finish(
        Sandbox::new()
            .shell("cat valid/wilds.gfr | gemfall verify /dev/stdin")
            .current_dir(replays()),
    );
    assert!(
        ran.stdout.contains("consistent") && ran.stdout.contains("compare with your copy"),
        "{}",
        ran.stderr
    );
}

#[test]
fn a_file_beside_the_log_cannot_stand_in_for_a_built_in_game() {
    let sandbox = Sandbox::new();
    sandbox.write("duobao", sandbox.read("rules/endless.toml"));
    let log = replays().join("valid/one-kind-of-gem.gfr");
    assert_eq!(
        ["duobao", "./duobao"]
            .map(|rules| sandbox.run(&format!("verify {log:?} --rules {rules}")).code),
        [1, 0]
    );
}
