//! The three inputs of a round: the operator's seed, the player's seed and the nonce.

use std::str::FromStr;
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::input::hex::{HexError, parse_hex, to_hex};
use crate::input::limits::{MAX_CLIENT_SEED_BYTES, MAX_NONCE};

/// The operator's secret. It has no `Display` or `Serialize`, so that it cannot leak by accident.
#[derive(Clone, PartialEq, Eq)]
pub struct ServerSeed(Zeroizing<String>);

impl ServerSeed {
    /// Takes 32 bytes from the operating system.
    pub fn generate() -> io::Result<Self> {
        let mut bytes = Zeroizing::new([0; 32]);
        getrandom::fill(&mut *bytes).map_err(io::Error::other)?;
        Ok(Self::from_bytes(&bytes))
    }

    pub(crate) fn from_bytes(bytes: &[u8; 32]) -> Self {
        Self(Zeroizing::new(to_hex(bytes)))
    }

    /// Takes back what `expose` gave. Having no branch for each digit, it is much faster than parsing.
    pub(crate) fn from_digits(digits: String) -> Option<Self> {
        let is_digit = |byte: &u8| byte.is_ascii_digit() | (b'a'..=b'f').contains(byte);
        let seed = Self(Zeroizing::new(digits));
        (seed.0.len() == 64 && seed.0.bytes().filter(is_digit).count() == 64).then_some(seed)
    }

    pub(crate) fn to_bytes(&self) -> [u8; 32] {
        parse_hex(&self.0).expect("a server seed is always 64 hex digits")
    }

    /// The seed's 64 lower-case hex digits. Show them only once the session is over.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl FromStr for ServerSeed {
    type Err = HexError;

    fn from_str(text: &str) -> Result<Self, HexError> {
        Ok(Self::from_bytes(&Zeroizing::new(parse_hex(text)?)))
    }
}

impl fmt::Debug for ServerSeed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ServerSeed(hidden)")
    }
}

/// The player's text, used exactly as given: 1 to 256 bytes without control characters.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ClientSeed(String);

/// Why a text cannot be a client seed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the client seed {0}; choose 1 to 256 bytes of text on one line")]
pub struct ClientSeedError(&'static str);

impl ClientSeed {
    pub(super) fn from_hex(bytes: &[u8; 32]) -> Self {
        Self(to_hex(bytes))
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for ClientSeed {
    type Error = ClientSeedError;

    fn try_from(text: String) -> Result<Self, ClientSeedError> {
        match text.len() {
            0 => Err(ClientSeedError("is empty")),
            bytes if bytes > MAX_CLIENT_SEED_BYTES => Err(ClientSeedError("is too long")),
            _ if text.contains(char::is_control) => Err(ClientSeedError("has a control character")),
            _ => Ok(Self(text)),
        }
    }
}

impl FromStr for ClientSeed {
    type Err = ClientSeedError;

    fn from_str(text: &str) -> Result<Self, ClientSeedError> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for ClientSeed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// The number of a round under one pair of seeds: 0 to 2^53 − 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u64")]
pub struct Nonce(u64);

/// A nonce past the last.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("nonces end at {MAX_NONCE}; start lower or ask for fewer rounds")]
#[non_exhaustive]
pub struct NonceError;

impl Nonce {
    /// Nonce 0.
    pub const FIRST: Self = Self(0);

    /// Checks the range.
    pub fn new(number: u64) -> Result<Self, NonceError> {
        if number <= MAX_NONCE { Ok(Self(number)) } else { Err(NonceError) }
    }

    /// The number.
    pub fn get(self) -> u64 {
        self.0
    }

    /// The nonce `rounds` later.
    pub fn plus(self, rounds: u64) -> Result<Self, NonceError> {
        Self::new(self.0.saturating_add(rounds))
    }

    /// This nonce and those after it, `rounds` in all.
    pub fn run_of(self, rounds: u64) -> Result<impl Iterator<Item = Self> + Clone, NonceError> {
        self.plus(rounds.saturating_sub(1))?;
        Ok((self.0..self.0 + rounds).map(Self))
    }
}

impl TryFrom<u64> for Nonce {
    type Error = NonceError;

    fn try_from(number: u64) -> Result<Self, NonceError> {
        Self::new(number)
    }
}

impl fmt::Display for Nonce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
