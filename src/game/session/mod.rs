//! A session as a state machine without storage: commit, play, reveal (spec, section 4).

mod bet;
mod journey;
mod moves;
mod retry;
mod snapshot;
mod stake;

use std::io;
use std::sync::Arc;

pub use bet::{Bet, Refusal};
pub use journey::{BonusWin, Carried, PlayedRound, Progress};
pub use moves::OpenRound;
pub(crate) use moves::PendingRound;
pub(crate) use retry::Request;
pub use snapshot::{Snapshot, SnapshotError};
pub use stake::{Stake, StakeError};

use crate::game::fair::{ClientSeed, Commitment, Key, Link, Nonce, ServerSeed};
use crate::game::round::{Policy, Round};
use crate::game::rules::{Bonus, Level, Rules};

/// One server seed under one set of rules, from its commitment to its reveal.
///
/// The caller must store each round durably before showing it. The ledger does that.
#[derive(Debug, Clone)]
pub struct Session {
    pub(crate) rules: Arc<Rules>,
    pub(crate) server_seed: ServerSeed,
    pub(crate) blind: bool,
    pub(crate) carried: Option<Carried>,
    pub(crate) client_seed: Option<ClientSeed>,
    /// In a blind session, the link of the latest round, which may still be open.
    pub(crate) link: Option<Link>,
    pub(crate) rounds: u64,
    pub(crate) progress: Progress,
    pub(crate) pending: Option<PendingRound>,
    pub(crate) revealed: bool,
}

impl Session {
    /// Starts a session on a fresh server seed. Publish its commitment before taking a client seed.
    pub fn commit(rules: impl Into<Arc<Rules>>) -> io::Result<Self> {
        Ok(Self::with_seed(rules, ServerSeed::generate()?, None))
    }

    /// Starts a session on a seed that no other session has used, and with any carried progress.
    pub fn with_seed(
        rules: impl Into<Arc<Rules>>,
        server_seed: ServerSeed,
        carried: Option<Carried>,
    ) -> Self {
        Self {
            rules: rules.into(),
            server_seed,
            blind: false,
            carried,
            client_seed: None,
            link: None,
            rounds: 0,
            progress: carried.map(|carried| carried.progress).unwrap_or_default(),
            pending: None,
            revealed: false,
        }
    }

    /// Starts a blind session on a fresh server seed. Each of its rounds also needs a secret that the
    /// player hands over with the bet, so the operator cannot know a round before then.
    pub fn commit_blind(rules: impl Into<Arc<Rules>>) -> io::Result<Self> {
        Ok(Self::blind_with_seed(rules, ServerSeed::generate()?, None))
    }

    /// Starts a blind session, as [`Session::with_seed`] starts an ordinary one.
    pub fn blind_with_seed(
        rules: impl Into<Arc<Rules>>,
        server_seed: ServerSeed,
        carried: Option<Carried>,
    ) -> Self {
        Self { blind: true, ..Self::with_seed(rules, server_seed, carried) }
    }

    /// Whether each bet needs a link.
    pub fn is_blind(&self) -> bool {
        self.blind
    }

    /// The rules, which are the session's for life.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The hash that binds the server seed, the rules, and whether the session is blind.
    pub fn commitment(&self) -> Commitment {
        Commitment::of_mode(self.blind, self.rules.hash(), &self.server_seed)
    }

    /// How many rounds were played, which is also the next nonce.
    pub fn rounds(&self) -> u64 {
        self.rounds
    }

    /// Plays the next round, on a level without moves.
    pub fn play(&mut self, bet: &Bet) -> Result<PlayedRound, Refusal> {
        if self.rules.level(self.admit(bet)?.1)?.moves().is_some() {
            return Err(Refusal::NeedsMoves);
        }
        self.start(bet)?.ok_or(Refusal::NeedsMoves)
    }

    /// The stake and the level of a new round, if `bet` may start one.
    fn admit(&self, bet: &Bet) -> Result<(Stake, u8), Refusal> {
        if self.revealed {
            return Err(Refusal::Revealed);
        }
        if self.pending.is_some() {
            return Err(Refusal::RoundOpen(self.rounds));
        }
        let client_seed = self.client_seed_for(bet)?;
        let nonce = Nonce::new(self.rounds)?;
        match (self.blind, bet.link) {
            (false, None) => {}
            (false, Some(_)) => return Err(Refusal::NotBlind),
            (true, None) => return Err(Refusal::NoLink),
            (true, Some(link)) if link.follows(self.link, client_seed) => {}
            (true, Some(_)) => return Err(Refusal::WrongLink(nonce)),
        }
        let level = match (self.rules.level_at(self.progress.drills).map(Level::number), bet.level)
        {
            (Some(reached), Some(asked)) if asked != reached => {
                return Err(Refusal::OtherLevel { asked, reached });
            }
            (reached, asked) => reached.or(asked).unwrap_or(1),
        };
        Ok((Stake::new(bet.stake, &self.rules)?, self.rules.level(level)?.number()))
    }

    /// The client seed of the latest round: its link in a blind session, and otherwise the session's.
    fn round_seed(&self) -> Option<ClientSeed> {
        self.link.map(Link::as_client_seed).or_else(|| self.client_seed.clone())
    }

    /// Counts a round that is over. Every such round has a client seed.
    fn settle(&mut self, round: Round, stake: Stake) -> Option<PlayedRound> {
        let (client_seed, nonce) = (self.round_seed()?, round.nonce);
        self.rounds += 1;
        let played = self.progress.settle(&self.rules, round, stake, |bonus| {
            draw_prize(bonus, &self.server_seed, &client_seed, nonce)
        });
        Some(PlayedRound { link: self.link, ..played })
    }

    fn client_seed_for<'a>(&'a self, bet: &'a Bet) -> Result<&'a ClientSeed, Refusal> {
        match (&self.client_seed, &bet.client_seed) {
            (Some(fixed), Some(given)) if fixed != given => Err(Refusal::OtherClientSeed),
            (Some(seed), _) | (None, Some(seed)) => Ok(seed),
            (None, None) => Err(Refusal::NoClientSeed),
        }
    }

    /// Ends the session for good. A round that awaits a move is finished first (rule 8.6), and given.
    pub fn reveal(&mut self) -> Option<PlayedRound> {
        self.revealed = true;
        self.finish_open_round(Policy::First)
    }

    /// The server seed, once the session is over.
    pub fn revealed_seed(&self) -> Option<&ServerSeed> {
        self.revealed.then_some(&self.server_seed)
    }

    /// What one new session under `rules` may take over from this one.
    pub fn carry_over(&self, rules: &Rules) -> Result<Carried, Refusal> {
        if !self.revealed {
            Err(Refusal::NotRevealed)
        } else if rules.hash() != self.rules.hash() {
            Err(Refusal::OtherRules)
        } else {
            Ok(Carried { commitment: self.commitment(), progress: self.progress })
        }
    }
}

/// The index of the prize that the round with this nonce draws (rule 4.5).
pub(crate) fn draw_prize(
    bonus: &Bonus,
    server_seed: &ServerSeed,
    client_seed: &ClientSeed,
    nonce: Nonce,
) -> usize {
    Key::for_bonus(server_seed, client_seed).stream(nonce).draw(&bonus.weights, drop)
}

#[cfg(test)]
mod tests;
