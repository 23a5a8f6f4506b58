//! Spins in flight, stored field by field so that a vector loads one field of several spins.

use fearless_simd::prelude::*;

use super::planes::{LaneMask, Lanes, MAX_FULL_PLANES, packed, splat};
use crate::input::limits::MAX_SIDE_REELS;

/// Enough spins that deep waves still fill their lanes, and few enough to stay in the L2 cache.
pub(super) const BATCH_SPINS: usize = 4096;
/// Whole vectors are written past a queue's end. This also keeps fields from sharing cache sets.
pub(super) const PADDED_SPINS: usize = BATCH_SPINS + 72;
/// The tape's length in words of eight rows. Counts of rows must stay below 128 to add bytewise.
pub(super) const MAX_TAPE_WORDS: usize = 14;

/// The field that names a spin and counts its steps; see `label`.
pub(super) const LABEL: usize = 0;
/// The field with a byte for each column: how many of its cells have cleared. On a tape that is
/// since the opening board, and on strips since the last refill.
pub(super) const USED: usize = 1;
/// The field with the cells that the last step cleared.
pub(super) const HOLES: usize = 2;
/// The same field before a step, when it holds what `candidates` found on the board.
pub(super) const CANDIDATES: usize = HOLES;

/// The bits of a spin's label. An event is a label with a group's size, gem and shape added.
pub(super) mod label {
    /// The spin's place in its batch.
    pub const SLOT: u64 = super::BATCH_SPINS as u64 - 1;
    /// The spin may have discarded a word, so its draws no longer line up with the blocks.
    pub const DISCARDED_A_WORD: u64 = 1 << 12;
    /// From here to bit 31 is the spin's nonce, less that at which its batch's window starts.
    pub const NONCE_SHIFT: u32 = 13;
    pub const SIZE_SHIFT: u32 = 32;
    pub const CODE_SHIFT: u32 = 39;
    pub const SHAPE_SHIFT: u32 = 43;
    pub const STEPS_SHIFT: u32 = 48;

    pub fn slot(label: u64) -> usize {
        (label & SLOT) as usize
    }
}

pub(super) const fn board_field(plane: usize) -> usize {
    3 + plane
}

pub(super) const fn tape_field(planes: usize, word: usize, plane: usize) -> usize {
    board_field(planes * (word + 1) + plane)
}

/// Only extended plans use the rest. These two are as in `FullBoards`.
pub(super) const SHAPE: usize = tape_field(MAX_FULL_PLANES, MAX_TAPE_WORDS, 0);
pub(super) const COVERED: usize = SHAPE + 1;
/// The cells that the last step gave another gem.
pub(super) const CHANGED: usize = SHAPE + 2;
/// One for each side reel: the codes of its gems from its first cell's stop on, a byte for each.
pub(super) const SIDE_GEMS: usize = SHAPE + 3;

const FIELDS: usize = SIDE_GEMS + MAX_SIDE_REELS;
const CACHE_LINE_WORDS: usize = 8;

pub(super) struct Queue {
    /// Plain zeroed words, so that the system maps only the fields that a game uses.
    words: Vec<u64>,
    /// Where the first field starts: at a cache line, so that no aligned vector straddles two.
    start: usize,
    pub len: usize,
}

impl Default for Queue {
    fn default() -> Self {
        let words = vec![0_u64; FIELDS * PADDED_SPINS + CACHE_LINE_WORDS];
        let start = words.as_ptr().align_offset(8 * CACHE_LINE_WORDS) % CACHE_LINE_WORDS;
        Self { words, start, len: 0 }
    }
}

impl Queue {
    /// A view for one pass. Its fields have a constant size, which spares most checks of bounds.
    #[inline(always)]
    pub fn fields(&mut self) -> Fields<'_> {
        let fields = self.words[self.start..].as_chunks_mut().0.first_chunk_mut();
        Fields { fields: fields.expect("there are words for every field"), len: self.len }
    }

    #[inline(always)]
    pub fn field(&self, field: usize) -> &[u64] {
        &self.words[self.start + field * PADDED_SPINS..][..self.len]
    }
}

pub(super) struct Fields<'a> {
    fields: &'a mut [[u64; PADDED_SPINS]; FIELDS],
    /// A pass that changes this copies it back to the queue.
    pub len: usize,
}

impl Fields<'_> {
    #[inline(always)]
    pub fn field_mut(&mut self, field: usize) -> &mut [u64] {
        &mut self.fields[field][..self.len]
    }

    pub fn three_fields(&mut self, fields: [usize; 3]) -> [&mut [u64]; 3] {
        let fields = self.fields.get_disjoint_mut(fields).expect("the fields differ");
        fields.map(|field| &mut field[..self.len])
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, field: usize, at: usize) -> Lanes<S> {
        Lanes::<S>::from_slice(simd, &self.fields[field][at..at + Lanes::<S>::LEN])
    }

    #[inline(always)]
    pub fn load_planes<S: Simd, const PLANES: usize>(
        &self,
        simd: S,
        first: usize,
        at: usize,
    ) -> [Lanes<S>; PLANES] {
        let mut planes = [splat(simd, 0); PLANES];
        for plane in 0..PLANES {
            planes[plane] = self.load(simd, first + plane, at);
        }
        planes
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, field: usize, at: usize, value: Lanes<S>) {
        value.store_slice(&mut self.fields[field][at..at + Lanes::<S>::LEN]);
    }

    /// The lanes of the vector at `at` that hold spins.
    #[inline(always)]
    pub fn live<S: Simd>(&self, simd: S, at: usize) -> LaneMask<S> {
        let lanes = Lanes::<S>::from_fn(simd, |lane| lane as u64).cast_signed();
        lanes.simd_lt(splat(simd, (self.len - at) as u64).cast_signed())
    }

    /// Makes room for the chosen lanes at the end, to be filled field by field.
    #[inline(always)]
    pub fn append<S: Simd>(&mut self, chosen: LaneMask<S>) -> Appending<'_, S> {
        let at = self.len;
        self.len += chosen.to_bitmask().count_ones() as usize;
        Appending { fields: self.fields, at, chosen }
    }
}

pub(super) struct Appending<'a, S: Simd> {
    fields: &'a mut [[u64; PADDED_SPINS]; FIELDS],
    at: usize,
    chosen: LaneMask<S>,
}

impl<S: Simd> Appending<'_, S> {
    #[inline(always)]
    pub fn put(&mut self, field: usize, value: Lanes<S>) {
        packed::<S>(self.chosen, value)
            .store_slice(&mut self.fields[field][self.at..self.at + Lanes::<S>::LEN]);
    }
}
