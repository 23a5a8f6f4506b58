//! What happened in a round (rules 3.11 and 9.8).

use std::{fmt, iter};

use serde::{Serialize, Serializer};

use crate::game::board::{Cell, Cells, Gem, Matrix, Shape, Swap};
use crate::game::fair::{Nonce, Purpose};
use crate::game::rules::{Level, Pay, Role, Stops};

/// The whole outcome of a round: its paid spin, and any free spins. Their matrices and steps are all
/// that a client needs to show it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Outcome))]
#[non_exhaustive]
pub struct Round {
    /// Which round of its seeds this is.
    pub nonce: Nonce,
    /// The level's number, from 1.
    pub level: u8,
    /// The spin that the bet paid for.
    #[serde(flatten)]
    pub paid_spin: Spin,
    /// The free spins that were played, in order.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "with_pays_and_endings")]
    #[cfg_attr(test, schema(value_type = Vec<FreeSpin>))]
    pub free_spins: Vec<Spin>,
    /// What all the spins paid together, up to the cap.
    pub pay: Pay,
    /// How many drills cleared.
    pub drills: u32,
    /// Why the round stopped.
    pub ended: Ending,
}

/// One opening board and its cascade.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Cascade))]
#[non_exhaustive]
pub struct Spin {
    /// Every row drawn: the opening board, then the standby rows.
    pub matrix: Matrix,
    /// Each column's height, on a level that has `heights`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub heights: Vec<usize>,
    /// Each side reel's gems, in the order in which they entered.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub side_reels: Vec<Vec<Gem>>,
    /// What land effects did to the opening board.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub landings: Vec<Change>,
    /// The elimination history.
    pub steps: Vec<Step>,
    /// The multiplier gems on the last board, in the order of their cells.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub multiplier_gems: Vec<MultiplierGem>,
    /// What the scatters on the last board won, if they are of the kind that does not clear.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scatter: Option<ScatterWin>,
    /// The free spins that this one won.
    #[serde(skip_serializing_if = "is_zero")]
    pub spins_won: u32,
    /// What the spin paid, cut to what the round's cap left.
    #[serde(skip)]
    pub pay: Pay,
    /// Why the cascade stopped.
    #[serde(skip)]
    pub ended: Ending,
    #[serde(skip)]
    pub(crate) stops: Option<Stops>,
    /// A bit for each effect that picked a cell of the opening board.
    #[serde(skip)]
    pub(crate) fired: u32,
    /// Every choice that took a word, in order.
    #[serde(skip)]
    pub(crate) choices: Vec<ChoiceMade>,
}

/// The option that a choice of two or more drew, counted from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct ChoiceMade {
    pub topic: Topic,
    pub option: u16,
    pub options: u16,
}

/// What a choice decides. Each holds the index of its column, side reel or effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Topic {
    Height(u8),
    SideStop(u8),
    Chance(u8),
    Count(u8),
    Pick(u8),
    Becomes(u8),
}

impl Topic {
    pub fn purpose(self) -> Purpose {
        match self {
            Self::Height(_) | Self::SideStop(_) => Purpose::Layout,
            Self::Chance(_) | Self::Count(_) | Self::Pick(_) | Self::Becomes(_) => Purpose::Effects,
        }
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Height(column) => write!(f, "the height of column {}", column + 1),
            Self::SideStop(reel) => write!(f, "the stop of side reel {}", reel + 1),
            Self::Chance(effect) => write!(f, "the chance of effect {}", effect + 1),
            Self::Count(effect) => write!(f, "the count of effect {}", effect + 1),
            Self::Pick(effect) => write!(f, "a cell that effect {} picks", effect + 1),
            Self::Becomes(effect) => write!(f, "the gem that effect {} makes", effect + 1),
        }
    }
}

/// A free spin. In a round's JSON the paid spin has no `pay` and `ended` beside the round's own.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Spin))]
struct FreeSpin<'a> {
    #[serde(flatten)]
    spin: &'a Spin,
    /// What the spin paid, cut to what the round's cap left.
    pay: Pay,
    /// Why the cascade stopped.
    ended: Ending,
}

fn with_pays_and_endings<S: Serializer>(spins: &[Spin], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(spins.iter().map(|spin| FreeSpin {
        spin,
        pay: spin.pay,
        ended: spin.ended,
    }))
}

