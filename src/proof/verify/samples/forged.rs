//! Logs whose rounds are not those that the seeds and the rules give.

use super::{Sample, carried, sample, short_session, with};
use crate::game::board::{Gem, Matrix};
use crate::game::fair::Nonce;
use crate::game::round::{Resolver, Swap};
use crate::game::rules::Rules;
use crate::proof::verify::forgery::{Draft, seed};
use crate::proof::verify::{Anchors, Verdict};
use crate::testing::frozen;

/// Changes the last gem drawn in a round where it never fell.
fn change_standby_gem(draft: &mut Draft) {
    let level = &draft.header.rules.levels()[2];
    let untouched = |played: &&mut crate::game::session::PlayedRound| {
        let steps = &played.round.paid_spin.steps;
        !steps.is_empty()
            && steps
                .iter()
                .flat_map(|step| step.cleared().iter())
                .all(|cell| level.grid().column_and_row(cell).0 != 5)
    };
    let matrix = &mut draft.rounds.iter_mut().find(untouched).unwrap().round.paid_spin.matrix;
    let mut gems = matrix.gems().to_vec();
    let last = gems.last_mut().unwrap();
    *last = Gem::from_index((last.index() + 1) % 5);
    *matrix = Matrix::new(matrix.columns(), gems);
}

pub(super) fn forged() -> Vec<Sample> {
    let session = short_session();
    let anchors = session.anchors();
    let failed =
        |name, draft: Draft, reason| sample(name, draft.bytes(), &anchors, Verdict::Failed, reason);
    let paying = session.rounds.iter().position(|played| played.win > 0).unwrap();
    let ending = session.rounds.iter().position(|played| played.bonus.is_some()).unwrap();
    let shrunk = session.edited(|d| {
        let cells = &mut d.rounds[paying].round.paid_spin.steps[0].groups[0].cells;
        cells.remove(cells.lowest().unwrap());
    });
    let extra_row = |d: &mut Draft| {
        let matrix = &mut d.rounds[paying].round.paid_spin.matrix;
        *matrix = Matrix::new(
            matrix.columns(),
            [matrix.gems(), &matrix.gems()[..matrix.columns()]].concat(),
        );
    };
    let no_standby_rows = |d: &mut Draft| {
        let matrix = &mut d
            .rounds
            .iter_mut()
            .find(|played| played.round.paid_spin.steps.len() > 1)
            .unwrap()
            .round
            .paid_spin
            .matrix;
        *matrix = Matrix::new(matrix.columns(), matrix.gems()[..matrix.columns().pow(2)].to_vec());
    };
    let stingier =
        Rules::parse(session.header.rules.canonical().replacen("[20,40,", "[10,40,", 1)).unwrap();
    let replayed =
        |rules, client_seed| Draft::played(rules, client_seed, carried(42, 4200), &[100; 12]);
    let even = Draft::played(frozen("even"), "lucky", None, &[100; 12]);
    let skipped = even.edited(|d| drop(d.rounds.remove(4)));
    let mistaken = |name, edit: &dyn Fn(&mut Anchors), reason| {
        sample(name, session.unrevealed().bytes(), &with(&anchors, edit), Verdict::Failed, reason)
    };
    vec![
        failed("unused-standby-gem", session.edited(change_standby_gem), "of the big matrix"),
        failed("cell-left-out", shrunk.clone(), "the rules clear this cell"),
        failed("cell-left-out-unrevealed", shrunk.unrevealed(), "the rules clear this cell"),
        failed("extra-row", session.edited(extra_row), "rows, and the cascade draws"),
        failed(
            "extra-row-unrevealed",
            session.edited(extra_row).unrevealed(),
            "rows, and the cascade draws",
        ),
        failed(
            "rows-left-out-unrevealed",
            session.edited(no_standby_rows).unrevealed(),
            "rows, and the cascade draws",
        ),
        failed(
            "other-prize",
            session.edited(|d| d.rounds[ending].bonus.as_mut().unwrap().prize = 5),
            "bonus prize 5",
        ),
        failed(
            "prize-left-out",
            session.edited(|d| d.rounds[ending].bonus = None),
            "has no bonus prize",
        ),
        failed(
            "wrong-level",
            session.edited(|d| d.header.carried = carried(20, 2000)),
            "put the player on level 2",
        ),
        failed(
            "other-server-seed",
            session.edited(|d| d.server_seed = Some(seed(2))),
            "changed after committing",
        ),
        failed("stingier-game", replayed(stingier, "lucky"), "made up afterwards"),
        failed(
            "searched-client-seed",
            replayed(frozen("duobao"), "searched"),
            "not played on your seed",
        ),
        sample("skipped-nonce", skipped.bytes(), &even.anchors(), Verdict::Failed, "round 4"),
        sample(
            "shifted-trial",
            Draft::trial(frozen("even"), 5, 3)
                .edited(|d| d.header.trial_from = Some(Nonce::FIRST))
                .bytes(),
            &Anchors::default(),
            Verdict::Failed,
            "round 0",
        ),
        mistaken("other-rules", &|a| a.rules = Some(frozen("even").hash()), "pays or odds differ"),
        mistaken(
            "commitment-for-seed",
            &|a| a.server_seed = session.header.commitment.to_string().parse().ok(),
            "mix-up",
        ),
        mistaken(
            "seed-for-commitment",
            &|a| a.commitment = seed(1).expose().parse().ok(),
            "is this session's server seed",
        ),
        mistaken("another-sessions-seed", &|a| a.server_seed = Some(seed(2)), "not another's"),
        mistaken(
            "client-seed-with-a-space",
            &|a| a.client_seed = "lucky ".parse().ok(),
            "only in spaces",
        ),
    ]
}

