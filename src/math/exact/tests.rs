use std::collections::BTreeMap;

use proptest::prelude::*;

use super::*;
use crate::game::spin::find_groups;
use crate::math::run::{RunControl, Seeds, run};
use crate::testing::{frozen, games, seeded};

fn first_drop(rules: &Rules, level: u8) -> FirstDrop {
    IndependentBoard::new(rules, rules.level(level).unwrap()).unwrap().first_drop()
}

fn edited(name: &str, from: &str, to: &str) -> Rules {
    Rules::parse(frozen(name).canonical().replacen(from, to, 1)).unwrap()
}

/// OEIS A059525 gives their sum, 11,506.
#[test]
fn the_connected_sets_of_a_4_by_4_board_are_counted() {
    let sets = Counter::new(4, 4).expected_parts(&[1.0; 16], &[0.0; 16], 16);
    let published =
        [0, 16, 24, 52, 113, 244, 496, 912, 1474, 2032, 2286, 2000, 1236, 488, 116, 16, 1];
    assert_eq!(sets, published.map(f64::from));
}

/// OEIS A182406 counts the 4×4 boards of five colours in which no neighbours match.
#[test]
fn the_misses_of_five_equal_gems_are_the_proper_colourings() {
    let hit = first_drop(&edited("even", "\"min_group\":4", "\"min_group\":2"), 1).hit_probability;
    assert!((1.0 - hit.unwrap() - 828_850_160.0 / 5_f64.powi(16)).abs() < 1e-14);
}

#[test]
fn the_simulator_agrees_on_boards_with_and_without_drills() {
    for (rules, level) in [(frozen("even"), 3), (frozen("duobao"), 1), (frozen("duobao"), 2)] {
        let (exact, level) = (first_drop(&rules, level), rules.level(level).unwrap());
        let tally = run(&[Seeds::default().job(&rules, level, 2_000_000)], &RunControl::default())
            .remove(0);
        let (rounds, moments) = (tally.rounds as f64, tally.moments);
        let hit = exact.hit_probability.unwrap();
        assert!(
            (tally.hits() as f64 / rounds - hit).abs() < 4.0 * (hit * (1.0 - hit) / rounds).sqrt()
        );
        let error = (moments.first_squared as f64).sqrt() / rounds / STAKE;
        assert!((moments.first as f64 / rounds / STAKE - exact.rtp.unwrap()).abs() < 4.0 * error);
        let quick = IndependentBoard::new(&rules, level).unwrap().moments().unwrap().rtp;
        assert!((quick - exact.rtp.unwrap()).abs() < 1e-12);
    }
}

#[test]
fn what_would_make_a_figure_wrong_is_named() {
    let refusal =
        |rules: &Rules| IndependentBoard::new(rules, &rules.levels()[0]).err().unwrap().to_string();
    assert!(refusal(&frozen("match3")).contains("lines"));
    assert!(refusal(&frozen("discards")).contains("80 cells"));
    assert!(
        refusal(&edited("duobao", "\"name\":\"duobao\"", "\"max_steps\":3,\"name\":\"x\""))
            .contains("max_steps")
    );
    assert!(
        refusal(&edited("duobao", "\"role\"", "\"refill_weights\":[9,9,9,9],\"role\""))
            .contains("other weights")
    );
    let capped = first_drop(&frozen("caps"), 1);
    assert_eq!(capped.rtp, Some(capped.rtp_before_cap));
    let capped = first_drop(&edited("caps", "\"max_pay\":300", "\"max_pay\":199"), 1);
    assert!(capped.rtp.is_none() && capped.notes[0].contains("max_win"));
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { max_global_rejects: 100_000, ..seeded(60) })]

    #[test]
    fn the_two_methods_for_the_hit_probability_agree(rules in games(5)) {
        let board = IndependentBoard::new(&rules, &rules.levels()[0]).ok();
        let board = board.filter(|board| board.width * board.lines <= 16 && !board.has_wilds() && board.chances.len() <= 7);
        let colours = board.as_ref().and_then(|board| misses::colours(board).ok());
        prop_assume!(colours.is_some());
        let board = board.unwrap();
        let by_clusters = clusters::miss_probability(board.width, board.lines, &colours.unwrap()).unwrap();
        prop_assert!((by_clusters - misses::miss_probability(&board).unwrap()).abs() < 1e-10);
    }

    #[test]
    fn small_boards_agree_with_listing_every_board(rules in games(4)) {
        let level = &rules.levels()[0];
        let (kinds, grid) = (level.gems().len(), level.grid());
        let boards = kinds.checked_pow(grid.cell_count() as u32).filter(|&boards| boards <= 70_000 && kinds > 1);
        let board = IndependentBoard::new(&rules, level);
        prop_assume!(boards.is_some() && board.is_ok());
        let exact = board.unwrap().first_drop();

        let (mut groups, mut hit, mut total) = (BTreeMap::new(), 0.0, 0.0);
        for number in 0..boards.unwrap() {
            let gems: Vec<_> = (0..grid.cell_count()).map(|cell| Gem::from_index(number / kinds.pow(cell as u32) % kinds)).collect();
            if gems.iter().all(|&gem| level.kind(gem).role() != Some(Role::Drill)) {
                let weights = gems.iter().enumerate().map(|(cell, gem)| level.weights(cell % grid.columns, 0).each()[gem.index()]);
                let (weight, found) = (weights.map(f64::from).product::<f64>(), find_groups(level, &gems));
                total += weight;
                hit += weight * f64::from(found.iter().any(|(gem, cells)| level.listed_pay(*gem, cells.len()).0 > 0));
                found.iter().for_each(|(gem, cells)| *groups.entry((*gem, cells.len())).or_insert(0.0) += weight);
            }
        }
        for group in &exact.groups {
            let listed = groups.get(&(group.gem, group.size)).unwrap_or(&0.0) / total;
            prop_assert!((group.expected - listed).abs() < 1e-11, "{:?} against {}", group, listed);
        }
        prop_assert!(exact.hit_probability.map_or(!exact.notes.is_empty(), |exact| (exact - hit / total).abs() < 1e-11));
    }
}
