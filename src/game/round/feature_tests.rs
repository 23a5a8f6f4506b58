//! Rounds whose gems are written out, so that each expected pay can be worked out by hand.

use proptest::prelude::*;

use super::*;
use crate::game::board::{Cell, Gem};
use crate::game::fair::Nonce;
use crate::game::outcome::Topic;
use crate::game::rules::{Factors, Level, Rules, Stops};
use crate::game::spin::Dealer;
use crate::game::spin::Odds;
use crate::testing::{feature_games, seeded, seeds};

const GEMS: &str = "ab.wsm";

/// Gem `a` pays 1, 2 and 3 stakes from the least group upward, and `b` pays 2. The feature is like the level.
fn game(top: &str, level: &str, scatter: &str, keep: &str) -> Rules {
    let feature = if scatter.contains("spins") { "feature = 'free'" } else { "" };
    Rules::parse(format!(
        "name = 'test'\n{top}\n[[level]]\nname = 'base'\ncolumns = 3\nrows = 2\n{level}\n{feature}
        gem = [
          {{ name = 'a', weight = 1, pays = [1, 2, 3] }},
          {{ name = 'b', weight = 1, pays = [2] }},
          {{ name = '.', weight = 1, role = 'blocker' }},
          {{ name = 'w', weight = 1, role = 'wild' }},
          {{ name = 's', weight = 1, role = 'scatter', {scatter} }},
          {{ name = 'm', weight = 1, role = 'multiplier', values = [{{ factor = 5, weight = 1 }}] }},
        ]
        [[feature]]\nname = 'free'\nlike = 'base'\nkeep = [{keep}]"
    ))
    .unwrap()
}

/// Each spin's rows, top first and between slashes. Blockers lie above them, and the last spin repeats.
struct Script<'a> {
    spins: &'a [&'a str],
    spin: usize,
}

impl Dealer for Script<'_> {
    fn begin_spin(&mut self, _: &Level, spin: usize) -> Option<Stops> {
        self.spin = spin.min(self.spins.len() - 1);
        None
    }

    fn gem(&mut self, _: &Level, column: usize, row: usize, _: usize) -> Option<Gem> {
        let letter =
            self.spins[self.spin].rsplit('/').nth(row).unwrap_or("...").chars().nth(column)?;
        GEMS.find(letter).map(Gem::from_index)
    }

    fn choose(&mut self, _: Topic, _: Odds<'_>) -> usize {
        0
    }

    fn factor(&mut self, values: &Factors, _: Cell) -> u32 {
        values.factors[0]
    }
}

fn played(rules: &Rules, spins: &[&str]) -> Round {
    play::round(rules, &rules.levels()[0], Nonce::FIRST, &mut Script { spins, spin: 0 }).unwrap()
}

/// The first step's groups, each as its gem, its cells and its pay.
fn first_step(level: &str, rows: &str) -> String {
    let round = played(&game("", level, "", ""), &[rows]);
    let groups = round.paid_spin.steps.iter().take(1).flat_map(|step| &step.groups);
    let brief = |group: &Group| {
        format!("{}{:?}={}", &GEMS[group.gem.index()..][..1], group.cells, group.pay)
    };
    groups.map(brief).collect::<Vec<_>>().join(" ")
}

fn pays(round: &Round) -> Vec<u64> {
    round.spins().map(|spin| spin.pay.hundredths() / 100).collect()
}

#[test]
fn anywhere_needs_one_of_the_gem_itself() {
    let anywhere = "match = 'anywhere'\nmin_group = 3";
    assert_eq!(first_step(anywhere, "a.w/wba"), "a[0, 2, 3, 5]=2× b[0, 1, 5]=2×");
    assert_eq!(first_step(anywhere, "www/smm"), "");
}

#[test]
fn ways_multiply_by_the_count_in_each_column_from_the_left() {
    let ways = "match = 'ways'\nmin_group = 2";
    assert_eq!(first_step(ways, "aw./aaa"), "a[0, 1, 2, 3, 4]=8×");
    assert_eq!(first_step(ways, "b.b/.aa"), "");
    assert_eq!(first_step(ways, "ww./..."), "");
}

#[test]
fn a_payline_goes_to_the_highest_pay_and_then_the_longer_run() {
    let lines = "match = 'paylines'\nmin_group = 2\npaylines = [[2, 2, 2], [2, 2, 1]]";
    // On the bottom line, three of `a` and two wilds standing for `b` both pay 2.
    assert_eq!(first_step(lines, ".../wwa"), "a[0, 1, 2]=2× b[0, 1]=2×");
    assert_eq!(first_step(lines, ".../aa."), "a[0, 1]=1× a[0, 1]=1×");
    assert_eq!(first_step(lines, "..w/www"), "a[0, 1, 2]=2× a[0, 1, 5]=2×");
}

