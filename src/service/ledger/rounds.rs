//! Playing rounds into the ledger, and reading them back.

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use super::database::{Row, row, values};
use super::journal::Run;
use super::sessions::read_progress;
use super::{Ledger, LedgerError, Result, Stored, Transaction, now_unix_seconds};
use crate::game::fair::{ClientSeed, Link, Nonce};
use crate::game::round::Swap;
use crate::game::session::{PlayedRound, Progress, Refusal, Request, Session, Stake};
use crate::proof::log::{Header, LogWriter, pack, unpack};
use crate::proof::receipt::{Chain, Closer, Digest, OperatorKey, Receipt, Statement};

const SELECT_ROUNDS: &str =
    "SELECT nonce, stake, packed, player_link, drills, stake_sum, previous_link, played_at
     FROM rounds WHERE session = $1 AND nonce >= $2 AND nonce < $3 ORDER BY nonce";
const SELECT_FOR_LOG: &str = "SELECT stake, packed, player_link
     FROM rounds WHERE session = $1 AND nonce >= $2 AND nonce < $3 ORDER BY nonce";

/// A round that the ledger holds.
pub(crate) struct Issued {
    pub played: PlayedRound,
    pub packed: Vec<u8>,
    statement: Statement,
    /// In Unix seconds.
    pub played_at: u64,
    /// Whether this request played it, rather than found it.
    pub is_new: bool,
}

/// A round as players get it.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = ReceiptedRound))]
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

/// A change to a session that is not written yet, since a later part of a request may be refused.
struct Change {
    after: Stored,
    /// The rounds that it finished.
    rounds: Vec<Issued>,
    /// The progress before each of them.
    progress: Vec<Progress>,
}

impl Change {
    fn of(stored: &Stored) -> Self {
        Self { after: stored.clone(), rounds: Vec::new(), progress: Vec::new() }
    }

    /// Gives whether `act` finished a round.
    fn apply(
        &mut self,
        act: impl FnOnce(&mut Session) -> std::result::Result<Option<PlayedRound>, Refusal>,
    ) -> Result<bool> {
        let (before, after) = (self.after.session.progress, &mut self.after);
        let Some(played) = act(&mut after.session)? else { return Ok(false) };
        if played.round.nonce == Nonce::FIRST {
            after.chain = Chain::open(
                after.commitment(),
                after.session.carried,
                after.session.client_seed.as_ref(),
            );
        }
        let packed = pack(&after.session.rules, &played)?;
        self.rounds.push(Issued {
            statement: after.chain.add(&played, &packed),
            played,
            packed,
            played_at: now_unix_seconds(),
            is_new: true,
        });
        self.progress.push(before);
        Ok(true)
    }
}

