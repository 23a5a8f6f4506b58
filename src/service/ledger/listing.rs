//! Questions that span sessions.

use std::ops::Range;

use serde::Deserialize;

use super::database::{row, values};
use super::{Issued, Ledger, Result, SessionId, Stored, Transaction};
use crate::input::currency::Currency;

const TOP_WINS: u64 = 20;
const PAGE_SESSIONS: u64 = 1000;

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub(crate) struct SessionFilter {
    /// Only the sessions of this player.
    pub player: Option<String>,
    /// Only the sessions in this currency.
    #[cfg_attr(test, param(value_type = Option<String>))]
    currency: Option<Currency>,
    /// Only the sessions that have, or have not, a round that is paid for and awaits a move.
    awaiting_move: Option<bool>,
    /// The serial of the last session that you have. By default 0.
    after: Option<u64>,
}

impl Ledger {
    /// The serials of the real sessions that were open at some time in this span of Unix seconds.
    pub fn serials_open_during(&mut self, times: Range<u64>) -> Result<Range<u64>> {
        let mut end = |which: &str| {
            let sql = format!(
                "SELECT {which} FROM sessions
                 WHERE practice = 0 AND coalesce(closed_at, $1) >= $1 AND created_at < $2"
            );
            self.database.greatest(&sql, values![times.start, times.end])
        };
        Ok(end("min(serial)")?..end("max(serial) + 1")?)
    }

    /// The serials from the first to the last session committed in this span of Unix seconds.
    /// Any between those two count too, so that a clock that was set back leaves no gap.
    pub fn serials_between(&mut self, practice: bool, times: Range<u64>) -> Result<Range<u64>> {
        let mut end = |which: &str| {
            let sql = format!(
                "SELECT {which} FROM sessions
                 WHERE practice = $1 AND created_at >= $2 AND created_at < $3"
            );
            self.database.greatest(&sql, values![practice, times.start, times.end])
        };
        Ok(end("min(serial)")?..end("max(serial) + 1")?)
    }

    /// Shows `visit` each session of one series that has one of these serials, unless it was pruned.
    pub fn for_each_session(
        &mut self,
        practice: bool,
        serials: Range<u64>,
        mut visit: impl FnMut(&mut Self, Stored) -> Result<()>,
    ) -> Result<()> {
        let mut after = serials.start.saturating_sub(1);
        loop {
            let rows = self.database.run(
                "SELECT serial, id FROM sessions
                 WHERE practice = $1 AND serial > $2 AND serial < $3 AND pruned = 0
                 ORDER BY serial LIMIT $4",
                values![practice, after, serials.end, PAGE_SESSIONS],
            )?;
            if rows.is_empty() {
                return Ok(());
            }
            for mut row in rows {
                after = row.number()?;
                let stored = self.session(&row.text()?)?;
                visit(self, stored)?;
            }
        }
    }

    /// Up to `most` of the real sessions that pass a filter, in order of serial.
    pub fn list_sessions(&mut self, filter: &SessionFilter, most: u64) -> Result<Vec<Stored>> {
        let mut parameters = row![most, filter.after.unwrap_or(0)];
        let mut sql = String::from("SELECT id FROM sessions WHERE serial > $2");
        // Only real sessions have a player, and this term would keep SQLite from that index.
        if filter.player.is_none() {
            sql += " AND practice = 0";
        }
        let currency = filter.currency.as_ref().map(Currency::to_string);
        for (column, wanted) in [("player", filter.player.clone()), ("currency", currency)] {
            if let Some(wanted) = wanted {
                parameters.push(wanted.into());
                sql += &format!(" AND {column} = ${}", parameters.len());
            }
        }
        sql += match filter.awaiting_move {
            Some(true) => " AND open_stake IS NOT NULL",
            Some(false) => " AND open_stake IS NULL",
            None => "",
        };
        let rows = self.database.run(&(sql + " ORDER BY serial LIMIT $1"), &parameters);
        let ids =
            rows?.into_iter().map(|mut row| row.text()).collect::<Result<Vec<SessionId>>>()?;
        self.sessions(&ids, "")
    }

    /// The rounds of one kind with the greatest pays, greatest first.
    pub fn top_wins(&mut self, practice: bool) -> Result<Vec<(Stored, Issued)>> {
        let rows = self.database.run(
            "SELECT id, nonce FROM top_wins JOIN sessions ON sessions.number = top_wins.session
             WHERE top_wins.practice = $1 ORDER BY pay DESC, session DESC, nonce DESC LIMIT $2",
            values![practice, TOP_WINS],
        )?;
        let mut wins = Vec::new();
        for mut row in rows {
            let (stored, nonce) = (self.session(&row.text()?)?, row.number()?);
            wins.extend(
                self.rounds(&stored, nonce..nonce + 1)?.pop().map(|issued| (stored, issued)),
            );
        }
        Ok(wins)
    }
}

impl Transaction<'_> {
    pub(super) fn note_if_top_win(&mut self, stored: &Stored, issued: &Issued) -> Result<()> {
        let (round, kind) = (&issued.played.round, usize::from(stored.practice));
        // The least top win only rises, so a stale copy lets too many rounds through, never too few.
        if round.pay.0 <= self.least_top_wins[kind] {
            return Ok(());
        }
        let sql =
            "SELECT pay FROM top_wins WHERE practice = $1 ORDER BY pay DESC LIMIT 1 OFFSET $2";
        self.least_top_wins[kind] =
            self.ledger.database.greatest(sql, values![stored.practice, TOP_WINS - 1])?;
        if round.pay.0 > self.least_top_wins[kind] {
            self.ledger.database.queue(
                "INSERT INTO top_wins (practice, pay, session, nonce) VALUES ($1, $2, $3, $4)",
                values![stored.practice, round.pay.0, stored.number, round.nonce.get()],
            )?;
        }
        Ok(())
    }
}
