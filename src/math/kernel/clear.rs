//! One step of the active rounds: find their groups, and see whose tape can fill the holes.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::events::{Events, label};
use super::links::{Links, cells_of, shape_of};
use super::plan::{Block, EACH_BYTE, Plan};
use super::queue::{HOLES, LABEL, Lanes, Queue, USED, board_field, only, splat, tape_field};
use crate::game::rules::Matching;

/// Notes each group in `events`, and updates the rounds in place. One without holes is over.
#[simd]
pub(super) fn clear<S: Simd, const PLANES: usize, const DIRECTIONS: usize>(
    simd: S,
    plan: &Plan,
    active: &mut Queue,
    events: &mut Events,
) {
    for at in (0..active.len).step_by(Lanes::<S>::LEN) {
        events.make_room();
        let board = active.load_planes::<S, PLANES>(simd, board_field(0), at);
        let label = active.load(simd, LABEL, at) + label::ONE_STEP;
        let mut paying = active.live(simd, at);
        let mut holes = splat(simd, 0);
        if let Some(drill) = plan.drill {
            holes = cells_of::<S, PLANES>(plan, &board, drill);
            let event = label
                | (drill.0 as u64) << label::CODE_SHIFT
                | holes.count_ones() << label::SIZE_SHIFT;
            events.push::<S>(paying & holes.simd_ne(0), event);
            paying &= holes.simd_eq(0);
        }

        for &layer in &plan.layers {
            let links = Links::<S, DIRECTIONS>::new(plan, &board, layer);
            let mut seeds = only::<S>(paying, links.seeds);
            while seeds.simd_ne(0).any_true() {
                let group = links.flood(seeds & !(seeds - 1));
                seeds &= !group;
                let (size, own) = (group.count_ones(), group & links.own);
                let large = size.cast_signed().simd_ge(plan.min_group as i64);
                let counts = large & own.simd_ne(0);
                holes |= only::<S>(counts, group);

                let mut event = label | size << label::SIZE_SHIFT;
                for (plane, &bits) in board.iter().enumerate() {
                    event |= only::<S>(
                        (bits & own).simd_ne(0),
                        splat(simd, 1 << label::CODE_SHIFT << plane),
                    );
                }
                if plan.matching != Matching::Groups {
                    event |= shape_of::<S, DIRECTIONS>(plan, group) << label::SHAPE_SHIFT;
                }
                events.push::<S>(counts, event);
            }
        }

        let at_last_step = (label & label::STEPS).simd_eq(plan.max_steps as u64 * label::ONE_STEP);
        let cleared: Lanes<S> = holes.bitcast::<S::u8s>().count_ones().bitcast();
        active.store::<S>(
            LABEL,
            at,
            label + only::<S>(paying, splat(simd, label::ONE_PAYING_STEP)),
        );
        active.store::<S>(USED, at, active.load(simd, USED, at) + cleared);
        active.store::<S>(HOLES, at, only::<S>(!at_last_step, holes));
    }
}

/// Moves the rounds with holes to `ready`, or to `waiting` if they need rows beyond block `dealt`.
#[simd]
pub(super) fn sort<S: Simd, const PLANES: usize>(
    simd: S,
    dealt: &Block,
    from: &mut Queue,
    ready: &mut Queue,
    waiting: &mut Queue,
) {
    for at in (0..from.len).step_by(Lanes::<S>::LEN) {
        let going_on = from.live(simd, at) & from.load(simd, HOLES, at).simd_ne(0);
        let enough =
            ((from.load(simd, USED, at) + dealt.shortage_bias) & EACH_BYTE << 7).simd_eq(0);
        let mut ready = ready.append::<S>(going_on & enough);
        let mut waiting = waiting.append::<S>(going_on & !enough);
        for field in 0..tape_field::<PLANES>(dealt.tape_words, 0) {
            let value = from.load(simd, field, at);
            ready.put(field, value);
            waiting.put(field, value);
        }
    }
    from.len = 0;
}
