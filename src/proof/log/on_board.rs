//! Reads a spin whose board decides what its steps do and pay (rule 5.8).
//!
//! The log holds the groups, the big matrix and each choice that took a word. Heights, side reels,
//! changes and landings follow from those, so each has exactly one encoding.

use super::packed::{Bits, PAST_A_CAP, Read, choice_bits};
use crate::game::board::{Cell, Cells, Gem, Matrix};
use crate::game::outcome::Topic;
use crate::game::round::play;
use crate::game::rules::{Factors, Level, Stops};
use crate::game::score::Scorer;
use crate::game::spin::{BoardRecord, Dealer, Odds};

const TOO_FEW_ROWS: &str = "has fewer rows than its steps draw";

/// Plays the logged steps into the scorer, and reads each choice as it comes up.
pub(super) fn replay(
    steps: Vec<Vec<(Gem, Cells)>>,
    matrix: &Matrix,
    bits: &mut Bits<'_>,
    scorer: &mut Scorer<'_>,
) -> Read<BoardRecord> {
    let dealer = &mut LogDealer { matrix, bits, so_far: Ok(()) };
    let mut board = play::open(scorer.level(), dealer).or(Err(TOO_FEW_ROWS))?;
    for groups in steps {
        dealer.so_far?;
        if scorer.cap_reached().is_some() {
            return Err(PAST_A_CAP);
        }
        let mut cells = groups.iter().flat_map(|(_, cells)| cells.iter());
        if cells.any(|cell| board.gems[cell.number()] == Gem::NONE) {
            return Err("has a group on a cell without a gem");
        }
        let is_a_step = play::step(groups, &mut board, scorer, dealer).or(Err(TOO_FEW_ROWS))?;
        dealer.so_far?;
        if !is_a_step {
            return Err("has a step that no group or effect makes");
        }
    }
    // The settle effects that did nothing may still have drawn.
    let goes_on = scorer.cap_reached().is_none()
        && play::step(Vec::new(), &mut board, scorer, dealer) != Ok(false);
    dealer.so_far?;
    if goes_on { Err("lacks a step that a settle effect makes") } else { Ok(board.record) }
}

struct LogDealer<'a, 'b> {
    matrix: &'a Matrix,
    bits: &'a mut Bits<'b>,
    /// The first fault. A step that meets one is finished with stand-ins.
    so_far: Read<()>,
}

impl Dealer for LogDealer<'_, '_> {
    fn begin_spin(&mut self, _: &Level, _: usize) -> Option<Stops> {
        None
    }

    fn gem(&mut self, _: &Level, column: usize, row: usize, _: usize) -> Option<Gem> {
        let gem = self.matrix.get(column, row);
        self.so_far = self.so_far.and(gem.map(drop).ok_or(TOO_FEW_ROWS));
        gem
    }

    fn factor(&mut self, values: &Factors, _: Cell) -> u32 {
        values.factors[0]
    }

    fn choose(&mut self, _: Topic, odds: Odds<'_>) -> usize {
        let option = self.bits.number(choice_bits(odds.options())).and_then(|option| {
            let option = Some(option as usize).filter(|&option| option < odds.options());
            option.ok_or("has a choice beyond its options")
        });
        self.so_far = self.so_far.and(option.map(drop));
        option.unwrap_or(0)
    }
}
