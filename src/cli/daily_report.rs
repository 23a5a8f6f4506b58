use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::failure::{Exit, Outcome};
use super::logs::Days;
use super::output::Console;
use crate::game::rules::{Rules, RulesHash};
use crate::input::text::thousands;
use crate::report::format::percent;
use crate::report::table::Table;
use crate::service::ledger::{Ledger, Location};
use crate::service::returns::{Comparison, Declared, Totals};

const SECONDS_A_DAY: u64 = 86_400;
const PAGE_ROUNDS: u64 = 512;

#[derive(Args)]
#[command(after_help = "Example:\n  gemfall report --from 2026-11-01 --to 2026-11-30")]
pub(super) struct DailyReport {
    #[command(flatten)]
    days: Days,
}

#[derive(Serialize)]
struct Line<'a> {
    day: String,
    name: &'a str,
    rules_hash: RulesHash,
    #[serde(flatten)]
    totals: &'a Totals,
    rtp: f64,
    /// Absent for a game with moves.
    #[serde(flatten)]
    comparison: Option<Comparison>,
}

/// By the day's first second, and by game.
type DailyTotals = BTreeMap<(u64, RulesHash), (Arc<Rules>, Totals)>;

impl DailyReport {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        let (daily, mut declared, mut lines) = (self.totals(location)?, HashMap::new(), Vec::new());
        for (&(midnight, rules_hash), (rules, totals)) in &daily {
            let comparison = totals.compare(|level| {
                let measure = || Declared::measure(rules, rules.level(level).ok()?);
                *declared.entry((rules_hash, level)).or_insert_with(measure)
            });
            let day = format!("{:.10}", jiff::Timestamp::from_second(midnight as i64)?.to_string());
            lines.push(Line {
                day,
                name: rules.name(),
                rules_hash,
                totals,
                rtp: totals.rtp(),
                comparison,
            });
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
        Ok(Exit::Success)
    }

    fn totals(&self, location: &Location) -> Outcome<DailyTotals> {
        let (times, mut daily) = (self.days.unix_seconds()?, DailyTotals::new());
        let mut ledger = Ledger::open(location)?;
        let serials = ledger.serials_open_during(times.clone())?;
        ledger.for_each_session(false, serials, |ledger, stored| {
            let rules = &stored.session.rules;
            for first in (0..stored.session.rounds()).step_by(PAGE_ROUNDS as usize) {
                let page = ledger.rounds(&stored, first..first + PAGE_ROUNDS)?;
                for issued in page.iter().filter(|issued| times.contains(&issued.played_at)) {
                    let key = (issued.played_at / SECONDS_A_DAY * SECONDS_A_DAY, rules.hash());
                    let (_, totals) =
                        daily.entry(key).or_insert_with(|| (Arc::clone(rules), Totals::default()));
                    totals.add(&issued.played);
                }
            }
            Ok(())
        })?;
        Ok(daily)
    }
}

fn table(lines: &[Line<'_>]) -> Table {
    let columns = ["rounds", "staked", "won", "bonuses", "RTP", "declared", "tolerance", ""];
    let mut table = Table::new("Day and game", columns);
    for Line { day, name, rules_hash, totals, rtp, comparison } in lines {
        let sums =
            [totals.rounds.into(), totals.total_cost, totals.total_win, totals.total_bonus_win];
        let judged = comparison.map_or_else(
            Default::default,
            |Comparison { declared_rtp, tolerance, alarm }| {
                let result = match (alarm, (rtp - declared_rtp).abs() > tolerance) {
                    (true, _) => "ALARM",
                    (false, true) => "outside",
                    (false, false) => "ok",
                };
                [percent(declared_rtp), format!("±{}", percent(tolerance)), result.into()]
            },
        );
        let figures = sums.map(thousands).into_iter().chain([percent(*rtp)]).chain(judged);
        table.row(format!("{day} {name} ({rules_hash:.6})"), figures);
    }
    table
}
