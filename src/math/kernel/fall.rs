//! Makes the next boards, and keeps the spins in which something may clear.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::align_stack;
use super::candidates::candidates;
use super::effects::Fates;
use super::events::{END_GEMS_SHIFT, EventList, Events};
use super::extended::FullBoards;
use super::firing::EffectState;
use super::plan::Plan;
use super::planes::{Boards, EACH_BYTE, LaneMask, Lanes, at_least, only, splat};
use super::queue::{
    CANDIDATES, CHANGED, Fields, HOLES, LABEL, Queue, USED, board_field, label, tape_field,
};

/// Which boards a pass makes, and from where their new gems come.
#[derive(Clone, Copy)]
pub(super) struct Fill {
    /// An opening board is all new gems. A later one is the last with its holes closed and its
    /// columns filled up.
    pub is_opening: bool,
    /// How many words of tape the spins carry. Strips need none: their new gems were looked up
    /// for this board alone, and wait where the tape's first word would be.
    pub tape_words: usize,
}

/// Moves spins from the ready queue to the active one, or ends them.
#[simd]
pub(super) fn advance<S: Simd, const PLANES: usize, const EXTENDED: bool>(
    simd: S,
    plan: &Plan,
    fill: Fill,
    [from, to]: [&mut Queue; 2],
    events: &mut Events,
    effects: &mut EffectState<'_>,
) {
    align_stack();
    let Fill { is_opening, tape_words } = fill;
    let (all, ready, mut active) = (splat(simd, plan.board), &from.fields(), to.fields());
    let planes = if EXTENDED { plan.planes } else { PLANES };
    for at in (0..ready.len).step_by(Lanes::<S>::LEN) {
        let (live, label) = (ready.live(simd, at), ready.load(simd, LABEL, at));
        let (mut going_on, mut used) = (live, splat(simd, 0));
        if !is_opening {
            going_on &= goes_on::<S>(simd, plan, ready, at, EXTENDED && !plan.effects.is_empty());
            if tape_words > 0 {
                used = ready.load(simd, USED, at);
            }
        }

        let mut full = FullBoards::empty(simd, plan);
        let boards = if EXTENDED {
            let landed;
            (full, landed) = FullBoards::next(simd, plan, fill, ready, at);
            if !plan.effects.on_land.is_empty() {
                let mut fates = Fates::new(plan, &full, label);
                fates.fire(&plan.effects.on_land, only::<S>(live, landed), None, effects);
                fates.note(&mut events.effects);
                full.planes = fates.planes;
            }
            full.base()
        } else {
            Boards {
                planes: next_planes::<S, PLANES>(plan, fill, ready, at, all, 0, PLANES).0,
                all,
            }
        };

        let (candidates, may_clear) = candidates::<S, PLANES>(plan, &boards);
        // A board without a group is where settle effects begin.
        if !EXTENDED || plan.effects.on_settle.is_empty() {
            going_on &= may_clear;
        } else {
            going_on &= may_clear
                | Fates::new(plan, &full, label).may_settle(going_on & !may_clear, effects);
        }
        if plan.counts_last_board() {
            let (over, may_have_paid) = match plan.cascades {
                true => (live & !going_on, (label >> label::STEPS_SHIFT).simd_ne(0)),
                false => (live, going_on),
            };
            note_ends(plan, &boards, label, [over, may_have_paid], &mut events.ends);
        }

        let mut next = active.append::<S>(going_on);
        next.put(LABEL, label);
        next.put(USED, used);
        next.put(CANDIDATES, candidates);
        if EXTENDED {
            full.put(plan, &mut next);
        } else {
            for plane in 0..PLANES {
                next.put(board_field(plane), boards.planes[plane]);
            }
        }
        for word in 0..tape_words {
            for plane in 0..planes {
                let field = tape_field(planes, word, plane);
                next.put(field, ready.load(simd, field, at));
            }
        }
    }
    (to.len, from.len) = (active.len, 0);
}

