//! The game itself, in integers: its rules, its random draws, and how a round is played and paid.

pub(crate) mod board;
pub(crate) mod fair;
pub(crate) mod round;
pub(crate) mod rules;
pub(crate) mod session;
