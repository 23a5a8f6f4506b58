//! The operator's signing keys, and the service's API key.

use std::sync::Arc;

use super::database::{Lock, values};
use super::{Ledger, Result, Transaction, now_unix_seconds};
use crate::proof::receipt::{Digest, OperatorKey, PublicKey};

#[derive(serde::Serialize, utoipa::ToSchema)]
pub(crate) struct PublishedKey {
    pub public_key: PublicKey,
    /// In Unix seconds.
    pub created_at: u64,
}

impl Ledger {
    /// Every key that has signed or will sign, oldest first.
    pub fn public_keys(&mut self) -> Result<Vec<PublishedKey>> {
        let published = |(key, created_at): (Arc<OperatorKey>, _)| PublishedKey {
            public_key: key.public_key(),
            created_at,
        };
        Ok(self.signing_keys()?.into_iter().map(published).collect())
    }

    /// Each key with the time of its making, oldest first.
    pub(super) fn signing_keys(&mut self) -> Result<Vec<(Arc<OperatorKey>, u64)>> {
        let sql = "SELECT secret, created_at FROM signing_keys ORDER BY number";
        let rows = self.database.run(sql, &[])?;
        rows.into_iter().map(|mut row| Ok((self.key(row.bytes()?), row.number()?))).collect()
    }

    pub fn api_key_hash(&mut self) -> Result<Option<Digest>> {
        self.database
            .first("SELECT hash FROM api_key", &[])?
            .map(|mut row| row.bytes().map(Digest))
            .transpose()
    }

    /// Deriving the public half costs as much as a signature, so keys are kept.
    pub(super) fn key(&mut self, secret: [u8; 32]) -> Arc<OperatorKey> {
        Arc::clone(
            self.keys.entry(secret).or_insert_with(|| Arc::new(OperatorKey::from_secret(&secret))),
        )
    }
}

impl Transaction<'_> {
    /// The number of the key for new sessions. A ledger's first key is made when first needed.
    pub fn current_key(&mut self) -> Result<u64> {
        match self.last_key()? {
            0 => self.add_key(),
            number => Ok(number),
        }
    }

    pub fn has_current_key(&mut self, stored: &super::Stored) -> Result<bool> {
        Ok(self
            .ledger
            .public_keys()?
            .pop()
            .is_some_and(|current| current.public_key == stored.key.public_key()))
    }

    /// Makes the key for new sessions from now on, and gives its number.
    pub fn add_key(&mut self) -> Result<u64> {
        let number = self.last_key()? + 1;
        self.ledger.database.run(
            "INSERT INTO signing_keys (number, secret, created_at) VALUES ($1, $2, $3)",
            values![number, *OperatorKey::generate()?.secret(), now_unix_seconds()],
        )?;
        Ok(number)
    }

    /// Makes an API key if the ledger has none yet.
    pub fn first_api_key(&mut self) -> Result<Option<String>> {
        self.ledger.database.lock(Lock::Numbering)?;
        self.ledger.api_key_hash()?.is_none().then(|| self.new_api_key()).transpose()
    }

    /// The key has 256 random bits, so a plain hash of it is safe to store.
    pub fn new_api_key(&mut self) -> Result<String> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(std::io::Error::other)?;
        let key = format!("gemfall_{}", hex::encode(secret));
        self.ledger.database.lock(Lock::Numbering)?;
        self.ledger.database.run("DELETE FROM api_key", &[])?;
        self.ledger
            .database
            .run("INSERT INTO api_key (hash) VALUES ($1)", values![Digest::of(&key).0])?;
        Ok(key)
    }

    fn last_key(&mut self) -> Result<u64> {
        self.ledger.database.lock(Lock::Numbering)?;
        self.ledger.database.greatest("SELECT max(number) FROM signing_keys", &[])
    }
}
