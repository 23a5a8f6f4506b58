//! Warnings about effects that can never fire, and about groups that effects never let clear.

use crate::game::board::{Gem, GemSet};
use crate::game::rules::{Area, Effect, Kept, Level, Matching, Moment, Role, Rules};

pub(super) fn warnings(rules: &Rules, level: &Level) -> Vec<String> {
    let effects = level.effects().iter().zip(1..);
    let idle = effects.filter_map(|(effect, number): (_, usize)| {
        Some(format!("effect {number} can never fire: {}", why_idle(rules, level, effect)?))
    });
    let endless = level.gems().map(|(gem, _)| gem).filter(|&gem| never_clears(level, gem)).map(|gem| {
        format!(
            "a group of \"{}\" can cascade for ever, since win effects give its gems back and only a cap ends the spin; \
             end the chain with a gem that clears",
            level.kind(gem).name()
        )
    });
    idle.chain(endless).collect()
}

/// The cause and the remedy.
fn why_idle(rules: &Rules, level: &Level, effect: &Effect) -> Option<&'static str> {
    let in_play = level.gems_in_play();
    let present = |gems: GemSet| gems.iter().filter(move |&gem| in_play.contains(gem));
    let can_win = |gem| {
        let base = level.kind(level.base_of(gem));
        base.is_paying() || base.clears() || base.role() == Some(Role::Wild)
    };
    let tallest = level.tall_columns().iter().map(|&column| level.greatest_height(column)).max();
    let spins = if level.keeps(Kept::Meter) { rules.max_spins() } else { 1 };
    let cells = level.grid().cell_count();
    let causes = [
        (
            present(effect.sources).next().is_none(),
            "none of its `sources` ever appears; give one a weight or a stop",
        ),
        (
            effect.on == Moment::Win && !present(effect.sources).any(can_win),
            "none of its `sources` is ever in a group; fire it on \"land\", or name other gems",
        ),
        (
            present(effect.targets).next().is_none(),
            "none of its `targets` ever appears; name other gems",
        ),
        (
            effect.area == Area::Cell
                && !present(effect.sources).any(|gem| effect.targets.contains(gem)),
            "its area is the source's own cell, and no source is a target; give it a wider `area`",
        ),
        (
            effect.min_height > tallest.unwrap_or(1),
            "no gem is as tall as its `min_height`; lower that, or add `tall_columns`",
        ),
        (effect.min_cells > cells, "no group has as many cells as its `min_cells`; lower that"),
        (
            effect.count.as_ref().is_some_and(|count| count.largest() == 0),
            "its `count` is always 0; raise it",
        ),
        (
            effect.meter as usize > cells * (spins * rules.max_steps() - 1),
            "so many gems cannot win before a cap; lower its `meter`",
        ),
    ];
    causes.into_iter().find_map(|(applies, cause)| applies.then_some(cause))
}

/// Whether a group of this gem, or of some of its variants, is sure to win again unmoved.
fn never_clears(level: &Level, base: Gem) -> bool {
    let kind = level.kind(base);
    let wins_alone = kind.is_paying()
        || kind.clears()
        || (kind.role() == Some(Role::Wild) && level.matching() == Matching::Paylines);
    let in_play = level.gems_in_play();
    let mut forms: GemSet = level.forms_of(base).filter(|&gem| in_play.contains(gem)).collect();
    loop {
        let lasting: GemSet = forms.iter().filter(|&gem| stays_among(level, gem, forms)).collect();
        if lasting == forms {
            return wins_alone && forms.iter().next().is_some();
        }
        forms = lasting;
    }
}

/// Whether the last word on a winning `gem` is certain to be one of `forms`.
fn stays_among(level: &Level, gem: Gem, forms: GemSet) -> bool {
    let may_touch = |effect: &&Effect| {
        effect.targets.contains(gem) && (effect.area != Area::Cell || effect.sources.contains(gem))
    };
    let last = level.effects_on(Moment::Win).map(|(_, effect)| effect).filter(may_touch).last();
    last.is_some_and(|effect| {
        let is_certain = effect.chance.values() == [1] && effect.count.is_none();
        let takes_any = effect.min_cells <= 1
            && effect.min_height == 1
            && effect.columns.len() == level.columns();
        is_certain
            && takes_any
            && effect.sources.contains(gem)
            && effect.becomes.is_some()
            && effect.gems_made().all(|made| forms.contains(made))
    })
}
