//! The tuned resolver: the very rounds that players get, many at a time, straight into a tally.
//!
//! It is written once over `fearless_simd`, which compiles it for each instruction set. It shares no
//! algorithm with the reference resolver, so that each is a test of the other.
//!
//! - **A lane is a spin.** All spins of a level share a key and differ in their nonce and first
//!   block, so each vector lane runs ChaCha20 for another one (`keystream`).
//! - **A board is three or four `u64`**: bit planes of Gray-coded gem numbers, with a byte for each
//!   column and a bit for each row (`planes`).
//! - **With weights, the big matrix is a tape** in the same form, eight rows to a word. It is dealt
//!   one ChaCha20 block at a time, and only to the spins that need more (`tape`, `deal`).
//! - **With strips, a column is looked up whole** in a table of what each stop shows (`reels`).
//! - **A cheap test rules out boards without a win** (`candidates`), and only the others are
//!   searched (`clear`). Connected groups and runs come from links between neighbours (`links`).
//! - **A column is a queue.** Once `n` of its cells have cleared, a hole in row `r` takes row
//!   `r + n` of the big matrix (`fall`).
//! - **Waves, not branches.** A batch advances in passes. Each packs the spins that go on into the
//!   next queue, so lanes stay full however unevenly cascades last (`queue`, `wave`).
//!
//! ```text
//! deal the opening boards; active = those on which something may clear
//! loop
//!     while active has spins
//!         clear them, and note their groups     -> ready, or waiting if the tape is too short
//!         let the ready ones fall and refill    -> active, if something may clear again
//!     deal one more block to the waiting spins  -> ready, or still waiting
//! ```
//!
//! Multipliers and caps change pays, never boards, so the vectors know nothing of them. They list
//! what they find (`events`), and scalar code prices and counts it (`scorer`, `factors`, `counters`).
//!
//! A round that wins free spins joins a pool. When the pool is full, all its rounds play their first
//! free spin as one batch, then their second, and so on (`rounds`). The exact odds of strips come
//! from the same passes, with every stop in turn in place of drawn ones (`stops`).
//!
//! A level whose gems change, or whose board is uneven, has an *extended* plan. The same passes run it,
//! compiled once more with these additions:
//!
//! - **A variant has the code of its base gem**, and further planes tell the forms apart (`codes`). So
//!   the search never sees them. The upper cells of tall gems are one more plane (`extended`).
//! - **Heights are a mask** for each spin, and a side reel is a row that slides (`layout`).
//! - **An effect on its own cell with one outcome is a mask** (`effects`). Any other is fired by scalar
//!   code, in the lanes where a source is present (`firing`), and so are gems' factors (`gem_factors`).
//!
//! Two rare cases leave the vectors. A spin that meets a discarded word is dealt by `rand_chacha`.
//! A round with a spin that outgrows the tape is finished by the reference resolver.
//!
//! Levels with moves are played one round at a time, on bitboards (`swap`).

#![allow(
    clippy::needless_range_loop,
    clippy::manual_memcpy,
    reason = "closures may not be inlined into vector code, and plain loops are"
)]

/// Calls a vector pass as it was compiled for a plan's instruction set, number of planes, and
/// whether it is extended.  Only the passes are generic, which keeps the build short.
macro_rules! vector_pass {
    ($pass:ident($plan:expr $(, $argument:expr)*)) => {
        fearless_simd::dispatch!($plan.vectors, simd => match $plan.planes {
            _ if $plan.is_extended => $pass::<_, 4, true>(simd, $plan $(, $argument)*),
            3 => $pass::<_, 3, false>(simd, $plan $(, $argument)*),
            _ => $pass::<_, 4, false>(simd, $plan $(, $argument)*),
        })
    };
}

mod candidates;
mod clear;
mod codes;
mod counters;
mod deal;
mod effects;
mod engine;
mod events;
mod extended;
mod factors;
mod fall;
mod firing;
mod gem_factors;
mod keystream;
mod layout;
mod links;
mod lookup;
mod paylines;
mod plan;
mod planes;
mod queue;
mod reels;
mod rounds;
mod scorer;
mod stops;
mod swap;
mod tape;
mod wave;

pub(crate) use engine::{Engine, LevelSimulator, Scratch};
pub(crate) use stops::{StopCounts, StopEnumerator, StopOutcome};

/// Aligns the calling function's stack frame to a cache line. LLVM spills vectors without aligning
/// them, and ChaCha20 then takes a third longer whenever its frame happens to start mid-vector.
#[inline(always)]
fn align_stack() {
    #[repr(align(64))]
    struct Aligned {
        _byte: u8,
    }
    std::hint::black_box(&mut Aligned { _byte: 0 });
}

#[cfg(test)]
mod tests;
