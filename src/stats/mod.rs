//! Estimates from tallies. Floats start here: everything that this module reads is an integer.

pub(crate) mod estimate;
pub(crate) mod journey;
pub(crate) mod level;
pub(crate) mod study;
