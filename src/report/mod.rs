//! What people read: terminal text and report files. Nothing here decides an outcome.

pub(crate) mod audit;
pub(crate) mod bankroll;
pub(crate) mod books;
mod chart;
pub(crate) mod exact;
pub(crate) mod format;
pub(crate) mod game;
pub(crate) mod html;
pub(crate) mod lab;
mod mechanics;
pub(crate) mod odds;
pub(crate) mod par;
pub(crate) mod plots;
pub(crate) mod round;
pub(crate) mod simulation;
pub(crate) mod sweep;
pub(crate) mod table;
pub(crate) mod tune;
pub(crate) mod verdict;