/// The spins whose last search made a step, and which may make another.
#[inline(always)]
pub(super) fn goes_on<S: Simd>(
    simd: S,
    plan: &Plan,
    queue: &Fields<'_>,
    at: usize,
    has_effects: bool,
) -> LaneMask<S> {
    let mut touched = queue.load(simd, HOLES, at);
    if has_effects {
        touched |= queue.load(simd, CHANGED, at);
    }
    let steps = queue.load(simd, LABEL, at) >> label::STEPS_SHIFT;
    touched.simd_ne(0) & !at_least::<S>(steps, plan.max_steps)
}

/// `COUNT` planes of the next boards' `columns`, from plane `first` of the `planes` that the spins
/// carry, and the cells that got new gems.
#[inline(always)]
pub(super) fn next_planes<S: Simd, const COUNT: usize>(
    plan: &Plan,
    Fill { is_opening, tape_words }: Fill,
    queue: &Fields<'_>,
    at: usize,
    columns: Lanes<S>,
    first: usize,
    planes: usize,
) -> ([Lanes<S>; COUNT], Lanes<S>) {
    let simd = columns.token();
    let (mut board, mut empty) = ([splat(simd, 0); COUNT], columns);
    let mut fresh = queue.load_planes::<S, COUNT>(simd, tape_field(planes, 0, first), at);
    if !is_opening {
        board = queue.load_planes::<S, COUNT>(simd, board_field(first), at);
        empty ^= compact::<S, COUNT>(plan, &mut board, columns, queue.load(simd, HOLES, at));
        if tape_words > 0 {
            let used = queue.load(simd, USED, at);
            fresh = tape_from::<S, COUNT>(queue, at, [first, planes, tape_words], used);
        }
    }
    for plane in 0..COUNT {
        board[plane] |= fresh[plane] & empty;
    }
    (board, empty)
}

/// Notes the scatters and multiplier gems on the last boards of the spins that are `over`, where
/// they could change the pay.
#[inline(always)]
fn note_ends<S: Simd, const PLANES: usize>(
    plan: &Plan,
    boards: &Boards<S, PLANES>,
    label: Lanes<S>,
    [over, may_have_paid]: [LaneMask<S>; 2],
    ends: &mut EventList,
) {
    let scatters = boards.cells_of(plan.last_board_scatter).count_ones();
    let mut event = label | scatters << label::SIZE_SHIFT;
    let mut matters = at_least::<S>(scatters, plan.least_scatters_at_end);
    if plan.multiplier.is_some() {
        let gems = boards.cells_of(plan.multiplier).count_ones();
        event |= gems << END_GEMS_SHIFT;
        matters |= gems.simd_ne(0) & may_have_paid;
    }
    ends.push::<S>(over & matters, event);
}

/// Drops every gem by the number of holes below it, and gives the cells that then hold one.
///
/// The drops of 1, 2 and 4 rows are made in turn, each by the gems whose count has that bit. A
/// running XOR up the column gives the bit, and every other hole is then struck from the count.
#[inline(always)]
pub(super) fn compact<S: Simd, const PLANES: usize>(
    plan: &Plan,
    board: &mut [Lanes<S>; PLANES],
    columns: Lanes<S>,
    holes: Lanes<S>,
) -> Lanes<S> {
    let mut kept = columns & !holes;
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
    queue: &Fields<'_>,
    at: usize,
    [first, planes, tape_words]: [usize; 3],
    first_rows: Lanes<S>,
) -> [Lanes<S>; PLANES] {
    let simd = first_rows.token();
    let first_rows: S::i8s = first_rows.bitcast();
    let mut low =
        queue.load_planes::<S, PLANES>(simd, tape_field(planes, tape_words - 1, first), at);
    let mut high = low;
    for word in (1..tape_words).rev() {
        let earlier = first_rows.simd_lt(8 * word as i8);
        let below = queue.load_planes::<S, PLANES>(simd, tape_field(planes, word - 1, first), at);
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
