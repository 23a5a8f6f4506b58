//! For a level with weights, which word of the keystream draws which cell of the tape.

use std::array;

use super::codes::Codes;
use super::keystream::{BLOCK_WORDS, signed};
use super::lookup::DrawTable;
use super::planes::{MAX_BASE_GEMS, MAX_PLANES};
use super::queue::MAX_TAPE_WORDS;
use crate::game::board::Gem;
use crate::game::rules::{ColumnWeights, Level, Weights};

pub(super) struct TapePlan {
    /// How many blocks the opening board takes.
    pub opening_blocks: usize,
    pub blocks: Vec<Block>,
    /// A word above this may be discarded in some column.
    pub highest_safe_word: i32,
    /// For dealing one spin by itself: the opening tables, then the refill tables.
    pub tables: Vec<DrawTable>,
}

/// Where the sixteen words of one ChaCha20 block go, if none is discarded.
pub(super) struct Block {
    pub patches: Vec<Patch>,
    pub places: [Place; BLOCK_WORDS],
    /// How many words of the tape are in use once this block is dealt.
    pub tape_words: usize,
    /// Added to the columns' counts of cleared cells, this sets a byte's top bit if the tape is short.
    pub shortage_bias: u64,
}

/// The cell of the tape that a draw fills, and the index of its table.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub tape_word: usize,
    pub bit: usize,
    pub table: usize,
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
    /// The planes if every draw gave the first gem that has weight.
    pub start: [u32; MAX_PLANES],
    /// An extended plan has these instead, since the codes of its gems follow no one pattern.
    pub columns: [ColumnDraws; 4],
}

pub(super) struct Draw {
    pub word: usize,
    /// The cell, within its half of the tape word.
    pub bit: u32,
    /// A word above entry `n` draws a gem after gem `n`.
    pub thresholds: [i32; MAX_BASE_GEMS],
}

/// The draws for one column. Gems are in the form of `Codes::in_row`.
#[derive(Default)]
pub(super) struct ColumnDraws {
    pub start: [u32; 2],
    /// For the planes of base gems, and for those of forms.
    pub flips: [Vec<Flip>; 2],
}

/// A word above the threshold draws a later gem, whose code differs in these bits.
pub(super) struct Flip {
    pub word: u32,
    pub threshold: i32,
    pub bits: u32,
}

impl TapePlan {
    /// The error completes "the level has".
    pub fn new(
        level: &Level,
        source: &ColumnWeights,
        codes: &Codes,
        is_extended: bool,
    ) -> Result<Self, &'static str> {
        let mut heights = level.heights().iter().zip(source.opening.iter().zip(&source.refill));
        if heights.any(|(choice, (opening, refill))| choice.values().len() > 1 && opening != refill)
        {
            return Err("`refill_weight` in a column that draws its height");
        }
        let block_count = MAX_TAPE_WORDS * 8 * level.columns() / BLOCK_WORDS;
        let tables: Vec<_> = source.tables().collect();
        let block = |number| Block::new(level, number, &tables, codes, is_extended);
        let rows = (0..level.columns()).map(|column| level.greatest_height(column)).max();
        Ok(Self {
            opening_blocks: (level.columns() * rows.unwrap_or(0)).div_ceil(BLOCK_WORDS),
            blocks: (0..block_count).map(block).collect(),
            highest_safe_word: (tables.iter())
                .map(|weights| highest_word_below(weights.total(), weights))
                .fold(i32::MAX, i32::min),
            tables: source.tables().map(DrawTable::new).collect(),
        })
    }
}

impl Block {
    fn new(
        level: &Level,
        number: usize,
        tables: &[&Weights],
        codes: &Codes,
        is_extended: bool,
    ) -> Self {
        let columns = level.columns();
        let places: [_; BLOCK_WORDS] = array::from_fn(|word| {
            let draw = number * BLOCK_WORDS + word;
            let (column, row) = (draw % columns, draw / columns);
            let table = if row < level.greatest_height(column) { column } else { columns + column };
            Place { tape_word: row / 8, bit: 8 * column + row % 8, table }
        });
        let mut patches: Vec<Patch> = Vec::new();
        for (word, &Place { tape_word, bit, table }) in places.iter().enumerate() {
            if patches.last().is_none_or(|patch| patch.tape_word != tape_word) {
                patches.push(Patch { tape_word, is_first: bit == 0, halves: Default::default() });
            }
            let last = patches.len() - 1;
            let half = &mut patches[last].halves[bit / 32];
            if is_extended {
                half.columns[bit / 8 % 4].add(word, bit % 8, tables[table], codes);
            } else {
                half.add(word, bit % 32, tables[table], codes);
            }
        }
        let dealt = (number + 1) * BLOCK_WORDS;
        let spare_rows = |column: usize| {
            (dealt - column).div_ceil(columns).saturating_sub(level.greatest_height(column))
        };
        Self {
            tape_words: places[BLOCK_WORDS - 1].tape_word + 1,
            shortage_bias: (0..columns).map(|c| (0x7f - spare_rows(c) as u64) << (8 * c)).sum(),
            patches,
            places,
        }
    }
}

impl Half {
    fn add(&mut self, word: usize, bit: usize, weights: &Weights, codes: &Codes) {
        let mut running_sum = 0;
        let thresholds = array::from_fn(|gem| {
            running_sum += weights.each().get(gem).copied().unwrap_or(0);
            // No word may pass a gem without weight at the start of the list, or the last gem.
            let is_passable = (1..weights.total()).contains(&running_sum);
            if is_passable { highest_word_below(running_sum, weights) } else { i32::MAX }
        });
        let first_gem = weights.each().iter().take_while(|&&weight| weight == 0).count();
        for (plane, start) in self.start.iter_mut().enumerate() {
            *start |= u32::from(codes.of(Gem::from_index(first_gem)).has(plane)) << bit;
        }
        self.draws.push(Draw { word, bit: 1 << bit, thresholds });
    }
}

impl ColumnDraws {
    fn add(&mut self, word: usize, row: usize, weights: &Weights, codes: &Codes) {
        let (mut before, mut tickets) = ([0; 2], 0);
        for (gem, &weight) in weights.each().iter().enumerate().filter(|(_, weight)| **weight > 0) {
            let code = codes.in_row(Gem::from_index(gem), row);
            for part in (0..2).filter(|&part| code[part] != before[part]) {
                let bits = code[part] ^ before[part];
                if tickets == 0 {
                    self.start[part] |= bits;
                } else {
                    let threshold = highest_word_below(tickets, weights);
                    self.flips[part].push(Flip { word: word as u32, threshold, bits });
                }
            }
            (before, tickets) = (code, tickets + weight);
        }
    }
}

pub(super) fn highest_word_below(ticket: u32, weights: &Weights) -> i32 {
    signed((u64::from(ticket) * weights.words_per_ticket() - 1) as u32)
}
