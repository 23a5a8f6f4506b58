//! A sweep's results as a table and as CSV.

use std::io::{self, Write};

use super::format::{one_in, percent};
use super::simulation::declared_in_words;
use super::table::Table;
use crate::game::rules::Level;
use crate::math::estimate::STAKE;
use crate::math::sweep::Swept;

/// A title, and the cell for a config. A column that no config has a cell for is left out.
type Column<'a, Cell> = (&'a str, &'a dyn Fn(&Swept) -> Option<Cell>);

fn filled<'a, Cell>(columns: &[Column<'a, Cell>], swept: &[Swept]) -> Vec<Column<'a, Cell>> {
    let is_filled =
        |(_, cell): &Column<'_, Cell>| swept.iter().any(|result| cell(result).is_some());
    columns.iter().copied().filter(is_filled).collect()
}

pub(crate) fn sweep_table(level: &Level, swept: &[Swept]) -> Table {
    let difference =
        |result: &Swept| (!std::ptr::eq(result, &swept[0])).then(|| result.difference.in_points());
    let has_costs = swept.iter().any(|result| result.figures.cost.0 as f64 != STAKE);
    let columns: [Column<'_, String>; _] = [
        ("cost", &|it| has_costs.then(|| it.figures.cost.to_string())),
        ("RTP", &|it| Some(declared_in_words(&it.figures.declared))),
        ("against the first", &difference),
        ("hit rate", &|it| Some(percent(it.figures.hit_rate))),
        ("SD", &|it| Some(format!("{:.2}", it.figures.sd))),
        ("RTP with bonus", &|it| it.rtp_with_bonus.map(percent)),
        ("scatter RTP", &|it| {
            (it.figures.scatter_rtp > 0.0).then(|| percent(it.figures.scatter_rtp))
        }),
        ("feature RTP", &|it| Some(percent(it.figures.feature.as_ref()?.rtp))),
        ("trigger", &|it| Some(one_in(it.figures.feature.as_ref()?.trigger_probability))),
        ("spins", &|it| Some(format!("{:.1}", it.figures.feature.as_ref()?.spins_per_trigger?))),
    ];
    let columns = filled(&columns, swept);
    // A sweep of pays or caps would repeat the same chances in every row.
    let chances_differ = swept.windows(2).any(|pair| pair[0].chances != pair[1].chances);
    let gems = level.gems().map(|(_, kind)| kind.name()).filter(|_| chances_differ);
    let mut table = Table::new("config", gems.chain(columns.iter().map(|&(title, _)| title)));
    for result in swept {
        let chances = result.chances.iter().copied().map(percent).filter(|_| chances_differ);
        let figures = columns.iter().map(|(_, cell)| cell(result).unwrap_or_default());
        table.row(&result.label, chances.chain(figures));
    }
    table
}

pub(crate) fn write_sweep_csv(
    mut out: impl Write,
    level: &Level,
    swept: &[Swept],
) -> io::Result<()> {
    /// A spreadsheet would run a cell that starts like a formula.
    fn as_text(text: &str) -> String {
        let apostrophe = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        format!("{apostrophe}{text}")
    }
    let number = |number: f64| Some(number.to_string());
    let columns: [Column<'_, String>; _] = [
        ("rtp", &|it| number(it.figures.rtp)),
        ("rtp_low", &|it| number(it.figures.rtp_ci95[0])),
        ("rtp_high", &|it| number(it.figures.rtp_ci95[1])),
        ("rtp_difference", &|it| number(it.difference.rtp_difference)),
        ("rtp_difference_low", &|it| number(it.difference.rtp_difference_ci95[0])),
        ("rtp_difference_high", &|it| number(it.difference.rtp_difference_ci95[1])),
        ("hit_rate", &|it| number(it.figures.hit_rate)),
        ("sd", &|it| number(it.figures.sd)),
        ("rtp_with_bonus", &|it| number(it.rtp_with_bonus.unwrap_or(it.figures.declared.rtp))),
        ("rounds", &|it| Some(it.figures.rounds.to_string())),
        ("rules_hash", &|it| Some(it.figures.rules_hash.to_string())),
        ("declared_rtp", &|it| number(it.figures.declared.rtp)),
        ("declared_rtp_low", &|it| number(it.figures.declared.ci95[0])),
        ("declared_rtp_high", &|it| number(it.figures.declared.ci95[1])),
        ("cost", &|it| number(it.figures.cost.0 as f64 / STAKE)),
        ("paid_spin_rtp", &|it| number(it.figures.paid_spin_rtp)),
        ("scatter_rtp", &|it| number(it.figures.scatter_rtp)),
        ("feature_rtp", &|it| number(it.figures.feature.as_ref()?.rtp)),
        ("trigger_probability", &|it| number(it.figures.feature.as_ref()?.trigger_probability)),
        ("spins_per_trigger", &|it| number(it.figures.feature.as_ref()?.spins_per_trigger?)),
    ];
    let columns = filled(&columns, swept);
    // Without the byte order mark, Excel reads names in the system's code page.
    out.write_all("\u{feff}".as_bytes())?;
    let mut csv = csv::Writer::from_writer(out);
    let names = level.gems().map(|(_, kind)| as_text(kind.name()));
    let titles = columns.iter().map(|&(title, _)| title.into());
    csv.write_record(["label".into()].into_iter().chain(names).chain(titles))?;
    for result in swept {
        let chances = result.chances.iter().map(f64::to_string);
        let figures = columns.iter().map(|(_, cell)| cell(result).unwrap_or_default());
        csv.write_record([as_text(&result.label)].into_iter().chain(chances).chain(figures))?;
    }
    csv.flush()
}
