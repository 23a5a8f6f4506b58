//! Straight runs on one round's bitboards, for swap play. Cell (column, row) is bit `8 × row + column`,
//! so that bits are in the order of cell numbers.

use crate::game::board::Shape;
use crate::game::rules::Level;

/// The distance in bits to the next cell: right, up, and the two diagonals.
const STRIDES: [u32; 4] = [1, 8, 9, 7];

/// Finds runs of `MIN_GROUP` cells, or of the level's `min_group` if that is 0, in `DIRECTIONS` directions.
/// Constants let the compiler unroll the usual case.
pub(super) struct Runs<const MIN_GROUP: usize, const DIRECTIONS: usize> {
    min_group: usize,
    pub board: u64,
    /// For each direction, the cells that have a next one.
    linkable: [u64; DIRECTIONS],
    /// For each cell and direction, the other cells of a shortest run that ends there; all, if none fits.
    before: [[u64; DIRECTIONS]; 64],
}

impl<const MIN_GROUP: usize, const DIRECTIONS: usize> Runs<MIN_GROUP, DIRECTIONS> {
    pub fn new(level: &Level) -> Self {
        let grid = level.grid();
        let cells_with_next = |direction| {
            let bits = (0..64).filter(|bit| bit % 8 < grid.columns && bit / 8 < grid.rows);
            bits.filter(|bit| grid.neighbour(grid.cell(bit % 8, bit / 8), direction).is_some())
                .fold(0, |cells, bit| cells | 1 << bit)
        };
        let linkable: [u64; DIRECTIONS] = std::array::from_fn(|direction| {
            cells_with_next([(1, 0), (0, 1), (1, 1), (-1, 1)][direction])
        });
        let before_in = |cell: usize, direction: usize| {
            let step = |(all, last): (u64, u64), _| {
                Some((last >> STRIDES[direction]) & linkable[direction])
                    .filter(|&next| next != 0)
                    .map(|next| (all | next, next))
            };
            (1..level.min_group()).try_fold((0, 1 << cell), step).map_or(u64::MAX, |(all, _)| all)
        };
        let before =
            std::array::from_fn(|cell| std::array::from_fn(|direction| before_in(cell, direction)));
        Self { min_group: level.min_group(), board: cells_with_next((0, 0)), linkable, before }
    }

    #[inline(always)]
    fn min_group(&self) -> usize {
        if MIN_GROUP == 0 { self.min_group } else { MIN_GROUP }
    }

    /// The cells whose next one is in `cells`, and those whose previous one is.
    #[inline(always)]
    fn beside(&self, direction: usize, [ahead, behind]: [u64; 2]) -> [u64; 2] {
        [
            (ahead >> STRIDES[direction]) & self.linkable[direction],
            (behind & self.linkable[direction]) << STRIDES[direction],
        ]
    }

    /// In one direction, the cells where one more gem would complete a run: with the rest of it
    /// all ahead, all behind, and anywhere.
    #[inline(always)]
    fn gaps(&self, cells: u64, direction: usize) -> [u64; 3] {
        let mut stretches = [[u64::MAX; 2]; 9];
        let longest = (self.min_group() - 1).min(8);
        for length in 1..=longest {
            let [ahead, behind] = stretches[length - 1];
            stretches[length] = self.beside(direction, [ahead & cells, behind & cells]);
        }
        if self.min_group() > 8 {
            return [0; 3];
        }
        let anywhere = (0..=longest)
            .fold(0, |gaps, ahead| gaps | (stretches[ahead][0] & stretches[longest - ahead][1]));
        [stretches[longest][0], stretches[longest][1], anywhere]
    }

