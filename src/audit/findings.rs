//! What an audit can find, apart from its statistics.

use std::path::Path;

use serde::Serialize;

/// The faults come first, and the notes from `Unrevealed` on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Failed,
    TwoHistories,
    BadCheckpoint,
    BadPublicLog,
    Rewritten,
    MissingSession,
    RepeatedServerSeed,
    SharedLink,
    MissingSerials,
    RepeatedSerial,
    BadCarriedState,
    UnapprovedRules,
    Overdue,
    Unrevealed,
    NotRead,
    Unsigned,
    NoRounds,
    SameName,
    RepeatedClientSeed,
    EarlierSessionAbsent,
    ForeignReceipts,
    LeftOut,
    ReturnUntested,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Finding {
    pub kind: Kind,
    /// The file, or else the game or session, that the finding is about.
    pub file: String,
    pub detail: String,
}

#[derive(Default)]
pub(crate) struct Findings(pub Vec<Finding>);

impl Kind {
    /// The others are notes, which an honest operator's logs may have too.
    pub fn is_fault(self) -> bool {
        self < Self::Unrevealed
    }
}

impl Findings {
    pub fn add(&mut self, kind: Kind, file: impl AsRef<Path>, detail: impl Into<String>) {
        let file = file.as_ref().display().to_string();
        self.0.push(Finding { kind, file, detail: detail.into() });
    }
}
