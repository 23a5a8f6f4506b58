//! What a group or a round pays, relative to the stake.

use std::fmt::{self, Write};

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
        let mut text = thousands(self.0 / 100);
        match self.0 % 100 {
            0 => {}
            hundredths if hundredths % 10 == 0 => write!(text, ".{}", hundredths / 10)?,
            hundredths => write!(text, ".{hundredths:02}")?,
        }
        text.push('×');
        f.pad(&text)
    }
}
