//! How long a bankroll lasts, and how its sessions end.

use super::format::percent;
use super::table::Table;
use crate::input::text::{counted, thousands};
use crate::math::bankroll::RuinStats;

fn signed(amount: i128) -> String {
    format!("{}{}", if amount < 0 { '-' } else { '+' }, thousands(amount.unsigned_abs()))
}

pub(crate) fn ruin_in_words(stats: &RuinStats) -> String {
    let plan = stats.plan;
    format!(
        "{} each bring {} and stake {}{} for up to {}{}. {} go bust ({} to {}), and {} leave ahead. \
         On average they play {:.0} rounds, with a result of {} ±{}.",
        counted(plan.players, "player"),
        thousands(plan.bankroll),
        thousands(plan.stake),
        if stats.cost == plan.stake {
            String::new()
        } else {
            format!(" at a cost of {}", thousands(stats.cost))
        },
        counted(plan.rounds, "round"),
        plan.level.map(|level| format!(" on level {level}")).unwrap_or_default(),
        percent(stats.bust_probability),
        percent(stats.bust_probability_ci95[0]),
        percent(stats.bust_probability_ci95[1]),
        percent(stats.ahead_probability),
        stats.mean_rounds,
        signed(stats.mean_result.round() as i128),
        thousands((stats.mean_result_ci95[1] - stats.mean_result).round() as u64),
    )
}

pub(crate) fn ruin_table(stats: &RuinStats) -> Table {
    let mut table = Table::new("percentile", ["result", "rounds played"]);
    for ((percent, result), rounds) in
        stats.percentiles.iter().zip(stats.net_results).zip(stats.rounds_played)
    {
        table.row(format!("{percent}%"), [signed(result), thousands(rounds)]);
    }
    table
}
