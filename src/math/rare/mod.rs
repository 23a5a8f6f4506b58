//! Prizes that plain rounds see too seldom: their odds, and their part of the RTP.
//!
//! Big prizes come from long cascades that gather one gem. Two textbook methods reach them, and
//! neither biases an estimate:
//!
//! - **Importance sampling** (`proposal`). Holes are filled from weights tilted toward a gem, and the
//!   result counts with its likelihood ratio: its true chance over its chance under the tilts.
//! - **Splitting and Russian roulette** (`tree`). A board that is near a big prize is refilled several
//!   times, each copy with a share of its weight. One that is far from any is usually dropped, and
//!   counts for more when it is not.
//!
//! Both need an importance function, which says how much a board is likely to lead to. It is learnt
//! from pilot runs, and a poor one costs time but never accuracy. `odds` learns one for each gem's
//! prizes (`prize_guide`), and `rtp` one for the pay of all gems together (`pay_guide`).

mod board;
mod odds;
mod pay_guide;
mod prize_counts;
mod prize_guide;
mod prize_sampler;
mod proposal;
mod rtp;
mod sums;
mod tree;

pub(crate) use odds::{LevelOdds, Odds, level_odds};
pub(crate) use prize_sampler::Effort;
pub(crate) use rtp::PaySampler;

/// Trees do not take a level with more gems, since `Mechanic::ManyGems` is on none of their lists.
const MOST_GEMS: usize = 16;

#[cfg(test)]
mod tests;
