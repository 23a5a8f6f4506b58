//! The reference resolver, which defines a round: spins whose boards `spin` moves and whose money
//! `score` counts (spec, sections 3, 8 and 9).

pub(crate) mod play;
pub(crate) mod playback;
mod policy;
mod resolver;
pub(crate) mod swap;

pub use playback::{Frame, PlaybackError};
pub use policy::Policy;
pub use resolver::Resolver;
pub use swap::Position;

pub use crate::game::board::Swap;
pub use crate::game::outcome::{Ending, Group, MultiplierGem, Round, ScatterWin, Spin, Step};

#[cfg(test)]
mod feature_tests;
#[cfg(test)]
mod tests;
