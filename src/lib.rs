//! A deterministic, provably fair gem cascade.

mod audit;
mod board;
#[doc(hidden)]
pub mod cli;
mod digest;
mod fair;
mod kernel;
mod ledger;
pub mod limits;
mod lint;
mod log;
mod receipt;
mod report;
mod round;
mod rules;
mod server;
mod session;
mod sheet;
mod simulate;
mod stats;
mod study;
mod tally;
#[cfg(test)]
mod testing;
mod text;
mod verify;
mod web;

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
