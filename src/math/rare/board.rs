//! A board with holes, which the sampler fills in more than one way.
//!
//! Connected groups on up to 64 cells are found on bitboards, several times faster than by the
//! reference resolver. Every other level uses the reference itself.

use super::MOST_GEMS;
use crate::game::board::{Cells, Gem, Grid};
use crate::game::rules::{Level, Matching, Mechanic, Role};
use crate::game::spin::find_groups;

#[derive(Clone)]
pub(super) enum Board {
    /// Cell `n` is bit `n`.
    Bits { by_gem: [u64; MOST_GEMS], holes: u64 },
    /// Holes are `Gem::NONE`.
    Listed(Vec<Gem>),
}

/// What a level's boards have in common.
pub(super) struct Layout<'a> {
    level: &'a Level,
    grid: Grid,
    paying_gems: Vec<Gem>,
    wild: Option<Gem>,
    drill: Option<Gem>,
    /// For bitboards: every cell, and the cells that have one to their right.
    all: u64,
    not_rightmost: u64,
}

/// How much of one gem a board has gathered. Wilds count as that gem.
pub(super) struct Gathered {
    pub cells: usize,
    /// Pairs of those cells that share an edge. Only bitboards count them.
    pub links: usize,
}

/// How many gems a refill drew.
#[derive(Default)]
pub(super) struct Drawn {
    pub total: usize,
    pub by_gem: [u16; MOST_GEMS],
}

impl Drawn {
    #[inline(always)]
    fn add(&mut self, gem: Gem) -> Gem {
        self.by_gem[gem.index() % MOST_GEMS] += 1;
        self.total += 1;
        gem
    }
}

impl<'a> Layout<'a> {
    pub fn new(level: &'a Level) -> Self {
        let grid = level.grid();
        let cells = |chosen: &dyn Fn(usize) -> bool| {
            (0..grid.cell_count().min(64)).filter(|&cell| chosen(cell)).map(|cell| 1 << cell).sum()
        };
        Self {
            level,
            grid,
            paying_gems: level.paying_gems().map(|(gem, _)| gem).collect(),
            wild: level.gem_with(Role::Wild),
            drill: level.gem_with(Role::Drill),
            all: cells(&|_| true),
            not_rightmost: cells(&|cell| (cell + 1) % grid.columns != 0),
        }
    }

    pub fn has_bitboards(&self) -> bool {
        let is_connected = match self.level.matching() {
            Matching::Groups => true,
            Matching::Lines
            | Matching::LinesAndDiagonals
            | Matching::Anywhere
            | Matching::Ways
            | Matching::Paylines => false,
        };
        use Mechanic::*;
        let taken = [
            Drill,
            Wild,
            Blocker,
            Scatter,
            MultiplierGem,
            StepMultipliers,
            CellMultipliers,
            Feature,
        ];
        is_connected && self.level.uses_only(&taken).is_ok() && self.grid.cell_count() <= 64
    }

    pub fn empty_board(&self) -> Board {
        if self.has_bitboards() {
            Board::Bits { by_gem: [0; MOST_GEMS], holes: self.all }
        } else {
            Board::Listed(vec![Gem::NONE; self.grid.cell_count()])
        }
    }

    /// Adds the groups of a full board to `groups`, in any order.
    pub fn find_groups(&self, board: &Board, groups: &mut Vec<(Gem, Cells)>) {
        let by_gem = match board {
            Board::Bits { by_gem, .. } => by_gem,
            Board::Listed(gems) => return groups.extend(find_groups(self.level, gems)),
        };
        let mut add = |gem, bits| groups.push((gem, Cells::from_words([bits, 0, 0, 0])));
        if let Some(drill) = self.drill.filter(|drill| by_gem[drill.index()] != 0) {
            return add(drill, by_gem[drill.index()]);
        }
        let wilds = self.wild.map_or(0, |wild| by_gem[wild.index()]);
        for &gem in &self.paying_gems {
            let (own, matching) = (by_gem[gem.index()], by_gem[gem.index()] | wilds);
            let mut seeds = self.seeds(matching);
            while seeds != 0 {
                let part = self.flood(seeds & seeds.wrapping_neg(), matching);
                seeds &= !part;
                if part.count_ones() as usize >= self.level.min_group() && part & own != 0 {
                    add(gem, part);
                }
            }
        }
    }

    /// The cells beside these, in each of the four directions.
    fn shifts(&self, cells: u64) -> [u64; 4] {
        let (columns, inner) = (self.grid.columns, self.not_rightmost);
        [(cells & inner) << 1, (cells >> 1) & inner, cells << columns, cells >> columns]
    }

    fn neighbours(&self, cells: u64) -> u64 {
        let [right, left, up, down] = self.shifts(cells);
        right | left | up | down
    }

