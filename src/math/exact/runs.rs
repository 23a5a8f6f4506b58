//! The first drop of wins that run from the left: by ways, and on paylines.
//!
//! Columns are independent, so expected groups are products over them. The chance of a miss is not,
//! since wins overlap. It comes from a sweep over the cells that keeps what can still win.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::colours::Palette;
use crate::game::board::{Gem, Grid};
use crate::game::rules::{Level, Role};
use crate::game::spin::find_groups;

/// About ten seconds, and well under 2 GB.
const MOST_TRANSITIONS: usize = 60_000_000;
const MOST_STATES: usize = 2_000_000;

/// By columns reached, the chance of a gem's group, and the expected number of its ways.
pub(super) fn expected_ways(rows: usize, own: &[f64], wild: &[f64]) -> Vec<(f64, f64)> {
    let height = rows as i32;
    let lacks = |column: usize| (1.0 - own[column] - wild[column]).max(0.0).powi(height);
    // Each pair is for all runs, and for those of wilds alone, which are no groups.
    let (mut chance, mut ways) = ([1.0; 2], [1.0; 2]);
    let mut by_size = vec![(0.0, 0.0)];
    for column in 0..own.len() {
        let (gem, wild, cells) = (own[column], wild[column], rows as f64);
        chance[0] *= 1.0 - lacks(column);
        chance[1] *= (1.0 - gem).powi(height) - lacks(column);
        ways[0] *= cells * (gem + wild);
        ways[1] *= cells * wild * (1.0 - gem).powi(height - 1);
        let ends = if column + 1 < own.len() { lacks(column + 1) } else { 1.0 };
        let with_gem = |[all, alone]: [f64; 2]| (all - alone).max(0.0) * ends;
        by_size.push((with_gem(chance), with_gem(ways)));
    }
    by_size
}

/// By gem and then by size, the expected wins on all paylines. `chances` are by gem, then by column.
pub(super) fn expected_line_wins(level: &Level, chances: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let Grid { columns, rows } = level.grid();
    let mut wins = vec![vec![0.0; columns + 1]; chances.len()];
    // Every line has the same odds, so a board whose rows are all alike stands for each of them.
    // `start` has the gems up to the one that ends the longest run; later ones change nothing.
    let mut count = |start: &[Gem], chance: f64| {
        let line: Vec<_> = (0..columns).map(|column| start[column.min(start.len() - 1)]).collect();
        for (gem, cells) in find_groups(level, &line.repeat(rows)) {
            if level.kind(gem).role().is_none() {
                wins[gem.index()][cells.len()] += chance;
            }
        }
    };
    let wild = level.gem_with(Role::Wild);
    let wild_chance = |column: usize| wild.map_or(0.0, |wild| chances[wild.index()][column]);
    let others = || level.gems().map(|(gem, _)| gem).filter(|&gem| Some(gem) != wild);
    let (mut leading_wilds, mut all_wild) = (Vec::new(), 1.0);
    for first_column in 0..columns {
        for first in others().filter(|gem| chances[gem.index()][first_column] > 0.0) {
            let mut line = [&leading_wilds[..], &[first]].concat();
            let mut chance = all_wild * chances[first.index()][first_column];
            #[expect(clippy::needless_range_loop, reason = "`chances` is indexed by gem first")]
            for column in first_column + 1..columns {
                // Any other gem ends the run in the same way, and a wild extends it as the gem does.
                let enders =
                    others().filter(|&gem| gem != first && chances[gem.index()][column] > 0.0);
                let ends: f64 = enders.clone().map(|gem| chances[gem.index()][column]).sum();
                if let Some(ender) = enders.min() {
                    count(&[&line[..], &[ender]].concat(), chance * ends);
                }
                line.push(first);
                chance *= chances[first.index()][column] + wild_chance(column);
            }
            count(&line, chance);
        }
        let Some(wild) = wild else { return wins };
        leading_wilds.push(wild);
        all_wild *= wild_chance(first_column);
    }
    count(&leading_wilds, all_wild);
    wins
}

/// What a cell holds, as far as runs go.
#[derive(Clone, Copy)]
enum Symbol {
    Wild,
    /// An index into the palette's colours, of one that pays.
    Paying(usize),
    Other,
}