/// The groups that won at one time, and what effects then did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Step {
    /// The move that made these groups, on the first step of its cascade.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub swap: Option<Swap>,
    /// Ordered by lowest cell, then by gem, then by cells. A settle effect's step has none.
    pub groups: Vec<Group>,
    /// What win or settle effects did, by the cells before the fall.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// What land effects did, by the cells after the fall.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub landings: Vec<Change>,
    /// A bit for each effect that picked a cell.
    #[serde(skip)]
    pub(crate) fired: u32,
}

/// What an effect did to a cell. A list of these is in the order of their cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Change {
    /// Of a tall gem, its lowest cell.
    pub cell: Cell,
    /// The gem that the cell now holds, or 0 if it was cleared.
    #[cfg_attr(test, schema(value_type = u8))]
    pub gem: Gem,
    /// The number, from 1, of the effect that had the last word on the cell.
    pub effect: u8,
    /// The gem that the cell held.
    #[serde(skip)]
    pub from: Gem,
}

/// Cells that cleared together.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Group {
    /// The gem that the group counts as.
    pub gem: Gem,
    /// Its cells, wilds included.
    pub cells: Cells,
    /// The listed pay times its ways, its gems' and shape's factors, the step's multiplier and its cells' values.
    pub pay: Pay,
    /// The figure that its runs make, on levels that match lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<Shape>,
}

/// A multiplier gem on a spin's last board.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct MultiplierGem {
    /// Where it lies.
    pub cell: Cell,
    /// What it drew.
    pub factor: u32,
}

/// Scatters on a spin's last board that won a pay or free spins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ScatterWin {
    /// Where they lie. A feature buy can win with none.
    pub cells: Cells,
    /// The listed pay for their count.
    pub pay: Pay,
}

/// Why a spin or a round stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// Nothing more cleared, or the level has plain reels.
    Settled,
    /// The pay reached the cap.
    MaxWin,
    /// The steps reached their cap.
    MaxSteps,
    /// The player made the last move.
    OutOfMoves,
    /// No swap was legal.
    NoLegalMove,
    /// Free spins were left when the round reached its cap on spins or on its size.
    MaxSpins,
}

/// The cells that go when these have won and effects have made these changes (rule 12.7).
pub(crate) fn cleared_by(mut won: Cells, changes: &[Change]) -> Cells {
    for change in changes {
        if change.gem == Gem::NONE { won.insert(change.cell) } else { won.remove(change.cell) }
    }
    won
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl Round {
    /// The player's moves, in order.
    pub fn swaps(&self) -> impl Iterator<Item = Swap> {
        self.paid_spin.steps.iter().filter_map(|step| step.swap)
    }

    /// What the free spins paid together.
    pub fn feature_pay(&self) -> Pay {
        Pay(self.free_spins.iter().map(|spin| spin.pay.0).sum())
    }

    /// The paid spin, then the free spins.
    pub fn spins(&self) -> impl Iterator<Item = &Spin> + Clone {
        iter::once(&self.paid_spin).chain(&self.free_spins)
    }
}

impl Spin {
    /// What land effects did to the board from which the step with this index clears, or with no such
    /// step to the last board.
    pub(crate) fn landings_before(&self, step: usize) -> &[Change] {
        step.checked_sub(1).map_or(&self.landings, |earlier| &self.steps[earlier].landings)
    }

    /// A column's height in this spin on `level`.
    pub(crate) fn height(&self, level: &Level, column: usize) -> usize {
        self.heights.get(column).copied().unwrap_or(level.rows())
    }
}

impl Step {
    /// Every cell of its groups. A wild in two groups is here once.
    pub fn won(&self) -> Cells {
        self.groups.iter().fold(Cells::default(), |all, group| all.union(group.cells))
    }

    /// Every cell that the step removes, if its level cascades: those that won and were given no gem,
    /// and those that effects cleared.
    pub fn cleared(&self) -> Cells {
        cleared_by(self.won(), &self.changes)
    }

    /// Whether the step has groups other than drills, and so counts toward the multipliers.
    pub(crate) fn is_paying(&self, level: &Level) -> bool {
        !self.groups.is_empty() && !self.is_drills(level)
    }

    /// Whether the step cleared drills.
    pub(crate) fn is_drills(&self, level: &Level) -> bool {
        self.groups.first().is_some_and(|group| level.kind(group.gem).role() == Some(Role::Drill))
    }
}
