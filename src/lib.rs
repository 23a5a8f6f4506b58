#![doc = include_str!("../docs/library.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]
#![cfg_attr(
    not(feature = "cli"),
    allow(dead_code, unused_imports, reason = "the command uses them")
)]

mod board;
mod digest;
mod fair;
mod limits;
mod log;
mod receipt;
mod round;
mod rules;
mod session;
#[cfg(test)]
mod testing;
mod text;
mod verify;

#[cfg(feature = "cli")]
mod audit;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
mod kernel;
#[cfg(feature = "cli")]
mod ledger;
#[cfg(feature = "cli")]
mod lint;
#[cfg(feature = "cli")]
mod report;
#[cfg(feature = "cli")]
mod server;
#[cfg(feature = "cli")]
mod sheet;
#[cfg(feature = "cli")]
mod simulate;
#[cfg(feature = "cli")]
mod stats;
#[cfg(feature = "cli")]
mod study;
#[cfg(feature = "cli")]
mod tally;
#[cfg(feature = "cli")]
mod web;

#[cfg(all(feature = "cli", any(test, fuzzing)))]
#[doc(hidden)]
pub mod fuzz;

pub use board::{Cell, Cells, Gem, Matrix, MatrixError, Shape};
pub use digest::HexError;
pub use fair::{ClientSeed, ClientSeedError, Commitment, Nonce, NonceError, ServerSeed};
pub use log::{Header, LogError, LogReader, LogWriter, Trailer};
pub use receipt::{
    Close, Closer, Digest, PublicKey, Receipt, ReceiptsError, Seal, Signature, Statement,
    read_receipts,
};
pub use round::{Ending, Group, Policy, Position, Resolver, Round, Step, Swap};
pub use rules::{
    Fault, GemKind, Level, Matching, NoSuchLevel, Pay, Role, Rules, RulesError, RulesHash,
};
pub use session::{
    Bet, BonusWin, Carried, OpenRound, PlayedRound, Progress, Refusal, Session, Stake, StakeError,
};
pub use verify::{AnchorCheck, AnchorChecks, Anchors, Place, Report, Summary, Verdict, verify};
