//! In plain words, what makes a level's board uneven, and what changes its gems.

use super::format::percent;
use crate::game::board::{Gem, GemSet};
use crate::game::rules::{Area, Choice, Effect, FactorRule, Level, Moment};
use crate::input::text::{counted, thousands};

/// Such as `a, b or c`.
fn listed(words: impl IntoIterator<Item = impl ToString>, last_link: &str) -> String {
    let words: Vec<_> = words.into_iter().map(|word| word.to_string()).collect();
    match &words[..] {
        [earlier @ .., last] if !earlier.is_empty() => {
            format!("{} {last_link} {last}", earlier.join(", "))
        }
        _ => words.concat(),
    }
}

fn columns_in_words(columns: &[usize]) -> String {
    let plural = if columns.len() > 1 { "s" } else { "" };
    format!("column{plural} {}", listed(columns.iter().map(|column| column + 1), "and"))
}

/// Its one value, or each with its chance.
fn choice_in_words(choice: &Choice, show: impl Fn(u32) -> String) -> String {
    let option = |(index, &value)| match choice.values() {
        [_] => show(value),
        _ => format!("{} ({})", show(value), percent(choice.weights().chance(index))),
    };
    listed(choice.values().iter().enumerate().map(option), "or")
}

/// A sentence for each such rule of the level.
pub(super) fn mechanics_in_words(level: &Level) -> Vec<String> {
    let mut sentences = Vec::new();
    if !level.cascades() {
        sentences
            .push("The reels are plain: a spin is one board, and nothing clears or falls.".into());
    }
    let heights = level.heights();
    for (column, choice) in
        heights.iter().enumerate().filter(|&(at, it)| !heights[..at].contains(it))
    {
        let alike: Vec<_> =
            (column..heights.len()).filter(|&other| heights[other] == *choice).collect();
        let values = choice_in_words(choice, |height| height.to_string());
        sentences.push(format!("The height of {} is {values}.", columns_in_words(&alike)));
    }
    if !level.tall_columns().is_empty() {
        sentences.push(format!(
            "In {}, equal gems that enter together are one tall gem, which counts once.",
            columns_in_words(level.tall_columns())
        ));
    }
    for (reel, number) in level.side_reels().iter().zip(1..) {
        sentences.push(format!(
            "Side reel {number} adds a gem above {}, and slides toward column {} when some clear.",
            columns_in_words(&reel.columns),
            reel.columns[0] + 1
        ));
    }
    if level.gems().any(|(_, kind)| kind.factor() > 1) {
        let cap = level.max_group_factor().map(|most| format!(", up to ×{}", thousands(most)));
        let joined = |how| {
            format!(
                "A group's pay is multiplied by the {how} of its gems' factors{}.",
                cap.unwrap_or_default()
            )
        };
        sentences.push(match level.factor_rule() {
            FactorRule::Add => joined("sum"),
            FactorRule::Multiply => joined("product"),
            FactorRule::Split => {
                "A gem with a factor counts as that many gems of its column.".into()
            }
        });
    }
    for (_, kind) in level.paying_gems().filter(|(_, kind)| !kind.spins().is_empty()) {
        let awards = kind.spins().iter().zip(kind.least_size()..).filter(|(spins, _)| **spins > 0);
        let awards =
            awards.map(|(&spins, size)| format!("{} for {size}", counted(spins, "free spin")));
        sentences.push(format!(
            "A group of {} also wins {} or more.",
            kind.name(),
            listed(awards, "and")
        ));
    }
    let effects = level.effects().iter().zip(1..);
    sentences.extend(
        effects.map(|(it, number)| format!("Effect {number}: {}", effect_in_words(level, it))),
    );
    sentences
}

fn effect_in_words(level: &Level, effect: &Effect) -> String {
    let name = |gem: Gem| level.kind(gem).name().to_owned();
    let unless_all = |gems: GemSet| {
        (gems.iter().count() < level.gems().len()).then(|| listed(gems.iter().map(name), "or"))
    };
    let only_if = |applies: bool, words: String| if applies { words } else { String::new() };

    let source = unless_all(effect.sources).unwrap_or("a gem".into())
        + &only_if(
            effect.min_height > 1,
            format!(" that is {} or more cells tall", effect.min_height),
        );
    let each = only_if(effect.each, ", for each such gem".into());
    let when = match effect.on {
        Moment::Win => {
            let group = only_if(
                effect.min_cells > 1,
                format!(" in a group of {} or more cells", effect.min_cells),
            );
            format!("when {source} wins{group}{each}")
        }
        Moment::Land => format!("when {source} lands{each}"),
        Moment::Settle => {
            let meter = only_if(
                effect.meter > 0,
                format!(" and {} have won", counted(effect.meter, "gem")),
            );
            format!("the first time that nothing more wins{meter}")
        }
    };
    let chance = only_if(
        effect.chance.values() != [1],
        format!(
            " with a chance of {},",
            percent(effect.chance.weights().chance(effect.chance.values().len() - 1))
        ),
    );

    let has_no_role = |gem| level.kind(level.base_of(gem)).role().is_none();
    let are_plain = level.gems().all(|(gem, _)| effect.targets.contains(gem) == has_no_role(gem));
    let targets = match unless_all(effect.targets) {
        None => "gem".into(),
        Some(_) if are_plain => "gem without a role".into(),
        Some(names) => names,
    };
    let columns = only_if(
        effect.columns.len() < level.columns(),
        format!(", in {},", columns_in_words(&effect.columns)),
    );
    let in_area = |place: &str| format!("every {targets} {place}{columns}");
    let candidates = match effect.area {
        Area::Cell => {
            format!("it{}{columns}", only_if(targets != "gem", format!(", if it is a {targets},")))
                .replace(",,", ",")
        }
        Area::Group => in_area("in that group"),
        Area::Row => in_area("in its row"),
        Area::Column => in_area("in its column"),
        Area::Around => in_area("in the 3×3 cells around it"),
        Area::Board => in_area("on the board"),
    };
    let fate = match &effect.becomes {
        None => "clears without pay".into(),
        Some(gems) => format!(
            "becomes {}",
            choice_in_words(gems, |number| name(Gem::from_index(number as usize - 1)))
        ),
    };
    match &effect.count {
        None => format!("{when},{chance} {candidates} {fate}."),
        Some(count) => {
            let count = choice_in_words(count, |count| count.to_string());
            format!(
                "{when},{chance} it picks {count} at random from {}, and each {fate}.",
                candidates.trim_end_matches(',')
            )
        }
    }
}
