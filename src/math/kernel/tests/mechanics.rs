//! Variants, effects and uneven boards, with the rare paths forced.

use proptest::prelude::*;
use proptest::sample::select;

use super::features::nonces_that_discard;
use super::{agreed_tally, one_level, resolver};
use crate::game::fair::Purpose;
use crate::game::rules::Rules;
use crate::input::limits::MAX_NONCE;
use crate::math::kernel::{Engine, LevelSimulator};
use crate::testing::{frozen, mechanics_games, seeded};

fn fallback(rules: &Rules) -> Option<String> {
    LevelSimulator::new(resolver(rules, 1), Engine::fastest()).fallback().map(String::from)
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn every_engine_gives_the_reference_tally_on_random_games_of_format_2(
        rules in mechanics_games(8).prop_filter("beyond the kernel", |rules| fallback(rules).is_none()),
        first in select(vec![0, 4090, (1 << 32) - 30, MAX_NONCE - 40]),
    ) {
        agreed_tally(&rules, 1, first..first + 41);
    }
}

#[test]
fn every_engine_gives_the_reference_tally_on_the_presets() {
    let presets = ["gilded", "canyon", "fuse"].map(|name| Rules::built_in(name).unwrap());
    for rules in presets.iter().chain([&frozen("mechanics")]) {
        for level in rules.levels() {
            let tally = agreed_tally(rules, level.number(), 0..9000);
            assert!(tally.hits() > 1000 && tally.firings.iter().all(|&count| count > 0));
        }
    }
}

const GEMS: [&str; 3] = [
    "weight = 5, pays = [0.01]",
    "weight = 4, pays = [0.03]",
    "weight = 3, counts_as = 'g0', factor = 2",
];

#[test]
fn discarded_words_shift_the_later_heights_stops_and_choices() {
    let odds = "499_999, 3 = 499_528";
    let level = format!(
        "size = 3\nmatch = 'ways'\nmin_group = 3\nheights = [{{ 2 = {odds} }}, {{ 1 = {odds} }}, {{ 2 = 1, 3 = 1 }}]
        side_reel = [{{ columns = [2, 1], strip = ['g0', 'g1', 'g2'] }}]
        effect = [{{ on = 'land', count = {{ 0 = {odds} }}, becomes = {{ g0 = 1, g1 = 1 }} }}]"
    );
    let rules = one_level("max_steps = 3", &level, &GEMS);
    let key = resolver(&rules, 1).key;
    for purpose in [Purpose::Layout, Purpose::Effects] {
        for nonce in nonces_that_discard(|nonce| key.spin_stream(nonce, 0, purpose), 1, 999_527) {
            agreed_tally(&rules, 1, nonce.saturating_sub(2)..nonce + 2);
        }
    }
}

#[test]
fn landings_are_counted_once_in_spins_that_outgrow_the_tape_or_reach_a_cap() {
    let level = "size = 5\nmin_group = 3\neffect = [
        { on = 'land', sources = ['g1'], chance = 0.1, becomes = 'g2' }, { on = 'win', sources = ['g2'], becomes = 'g0' }]";
    for top in ["max_steps = 200", "max_win = 1", "max_win = 14", "max_win = 16", "max_steps = 22"]
    {
        let tally = agreed_tally(&one_level(top, level, &GEMS), 1, 0..200);
        assert!(tally.ended_by_max_win + tally.ended_by_max_steps > 100, "{top}");
    }
}

#[test]
fn a_fallback_names_its_rule() {
    let plain = vec!["weight = 1, pays = [1]"; 17];
    let variants = [&plain[..1], &["weight = 1, counts_as = 'g0'"; 16]].concat();
    let ways = "size = 8\nmatch = 'ways'\nmin_group = 3";
    let refills = ["weight = 1, refill_weight = 2, pays = [1]", "weight = 1, pays = [1]"];
    for (level, gems, rule) in [
        (ways.into(), &plain[..], "more than 16 gems that are no variants"),
        (ways.into(), &variants, "more than 15 variants"),
        (
            format!("{ways}\nside_reel = [{{ columns = [1], strip = ['g0'] }}]"),
            &refills,
            "8×9 cells",
        ),
        (
            format!("{ways}\nheights = [{{ 1 = 1, 2 = 1 }}, 8, 8, 8, 8, 8, 8, 8]"),
            &refills,
            "`refill_weight`",
        ),
    ] {
        assert!(fallback(&one_level("", &level, gems)).unwrap().contains(rule), "{rule}");
    }
    assert_eq!(fallback(&one_level("", ways, &variants[..16])), None);
}
