use serde_json::Value;

use super::{MODES, SQUARE, canonical, list, number, write_strips_game};
use crate::support::Sandbox;

pub fn chances(level: &Value) -> Vec<f64> {
    let weights: Vec<_> =
        list(&level["gems"]).iter().map(|gem| number(&gem["weights"][0])).collect();
    weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect()
}

/// Of one step on four cells: each gem's pay in stakes, with its chance.
pub fn prizes(level: &Value) -> Vec<(f64, f64)> {
    let gems = list(&level["gems"]).iter().zip(chances(level));
    gems.filter_map(|(gem, chance)| Some((gem["pays"][0].as_f64()? / 100.0, chance.powi(4))))
        .collect()
}

fn moment(level: &Value, power: i32) -> f64 {
    prizes(level).iter().map(|(pay, chance)| pay.powi(power) * chance).sum()
}

/// The RTP and the trigger rate of a level of `MODES`.
fn closed_form(rules: &Value, index: usize) -> (f64, f64) {
    let (level, s) = (&rules["levels"][index], chances(&rules["levels"][index])[2]);
    let on_a_board = 1.0 - (1.0 - s).powi(4) - 4.0 * s * (1.0 - s).powi(3);
    // Scatters count on the last board, and a win brings a new one.
    let hit_rate: f64 = prizes(level).iter().map(|(_, chance)| chance).sum();
    let by_chance = on_a_board * (1.0 + hit_rate);
    let (trigger, spins) = if index == 2 { (1.0, 4.0) } else { (by_chance, 3.0) };
    let pay = moment(level, 1) + trigger * spins * moment(&rules["features"][0], 1);
    (pay / level["cost"].as_f64().map_or(1.0, |cost| cost / 100.0), trigger)
}

#[test]
fn tune_takes_the_nearer_side_of_the_u_and_keeps_comments() {
    let sandbox = Sandbox::new();
    sandbox.write("square.toml", SQUARE);
    // 60% is reached at p = 0.48957 and at p = 0.27539; the first is nearer to 0.4.
    let tuned = sandbox.json("tune square.toml --rtp 60% --tolerance 0.5% --out a.toml");
    assert!(
        (number(&sandbox.json("exact a.toml")["results"][0]["rtp"]) - 0.6).abs() < 0.005,
        "{tuned}"
    );
    let text = sandbox.read("a.toml");
    assert!(
        text.contains("'a', weight = 4") && text.contains("# mine") && text.contains("# dear"),
        "{text}"
    );
    assert_eq!(
        sandbox.json("tune square.toml --rtp 0.6 --tolerance 0.5% --out b.toml --threads 1"),
        tuned
    );
    assert_eq!(sandbox.json("check b.toml")["rules_hash"], tuned["rules_hash"]);

    sandbox.refused("tune square.toml --rtp 20% --out c.toml", "an RTP from 4");
    sandbox.refused("tune square.toml --rtp 60% --hold a --out c.toml", "hold fewer gems");
    sandbox.refused("tune square.toml --rtp 96 --out c.toml", "with its sign");
    assert!(!sandbox.path("c.toml").exists());
}

#[test]
fn tune_leaves_the_bottom_of_the_u_where_no_slope_shows_the_way() {
    let sandbox = Sandbox::new();
    sandbox.write("even.toml", crate::service::back_office::PLAIN);
    for (rtp, tolerance) in [(60.0, 5.0), (52.0, 0.5), (96.0, 2.0)] {
        sandbox.ok(&format!("tune even.toml --rtp {rtp}% --tolerance {tolerance}% --out t.toml"));
        let reached = 100.0 * number(&sandbox.json("exact t.toml")["results"][0]["rtp"]);
        assert!((reached - rtp).abs() < tolerance, "{reached} for {rtp}");
    }
}

