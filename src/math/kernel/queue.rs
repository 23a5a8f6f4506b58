//! Rounds in flight, stored field by field so that a vector loads one field of several rounds.

use fearless_simd::prelude::*;

use super::plan::{MAX_PLANES, MAX_TAPE_WORDS};

/// One `u64` for each of several rounds.
pub(super) type Lanes<S> = <S as Simd>::u64s;
/// A yes or no for each of those rounds.
pub(super) type Which<S> = <S as Simd>::mask64s;

/// Enough rounds that deep waves still fill their lanes, and few enough to stay in the L2 cache.
pub(super) const BATCH_ROUNDS: usize = 4096;
/// Whole vectors are written past a queue's end. This also keeps fields from sharing cache sets.
const FIELD_WORDS: usize = BATCH_ROUNDS + 72;

/// The field that names a round and counts its steps; see `events::label`.
pub(super) const LABEL: usize = 0;
/// The field with a byte for each column: how many of its cells have cleared so far.
pub(super) const USED: usize = 1;
/// The field with the cells that the last step cleared.
pub(super) const HOLES: usize = 2;

pub(super) const fn board_field(plane: usize) -> usize {
    3 + plane
}

pub(super) const fn tape_field<const PLANES: usize>(word: usize, plane: usize) -> usize {
    board_field(PLANES * (word + 1) + plane)
}

pub(super) struct Queue {
    fields: Vec<[u64; FIELD_WORDS]>,
    pub len: usize,
}

impl Queue {
    pub fn new() -> Self {
        Self { fields: vec![[0; FIELD_WORDS]; tape_field::<MAX_PLANES>(MAX_TAPE_WORDS, 0)], len: 0 }
    }

    #[inline(always)]
    pub fn field(&self, field: usize) -> &[u64] {
        &self.fields[field][..self.len]
    }

    #[inline(always)]
    pub fn field_mut(&mut self, field: usize) -> &mut [u64] {
        &mut self.fields[field][..self.len]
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
        for (index, plane) in planes.iter_mut().enumerate() {
            *plane = self.load(simd, first + index, at);
        }
        planes
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, field: usize, at: usize, value: Lanes<S>) {
        value.store_slice(&mut self.fields[field][at..at + Lanes::<S>::LEN]);
    }

    /// The lanes of the vector at `at` that hold rounds.
    #[inline(always)]
    pub fn live<S: Simd>(&self, simd: S, at: usize) -> Which<S> {
        let lanes = Lanes::<S>::from_fn(simd, |lane| lane as u64).cast_signed();
        lanes.simd_lt(splat(simd, (self.len - at) as u64).cast_signed())
    }

    /// Makes room for the chosen lanes at the end, to be filled field by field.
    #[inline(always)]
    pub fn append<S: Simd>(&mut self, chosen: Which<S>) -> Appending<'_, S> {
        let at = self.len;
        self.len += chosen.to_bitmask().count_ones() as usize;
        Appending { queue: self, at, chosen }
    }
}

pub(super) struct Appending<'a, S: Simd> {
    queue: &'a mut Queue,
    at: usize,
    chosen: Which<S>,
}

impl<S: Simd> Appending<'_, S> {
    #[inline(always)]
    pub fn put(&mut self, field: usize, value: Lanes<S>) {
        self.queue.store::<S>(field, self.at, packed::<S>(self.chosen, value));
    }
}

#[inline(always)]
pub(super) fn splat<S: Simd>(simd: S, value: u64) -> Lanes<S> {
    Lanes::<S>::splat(simd, value)
}

/// `value` in the chosen lanes, and 0 in the others.
#[inline(always)]
pub(super) fn only<S: Simd>(chosen: Which<S>, value: Lanes<S>) -> Lanes<S> {
    chosen.select(value, splat(value.token(), 0))
}

/// The chosen lanes first. SSE2 has no instruction for it, but with two lanes, one that is
/// not chosen can simply take the other's value.
#[inline(always)]
pub(super) fn packed<S: Simd>(chosen: Which<S>, value: Lanes<S>) -> Lanes<S> {
    if Lanes::<S>::LEN == 2 {
        chosen.select(value, value.reverse())
    } else {
        value.compress(chosen)
    }
}
