//! Gems from reel strips. A table holds the eight rows that each stop shows, as bit planes.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::codes::Codes;
use super::keystream::{
    BLOCK_WORDS, BatchKey, Blocks, INTERLEAVED, SignedWords, Words, empty_blocks, low_labels,
    make_blocks, signed, unsigned,
};
use super::lookup::DrawTable;
use super::planes::{Lanes, MAX_PLANES, MAX_SIDE, bits, transposed};
use super::queue::{BATCH_SPINS, LABEL, PADDED_SPINS, Queue, USED, label, tape_field};
use crate::game::fair::Stream;
use crate::game::rules::{Reels, Strip};

pub(super) struct ReelPlan {
    pub columns: usize,
    /// Those of every strip. An index into this is a *position*.
    windows: Vec<Window>,
    /// By position, the same for the planes of forms. It is empty on a level without variants.
    form_windows: Vec<u32>,
    pub sets: Vec<SetPlan>,
    set_table: DrawTable,
}

/// What one stop shows.
#[derive(Clone, Copy)]
struct Window {
    /// A byte for each plane, with a bit for each row.
    planes: u32,
    /// The position of this stop. A strip's last stops are repeated before its first, so a position
    /// can fall by a column's height, and then wraps around by reading this.
    position: u32,
}

pub(super) struct SetPlan {
    /// In the order of their draws: each column's strip, then each column's refill strip, if any.
    pub strips: Vec<StripPlan>,
    /// The highest word that draws this set or an earlier one.
    highest_word: i32,
    has_weight: bool,
}

#[derive(Clone, Copy)]
pub(super) struct StripPlan {
    /// The position of stop 0.
    pub start: u32,
    pub stops: u32,
    words_per_stop: u64,
}

/// Where the spins of a batch stand on their strips, by column and then by slot.
pub(super) struct Positions {
    /// The opening board's positions. Looking up replaces them with what they show, and a refill
    /// leaves its own gems here, by place in the queue.
    pub opening: Vec<[u32; PADDED_SPINS]>,
    pub refill: Vec<[u32; PADDED_SPINS]>,
    /// What the last look-up found in the planes of forms.
    pub forms: Vec<[u32; PADDED_SPINS]>,
}

impl Default for Positions {
    fn default() -> Self {
        let columns = || vec![[0; PADDED_SPINS]; MAX_SIDE];
        Self { opening: columns(), refill: columns(), forms: columns() }
    }
}

impl Positions {
    /// Where the stops of a set's `draw`th strip go.
    pub fn of_draw(&mut self, columns: usize, draw: usize) -> &mut [u32; PADDED_SPINS] {
        if draw < columns { &mut self.opening[draw] } else { &mut self.refill[draw - columns] }
    }
}

impl ReelPlan {
    pub fn new(columns: usize, reels: &Reels, codes: &Codes) -> Self {
        let (mut windows, mut form_windows, mut words) = (Vec::new(), Vec::new(), 0);
        let mut add_windows = |strip: &Strip| {
            let (start, stops) = (windows.len() + MAX_SIDE, strip.length());
            for stop in (0..MAX_SIDE + stops).map(|index| (index + MAX_SIDE * (stops - 1)) % stops)
            {
                let rows = (0..MAX_SIDE).map(|row| codes.in_row(strip.gem(stop, row), row));
                let [planes, forms] =
                    rows.fold([0; 2], |all, row| [all[0] | row[0], all[1] | row[1]]);
                windows.push(Window { planes, position: (start + stop) as u32 });
                form_windows.push(forms);
            }
            StripPlan::new(start, stops)
        };
        let sets = reels.sets.iter().zip(reels.weights.each()).map(|(set, &weight)| {
            words += u64::from(weight) * reels.weights.words_per_ticket();
            SetPlan {
                strips: set.all_strips().map(&mut add_windows).collect(),
                highest_word: signed(words.saturating_sub(1) as u32),
                has_weight: weight > 0,
            }
        });
        let sets = sets.collect();
        if codes.planes() <= MAX_PLANES {
            form_windows.clear();
        }
        Self { columns, windows, form_windows, sets, set_table: DrawTable::new(&reels.weights) }
    }

