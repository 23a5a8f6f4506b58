//! Reads a log as a stream, and accepts only its one valid encoding.

use std::io::Read;
use std::sync::Arc;

use super::wire::{BLIND_VERSION, End, MAGIC, ORDINARY_VERSION, Origin, Run, Source, Tag};
use super::{Header, LogError, Malformed, Trailer, unpack};
use crate::game::fair::{ClientSeed, Commitment, Link, Nonce, ServerSeed};
use crate::game::round::Round;
use crate::game::rules::{NotCanonical, Rules};
use crate::game::session::{Carried, PlayedRound, Progress, Stake};
use crate::input::limits::{
    MAX_CLIENT_SEED_BYTES, MAX_NONCE, MAX_PACKED_ROUND_BYTES, MAX_RUN_ROUNDS, MAX_TEXT_FILE_BYTES,
};
use crate::proof::receipt::{Close, Closer, PublicKey, Seal, Signature};

/// Yields a log's rounds in flat memory. Damage may show only at the end, where the checksum is.
///
/// Reading proves nothing about fairness; [`verify`](crate::verify()) does.
pub struct LogReader<R> {
    source: Source<R>,
    header: Header,
    journey: JourneyTracker,
    stake: Option<Stake>,
    rounds: u64,
    /// In a blind session, how many rounds the current run has left, and their links.
    run_left: usize,
    links: std::vec::IntoIter<Link>,
    /// Passing over rounds needs no links, which take a hash each.
    skips_links: bool,
    trailer: Option<Trailer>,
    failed: bool,
}

/// A round that is not unpacked yet.
pub(crate) struct Record {
    pub nonce: Nonce,
    pub stake: Stake,
    pub packed: Vec<u8>,
    pub link: Option<Link>,
}

/// Follows the journey through a log's rounds, which gives each its level, win and bonus.
pub(crate) struct JourneyTracker {
    rules: Arc<Rules>,
    /// A trial has no journey.
    pub progress: Option<Progress>,
    client_seed: Option<ClientSeed>,
    last_link: Option<Link>,
}

impl<R: Read> LogReader<R> {
    /// Reads the header.
    pub fn new(input: R) -> Result<Self, LogError> {
        let mut source = Source::new(input);
        let blind = match source.value() {
            Ok((MAGIC, ORDINARY_VERSION)) => false,
            Ok((MAGIC, BLIND_VERSION)) => true,
            Ok((MAGIC, 0)) => return Err(LogError::damaged("it has format version 0")),
            Ok((MAGIC, version)) => {
                source.skip_to_checksum()?;
                return Err(LogError::Version(version));
            }
            Err(LogError::Io(error)) => return Err(LogError::Io(error)),
            _ => return Err(LogError::NotALog),
        };
        let header = read_header(&mut source, blind)?;
        let journey = JourneyTracker::new(&header);
        Ok(Self {
            source,
            header,
            journey,
            stake: None,
            rounds: 0,
            run_left: 0,
            links: Vec::new().into_iter(),
            skips_links: false,
            trailer: None,
            failed: false,
        })
    }

    /// What the log says before its rounds.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Passes over any rounds left, and checks the end of the log and its checksum.
    pub fn finish(mut self) -> Result<Trailer, LogError> {
        self.skips_links = true;
        while self.next_record()?.is_some() {}
        self.trailer.ok_or_else(|| LogError::damaged("it has no end"))
    }

