//! Holds a log to the operator's signatures, and to the signed records that a player kept.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::{Anchors, Failure, Place, Summary};
use crate::game::fair::Nonce;
use crate::game::session::PlayedRound;
use crate::proof::log::{Header, Trailer};
use crate::proof::receipt::{
    Chain, KeptSeal, MovesReceipt, Receipt, Seal, SealTerms, ShownRound, Statement,
};

pub(super) struct Evidence<'a> {
    anchors: &'a Anchors,
    /// Absent in an unsigned log.
    signed: Option<Signed<'a>>,
}

struct Signed<'a> {
    seal: &'a Seal,
    terms: SealTerms,
    chain: Chain,
    kept_seals: Vec<&'a KeptSeal>,
    /// This session's records that are not compared yet, highest nonce first.
    kept_rounds: Vec<KeptRound<'a>>,
    rounds_receipted: u64,
}

#[derive(Clone, Copy)]
enum KeptRound<'a> {
    Receipt(&'a Receipt),
    Moves(&'a MovesReceipt),
    Shown(&'a ShownRound),
}

impl<'a> Evidence<'a> {
    pub fn new(header: &'a Header, anchors: &'a Anchors) -> Result<Self, Failure> {
        let has_records =
            !anchors.receipts.is_empty() || anchors.records.commitments().next().is_some();
        let Some(seal) = &header.seal else {
            if has_records || !anchors.public_keys.is_empty() || !anchors.checkpoints.is_empty() {
                return Err(Failure::new(
                    "the log is not signed, so it answers to no key or receipt; ask for the signed log",
                ));
            }
            return Ok(Self { anchors, signed: None });
        };
        let (key, commitment) = (seal.public_key, header.commitment);
        if !anchors.public_keys.is_empty() && !anchors.public_keys.contains(&key) {
            return Err(Failure::new(format!(
                "the log is signed by key {key}, not by the one you gave; if the operator changed keys, give the one it had then"
            )));
        }
        if !seal.is_on(header.rules.hash(), commitment) {
            return Err(Failure::new("the signature on the commitment is not valid"));
        }

        let records = &anchors.records;
        let receipts =
            anchors.receipts.iter().filter(|kept| kept.statement.commitment == commitment);
        let moves = records.moves.iter().filter(|kept| kept.commitment == commitment);
        let shown = records.shown.iter().filter(|kept| kept.commitment == commitment);
        // Of one nonce, receipts come last in this list, and so are compared first.
        let mut kept_rounds: Vec<_> = (shown.map(KeptRound::Shown))
            .chain(moves.map(KeptRound::Moves))
            .chain(receipts.map(KeptRound::Receipt))
            .collect();
        kept_rounds.sort_by_key(|kept| Reverse(kept.nonce()));
        let kept_seals: Vec<_> =
            records.seals.iter().filter(|kept| kept.commitment == commitment).collect();
        if has_records && kept_rounds.is_empty() && kept_seals.is_empty() {
            return Err(Failure::new(
                "none of your receipts is for this log's commitment: it is another session's log",
            ));
        }

        let terms = seal.terms(header.rules.hash(), commitment);
        kept_seals.iter().try_for_each(|kept| check_kept_seal(kept, seal, terms))?;
        let is_unsigned = |kept: &&KeptRound<'_>| match kept {
            KeptRound::Receipt(receipt) => !receipt.is_signed_by(key),
            KeptRound::Moves(moves) => !moves.is_signed_by(key),
            KeptRound::Shown(_) => false,
        };
        if let Some(unsigned) = kept_rounds.par_iter().rev().find_first(is_unsigned) {
            return Err(Place::round(unsigned.nonce())
                .fails("your receipt is not signed by the log's key: it was edited, or the log was signed afresh"));
        }
        let chain = Chain::open(commitment, header.carried, header.client_seed.as_ref());
        let signed = Signed { seal, terms, chain, kept_seals, kept_rounds, rounds_receipted: 0 };
        Ok(Self { anchors, signed: Some(signed) })
    }

    pub fn add(&mut self, played: &PlayedRound, packed: &[u8]) -> Result<(), Failure> {
        let Some(signed) = &mut self.signed else { return Ok(()) };
        let logged = signed.chain.add(played, packed);
        while let Some(kept) = signed.kept_rounds.pop_if(|kept| kept.nonce() == logged.nonce) {
            if let Some(cause) = kept.disagreement(played, &logged) {
                return Err(Place::round(logged.nonce).fails(cause));
            }
            if let KeptRound::Receipt(_) = kept {
                signed.rounds_receipted = logged.nonce.get() + 1;
            }
        }
        Ok(())
    }

    /// Checks the end of the session, and notes in the summary what the caller's records prove.
    pub fn finish(self, trailer: &Trailer, summary: &mut Summary) -> Result<(), Failure> {
        let Some(Signed { seal, terms, chain, kept_seals, kept_rounds, rounds_receipted }) =
            self.signed
        else {
            return Ok(());
        };
        // The log of an open session may end before the receipts do.
        if let Some(dropped) = kept_rounds.last().filter(|_| summary.server_seed.is_some()) {
            return Err(Place::round(dropped.nonce()).fails(match trailer.close {
                Some(_) => "the operator signed your receipt for this round, and the log leaves it out",
                None => "you hold a receipt for this round, and this log was saved before it; fetch the final log",
            }));
        }
        if let Some(close) = &trailer.close {
            if !chain.is_closed_by(seal.public_key, trailer.rounds, close) {
                return Err(Failure::new(
                    "the closing signature does not fit: stakes, rounds or carried progress were changed after the operator signed",
                ));
            }
            if kept_seals.iter().any(|kept| kept.close.as_ref().is_some_and(|kept| kept != close)) {
                return Err(Failure::new(
                    "the log's closing signature is not the one that you were given at the reveal: the session was closed twice, or your copy was edited",
                ));
            }
        }
        let close = trailer
            .close
            .as_ref()
            .map(|close| chain.close_message(trailer.rounds, close.closed_by));
        for checkpoint in &self.anchors.checkpoints {
            let coverage = checkpoint.covers(seal, &terms.message(), close.as_deref());
            summary.public_log = summary.public_log.max(Some(coverage.map_err(Failure::new)?));
        }
        (summary.receipts, summary.seal_kept) = (rounds_receipted, !kept_seals.is_empty());
        Ok(())
    }
}

fn check_kept_seal(kept: &KeptSeal, seal: &Seal, terms: SealTerms) -> Result<(), Failure> {
    if (kept.serial, kept.signature) == (seal.serial, seal.signature) {
        return Ok(());
    }
    let series = |practice| if practice { "practice session" } else { "session" };
    let is_signed_as = |&practice: &bool| {
        let message = SealTerms { practice, serial: kept.serial, ..terms }.message();
        seal.public_key.signed(&message, &kept.signature)
    };
    Err(Failure::new(match [false, true].into_iter().find(is_signed_as) {
        Some(practice) => format!(
            "the operator sealed yours as {} {}, and the log says {} {}: sessions were renumbered, which can hide others",
            series(practice),
            kept.serial,
            series(seal.practice),
            seal.serial
        ),
        None => {
            "your seal is not signed by the log's key: it was edited, or the log was signed afresh"
                .into()
        }
    }))
}

impl KeptRound<'_> {
    fn nonce(self) -> Nonce {
        match self {
            Self::Receipt(receipt) => receipt.statement.nonce,
            Self::Moves(moves) => moves.nonce,
            Self::Shown(shown) => shown.nonce,
        }
    }

    fn disagreement(self, played: &PlayedRound, logged: &Statement) -> Option<String> {
        match self {
            Self::Receipt(Receipt { statement, .. }) => {
                (statement != logged).then(|| contradiction(statement, logged))
            }
            Self::Moves(moves) => (!moves.is_start_of(played)).then(|| {
                "the operator signed another bet or other moves while the round was open than the log has".into()
            }),
            Self::Shown(shown) => shown.figures.first_difference(played).map(|(name, shown, signed)| {
                format!("you were shown {name} {shown}, and the round that the operator signed has {signed}")
            }),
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
