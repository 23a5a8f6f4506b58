//! What people read: terminal text and report files. Nothing here decides an outcome.

pub(crate) mod format;
pub(crate) mod game;
pub(crate) mod round;
pub(crate) mod simulation;
pub(crate) mod table;
pub(crate) mod verdict;
