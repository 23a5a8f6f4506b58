//! Holds an operator to a folder of logs: each log, the series as a whole, and its statistics.
//!
//! Every log of an operator who steers outcomes can still verify, so five families of tests look at
//! them together. They share one chance in a hundred of accusing an honest operator.

mod closing;
mod design;
mod draws;
mod findings;
mod observed;
mod pay_counts;
mod public_log;
mod receipts;
mod returns;
mod sequence;
mod series;
mod stakes;
mod wins;

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use serde::Serialize;

pub(crate) use self::closing::ClosingTest;
use self::design::{Design, Designs};
use self::draws::DrawTest;
pub(crate) use self::findings::{Finding, Findings, Kind};
use self::observed::Observations;
use self::public_log::SignedSession;
use self::receipts::PlayersRecords;
use self::returns::ReturnTest;
use self::series::Entry;
use self::stakes::StakeTest;
use self::wins::WinTest;
use crate::game::rules::RulesHash;
use crate::math::run::RunControl;
use crate::proof::log::LogReader;
use crate::proof::public_log::Checkpoint;
use crate::proof::receipt::{PublicKey, Records};
use crate::proof::verify::{Report, verify};
use crate::sorting::sort_by_key;

const FALSE_ALARM: f64 = 0.01;
const FAMILIES: f64 = 5.0;

/// What the operator handed over.
#[derive(Default)]
pub(crate) struct Folder {
    pub logs: Vec<PathBuf>,
    pub leaves_files: Vec<PathBuf>,
    /// A note for every other file, which could hide logs.
    pub not_read: Findings,
}

/// What the auditor knows from elsewhere.
pub(crate) struct Expectations {
    pub public_keys: Vec<PublicKey>,
    /// Whether the practice sessions are audited, and not the real ones.
    pub practice: bool,
    pub checkpoints: Vec<(PathBuf, Checkpoint)>,
    /// Sessions before this serial belong to an earlier audit, and need not be in the folder.
    pub from_serial: u64,
    /// If there are any, no other game may be played.
    pub approved_rules: Vec<RulesHash>,
    pub records: Records,
    pub is_past_deadline: bool,
}

#[derive(Serialize)]
pub(crate) struct Audit {
    pub verdict: AuditVerdict,
    pub logs: usize,
    /// The sound sessions and their rounds, which are all that the statistics use.
    pub sessions: usize,
    pub rounds: u64,
    /// Those that were revealed without a round.
    pub sessions_without_rounds: usize,
    pub serials: Option<[u64; 2]>,
    /// The last serial that a checkpoint covers, if any checkpoint was given.
    pub checkpoints_cover: Option<u64>,
    pub public_keys: Vec<PublicKey>,
    /// Whether those keys were held to ones that the auditor gave.
    pub public_keys_checked: bool,
    pub findings: Vec<Finding>,
    #[serde(flatten)]
    pub tests: Tests,
}

#[derive(Serialize)]
pub(crate) struct Tests {
    pub returns: Vec<ReturnTest>,
    pub wins: Vec<WinTest>,
    #[serde(rename = "gems")]
    pub draws: Vec<DrawTest>,
    pub closing: Vec<ClosingTest>,
    pub stakes: Vec<StakeTest>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AuditVerdict {
    Passed,
    /// Nothing is held against the operator, and a session cannot be proved yet.
    Unrevealed,
    Failed,
}

/// Which level a test is about.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Subject {
    pub name: String,
    pub rules_hash: RulesHash,
    pub level: u8,
}

/// A file that could not be read, and why.
pub(crate) type Unreadable = (PathBuf, io::Error);

impl Tests {
    fn run(observations: &Observations, control: &RunControl) -> Self {
        let levels = observations.levels.iter();
        let designs: Designs<'_> =
            levels.map(|(&key, seen)| (key, (seen, Design::simulate(seen, control)))).collect();
        // A run that was stopped has tallies too short to test against.
        let designs = if control.is_stopped() { Designs::new() } else { designs };
        let raised = if designs.is_empty() { &[] } else { &observations.raised[..] };
        let share = FALSE_ALARM / FAMILIES;
        Self {
            returns: returns::test(&designs, share),
            wins: wins::test(&designs, share),
            draws: draws::test(&designs, share),
            closing: closing::test(&designs, share),
            stakes: stakes::test(raised, &designs, share),
        }
    }

