//! The caller's own copies, and the usual ways in which people mix them up.

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::Failure;
use crate::game::fair::{ClientSeed, Commitment, ServerSeed};
use crate::game::rules::RulesHash;
use crate::input::text::{QUOTES, as_pasted, normalized_name};
use crate::proof::log::{Header, Trailer};
use crate::proof::public_log::KeptCheckpoint;
use crate::proof::receipt::{PublicKey, Receipt, Records};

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
    /// Whether the player played blind. An ordinary session's log then fails.
    pub blind: bool,
    /// The revealed seed, for a log that was saved before the reveal.
    pub server_seed: Option<ServerSeed>,
    /// The operator's published keys. If any is given, one of them must have signed the log.
    pub public_keys: Vec<PublicKey>,
    /// Receipts of any sessions. If any is given, some must be of this one, and agree with the log.
    pub receipts: Vec<Receipt>,
    /// Checkpoints of the operator's public log. The log must agree with each.
    pub checkpoints: Vec<KeptCheckpoint>,
    /// The rest of what the player kept. Its receipts are in `receipts`.
    pub(crate) records: Records,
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
    #[serde(skip_serializing_if = "AnchorCheck::is_unchecked")]
    pub blind: AnchorCheck,
}

impl AnchorCheck {
    fn is_unchecked(&self) -> bool {
        *self == Self::Unchecked
    }
}

impl AnchorChecks {
    pub(crate) fn named(&self) -> [(&'static str, AnchorCheck); 3] {
        [("commitment", self.commitment), ("rules", self.rules), ("client seed", self.client_seed)]
    }
}

impl Anchors {
    /// The three copies that a log needs to be `verified`.
    pub fn new(commitment: Commitment, rules: RulesHash, client_seed: ClientSeed) -> Self {
        let (commitment, rules, client_seed) = (Some(commitment), Some(rules), Some(client_seed));
        Self { commitment, rules, client_seed, ..Self::default() }
    }

    /// Also requires the session to be blind.
    #[must_use]
    pub fn blind(self) -> Self {
        Self { blind: true, ..self }
    }

    /// Adds the revealed seed, for a log that was saved before the reveal.
    #[must_use]
    pub fn with_server_seed(self, server_seed: ServerSeed) -> Self {
        Self { server_seed: Some(server_seed), ..self }
    }

    /// Adds a key that the operator has published.
    #[must_use]
    pub fn with_public_key(mut self, public_key: PublicKey) -> Self {
        self.public_keys.push(public_key);
        self
    }

    /// Adds receipts.
    #[must_use]
    pub fn with_receipts(mut self, receipts: impl IntoIterator<Item = Receipt>) -> Self {
        self.receipts.extend(receipts);
        self
    }

    /// Adds receipts with the seals and the shown figures that were kept beside them.
    #[must_use]
    pub fn with_records(mut self, mut records: Records) -> Self {
        self.receipts.append(&mut records.receipts);
        self.records.extend(records);
        self
    }

    /// Adds a checkpoint of the operator's public log.
    #[must_use]
    pub fn with_checkpoint(mut self, checkpoint: KeptCheckpoint) -> Self {
        self.checkpoints.push(checkpoint);
        self
    }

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
            blind: check(self.blind.then_some(true), Some(header.blind)),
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
        if self.blind && !header.blind {
            return Err(Failure::new(
                "you played blind, and the log is of an ordinary session: your links counted for nothing, and the operator could foresee every round",
            ));
        }
        match (self.client_seed_for(trailer), &header.client_seed) {
            (Some(given), Some(logged)) if given != logged => {
                Err(Failure::new(other_client_seed(logged.as_str(), given.as_str())))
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
        let opens = |seed| {
            Commitment::of_mode(header.blind, header.rules.hash(), seed) == header.commitment
        };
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

/// Two seeds that look alike are far likelier a slip in copying than a cheat, so the difference is shown.
fn other_client_seed(logged: &str, given: &str) -> String {
    let unadorned = |seed: &str| {
        let seed: String = as_pasted(seed).nfkc().collect();
        normalized_name(seed.trim_matches(|c: char| QUOTES.contains(&c) || c.is_whitespace()))
    };
    let heading = format!("the log has client seed \"{logged}\", not your \"{given}\"");
    if unadorned(logged) != unadorned(given) {
        return format!("{heading}: these rounds were not played on your seed");
    }
    let same = logged.chars().zip(given.chars()).take_while(|(one, other)| one == other).count();
    let [logged, given] = [logged, given].map(|seed| {
        seed.chars().nth(same).map_or("ends".into(), |c| format!("has U+{:04X}", u32::from(c)))
    });
    format!(
        "{heading}: they differ only in spaces, letter case, quotes or characters that look alike, and a \
         client seed counts exactly as given. At character {}, the log's {logged} and yours {given}",
        same + 1
    )
}

/// Recognises another of the session's 64-digit values, pasted into the wrong place.
fn mix_up(given_as: &str, bytes: [u8; 32], header: &Header, trailer: &Trailer) -> Option<Failure> {
    let opened =
        Commitment::of_mode(header.blind, header.rules.hash(), &ServerSeed::from_bytes(&bytes));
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
