//! The order of all rounds of a series, which feeds and wallets follow by a cursor.
//!
//! A round's cursor is its place in that order, from 1. A transaction takes its places under a lock
//! that it holds until it commits, so a reader never sees a place while an earlier one is missing.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::database::{Database, Lock, values};
use super::{Issued, Ledger, LedgerError, Result, SessionId, Stored};

const PAGE_SESSIONS: u64 = 256;

/// Rounds of one session that one request played.
pub(super) struct Run {
    pub session: SessionId,
    pub nonces: Range<u64>,
}

pub(crate) struct JournalEntry {
    pub cursor: u64,
    pub stored: Arc<Stored>,
    pub issued: Issued,
}

impl Run {
    fn length(&self) -> u64 {
        self.nonces.end - self.nonces.start
    }

    fn parse(text: &str) -> Option<Self> {
        let [session, start, end] = text.split(' ').collect::<Vec<_>>()[..] else { return None };
        let nonces = start.parse().ok()?..end.parse().ok()?;
        Some(Self { session: session.parse().ok().filter(|_| !nonces.is_empty())?, nonces })
    }
}

/// Call this last in a transaction, since every other writer then waits for its commit.
pub(super) fn append(database: &mut dyn Database, practice: bool, runs: &[Run]) -> Result<()> {
    if runs.is_empty() {
        return Ok(());
    }
    let text = |Run { session, nonces }: &Run| format!("{session} {} {}", nonces.start, nonces.end);
    let rounds: u64 = runs.iter().map(Run::length).sum();
    database.lock(Lock::Journal)?;
    database.queue(
        "INSERT INTO journal (practice, total, runs)
         VALUES ($1, coalesce((SELECT max(total) FROM journal WHERE practice = $1), 0) + $2, $3)",
        values![practice, rounds, runs.iter().map(text).collect::<Vec<_>>().join(",")],
    )
}

/// Orders the real rounds of a version 1 ledger, session by session.
pub(super) fn add_version_1_rounds(database: &mut dyn Database) -> Result<()> {
    let mut after = 0_u64;
    loop {
        let rows = database.run(
            "SELECT number, id, rounds FROM sessions
             WHERE number > $1 AND practice = 0 AND rounds > 0 ORDER BY number LIMIT $2",
            values![after, PAGE_SESSIONS],
        )?;
        let mut runs = Vec::new();
        for mut row in rows {
            after = row.number()?;
            runs.push(Run { session: row.text()?, nonces: 0..row.number()? });
        }
        if runs.is_empty() {
            return Ok(());
        }
        append(database, false, &runs)?;
    }
}

impl Ledger {
    /// The cursor of the latest round, or 0.
    pub fn last_cursor(&mut self, practice: bool) -> Result<u64> {
        self.database
            .greatest("SELECT max(total) FROM journal WHERE practice = $1", values![practice])
    }

    /// The rounds that follow a cursor, up to `most` of them. Pruned rounds are left out.
    pub fn rounds_after(
        &mut self,
        practice: bool,
        after: u64,
        most: u64,
    ) -> Result<Vec<JournalEntry>> {
        let runs = self.runs_between(practice, after..after.saturating_add(most))?;
        let ids: BTreeSet<_> = runs.iter().map(|(_, run)| &run.session).collect();
        let sessions = self.sessions(ids, "")?.into_iter().filter(|stored| !stored.pruned);
        let sessions: HashMap<_, _> =
            sessions.map(|stored| (stored.id, Arc::new(stored))).collect();
        let (cursors, spans): (Vec<_>, Vec<_>) = (runs.into_iter())
            .filter_map(|(cursor, run)| Some((cursor, (sessions.get(&run.session)?, run.nonces))))
            .unzip();
        let rounds = self.rounds_of_each(&spans)?;
        let mut entries = Vec::new();
        for ((before, (stored, _)), rounds) in cursors.into_iter().zip(spans).zip(rounds) {
            entries.extend((before + 1..).zip(rounds).map(|(cursor, issued)| JournalEntry {
                cursor,
                stored: Arc::clone(stored),
                issued,
            }));
        }
        Ok(entries)
    }

    /// The runs that hold these places, counted from 0. Each is cut to them, and given with its first.
    fn runs_between(&mut self, practice: bool, places: Range<u64>) -> Result<Vec<(u64, Run)>> {
        let rows = self.database.run(
            "SELECT total, runs FROM journal WHERE practice = $1 AND total > $2 AND total <= coalesce(
               (SELECT min(total) FROM journal WHERE practice = $1 AND total >= $3), $3)
             ORDER BY total",
            values![practice, places.start, places.end],
        )?;
        let (corrupt, mut found) = (|| LedgerError::corrupt("journal"), Vec::new());
        for mut row in rows {
            let (total, text): (u64, String) = (row.number()?, row.text()?);
            let runs: Vec<_> =
                text.split(',').map(Run::parse).collect::<Option<_>>().ok_or_else(corrupt)?;
            let mut place =
                total.checked_sub(runs.iter().map(Run::length).sum()).ok_or_else(corrupt)?;
            for run in runs {
                let (from, to) = (place.max(places.start), places.end.min(place + run.length()));
                if from < to {
                    let first = run.nonces.start + (from - place);
                    found.push((
                        from,
                        Run { nonces: first..first + (to - from), session: run.session },
                    ));
                }
                place += run.nonces.end - run.nonces.start;
            }
        }
        Ok(found)
    }
}