impl Transaction<'_> {
    /// Gives the stored rounds for played nonces, and plays the rest, up to one that awaits a move.
    /// A refusal stores nothing.
    pub fn play(&mut self, stored: &mut Stored, request: &Request) -> Result<Vec<Issued>> {
        let repeated = self.ledger.rounds(stored, stored.session.played_nonces(request)?)?;
        let bets =
            stored.session.new_bets(request, repeated.iter().map(|issued| &issued.played))?;
        if bets.is_empty() {
            return Ok(repeated);
        }
        let mut change = Change::of(stored);
        change.rounds.reserve(repeated.len() + bets.len());
        for bet in bets {
            if !change.apply(|session| session.start(&bet))? {
                break;
            }
        }
        if stored.session.blind && stored.session.client_seed.is_none() {
            self.require_new_chain(&change.after)?;
        }
        let mut issued = self.store(stored, change)?;
        issued.splice(..0, repeated);
        Ok(issued)
    }

    /// A blind session's client seed is the start of its chain.
    fn require_new_chain(&mut self, stored: &Stored) -> Result<()> {
        let start = stored.session.client_seed.as_ref().map(ClientSeed::as_str);
        let sql = "SELECT number FROM sessions WHERE blind = 1 AND client_seed = $1 LIMIT 1";
        let earlier = self.ledger.database.first(sql, values![start])?;
        earlier.map_or(Ok(()), |_| Err(LedgerError::SpentChain))
    }

    /// Makes a move, or finds it made already. Gives the round if it is over.
    pub fn swap(
        &mut self,
        stored: &mut Stored,
        nonce: Nonce,
        number: u32,
        swap: Swap,
    ) -> Result<Option<Issued>> {
        if let Some(issued) = self.ledger.rounds(stored, nonce.get()..nonce.get() + 1)?.pop() {
            issued.played.check_repeated_move(number, swap)?;
            return Ok(Some(issued));
        }
        let mut change = Change::of(stored);
        change.apply(|session| session.swap_in(nonce, number, swap))?;
        Ok(self.store(stored, change)?.pop())
    }

    /// Ends a session for good, and gives any round that this finished. Asking again changes nothing.
    pub fn reveal(&mut self, stored: &mut Stored, closer: Closer) -> Result<Option<Issued>> {
        if stored.closed_by.is_some() {
            let rounds = stored.session.rounds;
            let finished = u64::from(stored.finished_by_reveal && !stored.pruned);
            return Ok(self.ledger.rounds(stored, rounds - finished..rounds)?.pop());
        }
        let mut change = Change::of(stored);
        change.after.finished_by_reveal = change.apply(|session| Ok(session.reveal()))?;
        change.after.closed_by = Some(closer);
        let finished = self.store(stored, change)?.pop();
        self.publish(stored, &stored.chain.close_message(stored.session.rounds, closer))?;
        Ok(finished)
    }

    fn store(
        &mut self,
        stored: &mut Stored,
        Change { after, rounds, progress }: Change,
    ) -> Result<Vec<Issued>> {
        let now = now_unix_seconds();
        for (new, before) in rounds.iter().zip(progress) {
            self.note_if_top_win(&after, new)?;
            let Statement { nonce, stake, previous, .. } = new.statement;
            self.ledger.database.queue_row_write(
                "INSERT INTO rounds (session, nonce, stake, packed, drills, stake_sum, previous_link,
                                     played_at, player_link)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
                row![
                    after.number,
                    nonce.get(),
                    stake,
                    &new.packed[..],
                    before.drills,
                    before.stake_sum,
                    previous.0,
                    new.played_at,
                    new.played.link.map(|link| link.0),
                ],
            );
        }
        let (session, open) = (&after.session, after.session.pending.as_ref());
        let cells = open.map(|open| {
            open.swaps
                .iter()
                .flat_map(|swap| swap.cells())
                .map(|cell| cell.number() as u8)
                .collect::<Vec<_>>()
        });
        self.ledger.database.queue_row_write(
            "UPDATE sessions SET client_seed = $2, rounds = $3, drills = $4, stake_sum = $5, last_link = $6,
                                 open_stake = $7, open_level = $8, open_swaps = $9, closed_by = $10, closed_at = $11,
                                 player_link = $12, active_at = $13, finished_by_reveal = $14
             WHERE number = $1",
            row![
                after.number,
                session.client_seed.as_ref().map(ClientSeed::as_str),
                session.rounds,
                session.progress.drills,
                session.progress.stake_sum,
                after.chain.last.0,
                open.map(|open| open.stake.get()),
                open.map(|open| u32::from(open.level)),
                cells.as_deref(),
                after.closed_by.map(|closer| closer.to_string()),
                after.closed_by.map(|_| now),
                session.link.map(|link| link.0),
                now, after.finished_by_reveal,
            ],
        );
        if !rounds.is_empty() {
            self.played[usize::from(after.practice)].push(Run {
                session: after.id,
                nonces: stored.session.rounds..after.session.rounds,
            });
        }
        *stored = after;
        Ok(rounds)
    }
}

impl Ledger {
    /// Those of these rounds that `stored` had played when it was read.
    pub fn rounds(&mut self, stored: &Stored, nonces: Range<u64>) -> Result<Vec<Issued>> {
        self.round_rows(SELECT_ROUNDS, stored, nonces)?
            .into_iter()
            .map(|row| read_round(stored, row))
            .collect()
    }

