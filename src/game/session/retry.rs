//! Requests that may arrive twice. A nonce is played only once, so a request that names played nonces
//! gets their stored rounds again, provided that it asks for the same bets.

use std::ops::Range;

use super::{Bet, PlayedRound, Refusal, Session, Stake};
use crate::game::fair::{Link, Nonce};
use crate::game::round::Swap;
use crate::input::limits::MAX_RUN_ROUNDS;

/// A request for rounds in a row, all at one bet.
#[derive(Debug, Clone)]
pub(crate) struct Request {
    /// In a blind session, its link is that of the request's last round, which gives the others.
    pub bet: Bet,
    /// The first round's nonce, by default the next. Naming it makes a retry safe.
    pub nonce: Option<Nonce>,
    pub rounds: u64,
}

impl Session {
    /// The nonces of a request that were played already. The caller fetches their rounds for `new_bets`.
    pub(crate) fn played_nonces(&self, request: &Request) -> Result<Range<u64>, Refusal> {
        match request.nonce {
            Some(asked) if asked.get() > self.rounds => Err(match self.pending {
                Some(_) => Refusal::RoundOpen(self.rounds),
                None => Refusal::Gap { asked, next: self.rounds },
            }),
            Some(first) => {
                Ok(first.get()..self.rounds.min(first.get().saturating_add(request.rounds)))
            }
            None => Ok(self.rounds..self.rounds),
        }
    }

    /// Checks that a request repeats the `played` rounds and any open one, and gives the bets that are
    /// new. Start each in turn until one awaits a move, and store all of them or none.
    pub(crate) fn new_bets<'a>(
        &self,
        request: &Request,
        played: impl IntoIterator<Item = &'a PlayedRound>,
    ) -> Result<Vec<Bet>, Refusal> {
        let (mut links, bet) = (self.links_of(request)?.into_iter(), request.bet.clone());
        let mut bets = (0..request.rounds).map(move |_| Bet { link: links.next(), ..bet.clone() });

        let mut has_met_moves = false;
        for (played, bet) in played.into_iter().zip(&mut bets) {
            let round = &played.round;
            self.check_repeat(&bet, round.nonce, played.stake, round.level, played.link)?;
            has_met_moves |= round.swaps().next().is_some();
        }
        if let Some(open) = &self.pending
            && let Some(bet) = bets.next()
        {
            self.check_repeat(&bet, Nonce::new(self.rounds)?, open.stake, open.level, self.link)?;
            has_met_moves = true;
        }
        // A request stops at a round with moves, so its repeat must not go past that round either.
        Ok(if has_met_moves { Vec::new() } else { bets.collect() })
    }

    /// The link of each of the request's rounds, or none in an ordinary session.
    fn links_of(&self, request: &Request) -> Result<Vec<Link>, Refusal> {
        let most = if self.rules.has_moves() { 1 } else { MAX_RUN_ROUNDS as u64 };
        match (self.blind, request.bet.link) {
            (false, None) => Ok(Vec::new()),
            (false, Some(_)) => Err(Refusal::NotBlind),
            (true, None) => Err(Refusal::NoLink),
            (true, Some(_)) if request.rounds > most => Err(Refusal::TooManyLinks { most }),
            (true, Some(last)) => Ok(last.run_ending_here(request.rounds as usize)),
        }
    }

    /// Checks that `bet` asks for the round that was played, and not for another in its place.
    fn check_repeat(
        &self,
        bet: &Bet,
        nonce: Nonce,
        stake: Stake,
        level: u8,
        link: Option<Link>,
    ) -> Result<(), Refusal> {
        self.client_seed_for(bet)?;
        let usual_level = if self.rules.total_bricks().is_some() { level } else { 1 };
        if bet.link != link {
            Err(Refusal::WrongLink(nonce))
        } else if bet.stake == stake.get() && bet.level.unwrap_or(usual_level) == level {
            Ok(())
        } else {
            Err(Refusal::PlayedOtherwise { nonce, stake, level })
        }
    }

    /// Makes a move of the open round, which the request names by its nonce.
    pub(crate) fn swap_in(
        &mut self,
        nonce: Nonce,
        number: u32,
        swap: Swap,
    ) -> Result<Option<PlayedRound>, Refusal> {
        if nonce.get() != self.rounds {
            return Err(Refusal::Gap { asked: nonce, next: self.rounds });
        }
        self.swap(number, swap)
    }
}

impl PlayedRound {
    /// Checks that a move which arrives after the round is over repeats one that was made.
    pub(crate) fn check_repeated_move(&self, number: u32, swap: Swap) -> Result<(), Refusal> {
        match self.round.swaps().nth(number as usize) {
            Some(made) if made == swap => Ok(()),
            Some(made) => Err(Refusal::MovedOtherwise { number, made }),
            None => Err(Refusal::RoundOver(self.round.nonce)),
        }
    }
}
