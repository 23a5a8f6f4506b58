//! The real server, over real sockets on this machine.

mod access;
mod api;
pub mod back_office;
mod blind;
pub mod client;
#[cfg(target_os = "linux")]
mod faults;
#[cfg(target_os = "linux")]
mod ledger_files;
mod limits;
mod moves;
mod offers;
mod postgres;
pub mod public_log;
mod races;
mod wallet;
