//! A session as a state machine without storage: commit, play, reveal (spec, section 4).

mod journey;
mod moves;
mod stake;

use std::io;
use std::sync::Arc;

pub use journey::{BonusWin, Carried, PlayedRound, Progress};
pub(crate) use moves::Begun;
pub use moves::OpenRound;
pub use stake::{Stake, StakeError};

use crate::game::fair::{ClientSeed, Commitment, Key, Nonce, NonceError, ServerSeed};
use crate::game::round::{Policy, Round, Swap};
use crate::game::rules::{Bonus, Level, NoSuchLevel, Rules};

/// One server seed under one set of rules, from its commitment to its reveal.
///
/// The caller must store each round durably before showing it. The ledger does that.
#[derive(Debug, Clone)]
pub struct Session {
    pub(crate) rules: Arc<Rules>,
    pub(crate) server_seed: ServerSeed,
    pub(crate) carried: Option<Carried>,
    pub(crate) client_seed: Option<ClientSeed>,
    pub(crate) rounds: u64,
    pub(crate) progress: Progress,
    pub(crate) begun: Option<Begun>,
    pub(crate) revealed: bool,
}

/// What a player asks for.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bet {
    /// In minor units.
    pub stake: u64,
    /// Needed for the first round, and fixed from then on.
    pub client_seed: Option<ClientSeed>,
    /// Without bricks the player's choice, by default 1. With bricks it must be the level reached.
    pub level: Option<u8>,
}

/// Why a request changed nothing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Refusal {
    #[error("the session is revealed and is never played again; commit a new one")]
    Revealed,
    #[error("the session is not revealed yet; reveal it before carrying its progress over")]
    NotRevealed,
    #[error(
        "the first round needs a client seed; choose any text now that you have the commitment"
    )]
    NoClientSeed,
    #[error(
        "the session has another client seed; leave it out, or commit a new session to change it"
    )]
    OtherClientSeed,
    #[error(
        "the drills collected put this round on level {reached}, not {asked}; leave the level out"
    )]
    OtherLevel { asked: u8, reached: u8 },
    #[error("nonce {asked} would leave a gap; the next round is nonce {next}")]
    Gap { asked: Nonce, next: u64 },
    #[error(
        "nonce {nonce} was played at stake {stake} on level {level}; \
         repeat those to get it again, or once it is over play the next nonce"
    )]
    PlayedOtherwise { nonce: Nonce, stake: Stake, level: u8 },
    #[error(
        "progress carries over only under the same rules; leave the rules out, or start afresh"
    )]
    OtherRules,
    #[error("round {0} awaits a move; finish it before starting another")]
    RoundOpen(u64),
    #[error("this level is played by moves; start the round, and then swap")]
    NeedsMoves,
    #[error("no round awaits a move; play one on a level with moves first")]
    NoOpenRound,
    #[error("round {0} ended before that move; play the next round")]
    RoundOver(Nonce),
    #[error(
        "that swap makes no run, or its cells are not neighbours that may swap; choose a legal move"
    )]
    IllegalSwap(Swap),
    #[error("move {asked} would leave a gap; the next is move {next}")]
    MoveGap { asked: u32, next: u32 },
    #[error(
        "move {number} has already swapped {made}; repeat that to get it again, or make the next move"
    )]
    MovedOtherwise { number: u32, made: Swap },
    #[error(transparent)]
    Stake(#[from] StakeError),
    #[error(transparent)]
    Level(#[from] NoSuchLevel),
    #[error(transparent)]
    Nonce(#[from] NonceError),
}

impl Bet {
    /// A bet of this many minor units.
    pub fn new(stake: u64) -> Self {
        Self { stake, client_seed: None, level: None }
    }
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
            carried,
            client_seed: None,
            rounds: 0,
            progress: carried.map(|carried| carried.progress).unwrap_or_default(),
            begun: None,
            revealed: false,
        }
    }

    /// The rules, which are the session's for life.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The hash that binds the server seed and the rules.
    pub fn commitment(&self) -> Commitment {
        Commitment::new(self.rules.hash(), &self.server_seed)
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
        if self.begun.is_some() {
            return Err(Refusal::RoundOpen(self.rounds));
        }
        self.client_seed_for(bet)?;
        Nonce::new(self.rounds)?;
        let level = match (self.rules.level_at(self.progress.drills).map(Level::number), bet.level)
        {
            (Some(reached), Some(asked)) if asked != reached => {
                return Err(Refusal::OtherLevel { asked, reached });
            }
            (reached, asked) => reached.or(asked).unwrap_or(1),
        };
        Ok((Stake::new(bet.stake, &self.rules)?, self.rules.level(level)?.number()))
    }

    /// Counts a round that is over. Every such round has a client seed.
    fn settle(&mut self, round: Round, stake: Stake) -> Option<PlayedRound> {
        let (client_seed, nonce) = (self.client_seed.as_ref()?, round.nonce);
        self.rounds += 1;
        Some(self.progress.settle(&self.rules, round, stake, |bonus| {
            draw_prize(bonus, &self.server_seed, client_seed, nonce)
        }))
    }

    /// Checks that `bet` asks for a round that has this stake and level, and not for another in its place.
    pub(crate) fn check_repeat(
        &self,
        bet: &Bet,
        nonce: Nonce,
        stake: Stake,
        level: u8,
    ) -> Result<(), Refusal> {
        self.client_seed_for(bet)?;
        let usual_level = if self.rules.total_bricks().is_some() { level } else { 1 };
        if bet.stake == stake.get() && bet.level.unwrap_or(usual_level) == level {
            Ok(())
        } else {
            Err(Refusal::PlayedOtherwise { nonce, stake, level })
        }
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