/// The chance that `place` never gives `None` as the board is filled column by column, and that too
/// few scatters land to pay. `None` if there are too many states.
fn sweep<State: Eq + Hash>(
    grid: Grid,
    palette: &Palette,
    start: State,
    place: impl Fn(&State, usize, usize, Symbol) -> Option<State>,
) -> Option<f64> {
    let scatters_that_pay =
        palette.scatter.as_ref().and_then(|scatter| scatter.pays_from).unwrap_or(1);
    let colours = palette.colours.iter().enumerate().map(|(index, colour)| {
        (colour.pays_from.map_or(Symbol::Other, |_| Symbol::Paying(index)), &colour.chances, 0)
    });
    let scatter = palette.scatter.iter().map(|scatter| (Symbol::Other, &scatter.chances, 1));
    let symbols: Vec<_> =
        colours.chain(scatter).chain([(Symbol::Wild, &palette.wild, 0)]).collect();

    let (mut states, mut transitions) = (FxHashMap::from_iter([((start, 0), 1.0)]), 0);
    for (column, row) in
        (0..grid.columns).flat_map(|column| (0..grid.rows).map(move |row| (column, row)))
    {
        transitions += states.len() * symbols.len();
        let mut next = FxHashMap::default();
        for ((state, scatters), chance) in &states {
            for &(symbol, chances, added) in &symbols {
                if chances[column] > 0.0
                    && scatters + added < scatters_that_pay
                    && let Some(state) = place(state, column, row, symbol)
                {
                    *next.entry((state, scatters + added)).or_insert(0.0) +=
                        chance * chances[column];
                }
            }
            if next.len() > MOST_STATES || transitions > MOST_TRANSITIONS {
                return None;
            }
        }
        states = next;
    }
    Some(states.values().sum())
}

/// Sets of colours, with a bit for each.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct WaysState {
    /// Those whose run reaches the column before this one.
    running: u16,
    /// Those of them whose run reaches this one.
    extended: u16,
    /// Those of them with a cell that is not wild.
    seen: u16,
}

pub(super) fn ways_miss_probability(grid: Grid, palette: &Palette) -> Option<f64> {
    let paying_with = |columns: usize| {
        let colours = palette.colours.iter().enumerate();
        let paying =
            colours.filter(|(_, colour)| colour.pays_from.is_some_and(|least| least <= columns));
        paying.fold(0_u16, |set, (index, _)| set | 1 << index)
    };
    let paying: Vec<_> = (1..=grid.columns).map(paying_with).collect();
    let start = WaysState { running: paying[grid.columns - 1], extended: 0, seen: 0 };
    sweep(grid, palette, start, |&WaysState { running, extended, seen }, column, row, symbol| {
        let (extended, seen) = match symbol {
            Symbol::Wild => (running, seen),
            Symbol::Paying(colour) => {
                (extended | running & 1 << colour, seen | running & 1 << colour)
            }
            Symbol::Other => (extended, seen),
        };
        (extended & seen & paying[column] == 0).then(|| {
            if row + 1 < grid.rows {
                WaysState { running, extended, seen }
            } else {
                WaysState { running: extended, extended: 0, seen: seen & extended }
            }
        })
    })
}

/// `lines` have each column's row, counted from the bottom.
pub(super) fn paylines_miss_probability(
    grid: Grid,
    palette: &Palette,
    lines: &[Vec<u8>],
) -> Option<f64> {
    // A state has a byte for each line: one of these two, or the colour of its run.
    const ALL_WILD: u8 = 16;
    const ENDED: u8 = 17;
    let mut pays_from = [usize::MAX; ENDED as usize + 1];
    for (index, colour) in palette.colours.iter().enumerate() {
        pays_from[index] = colour.pays_from.unwrap_or(usize::MAX);
        pays_from[usize::from(ALL_WILD)] = pays_from[usize::from(ALL_WILD)].min(pays_from[index]);
    }
    sweep(grid, palette, vec![ALL_WILD; lines.len()], |runs, column, row, symbol| {
        let mut runs = runs.clone();
        for (run, _) in
            runs.iter_mut().zip(lines).filter(|(_, line)| usize::from(line[column]) == row)
        {
            *run = match symbol {
                Symbol::Wild => *run,
                Symbol::Paying(colour) if [ALL_WILD, colour as u8].contains(run) => colour as u8,
                Symbol::Paying(_) | Symbol::Other => ENDED,
            };
            if column + 1 >= pays_from[usize::from(*run)] {
                return None;
            }
        }
        Some(runs)
    })
}
