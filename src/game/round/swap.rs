//! Swap play: a layer of moves over the same cascade (spec, section 8).

use serde::Serialize;

use super::play;
use crate::game::board::{Gem, Swap};
use crate::game::fair::Nonce;
use crate::game::outcome::{Round, Spin, Step};
use crate::game::rules::{Level, Pay, Rules};
use crate::game::score::Scorer;
use crate::game::spin::{Board, Dealer, RanOut};

/// What a player may see of a round that awaits a move. It holds no standby gem.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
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

/// A round of a level with moves, between two of them.
pub(crate) struct SwapRound<'a, D> {
    level: &'a Level,
    dealer: D,
    board: Board<'a>,
    scorer: Scorer<'a>,
}

impl<'a, D: Dealer> SwapRound<'a, D> {
    /// The dealer must give an opening board without a run.
    pub fn open(rules: &'a Rules, level: &'a Level, mut dealer: D) -> Result<Self, RanOut> {
        dealer.begin_spin(level, 0);
        let board = Board::open(level, &mut dealer)?;
        Ok(Self { level, dealer, board, scorer: Scorer::new(rules, level) })
    }

    pub fn board(&self) -> &[Gem] {
        &self.board.gems
    }

    fn may_move(&self) -> bool {
        self.scorer.cap_reached().is_none() && Some(self.scorer.moves()) < self.level.moves()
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
        self.board.swap(swap);
        self.scorer.begin_move(swap);
        play::cascade(&mut self.board, &mut self.scorer, &mut self.dealer).map(|()| true)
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
            (self.legal(), self.scorer.moves(), self.board.next_row.clone());
        let (board, moves_left) = (self.board().to_vec(), self.level.moves().unwrap_or(0) - moves);
        let Round { level, paid_spin: Spin { matrix, steps, .. }, pay, .. } =
            self.into_round(nonce);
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

    pub fn into_round(mut self, nonce: Nonce) -> Round {
        play::end_spin(self.board, None, &mut self.scorer, &mut self.dealer);
        self.scorer.into_round(nonce)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::game::round::{Policy, Resolver};
    use crate::game::rules::Role;
    use crate::game::spin::find_groups;
    use crate::testing::{seeded, seeds, swap_games};

    proptest! {
        #![proptest_config(seeded(150))]

        #[test]
        fn the_incremental_check_agrees_with_a_full_scan(rules in swap_games(16)) {
            let (level, (server_seed, client_seed)) = (&rules.levels()[0], seeds());
            let resolver = Resolver::new(&rules, 1, &server_seed, &client_seed).unwrap().with_policy(Policy::Random);
            let round = resolver.round(Nonce::FIRST);
            let opening = round.paid_spin.matrix.gems()[..level.grid().cell_count()].to_vec();
            prop_assert!(find_groups(level, &opening).is_empty());
            let last = round.frames(&rules).unwrap().pop().unwrap().board;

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
