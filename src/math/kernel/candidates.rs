//! The cheap test that every board gets. It may pass a board without a win, but never fails one with.

use fearless_simd::prelude::*;

use super::links::Links;
use super::plan::{Class, Plan};
use super::planes::{Boards, Decoder, LaneMask, Lanes, columns_without, only, splat};
use crate::game::rules::Matching;

/// Where to search each board, and whether anything on it may clear.
///
/// Where all gems are searched at once, the candidates are cells from which to flood. Otherwise they
/// are a bit for the code of each gem that may win.
#[inline(always)]
pub(super) fn candidates<S: Simd, const PLANES: usize>(
    plan: &Plan,
    boards: &Boards<S, PLANES>,
) -> (Lanes<S>, LaneMask<S>) {
    let mut candidates = splat(boards.all.token(), 0);
    for class in &plan.classes {
        candidates |= match plan.matching {
            Matching::Groups => linked::<S, PLANES, 2, false>(plan, class, boards),
            Matching::Lines => linked::<S, PLANES, 2, true>(plan, class, boards),
            Matching::LinesAndDiagonals => linked::<S, PLANES, 4, true>(plan, class, boards),
            Matching::Anywhere => numerous(class, boards),
            Matching::Ways | Matching::Paylines => in_first_columns(class, boards),
        };
    }
    let mut may_clear = (candidates | boards.cells_of(plan.drill)).simd_ne(0);
    if plan.clearing_scatter.is_some() {
        may_clear |=
            plan.winning_scatters::<S>(boards.cells_of(plan.clearing_scatter).count_ones());
    }
    (candidates, may_clear)
}

#[inline(always)]
fn linked<S: Simd, const PLANES: usize, const DIRECTIONS: usize, const STRAIGHT: bool>(
    plan: &Plan,
    class: &Class,
    boards: &Boards<S, PLANES>,
) -> Lanes<S> {
    if !plan.links_gem_by_gem() {
        return Links::<S, DIRECTIONS, STRAIGHT>::of_all_gems(plan, class.least, boards)
            .seeds(class.least);
    }
    let (simd, decoder) = (boards.all.token(), Decoder::new(boards));
    let (wilds, mut gems) = (boards.cells_of(class.wild), splat(simd, 0));
    // The usual size of a cluster has its own loop, in which the choice by size is made already.
    if !STRAIGHT && class.least == 5 {
        for &(code, bit) in &class.paying {
            let links = Links::<S, 2, false>::of_one_gem(plan, 5, decoder.cells_of(code), wilds);
            gems |= only::<S>(links.seeds(5).simd_ne(0), splat(simd, bit));
        }
        return gems;
    }
    for &(code, bit) in &class.paying {
        let links = Links::<S, DIRECTIONS, STRAIGHT>::of_one_gem(
            plan,
            class.least,
            decoder.cells_of(code),
            wilds,
        );
        gems |= only::<S>(links.seeds(class.least).simd_ne(0), splat(simd, bit));
    }
    gems
}

/// The gems that, with the wilds, have enough cells.
#[inline(always)]
fn numerous<S: Simd, const PLANES: usize>(class: &Class, boards: &Boards<S, PLANES>) -> Lanes<S> {
    let (simd, decoder) = (boards.all.token(), Decoder::new(boards));
    let wilds = boards.cells_of(class.wild).count_ones();
    let too_few = (splat(simd, class.least as u64 - 1) - wilds).cast_signed();
    let mut gems = splat(simd, 0);
    for &(code, bit) in &class.paying {
        let size = decoder.cells_of(code).count_ones().cast_signed();
        gems |= only::<S>(size.simd_gt(too_few), splat(simd, bit));
    }
    gems
}

/// The gems that, with the wilds, are in each of the columns that a win needs.
#[inline(always)]
fn in_first_columns<S: Simd, const PLANES: usize>(
    class: &Class,
    boards: &Boards<S, PLANES>,
) -> Lanes<S> {
    let (simd, decoder) = (boards.all.token(), Decoder::new(boards));
    let needed = columns_without::<S>(boards.cells_of(class.wild)) & class.first_columns;
    let mut gems = splat(simd, 0);
    for &(code, bit) in &class.paying {
        let lacking = columns_without::<S>(decoder.cells_of(code)) & needed;
        gems |= only::<S>(lacking.simd_eq(0), splat(simd, bit));
    }
    gems
}
