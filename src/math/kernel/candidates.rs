//! The cheap test that every board gets. It may pass a board without a win, but never fails one with.

use fearless_simd::prelude::*;

use super::links::Links;
use super::plan::Plan;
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
    let candidates = match plan.matching {
        Matching::Groups => linked::<S, PLANES, 2, false>(plan, boards),
        Matching::Lines => linked::<S, PLANES, 2, true>(plan, boards),
        Matching::LinesAndDiagonals => linked::<S, PLANES, 4, true>(plan, boards),
        Matching::Anywhere => numerous(plan, boards),
        Matching::Ways | Matching::Paylines => in_first_columns(plan, boards),
    };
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
    boards: &Boards<S, PLANES>,
) -> Lanes<S> {
    let Some(wild) = plan.wild else {
        return Links::<S, DIRECTIONS, STRAIGHT>::of_all_gems(plan, boards).seeds(plan.min_group);
    };
    let (simd, decoder) = (boards.all.token(), Decoder::new(boards));
    let (wilds, mut gems) = (decoder.cells_of(wild), splat(simd, 0));
    // The usual size of a cluster has its own loop, in which the choice by size is made already.
    if !STRAIGHT && plan.min_group == 5 {
        for &(code, bit) in &plan.paying {
            let links = Links::<S, 2, false>::of_one_gem(plan, decoder.cells_of(code), wilds);
            gems |= only::<S>(links.seeds(5).simd_ne(0), splat(simd, bit));
        }
        return gems;
    }
    for &(code, bit) in &plan.paying {
        let links =
            Links::<S, DIRECTIONS, STRAIGHT>::of_one_gem(plan, decoder.cells_of(code), wilds);
        gems |= only::<S>(links.seeds(plan.min_group).simd_ne(0), splat(simd, bit));
    }
    gems
}

/// The gems that, with the wilds, have `min_group` cells.
#[inline(always)]
fn numerous<S: Simd, const PLANES: usize>(plan: &Plan, boards: &Boards<S, PLANES>) -> Lanes<S> {
    let (simd, decoder) = (boards.all.token(), Decoder::new(boards));
    let wilds = boards.cells_of(plan.wild).count_ones();
    let too_few = (splat(simd, plan.min_group as u64 - 1) - wilds).cast_signed();
    let mut gems = splat(simd, 0);
    for &(code, bit) in &plan.paying {
        let size = decoder.cells_of(code).count_ones().cast_signed();
        gems |= only::<S>(size.simd_gt(too_few), splat(simd, bit));
    }
    gems
}

/// The gems that, with the wilds, are in each of the first `min_group` columns.
#[inline(always)]
fn in_first_columns<S: Simd, const PLANES: usize>(
    plan: &Plan,
    boards: &Boards<S, PLANES>,
) -> Lanes<S> {
    let (simd, decoder) = (boards.all.token(), Decoder::new(boards));
    let needed = columns_without::<S>(boards.cells_of(plan.wild)) & plan.first_columns;
    let mut gems = splat(simd, 0);
    for &(code, bit) in &plan.paying {
        let lacking = columns_without::<S>(decoder.cells_of(code)) & needed;
        gems |= only::<S>(lacking.simd_eq(0), splat(simd, bit));
    }
    gems
}
