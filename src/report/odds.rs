//! The sampled odds of each prize and of the win cap.

use super::exact::by_size;
use super::format::one_in;
use super::game::listed_sizes;
use super::table::Table;
use crate::game::rules::{Level, Rules};
use crate::input::text::counted;
use crate::math::rare::{LevelOdds, Odds};

pub(crate) fn odds_in_words(odds: Odds) -> String {
    match (odds.frequency, odds.relative_margin()) {
        (Some(0.0), _) => "never".into(),
        (Some(frequency), Some(margin)) => {
            format!("{} ±{:.0}%", one_in_roughly(frequency), (100.0 * margin).ceil())
        }
        _ => "too rare".into(),
    }
}

/// Three figures, which is all that a sampled estimate has.
fn one_in_roughly(frequency: f64) -> String {
    let rounds = format!("{:.2e}", 1.0 / frequency).parse::<f64>().unwrap_or(f64::INFINITY);
    if (10.0..100.0).contains(&rounds) { format!("1 in {rounds:.1}") } else { one_in(1.0 / rounds) }
}

pub(crate) fn odds_table(level: &Level, odds: &LevelOdds) -> Table {
    by_size("group size", level, |gem, size, _| {
        let cell = odds.prizes.iter().find(|cell| (cell.gem, cell.size) == (gem, size));
        let larger = |is_larger| {
            if is_larger && listed_sizes(level).any(|(other, _)| other > size) {
                format!("({size}+) ")
            } else {
                String::new()
            }
        };
        cell.map(|cell| larger(cell.and_larger) + &odds_in_words(cell.odds)).unwrap_or_default()
    })
}

pub(crate) fn cap_in_words(rules: &Rules, odds: &LevelOdds) -> String {
    match odds.reaching_max_win.frequency {
        Some(_) => format!(
            "A round reaches the cap of {}: {}.",
            rules.max_pay(),
            odds_in_words(odds.reaching_max_win)
        ),
        None => format!(
            "The cap of {} is too rare to estimate, even in {} tilted toward big wins.",
            rules.max_pay(),
            counted(odds.rounds, "round")
        ),
    }
}
