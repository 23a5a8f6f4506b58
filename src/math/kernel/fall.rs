//! Makes the next boards, and keeps the rounds in which something may clear.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::links::may_clear;
use super::plan::{EACH_BYTE, Plan};
use super::queue::{HOLES, LABEL, Lanes, Queue, USED, board_field, splat, tape_field};

/// Moves rounds from `ready` to `active`. An `OPENING` board is the foot of its tape; a later one
/// is the last with its holes closed and its columns filled up.
#[simd]
pub(super) fn advance<
    S: Simd,
    const PLANES: usize,
    const DIRECTIONS: usize,
    const OPENING: bool,
>(
    simd: S,
    plan: &Plan,
    tape_words: usize,
    ready: &mut Queue,
    active: &mut Queue,
) {
    for at in (0..ready.len).step_by(Lanes::<S>::LEN) {
        let mut used = splat(simd, 0);
        let mut board = [used; PLANES];
        let mut empty = splat(simd, plan.board);
        let mut fresh = ready.load_planes::<S, PLANES>(simd, tape_field::<PLANES>(0, 0), at);
        if !OPENING {
            used = ready.load(simd, USED, at);
            board = ready.load_planes::<S, PLANES>(simd, board_field(0), at);
            empty ^= compact::<S, PLANES>(plan, &mut board, ready.load(simd, HOLES, at));
            fresh = tape_from::<S, PLANES>(ready, at, tape_words, used);
        }
        for plane in 0..PLANES {
            board[plane] |= fresh[plane] & empty;
        }

        let going_on = ready.live(simd, at) & may_clear::<S, PLANES, DIRECTIONS>(plan, &board);
        let mut next = active.append::<S>(going_on);
        next.put(LABEL, ready.load(simd, LABEL, at));
        next.put(USED, used);
        for (plane, &bits) in board.iter().enumerate() {
            next.put(board_field(plane), bits);
        }
        for word in 0..tape_words {
            for plane in 0..PLANES {
                let field = tape_field::<PLANES>(word, plane);
                next.put(field, ready.load(simd, field, at));
            }
        }
    }
    ready.len = 0;
}

/// Drops every gem by the number of holes below it, and gives the cells that then hold one.
///
/// The drops of 1, 2 and 4 rows are made in turn, each by the gems whose count has that bit. A
/// running XOR up the column gives the bit, and every other hole is then struck from the count.
#[inline(always)]
fn compact<S: Simd, const PLANES: usize>(
    plan: &Plan,
    board: &mut [Lanes<S>; PLANES],
    holes: Lanes<S>,
) -> Lanes<S> {
    let mut kept = holes ^ plan.board;
    for plane in board.iter_mut() {
        *plane &= kept;
    }
    let mut counted = holes;
    for drop in [1, 2, 4] {
        if drop as usize >= plan.rows {
            break;
        }
        let mut odd = counted;
        for span in [1, 2, 4] {
            odd ^= (odd << span) & (EACH_BYTE * (0xff << span & 0xff));
        }
        counted &= !odd;
        kept = kept & !odd | (kept & odd) >> drop;
        for plane in board.iter_mut() {
            *plane = *plane & !odd | (*plane & odd) >> drop;
        }
    }
    kept
}

/// Eight rows of the tape, starting in each column at the row that its byte of `first_rows` gives.
#[inline(always)]
fn tape_from<S: Simd, const PLANES: usize>(
    queue: &Queue,
    at: usize,
    tape_words: usize,
    first_rows: Lanes<S>,
) -> [Lanes<S>; PLANES] {
    let simd = first_rows.token();
    let first_rows: S::i8s = first_rows.bitcast();
    let mut low = queue.load_planes::<S, PLANES>(simd, tape_field::<PLANES>(tape_words - 1, 0), at);
    let mut high = low;
    for word in (1..tape_words).rev() {
        let earlier = first_rows.simd_lt(8 * word as i8);
        let below = queue.load_planes::<S, PLANES>(simd, tape_field::<PLANES>(word - 1, 0), at);
        for plane in 0..PLANES {
            high[plane] = by_column::<S>(earlier, low[plane], high[plane]);
            low[plane] = by_column::<S>(earlier, below[plane], low[plane]);
        }
    }
    for shift in [4, 2, 1] {
        let moves = (first_rows & shift as i8).simd_eq(shift as i8);
        let stays_low = EACH_BYTE * (0xff >> shift);
        for plane in 0..PLANES {
            let joined = low[plane] >> shift & stays_low | high[plane] << (8 - shift) & !stays_low;
            low[plane] = by_column::<S>(moves, joined, low[plane]);
            // The next column's bits come in at the top, where no later shift reaches.
            high[plane] = by_column::<S>(moves, high[plane] >> shift, high[plane]);
        }
    }
    low
}

#[inline(always)]
fn by_column<S: Simd>(columns: S::mask8s, chosen: Lanes<S>, other: Lanes<S>) -> Lanes<S> {
    columns.select(chosen.bitcast::<S::u8s>(), other.bitcast::<S::u8s>()).bitcast()
}
