//! Boards as bit planes. Cell (column, row) is bit `8 × column + row` of each plane.

use fearless_simd::prelude::*;

use crate::game::board::Grid;

pub(super) const MAX_SIDE: usize = 8;
/// The planes that tell base gems apart, and how many of those a level can so have.
pub(super) const MAX_PLANES: usize = 4;
pub(super) const MAX_BASE_GEMS: usize = 1 << MAX_PLANES;
/// With the planes that tell a gem's forms apart.
pub(super) const MAX_FULL_PLANES: usize = 2 * MAX_PLANES;
/// The lowest bit of every column.
pub(super) const EACH_BYTE: u64 = u64::MAX / 0xff;

/// One `u64` for each of several spins.
pub(super) type Lanes<S> = <S as Simd>::u64s;
/// A yes or no for each of those spins.
pub(super) type LaneMask<S> = <S as Simd>::mask64s;

pub(super) fn fits_a_word(grid: Grid) -> bool {
    grid.columns <= MAX_SIDE && grid.rows <= MAX_SIDE
}

/// A gem's bit in each plane; see `Codes`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Code(pub usize);

impl Code {
    pub fn has(self, plane: usize) -> bool {
        self.0 >> plane & 1 == 1
    }
}

/// Several spins' boards, one in each lane.
#[derive(Clone, Copy)]
pub(super) struct Boards<S: Simd, const PLANES: usize> {
    pub planes: [Lanes<S>; PLANES],
    /// Every cell of the board.
    pub all: Lanes<S>,
}

impl<S: Simd, const PLANES: usize> Boards<S, PLANES> {
    /// The cells that hold a gem, or none if the level lacks it.
    #[inline(always)]
    pub fn cells_of(&self, code: Option<Code>) -> Lanes<S> {
        let Some(code) = code else { return splat(self.all.token(), 0) };
        let mut cells = self.all;
        for plane in 0..PLANES {
            cells &= self.planes[plane] ^ if code.has(plane) { 0 } else { u64::MAX };
        }
        cells
    }

    /// In each lane, the code of the gem on some cells that hold the same one.
    #[inline(always)]
    pub fn code_at(&self, cells: Lanes<S>) -> Lanes<S> {
        code_from::<S, PLANES>(self.planes, cells)
    }

    /// In each lane, the cells that hold the gem with that lane's code.
    #[inline(always)]
    pub fn cells_with(&self, codes: Lanes<S>) -> Lanes<S> {
        let mut cells = self.all;
        for plane in 0..PLANES {
            let lacks = (codes & 1 << plane).simd_eq(0).to_vector().cast_unsigned();
            cells &= self.planes[plane] ^ lacks;
        }
        cells
    }
}

/// Gives the cells of any gem in one operation, which pays off when all gems are wanted.
pub(super) struct Decoder<S: Simd> {
    /// The cells by the low two bits of their code, and by the high two.
    halves: [[Lanes<S>; 4]; 2],
}

impl<S: Simd> Decoder<S> {
    #[inline(always)]
    pub fn new<const PLANES: usize>(boards: &Boards<S, PLANES>) -> Self {
        let mut planes = [splat(boards.all.token(), 0); MAX_PLANES];
        for plane in 0..PLANES {
            planes[plane] = boards.planes[plane];
        }
        let [a, b, c, d] = planes;
        Self {
            halves: [
                [boards.all & !(a | b), a & !b, b & !a, a & b],
                [!(c | d), c & !d, d & !c, c & d],
            ],
        }
    }

    #[inline(always)]
    pub fn cells_of(&self, code: Code) -> Lanes<S> {
        self.halves[0][code.0 % 4] & self.halves[1][code.0 / 4 % 4]
    }
}

/// In each lane, the code whose bit is the one set in `bit`.
#[inline(always)]
pub(super) fn code_of_bit<S: Simd, const PLANES: usize>(bit: Lanes<S>) -> Lanes<S> {
    let mut codes_with_plane = [bit; PLANES];
    for plane in 0..PLANES {
        codes_with_plane[plane] = splat(bit.token(), [0xaaaa, 0xcccc, 0xf0f0, 0xff00][plane]);
    }
    code_from::<S, PLANES>(codes_with_plane, bit)
}

#[inline(always)]
fn code_from<S: Simd, const PLANES: usize>(planes: [Lanes<S>; PLANES], bits: Lanes<S>) -> Lanes<S> {
    let mut code = splat(bits.token(), 0);
    for plane in 0..PLANES {
        code |= only::<S>((planes[plane] & bits).simd_ne(0), splat(bits.token(), 1 << plane));
    }
    code
}

#[inline(always)]
pub(super) fn splat<S: Simd>(simd: S, value: u64) -> Lanes<S> {
    Lanes::<S>::splat(simd, value)
}

/// `value` in the chosen lanes, and 0 in the others.
#[inline(always)]
pub(super) fn only<S: Simd>(chosen: LaneMask<S>, value: Lanes<S>) -> Lanes<S> {
    chosen.select(value, splat(value.token(), 0))
}

/// Compares small counts as signed numbers, which x86 does in one instruction.
#[inline(always)]
pub(super) fn at_least<S: Simd>(counts: Lanes<S>, least: usize) -> LaneMask<S> {
    counts.cast_signed().simd_gt(least as i64 - 1)
}

#[inline(always)]
pub(super) fn lowest_bit<S: Simd>(bits: Lanes<S>) -> Lanes<S> {
    bits & !(bits - 1)
}

/// The bits below the lowest one that is set; all if none is.
#[inline(always)]
pub(super) fn below_lowest_bit<S: Simd>(bits: Lanes<S>) -> Lanes<S> {
    !bits & (bits - 1)
}

/// All eight bits of each column that has none of `cells`.
#[inline(always)]
pub(super) fn columns_without<S: Simd>(cells: Lanes<S>) -> Lanes<S> {
    cells.bitcast::<S::i8s>().simd_eq(0).to_vector().bitcast()
}

/// The chosen lanes first. SSE2 has no instruction for it, but with two lanes, one that is
/// not chosen can simply take the other's value.
#[inline(always)]
pub(super) fn packed<S: Simd>(chosen: LaneMask<S>, value: Lanes<S>) -> Lanes<S> {
    if Lanes::<S>::LEN == 2 {
        chosen.select(value, value.reverse())
    } else {
        value.compress(chosen)
    }
}

/// In each lane, byte `j` of word `i` becomes byte `i` of word `j`.
#[inline(always)]
pub(super) fn transposed<S: Simd>(mut words: [S::u32s; 4]) -> [S::u32s; 4] {
    const EXCHANGES: [(usize, usize, u32, u32); 4] =
        [(0, 1, 8, 0x00ff_00ff), (2, 3, 8, 0x00ff_00ff), (0, 2, 16, 0xffff), (1, 3, 16, 0xffff)];
    for index in 0..EXCHANGES.len() {
        let (low, high, shift, mask) = EXCHANGES[index];
        let difference = (words[low] >> shift ^ words[high]) & mask;
        words[high] ^= difference;
        words[low] ^= difference << shift;
    }
    words
}

/// The cells of the columns and rows that pass a test.
pub(super) fn cells_where(is_wanted: impl Fn(usize, usize) -> bool) -> u64 {
    (0..64).filter(|bit| is_wanted(bit / 8, bit % 8)).fold(0, |cells, bit| cells | 1 << bit)
}

/// The numbers of the bits that are set, lowest first.
#[inline(always)]
pub(super) fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        (set != 0).then(|| set.trailing_zeros() as usize).inspect(|_| set &= set - 1)
    })
}