    pub fn failures(&self) -> usize {
        self.returns.iter().filter(|test| !test.passed).count()
            + self.wins.iter().filter(|test| !test.passed).count()
            + self.draws.iter().filter(|test| !test.passed).count()
            + self.closing.iter().filter(|test| !test.passed).count()
            + self.stakes.iter().filter(|test| !test.passed).count()
    }
}

pub(crate) fn audit(
    folder: Folder,
    expected: &Expectations,
    control: &RunControl,
) -> Result<Audit, Unreadable> {
    let (mut findings, receipts) = (folder.not_read, PlayersRecords::new(expected));
    let mut entries = Vec::new();
    for path in folder.logs.iter().take_while(|_| !control.is_stopped()) {
        let report = verify_log(path, &receipts).map_err(|error| (path.clone(), error))?;
        control.rounds_played.fetch_add(report.rounds, Ordering::Relaxed);
        entries.push(Entry { path: path.clone(), report });
    }
    let sound = series::review(&entries, expected, &mut findings);

    let (mut observations, mut signed) = (Observations::default(), Vec::new());
    for &(entry, log) in sound.iter().take_while(|_| !control.is_stopped()) {
        let trailer = observations.add((entry, log));
        let close = trailer.map_err(|error| (entry.path.clone(), io::Error::other(error)))?.close;
        let (path, commitment) = (&*entry.path, log.commitment);
        signed.extend(log.seal.as_ref().map(|seal| SignedSession {
            path,
            commitment,
            seal,
            close,
        }));
    }
    let covered = public_log::review(&folder.leaves_files, &signed, expected, &mut findings)?;
    let checkpoints_cover = (!expected.checkpoints.is_empty()).then_some(covered);
    series::review_reveals(&sound, expected.is_past_deadline, checkpoints_cover, &mut findings);

    let sealers: BTreeSet<_> = signed.iter().map(|session| session.seal.public_key).collect();
    let operator_keys: Vec<_> = sealers.iter().chain(&expected.public_keys).copied().collect();
    let logged: HashSet<_> =
        entries.iter().filter_map(|entry| Some(entry.report.log.as_ref()?.commitment)).collect();
    receipts.review(|commitment| logged.contains(&commitment), &operator_keys, &mut findings);
    for observed in observations.levels.values().filter(|seen| seen.level().moves().is_some()) {
        let game = format!("{} ({:.6})", observed.rules.name(), observed.rules.hash());
        let number = observed.level().number();
        let detail = format!("level {number} has moves, so only its draws are tested");
        findings.add(Kind::ReturnUntested, game, detail);
    }

    let (Findings(mut findings), tests) = (findings, Tests::run(&observations, control));
    sort_by_key(&mut findings, |finding| finding.kind);
    let count = |kind| findings.iter().filter(|finding| finding.kind == kind).count();
    let verdict = if tests.failures() > 0 || findings.iter().any(|found| found.kind.is_fault()) {
        AuditVerdict::Failed
    } else if count(Kind::Unrevealed) > 0 {
        AuditVerdict::Unrevealed
    } else {
        AuditVerdict::Passed
    };
    let serials = signed.iter().map(|session| session.seal.serial);
    Ok(Audit {
        verdict,
        logs: folder.logs.len(),
        sessions: sound.len(),
        rounds: sound.iter().map(|(entry, _)| entry.report.rounds).sum(),
        sessions_without_rounds: count(Kind::NoRounds),
        serials: serials.clone().min().zip(serials.max()).map(Into::into),
        checkpoints_cover,
        public_keys: sealers.into_iter().collect(),
        public_keys_checked: !expected.public_keys.is_empty(),
        findings,
        tests,
    })
}

fn verify_log(path: &Path, records: &PlayersRecords<'_>) -> io::Result<Report> {
    let mut file = File::open(path)?;
    // A header that cannot be read is left for the verifier to report.
    let anchors = records.anchors(LogReader::new(&mut file).ok().as_ref().map(LogReader::header));
    file.rewind()?;
    verify(file, &anchors)
}