    /// Some cells of every connected part that is large enough, and few of the others. A part of three
    /// has a cell with two neighbours, and a part of six has two such cells side by side.
    fn seeds(&self, cells: u64) -> u64 {
        let [right, left, up, down] = self.shifts(cells);
        let with_two = cells & ((right & left) | (up & down) | ((right | left) & (up | down)));
        match self.level.min_group() {
            ..3 => cells & (right | left | up | down),
            3..6 => with_two,
            6.. => with_two & self.neighbours(with_two),
        }
    }

    fn flood(&self, start: u64, within: u64) -> u64 {
        let grow = |part: u64| (part | self.neighbours(part)) & within;
        let mut part = grow(grow(start));
        loop {
            let grown = grow(grow(part));
            if grown == part {
                return part;
            }
            part = grown;
        }
    }

    /// Removes these cells from a full board, and lets the rest fall.
    pub fn fall(&self, board: &mut Board, cleared: Cells) {
        match board {
            Board::Listed(gems) => *gems = self.grid.after_fall(gems, cleared),
            Board::Bits { by_gem, holes } => {
                let (by_gem, columns) = (&mut by_gem[..self.level.gems().len()], self.grid.columns);
                let mut left = cleared.words()[0];
                // Each pass removes the lowest of the cleared cells in every column.
                while left != 0 {
                    let smear =
                        |cells: u64, rows| cells | cells.unbounded_shl(rows * columns as u32);
                    let falling = [1, 2, 4, 8].into_iter().fold(left, smear);
                    left = (left >> columns) & falling;
                    for bits in &mut *by_gem {
                        *bits = (*bits & !falling) | ((*bits >> columns) & falling);
                    }
                }
                *holes = by_gem.iter().fold(self.all, |holes, bits| holes & !bits);
            }
        }
    }

    pub fn gathered(&self, board: &Board, gem: Gem) -> Gathered {
        let wild = self.wild.unwrap_or(gem);
        match board {
            Board::Listed(gems) => Gathered {
                cells: gems.iter().filter(|&&other| other == gem || other == wild).count(),
                links: 0,
            },
            Board::Bits { by_gem, .. } => {
                let cells = by_gem[gem.index()] | by_gem[wild.index()];
                let [right, _, up, _] = self.shifts(cells);
                let links = (cells & right).count_ones() + (cells & up).count_ones();
                Gathered { cells: cells.count_ones() as usize, links: links as usize }
            }
        }
    }
}

impl Board {
    /// Fills the holes among these cells with gems from `draw`, lowest cell first.
    #[inline(always)]
    pub fn fill(&mut self, among: &Cells, mut draw: impl FnMut() -> Gem) -> Drawn {
        let mut drawn = Drawn::default();
        match self {
            Self::Bits { by_gem, holes } => {
                let mut left = *holes & among.words()[0];
                *holes ^= left;
                while left != 0 {
                    by_gem[drawn.add(draw()).index() % MOST_GEMS] |= left & left.wrapping_neg();
                    left &= left - 1;
                }
            }
            Self::Listed(gems) => {
                for cell in among.iter() {
                    if gems[cell.number()] == Gem::NONE {
                        gems[cell.number()] = drawn.add(draw());
                    }
                }
            }
        }
        drawn
    }

    pub fn holes(&self) -> usize {
        match self {
            Self::Bits { holes, .. } => holes.count_ones() as usize,
            Self::Listed(gems) => gems.iter().filter(|&&gem| gem == Gem::NONE).count(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{games, seeded};

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn bitboards_clear_and_fall_as_the_reference_does(
            rules in games(8),
            picks in proptest::collection::vec(0..48_usize, 64),
            commonest in 2..16_usize,
        ) {
            let level = &rules.levels()[0];
            let layout = Layout::new(level);
            let gem_at = |cell: usize| Gem::from_index(picks[cell] % commonest % level.gems().len());
            let gems: Vec<_> = (0..level.grid().cell_count()).map(gem_at).collect();
            let (mut board, mut groups) = (layout.empty_board(), Vec::new());
            let mut in_order = gems.iter().copied();
            board.fill(&level.grid().cells().collect(), || in_order.next().unwrap());
            layout.find_groups(&board, &mut groups);
            groups.sort_by_key(|&(gem, cells)| (cells.lowest(), gem));
            prop_assert_eq!(&groups, &find_groups(level, &gems));

            let cleared = groups.iter().fold(Cells::default(), |all, &(_, cells)| all.union(cells));
            let fallen = level.grid().after_fall(&gems, cleared);
            layout.fall(&mut board, cleared);
            if let Board::Bits { by_gem, holes } = board {
                for (cell, gem) in fallen.iter().enumerate() {
                    let bits = by_gem.get(gem.index()).unwrap_or(&holes);
                    prop_assert_eq!(bits >> cell & 1, 1);
                }
                let set_bits: u32 = by_gem.iter().chain([&holes]).map(|bits| bits.count_ones()).sum();
                prop_assert_eq!(set_bits as usize, gems.len());
            }
        }
    }
}
