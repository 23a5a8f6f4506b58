//! What a leaf says. A leaf is the text that a seal or a close signs.

use std::fmt;
use std::str::FromStr;

use crate::game::fair::Commitment;

/// The file among an operator's logs that holds the leaves in order, one a line.
pub(crate) const LEAVES_FILE: &str = "leaves.txt";

/// Real and practice sessions have their own serial numbers, and their own trees.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Series {
    Real,
    Practice,
}

/// The parts of a leaf that say which session it is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Leaf {
    Seal { series: Series, serial: u64, commitment: Commitment },
    Close { commitment: Commitment },
}

impl Series {
    pub fn of(practice: bool) -> Self {
        if practice { Self::Practice } else { Self::Real }
    }

    pub fn is_practice(self) -> bool {
        self == Self::Practice
    }
}

impl fmt::Display for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Real => "real",
            Self::Practice => "practice",
        })
    }
}

impl FromStr for Series {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        [Self::Real, Self::Practice].into_iter().find(|series| series.to_string() == text).ok_or(())
    }
}

impl Leaf {
    pub fn parse(text: &str) -> Option<Self> {
        match text.strip_prefix("gemfall/1/")?.split(':').collect::<Vec<_>>()[..] {
            ["seal" | "seal-blind", series, serial, _rules, commitment] => Some(Self::Seal {
                series: series.parse().ok()?,
                serial: serial.parse().ok()?,
                commitment: commitment.parse().ok()?,
            }),
            ["close", commitment, _rounds, _last_link, _closer] => {
                Some(Self::Close { commitment: commitment.parse().ok()? })
            }
            _ => None,
        }
    }

    pub fn commitment(self) -> Commitment {
        match self {
            Self::Seal { commitment, .. } | Self::Close { commitment } => commitment,
        }
    }
}
