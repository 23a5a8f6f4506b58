//! Tests of the real binary.

mod resolve;
mod rules;
mod sessions;
mod simulate;
mod support;
mod verify;
