//! Builds the logs in `replays/`, each invalid one with a single defect, and holds the files to them.
//!
//! To add a sample, add it here and run the tests with `GEMFALL_ADD_SAMPLES=1`. Files already there
//! are never rewritten, since every later version must still read them.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use serde_json::{Value, json};

use super::forgery::{Draft, operator, resealed, seed};
use super::{Anchors, Verdict, verify};
use crate::game::board::{Gem, Matrix};
use crate::game::fair::{Commitment, Nonce};
use crate::game::round::{Resolver, Swap};
use crate::game::rules::Rules;
use crate::game::session::{Carried, Progress, Stake};
use crate::input::limits::MAX_NONCE;
use crate::proof::receipt::Closer;
use crate::testing::frozen;

struct Sample {
    name: &'static str,
    log: Vec<u8>,
    anchors: Anchors,
    verdict: Verdict,
    /// Words that the reason must have.
    reason: &'static str,
}

fn sample(
    name: &'static str,
    log: Vec<u8>,
    anchors: &Anchors,
    verdict: Verdict,
    reason: &'static str,
) -> Sample {
    Sample { name, log, anchors: anchors.clone(), verdict, reason }
}

fn with(anchors: &Anchors, edit: impl FnOnce(&mut Anchors)) -> Anchors {
    let mut anchors = anchors.clone();
    edit(&mut anchors);
    anchors
}

fn carried(drills: u32, stake_sum: u64) -> Option<Carried> {
    Some(Carried { commitment: Commitment([9; 32]), progress: Progress { drills, stake_sum } })
}

/// Twelve rounds that end a journey and start the next.
fn short_session() -> Draft {
    Draft::played(frozen("duobao"), "lucky", carried(42, 4200), &[[100; 6], [50; 6]].concat())
}

fn valid() -> Vec<Sample> {
    let key = operator(1);
    let whole = |name, draft: Draft| {
        sample(
            name,
            draft.signed(&key).bytes(),
            &draft.anchors(),
            Verdict::Verified,
            "match your copies",
        )
    };
    let game = |name| Draft::played(frozen(name), "lucky", None, &[100; 25]);
    let (short, none) = (short_session(), Anchors::default());
    let (signed, anchors) = (short.signed(&key), short.anchors());
    let open = signed.unrevealed();
    let with_receipts = with(&anchors, |a| {
        (a.receipts, a.public_keys) = (short.receipts(&key), vec![key.public_key()])
    });
    let markup = "<img src=x onerror=alert(1)> 玩家 \"'&</script>";
    let unplayed = Draft::played(frozen("duobao"), "unused", None, &[]);
    vec![
        whole("duobao-journey", Draft::played(frozen("duobao"), "lucky", None, &[100; 120])),
        whole("wilds", game("wilds")),
        whole("reels", game("reels")),
        whole("match3", game("match3")),
        whole("five-in-a-row", game("five-in-a-row")),
        whole("markup-in-names", Draft::played(frozen("markup"), markup, None, &[100; 5])),
        whole("swap", game("swap")),
        whole("swap-roles", game("swap-roles")),
        sample(
            "swap-unrevealed",
            game("swap-roles").unrevealed().bytes(),
            &none,
            Verdict::Unrevealed,
            "not provable",
        ),
        whole("both-caps", game("caps")),
        whole("one-kind-of-gem", Draft::played(frozen("endless"), "lucky", None, &[1_000_000_000])),
        sample("carried-with-receipts", signed.bytes(), &with_receipts, Verdict::Verified, "match"),
        sample("unsigned", short.bytes(), &anchors, Verdict::Verified, "match"),
        sample("without-anchors", signed.bytes(), &none, Verdict::Consistent, "not given"),
        sample(
            "no-rounds",
            unplayed.signed(&key).bytes(),
            &unplayed.anchors(),
            Verdict::Consistent,
            "client seed",
        ),
        sample("unrevealed", open.bytes(), &anchors, Verdict::Unrevealed, "not provable"),
        sample(
            "unrevealed-and-behind",
            open.edited(|d| d.rounds.truncate(5)).bytes(),
            &with_receipts,
            Verdict::Unrevealed,
            "not provable",
        ),
        sample(
            "seed-from-the-caller",
            open.bytes(),
            &with(&anchors, |a| a.server_seed = Some(seed(1))),
            Verdict::Verified,
            "match",
        ),
        sample(
            "trial-to-the-last-nonce",
            Draft::trial(frozen("duobao"), MAX_NONCE - 9, 10).bytes(),
            &none,
            Verdict::Consistent,
            "trial",
        ),
        sample(
            "trial-with-discards",
            Draft::trial(frozen("discards"), 0, 12).bytes(),
            &none,
            Verdict::Consistent,
            "trial",
        ),
    ]
}