    /// Draws one spin's stops afresh from `rand_chacha`, and skips any discarded words.
    #[cold]
    #[inline(never)]
    fn draw_again(&self, key: &BatchKey<'_>, label: u64, positions: &mut Positions) {
        let (mut stream, slot) = (key.stream_from(label, 0), label::slot(label));
        let set = &self.sets[usize::from(self.set_table.draw(|| stream.word()))];
        for (draw, strip) in set.strips.iter().enumerate() {
            let position = strip.draw_singly(&mut stream);
            positions.of_draw(self.columns, draw)[slot] = position;
            positions.refill[draw % self.columns][slot] = position;
        }
    }

    /// Looks up the opening boards of a batch's first `spins` slots.
    pub fn look_up_opening(&self, spins: usize, positions: &mut Positions) {
        for (column, forms) in
            positions.opening[..self.columns].iter_mut().zip(&mut positions.forms)
        {
            if !self.form_windows.is_empty() {
                for (form, &position) in forms.iter_mut().zip(&column[..spins]) {
                    *form = self.form_windows[position as usize];
                }
            }
            for entry in &mut column[..spins] {
                *entry = self.windows[*entry as usize].planes;
            }
        }
    }

    /// Moves each column of each spin on by the cells that it cleared, and looks up what it shows.
    pub fn look_up_refills(&self, queue: &Queue, positions: &mut Positions) {
        let Positions { opening, refill, forms } = positions;
        let columns = opening.iter_mut().zip(refill).zip(forms).take(self.columns);
        for (column, ((shown, positions), forms)) in columns.enumerate() {
            let positions = &mut positions[..BATCH_SPINS];
            if !self.form_windows.is_empty() {
                for ((form, &label), used) in
                    forms.iter_mut().zip(queue.field(LABEL)).zip(queue.field(USED))
                {
                    let cleared = (used >> (8 * column)) as u8;
                    *form = self.form_windows
                        [(positions[label::slot(label)] - u32::from(cleared)) as usize];
                }
            }
            for ((shown, &label), used) in
                shown.iter_mut().zip(queue.field(LABEL)).zip(queue.field(USED))
            {
                let position = &mut positions[label::slot(label)];
                let cleared = (used >> (8 * column)) as u8;
                let window = self.windows[(*position - u32::from(cleared)) as usize];
                (*shown, *position) = (window.planes, window.position);
            }
        }
    }
}

impl StripPlan {
    pub fn new(start: usize, stops: usize) -> Self {
        Self { start: start as u32, stops: stops as u32, words_per_stop: (1 << 32) / stops as u64 }
    }

    /// The position that a stream draws.
    pub fn draw_singly(self, stream: &mut Stream) -> u32 {
        loop {
            let stop = u64::from(stream.word()) / self.words_per_stop;
            if stop < u64::from(self.stops) {
                return self.start + stop as u32;
            }
        }
    }

    /// The position that each word draws, and whether the word is discarded.
    #[inline(always)]
    pub fn draw<S: Simd>(self, words: SignedWords<S>) -> (Words<S>, S::mask32s) {
        let highest_kept = signed((self.words_per_stop * u64::from(self.stops) - 1) as u32);
        // With up to 2^12 stops, this product fits, and is the quotient or one below it.
        let guess = ((unsigned::<S>(words) >> 12) * self.stops) >> 20;
        let remainder = words - (guess * self.words_per_stop as u32).cast_signed();
        let is_below = remainder.simd_gt(signed((self.words_per_stop - 1) as u32));
        let position = guess + self.start;
        (is_below.select(position + 1, position), words.simd_gt(highest_kept))
    }
}

