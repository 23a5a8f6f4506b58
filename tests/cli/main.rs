//! Tests of the real binary.

mod audit;
mod backup;
mod blind;
mod cluster;
mod docs;
mod estimates;
mod exact;
mod features;
mod hostile;
mod import;
mod operator;
mod outputs;
mod postgres;
mod released;
mod resolve;
mod rewrite;
mod rules;
mod service;
mod sessions;
mod shards;
mod simulate;
mod support;
mod swap;
mod threats;
mod verify;
mod workbench;
