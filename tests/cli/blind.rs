//! A player at the terminal who keeps a chain, and the records that they verify against.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn link(sandbox: &Sandbox, nonce: u64) -> String {
    sandbox.ok(&format!("chain my.chain --nonce {nonce}")).trim().into()
}

#[test]
fn a_chain_is_made_once_and_ends() {
    let sandbox = Sandbox::new();
    sandbox.refused("chain my.chain --nonce 0", "cannot read my.chain");
    let client_seed = sandbox.ok("chain my.chain --rounds 2");
    assert_eq!(sandbox.ok("chain my.chain"), client_seed);
    let first: gemfall::Link = link(&sandbox, 0).parse().unwrap();
    assert_eq!(first.previous().to_string(), client_seed.trim());
    sandbox.refused("chain my.chain --nonce 2", "used up after 2 rounds");
    sandbox.refused("chain my.chain --rounds 5", "already holds a chain");
    sandbox.refused("chain rules/duobao.toml", "this is not a chain");
}

#[test]
fn the_printed_command_verifies_a_blind_session_and_resolve_repeats_its_rounds() {
    let sandbox = Sandbox::new();
    let session = sandbox.commit("rules/even.toml --blind");
    let client_seed = sandbox.ok("chain my.chain");
    let play = |more: String| format!("play {session} --client-seed {} {more}", client_seed.trim());
    sandbox.refused(&play(String::new()), "needs its round's link");
    sandbox.refused(&play(format!("--link {}", link(&sandbox, 1))), "does not hash");
    let played = sandbox.lines(&play(format!("--rounds 300 --link {}", link(&sandbox, 299))));

    let revealed = sandbox.ok(&format!("reveal {session} --out s.gfr"));
    let command = revealed.lines().last().unwrap().trim().strip_prefix("gemfall ").unwrap();
    assert!(command.ends_with("--blind") && sandbox.ok(command).contains("s.gfr: verified"));
    let seed = revealed.split_whitespace().nth(2).unwrap();
    let resolved = sandbox.json(&format!(
        "resolve rules/even.toml --server-seed {seed} --client-seed {} --nonce 7",
        link(&sandbox, 7)
    ));
    assert_eq!(resolved["matrix"], played[7]["matrix"]);
}

#[test]
fn one_file_of_copies_verifies_a_log() {
    let sandbox = Sandbox::new();
    let session = sandbox.json("commit rules/even.toml");
    let id = session["session"].as_str().unwrap();
    let played = sandbox.lines(&format!("play {id} --client-seed 幸运＂ --rounds 3"));
    sandbox.ok(&format!("reveal {id} --out s.gfr"));
    let receipts: Vec<&Value> = played.iter().map(|round| &round["receipt"]).collect();
    let mut copies = json!({
        "gemfall_copies": 1,
        "commitment": session["commitment"],
        "rules_hash": session["rules_hash"],
        "client_seed": "幸运＂",
        "public_key": session["seal"]["public_key"],
        "serial": session["seal"]["serial"],
        "seal_signature": session["seal"]["signature"],
        "receipts": receipts,
    });
    sandbox.write("copies.json", copies.to_string());
    let report = sandbox.json("verify s.gfr --copies copies.json");
    let proved =
        (&report["verdict"], &report["log"]["rounds_receipted"], &report["log"]["seal_kept"]);
    assert_eq!(proved, (&"verified".into(), &3.into(), &true.into()));
    sandbox.refused(
        "verify s.gfr --copies copies.json --client-seed x",
        "disagrees with --client-seed",
    );

    copies["blind"] = true.into();
    sandbox.write("copies.json", copies.to_string());
    assert!(sandbox.run("verify s.gfr --copies copies.json").stdout.contains("you played blind"));
    copies["gemfall_copies"] = 2.into();
    sandbox.write("copies.json", copies.to_string());
    sandbox.refused("verify s.gfr --copies copies.json", "a later gemfall");
}

#[test]
fn a_client_seed_that_only_looks_the_same_is_shown_to_differ() {
    let sandbox = Sandbox::new();
    let session = sandbox.commit("rules/even.toml");
    sandbox.ok(&format!("play {session} --client-seed 'café au lait'"));
    sandbox.ok(&format!("reveal {session} --out s.gfr"));
    for (seed, words) in [
        ("cafe\u{301} au lait", "character 4, the log's has U+00E9 and yours has U+0065"),
        ("café\u{a0}au lait", "the log's has U+0020 and yours has U+00A0"),
        ("café au lait\u{200b}", "the log's ends and yours has U+200B"),
        ("“café au lait”", "yours has U+201C"),
        ("thé au lait", "not played on your seed"),
    ] {
        let ran = sandbox.run(&format!("verify s.gfr --client-seed '{seed}'"));
        assert!(ran.code == 1 && ran.stdout.contains(words), "{}", ran.stdout);
    }
}

#[test]
fn the_printed_command_works_again_in_its_session_and_a_chain_refuses_another() {
    let sandbox = Sandbox::new();
    let printed = sandbox.ok("commit rules/even.toml --blind");
    let (session, command) =
        (printed.split_whitespace().nth(1).unwrap(), printed.lines().last().unwrap());
    let script = format!("{command}\n{command} --nonce 0");
    assert_eq!(crate::support::finish(&mut sandbox.shell(&script)).code, 0);
    sandbox.assert_private(&format!("{session}.chain"));
    let other = sandbox.commit("rules/even.toml --blind");
    for flags in
        [String::new(), format!("--session {other}"), format!("--session {other} --nonce 0")]
    {
        sandbox.refused(&format!("chain {session}.chain {flags}"), "foresee another session");
    }
    let seed = sandbox.ok("chain my.chain");
    let first = link(&sandbox, 0);
    sandbox.refused("chain my.chain", seed.trim());
    let play =
        |session: &str| format!("play {session} --client-seed {} --link {first}", seed.trim());
    sandbox.ok(&play(&other));
    sandbox.refused(
        &play(&sandbox.commit("rules/even.toml --blind")),
        "an earlier blind session had this chain",
    );
}

#[test]
fn an_audit_faults_two_sessions_on_one_chain() {
    let sandbox = Sandbox::new();
    let seed = sandbox.ok("chain my.chain");
    // The second session starts on a link that the first has played.
    for (start, last) in [(seed.trim().to_owned(), 2), (link(&sandbox, 0), 3)] {
        let session = sandbox.commit("rules/even.toml --blind");
        sandbox.ok(&format!(
            "play {session} --client-seed {start} --rounds 3 --link {}",
            link(&sandbox, last)
        ));
        sandbox.ok(&format!("reveal {session}"));
    }
    sandbox.ok("logs --out logs");
    let (code, found) = crate::audit::audit(&sandbox, "logs");
    assert_eq!((code, crate::audit::kinds(&found)), (1, vec!["shared_link"]));
}
