//! One step of the active spins: find their groups, and see whose tape can fill the holes.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::align_stack;
use super::effects::Fates;
use super::events::{EventList, Events, GroupsFound};
use super::extended::FullBoards;
use super::fall::goes_on;
use super::firing::EffectState;
use super::links::{Links, shape_of};
use super::paylines::best_run;
use super::plan::{Class, Plan};
use super::planes::{
    Boards, EACH_BYTE, LaneMask, Lanes, at_least, below_lowest_bit, code_of_bit, columns_without,
    lowest_bit, only, splat,
};
use super::queue::{
    CANDIDATES, CHANGED, Fields, HOLES, LABEL, Queue, USED, board_field, label, tape_field,
};
use super::tape::Block;
use crate::game::rules::Matching;

/// Notes what clears in `events`, and updates the spins in place. One without holes or changes is over.
#[simd]
pub(super) fn clear<S: Simd, const PLANES: usize, const EXTENDED: bool>(
    simd: S,
    plan: &Plan,
    active: &mut Queue,
    events: &mut Events,
    effects: &mut EffectState<'_>,
) {
    align_stack();
    let (all, mut active) = (splat(simd, plan.board), active.fields());
    for at in (0..active.len).step_by(Lanes::<S>::LEN) {
        let mut full = FullBoards::empty(simd, plan);
        let boards = if EXTENDED {
            full = FullBoards::load(simd, plan, &active, at);
            full.base()
        } else {
            Boards::<S, PLANES> {
                planes: active.load_planes::<S, PLANES>(simd, board_field(0), at),
                all,
            }
        };
        let label = active.load(simd, LABEL, at) + (1 << label::STEPS_SHIFT);
        let mut paying = active.live(simd, at);
        let holes = boards.cells_of(plan.drill);
        if plan.drill.is_some() {
            let event = label | holes.count_ones() << label::SIZE_SHIFT;
            events.drills.push::<S>(paying & holes.simd_ne(0), event);
            paying &= holes.simd_eq(0);
        }

        events.groups.make_room();
        let first_events = [events.groups.count(), events.clearing_scatters.count()];
        let mut step = Step { plan, boards, label, holes, list: &mut events.groups };
        let candidates = only::<S>(paying, active.load(simd, CANDIDATES, at));
        for class in &plan.classes {
            match plan.matching {
                Matching::Groups => step.linked::<2, false>(class, candidates),
                Matching::Lines => step.linked::<2, true>(class, candidates),
                Matching::LinesAndDiagonals => step.linked::<4, true>(class, candidates),
                Matching::Anywhere => step.counted::<false>(class, candidates),
                Matching::Ways => step.counted::<true>(class, candidates),
                Matching::Paylines => {
                    // All gems compete for a line, so it is searched once.
                    step.paylines(candidates.simd_ne(0));
                    break;
                }
            }
        }
        if let Some(scatter) = plan.clearing_scatter {
            let cells = boards.cells_of(Some(scatter));
            let (size, code) = (cells.count_ones(), splat(simd, scatter.0 as u64));
            step.list = &mut events.clearing_scatters;
            step.note(paying & plan.winning_scatters::<S>(size), cells, size, code);
        }

        let (mut holes, mut fallen) = (step.holes, step.holes);
        if EXTENDED {
            let won = Won { boards: &full, labels: label, cells: holes, first_events };
            holes = won.holes(plan, &mut active, at, events, effects);
            fallen = holes & plan.layout.columns;
        }
        let cleared: Lanes<S> = fallen.bitcast::<S::u8s>().count_ones().bitcast();
        active.store::<S>(LABEL, at, label);
        active.store::<S>(USED, at, active.load(simd, USED, at) + cleared);
        active.store::<S>(HOLES, at, holes);
    }
}

/// What the search found on a vector of an extended plan's boards.
struct Won<'a, S: Simd> {
    boards: &'a FullBoards<S>,
    labels: Lanes<S>,
    cells: Lanes<S>,
    /// Where its groups start in the lists of paying gems and of scatters.
    first_events: [usize; 2],
}

