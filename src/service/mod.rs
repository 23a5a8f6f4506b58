//! The operator's side: the ledger that stores sessions, and the HTTP server that plays them.

pub(crate) mod alarm;
pub(crate) mod ledger;
pub(crate) mod private_file;
pub(crate) mod returns;
pub(crate) mod server;
