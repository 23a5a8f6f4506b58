//! The boards of a recorded round, from its matrices and histories alone. It finds no groups.

use crate::game::board::{Cell, Gem};
use crate::game::outcome::{Round, Spin, Step};
use crate::game::rules::{Level, Pay, Rules};
use crate::game::score::{Scorer, SpinEnd};
use crate::game::spin::{Board, BoardRecord, RanOut, RecordedDealer};

/// What a player sees before a step clears, or once a spin has ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// 0 for the paid spin, and from 1 for the free spins.
    pub spin: usize,
    /// The level or feature that the spin is played on.
    pub level: &'a Level,
    /// The step that clears from this board. It is `None` on a spin's last board.
    pub step: Option<&'a Step>,
    /// The gem on each cell, by the cell's number, after any swap or landings that led to the step. A cell
    /// above its column's height holds [`Gem::NONE`], and so do the upper cells of a tall gem.
    pub board: Vec<Gem>,
    /// Each column's height.
    pub heights: Vec<usize>,
    /// For each column, the next gems of the big matrix that have not fallen, lowest first.
    pub standby: Vec<Vec<Gem>>,
    /// The multiplier of the next paying step.
    pub multiplier: u32,
    /// Each cell's value, or nothing on a level without cell multipliers.
    pub cell_multipliers: Vec<u32>,
    /// The running sum of the multiplier gems' factors.
    pub factor_sum: u64,
    /// How many gems have won toward the settle effects that wait for that.
    pub meter: u64,
    /// What the round has paid so far.
    pub pay: Pay,
    /// The free spins that are still to come.
    pub spins_left: u32,
}

/// Why a round cannot be played back.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the round does not fit these rules, or its matrix is too short for its steps")]
#[non_exhaustive]
pub struct PlaybackError;

impl<'a> Frame<'a> {
    /// The cells of each column and then of each side reel, in the order in which they fill.
    pub(crate) fn lanes(&self) -> impl Iterator<Item = &'a [Cell]> {
        let lanes = self.level.lanes().iter().enumerate();
        lanes.map(|(index, cells)| {
            self.heights.get(index).map_or(&cells[..], |&height| &cells[..height])
        })
    }

    /// Each cell of a lane, with the cell in which its gem stands. They differ within a tall gem.
    pub(crate) fn standing_cells(&self) -> impl Iterator<Item = (Cell, Cell)> {
        self.lanes().flatten().scan(Cell::new(0), |standing, &cell| {
            if self.board[cell.number()] != Gem::NONE {
                *standing = cell;
            }
            Some((cell, *standing))
        })
    }
}

impl Round {
    /// The round's boards in order: for each spin, one before each step, and then the last.
    pub fn frames<'a>(&'a self, rules: &'a Rules) -> Result<Vec<Frame<'a>>, PlaybackError> {
        let mut scorer = Scorer::new(rules, rules.level(self.level).or(Err(PlaybackError))?);
        let mut frames = Vec::new();
        for (index, spin) in self.spins().enumerate() {
            if index > 0 {
                scorer.next_spin().ok_or(PlaybackError)?;
            }
            play_back(spin, &mut scorer, &mut frames)?;
        }
        Ok(frames)
    }
}

fn play_back<'a>(
    spin: &'a Spin,
    scorer: &mut Scorer<'a>,
    frames: &mut Vec<Frame<'a>>,
) -> Result<(), PlaybackError> {
    let (level, index, dealer) =
        (scorer.level(), scorer.spin(), &mut RecordedDealer::of_spin(spin));
    if !fits(level, spin) {
        return Err(PlaybackError);
    }
    let frame = |step, board: &Board<'_>, scorer: &Scorer<'_>| {
        let standby = board.next_row.iter().enumerate().map(|(column, &next_row)| {
            let rows = next_row..next_row + level.rows();
            rows.filter_map(|row| spin.matrix.get(column, row)).collect()
        });
        let multipliers = scorer.multipliers();
        let cells = if level.cell_multipliers().is_empty() { 0 } else { board.gems.len() };
        let cell_value = |cell| multipliers.cell_value(level, Cell::new(cell));
        Frame {
            spin: index,
            level,
            step,
            board: board.gems.clone(),
            heights: (0..level.columns()).map(|column| board.lane(column).len()).collect(),
            meter: multipliers.meter,
            standby: standby.collect(),
            multiplier: level.multiplier(multipliers.paying_steps),
            cell_multipliers: (0..cells).map(cell_value).collect(),
            factor_sum: multipliers.factor_sum,
            pay: scorer.round_pay(),
            spins_left: scorer.spins_left(),
        }
    };
    let mut board = Board::open(level, dealer).or(Err(PlaybackError))?;
    board.land(&spin.landings);
    for step in &spin.steps {
        if scorer.cap_reached().is_some() {
            return Err(PlaybackError);
        }
        if let Some(swap) = step.swap {
            board.swap(swap);
            scorer.begin_move(swap);
        }
        frames.push(frame(Some(step), &board, scorer));
        scorer.score_step(step.groups.iter().map(|group| (group.gem, group.cells)), &board.gems);
        if follow(step, &mut board, dealer).is_err() && scorer.cap_reached().is_none() {
            return Err(PlaybackError);
        }
    }
    scorer.end_spin(SpinEnd {
        stops: None,
        matrix: spin.matrix.clone(),
        multiplier_gems: spin.multiplier_gems.to_vec(),
        scatters: spin.scatter.map(|scatter| scatter.cells),
        board: BoardRecord::default(),
    });
    frames.push(frame(None, &board, scorer));
    Ok(())
}

/// Moves the board on by a recorded step.
fn follow(
    step: &Step,
    board: &mut Board<'_>,
    dealer: &mut RecordedDealer<'_>,
) -> Result<(), RanOut> {
    if board.level.cascades() {
        board.tumble(step.won(), &step.changes, dealer)?;
        board.land(&step.landings);
    }
    Ok(())
}

/// Whether every gem and cell of the spin is on this level, which a caller's own round need not be.
fn fits(level: &Level, spin: &Spin) -> bool {
    let groups = || spin.steps.iter().flat_map(|step| &step.groups);
    let of_steps = spin.steps.iter().flat_map(|step| step.changes.iter().chain(&step.landings));
    let changes = of_steps.chain(&spin.landings);
    let made = changes.clone().map(|change| change.gem).filter(|&gem| gem != Gem::NONE);
    let mut gems =
        spin.matrix.gems().iter().copied().chain(groups().map(|group| group.gem)).chain(made);
    let swapped = spin.steps.iter().filter_map(|step| step.swap).flat_map(|swap| swap.cells());
    let mut cells = groups()
        .flat_map(|group| group.cells.iter())
        .chain(swapped)
        .chain(changes.map(|change| change.cell));
    spin.matrix.columns() == level.columns()
        && gems.all(|gem| gem.index() < level.gems().len())
        && cells.all(|cell| cell.number() < level.grid().cell_count())
}

/// How many of a spin's steps clear boards that its lowest `rows` rows made, if it needs more rows.
pub(crate) fn steps_within(level: &Level, spin: &Spin, rows: usize) -> Option<usize> {
    let dealer = &mut RecordedDealer::of_spin(spin);
    let mut board = Board::open(level, dealer).ok()?;
    let needs_more =
        |step: &Step| follow(step, &mut board, dealer).is_err() || board.rows_drawn > rows;
    Some(spin.steps.iter().position(needs_more)? + 1)
}
