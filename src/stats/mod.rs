//! Estimates from tallies. Floats start here: everything that this module reads is an integer.

pub(crate) mod bankroll;
pub(crate) mod chances;
pub(crate) mod estimate;
pub(crate) mod exact;
pub(crate) mod journey;
pub(crate) mod level;
pub(crate) mod rare;
pub(crate) mod sweep;
pub(crate) mod tune;
