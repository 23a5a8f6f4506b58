//! The part of a session that waits for a player's moves (spec, section 8).

use serde::Serialize;

use super::{Bet, PlayedRound, Refusal, Session, Stake};
use crate::game::fair::Nonce;
use crate::game::round::{Policy, Position, Resolver, Swap};

/// A round that has begun. Its stake, level and moves are all that needs storing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct PendingRound {
    pub stake: Stake,
    pub level: u8,
    pub swaps: Vec<Swap>,
}

/// A round that awaits a move, as its player may see it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = StakedPosition))]
#[non_exhaustive]
pub struct OpenRound {
    /// The board, the history and the legal swaps.
    #[serde(flatten)]
    pub position: Position,
    /// What pays are multiples of.
    pub stake: Stake,
    /// The money to debit, in minor units: the stake times the level's cost.
    pub cost: u64,
}

impl Session {
    /// Starts the next round. It gives `None` if the round now awaits a move.
    pub fn start(&mut self, bet: &Bet) -> Result<Option<PlayedRound>, Refusal> {
        let (stake, level) = self.admit(bet)?;
        self.client_seed = Some(self.client_seed_for(bet)?.clone());
        self.link = bet.link;
        if self.rules.level(level)?.moves().is_none() {
            let (resolver, nonce) = self.next_on(level).ok_or(Refusal::NoClientSeed)?;
            let round = resolver.round(nonce);
            return Ok(self.settle(round, stake));
        }
        self.pending = Some(PendingRound { stake, level, swaps: Vec::new() });
        Ok(self.finish_if_over())
    }

    /// The round that awaits a move, if there is one.
    pub fn open_round(&self) -> Option<OpenRound> {
        let PendingRound { stake, level, swaps } = self.pending.as_ref()?;
        let (resolver, nonce) = self.next_on(*level)?;
        let position = resolver.after(nonce, swaps).position(nonce);
        Some(OpenRound { position, stake: *stake, cost: stake.times(resolver.level.cost()) })
    }

    /// Makes the open round's move with this number, from 0. It gives the round if that ends it.
    /// Repeating an earlier move changes nothing, so a retry is safe.
    pub fn swap(&mut self, number: u32, swap: Swap) -> Result<Option<PlayedRound>, Refusal> {
        let position = self.open_round().ok_or(Refusal::NoOpenRound)?.position;
        let swaps = &mut self.pending.as_mut().ok_or(Refusal::NoOpenRound)?.swaps;
        match swaps.get(number as usize) {
            Some(&made) if made == swap => return Ok(None),
            Some(&made) => return Err(Refusal::MovedOtherwise { number, made }),
            None if number > position.moves => {
                return Err(Refusal::MoveGap { asked: number, next: position.moves });
            }
            None if !position.legal.contains(&swap) => return Err(Refusal::IllegalSwap(swap)),
            None => swaps.push(swap),
        }
        Ok(self.finish_if_over())
    }

    fn finish_if_over(&mut self) -> Option<PlayedRound> {
        if self.open_round()?.position.legal.is_empty() {
            self.finish_open_round(Policy::First)
        } else {
            None
        }
    }

    /// Makes the moves that are left by a policy.
    pub(crate) fn finish_open_round(&mut self, policy: Policy) -> Option<PlayedRound> {
        let PendingRound { stake, level, swaps } = self.pending.take()?;
        let (resolver, nonce) = self.next_on(level)?;
        let round = resolver.finish(nonce, resolver.after(nonce, &swaps), policy);
        self.settle(round, stake)
    }

    /// The resolver and the nonce of the next round, once there is a client seed.
    fn next_on(&self, level: u8) -> Option<(Resolver<'_>, Nonce)> {
        Resolver::new(&self.rules, level, &self.server_seed, &self.round_seed()?)
            .ok()
            .zip(Nonce::new(self.rounds).ok())
    }
}
