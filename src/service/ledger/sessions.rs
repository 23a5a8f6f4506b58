//! Committing, finding and revealing sessions.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use hmac::{Hmac, KeyInit, Mac};
use serde::{Serialize, Serializer};
use sha2::Sha256;

use super::database::{FOR_UPDATE, Lock, Row, UNLESS_LOCKED, Value, placeholders, values};
use super::{Ledger, LedgerError, Result, Transaction, now_unix_seconds};
use crate::game::fair::{Commitment, Link, ServerSeed};
use crate::game::rules::{Rules, RulesHash};
use crate::game::session::{Carried, PendingRound, Progress, Session, Stake};
use crate::input::currency::Currency;
use crate::input::hex::{parse_hex, write_hex};
use crate::proof::receipt::{Chain, Close, Closer, Digest, OperatorKey, Seal, SealTerms};

const SELECT_SESSIONS: &str = "
    SELECT id, number, practice, serial, rules_hash,
           (SELECT secret FROM signing_keys WHERE signing_keys.number = signing_key),
           server_seed, next_server_seed, player, currency, created_at, pruned,
           finished_by_reveal, carried_from,
           carried_drills, carried_stake_sum, blind, player_link,
           client_seed, rounds, drills, stake_sum, last_link, closed_by,
           open_stake, open_level, open_swaps
    FROM sessions";

/// A session's short name: the first 16 digits of its commitment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SessionId(u64);

pub(crate) struct NewSession<'a> {
    pub rules: &'a Rules,
    /// The revealed session whose progress this one takes over.
    pub after: Option<&'a SessionId>,
    /// A session that takes over from another keeps that one's series, mode, player and currency.
    pub practice: bool,
    pub blind: bool,
    pub player: Option<&'a str>,
    pub currency: Option<&'a Currency>,
    pub idempotency_key: Option<IdempotencyKey<'a>>,
}

/// What makes a request for a session safe to repeat. Each API key has its own.
#[derive(Clone, Copy)]
pub(crate) struct IdempotencyKey<'a> {
    pub api_key_name: &'a str,
    pub text: &'a str,
}

impl<'a> NewSession<'a> {
    /// A real session that follows no other.
    pub fn of(rules: &'a Rules) -> Self {
        Self {
            rules,
            after: None,
            practice: false,
            blind: false,
            player: None,
            currency: None,
            idempotency_key: None,
        }
    }
}

/// A session as the ledger has it.
#[derive(Debug, Clone)]
pub(crate) struct Stored {
    pub(super) number: u64,
    pub id: SessionId,
    pub session: Session,
    pub practice: bool,
    pub serial: u64,
    pub key: Arc<OperatorKey>,
    pub closed_by: Option<Closer>,
    pub(super) chain: Chain,
    pub(super) next_server_seed: ServerSeed,
    pub player: Option<String>,
    pub currency: Option<Currency>,
    pub(super) created_at: u64,
    /// Whether its rounds were deleted.
    pub(super) pruned: bool,
    /// Whether its last round still awaited a move when it was revealed.
    pub(super) finished_by_reveal: bool,
}

impl From<Commitment> for SessionId {
    fn from(commitment: Commitment) -> Self {
        Self(u64::from_be_bytes(commitment.0.as_chunks().0[0]))
    }
}

impl FromStr for SessionId {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let short = parse_hex::<8>(text).map(|bytes| Self(u64::from_be_bytes(bytes)));
        short.or_else(|_| text.parse::<Commitment>().map(Self::from)).or(Err(
            "there is no such session: give the 16 hex digits that committing gave, or the commitment",
        ))
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_hex(&self.0.to_be_bytes(), f)
    }
}

impl Serialize for SessionId {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Stored {
    pub fn commitment(&self) -> Commitment {
        self.chain.commitment
    }

    /// Ed25519 is deterministic, so signatures are made when asked for, and never stored.
    pub fn seal(&self) -> Seal {
        self.seal_terms().signed(&self.key)
    }

    fn seal_terms(&self) -> SealTerms {
        let (practice, blind, serial) = (self.practice, self.session.blind, self.serial);
        let (rules, commitment) = (self.session.rules.hash(), self.commitment());
        SealTerms { practice, blind, serial, rules, commitment }
    }

    /// The secret that opens this session alone over HTTP. It is derived, so it is never stored.
    pub fn token(&self) -> String {
        let mac = Hmac::<Sha256>::new_from_slice(self.key.secret())
            .expect("HMAC takes a key of any length");
        hex::encode(
            mac.chain_update(format!("gemfall/1/token:{}", self.commitment()))
                .finalize()
                .into_bytes(),
        )
    }

    pub fn close(&self) -> Option<Close> {
        Some(self.chain.close(&self.key, self.session.rounds, self.closed_by?))
    }
}

impl Ledger {
    pub fn session(&mut self, id: &SessionId) -> Result<Stored> {
        self.one_session(id, "")
    }