pub(super) fn misplayed() -> Vec<Sample> {
    let session = Draft::played(frozen("swap"), "lucky", None, &[100; 3]);
    let (rules, anchors) = (frozen("swap"), session.anchors());
    let failed =
        |name, draft: Draft, reason| sample(name, draft.bytes(), &anchors, Verdict::Failed, reason);
    let resolver = Resolver::new(&rules, 1, &seed(1), &"lucky".parse().unwrap()).unwrap();
    let (round, nonce) = (&session.rounds[1].round, Nonce::new(1).unwrap());
    let legal = resolver.after(nonce, &[]).legal();
    let illegal =
        (0..7).map(|cell| Swap::from([cell, cell + 1])).find(|swap| !legal.contains(swap));
    let other = legal.iter().copied().find(|&swap| {
        resolver.after(nonce, &[swap]).into_round(nonce).paid_spin.steps[0].groups
            != round.paid_spin.steps[0].groups
    });
    let short = resolver.after(nonce, &round.swaps().take(4).collect::<Vec<_>>()).into_round(nonce);
    let opens_with_a_run = |d: &mut Draft| {
        let matrix = &mut d.rounds[1].round.paid_spin.matrix;
        *matrix = Matrix::new(8, [&[matrix.gems()[0]; 3], &matrix.gems()[3..]].concat());
    };
    vec![
        failed(
            "illegal-move",
            session.edited(|d| d.rounds[1].round.paid_spin.steps[0].swap = illegal),
            "not a legal move",
        ),
        failed(
            "other-move",
            session.edited(|d| d.rounds[1].round.paid_spin.steps[0].swap = other),
            "round 1, step 1",
        ),
        failed("move-left-unmade", session.edited(|d| d.rounds[1].round = short), "a move is left"),
        failed(
            "step-before-a-move",
            session.edited(|d| d.rounds[1].round.paid_spin.steps[0].swap = None),
            "before its first move",
        ),
        failed(
            "opening-run-unrevealed",
            session.edited(opens_with_a_run).unrevealed(),
            "cell 2: this gem",
        ),
    ]
}
