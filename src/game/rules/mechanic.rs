//! What a level does beyond its board, its kind of match, its source of gems and its pays.
//!
//! Only the reference resolver plays every level. Each faster or exact method lists the mechanics that
//! it takes, and leaves any other level to the reference. A new field of a level or a gem stops
//! `Level::mechanics` from compiling, and a new mechanic is on nobody's list.

use std::fmt;

use super::{GemKind, Level, Role};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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
}

impl Level {
    fn mechanics(&self) -> impl Iterator<Item = Mechanic> {
        let Self {
            // These only name the level, price it, or place it in a journey.
            number: _,
            name: _,
            cost: _,
            bricks: _,
            // Every method reads these, and matches on the two kinds.
            grid: _,
            neighbours: _,
            min_group: _,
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
        } = self;
        let own = [
            (Mechanic::Moves, moves.is_some()),
            (Mechanic::StepMultipliers, *multipliers != [1]),
            (Mechanic::CellMultipliers, !cell_multipliers.is_empty()),
            (Mechanic::ShapeFactors, *shape_factors != [1; _]),
            (Mechanic::Feature, feature.is_some()),
            (Mechanic::KeptMultipliers, !keep.is_empty()),
        ];
        let all = own.into_iter().chain(kinds.iter().flat_map(GemKind::mechanics));
        all.filter(|&(_, is_used)| is_used).map(|(mechanic, _)| mechanic)
    }

    /// Fails with the first of the level's mechanics that is not among those `taken`.
    pub(crate) fn uses_only(&self, taken: &[Mechanic]) -> Result<(), Mechanic> {
        self.mechanics().find(|mechanic| !taken.contains(mechanic)).map_or(Ok(()), Err)
    }
}

impl GemKind {
    fn mechanics(&self) -> Vec<(Mechanic, bool)> {
        // A role says what `pays`, `spins` and `values` mean.
        let Self { name: _, role, pays: _, spins: _, clears, values: _ } = self;
        let of_role = role.map(|role| match role {
            Role::Drill => Mechanic::Drill,
            Role::Wild => Mechanic::Wild,
            Role::Blocker => Mechanic::Blocker,
            Role::Scatter if *clears => Mechanic::ClearingScatter,
            Role::Scatter => Mechanic::Scatter,
            Role::Multiplier => Mechanic::MultiplierGem,
        });
        of_role.map(|mechanic| (mechanic, true)).into_iter().collect()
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
        })
    }
}
