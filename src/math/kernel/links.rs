//! Groups as links between cells. A link is a bit on the cell where it starts, one mask a direction.

use fearless_simd::prelude::*;

use super::plan::{Plan, STRIDES};
use super::planes::{Boards, Lanes, only, splat};
use crate::game::board::Shape;

/// The links along which groups spread, in each direction. If `STRAIGHT`, only those in long runs.
pub(super) struct Links<S: Simd, const DIRECTIONS: usize, const STRAIGHT: bool> {
    along: [Lanes<S>; DIRECTIONS],
}

impl<S: Simd, const DIRECTIONS: usize, const STRAIGHT: bool> Links<S, DIRECTIONS, STRAIGHT> {
    #[inline(always)]
    fn new(least: usize, along: [Lanes<S>; DIRECTIONS]) -> Self {
        Self { along: if STRAIGHT { long_runs::<S, DIRECTIONS>(least, along) } else { along } }
    }

    /// Without wilds, equal neighbours are linked, for all paying gems at once.
    #[inline(always)]
    pub fn of_all_gems<const PLANES: usize>(
        plan: &Plan,
        least: usize,
        boards: &Boards<S, PLANES>,
    ) -> Self {
        let mut paying = boards.all;
        for &code in &plan.unmatched {
            paying ^= boards.cells_of(Some(code));
        }
        let mut along = [paying; DIRECTIONS];
        for direction in 0..DIRECTIONS {
            along[direction] &= plan.linkable[direction];
            for plane in 0..PLANES {
                let plane = boards.planes[plane];
                along[direction] &= !(plane ^ plane >> STRIDES[direction]);
            }
        }
        Self::new(least, along)
    }

    /// Wilds join different gems, so with them each gem's cells are linked apart.
    #[inline(always)]
    pub fn of_one_gem(plan: &Plan, least: usize, own: Lanes<S>, wilds: Lanes<S>) -> Self {
        let along = links_within::<S, DIRECTIONS>(plan, own | wilds);
        Self::new(least, along)
    }

    /// Drops the runs of wilds alone, which must not join a gem's runs into one group.
    #[inline(always)]
    pub fn through(mut self, own: Lanes<S>) -> Self {
        if STRAIGHT {
            for direction in 0..DIRECTIONS {
                self.along[direction] =
                    runs_through::<S>(own, self.along[direction], STRIDES[direction]);
            }
        }
        self
    }

    /// At least one cell of every group, and few others.
    #[inline(always)]
    pub fn seeds(&self, min_group: usize) -> Lanes<S> {
        if !STRAIGHT {
            return group_seeds::<S>(min_group, self.along[0], self.along[1]);
        }
        let mut seeds = self.along[0];
        for direction in 1..DIRECTIONS {
            seeds |= self.along[direction];
        }
        seeds
    }

    /// Every cell that links connect to `cells`.
    #[inline(always)]
    pub fn flood(&self, mut cells: Lanes<S>) -> Lanes<S> {
        loop {
            cells = self.spread(cells);
            let wider = self.spread(cells);
            if wider.simd_eq(cells).all_true() {
                return cells;
            }
            cells = wider;
        }
    }

    #[inline(always)]
    fn spread(&self, mut cells: Lanes<S>) -> Lanes<S> {
        // The carry of an addition climbs a whole run of upward links at once.
        let up = self.along[0];
        cells |= (((cells & up) + up) ^ up) | (cells >> 1 & up);
        for direction in 1..DIRECTIONS {
            cells |= (cells & self.along[direction]) << STRIDES[direction]
                | (cells >> STRIDES[direction] & self.along[direction]);
        }
        cells
    }
}

#[inline(always)]
fn links_within<S: Simd, const DIRECTIONS: usize>(
    plan: &Plan,
    cells: Lanes<S>,
) -> [Lanes<S>; DIRECTIONS] {
    let mut along = [cells; DIRECTIONS];
    for direction in 0..DIRECTIONS {
        along[direction] = cells & cells >> STRIDES[direction] & plan.linkable[direction];
    }
    along
}

