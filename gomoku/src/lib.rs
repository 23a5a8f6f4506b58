//! The parts of the `gemfall-gomoku` command. They serve its tests and benchmarks, and may change in any release.

#![forbid(unsafe_code)]

pub mod board;
pub mod computer;
pub mod game;
pub mod gomocup;
pub mod server;
pub mod verify;
