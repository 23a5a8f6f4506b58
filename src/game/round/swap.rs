//! Swap play: a layer of moves over the same cascade (spec, section 8).

use std::fmt;

use serde::{Deserialize, Serialize};

use super::cascade::{History, RanOut, Table, settle};
use super::{Round, Step};
use crate::game::board::{Cell, Direction, Gem, Grid};
use crate::game::fair::Nonce;
use crate::game::rules::{Level, Pay, Role, Rules};

/// Two cells to exchange, by their numbers. As JSON, it is a list of the two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "[u8; 2]")]
pub struct Swap([u8; 2]);

/// What a player may see of a round that awaits a move. It holds no standby gem.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Position {
    /// Which round of its seeds this is.
    pub nonce: Nonce,
    /// The level's number, from 1.
    pub level: u8,
    /// The gem on each cell, by the cell's number.
    pub board: Vec<Gem>,
    /// For each column, every gem that has been on the board, in the order of the big matrix.
    pub columns: Vec<Vec<Gem>>,
    /// The elimination history so far.
    pub steps: Vec<Step>,
    /// What those steps pay.
    pub pay: Pay,
    /// How many moves were made, which is also the number of the next.
    pub moves: u32,
    /// How many more may be made.
    pub moves_left: u32,
    /// The legal swaps, in rising order.
    pub legal: Vec<Swap>,
}

impl From<[u8; 2]> for Swap {
    fn from([one, other]: [u8; 2]) -> Self {
        Self([one.min(other), one.max(other)])
    }
}

impl fmt::Display for Swap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cells {} and {}", self.0[0], self.0[1])
    }
}

impl Swap {
    /// The two cells, lower number first.
    pub fn cells(self) -> [Cell; 2] {
        self.0.map(|number| Cell::new(number.into()))
    }

    /// The swap of a cell with the one above it, or else with the one to its right.
    pub(crate) fn from_cell(grid: Grid, cell: usize, is_upward: bool) -> Option<Self> {
        let cell = (cell < grid.cell_count()).then(|| Cell::new(cell))?;
        let other = grid.neighbour(cell, if is_upward { (0, 1) } else { (1, 0) })?;
        Some(Self([cell, other].map(|cell| cell.number() as u8)))
    }

    pub(crate) fn is_upward(self) -> bool {
        self.0[1] - self.0[0] > 1
    }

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
pub(crate) fn may_open_with(level: &Level, before: &[Gem], gem: Gem) -> bool {
    let gem_at = |cell: Cell| {
        before.get(cell.number()).copied().or((cell.number() == before.len()).then_some(gem))
    };
    !matches!(level.kind(gem).role(), Some(Role::Wild | Role::Drill))
        && !is_in_run(level, Cell::new(before.len()), gem_at)
}

/// A round of a level with moves, between two of them.
pub(crate) struct SwapRound<'a, Deal> {
    level: &'a Level,
    table: Table<'a, Deal>,
    history: History<'a>,
}

impl<'a, Deal: FnMut(usize, usize) -> Option<Gem>> SwapRound<'a, Deal> {
    /// `deal` must give an opening board without a run.
    pub fn open(rules: &'a Rules, level: &'a Level, deal: Deal) -> Result<Self, RanOut> {
        Ok(Self { level, table: Table::open(level, deal)?, history: History::new(rules, level) })
    }

    pub fn board(&self) -> &[Gem] {
        &self.table.board
    }

    fn may_move(&self) -> bool {
        self.history.cap_reached().is_none() && Some(self.history.moves) < self.level.moves()
    }

    /// Empty exactly when the round is over (rule 8.5).
    pub fn legal(&self) -> Vec<Swap> {
        if self.may_move() { Swap::all_legal(self.level, self.board()) } else { Vec::new() }
    }

    /// Makes a move and runs its cascade (rule 8.4). An illegal one gives `false` and changes nothing.
    pub fn make(&mut self, swap: Swap) -> Result<bool, RanOut> {
        if !self.may_move() || !swap.is_legal(self.level, self.board()) {
            return Ok(false);
        }
        self.table.swap(swap);
        self.history.begin_move(swap);
        settle(self.level, &mut self.table, &mut self.history).map(|()| true)
    }

    /// Makes the moves in turn, up to the first that is not legal.
    pub fn follow(&mut self, swaps: impl IntoIterator<Item = Swap>) -> Result<(), RanOut> {
        for swap in swaps {
            if !self.make(swap)? {
                break;
            }
        }
        Ok(())
    }

    /// Plays to the end. `choose` gets the board and the legal swaps, and gives one's index.
    pub fn finish(
        mut self,
        nonce: Nonce,
        mut choose: impl FnMut(&[Gem], &[Swap]) -> usize,
    ) -> Result<Round, RanOut> {
        while let legal @ [_, ..] = &self.legal()[..] {
            self.make(legal[choose(self.board(), legal)])?;
        }
        Ok(self.into_round(nonce))
    }

    pub fn position(self, nonce: Nonce) -> Position {
        let (legal, moves, fallen) =
            (self.legal(), self.history.moves, self.table.next_row.clone());
        let (board, moves_left) = (self.board().to_vec(), self.level.moves().unwrap_or(0) - moves);
        let Round { level, matrix, steps, pay, .. } = self.into_round(nonce);
        let columns = fallen
            .iter()
            .enumerate()
            .map(|(column, &rows)| (0..rows).filter_map(|row| matrix.get(column, row)).collect());
        Position {
            nonce,
            level,
            board,
            columns: columns.collect(),
            steps,
            pay,
            moves,
            moves_left,
            legal,
        }
    }

    pub fn into_round(self, nonce: Nonce) -> Round {
        self.history.into_round(nonce, self.table.into_matrix())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::game::round::groups::find_groups;
    use crate::game::round::playback::frames;
    use crate::game::round::{Policy, Resolver};
    use crate::testing::{seeded, seeds, swap_games};

    proptest! {
        #![proptest_config(seeded(150))]

        #[test]
        fn the_incremental_check_agrees_with_a_full_scan(rules in swap_games(16)) {
            let (level, (server_seed, client_seed)) = (&rules.levels()[0], seeds());
            let resolver = Resolver::new(&rules, 1, &server_seed, &client_seed).unwrap().with_policy(Policy::Random);
            let round = resolver.round(Nonce::FIRST);
            let opening = round.matrix.gems()[..level.grid().cell_count()].to_vec();
            prop_assert!(find_groups(level, &opening).is_empty());
            let last = frames(level, &round).unwrap().pop().unwrap().board;

            for board in [opening, last].iter().filter(|board| find_groups(level, board).is_empty()) {
                let pairs = (0..board.len()).flat_map(|low| [1, level.columns()].map(|gap| [low, low + gap]));
                let scanned = pairs.filter(|&[low, high]| {
                    let are_neighbours = high < board.len() && (high - low > 1 || high % level.columns() > 0);
                    are_neighbours && {
                        let mut swapped = board.clone();
                        swapped.swap(low, high);
                        [low, high].iter().all(|&cell| level.kind(board[cell]).role() != Some(Role::Blocker))
                            && !find_groups(level, &swapped).is_empty()
                    }
                });
                let scanned: Vec<_> = scanned.map(|pair| Swap::from(pair.map(|cell| cell as u8))).collect();
                prop_assert_eq!(Swap::all_legal(level, board), scanned);
            }
        }
    }
}
