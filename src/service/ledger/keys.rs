//! The operator's signing keys.

use std::sync::Arc;

use super::database::{Lock, values};
use super::{Ledger, Result, Transaction, now_unix_seconds};
use crate::proof::receipt::{OperatorKey, PublicKey};

#[derive(serde::Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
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
        rows.into_iter().map(|mut row| Ok((self.key(row.bytes()?)?, row.number()?))).collect()
    }

    /// Deriving the public half costs as much as a signature, so keys are kept.
    pub(super) fn key(&mut self, stored: Vec<u8>) -> Result<Arc<OperatorKey>> {
        if let Some(key) = self.keys.get(&stored) {
            return Ok(Arc::clone(key));
        }
        let key = Arc::new(OperatorKey::from_secret(&self.secrets.decrypt(stored.clone())?));
        self.keys.insert(stored, Arc::clone(&key));
        Ok(key)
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
        let secret = self.ledger.secrets.encrypt(OperatorKey::generate()?.secret())?;
        self.ledger.database.run(
            "INSERT INTO signing_keys (number, secret, created_at) VALUES ($1, $2, $3)",
            values![number, &secret[..], now_unix_seconds()],
        )?;
        Ok(number)
    }

    fn last_key(&mut self) -> Result<u64> {
        self.ledger.database.lock(Lock::Numbering)?;
        self.ledger.database.greatest("SELECT max(number) FROM signing_keys", &[])
    }
}
