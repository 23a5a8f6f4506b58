//! Tables of sweeps and of tuning.

use std::io::{self, Write};

use super::format::{percent, percent_within};
use super::game::gem_label;
use super::table::Table;
use crate::game::rules::{Level, Rules};
use crate::input::text::thousands;
use crate::math::chances::opening_chance;
use crate::math::estimate::tolerance;
use crate::math::level::LevelFigures;
use crate::math::sweep::Swept;
use crate::math::tune::{Measured, Tuned};

pub(crate) fn sweep_table(level: &Level, swept: &[Swept]) -> Table {
    let with_bonus =
        swept.iter().any(|result| result.rtp_with_bonus.is_some()).then_some("RTP with bonus");
    let figures = ["RTP", "against the first", "hit rate", "SD"].into_iter().chain(with_bonus);
    let mut table = Table::new("config", level.gems().map(|(_, kind)| kind.name()).chain(figures));
    for (
        index,
        Swept { label, chances, rtp_with_bonus, rtp_difference, rtp_difference_ci95, figures },
    ) in swept.iter().enumerate()
    {
        let margin = rtp_difference_ci95[1] - rtp_difference;
        let difference = if index == 0 {
            String::new()
        } else {
            format!("{:+.2} ±{:.2}", 100.0 * rtp_difference, 100.0 * margin)
        };
        let figures = [
            percent_within(figures.rtp, figures.margin()),
            difference,
            percent(figures.hit_rate),
            format!("{:.2}", figures.sd),
        ];
        table.row(
            label,
            chances.iter().copied().map(percent).chain(figures).chain(rtp_with_bonus.map(percent)),
        );
    }
    table
}

pub(crate) fn write_sweep_csv(out: impl Write, level: &Level, swept: &[Swept]) -> io::Result<()> {
    /// A spreadsheet would run a cell that starts like a formula.
    fn as_text(text: &str) -> String {
        let apostrophe = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        format!("{apostrophe}{text}")
    }
    let mut out = out;
    // Without the byte order mark, Excel reads names in the system's code page.
    out.write_all("\u{feff}".as_bytes())?;
    let mut csv = csv::Writer::from_writer(out);
    let figures = "rtp,rtp_low,rtp_high,rtp_difference,rtp_difference_low,rtp_difference_high,hit_rate,sd,rtp_with_bonus,rounds,rules_hash";
    let names = level.gems().map(|(_, kind)| as_text(kind.name()));
    csv.write_record(
        ["label".into()].into_iter().chain(names).chain(figures.split(',').map(String::from)),
    )?;
    for Swept { label, chances, rtp_with_bonus, rtp_difference, rtp_difference_ci95, figures } in
        swept
    {
        let numbers = [
            chances,
            &[figures.rtp][..],
            &figures.rtp_ci95,
            &[*rtp_difference],
            rtp_difference_ci95,
            &[figures.hit_rate, figures.sd, rtp_with_bonus.unwrap_or(figures.rtp)],
        ]
        .concat();
        let last = [figures.rounds.to_string(), figures.rules_hash.to_string()];
        csv.write_record(
            [as_text(label)].into_iter().chain(numbers.iter().map(f64::to_string)).chain(last),
        )?;
    }
    csv.flush()
}

pub(crate) fn tuning_table(before: &Rules, tuned: &Tuned) -> Table {
    let title = tuned.level.map_or("The journey".into(), |level| format!("Level {level}"));
    let mut table = Table::new(title, ["before", "after"]);
    for (number, _) in &tuned.factors {
        let levels = [before, &tuned.rules].map(|rules| &rules.levels()[usize::from(*number) - 1]);
        let prefix =
            if tuned.level.is_none() { format!("level {number}: ") } else { String::new() };
        for (gem, _) in levels[0].gems() {
            table.row(
                format!("{prefix}{}", gem_label(levels[0], gem)),
                levels.map(|level| format!("{:.3}%", 100.0 * opening_chance(level, gem))),
            );
        }
    }
    let mut row = |label: &str, figure: &dyn Fn(&Measured) -> String| {
        table.row(label, [&tuned.before, &tuned.after].map(figure))
    };
    row("RTP, with 95% interval", &|run| percent_within(run.rtp, run.rtp_ci95[1] - run.rtp));
    if before.bonus().is_some() {
        row("  of which the bonus", &|run| percent(run.bonus_rtp));
    }
    row("hit rate", &|run| percent(run.hit_rate));
    row("SD, in stakes", &|run| format!("{:.2}", run.sd));
    row("rounds", &|run| thousands(run.rounds));
    row("client seed", &|run| run.client_seed.clone());
    table
}

pub(crate) const TOLERANCE_NOTE: &str =
    "The ranges also allow for the error of this run's own RTP.";

/// After some usual numbers of rounds: the tolerance of a live return, and the range that it should be in.
pub(crate) fn tolerances(figures: &LevelFigures) -> impl Iterator<Item = (u64, [f64; 3])> {
    [10_000, 100_000, 500_000, 1_000_000, 10_000_000, 100_000_000].into_iter().map(|rounds| {
        let tolerance = tolerance(figures.sd, rounds);
        let reach = tolerance.hypot(figures.margin());
        (rounds, [tolerance, (figures.rtp - reach).max(0.0), figures.rtp + reach])
    })
}