    fn one_session(&mut self, id: &SessionId, locking: &str) -> Result<Stored> {
        self.sessions([id], locking)?.pop().ok_or(LedgerError::NoSession(*id))
    }

    /// Those of these sessions that it finds, in the same order. `locking` ends the statement.
    pub(super) fn sessions<'a>(
        &mut self,
        ids: impl IntoIterator<Item = &'a SessionId>,
        locking: &str,
    ) -> Result<Vec<Stored>> {
        const SESSIONS_A_STATEMENT: usize = 64;
        let ids: Vec<_> = ids.into_iter().collect();
        let mut found = Vec::with_capacity(ids.len());
        for ids in ids.chunks(SESSIONS_A_STATEMENT) {
            let mut parameters: Vec<_> = ids.iter().map(|id| Value::from(id.to_string())).collect();
            // With padding, few statements need to be prepared.
            parameters.resize(ids.len().next_power_of_two(), Value::Null);
            let list = placeholders(0..parameters.len());
            let mut rows = HashMap::new();
            let sql = format!("{SELECT_SESSIONS} WHERE id IN ({list}){locking}");
            for mut row in self.database.run(&sql, &parameters)? {
                rows.insert(row.text::<SessionId>()?, row);
            }
            for id in ids {
                found.extend(rows.remove(id).map(|row| self.read_session(id, row)).transpose()?);
            }
        }
        Ok(found)
    }

    fn read_session(&mut self, id: &SessionId, mut row: Row) -> Result<Stored> {
        let (number, practice, serial) = (row.number()?, row.flag()?, row.number()?);
        let (rules, key) = (self.stored_rules(row.text()?)?, self.key(row.bytes()?)?);
        let server_seed = self.secrets.decrypt_seed(row.text()?)?;
        let next_server_seed = self.secrets.decrypt_seed(row.text()?)?;
        let (player, currency) = (row.nullable(Row::text)?, row.nullable(Row::text)?);
        let (created_at, pruned, finished_by_reveal) = (row.number()?, row.flag()?, row.flag()?);
        let (carried_from, progress) = (row.nullable(Row::text)?, read_progress(&mut row)?);
        let carried = carried_from.map(|commitment| Carried { commitment, progress });
        let mut session = Session::with_seed(rules, server_seed, carried);
        (session.blind, session.link) = (row.flag()?, row.nullable(Row::bytes)?.map(Link));
        (session.client_seed, session.rounds) = (row.nullable(Row::text)?, row.number()?);
        session.progress = read_progress(&mut row)?;
        let chain = Chain { commitment: session.commitment(), last: Digest(row.bytes()?) };
        let closed_by = row.nullable(Row::text)?;
        session.revealed = closed_by.is_some();
        if let Some(stake) = row.nullable(Row::number)? {
            let stake =
                Stake::new(stake, &session.rules).map_err(|_| LedgerError::corrupt("stake"))?;
            let (level, cells) = (row.number()?, row.bytes::<Vec<u8>>()?);
            session.pending = Some(PendingRound {
                stake,
                level,
                swaps: cells.as_chunks().0.iter().map(|&pair| pair.into()).collect(),
            });
        }
        if SessionId::from(chain.commitment) != *id {
            return Err(LedgerError::corrupt("server seed"));
        }
        Ok(Stored {
            number,
            id: *id,
            session,
            practice,
            serial,
            key,
            closed_by,
            chain,
            next_server_seed,
            player,
            currency,
            created_at,
            pruned,
            finished_by_reveal,
        })
    }

    /// The session that took over from the one with this commitment.
    pub fn successor(&mut self, commitment: Commitment) -> Result<Option<SessionId>> {
        let row = self.database.first(
            "SELECT id FROM sessions WHERE carried_from = $1",
            values![commitment.to_string()],
        )?;
        row.map(|mut row| row.text()).transpose()
    }

    /// The rules with this hash, if any session was committed to them.
    pub fn rules(&mut self, hash: RulesHash) -> Result<Option<Arc<Rules>>> {
        if !self.rules.contains_key(&hash) {
            let sql = "SELECT canonical FROM rules WHERE hash = $1";
            let Some(mut row) = self.database.first(sql, values![hash.to_string()])? else {
                return Ok(None);
            };
            let rules =
                Rules::parse(row.text::<String>()?).ok().filter(|rules| rules.hash() == hash);
            self.rules.insert(hash, Arc::new(rules.ok_or_else(|| LedgerError::corrupt("game"))?));
        }
        Ok(self.rules.get(&hash).cloned())
    }

    fn stored_rules(&mut self, hash: RulesHash) -> Result<Arc<Rules>> {
        self.rules(hash)?.ok_or_else(|| LedgerError::corrupt("game"))
    }
}

