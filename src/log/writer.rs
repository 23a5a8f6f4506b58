//! Writes a log as a stream.

use std::io::{self, Write};
use std::sync::Arc;

use super::wire::{CarriedBytes, End, MAGIC, Origin, SealBytes, Sink, Tag, VERSION};
use super::{Header, pack};
use crate::fair::{ClientSeed, ServerSeed};
use crate::receipt::Close;
use crate::rules::Rules;
use crate::session::PlayedRound;

/// Writes a session's rounds, in the order of their nonces, in flat memory.
pub struct LogWriter<W> {
    sink: Sink<W>,
    rules: Arc<Rules>,
    stake: Option<u64>,
    rounds: u64,
}

impl<W: Write> LogWriter<W> {
    /// Writes the header. Give a buffered output: the writes are small.
    pub fn new(output: W, header: &Header) -> io::Result<Self> {
        let mut sink = Sink::new(output);
        sink.value((MAGIC, VERSION))?;
        sink.byte_string(header.rules.canonical().as_bytes())?;
        sink.value(header.commitment.0)?;
        sink.byte_string(header.client_seed.as_ref().map_or("", ClientSeed::as_str).as_bytes())?;
        sink.value(origin(header))?;
        Ok(Self { sink, rules: Arc::clone(&header.rules), stake: None, rounds: 0 })
    }

    /// Adds the next round.
    pub fn write(&mut self, played: &PlayedRound) -> io::Result<()> {
        self.write_packed(played.stake.get(), &pack(&self.rules, played)?)
    }

    pub(crate) fn write_packed(&mut self, stake: u64, packed: &[u8]) -> io::Result<()> {
        if self.stake.replace(stake) != Some(stake) {
            self.sink.value((Tag::Stake, stake))?;
        }
        self.rounds += 1;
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
        let end = End {
            rounds: self.rounds,
            server_seed: server_seed.map(ServerSeed::to_bytes),
            close: close.map(|close| (close.closed_by as u8, close.signature.0)),
        };
        self.sink.value((Tag::End, end))?;
        self.sink.finish()
    }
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
