use super::*;
use crate::math::run::{RunControl, Seeds, run};
use crate::testing::frozen;

/// One round in 1.9 million wins a million stakes, which is 53 of the game's 143 points of RTP.
fn jackpot(top: &str, level: &str) -> Rules {
    Rules::parse(format!(
        "name = 'jackpot'\n{top}\n[[level]]\nsize = 2\n{level}\n\
         gem = [{{ name = 'a', weight = 973, pays = [1] }}, {{ name = 'j', weight = 27, pays = [1000000] }}]"
    ))
    .unwrap()
}

fn declared(rules: &Rules, seed: &str, rounds: u64) -> (DeclaredRtp, Tally) {
    let level = &rules.levels()[0];
    let job = Seeds::named(seed).job(rules, level, rounds);
    let tally = run(&[job], &RunControl::default()).remove(0);
    (DeclaredRtp::of_tally(rules, level, &tally), tally)
}

#[test]
fn a_game_of_one_drop_is_declared_exactly() {
    let (declared, tally) = declared(&jackpot("max_steps = 1", "min_group = 4"), "x", 10_000);
    assert!(Estimate::rtp(&tally).value < 0.91);
    assert!((declared.rtp - (0.973_f64.powi(4) + 1e6 * 0.027_f64.powi(4))).abs() < 1e-12);
    assert_eq!((declared.method, declared.margin()), (RtpMethod::Exact, 0.0));
}

#[test]
fn the_interval_holds_a_prize_that_the_sample_missed() {
    // The cap could cut the first drop, which therefore has no exact RTP.
    let rules = jackpot("max_steps = 1\nmax_win = 900000", "min_group = 4");
    let truth = 0.973_f64.powi(4) + 9e5 * 0.027_f64.powi(4);
    let (declared, tally) = declared(&rules, "x", 10_000);
    assert_eq!((declared.method, tally.best.unwrap().0), (RtpMethod::Sampled, 100));
    assert!(Estimate::rtp(&tally).ci95()[1] < 0.91);
    assert!(declared.ci95[0] > 0.88 && declared.ci95[1] > truth, "{declared:?}");
}

#[test]
fn short_runs_of_a_skewed_game_are_covered_at_least_19_times_in_20() {
    let rules = frozen("duobao");
    let (truth, level) = (declared(&rules, "truth", 1_000_000).0.rtp, &rules.levels()[0]);
    let estimator = Estimator::new(&rules, level);
    let (mut covered, mut plainly_covered) = (0, 0);
    for seed in 0..200 {
        let job = Seeds::named(&seed.to_string()).job(&rules, level, 2000);
        let tally = run(&[job], &RunControl::default()).remove(0);
        let holds = |[low, high]: [f64; 2]| u32::from((low..=high).contains(&truth));
        covered += holds(estimator.declare(&tally).ci95);
        plainly_covered += holds(Estimate::rtp(&tally).ci95());
    }
    assert!(covered >= 190 && plainly_covered < 190, "{covered} and {plainly_covered} of 200");
}

#[test]
fn the_live_band_is_centred_on_the_declared_rtp() {
    let band = DeclaredRtp::exact(0.96).live_band(5.6, 1_000_000);
    assert!((band[0] - 0.949_024).abs() < 1e-9 && (band[1] - 0.970_976).abs() < 1e-9);
}

#[test]
fn strips_are_exact_and_only_a_feature_that_keeps_multipliers_is_sampled() {
    let game = |keep: &str| {
        let text = format!(
            "name = 't'\nmax_steps = 3\nmax_win = 60\n[[level]]\nname = 'base'\nsize = 2\nmin_group = 3\ncost = 2
             feature = 'free'\nmultipliers = [1, 2]
             gem = [{{ name = 'a', pays = [1] }}, {{ name = 'b', pays = [2] }},
                    {{ name = 's', role = 'scatter', pays = {{ 2 = 1 }}, spins = {{ 2 = 3 }} }}]
             reels = [{{ strips = [['a', 'a', 'b', 's', 'b'], ['a', 's', 'a', 'b', 'b', 'a']] }}]
             [[feature]]\nname = 'free'\nlike = 'base'\nkeep = [{keep}]\ngem = [{{ name = 's', spins = {{ 4 = 1 }} }}]"
        );
        declared(&Rules::parse(text).unwrap(), "x", 20_000)
    };
    for (keep, method) in [("", RtpMethod::Exact), ("'multipliers'", RtpMethod::ExactPaidSpin)] {
        let (declared, tally) = game(keep);
        let plain = Estimate::rtp(&tally).per(2.0);
        assert_eq!(declared.method, method);
        assert!(
            (declared.rtp - plain.value).abs() < 2.0 * plain.margin(),
            "{declared:?} against {plain:?}"
        );
    }
}
