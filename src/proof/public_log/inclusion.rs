//! The proof that one session is in the public log, as a player keeps and checks it.

use std::fmt;

use encoding_rs::WINDOWS_1252;
use serde::{Deserialize, Serialize};

use super::tree::root_by_inclusion;
use super::{Checkpoint, CheckpointError, Leaf, Series};
use crate::input::text::decode_in;
use crate::input::text::excerpt;
use crate::proof::receipt::{Digest, Seal};

/// A checkpoint, and the proofs that its tree holds a session's seal and close.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub(crate) struct SessionProof {
    /// The signed note.
    pub checkpoint: String,
    pub seal: Inclusion,
    /// Null if the session was still open at that checkpoint.
    pub close: Option<Inclusion>,
}

/// A leaf with its inclusion proof (RFC 6962, 2.1.1).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub(crate) struct Inclusion {
    pub index: u64,
    pub leaf: String,
    pub hashes: Vec<Digest>,
}

/// A checkpoint of the operator's public log, alone or with the proof for one session.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KeptCheckpoint {
    pub(crate) checkpoint: Checkpoint,
    seal: Option<Inclusion>,
    close: Option<Inclusion>,
}

/// How much of a session a checkpoint fixes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Coverage {
    /// The operator signed the checkpoint, but no proof ties this session to it.
    SignatureOnly,
    /// The session's serial, rules and commitment are in the public log.
    Seal,
    /// Its close is there too, and through that every round.
    SealAndClose,
}

impl KeptCheckpoint {
    /// Reads what `gemfall checkpoint` writes, with or without `--session`.
    pub fn parse(file: impl AsRef<[u8]>) -> Result<Self, CheckpointError> {
        // Only the dash before a signature is not ASCII, so any code page will do.
        let text = decode_in(WINDOWS_1252, file.as_ref());
        let text = text.map_err(|error| CheckpointError(error.cause))?;
        if !text.trim_start().starts_with('{') {
            return Ok(Self {
                checkpoint: Checkpoint::parse(&restored(&text))?,
                seal: None,
                close: None,
            });
        }
        #[derive(Deserialize)]
        struct Json {
            checkpoint: String,
            seal: Option<Inclusion>,
            close: Option<Inclusion>,
        }
        let Json { checkpoint, seal, close } = serde_json::from_str(&text)
            .map_err(|error| CheckpointError(excerpt(&error.to_string())))?;
        Ok(Self { checkpoint: Checkpoint::parse(&restored(&checkpoint))?, seal, close })
    }

    /// Holds the statements that a log's seal and close sign to this checkpoint. The error says how
    /// they disagree.
    pub(crate) fn covers(
        &self,
        seal: &Seal,
        seal_statement: &str,
        close_statement: Option<&str>,
    ) -> Result<Coverage, String> {
        let (head, series) = (self.checkpoint.head, Series::of(seal.practice));
        if head.series != series {
            return Err(format!(
                "your checkpoint is of the {} sessions, and this is a {series} session",
                head.series
            ));
        }
        if !self.checkpoint.is_signed_by(seal.public_key) {
            return Err("your checkpoint is not signed by the log's key: it was edited, \
                        is older than that key, or is another operator's"
                .into());
        }
        for Inclusion { index, leaf, hashes } in self.seal.iter().chain(&self.close) {
            if root_by_inclusion(leaf, *index, head.size, hashes) != Some(head.root) {
                return Err(format!(
                    "the proof for leaf {index} does not lead to your checkpoint's root"
                ));
            }
        }
        let Some(sealed) = &self.seal else { return Ok(Coverage::SignatureOnly) };
        let session = |leaf: &str| Leaf::parse(leaf).map(Leaf::commitment);
        if self.close.iter().chain([sealed]).any(|at| session(&at.leaf) != session(seal_statement))
        {
            return Err("your checkpoint came with the proof for another session".into());
        }
        let rewritten = |public: &str, own: &str| {
            format!(
                "the public log holds `{}`, and this log says `{own}`: the operator has signed two histories",
                public.replace(char::is_control, "?")
            )
        };
        if sealed.leaf != seal_statement {
            return Err(rewritten(&sealed.leaf, seal_statement));
        }
        match self.close.as_ref().zip(close_statement) {
            Some((closed, own)) if closed.leaf != own => Err(rewritten(&closed.leaf, own)),
            Some(_) => Ok(Coverage::SealAndClose),
            None => Ok(Coverage::Seal),
        }
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::SignatureOnly => {
                "signed by the log's key, but it holds no proof for this session; \
                 ask for the file that `gemfall checkpoint --session` writes"
            }
            Self::Seal => "the public log holds this session's seal; its close is not covered yet",
            Self::SealAndClose => "the public log holds this session's seal and its close",
        })
    }
}

/// A signed note without the spaces that pasting adds, and with the dashes that PowerShell's `>`
/// garbles. Neither is signed.
fn restored(note: &str) -> String {
    let is_garbled = |c: char| !c.is_ascii() || c == '?';
    let lines = note.lines().map(str::trim).map(|line| {
        let rest = line.trim_start_matches(is_garbled);
        if rest == line { line.into() } else { format!("\u{2014} {}", rest.trim_start()) }
    });
    lines.collect::<Vec<String>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::public_log::checkpoint::TreeHead;
    use crate::proof::receipt::OperatorKey;

    #[test]
    fn a_checkpoint_survives_pasting_and_code_pages() {
        let key = OperatorKey::from_secret(&[1; 32]);
        let (series, first_key) = (Series::Real, key.public_key());
        let note =
            TreeHead { series, first_key, size: 12, root: Digest::of("root") }.signed([&key]);
        for bytes in [
            note.replace('\n', "  \r\n").into_bytes(),
            note.replace('\u{2014}', "ΓÇö").into_bytes(),
            note.replace("\u{2014} ", "鈥?").into_bytes(),
            WINDOWS_1252.encode(&note).0.into_owned(),
        ] {
            assert!(KeptCheckpoint::parse(bytes).unwrap().checkpoint.is_signed_by(first_key));
        }
    }
}