impl<S: Simd> Won<'_, S> {
    /// Notes the groups' factors, lets win and settle effects change the boards, and gives what clears.
    #[inline(always)]
    fn holes(
        self,
        plan: &Plan,
        active: &mut Fields<'_>,
        at: usize,
        events: &mut Events,
        state: &mut EffectState<'_>,
    ) -> Lanes<S> {
        let Self { boards, labels, cells: won, first_events: [first_group, first_scatter] } = self;
        let found = GroupsFound {
            lists: [(&events.groups, first_group), (&events.clearing_scatters, first_scatter)],
        };
        if let Some(factors) = &plan.gem_factors {
            factors.note(plan, boards, [labels, won], &found, &mut events.group_factors);
        }
        if plan.effects.is_empty() {
            return boards.whole_gems(won);
        }
        let mut fates = Fates::new(plan, boards, labels);
        fates.fire(&plan.effects.on_win, won, Some(&found), state);
        if !plan.effects.on_settle.is_empty() {
            fates.settle(active.live(won.token(), at), won, state);
        }
        fates.note(&mut events.effects);
        for (plane, &cells) in fates.planes.iter().enumerate().take(plan.planes) {
            active.store::<S>(board_field(plane), at, cells);
        }
        active.store::<S>(CHANGED, at, fates.changed);
        boards.whole_gems(won & !fates.changed | fates.cleared)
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
        if self.plan.notes_cells {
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
    fn linked<const DIRECTIONS: usize, const STRAIGHT: bool>(
        &mut self,
        class: &Class,
        mut candidates: Lanes<S>,
    ) {
        let (plan, least) = (self.plan, class.least);
        if plan.links_gem_by_gem() {
            candidates &= class.bits;
        }
        while candidates.simd_ne(0).any_true() {
            let (links, own, mut seeds);
            if plan.links_gem_by_gem() {
                own = self.next_gem(&mut candidates).1;
                let wilds = only::<S>(own.simd_ne(0), self.boards.cells_of(class.wild));
                links = Links::<S, DIRECTIONS, STRAIGHT>::of_one_gem(plan, least, own, wilds)
                    .through(own);
                seeds = links.seeds(least);
            } else {
                (links, own) = (Links::of_all_gems(plan, least, &self.boards), self.boards.all);
                (seeds, candidates) = (candidates, splat(own.token(), 0));
            }
            loop {
                let group = links.flood(lowest_bit::<S>(seeds));
                let (size, mut kind) = (group.count_ones(), self.boards.code_at(group & own));
                if STRAIGHT {
                    kind |= shape_of::<S, DIRECTIONS>(plan, least, group)
                        << (label::SHAPE_SHIFT - label::CODE_SHIFT);
                }
                self.note(at_least::<S>(size, least) & (group & own).simd_ne(0), group, size, kind);
                seeds &= !group;
                if seeds.simd_eq(0).all_true() {
                    break;
                }
            }
        }
    }

    /// Wins anywhere, or by `WAYS`. Every candidate is large enough, but may be wilds alone.
    #[inline(always)]
    fn counted<const WAYS: bool>(&mut self, class: &Class, candidates: Lanes<S>) {
        let (wilds, mut candidates) = (self.boards.cells_of(class.wild), candidates & class.bits);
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
            let mut wins = at_least::<S>(size, plan.classes[0].least);
            for class in &plan.classes[1..] {
                let is_of_class = (splat(code.token(), class.bits) >> code & 1).simd_ne(0);
                wins &= !is_of_class | at_least::<S>(size, class.least);
            }
            self.note(wins, run, size, code);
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
        if !plan.makes_last_board() {
            going_on &= goes_on::<S>(simd, plan, &from, at, !plan.effects.is_empty());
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
        for &field in &plan.extra_fields {
            let value = from.load(simd, field, at);
            ready.put(field, value);
            waiting.put(field, value);
        }
    }
    [queues[0].len, queues[1].len, queues[2].len] = [0, ready.len, waiting.len];
}
