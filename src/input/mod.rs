//! Text, sheets and hexadecimal as people save or type them, and the limits on every input.

#[cfg(feature = "cli")]
pub(crate) mod currency;
pub(crate) mod decimal;
pub(crate) mod hex;
pub(crate) mod limits;
pub(crate) mod reading;
pub(crate) mod sheet;
pub(crate) mod sizes;
pub(crate) mod text;
pub(crate) mod workbook;
