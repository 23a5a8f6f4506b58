//! Encrypts server seeds and signing keys under a key that is kept outside the ledger.
//!
//! Each secret is stored as a random nonce followed by its ChaCha20-Poly1305 ciphertext.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use zeroize::Zeroizing;

use super::database::{Database, Lock, values};
use super::{Ledger, LedgerError, Result};
use crate::game::fair::ServerSeed;
use crate::input::hex::parse_hex;
use crate::input::text::decode;

/// The variable that names the key's file.
const KEY_FILE: &str = "GEMFALL_KEY_FILE";
const PAGE_SESSIONS: u64 = 1000;

/// How a ledger stores its secrets.
pub(super) enum Secrets {
    Plain,
    Encrypted(Box<LessSafeKey>),
    /// They are encrypted, and no key was given. Work that needs none, such as a backup, still goes.
    Locked,
}

impl Secrets {
    /// Under the key that the environment names, if it names one.
    pub fn given() -> Result<Option<Self>> {
        let Some(path) = std::env::var_os(KEY_FILE).filter(|path| !path.is_empty()) else {
            return Ok(None);
        };
        let fault = |cause: String| {
            LedgerError::storage(
                format!("{KEY_FILE} names {}, which {cause}", Path::new(&path).display()),
                "it must hold 64 hex digits, as from `openssl rand -hex 32`",
            )
        };
        let mut bytes = Zeroizing::new(Vec::new());
        let read = File::open(&path).and_then(|file| file.take(1024).read_to_end(&mut bytes));
        read.map_err(|error| fault(format!("cannot be read: {error}")))?;
        let key = decode(&bytes).ok().and_then(|text| parse_hex::<32>(&Zeroizing::new(text)).ok());
        let key = key.and_then(|key| UnboundKey::new(&CHACHA20_POLY1305, &key).ok());
        let key = key.ok_or_else(|| fault("holds no key".into()))?;
        Ok(Some(Self::Encrypted(Box::new(LessSafeKey::new(key)))))
    }

    /// PostgreSQL passes what it stores to replicas, archives and its own log, so it gets no plain secret.
    pub fn given_for_postgres() -> Result<Self> {
        Self::given()?.ok_or_else(|| {
            LedgerError::storage(
                "a new PostgreSQL ledger needs a key, or its seeds and signing keys would reach that server's log",
                "make one with `(umask 077; openssl rand -hex 32 > ledger.key)`, and set GEMFALL_KEY_FILE to that file",
            )
        })
    }

    pub fn of(database: &mut dyn Database) -> Result<Self> {
        let Some(mut row) = database.first("SELECT key_check FROM encryption", &[])? else {
            return Ok(Self::Plain);
        };
        let Some(secrets) = Self::given()? else { return Ok(Self::Locked) };
        secrets.decrypt::<0>(row.bytes()?).map(|_| secrets).map_err(|_| {
            let cause = format!("the key in {KEY_FILE} does not open this ledger");
            LedgerError::storage(cause, "name the file that it was encrypted with")
        })
    }

    /// `None` if secrets are stored as they are.
    fn key(&self) -> Result<Option<&LessSafeKey>> {
        match self {
            Self::Plain => Ok(None),
            Self::Encrypted(key) => Ok(Some(key)),
            Self::Locked => Err(LedgerError::storage(
                "the ledger's seeds and signing keys are encrypted",
                "set GEMFALL_KEY_FILE to the file that holds their key",
            )),
        }
    }

    pub fn encrypt(&self, secret: &[u8]) -> Result<Vec<u8>> {
        let (mut bytes, mut nonce) = (secret.to_vec(), [0; NONCE_LEN]);
        let Some(key) = self.key()? else { return Ok(bytes) };
        getrandom::fill(&mut nonce).map_err(io::Error::other)?;
        key.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut bytes)
            .map_err(|_| io::Error::other("a secret is too long to encrypt"))?;
        Ok([&nonce[..], &bytes].concat())
    }

    pub fn decrypt<const BYTES: usize>(&self, stored: Vec<u8>) -> Result<[u8; BYTES]> {
        let mut stored = Zeroizing::new(stored);
        let plain = match self.key()? {
            None => Some(&mut stored[..]),
            Some(key) => stored.split_first_chunk_mut().and_then(|(&mut nonce, rest)| {
                key.open_in_place(Nonce::assume_unique_for_key(nonce), Aad::empty(), rest).ok()
            }),
        };
        let secret = plain.and_then(|plain| (&*plain).try_into().ok());
        secret.ok_or_else(|| LedgerError::corrupt("seed or signing key"))
    }

    /// A seed as the text that its column holds.
    pub fn encrypt_seed(&self, seed: &ServerSeed) -> Result<String> {
        self.encrypt(&seed.to_bytes()).map(hex::encode)
    }

    pub fn decrypt_seed(&self, stored: String) -> Result<ServerSeed> {
        let corrupt = || LedgerError::corrupt("server seed");
        if let Self::Plain = self {
            return ServerSeed::from_digits(stored).ok_or_else(corrupt);
        }
        let bytes = hex::decode(stored).map_err(|_| corrupt())?;
        Ok(ServerSeed::from_bytes(&self.decrypt(bytes)?))
    }

    /// Encrypts the rows of a plain ledger, inside the caller's transaction.
    pub fn encrypt_all(&self, database: &mut dyn Database) -> Result<()> {
        database.queue("INSERT INTO encryption VALUES ($1)", values![&self.encrypt(&[])?[..]])?;
        for mut row in database.run("SELECT number, secret FROM signing_keys", &[])? {
            let (number, secret): (u64, [u8; 32]) = (row.number()?, row.bytes()?);
            let sql = "UPDATE signing_keys SET secret = $2 WHERE number = $1";
            database.queue(sql, values![number, &self.encrypt(&secret)?[..]])?;
        }
        let mut after = 0_u64;
        loop {
            let rows = database.run(
                "SELECT number, server_seed, next_server_seed FROM sessions
             WHERE number > $1 ORDER BY number LIMIT $2",
                values![after, PAGE_SESSIONS],
            )?;
            if rows.is_empty() {
                return Ok(());
            }
            for mut row in rows {
                after = row.number()?;
                database.queue(
                    "UPDATE sessions SET server_seed = $2, next_server_seed = $3 WHERE number = $1",
                    values![
                        after,
                        self.encrypt_seed(&row.text()?)?,
                        self.encrypt_seed(&row.text()?)?
                    ],
                )?;
            }
        }
    }
}

impl Ledger {
    /// Encrypts a plain ledger in one transaction, if a key is given.
    pub(super) fn encrypt_if_asked(&mut self) -> Result<()> {
        let (Secrets::Plain, Some(secrets)) = (&self.secrets, Secrets::given()?) else {
            return Ok(());
        };
        self.write(|transaction| {
            let database = &mut *transaction.ledger.database;
            database.lock(Lock::AllSessions)?;
            match Secrets::of(database)? {
                Secrets::Plain => secrets.encrypt_all(database),
                // Another process has done it meanwhile.
                Secrets::Encrypted(_) | Secrets::Locked => Ok(()),
            }
        })?;
        self.secrets = secrets;
        self.database.erase_old_rows().map_err(|error| {
            LedgerError::storage(
                format!("the ledger is now encrypted, but its files may still hold the plain secrets ({error})"),
                "erase them as \"Encryption\" in docs/operations.md describes",
            )
        })
    }
}
