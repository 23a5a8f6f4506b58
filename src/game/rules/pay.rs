//! What a group or a round pays, relative to the stake.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::input::text::thousands;

/// A whole number of hundredths of the stake. It prints as a multiple: `Pay` 250 is `2.5×`.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Pay(pub(crate) u64);

impl Pay {
    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const STAKE: Self = Self(100);

    /// The pay in hundredths of the stake.
    pub fn hundredths(self) -> u64 {
        self.0
    }
}

impl fmt::Display for Pay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fraction = format!(".{:02}", self.0 % 100);
        let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
        f.pad(&format!("{}{fraction}×", thousands(self.0 / 100)))
    }
}
