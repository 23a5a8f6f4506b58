//! The sampled odds of each prize, of the win cap and of the feature.

use super::exact::by_size;
use super::format::one_in;
use super::game::listed_sizes;
use super::table::Table;
use crate::game::rules::{Level, Rules};
use crate::math::rare::{LevelOdds, Odds};

/// The share of rounds in which something happens, with the relative margin of that.
pub(crate) fn odds_in_words(odds: Odds) -> String {
    match (odds.probability, odds.probability_margin(), odds.probability_at_most) {
        (Some(0.0), ..) => "never".into(),
        (Some(probability), Some(margin), _) => {
            format!("{} {}", one_in_roughly(probability), margin_in_words(margin))
        }
        (.., Some(most)) => format!("at most {}", one_in_roughly(most)),
        _ if odds.frequency.is_some() => "needs a longer run".into(),
        _ => "too rare".into(),
    }
}

fn margin_in_words(relative_margin: f64) -> String {
    format!("±{:.0}%", (100.0 * relative_margin).ceil())
}

/// Three figures, which is all that a sampled estimate has.
fn one_in_roughly(probability: f64) -> String {
    let rounds = format!("{:.2e}", 1.0 / probability).parse::<f64>().unwrap_or(f64::INFINITY);
    if (10.0..100.0).contains(&rounds) { format!("1 in {rounds:.1}") } else { one_in(1.0 / rounds) }
}

fn prize_table(
    title: &str,
    level: &Level,
    odds: &LevelOdds,
    in_words: impl Fn(Odds) -> String,
) -> Table {
    by_size(title, level, |gem, size, _| {
        let Some(prize) = odds.prizes.iter().find(|prize| (prize.gem, prize.size) == (gem, size))
        else {
            return String::new();
        };
        // One gem's pays may end before another's, so its last prize covers the rows below it too.
        let covers_later_rows =
            prize.and_larger && listed_sizes(level).any(|(other, _)| other > size);
        let sizes = if covers_later_rows { format!("({size}+) ") } else { String::new() };
        sizes + &in_words(prize.odds)
    })
}

/// How many rounds have each prize at least once.
pub(crate) fn odds_table(level: &Level, odds: &LevelOdds) -> Table {
    prize_table("group size", level, odds, odds_in_words)
}

/// How many groups of each prize a round has on average. Rows in which that is the same as the share
/// of rounds, to within 1%, are left out.
pub(crate) fn frequency_table(level: &Level, odds: &LevelOdds) -> Table {
    let mut table = prize_table("group size", level, odds, |odds| {
        let known = odds.frequency.zip(odds.relative_margin()).filter(|&(mean, _)| mean > 0.0);
        known.map_or(String::new(), |(mean, margin)| {
            let places = (2.0 - mean.log10().floor()).clamp(0.0, 20.0) as usize;
            format!("{mean:.places$} {}", margin_in_words(margin))
        })
    });
    let mut differs = listed_sizes(level).map(|(size, _)| {
        let mut row = odds.prizes.iter().filter(|prize| prize.size == size).map(|prize| prize.odds);
        row.any(|odds| {
            odds.frequency.zip(odds.probability).is_some_and(|(mean, share)| mean > 1.01 * share)
        })
    });
    table.rows.retain(|_| differs.next().unwrap_or(false));
    table
}

pub(crate) fn cap_in_words(rules: &Rules, odds: &LevelOdds) -> String {
    let (cap, odds) = (rules.max_pay(), odds.reaching_max_win);
    match (odds.probability, odds.probability_at_most) {
        (Some(_), _) => format!("A round reaches the cap of {cap}: {}.", odds_in_words(odds)),
        (None, Some(_)) => format!(
            "Too few rounds reached the cap of {cap} to estimate its odds. With 95% confidence, they are {}.",
            odds_in_words(odds)
        ),
        (None, None) => format!("Too few rounds reached the cap of {cap} to estimate its odds."),
    }
}
