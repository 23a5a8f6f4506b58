//! The gems of one spin: how they are dealt, which of them clear, and how the rest tumble.
//!
//! With `score.rs`, these files define a round. They are written to be read, and share no algorithm
//! with the simulator's kernel. Rule numbers are those of `docs/spec.md`.

mod board;
mod deal;
pub(crate) mod effects;
mod groups;
mod moves;
mod shape;

pub(crate) use board::{Board, BoardRecord, RanOut};
pub(crate) use deal::{Dealer, Odds, RecordedDealer, SeededDealer};
pub(crate) use effects::Firing;
pub(crate) use groups::find_groups;
pub(crate) use moves::misplaced_in_opening;
pub(crate) use shape::shape_of;
