use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::failure::{Exit, Outcome};
use super::input::TallyArgument;
use super::logs::Days;
use super::output::Console;
use crate::game::rules::{Rules, RulesHash};
use crate::input::currency::Currency;
use crate::input::text::thousands;
use crate::report::format::percent;
use crate::report::simulation::percent_between;
use crate::report::table::Table;
use crate::service::alarm::{Alarm, Outcomes};
use crate::service::ledger::{Ledger, Location, Stored};
use crate::service::returns::{Comparison, Designs, SECONDS_A_DAY, Totals};

const PAGE_ROUNDS: u64 = 512;

#[derive(Args)]
#[command(
    after_help = "Example:\n  gemfall report --from 2026-11-01 --to 2026-11-30\n\nThe exit code is 1 if any line raises the alarm."
)]
pub(super) struct DailyReport {
    #[command(flatten)]
    days: Days,
    #[command(flatten)]
    long_runs: TallyArgument,
}

/// The rounds of one day, game and currency.
struct Played {
    rules: Arc<Rules>,
    totals: Totals,
    outcomes: Outcomes,
    open: OpenBets,
}

/// Rounds that are paid for and await a move. They count on the day of their last move.
#[derive(Clone, Copy, Default, Serialize)]
struct OpenBets {
    open_rounds: u64,
    open_cost: u128,
}

#[derive(Serialize)]
struct Line<'a> {
    day: String,
    name: &'a str,
    rules_hash: RulesHash,
    #[serde(skip_serializing_if = "Option::is_none")]
    currency: Option<&'a Currency>,
    #[serde(flatten)]
    totals: &'a Totals,
    #[serde(flatten)]
    open: OpenBets,
    rtp: f64,
    /// Absent for a game with moves.
    #[serde(flatten)]
    comparison: Option<Comparison>,
    alarm: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    alarm_cause: Option<Alarm>,
}

/// Days count from 1970.
type ByDay = BTreeMap<u64, BTreeMap<(RulesHash, Option<Currency>), Played>>;

impl DailyReport {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        let (days, mut designs, mut lines) = (self.read(location)?, Designs::default(), Vec::new());
        designs.long_runs = self.long_runs.load()?;
        for (day, games) in &days {
            let midnight = jiff::Timestamp::from_second((day * SECONDS_A_DAY) as i64)?;
            for ((rules_hash, currency), Played { rules, totals, outcomes, open }) in games {
                let alarm_cause = outcomes.alarm(rules, &mut designs, games.len());
                lines.push(Line {
                    day: format!("{:.10}", midnight.to_string()),
                    name: rules.name(),
                    rules_hash: *rules_hash,
                    currency: currency.as_ref(),
                    totals,
                    open: *open,
                    rtp: totals.rtp(),
                    comparison: totals.compare(rules, &mut designs),
                    alarm: alarm_cause.is_some(),
                    alarm_cause,
                });
            }
        }
        if console.json {
            lines.iter().try_for_each(|line| console.json_line(line))?;
        } else if lines.is_empty() {
            writeln!(console, "No real round was played on those days.")?;
        } else {
            writeln!(
                console,
                "{}\nMoney is in minor units, days are in UTC, and RTP leaves out bonuses.",
                table(&lines)
            )?;
        }
        Ok(if lines.iter().any(|line| line.alarm) { Exit::Failed } else { Exit::Success })
    }

    fn read(&self, location: &Location) -> Outcome<ByDay> {
        let (times, mut days) = (self.days.unix_seconds()?, ByDay::new());
        let mut ledger = Ledger::open(location)?;
        let serials = ledger.serials_open_during(times.clone())?;
        ledger.for_each_session(false, serials, |ledger, stored| {
            for first in (0..stored.session.rounds()).step_by(PAGE_ROUNDS as usize) {
                let page = ledger.rounds(&stored, first..first + PAGE_ROUNDS)?;
                for issued in page.iter().filter(|issued| times.contains(&issued.played_at)) {
                    let line = line_of(&mut days, &stored, issued.played_at);
                    line.totals.add(&issued.played);
                    line.outcomes.add(&issued.played);
                }
            }
            if let Some(round) = stored.session.open_round() {
                let time = ledger.last_active(&stored.id)?;
                if times.contains(&time) {
                    let open = &mut line_of(&mut days, &stored, time).open;
                    open.open_rounds += 1;
                    open.open_cost += u128::from(round.cost);
                }
            }
            Ok(())
        })?;
        Ok(days)
    }
}

fn line_of<'a>(days: &'a mut ByDay, stored: &Stored, time: u64) -> &'a mut Played {
    let (games, rules) = (days.entry(time / SECONDS_A_DAY).or_default(), &stored.session.rules);
    games.entry((rules.hash(), stored.currency.clone())).or_insert_with(|| {
        let (totals, outcomes, open) = Default::default();
        Played { rules: Arc::clone(rules), totals, outcomes, open }
    })
}

fn table(lines: &[Line<'_>]) -> Table {
    let has_open_bets = lines.iter().any(|line| line.open.open_rounds > 0);
    let columns = (["rounds", "staked", "won", "bonuses"].into_iter())
        .chain(has_open_bets.then_some("in open bets"))
        .chain(["RTP", "declared", "tolerance", ""]);
    let mut table = Table::new("Day and game", columns);
    for Line {
        day, name, rules_hash, currency, totals, open, rtp, comparison, alarm_cause, ..
    } in lines
    {
        let sums =
            [totals.rounds.into(), totals.total_cost, totals.total_win, totals.total_bonus_win];
        let sums = sums.into_iter().chain(has_open_bets.then_some(open.open_cost));
        let compared = comparison.map(|it| {
            [
                percent_between(it.declared_rtp, it.declared_rtp_ci95),
                format!("±{}", percent(it.tolerance)),
            ]
        });
        let result = match alarm_cause {
            Some(Alarm::GameOverpays) => "ALARM: the game overpays",
            Some(Alarm::WinsTooHigh) => "ALARM: wins too high",
            Some(Alarm::WinsTooLow) => "ALARM: wins too low",
            None if comparison.is_some_and(|it| (rtp - it.declared_rtp).abs() > it.tolerance) => {
                "outside"
            }
            None => "ok",
        };
        let figures =
            sums.map(thousands).chain([percent(*rtp)]).chain(compared.unwrap_or_default());
        let currency = currency.map(|currency| format!(" in {currency}")).unwrap_or_default();
        table.row(
            format!("{day} {name} ({rules_hash:.6}){currency}"),
            figures.chain([result.into()]),
        );
    }
    table
}
