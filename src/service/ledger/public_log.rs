//! Stores the public log, and makes its checkpoints and proofs.
//!
//! Rows never change, so a reader needs no lock: whatever it reads below a size stays true.

use std::ops::Range;

use super::database::{Database, Lock, Row, values};
use super::{Ledger, LedgerError, Result, SessionId, Stored, Transaction};
use crate::game::fair::Commitment;
use crate::proof::public_log::tree::{self, CompleteSubtree, Frontier};
use crate::proof::public_log::{Inclusion, Series, SessionProof, TreeHead};
use crate::proof::receipt::{Chain, Digest, SealTerms};

const PAGE_ROWS: u64 = 1000;

/// A tree head with its signed note.
pub(crate) struct SignedHead {
    pub head: TreeHead,
    pub note: String,
}

fn size(database: &mut dyn Database, series: Series) -> Result<u64> {
    let sql = "SELECT max(position) + 1 FROM leaves WHERE practice = $1";
    database.greatest(sql, values![series.is_practice()])
}

fn subtree_hashes(
    database: &mut dyn Database,
    series: Series,
    subtrees: &[CompleteSubtree],
) -> Result<Vec<Digest>> {
    let parameters = subtrees.iter().map(|part| values![series.is_practice(), part.last].to_vec());
    let sql = "SELECT hashes FROM leaves WHERE practice = $1 AND position = $2";
    let found = database.run_each(sql, parameters.collect())?;
    let hash = |(part, mut rows): (&CompleteSubtree, Vec<Row>)| {
        let hashes: Vec<u8> = rows.pop()?.bytes().ok()?;
        hashes.as_chunks().0.get(part.height as usize).copied().map(Digest)
    };
    let hashes = subtrees.iter().zip(found).map(hash).collect::<Option<_>>();
    hashes.ok_or_else(|| LedgerError::corrupt("public log"))
}

fn append(
    database: &mut dyn Database,
    series: Series,
    frontier: &mut Frontier,
    session: &SessionId,
    leaf: &str,
) -> Result<()> {
    let position = frontier.size;
    let hashes: Vec<u8> = frontier.push(leaf).into_iter().flat_map(|hash| hash.0).collect();
    database.queue(
        "INSERT INTO leaves (practice, position, session, statement, hashes)
         VALUES ($1, $2, $3, $4, $5)",
        values![series.is_practice(), position, session.to_string(), leaf, &hashes[..]],
    )
}

/// Logs the sessions of a version 1 ledger: each one's seal, then its close if it has one.
pub(super) fn add_version_1_sessions(database: &mut dyn Database) -> Result<()> {
    let (mut frontiers, mut after) = (<[Frontier; 2]>::default(), 0_u64);
    loop {
        let rows = database.run(
            "SELECT number, practice, serial, rules_hash, server_seed, rounds, last_link, closed_by
             FROM sessions WHERE number > $1 ORDER BY number LIMIT $2",
            values![after, PAGE_ROWS],
        )?;
        if rows.is_empty() {
            return Ok(());
        }
        for mut row in rows {
            after = row.number()?;
            let (practice, serial, rules) = (row.flag()?, row.number()?, row.text()?);
            let (commitment, rounds) = (Commitment::new(rules, &row.text()?), row.number()?);
            let chain = Chain { commitment, last: Digest(row.bytes()?) };
            let seal = SealTerms { practice, blind: false, serial, rules, commitment }.message();
            let close = row.nullable(Row::text)?.map(|closer| chain.close_message(rounds, closer));
            let frontier = &mut frontiers[usize::from(practice)];
            for leaf in [seal].into_iter().chain(close) {
                append(database, Series::of(practice), frontier, &commitment.into(), &leaf)?;
            }
        }
    }
}

impl Transaction<'_> {
    /// Adds the statement of a session's seal or close to the public log.
    pub(super) fn publish(&mut self, stored: &Stored, statement: &str) -> Result<()> {
        let (database, series) = (&mut *self.ledger.database, Series::of(stored.practice));
        database.lock(Lock::Numbering)?;
        let size = size(database, series)?;
        let hashes = subtree_hashes(database, series, &tree::complete_subtrees(0..size))?;
        append(database, series, &mut Frontier { size, hashes }, &stored.id, statement)
    }
}

impl Ledger {
    /// The checkpoint of the first `wanted` leaves, by default of all.
    pub fn checkpoint(&mut self, series: Series, wanted: Option<u64>) -> Result<SignedHead> {
        let current = size(&mut *self.database, series)?;
        let size = wanted.unwrap_or(current);
        if size > current {
            return Err(LedgerError::BeyondLog { asked: size, size: current });
        }
        let root = self.range_roots(series, std::iter::once(0..size).collect())?[0];
        let keys = self.signing_keys()?;
        let (first, _) = keys.first().ok_or(LedgerError::Storage {
            cause: "the ledger has no signing key yet".into(),
            remedy: "`gemfall keys` makes one",
        })?;
        let head = TreeHead { series, first_key: first.public_key(), size, root };
        Ok(SignedHead { head, note: head.signed(keys.iter().rev().map(|(key, _)| &**key)) })
    }

    /// The proof that the tree of `head` begins with that of `old_size` leaves.
    pub fn consistency(&mut self, old_size: u64, head: &TreeHead) -> Result<Vec<Digest>> {
        if old_size > head.size {
            return Err(LedgerError::BeyondLog { asked: old_size, size: head.size });
        }
        self.range_roots(head.series, tree::consistency_proof(old_size, head.size))
    }

    /// `None` if the checkpoint's tree does not hold the session's seal.
    pub fn session_proof(
        &mut self,
        id: &SessionId,
        SignedHead { head, note }: &SignedHead,
    ) -> Result<Option<SessionProof>> {
        let rows = self.database.run(
            "SELECT position, statement, practice FROM leaves WHERE session = $1 ORDER BY position",
            values![id.to_string()],
        )?;
        let mut proofs = Vec::new();
        for mut row in rows {
            let (index, leaf) = (row.number()?, row.text()?);
            if index < head.size && Series::of(row.flag()?) == head.series {
                let hashes = self.range_roots(head.series, tree::inclusion_proof(index, head.size));
                proofs.push(Inclusion { index, leaf, hashes: hashes? });
            }
        }
        let mut proofs = proofs.into_iter();
        let seal = proofs.next();
        Ok(seal.map(|seal| SessionProof { checkpoint: note.clone(), seal, close: proofs.next() }))
    }

    /// Up to a thousand leaves, starting with number `from`.
    pub fn leaves(&mut self, series: Series, from: u64) -> Result<Vec<String>> {
        let rows = self.database.run(
            "SELECT statement FROM leaves WHERE practice = $1 AND position >= $2
             ORDER BY position LIMIT $3",
            values![series.is_practice(), from, PAGE_ROWS],
        )?;
        rows.into_iter().map(|mut row| row.text()).collect()
    }

    fn range_roots(&mut self, series: Series, ranges: Vec<Range<u64>>) -> Result<Vec<Digest>> {
        let parts: Vec<_> = ranges.into_iter().map(tree::complete_subtrees).collect();
        let mut hashes = subtree_hashes(&mut *self.database, series, &parts.concat())?.into_iter();
        let roots = parts.iter().map(|subtrees| {
            tree::root_of(&hashes.by_ref().take(subtrees.len()).collect::<Vec<_>>())
        });
        Ok(roots.collect())
    }
}
