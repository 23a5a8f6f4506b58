use std::collections::BTreeSet;

use super::*;
use crate::game::rules::*;

const SMALL: &str = r#"name = "small"

[[level]]
size = 3
min_group = 3
gem = [
  { name = "a", weight = 3, pays = [1, 2] },
  { name = "b", weight = 2, pays = [5] },
]
"#;

fn edited(from: &str, to: &str) -> Result<Rules, RulesError> {
    assert!(SMALL.contains(from), "{from}");
    Rules::parse(SMALL.replacen(from, to, 1))
}

#[test]
fn the_canonical_form_is_sorted_json_without_defaults() {
    let rules = Rules::parse(SMALL).unwrap();
    assert_eq!(
        rules.canonical(),
        r#"{"format":1,"levels":[{"columns":3,"gems":[{"name":"a","pays":[100,200],"weights":[3,3,3]},{"name":"b","pays":[500],"weights":[2,2,2]}],"min_group":3,"rows":3}],"name":"small"}"#
    );
}

#[test]
fn spellings_of_one_game_are_equal() {
    let plain = Rules::parse(SMALL).unwrap();
    let scaled = SMALL.replace("weight = 3", "weight = 0.6").replace("weight = 2", "weight = 4e-1");
    assert_eq!(Rules::parse(scaled).unwrap(), plain);
    for (from, to) in [
        ("size = 3", "columns = 3\nrows = 3\nmatch = \"groups\"\nmultipliers = [1, 1]"),
        ("weight = 3", "weight = [3, 3.0, 0x3], refill_weight = 3"),
        ("[1, 2]", "[1, 2, 2, 2, 2, 2, 2, 900]"),
        ("\n\n", "\nmax_steps = 256\nmax_win = 1_000_000\npays_per = 1\n"),
    ] {
        assert_eq!(edited(from, to).unwrap(), plain, "{to}");
    }
    assert_ne!(edited("[5]", "[5.01]").unwrap().hash(), plain.hash());
}

#[test]
fn built_ins_load_and_read_back_from_their_canonical_form() {
    for game in BUILT_INS {
        let rules = game.rules().unwrap();
        assert_eq!(rules.name(), game.name);
        assert_eq!(Rules::parse(rules.canonical()).unwrap(), rules);
        assert_eq!(Rules::parse(rules.to_toml()).unwrap(), rules);
    }
}

#[test]
fn each_fault_has_its_line_key_cause_and_remedy() {
    let long_name = format!("\"{}\"", "玉".repeat(22));
    let long_list = format!("[{}]", "1,".repeat(257));
    #[rustfmt::skip]
    let cases = [
        ("weight = 2", "weigth = 2", 8, "level 1, gem 2, weigth", "did you mean `weight`"),
        ("min_group", "Min_Group", 5, "level 1, Min_Group", "did you mean `min_group`"),
        ("size = 3", "size = 3\nmax_win = 5", 5, "level 1, max_win", "above the first [[level]]"),
        ("weight = 2", "weight = -2", 8, "level 1, gem 2, weight", "negative"),
        ("weight = 2", "weight = nan", 8, "level 1, gem 2, weight", "finite"),
        ("weight = 2", "weight = \"2\"", 8, "level 1, gem 2, weight", "without quotes"),
        ("weight = 2", "weight = [1, 2]", 8, "level 1, gem 2, weight", "each of the 3 columns"),
        ("weight = 2", "weight = 1e30", 8, "level 1, gem 2, weight", "30 digits"),
        ("weight = 2", "weight = 999_998", 6, "level 1, gem", "over 1,000,000"),
        ("weight = 2", "weight = 1e-30", 6, "level 1, gem", "over 1,000,000"),
        ("weight = 2", "weight = 2%", 8, "", "leave out the %"),
        ("size = 3", "size = ４", 4, "", "half width"),
        ("weight = 2", "weight = 50。5", 8, "", "plain point"),
        ("[5]", "[2、3]", 8, "", "plain commas"),
        ("weight = 2", "weight = 1/3", 8, "", "no fractions"),
        ("[5]", "[2x]", 8, "", "leave out the x"),
        ("[5]", "[2\t3\t5]", 8, "", "commas between the numbers"),
        ("[5]", "{ 3 = 1, 5+ = 2 }", 8, "", "in quotes"),
        ("size = 3", "size = 6x5", 4, "", "`columns = 6` and `rows = 5`"),
        ("size = 3", "size = \"6x5\"", 4, "level 1, size", "`columns = 6` and `rows = 5`"),
        ("[5]", "[]", 8, "level 1, gem 2, pays", "empty"),
        ("[5]", &long_list, 8, "level 1, gem 2, pays", "at most 256"),
        ("[5]", "[0.001]", 8, "level 1, gem 2, pays 1", "multiple of 0.01"),
        ("[5]", "[1_000_000.01]", 8, "level 1, gem 2, pays 1", "at most 1,000,000"),
        ("[5]", "[5], role = \"blocker\"", 8, "level 1, gem 2, pays", "remove `pays`"),
        (", pays = [5]", "", 8, "level 1, gem 2, pays", "missing"),
        ("pays = [5]", "role = \"joker\"", 8, "level 1, gem 2, role", "\"wild\""),
        ("\"b\"", "\"a\"", 8, "level 1, gem 2, name", "gem 1 has the same name"),
        ("\"b\"", "\"b\\n\"", 8, "level 1, gem 2, name", "control character"),
        ("\"b\"", &long_name, 8, "level 1, gem 2, name", "66 bytes"),
        ("\"small\"", "“small”", 1, "", "straight quotes"),
        ("size = 3", "size = 17", 4, "level 1, size", "from 2 to 16"),
        ("size = 3", "rows = 3", 3, "level 1, columns", "missing"),
        ("size = 3", "size = 3\nrows = 3", 5, "level 1, rows", "keep either"),
        ("min_group = 3", "min_group = 10", 5, "level 1, min_group", "from 2 to 9"),
        ("size = 3", "size = 3\ndiagonals = true", 5, "level 1, diagonals", "match = \"lines\""),
        ("size = 3", "size = 3\nmultipliers = [0]", 5, "level 1, multipliers 1", "1 to 1,000"),
        ("size = 3", "size = 3\nbricks = 4", 5, "level 1, bricks", "never draws a drill"),
        ("\n\n", "\nbonus = [{ weight = 1, pay = 1 }]\n", 2, "bonus", "`bricks`"),
        ("\n\n", "\nmax_win = 0\n", 2, "max_win", "at least 0.01"),
        ("\n\n", "\nmax_steps = 1025\n", 2, "max_steps", "1 to 1,024"),
        ("size = 3", "size = 3\nmoves = 2", 5, "level 1, moves", "match = \"lines\""),
        ("size = 3", "size = 3\nmoves = 2\nmatch = 'lines'", 5, "level 1, moves", "might not end"),
        ("size = 3", "size = 3\nshape_factors = { l = 2 }\nmatch = 'lines'", 5, "level 1, shape_factors, l", "did you mean `L`"),
        ("[[level]]", "[level]", 3, "level", "double brackets"),
    ];
    assert_each_edit_gives_its_fault(edited, &cases);
}

