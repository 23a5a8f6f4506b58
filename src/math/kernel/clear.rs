//! One step of the active spins: find their groups, and see whose tape can fill the holes.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::align_stack;
use super::events::{EventList, Events};
use super::links::{Links, shape_of};
use super::paylines::best_run;
use super::plan::Plan;
use super::planes::{
    Boards, EACH_BYTE, LaneMask, Lanes, at_least, below_lowest_bit, code_of_bit, columns_without,
    lowest_bit, only, splat,
};
use super::queue::{CANDIDATES, HOLES, LABEL, Queue, USED, board_field, label, tape_field};
use super::tape::Block;
use crate::game::rules::Matching;

/// Notes what clears in `events`, and updates the spins in place. One without holes is over.
#[simd]
pub(super) fn clear<S: Simd, const PLANES: usize>(
    simd: S,
    plan: &Plan,
    active: &mut Queue,
    events: &mut Events,
) {
    align_stack();
    let (all, mut active) = (splat(simd, plan.board), active.fields());
    for at in (0..active.len).step_by(Lanes::<S>::LEN) {
        let planes = active.load_planes::<S, PLANES>(simd, board_field(0), at);
        let boards = Boards::<S, PLANES> { planes, all };
        let label = active.load(simd, LABEL, at) + (1 << label::STEPS_SHIFT);
        let mut paying = active.live(simd, at);
        let holes = boards.cells_of(plan.drill);
        if plan.drill.is_some() {
            let event = label | holes.count_ones() << label::SIZE_SHIFT;
            events.drills.push::<S>(paying & holes.simd_ne(0), event);
            paying &= holes.simd_eq(0);
        }

        events.groups.make_room();
        let mut step = Step { plan, boards, label, holes, list: &mut events.groups };
        let candidates = only::<S>(paying, active.load(simd, CANDIDATES, at));
        match plan.matching {
            Matching::Groups => step.linked::<2, false>(candidates),
            Matching::Lines => step.linked::<2, true>(candidates),
            Matching::LinesAndDiagonals => step.linked::<4, true>(candidates),
            Matching::Anywhere => step.counted::<false>(candidates),
            Matching::Ways => step.counted::<true>(candidates),
            Matching::Paylines => step.paylines(candidates.simd_ne(0)),
        }
        if let Some(scatter) = plan.clearing_scatter {
            let cells = boards.cells_of(Some(scatter));
            let (size, code) = (cells.count_ones(), splat(simd, scatter.0 as u64));
            step.list = &mut events.clearing_scatters;
            step.note(paying & plan.winning_scatters::<S>(size), cells, size, code);
        }

        let holes = step.holes;
        let cleared: Lanes<S> = holes.bitcast::<S::u8s>().count_ones().bitcast();
        active.store::<S>(LABEL, at, label);
        active.store::<S>(USED, at, active.load(simd, USED, at) + cleared);
        active.store::<S>(HOLES, at, holes);
    }
}

/// The search of one vector of boards.
struct Step<'a, S: Simd, const PLANES: usize> {
    plan: &'a Plan,
    boards: Boards<S, PLANES>,
    label: Lanes<S>,
    holes: Lanes<S>,
    list: &'a mut EventList,
}

