//! What a game pays. `kernel`, `run` and `tally` count rounds in integers, and `study` keeps the
//! counts of a whole simulation. The other modules work out figures, in floating point.

pub(crate) mod bankroll;
pub(crate) mod books;
pub(crate) mod chances;
pub(crate) mod declared;
pub(crate) mod estimate;
pub(crate) mod exact;
pub(crate) mod feature_alone;
pub(crate) mod house_edge;
pub(crate) mod journey;
pub(crate) mod kernel;
pub(crate) mod lab_report;
pub(crate) mod level;
pub(crate) mod library;
pub(crate) mod lint;
pub(crate) mod paired;
pub(crate) mod prizes;
pub(crate) mod rare;
pub(crate) mod run;
pub(crate) mod study;
pub(crate) mod sweep;
pub(crate) mod tally;
pub(crate) mod tune;