fn damaged() -> Vec<Sample> {
    let session = short_session();
    let (log, anchors) = (session.bytes(), session.anchors());
    let failed = |name, log, reason| sample(name, log, &anchors, Verdict::Failed, reason);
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
        failed("later-version", resealed(&log, |body| body[7] = 99), "version 99"),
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

/// Changes the last gem drawn in a round where it never fell.
fn change_standby_gem(draft: &mut Draft) {
    let level = &draft.header.rules.levels()[2];
    let untouched = |played: &&mut crate::game::session::PlayedRound| {
        let steps = &played.round.steps;
        !steps.is_empty()
            && steps
                .iter()
                .flat_map(|step| step.cleared().iter())
                .all(|cell| level.grid().column_and_row(cell).0 != 5)
    };
    let matrix = &mut draft.rounds.iter_mut().find(untouched).unwrap().round.matrix;
    let mut gems = matrix.gems().to_vec();
    let last = gems.last_mut().unwrap();
    *last = Gem::from_index((last.index() + 1) % 5);
    *matrix = Matrix::new(matrix.columns(), gems);
}

fn forged() -> Vec<Sample> {
    let session = short_session();
    let anchors = session.anchors();
    let failed =
        |name, draft: Draft, reason| sample(name, draft.bytes(), &anchors, Verdict::Failed, reason);
    let paying = session.rounds.iter().position(|played| played.win > 0).unwrap();
    let ending = session.rounds.iter().position(|played| played.bonus.is_some()).unwrap();
    let shrunk = session.edited(|d| {
        let cells = &mut d.rounds[paying].round.steps[0].groups[0].cells;
        cells.remove(cells.lowest().unwrap());
    });
    let extra_row = |d: &mut Draft| {
        let matrix = &mut d.rounds[paying].round.matrix;
        *matrix = Matrix::new(
            matrix.columns(),
            [matrix.gems(), &matrix.gems()[..matrix.columns()]].concat(),
        );
    };
    let no_standby_rows = |d: &mut Draft| {
        let matrix = &mut d
            .rounds
            .iter_mut()
            .find(|played| played.round.steps.len() > 1)
            .unwrap()
            .round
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

fn misplayed() -> Vec<Sample> {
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
        resolver.after(nonce, &[swap]).into_round(nonce).steps[0].groups != round.steps[0].groups
    });
    let short = resolver.after(nonce, &round.swaps().take(4).collect::<Vec<_>>()).into_round(nonce);
    let opens_with_a_run = |d: &mut Draft| {
        let matrix = &mut d.rounds[1].round.matrix;
        *matrix = Matrix::new(8, [&[matrix.gems()[0]; 3], &matrix.gems()[3..]].concat());
    };
    vec![
        failed(
            "illegal-move",
            session.edited(|d| d.rounds[1].round.steps[0].swap = illegal),
            "not a legal move",
        ),
        failed(
            "other-move",
            session.edited(|d| d.rounds[1].round.steps[0].swap = other),
            "round 1, step 1",
        ),
        failed("move-left-unmade", session.edited(|d| d.rounds[1].round = short), "a move is left"),
        failed(
            "step-before-a-move",
            session.edited(|d| d.rounds[1].round.steps[0].swap = None),
            "before its first move",
        ),
        failed(
            "opening-run-unrevealed",
            session.edited(opens_with_a_run).unrevealed(),
            "cell 2: this gem",
        ),
    ]
}

fn contradicted() -> Vec<Sample> {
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

fn hold_file(path: &Path, bytes: &[u8], may_replace: bool) {
    if std::env::var_os("GEMFALL_ADD_SAMPLES").is_some() && (may_replace || !path.exists()) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    assert!(
        fs::read(path).is_ok_and(|stored| stored == bytes),
        "{} is missing or differs",
        path.display()
    );
}

fn index_entry(folder: &Path, sample: Sample) -> Value {
    let Sample { name, log, anchors, verdict, reason } = sample;
    let report = verify(Cursor::new(&log), &anchors).unwrap();
    assert!(
        report.verdict == verdict && report.reason.contains(reason),
        "{name}: {}",
        report.reason
    );

    let stem = format!("{}/{name}", if verdict == Verdict::Failed { "invalid" } else { "valid" });
    hold_file(&folder.join(format!("{stem}.gfr")), &log, false);
    let receipts = (!anchors.receipts.is_empty()).then(|| {
        let lines =
            anchors.receipts.iter().map(|receipt| serde_json::to_string(receipt).unwrap() + "\n");
        let file = format!("{stem}.receipts.jsonl");
        hold_file(&folder.join(&file), lines.collect::<String>().as_bytes(), false);
        file
    });
    let mut flags = json!({
        "commitment": anchors.commitment,
        "rules": anchors.rules,
        "client-seed": anchors.client_seed,
        "server-seed": anchors.server_seed.as_ref().map(|seed| seed.expose()),
        "public-key": anchors.public_keys.first(),
        "receipts": receipts,
    });
    flags.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    json!({"file": format!("{stem}.gfr"), "flags": flags, "verdict": verdict, "place": report.place})
}

#[test]
fn each_sample_gets_its_verdict_and_matches_its_file() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("replays");
    let samples = [valid(), damaged(), forged(), misplayed(), contradicted()].into_iter().flatten();
    let index: String =
        samples.map(|sample| format!("{}\n", index_entry(&folder, sample))).collect();
    hold_file(&folder.join("index.jsonl"), index.as_bytes(), true);
}
