//! What a tuning changed, and the figures before and after.

use super::format::{one_in, percent};
use super::game::gem_label;
use super::odds::one_in_roughly;
use super::simulation::percent_between;
use super::table::Table;
use crate::authoring::edit::Section;
use crate::game::rules::{Level, Pay, Rules};
use crate::input::text::thousands;
use crate::math::chances::opening_chance;
use crate::math::tune::scope::Method;
use crate::math::tune::{ChangedStop, Measured, Tuned};

pub(crate) fn tuning_table(before: &Rules, tuned: &Tuned) -> Table {
    let first = &before.levels()[usize::from(tuned.level.unwrap_or(1)) - 1];
    let title =
        tuned.level.map_or("The journey".into(), |_| level_label(first).replacen('l', "L", 1));
    let mut table = Table::new(title, ["before", "after"]);
    for &section in &tuned.changed.1 {
        let levels = [before, &tuned.rules].map(|rules| rules.section(section));
        let prefix = match section {
            Section::Level(_) if tuned.level.is_some() => String::new(),
            Section::Level(_) => format!("level {}: ", levels[0].number()),
            Section::Feature(_) => format!("{}: ", levels[0].name().unwrap_or_default()),
        };
        match tuned.changed.0 {
            Method::Weights => chance_rows(&mut table, &prefix, levels),
            // A feature's pays are seldom other than its level's, whose rows say it all.
            Method::Pays { .. }
                if matches!(section, Section::Feature(_)) && has_pays_of(levels[0], first) => {}
            Method::Pays { .. } => pay_rows(&mut table, &prefix, levels),
            Method::Strips => {}
        }
    }
    for stop in &tuned.changed_stops {
        table.row(stop_label(stop, tuned.level.is_none()), [&stop.from, &stop.to]);
    }

    let mut row = |label: &str, figure: &dyn Fn(&Measured) -> String| {
        table.row(label, [&tuned.before, &tuned.after].map(figure))
    };
    row("RTP, with 95% interval", &|run| percent_between(run.rtp, run.rtp_ci95));
    if before.bonus().is_some() {
        row("  of which the bonus", &|run| percent(run.bonus_rtp));
    }
    row("hit rate", &|run| percent(run.hit_rate));
    let has_costs = before.levels().iter().any(|level| level.cost() != Pay::STAKE);
    let unit = if has_costs { "costs" } else { "stakes" };
    row(&format!("SD, in {unit}"), &|run| format!("{:.2}", run.sd));
    if before.feature_of(first).is_some() {
        row("feature triggers", &|run| one_in(run.trigger_rate));
    }
    if tuned.after.cap_rate.is_some() {
        row("reaches the cap", &|run| {
            run.cap_rate.filter(|&rate| rate > 0.0).map_or("not seen".into(), one_in_roughly)
        });
    }
    for (index, band) in tuned.after.shares.iter().enumerate() {
        row(&format!("share of {band}"), &|run| percent(run.shares[index].share));
    }
    row("rounds", &|run| thousands(run.rounds));
    row("client seed", &|run| run.client_seed.clone());
    table
}

fn has_pays_of(level: &Level, other: &Level) -> bool {
    let mut paying = level.gems().filter(|(_, kind)| !kind.pays().is_empty());
    paying.all(|(_, kind)| {
        other.gems().any(|(_, it)| (it.name(), it.pays()) == (kind.name(), kind.pays()))
    })
}

/// A row for each gem, and for each option of any other table that changed.
fn chance_rows(table: &mut Table, prefix: &str, levels: [&Level; 2]) {
    let shown = |chance: f64| match 100.0 * chance {
        rare @ 1e-9..0.01 => format!("{rare:.4}%"),
        chance => format!("{chance:.3}%"),
    };
    for (gem, _) in levels[0].gems() {
        table.row(
            format!("{prefix}{}", gem_label(levels[0], gem)),
            levels.map(|level| shown(opening_chance(level, gem))),
        );
    }
    for ((which, old), (_, new)) in
        levels[0].weight_tables().zip(levels[1].weight_tables()).filter(|(old, new)| old != new)
    {
        for option in 0..old.each().len() {
            let label = format!(
                "{prefix}{}.{}",
                levels[0].table_label(which),
                levels[0].option_label(which, option)
            );
            table.row(label, [old, new].map(|weights| shown(weights.chance(option))));
        }
    }
}

/// A row for each pay that changed. Sizes that pay the same before and after share one.
fn pay_rows(table: &mut Table, prefix: &str, levels: [&Level; 2]) {
    for (gem, kind) in levels[0].gems() {
        let first = kind.least_size();
        let sizes: Vec<_> = (first..first + kind.pays().len()).collect();
        let pays = |size: usize| levels.map(|level| level.listed_pay(gem, size));
        for run in sizes.chunk_by(|&a, &b| pays(a) == pays(b)) {
            let ([old, new], last) = (pays(run[0]), run[run.len() - 1]);
            let more = if run.len() > 1 { format!(" to {last}") } else { String::new() };
            if old != new {
                let name = gem_label(levels[0], gem);
                table.row(format!("{prefix}{name}, size {}{more}", run[0]), [old, new]);
            }
        }
    }
}

fn stop_label(stop: &ChangedStop, names_level: bool) -> String {
    let parts = [
        stop.feature.clone(),
        stop.level.filter(|_| names_level).map(|level| format!("level {level}")),
        (stop.set > 1).then(|| format!("set {}", stop.set)),
        Some(format!("{}reel {}", if stop.refill { "refill " } else { "" }, stop.reel)),
        Some(format!("stop {}", stop.stop)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Such as `level 2` or `level 2 (ante)`.
pub(crate) fn level_label(level: &Level) -> String {
    let name = level.name().map(|name| format!(" ({name})"));
    format!("level {}{}", level.number(), name.unwrap_or_default())
}

/// A warning for each level that was not tuned, and changed all the same.
pub(crate) fn side_effects(old: &Rules, new: &Rules, tuned: &[Tuned]) -> Vec<String> {
    let untuned = (old.levels().iter()).filter(|level| {
        tuned.iter().all(|it| it.level.is_some_and(|number| number != level.number()))
    });
    let changed =
        untuned.filter(|level| old.sections_of(level).any(|at| old.section(at) != new.section(at)));
    let warning = |level: &Level| {
        format!(
            "{} shares the pays or the feature that changed, so its RTP has moved too; tune it next, with --level {} and without --pays",
            level_label(level),
            level.number()
        )
    };
    changed.map(warning).collect()
}
