//! The keys of format 2, as people write them.

use crate::game::rules::Rules;

const GAME: &str = r#"name = "small"

[[level]]
name = "base"
size = 3
match = "ways"
min_group = 3
heights = [2, { 3 = 10, 1 = 30, 2 = 0 }, 3]
tall_columns = [3, 2]
gem = [
  { name = "a", weight = 3, min_group = 2, pays = { 3 = 1 } },
  { name = "gold", weight = 1, counts_as = "a", factor = 2 },
  { name = "w", weight = 1, role = "wild" },
]
side_reel = [{ columns = [3, 1], strip = ["w", "a"] }]

[[level.effect]]
on = "win"
sources = ["gold"]
area = "row"
chance = 0.25
becomes = { w = 1, a = 2 }
"#;

fn edited(from: &str, to: &str) -> Result<Rules, String> {
    assert!(GAME.contains(from), "{from}");
    Rules::parse(GAME.replacen(from, to, 1)).map_err(|error| error.to_string())
}

#[test]
fn the_canonical_form_spells_out_choices_and_targets() {
    let choice = |options: &[(u32, u32)]| {
        let options = options
            .iter()
            .map(|(value, weight)| format!(r#"{{"value":{value},"weight":{weight}}}"#));
        format!("[{}]", options.collect::<Vec<_>>().join(","))
    };
    let canonical = Rules::parse(GAME).unwrap().canonical().to_owned();
    for part in [
        r#"{"format":2,"#.into(),
        format!(
            r#""effects":[{{"area":"row","becomes":{},"chance":{},"on":"win","sources":[2],"targets":[1,2]}}]"#,
            choice(&[(1, 2), (3, 1)]),
            choice(&[(0, 3), (1, 1)])
        ),
        format!(
            r#""heights":[{},{},{}]"#,
            choice(&[(2, 1)]),
            choice(&[(1, 3), (3, 1)]),
            choice(&[(3, 1)])
        ),
        r#"{"min_group":2,"name":"a","pays":[0,100],"#.into(),
        r#"{"counts_as":1,"factor":2,"name":"gold","#.into(),
        r#""side_reels":[{"columns":[3,1],"strip":[3,1]}],"tall_columns":[2,3]"#.into(),
    ] {
        assert!(canonical.contains(&part), "{part} in {canonical}");
    }
}

#[test]
fn a_game_that_only_spells_out_defaults_stays_in_format_1() {
    let game = |level: &str, gem: &str| {
        let text = format!(
            "name = 't'\n[[level]]\nsize = 2\nmin_group = 3\n{level}\ngem = [{{ name = 'a', weight = 1, pays = [1]{gem} }}]"
        );
        Rules::parse(text).unwrap()
    };
    let spelt_out = game(
        "heights = [2, { 2 = 5, 1 = 0 }]\ncascade = true\nfactors = 'add'\neffect = []",
        ", factor = 1, min_group = 3",
    );
    assert!(spelt_out == game("", "") && spelt_out.canonical().starts_with(r#"{"format":1"#));
}

#[test]
fn like_hands_each_key_on_whole_and_an_empty_list_drops_it() {
    let second = |keys: &str| {
        Rules::parse(format!("{GAME}[[level]]\nlike = 'base'\n{keys}")).unwrap().form().levels
    };
    let levels = second("");
    assert!(levels[1].effects == levels[0].effects && levels[1].side_reels == levels[0].side_reels);
    let levels = second(
        "heights = []\ntall_columns = []\nside_reel = []\neffect = []\ngem = [{ name = 'gold', factor = [] }]",
    );
    let (level, gold) = (&levels[1], &levels[1].gems[1]);
    assert!(level.heights.is_none() && level.tall_columns.is_none() && level.side_reels.is_none());
    assert!(level.effects.is_none() && (gold.factor, gold.counts_as) == (None, Some(1)));
}

#[test]
fn what_cannot_work_is_refused_on_its_line_with_a_remedy() {
    for (from, to, line, words) in [
        ("role = \"wild\"", "counts_as = \"gold\"", 13, "\"gold\" is a variant itself"),
        ("counts_as = \"a\"", "counts_as = \"b\"", 12, "no gem `b`"),
        ("factor = 2", "pays = [1]", 12, "a variant takes this from \"a\""),
        ("role = \"wild\"", "role = \"scatter\", factor = 2", 13, "a scatter is in none"),
        ("role = \"wild\"", "role = \"wild\", min_group = 2", 13, "only a paying gem"),
        ("role = \"wild\"", "role = \"drill\"", 13, "a level with a drill cannot have"),
        ("pays = { 3 = 1 }", "pays = [1], spins = [5]", 11, "no feature to play them on"),
        ("[2, {", "[4, {", 8, "the height is 4, and `rows` is 3"),
        (", 3]", "]", 8, "one height for each of the 3 columns"),
        ("\"ways\"", "\"groups\"", 8, "`match = \"ways\"`"),
        ("[3, 2]", "[3, 3]", 9, "repeated"),
        ("[3, 1]", "[4, 1]", 15, "from 1 to 3"),
        ("size = 3", "columns = 3\nrows = 16", 16, "17 rows"),
        ("size = 3", "size = 3\nfactors = 'split'\nmax_group_factor = 9", 7, "no sum or product"),
        ("size = 3", "size = 3\ncascade = false", 19, "only a land effect"),
        ("[\"gold\"]", "[\"golden\"]", 19, "did you mean"),
        ("\"win\"", "\"settle\"", 19, "no gem sets off a settle effect"),
        ("area = \"row\"", "meter = 3", 20, "only a settle effect"),
        ("0.25", "25", 21, "write 5% as 0.05"),
        ("0.25", "0", 21, "the chance is 0"),
        ("0.25", "0.3333333", 21, "`{ no = 2, yes = 1 }`"),
        ("w = 1, a = 2", "w = 1, x = 2", 22, "no gem `x`"),
    ] {
        let error = edited(from, to).unwrap_err();
        assert!(
            error.starts_with(&format!("line {line}: ")) && error.contains(words),
            "{to}: {error}"
        );
    }
}
