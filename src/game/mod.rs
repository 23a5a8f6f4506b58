//! The game itself, in integers: its rules, its random draws, and how a round is played and paid.
//!
//! `spin` moves the gems and knows no money. `score` prices what clears and moves no gem. `round`
//! puts the two together, and `session` adds stakes and progress.

pub(crate) mod board;
pub(crate) mod fair;
pub(crate) mod outcome;
pub(crate) mod round;
pub(crate) mod rules;
pub(crate) mod score;
pub(crate) mod session;
pub(crate) mod spin;
