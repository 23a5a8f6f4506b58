//! Seeded random games, fixed seeds and schemas, for the unit tests.

mod feature_game;
mod mechanics;
pub mod schemas;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::game::fair::{ClientSeed, ServerSeed};
use crate::game::rules::Rules;

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() }
}

pub fn seeds() -> (ServerSeed, ClientSeed) {
    (ServerSeed::from_bytes(&[7; 32]), "test".parse().unwrap())
}

/// A copy of a built-in game that retuning does not touch.
pub fn frozen(name: &str) -> Rules {
    let path = format!("{}/tests/rules/{name}.toml", env!("CARGO_MANIFEST_DIR"));
    Rules::parse(std::fs::read(path).unwrap()).unwrap()
}

fn weight(columns: usize, top: u32) -> impl Strategy<Value = String> {
    let one = move || prop_oneof![1 => Just(0), 9 => 1..=top];
    prop_oneof![
        4 => one().prop_map(|weight| weight.to_string()),
        1 => vec(one(), columns).prop_map(|weights| format!("{weights:?}")),
    ]
}

fn gem(columns: usize, top: u32) -> impl Strategy<Value = (String, Vec<u32>)> {
    let refill = proptest::option::weighted(0.15, weight(columns, top));
    (weight(columns, top), refill, vec(0..900_u32, 1..6)).prop_map(|(weight, refill, pays)| {
        let refill = refill.map(|weight| format!(", refill_weight = {weight}")).unwrap_or_default();
        (format!("weight = {weight}{refill}"), pays)
    })
}

/// One-level games with every key, on boards of up to `longest_side`.
pub fn games(longest_side: usize) -> impl Strategy<Value = Rules> {
    let kinds = select(vec![1, 2, 3, 4, 5, 5, 6, 7, 8, 9, 12, 16_usize]);
    // Large sums of weights make discarded words common enough to meet.
    let board = (2..=longest_side, 2..=longest_side, kinds, select(vec![3, 50, 60_000_u32]));
    let game = board.prop_flat_map(|(columns, rows, kinds, top)| {
        let matching = select(vec!["", "", "match = 'lines'\nshape_factors = { L = 2, T = 3, cross = 5, other = 7 }", "match = 'lines'\ndiagonals = true"]);
        let multipliers = select(vec!["[1]", "[1, 2, 5]", "[1000, 1]"]);
        let caps = (select(vec![1, 5, 24, 256]), select(vec![3, 500, 1_000_000]));
        let role_places = [0..2 * kinds, 0..2 * kinds, 0..4 * kinds];
        let parts = (vec(gem(columns, top), kinds), role_places, 2..=8_usize, matching, multipliers, caps);
        parts.prop_map(move |(gems, role_places, least, matching, multipliers, (max_steps, max_win))| {
            let gems = gems.iter().enumerate().map(|(index, (weights, pays))| {
                let role = role_places.iter().zip(["drill", "wild", "blocker"]).find(|(at, _)| **at == index);
                let rest = role.map_or(format!("pays = {pays:?}"), |(_, role)| format!("role = '{role}'"));
                format!("{{ name = 'g{index}', {weights}, {rest} }},\n")
            });
            let least = if matching.is_empty() { least.min(columns * rows) } else { 2 + least % 3 };
            format!(
                "name = 'random'\npays_per = 100\nmax_steps = {max_steps}\nmax_win = {max_win}\n\
                 [[level]]\ncolumns = {columns}\nrows = {rows}\nmin_group = {least}\n{matching}\n\
                 multipliers = {multipliers}\ngem = [\n{}]",
                gems.collect::<String>()
            )
        })
    });
    game.prop_filter_map("a column without weight", |text| Rules::parse(text).ok())
}

/// Games of one level with any keys of features, on boards of up to `longest_side`. Most have free spins.
pub fn feature_games(longest_side: usize) -> impl Strategy<Value = Rules> {
    any::<u64>().prop_filter_map("invalid rules", move |seed| {
        Rules::parse(feature_game::text(seed, longest_side, false)).ok()
    })
}

/// The same with any keys of format 2.
pub fn mechanics_games(longest_side: usize) -> impl Strategy<Value = Rules> {
    any::<u64>().prop_filter_map("invalid rules", move |seed| {
        Rules::parse(feature_game::text(seed, longest_side, true)).ok()
    })
}

/// Those of the games that match lines, with moves.
pub fn swap_games(longest_side: usize) -> impl Strategy<Value = Rules> {
    (games(longest_side), 1..12).prop_filter_map("no lines, or too few gems", |(rules, moves)| {
        Rules::parse(
            rules.canonical().replace("\"min_group\"", &format!("\"moves\":{moves},\"min_group\"")),
        )
        .ok()
    })
}
