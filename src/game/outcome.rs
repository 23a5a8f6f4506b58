//! What happened in a round (rules 3.11 and 9.8).

use std::iter;

use serde::{Serialize, Serializer};

use crate::game::board::{Cell, Cells, Gem, Matrix, Shape, Swap};
use crate::game::fair::Nonce;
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

/// The groups that cleared at one time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Step {
    /// The move that made these groups, on the first step of its cascade.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub swap: Option<Swap>,
    /// Ordered by lowest cell, then by gem, then by cells.
    pub groups: Vec<Group>,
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
    /// The listed pay times its ways, its shape's factor, the step's multiplier and its cells' values.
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
    /// Nothing more cleared.
    Settled,
    /// The pay reached the cap.
    MaxWin,
    /// The steps reached their cap.
    MaxSteps,
    /// The player made the last move.
    OutOfMoves,
    /// No swap was legal.
    NoLegalMove,
    /// Free spins were left when the round reached its cap on spins or on groups.
    MaxSpins,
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

impl Step {
    /// Every cell that the step removes. A wild in two groups is here once.
    pub fn cleared(&self) -> Cells {
        self.groups.iter().fold(Cells::default(), |all, group| all.union(group.cells))
    }

    /// Whether the step cleared drills, and so is not a paying step.
    pub(crate) fn is_drills(&self, level: &Level) -> bool {
        self.groups.first().is_some_and(|group| level.kind(group.gem).role() == Some(Role::Drill))
    }
}