/// A case is the text to replace, its replacement, and the line, key and some words of the one fault.
pub(super) fn assert_each_edit_gives_its_fault(
    edited: fn(&str, &str) -> Result<Rules, RulesError>,
    cases: &[(&str, &str, usize, &str, &str)],
) {
    for &(from, to, line, key, words) in cases {
        let error = edited(from, to).expect_err(to);
        let [fault] = error.faults() else { panic!("more than one fault: {error}") };
        assert_eq!((fault.line, fault.key.as_str()), (Some(line), key), "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn all_faults_are_reported_at_once() {
    let text = SMALL
        .replace("weight = 3", "weight = -3")
        .replace("[5]", "[]")
        .replace("name = \"s", "nam = \"s");
    let error = Rules::parse(text).unwrap_err();
    let lines: Vec<_> = error.faults().iter().map(|fault| fault.line).collect();
    assert_eq!(lines, [Some(1), Some(7), Some(8)]);
}

#[test]
fn a_column_of_zero_weights_is_named() {
    let text =
        SMALL.replace("weight = 3", "weight = [1, 0, 1]").replace("weight = 2", "weight = 0");
    let error = Rules::parse(text).unwrap_err().to_string();
    assert!(error.contains("every `weight` in column 2 is 0"), "{error}");
}

#[test]
fn the_stake_step_keeps_every_win_whole() {
    assert_eq!(Rules::built_in("duobao").unwrap().stake_step(), 10);
    assert_eq!(Rules::parse(SMALL).unwrap().stake_step(), 1);
    assert_eq!(edited("[5]", "[0.25]").unwrap().stake_step(), 4);
    assert_eq!(edited("\n\n", "\nmax_win = 7.07\n").unwrap().stake_step(), 100);
}

#[test]
fn canonical_input_passes_the_same_checks() {
    let canonical = Rules::parse(SMALL).unwrap().canonical().to_owned();
    for (from, to, words) in [
        ("\"columns\":3", "\"columns\":99", "from 2 to 16"),
        ("\"format\":1", "\"format\":3", "upgrade"),
        ("\"rows\"", "\"rose\"", "unknown field"),
        ("[500]", "[]", "empty"),
    ] {
        let error = Rules::parse(canonical.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn the_schema_lists_exactly_the_keys_that_are_read() {
    let schema: serde_json::Value = serde_json::from_str(SCHEMA).unwrap();
    let parts = &schema["definitions"];
    for (part, keys) in [
        (&schema, file::GAME_KEYS),
        (&parts["level"], file::LEVEL_KEYS),
        (&parts["feature"], file::FEATURE_KEYS),
        (&parts["reel_set"], file::REEL_KEYS),
        (&parts["value"], file::VALUE_KEYS),
        (&parts["gem"], file::GEM_KEYS),
        (&parts["prize"], file::PRIZE_KEYS),
        (&parts["one_effect"], file::EFFECT_KEYS),
        (&parts["one_side_reel"], file::SIDE_REEL_KEYS),
    ] {
        let listed = part["properties"].as_object().unwrap().keys().map(String::as_str);
        assert_eq!(listed.collect::<BTreeSet<_>>(), keys.iter().copied().collect());
    }
}
