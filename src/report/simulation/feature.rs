//! The tables of a game with scatters, free spins or effects. They are empty for any other.

use super::columns::{Column, Section};
use super::details::{buckets, quantiles};
use crate::input::limits::MAX_EFFECTS;
use crate::math::level::{FeatureFigures, Firings};
use crate::report::format::{one_in, percent, percent_within};
use crate::report::table::Table;

/// The plain mean, split by where it was won.
pub(super) fn rtp_by_source(columns: &[Column<'_>]) -> Table {
    let mut section = Section::new("RTP of these rounds", columns);
    if columns
        .iter()
        .any(|column| column.figures.feature.is_some() || column.figures.scatter_rtp > 0.0)
    {
        section.row("paid spin", |level| percent(level.paid_spin_rtp));
        section.row("scatter", |level| percent(level.scatter_rtp));
        section.row_where("feature", |column| Some(percent(column.figures.feature.as_ref()?.rtp)));
        section.row("together", |level| percent(level.rtp));
    }
    section.table
}

/// How often each effect picks cells.
pub(super) fn firings(columns: &[Column<'_>]) -> Table {
    let mut section = Section::new("Effects fire", columns);
    let in_words = |firings: &Firings| match firings.per_spin {
        0.0 => "not seen".into(),
        rare @ ..0.1 => format!("{} spins", one_in(rare)),
        often => format!("{often:.3} a spin"),
    };
    for index in 0..MAX_EFFECTS {
        let label = format!("effect {}", index + 1);
        section.row_where(&label, |column| column.figures.effects.get(index).map(in_words));
        row(&mut section, &format!("{label}, in free spins"), |feature| {
            feature.effects.get(index).map(in_words)
        });
    }
    section.table
}

fn row(section: &mut Section<'_>, label: &str, figure: impl Fn(&FeatureFigures) -> Option<String>) {
    section.row_where(label, |column| figure(column.figures.feature.as_ref()?));
}

/// The rows that belong in the shortest summary.
pub(super) fn add_trigger_rows(section: &mut Section<'_>) {
    section.row_where("feature triggers", |column| {
        let feature = column.figures.feature.as_ref()?;
        Some(match feature.triggers {
            0 => "not seen".into(),
            _ => one_in(feature.trigger_probability),
        })
    });
    row(section, "spins per feature", |feature| Some(format!("{:.2}", feature.spins_per_trigger?)));
    row(section, "mean feature win", |feature| Some(format!("{:.2}×", feature.mean_win?)));
}

pub(super) fn tables(columns: &[Column<'_>]) -> Vec<Table> {
    let mut section = Section::new("Free spins", columns);
    row(&mut section, "feature", |feature| Some(feature.name.clone()));
    row(&mut section, "RTP, ±95%", |feature| {
        Some(percent_within(feature.rtp, feature.rtp_ci95[1] - feature.rtp))
    });
    row(&mut section, "trigger chance, 95% interval", |feature| {
        let [low, high] = feature.trigger_probability_ci95.map(|end| 100.0 * end);
        Some(format!("{low:.4} to {high:.4}%"))
    });
    let of_spins = |count: u64, feature: &FeatureFigures| {
        (feature.spins > 0).then(|| percent(count as f64 / feature.spins as f64))
    };
    row(&mut section, "spins that pay", |feature| of_spins(feature.hits, feature));
    row(&mut section, "spins that win more spins", |feature| of_spins(feature.retriggers, feature));
    row(&mut section, "biggest feature win", |feature| Some(feature.max_pay.to_string()));
    vec![
        section.table,
        quantiles("Feature win at quantile", columns, |level| {
            Some(&level.feature.as_ref()?.quantiles)
        }),
        buckets("Features by win", columns, |level| Some(&level.feature.as_ref()?.buckets)),
    ]
}
