//! The operator's signing keys.

use std::sync::Arc;

use super::database::values;
use super::{Ledger, Result, Transaction, now_unix_seconds};
use crate::receipt::{OperatorKey, PublicKey};

impl Ledger {
    /// Every key that has signed or will sign, oldest first, with the time when it was made.
    pub fn public_keys(&mut self) -> Result<Vec<(PublicKey, u64)>> {
        let rows = self
            .database
            .run("SELECT secret, created_at FROM signing_keys ORDER BY number", &[])?;
        rows.into_iter()
            .map(|mut row| Ok((self.key(row.bytes()?).public_key(), row.number()?)))
            .collect()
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

    /// Makes the key for new sessions from now on, and gives its number.
    pub fn add_key(&mut self) -> Result<u64> {
        let number = self.last_key()? + 1;
        self.ledger.database.run(
            "INSERT INTO signing_keys (number, secret, created_at) VALUES ($1, $2, $3)",
            values![number, *OperatorKey::generate()?.secret(), now_unix_seconds()],
        )?;
        Ok(number)
    }

    fn last_key(&mut self) -> Result<u64> {
        self.ledger.greatest("SELECT max(number) FROM signing_keys", &[])
    }
}
