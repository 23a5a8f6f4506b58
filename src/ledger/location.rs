//! Where a ledger is.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Location {
    File(PathBuf),
}

impl From<OsString> for Location {
    fn from(given: OsString) -> Self {
        Self::File(given.into())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
        }
    }
}
