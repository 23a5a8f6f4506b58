//! What lets a stranger check a session: its log, its signed receipts and the verifier. Nothing
//! here uses the simulator's kernel.

pub(crate) mod log;
pub(crate) mod public_log;
pub(crate) mod receipt;
pub(crate) mod verify;
