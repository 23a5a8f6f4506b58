//! Playing rounds into the ledger, and reading them back.

use std::io::Write;
use std::ops::Range;

use serde::Serialize;

use super::database::{Row, values};
use super::sessions::read_progress;
use super::{Ledger, LedgerError, Result, Stored, Transaction, now_unix_seconds};
use crate::fair::{ClientSeed, Nonce};
use crate::log::{Header, LogWriter, pack, unpack};
use crate::receipt::{Chain, Digest, OperatorKey, Receipt, Statement};
use crate::session::{Bet, PlayedRound, Refusal, Stake};

/// A request for rounds in a row, all at one bet.
pub(crate) struct Play {
    pub bet: Bet,
    /// The first round's nonce, by default the next. Naming it makes a retry safe.
    pub nonce: Option<Nonce>,
    pub rounds: u64,
}

/// A round that the ledger holds.
pub(crate) struct Issued {
    pub played: PlayedRound,
    pub packed: Vec<u8>,
    statement: Statement,
    /// Whether this request played it, rather than found it.
    pub is_new: bool,
}

/// A round as players get it.
#[derive(Serialize)]
pub(crate) struct Receipted<'a> {
    #[serde(flatten)]
    played: &'a PlayedRound,
    pub receipt: Receipt,
}

impl Issued {
    pub fn receipted(&self, key: &OperatorKey) -> Receipted<'_> {
        Receipted { played: &self.played, receipt: self.statement.clone().signed(key) }
    }
}

impl Transaction<'_> {
    /// Gives the stored rounds for played nonces, and plays the rest. A refusal stores nothing.
    pub fn play(&mut self, stored: &mut Stored, play: &Play) -> Result<Vec<Issued>> {
        let next = stored.session.rounds;
        let first = play.nonce.map_or(next, Nonce::get);
        if let Some(asked) = play.nonce.filter(|_| first > next) {
            return Err(Refusal::Gap { asked, next }.into());
        }
        let end = first.saturating_add(play.rounds);
        let mut issued = self.ledger.rounds(stored, first..end)?;
        for old in &issued {
            stored.session.check_repeat(&play.bet, &old.played)?;
        }
        // Every round is played before any is written, since a later one may be refused.
        let mut after = stored.clone();
        let mut progress_before = Vec::new();
        for _ in next..end {
            progress_before.push(after.session.progress);
            let played = after.session.play(&play.bet)?;
            if played.round.nonce == Nonce::FIRST {
                after.chain = Chain::open(
                    after.commitment(),
                    after.session.carried,
                    after.session.client_seed.as_ref(),
                );
            }
            let packed = pack(&after.session.rules, &played)?;
            issued.push(Issued {
                statement: after.chain.add(&played, &packed),
                played,
                packed,
                is_new: true,
            });
        }
        if progress_before.is_empty() {
            return Ok(issued);
        }

        let now = now_unix_seconds();
        for (new, before) in issued.iter().filter(|round| round.is_new).zip(progress_before) {
            self.note_if_top_win(&after, new)?;
            let Statement { nonce, stake, previous, .. } = new.statement;
            self.ledger.database.run(
                "INSERT INTO rounds (session, nonce, stake, packed, drills, stake_sum, previous_link, played_at)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
                values![after.number, nonce.get(), stake, &new.packed[..], before.drills, before.stake_sum, previous.0, now],
            )?;
        }
        let session = &after.session;
        self.ledger.database.run(
            "UPDATE sessions SET client_seed = $2, rounds = $3, drills = $4, stake_sum = $5, last_link = $6
             WHERE number = $1",
            values![
                after.number,
                session.client_seed.as_ref().map(ClientSeed::as_str),
                session.rounds,
                session.progress.drills,
                session.progress.stake_sum,
                after.chain.last.0,
            ],
        )?;
        *stored = after;
        Ok(issued)
    }
}

impl Ledger {
    /// Those of these rounds that `stored` had played when it was read.
    pub fn rounds(&mut self, stored: &Stored, nonces: Range<u64>) -> Result<Vec<Issued>> {
        let rules = stored.session.rules();
        let read = |mut row: Row| {
            let corrupt = || LedgerError::corrupt("round");
            let nonce = Nonce::new(row.number()?).map_err(|_| corrupt())?;
            let stake = Stake::new(row.number()?, rules).map_err(|_| corrupt())?;
            let packed: Vec<u8> = row.bytes()?;
            let (round, prize) = unpack(rules, nonce, &packed).map_err(|_| corrupt())?;
            let played =
                read_progress(&mut row)?.settle(rules, round, stake, |_| prize.unwrap_or(0));
            let statement =
                Chain { last: Digest(row.bytes()?), ..stored.chain }.add(&played, &packed);
            Ok(Issued { played, packed, statement, is_new: false })
        };
        self.round_rows(stored, nonces)?.into_iter().map(read).collect()
    }

    fn round_rows(&mut self, stored: &Stored, nonces: Range<u64>) -> Result<Vec<Row>> {
        let end = nonces.end.min(stored.session.rounds);
        if nonces.start >= end {
            return Ok(Vec::new());
        }
        let rows = self.database.run(
            "SELECT nonce, stake, packed, drills, stake_sum, previous_link FROM rounds
             WHERE session = $1 AND nonce >= $2 AND nonce < $3 ORDER BY nonce",
            values![stored.number, nonces.start, end],
        )?;
        if rows.len() as u64 == end - nonces.start {
            Ok(rows)
        } else {
            Err(LedgerError::corrupt("run of rounds"))
        }
    }

    /// Writes the log as of when `stored` was read. Rounds never change, so it needs no lock.
    pub fn write_log(&mut self, stored: &Stored, output: impl Write) -> Result<()> {
        const PAGE_ROUNDS: u64 = 512;
        let header = Header { seal: Some(stored.seal()), ..Header::of(&stored.session) };
        let mut log = LogWriter::new(output, &header)?;
        for start in (0..stored.session.rounds).step_by(PAGE_ROUNDS as usize) {
            for mut row in self.round_rows(stored, start..start + PAGE_ROUNDS)? {
                row.number::<u64>()?;
                log.write_packed(row.number()?, &row.bytes::<Vec<u8>>()?)?;
            }
        }
        log.finish_closed(stored.session.revealed_seed(), stored.close().as_ref())?;
        Ok(())
    }
}
