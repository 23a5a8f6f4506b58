//! What clears on a board, found the plain way (rules 3.3, 3.4, 9.3 and 12.4).

use std::cmp::Reverse;
use std::iter;

use crate::game::board::{Cell, Cells, Direction, Gem, Grid};
use crate::game::rules::{Level, Matching, Role};
use crate::input::limits::MAX_GEM_KINDS;

/// Takes each group of one gem.
type Found<'a> = dyn FnMut(Cells) + 'a;

/// One paying gem on a board.
#[derive(Clone, Copy)]
struct Search<'a> {
    level: &'a Level,
    /// The least size of its groups.
    least: usize,
    /// Its cells, with its variants'. A paying wild's are the wilds.
    own: Cells,
    wilds: Cells,
}

/// The groups that clear, ordered by lowest cell, then by gem, then by cells.
/// `board` holds each cell's gem.
pub(crate) fn find_groups(level: &Level, board: &[Gem]) -> Vec<(Gem, Cells)> {
    let mut cells_of = [Cells::default(); MAX_GEM_KINDS];
    for (number, &gem) in board.iter().enumerate().filter(|&(_, &gem)| gem != Gem::NONE) {
        cells_of[level.base_of(gem).index()].insert(Cell::new(number));
    }

    if let Some(drill) = level.gem_with(Role::Drill)
        && !cells_of[drill.index()].is_empty()
    {
        return vec![(drill, cells_of[drill.index()])];
    }

    let wilds = level.gem_with(Role::Wild).map(|wild| cells_of[wild.index()]).unwrap_or_default();
    let mut groups = Vec::new();
    let mut for_each_gem = |find: fn(Search<'_>, &mut Found<'_>)| {
        for (gem, kind) in level.paying_gems() {
            let (own, least) = (cells_of[gem.index()], kind.least_size());
            if !own.is_empty() && own.union(wilds).len() >= least {
                find(Search { level, least, own, wilds }, &mut |cells| groups.push((gem, cells)));
            }
        }
    };
    match level.matching() {
        Matching::Groups => for_each_gem(connected_parts),
        Matching::Lines | Matching::LinesAndDiagonals => for_each_gem(joined_runs),
        Matching::Anywhere => for_each_gem(anywhere),
        Matching::Ways => for_each_gem(ways),
        Matching::Paylines => {
            let wins = level.paylines().iter().map(|line| payline_win(level, board, line));
            groups.extend(wins.flatten());
        }
    }

    if let Some((scatter, kind)) = level.gems().find(|(_, kind)| kind.clears())
        && kind.scatter_wins(cells_of[scatter.index()].len())
    {
        groups.push((scatter, cells_of[scatter.index()]));
    }
    groups.sort_by(|(gem, cells), (other_gem, other)| {
        let by_cells = || cells.iter().cmp(other.iter());
        (cells.lowest(), gem).cmp(&(other.lowest(), other_gem)).then_with(by_cells)
    });
    groups
}

/// All the gem's cells and the wilds.
fn anywhere(Search { own, wilds, .. }: Search<'_>, found: &mut Found<'_>) {
    found(own.union(wilds));
}

/// The gem's cells and the wilds in the unbroken run of columns from the left, if it is long enough.
fn ways(Search { level, least, own, wilds }: Search<'_>, found: &mut Found<'_>) {
    let (grid, matching) = (level.grid(), own.union(wilds));
    let reach = grid.count_by_column(matching).take_while(|&count| count > 0).count();
    let cells: Cells =
        matching.iter().filter(|&cell| grid.column_and_row(cell).0 < reach).collect();
    if reach >= least && cells.overlaps(own) {
        found(cells);
    }
}

/// The best-paying run from the left along a line. Here wilds alone may stand for a gem.
fn payline_win(level: &Level, board: &[Gem], line: &[u8]) -> Option<(Gem, Cells)> {
    let wild = level.gem_with(Role::Wild);
    let run_of = |gem: Gem| -> Cells {
        let cells =
            line.iter().enumerate().map(|(column, &row)| level.grid().cell(column, row.into()));
        cells
            .take_while(|cell| {
                [Some(gem), wild].contains(&Some(level.base_of(board[cell.number()])))
            })
            .collect()
    };
    let runs = level.paying_gems().map(|(gem, _)| (gem, run_of(gem)));
    runs.filter(|&(gem, run)| run.len() >= level.kind(gem).least_size())
        .max_by_key(|&(gem, run)| (level.listed_pay(gem, run.len()), run.len(), Reverse(gem)))
}

/// The large enough parts that a breadth-first search reaches from the gem's own cells.
fn connected_parts(Search { level, least, own, wilds }: Search<'_>, found: &mut Found<'_>) {
    let mut unvisited = own.union(wilds);
    let mut cells_left = unvisited.len();
    while cells_left >= least
        && let Some(start) = unvisited.intersection(own).lowest()
    {
        let (mut part, mut size) = (Cells::default(), 0);
        let mut frontier = Cells::only(start);
        while !frontier.is_empty() {
            (part, unvisited) = (part.union(frontier), unvisited.without(frontier));
            let mut around = Cells::default();
            for cell in frontier.iter() {
                (around, size) = (around.union(level.neighbours(cell)), size + 1);
            }
            frontier = around.intersection(unvisited);
        }
        cells_left -= size;
        if size >= least {
            found(part);
        }
    }
}

/// The runs that hold one of the gem's own cells, with those that share a cell made one group.
fn joined_runs(Search { level, least, own, wilds }: Search<'_>, found: &mut Found<'_>) {
    let mut groups: Vec<Cells> = Vec::new();
    for (_, run) in runs(level, least, own.union(wilds)).filter(|(_, run)| run.overlaps(own)) {
        let touched = groups.extract_if(.., |group| group.overlaps(run));
        let joined = touched.fold(run, Cells::union);
        groups.push(joined);
    }
    groups.into_iter().for_each(found);
}

/// Every maximal straight run of at least `least` cells within `cells`.
pub(super) fn runs(
    level: &Level,
    least: usize,
    cells: Cells,
) -> impl Iterator<Item = (Direction, Cells)> {
    let grid = level.grid();
    level.matching().directions().iter().flat_map(move |&direction| {
        let backward = (-direction.0, -direction.1);
        let starts =
            cells.iter().filter(move |&cell| next_in(grid, cells, cell, backward).is_none());
        let run_from = move |start| -> Cells {
            iter::successors(Some(start), |&cell| next_in(grid, cells, cell, direction)).collect()
        };
        starts.map(run_from).filter(move |run| run.len() >= least).map(move |run| (direction, run))
    })
}

#[inline]
pub(super) fn next_in(grid: Grid, cells: Cells, from: Cell, direction: Direction) -> Option<Cell> {
    grid.neighbour(from, direction).filter(|&next| cells.contains(next))
}
