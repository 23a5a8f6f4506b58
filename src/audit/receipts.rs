//! Shares out the receipts that players sent among the logs of their sessions.

use std::collections::BTreeMap;

use super::findings::{Findings, Kind};
use crate::game::fair::Commitment;
use crate::input::text::counted;
use crate::proof::log::Header;
use crate::proof::receipt::{PublicKey, Receipt};
use crate::proof::verify::Anchors;

/// Anyone can make up a receipt, so only those that the operator signed count against it.
pub(super) struct PlayersReceipts {
    by_session: BTreeMap<Commitment, Vec<Receipt>>,
}

impl PlayersReceipts {
    pub fn new(receipts: &[Receipt]) -> Self {
        let mut by_session = BTreeMap::<_, Vec<_>>::new();
        for receipt in receipts {
            by_session.entry(receipt.statement.commitment).or_default().push(receipt.clone());
        }
        Self { by_session }
    }

    /// What to hold the log with this header to.
    pub fn anchors(&self, header: &Header, public_keys: &[PublicKey]) -> Anchors {
        let sealer = header.seal.as_ref().map(|seal| seal.public_key);
        let keys: Vec<_> = sealer.iter().chain(public_keys).copied().collect();
        let kept = self.by_session.get(&header.commitment).into_iter().flatten();
        let receipts = kept.filter(|kept| is_signed(kept, &keys)).cloned().collect();
        Anchors { public_keys: public_keys.into(), receipts, ..Anchors::default() }
    }

    /// Reports the sessions that have receipts and no log, and the receipts that prove nothing.
    pub fn review(
        &self,
        has_log: impl Fn(Commitment) -> bool,
        operator_keys: &[PublicKey],
        findings: &mut Findings,
    ) {
        for (&commitment, kept) in &self.by_session {
            let foreign = kept.iter().filter(|kept| !is_signed(kept, operator_keys)).count();
            if foreign < kept.len() && !has_log(commitment) {
                let detail =
                    "a player holds the operator's signature for it, and it has no log here";
                findings.add(Kind::MissingSession, commitment.to_string(), detail);
            }
            if foreign > 0 {
                let receipts = counted(foreign as u64, "receipt");
                let detail = format!("no key of the operator's signed {receipts} for it");
                findings.add(Kind::ForeignReceipts, commitment.to_string(), detail);
            }
        }
    }
}

fn is_signed(receipt: &Receipt, keys: &[PublicKey]) -> bool {
    keys.iter().any(|&key| receipt.is_signed_by(key))
}
