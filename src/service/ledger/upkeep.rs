//! Changes that span sessions: closing all of them, finding idle ones, and pruning practice rounds.

use super::database::{Lock, values};
use super::write_block::Block;
use super::{Ledger, Result, SessionId, Transaction};
use crate::game::fair::ServerSeed;
use crate::proof::receipt::Closer;

const PAGE_SESSIONS: u64 = 1000;
/// Few enough that a transaction over them holds up no play.
const SESSIONS_A_SWEEP: u64 = 64;
/// Far more than a feed looks back.
const PRACTICE_JOURNAL_ROUNDS: u64 = 100_000;

/// When a session was last played. Version 1 kept no `active_at`, so its last round stands in.
const LAST_ACTIVE: &str = "coalesce(active_at, (SELECT played_at FROM rounds \
    WHERE session = sessions.number AND nonce = sessions.rounds - 1), created_at)";

/// The sessions that a chore is due for, and where its next search may start.
pub(crate) struct Due {
    pub sessions: Vec<SessionId>,
    /// Every session with a lower number is done with for good.
    pub first_pending: u64,
}

impl Ledger {
    /// Closes every open session, and gives their number. It also replaces the seeds that wait for
    /// sessions to come, since after a restore those may have been played and revealed. A backup loses
    /// its API keys, and can be played from then on.
    pub fn close_all(&mut self) -> Result<u64> {
        self.write_despite(Some(Block::Backup), |transaction| transaction.close_all())
    }

    /// When a session was last played, in Unix seconds.
    pub fn last_active(&mut self, id: &SessionId) -> Result<u64> {
        let sql = format!("SELECT {LAST_ACTIVE} FROM sessions WHERE id = $1");
        self.database.greatest(&sql, values![id.to_string()])
    }

    /// Some open sessions that were last played before this time.
    pub fn idle_sessions(&mut self, before: u64, from_number: u64) -> Result<Due> {
        self.due("closed_by IS NULL", LAST_ACTIVE, before, from_number)
    }

    /// Some practice sessions that were closed before this time, and still have their rounds.
    pub fn old_practice_sessions(&mut self, before: u64, from_number: u64) -> Result<Due> {
        // The `+` makes SQLite search by number, and not through every practice session.
        self.due("+practice = 1 AND pruned = 0", "closed_at", before, from_number)
    }

    fn due(&mut self, pending: &str, time: &str, before: u64, from_number: u64) -> Result<Due> {
        let next = self.database.greatest("SELECT max(number) + 1 FROM sessions", &[])?;
        let pending = format!("FROM sessions WHERE number >= $1 AND {pending}");
        let sql = format!("SELECT number {pending} ORDER BY number LIMIT 1");
        let first = self.database.first(&sql, values![from_number])?;
        let first_pending = first.map_or(Ok(next), |mut row| row.number())?.min(next);
        let sql = format!("SELECT id {pending} AND {time} < $2 ORDER BY number LIMIT $3");
        let rows = self.database.run(&sql, values![first_pending, before, SESSIONS_A_SWEEP])?;
        let sessions = rows.into_iter().map(|mut row| row.text()).collect::<Result<_>>()?;
        Ok(Due { sessions, first_pending })
    }
}

impl Transaction<'_> {
    /// Whether a session that this transaction has locked was last played before this time.
    pub fn is_idle(&mut self, id: &SessionId, before: u64) -> Result<bool> {
        Ok(self.ledger.last_active(id)? < before)
    }

    /// Deletes the rounds of a closed practice session. Its serial and its leaves stay.
    pub fn prune(&mut self, id: &SessionId) -> Result<()> {
        let stored = self.session(id)?;
        if !stored.practice || stored.closed_by.is_none() {
            return Ok(());
        }
        let database = &mut self.ledger.database;
        for sql in [
            "UPDATE sessions SET pruned = 1 WHERE number = $1",
            "DELETE FROM rounds WHERE session = $1",
            "DELETE FROM top_wins WHERE practice = 1 AND session = $1",
        ] {
            database.queue(sql, values![stored.number])?;
        }
        // Two servers that delete the same rows could deadlock.
        database.lock(Lock::Numbering)?;
        database.queue(
            "DELETE FROM journal WHERE practice = 1
             AND total < (SELECT max(total) FROM journal WHERE practice = 1) - $1",
            values![PRACTICE_JOURNAL_ROUNDS],
        )
    }

    /// Changes a row that means nothing, so that the commit shows whether the database takes writes.
    pub fn probe(&mut self) -> Result<()> {
        self.ledger.database.lock(Lock::Numbering)?;
        self.ledger.database.queue("UPDATE write_probe SET writes = writes + 1", &[])
    }

    fn close_all(&mut self) -> Result<u64> {
        self.ledger.database.lock(Lock::AllSessions)?;
        if self.ledger.database.first("DELETE FROM write_refusal RETURNING id", &[])?.is_some() {
            self.revoke_all_api_keys()?;
        }
        let (mut after, mut closed) = (0_u64, 0);
        loop {
            let sql = "SELECT number, id FROM sessions WHERE number > $1 ORDER BY number LIMIT $2";
            let rows = self.ledger.database.run(sql, values![after, PAGE_SESSIONS])?;
            if rows.is_empty() {
                return Ok(closed);
            }
            for mut row in rows {
                after = row.number()?;
                let mut stored = self.session(&row.text()?)?;
                closed += u64::from(stored.closed_by.is_none());
                self.reveal(&mut stored, Closer::Operator)?;
                if self.ledger.successor(stored.commitment())?.is_none() {
                    let seed = self.ledger.secrets.encrypt_seed(&ServerSeed::generate()?)?;
                    let sql = "UPDATE sessions SET next_server_seed = $2 WHERE number = $1";
                    self.ledger.database.queue(sql, values![after, seed])?;
                }
            }
        }
    }
}
