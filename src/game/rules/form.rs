//! The rules as whole numbers and names, before they are validated. Rules files and canonical JSON
//! are both read into this form, and a valid game's form serialises to its canonical JSON.
//!
//! RFC 8785 sorts keys, so the fields are declared in alphabetical order. `None` is a key's default.

use serde::{Deserialize, Serialize};

use super::{Area, FactorRule, Kept, Moment, Role};

/// A game has the lowest format that can describe it (rule 12.10).
pub(crate) const LATEST_FORMAT: u64 = 2;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct GameForm {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bonus: Option<Vec<PrizeForm>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub features: Option<Vec<LevelForm>>,
    pub format: u64,
    pub levels: Vec<LevelForm>,
    /// In hundredths of the stake, like every pay and cost here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_pay: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_spins: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_steps: Option<u64>,
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PrizeForm {
    pub pay: u64,
    pub weight: u32,
}

/// A level or a feature.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LevelForm {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bricks: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cascade: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell_multipliers: Option<Vec<u64>>,
    pub columns: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagonals: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<Vec<EffectForm>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub factors: Option<FactorRule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feature: Option<String>,
    pub gems: Vec<GemForm>,
    /// One choice for each column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heights: Option<Vec<ChoiceForm>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep: Option<Vec<Kept>>,
    #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
    pub matching: Option<MatchForm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_group_factor: Option<u64>,
    pub min_group: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moves: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub multipliers: Option<Vec<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// For each line, its row in each column, where 1 is the top.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paylines: Option<Vec<Vec<u64>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reels: Option<Vec<ReelSetForm>>,
    pub rows: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape_factors: Option<ShapeFactorsForm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub side_reels: Option<Vec<SideReelForm>>,
    /// Columns are numbered from 1, here and in side reels and effects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tall_columns: Option<Vec<u64>>,
}

pub(crate) type ChoiceForm = Vec<OptionForm>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OptionForm {
    pub value: u64,
    pub weight: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SideReelForm {
    pub columns: Vec<u64>,
    pub strip: Vec<u8>,
}

/// Gems are given by their numbers. Without `sources` or `targets`, every gem is one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EffectForm {
    pub area: Area,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub becomes: Option<ChoiceForm>,
    /// Its values are 0 for no and 1 for yes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chance: Option<ChoiceForm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<Vec<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<ChoiceForm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub each: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meter: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_cells: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_height: Option<u64>,
    pub on: Moment,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sources: Option<Vec<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub targets: Option<Vec<u64>>,
}

/// The words of the key `match`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum MatchForm {
    Groups,
    Lines,
    Anywhere,
    Ways,
    Paylines,
}

/// Capital letters sort first.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ShapeFactorsForm {
    #[serde(rename = "L", skip_serializing_if = "Option::is_none")]
    pub l: Option<u64>,
    #[serde(rename = "T", skip_serializing_if = "Option::is_none")]
    pub t: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cross: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other: Option<u64>,
}

/// Each strip holds gem numbers, from 1, from the top of the reel to its bottom.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReelSetForm {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refill_strips: Option<Vec<Vec<u8>>>,
    pub strips: Vec<Vec<u8>>,
    pub weight: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct GemForm {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clears: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counts_as: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub factor: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_group: Option<u64>,
    pub name: String,
    /// From the gem's least group upward, or for a scatter from 0 scatters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pays: Option<Vec<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refill_weights: Option<Vec<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// By size, like `pays`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spins: Option<Vec<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<Vec<ValueForm>>,
    /// One for each column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weights: Option<Vec<u32>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ValueForm {
    pub factor: u64,
    pub weight: u32,
}

impl LevelForm {
    /// What an effect with this area touches if its rules file names no `targets`. `None` is every gem.
    pub fn usual_targets(gems: &[GemForm], area: Area) -> Option<Vec<u64>> {
        let has_role = |gem: &GemForm| {
            let base = gem.counts_as.and_then(|number| gems.get(number as usize - 1));
            base.unwrap_or(gem).role.is_some()
        };
        let plain = gems.iter().zip(1..).filter(|(gem, _)| !has_role(gem));
        (area != Area::Cell && gems.iter().any(has_role)).then(|| plain.map(|(_, n)| n).collect())
    }
}

impl MatchForm {
    pub const NAMED: [(&str, Self); 5] = [
        ("groups", Self::Groups),
        ("lines", Self::Lines),
        ("anywhere", Self::Anywhere),
        ("ways", Self::Ways),
        ("paylines", Self::Paylines),
    ];
}

impl ShapeFactorsForm {
    /// The keys, in the order of `Shape::ALL` after `Shape::Line`.
    pub const KEYS: [&str; 4] = ["L", "T", "cross", "other"];

    pub fn new([l, t, cross, other]: [Option<u64>; 4]) -> Self {
        Self { l, t, cross, other }
    }

    /// In the order of `KEYS`.
    pub fn factors(&self) -> [Option<u64>; 4] {
        [self.l, self.t, self.cross, self.other]
    }
}
