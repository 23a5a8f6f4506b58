//! The tuned resolver: the very rounds that players get, many at a time, straight into a tally.
//!
//! It is written once over `fearless_simd`, which compiles it for each instruction set.
//!
//! - **Lanes are rounds.** All rounds of a level share a key and differ in their stream, so each
//!   vector lane runs ChaCha20 for another nonce (`keystream`).
//! - **A board is three or four `u64`**: bit planes of Gray-coded gem numbers, with a byte for each
//!   column and a bit for each row. A draw is a few comparisons and no division (`deal`).
//! - **The big matrix is a tape** in the same form, eight rows to a word. It is dealt one ChaCha20
//!   block at a time, and only to the rounds that need more. Unused standby gems are never drawn.
//! - **Groups come from links** between equal neighbours, for all gems at once. A test on the links
//!   rules out boards without a group, and only the others get a flood fill (`links`, `clear`).
//! - **A column is a queue.** Once `n` of its cells have cleared, a hole in row `r` takes row
//!   `r + n` of the tape (`fall`).
//! - **Waves, not branches.** A batch advances in passes. Each packs the rounds that go on into the
//!   next queue, so lanes stay full however unevenly rounds last (`queue`).
//!
//! ```text
//! deal the opening blocks; active = boards on which something may clear
//! loop
//!     while active has rounds
//!         clear them, and note their groups     -> ready, or waiting if the tape is too short
//!         let the ready ones fall and refill    -> active, if something may clear again
//!     deal one more block to the waiting rounds -> ready, or still waiting
//! ```
//!
//! Pays and counts are scalar work on a list of the groups found (`events`, `books`).
//!
//! Two rare cases leave the vectors. A round that meets a discarded word has its later blocks dealt
//! by `rand_chacha`. A round that outgrows the tape is finished by the reference resolver.
//!
//! Levels with moves have a bitboard engine of their own (`swapper`, `runs`, `supply`).

#![allow(
    clippy::needless_range_loop,
    reason = "closures may not be inlined into vector code, and plain loops are"
)]

mod books;
mod clear;
mod deal;
mod engine;
mod events;
mod fall;
mod keystream;
mod links;
mod plan;
mod queue;
mod runs;
mod supply;
mod swapper;
mod wave;

pub(crate) use engine::{Engine, LevelSimulator, Scratch};

#[cfg(test)]
mod tests;