    pub(crate) fn next_record(&mut self) -> Result<Option<Record>, LogError> {
        if self.trailer.is_some() {
            return Ok(None);
        }
        let mut tag = self.source.value()?;
        if let Tag::Run = tag {
            self.begin_run()?;
            tag = self.source.value()?;
        }
        if let Tag::Stake = tag {
            let stake = Stake::new(self.source.value()?, &self.header.rules)
                .map_err(|_| LogError::damaged("it has a stake that the rules refuse"))?;
            tag = self.source.value()?;
            let needless = self.stake.replace(stake) == Some(stake) || !matches!(tag, Tag::Round);
            if needless || (self.header.trial_from.is_some() && stake != Stake::TRIAL) {
                return Err(LogError::damaged("it has a stake out of place"));
            }
        }
        match (tag, self.run_left) {
            (Tag::End, 0) => {
                self.trailer = Some(self.read_trailer()?);
                return Ok(None);
            }
            (Tag::Round, 0) if !self.header.blind => {}
            (Tag::Round, 1..) => self.run_left -= 1,
            _ => return Err(LogError::damaged("its rounds do not fit the runs of its links")),
        }
        let stake = self.stake.ok_or_else(|| LogError::damaged("its first round has no stake"))?;
        let nonce = self.header.trial_from.unwrap_or(Nonce::FIRST).plus(self.rounds);
        let nonce = nonce.map_err(|_| LogError::damaged("it runs past the last nonce"))?;
        self.rounds += 1;
        Ok(Some(Record {
            nonce,
            stake,
            packed: self.source.byte_string(MAX_PACKED_ROUND_BYTES, "a round")?,
            link: self.links.next(),
        }))
    }

    /// Every run but the last is full, so that a log has one encoding (rule 10.5).
    fn begin_run(&mut self) -> Result<(), LogError> {
        let Run { rounds, link } = self.source.value()?;
        let is_due = self.run_left == 0 && self.rounds.is_multiple_of(MAX_RUN_ROUNDS as u64);
        if !self.header.blind || !is_due || !(1..=MAX_RUN_ROUNDS as u64).contains(&rounds) {
            return Err(LogError::damaged("it has a link out of place"));
        }
        self.run_left = rounds as usize;
        if !self.skips_links {
            self.links = Link(link).run_ending_here(self.run_left).into_iter();
        }
        Ok(())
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
        self.journey.follow_link(&record)?;
        let (round, prize) = record.unpack(&self.header.rules)?;
        self.journey.settle(round, &record, prize).map(Some)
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

fn read_header(source: &mut Source<impl Read>, blind: bool) -> Result<Header, LogError> {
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
        blind,
        client_seed: client_seed.transpose()?,
        carried: None,
        seal: None,
        trial_from: None,
    };
    match source.value()? {
        Origin::Trial { .. } if blind => return Err(LogError::damaged("it is a blind trial")),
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
                blind,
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

impl JourneyTracker {
    pub fn new(header: &Header) -> Self {
        let start = header.carried.map(|carried| carried.progress).unwrap_or_default();
        Self {
            rules: Arc::clone(&header.rules),
            progress: header.trial_from.is_none().then_some(start),
            client_seed: header.client_seed.clone(),
            last_link: None,
        }
    }

    /// Checks that a round's link continues the player's chain. Within a run it does by construction.
    pub fn follow_link(&mut self, record: &Record) -> Result<(), LogError> {
        let Some(link) = record.link else { return Ok(()) };
        let (last, nonce) = (self.last_link.replace(link), record.nonce);
        let starts_a_run = nonce.get().is_multiple_of(MAX_RUN_ROUNDS as u64);
        if starts_a_run && !self.client_seed.as_ref().is_some_and(|seed| link.follows(last, seed)) {
            let cause = "has a link that is not from the chain of the client seed".into();
            return Err(LogError::Round { nonce, cause });
        }
        Ok(())
    }

    pub fn settle(
        &mut self,
        round: Round,
        record: &Record,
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
                _ => progress.settle(&self.rules, round, record.stake, |_| prize.unwrap_or(0)),
            },
        };
        match (played.bonus, prize) {
            (Some(_), None) => fault("ends a journey, and has no bonus prize".into()),
            (None, Some(_)) => fault("has a bonus prize, and ends no journey".into()),
            _ => Ok(PlayedRound { link: record.link, ..played }),
        }
    }
}
