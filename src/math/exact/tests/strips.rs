use std::collections::BTreeMap;

use proptest::prelude::*;

use crate::game::board::{Cell, Gem};
use crate::game::fair::Nonce;
use crate::game::outcome::Topic;
use crate::game::round::play;
use crate::game::rules::{Factors, GemSource, Level, Reels, Rules, Stops};
use crate::game::score::Scorer;
use crate::game::spin::Dealer;
use crate::game::spin::Odds;
use crate::math::exact::{Enumeration, StripOdds};
use crate::math::run::{RunControl, Seeds, run};
use crate::testing::{feature_games, seeded};

fn odds(rules: &Rules) -> StripOdds {
    Enumeration::new(rules, &rules.levels()[0]).unwrap().run(&RunControl::default()).unwrap()
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-11 * a.abs().max(1.0)
}

/// Deals a spin from given stops.
struct Stopped<'a>(&'a Reels, Stops);

impl Dealer for Stopped<'_> {
    fn begin_spin(&mut self, _: &Level, _: usize) -> Option<Stops> {
        None
    }

    fn choose(&mut self, _: Topic, _: Odds<'_>) -> usize {
        unreachable!("a level with exact odds draws only its stops")
    }

    fn gem(&mut self, level: &Level, column: usize, row: usize, _: usize) -> Option<Gem> {
        Some(self.0.gem(&self.1, column, row, level.rows()))
    }

    fn factor(&mut self, _: &Factors, _: Cell) -> u32 {
        unreachable!("games with multiplier gems are left out")
    }
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { max_global_rejects: 100_000, ..seeded(60) })]

    #[test]
    fn every_prize_has_the_count_that_the_reference_resolver_gives(rules in feature_games(4)) {
        let level = &rules.levels()[0];
        let is_small = Enumeration::new(&rules, level).is_ok_and(|stops| stops.count() < 6000);
        prop_assume!(is_small && level.multiplier_gem().is_none());
        let GemSource::Reels(reels) = level.source() else { unreachable!("only strips have stops") };

        let (mut prizes, mut triggers) = (BTreeMap::new(), 0.0);
        for (set, strips) in reels.sets.iter().enumerate() {
            let count: usize = strips.all_strips().map(|strip| strip.length()).product();
            let chance = f64::from(reels.weights.each()[set]) / f64::from(reels.weights.total()) / count as f64;
            for mut number in 0..count {
                let mut opening = Vec::new();
                for strip in strips.all_strips() {
                    opening.push((number % strip.length()) as u16);
                    number /= strip.length();
                }
                let (refill, mut scorer) = (opening.split_off(level.columns()), Scorer::new(&rules, level));
                play::spin(&mut scorer, &mut Stopped(reels, Stops { set, opening, refill })).unwrap();
                let spin = scorer.into_round(Nonce::FIRST);
                let prize = prizes.entry(spin.pay).or_insert((0, 0.0));
                *prize = (prize.0 + 1, prize.1 + chance);
                triggers += chance * f64::from(spin.paid_spin.spins_won > 0);
            }
        }
        let exact = odds(&rules).paid_spin;
        prop_assert_eq!(exact.prizes.len(), prizes.len());
        for (prize, (&pay, &(count, chance))) in exact.prizes.iter().zip(&prizes) {
            prop_assert!((prize.pay, prize.count) == (pay, Some(count)) && is_close(prize.probability, chance));
        }
        prop_assert!(is_close(exact.trigger_probability, triggers));
    }
}

/// The first reel shows the star at 2 of its 10 stops. At 7 others it shows `aa`, and that pays 1 if
/// the second reel does too, which it always does. A star wins 2 free spins of the same kind.
fn retriggering(top: &str, feature: &str) -> Rules {
    Rules::parse(format!(
        "name = 't'\nmax_steps = 1\n{top}\n[[level]]\nname = 'base'\ncost = 2\nsize = 2\nmin_group = 4\nfeature = 'free'
         gem = [{{ name = 'a', pays = [1] }}, {{ name = 's', role = 'scatter', clears = true, spins = {{ 1 = 2 }} }}]
         reels = [{{ strips = [['s', 'a', 'a', 'a', 'a', 'a', 'a', 'a', 'a', 'a'], ['a']] }}]
         [[feature]]\nname = 'free'\nlike = 'base'\n{feature}"
    ))
    .unwrap()
}

