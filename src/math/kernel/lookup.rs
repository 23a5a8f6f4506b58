//! A draw from weights by table, for the few draws that are made one at a time.

use crate::game::rules::{Choice, Weights};

pub(super) struct DrawTable {
    /// The entry that each top byte of a word decides, if it decides one.
    by_top_byte: [Option<u8>; 256],
    /// For each entry, the first word past those that draw it.
    ends: Vec<u64>,
}

impl DrawTable {
    /// There are at most 256 weights.
    pub fn new(weights: &Weights) -> Self {
        let (mut by_top_byte, mut ends, mut start) = ([None; 256], Vec::new(), 0_u64);
        for (entry, &weight) in weights.each().iter().enumerate() {
            let end = start + u64::from(weight) * weights.words_per_ticket();
            (start.div_ceil(1 << 24)..end >> 24)
                .for_each(|byte| by_top_byte[byte as usize] = Some(entry as u8));
            ends.push(end);
            start = end;
        }
        Self { by_top_byte, ends }
    }

    /// `None` if the word is discarded.
    #[inline(always)]
    pub fn entry_for(&self, word: u32) -> Option<u8> {
        let entry = self.by_top_byte[(word >> 24) as usize];
        if entry.is_some() { entry } else { self.search(word) }
    }

    #[cold]
    fn search(&self, word: u32) -> Option<u8> {
        self.ends.iter().position(|&end| u64::from(word) < end).map(|entry| entry as u8)
    }

    #[inline(always)]
    pub fn draw(&self, mut next_word: impl FnMut() -> u32) -> u8 {
        loop {
            if let Some(entry) = self.entry_for(next_word()) {
                return entry;
            }
        }
    }
}

/// The same for a choice, which takes no word if it has one option.
pub(super) struct ChoiceTable {
    table: DrawTable,
    values: Vec<u32>,
}

impl ChoiceTable {
    /// Its values are what `convert` makes of the choice's.
    pub fn new(choice: &Choice, convert: impl Fn(u32) -> u32) -> Self {
        let values = choice.values().iter().copied().map(convert).collect();
        Self { table: DrawTable::new(choice.weights()), values }
    }

    #[inline(always)]
    pub fn first(&self) -> u32 {
        self.values[0]
    }

    #[inline(always)]
    pub fn draw(&self, next_word: impl FnMut() -> u32) -> u32 {
        match self.values[..] {
            [only] => only,
            _ => self.values[usize::from(self.table.draw(next_word))],
        }
    }
}
