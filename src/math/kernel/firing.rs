//! Fires one effect on one spin's board, in scalar code, and keeps what effects need of each spin.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::codes::Codes;
use super::effects::{EffectPlan, EffectsPlan};
use super::events::GroupsFound;
use super::keystream::{
    BLOCK_WORDS, BatchKey, INTERLEAVED, Words, empty_blocks, low_labels, make_blocks, unsigned,
};
use super::planes::{EACH_BYTE, bits};
use super::queue::{BATCH_SPINS, PADDED_SPINS, Queue, label};
use crate::game::board::Gem;
use crate::game::fair::{Purpose, Stream};
use crate::game::rules::Area;

/// What a spin's settle effects wait for, and which of them it has tried.
#[derive(Clone, Copy, Default)]
pub(super) struct Meter {
    pub gems: u32,
    tried: u32,
}

impl Meter {
    /// Whether the effect is to be tried now. It then counts as tried.
    #[inline(always)]
    pub fn tries(&mut self, effect: &EffectPlan) -> bool {
        let is_due = self.tried & effect.bit == 0 && self.gems >= effect.rule.meter;
        self.tried |= effect.bit * u32::from(is_due);
        is_due
    }
}

/// The memory that effects need for a batch. It is empty until a level has some.
#[derive(Default)]
pub(super) struct EffectBuffers {
    /// By slot.
    meters: Vec<Meter>,
    words: EffectWords,
    /// One spin's groups, each with its cells in the order of their numbers, and its gem.
    groups: Vec<(u64, Gem)>,
    areas: Vec<u64>,
    /// Cells with the code of any gem that they get.
    picks: Vec<(u64, u64)>,
}

/// Each spin's first block is made in vectors. The few that need more go on with `rand_chacha`.
#[derive(Default)]
struct EffectWords {
    /// By word, then by slot.
    first_block: Vec<[u32; PADDED_SPINS]>,
    /// By slot, the index of the next word. From the block's length on, that of a stream.
    next: Vec<u16>,
    streams: Vec<Stream>,
}

/// The effects of one batch.
pub(super) struct EffectState<'a> {
    buffers: &'a mut EffectBuffers,
    /// A batch whose stops were given, and not drawn, has none. Its effects must draw nothing.
    key: Option<BatchKey<'a>>,
}

/// What an effect sees of one spin's board.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    pub label: u64,
    /// The cells in which gems stand.
    pub gems: u64,
    pub sources: u64,
    pub candidates: u64,
}

impl EffectBuffers {
    pub fn start<'a>(
        &'a mut self,
        plan: &EffectsPlan,
        spins: usize,
        key: Option<BatchKey<'a>>,
    ) -> EffectState<'a> {
        if !plan.on_settle.is_empty() {
            self.meters.resize(BATCH_SPINS, Meter::default());
            if plan.keeps_meter && key.is_some_and(|key| key.spin > 1) {
                self.meters[..spins].iter_mut().for_each(|meter| meter.tried &= plan.metered);
            } else {
                self.meters[..spins].fill(Meter::default());
            }
        }
        if plan.draws {
            self.words.first_block.resize(BLOCK_WORDS, [0; PADDED_SPINS]);
            self.words.next.clear();
            self.words.next.resize(spins, 0);
            self.words.streams.clear();
        }
        EffectState { buffers: self, key }
    }

    /// Lets the meter of a batch's `last` spin follow it to `slot`.
    pub fn move_meter(&mut self, last: usize, slot: usize) {
        if let Some(&meter) = self.meters.get(last) {
            self.meters[slot] = meter;
        }
    }
}

