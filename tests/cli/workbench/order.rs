//! What a producer's order asks for beyond an RTP, and the one figure that is then quoted everywhere.

use std::process::Stdio;
use std::thread;
use std::time::Duration;

use serde_json::Value;

use super::tune::prizes;
use super::{MODES, RICH, SQUARE, canonical, list, number};
use crate::support::{Sandbox, signal};

/// Only weights other than the gems' can change its RTP.
const DIALS: &str = "name = 'dials'\nmax_steps = 2\n[[level]]\ncolumns = 3\nrows = 3\nmatch = 'ways'\nmin_group = 3
    heights = [{ 2 = 1, 3 = 1 }, 2, 2]
    gem = [{ name = 'a', weight = 30, pays = [0.5] }, { name = 'b', weight = 60, role = 'blocker' },
      { name = 'orb', weight = 10, role = 'multiplier', values = [{ factor = 2, weight = 90 }, { factor = 10, weight = 10 }] }]
    [[level.effect]]\non = 'settle'\nchance = 0.1\ncount = { 1 = 5, 3 = 5 }\nbecomes = { a = 5, b = 5 }\n";

#[test]
fn shares_of_the_rtp_are_reached_and_conflicts_are_named() {
    let sandbox = Sandbox::new();
    sandbox
        .write("game.toml", SQUARE.replace("\n]", "{ name = 'c', weight = 20, pays = [0] },\n]"));
    let tune = "tune game.toml --rtp 30% --tolerance 0.5% --out t.toml";
    sandbox.ok(&format!("{tune} --share 0..5=50%,5..=50%"));
    let prizes = prizes(&canonical(&sandbox, "t.toml")["levels"][0]);
    let [large, small] = [0, 1].map(|gem| prizes[gem].0 * prizes[gem].1);
    assert!((large + small - 0.3).abs() < 0.005 && (large / 0.3 - 0.5).abs() < 0.015, "{prizes:?}");

    for (flags, words) in [
        ("--share 5..=50% --hit-rate 30%", "conflict"),
        ("--share 5..=50% --hit-rate 30%", "The nearest gave"),
        ("--share 0..5=50%,4..=50%", "overlap"),
        ("--share 0..5=50%,5..=40%", "adds up to 90.0%"),
        ("--share 5..2=50%", "rising stakes"),
    ] {
        sandbox.refused(&format!("{tune} {flags}"), words);
    }
}

#[test]
fn the_cap_comes_at_least_as_often_as_asked() {
    let sandbox = Sandbox::new();
    sandbox.write("rich.toml", RICH);
    // Untuned, one round in 8,000 reaches the cap.
    sandbox.ok("tune rich.toml --level base --rtp 60% --cap-odds 7k --tolerance 2% --out t.toml");
    let result = &sandbox.json("simulate t.toml --level base --rounds 2M")["results"][0];
    assert!(number(&result["ended_by_max_win"]) > 2e6 / 7000.0, "{}", result["ended_by_max_win"]);
    assert!((number(&result["declared_rtp"]) - 0.6).abs() < 0.03);
}

#[test]
fn every_kind_of_weight_can_be_swept() {
    let sandbox = Sandbox::new();
    sandbox.write("dials.toml", DIALS);
    for (vary, old, new) in [
        ("orb.values.10=20", "10, weight = 10", "10, weight = 20"),
        ("heights.1.3=4", "3 = 1 }", "3 = 4 }"),
        ("effect.1.chance=0.25", "chance = 0.1", "chance = 0.25"),
        ("effect.1.count.3=1", "3 = 5 }", "3 = 1 }"),
        ("effect.1.becomes.b=2", "b = 5 }", "b = 2 }"),
    ] {
        sandbox.write("typed.toml", DIALS.replace(old, new));
        let swept = sandbox.json(&format!("sweep dials.toml --vary {vary} --rounds 100"));
        assert_eq!(
            swept["results"][1]["rules_hash"],
            sandbox.json("check typed.toml")["rules_hash"],
            "{vary}"
        );
    }
}

#[test]
fn other_weights_move_when_the_gems_are_held() {
    let sandbox = Sandbox::new();
    sandbox.write("dials.toml", DIALS);
    let rtp = |file| {
        number(&sandbox.json(&format!("simulate {file} --rounds 2M"))["results"][0]["declared_rtp"])
    };
    let target = (130.0 * rtp("dials.toml")).round() / 100.0;
    sandbox.ok(&format!("tune dials.toml --rtp {target} --hold a --hold b --hold orb --hold effect.1.count --tolerance 1% --out t.toml"));
    assert!((rtp("t.toml") - target).abs() < 0.02);
    let text = sandbox.read("t.toml");
    assert!(
        text.contains("'a', weight = 30,") && text.contains("count = { 1 = 5, 3 = 5 }"),
        "{text}"
    );
    assert!(
        !text.contains("factor = 10, weight = 10 }") && !text.contains("{ 2 = 1, 3 = 1 }"),
        "{text}"
    );
}

