//! A session as its player and the operator's back end are shown it.

use serde::Serialize;

use super::rounds::{Issued, Receipted};
use super::sessions::{SessionId, Stored};
use crate::game::fair::{ClientSeed, Commitment};
use crate::game::rules::{Level, Pay, RulesHash};
use crate::game::session::{Carried, OpenRound, Progress};
use crate::input::currency::Currency;
use crate::input::hex::to_hex;
use crate::proof::receipt::{Close, MovesReceipt, Seal, Signature, next_statement};

/// What anyone who may play a session may know of it.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Session))]
pub(crate) struct SessionView {
    session: SessionId,
    name: String,
    /// The operator's own reference for the player.
    #[serde(skip_serializing_if = "Option::is_none")]
    player: Option<String>,
    /// The operator's label for the money that the session is played with.
    #[serde(skip_serializing_if = "Option::is_none")]
    currency: Option<Currency>,
    /// What each level costs under the session's own rules.
    modes: Vec<LevelPrice>,
    /// In Unix seconds.
    created_at: u64,
    /// Whether each round also needs a link of the player's hash chain.
    blind: bool,
    commitment: Commitment,
    rules_hash: RulesHash,
    /// The commitment of the session that may take over from this one.
    next_commitment: Commitment,
    /// Signs `commitment` and `next_commitment`.
    next_signature: Signature,
    seal: Seal,
    #[cfg_attr(test, schema(required))]
    carried: Option<Carried>,
    #[cfg_attr(test, schema(required))]
    client_seed: Option<ClientSeed>,
    /// The rounds played, which is also the next nonce.
    rounds: u64,
    #[serde(flatten)]
    progress: Progress,
    #[serde(skip_serializing_if = "Option::is_none")]
    open: Option<SignedOpenRound>,
    revealed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    server_seed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    close: Option<Close>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub(crate) struct LevelPrice {
    level: u8,
    name: Option<String>,
    /// A round's price in hundredths of the stake.
    cost: Pay,
}

impl LevelPrice {
    pub fn of(level: &Level) -> Self {
        Self { level: level.number(), name: level.name().map(Into::into), cost: level.cost() }
    }
}

/// A round that awaits a move, with the operator's signature on its bet and its moves so far.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = OpenRound))]
pub(crate) struct SignedOpenRound {
    #[serde(flatten)]
    pub round: OpenRound,
    receipt: MovesReceipt,
}

impl Stored {
    pub fn view(&self) -> SessionView {
        let session = &self.session;
        let next_commitment =
            Commitment::of_mode(session.blind, session.rules.hash(), &self.next_server_seed);
        SessionView {
            session: self.id,
            name: session.rules.name().into(),
            player: self.player.clone(),
            currency: self.currency.clone(),
            modes: session.rules.levels().iter().map(LevelPrice::of).collect(),
            created_at: self.created_at,
            blind: session.blind,
            commitment: self.commitment(),
            rules_hash: session.rules.hash(),
            next_commitment,
            next_signature: self.key.sign(&next_statement(self.commitment(), next_commitment)),
            seal: self.seal(),
            carried: session.carried,
            client_seed: session.client_seed.clone(),
            rounds: session.rounds,
            progress: session.progress,
            open: self.open_round(),
            revealed: session.revealed,
            server_seed: session.revealed_seed().map(|seed| seed.expose().into()),
            close: self.close(),
        }
    }

    pub fn open_round(&self) -> Option<SignedOpenRound> {
        let round = self.session.open_round()?;
        let receipt = MovesReceipt::new(&self.key, self.commitment(), &round);
        Some(SignedOpenRound { round, receipt })
    }
}

/// A round as the service gives it.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Round))]
pub(crate) struct RoundView<'a> {
    #[serde(flatten)]
    round: Receipted<'a>,
    /// What the wallet credits: `win` and any bonus.
    total_win: u64,
    /// In Unix seconds.
    played_at: u64,
    /// The packed round in hex (specification, 5.6).
    packed: String,
}

impl<'a> RoundView<'a> {
    pub fn new(stored: &Stored, issued: &'a Issued) -> Self {
        Self {
            round: issued.receipted(&stored.key),
            total_win: issued.played.total_win(),
            played_at: issued.played_at,
            packed: to_hex(&issued.packed),
        }
    }
}

/// A session that has just been revealed.
#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = RevealedSession))]
pub(crate) struct RevealedView<'a> {
    #[serde(flatten)]
    session: SessionView,
    /// The round that still awaited a move, and that the reveal played out. Credit its win.
    #[serde(skip_serializing_if = "Option::is_none")]
    finished_round: Option<RoundView<'a>>,
}

impl<'a> RevealedView<'a> {
    pub fn new(stored: &Stored, finished: Option<&'a Issued>) -> Self {
        Self {
            session: stored.view(),
            finished_round: finished.map(|issued| RoundView::new(stored, issued)),
        }
    }
}