#[test]
fn cell_values_add_up_and_count_only_earlier_wins() {
    let rules = game("", "min_group = 2\ncell_multipliers = [0, 2, 4]", "", "");
    let round = played(&rules, &["aa./aa./aa./aa./aa./aa./aa./aa."]);
    let steps: Vec<_> =
        round.paid_spin.steps.iter().map(|step| step.groups[0].pay.hundredths() / 100).collect();
    assert_eq!(steps, [3, 3, 3 * 8, 3 * 16]);
    assert_eq!(round.frames(&rules).unwrap()[2].cell_multipliers, [2, 2, 0, 2, 2, 0]);
}

#[test]
fn a_feature_keeps_only_what_it_lists_and_nothing_of_the_paid_spin() {
    let level = "min_group = 2\nmultipliers = [1, 10, 100]\ncell_multipliers = [3]";
    for (keep, expected) in [
        ("", [5, 5, 5]),
        ("'multipliers'", [5, 5, 50]),
        ("'cell_multipliers'", [5, 5, 30]),
        ("'multiplier_gems'", [5, 5, 10]),
    ] {
        let rules = game("", level, "spins = { 1 = 2 }", keep);
        assert_eq!(pays(&played(&rules, &["s.m/aa.", "..m/aa."])), expected, "{keep}");
    }
}

#[test]
fn multiplier_gems_count_only_on_a_win_and_never_for_scatters() {
    let rules =
        game("", "min_group = 2", "pays = { 1 = 7 }, spins = { 2 = 3 }", "'multiplier_gems'");
    let round = played(&rules, &["ss./...", "mm./s..", "m.m/aa.", ".s./aa."]);
    assert_eq!(pays(&round), [7, 7, 10, 1 + 7]);
    assert_eq!(round.free_spins[0].multiplier_gems.len(), 2);
}

#[test]
fn a_scatter_that_clears_is_a_group_with_the_steps_multiplier() {
    let rules = game(
        "",
        "min_group = 3\nmultipliers = [4]",
        "clears = true, pays = { 2 = 1 }, spins = { 2 = 1 }",
        "",
    );
    let round = played(&rules, &["s.s/.../s.s", "s../..."]);
    assert_eq!(
        (round.paid_spin.steps.len(), round.paid_spin.scatter, round.paid_spin.spins_won),
        (2, None, 2)
    );
    assert_eq!(pays(&round), [8, 0, 0]);
}

#[test]
fn the_win_cap_cuts_a_spin_and_cancels_the_spins_it_would_win() {
    let rules = game("max_win = 7", "min_group = 2", "spins = { 0 = 9 }", "");
    let round = played(&rules, &["..m/aa."]);
    assert_eq!((pays(&round), round.ended), (vec![5, 2], Ending::MaxWin));
    let last = &round.free_spins[0];
    assert_eq!((last.scatter, last.spins_won, last.ended), (None, 0, Ending::MaxWin));
}

#[test]
fn spins_left_over_end_the_round_as_max_spins() {
    let ended = |spins| {
        let round =
            played(&game("max_spins = 3", "min_group = 2", spins, ""), &["s../...", ".../..."]);
        (round.free_spins.len(), round.ended)
    };
    assert_eq!(ended("spins = { 1 = 3 }"), (3, Ending::Settled));
    assert_eq!(ended("spins = { 1 = 4 }"), (3, Ending::MaxSpins));
}

#[test]
fn a_round_stops_at_its_cap_on_groups_and_huge_products_saturate() {
    let rules = |pay| {
        Rules::parse(format!(
            "name = 't'\nmax_steps = 1024\n[[level]]\nname = 'base'\nsize = 16\nmatch = 'ways'\nmin_group = 2\n\
             feature = 'free'\ngem = [{{ name = 'a', weight = 1, pays = [{pay}] }}, \
             {{ name = 's', weight = 0, role = 'scatter', spins = {{ 0 = 9 }} }}]\n\
             [[feature]]\nname = 'free'\nlike = 'base'\nsize = 2"
        ))
        .unwrap()
    };
    let round_of = |rules: &Rules| {
        Resolver::new(rules, 1, &seeds().0, &seeds().1).unwrap().round(Nonce::FIRST)
    };
    let unpaid = round_of(&rules(0));
    assert_eq!((unpaid.free_spins.len(), unpaid.ended), (31, Ending::MaxSpins));
    let paid = round_of(&rules(1));
    assert_eq!(
        (paid.paid_spin.steps[0].groups[0].pay.hundredths(), paid.ended),
        (10_u64.pow(14), Ending::MaxWin)
    );
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn playback_ends_on_the_rounds_pay(rules in feature_games(8)) {
        let round = Resolver::new(&rules, 1, &seeds().0, &seeds().1).unwrap().round(Nonce::FIRST);
        let frames = round.frames(&rules).unwrap();
        prop_assert_eq!(frames.len(), round.spins().map(|spin| spin.steps.len() + 1).sum::<usize>());
        prop_assert_eq!(frames[frames.len() - 1].pay, round.pay);
    }
}
