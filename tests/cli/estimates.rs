//! Figures that were once wrong, each held to its right value.

use serde_json::Value;

use crate::support::Sandbox;

/// One round in 1.9 million wins the jackpot, and the exact RTP is 142.77%.
const JACKPOT: &str = "name = 'jackpot'\nmax_steps = 1\n[[level]]\nsize = 2\nmin_group = 4
    gem = [{ name = 'a', weight = 973, pays = [1] }, { name = 'j', weight = 27, pays = [1000000] }]";

/// One drop on 2×2, whose cells are gems or scatters with equal chances. Four gems pay 4 and four
/// scatters pay 2 and win three spins, each 1 time in 16. A free spin pays 8 as often, and wins no more.
pub const FEATURE: &str = "name = 'small'\nmax_steps = 1\nmax_win = 18
    [[level]]\nname = 'base'\nsize = 2\nmin_group = 4\nfeature = 'free'
    gem = [{ name = 'a', weight = 1, pays = [4] },
           { name = 's', weight = 1, refill_weight = 0, role = 'scatter', pays = { 4 = 2 }, spins = { 4 = 3 } }]
    [[level]]\nname = 'buy'\nlike = 'base'\ncost = 2.5\ngem = [{ name = 's', spins = { 0 = 3 } }]
    [[feature]]\nname = 'free'\nsize = 2\nmin_group = 4
    gem = [{ name = 'a', weight = 1, pays = [8] }, { name = 'b', weight = 1, role = 'blocker' }]";

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

fn width(interval: &Value) -> f64 {
    number(&interval[1]) - number(&interval[0])
}

/// Twice as wide as the 95% interval, so that no seed is a lucky one.
#[track_caller]
fn assert_near(figures: &Value, field: &str, truth: f64) {
    let (value, interval) = (number(&figures[field]), &figures[format!("{field}_ci95")]);
    assert!((value - truth).abs() <= width(interval), "{field}: {interval} against {truth}");
}

#[test]
fn a_precision_is_not_reached_by_missing_the_jackpot() {
    let sandbox = Sandbox::new();
    let truth = |pay: f64| 0.973_f64.powi(4) + pay * 0.027_f64.powi(4);
    sandbox.write("exact.toml", JACKPOT);
    let exact = &sandbox.json("simulate exact.toml --precision 1%")["results"][0];
    assert!((number(&exact["declared_rtp"]) - truth(1e6)).abs() < 1e-12);
    assert_eq!(exact["declared_rtp_method"], "exact");

    // The cap could cut this first drop, so it has to be sampled.
    sandbox.write("capped.toml", format!("max_win = 900000\n{JACKPOT}"));
    let line = "simulate capped.toml --precision 2% --tally t";
    let sampled = sandbox.json(line)["results"][0].take();
    assert_eq!(sampled["declared_rtp_method"], "importance_sampling");
    assert!(width(&sampled["declared_rtp_ci95"]) <= 0.04);
    assert_near(&sampled, "declared_rtp", truth(9e5));
    assert_eq!(sandbox.json("merge t")["results"][0], sampled);
    assert_eq!(sandbox.json(line)["results"][0], sampled);
    sandbox.refused("simulate --precision 0.05", "with its sign");
}

#[test]
fn a_precision_is_reached_on_any_number_of_threads_with_the_same_result() {
    let sandbox = Sandbox::new();
    let result = |threads: u8| {
        let line =
            format!("simulate rules/duobao.toml --level 3 --precision 1% --threads {threads}");
        sandbox.json(&line)["results"][0].take()
    };
    let found = result(1);
    assert_eq!(found["declared_rtp_method"], "exact_first_drop_and_importance_sampling");
    assert!((0.008..=0.02).contains(&width(&found["declared_rtp_ci95"])), "{found}");
    // A hundred million plain rounds give 85.75% ±0.13.
    assert_near(&found, "declared_rtp", 0.8575);
    assert_eq!(found, result(3));
}