/// Marks every connected part of at least `min_group` cells, and for up to six cells no smaller one.
///
/// With one link of each 2×2 square cut, a part of under six cells is a tree. So a part is large
/// enough exactly if it holds one of the few trees of `min_group` cells, and degrees tell those.
#[inline(always)]
fn group_seeds<S: Simd>(min_group: usize, up: Lanes<S>, right: Lanes<S>) -> Lanes<S> {
    if min_group == 2 {
        return up | right;
    }
    let right = right & !(right >> 1 & up & up >> 8);
    let [_, inner, fork, star] = in_at_least::<S>([up, up << 1, right, right << 8]);
    if min_group == 3 {
        return inner;
    }
    // Links between inner cells: what is left of a tree without its leaves.
    let (inner_up, inner_right) = (up & inner & inner >> 1, right & inner & inner >> 8);
    if min_group == 4 {
        return fork | inner_up | inner_right;
    }
    let [by_inner, between_inner, ..] =
        in_at_least::<S>([inner_up, inner_up << 1, inner_right, inner_right << 8]);
    if min_group == 5 {
        return star | between_inner | fork & by_inner;
    }
    let rich = fork | between_inner;
    star & by_inner | fork & between_inner | rich & (up & rich >> 1 | right & rich >> 8)
}

/// The cells that are in at least one, two, three and four of the masks.
#[inline(always)]
fn in_at_least<S: Simd>([a, b, c, d]: [Lanes<S>; 4]) -> [Lanes<S>; 4] {
    let (one, two, three) = (a | b | c, a & b | c & (a | b), a & b & c);
    [one | d, two | one & d, three | two & d, three & d]
}

/// The links that lie in a straight run of at least `min_group` cells.
#[inline(always)]
fn long_runs<S: Simd, const DIRECTIONS: usize>(
    min_group: usize,
    along: [Lanes<S>; DIRECTIONS],
) -> [Lanes<S>; DIRECTIONS] {
    // For the usual length, a constant lets the loops unroll.
    if min_group == 3 {
        in_runs_of::<S, DIRECTIONS>(3, along)
    } else {
        in_runs_of::<S, DIRECTIONS>(min_group, along)
    }
}

#[inline(always)]
fn in_runs_of<S: Simd, const DIRECTIONS: usize>(
    length: usize,
    mut along: [Lanes<S>; DIRECTIONS],
) -> [Lanes<S>; DIRECTIONS] {
    for _ in 2..length {
        for direction in 0..DIRECTIONS {
            along[direction] &= along[direction] >> STRIDES[direction];
        }
    }
    for _ in 2..length {
        for direction in 0..DIRECTIONS {
            along[direction] |= along[direction] << STRIDES[direction];
        }
    }
    along
}

/// The links of the runs that hold one of `cells`.
#[inline(always)]
fn runs_through<S: Simd>(cells: Lanes<S>, links: Lanes<S>, stride: u32) -> Lanes<S> {
    let mut reached = links & (cells | cells >> stride);
    loop {
        let further = reached | links & (reached << stride | reached >> stride);
        if further.simd_eq(reached).all_true() {
            return reached;
        }
        reached = further;
    }
}

/// The index in `Shape::ALL` of each group of runs.
#[inline(always)]
pub(super) fn shape_of<S: Simd, const DIRECTIONS: usize>(
    plan: &Plan,
    least: usize,
    group: Lanes<S>,
) -> Lanes<S> {
    let simd = group.token();
    let mut runs = splat(simd, 0);
    let (mut cells, mut middles) = ([runs; DIRECTIONS], [runs; 2]);
    let along = long_runs::<S, DIRECTIONS>(least, links_within::<S, DIRECTIONS>(plan, group));
    for direction in 0..DIRECTIONS {
        let links = along[direction];
        let ends = links << STRIDES[direction];
        runs += (links & !ends).count_ones();
        cells[direction] = links | ends;
        middles[direction % 2] |= links & ends;
    }
    let mut corner = splat(simd, 0);
    for pair in cells.chunks_exact(2) {
        corner |= pair[0] & pair[1];
    }
    // L, T and cross follow one another, by how many of the two runs pass through the corner.
    let mut shape = splat(simd, Shape::L as u64);
    for middle in middles {
        shape += only::<S>((middle & corner).simd_ne(0), splat(simd, 1));
    }
    let shape =
        (runs.simd_eq(2) & corner.simd_ne(0)).select(shape, splat(simd, Shape::Other as u64));
    runs.simd_eq(1).select(splat(simd, Shape::Line as u64), shape)
}
