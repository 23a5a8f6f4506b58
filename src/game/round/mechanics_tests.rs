//! Rounds of format 2, worked out by hand from the specification, and their properties.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Ending, Resolver, Round};
use crate::game::fair::Nonce;
use crate::game::rules::Rules;
use crate::proof::log::{pack_round, unpack};
use crate::testing::{mechanics_games, seeded, seeds};

const GEMS: &str = "gem = [
    { name = 'a', weight = 1, pays = [1, 10] }, { name = 'b', weight = 1, pays = [2, 20] },
    { name = 'A', weight = 1, counts_as = 'a', factor = 2 }, { name = 'w', weight = 1, role = 'wild' },
    { name = 'W', weight = 1, counts_as = 'w', factor = 3 }, { name = '-', weight = 1, role = 'blocker' },
    { name = 's', weight = 1, role = 'scatter', pays = { 1 = 100 } }]";

fn try_forced(top: &str, level: &str, matrix: &str) -> Result<Round, String> {
    let rules =
        Rules::parse(format!("name = 't'\n{top}\n[[level]]\nmin_group = 2\n{level}\n{GEMS}"))
            .unwrap();
    let matrix = matrix.replace('/', "\n");
    let round = Round::from_matrix_file(&rules, &rules.levels()[0], matrix.as_bytes());
    round.inspect(|round| drop(round.frames(&rules).unwrap())).map_err(|error| error.to_string())
}

/// The matrix has its rows from the top, parted by slashes.
fn forced(level: &str, matrix: &str) -> Value {
    serde_json::to_value(try_forced("", level, matrix).unwrap()).unwrap()
}

#[test]
fn factors_add_multiply_or_split() {
    let pay = |keys: &str| {
        let level = format!("size = 2\nmatch = 'ways'\ncascade = false\n{keys}");
        forced(&level, "A W / a A")["pay"].clone()
    };
    // Four ways. The factors are 2, 3 and 2, and split they make 3 × 5 ways.
    assert_eq!(
        [pay(""), pay("factors = 'multiply'"), pay("factors = 'split'")],
        [2800, 4800, 1500]
    );
    assert_eq!(pay("factors = 'multiply'\nmax_group_factor = 5"), 2000);
}

#[test]
fn plain_reels_count_the_scatters_that_are_in_view_and_need_no_standby() {
    let plain = try_forced("", "size = 2\ncascade = false", "a a / s b").unwrap();
    assert_eq!((plain.pay.0, plain.ended), (10_100, Ending::Settled));
    // One step of a cascade refills first, and so may bring a scatter.
    assert_eq!(try_forced("max_steps = 1", "size = 2", "s - / a a / - b").unwrap().pay.0, 10_100);
    assert_eq!(try_forced("max_steps = 1", "size = 2", "a a / - b").unwrap().pay.0, 100);
    assert!(try_forced("", "size = 2", "a a / - b").unwrap_err().contains("runs out"));
}

#[test]
fn a_tall_gem_counts_once_and_changes_whole() {
    let level = "columns = 2\nrows = 3\nmatch = 'ways'\ntall_columns = [2]\nheights = [1, 3]
        effect = [{ on = 'win', min_height = 2, becomes = '-' }]";
    let round = forced(level, "- b / - b / b a / a a");
    let step = json!({
        "groups": [{"gem": 1, "cells": [0, 1], "pay": 100}],
        "changes": [{"cell": 1, "gem": 6, "effect": 1}],
    });
    assert_eq!((&round["steps"][0], &round["heights"]), (&step, &json!([1, 3])));
    assert_eq!(round["steps"][1]["groups"][0]["cells"], json!([0, 5]));
}

#[test]
fn a_settle_effect_waits_for_its_meter_and_is_tried_once() {
    let level = "size = 2\neffect = [{ on = 'settle', meter = 2, targets = ['-'] }]";
    let round = forced(level, "- - / s - / a a / - b");
    let cleared = json!([{"cell": 0, "gem": 0, "effect": 1}, {"cell": 3, "gem": 0, "effect": 1}]);
    assert_eq!(round["steps"][1], json!({"groups": [], "changes": cleared}));
    assert_eq!(round["steps"].as_array().unwrap().len(), 2);
    assert_eq!(forced(level, "b a / - b")["steps"], json!([]));
}

#[test]
fn a_matrix_cannot_stand_in_for_a_choice() {
    let level = "size = 2\neffect = [{ on = 'land', sources = ['-'], becomes = { a = 1, b = 1 } }]";
    assert!(
        try_forced("", level, "b a / - s").unwrap_err().contains("the gem that effect 1 makes")
    );
    assert!(try_forced("", level, "b a / a s").is_ok());
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn rules_rounds_and_logs_survive_every_other_form(rules in mechanics_games(12)) {
        prop_assert_eq!(&Rules::parse(rules.to_toml()).unwrap(), &rules);
        prop_assert_eq!(&Rules::from_canonical(rules.canonical().as_bytes()).unwrap(), &rules);
        let (server_seed, client_seed) = seeds();
        let resolver = Resolver::new(&rules, 1, &server_seed, &client_seed).unwrap();
        for nonce in Nonce::FIRST.run_of(3).unwrap() {
            let round = resolver.round(nonce);
            prop_assert_eq!(round.frames(&rules).unwrap().last().unwrap().pay, round.pay);
            let mut packed = pack_round(&rules, &round, None).unwrap();
            prop_assert_eq!(&unpack(&rules, nonce, &packed).unwrap().0, &round);

            // Whatever else can be read is another round, with these very bits as its one encoding.
            for bit in (0..8 * packed.len()).rev().step_by(1 + packed.len() / 3) {
                packed[bit / 8] ^= 1 << (bit % 8);
                if let Ok((other, prize)) = unpack(&rules, nonce, &packed) {
                    prop_assert!(other != round && pack_round(&rules, &other, prize).unwrap() == packed);
                }
                packed[bit / 8] ^= 1 << (bit % 8);
            }
        }
    }
}
