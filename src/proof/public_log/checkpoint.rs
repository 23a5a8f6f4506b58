//! Signed tree heads, in the C2SP formats `tlog-checkpoint` and `signed-note`.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use super::Series;
use crate::proof::receipt::{Digest, OperatorKey, PublicKey, Signature};

/// The most signatures that every reader of signed notes must accept.
const MOST_SIGNERS: usize = 16;
/// The byte by which a signed note's key says that it is for Ed25519.
const ED25519: u8 = 1;

/// What a checkpoint says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct TreeHead {
    pub series: Series,
    /// The ledger's first signing key. It names the log, whatever key signs later.
    pub first_key: PublicKey,
    pub size: u64,
    pub root: Digest,
}

/// A tree head with signatures that are not checked yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Checkpoint {
    pub head: TreeHead,
    /// The key id and the signature of each line that could be the operator's.
    signatures: Vec<([u8; 4], Signature)>,
}

/// Why a file is neither a checkpoint nor a session's proof.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("it is not a checkpoint: {0}; keep what `gemfall checkpoint` or the API gave, unedited")]
pub struct CheckpointError(pub(super) String);

impl TreeHead {
    pub fn origin(&self) -> String {
        format!("gemfall/{}/{}", self.series, self.first_key)
    }

    fn text(&self) -> String {
        format!("{}\n{}\n{}\n", self.origin(), self.size, BASE64.encode(self.root.0))
    }

    fn key_id(&self, key: PublicKey) -> [u8; 4] {
        let hash = Digest::of([self.origin().as_bytes(), b"\n", &[ED25519], &key.0].concat());
        std::array::from_fn(|index| hash.0[index])
    }

    /// The key as witnesses and other readers of signed notes want it.
    pub fn verifier_key(&self, key: PublicKey) -> String {
        let encoded = BASE64.encode([&[ED25519][..], &key.0].concat());
        format!("{}+{}+{encoded}", self.origin(), hex::encode(self.key_id(key)))
    }

    /// The signed note. Older keys sign too, since a player may know only the key of one session.
    pub fn signed<'a>(&self, newest_first: impl IntoIterator<Item = &'a OperatorKey>) -> String {
        let (origin, text) = (self.origin(), self.text());
        let mut note = format!("{text}\n");
        for key in newest_first.into_iter().take(MOST_SIGNERS) {
            let signature = [&self.key_id(key.public_key())[..], &key.sign(&text).0].concat();
            let _ = writeln!(note, "\u{2014} {origin} {}", BASE64.encode(signature));
        }
        note
    }

    fn parse(text: &str) -> Option<Self> {
        let [origin, size, root] = text.lines().collect::<Vec<_>>()[..] else { return None };
        let (series, first_key) = origin.strip_prefix("gemfall/")?.split_once('/')?;
        let head = Self {
            series: series.parse().ok()?,
            first_key: first_key.parse().ok()?,
            size: size.parse().ok()?,
            root: Digest(BASE64.decode(root).ok()?.try_into().ok()?),
        };
        (head.text().trim_end() == text).then_some(head)
    }
}

impl Checkpoint {
    /// Reads a signed note. Signatures of other kinds, such as those of witnesses, are passed over.
    pub fn parse(note: &str) -> Result<Self, CheckpointError> {
        let fault = |cause: &str| CheckpointError(cause.into());
        let (text, lines) =
            note.trim().split_once("\n\n").ok_or_else(|| fault("it has no signature"))?;
        let head = TreeHead::parse(text)
            .ok_or_else(|| fault("it does not start with a log's name, size and root"))?;
        let mut signatures = Vec::new();
        for line in lines.lines() {
            let signed = line.strip_prefix("\u{2014} ").and_then(|line| line.split_once(' '));
            let bytes = signed.and_then(|(_, encoded)| BASE64.decode(encoded).ok());
            let bytes = bytes.ok_or_else(|| fault("a line after the empty one is no signature"))?;
            signatures.extend(bytes.split_first_chunk().and_then(|(&key_id, signature)| {
                Some((key_id, Signature(signature.try_into().ok()?)))
            }));
        }
        Ok(Self { head, signatures })
    }

    pub fn is_signed_by(&self, key: PublicKey) -> bool {
        let (key_id, text) = (self.head.key_id(key), self.head.text());
        self.signatures.iter().any(|(id, signature)| *id == key_id && key.signed(&text, signature))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_edit_of_a_note_keeps_its_signature() {
        let [key, other] = [1, 2].map(|byte| OperatorKey::from_secret(&[byte; 32]));
        let (series, first_key) = (Series::Real, key.public_key());
        let head = TreeHead { series, first_key, size: 12, root: Digest::of("root") };
        let note = head.signed([&key]);
        let witnessed = format!("{note}\u{2014} witness {}\n", BASE64.encode([7; 76]));
        let read = Checkpoint::parse(&witnessed).unwrap();
        assert!(read.head == head && read.is_signed_by(first_key));
        assert!(!read.is_signed_by(other.public_key()));
        for index in 0..head.text().len() {
            let mut edited = note.clone().into_bytes();
            edited[index] ^= 1;
            let read = Checkpoint::parse(str::from_utf8(&edited).unwrap());
            assert!(!read.is_ok_and(|read| read.is_signed_by(first_key)), "byte {index}");
        }
    }
}