#[test]
fn a_feature_games_figures_are_in_units_of_its_cost() {
    let sandbox = Sandbox::new();
    sandbox.write("game.toml", FEATURE);
    let results = sandbox.json("simulate game.toml --rounds 40k")["results"].take();
    let (base, buy) = (&results[0], &results[1]);
    // The cap takes 8 off a feature of three wins after the scatters' pay.
    let feature_win = 1.5 - 8.0 / 4096.0;
    assert_near(base, "declared_rtp", (4.0 + 2.0 + feature_win) / 16.0);
    assert_near(&base["feature"], "rtp", feature_win / 16.0);
    assert_near(&base["feature"], "trigger_probability", 1.0 / 16.0);
    assert!((number(&base["scatter_rtp"]) - 0.125).abs() < 0.01);
    assert_near(buy, "rtp", (6.0 / 16.0 + 1.5) / 2.5);
    assert_eq!((&buy["cost"], &buy["feature"]["triggers"]), (&250.into(), &40_000.into()));
    for level in [base, buy] {
        let parts = [&level["paid_spin_rtp"], &level["scatter_rtp"], &level["feature"]["rtp"]];
        assert!((parts.map(number).iter().sum::<f64>() - number(&level["rtp"])).abs() < 1e-12);
        assert!((number(&level["feature"]["spins_per_trigger"]) - 3.0).abs() < 0.01);
    }
    assert_eq!(sandbox.json("simulate game.toml --level buy --rounds 40k")["results"][0], *buy);
    sandbox.refused("simulate game.toml --level free", "that is a feature");

    let shown = sandbox.ok("simulate game.toml --rounds 1000 --details");
    assert!(shown.contains("every round") && shown.contains("Features by win"), "{shown}");
    let player = sandbox.json("bankroll game.toml --level buy --stake 100 --players 10 --rounds 5");
    assert_eq!(player["cost"], 250);
    sandbox.refused("bankroll game.toml --level buy --bankroll 200", "which costs 250");
}

#[test]
fn the_odds_of_the_cap_include_free_spins_or_are_a_bound() {
    let sandbox = Sandbox::new();
    sandbox.write("game.toml", FEATURE);
    let odds = &sandbox.json("odds game.toml --level base --max-rounds 200k")["results"][0];
    let two_wins_or_three = (3.0 * 15.0 + 1.0) / 4096.0;
    assert_near(&odds["reaching_max_win"], "probability", two_wins_or_three / 16.0);
    assert_near(&odds["triggering_feature"], "probability", 1.0 / 16.0);
    assert_near(&odds["prizes"][0], "probability", 1.0 / 16.0);

    sandbox.write("game.toml", FEATURE.replace("max_win = 18", "max_win = 100"));
    let shown = sandbox.ok("odds game.toml --level base --max-rounds 40k");
    assert!(shown.contains("With 95% confidence, they are at most 1 in"), "{shown}");
    sandbox.refused("odds rules/swap.toml", "has moves");
}

#[test]
fn two_games_are_compared_on_the_same_rounds_under_their_own_headings() {
    let sandbox = Sandbox::new();
    let game = |weight: u32| {
        JACKPOT
            .replace("973", &weight.to_string())
            .replace("27, pays = [1000000]", "30, role = 'blocker'")
    };
    sandbox.write("a.toml", game(70));
    sandbox.write("b.toml", game(71));
    let output = sandbox.json("simulate a.toml b.toml --rounds 50001");
    let difference = &output["differences"][0];
    let exact = (71.0_f64 / 101.0).powi(4) - 0.7_f64.powi(4);
    assert!((difference["rtp_difference"].as_f64().unwrap() - exact).abs() < 1e-12);
    assert_eq!(output["results"][1], sandbox.json("simulate b.toml --rounds 50001")["results"][0]);
    let shown = sandbox.ok("simulate a.toml a.toml --rounds 100");
    assert!(shown.contains("a.toml #2") && shown.contains("+0.00 ±0.00"), "{shown}");
}

#[test]
fn the_interval_of_the_plain_mean_allows_for_a_prize_that_the_run_missed() {
    let sandbox = Sandbox::new();
    sandbox.write("game.toml", JACKPOT);
    let result = &sandbox.json("simulate game.toml --rounds 10k")["results"][0];
    assert!(number(&result["rtp"]) < 1.0 && number(&result["rtp_ci95"][1]) > 1.4277, "{result}");
}

#[test]
fn every_command_measures_moves_with_the_strongest_policy_unless_told_otherwise() {
    let sandbox = Sandbox::new();
    for line in [
        "simulate rules/swap.toml --rounds 200".into(),
        "sweep rules/swap.toml --vary max_win=50 --rounds 200".into(),
        "bankroll rules/swap.toml --players 5 --rounds 20".into(),
        "tune rules/swap.toml --pays --rtp 90% --tolerance 20% --out tuned.toml".into(),
        format!("resolve rules/swap.toml {} --rounds 20", crate::support::SEEDS),
    ] {
        let [default, strongest, greedy] = ["", "--policy lookahead", "--policy greedy"]
            .map(|flag| sandbox.lines(&format!("{line} {flag}")));
        assert!(default == strongest && default != greedy, "{line}");
    }
    assert!(sandbox.ok("simulate rules/swap.toml --rounds 200").contains("a lower bound"));
}