impl<S: Simd, const PLANES: usize> Step<'_, S, PLANES> {
    /// Adds a group in each lane that `wins`. `kind` is its gem's code, with any shape above that.
    #[inline(always)]
    fn note(&mut self, wins: LaneMask<S>, cells: Lanes<S>, size: Lanes<S>, kind: Lanes<S>) {
        self.holes |= only::<S>(wins, cells);
        if self.plan.prices_by_cells {
            self.list.set_cells::<S>(wins, cells);
        }
        self.list
            .push::<S>(wins, self.label | size << label::SIZE_SHIFT | kind << label::CODE_SHIFT);
    }

    /// Takes one gem from each lane's candidates, and gives its code and cells; none where they ran out.
    #[inline(always)]
    fn next_gem(&self, candidates: &mut Lanes<S>) -> (Lanes<S>, Lanes<S>) {
        let bit = lowest_bit::<S>(*candidates);
        *candidates ^= bit;
        let code = code_of_bit::<S, PLANES>(bit);
        (code, only::<S>(bit.simd_ne(0), self.boards.cells_with(code)))
    }

    #[inline(always)]
    fn linked<const DIRECTIONS: usize, const STRAIGHT: bool>(&mut self, mut candidates: Lanes<S>) {
        let plan = self.plan;
        while candidates.simd_ne(0).any_true() {
            let (links, own, mut seeds);
            if plan.wild.is_some() {
                own = self.next_gem(&mut candidates).1;
                let wilds = only::<S>(own.simd_ne(0), self.boards.cells_of(plan.wild));
                links = Links::<S, DIRECTIONS, STRAIGHT>::of_one_gem(plan, own, wilds).through(own);
                seeds = links.seeds(plan.min_group);
            } else {
                (links, own) = (Links::of_all_gems(plan, &self.boards), self.boards.all);
                (seeds, candidates) = (candidates, splat(own.token(), 0));
            }
            loop {
                let group = links.flood(lowest_bit::<S>(seeds));
                let (size, mut kind) = (group.count_ones(), self.boards.code_at(group & own));
                if STRAIGHT {
                    kind |= shape_of::<S, DIRECTIONS>(plan, group)
                        << (label::SHAPE_SHIFT - label::CODE_SHIFT);
                }
                self.note(
                    at_least::<S>(size, plan.min_group) & (group & own).simd_ne(0),
                    group,
                    size,
                    kind,
                );
                seeds &= !group;
                if seeds.simd_eq(0).all_true() {
                    break;
                }
            }
        }
    }

    /// Wins anywhere, or by `WAYS`. Every candidate is large enough, but may be wilds alone.
    #[inline(always)]
    fn counted<const WAYS: bool>(&mut self, mut candidates: Lanes<S>) {
        let wilds = self.boards.cells_of(self.plan.wild);
        while candidates.simd_ne(0).any_true() {
            let (code, own) = self.next_gem(&mut candidates);
            let mut group = own | wilds;
            let mut counted = group;
            if WAYS {
                let columns = below_lowest_bit::<S>(columns_without::<S>(group));
                (group, counted) = (group & columns, columns & EACH_BYTE);
            }
            self.note((group & own).simd_ne(0), group, counted.count_ones(), code);
        }
    }

    #[inline(always)]
    fn paylines(&mut self, searched: LaneMask<S>) {
        let plan = self.plan;
        let wilds = only::<S>(searched, self.boards.cells_of(plan.wild));
        let mut paying = only::<S>(searched, self.boards.all);
        for &code in &plan.unmatched {
            paying &= !self.boards.cells_of(Some(code));
        }
        for &line in &plan.paylines {
            let (code, run) = best_run(plan, &self.boards, line, paying, wilds);
            let size = run.count_ones();
            self.note(at_least::<S>(size, plan.min_group), run, size, code);
        }
    }
}

/// Moves the first queue's spins that need another board to the second, or to the third if that
/// takes rows beyond block `dealt`.
#[simd]
pub(super) fn route_by_tape<S: Simd>(
    simd: S,
    plan: &Plan,
    dealt: &Block,
    mut queues: [&mut Queue; 3],
) {
    align_stack();
    let [from, ready, waiting] = queues.each_mut();
    let (from, mut ready, mut waiting) = (from.fields(), ready.fields(), waiting.fields());
    for at in (0..from.len).step_by(Lanes::<S>::LEN) {
        let mut going_on = from.live(simd, at);
        // A spin's end is noted when `advance` sees its last board, so then none may be dropped here.
        if !plan.counts_last_board() {
            let steps = from.load(simd, LABEL, at) >> label::STEPS_SHIFT;
            going_on &=
                from.load(simd, HOLES, at).simd_ne(0) & !at_least::<S>(steps, plan.max_steps);
        }
        let enough =
            ((from.load(simd, USED, at) + dealt.shortage_bias) & EACH_BYTE << 7).simd_eq(0);
        let mut ready = ready.append::<S>(going_on & enough);
        let mut waiting = waiting.append::<S>(going_on & !enough);
        for field in 0..tape_field(plan.planes, dealt.tape_words, 0) {
            let value = from.load(simd, field, at);
            ready.put(field, value);
            waiting.put(field, value);
        }
    }
    [queues[0].len, queues[1].len, queues[2].len] = [0, ready.len, waiting.len];
}
