//! The log's bytes. This is the only module that knows bincode.
//!
//! bincode accepts over-long numbers and allocates whatever length a file claims. So the types here
//! are flat, each value is encoded again and compared, and byte strings grow only as they arrive.

use std::io::{self, BufReader, Read, Write};

use bincode::config::standard;
use bincode::error::DecodeError;
use bincode::{Decode, Encode};
use sha2::{Digest, Sha256};

use super::LogError;

/// The line end and the high bit expose a transfer in text mode.
pub(super) const MAGIC: [u8; 7] = *b"\x89GFR\r\n\x1a";
pub(super) const ORDINARY_VERSION: u8 = 1;
/// Blind sessions have a version of their own, so that a reader that does not know them says so.
pub(super) const BLIND_VERSION: u8 = 2;

#[derive(Encode, Decode)]
pub(super) enum Origin {
    Trial { first_nonce: u64 },
    Session { carried: Option<CarriedBytes>, seal: Option<SealBytes> },
}

#[derive(Encode, Decode)]
pub(super) struct CarriedBytes {
    pub commitment: [u8; 32],
    pub drills: u32,
    pub stake_sum: u64,
}

#[derive(Encode, Decode)]
pub(super) struct SealBytes {
    pub public_key: [u8; 32],
    pub practice: bool,
    pub serial: u64,
    pub signature: [u8; 64],
}

/// Says what follows: an `End`, a `u64`, the bytes of a packed round, or a `Run`.
#[derive(Encode, Decode, Clone, Copy)]
pub(super) enum Tag {
    End,
    Stake,
    Round,
    Run,
}

/// The next rounds of a blind session, with the link of the last of them.
#[derive(Encode, Decode)]
pub(super) struct Run {
    pub rounds: u64,
    pub link: [u8; 32],
}

#[derive(Encode, Decode)]
pub(super) struct End {
    pub rounds: u64,
    pub server_seed: Option<[u8; 32]>,
    /// The closer's index and the signature.
    pub close: Option<(u8, [u8; 64])>,
}

const CHECKSUM_BYTES: usize = 32;
const PIECE_BYTES: usize = 1 << 16;

/// Longer than any value above.
const LONGEST_VALUE_BYTES: usize = 256;

pub(super) struct Sink<W> {
    output: W,
    checksum: Sha256,
}

impl<W: Write> Sink<W> {
    pub fn new(output: W) -> Self {
        Self { output, checksum: Sha256::new() }
    }

    pub fn value(&mut self, value: impl Encode) -> io::Result<()> {
        let mut buffer = [0; LONGEST_VALUE_BYTES];
        let length = bincode::encode_into_slice(value, &mut buffer, standard())
            .map_err(|error| io::Error::other(error.to_string()))?;
        self.raw(&buffer[..length])
    }

    pub fn byte_string(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.value(bytes.len() as u64)?;
        self.raw(bytes)
    }

    fn raw(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.checksum.update(bytes);
        self.output.write_all(bytes)
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.output.write_all(&self.checksum.finalize())?;
        self.output.flush()?;
        Ok(self.output)
    }
}

pub(super) struct Source<R> {
    input: BufReader<R>,
    checksum: Sha256,
    /// The bytes of the value being decoded.
    taken: Vec<u8>,
}

impl<R: Read> Read for Source<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.input.read(buffer)?;
        self.taken.extend_from_slice(&buffer[..read]);
        Ok(read)
    }
}

impl<R: Read> Source<R> {
    pub fn new(input: R) -> Self {
        Self { input: BufReader::new(input), checksum: Sha256::new(), taken: Vec::new() }
    }

    pub fn value<T: Encode + Decode<()>>(&mut self) -> Result<T, LogError> {
        self.taken.clear();
        let value: T =
            bincode::decode_from_std_read(self, standard()).map_err(|error| match error {
                DecodeError::Io { inner, .. } => inner.into(),
                _ => LogError::damaged("a field has a value that the format lacks"),
            })?;
        let mut again = [0; LONGEST_VALUE_BYTES];
        let length = bincode::encode_into_slice(&value, &mut again, standard()).unwrap_or(0);
        if again[..length] != self.taken {
            return Err(LogError::damaged("a number is not in its shortest form"));
        }
        self.checksum.update(&self.taken);
        Ok(value)
    }

    pub fn byte_string(&mut self, most: usize, what: &str) -> Result<Vec<u8>, LogError> {
        let length: u64 = self.value()?;
        if length > most as u64 {
            return Err(LogError::damaged(format!("it claims {length} bytes for {what}")));
        }
        // It grows piece by piece, so that a short log cannot claim much memory.
        let (mut bytes, length) = (Vec::new(), length as usize);
        while bytes.len() < length {
            let start = bytes.len();
            bytes.resize(length.min(start + PIECE_BYTES), 0);
            self.input.read_exact(&mut bytes[start..])?;
        }
        self.checksum.update(&bytes);
        Ok(bytes)
    }

    /// Passes over the rest of a log whose layout is unknown. Every version ends in the same checksum, so
    /// this still tells a later version's log from a damaged one.
    pub fn skip_to_checksum(&mut self) -> Result<(), LogError> {
        let mut tail = Vec::new();
        while (&mut self.input).take(PIECE_BYTES as u64).read_to_end(&mut tail)? > 0 {
            let before_checksum = tail.len().saturating_sub(CHECKSUM_BYTES);
            self.checksum.update(tail.drain(..before_checksum));
        }
        self.compare_checksum(&tail)
    }

    fn compare_checksum(&self, stored: &[u8]) -> Result<(), LogError> {
        if self.checksum.clone().finalize()[..] == *stored {
            Ok(())
        } else {
            Err(LogError::damaged("its checksum does not match"))
        }
    }

    /// Checks the checksum, and that nothing follows it.
    pub fn finish(&mut self) -> Result<(), LogError> {
        let mut stored = [0; CHECKSUM_BYTES];
        self.input.read_exact(&mut stored)?;
        self.compare_checksum(&stored)?;
        match self.input.read(&mut stored)? {
            0 => Ok(()),
            _ => Err(LogError::damaged("bytes follow its checksum")),
        }
    }
}
