use sha2::{Digest, Sha256};

use crate::support::Sandbox;

#[test]
fn the_hash_is_that_of_the_canonical_bytes_which_read_back_as_rules() {
    let sandbox = Sandbox::new();
    let canonical = sandbox.ok("check rules/duobao.toml --canonical");
    sandbox.write("canonical.json", &canonical);
    for rules in ["rules/duobao.toml", "canonical.json"] {
        assert_eq!(
            sandbox.json(&format!("check {rules}"))["rules_hash"],
            hex::encode(Sha256::digest(&canonical))
        );
    }
}

#[test]
fn check_shows_chances_and_pays() {
    let shown = Sandbox::new().ok("check rules/duobao.toml");
    let row = shown.lines().find(|line| line.starts_with("5 amber")).unwrap();
    assert_eq!(row.split_whitespace().skip(2).take(3).collect::<Vec<_>>(), ["9.71%", "2×", "5×"]);
    assert!(shown.contains("14+") && shown.contains("prize 5"), "{shown}");
}

#[test]
fn a_fault_names_file_line_key_and_remedy() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.toml", sandbox.read("rules/endless.toml").replace("weight", "wieght"));
    for command in ["check", "simulate", "commit"] {
        sandbox.refused(
            &format!("{command} bad.toml"),
            "bad.toml:7: level 1, gem 1, wieght: unknown key",
        );
    }
    sandbox.refused("check bad.toml", "did you mean `weight`?");
    sandbox.refused("check doubao", "did you mean `duobao`?");
    #[cfg(unix)]
    sandbox.refused("check /dev/zero", "larger than 1 MB");
    assert!(!sandbox.path("gemfall.db").exists());
}

#[test]
fn each_built_in_can_be_written_out_and_is_the_same_game() {
    let sandbox = Sandbox::new();
    let games = sandbox.lines("games");
    assert!(games.len() >= 5);
    for game in games {
        let name = game["name"].as_str().unwrap();
        sandbox.ok(&format!("games {name} --out {name}.toml"));
        let checked = sandbox.json(&format!("check {name}.toml"));
        assert_eq!(checked["rules_hash"], game["rules_hash"]);
        assert_eq!(checked["warnings"].as_array().unwrap().is_empty(), name != "even", "{checked}");
        sandbox.write(&format!("{name}.toml"), sandbox.read(&format!("{name}.toml")) + "# mine\n");
        sandbox.refused(&format!("games even --out {name}.toml"), "may hold your edits");
    }
}

#[test]
fn the_schema_accepts_every_game_and_refuses_mistakes() {
    let sandbox = Sandbox::new();
    let schema =
        jsonschema::validator_for(&serde_json::from_str(&sandbox.ok("schema")).unwrap()).unwrap();
    let valid = |text: &str| schema.is_valid(&toml::from_str::<serde_json::Value>(text).unwrap());
    for game in sandbox.lines("games") {
        assert!(valid(&sandbox.ok(&format!("games {}", game["name"]))), "{game}");
    }
    let lines = sandbox.read("rules/five-in-a-row.toml");
    assert!(valid(&lines));
    for (from, to) in
        [("size", "columns"), ("\"lines\"", "\"groups\""), ("= 300", "= -1"), ("pays", "pay")]
    {
        assert!(!valid(&lines.replace(from, to)), "{to}");
    }
}
