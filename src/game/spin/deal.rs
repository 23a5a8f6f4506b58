//! Where a round's gems and factors come from: its seeds, or a record of it.

use super::moves::may_open_with;
use crate::game::board::{Cell, Gem, Matrix};
use crate::game::fair::{Key, Nonce, Purpose, Stream};
use crate::game::outcome::{ChoiceMade, Spin, Topic};
use crate::game::rules::{Factors, GemSource, Level, Reels, Stops, Strip, Weights};

/// Everything in a round that is left to chance.
pub(crate) trait Dealer {
    /// Starts a spin, where 0 is the paid one. On reel strips, it gives where they stopped.
    fn begin_spin(&mut self, level: &Level, spin: usize) -> Option<Stops>;

    /// A gem of the spin's big matrix, in a column of this height. Gems are asked for row by row, from
    /// left to right.
    fn gem(&mut self, level: &Level, column: usize, row: usize, height: usize) -> Option<Gem>;

    /// The factor of the multiplier gem on a cell of the last board. Cells are asked for in order.
    fn factor(&mut self, values: &Factors, cell: Cell) -> u32;

    /// The index of one of two or more options.
    fn choose(&mut self, topic: Topic, odds: Odds<'_>) -> usize;
}

/// The odds of a choice.
#[derive(Clone, Copy)]
pub(crate) enum Odds<'a> {
    Weighted(&'a Weights),
    /// So many options of equal weight.
    Even(usize),
}

impl Odds<'_> {
    pub fn options(self) -> usize {
        match self {
            Self::Weighted(weights) => weights.each().len(),
            Self::Even(options) => options,
        }
    }
}

/// Deals the round that a key and a nonce give.
pub(crate) struct SeededDealer<'a, SeeWord> {
    key: &'a Key,
    nonce: Nonce,
    spin: usize,
    gem_words: Stream,
    /// By purpose. Most spins draw only gems, so these are made on first use.
    other_words: [Option<Box<Stream>>; 4],
    stops: Option<Stops>,
    /// On a level with moves, the gems kept so far for the opening board.
    opening: Vec<Gem>,
    see_word: SeeWord,
}

impl<'a, SeeWord: FnMut(u32)> SeededDealer<'a, SeeWord> {
    /// `see_word` is shown every word that is used, discarded ones too.
    pub fn new(key: &'a Key, nonce: Nonce, see_word: SeeWord) -> Self {
        Self {
            key,
            nonce,
            spin: 0,
            gem_words: key.stream(nonce),
            other_words: Default::default(),
            stops: None,
            opening: Vec::new(),
            see_word,
        }
    }

    fn draw(&mut self, purpose: Purpose, odds: Odds<'_>) -> usize {
        let first_use = || Box::new(self.key.spin_stream(self.nonce, self.spin, purpose));
        let words = self.other_words[purpose as usize].get_or_insert_with(first_use);
        match odds {
            Odds::Weighted(weights) => words.draw(weights, &mut self.see_word),
            Odds::Even(options) => words.draw_evenly(options, &mut self.see_word),
        }
    }

    /// Rule 9.2.
    fn stop_reels(&mut self, reels: &Reels) -> Stops {
        let set = self.gem_words.draw(&reels.weights, &mut self.see_word);
        let mut stop_each = |strips: &[Strip]| -> Vec<u16> {
            let stop =
                |strip: &Strip| self.gem_words.draw_evenly(strip.length(), &mut self.see_word);
            strips.iter().map(stop).map(|stop| stop as u16).collect()
        };
        let opening = stop_each(&reels.sets[set].strips);
        let refill = stop_each(reels.sets[set].refill_strips.as_deref().unwrap_or_default());
        Stops { set, opening, refill }
    }
}

impl<SeeWord: FnMut(u32)> Dealer for SeededDealer<'_, SeeWord> {
    fn begin_spin(&mut self, level: &Level, spin: usize) -> Option<Stops> {
        // Rule 9.1: each spin has its own words.
        if spin != self.spin {
            self.gem_words = self.key.spin_stream(self.nonce, spin, Purpose::Gems);
            (self.spin, self.other_words) = (spin, Default::default());
        }
        self.stops = match level.source() {
            GemSource::Weights(_) => None,
            GemSource::Reels(reels) => Some(self.stop_reels(reels)),
        };
        self.stops.clone()
    }

    #[inline]
    fn gem(&mut self, level: &Level, column: usize, row: usize, height: usize) -> Option<Gem> {
        let table = match level.source() {
            GemSource::Weights(weights) => weights.at(column, row, height),
            GemSource::Reels(reels) => {
                return Some(reels.gem(self.stops.as_ref()?, column, row, height));
            }
        };
        loop {
            let gem = Gem::from_index(self.gem_words.draw(table, |word| (self.see_word)(word)));
            if level.moves().is_none() || row >= level.rows() {
                return Some(gem);
            }
            // Rule 8.2: a level with moves opens without a run.
            if may_open_with(level, &self.opening, gem) {
                self.opening.push(gem);
                return Some(gem);
            }
        }
    }

    fn factor(&mut self, values: &Factors, _: Cell) -> u32 {
        values.factors[self.draw(Purpose::Factors, Odds::Weighted(&values.weights))]
    }

    fn choose(&mut self, topic: Topic, odds: Odds<'_>) -> usize {
        self.draw(topic.purpose(), odds)
    }
}

/// Deals one spin from its big matrix, which may run out, and its choices. It knows no stops or factors.
pub(crate) struct RecordedDealer<'a> {
    matrix: &'a Matrix,
    choices: &'a [ChoiceMade],
    /// The first choice that the record lacked. It got its first option.
    pub lacked: Option<Topic>,
}

impl<'a> RecordedDealer<'a> {
    pub fn of_matrix(matrix: &'a Matrix) -> Self {
        Self { matrix, choices: &[], lacked: None }
    }

    pub fn of_spin(spin: &'a Spin) -> Self {
        Self { choices: &spin.choices, ..Self::of_matrix(&spin.matrix) }
    }
}

impl Dealer for RecordedDealer<'_> {
    fn begin_spin(&mut self, _: &Level, _: usize) -> Option<Stops> {
        None
    }

    fn gem(&mut self, _: &Level, column: usize, row: usize, _: usize) -> Option<Gem> {
        self.matrix.get(column, row)
    }

    fn factor(&mut self, values: &Factors, _: Cell) -> u32 {
        values.factors[0]
    }

    fn choose(&mut self, topic: Topic, odds: Odds<'_>) -> usize {
        match self.choices.split_off_first() {
            Some(made) if (made.topic, made.options.into()) == (topic, odds.options()) => {
                made.option.into()
            }
            _ => {
                self.lacked.get_or_insert(topic);
                0
            }
        }
    }
}
