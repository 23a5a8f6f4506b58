//! A set of cells.

use std::{fmt, iter};

use serde::{Serialize, Serializer};

use super::Cell;

/// A set of cells of one board. As JSON, it is their numbers in rising order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cells([u64; 4]);

impl Cells {
    /// How many cells the set holds.
    #[inline]
    pub fn len(&self) -> usize {
        // Most boards fit in one word, and older CPUs have no instruction that counts bits.
        match self.0 {
            [first, 0, 0, 0] => first.count_ones() as usize,
            words => words.iter().map(|word| word.count_ones() as usize).sum(),
        }
    }

    /// Whether the set holds no cell.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0 == [0; 4]
    }

    /// Whether the set holds `cell`.
    #[inline]
    pub fn contains(&self, cell: Cell) -> bool {
        self.0[cell.number() / 64] >> (cell.number() % 64) & 1 == 1
    }

    /// The cells in rising order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Cell> + Clone + use<> {
        let (words, mut index, mut left) = (self.0, 0, self.0[0]);
        let word_count = if words[1] | words[2] | words[3] == 0 { 1 } else { words.len() };
        iter::from_fn(move || {
            while left == 0 {
                index += 1;
                left = *words[..word_count].get(index)?;
            }
            let cell = Cell::new(index * 64 + left.trailing_zeros() as usize);
            left &= left - 1;
            Some(cell)
        })
    }

    /// The set whose cell `n` is bit `n % 64` of word `n / 64`.
    pub(crate) fn from_words(words: [u64; 4]) -> Self {
        Self(words)
    }

    #[inline]
    pub(crate) fn only(cell: Cell) -> Self {
        let word = |index| u64::from(cell.number() / 64 == index) << (cell.number() % 64);
        Self([word(0), word(1), word(2), word(3)])
    }

    pub(crate) fn words(&self) -> [u64; 4] {
        self.0
    }

    #[inline]
    pub(crate) fn lowest(&self) -> Option<Cell> {
        let index = self.0.iter().position(|&word| word != 0)?;
        Some(Cell::new(index * 64 + self.0[index].trailing_zeros() as usize))
    }

    #[inline]
    pub(crate) fn insert(&mut self, cell: Cell) {
        self.0[cell.number() / 64] |= 1 << (cell.number() % 64);
    }

    pub(crate) fn remove(&mut self, cell: Cell) {
        self.0[cell.number() / 64] &= !(1 << (cell.number() % 64));
    }

    #[inline]
    pub(crate) fn union(self, other: Self) -> Self {
        self.word_by_word(other, |own, other| own | other)
    }

    #[inline]
    pub(crate) fn intersection(self, other: Self) -> Self {
        self.word_by_word(other, |own, other| own & other)
    }

    #[inline]
    pub(crate) fn without(self, other: Self) -> Self {
        self.word_by_word(other, |own, other| own & !other)
    }

    #[inline]
    fn word_by_word(mut self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        for index in 0..4 {
            self.0[index] = combine(self.0[index], other.0[index]);
        }
        self
    }

    #[inline]
    pub(crate) fn overlaps(self, other: Self) -> bool {
        !self.intersection(other).is_empty()
    }
}

impl Default for Cells {
    #[inline]
    fn default() -> Self {
        Self([0; 4])
    }
}

impl FromIterator<Cell> for Cells {
    fn from_iter<I: IntoIterator<Item = Cell>>(cells: I) -> Self {
        let mut set = Self::default();
        cells.into_iter().for_each(|cell| set.insert(cell));
        set
    }
}

impl fmt::Debug for Cells {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.iter().map(Cell::number).collect::<Vec<_>>())
    }
}

impl Serialize for Cells {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
