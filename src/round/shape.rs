//! The figure that a group of straight runs makes (rule 3.10).

use serde::{Deserialize, Serialize};

use super::groups::{next_in, runs};
use crate::board::{Cells, Direction};
use crate::rules::Level;

/// The figure that a group makes on a level that matches lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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

    pub(super) fn of(level: &Level, cells: Cells) -> Self {
        match runs(level, cells).take(3).collect::<Vec<_>>()[..] {
            [_] => Self::Line,
            [(one_way, one), (other_way, other)] if at_right_angles(one_way, other_way) => {
                let Some(shared) = one.intersection(other).lowest() else { return Self::Other };
                let passes_through = |run, (right, up): Direction| {
                    let goes_on = |way| next_in(level.grid(), run, shared, way).is_some();
                    goes_on((right, up)) && goes_on((-right, -up))
                };
                match (passes_through(one, one_way), passes_through(other, other_way)) {
                    (false, false) => Self::L,
                    (true, true) => Self::Cross,
                    _ => Self::T,
                }
            }
            _ => Self::Other,
        }
    }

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

fn at_right_angles(one: Direction, other: Direction) -> bool {
    one.0 * other.0 + one.1 * other.1 == 0
}
