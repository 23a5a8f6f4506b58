//! The keys of format 2 for a random game: variants, factors, effects and uneven boards.

use super::feature_game::Dice;

/// A level or feature that has its `keys` so far.
pub(super) struct Board<'a> {
    pub section: &'a str,
    pub columns: usize,
    pub rows: usize,
    pub keys: &'a str,
}

/// Some of the numbers from `first` to `last`, and at least one, in any order.
fn some_of(dice: &mut Dice, first: usize, last: usize) -> Vec<usize> {
    let mut left: Vec<_> = (first..=last).collect();
    (0..dice.between(1, left.len())).map(|_| left.remove(dice.between(0, left.len() - 1))).collect()
}

/// Large sums of weights make discarded words common enough to meet.
fn choice(dice: &mut Dice, first: usize, last: usize, show: fn(usize) -> String) -> String {
    if dice.one_in(2) {
        return show(dice.between(first, last));
    }
    let values = some_of(dice, first, last);
    let heaviest = dice.pick(&[3, 999_000 / values.len()]);
    let options =
        values.into_iter().map(|value| format!("{} = {}", show(value), dice.between(1, heaviest)));
    format!("{{ {} }}", options.collect::<Vec<_>>().join(", "))
}

fn gem_name(index: usize) -> String {
    format!("'g{index}'")
}

impl Board<'_> {
    /// Each entry of `gems` has the keys of the gem named by its index.
    pub fn add_to_gems(&self, dice: &mut Dice, gems: &mut Vec<String>, wins_spins: bool) {
        let is_in_groups = |keys: &str| keys.starts_with("pays") || keys.contains("wild");
        let factor = |dice: &mut Dice| format!(", factor = {}", dice.pick(&[1, 2, 3, 10_000]));
        for keys in gems.iter_mut().filter(|keys| is_in_groups(keys)) {
            if keys.contains("wild") && dice.one_in(2) {
                *keys += ", pays = [30, 5, 800]";
            }
            if keys.contains("pays") && dice.one_in(5) {
                *keys += &format!(", min_group = {}", dice.between(2, self.columns.min(4)));
            }
            if keys.contains("pays") && wins_spins && dice.one_in(8) {
                *keys += ", spins = [0, 1, 2]";
            }
            if dice.one_in(8) {
                *keys += &factor(dice);
            }
        }
        let bases: Vec<_> =
            (0..gems.len()).filter(|&base| !gems[base].contains("multiplier")).collect();
        for _ in 0..dice.pick(&[0, 1, 3, 6, 20]) {
            let base = dice.pick(&bases);
            let factor = if is_in_groups(&gems[base]) && dice.one_in(2) {
                factor(dice)
            } else {
                String::new()
            };
            gems.push(format!("counts_as = 'g{base}'{factor}"));
        }
    }

    /// The keys that go before the gems, and the tables that go after them.
    pub fn keys_and_tables(
        &self,
        dice: &mut Dice,
        gems: usize,
        longest_side: usize,
    ) -> (String, String) {
        let (mut keys, mut tables) = (String::new(), String::new());
        let (is_ways, is_plain) = (self.keys.contains("'ways'"), dice.one_in(8));
        keys += dice.pick(
            &["", "factors = 'multiply'\n", "max_group_factor = 5\n", "factors = 'split'\n"]
                [..3 + usize::from(is_ways)],
        );
        keys += if is_plain { "cascade = false\n" } else { "" };
        if is_ways || self.keys.contains("'anywhere'") {
            if !dice.one_in(3) {
                let heights = dice.list(self.columns, |dice| {
                    choice(dice, 1, self.rows, |height| height.to_string())
                });
                keys += &format!("heights = {heights}\n");
            }
            if !dice.one_in(3) {
                keys += &format!("tall_columns = {:?}\n", some_of(dice, 1, self.columns));
            }
            for _ in 0..dice.between(0, 2).min(longest_side - self.rows) {
                let stops = dice.pick(&[1, 3, 40]);
                let strip = dice.list(stops, |dice| gem_name(dice.between(0, gems - 1)));
                let columns = some_of(dice, 1, self.columns);
                tables += &format!(
                    "[[{}.side_reel]]\ncolumns = {columns:?}\nstrip = {strip}\n",
                    self.section
                );
            }
        }
        for _ in 0..dice.pick(&[0, 1, 2, 5]) {
            let on = if is_plain { "land" } else { dice.pick(&["win", "win", "land", "settle"]) };
            tables += &format!(
                "[[{}.effect]]\non = '{on}'\n{}",
                self.section,
                self.effect(dice, on, gems)
            );
        }
        (keys, tables)
    }

    fn effect(&self, dice: &mut Dice, on: &str, gems: usize) -> String {
        let names = |dice: &mut Dice| {
            format!(
                "[{}]",
                some_of(dice, 0, gems - 1).into_iter().map(gem_name).collect::<Vec<_>>().join(", ")
            )
        };
        let areas = ["'cell'", "'row'", "'column'", "'around'", "'board'", "'group'"];
        let keys = [
            ("sources", on != "settle" && !dice.one_in(4), names(dice)),
            ("min_cells", on == "win" && dice.one_in(4), dice.between(2, 7).to_string()),
            ("min_height", on != "settle" && dice.one_in(6), dice.between(2, 3).to_string()),
            ("each", on != "settle" && dice.one_in(4), "true".into()),
            ("meter", on == "settle" && dice.one_in(2), dice.between(1, 20).to_string()),
            (
                "area",
                on != "settle" && dice.one_in(2),
                dice.pick(&areas[..5 + usize::from(on == "win")]).into(),
            ),
            ("targets", dice.one_in(3), names(dice)),
            ("columns", dice.one_in(4), format!("{:?}", some_of(dice, 1, self.columns))),
            (
                "chance",
                dice.one_in(3),
                dice.pick(&["0.5", "{ no = 499_999, yes = 499_528 }"]).into(),
            ),
            ("count", dice.one_in(3), choice(dice, 0, 4, |count| count.to_string())),
            ("becomes", on == "land" || !dice.one_in(3), choice(dice, 0, gems - 1, gem_name)),
        ];
        keys.into_iter()
            .filter(|key| key.1)
            .map(|(key, _, value)| format!("{key} = {value}\n"))
            .collect()
    }
}
