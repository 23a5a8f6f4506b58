//! Writes a log as a stream.

use std::io::{self, Write};
use std::sync::Arc;

use super::wire::{
    BLIND_VERSION, CarriedBytes, End, MAGIC, ORDINARY_VERSION, Origin, Run, SealBytes, Sink, Tag,
};
use super::{Header, pack};
use crate::game::fair::{ClientSeed, Link, Nonce, ServerSeed};
use crate::game::rules::Rules;
use crate::game::session::PlayedRound;
use crate::input::limits::MAX_RUN_ROUNDS;
use crate::proof::receipt::Close;

/// Writes a session's rounds, in the order of their nonces, in flat memory.
pub struct LogWriter<W> {
    sink: Sink<W>,
    rules: Arc<Rules>,
    stake: Option<u64>,
    rounds: u64,
    /// `None` if the header has no client seed, and so allows no round.
    first_nonce: Option<u64>,
    blind: bool,
    /// A run's link comes before its rounds and is that of its last, so a blind session's rounds wait here.
    run: Vec<(u64, Vec<u8>, Link)>,
}

impl<W: Write> LogWriter<W> {
    /// Writes the header. Give a buffered output: the writes are small.
    pub fn new(output: W, header: &Header) -> io::Result<Self> {
        let mut sink = Sink::new(output);
        sink.value((MAGIC, if header.blind { BLIND_VERSION } else { ORDINARY_VERSION }))?;
        sink.byte_string(header.rules.canonical().as_bytes())?;
        sink.value(header.commitment.0)?;
        sink.byte_string(header.client_seed.as_ref().map_or("", ClientSeed::as_str).as_bytes())?;
        sink.value(origin(header))?;
        let first_nonce =
            header.client_seed.as_ref().map(|_| header.trial_from.map_or(0, Nonce::get));
        Ok(Self {
            sink,
            rules: Arc::clone(&header.rules),
            stake: None,
            rounds: 0,
            first_nonce,
            blind: header.blind,
            run: Vec::new(),
        })
    }

    /// Adds the next round. One out of turn is refused, since a log does not store nonces.
    pub fn write(&mut self, played: &PlayedRound) -> io::Result<()> {
        let first = self.first_nonce.ok_or_else(|| {
            refusal("the header has no client seed; take it after the first round".into())
        })?;
        if played.round.nonce.get() != first + self.rounds {
            return Err(refusal(format!(
                "round {} is out of turn; write round {} next",
                played.round.nonce,
                first + self.rounds
            )));
        }
        self.write_packed(played.stake.get(), &pack(&self.rules, played)?, played.link)
    }

    pub(crate) fn write_packed(
        &mut self,
        stake: u64,
        packed: &[u8],
        link: Option<Link>,
    ) -> io::Result<()> {
        if link.is_some() != self.blind {
            return Err(refusal("a round has a link exactly if its session is blind".into()));
        }
        self.rounds += 1;
        let Some(link) = link else { return self.write_records(stake, packed) };
        self.run.push((stake, packed.to_vec(), link));
        if self.run.len() == MAX_RUN_ROUNDS { self.write_run() } else { Ok(()) }
    }

    fn write_run(&mut self) -> io::Result<()> {
        let run = std::mem::take(&mut self.run);
        let Some((.., link)) = run.last() else { return Ok(()) };
        self.sink.value((Tag::Run, Run { rounds: run.len() as u64, link: link.0 }))?;
        run.iter().try_for_each(|(stake, packed, _)| self.write_records(*stake, packed))
    }

    fn write_records(&mut self, stake: u64, packed: &[u8]) -> io::Result<()> {
        if self.stake.replace(stake) != Some(stake) {
            self.sink.value((Tag::Stake, stake))?;
        }
        self.sink.value(Tag::Round)?;
        self.sink.byte_string(packed)
    }

    /// Ends the log, with the server seed if it is revealed.
    pub fn finish(self, server_seed: Option<&ServerSeed>) -> io::Result<W> {
        self.finish_closed(server_seed, None)
    }

    pub(crate) fn finish_closed(
        mut self,
        server_seed: Option<&ServerSeed>,
        close: Option<&Close>,
    ) -> io::Result<W> {
        self.write_run()?;
        let end = End {
            rounds: self.rounds,
            server_seed: server_seed.map(ServerSeed::to_bytes),
            close: close.map(|close| (close.closed_by as u8, close.signature.0)),
        };
        self.sink.value((Tag::End, end))?;
        self.sink.finish()
    }
}

fn refusal(cause: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, cause)
}

fn origin(header: &Header) -> Origin {
    if let Some(first) = header.trial_from {
        return Origin::Trial { first_nonce: first.get() };
    }
    Origin::Session {
        carried: header.carried.map(|carried| CarriedBytes {
            commitment: carried.commitment.0,
            drills: carried.progress.drills,
            stake_sum: carried.progress.stake_sum,
        }),
        seal: header.seal.as_ref().map(|seal| SealBytes {
            public_key: seal.public_key.0,
            practice: seal.practice,
            serial: seal.serial,
            signature: seal.signature.0,
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::session::{Bet, Session};
    use crate::testing::{frozen, seeds};

    #[test]
    fn a_round_that_the_log_would_misread_is_refused() {
        let (server_seed, client_seed) = seeds();
        let mut session = Session::with_seed(frozen("reels"), server_seed, None);
        let early = Header::of(&session);
        let bet = Bet { client_seed: Some(client_seed), ..Bet::new(100) };
        let [first, second] = [(); 2].map(|()| session.play(&bet).unwrap());
        assert!(LogWriter::new(Vec::new(), &early).unwrap().write(&first).is_err());
        let mut log = LogWriter::new(Vec::new(), &Header::of(&session)).unwrap();
        let written = [&second, &first, &first, &second].map(|round| log.write(round).is_ok());
        assert_eq!(written, [false, true, false, true]);
    }
}
