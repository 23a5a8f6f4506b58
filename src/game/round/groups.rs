//! What clears on a board, found the plain way (rules 3.3 and 3.4).

use std::iter;

use crate::game::board::{Cell, Cells, Direction, Gem, Grid};
use crate::game::rules::{Level, Matching, Role};
use crate::input::limits::{MAX_GEM_KINDS, MAX_SIDE_CELLS};

/// The groups that clear, ordered by lowest cell and then by gem. `board` holds each cell's gem.
pub(crate) fn find_groups(level: &Level, board: &[Gem]) -> Vec<(Gem, Cells)> {
    let mut cells_of = [Cells::default(); MAX_GEM_KINDS + 1];
    for (number, gem) in board.iter().enumerate() {
        cells_of[gem.index()].insert(Cell::new(number));
    }

    if let Some(drill) = level.gem_with(Role::Drill)
        && !cells_of[drill.index()].is_empty()
    {
        return vec![(drill, cells_of[drill.index()])];
    }

    let wilds = level.gem_with(Role::Wild).map(|wild| cells_of[wild.index()]).unwrap_or_default();
    let mut groups = Vec::new();
    for (gem, _) in level.paying_gems() {
        let own = cells_of[gem.index()];
        let found = match level.matching() {
            Matching::Groups => connected_parts(level, own, wilds),
            Matching::Lines | Matching::LinesAndDiagonals => joined_runs(level, own, wilds),
        };
        groups.extend(found.into_iter().map(|cells| (gem, cells)));
    }
    groups.sort_by_key(|(gem, cells)| (cells.lowest(), *gem));
    groups
}

/// The large enough parts that a breadth-first search reaches from the gem's own cells.
fn connected_parts(level: &Level, own: Cells, wilds: Cells) -> Vec<Cells> {
    const EDGES: [Direction; 4] = [(0, 1), (1, 0), (0, -1), (-1, 0)];
    let grid = level.grid();
    let mut unvisited = own.union(wilds);
    let (mut parts, mut queue) = (Vec::new(), [Cell::new(0); MAX_SIDE_CELLS * MAX_SIDE_CELLS]);
    while unvisited.len() >= level.min_group()
        && let Some(start) = unvisited.intersection(own).lowest()
    {
        unvisited.remove(start);
        queue[0] = start;
        let (mut head, mut tail) = (0, 1);
        while head < tail {
            let cell = queue[head];
            head += 1;
            for edge in EDGES {
                if let Some(near) = next_in(grid, unvisited, cell, edge) {
                    unvisited.remove(near);
                    queue[tail] = near;
                    tail += 1;
                }
            }
        }
        if tail >= level.min_group() {
            parts.push(queue[..tail].iter().copied().collect());
        }
    }
    parts
}

/// The runs that hold one of the gem's own cells, with those that share a cell made one group.
fn joined_runs(level: &Level, own: Cells, wilds: Cells) -> Vec<Cells> {
    let mut groups: Vec<Cells> = Vec::new();
    for (_, run) in runs(level, own.union(wilds)).filter(|(_, run)| run.overlaps(own)) {
        let touched = groups.extract_if(.., |group| group.overlaps(run));
        let joined = touched.fold(run, Cells::union);
        groups.push(joined);
    }
    groups
}

/// Every maximal straight run of at least `min_group` within `cells`.
pub(super) fn runs(level: &Level, cells: Cells) -> impl Iterator<Item = (Direction, Cells)> {
    let (grid, min_group) = (level.grid(), level.min_group());
    level.matching().directions().iter().flat_map(move |&direction| {
        let backward = (-direction.0, -direction.1);
        let starts =
            cells.iter().filter(move |&cell| next_in(grid, cells, cell, backward).is_none());
        let run_from = move |start| -> Cells {
            iter::successors(Some(start), |&cell| next_in(grid, cells, cell, direction)).collect()
        };
        starts
            .map(run_from)
            .filter(move |run| run.len() >= min_group)
            .map(move |run| (direction, run))
    })
}

pub(super) fn next_in(grid: Grid, cells: Cells, from: Cell, direction: Direction) -> Option<Cell> {
    grid.neighbour(from, direction).filter(|&next| cells.contains(next))
}