#[test]
fn tune_reaches_a_journeys_return_and_holds_gems_and_drills() {
    let sandbox = Sandbox::new();
    sandbox
        .ok("tune rules/duobao.toml --journey --rtp 90% --hold amber --tolerance 2% --out t.toml");
    assert!(
        (number(&sandbox.json("simulate t.toml --rounds 3M")["journeys"][0]["rtp"]) - 0.9).abs()
            < 0.02
    );
    let shown = sandbox.ok("check t.toml").split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        shown.contains("amber 9.71%")
            && shown.contains("drill 2.91%")
            && !shown.contains("ruby 29.70%"),
        "{shown}"
    );
}

#[test]
fn tune_keeps_weights_by_column_and_for_refills() {
    let sandbox = Sandbox::new();
    let tuned =
        sandbox.json("tune rules/reels.toml --rtp 95% --hit-rate 43% --tolerance 2% --out t.toml");
    assert!((number(&tuned["results"][0]["hit_rate"]) - 0.43).abs() < 0.02);
    let stone =
        sandbox.read("t.toml").lines().find(|line| line.contains("\"stone\"")).unwrap().to_owned();
    assert!(stone.contains(", 0, 0, 0, 0, ") && stone.contains("refill_weight"), "{stone}");
}

#[test]
fn a_gem_of_one_in_a_million_keeps_its_chance() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "rare.toml",
        "name = 'rare'\nmax_steps = 1\n[[level]]\nsize = 2\nmin_group = 4\ngem = [
           { name = 'a', weight = 299999, pays = [1] }, { name = 'b', weight = 100000, pays = [1] },
           { name = 'w', weight = 600000, role = 'wild' }, { name = 'j', weight = 1, pays = [10000] }]",
    );
    let exact = |file| number(&sandbox.json(&format!("exact {file}"))["results"][0]["rtp"]);
    let tuned = sandbox.json("tune rare.toml --rtp 70% --tolerance 1% --out t.toml");
    let before = number(&tuned["results"][0]["before"]["rtp"]);
    assert!((before - 0.6456).abs() < 1e-4 && (before - exact("rare.toml")).abs() < 1e-12);
    assert!((exact("t.toml") - 0.7).abs() < 0.001);
    assert_eq!(chances(&canonical(&sandbox, "t.toml")["levels"][0])[3], 1e-6);
}

#[test]
fn a_prize_that_no_run_sees_counts_toward_the_target() {
    let sandbox = Sandbox::new();
    let jackpot = SQUARE.replace("40, pays = [8]", "27, pays = [1000000]");
    sandbox.write("jackpot.toml", jackpot.replace("60, pays = [2]", "1973, pays = [0.5]"));
    sandbox.ok("tune jackpot.toml --rtp 90% --tolerance 1% --out t.toml");
    assert!((moment(&canonical(&sandbox, "t.toml")["levels"][0], 1) - 0.9).abs() < 0.01);
}

#[test]
fn gems_keep_their_order_of_rarity_and_their_bounds() {
    let sandbox = Sandbox::new();
    sandbox.write("square.toml", SQUARE);
    let tuned = |flags: &str| {
        sandbox.ok(&format!("tune square.toml --tolerance 1% --out t.toml {flags}"));
        chances(&canonical(&sandbox, "t.toml")["levels"][0])[0]
    };
    // 80% is reached at p = 0.5478 and at p = 0.2082. The first is nearer, and makes `a` the commoner.
    assert!((tuned("--rtp 80%") - 0.2082).abs() < 0.003);
    assert!((tuned("--rtp 80% --any-order") - 0.5478).abs() < 0.003);
    assert!((tuned("--rtp 60% --bound a=..35%") - 0.2754).abs() < 0.005);
    sandbox.refused("tune square.toml --rtp 300% --tolerance 1% --out u.toml", "--any-order");
    sandbox.refused("tune square.toml --rtp 60% --bound a=70%.. --out u.toml", "widen --bound");
    sandbox.refused("tune square.toml --rtp 60% --bound a=5..9 --out u.toml", "percentages");
    sandbox.refused("tune square.toml --rtp 60% --bound z=5%.. --out u.toml", "no gem `z`");
    sandbox.refused("tune square.toml --rtp 60% --trigger 100 --out u.toml", "free spins");
}

