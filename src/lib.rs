#![doc = include_str!("../docs/library.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]
#![cfg_attr(
    not(feature = "cli"),
    allow(dead_code, unused_imports, reason = "the command uses them")
)]

// Each part uses only those above it.

mod input;

mod game;

mod proof;

mod authoring;

#[cfg(feature = "simulate")]
mod math;

#[cfg(feature = "cli")]
mod audit;

#[cfg(feature = "cli")]
mod web;

#[cfg(feature = "cli")]
mod service;

#[cfg(feature = "cli")]
mod report;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

#[cfg(test)]
mod testing;

#[cfg(all(feature = "cli", any(test, fuzzing)))]
#[doc(hidden)]
pub mod fuzz;

pub use authoring::MatrixError;
pub use game::board::{Cell, Cells, Gem, Matrix, Shape};
pub use game::fair::{
    ClientSeed, ClientSeedError, Commitment, Draws, Link, LinkChain, Nonce, NonceError, ServerSeed,
};
pub use game::round::{
    Change, Ending, Frame, Group, MultiplierGem, PlaybackError, Policy, Position, Resolver, Round,
    ScatterWin, Spin, Step, Swap,
};
pub use game::rules::{
    Fault, GemKind, Level, Matching, NoSuchLevel, Pay, Role, Rules, RulesError, RulesHash,
    UnknownLevel,
};
pub use game::session::{
    Bet, BonusWin, Carried, OpenRound, PlayedRound, Progress, Refusal, Session, Snapshot,
    SnapshotError, Stake, StakeError,
};
pub use input::hex::HexError;
#[cfg(feature = "simulate")]
pub use math::{
    declared::{DeclaredRtp, RtpMethod},
    journey::Journey,
    level::{FeatureFigures, LevelFigures},
    library::{ExactOdds, Simulation, SimulationError, SimulationOptions},
};
pub use proof::log::{Header, LogError, LogReader, LogWriter, Trailer};
pub use proof::public_log::{CheckpointError, Coverage, KeptCheckpoint};
pub use proof::receipt::MovesReceipt;
pub use proof::receipt::{
    Close, Closer, Digest, PublicKey, Receipt, ReceiptsError, Records, Seal, Signature, Statement,
    read_records,
};
pub use proof::verify::{
    AnchorCheck, AnchorChecks, Anchors, Place, Report, Summary, Verdict, verify,
};
