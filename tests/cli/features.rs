//! Games with strips, free spins and bet modes, through the commands that a person uses.

use serde_json::Value;

use crate::support::{SEEDS, Sandbox, without_receipt};

const ON_A_SHEET: &str = "name = 'sheet'\n[[level]]\ncolumns = 2\nrows = 2\nmin_group = 4\n\
    gem = [{ name = 'jade', pays = [1] }, { name = '玉', pays = [2] }]\n\
    [[level.reels]]\nstrips = 'reels/base.csv'\n";

#[test]
fn a_sheet_is_found_beside_its_rules_file_and_gives_the_same_game_as_lists() {
    let sandbox = Sandbox::new();
    std::fs::create_dir_all(sandbox.path("game/reels")).unwrap();
    sandbox.write("game/rules.toml", ON_A_SHEET);
    sandbox
        .write("game/reels/base.csv", "\u{feff}Reel 1;Reel 2\r\nJade;玉\r\n玉;jade\r\n;jade\r\n");
    let lists = "[['jade', '玉'], ['玉', 'jade', 'jade']]";
    sandbox.write("lists.toml", ON_A_SHEET.replace("'reels/base.csv'", lists));
    assert_eq!(
        sandbox.ok("check game/rules.toml --canonical"),
        sandbox.ok("check lists.toml --canonical")
    );

    sandbox.write("game/reels/base.csv", "jade,玉\n玉,jdae\n");
    for words in ["rules.toml:8: ", "reels/base.csv:2: cell B2", "did you mean `jade`?"] {
        sandbox.refused("check game/rules.toml", words);
    }
    sandbox.write("elsewhere.toml", ON_A_SHEET);
    sandbox.refused("check elsewhere.toml", "relative to the rules file");
    sandbox.write("device.toml", ON_A_SHEET.replace("reels/base.csv", "."));
    sandbox.refused("check device.toml", "this is not a file");
}

#[test]
fn check_shows_features_costs_strips_and_lines() {
    let shown = Sandbox::new().ok("check rules/features.toml");
    let shown = shown.split_whitespace().collect::<Vec<_>>().join(" ");
    for words in [
        "Level 2, buy: 4×3, 5 or more of a gem anywhere A round costs 12.5× the stake.",
        "wins 2 free spins for 3; 3× and 3 free spins for 4 or more.",
        "×2 (75.00%), ×5 (25.00%)",
        "stops of set 1 (66.67%) reel 1 reel 2 reel 3 1 jade 3 1 1",
        "line 3 1 2 1",
        "Feature free: 4×3, ways over 4 or more columns",
        "keeps the count of paying steps and the cells' values and the sum of the factors",
    ] {
        assert!(shown.contains(words), "{words}\n{shown}");
    }
}

#[test]
fn a_bought_feature_is_one_round_with_its_cost_and_replays_from_the_log() {
    let sandbox = Sandbox::new();
    let session = sandbox.commit("rules/features.toml");
    sandbox.refused(&format!("play {session} --client-seed x --level by"), "did you mean `buy`?");
    let played =
        sandbox.lines(&format!("play {session} --client-seed x --level buy --stake 20 --rounds 3"));
    for (nonce, round) in played.iter().enumerate() {
        assert_eq!([&round["receipt"]["nonce"], &round["level"], &round["cost"]], [nonce, 2, 250]);
        assert!(round["free_spins"].is_array() || round["ended"] == "max_win", "{round}");
    }
    assert_eq!(
        sandbox.lines(&format!("play {session} --level 2 --stake 20 --rounds 3 --nonce 0")),
        played
    );

    sandbox.ok(&format!("reveal {session} --out s.gfr"));
    let unsigned: Vec<Value> = played.into_iter().map(without_receipt).collect();
    assert_eq!(sandbox.lines("replay s.gfr"), unsigned);
    assert_eq!(sandbox.json("verify s.gfr")["log"]["total_cost"], 750);
}

#[test]
fn a_replay_shows_each_free_spin_with_what_is_left() {
    let shown = Sandbox::new().ok(&format!("resolve rules/features.toml --level buy {SEEDS}"));
    for words in ["3 free spins won", "free spin 1, with 2 left", "and the round so far"] {
        assert!(shown.contains(words), "{words}\n{shown}");
    }
}

#[test]
fn a_matrix_forces_the_paid_spin_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("stars.txt", "4 4 4 1\n1 2 3 1\n2 3 2 3\n");
    let round = sandbox.json("resolve rules/features.toml --matrix stars.txt");
    assert_eq!((&round["spins_won"], &round["free_spins"]), (&2.into(), &Value::Null));
    sandbox.write("orb.txt", "4 4 5 1\n1 2 3 1\n2 3 2 3\n");
    sandbox.refused("resolve rules/features.toml --matrix orb.txt", "cannot say what factor");
}
