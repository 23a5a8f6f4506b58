//! Warnings about rules that are legal, and likely not what their author meant.

mod effects;
mod sample;
mod strips;
mod tables;

use crate::game::rules::{Level, Rules};

pub(crate) fn warnings(rules: &Rules) -> Vec<String> {
    let on_the_board = |level: &Level| {
        [tables::warnings(rules, level), strips::warnings(level), effects::warnings(rules, level)]
            .concat()
    };
    let of_level = |level: &Level| {
        let found = on_the_board(level).into_iter().chain(tables::trigger_warning(level));
        let found = found.chain(sample::level_warning(rules, level));
        found.map(|warning| format!("level {}: {warning}", level.number())).collect::<Vec<_>>()
    };
    let of_feature = |feature: &Level| {
        let found = [on_the_board(feature), tables::feature_warnings(rules, feature)].concat();
        let found = found.into_iter().chain(sample::feature_warning(rules, feature));
        let name = feature.name().unwrap_or_default();
        found.map(|warning| format!("feature \"{name}\": {warning}")).collect::<Vec<_>>()
    };
    let levels = rules.levels().iter().flat_map(of_level);
    levels.chain(rules.features().iter().flat_map(of_feature)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warned(top: &str, level: &str, gem: &str) -> String {
        let others = (0..4)
            .map(|n| format!("{{ name = 'g{n}', weight = 1, pays = [0.1] }},"))
            .collect::<String>();
        let text = format!(
            "name = 't'\n{top}\n[[level]]\nsize = 4\n{level}\ngem = [{others} {{ name = 'x', {gem} }}]"
        );
        warnings(&Rules::parse(text).unwrap()).join("\n")
    }

    #[test]
    fn likely_mistakes_are_named_and_a_sound_game_has_none() {
        let (level, gem) = ("min_group = 4", "weight = 1, pays = [1, 2]");
        assert_eq!(warned("", level, gem), "");
        for (warning, words) in [
            (warned("", level, "weight = 1, pays = [2, 1]"), "only 1× for 5"),
            (warned("", level, "weight = 0, pays = [1]"), "never appears"),
            (warned("", level, "weight = 1000, pays = [1]"), "hardly ever settles"),
            (warned("", level, "weight = 1, pays = [100]"), "returns about"),
            (warned("", level, "weight = 1, role = 'drill'"), "no bricks"),
            (warned("max_win = 1", level, gem), "never pays in full"),
            (warned("", "min_group = 5\nmatch = 'lines'", gem), "no line of 5 fits"),
            (warned("", level, "weight = 1, pays = [0, 0, 0, 1, 2]"), "starts at size 1"),
            (warned("", "min_group = 3\nmatch = 'lines'\nmoves = 1", gem), "no legal move"),
            (warned("", level, "weight = 1, pays = { 17 = 1 }"), "nothing at any size up to 16"),
            (warned("", level, "weight = 1, role = 'scatter'"), "wins nothing"),
            (
                warned(
                    "",
                    "min_group = 4\nmatch = 'paylines'\npaylines = [[1,1,1,1], [1,1,1,1]]",
                    gem,
                ),
                "line 2 repeats line 1",
            ),
            (warned("", "min_group = 16", gem), "sample rounds paid"),
        ] {
            assert!(warning.contains(words), "{words}: {warning}");
        }
    }

    #[test]
    fn idle_effects_endless_cascades_and_unpaid_groups_are_named() {
        let with_effect =
            |keys: &str, gem| warned("", &format!("min_group = 4\neffect = [{{ {keys} }}]"), gem);
        let (paying, absent) = ("weight = 1, pays = [1]", "weight = 0, counts_as = 'g0'");
        assert_eq!(
            with_effect("on = 'win', sources = ['g0'], chance = 0.5, becomes = 'x'", absent),
            ""
        );
        for (warning, words) in [
            (
                with_effect("on = 'win', sources = ['x']", absent),
                "effect 1 can never fire: none of its `sources` ever appears",
            ),
            (
                with_effect("on = 'win', sources = ['x']", "weight = 1, role = 'blocker'"),
                "is ever in a group",
            ),
            (with_effect("on = 'settle', targets = ['x']", absent), "none of its `targets`"),
            (with_effect("on = 'win', sources = ['x'], targets = ['g0']", paying), "wider `area`"),
            (with_effect("on = 'win', min_height = 2", paying), "`tall_columns`"),
            (with_effect("on = 'win', min_cells = 17", paying), "`min_cells`"),
            (with_effect("on = 'settle', count = 0", paying), "always 0"),
            (with_effect("on = 'settle', meter = 5000", paying), "`meter`"),
            (
                with_effect(
                    "on = 'win', sources = ['x', 'g0'], becomes = { x = 1, g0 = 1 }",
                    absent,
                ),
                "\"g0\" can cascade for ever",
            ),
            (
                warned("", "min_group = 2", "weight = 1, pays = { 5 = 1 }"),
                "smaller than 5 clear and pay nothing; give the gem `min_group = 5`",
            ),
            (warned("max_steps = 1", "min_group = 4", paying), "write `cascade = false`"),
        ] {
            assert!(warning.contains(words), "{words}: {warning}");
        }
    }

    const FEATURE_GAME: &str = "name = 't'
        [[level]]
        name = 'base'
        columns = 3
        rows = 2
        match = 'ways'
        min_group = 3
        feature = 'free'
        gem = [
          { name = 'a', pays = [0.01] }, { name = 'b', pays = [0.01] },
          { name = '-', role = 'blocker' }, { name = 's', role = 'scatter', spins = { 3 = 2 } },
        ]
        reels = [{ strips = [['a', 'b', 's', '-'], ['b', '-', 'a', 's', '-'], ['s', 'a', '-', '-', 'b', '-']] }]
        [[feature]]
        name = 'free'
        like = 'base'";

    #[test]
    fn likely_mistakes_in_features_and_strips_are_named() {
        let edited = |from, to| {
            assert!(FEATURE_GAME.contains(from), "{from}");
            warnings(&Rules::parse(FEATURE_GAME.replace(from, to)).unwrap()).join("\n")
        };
        assert_eq!(edited("'t'", "'sound'"), "");
        let strips =
            "[['a', 'b', 's', '-'], ['b', '-', 'a', 's', '-'], ['s', 'a', '-', '-', 'b', '-']]";
        let loops = "[['a', 'b', 'a', 'b'], ['a', 'b', 'a', 'b'], ['a', 'b', 'a', 'b']]";
        for (warning, words) in [
            (edited(strips, "[['a', 's'], ['b', '-'], ['a', '-']]"), "can never trigger"),
            (edited("3 = 2", "4 = 2"), "only once scatters have piled up"),
            (edited("3 = 2", "1 = 2"), "retriggers without end"),
            (edited(strips, loops), "cascades for ever"),
            (edited("['a', 'b', 's', '-']", "['s']"), "shorter than the board"),
            (
                edited("like = 'base'", "like = 'base'\nkeep = ['multipliers']"),
                "keeps `multipliers`",
            ),
            (
                edited("like = 'base'", "like = 'base'\n[[feature]]\nname = 'x'\nlike = 'free'"),
                "no level",
            ),
        ] {
            assert!(warning.contains(words), "{words}: {warning}");
        }
    }
}
