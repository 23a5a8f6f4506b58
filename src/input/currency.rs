//! The operator's label for the money that a session is played with.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MOST_CHARACTERS: usize = 16;

/// A label such as `EUR` or `mBTC`. gemfall only compares labels, and converts nothing.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(pattern = "^[A-Za-z0-9][A-Za-z0-9_-]{0,15}$"))]
#[serde(try_from = "String")]
pub(crate) struct Currency(String);

impl FromStr for Currency {
    type Err = &'static str;

    /// A label goes into file names, metrics and tables as it is, so it has only plain characters.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_label = text.len() <= MOST_CHARACTERS
            && text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        is_label.then(|| Self(text.into())).ok_or("write a currency as 1 to 16 letters or digits")
    }
}

impl TryFrom<String> for Currency {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