#[test]
fn free_spins_that_retrigger_have_the_closed_form() {
    // A round is a branching process: its pay X is 1 with chance 0.8, and otherwise the sum of two more.
    let mean: f64 = 0.8 / (1.0 - 0.4);
    let square = (0.8 + 0.4 * mean * mean) / (1.0 - 0.4);
    let exact = odds(&retriggering("", ""));
    assert!(
        is_close(exact.paid_spin.rtp, 0.4) && is_close(exact.paid_spin.trigger_probability, 0.2)
    );
    assert!(is_close(exact.whole_rtp.unwrap(), mean / 2.0));
    assert!(is_close(exact.whole_sd.unwrap(), (square - mean * mean).sqrt() / 2.0));
    assert!(is_close(exact.whole_hit_rate.unwrap(), 1.0));

    // With a single free spin allowed, it pays with chance 0.8.
    let exact = odds(&retriggering("max_spins = 1", ""));
    assert!(
        is_close(exact.whole_hit_rate.unwrap(), 0.96) && is_close(exact.whole_rtp.unwrap(), 0.48)
    );
}

#[test]
fn a_feature_without_exact_odds_says_why_and_leaves_the_paid_spin() {
    let weights = "[[feature]]\nname = 'other'\nsize = 2\nmin_group = 4\ngem = [{ name = 'a', weight = 1, pays = [1] }]";
    let on_weights = retriggering("", weights)
        .canonical()
        .replace("\"feature\":\"free\"", "\"feature\":\"other\"");
    for (rules, cause) in [
        (retriggering("max_win = 5", ""), "max_win"),
        (retriggering("", "multipliers = [1, 2]\nkeep = ['multipliers']"), "keeps multipliers"),
        (Rules::parse(on_weights).unwrap(), "weights"),
    ] {
        let exact = odds(&rules);
        assert!(exact.whole_rtp.is_none() && exact.notes[0].contains(cause), "{exact:?}");
        assert!(is_close(exact.paid_spin.rtp, 0.4));
    }
    assert!(odds(&retriggering("", "keep = ['multipliers']")).whole_rtp.is_some());
}

#[test]
fn the_limit_on_groups_is_not_ignored() {
    let rules = Rules::parse(
        "name = 't'\n[[level]]\nname = 'base'\nsize = 2\nmin_group = 4\nfeature = 'free'
         gem = [{ name = 'a', pays = [0.01] }, { name = 's', role = 'scatter', spins = { 0 = 200 } }]
         reels = [{ strips = [['a'], ['a']] }]\n[[feature]]\nname = 'free'\nlike = 'base'",
    );
    assert!(odds(&rules.unwrap()).notes[0].contains("groups"));
}

#[test]
fn the_simulator_agrees_on_whole_rounds_with_multiplier_gems_and_two_sets() {
    let strip = "['a', 'b', 'a', 'm', 'c', 'b', 'c', 's', 'c', 'a', 'c', 'b', 'b']";
    let rules = Rules::parse(format!(
        "name = 't'\nmax_steps = 6\n[[level]]\nname = 'base'\nsize = 3\nmatch = 'anywhere'\nmin_group = 5\nfeature = 'free'
         gem = [{{ name = 'a', pays = [2, 5] }}, {{ name = 'b', pays = [1] }}, {{ name = 'c', pays = [0.3] }},
           {{ name = 'm', role = 'multiplier', values = [{{ factor = 2, weight = 3 }}, {{ factor = 7, weight = 1 }}] }},
           {{ name = 's', role = 'scatter', pays = {{ 3 = 4 }}, spins = {{ 2 = 2 }} }}]
         reels = [{{ weight = 3, strips = [{strip}, {strip}, {strip}] }},
           {{ strips = [{strip}, ['a', 'b'], {strip}], refill_strips = [['c', 'm'], {strip}, ['b']] }}]
         [[feature]]\nname = 'free'\nlike = 'base'\nmultipliers = [2, 3]"
    ))
    .unwrap();
    let job = Seeds::default().job(&rules, &rules.levels()[0], 1_000_000);
    let (exact, tally) = (odds(&rules), run(&[job], &RunControl::default()).remove(0));
    let (mean, square) = (tally.moments.pay as f64 / 1e8, tally.moments.pay_squared as f64 / 1e10);
    let sd = exact.whole_sd.unwrap();
    assert!((mean - exact.whole_rtp.unwrap()).abs() < 4.0 * sd / 1e3, "{mean} against {exact:?}");
    assert!(((square - mean * mean).sqrt() / sd - 1.0).abs() < 0.02);
    assert!((tally.hits() as f64 / 1e6 - exact.whole_hit_rate.unwrap()).abs() < 0.002);
    assert!(exact.paid_spin.prizes.iter().all(|prize| prize.count.is_none()));
}

#[test]
fn a_stopped_enumeration_gives_nothing() {
    let (rules, stopped) =
        (retriggering("", ""), RunControl { stop: true.into(), ..RunControl::default() });
    assert!(Enumeration::new(&rules, &rules.levels()[0]).unwrap().run(&stopped).is_none());
}
