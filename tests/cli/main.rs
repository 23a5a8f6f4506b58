//! Tests of the real binary.

mod docs;
mod resolve;
mod rules;
mod sessions;
mod simulate;
mod support;
mod verify;