    /// The swaps that carry one of `cells` into a gap of a run: rightward and upward ones, by lower cell.
    #[inline(always)]
    pub fn swaps_into_gaps(&self, cells: u64) -> [u64; 2] {
        let mut gaps = [[0; 3]; DIRECTIONS];
        for (direction, gaps) in gaps.iter_mut().enumerate() {
            *gaps = self.gaps(cells, direction);
        }
        let mut swaps = [0; 2];
        for direction in 0..2 {
            let (mut forward, mut backward) = (gaps[direction][0], gaps[direction][1]);
            // Along the swap, the run cannot use the cell that the gem leaves.
            for other in 0..DIRECTIONS {
                if other != direction {
                    (forward, backward) = (forward | gaps[other][2], backward | gaps[other][2]);
                }
            }
            let stride = STRIDES[direction];
            swaps[direction] = ((cells & (forward >> stride)) | (backward & (cells >> stride)))
                & self.linkable[direction];
        }
        swaps
    }

    #[inline(always)]
    fn links(&self, cells: u64) -> [u64; DIRECTIONS] {
        let mut links = [0; DIRECTIONS];
        for (direction, links) in links.iter_mut().enumerate() {
            *links = cells & (cells >> STRIDES[direction]) & self.linkable[direction];
            (2..self.min_group()).for_each(|_| *links &= *links >> STRIDES[direction]);
            (2..self.min_group()).for_each(|_| *links |= *links << STRIDES[direction]);
        }
        links
    }

    #[inline(always)]
    pub fn has_run(&self, cells: u64) -> bool {
        self.links(cells).into_iter().fold(0, |any, links| any | links) != 0
    }

    /// Whether adding `cell`, which is above all of `cells`, would make a run.
    #[inline(always)]
    pub fn would_end_run(&self, cells: u64, cell: usize) -> bool {
        self.before[cell % 64].iter().fold(false, |any, &before| any | (before & !cells == 0))
    }

    /// Shows `found` each group of one gem's runs, with its shape.
    #[inline(always)]
    pub fn each_group(&self, own: u64, wilds: u64, mut found: impl FnMut(u64, Shape)) {
        let mut links = self.links(own | wilds);
        if wilds != 0 {
            for (links, stride) in links.iter_mut().zip(STRIDES) {
                let start = *links & (own | (own >> stride));
                *links =
                    grown(start, |reached| *links & ((reached << stride) | (reached >> stride)));
            }
        }
        let (mut seeds, mut runs, mut cells) = (0, 0, 0);
        for (&links, stride) in links.iter().zip(STRIDES) {
            (seeds, runs, cells) = (
                seeds | links,
                runs + (links & !(links << stride)).count_ones(),
                cells | links | (links << stride),
            );
        }
        if runs == 1 {
            return found(cells, Shape::Line);
        }
        while seeds != 0 {
            let spread = |cells: u64| {
                links.iter().zip(STRIDES).fold(0, |all, (links, stride)| {
                    all | ((cells & links) << stride) | ((cells >> stride) & links)
                })
            };
            let group = grown(seeds & seeds.wrapping_neg(), spread);
            seeds &= !group;
            found(group, self.shape(group));
        }
    }

    fn shape(&self, group: u64) -> Shape {
        let (links, mut cells, mut middles, mut runs) = (self.links(group), [0; 4], [0; 2], 0);
        for (direction, links) in links.into_iter().enumerate() {
            let ends = links << STRIDES[direction];
            (cells[direction], runs) = (links | ends, runs + (links & !ends).count_ones());
            middles[direction % 2] |= links & ends;
        }
        let corner = (cells[0] & cells[1]) | (cells[2] & cells[3]);
        match runs {
            1 => Shape::Line,
            2 if corner != 0 => [Shape::L, Shape::T, Shape::Cross]
                [middles.iter().filter(|&&middle| middle & corner != 0).count()],
            _ => Shape::Other,
        }
    }
}

#[inline(always)]
fn grown(mut cells: u64, spread: impl Fn(u64) -> u64) -> u64 {
    while spread(cells) & !cells != 0 {
        cells |= spread(cells);
    }
    cells
}
