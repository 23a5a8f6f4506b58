//! What the exact methods give. Every `rtp` and `sd` is in units of the level's cost.

use serde::Serialize;

use crate::game::board::Gem;
use crate::game::rules::{Level, Pay, RulesHash};

/// Why a level has no exact odds, and what to use instead.
#[derive(Debug, Clone, thiserror::Error)]
#[error("level {level} has no exact odds: {cause}; `gemfall simulate` estimates them")]
pub(crate) struct OutOfReach {
    level: u8,
    pub cause: String,
}

impl OutOfReach {
    pub(super) fn new(level: &Level, cause: impl Into<String>) -> Self {
        Self { level: level.number(), cause: cause.into() }
    }
}

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub(crate) enum ExactOdds {
    FirstDrop(FirstDrop),
    Strips(Box<StripOdds>),
}

/// The odds of the first board without drills, on a level with weights.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct FirstDrop {
    pub name: String,
    pub rules_hash: RulesHash,
    pub level: u8,
    /// The chance that the first drop pays.
    pub hit_probability: Option<f64>,
    pub groups: Vec<ExpectedGroups>,
    /// Absent if `max_win` could cut a first drop's pay.
    pub rtp: Option<f64>,
    pub rtp_before_cap: f64,
    /// Only plain reels have it: with weights, a cascade has no end of boards to sum over.
    pub whole_rtp: Option<f64>,
    /// Why a figure is absent.
    pub notes: Vec<String>,
}

/// How many groups of one gem and size there are on average. Scatters are left out.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct ExpectedGroups {
    pub gem: Gem,
    pub size: usize,
    pub expected: f64,
    /// What they return, before the cap.
    pub rtp: f64,
}

/// The odds of a level with strips, from every stop.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct StripOdds {
    pub name: String,
    pub rules_hash: RulesHash,
    pub level: u8,
    /// These two are the first drop's, as on a level with weights.
    pub hit_probability: f64,
    pub rtp: f64,
    /// These three are of whole rounds, free spins included.
    pub whole_rtp: Option<f64>,
    pub whole_sd: Option<f64>,
    pub whole_hit_rate: Option<f64>,
    pub paid_spin: SpinOdds,
    /// One free spin, if all have the same odds and their stops were played too.
    pub free_spin: Option<SpinOdds>,
    /// Why a figure is absent.
    pub notes: Vec<String>,
}

/// The odds of one spin with its cascade, its multiplier gems and its scatters.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct SpinOdds {
    /// The combinations of stops, over all reel sets.
    pub stops: u64,
    pub rtp: f64,
    pub sd: f64,
    pub hit_rate: f64,
    /// The chance that it wins free spins.
    pub trigger_probability: f64,
    /// The biggest possible pay.
    pub max_pay: Pay,
    /// Every possible pay, lowest first.
    pub prizes: Vec<Prize>,
    pub groups: Vec<ExpectedGroups>,
    /// The same for the wins of each number of scatters.
    #[serde(skip)]
    pub scatters: Vec<ExpectedGroups>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Prize {
    pub pay: Pay,
    pub probability: f64,
    /// The combinations of stops that give it. Absent where multiplier gems leave it to chance.
    pub count: Option<u64>,
}

impl ExpectedGroups {
    /// The expected groups in a cell of the pay table.
    pub fn in_cell(groups: &[Self], gem: Gem, size: usize, and_larger: bool) -> f64 {
        let in_cell = |group: &&Self| {
            group.gem == gem && (group.size == size || (and_larger && group.size > size))
        };
        groups.iter().filter(in_cell).map(|group| group.expected).sum()
    }
}

impl FirstDrop {
    pub fn expected(&self, gem: Gem, size: usize, and_larger: bool) -> f64 {
        ExpectedGroups::in_cell(&self.groups, gem, size, and_larger)
    }
}
