//! The sampled odds of each prize, of the win cap and of the feature.

use super::exact::by_size;
use super::format::one_in;
use super::game::listed_sizes;
use super::table::Table;
use crate::game::rules::{Level, Rules};
use crate::input::limits::MAX_PAY_HUNDREDTHS;
use crate::input::text::thousands;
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
pub(super) fn one_in_roughly(probability: f64) -> String {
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
        match in_words(prize.odds) {
            words if covers_later_rows && !words.is_empty() => format!("({size}+) {words}"),
            words => words,
        }
    })
}

/// How many rounds have each prize at least once.
pub(crate) fn odds_table(level: &Level, odds: &LevelOdds) -> Table {
    prize_table("group size", level, odds, odds_in_words)
}

/// How many groups of each prize a round has on average, for the prizes that often repeat in a round.
pub(crate) fn frequency_table(level: &Level, odds: &LevelOdds) -> Table {
    const LEAST_REPEATS_A_ROUND: f64 = 0.001;
    let often_repeats = |odds: Odds| {
        odds.frequency.zip(odds.probability).is_some_and(|(mean, share)| {
            mean > 1.01 * share && mean - share > LEAST_REPEATS_A_ROUND
        })
    };
    let mut table = prize_table("group size", level, odds, |odds| {
        let known = odds.frequency.zip(odds.relative_margin()).filter(|_| often_repeats(odds));
        known.map_or(String::new(), |(mean, margin)| {
            let places = (2.0 - mean.log10().floor()).clamp(0.0, 20.0) as usize;
            format!("{mean:.places$} {}", margin_in_words(margin))
        })
    });
    let mut repeats = listed_sizes(level).map(|(size, _)| {
        odds.prizes.iter().any(|prize| prize.size == size && often_repeats(prize.odds))
    });
    table.rows.retain(|_| repeats.next().unwrap_or(false));
    table
}

/// It is empty for the default cap, unless rounds reach it.
pub(crate) fn cap_in_words(rules: &Rules, odds: &LevelOdds) -> String {
    let paid_spins = odds.paid_spins_below_max_win.map(|spins| {
        format!(
            " That is through free spins; none of {} paid spins reached it alone.",
            thousands(spins)
        )
    });
    let (cap, odds) = (rules.max_pay(), odds.reaching_max_win);
    match (odds.probability, odds.probability_at_most) {
        (Some(_), _) => format!(
            "A round reaches the cap of {cap}: {}.{}",
            odds_in_words(odds),
            paid_spins.unwrap_or_default()
        ),
        (None, _) if cap.0 == MAX_PAY_HUNDREDTHS => String::new(),
        (None, Some(_)) => format!(
            "Too few rounds reached the cap of {cap} to estimate its odds. With 95% confidence, they are {}.",
            odds_in_words(odds)
        ),
        (None, None) => format!("Too few rounds reached the cap of {cap} to estimate its odds."),
    }
}
