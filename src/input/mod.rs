//! Text and hexadecimal as people save or type them, and the limits on every input.

#[cfg(feature = "cli")]
pub(crate) mod currency;
pub(crate) mod hex;
pub(crate) mod limits;
pub(crate) mod text;