#[test]
fn a_family_by_pays_stays_on_its_grid_and_in_order() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "game.toml",
        "name = 'g'\npays_per = 10\nmax_steps = 1\n[[level]]\nsize = 3\nmin_group = 4\ngem = [
           { name = 'a', weight = 5, pays = [7.3, 10, 10, 30, 100] }, # common
           { name = 'b', weight = 3, pays = { 4 = 12, 6 = 50, 9 = 5000 } },
           { name = 'c', weight = 2, pays = [25, 60, 200, 900] }]\n",
    );
    sandbox.ok("tune game.toml --pays --grid 0.05 --rtp 96%,92.5% --hold c --out game.toml");
    for (file, rtp) in [("game-96.toml", 0.96), ("game-92.5.toml", 0.925)] {
        let exact = number(&sandbox.json(&format!("exact {file}"))["results"][0]["rtp"]);
        assert!((exact - rtp).abs() < 0.0025, "{file}: {exact}");
        let (text, rules) = (sandbox.read(file), canonical(&sandbox, file));
        let target = format!(
            "# Level 1 is tuned to an RTP of exactly {:.4}%. The target was an RTP of {:.2}%.\nname",
            100.0 * exact,
            100.0 * rtp
        );
        assert!(text.starts_with(&target) && text.contains("# common"), "{text}");
        assert!(text.contains("9 = 5000 }") && text.contains("[25, 60, 200, 900]"), "{text}");
        let pay = |gem: usize, entry: usize| {
            let pays = list(&rules["levels"][0]["gems"][gem]["pays"]);
            pays[entry.min(pays.len() - 1)].as_u64().unwrap()
        };
        assert!((0..6).all(|at| pay(0, at) % 5 == 0 && pay(1, at) % 5 == 0), "{text}");
        assert!((0..5).all(|at| pay(0, at) <= pay(0, at + 1) && pay(1, at) <= pay(1, at + 1)));
        assert!((0..4).all(|at| pay(0, at) <= pay(1, at)) && pay(0, 1) == pay(0, 2), "{text}");
        assert_eq!(chances(&rules["levels"][0]), [0.5, 0.3, 0.2]);
    }
    sandbox.ok("tune game-96.toml --pays --rtp 94% --out again.toml");
    assert_eq!(sandbox.read("again.toml").matches("is tuned to").count(), 1);
    sandbox.refused("tune game.toml --pays --grid 5 --rtp 96% --out u.toml", "a finer --grid");
    sandbox.refused("tune game.toml --pays --rtp 96%,96% --out u.toml", "named twice");
}

#[test]
fn a_small_change_of_rtp_leaves_the_top_awards_alone() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "game.toml",
        "name = 'g'\nmax_steps = 1\n[[level]]\nsize = 2\nmin_group = 4\ngem = [
           { name = 'a', weight = 7, pays = [3.75] }, { name = 'b', weight = 2, pays = [30] },
           { name = 'c', weight = 1, pays = [49] }]\n",
    );
    sandbox.ok("tune game.toml --pays --grid 0.05 --rtp 92.93% --out t.toml");
    let text = sandbox.read("t.toml");
    assert!(["[3.65]", "[30]", "[49]"].iter().all(|pay| text.contains(pay)), "{text}");
}

#[test]
fn a_deviation_is_reached_by_pays_or_by_weights() {
    let sandbox = Sandbox::new();
    let third = "{ name = 'c', weight = 20, pays = [0] },\n]";
    sandbox.write("game.toml", SQUARE.replace("[8]", "[30]").replace("\n]", third));
    for (flags, sd) in [("--pays --grid 0.01 --rtp 60%", 2.5), ("--rtp 60%", 3.5)] {
        sandbox.ok(&format!("tune game.toml {flags} --sd {sd} --tolerance 0.5% --out t.toml"));
        let level = &canonical(&sandbox, "t.toml")["levels"][0];
        let (rtp, square) = (moment(level, 1), moment(level, 2));
        assert!((rtp - 0.6).abs() < 0.005, "{flags}: {level}");
        assert!(((square - rtp * rtp).sqrt() / sd - 1.0).abs() < 0.06, "{flags}: {level}");
    }
}

