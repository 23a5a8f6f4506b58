//! The one loop that plays a round: deal, find groups, score them, tumble, and go on to free spins.

use crate::game::board::{Cells, Gem};
use crate::game::fair::Nonce;
use crate::game::outcome::{MultiplierGem, Round};
use crate::game::rules::{Level, Rules, Stops};
use crate::game::score::{Scorer, SpinEnd};
use crate::game::spin::{Board, Dealer, Firing, RanOut, effects, find_groups};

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
    let mut board = open(scorer.level(), dealer)?;
    cascade(&mut board, scorer, dealer)?;
    end_spin(board, stops, scorer, dealer);
    Ok(())
}

/// Deals the opening board, and fires its land effects.
pub(crate) fn open<'a>(level: &'a Level, dealer: &mut impl Dealer) -> Result<Board<'a>, RanOut> {
    let mut board = Board::open(level, dealer)?;
    board.record.opening = effects::on_land(&mut board, dealer);
    Ok(board)
}

/// Clears and refills until nothing clears, or a cap is reached (rules 3.3 to 3.9).
pub(crate) fn cascade(
    board: &mut Board<'_>,
    scorer: &mut Scorer<'_>,
    dealer: &mut impl Dealer,
) -> Result<(), RanOut> {
    while scorer.cap_reached().is_none() {
        let groups = find_groups(scorer.level(), &board.gems);
        if !step(groups, board, scorer, dealer)? {
            break;
        }
    }
    Ok(())
}

/// Makes the step that these groups win, or with none a settle effect's. It says whether there was
/// one (rules 12.7 and 12.8).
pub(crate) fn step(
    groups: Vec<(Gem, Cells)>,
    board: &mut Board<'_>,
    scorer: &mut Scorer<'_>,
    dealer: &mut impl Dealer,
) -> Result<bool, RanOut> {
    let mut firing = effects::on_win(board, &groups, dealer);
    while groups.is_empty() && firing.changes.is_empty() {
        let Some(effect) = scorer.next_settle_effect() else { return Ok(false) };
        firing = effects::on_settle(effect, board, dealer);
    }
    let won = scorer.score_step(groups, &board.gems).won();
    if scorer.level().cascades() {
        let landing = match board.tumble(won, &firing.changes, dealer) {
            Ok(()) => effects::on_land(board, dealer),
            // A matrix that a person wrote down needs no gems for a board that is never searched.
            Err(_) if scorer.cap_reached().is_some() => Firing::default(),
            Err(ran_out) => return Err(ran_out),
        };
        scorer.add_effects(firing, landing);
    }
    Ok(true)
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
    let (matrix, board) = board.into_record();
    scorer.end_spin(SpinEnd { stops, matrix, multiplier_gems, scatters, board });
}