/// Makes the first block of the effects' words for each spin of a new batch.
#[simd]
pub(super) fn make_effect_words<S: Simd>(
    simd: S,
    key: &BatchKey<'_>,
    queue: &mut Queue,
    state: &mut EffectState<'_>,
) {
    let (lanes, queue) = (Words::<S>::LEN, &queue.fields());
    let (input, mut blocks) = (key.block(Purpose::Effects.first_block(0)), empty_blocks(simd));
    for first in (0..queue.len).step_by(INTERLEAVED * lanes) {
        make_blocks(
            simd,
            &input,
            &key.low_nonces::<S>(low_labels(simd, queue, first)),
            &mut blocks,
        );
        for (word, by_slot) in state.buffers.words.first_block.iter_mut().enumerate() {
            for vector in 0..INTERLEAVED {
                let at = first + vector * lanes;
                unsigned::<S>(blocks[vector][word % BLOCK_WORDS])
                    .store_slice(&mut by_slot[at..at + lanes]);
            }
        }
    }
}

impl EffectWords {
    #[inline(always)]
    fn next(&mut self, key: Option<BatchKey<'_>>, label: u64) -> u32 {
        let slot = label::slot(label);
        match self.first_block.get(usize::from(self.next[slot])) {
            Some(by_slot) => {
                self.next[slot] += 1;
                by_slot[slot]
            }
            None => self.beyond_the_block(key, label),
        }
    }

    #[cold]
    fn beyond_the_block(&mut self, key: Option<BatchKey<'_>>, label: u64) -> u32 {
        let next = &mut self.next[label::slot(label)];
        if usize::from(*next) == BLOCK_WORDS {
            let key = key.expect("a batch whose effects draw has a key");
            self.streams.push(key.stream_from(label, Purpose::Effects.first_block(0) + 1));
            *next += self.streams.len() as u16;
        }
        self.streams[usize::from(*next) - BLOCK_WORDS - 1].word()
    }
}

/// Exchanges rows and columns. The bits of the result are in the order of the cells' numbers.
#[inline(always)]
fn flipped(mut cells: u64) -> u64 {
    for (shift, mask) in
        [(7, 0x00aa_00aa_00aa_00aa), (14, 0x0000_cccc_0000_cccc), (28, 0xf0f0_f0f0)]
    {
        let difference = (cells ^ cells >> shift) & mask;
        cells ^= difference ^ difference << shift;
    }
    cells
}

impl EffectState<'_> {
    #[inline(always)]
    pub fn meter(&mut self, label: u64) -> &mut Meter {
        &mut self.buffers.meters[label::slot(label)]
    }

    /// Whether a settle effect is due, and might pick a cell. If not, a due one counts as tried, and
    /// has used its word.
    #[inline(always)]
    pub fn may_act(&mut self, effect: &EffectPlan, label: u64, candidates: u64) -> bool {
        let (mut meter, slot) = (*self.meter(label), label::slot(label));
        if !meter.tries(effect) {
            return false;
        }
        if candidates != 0 {
            let words = &mut self.buffers.words;
            let mut next = words.next.get(slot).copied().unwrap_or(0);
            // A word past the first block stands in as 0, and then the full search decides.
            let answer = effect.chance.draw(|| {
                next += 1;
                words.first_block.get(usize::from(next - 1)).map_or(0, |by_slot| by_slot[slot])
            });
            if answer == 1 || usize::from(next) > BLOCK_WORDS {
                return true;
            }
            words.next[slot] = next;
        }
        *self.meter(label) = meter;
        false
    }

    /// The cells that an effect picks from the whole board, and the code of any gem that they get.
    #[inline(always)]
    pub fn fire_on_board(
        &mut self,
        effect: &EffectPlan,
        label: u64,
        candidates: u64,
    ) -> (u64, u64) {
        let (words, key) = (&mut self.buffers.words, self.key);
        let next_word = &mut || words.next(key, label);
        let picked = match effect.count {
            Some(_) => flipped(effect.pick(flipped(candidates), next_word)),
            None => effect.pick(candidates, next_word),
        };
        (picked, if picked == 0 { 0 } else { effect.code(next_word) })
    }

    /// What the effect picks, in order. `found` has the groups of a win.
    ///
    /// It works on flipped boards throughout, since every draw follows the order of the cells.
    #[inline(never)]
    pub fn fire(
        &mut self,
        codes: &Codes,
        effect: &EffectPlan,
        seen: Sighting,
        found: Option<&GroupsFound<'_>>,
    ) -> &[(u64, u64)] {
        let EffectBuffers { words, groups, areas, picks, .. } = &mut *self.buffers;
        let (sources, board) = (flipped(seen.sources), [seen.gems, seen.candidates].map(flipped));
        let (rule, key) = (&effect.rule, self.key);
        let next_word = &mut || words.next(key, seen.label);
        groups.clear();
        areas.clear();
        picks.clear();
        let Some(found) = found else {
            effect.fire_from(sources, u64::MAX, board, areas, picks, next_word);
            return picks;
        };
        for (event, cells) in found.of(seen.label) {
            if cells & seen.sources != 0 && cells.count_ones() as usize >= rule.min_cells {
                groups.push((flipped(cells), codes.base(event.code())));
            }
        }
        groups.sort_unstable_by(|&(one, gem), &(other, other_gem)| {
            let by_lowest = (one.trailing_zeros(), gem).cmp(&(other.trailing_zeros(), other_gem));
            by_lowest.then_with(|| bits(one).cmp(bits(other)))
        });
        for &(group, _) in groups.iter() {
            effect.fire_from(sources & group, group, board, areas, picks, next_word);
        }
        picks
    }
}

