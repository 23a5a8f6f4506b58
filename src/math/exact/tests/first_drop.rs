use std::collections::BTreeMap;

use proptest::prelude::*;

use crate::game::board::Gem;
use crate::game::rules::{GemSource, Role, Rules};
use crate::game::score::Multipliers;
use crate::game::spin::find_groups;
use crate::math::exact::groups::PartCounter;
use crate::math::exact::{FirstDrop, IndependentBoard, clusters, misses};
use crate::math::run::{RunControl, Seeds, run};
use crate::testing::{feature_games, frozen, games, seeded};

fn first_drop(rules: &Rules, level: u8) -> FirstDrop {
    IndependentBoard::new(rules, rules.level(level).unwrap()).unwrap().first_drop()
}

fn edited(name: &str, from: &str, to: &str) -> Rules {
    Rules::parse(frozen(name).canonical().replacen(from, to, 1)).unwrap()
}

/// OEIS A059525 gives their sum, 11,506.
#[test]
fn the_connected_sets_of_a_4_by_4_board_are_counted() {
    let sets = PartCounter::new(4, 4).expected_parts(&[1.0; 16], &[0.0; 16], 16);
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
        let error = (moments.first_squared as f64).sqrt() / rounds / 100.0;
        assert!((moments.first as f64 / rounds / 100.0 - exact.rtp.unwrap()).abs() < 4.0 * error);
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

/// Boards of the sizes that games have, which are too many to list.
#[test]
fn the_simulator_agrees_on_wins_anywhere_by_ways_and_on_paylines() {
    let lines =
        "paylines = [[1,1,1,1,1], [2,2,2,2,2], [3,3,3,3,3], [1,2,3,2,1], [3,2,1,2,3], [2,1,1,1,2]]";
    for board in [
        "columns = 6\nrows = 5\nmatch = 'anywhere'\nmin_group = 11".into(),
        "columns = 5\nrows = 4\nmatch = 'ways'\nmin_group = 4".into(),
        format!("columns = 5\nrows = 3\nmatch = 'paylines'\nmin_group = 3\n{lines}"),
    ] {
        let wilds =
            if board.contains("anywhere") { "[0, 1, 1, 2, 1, 0]" } else { "[1, 2, 2, 1, 0]" };
        let rules = Rules::parse(format!(
            "name = 't'\nmax_steps = 1\n[[level]]\ncost = 2\n{board}\ngem = [
               {{ name = 'a', weight = 4, pays = [1, 3] }}, {{ name = 'b', weight = 6, pays = [0, 0.5] }},
               {{ name = 'c', weight = 7, pays = [0.2] }}, {{ name = 'd', weight = 8, pays = [0.1, 0.2] }},
               {{ name = 'w', weight = {wilds}, role = 'wild' }}, {{ name = 'x', weight = 3, role = 'blocker' }},
               {{ name = 's', weight = 1, role = 'scatter', clears = true, pays = {{ 3 = 2 }} }}]"
        ))
        .unwrap();
        let job = Seeds::default().job(&rules, &rules.levels()[0], 400_000);
        let (exact, tally) = (first_drop(&rules, 1), run(&[job], &RunControl::default()).remove(0));
        let (rounds, hit) = (tally.rounds as f64, exact.hit_probability.unwrap());
        assert!(
            (tally.hits() as f64 / rounds - hit).abs() < 4.0 * (hit * (1.0 - hit) / rounds).sqrt(),
            "{board}"
        );
        let error = (tally.moments.pay_squared as f64).sqrt() / rounds / 200.0;
        assert!(
            (tally.moments.pay as f64 / rounds / 200.0 - exact.rtp.unwrap()).abs() < 4.0 * error,
            "{board}"
        );
    }
}

/// Scores every board of a small level with the reference resolver's parts.
fn agrees_with_listing_every_board(rules: &Rules) -> Result<(), TestCaseError> {
    let level = &rules.levels()[0];
    let (kinds, grid) = (level.gems().len(), level.grid());
    let boards =
        kinds.checked_pow(grid.cell_count() as u32).filter(|&boards| boards <= 20_000 && kinds > 1);
    let (Some(boards), Ok(board), GemSource::Weights(weights)) =
        (boards, IndependentBoard::new(rules, level), level.source())
    else {
        return Err(TestCaseError::reject("too many boards, or no exact odds"));
    };
    let exact = board.first_drop();

    let (mut groups, mut hit, mut rtp, mut most, mut total) = (BTreeMap::new(), 0.0, 0.0, 0, 0.0);
    for number in 0..boards {
        let gem_on = |cell| Gem::from_index(number / kinds.pow(cell as u32) % kinds);
        let gems: Vec<_> = (0..grid.cell_count()).map(gem_on).collect();
        let weight_of = |(cell, gem): (usize, &Gem)| {
            f64::from(weights.opening[cell % grid.columns].each()[gem.index()])
        };
        let weight: f64 = gems.iter().enumerate().map(weight_of).product();
        if weight == 0.0 || gems.iter().any(|&gem| level.kind(gem).role() == Some(Role::Drill)) {
            continue;
        }
        let mut pay = 0;
        for (gem, cells) in find_groups(level, &gems) {
            pay += Multipliers::default().price(level, gem, cells, &[]).pay.0;
            *groups.entry((gem, level.group_size(gem, cells))).or_insert(0.0) += weight;
        }
        (total, most) = (total + weight, most.max(pay));
        hit += weight * f64::from(pay > 0);
        rtp += weight * pay as f64 / level.cost().0 as f64;
    }
    let is_close = |exact: f64, sum: f64| (exact - sum / total).abs() < 1e-11 * exact.max(1.0);
    for group in &exact.groups {
        let listed = groups.get(&(group.gem, group.size)).copied().unwrap_or(0.0);
        prop_assert!(is_close(group.expected, listed), "{:?} against {}", group, listed / total);
    }
    prop_assert!(is_close(exact.rtp_before_cap, rtp), "{:?} against {}", exact, rtp / total);
    prop_assert!(exact.rtp.is_none() || most <= rules.max_pay().0);
    prop_assert!(
        exact.hit_probability.map_or(!exact.notes.is_empty(), |exact| is_close(exact, hit)),
        "{:?} against {}",
        exact,
        hit / total
    );
    if let Some(moments) = board.moments() {
        prop_assert!(is_close(moments.rtp * 100.0 / level.cost().0 as f64, rtp));
    }
    Ok(())
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { max_global_rejects: 100_000, ..seeded(60) })]

    #[test]
    fn the_two_methods_for_the_hit_probability_agree(rules in games(5)) {
        let level = &rules.levels()[0];
        let (width, lines) = (level.columns().min(level.rows()), level.columns().max(level.rows()));
        let colours = IndependentBoard::new(&rules, level).ok().and_then(|board| board.sweep_colours().ok());
        prop_assume!(colours.is_some() && width * lines <= 16 && level.gems().len() <= 7);
        let colours = colours.unwrap();
        let by_clusters = clusters::miss_probability(width, lines, &colours).unwrap();
        prop_assert!((by_clusters - misses::miss_probability(width, lines, &colours).unwrap()).abs() < 1e-10);
    }

    #[test]
    fn small_boards_agree_with_listing_every_board(rules in games(4)) {
        agrees_with_listing_every_board(&rules)?;
    }
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { max_global_rejects: 100_000, ..seeded(150) })]

    #[test]
    fn small_boards_of_feature_games_agree_with_listing_every_board(rules in feature_games(3)) {
        agrees_with_listing_every_board(&rules)?;
    }
}
