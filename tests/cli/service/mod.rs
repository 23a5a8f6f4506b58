//! The real server, over real sockets on this machine.

mod access;
mod api;
mod client;
#[cfg(target_os = "linux")]
mod faults;
mod limits;
mod moves;
mod postgres;
mod public_log;
mod races;
