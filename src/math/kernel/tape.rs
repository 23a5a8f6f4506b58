//! For a level with weights, which word of the keystream draws which cell of the tape.

use std::array;

use super::keystream::{BLOCK_WORDS, signed};
use super::planes::{Code, MAX_PLANES};
use super::queue::MAX_TAPE_WORDS;
use crate::game::board::{Gem, Grid};
use crate::game::rules::{ColumnWeights, Weights};
use crate::input::limits::MAX_GEM_KINDS;

pub(super) struct TapePlan {
    /// How many blocks the opening board takes.
    pub opening_blocks: usize,
    pub blocks: Vec<Block>,
    /// A word above this may be discarded in some column.
    pub highest_safe_word: i32,
}

/// Where the sixteen words of one ChaCha20 block go, if none is discarded.
pub(super) struct Block {
    pub patches: Vec<Patch>,
    /// For each draw, the highest word that is not discarded.
    pub highest_kept_words: [i32; BLOCK_WORDS],
    /// How many words of the tape are in use once this block is dealt.
    pub tape_words: usize,
    /// Added to the columns' counts of cleared cells, this sets a byte's top bit if the tape is short.
    pub shortage_bias: u64,
}

/// The draws of a block that land in one word of the tape.
pub(super) struct Patch {
    pub tape_word: usize,
    /// Whether no earlier block wrote to this word.
    pub is_first: bool,
    /// The draws for the word's low and high 32 bits.
    pub halves: [Half; 2],
}

#[derive(Default)]
pub(super) struct Half {
    pub draws: Vec<Draw>,
    /// The planes if every draw gave its `first_gem`.
    pub start: [u32; MAX_PLANES],
}

pub(super) struct Draw {
    pub word: usize,
    /// The cell, within its half of the tape word.
    pub bit: u32,
    /// The index of the first gem that has weight.
    pub first_gem: usize,
    /// A word above entry `n` draws a gem after gem `n`.
    pub thresholds: [i32; MAX_GEM_KINDS],
}

/// The tape word and the bit of the cell that a spin's `n`th draw fills.
fn place_of_draw(n: usize, columns: usize) -> (usize, usize) {
    let (column, row) = (n % columns, n / columns);
    (row / 8, 8 * column + row % 8)
}

impl TapePlan {
    pub fn new(grid: Grid, source: &ColumnWeights) -> Self {
        let block_count = MAX_TAPE_WORDS * 8 * grid.columns / BLOCK_WORDS;
        let tables = source.opening.iter().chain(&source.refill);
        Self {
            opening_blocks: grid.cell_count().div_ceil(BLOCK_WORDS),
            blocks: (0..block_count).map(|number| Block::new(grid, source, number)).collect(),
            highest_safe_word: tables
                .map(|weights| highest_word_below(weights.total(), weights))
                .fold(i32::MAX, i32::min),
        }
    }
}

impl Block {
    fn new(Grid { columns, rows }: Grid, source: &ColumnWeights, number: usize) -> Self {
        let mut patches: Vec<Patch> = Vec::new();
        let highest_kept_words = array::from_fn(|word| {
            let n = number * BLOCK_WORDS + word;
            let (tape_word, bit) = place_of_draw(n, columns);
            if patches.last().is_none_or(|patch| patch.tape_word != tape_word) {
                patches.push(Patch { tape_word, is_first: bit == 0, halves: Default::default() });
            }
            let last = patches.len() - 1;
            let by_column = if n / columns < rows { &source.opening } else { &source.refill };
            let weights = &by_column[n % columns];
            patches[last].halves[bit / 32].add(word, bit % 32, weights);
            highest_word_below(weights.total(), weights)
        });

        let dealt = (number + 1) * BLOCK_WORDS;
        let spare_rows = |column: usize| (dealt - column).div_ceil(columns).saturating_sub(rows);
        Self {
            tape_words: place_of_draw(dealt - 1, columns).0 + 1,
            shortage_bias: (0..columns).map(|c| (0x7f - spare_rows(c) as u64) << (8 * c)).sum(),
            patches,
            highest_kept_words,
        }
    }
}

impl Half {
    fn add(&mut self, word: usize, bit: usize, weights: &Weights) {
        let mut running_sum = 0;
        let thresholds = array::from_fn(|gem| {
            running_sum += weights.each().get(gem).copied().unwrap_or(0);
            // No word may pass a gem without weight at the start of the list, or the last gem.
            let is_passable = (1..weights.total()).contains(&running_sum);
            if is_passable { highest_word_below(running_sum, weights) } else { i32::MAX }
        });
        let first_gem = weights.each().iter().take_while(|&&weight| weight == 0).count();
        for (plane, start) in self.start.iter_mut().enumerate() {
            *start |= u32::from(Code::of(Gem::from_index(first_gem)).has(plane)) << bit;
        }
        self.draws.push(Draw { word, bit: 1 << bit, first_gem, thresholds });
    }
}

fn highest_word_below(ticket: u32, weights: &Weights) -> i32 {
    signed((u64::from(ticket) * weights.words_per_ticket() - 1) as u32)
}
