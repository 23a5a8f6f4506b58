//! The one loop that plays a round: deal, find groups, score them, tumble, and go on to free spins.

use crate::game::fair::Nonce;
use crate::game::outcome::{MultiplierGem, Round};
use crate::game::rules::{Level, Rules, Stops};
use crate::game::score::{Scorer, SpinEnd};
use crate::game::spin::{Board, Dealer, RanOut, find_groups};

/// Plays a round of a level without moves.
pub(crate) fn round(
    rules: &Rules,
    level: &Level,
    nonce: Nonce,
    dealer: &mut impl Dealer,
) -> Result<Round, RanOut> {
    let mut scorer = Scorer::new(rules, level);
    spin(&mut scorer, dealer)?;
    while scorer.next_spin().is_some() {
        spin(&mut scorer, dealer)?;
    }
    Ok(scorer.into_round(nonce))
}

/// Plays the scorer's current spin.
pub(crate) fn spin(scorer: &mut Scorer<'_>, dealer: &mut impl Dealer) -> Result<(), RanOut> {
    let stops = dealer.begin_spin(scorer.level(), scorer.spin());
    let mut board = Board::open(scorer.level(), dealer)?;
    cascade(&mut board, scorer, dealer)?;
    end_spin(board, stops, scorer, dealer);
    Ok(())
}

/// Clears and refills until nothing clears, or a cap is reached (rules 3.3 to 3.9).
pub(crate) fn cascade(
    board: &mut Board<'_>,
    scorer: &mut Scorer<'_>,
    dealer: &mut impl Dealer,
) -> Result<(), RanOut> {
    while scorer.cap_reached().is_none() {
        let groups = find_groups(scorer.level(), &board.gems);
        if groups.is_empty() {
            break;
        }
        board.tumble(scorer.score_step(groups).cleared(), dealer)?;
    }
    Ok(())
}

/// Shows the scorer the multiplier gems and the scatters on the last board (rule 9.5).
pub(crate) fn end_spin(
    board: Board<'_>,
    stops: Option<Stops>,
    scorer: &mut Scorer<'_>,
    dealer: &mut impl Dealer,
) {
    let level = scorer.level();
    let multiplier_gems = level.multiplier_gem().map_or(Vec::new(), |(gem, values)| {
        let draw = |cell| MultiplierGem { cell, factor: dealer.factor(values, cell) };
        board.cells_of(gem).iter().map(draw).collect()
    });
    let scatters = level.counted_scatter().map(|gem| board.cells_of(gem));
    scorer.end_spin(SpinEnd { stops, matrix: board.into_matrix(), multiplier_gems, scatters });
}
