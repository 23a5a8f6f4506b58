//! The service's API keys. The ledger holds only their hashes.

use std::fmt;

use serde::Serialize;

use super::database::{Lock, values};
use super::{Ledger, LedgerError, Result, Transaction};
use crate::proof::receipt::Digest;

/// The name of the key that a server makes at its first start.
const FIRST_KEY_NAME: &str = "default";

/// What a key may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scope {
    /// Commit, play and reveal sessions, and read any session by its id
    Play,
    /// Read sessions, rounds, logs and the feed, but no session's token
    Read,
    /// Read the metrics
    Metrics,
}

#[derive(Clone, Serialize)]
pub(crate) struct ApiKey {
    pub name: String,
    pub scopes: Vec<Scope>,
    #[serde(skip)]
    pub hash: Digest,
}

impl Scope {
    pub const ALL: [Self; 3] = [Self::Play, Self::Read, Self::Metrics];

    /// The scopes between commas.
    pub fn list(scopes: &[Self]) -> String {
        scopes.iter().map(Self::to_string).collect::<Vec<_>>().join(",")
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Play => "play",
            Self::Read => "read",
            Self::Metrics => "metrics",
        })
    }
}

impl Ledger {
    pub fn api_keys(&mut self) -> Result<Vec<ApiKey>> {
        let rows =
            self.database.run("SELECT name, hash, scopes FROM api_keys ORDER BY name", &[])?;
        let mut keys = Vec::new();
        for mut row in rows {
            let (name, hash, listed): (_, _, String) = (row.text()?, row.bytes()?, row.text()?);
            let is_listed = |scope: &Scope| listed.split(',').any(|name| name == scope.to_string());
            let scopes = Scope::ALL.into_iter().filter(is_listed).collect();
            keys.push(ApiKey { name, scopes, hash: Digest(hash) });
        }
        Ok(keys)
    }
}

impl Transaction<'_> {
    /// Makes a key with every scope, if the ledger has never had a key.
    pub fn first_api_key(&mut self) -> Result<Option<String>> {
        self.ledger.database.lock(Lock::Numbering)?;
        let due = self.ledger.database.first("SELECT due FROM first_api_key_due", &[])?;
        due.map(|_| self.new_api_key(FIRST_KEY_NAME, &[])).transpose()
    }

    /// Replaces any key of this name. Without `scopes`, it gets those of that key, or else all.
    pub fn new_api_key(&mut self, name: &str, scopes: &[Scope]) -> Result<String> {
        // With 256 random bits, a plain hash of the key is safe to store.
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(std::io::Error::other)?;
        let key = format!("gemfall_{}", hex::encode(secret));
        self.ledger.database.lock(Lock::Numbering)?;
        self.ledger.database.queue("DELETE FROM first_api_key_due", &[])?;
        let replaced = self.ledger.api_keys()?.into_iter().find(|old| old.name == name);
        let usual = replaced.map_or(Scope::ALL.into(), |old| old.scopes);
        self.ledger.database.run(
            "INSERT INTO api_keys (name, hash, scopes) VALUES ($1, $2, $3)
             ON CONFLICT (name) DO UPDATE SET hash = $2, scopes = $3",
            values![
                name,
                Digest::of(&key).0,
                Scope::list(if scopes.is_empty() { &usual } else { scopes })
            ],
        )?;
        Ok(key)
    }

    /// For a restored backup, which does not know what was revoked after it was taken.
    pub(super) fn revoke_all_api_keys(&mut self) -> Result<()> {
        self.ledger.database.queue("DELETE FROM first_api_key_due", &[])?;
        self.ledger.database.queue("DELETE FROM api_keys", &[])
    }

    pub fn revoke_api_key(&mut self, name: &str) -> Result<()> {
        let sql = "DELETE FROM api_keys WHERE name = $1 RETURNING name";
        self.ledger.database.first(sql, values![name])?.map(drop).ok_or_else(|| {
            LedgerError::storage(format!("no API key is named {name}"), "`gemfall keys` lists them")
        })
    }
}
