//! The text of a random game with strips, scatters, multipliers and free spins.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::mechanics;

pub(super) struct Dice(ChaCha8Rng);

impl Dice {
    pub fn between(&mut self, least: usize, most: usize) -> usize {
        least + self.0.next_u32() as usize % (most + 1 - least)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.between(1, count) == 1
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.between(0, choices.len() - 1)]
    }

    pub fn list(&mut self, length: usize, mut entry: impl FnMut(&mut Self) -> String) -> String {
        format!("[{}]", (0..length).map(|_| entry(self)).collect::<Vec<_>>().join(", "))
    }
}

/// A few of the games are invalid.
pub fn text(seed: u64, longest_side: usize, has_mechanics: bool) -> String {
    let dice = &mut Dice(ChaCha8Rng::seed_from_u64(seed));
    let has_feature = !dice.one_in(4);
    let mut text = format!(
        "name = 'random'\npays_per = 100\nmax_steps = {}\nmax_win = {}\nmax_spins = {}\n[[level]]\ncost = {}\n",
        dice.pick(&[1, 5, 24, 24]),
        dice.pick(&[3, 500, 1_000_000, 1_000_000]),
        dice.pick(&[1, 6, 30]),
        dice.pick(&["1", "1", "1.25", "100"]),
    );
    if has_feature {
        text += "feature = 'free'\n";
    }
    text += &board(dice, "level", longest_side, has_feature, has_mechanics);
    if has_feature {
        let kept = ["multipliers", "cell_multipliers", "multiplier_gems", "meter"]
            .into_iter()
            .take(3 + usize::from(has_mechanics));
        let kept: Vec<_> = kept.filter(|_| dice.one_in(2)).collect();
        text += &format!("[[feature]]\nname = 'free'\nkeep = {kept:?}\n");
        let retriggers = dice.one_in(2);
        text += &board(dice, "feature", longest_side, retriggers, has_mechanics);
    }
    text
}

fn board(
    dice: &mut Dice,
    section: &str,
    longest_side: usize,
    wins_spins: bool,
    has_mechanics: bool,
) -> String {
    let (columns, rows) = (dice.between(2, longest_side), dice.between(2, longest_side));
    let mut text =
        format!("columns = {columns}\nrows = {rows}\n{}\n", matching(dice, columns, rows));
    text += dice.pick(&["", "multipliers = [1, 2, 5]\n", "multipliers = [1000, 1]\n"]);
    text += dice.pick(&[
        "",
        "",
        "cell_multipliers = [0, 2, 4, 8]\n",
        "cell_multipliers = [10000, 0, 1]\n",
    ]);

    let paying = dice.pick(&[1, 2, 3, 4, 5, 6, 7, 9, 11]);
    let pays = |dice: &mut Dice| {
        let sizes = dice.between(1, 5);
        format!(
            "pays = {}",
            dice.list(sizes, |dice| dice.pick(&[0, 5, 5, 20, 70, 900]).to_string())
        )
    };
    let mut gems: Vec<_> = (0..paying).map(|_| pays(dice)).collect();
    let roles = [
        (dice.one_in(2), "role = 'wild'".into()),
        (dice.one_in(5), "role = 'blocker'".into()),
        (section == "level" && !has_mechanics && dice.one_in(6), "role = 'drill'".into()),
        (wins_spins || dice.one_in(2), scatter(dice, wins_spins)),
        (
            dice.one_in(2),
            "role = 'multiplier', values = [{ factor = 2, weight = 600_000 }, \
             { factor = 7, weight = 300_001 }, { factor = 3, weight = 0 }, { factor = 10_000, weight = 9000 }]"
                .into(),
        ),
    ];
    for (_, role) in roles.into_iter().filter(|&(is_present, _)| is_present) {
        gems.insert(dice.between(0, gems.len()), role);
    }

    let mut tables = String::new();
    if has_mechanics {
        let board = mechanics::Board { section, columns, rows, keys: &text };
        board.add_to_gems(dice, &mut gems, wins_spins);
        let keys;
        (keys, tables) = board.keys_and_tables(dice, gems.len(), longest_side);
        text += &keys;
    }
    // Large sums of weights make discarded words common enough to meet.
    let (has_reels, heaviest) = (dice.one_in(2), dice.pick(&[3, 50, 60_000]));
    text += "gem = [\n";
    for (index, keys) in gems.iter().enumerate() {
        let weights = match dice.between(0, 5) {
            _ if has_reels => String::new(),
            0 => format!(
                "weight = {}, ",
                dice.list(columns, |dice| dice.between(0, heaviest).to_string())
            ),
            1 => format!("weight = 1, refill_weight = {}, ", dice.between(0, heaviest)),
            _ => format!("weight = {}, ", dice.between(1, heaviest)),
        };
        text += &format!("{{ name = 'g{index}', {weights}{keys} }},\n");
    }
    text += "]\n";
    for _ in 0..if has_reels { dice.pick(&[1, 1, 3]) } else { 0 } {
        text += &format!("[[{section}.reels]]\nweight = {}\n", dice.between(1, 5 * heaviest));
        for key in ["strips", "refill_strips"].into_iter().take(dice.pick(&[1, 1, 2])) {
            let strips = dice.list(columns, |dice| {
                let stops = dice.pick(&[1, 3, 17, 40, 40, 301]);
                dice.list(stops, |dice| format!("'g{}'", dice.between(0, gems.len() - 1)))
            });
            text += &format!("{key} = {strips}\n");
        }
    }
    text + &tables
}

fn matching(dice: &mut Dice, columns: usize, rows: usize) -> String {
    let (cells, run) = (columns * rows, dice.between(2, columns.min(4)));
    match dice.between(0, 5) {
        0 => format!("min_group = {}", dice.between(2, cells.min(6))),
        1 => format!(
            "match = 'lines'\nmin_group = {run}\n{}",
            dice.pick(&[
                "diagonals = true",
                "shape_factors = { L = 2, T = 3, cross = 5, other = 7 }"
            ])
        ),
        2 => format!("match = 'anywhere'\nmin_group = {}", dice.between(2, 2 + cells / 3)),
        3 => format!("match = 'ways'\nmin_group = {run}"),
        _ => {
            let count = dice.pick(&[1, 5, 20, 70]);
            let line =
                |dice: &mut Dice| dice.list(columns, |dice| dice.between(1, rows).to_string());
            format!("match = 'paylines'\nmin_group = {run}\npaylines = {}", dice.list(count, line))
        }
    }
}

fn scatter(dice: &mut Dice, wins_spins: bool) -> String {
    let clears = dice.one_in(3);
    let least = dice.between(clears.into(), 3);
    let pays = dice.pick(&["", ", pays = { 2 = 30, 3 = 0, 4 = 500 }", ", pays = { 1 = 10 }"]);
    let spins = format!(", spins = {{ {least} = {}, {} = 4 }}", dice.between(1, 3), least + 2);
    format!("role = 'scatter', clears = {clears}{pays}{}", if wins_spins { &spins } else { "" })
}
