//! Where a level's gems come from: weights for each column, or reel strips.

use super::Weights;
use crate::game::board::Gem;

/// What a spin's big matrix is dealt from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum GemSource {
    /// Each gem is a draw of its own (rule 3.1).
    Weights(ColumnWeights),
    /// A few draws stop the reels, and the stops fix every gem (rule 9.2).
    Reels(Reels),
}

/// A weight table for each column.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ColumnWeights {
    /// For the opening board.
    pub opening: Vec<Weights>,
    /// For the rows above it.
    pub refill: Vec<Weights>,
}

/// The reel sets of a level. Each spin draws one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Reels {
    pub weights: Weights,
    pub sets: Vec<ReelSet>,
}

/// A strip for each column.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ReelSet {
    pub strips: Vec<Strip>,
    /// For the rows above the opening board. Without them, those rows continue `strips`.
    pub refill_strips: Option<Vec<Strip>>,
}

/// The gems on one reel, from top to bottom. It is a loop, and is never empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Strip(pub(super) Vec<Gem>);

/// A reel that slides across some columns, in a row of its own above the board.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct SideReel {
    /// From 0, in the order in which they fill.
    pub columns: Vec<usize>,
    pub strip: Strip,
}

impl SideReel {
    /// The gem that enters after `dealt` others, when the reel stopped at `stop`.
    pub fn gem(&self, stop: usize, dealt: usize) -> Gem {
        self.strip.0[(stop + dealt) % self.strip.length()]
    }
}

/// Where a spin's reels stopped. Everything is counted from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Stops {
    pub set: usize,
    /// One for each column.
    pub opening: Vec<u16>,
    /// One for each column if the set has refill strips, and otherwise none.
    pub refill: Vec<u16>,
}

impl GemSource {
    /// Whether `gem` can ever be dealt, on the opening board or later.
    pub fn can_draw(&self, gem: Gem) -> bool {
        match self {
            Self::Weights(weights) => weights.tables().any(|table| table.each()[gem.index()] > 0),
            Self::Reels(reels) => {
                let mut strips = reels.drawn_sets().flat_map(ReelSet::all_strips);
                strips.any(|strip| strip.0.contains(&gem))
            }
        }
    }
}

impl ColumnWeights {
    /// The table for a place in the big matrix, in a column of this height.
    #[inline]
    pub fn at(&self, column: usize, row: usize, height: usize) -> &Weights {
        if row < height { &self.opening[column] } else { &self.refill[column] }
    }

    /// The opening tables, then the refill tables.
    pub fn tables(&self) -> impl Iterator<Item = &Weights> + Clone {
        self.opening.iter().chain(&self.refill)
    }
}

impl Reels {
    /// The sets whose weight is above 0.
    pub fn drawn_sets(&self) -> impl Iterator<Item = &ReelSet> {
        let weighted = self.sets.iter().zip(self.weights.each());
        weighted.filter(|&(_, &weight)| weight > 0).map(|(set, _)| set)
    }

    /// The gem at a place in the big matrix, in a column of this height.
    pub fn gem(&self, stops: &Stops, column: usize, row: usize, height: usize) -> Gem {
        let set = &self.sets[stops.set];
        match set.refill_strips.as_ref().filter(|_| row >= height) {
            Some(refill_strips) => refill_strips[column].gem(stops.refill[column].into(), row),
            None => set.strips[column].gem(stops.opening[column].into(), row),
        }
    }
}

impl ReelSet {
    /// The strips, then any refill strips: the order in which their stops are drawn.
    pub fn all_strips(&self) -> impl Iterator<Item = &Strip> + Clone {
        self.strips.iter().chain(self.refill_strips.iter().flatten())
    }
}

impl Strip {
    pub fn gems(&self) -> &[Gem] {
        &self.0
    }

    /// How many stops the reel has.
    pub fn length(&self) -> usize {
        self.0.len()
    }

    /// The gem in a row of the big matrix. Row 0 shows the stop, and higher rows the gems above it.
    pub fn gem(&self, stop: usize, row: usize) -> Gem {
        let length = self.length();
        self.0[(stop + length - row % length) % length]
    }
}
