//! Which swaps are legal, and which opening boards a level with moves can have (rules 8.2 and 8.3).

use crate::game::board::{Cell, Direction, Gem, Matrix, Swap};
use crate::game::rules::{Level, Role};

impl Swap {
    /// Whether this is a legal move on a board that has no run (rule 8.3).
    ///
    /// It looks only along the lines through the two cells, so its cost does not grow with the board.
    pub fn is_legal(self, level: &Level, board: &[Gem]) -> bool {
        let (grid, [low, high]) = (level.grid(), self.cells());
        if board.len() != grid.cell_count()
            || Self::from_cell(grid, low.number(), self.is_upward()) != Some(self)
        {
            return false;
        }
        let gem_after = |cell: Cell| {
            Some(
                board[if cell == low {
                    high
                } else if cell == high {
                    low
                } else {
                    cell
                }
                .number()],
            )
        };
        let is_blocker =
            |cell: Cell| level.kind(board[cell.number()]).role() == Some(Role::Blocker);
        !is_blocker(low)
            && !is_blocker(high)
            && [low, high].into_iter().any(|cell| is_in_run(level, cell, gem_after))
    }

    /// Every legal move, in rising order.
    pub fn all_legal(level: &Level, board: &[Gem]) -> Vec<Self> {
        let candidates = (0..board.len()).flat_map(|cell| {
            [false, true].map(|is_upward| Self::from_cell(level.grid(), cell, is_upward))
        });
        candidates.flatten().filter(|swap| swap.is_legal(level, board)).collect()
    }
}

/// Whether `cell` is among `min_group` cells in a line that hold one paying gem, and otherwise wilds.
fn is_in_run(level: &Level, cell: Cell, gem_at: impl Fn(Cell) -> Option<Gem> + Copy) -> bool {
    let Some(centre) = gem_at(cell) else { return false };
    let wild = level.gem_with(Role::Wild);
    let is_run_of = |gem: Gem, (right, up): Direction| {
        let ray = |way| {
            let cells =
                std::iter::successors(Some(cell), move |&from| level.grid().neighbour(from, way));
            cells
                .skip(1)
                .take(level.min_group() - 1)
                .map_while(gem_at)
                .take_while(move |&found| found == gem || Some(found) == wild)
        };
        let line = ray((right, up)).chain(ray((-right, -up))).chain([centre]);
        let (length, has_own) =
            line.fold((0, false), |(length, has_own), found| (length + 1, has_own || found == gem));
        length >= level.min_group() && has_own
    };
    let mut gems = level
        .paying_gems()
        .map(|(gem, _)| gem)
        .filter(|&gem| gem == centre || Some(centre) == wild);
    gems.any(|gem| level.matching().directions().iter().any(|&direction| is_run_of(gem, direction)))
}

/// Whether `gem` may follow `before` on the opening board of a level with moves (rule 8.2).
pub(super) fn may_open_with(level: &Level, before: &[Gem], gem: Gem) -> bool {
    let gem_at = |cell: Cell| {
        before.get(cell.number()).copied().or((cell.number() == before.len()).then_some(gem))
    };
    !matches!(level.kind(gem).role(), Some(Role::Wild | Role::Drill))
        && !is_in_run(level, Cell::new(before.len()), gem_at)
}

/// On a level with moves, the first cell of the opening board that would have been drawn again.
pub(crate) fn misplaced_in_opening(level: &Level, matrix: &Matrix) -> Option<usize> {
    let (gems, cells) = (matrix.gems(), level.moves().map(|_| level.grid().cell_count())?);
    (0..cells.min(gems.len())).find(|&cell| !may_open_with(level, &gems[..cell], gems[cell]))
}