#[test]
fn strips_keep_their_stacks_spacing_and_scatters_and_end_on_the_exact_figure() {
    let sandbox = Sandbox::new();
    let strip =
        "hhhabcbsacbcabwcbacbsbcacwabcb".chars().map(|gem| format!("'{gem}',")).collect::<String>();
    sandbox.write("game.toml", format!(
        "name = 'g'\n[[level]]\ncascade = false\ncolumns = 3\nrows = 2\nmatch = 'ways'\nmin_group = 3
        reels = [{{ strips = [[{strip}], [{strip}], [{strip}]] }}]
        gem = [{{ name = 'h', pays = [8] }}, {{ name = 'a', pays = [2] }}, {{ name = 'b', pays = [0.5] }}, {{ name = 'c', pays = [0.2] }},
          {{ name = 'w', role = 'wild' }}, {{ name = 's', role = 'scatter', pays = {{ 3 = 20 }} }}]"
    ));
    let exact = |file| number(&sandbox.json(&format!("exact {file}"))["results"][0]["whole_rtp"]);
    let target = (90.0 * exact("game.toml")).round() / 100.0;
    let tuned = sandbox.json(&format!("tune game.toml --rtp {target} --tolerance 1% --out t.toml"))
        ["results"][0]
        .take();
    let reached = exact("t.toml");
    assert!((reached - target).abs() < 0.01 && (number(&tuned["rtp"]) - reached).abs() < 1e-12);
    assert!(sandbox.read("t.toml").contains(&format!("an RTP of exactly {:.4}%", 100.0 * reached)));
    let is_ordinary = |gem: &Value| gem != "h" && gem != "s";
    let changes = list(&tuned["changed_stops"]);
    assert!(
        !changes.is_empty()
            && changes.iter().all(|it| is_ordinary(&it["from"]) && is_ordinary(&it["to"])),
        "{tuned}"
    );
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix signals")]
fn ctrl_c_keeps_the_nearest_game_so_far() {
    let sandbox = Sandbox::new();
    sandbox.write("modes.toml", MODES);
    // A signal that comes before the first measurement leaves nothing to keep, so wait longer and retry.
    let is_kept = [1, 4, 16].into_iter().any(|seconds| {
        let mut command = sandbox
            .command("tune modes.toml --level base --rtp 55% --tolerance 0.005% --out t.toml");
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        thread::sleep(Duration::from_secs(seconds));
        signal(child.id(), "INT");
        child.wait().unwrap().code() == Some(130) && sandbox.path("t-unfinished.toml").exists()
    });
    assert!(is_kept && !sandbox.path("t.toml").exists());
    assert!(sandbox.read("t-unfinished.toml").contains("tuning was interrupted"));
    assert_ne!(canonical(&sandbox, "t-unfinished.toml"), canonical(&sandbox, "modes.toml"));
}

#[test]
fn a_feature_played_alone_gives_the_closed_form() {
    let sandbox = Sandbox::new();
    sandbox.write("rare.toml", "name = 'rare'\nmax_win = 2000
        [[level]]\nname = 'base'\nsize = 2\ncascade = false\nmin_group = 4\nfeature = 'free'
        gem = [{ name = 'a', weight = 3, pays = [1] }, { name = 's', weight = 1, role = 'scatter', spins = { 4 = 2 } }]
        [[feature]]\nname = 'free'\nsize = 2\ncascade = false\nmin_group = 4
        gem = [{ name = 'a', weight = 1, pays = [900] }, { name = 'b', weight = 2, role = 'blocker' }]");
    let result = &sandbox.json("simulate rare.toml --precision 0.3%")["results"][0];
    let truth = 81.0 / 256.0 + 2.0 * 900.0 / 81.0 / 256.0;
    assert_eq!(result["declared_rtp_method"], "paid_spin_and_feature");
    assert!((number(&result["declared_rtp"]) - truth).abs() < 0.004, "{}", result["declared_rtp"]);
    assert!(number(&result["rounds"]) < 0.5 * (1.96 * number(&result["sd"]) / 0.003).powi(2));

    // Only two wins in two spins reach this cap, once in 1,679,616 rounds.
    sandbox.write("rare.toml", sandbox.read("rare.toml").replace("2000", "1800"));
    let cap = &sandbox.json("odds rare.toml --max-rounds 2M")["results"][0]["reaching_max_win"];
    assert!((number(&cap["probability"]) * 1_679_616.0 - 1.0).abs() < 0.3, "{cap}");
}

#[test]
fn export_report_and_audit_quote_the_rtp_of_the_long_run() {
    let sandbox = Sandbox::new();
    sandbox.write("rich.toml", RICH);
    let long = sandbox.json("simulate rich.toml --rounds 1M --tally long.tally")["results"].take();
    let (rtp, interval) = (&long[0]["declared_rtp"], &long[0]["declared_rtp_ci95"]);
    let merged = sandbox.json("merge long.tally --threads 1");
    assert_eq!(merged["results"][0]["declared_rtp"], *rtp);

    let session = sandbox.commit("rich.toml");
    sandbox.ok(&format!("play {session} --client-seed a --rounds 5"));
    sandbox.ok(&format!("reveal {session}"));
    sandbox.ok("logs --out logs");
    let quoted = |command: &str| {
        let said = sandbox.run(&format!("{command} --tally long.tally --json")).stdout;
        let holds = |figure: &Value| said.contains(&format!("{:.10}", number(figure))[..10]);
        assert!(holds(rtp) && holds(&interval[1]), "{command}: {said}");
    };
    ["export rich.toml --level base --rtp 59% --rounds 100 --out out", "report", "audit logs"]
        .into_iter()
        .for_each(quoted);
    sandbox.refused("export wilds --tally long.tally --out other", "no tally has");
}
