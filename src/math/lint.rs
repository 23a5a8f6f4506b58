//! Warnings about rules that are legal, and likely not what their author meant.

use crate::game::round::Ending;
use crate::game::rules::{Level, Matching, Role, Rules};
use crate::math::estimate::Estimate;
use crate::math::run::{Seeds, Watch, run};

pub(crate) fn warnings(rules: &Rules) -> Vec<String> {
    let of_level = |level: &Level| {
        let found = table_warnings(rules, level).into_iter().chain(play_warning(rules, level));
        found.map(|warning| format!("level {}: {warning}", level.number())).collect::<Vec<_>>()
    };
    rules.levels().iter().flat_map(of_level).collect()
}

fn table_warnings(rules: &Rules, level: &Level) -> Vec<String> {
    let mut found = Vec::new();
    for (gem, kind) in level.gems() {
        let (name, pays) = (kind.name(), kind.pays());
        if !level.can_draw(gem) {
            found.push(format!("\"{name}\" has weight 0 everywhere and never appears; give it a weight, or remove it"));
        }
        if let Some(index) = pays.windows(2).position(|pair| pair[1] < pair[0]) {
            let size = level.min_group() + index;
            found.push(format!(
                "\"{name}\" pays {} for {size} and only {} for {}; check the order of its pays",
                pays[index],
                pays[index + 1],
                size + 1
            ));
        }
        if let Some(top) = pays.iter().max().filter(|&&top| top > rules.max_pay()) {
            found.push(format!(
                "\"{name}\" lists {top}, which the cap of {} never pays in full; raise `max_win`, or lower the pay",
                rules.max_pay()
            ));
        }
        if kind.role() == Some(Role::Drill) && level.bricks().is_none() {
            found.push(format!("\"{name}\" is a drill with no bricks to break; add `bricks` if it should bring progress"));
        }
    }
    if level.matching() != Matching::Groups && level.min_group() > level.columns().max(level.rows())
    {
        found.push(format!(
            "no line of {} fits a {} board; lower `min_group`",
            level.min_group(),
            level.grid()
        ));
    }
    found
}

/// Plays a sample whose size follows from the work that it takes, so that it is quick and repeatable.
fn play_warning(rules: &Rules, level: &Level) -> Option<String> {
    const PROBE_CELL_STEPS: usize = 400_000;
    let seeds = Seeds::named("check");
    let resolver = seeds.resolver(rules, level);
    let (mut rounds, mut stopped, mut work) = (0, 0, 0);
    for nonce in crate::game::fair::Nonce::FIRST.run_of(2000).ok()? {
        let round = resolver.round(nonce);
        rounds += 1;
        stopped += u64::from(round.ended == Ending::MaxSteps);
        work += (round.steps.len() + 1 + 10 * round.swaps().count()) * level.grid().cell_count();
        if work > PROBE_CELL_STEPS {
            break;
        }
    }
    if stopped * 100 > rounds {
        return Some(format!(
            "the cascade hardly ever settles by itself: `max_steps` stopped {stopped} of {rounds} sample rounds; \
             add kinds of gem, or raise `min_group` or `max_steps`"
        ));
    }
    let tally = run(
        &[seeds.job(rules, level, if level.moves().is_some() { 2 * rounds } else { 25 * rounds })],
        &Watch::default(),
    )
    .pop()?;
    let rtp = Estimate::rtp(&tally);
    if tally.hits() == 0 {
        Some(format!(
            "none of {} sample rounds paid; lower `min_group`, or check the weights and pays",
            tally.rounds
        ))
    } else {
        (rtp.ci95()[0] >= 1.0).then(|| {
            format!("it returns about {:.0}% of stakes in a sample; `gemfall simulate` gives the figure", 100.0 * rtp.value)
        })
    }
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
            (warned("", "min_group = 16", gem), "sample rounds paid"),
        ] {
            assert!(warning.contains(words), "{words}: {warning}");
        }
    }
}
