//! Tables of exact odds.

use std::io::{self, Write};

use super::format::{BOLD, one_in, styled};
use super::game::listed_sizes;
use super::table::Table;
use crate::game::board::Gem;
use crate::game::rules::{Level, Pay, Rules};
use crate::input::text::thousands;
use crate::math::exact::{ExactOdds, ExpectedGroups, FirstDrop, SpinOdds, StripOdds};
use crate::math::tally::BUCKET_FLOORS;

/// A table with a row for each size of the pay table, and a column for each paying gem.
pub(super) fn by_size(
    title: &str,
    level: &Level,
    cell: impl Fn(Gem, usize, bool) -> String,
) -> Table {
    let mut table = Table::new(title, level.paying_gems().map(|(_, kind)| kind.name()));
    for (size, label) in listed_sizes(level) {
        table.row(
            &label,
            level.paying_gems().map(|(gem, kind)| {
                if size < kind.least_size() {
                    String::new()
                } else {
                    cell(gem, size, label.ends_with('+'))
                }
            }),
        );
    }
    table
}

pub(crate) fn exact_table(level: &Level, drop: &FirstDrop) -> Table {
    groups_table("group size", level, &drop.groups)
}

fn groups_table(title: &str, level: &Level, groups: &[ExpectedGroups]) -> Table {
    by_size(title, level, |gem, size, and_larger| {
        one_in(ExpectedGroups::in_cell(groups, gem, size, and_larger))
    })
}

fn exactly(fraction: Option<f64>) -> String {
    fraction.map_or("unknown".into(), |fraction| format!("{:.6}%", 100.0 * fraction))
}

pub(crate) fn write_exact(
    out: &mut impl Write,
    rules: &Rules,
    level: &Level,
    odds: &ExactOdds,
) -> io::Result<()> {
    let name = level.name().map(|name| format!(" ({name})")).unwrap_or_default();
    let title = styled(BOLD, format!("{}, level {}{name}", rules.name(), level.number()));
    let (summary, notes, tables) = match odds {
        ExactOdds::FirstDrop(drop) => {
            let (rtp, hits) = (exactly(drop.rtp), exactly(drop.hit_probability));
            let whole =
                drop.whole_rtp.map(|rtp| format!("whole rounds: RTP {}; ", exactly(Some(rtp))));
            let summary = format!(
                "{}first drop: RTP {rtp}, hit probability {hits}",
                whole.unwrap_or_default()
            );
            (summary, &drop.notes, vec![exact_table(level, drop)])
        }
        ExactOdds::Strips(odds) => {
            let summary = match odds.whole_rtp {
                Some(rtp) => format!("whole rounds: RTP {}", exactly(Some(rtp))),
                None => format!("paid spin: RTP {}", exactly(Some(odds.paid_spin.rtp))),
            };
            (summary, &odds.notes, strip_tables(rules, level, odds))
        }
    };
    writeln!(out, "{title}, {summary}")?;
    notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))?;
    tables.iter().try_for_each(|table| writeln!(out, "{table}"))
}

fn strip_tables(rules: &Rules, level: &Level, odds: &StripOdds) -> Vec<Table> {
    let feature = rules.feature_of(level);
    let mut spins = vec![("paid spin", level, &odds.paid_spin)];
    spins.extend(
        feature.zip(odds.free_spin.as_ref()).map(|(level, odds)| ("free spin", level, odds)),
    );
    // Without a feature, a round is its paid spin.
    let has_round_column = feature.is_some() && odds.whole_rtp.is_some();

    let names = spins.iter().map(|&(name, ..)| name);
    let mut figures = Table::new("", names.chain(has_round_column.then_some("round")));
    let mut row = |label, of_spin: &dyn Fn(&SpinOdds) -> String, of_round: String| {
        let cells = spins.iter().map(|(.., odds)| of_spin(odds));
        figures.row(label, cells.chain(has_round_column.then_some(of_round)));
    };
    let sd = |sd: Option<f64>| sd.map_or("unknown".into(), |sd| format!("{sd:.6}"));
    row("combinations of stops", &|spin| thousands(spin.stops), String::new());
    row("RTP", &|spin| exactly(Some(spin.rtp)), exactly(odds.whole_rtp));
    row("hit rate", &|spin| exactly(Some(spin.hit_rate)), exactly(odds.whole_hit_rate));
    row("SD, in costs", &|spin| sd(Some(spin.sd)), sd(odds.whole_sd));
    if feature.is_some() {
        row("wins free spins", &|spin| chance(spin.trigger_probability), String::new());
    }
    row("biggest win, in stakes", &|spin| spin.max_pay.to_string(), String::new());
    let top_chance =
        |spin: &SpinOdds| chance(spin.prizes.last().map_or(0.0, |prize| prize.probability));
    row("  its odds", &top_chance, String::new());

    let mut tables = vec![figures];
    for (name, spin_level, odds) in spins {
        tables.push(prizes_table(name, odds, level.cost()));
        tables.push(groups_table(&format!("groups of a {name}"), spin_level, &odds.groups));
    }
    tables
}

fn chance(probability: f64) -> String {
    if probability > 1.0 - 1e-12 { "always".into() } else { one_in(probability) }
}

/// The prizes in the ranges of a simulation's report. The JSON has each one.
fn prizes_table(spin: &str, odds: &SpinOdds, cost: Pay) -> Table {
    let mut table = Table::new(format!("pay of a {spin}"), ["stops", "odds", "RTP"]);
    let bucket = |pay: Pay| BUCKET_FLOORS.partition_point(|&floor| floor <= pay.0);
    for prizes in odds.prizes.chunk_by(|a, b| bucket(a.pay) == bucket(b.pay)) {
        let (least, most) = (prizes[0].pay, prizes[prizes.len() - 1].pay);
        let count: Option<u64> = prizes.iter().map(|prize| prize.count).sum();
        let mean_pay: f64 = prizes.iter().map(|prize| prize.probability * prize.pay.0 as f64).sum();
        table.row(
            if least == most { least.to_string() } else { format!("{least} to {most}") },
            [
                count.map_or("-".into(), thousands),
                chance(prizes.iter().map(|prize| prize.probability).sum()),
                exactly(Some(mean_pay / cost.0 as f64)),
            ],
        );
    }
    table
}
