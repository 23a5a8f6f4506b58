//! What a player asks for, and why it may be refused.

use super::{Stake, StakeError};
use crate::game::fair::{ClientSeed, Link, Nonce, NonceError};
use crate::game::round::Swap;
use crate::game::rules::NoSuchLevel;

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
    /// In a blind session, the link of this round.
    pub link: Option<Link>,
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
    #[error("the session is blind, so each bet needs its round's link; send it with the bet")]
    NoLink,
    #[error(
        "the link for nonce {0} does not hash to the one before it, or for nonce 0 to the client seed; \
         send the link of the request's last round, from this session's chain"
    )]
    WrongLink(Nonce),
    #[error("the session is not blind, so a link would protect nothing; commit a blind session")]
    NotBlind,
    #[error("the request has too many rounds for one link; ask for at most {most}")]
    TooManyLinks { most: u64 },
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
        Self { stake, client_seed: None, level: None, link: None }
    }

    /// The same bet with the player's client seed.
    #[must_use]
    pub fn with_client_seed(self, client_seed: ClientSeed) -> Self {
        Self { client_seed: Some(client_seed), ..self }
    }

    /// The same bet on the level with this number, such as an ante or a feature buy.
    #[must_use]
    pub fn with_level(self, level: u8) -> Self {
        Self { level: Some(level), ..self }
    }

    /// The same bet with its round's link, which a blind session needs.
    #[must_use]
    pub fn with_link(self, link: Link) -> Self {
        Self { link: Some(link), ..self }
    }
}
