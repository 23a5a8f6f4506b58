//! The public log: one append-only Merkle tree of the seals and closes of each series of sessions.
//!
//! An operator holds the signing key, and so can sign any past that it likes. Once someone else keeps
//! a checkpoint of this tree, a second past can no longer agree with it.

mod checkpoint;
mod inclusion;
mod leaf;
pub(crate) mod tree;

pub use checkpoint::CheckpointError;
pub(crate) use checkpoint::{Checkpoint, TreeHead};
pub use inclusion::{Coverage, KeptCheckpoint};
pub(crate) use inclusion::{Inclusion, SessionProof};
pub(crate) use leaf::{LEAVES_FILE, Leaf, Series};