#[test]
fn every_bet_mode_reaches_the_target_and_the_base_game_its_trigger_rate() {
    let sandbox = Sandbox::new();
    sandbox.write("modes.toml", MODES);
    sandbox.ok("tune modes.toml --rtp 80% --trigger 5 --tolerance 2% --out t.toml");
    let rules = canonical(&sandbox, "t.toml");
    let figures = [0, 1, 2].map(|level| closed_form(&rules, level));
    assert!(figures.iter().all(|(rtp, _)| (rtp - 0.8).abs() < 0.025), "{figures:?}");
    assert!((figures[0].1 / 0.2 - 1.0).abs() < 0.2, "{figures:?}");
}

#[test]
fn an_ante_keeps_more_scatters_than_the_base_game() {
    let sandbox = Sandbox::new();
    sandbox.write("modes.toml", MODES);
    // With half of its lead in scatters, the ante returns at least 34%.
    let command = "tune modes.toml --level ante --rtp 31% --tolerance 1% --out t.toml";
    sandbox.refused(command, "--any-order");
    sandbox.ok(&format!("{command} --any-order"));
    assert!(chances(&canonical(&sandbox, "t.toml")["levels"][1])[2] < 0.17);
}

#[test]
fn tuning_one_mode_moves_the_others_only_by_shared_pays_and_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("modes.toml", MODES);
    let old = canonical(&sandbox, "modes.toml");
    sandbox.ok("tune modes.toml --level base --rtp 55% --tolerance 2% --out w.toml");
    let new = canonical(&sandbox, "w.toml");
    assert!((closed_form(&new, 0).0 - 0.55).abs() < 0.025 && chances(&new["levels"][0])[2] == 0.15);
    assert!(
        new["features"] == old["features"]
            && list(&new["levels"])[1..] == list(&old["levels"])[1..]
    );

    sandbox.refused("tune modes.toml --pays --rtp 90% --out p.toml", "share their pays");
    let ran =
        sandbox.run("tune modes.toml --pays --level base --rtp 90% --tolerance 2% --out p.toml");
    assert!(ran.stderr.contains("level 3 (buy) shares the pays"), "{}", ran.stderr);
    let new = canonical(&sandbox, "p.toml");
    assert!((closed_form(&new, 0).0 - 0.9).abs() < 0.025);
    assert_eq!(new["features"][0]["gems"][0]["pays"], new["levels"][0]["gems"][0]["pays"]);
    assert_eq!(sandbox.read("p.toml").matches("pays =").count(), 2);
}

#[test]
fn strips_change_in_as_few_stops_as_will_do() {
    let sandbox = Sandbox::new();
    write_strips_game(&sandbox);
    // No one stop adds over 11 points to the 74%. An `a` for a `c` on two reels gives 98.625%.
    let tuned = sandbox.json("tune strips.toml --rtp 98.6% --tolerance 1.5% --out t.toml");
    let [old, new] = ["strips.toml", "t.toml"]
        .map(|file| canonical(&sandbox, file)["levels"][0]["reels"][0]["strips"].take());
    let share = |gem: u64| {
        let in_reel = |reel| list(reel).iter().filter(|it| **it == gem).count() as f64 / 20.0;
        list(&new).iter().map(in_reel).product::<f64>()
    };
    assert!((60.0 * share(1) + 5.0 * share(2) + share(3) - 0.986).abs() < 0.02, "{new}");
    let stops = |strips| list(strips).iter().flat_map(list);
    assert_eq!(stops(&old).zip(stops(&new)).filter(|(a, b)| a != b).count(), 2);
    assert_eq!(list(&tuned["results"][0]["changed_stops"]).len(), 2);
}
