//! A level's rules, laid out for bit planes. Cell (column, row) is bit `8 × column + row`.

use std::array;

use super::keystream::signed;
use crate::game::board::Gem;
use crate::game::rules::{Level, Matching, Role, Rules, Weights};
use crate::input::limits::MAX_GEM_KINDS;

pub(super) const MAX_SIDE: usize = 8;
pub(super) const MAX_PLANES: usize = 4;
/// The tape's length in words of eight rows. Counts of rows must stay below 128 to add bytewise.
pub(super) const MAX_TAPE_WORDS: usize = 14;
pub(super) const BLOCK_WORDS: usize = 16;
/// The lowest bit of every column.
pub(super) const EACH_BYTE: u64 = u64::MAX / 0xff;
/// The distance in bits to the next cell in each of `Matching::directions`.
pub(super) const STRIDES: [u32; 4] = [1, 8, 9, 7];

pub(super) struct Plan {
    pub planes: usize,
    pub kinds: usize,
    pub rows: usize,
    pub min_group: usize,
    pub matching: Matching,
    pub max_steps: usize,
    /// Every cell.
    pub board: u64,
    /// For each direction, the cells that have a next one.
    pub linkable: [u64; 4],
    pub drill: Option<Code>,
    pub wild: Option<Code>,
    pub blocker: Option<Code>,
    /// Wilds join different gems, so each gem is then searched alone. Otherwise one `None` is all.
    pub layers: Vec<Option<Code>>,
    /// How many blocks the opening board takes.
    pub opening_blocks: usize,
    pub blocks: Vec<Block>,
    /// A word above this may be discarded in some column.
    pub highest_safe_word: i32,
}

/// A gem's Gray code. Neighbouring gems differ in one plane, so each threshold flips one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Code(pub usize);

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

impl Code {
    pub fn of(gem: Gem) -> Self {
        Self(gem.index() ^ gem.index() >> 1)
    }

    pub fn gem(self) -> Gem {
        Gem::from_index(self.0 ^ self.0 >> 1 ^ self.0 >> 2 ^ self.0 >> 3)
    }

    pub fn has(self, plane: usize) -> bool {
        self.0 >> plane & 1 == 1
    }
}

/// The tape word and the bit of the cell that a round's `n`th draw fills.
fn place_of_draw(n: usize, columns: usize) -> (usize, usize) {
    let (column, row) = (n % columns, n / columns);
    (row / 8, 8 * column + row % 8)
}

impl Plan {
    /// `None` if the board does not fit a word.
    pub fn new(rules: &Rules, level: &Level) -> Option<Self> {
        let grid = level.grid();
        if grid.columns > MAX_SIDE || grid.rows > MAX_SIDE {
            return None;
        }
        let is_known = matches!(level.source(), crate::game::rules::GemSource::Weights(_))
            && !level.matching().directions().is_empty()
            && level.cell_multipliers().is_empty()
            && level.gem_with(Role::Scatter).or(level.gem_with(Role::Multiplier)).is_none();
        if !is_known {
            return None;
        }
        let cells_with_next = |direction| {
            let places = (0..grid.columns).flat_map(|c| (0..grid.rows).map(move |r| (c, r)));
            let linked =
                places.filter(|&(c, r)| grid.neighbour(grid.cell(c, r), direction).is_some());
            linked.fold(0, |cells, (column, row)| cells | 1 << (8 * column + row))
        };
        let directions = Matching::LinesAndDiagonals.directions();
        let code_of = |role| level.gem_with(role).filter(|&gem| level.can_draw(gem)).map(Code::of);
        let layers = match code_of(Role::Wild) {
            Some(_) => level.paying_gems().map(|(gem, _)| Some(Code::of(gem))).collect(),
            None => vec![None],
        };
        let highest_kept = |weights: &Weights| highest_word_below(weights.total(), weights);
        let tables = level.opening_weights().iter().chain(level.refill_weights());
        let block_count = MAX_TAPE_WORDS * 8 * grid.columns / BLOCK_WORDS;
        Some(Self {
            planes: if level.gems().len() <= 8 { 3 } else { MAX_PLANES },
            kinds: level.gems().len(),
            rows: grid.rows,
            min_group: level.min_group(),
            matching: level.matching(),
            max_steps: rules.max_steps(),
            board: cells_with_next((0, 0)),
            linkable: array::from_fn(|index| cells_with_next(directions[index])),
            drill: code_of(Role::Drill),
            wild: code_of(Role::Wild),
            blocker: code_of(Role::Blocker),
            layers,
            opening_blocks: grid.cell_count().div_ceil(BLOCK_WORDS),
            blocks: (0..block_count).map(|number| Block::new(level, number)).collect(),
            highest_safe_word: tables.map(highest_kept).min()?,
        })
    }
}

impl Block {
    fn new(level: &Level, number: usize) -> Self {
        let columns = level.columns();
        let mut patches: Vec<Patch> = Vec::new();
        let highest_kept_words = array::from_fn(|word| {
            let n = number * BLOCK_WORDS + word;
            let (tape_word, bit) = place_of_draw(n, columns);
            if patches.last().is_none_or(|patch| patch.tape_word != tape_word) {
                patches.push(Patch { tape_word, is_first: bit == 0, halves: Default::default() });
            }
            let last = patches.len() - 1;
            let weights = level.weights(n % columns, n / columns);
            patches[last].halves[bit / 32].add(word, bit % 32, weights);
            highest_word_below(weights.total(), weights)
        });

        let dealt = (number + 1) * BLOCK_WORDS;
        let spare_rows =
            |column: usize| (dealt - column).div_ceil(columns).saturating_sub(level.rows());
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
