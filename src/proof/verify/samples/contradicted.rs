//! Logs that disagree with the operator's own signatures.

use serde_json::{Value, json};

use super::{Sample, carried, sample, short_session, with};
use crate::game::session::Stake;
use crate::proof::receipt::Closer;
use crate::proof::verify::forgery::{Draft, operator};
use crate::proof::verify::{Anchors, Verdict};
use crate::testing::frozen;

pub(super) fn contradicted() -> Vec<Sample> {
    let (key, session) = (operator(1), short_session());
    let (signed, anchors) = (session.signed(&key), session.anchors());
    let kept =
        |from: usize| with(&anchors, |a| a.receipts = session.receipts(&key)[from..].to_vec());
    let failed = |name, draft: Draft, anchors: &Anchors, reason| {
        sample(name, draft.bytes(), anchors, Verdict::Failed, reason)
    };
    let restake = |d: &mut Draft| {
        let played = &mut d.rounds[9];
        played.stake = Stake::new(10, &d.header.rules).unwrap();
        played.win = played.stake.times(played.round.pay);
    };
    let key_of = |byte| with(&anchors, |a| a.public_keys = vec![operator(byte).public_key()]);
    let other_carried = Draft::played(frozen("duobao"), "lucky", carried(42, 420), &[100; 12]);
    let other_session = Draft::played(frozen("even"), "lucky", None, &[100]);
    vec![
        failed(
            "stake-changed-after-signing",
            signed.edited(restake),
            &anchors,
            "closing signature",
        ),
        failed(
            "closer-changed",
            signed.edited(|d| d.close.as_mut().unwrap().closed_by = Closer::Limit),
            &anchors,
            "closing signature",
        ),
        failed(
            "close-left-out",
            signed.edited(|d| d.close = None),
            &anchors,
            "closing signature is missing",
        ),
        failed(
            "serial-changed",
            signed.edited(|d| d.header.seal.as_mut().unwrap().serial = 8),
            &anchors,
            "signature on the commitment",
        ),
        failed("signatures-stripped", session.clone(), &key_of(1), "not signed"),
        failed("other-key", signed.clone(), &key_of(2), "not by the one you gave"),
        failed(
            "stake-against-receipt",
            session.edited(restake).signed(&key),
            &kept(0),
            "signed stake 50",
        ),
        failed("second-history", session.edited(restake).signed(&key), &kept(11), "two histories"),
        failed(
            "carried-against-receipt",
            other_carried.signed(&key),
            &kept(0),
            "carried progress in your receipt",
        ),
        failed(
            "last-round-dropped",
            session.edited(|d| d.rounds.truncate(11)).signed(&key),
            &kept(11),
            "leaves it out",
        ),
        failed(
            "edited-receipt",
            signed.clone(),
            &with(&kept(0), |a| a.receipts[2].statement.win += 1),
            "your receipt is not signed",
        ),
        failed(
            "receipts-of-another-session",
            signed,
            &with(&anchors, |a| a.receipts = other_session.receipts(&key)),
            "none of your receipts",
        ),
    ]
}

/// The session's JSON and each round's, as its player was given them.
fn as_given(signed: &Draft) -> Vec<Value> {
    let (commitment, seal) = (signed.header.commitment, &signed.header.seal);
    let session = json!({"commitment": commitment, "rounds": 0, "seal": seal});
    let rounds =
        signed.rounds.iter().zip(signed.receipts(&operator(1))).map(|(played, receipt)| {
            let mut round = json!(played);
            round["receipt"] = json!(receipt);
            round
        });
    [session].into_iter().chain(rounds).collect()
}

pub(super) fn against_records() -> Vec<Sample> {
    let (key, session) = (operator(1), short_session());
    let signed = session.signed_as(&key, 500);
    let kept = |name, draft: &Draft, edit: &dyn Fn(&mut Vec<Value>), verdict, reason| {
        let mut records = as_given(&signed);
        edit(&mut records);
        Sample { records, ..sample(name, draft.bytes(), &session.anchors(), verdict, reason) }
    };
    let bonus = 1 + session.rounds.iter().position(|played| played.bonus.is_some()).unwrap();
    let (renumbered, failed) = (session.signed_as(&key, 497), Verdict::Failed);
    vec![
        kept("with-all-that-was-given", &signed, &|_| {}, Verdict::Verified, "match"),
        kept(
            "renumbered",
            &renumbered,
            &|kept| kept.truncate(1),
            failed,
            "as session 500, and the log says session 497",
        ),
        kept(
            "edited-seal",
            &signed,
            &|kept| kept[0]["seal"]["serial"] = 3.into(),
            failed,
            "your seal is not signed",
        ),
        kept(
            "shown-another-stake",
            &signed,
            &|kept| kept[3]["stake"] = 1000.into(),
            failed,
            "round 2: you were shown stake 1000",
        ),
        kept(
            "shown-another-win",
            &signed,
            &|kept| kept[5]["win"] = 7.into(),
            failed,
            "round 4: you were shown win 7",
        ),
        kept(
            "shown-no-bonus",
            &signed,
            &|kept| kept[bonus]["bonus"] = Value::Null,
            failed,
            "shown bonus win 0",
        ),
    ]
}
