//! Groups as links between cells. A link is a bit on the cell where it starts, one mask a direction.

use fearless_simd::prelude::*;

use super::plan::{Code, Plan, STRIDES};
use super::queue::{Lanes, Which, only, splat};
use crate::game::board::Shape;
use crate::game::rules::Matching;

/// The links along which one layer's groups spread, in each direction.
pub(super) struct Links<S: Simd, const DIRECTIONS: usize> {
    along: [Lanes<S>; DIRECTIONS],
    /// The cells that are not wild. A group needs one.
    pub own: Lanes<S>,
    /// At least one cell of every group, and few others.
    pub seeds: Lanes<S>,
}

#[inline(always)]
pub(super) fn cells_of<S: Simd, const PLANES: usize>(
    plan: &Plan,
    board: &[Lanes<S>; PLANES],
    code: Code,
) -> Lanes<S> {
    let mut cells = splat(board[0].token(), plan.board);
    for (plane, &bits) in board.iter().enumerate() {
        cells &= bits ^ if code.has(plane) { 0 } else { u64::MAX };
    }
    cells
}

/// The boards with a drill or a seed. The others have settled.
#[inline(always)]
pub(super) fn may_clear<S: Simd, const PLANES: usize, const DIRECTIONS: usize>(
    plan: &Plan,
    board: &[Lanes<S>; PLANES],
) -> Which<S> {
    let mut found = splat(board[0].token(), 0);
    if let Some(drill) = plan.drill {
        found = cells_of::<S, PLANES>(plan, board, drill);
    }
    for &layer in &plan.layers {
        found |= Links::<S, DIRECTIONS>::new(plan, board, layer).seeds;
    }
    found.simd_ne(0)
}

impl<S: Simd, const DIRECTIONS: usize> Links<S, DIRECTIONS> {
    #[inline(always)]
    pub fn new<const PLANES: usize>(
        plan: &Plan,
        board: &[Lanes<S>; PLANES],
        layer: Option<Code>,
    ) -> Self {
        let simd = board[0].token();
        let mut own = splat(simd, plan.board);
        let mut along = [own; DIRECTIONS];
        if let (Some(gem), Some(wild)) = (layer, plan.wild) {
            own = cells_of::<S, PLANES>(plan, board, gem);
            along =
                links_within::<S, DIRECTIONS>(plan, own | cells_of::<S, PLANES>(plan, board, wild));
        } else {
            if let Some(blocker) = plan.blocker {
                own ^= cells_of::<S, PLANES>(plan, board, blocker);
            }
            for way in 0..DIRECTIONS {
                along[way] = own & plan.linkable[way];
                for &plane in board {
                    along[way] &= !(plane ^ plane >> STRIDES[way]);
                }
            }
        }

        if DIRECTIONS == 2 && plan.matching == Matching::Groups {
            return Self {
                along,
                own,
                seeds: group_seeds::<S>(plan.min_group, along[0], along[1]),
            };
        }
        let mut seeds = splat(simd, 0);
        for way in 0..DIRECTIONS {
            along[way] = long_runs::<S>(plan.min_group, along[way], STRIDES[way]);
            if layer.is_some() {
                along[way] = runs_through::<S>(own, along[way], STRIDES[way]);
            }
            seeds |= along[way];
        }
        Self { along, own, seeds }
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
        for way in 1..DIRECTIONS {
            cells |= (cells & self.along[way]) << STRIDES[way]
                | (cells >> STRIDES[way] & self.along[way]);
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
    for way in 0..DIRECTIONS {
        along[way] = cells & cells >> STRIDES[way] & plan.linkable[way];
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
    let [_, inner, fork, star] = at_least::<S>([up, up << 1, right, right << 8]);
    if min_group == 3 {
        return inner;
    }
    // Links between inner cells: what is left of a tree without its leaves.
    let (inner_up, inner_right) = (up & inner & inner >> 1, right & inner & inner >> 8);
    if min_group == 4 {
        return fork | inner_up | inner_right;
    }
    let [by_inner, between_inner, ..] =
        at_least::<S>([inner_up, inner_up << 1, inner_right, inner_right << 8]);
    if min_group == 5 {
        return star | between_inner | fork & by_inner;
    }
    let rich = fork | between_inner;
    star & by_inner | fork & between_inner | rich & (up & rich >> 1 | right & rich >> 8)
}

/// The cells that are in at least one, two, three and four of the masks.
#[inline(always)]
fn at_least<S: Simd>([a, b, c, d]: [Lanes<S>; 4]) -> [Lanes<S>; 4] {
    let (one, two, three) = (a | b | c, a & b | c & (a | b), a & b & c);
    [one | d, two | one & d, three | two & d, three & d]
}

/// The links that lie in a straight run of at least `min_group` cells.
#[inline(always)]
fn long_runs<S: Simd>(min_group: usize, mut links: Lanes<S>, stride: u32) -> Lanes<S> {
    for _ in 2..min_group {
        links &= links >> stride;
    }
    for _ in 2..min_group {
        links |= links << stride;
    }
    links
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
pub(super) fn shape_of<S: Simd, const DIRECTIONS: usize>(plan: &Plan, group: Lanes<S>) -> Lanes<S> {
    let simd = group.token();
    let mut runs = splat(simd, 0);
    let (mut cells, mut middles) = ([runs; DIRECTIONS], [runs; 2]);
    let along = links_within::<S, DIRECTIONS>(plan, group);
    for way in 0..DIRECTIONS {
        let links = long_runs::<S>(plan.min_group, along[way], STRIDES[way]);
        let ends = links << STRIDES[way];
        runs += (links & !ends).count_ones();
        cells[way] = links | ends;
        middles[way % 2] |= links & ends;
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
