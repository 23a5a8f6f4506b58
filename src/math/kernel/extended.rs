//! The boards of an extended plan: every plane of the gems' codes, the columns' heights, and tall gems.

use fearless_simd::prelude::*;

use super::fall::{Fill, compact, next_planes};
use super::plan::Plan;
use super::planes::{Boards, EACH_BYTE, Lanes, MAX_FULL_PLANES, MAX_PLANES, splat};
use super::queue::{Appending, CHANGED, COVERED, Fields, HOLES, SHAPE, SIDE_GEMS, board_field};

/// Several spins' boards, one in each lane.
#[derive(Clone, Copy)]
pub(super) struct FullBoards<S: Simd> {
    pub planes: [Lanes<S>; MAX_FULL_PLANES],
    /// The cells within the columns' heights, and those of side reels.
    shape: Lanes<S>,
    /// The upper cells of tall gems.
    covered: Lanes<S>,
}

impl<S: Simd> FullBoards<S> {
    #[inline(always)]
    pub fn empty(simd: S, plan: &Plan) -> Self {
        let none = splat(simd, 0);
        Self { planes: [none; _], shape: splat(simd, plan.board), covered: none }
    }

    #[inline(always)]
    pub fn load(simd: S, plan: &Plan, queue: &Fields<'_>, at: usize) -> Self {
        let mut boards = Self::empty(simd, plan);
        for plane in 0..plan.planes.min(MAX_FULL_PLANES) {
            boards.planes[plane] = queue.load(simd, board_field(plane), at);
        }
        if plan.layout.draws_heights() {
            boards.shape = queue.load(simd, SHAPE, at);
        }
        if plan.layout.tall_cells != 0 {
            boards.covered = queue.load(simd, COVERED, at);
        }
        boards
    }

    #[inline(always)]
    pub fn put(&self, plan: &Plan, next: &mut Appending<'_, S>) {
        for plane in 0..plan.planes.min(MAX_FULL_PLANES) {
            next.put(board_field(plane), self.planes[plane]);
        }
        if plan.layout.draws_heights() {
            next.put(SHAPE, self.shape);
        }
        if plan.layout.tall_cells != 0 {
            next.put(COVERED, self.covered);
        }
    }

    /// The next boards of a queue's spins, and the cells whose gems have entered or were changed.
    #[inline(always)]
    pub fn next(
        simd: S,
        plan: &Plan,
        fill: Fill,
        queue: &Fields<'_>,
        at: usize,
    ) -> (Self, Lanes<S>) {
        let (layout, count) = (&plan.layout, plan.planes.min(MAX_FULL_PLANES));
        let (last, none) = (Self::load(simd, plan, queue, at), splat(simd, 0));
        let holes = if fill.is_opening { last.shape } else { queue.load(simd, HOLES, at) };
        let columns = last.shape & layout.columns;
        let mut boards = Self { covered: none, ..last };

        let (base, entered) =
            next_planes::<S, MAX_PLANES>(plan, fill, queue, at, columns, 0, count);
        for plane in 0..MAX_PLANES {
            boards.planes[plane] = base[plane];
        }
        for plane in MAX_PLANES..count {
            [boards.planes[plane]] =
                next_planes::<S, 1>(plan, fill, queue, at, columns, plane, count).0;
        }

        if layout.tall_cells != 0 {
            let mut joins = entered & entered << 1 & layout.tall_cells;
            for plane in 0..count {
                joins &= !(boards.planes[plane] ^ boards.planes[plane] << 1);
            }
            let mut fallen = [last.covered];
            compact::<S, 1>(plan, &mut fallen, columns, holes);
            boards.covered = fallen[0] | joins;
        }

        let tracks_changes = !plan.effects.on_land.is_empty();
        let (mut landed, mut changed) = (entered, none);
        if tracks_changes && !fill.is_opening {
            changed = queue.load(simd, CHANGED, at);
            let mut fallen = [changed];
            compact::<S, 1>(plan, &mut fallen, columns, holes);
            landed |= fallen[0];
        }

        for (index, reel) in layout.side_reels.iter().enumerate() {
            let mut codes = none;
            for plane in 0..count {
                codes |= (last.planes[plane] >> reel.row & EACH_BYTE) << plane as u32;
            }
            let codes = reel.slide::<S>(codes, holes, queue.load(simd, SIDE_GEMS + index, at));
            for plane in 0..count {
                boards.planes[plane] |= (codes >> plane as u32 & EACH_BYTE) << reel.row;
            }
            if tracks_changes {
                let flags = changed >> reel.row & EACH_BYTE;
                landed |= reel.slide::<S>(flags, holes, splat(simd, EACH_BYTE)) << reel.row;
            }
        }
        (boards, landed & !boards.covered)
    }

    /// The cells in which gems stand.
    #[inline(always)]
    pub fn gems(&self) -> Lanes<S> {
        self.shape & !self.covered
    }

    /// The boards as the search sees them: each variant is its base gem, and each tall gem one cell.
    #[inline(always)]
    pub fn base<const PLANES: usize>(&self) -> Boards<S, PLANES> {
        let mut boards = Boards { planes: [self.gems(); PLANES], all: self.gems() };
        for plane in 0..PLANES {
            boards.planes[plane] &= self.planes[plane];
        }
        boards
    }

    /// Those of the gems on `cells` that are at least this tall.
    #[inline(always)]
    pub fn as_tall_as(&self, mut cells: Lanes<S>, height: usize) -> Lanes<S> {
        for above in 1..height as u32 {
            cells &= self.covered >> above;
        }
        cells
    }

    /// `cells` with all that the gems on them cover. The carry of an addition climbs a tall gem.
    #[inline(always)]
    pub fn whole_gems(&self, cells: Lanes<S>) -> Lanes<S> {
        cells | self.covered & !((cells << 1 & self.covered) + self.covered)
    }
}
