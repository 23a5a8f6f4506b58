//! Strips, scatters, multipliers and free spins, with the rare paths forced.

use proptest::prelude::*;
use proptest::sample::select;

use super::{agreed_tally, resolver};
use crate::game::fair::{Nonce, Purpose, Stream};
use crate::game::rules::Rules;
use crate::input::limits::MAX_NONCE;
use crate::math::kernel::keystream::NONCE_WINDOW;
use crate::math::kernel::{Engine, LevelSimulator};
use crate::math::tally::Share;
use crate::testing::{feature_games, seeded};

/// A level that always wins so many free spins, which are like it but for `feature`.
fn feature_buy(top: &str, level: &str, gems: &str, spins: u32, feature: &str) -> Rules {
    let weight = if level.contains("reels") { "" } else { "weight = 0," };
    Rules::parse(format!(
        "name = 't'\n{top}\n[[level]]\nname = 'base'\nfeature = 'free'\n{level}
         gem = [{gems}, {{ name = 's', {weight} role = 'scatter', spins = {{ 0 = {spins} }} }}]
         [[feature]]\nname = 'free'\nlike = 'base'\n{feature}\ngem = [{{ name = 's', spins = {{ 0 = 0 }} }}]"
    ))
    .unwrap()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_engine_gives_the_reference_tally_on_random_feature_games(
        rules in feature_games(8),
        first in select(vec![0, 4090, NONCE_WINDOW - 20, (1 << 32) - 30, MAX_NONCE - 40]),
    ) {
        let tally = agreed_tally(&rules, 1, first..first + 41);
        prop_assert!(tally.scatter_pay + tally.feature_pay() <= tally.moments.pay);
        prop_assert!(tally.uncapped_pay() == tally.moments.pay || tally.ended_by_max_win > 0);
        prop_assert!(tally.uncapped_pay() >= tally.moments.pay);
    }
}

#[test]
fn every_engine_gives_the_reference_tally_on_the_feature_presets() {
    for rules in ["hotspots", "orbs", "ways"].map(|name| Rules::built_in(name).unwrap()) {
        for level in rules.levels() {
            let rounds = if level.name() == Some("buy") { 200 } else { 4500 };
            let tally = agreed_tally(&rules, level.number(), 0..rounds);
            assert!(tally.feature.unwrap().triggers > 0);
        }
    }
}

/// Every spin has one step, in which the first two columns pay 1, and then two gems of factor 3.
#[test]
fn a_round_that_chance_cannot_change_has_the_counts_worked_out_by_hand() {
    let rules = Rules::parse(
        "name = 't'\nmax_steps = 1\nmax_win = 40\n[[level]]\nname = 'base'\ncolumns = 4\nrows = 2\nmin_group = 4\nfeature = 'free'
         gem = [{ name = 'a', pays = [1] }, { name = 'm', role = 'multiplier', values = [{ factor = 3, weight = 1 }] },
                { name = 's', role = 'scatter', pays = { 2 = 5 }, spins = { 2 = 4 } }]
         reels = [{ strips = [['a'], ['a'], ['m'], ['s']] }]
         [[feature]]\nname = 'free'\nlike = 'base'\nkeep = ['multiplier_gems']",
    )
    .unwrap();
    // The paid spin pays 6 + 5. The free spins pay 6 + 5, then 12 + 5, then the 1 that reaches the cap.
    let tally = agreed_tally(&rules, 1, 0..1);
    assert_eq!((tally.paid_spin_pay(), tally.scatter_pay, tally.feature_pay()), (600, 500, 2900));
    assert_eq!(
        (tally.multiplier_gems, tally.scatters[2]),
        (Share { count: 1, pay: 500 }, Share { count: 1, pay: 500 })
    );
    assert_eq!((tally.uncapped_pay(), tally.ended_by_max_win), (4000, 1));
    let feature = tally.feature.unwrap();
    assert_eq!((feature.triggers, feature.spins, feature.hits, feature.retriggers), (1, 3, 3, 2));
    // The last spin's group reaches the cap, so its gems and scatters are not counted.
    assert_eq!(feature.multiplier_gems, Share { count: 2, pay: 500 + 1100 });
    assert_eq!(
        (feature.lengths[3], feature.pay_squared),
        (Share { count: 1, pay: 2900 }, 2900 * 2900)
    );
}

/// The first nonces in whose `stream` one of the first `words` would be discarded from this many tickets.
pub(super) fn nonces_that_discard(
    stream: impl Fn(Nonce) -> Stream,
    words: usize,
    tickets: u32,
) -> Vec<u64> {
    let discards = |nonce: &Nonce| {
        let mut stream = stream(*nonce);
        (0..words).any(|_| stream.word() >= u32::MAX / tickets * tickets)
    };
    Nonce::FIRST.run_of(1 << 30).unwrap().filter(discards).take(2).map(Nonce::get).collect()
}

