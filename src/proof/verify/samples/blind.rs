//! Logs of blind sessions, and the ways in which an operator could get round the links.

use super::{Sample, carried, sample, with};
use crate::game::fair::Commitment;
use crate::proof::verify::Verdict;
use crate::proof::verify::forgery::{Draft, operator, resealed, seed};
use crate::testing::frozen;

pub(super) fn samples() -> Vec<Sample> {
    let key = operator(1);
    let whole = |name, draft: Draft| {
        sample(name, draft.signed(&key).bytes(), &draft.anchors(), Verdict::Verified, "match")
    };
    let on_chain = |last_link| Draft::blind(frozen("duobao"), last_link, carried(42, 4200), 12);
    let (session, anchors) = (on_chain(5), on_chain(5).anchors());
    assert!(session.rounds.iter().any(|played| played.bonus.is_some()));
    let failed = |name, log, reason| sample(name, log, &anchors, Verdict::Failed, reason);

    let client_seed = session.header.client_seed.clone().unwrap();
    let ordinary =
        Draft::played(frozen("duobao"), client_seed.as_str(), carried(42, 4200), &[100; 12]);
    let links_ignored = session.edited(|d| {
        d.rounds
            .iter_mut()
            .zip(&ordinary.rounds)
            .for_each(|(d, played)| d.round = played.round.clone());
    });
    let ordinary_commitment = Commitment::new(session.header.rules.hash(), &seed(1));
    let last_link = session.rounds[11].link.unwrap().0;
    let count_at = session.bytes().windows(32).position(|bytes| bytes == last_link).unwrap() - 1;
    vec![
        whole("blind", session.clone()),
        whole("blind-features", Draft::blind(frozen("features"), 5, None, 20)),
        whole("blind-swap", Draft::blind(frozen("swap"), 5, None, 3)),
        whole("blind-two-runs", Draft::blind(frozen("caps"), 5, None, 4100)),
        sample(
            "blind-unrevealed",
            session.unrevealed().bytes(),
            &anchors,
            Verdict::Unrevealed,
            "not provable",
        ),
        sample(
            "ordinary-for-blind",
            ordinary.signed(&key).bytes(),
            &with(&anchors, |a| a.commitment = Some(ordinary_commitment)),
            Verdict::Failed,
            "you played blind",
        ),
        failed("links-ignored", links_ignored.bytes(), "round 0, cell"),
        failed(
            "operators-own-chain",
            session.edited(|d| d.rounds = on_chain(6).rounds).bytes(),
            "round 0: it has a link that is not from the chain",
        ),
        failed(
            "run-cut-short",
            resealed(&session.bytes(), |body| body[count_at] += 1),
            "do not fit the runs",
        ),
        failed(
            "run-in-an-ordinary-log",
            resealed(&session.bytes(), |body| body[7] = 1),
            "link out of place",
        ),
    ]
}