impl EffectPlan {
    /// Fires on the area of each source that is not among `areas` yet. All cells are flipped.
    #[inline(always)]
    fn fire_from(
        &self,
        sources: u64,
        group: u64,
        [gems, candidates]: [u64; 2],
        areas: &mut Vec<u64>,
        picks: &mut Vec<(u64, u64)>,
        next_word: &mut impl FnMut() -> u32,
    ) {
        let share_an_area = matches!(self.rule.area, Area::Group | Area::Board) && !self.rule.each;
        for source in bits(if share_an_area { sources & sources.wrapping_neg() } else { sources }) {
            let (row, column) = (0xff << (source / 8 * 8), EACH_BYTE << (source % 8));
            let area = gems
                & match self.rule.area {
                    Area::Cell => 1 << source,
                    Area::Group => group,
                    Area::Row => row,
                    Area::Column => column,
                    Area::Around => {
                        let beside = column << 1 & !EACH_BYTE | (column & !EACH_BYTE) >> 1;
                        (row | row << 8 | row >> 8) & (column | beside)
                    }
                    Area::Board => u64::MAX,
                };
            if !self.rule.each {
                if areas.contains(&area) {
                    continue;
                }
                areas.push(area);
            }
            let picked = self.pick(area & candidates, next_word);
            if picked != 0 {
                picks.push((flipped(picked), self.code(next_word)));
            }
        }
    }

    #[inline(always)]
    fn code(&self, next_word: &mut impl FnMut() -> u32) -> u64 {
        self.becomes.as_ref().map_or(0, |gems| gems.draw(next_word).into())
    }

    #[inline(always)]
    fn pick(&self, candidates: u64, next_word: &mut impl FnMut() -> u32) -> u64 {
        if candidates == 0 || self.chance.draw(&mut *next_word) == 0 {
            return 0;
        }
        let Some(count) = &self.count else { return candidates };
        let (mut left, all) = (candidates, candidates.count_ones());
        for options in (1..=all).rev().take(count.draw(&mut *next_word) as usize) {
            let mut ticket = if options == 1 { 0 } else { options };
            while ticket >= options {
                ticket = (u64::from(next_word()) / ((1 << 32) / u64::from(options))) as u32;
            }
            left ^= bits(left).nth(ticket as usize).map_or(0, |cell| 1 << cell);
        }
        candidates ^ left
    }
}
