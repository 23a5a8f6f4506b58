//! The caller's own copies, and the usual ways in which people mix them up.

use serde::Serialize;

use super::Failure;
use crate::game::fair::{ClientSeed, Commitment, ServerSeed};
use crate::game::rules::RulesHash;
use crate::proof::log::{Header, Trailer};
use crate::proof::receipt::{PublicKey, Receipt};

/// What the caller kept. An operator can make up a flawless log; only these copies rule that out.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Anchors {
    /// The commitment as it was shown before the first round.
    pub commitment: Option<Commitment>,
    /// The hash of the rules that the player agreed to.
    pub rules: Option<RulesHash>,
    /// The client seed that the player chose.
    pub client_seed: Option<ClientSeed>,
    /// The revealed seed, for a log that was saved before the reveal.
    pub server_seed: Option<ServerSeed>,
    /// The operator's published keys. If any is given, one of them must have signed the log.
    pub public_keys: Vec<PublicKey>,
    /// Receipts of any sessions. If any is given, some must be of this one, and agree with the log.
    pub receipts: Vec<Receipt>,
}

/// How one of the caller's copies compares with the log.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AnchorCheck {
    /// They are equal.
    Matched,
    /// They differ.
    Differs,
    /// No copy was given, or the log could not be read.
    #[default]
    Unchecked,
}

/// How each of the caller's copies compares with the log.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of `Anchors`")]
pub struct AnchorChecks {
    pub commitment: AnchorCheck,
    pub rules: AnchorCheck,
    pub client_seed: AnchorCheck,
}

impl AnchorChecks {
    pub(crate) fn named(&self) -> [(&'static str, AnchorCheck); 3] {
        [("commitment", self.commitment), ("rules", self.rules), ("client seed", self.client_seed)]
    }
}

impl Anchors {
    pub(super) fn compare(&self, header: &Header, trailer: &Trailer) -> AnchorChecks {
        fn check<T: PartialEq>(given: Option<T>, logged: Option<T>) -> AnchorCheck {
            match given {
                None => AnchorCheck::Unchecked,
                given if given == logged => AnchorCheck::Matched,
                _ => AnchorCheck::Differs,
            }
        }
        AnchorChecks {
            commitment: check(self.commitment, Some(header.commitment)),
            rules: check(self.rules, Some(header.rules.hash())),
            client_seed: check(self.client_seed_for(trailer), header.client_seed.as_ref()),
        }
    }

    /// An open session's log has no client seed to compare until its first round is over.
    fn client_seed_for(&self, trailer: &Trailer) -> Option<&ClientSeed> {
        self.client_seed.as_ref().filter(|_| trailer.rounds > 0 || trailer.server_seed.is_some())
    }

    /// Fails on the first copy that differs from the log.
    pub(super) fn require(&self, header: &Header, trailer: &Trailer) -> Result<(), Failure> {
        let mixed_up = |given, bytes| mix_up(given, bytes, header, trailer);
        if let Some(given) = self.commitment.filter(|&given| given != header.commitment) {
            return Err(mixed_up("commitment", given.0).unwrap_or_else(|| {
                Failure::new(format!(
                    "the log has commitment {}, not yours: it is another session's log, or was made up afterwards",
                    header.commitment
                ))
            }));
        }
        if let Some(given) = self.rules.filter(|&given| given != header.rules.hash()) {
            return Err(mixed_up("rules hash", given.0).unwrap_or_else(|| {
                Failure::new(format!(
                    "the log's game \"{}\" has rules hash {}, not yours: whatever its name, its pays or odds differ",
                    header.rules.name(),
                    header.rules.hash()
                ))
            }));
        }
        match (self.client_seed_for(trailer), &header.client_seed) {
            (Some(given), Some(logged)) if given != logged => {
                let loosely = |seed: &ClientSeed| seed.as_str().trim().to_lowercase();
                let hint = if loosely(given) == loosely(logged) {
                    "they differ only in spaces or letter case, and a client seed counts exactly as given"
                } else {
                    "these rounds were not played on your seed"
                };
                Err(Failure::new(format!(
                    "the log has client seed \"{logged}\", not your \"{given}\": {hint}"
                )))
            }
            (Some(_), None) => {
                Err(Failure::new("the log has no rounds, so none was played on your client seed"))
            }
            _ => Ok(()),
        }
    }

    /// The server seed from the log or the caller, checked against the commitment.
    pub(super) fn server_seed_for(
        &self,
        header: &Header,
        trailer: &Trailer,
    ) -> Result<Option<ServerSeed>, Failure> {
        let opens = |seed| Commitment::new(header.rules.hash(), seed) == header.commitment;
        if trailer.server_seed.as_ref().is_some_and(|seed| !opens(seed)) {
            return Err(Failure::new(
                "the log's server seed and rules do not give its commitment: one of them was changed after committing",
            ));
        }
        if let Some(given) = self.server_seed.as_ref().filter(|seed| !opens(seed)) {
            return Err(mix_up("server seed", given.to_bytes(), header, trailer).unwrap_or_else(|| {
                Failure::new(
                    "your server seed does not give the log's commitment: check that it is this session's seed and not another's",
                )
            }));
        }
        Ok(trailer.server_seed.clone().or_else(|| self.server_seed.clone()))
    }
}

/// Recognises another of the session's 64-digit values, pasted into the wrong place.
fn mix_up(given_as: &str, bytes: [u8; 32], header: &Header, trailer: &Trailer) -> Option<Failure> {
    let opened = Commitment::new(header.rules.hash(), &ServerSeed::from_bytes(&bytes));
    let client_seed =
        header.client_seed.as_ref().and_then(|seed| seed.as_str().parse::<Commitment>().ok());
    let values = [
        ("this session's commitment", Some(header.commitment.0)),
        ("this session's rules hash", Some(header.rules.hash().0)),
        ("this session's server seed", trailer.server_seed.as_ref().map(ServerSeed::to_bytes)),
        ("this session's server seed", (opened == header.commitment).then_some(bytes)),
        ("this session's client seed", client_seed.map(|seed| seed.0)),
        ("the operator's public key", header.seal.as_ref().map(|seal| seal.public_key.0)),
        ("the previous session's commitment", header.carried.map(|carried| carried.commitment.0)),
    ];
    let (actual, _) = values.into_iter().find(|&(_, value)| value == Some(bytes))?;
    Some(Failure::new(format!(
        "a mix-up, and no sign of cheating: what you gave as the {given_as} is {actual}"
    )))
}
