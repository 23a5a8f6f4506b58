//! What each gem of a level is in the bit planes.
//!
//! The low four bits are the Gray code of its base gem. Neighbouring gems so differ in one plane, and
//! each threshold of a draw flips one. The bits above number the forms of that base, itself first.

use fearless_simd::prelude::*;

use super::extended::FullBoards;
use super::planes::{Code, Lanes, MAX_BASE_GEMS, MAX_FULL_PLANES, MAX_PLANES, bits, splat};
use crate::game::board::Gem;
use crate::game::rules::Level;

pub(super) struct Codes {
    by_gem: Vec<Code>,
    bases: [Gem; MAX_BASE_GEMS],
}

impl Codes {
    /// The error completes "the level has".
    pub fn new(level: &Level) -> Result<Self, &'static str> {
        let mut codes = Self { by_gem: vec![Code(0); level.gems().len()], bases: [Gem::NONE; _] };
        let bases = level.gems().filter(|(_, kind)| kind.counts_as().is_none());
        for (rank, (base, _)) in bases.enumerate() {
            let gray = rank ^ rank >> 1;
            *codes.bases.get_mut(gray).ok_or("more than 16 gems that are no variants")? = base;
            codes.by_gem[base.index()] = Code(gray);
            for (variant, form) in level.forms_of(base).filter(|&gem| gem != base).zip(1..) {
                codes.by_gem[variant.index()] = Code(gray | form << MAX_PLANES);
            }
        }
        (codes.planes() <= MAX_FULL_PLANES)
            .then_some(codes)
            .ok_or("more than 15 variants of one gem")
    }

    /// How many planes the codes take.
    pub fn planes(&self) -> usize {
        let all = self.by_gem.iter().fold(0, |all, code| all | code.0);
        (all + 1).next_power_of_two().ilog2() as usize
    }

    pub fn of(&self, gem: Gem) -> Code {
        self.by_gem[gem.index()]
    }

    #[inline(always)]
    pub fn base(&self, code: Code) -> Gem {
        self.bases[code.0 % MAX_BASE_GEMS]
    }

    /// A gem in one row of a column: two words that have a byte for each plane and a bit for each row.
    pub fn in_row(&self, gem: Gem, row: usize) -> [u32; 2] {
        let word =
            bits(self.of(gem).0 as u64).fold(0_u64, |word, plane| word | 1 << row << (8 * plane));
        [word as u32, (word >> 32) as u32]
    }

    /// A test for these gems, with as few planes as tell them from the level's others.
    pub fn test_for(&self, is_wanted: impl Fn(Gem) -> bool) -> GemTest {
        let codes = |wanted: bool| {
            let gems = self.by_gem.iter().enumerate();
            let such = gems.filter(|&(index, _)| is_wanted(Gem::from_index(index)) == wanted);
            such.map(|(_, code)| code.0).collect::<Vec<_>>()
        };
        let (others, mut terms) = (codes(false), Vec::<Term>::new());
        for code in codes(true) {
            if terms.iter().any(|term| term.takes(code)) {
                continue;
            }
            let mut term = Term { planes: (1 << self.planes()) - 1, code };
            for plane in 0..self.planes() {
                let wider = Term { planes: term.planes ^ 1 << plane, code };
                if !others.iter().any(|&other| wider.takes(other)) {
                    term = wider;
                }
            }
            terms.push(term);
        }
        GemTest(terms)
    }
}

/// Finds the cells of some gems, each form by itself.
pub(super) struct GemTest(Vec<Term>);

/// The gems that agree with `code` in some planes.
#[derive(Clone, Copy)]
struct Term {
    planes: usize,
    code: usize,
}

impl Term {
    fn takes(self, code: usize) -> bool {
        (code ^ self.code) & self.planes == 0
    }
}

impl GemTest {
    /// Those of the cells `among` that hold such a gem.
    #[inline(always)]
    pub fn cells<S: Simd>(&self, boards: &FullBoards<S>, among: Lanes<S>) -> Lanes<S> {
        let mut cells = splat(among.token(), 0);
        for term in &self.0 {
            let mut agreeing = among;
            for plane in bits(term.planes as u64) {
                let lacks = (term.code as u64 >> plane & 1).wrapping_sub(1);
                agreeing &= boards.planes[plane % MAX_FULL_PLANES] ^ lacks;
            }
            cells |= agreeing;
        }
        cells
    }
}
