//! What a player kept of their sessions, against which a log can be held.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Close, MovesReceipt, PublicKey, Receipt, SealTerms, Signature};
use crate::game::fair::{ClientSeed, Commitment, Nonce};
use crate::game::rules::RulesHash;
use crate::game::session::PlayedRound;

/// Everything of use in the JSON that a player was given or saved, of any number of sessions.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Records {
    /// The receipts of finished rounds.
    pub receipts: Vec<Receipt>,
    /// The receipts of rounds that awaited a move.
    pub moves: Vec<MovesReceipt>,
    pub(crate) shown: Vec<ShownRound>,
    pub(crate) seals: Vec<KeptSeal>,
    /// The files that the page saved for a player.
    pub(crate) copies: Vec<Copies>,
}

/// The figures that came around a receipt. Nobody signed them, but they are what the player saw.
#[derive(Debug, Clone)]
pub(crate) struct ShownRound {
    /// The receipt's session and round.
    pub commitment: Commitment,
    pub nonce: Nonce,
    pub figures: ShownFigures,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub(crate) struct ShownFigures {
    nonce: Option<u64>,
    level: Option<u64>,
    stake: Option<u64>,
    cost: Option<u64>,
    pay: Option<u64>,
    win: Option<u64>,
    progress: Option<u64>,
    bonus: Option<ShownBonus>,
}

#[derive(Debug, Clone, Copy, Deserialize, serde::Serialize)]
pub(super) struct ShownBonus {
    win: u64,
}

/// The operator's signatures on a session, as its player was given them.
#[derive(Debug, Clone)]
pub(crate) struct KeptSeal {
    pub commitment: Commitment,
    pub rules_hash: Option<RulesHash>,
    pub serial: u64,
    pub signature: Signature,
    pub close: Option<Close>,
}

/// A player's own copies for one session (rule 6.7).
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Copies {
    pub commitment: Commitment,
    pub rules_hash: RulesHash,
    pub client_seed: Option<ClientSeed>,
    pub server_seed: Option<String>,
    pub public_key: Option<PublicKey>,
    pub blind: Option<bool>,
    pub serial: Option<u64>,
    pub seal_signature: Option<Signature>,
    pub checkpoint: Option<String>,
}

impl Records {
    /// Adds the records of another file.
    pub fn extend(&mut self, other: Self) {
        self.receipts.extend(other.receipts);
        self.moves.extend(other.moves);
        self.shown.extend(other.shown);
        self.seals.extend(other.seals);
        self.copies.extend(other.copies);
    }

    /// The session of each signed record, as often as it has one.
    pub(crate) fn commitments(&self) -> impl Iterator<Item = Commitment> {
        let receipts = self.receipts.iter().map(|receipt| receipt.statement.commitment);
        let moves = self.moves.iter().map(|moves| moves.commitment);
        receipts.chain(moves).chain(self.seals.iter().map(|seal| seal.commitment))
    }

    /// The records that bear a signature, apart for each session.
    pub(crate) fn by_session(&self) -> BTreeMap<Commitment, Self> {
        let mut sessions = BTreeMap::<_, Self>::new();
        for receipt in &self.receipts {
            let own = sessions.entry(receipt.statement.commitment).or_default();
            own.receipts.push(receipt.clone());
        }
        for moves in &self.moves {
            sessions.entry(moves.commitment).or_default().moves.push(moves.clone());
        }
        for seal in &self.seals {
            sessions.entry(seal.commitment).or_default().seals.push(seal.clone());
        }
        sessions
    }

    /// Only what one of these keys is seen to have signed. A close cannot be checked without its log,
    /// and is left out.
    pub(crate) fn signed_by(&self, keys: &[PublicKey], practice: bool) -> Self {
        let by_any = |signed: &dyn Fn(PublicKey) -> bool| keys.iter().copied().any(signed);
        let receipts = self.receipts.iter().filter(|kept| by_any(&|key| kept.is_signed_by(key)));
        let moves = self.moves.iter().filter(|kept| by_any(&|key| kept.is_signed_by(key)));
        let seals =
            self.seals.iter().filter(|kept| by_any(&|key| kept.is_signed_by(key, practice)));
        Self {
            receipts: receipts.cloned().collect(),
            moves: moves.cloned().collect(),
            seals: seals.map(|kept| KeptSeal { close: None, ..kept.clone() }).collect(),
            ..Self::default()
        }
    }
}

impl KeptSeal {
    fn is_signed_by(&self, key: PublicKey, practice: bool) -> bool {
        let Self { commitment, rules_hash: Some(rules), serial, .. } = *self else { return false };
        [false, true].into_iter().any(|blind| {
            let terms = SealTerms { practice, blind, serial, rules, commitment };
            key.signed(&terms.message(), &self.signature)
        })
    }
}

impl ShownFigures {
    /// The first figure that is not the round's: its name, what was shown, and what the round has.
    pub fn first_difference(&self, played: &PlayedRound) -> Option<(&'static str, u64, u64)> {
        // A round that was shown with its win and without a bonus was shown to have none.
        let bonus_win = self.bonus.map(|bonus| bonus.win).or(self.win.map(|_| 0));
        let figures = [
            ("nonce", self.nonce, played.round.nonce.get()),
            ("level", self.level, played.round.level.into()),
            ("stake", self.stake, played.stake.get()),
            ("cost", self.cost, played.cost),
            ("win", self.win, played.win),
            ("pay", self.pay, played.round.pay.hundredths()),
            ("bonus win", bonus_win, played.bonus.map_or(0, |bonus| bonus.win)),
            ("progress", self.progress, played.progress.into()),
        ];
        figures.into_iter().find_map(|(name, shown, actual)| {
            shown.filter(|&shown| shown != actual).map(|shown| (name, shown, actual))
        })
    }
}
