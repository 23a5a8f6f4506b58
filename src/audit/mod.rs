//! Holds an operator to a folder of logs: each log, the series as a whole, and its statistics.
//!
//! Every log of an operator who steers outcomes can still verify, so five families of tests look at
//! them together. They share one chance in a hundred of accusing an honest operator.

mod closing;
mod design;
mod draw_counts;
mod draws;
mod findings;
mod inputs;
mod observed;
mod pay_counts;
mod public_log;
mod receipts;
mod returns;
mod sequence;
mod series;
mod stakes;
mod turnover;
mod unplayed;
mod wins;

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;
use std::sync::atomic::Ordering;

use serde::Serialize;

pub(crate) use self::closing::ClosingTest;
pub(crate) use self::design::Subject;
use self::design::{Design, Designs};
use self::draws::DrawTest;
pub(crate) use self::findings::{Finding, Findings, Kind};
use self::inputs::Unreadable;
pub(crate) use self::inputs::{Expectations, Folder};
use self::observed::Observations;
use self::public_log::SignedSession;
use self::receipts::PlayersRecords;
use self::returns::ReturnTest;
use self::series::Entry;
pub(crate) use self::series::is_start_of;
use self::stakes::StakeTest;
use self::wins::WinTest;
use crate::math::run::RunControl;
use crate::math::study::LongRuns;
use crate::proof::log::LogReader;
use crate::proof::receipt::PublicKey;
use crate::proof::verify::{Report, verify};

const FALSE_ALARM: f64 = 0.01;
const FAMILIES: f64 = 5.0;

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

#[derive(Default, Serialize)]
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

impl Tests {
    fn run(
        observations: &Observations,
        rounds: Vec<[u64; 2]>,
        long_runs: &LongRuns,
        control: &RunControl,
    ) -> Self {
        let levels = observations.levels.iter().zip(rounds);
        let designs: Designs<'_> = levels
            .map(|((&key, seen), rounds)| {
                (key, (seen, Design::simulate(seen, rounds, long_runs, control)))
            })
            .collect();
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

/// An audit that lacks only its statistics.
pub(crate) struct Reviewed {
    audit: Audit,
    observations: Observations,
    /// For each level, what `Design::rounds` gave.
    rounds: Vec<[u64; 2]>,
}

impl Reviewed {
    pub fn rounds_to_simulate(&self) -> u64 {
        self.rounds.iter().map(|[_, rounds]| rounds).sum()
    }

    pub fn test(self, long_runs: &LongRuns, control: &RunControl) -> Audit {
        let tests = Tests::run(&self.observations, self.rounds, long_runs, control);
        let verdict = if tests.failures() > 0 { AuditVerdict::Failed } else { self.audit.verdict };
        Audit { verdict, tests, ..self.audit }
    }
}

/// Verifies each log, and checks the series as a whole.
pub(crate) fn review(
    folder: Folder,
    expected: &Expectations,
    control: &RunControl,
) -> Result<Reviewed, Unreadable> {
    let (mut findings, receipts) = (folder.not_read, PlayersRecords::new(expected));
    let mut entries = Vec::new();
    for path in folder.logs.iter().take_while(|_| !control.is_stopped()) {
        let report = verify_log(path, &receipts).map_err(|error| (path.clone(), error))?;
        control.rounds_played.fetch_add(report.rounds, Ordering::Relaxed);
        entries.push(Entry {
            path: path.clone(),
            report,
            currency: series::currency_in_name(path),
        });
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

    let Findings(mut findings) = findings;
    findings.sort_by_key(|finding| finding.kind);
    let count = |kind| findings.iter().filter(|finding| finding.kind == kind).count();
    let verdict = if findings.iter().any(|found| found.kind.is_fault()) {
        AuditVerdict::Failed
    } else if count(Kind::Unrevealed) > 0 {
        AuditVerdict::Unrevealed
    } else {
        AuditVerdict::Passed
    };
    let serials = signed.iter().map(|session| session.seal.serial);
    let audit = Audit {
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
        tests: Tests::default(),
    };
    let rounds = observations.levels.values().map(Design::rounds).collect();
    Ok(Reviewed { audit, observations, rounds })
}

fn verify_log(path: &Path, records: &PlayersRecords<'_>) -> io::Result<Report> {
    let mut file = File::open(path)?;
    // A header that cannot be read is left for the verifier to report.
    let anchors = records.anchors(LogReader::new(&mut file).ok().as_ref().map(LogReader::header));
    file.rewind()?;
    verify(file, &anchors)
}
