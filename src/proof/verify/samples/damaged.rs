//! Logs whose bytes are not a valid encoding.

use super::{Sample, carried, sample, short_session};
use crate::proof::verify::Verdict;
use crate::proof::verify::forgery::resealed;

pub(super) fn damaged() -> Vec<Sample> {
    let session = short_session();
    let (log, anchors) = (session.bytes(), session.anchors());
    let failed = |name, log, reason| sample(name, log, &anchors, Verdict::Failed, reason);
    let later = |name, log, reason| Sample { verdict: None, ..failed(name, log, reason) };
    // An unsigned log ends with the count, the seed's flag, the seed, the close's flag and the checksum.
    let count_at = log.len() - 32 - 35;
    let round_3 = |edit: fn(&mut Vec<u8>)| {
        session.bytes_with(|index, _, packed| {
            if index == 3 {
                edit(packed)
            }
        })
    };
    vec![
        failed("empty", Vec::new(), "not a gemfall log"),
        failed("text-mode-transfer", [&log[..4], &log[5..]].concat(), "not a gemfall log"),
        later("later-version", resealed(&log, |body| body[7] = 99), "version 99"),
        later(
            "later-rules",
            resealed(&log, |body| {
                let at = body.windows(6).position(|key| key == b"bricks").unwrap();
                body[at..at + 6].copy_from_slice(b"bridge");
            }),
            "rules that this one lacks",
        ),
        failed(
            "version-damaged",
            [&log[..7], &[99], &log[8..]].concat(),
            "checksum does not match",
        ),
        failed("cut-short", log[..log.len() - 100].to_vec(), "ends too early"),
        failed("bytes-after-the-end", [&log[..], &[0]].concat(), "follow its checksum"),
        failed(
            "wrong-checksum",
            [&log[..log.len() - 32], &[0; 32]].concat(),
            "checksum does not match",
        ),
        failed("huge-rules-length", [&log[..8], &[253], &[255; 8]].concat(), "claims"),
        failed(
            "rules-not-canonical",
            resealed(&log, |body| {
                body.insert(12, b' ');
                body[9] += 1;
            }),
            "canonical",
        ),
        failed(
            "overlong-number",
            resealed(&log, |body| drop(body.splice(count_at..=count_at, [251, 12, 0]))),
            "shortest form",
        ),
        failed("wrong-count", resealed(&log, |body| body[count_at] = 13), "counts 13"),
        failed(
            "needless-stake",
            resealed(&log, |body| drop(body.splice(count_at - 1..count_at - 1, [1, 100]))),
            "out of place",
        ),
        failed(
            "stake-off-the-step",
            session.bytes_with(|_, stake, _| *stake = 15),
            "stake that the rules refuse",
        ),
        failed(
            "impossible-carried-progress",
            session.edited(|d| d.header.carried = carried(45, 4500)).bytes(),
            "impossible",
        ),
        failed(
            "byte-after-a-round",
            round_3(|packed| packed.push(0)),
            "round 3: it has bits after",
        ),
        failed(
            "round-cut-short",
            round_3(|packed| packed.truncate(9)),
            "round 3: it ends too early",
        ),
        failed("unknown-level", round_3(|packed| packed[0] |= 15), "round 3: it is on a level"),
    ]
}
