//! The reference resolver, which defines a round: spins whose boards `spin` moves and whose money
//! `score` counts (spec, sections 3, 8, 9 and 12).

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
pub use crate::game::outcome::{
    Change, Ending, Group, MultiplierGem, Round, ScatterWin, Spin, Step,
};

#[cfg(test)]
mod feature_tests;
#[cfg(test)]
mod mechanics_tests;
#[cfg(test)]
mod tests;
