//! What a level does beyond its board, its kind of match, its source of gems and its pays.
//!
//! Only the reference resolver plays every level. Each faster or exact method lists the mechanics that
//! it takes, and leaves any other level to the reference. A new field of a level or a gem stops
//! `Level::mechanics` from compiling, and a new mechanic is on nobody's list.

use std::fmt;

use super::{FactorRule, GemKind, Kept, Level, Role};

/// The most gems of a level in format 1.
const FORMAT_1_GEM_KINDS: usize = 16;

/// Those from `ManyGems` on need format 2.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mechanic {
    Moves,
    Drill,
    Wild,
    Blocker,
    Scatter,
    ClearingScatter,
    MultiplierGem,
    StepMultipliers,
    CellMultipliers,
    ShapeFactors,
    Feature,
    KeptMultipliers,
    ManyGems,
    Variants,
    GemFactors,
    PayingWild,
    OwnMinGroup,
    GemSpins,
    Effects,
    Heights,
    SideReels,
    TallGems,
    PlainReels,
    KeptMeter,
}

impl Level {
    pub(crate) fn mechanics(&self) -> impl Iterator<Item = Mechanic> {
        let Self {
            // These only name the level, price it, or place it in a journey.
            number: _,
            name: _,
            cost: _,
            bricks: _,
            // Every method reads these, and matches on the two kinds.
            grid: _,
            neighbours: _,
            lanes: _,
            replays_on_a_board: _,
            matching: _,
            paylines: _,
            source: _,
            multipliers,
            cell_multipliers,
            feature,
            keep,
            moves,
            shape_factors,
            kinds,
            min_group,
            heights,
            tall_columns,
            side_reels,
            effects,
            cascades,
            factor_rule,
            max_group_factor,
        } = self;
        let own = [
            (Mechanic::Moves, moves.is_some()),
            (Mechanic::StepMultipliers, *multipliers != [1]),
            (Mechanic::CellMultipliers, !cell_multipliers.is_empty()),
            (Mechanic::ShapeFactors, *shape_factors != [1; _]),
            (Mechanic::Feature, feature.is_some()),
            (Mechanic::KeptMultipliers, keep.iter().any(|&kept| kept != Kept::Meter)),
            (Mechanic::KeptMeter, keep.contains(&Kept::Meter)),
            (Mechanic::ManyGems, kinds.len() > FORMAT_1_GEM_KINDS),
            (Mechanic::Effects, !effects.is_empty()),
            (Mechanic::Heights, !heights.is_empty()),
            (Mechanic::SideReels, !side_reels.is_empty()),
            (Mechanic::TallGems, !tall_columns.is_empty()),
            (Mechanic::PlainReels, !cascades),
            (Mechanic::GemFactors, *factor_rule != FactorRule::Add || max_group_factor.is_some()),
        ];
        let all = own.into_iter().chain(kinds.iter().flat_map(|kind| kind.mechanics(*min_group)));
        all.filter(|&(_, is_used)| is_used).map(|(mechanic, _)| mechanic)
    }

    /// The lowest format of rules that has all its mechanics.
    pub(super) fn format(&self) -> u64 {
        1 + u64::from(self.mechanics().any(|mechanic| mechanic >= Mechanic::ManyGems))
    }

    /// The first mechanic of format 2 that changes how a spin is played.
    pub(super) fn board_mechanic(&self) -> Option<Mechanic> {
        self.mechanics().find(|&mechanic| mechanic > Mechanic::ManyGems)
    }

    /// Fails with the first of the level's mechanics that is not among those `taken`.
    pub(crate) fn uses_only(&self, taken: &[Mechanic]) -> Result<(), Mechanic> {
        self.mechanics().find(|mechanic| !taken.contains(mechanic)).map_or(Ok(()), Err)
    }
}

impl GemKind {
    fn mechanics(&self, usual_least: usize) -> Vec<(Mechanic, bool)> {
        // A role says what `pays` and `values` mean.
        let Self {
            name: _,
            role,
            pays: _,
            spins,
            clears,
            values: _,
            counts_as,
            factor,
            least_size,
        } = self;
        let of_role = role.map(|role| match role {
            Role::Drill => Mechanic::Drill,
            Role::Wild => Mechanic::Wild,
            Role::Blocker => Mechanic::Blocker,
            Role::Scatter if *clears => Mechanic::ClearingScatter,
            Role::Scatter => Mechanic::Scatter,
            Role::Multiplier => Mechanic::MultiplierGem,
        });
        let others = [
            (Mechanic::Variants, counts_as.is_some()),
            (Mechanic::GemFactors, *factor > 1),
            (Mechanic::PayingWild, self.is_paying() && role.is_some()),
            (Mechanic::OwnMinGroup, self.is_paying() && *least_size != usual_least),
            (Mechanic::GemSpins, self.is_paying() && !spins.is_empty()),
        ];
        of_role.map(|mechanic| (mechanic, true)).into_iter().chain(others).collect()
    }
}

/// It completes "the level has ...".
impl fmt::Display for Mechanic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Moves => "`moves`",
            Self::Drill => "a drill",
            Self::Wild => "a wild",
            Self::Blocker => "a blocker",
            Self::Scatter => "a scatter",
            Self::ClearingScatter => "a scatter that clears",
            Self::MultiplierGem => "a multiplier gem",
            Self::StepMultipliers => "`multipliers`",
            Self::CellMultipliers => "`cell_multipliers`",
            Self::ShapeFactors => "`shape_factors`",
            Self::Feature => "a feature",
            Self::KeptMultipliers => "multipliers that it keeps",
            Self::ManyGems => "more than 16 gems",
            Self::Variants => "a gem with `counts_as`",
            Self::GemFactors => "gems' factors",
            Self::PayingWild => "a wild with `pays`",
            Self::OwnMinGroup => "a gem with its own `min_group`",
            Self::GemSpins => "a paying gem with `spins`",
            Self::Effects => "an effect",
            Self::Heights => "`heights`",
            Self::SideReels => "a side reel",
            Self::TallGems => "`tall_columns`",
            Self::PlainReels => "`cascade = false`",
            Self::KeptMeter => "a meter that it keeps",
        })
    }
}