pub(super) fn read_progress(row: &mut Row) -> Result<Progress> {
    Ok(Progress { drills: row.number()?, stake_sum: row.number()? })
}

impl Transaction<'_> {
    /// The session, which no other transaction can change until this one ends.
    pub fn session(&mut self, id: &SessionId) -> Result<Stored> {
        self.locked.remove(id).map_or_else(|| self.ledger.one_session(id, FOR_UPDATE), Ok)
    }

    /// A transaction over several sessions starts with this. It gives those that another holds, to leave for later.
    pub fn lock_sessions(&mut self, mut ids: BTreeSet<SessionId>) -> Result<BTreeSet<SessionId>> {
        let found = self.ledger.sessions(&ids, UNLESS_LOCKED)?.into_iter();
        self.locked = found.map(|stored| (stored.id, stored)).collect();
        ids.retain(|id| !self.locked.contains_key(id));
        Ok(self.ledger.sessions(&ids, "")?.iter().map(|stored| stored.id).collect())
    }

    /// The session that took over from this one.
    pub fn successor(&mut self, stored: &Stored) -> Result<Option<Stored>> {
        self.ledger.successor(stored.commitment())?.map(|id| self.ledger.session(&id)).transpose()
    }

    /// The session that a request with this key made. No other can make one until this transaction ends.
    pub fn session_by_idempotency_key(
        &mut self,
        key: IdempotencyKey<'_>,
    ) -> Result<Option<Stored>> {
        self.ledger.database.lock(Lock::Numbering)?;
        let sql = "SELECT id FROM sessions
                   WHERE idempotency_key = $1 AND coalesce(api_key_name, $2) = $2";
        let row = self.ledger.database.first(sql, values![key.text, key.api_key_name])?;
        row.map(|mut row| self.ledger.session(&row.text()?)).transpose()
    }

    /// Whether a session that `lock_sessions` has locked is played for points.
    pub fn is_practice(&self, id: &SessionId) -> bool {
        self.locked.get(id).is_some_and(|stored| stored.practice)
    }

    pub fn commit(&mut self, new: &NewSession<'_>) -> Result<Stored> {
        let before = new.after.map(|id| self.session(id)).transpose()?;
        let carried =
            before.as_ref().map(|before| before.session.carry_over(new.rules)).transpose()?;
        if let Some(carried) = carried
            && let Some(successor) = self.ledger.successor(carried.commitment)?
        {
            return Err(LedgerError::AlreadyCarried(successor));
        }
        let (server_seed, practice, blind, player, currency) = match &before {
            None => (ServerSeed::generate()?, new.practice, new.blind, new.player, new.currency),
            Some(before) => (
                before.next_server_seed.clone(),
                before.practice,
                before.session.blind,
                before.player.as_deref(),
                before.currency.as_ref(),
            ),
        };
        let (hash, signing_key) = (new.rules.hash(), self.current_key()?);
        let commitment = Commitment::of_mode(blind, hash, &server_seed);
        let id = SessionId::from(commitment);
        let progress = carried.map(|carried| carried.progress).unwrap_or_default();
        let ledger = &mut *self.ledger;
        ledger.database.lock(Lock::Numbering)?;
        let number = ledger.database.greatest("SELECT max(number) FROM sessions", &[])? + 1;
        let serial = ledger
            .database
            .greatest("SELECT max(serial) FROM sessions WHERE practice = $1", values![practice])?
            + 1;
        ledger.database.queue(
            "INSERT INTO rules (hash, canonical) VALUES ($1, $2) ON CONFLICT DO NOTHING",
            values![hash.to_string(), new.rules.canonical()],
        )?;
        ledger.database.queue(
            "INSERT INTO sessions (number, id, practice, serial, rules_hash, signing_key, server_seed,
                                   next_server_seed, created_at, carried_from, carried_drills,
                                   carried_stake_sum, rounds, drills, stake_sum, last_link, blind,
                                   player, currency, idempotency_key, api_key_name)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, 0, $11, $12, $13, $14, $15, $16,
                     $17, $18)",
            values![
                number,
                id.to_string(),
                practice,
                serial,
                hash.to_string(),
                signing_key,
                ledger.secrets.encrypt_seed(&server_seed)?,
                ledger.secrets.encrypt_seed(&ServerSeed::generate()?)?,
                now_unix_seconds(),
                carried.map(|carried| carried.commitment.to_string()),
                progress.drills,
                progress.stake_sum,
                Chain::open(commitment, carried, None).last.0,
                blind,
                player,
                currency.map(Currency::to_string), new.idempotency_key.map(|key| key.text), new.idempotency_key.map(|key| key.api_key_name), ],
        )?;
        let stored = ledger.session(&id)?;
        self.publish(&stored, &stored.seal_terms().message())?;
        Ok(stored)
    }
}
