//! The few numbers by which a board that awaits a refill is judged.

use crate::game::board::Gem;
use crate::game::rules::{Level, Role};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Place {
    /// 0 to 3, by the round's pay so far.
    nearness_of_cap: i8,
    /// The sampled gem and the wilds on the board.
    kept: i8,
    holes: i8,
}

impl Place {
    pub const OPENING: Self = Self { nearness_of_cap: -1, kept: 0, holes: 0 };

    pub fn of(level: &Level, gem: Gem, board: &[Gem], pay: u64, cap: u64) -> Self {
        let wild = level.gem_with(Role::Wild).unwrap_or(gem);
        let count = |gems: [Gem; 2]| {
            let cells = board.iter().filter(|other| gems.contains(other)).count();
            (cells / board.len().div_ceil(40)) as i8
        };
        Self {
            nearness_of_cap: (pay * 16 / cap).isqrt() as i8,
            kept: count([gem, wild]),
            holes: count([Gem::UNSEEN; 2]),
        }
    }

    /// Places that should promise no more than this one, or not much.
    pub fn neighbours(self) -> [Self; 3] {
        let Self { kept, holes, .. } = self;
        [
            Self { holes: holes + 1, ..self },
            Self { holes: holes - 1, ..self },
            Self { kept: kept - 1, ..self },
        ]
    }
}
