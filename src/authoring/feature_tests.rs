use proptest::prelude::*;

use super::tests::assert_each_edit_gives_its_fault;
use crate::game::rules::*;
use crate::testing::{feature_games, seeded, swap_games};

const GAME: &str = r#"name = "small"

[[level]]
name = "base"
columns = 3
rows = 2
match = "paylines"
paylines = [[1, 1, 1], [2, 1, 2]]
min_group = 2
feature = "free"
gem = [
  { name = "a", weight = 3, pays = { 3 = 0.5 } },
  { name = "s", weight = 1, role = "scatter", spins = { 2 = 5 } },
]

[[feature]]
name = "free"
like = "base"
keep = ["multipliers"]
reels = [{ strips = [["a", "s"], ["a"], ["s", "a", "a"]] }]
"#;

fn edited(from: &str, to: &str) -> Result<Rules, RulesError> {
    assert!(GAME.contains(from), "{from}");
    Rules::parse(GAME.replacen(from, to, 1))
}

#[test]
fn like_and_tables_by_size_are_spelt_out_in_the_canonical_form() {
    let gems = |weights: [&str; 2]| {
        format!(
            r#"[{{"name":"a","pays":[0,50]{}}},{{"name":"s","role":"scatter","spins":[0,0,5]{}}}]"#,
            weights[0], weights[1]
        )
    };
    let lines = r#""paylines":[[1,1,1],[2,1,2]]"#;
    let feature = format!(
        r#"{{"columns":3,"gems":{},"keep":["multipliers"],"match":"paylines","min_group":2,"name":"free",{lines},"reels":[{{"strips":[[1,2],[1],[2,1,1]],"weight":1}}],"rows":2}}"#,
        gems(["", ""])
    );
    let level = format!(
        r#"{{"columns":3,"feature":"free","gems":{},"match":"paylines","min_group":2,"name":"base",{lines},"rows":2}}"#,
        gems([r#","weights":[3,3,3]"#, r#","weights":[1,1,1]"#])
    );
    assert_eq!(
        Rules::parse(GAME).unwrap().canonical(),
        format!(r#"{{"features":[{feature}],"format":1,"levels":[{level}],"name":"small"}}"#)
    );
}

#[test]
fn spellings_of_one_game_are_equal() {
    for (from, to) in [
        ("{ 3 = 0.5 }", "[0, 0.5, 9]"),
        ("{ 3 = 0.5 }", r#"{ "1-2" = 0, "3+" = 0.5 }"#),
        ("{ 2 = 5 }", "{ 2 = 5, 7 = 99 }, pays = { 9 = 1 }, clears = false"),
        ("rows = 2", "rows = 2\ncost = 1\ncell_multipliers = [0, 0]"),
        ("[{ strips", "[{ weight = 0.3, strips"),
    ] {
        assert_eq!(edited(from, to).unwrap(), Rules::parse(GAME).unwrap(), "{to}");
    }
}

#[test]
fn a_level_like_another_replaces_keys_and_merges_gems() {
    let ante = "[[level]]\nlike = 'base'\ncost = 1.25\nsize = 4\nmatch = 'ways'\n\
                gem = [{ name = 'w', weight = 2, role = 'wild' }, { name = 's', weight = 5 }]\n[[feature]]";
    let rules = edited("[[feature]]", ante).unwrap();
    let level = rules.level(2).unwrap();
    assert_eq!((level.name(), level.rows(), level.paylines().len()), (None, 4, 0));
    assert_eq!(level.gems().map(|(_, kind)| kind.name()).collect::<Vec<_>>(), ["a", "s", "w"]);
    assert!(rules.canonical().contains(r#""spins":[0,0,5],"weights":[5,5,5,5]"#));
    assert_eq!((rules.feature_of(level).unwrap().cost(), rules.stake_step()), (Pay::STAKE, 4));
}

#[test]
fn levels_are_found_by_name_or_number() {
    let rules = Rules::parse(GAME).unwrap();
    for typed in ["base", "1", " base "] {
        assert_eq!(rules.level_named(typed).unwrap().number(), 1);
    }
    for (typed, words) in [("bass", "did you mean `base`"), ("free", "a feature"), ("2", "1 level")]
    {
        assert!(rules.level_named(typed).unwrap_err().to_string().contains(words), "{typed}");
    }
}

#[test]
fn each_fault_has_its_line_key_cause_and_remedy() {
    let orb = "  { name = \"o\", weight = 1, role = \"multiplier\" },\n]";
    #[rustfmt::skip]
    let cases = [
        ("\"base\"\ncol", "\"base\"\ncost = 0.001\ncol", 5, "level 1, cost", "multiple of 0.01"),
        ("\"base\"\ncol", "\"base\"\ncost = 10001\ncol", 5, "level 1, cost", "0.01 to 10,000"),
        ("\"base\"\ncol", "\"base\"\nkeep = []\ncol", 5, "level 1, keep", "unknown key"),
        ("\n\n", "\nmax_spins = 0\n", 2, "max_spins", "from 1 to 1,000"),
        ("[2, 1, 2]", "[2, 3, 2]", 8, "level 1, paylines 2", "no row 3"),
        ("[2, 1, 2]", "[2, 1]", 8, "level 1, paylines 2", "each of the 3 columns"),
        ("\"paylines\"", "\"ways\"", 8, "level 1, paylines", "remove `paylines`"),
        ("min_group = 2", "min_group = 4", 9, "level 1, min_group", "from 2 to 3"),
        ("feature = \"free\"", "feature = \"fre\"", 10, "level 1, feature", "did you mean `free`"),
        ("feature = \"free\"", "", 13, "level 1, gem 2, spins", "no feature to play them on"),
        ("{ 2 = 5 }", "{ 7 = 5 }", 10, "level 1, feature", "no gem wins free spins"),
        ("{ 2 = 5 }", "[0, 0, 5]", 13, "level 1, gem 2, spins", "by the number of scatters"),
        ("{ 2 = 5 }", "{ 2 = 1001 }", 13, "level 1, gem 2, spins", "from 0 to 1,000"),
        ("{ 2 = 5 }", "{ 0 = 5 }, clears = true", 13, "level 1, gem 2, clears", "1 or more"),
        ("{ 3 = 0.5 }", "{ three = 0.5 }", 12, "level 1, gem 1, pays, three", "not a size"),
        ("{ 3 = 0.5 }", "{ '1-1' = 0, 3 = 0.5 }", 12, "level 1, gem 1, pays", "size 2 has no entry"),
        ("pays = { 3 = 0.5 }", "role = 'wild', spins = { 3 = 1 }", 12, "level 1, gem 1, spins", "only a scatter"),
        ("\n]", &format!("\n{orb}"), 14, "level 1, gem 3, values", "missing"),
        ("like = \"base\"", "like = \"bas\"", 18, "feature 1, like", "did you mean `base`"),
        ("like = \"base\"", "like = \"base\"\ncost = 2", 19, "feature 1, cost", "unknown key"),
        ("like = \"base\"", "like = \"base\"\ngem = [{ name = 's', weight = 1 }]", 19, "feature 1, gem 2, weight", "reel strips"),
        ("[\"multipliers\"]", "[\"wilds\"]", 19, "feature 1, keep 1", "\"cell_multipliers\""),
        ("[\"a\"], ", "[\"A\"], ", 20, "feature 1, reels 1, strips 2", "did you mean `a`"),
        ("[\"a\"], ", "", 20, "feature 1, reels 1, strips", "each of the 3 columns"),
        ("[[\"a\", \"s\"], [\"a\"], [\"s\", \"a\", \"a\"]]", "\"Cargo.toml\"", 20, "feature 1, reels 1, strips", "given by their path"),
    ];
    assert_each_edit_gives_its_fault(edited, &cases);
}

#[test]
fn names_are_unique_and_never_numbers() {
    for (name, words) in
        [("base", "is named \"base\" too"), ("2", "is a number"), ("1e3", "is a number")]
    {
        let error = Rules::parse(GAME.replace("\"free\"", &format!("\"{name}\""))).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn rules_that_a_log_could_not_hold_are_refused() {
    let strips = format!("[{}]", format!("[{}],", "'a',".repeat(4096)).repeat(16));
    let base = format!(
        "name = 't'\n[[level]]\nname = 'base'\nsize = 16\nmin_group = 9\n\
         gem = [{{ name = 'a', pays = [1] }}]\nreels = [{{ strips = {strips} }}]\n"
    );
    let with_copies =
        |count| Rules::parse(base.clone() + &"[[level]]\nlike = 'base'\n".repeat(count));
    assert!(with_copies(6).is_ok());
    assert!(with_copies(7).unwrap_err().to_string().contains("a log holds at most 1,048,576"));
    assert!(with_copies(15).unwrap_err().to_string().contains("more stops than a log can hold"));
}

#[test]
fn a_key_or_word_from_a_later_version_is_told_from_a_fault() {
    let canonical = Rules::parse(GAME).unwrap().canonical().to_owned();
    for (from, to, why) in [
        ("\"format\":1", "\"format\":3", NotCanonical::Later),
        ("\"rows\":2", "\"rows\":2,\"sticky\":true", NotCanonical::Later),
        ("\"paylines\",", "\"megaways\",", NotCanonical::Later),
        ("\"scatter\"", "\"bomb\"", NotCanonical::Later),
        ("\"scatter\"", "{\"bomb\":1}", NotCanonical::Invalid),
        ("\"rows\":2", "\"rows:2", NotCanonical::Invalid),
        ("\"format\":1", "\"format\":0", NotCanonical::Invalid),
        ("[0,50]", "[0,50,50]", NotCanonical::Invalid),
        ("[[1,2],", "[[1,3],", NotCanonical::Invalid),
        ("[[1,2],[1],[2,1,1]]", "\"reels.csv\"", NotCanonical::Invalid),
    ] {
        assert_eq!(Rules::from_canonical(canonical.replace(from, to).as_bytes()), Err(why), "{to}");
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_game_reads_back_from_json_and_toml(rules in prop_oneof![3 => feature_games(16), 1 => swap_games(8)]) {
        prop_assert_eq!(&Rules::from_canonical(rules.canonical().as_bytes()).unwrap(), &rules);
        // No key of this version's is taken for a later one's.
        let damaged = rules.canonical().replace("\"rows\":", "\"rows\":-");
        prop_assert_eq!(Rules::from_canonical(damaged.as_bytes()), Err(NotCanonical::Invalid));
        prop_assert_eq!(Rules::parse(rules.to_toml()).unwrap(), rules);
    }
}
