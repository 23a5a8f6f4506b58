use std::fs;

use crate::support::{ROOT, SEEDS, Sandbox, finish};

#[test]
fn recorded_rounds_give_their_recorded_pays() {
    let sandbox = Sandbox::new();
    for (file, level, pay) in [("level1-one-group", 1, 40), ("level3-drill-only", 3, 0)] {
        let matrix = format!("'{ROOT}/tests/matrices/recorded-{file}.txt'");
        let round =
            sandbox.json(&format!("resolve rules/duobao.toml --level {level} --matrix {matrix}"));
        assert_eq!((round["pay"].as_u64(), round["drills"].as_u64()), (Some(pay), Some(1)));
    }
}

#[test]
fn a_matrix_that_runs_out_names_the_column() {
    let sandbox = Sandbox::new();
    sandbox.write("short.txt", "1 2 3 4\n1 3 4 5\n1 4 5 2\n1 5 2 3\n");
    sandbox.refused("resolve --matrix short.txt", "runs out in column 0");
    sandbox.refused("resolve --level 2 --matrix short.txt", "line 1: the row has 4 gems");
}

#[test]
fn a_trial_log_replays_without_seeds_and_is_never_called_verified() {
    let sandbox = Sandbox::new();
    let rounds =
        sandbox.lines(&format!("resolve match3 {SEEDS} --nonce 1e6 --rounds 50 --out t.gfr"));
    let replayed = sandbox.lines("replay t.gfr");
    assert_eq!(replayed.len(), 50);
    for (round, replayed) in rounds.iter().zip(&replayed) {
        round
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| assert_eq!(&replayed[key], value));
    }
    assert_eq!(sandbox.json("replay t.gfr --nonce 1000007"), replayed[7]);
    sandbox.refused("replay t.gfr --nonce 7", "50 rounds from nonce 1000000");
    assert!(sandbox.ok("replay t.gfr").contains("line of 3 pays"));

    let commitment = sandbox.json("verify t.gfr")["log"]["commitment"].clone();
    let anchored = sandbox.json(&format!(
        "verify t.gfr --rules match3 --client-seed gemfall --commitment {commitment}"
    ));
    assert_eq!(anchored["verdict"], "consistent");
}

#[test]
fn a_cascade_is_legible_without_colour() {
    let sandbox = Sandbox::new();
    let line = format!(
        "resolve rules/duobao.toml --matrix '{ROOT}/tests/matrices/recorded-level1-one-group.txt'"
    );
    let plain = sandbox.ok(&line);
    assert!(
        plain.contains("   4  1  4 [6]   step 1\n")
            && plain.contains("white jade: group of 5 pays 0.4×"),
        "{plain}"
    );
    assert!(!plain.contains('\x1b'));
    assert!(
        finish(sandbox.command(&line).env("CLICOLOR_FORCE", "1")).stdout.contains("\x1b[38;5;")
    );
}

#[test]
fn hex_is_read_in_any_case_and_nonces_end() {
    let sandbox = Sandbox::new();
    let with_seed =
        |seed: &str| sandbox.json(&format!("resolve --client-seed -x --server-seed '{seed}'"));
    assert_eq!(with_seed(&"ab".repeat(32)), with_seed(&format!(" 0x{} ", "AB".repeat(32))));
    sandbox.refused("resolve --client-seed x --server-seed abzz", "`z` is not a hex digit");
    sandbox
        .refused(&format!("resolve {SEEDS} --nonce 9007199254740991 --rounds 2"), "nonces end at");
    sandbox.refused(&format!("resolve {SEEDS} --level 4"), "the game has 3 levels");
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_closed_pipe_is_quiet_and_leaves_the_old_file() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("resolve {SEEDS} --out t.gfr"));
    let ran = finish(
        &mut sandbox
            .shell(&format!("gemfall resolve {SEEDS} --rounds 1M --json --out t.gfr | head -n 1")),
    );
    assert_eq!((ran.stdout.lines().count(), &*ran.stderr), (1, ""));
    assert_eq!(sandbox.json("verify t.gfr")["rounds"], 1);
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 2);
}

#[test]
fn an_output_never_replaces_its_input() {
    let sandbox = Sandbox::new();
    sandbox.refused(
        &format!("resolve rules/even.toml {SEEDS} --out ./rules/even.toml"),
        "exists already",
    );
    sandbox.refused(&format!("resolve {SEEDS} --out missing/t.gfr"), "cannot write missing/t.gfr");
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn standard_output_as_a_file_is_appended_to() {
    let sandbox = Sandbox::new();
    finish(&mut sandbox.shell("echo precious > all; gemfall page --json --out /dev/stdout >> all"));
    assert!(sandbox.read("all").starts_with("precious\n<!"));
}
