//! Reads a log as a stream, and accepts only its one valid encoding.

use std::io::Read;
use std::sync::Arc;

use super::wire::{End, MAGIC, Origin, Source, Tag, VERSION};
use super::{Header, LogError, Malformed, Trailer, unpack};
use crate::game::fair::{ClientSeed, Commitment, Nonce, ServerSeed};
use crate::game::round::Round;
use crate::game::rules::{NotCanonical, Rules};
use crate::game::session::{Carried, PlayedRound, Progress, Stake};
use crate::input::limits::{
    MAX_CLIENT_SEED_BYTES, MAX_NONCE, MAX_PACKED_ROUND_BYTES, MAX_TEXT_FILE_BYTES,
};
use crate::proof::receipt::{Close, Closer, PublicKey, Seal, Signature};

/// Yields a log's rounds in flat memory. Damage may show only at the end, where the checksum is.
///
/// Reading proves nothing about fairness; [`verify`](crate::verify()) does.
pub struct LogReader<R> {
    source: Source<R>,
    header: Header,
    settler: Settler,
    stake: Option<Stake>,
    rounds: u64,
    trailer: Option<Trailer>,
    failed: bool,
}

/// A round that is not unpacked yet.
pub(crate) struct Record {
    pub nonce: Nonce,
    pub stake: Stake,
    pub packed: Vec<u8>,
}

/// Follows the journey through a log's rounds, which gives each its level, win and bonus.
pub(crate) struct Settler {
    rules: Arc<Rules>,
    /// A trial has no journey.
    pub progress: Option<Progress>,
}

impl<R: Read> LogReader<R> {
    /// Reads the header.
    pub fn new(input: R) -> Result<Self, LogError> {
        let mut source = Source::new(input);
        match source.value() {
            Ok((MAGIC, VERSION)) => {}
            Ok((MAGIC, 0)) => return Err(LogError::damaged("it has format version 0")),
            Ok((MAGIC, version)) => {
                source.skip_to_checksum()?;
                return Err(LogError::Version(version));
            }
            Err(LogError::Io(error)) => return Err(LogError::Io(error)),
            _ => return Err(LogError::NotALog),
        }
        let header = read_header(&mut source)?;
        let settler = Settler::new(&header);
        Ok(Self { source, header, settler, stake: None, rounds: 0, trailer: None, failed: false })
    }

    /// What the log says before its rounds.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Passes over any rounds left, and checks the end of the log and its checksum.
    pub fn finish(mut self) -> Result<Trailer, LogError> {
        while self.next_record()?.is_some() {}
        self.trailer.ok_or_else(|| LogError::damaged("it has no end"))
    }

    pub(crate) fn next_record(&mut self) -> Result<Option<Record>, LogError> {
        if self.trailer.is_some() {
            return Ok(None);
        }
        let mut tag = self.source.value()?;
        if let Tag::Stake = tag {
            let stake = Stake::new(self.source.value()?, &self.header.rules)
                .map_err(|_| LogError::damaged("it has a stake that the rules refuse"))?;
            tag = self.source.value()?;
            let needless = self.stake.replace(stake) == Some(stake) || !matches!(tag, Tag::Round);
            if needless || (self.header.trial_from.is_some() && stake != Stake::TRIAL) {
                return Err(LogError::damaged("it has a stake out of place"));
            }
        }
        if let Tag::End = tag {
            self.trailer = Some(self.read_trailer()?);
            return Ok(None);
        }
        let stake = self.stake.ok_or_else(|| LogError::damaged("its first round has no stake"))?;
        let nonce = self.header.trial_from.unwrap_or(Nonce::FIRST).plus(self.rounds);
        let nonce = nonce.map_err(|_| LogError::damaged("it runs past the last nonce"))?;
        self.rounds += 1;
        Ok(Some(Record {
            nonce,
            stake,
            packed: self.source.byte_string(MAX_PACKED_ROUND_BYTES, "a round")?,
        }))
    }

    fn read_trailer(&mut self) -> Result<Trailer, LogError> {
        let End { rounds, server_seed, close } = self.source.value()?;
        self.source.finish()?;
        let Header { client_seed, seal, trial_from, .. } = &self.header;
        if rounds != self.rounds {
            return Err(LogError::damaged(format!(
                "it counts {rounds} rounds and holds {}",
                self.rounds
            )));
        }
        if client_seed.is_some() != (rounds > 0) {
            return Err(LogError::damaged("it has rounds without a client seed, or the reverse"));
        }
        if trial_from.is_some() && server_seed.is_none() {
            return Err(LogError::damaged("it is a trial without its server seed"));
        }
        if close.is_some() != (seal.is_some() && server_seed.is_some()) {
            return Err(LogError::damaged("its closing signature is missing or out of place"));
        }
        let close = close.map(|(closer, signature)| match Closer::ALL.get(usize::from(closer)) {
            Some(&closed_by) => Ok(Close { closed_by, signature: Signature(signature) }),
            None => Err(LogError::damaged("it names an unknown closer")),
        });
        let server_seed = server_seed.as_ref().map(ServerSeed::from_bytes);
        Ok(Trailer { rounds, server_seed, close: close.transpose()? })
    }

