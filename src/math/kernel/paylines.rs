//! Which gem wins a payline, and how far its run reaches.

use std::cmp::Reverse;

use fearless_simd::prelude::*;

use super::plan::Plan;
use super::planes::{Boards, Code, Lanes, below_lowest_bit, bits, lowest_bit};

/// The code of the gem that may win a line in each lane, and its run from the left, however short.
/// The plan must have a paying gem.
/// `paying` are the cells of gems without a role.
#[inline(always)]
pub(super) fn best_run<S: Simd, const PLANES: usize>(
    plan: &Plan,
    boards: &Boards<S, PLANES>,
    line: u64,
    paying: Lanes<S>,
    wilds: Lanes<S>,
) -> (Lanes<S>, Lanes<S>) {
    // Only the first gem that is not wild can run further than the leading wilds do.
    let not_wild = !wilds & line;
    let mut codes = boards.code_at(lowest_bit::<S>(not_wild));
    let breaks = not_wild & !(boards.cells_with(codes) & paying);
    let mut runs = below_lowest_bit::<S>(breaks) & line;

    let wilds_alone_win = (not_wild & plan.classes[0].first_columns).simd_eq(0);
    if wilds_alone_win.any_true() {
        let wild_runs = below_lowest_bit::<S>(not_wild) & line;
        (codes, runs) =
            settle_wild_runs::<S>(plan, wilds_alone_win.to_bitmask(), codes, runs, wild_runs);
    }
    (codes, runs)
}

/// In these lanes the wilds alone are long enough for some gems, so the pay table decides.
#[cold]
#[inline(never)]
fn settle_wild_runs<S: Simd>(
    plan: &Plan,
    lanes: u64,
    mut codes: Lanes<S>,
    mut runs: Lanes<S>,
    wild_runs: Lanes<S>,
) -> (Lanes<S>, Lanes<S>) {
    for lane in bits(lanes) {
        let (code, run) = (&mut codes.as_mut_slice()[lane], &mut runs.as_mut_slice()[lane]);
        let (winner, cells) =
            best_gem(plan, Code(*code as usize), *run, wild_runs.as_slice()[lane]);
        (*code, *run) = (winner.0 as u64, cells);
    }
    (codes, runs)
}

/// The highest listed pay wins, then the longer run, then the lower gem.
fn best_gem(plan: &Plan, first: Code, its_run: u64, wild_run: u64) -> (Code, u64) {
    let runs = plan.classes.iter().flat_map(|class| {
        let runs = class
            .paying
            .iter()
            .map(|&(code, _)| (code, if code == first { its_run } else { wild_run }));
        runs.filter(|(_, run)| run.count_ones() as usize >= class.least)
    });
    let rank = |&(code, run): &(Code, u64)| {
        let size = run.count_ones() as usize;
        (plan.listed_pays[code.0][size], size, Reverse(plan.codes.base(code)))
    };
    runs.max_by_key(rank).unwrap_or((first, 0))
}
