//! Holds a log to the operator's signatures, and to the receipts that a player kept.

use rayon::prelude::*;

use super::{Anchors, Failure, Place};
use crate::game::session::PlayedRound;
use crate::proof::log::{Header, Trailer};
use crate::proof::receipt::{Chain, PublicKey, Statement};

pub(super) struct Evidence<'a> {
    /// Absent in an unsigned log.
    signed: Option<(PublicKey, Chain)>,
    /// The statements of this session's receipts that are not compared yet, highest nonce first.
    kept: Vec<&'a Statement>,
    rounds_receipted: u64,
}

impl<'a> Evidence<'a> {
    pub fn new(header: &Header, anchors: &'a Anchors) -> Result<Self, Failure> {
        let Some(seal) = &header.seal else {
            if !anchors.public_keys.is_empty() || !anchors.receipts.is_empty() {
                return Err(Failure::new(
                    "the log is not signed, so it answers to no key or receipt; ask for the signed log",
                ));
            }
            return Ok(Self { signed: None, kept: Vec::new(), rounds_receipted: 0 });
        };
        let key = seal.public_key;
        if !anchors.public_keys.is_empty() && !anchors.public_keys.contains(&key) {
            return Err(Failure::new(format!(
                "the log is signed by key {key}, not by the one you gave; if the operator changed keys, give the one it had then"
            )));
        }
        if !seal.is_on(header.rules.hash(), header.commitment) {
            return Err(Failure::new("the signature on the commitment is not valid"));
        }

        let ours =
            anchors.receipts.iter().filter(|kept| kept.statement.commitment == header.commitment);
        let mut ours: Vec<_> = ours.collect();
        if ours.is_empty() && !anchors.receipts.is_empty() {
            return Err(Failure::new(
                "none of your receipts is for this log's commitment: it is another session's log",
            ));
        }
        ours.sort_by_key(|receipt| receipt.statement.nonce);
        if let Some(unsigned) = ours.par_iter().find_first(|receipt| !receipt.is_signed_by(key)) {
            return Err(Place::round(unsigned.statement.nonce)
                .fails("your receipt is not signed by the log's key: it was edited, or the log was signed afresh"));
        }
        let chain = Chain::open(header.commitment, header.carried, header.client_seed.as_ref());
        let kept = ours.into_iter().rev().map(|receipt| &receipt.statement).collect();
        Ok(Self { signed: Some((key, chain)), kept, rounds_receipted: 0 })
    }

    pub fn add(&mut self, played: &PlayedRound, packed: &[u8]) -> Result<(), Failure> {
        let Some((_, chain)) = &mut self.signed else { return Ok(()) };
        let logged = chain.add(played, packed);
        while let Some(kept) = self.kept.pop_if(|kept| kept.nonce == logged.nonce) {
            if *kept != logged {
                return Err(Place::round(logged.nonce).fails(contradiction(kept, &logged)));
            }
            self.rounds_receipted = logged.nonce.get() + 1;
        }
        Ok(())
    }

    /// Gives how many rounds the receipts prove. A log of an open session may end before them.
    pub fn finish(self, trailer: &Trailer, seed_is_known: bool) -> Result<u64, Failure> {
        if let Some(dropped) = self.kept.last().filter(|_| seed_is_known) {
            return Err(Place::round(dropped.nonce).fails(match trailer.close {
                Some(_) => "the operator signed your receipt for this round, and the log leaves it out",
                None => "you hold a receipt for this round, and this log was saved before it; fetch the final log",
            }));
        }
        match (self.signed, &trailer.close) {
            (Some((key, chain)), Some(close))
                if !chain.is_closed_by(key, trailer.rounds, close) =>
            {
                Err(Failure::new(
                    "the closing signature does not fit: stakes, rounds or carried progress were changed after the operator signed",
                ))
            }
            _ => Ok(self.rounds_receipted),
        }
    }
}

fn contradiction(kept: &Statement, logged: &Statement) -> String {
    let numbers = [
        ("stake", kept.stake, logged.stake),
        ("level", kept.level.into(), logged.level.into()),
        ("win", kept.win, logged.win),
        ("bonus win", kept.bonus_win, logged.bonus_win),
    ];
    match numbers.into_iter().find(|(_, kept, logged)| kept != logged) {
        Some((name, kept, logged)) => {
            format!("the operator signed {name} {kept} in your receipt, and the log has {logged}")
        }
        None if kept.result != logged.result => "the operator signed other gems in your receipt than the log has".into(),
        None if kept.nonce.get() == 0 => {
            "the operator signed another client seed or carried progress in your receipt than the log has".into()
        }
        None => "the operator signed your receipt on other earlier rounds than the log has: there are two histories".into(),
    }
}