    /// The same for many sessions, in one round trip.
    pub(super) fn rounds_of_each(
        &mut self,
        spans: &[(&Arc<Stored>, Range<u64>)],
    ) -> Result<Vec<Vec<Issued>>> {
        let parameters =
            spans.iter().map(|(stored, nonces)| row![stored.number, nonces.start, nonces.end]);
        let found = self.database.run_each(SELECT_ROUNDS, parameters.collect())?;
        let read = |((stored, _), rows): (&(&Arc<Stored>, _), Vec<Row>)| {
            rows.into_iter().map(|row| read_round(stored, row)).collect()
        };
        spans.iter().zip(found).map(read).collect()
    }

    fn round_rows(
        &mut self,
        select: &str,
        stored: &Stored,
        nonces: Range<u64>,
    ) -> Result<Vec<Row>> {
        let end = nonces.end.min(stored.session.rounds);
        if nonces.start >= end {
            return Ok(Vec::new());
        }
        if stored.pruned {
            return Err(LedgerError::Pruned(stored.id));
        }
        let rows = self.database.run(select, values![stored.number, nonces.start, end])?;
        if rows.len() as u64 == end - nonces.start {
            Ok(rows)
        } else {
            Err(LedgerError::corrupt("run of rounds"))
        }
    }

    /// Writes the log as of when `stored` was read. Rounds never change, so it needs no lock.
    pub fn write_log(&mut self, stored: &Stored, output: impl Write) -> Result<()> {
        let mut log = LogInProgress::start(stored.clone(), output)?;
        while !log.has_all_rounds() {
            log.add_page(self)?;
        }
        log.finish().map(drop)
    }
}

/// A log that is written a page of rounds at a time, so that other work can use the ledger between.
pub(crate) struct LogInProgress<W> {
    stored: Stored,
    writer: LogWriter<W>,
    next_nonce: u64,
}

impl<W: Write> LogInProgress<W> {
    pub fn start(stored: Stored, output: W) -> Result<Self> {
        let header = Header { seal: Some(stored.seal()), ..Header::of(&stored.session) };
        Ok(Self { stored, writer: LogWriter::new(output, &header)?, next_nonce: 0 })
    }

    pub fn has_all_rounds(&self) -> bool {
        self.next_nonce >= self.stored.session.rounds
    }

    pub fn add_page(&mut self, ledger: &mut Ledger) -> Result<()> {
        const PAGE_ROUNDS: u64 = 512;
        let page = self.next_nonce..self.next_nonce + PAGE_ROUNDS;
        self.next_nonce = page.end;
        for mut row in ledger.round_rows(SELECT_FOR_LOG, &self.stored, page)? {
            let (stake, packed): (_, Vec<u8>) = (row.number()?, row.bytes()?);
            self.writer.write_packed(stake, &packed, row.nullable(Row::bytes)?.map(Link))?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<W> {
        let Self { stored, writer, .. } = self;
        Ok(writer.finish_closed(stored.session.revealed_seed(), stored.close().as_ref())?)
    }
}

fn read_round(stored: &Stored, mut row: Row) -> Result<Issued> {
    let (rules, corrupt) = (stored.session.rules(), || LedgerError::corrupt("round"));
    let nonce = Nonce::new(row.number()?).map_err(|_| corrupt())?;
    let stake = Stake::new(row.number()?, rules).map_err(|_| corrupt())?;
    let packed: Vec<u8> = row.bytes()?;
    let (round, prize) = unpack(rules, nonce, &packed).map_err(|_| corrupt())?;
    let link = row.nullable(Row::bytes)?.map(Link);
    let played = read_progress(&mut row)?.settle(rules, round, stake, |_| prize.unwrap_or(0));
    let played = PlayedRound { link, ..played };
    let statement = Chain { last: Digest(row.bytes()?), ..stored.chain }.add(&played, &packed);
    Ok(Issued { played, packed, statement, played_at: row.number()?, is_new: false })
}
