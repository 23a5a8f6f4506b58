//! How a simulated player picks among legal swaps. A policy sees the board, and no standby gem.

use std::cmp::Reverse;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::game::board::{Cells, Gem, Swap};
use crate::game::fair::Stream;
use crate::game::rules::Level;
use crate::game::score::Multipliers;
use crate::game::spin::find_groups;

/// A way of choosing moves. Ties go to the first legal swap.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Policy {
    /// The first legal swap. A reveal finishes an open round this way.
    #[default]
    First,
    /// Any legal swap, from a stream of its own.
    Random,
    /// The swap whose own runs pay most.
    Greedy,
    /// The swap that pays most with the cascade that the gems on the board would make.
    Lookahead,
}

impl Policy {
    /// The default wherever a return is measured, since players may play at least this well.
    pub const STRONGEST: Self = Self::Lookahead;

    pub(crate) const ALL: [Self; 4] = [Self::First, Self::Random, Self::Greedy, Self::Lookahead];

    /// How many steps of a swap's cascade the policy counts.
    pub(crate) fn foresight(self) -> usize {
        if self == Self::Lookahead { usize::MAX } else { 1 }
    }

    pub(crate) fn choose(
        self,
        level: &Level,
        board: &[Gem],
        legal: &[Swap],
        policy_words: &mut Stream,
    ) -> usize {
        match self {
            Self::First => 0,
            Self::Random => policy_words.pick(legal.len()),
            Self::Greedy | Self::Lookahead => {
                let worth = |&index: &usize| {
                    Reverse(visible_pay(level, board, legal[index], self.foresight()))
                };
                (0..legal.len()).min_by_key(worth).unwrap_or(0)
            }
        }
    }
}

/// What the first `steps` of a swap's cascade pay if nothing falls in from above.
fn visible_pay(level: &Level, board: &[Gem], swap: Swap, steps: usize) -> u64 {
    let (grid, mut board, mut pay) = (level.grid(), board.to_vec(), 0);
    let [low, high] = swap.cells();
    board.swap(low.number(), high.number());
    for depth in 0..steps {
        let groups = find_groups(level, &board);
        if groups.is_empty() {
            break;
        }
        pay += groups
            .iter()
            .map(|&(gem, cells)| Multipliers::after(depth).price(level, gem, cells, &board).pay.0)
            .sum::<u64>();
        let cleared = groups.iter().fold(Cells::default(), |all, (_, cells)| all.union(*cells));
        board = grid.after_fall(&board, cleared);
    }
    pay
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::First => "first",
            Self::Random => "random",
            Self::Greedy => "greedy",
            Self::Lookahead => "lookahead",
        })
    }
}

impl FromStr for Policy {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named =
            Self::ALL.into_iter().find(|policy| policy.to_string().eq_ignore_ascii_case(text));
        named.ok_or("choose first, random, greedy or lookahead")
    }
}
