//! The figures that straight runs make.

use serde::{Deserialize, Serialize};

/// The figure that a group makes on a level that matches lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[non_exhaustive]
pub enum Shape {
    /// One run.
    #[serde(rename = "line")]
    Line,
    /// Two runs at a right angle that share an end.
    L,
    /// Two runs at a right angle, with an end of one inside the other.
    T,
    /// Two runs at a right angle that pass through each other.
    #[serde(rename = "cross")]
    Cross,
    /// More runs, or two at another angle.
    #[serde(rename = "other")]
    Other,
}

impl Shape {
    pub(crate) const ALL: [Self; 5] = [Self::Line, Self::L, Self::T, Self::Cross, Self::Other];

    /// The shape of a group of `size` cells in words, such as `line of 4` or `T of 5`.
    pub fn describe(self, size: usize) -> String {
        format!("{} of {size}", self.name())
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Line => "line",
            Self::L => "L",
            Self::T => "T",
            Self::Cross => "cross",
            Self::Other => "other shape",
        }
    }
}
