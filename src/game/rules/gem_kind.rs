//! One entry of a level's gem list.

use serde::{Deserialize, Serialize};

use super::{Pay, Weights};
use crate::game::board::Gem;

/// An entry of a level's gem list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GemKind {
    pub(super) name: String,
    pub(super) role: Option<Role>,
    pub(super) counts_as: Option<Gem>,
    pub(super) factor: u32,
    /// The size to which the first entry of its lists belongs. It is 0 unless the gem is a paying one.
    pub(super) least_size: usize,
    pub(super) pays: Vec<Pay>,
    pub(super) spins: Vec<u32>,
    pub(super) clears: bool,
    pub(super) values: Option<Factors>,
}

/// What a gem does beyond forming groups of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// Clears before anything else, and breaks a brick.
    Drill,
    /// Stands for any paying gem.
    Wild,
    /// Is in no group.
    Blocker,
    /// Wins pays and free spins by its count on the board.
    Scatter,
    /// Draws a factor when a spin ends, which multiplies what the spin's groups paid.
    Multiplier,
}

/// The factors that a multiplier gem can draw.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Factors {
    pub weights: Weights,
    pub factors: Vec<u32>,
}

/// The entry of a list whose last entry covers every later index.
pub(super) fn entry<T: Copy + Default>(list: &[T], index: usize) -> T {
    list.get(index).or(list.last()).copied().unwrap_or_default()
}

impl Role {
    pub(crate) const ALL: [Self; 5] =
        [Self::Drill, Self::Wild, Self::Blocker, Self::Scatter, Self::Multiplier];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Drill => "drill",
            Self::Wild => "wild",
            Self::Blocker => "blocker",
            Self::Scatter => "scatter",
            Self::Multiplier => "multiplier",
        }
    }
}

impl Factors {
    /// The weight of a factor, which the list may name more than once.
    pub fn weight_of(&self, factor: u32) -> u32 {
        let entries = self.factors.iter().zip(self.weights.each());
        entries.filter(|&(&listed, _)| listed == factor).map(|(_, weight)| weight).sum()
    }
}

impl GemKind {
    /// The name shown to players.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The role, which variants and most paying gems lack.
    pub fn role(&self) -> Option<Role> {
        self.role
    }

    /// If this is a variant, the gem as which it is matched, counted and paid.
    pub fn counts_as(&self) -> Option<Gem> {
        self.counts_as
    }

    /// What the gem brings to its groups' pay. It is 1 for most.
    pub fn factor(&self) -> u32 {
        self.factor
    }

    /// Whether the gem forms groups of its own by the level's kind of match. A wild with pays does.
    #[inline]
    pub fn is_paying(&self) -> bool {
        self.least_size > 0
    }

    /// The size to which the first of its pays and spins belongs: its least group, or 0 for a scatter.
    #[inline]
    pub fn least_size(&self) -> usize {
        self.least_size
    }

    /// The pays from [`least_size`](Self::least_size) upward. The last covers all larger sizes.
    pub fn pays(&self) -> &[Pay] {
        &self.pays
    }

    /// The free spins that it wins, by size like its pays.
    pub fn spins(&self) -> &[u32] {
        &self.spins
    }

    /// Whether this is a scatter that clears as a group, rather than being counted when the spin ends.
    pub fn clears(&self) -> bool {
        self.clears
    }

    /// What a multiplier gem can draw.
    pub(crate) fn values(&self) -> Option<&Factors> {
        self.values.as_ref()
    }

    /// The listed pay and the free spins for a group of this size, or for so many scatters.
    #[inline]
    pub(crate) fn award(&self, size: usize) -> (Pay, u32) {
        let index = size.saturating_sub(self.least_size);
        (entry(&self.pays, index), entry(&self.spins, index))
    }

    /// Whether `count` of this scatter win a pay or free spins.
    pub(crate) fn scatter_wins(&self, count: usize) -> bool {
        self.award(count) != (Pay::ZERO, 0)
    }
}
