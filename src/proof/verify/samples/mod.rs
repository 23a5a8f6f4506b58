//! Builds the logs in `replays/`, each invalid one with a single defect, and holds the files to them.
//!
//! To add a sample, add it here and run the tests with `GEMFALL_ADD_SAMPLES=1`. Files already there
//! are never rewritten, since every later version must still read them.

mod blind;
mod contradicted;
mod damaged;
mod features;
mod forged;
mod mechanics;

use std::fs;
use std::io::{Cursor, ErrorKind};
use std::path::Path;

use serde_json::{Value, json};

use super::forgery::{Draft, operator, seed};
use super::{Anchors, Verdict, verify};
use crate::game::fair::Commitment;
use crate::game::session::{Carried, Progress};
use crate::input::limits::MAX_NONCE;
use crate::proof::receipt::read_records;
use crate::testing::frozen;

struct Sample {
    name: &'static str,
    log: Vec<u8>,
    anchors: Anchors,
    /// What else the player kept, as JSON.
    records: Vec<Value>,
    /// A log from a later version has none.
    verdict: Option<Verdict>,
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
    Sample {
        name,
        log,
        anchors: anchors.clone(),
        records: Vec::new(),
        verdict: Some(verdict),
        reason,
    }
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
    let Sample { name, log, anchors, records, verdict, reason } = sample;
    let receipts = anchors.receipts.iter().map(|receipt| serde_json::to_string(receipt).unwrap());
    let kept: String =
        receipts.chain(records.iter().map(Value::to_string)).map(|line| line + "\n").collect();
    let given = Anchors { receipts: Vec::new(), ..anchors.clone() }
        .with_records(read_records(kept.as_bytes()).unwrap_or_default());
    let (found, why, place) = match verify(Cursor::new(&log), &given) {
        Ok(report) => (Some(report.verdict), report.reason, report.place),
        Err(error) if error.kind() == ErrorKind::Unsupported => (None, error.to_string(), None),
        Err(error) => panic!("{name}: {error}"),
    };
    assert!(found == verdict && why.contains(reason), "{name}: {why}");

    let is_valid = verdict.is_some_and(|verdict| verdict != Verdict::Failed);
    let stem = format!("{}/{name}", if is_valid { "valid" } else { "invalid" });
    hold_file(&folder.join(format!("{stem}.gfr")), &log, false);
    let receipts = (!kept.is_empty()).then(|| {
        let file = format!("{stem}.receipts.jsonl");
        hold_file(&folder.join(&file), kept.as_bytes(), false);
        file
    });
    let mut flags = json!({
        "commitment": anchors.commitment,
        "rules": anchors.rules,
        "client-seed": anchors.client_seed,
        "blind": anchors.blind.then_some(true),
        "server-seed": anchors.server_seed.as_ref().map(|seed| seed.expose()),
        "public-key": anchors.public_keys.first(),
        "receipts": receipts,
    });
    flags.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    json!({"file": format!("{stem}.gfr"), "flags": flags, "verdict": verdict, "place": place})
}

#[test]
fn each_sample_gets_its_verdict_and_matches_its_file() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("replays");
    let samples = [
        valid(),
        damaged::damaged(),
        forged::forged(),
        forged::misplayed(),
        contradicted::contradicted(),
        contradicted::against_records(),
        features::valid(),
        features::forged(),
        blind::samples(),
        mechanics::samples(),
    ]
    .into_iter()
    .flatten();
    let index: String =
        samples.map(|sample| format!("{}\n", index_entry(&folder, sample))).collect();
    hold_file(&folder.join("index.jsonl"), index.as_bytes(), true);
}
