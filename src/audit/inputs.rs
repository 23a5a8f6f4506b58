//! What an audit is given.

use std::io;
use std::path::PathBuf;

use super::findings::Findings;
use crate::game::rules::RulesHash;
use crate::proof::public_log::Checkpoint;
use crate::proof::receipt::{PublicKey, Records};

/// What the operator handed over.
#[derive(Default)]
pub(crate) struct Folder {
    pub logs: Vec<PathBuf>,
    pub leaves_files: Vec<PathBuf>,
    /// A note for every other file, which could hide logs.
    pub not_read: Findings,
}

/// What the auditor knows from elsewhere.
pub(crate) struct Expectations {
    pub public_keys: Vec<PublicKey>,
    /// Whether the practice sessions are audited, and not the real ones.
    pub practice: bool,
    pub checkpoints: Vec<(PathBuf, Checkpoint)>,
    /// Sessions before this serial belong to an earlier audit, and need not be in the folder.
    pub from_serial: u64,
    /// If there are any, no other game may be played.
    pub approved_rules: Vec<RulesHash>,
    pub records: Records,
    pub is_past_deadline: bool,
}

/// A file that could not be read, and why.
pub(crate) type Unreadable = (PathBuf, io::Error);