#[test]
fn discarded_words_shift_the_later_stops() {
    // Of all lengths, this one discards the most words. Eight columns with refills take 17 words.
    let stops = (2049..4096_u32).max_by_key(|stops| u32::MAX % stops).unwrap();
    let strip: Vec<_> =
        (0..stops).map(|stop| ["a", "b", "c"][(stop * stop / 7 % 3) as usize]).collect();
    let strips = format!("{:?}", [&strip; 8]);
    let level = format!(
        "columns = 8\nrows = 3\nmin_group = 4\nreels = [
           {{ weight = 499_999, strips = {strips}, refill_strips = {strips} }}, {{ weight = 499_528, strips = {strips} }}]"
    );
    let gems =
        "{ name = 'a', pays = [1] }, { name = 'b', pays = [0.07] }, { name = 'c', pays = [0.29] }";
    let rules = feature_buy("max_steps = 4", &level, gems, 1, "");
    let key = resolver(&rules, 1).key;
    for (spin, words, tickets) in [(0, 1, 999_527), (1, 1, 999_527), (0, 9, stops), (1, 17, stops)]
    {
        for nonce in
            nonces_that_discard(|nonce| key.spin_stream(nonce, spin, Purpose::Gems), words, tickets)
        {
            agreed_tally(&rules, 1, nonce.saturating_sub(2)..nonce + 2);
        }
    }
}

#[test]
fn factors_survive_discarded_words_and_more_gems_than_a_block_has_words() {
    let gems = "{ name = 'a', weight = 1, pays = [0.01] }, { name = 'm', weight = 1, role = 'multiplier', \
        values = [{ factor = 2, weight = 499_999 }, { factor = 101, weight = 499_528 }] }";
    let rules = feature_buy(
        "max_steps = 1",
        "size = 5\nmin_group = 9",
        gems,
        1,
        "keep = ['multiplier_gems']",
    );
    let key = resolver(&rules, 1).key;
    assert!(
        nonces_that_discard(|nonce| key.spin_stream(nonce, 1, Purpose::Factors), 8, 999_527)[1]
            < 5000
    );
    // More rounds than a batch also fill the pool of features twice.
    assert!(agreed_tally(&rules, 1, 0..9000).feature.unwrap().multiplier_gems.count > 2000);
}

#[test]
fn free_spins_deeper_than_the_tape_are_finished() {
    let gems =
        "{ name = 'a', weight = 5, pays = [0.01] }, { name = 'b', weight = 4, pays = [0.03] }";
    let feature = "min_group = 4\nmultipliers = [1, 2, 3]\ncell_multipliers = [1, 2]\nkeep = ['multipliers', 'cell_multipliers']";
    for top in ["max_steps = 45", "max_win = 300"] {
        let rules = feature_buy(top, "size = 4\nmin_group = 16", gems, 3, feature);
        assert!(agreed_tally(&rules, 1, 0..60).feature.unwrap().steps > 3000, "{top}");
    }
}

#[test]
fn the_limit_on_groups_ends_a_round() {
    let lines = format!("{:?}", [[1, 2]; 256]);
    let level = format!(
        "size = 2\nmin_group = 2\nmatch = 'paylines'\npaylines = {lines}\nreels = [{{ strips = [['a'], ['a']] }}]"
    );
    // Each spin has 32 steps of 256 groups, so the fourth spin's last group is the 32,768th.
    for (max_steps, free_spins) in [(32, 3), (31, 4), (128, 0)] {
        let rules = feature_buy(
            &format!("max_steps = {max_steps}"),
            &level,
            "{ name = 'a', pays = [0.01] }",
            9,
            "",
        );
        let tally = agreed_tally(&rules, 1, 0..1);
        let feature = tally.feature.unwrap();
        assert_eq!(
            (tally.ended_by_max_spins, feature.spins, feature.triggers),
            (1, free_spins, free_spins.min(1))
        );
    }
    let rules = feature_buy("max_steps = 1", &level, "{ name = 'a', pays = [0.01] }", 1, "");
    assert_eq!(agreed_tally(&rules, 1, 0..100).moments.pay, 100 * 2 * 256);
}

#[test]
fn a_larger_board_in_the_feature_gets_the_reference_engine() {
    let rules = feature_buy(
        "",
        "size = 3\nmin_group = 3",
        "{ name = 'a', weight = 1, pays = [1] }",
        1,
        "size = 9",
    );
    assert_eq!(
        LevelSimulator::new(resolver(&rules, 1), Engine::fastest()).engine().name(),
        "reference"
    );
}