    fn next_round(&mut self) -> Result<Option<PlayedRound>, LogError> {
        let Some(record) = self.next_record()? else { return Ok(None) };
        let (round, prize) = record.unpack(&self.header.rules)?;
        self.settler.settle(round, record.stake, prize).map(Some)
    }
}

impl<R: Read> Iterator for LogReader<R> {
    type Item = Result<PlayedRound, LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        self.next_round().inspect_err(|_| self.failed = true).transpose()
    }
}

fn read_header(source: &mut Source<impl Read>) -> Result<Header, LogError> {
    let canonical = source.byte_string(MAX_TEXT_FILE_BYTES, "the rules")?;
    let rules = match Rules::from_canonical(&canonical) {
        Ok(rules) => rules,
        Err(NotCanonical::Later) => {
            source.skip_to_checksum()?;
            return Err(LogError::LaterRules);
        }
        Err(NotCanonical::Invalid) => {
            return Err(LogError::damaged("its rules are not valid canonical rules"));
        }
    };
    let commitment = Commitment(source.value()?);
    let client_seed = source.byte_string(MAX_CLIENT_SEED_BYTES, "the client seed")?;
    let client_seed = (!client_seed.is_empty()).then(|| {
        let seed =
            String::from_utf8(client_seed).ok().and_then(|text| ClientSeed::try_from(text).ok());
        seed.ok_or_else(|| LogError::damaged("its client seed is not valid text"))
    });
    let mut header = Header {
        rules: Arc::new(rules),
        commitment,
        client_seed: client_seed.transpose()?,
        carried: None,
        seal: None,
        trial_from: None,
    };
    match source.value()? {
        Origin::Trial { first_nonce } => {
            let first = Nonce::new(first_nonce);
            header.trial_from =
                Some(first.map_err(|_| LogError::damaged("it starts past the last nonce"))?);
        }
        Origin::Session { carried, seal } => {
            header.carried = carried.map(|carried| Carried {
                commitment: Commitment(carried.commitment),
                progress: Progress { drills: carried.drills, stake_sum: carried.stake_sum },
            });
            header.seal = seal.map(|seal| Seal {
                public_key: PublicKey(seal.public_key),
                practice: seal.practice,
                serial: seal.serial,
                signature: Signature(seal.signature),
            });
        }
    }
    if header.carried.is_some_and(|carried| !carried.progress.is_possible(&header.rules)) {
        return Err(LogError::damaged("its carried progress is impossible under its rules"));
    }
    if header.seal.as_ref().is_some_and(|seal| !(1..=MAX_NONCE).contains(&seal.serial)) {
        return Err(LogError::damaged("its serial number is out of range"));
    }
    Ok(header)
}

impl Record {
    pub fn unpack(&self, rules: &Rules) -> Result<(Round, Option<usize>), LogError> {
        unpack(rules, self.nonce, &self.packed).map_err(|Malformed { spin, cause }| {
            let spin = spin.map(|spin| format!(", at free spin {spin}")).unwrap_or_default();
            LogError::Round { nonce: self.nonce, cause: format!("{cause}{spin}") }
        })
    }
}

impl Settler {
    pub fn new(header: &Header) -> Self {
        let start = header.carried.map(|carried| carried.progress).unwrap_or_default();
        Self {
            rules: Arc::clone(&header.rules),
            progress: header.trial_from.is_none().then_some(start),
        }
    }

    pub fn settle(
        &mut self,
        round: Round,
        stake: Stake,
        prize: Option<usize>,
    ) -> Result<PlayedRound, LogError> {
        let nonce = round.nonce;
        let fault = |cause: String| Err(LogError::Round { nonce, cause });
        let played = match &mut self.progress {
            None => PlayedRound::trial(&self.rules, round),
            Some(progress) => match self.rules.level_at(progress.drills) {
                Some(due) if due.number() != round.level => {
                    return fault(format!(
                        "is on level {}, but {} drills put the player on level {}",
                        round.level,
                        progress.drills,
                        due.number()
                    ));
                }
                _ => progress.settle(&self.rules, round, stake, |_| prize.unwrap_or(0)),
            },
        };
        match (played.bonus, prize) {
            (Some(_), None) => fault("ends a journey, and has no bonus prize".into()),
            (None, Some(_)) => fault("has a bonus prize, and ends no journey".into()),
            _ => Ok(played),
        }
    }
}