/// Draws the reel set and the stops of each spin of a new batch.
#[simd]
pub(super) fn draw_stops<S: Simd>(
    simd: S,
    reels: &ReelPlan,
    key: &BatchKey<'_>,
    queue: &mut Queue,
    positions: &mut Positions,
) {
    let (lanes, columns, queue) = (Words::<S>::LEN, reels.columns, &mut queue.fields());
    let most_words = reels.sets.iter().map(|set| 1 + set.strips.len()).max().unwrap_or(0);
    let inputs = [key.block(0), key.block(1)];
    let mut blocks: [Blocks<S>; 2] = [empty_blocks(simd); 2];
    for first in (0..queue.len).step_by(INTERLEAVED * lanes) {
        let nonces = key.low_nonces::<S>(low_labels(simd, queue, first));
        for block in 0..most_words.div_ceil(BLOCK_WORDS) {
            make_blocks(simd, &inputs[block], &nonces, &mut blocks[block]);
        }
        for vector in 0..INTERLEAVED {
            let (at, set_word) = (first + vector * lanes, blocks[0][vector][0]);
            // The lanes that no set has claimed yet. Any left at the end discarded their first word.
            let mut unclaimed = S::mask32s::splat(simd, true);
            let mut discarded = !unclaimed;
            for set in reels.sets.iter().filter(|set| set.has_weight) {
                let chosen = unclaimed & !set_word.simd_gt(set.highest_word);
                unclaimed &= !chosen;
                for (draw, strip) in set.strips.iter().enumerate() {
                    let word = draw + 1;
                    let (drawn, discards) =
                        strip.draw::<S>(blocks[word / BLOCK_WORDS][vector][word % BLOCK_WORDS]);
                    discarded |= chosen & discards;
                    store_chosen::<S>(
                        chosen,
                        drawn,
                        &mut positions.of_draw(columns, draw)[at..at + lanes],
                    );
                    if set.strips.len() == columns {
                        store_chosen::<S>(
                            chosen,
                            drawn,
                            &mut positions.refill[draw][at..at + lanes],
                        );
                    }
                }
            }
            for lane in bits((discarded | unclaimed).to_bitmask()) {
                if let Some(&label) = queue.field_mut(LABEL).get(at + lane) {
                    reels.draw_again(key, label, positions);
                }
            }
        }
    }
}

#[inline(always)]
fn store_chosen<S: Simd>(chosen: S::mask32s, value: Words<S>, place: &mut [u32]) {
    chosen.select(value, Words::<S>::from_slice(value.token(), place)).store_slice(place);
}

/// Turns the columns that were looked up into planes, where `advance` expects a board's new gems.
#[simd]
pub(super) fn gather_planes<S: Simd>(
    simd: S,
    planes: usize,
    positions: &Positions,
    queue: &mut Queue,
) {
    let (lanes, mut queue) = (Words::<S>::LEN, queue.fields());
    for (first_plane, columns) in
        (0..planes).step_by(MAX_PLANES).zip([&positions.opening, &positions.forms])
    {
        let columns = &columns[..MAX_SIDE];
        for at in (0..queue.len).step_by(lanes) {
            let mut halves = [[Words::<S>::splat(simd, 0); 4]; 2];
            for column in 0..MAX_SIDE {
                halves[column / 4][column % 4] =
                    Words::<S>::from_slice(simd, &columns[column][at..at + lanes]);
            }
            let halves = [transposed::<S>(halves[0]), transposed::<S>(halves[1])];
            for plane in 0..MAX_PLANES {
                if first_plane + plane == planes {
                    break;
                }
                let (first, second) = halves[0][plane].interleave(halves[1][plane]);
                let field = tape_field(planes, 0, first_plane + plane);
                queue.store::<S>(field, at, first.bitcast());
                queue.store::<S>(field, at + Lanes::<S>::LEN, second.bitcast());
            }
        }
    }
}
