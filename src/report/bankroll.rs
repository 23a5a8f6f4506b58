//! How long a bankroll lasts, and how its sessions end.

use super::format::percent;
use super::table::Table;
use crate::input::text::{counted, thousands};
use crate::math::bankroll::Outlook;

fn signed(amount: i128) -> String {
    format!("{}{}", if amount < 0 { '-' } else { '+' }, thousands(amount.unsigned_abs()))
}

pub(crate) fn outlook_in_words(outlook: &Outlook) -> String {
    let visit = outlook.visit;
    format!(
        "{} each bring {} and stake {} for up to {}{}. {} go bust ({} to {}), and {} leave ahead. \
         On average they play {:.0} rounds, with a result of {} ±{}.",
        counted(visit.players, "player"),
        thousands(visit.bankroll),
        thousands(visit.stake),
        counted(visit.rounds, "round"),
        visit.level.map(|level| format!(" on level {level}")).unwrap_or_default(),
        percent(outlook.bust_probability),
        percent(outlook.bust_probability_ci95[0]),
        percent(outlook.bust_probability_ci95[1]),
        percent(outlook.ahead_probability),
        outlook.mean_rounds,
        signed(outlook.mean_result.round() as i128),
        thousands((outlook.mean_result_ci95[1] - outlook.mean_result).round() as u64),
    )
}

pub(crate) fn outlook_table(outlook: &Outlook) -> Table {
    let mut table = Table::new("percentile", ["result", "rounds played"]);
    for ((percent, result), rounds) in
        outlook.percentiles.iter().zip(outlook.net_results).zip(outlook.rounds_played)
    {
        table.row(format!("{percent}%"), [signed(result), thousands(rounds)]);
    }
    table
}
