//! Every engine is held to the reference resolver's whole tally.

mod features;
mod mechanics;

use std::ops::Range;

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::game::fair::Nonce;
use crate::game::round::{Policy, Resolver};
use crate::game::rules::Rules;
use crate::input::limits::MAX_NONCE;
use crate::math::tally::Tally;
use crate::testing::{frozen, games, seeded, seeds, swap_games};

fn resolver(rules: &Rules, level: u8) -> Resolver<'_> {
    let (server_seed, client_seed) = seeds();
    Resolver::new(rules, level, &server_seed, &client_seed).unwrap()
}

fn tally(
    resolver: &Resolver<'_>,
    engine: Engine,
    nonces: Range<u64>,
    scratch: &mut Scratch,
) -> Tally {
    let simulator = LevelSimulator::new(resolver.clone(), engine);
    assert_eq!(simulator.engine().name(), engine.name(), "the level fell back to another engine");
    let mut tally = simulator.empty_tally();
    simulator.play(nonces, scratch, &mut tally);
    tally
}

/// Holds every engine's whole tally to the reference's, which it gives back.
fn agreed_tally(rules: &Rules, level: u8, nonces: Range<u64>) -> Tally {
    agreed_on(resolver(rules, level), nonces)
}

fn agreed_on(resolver: Resolver<'_>, nonces: Range<u64>) -> Tally {
    let (rules, scratch) = (resolver.rules, &mut Scratch::default());
    let reference = tally(&resolver, Engine::REFERENCE, nonces.clone(), scratch);
    for engine in Engine::available().into_iter().filter(|engine| engine.name() != "reference") {
        let differs_in_all = tally(&resolver, engine, nonces.clone(), scratch) != reference;
        let mut differs = |nonces: Range<u64>| {
            tally(&resolver, engine, nonces.clone(), scratch)
                != tally(&resolver, Engine::REFERENCE, nonces, scratch)
        };
        // Equal totals could hide different boards, so some rounds are compared singly too.
        let singly = nonces.clone().take(8).any(|nonce| differs(nonce..nonce + 1));
        if singly || differs_in_all {
            let first = nonces.clone().find(|&nonce| differs(nonce..nonce + 1));
            let round = first.map(|nonce| resolver.round(Nonce::new(nonce).unwrap()));
            panic!("{engine} differs on {}\nfirst in {round:?}", rules.canonical());
        }
    }
    reference
}

fn one_level(top: &str, level: &str, gems: &[&str]) -> Rules {
    let gems =
        gems.iter().enumerate().map(|(index, gem)| format!("{{ name = 'g{index}', {gem} }},"));
    Rules::parse(format!(
        "name = 't'\n{top}\n[[level]]\n{level}\ngem = [{}]",
        gems.collect::<String>()
    ))
    .unwrap()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_engine_gives_the_reference_tally_on_random_games(
        rules in games(8),
        first in select(vec![0, 4090, (1 << 32) - 30, MAX_NONCE - 66]),
    ) {
        agreed_tally(&rules, 1, first..first + 67);
    }

    #[test]
    fn every_engine_makes_the_reference_moves(rules in swap_games(8), policy in select(&Policy::ALL[..])) {
        agreed_on(resolver(&rules, 1).with_policy(policy), 0..4);
    }
}

#[test]
fn every_engine_gives_the_reference_tally_on_the_shipped_games() {
    println!(
        "engines: {:?}",
        Engine::available().iter().map(|engine| engine.name()).collect::<Vec<_>>()
    );
    for rules in ["duobao", "even", "wilds", "reels", "match3"].map(frozen) {
        for level in rules.levels() {
            assert!(agreed_tally(&rules, level.number(), 5..10_001).hits() > 1000);
        }
    }
}

#[test]
fn every_policy_agrees_on_the_swap_games() {
    for (rules, policy) in ["swap", "swap-roles"]
        .into_iter()
        .flat_map(|name| Policy::ALL.map(|policy| (frozen(name), policy)))
    {
        assert!(agreed_on(resolver(&rules, 1).with_policy(policy), 0..200).moves > 400);
    }
}

/// Two kinds on a 4×4 board give every shape of up to 16 cells, at every edge.
#[test]
fn no_shape_slips_past_the_seed_test() {
    for least in 2..=8 {
        for board in ["size = 4", "size = 8", "columns = 2\nrows = 8"] {
            let level = format!("{board}\nmin_group = {least}");
            let gems = ["weight = 2, pays = [1]", "weight = 3, role = 'blocker'"];
            assert!(
                agreed_tally(&one_level("max_steps = 1", &level, &gems), 1, 0..6000).hits() > 50
            );
        }
    }
}

#[test]
fn discarded_words_shift_the_later_draws() {
    let gems = ["weight = 499_999, pays = [0.07]", "weight = 499_528, pays = [0.29]"];
    let rules = one_level("max_steps = 6", "size = 8\nmin_group = 9", &gems);
    let resolver = resolver(&rules, 1);
    let kept_below = 999_527 * (u32::MAX / 999_527);
    let discards = |nonce| {
        let mut stream = resolver.key.stream(nonce);
        (0..resolver.round(nonce).paid_spin.matrix.gems().len())
            .filter(|_| stream.word() >= kept_below)
            .count()
    };
    let counts: Vec<_> = Nonce::FIRST.run_of(3000).unwrap().map(discards).collect();
    assert!(counts.contains(&1) && counts.contains(&2));
    agreed_tally(&rules, 1, 0..3000);
}

#[test]
fn both_caps_stop_rounds() {
    let gems = ["weight = 1, pays = [0]", "weight = 1, pays = [1]"];
    let rules = one_level(
        "max_win = 3\nmax_steps = 4",
        "size = 2\nmin_group = 2\nmultipliers = [1, 2]",
        &gems,
    );
    let tally = agreed_tally(&rules, 1, 0..2000);
    assert!(tally.ended_by_max_win > 100 && tally.ended_by_max_steps > 10);
}

#[test]
fn cascades_deeper_than_the_tape_are_finished() {
    let gems =
        ["weight = 5, pays = [0.01]", "weight = 4, pays = [0.03]", "weight = 1, role = 'drill'"];
    for top in ["max_steps = 1024", "max_win = 1", "max_steps = 40"] {
        let tally = agreed_tally(&one_level(top, "size = 5\nmin_group = 4", &gems), 1, 0..100);
        assert!(tally.steps > 3000, "{top}");
    }
    let endless = one_level("", "size = 2\nmin_group = 4", &["weight = 1, pays = [1]"]);
    assert_eq!(agreed_tally(&endless, 1, 0..40).steps, 40 * 256);
}

#[test]
fn a_run_without_a_win_names_its_first_nonce() {
    let gems = ["weight = 1, pays = [0]", "weight = 1, pays = [0]"];
    let tally = agreed_tally(&one_level("", "size = 2\nmin_group = 3", &gems), 1, 77..9000);
    assert_eq!(tally.best, Some((0, std::cmp::Reverse(77))));
}

#[test]
fn larger_boards_get_the_reference_engine() {
    let rules = one_level("", "columns = 9\nrows = 2\nmin_group = 3", &["weight = 1, pays = [1]"]);
    assert_eq!(
        LevelSimulator::new(resolver(&rules, 1), Engine::fastest()).engine().name(),
        "reference"
    );
}
