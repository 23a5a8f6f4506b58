//! Where a ledger is.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use super::postgres::Address;

const DEFAULT_LEDGER: &str = "gemfall.db";

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Location {
    File(PathBuf),
    Postgres(Address),
}

/// This never fails, since the argument parser would quote a bad address with its password.
impl From<OsString> for Location {
    fn from(given: OsString) -> Self {
        // An empty variable counts as unset.
        let given = if given.is_empty() { DEFAULT_LEDGER.into() } else { given };
        Address::recognise(&given.to_string_lossy())
            .map_or(Self::File(given.into()), Self::Postgres)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Postgres(address) => address.fmt(f),
        }
    }
}
