//! Shares out the receipts and seals that players sent among the logs of their sessions.

use std::collections::BTreeMap;

use super::findings::{Findings, Kind};
use super::inputs::Expectations;
use crate::game::fair::Commitment;
use crate::input::text::counted;
use crate::proof::log::Header;
use crate::proof::receipt::{PublicKey, Records};
use crate::proof::verify::Anchors;

/// Anyone can make up a record, so only those that the operator signed count against it.
pub(super) struct PlayersRecords<'a> {
    by_session: BTreeMap<Commitment, Records>,
    expected: &'a Expectations,
}

impl<'a> PlayersRecords<'a> {
    pub fn new(expected: &'a Expectations) -> Self {
        Self { by_session: expected.records.by_session(), expected }
    }

    /// What to hold a log to. Without a readable header, that is only the keys.
    pub fn anchors(&self, header: Option<&Header>) -> Anchors {
        let public_keys = self.expected.public_keys.clone();
        let signed = header.and_then(|header| {
            let sealer = header.seal.as_ref().map(|seal| seal.public_key);
            let keys: Vec<_> = sealer.iter().chain(&public_keys).copied().collect();
            Some(self.by_session.get(&header.commitment)?.signed_by(&keys, self.expected.practice))
        });
        Anchors { public_keys, ..Anchors::default() }.with_records(signed.unwrap_or_default())
    }

    /// Reports the sessions that have records and no log, and the records that prove nothing.
    pub fn review(
        &self,
        has_log: impl Fn(Commitment) -> bool,
        operator_keys: &[PublicKey],
        findings: &mut Findings,
    ) {
        for (&commitment, kept) in &self.by_session {
            let signed =
                kept.signed_by(operator_keys, self.expected.practice).commitments().count();
            if signed > 0 && !has_log(commitment) {
                let detail =
                    "a player holds the operator's signature for it, and it has no log here";
                findings.add(Kind::MissingSession, commitment.to_string(), detail);
            }
            let foreign = kept.commitments().count() - signed;
            if foreign > 0 {
                let records = counted(foreign as u64, "record");
                let detail = format!("no key of the operator's signed {records} for it");
                findings.add(Kind::ForeignReceipts, commitment.to_string(), detail);
            }
        }
    }
}
