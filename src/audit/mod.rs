//! Holds an operator to a folder of logs: each log, the series as a whole, and its statistics.
//!
//! Every log of an operator who steers outcomes can still verify, so three families of tests look at
//! them together. They share one chance in a hundred of accusing an honest operator.

mod closing;
mod design;
mod gems;
mod returns;
mod series;

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde::Serialize;

pub(crate) use self::closing::ClosingTest;
use self::design::Design;
use self::gems::GemCounts;
pub(crate) use self::gems::GemTest;
pub(crate) use self::returns::ReturnTest;
use self::returns::Stakes;
use self::series::Entry;
pub(crate) use self::series::{Finding, Kind};
use crate::game::rules::{Rules, RulesHash};
use crate::math::run::Watch;
use crate::proof::log::{Header, LogReader};
use crate::proof::receipt::{Closer, PublicKey};
use crate::proof::verify::{Anchors, Verdict, verify};

const FALSE_ALARM: f64 = 0.01;
const FAMILIES: f64 = 3.0;

#[derive(Serialize)]
pub(crate) struct Audit {
    pub verdict: AuditVerdict,
    pub logs: usize,
    /// The sound sessions and their rounds, which are all that the statistics use.
    pub sessions: usize,
    pub rounds: u64,
    pub serials: Option<[u64; 2]>,
    pub public_keys: Vec<PublicKey>,
    /// Whether those keys were held to ones that the auditor gave.
    pub public_keys_checked: bool,
    pub findings: Vec<Finding>,
    pub returns: Vec<ReturnTest>,
    pub gems: Vec<GemTest>,
    pub closing: Vec<ClosingTest>,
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

/// What the logs show of one level.
#[derive(Clone)]
struct Observed {
    rules: Arc<Rules>,
    /// Whether the level has no moves. With moves, its return depends on the players.
    is_chance_alone: bool,
    stakes: Stakes,
    gems: GemCounts,
    /// For each revealed session that would have gone on here: who closed it, and the next round's pay.
    withheld: Vec<(Option<Closer>, u64)>,
}

type Levels = BTreeMap<(RulesHash, u8), Observed>;

fn observed<'a>(levels: &'a mut Levels, rules: &Arc<Rules>, number: u8) -> &'a mut Observed {
    levels.entry((rules.hash(), number)).or_insert_with(|| Observed {
        rules: Arc::clone(rules),
        is_chance_alone: rules.levels()[usize::from(number) - 1].moves().is_none(),
        stakes: Stakes::default(),
        gems: GemCounts::new(&rules.levels()[usize::from(number) - 1]),
        withheld: Vec::new(),
    })
}

/// Audits the real sessions among `files`, or the practice ones. The error names an unreadable file.
pub(crate) fn audit(
    files: &[PathBuf],
    not_read: Vec<Finding>,
    public_keys: Vec<PublicKey>,
    practice: bool,
    watch: &Watch,
) -> Result<Audit, (PathBuf, io::Error)> {
    let anchors = Anchors { public_keys, ..Anchors::default() };
    let mut entries = Vec::new();
    for path in files.iter().take_while(|_| !watch.is_stopped()) {
        let report = File::open(path)
            .and_then(|file| verify(file, &anchors))
            .map_err(|error| (path.clone(), error))?;
        watch.rounds_played.fetch_add(report.rounds, Ordering::Relaxed);
        entries.push(Entry { path: path.clone(), report });
    }
    let (mut findings, sound) = series::review(&entries, practice);
    findings.extend(not_read);
    findings.sort_by_key(|finding| finding.kind);

    let mut levels = Levels::new();
    for entry in sound.iter().take_while(|_| !watch.is_stopped()) {
        observe(entry, &mut levels).map_err(|error| (entry.path.clone(), error))?;
    }
    for (&(hash, number), observed) in
        levels.iter().filter(|(_, observed)| !observed.is_chance_alone)
    {
        let detail = format!(
            "level {number} has moves, so its draws are tested, and neither its return nor its closes"
        );
        findings.push(Finding {
            kind: Kind::ReturnUntested,
            file: format!("{} ({hash:.6})", observed.rules.name()),
            detail,
        });
    }
    let designs: Vec<_> = levels
        .iter()
        .map(|(&(_, number), observed)| (observed, Design::simulate(observed, number, watch)))
        .collect();
    let share = FALSE_ALARM / FAMILIES;
    let (returns, gems, closing) = (
        returns::test(&designs, share),
        gems::test(&designs, share),
        closing::test(&designs, share),
    );

    let seals = sound.iter().filter_map(|entry| entry.report.log.as_ref()?.seal.as_ref());
    let mut public_keys: Vec<_> = seals.clone().map(|seal| seal.public_key).collect();
    public_keys.sort_unstable();
    public_keys.dedup();
    let passed = findings.iter().all(|finding| !finding.kind.is_fault())
        && returns.iter().all(|test| test.passed)
        && gems.iter().all(|test| test.passed)
        && closing.iter().all(|test| test.passed);
    Ok(Audit {
        verdict: match (passed, findings.iter().any(|finding| finding.kind == Kind::Unrevealed)) {
            (false, _) => AuditVerdict::Failed,
            (true, true) => AuditVerdict::Unrevealed,
            (true, false) => AuditVerdict::Passed,
        },
        public_keys_checked: !anchors.public_keys.is_empty(),
        logs: files.len(),
        sessions: sound.len(),
        rounds: sound.iter().map(|entry| entry.report.rounds).sum(),
        serials: seals
            .clone()
            .map(|seal| seal.serial)
            .min()
            .zip(seals.map(|seal| seal.serial).max())
            .map(Into::into),
        public_keys,
        findings,
        returns,
        gems,
        closing,
    })
}

/// Reads a log that has verified again, so that no round of a failed or repeated one is counted.
fn observe(Entry { path, report }: &Entry, levels: &mut Levels) -> io::Result<()> {
    debug_assert_ne!(report.verdict, Verdict::Failed);
    let reader = open(path)?;
    let Header { rules, .. } = reader.header().clone();
    // One copy of each game's rules, however many logs it has.
    let rules = levels
        .values()
        .map(|seen| &seen.rules)
        .find(|seen| seen.hash() == rules.hash())
        .map_or(rules, Arc::clone);
    let mut last_level = None;
    for played in reader {
        let played = played.map_err(io::Error::other)?;
        let seen = observed(levels, &rules, played.round.level);
        if seen.is_chance_alone {
            seen.stakes.add(&played);
        }
        seen.gems.add(&played.round.matrix);
        last_level = Some(played.round.level);
    }
    if let Some((log, last_level)) = report.log.as_ref().zip(last_level)
        && let Some(next) = closing::next_round(&rules, log, report.rounds, last_level)
    {
        observed(levels, &rules, next.level).withheld.push((log.closed_by, next.pay.0));
    }
    Ok(())
}

fn open(path: &Path) -> io::Result<LogReader<File>> {
    LogReader::new(File::open(path)?).map_err(io::Error::other)
}
