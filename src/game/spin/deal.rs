//! Where a round's gems and factors come from: its seeds, or a record of it.

use super::moves::may_open_with;
use crate::game::board::{Cell, Gem, Matrix};
use crate::game::fair::{Key, Nonce, Stream};
use crate::game::rules::{Factors, GemSource, Level, Reels, Stops, Strip};

/// Everything in a round that is left to chance.
pub(crate) trait Dealer {
    /// Starts a spin, where 0 is the paid one. On reel strips, it gives where they stopped.
    fn begin_spin(&mut self, level: &Level, spin: usize) -> Option<Stops>;

    /// A gem of the spin's big matrix. Gems are asked for row by row, from left to right.
    fn gem(&mut self, level: &Level, column: usize, row: usize) -> Option<Gem>;

    /// The factor of the multiplier gem on a cell of the last board. Cells are asked for in order.
    fn factor(&mut self, values: &Factors, cell: Cell) -> u32;
}

/// Deals the round that a key and a nonce give.
pub(crate) struct SeededDealer<'a, SeeWord> {
    key: &'a Key,
    nonce: Nonce,
    spin: usize,
    gem_words: Stream,
    /// Most spins draw no factor, so this stream is made on first use.
    factor_words: Option<Box<Stream>>,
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
            factor_words: None,
            stops: None,
            opening: Vec::new(),
            see_word,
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
            self.gem_words = self.key.spin_stream(self.nonce, spin);
            (self.spin, self.factor_words) = (spin, None);
        }
        self.stops = match level.source() {
            GemSource::Weights(_) => None,
            GemSource::Reels(reels) => Some(self.stop_reels(reels)),
        };
        self.stops.clone()
    }

    #[inline]
    fn gem(&mut self, level: &Level, column: usize, row: usize) -> Option<Gem> {
        let table = match level.source() {
            GemSource::Weights(weights) => weights.at(column, row, level.rows()),
            GemSource::Reels(reels) => {
                return Some(reels.gem(self.stops.as_ref()?, column, row, level.rows()));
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
        let first_use = || Box::new(self.key.factor_stream(self.nonce, self.spin));
        let words = self.factor_words.get_or_insert_with(first_use);
        values.factors[words.draw(&values.weights, &mut self.see_word)]
    }
}

/// Deals one spin's gems from its big matrix, which may run out. A matrix records no stops or factors.
pub(crate) struct RecordedDealer<'a>(pub &'a Matrix);

impl Dealer for RecordedDealer<'_> {
    fn begin_spin(&mut self, _: &Level, _: usize) -> Option<Stops> {
        None
    }

    fn gem(&mut self, _: &Level, column: usize, row: usize) -> Option<Gem> {
        self.0.get(column, row)
    }

    fn factor(&mut self, values: &Factors, _: Cell) -> u32 {
        values.factors[0]
    }
}
