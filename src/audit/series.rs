//! What is wrong with a set of logs, apart from its statistics.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::input::text::counted;
use crate::proof::log::{LogError, LogReader};
use crate::proof::verify::{Report, Summary, Verdict};

pub(super) struct Entry {
    pub path: PathBuf,
    pub report: Report,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Failed,
    TwoHistories,
    RepeatedServerSeed,
    MissingSerials,
    RepeatedSerial,
    BadCarriedState,
    Unrevealed,
    NotRead,
    Unsigned,
    RepeatedClientSeed,
    EarlierSessionAbsent,
    LeftOut,
    ReturnUntested,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Finding {
    pub kind: Kind,
    pub file: String,
    pub detail: String,
}

impl Kind {
    /// The others are notes, which an honest operator's logs may have too.
    pub fn is_fault(self) -> bool {
        self < Self::Unrevealed
    }
}

type Sound<'a> = (&'a Entry, &'a Summary);

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    fn add(&mut self, kind: Kind, entry: &Entry, detail: impl Into<String>) {
        self.0.push(Finding {
            kind,
            file: entry.path.display().to_string(),
            detail: detail.into(),
        });
    }
}

/// Gives the findings, and one sound log for each session of the kind that is audited.
pub(super) fn review(entries: &[Entry], practice: bool) -> (Vec<Finding>, Vec<&Entry>) {
    let mut findings = Findings::default();
    let mut sessions = one_log_a_session(entries, practice, &mut findings);
    sessions.sort_by_key(|(_, log)| log.seal.as_ref().map(|seal| seal.serial));
    for &(entry, log) in &sessions {
        if log.server_seed.is_none() {
            findings.add(
                Kind::Unrevealed,
                entry,
                format!(
                    "its {} cannot be proved until the reveal",
                    counted(entry.report.rounds, "round")
                ),
            );
        }
        if log.seal.is_none() {
            findings.add(
                Kind::Unsigned,
                entry,
                "it has no serial, so nothing shows whether sessions around it are missing",
            );
        }
    }
    check_serials(entries, &sessions, practice, &mut findings);
    check_seeds(&sessions, &mut findings);
    check_carried_state(&sessions, &mut findings);
    (findings.0, sessions.into_iter().map(|(entry, _)| entry).collect())
}

fn one_log_a_session<'a>(
    entries: &'a [Entry],
    practice: bool,
    findings: &mut Findings,
) -> Vec<Sound<'a>> {
    let mut by_commitment = BTreeMap::<_, Vec<Sound<'_>>>::new();
    for entry in entries {
        let is_sound = entry.report.verdict != Verdict::Failed;
        match entry.report.log.as_ref().filter(|log| is_sound || log.trial) {
            None => findings.add(Kind::Failed, entry, &entry.report.reason),
            Some(log) if log.trial => {
                findings.add(Kind::LeftOut, entry, "it is a trial, and no session")
            }
            Some(log) if log.seal.as_ref().is_some_and(|seal| seal.practice) != practice => {
                let detail = if practice {
                    "it is a real session"
                } else {
                    "it is a practice session; --practice audits those"
                };
                findings.add(Kind::LeftOut, entry, detail);
            }
            Some(log) => by_commitment.entry(log.commitment).or_default().push((entry, log)),
        }
    }
    let fullest = by_commitment.into_values().filter_map(|mut logs| {
        logs.sort_by_key(|(entry, log)| (log.server_seed.is_some(), entry.report.rounds));
        let (kept, kept_log) = logs.pop()?;
        for (entry, log) in logs {
            let may_be_earlier = log.server_seed.is_none() || entry.report == kept.report;
            if may_be_earlier && is_start_of(&entry.path, &kept.path).unwrap_or(false) {
                findings.add(
                    Kind::LeftOut,
                    entry,
                    format!("it is a copy or an earlier log of {}", kept.path.display()),
                );
            } else {
                findings.add(
                    Kind::TwoHistories,
                    entry,
                    format!("{} has the same commitment, and other rounds", kept.path.display()),
                );
            }
        }
        Some((kept, kept_log))
    });
    fullest.collect()
}

/// Whether all that one log says before its end is also in the other.
fn is_start_of(start: &Path, whole: &Path) -> Result<bool, LogError> {
    let [mut start, mut whole] =
        [LogReader::new(File::open(start)?)?, LogReader::new(File::open(whole)?)?];
    let (ours, theirs) = (start.header(), whole.header());
    if (&ours.seal, ours.carried) != (&theirs.seal, theirs.carried)
        || (ours.client_seed.is_some() && ours.client_seed != theirs.client_seed)
    {
        return Ok(false);
    }
    while let Some(record) = start.next_record()? {
        if whole
            .next_record()?
            .is_none_or(|other| (other.stake, other.packed) != (record.stake, record.packed))
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn check_serials(
    entries: &[Entry],
    sessions: &[Sound<'_>],
    practice: bool,
    findings: &mut Findings,
) {
    let serial_of = |entry: &Entry| {
        entry
            .report
            .log
            .as_ref()?
            .seal
            .as_ref()
            .filter(|seal| seal.practice == practice)
            .map(|seal| seal.serial)
    };
    let numbered: Vec<_> =
        sessions.iter().filter_map(|&(entry, _)| Some((serial_of(entry)?, entry))).collect();
    let failed: Vec<_> = entries
        .iter()
        .filter(|entry| entry.report.verdict == Verdict::Failed)
        .filter_map(serial_of)
        .collect();
    for pair in numbered.windows(2) {
        let [(before, earlier), (serial, entry)] = [pair[0], pair[1]];
        match serial - before {
            0 => findings.add(
                Kind::RepeatedSerial,
                entry,
                format!("{} has serial {serial} too", earlier.path.display()),
            ),
            // A log that failed is reported as that, and not as missing too.
            _ if (before + 1..serial).all(|between| failed.contains(&between)) => {}
            2 => findings.add(
                Kind::MissingSerials,
                entry,
                format!("serial {} is missing before it", before + 1),
            ),
            _ => findings.add(
                Kind::MissingSerials,
                entry,
                format!("serials {} to {} are missing before it", before + 1, serial - 1),
            ),
        }
    }
}

fn check_seeds(sessions: &[Sound<'_>], findings: &mut Findings) {
    let (mut server_seeds, mut client_seeds) = (HashMap::new(), HashMap::new());
    for &(entry, log) in sessions {
        if let Some(other) = log
            .server_seed
            .as_ref()
            .and_then(|seed| server_seeds.insert(seed.expose(), &entry.path))
        {
            findings.add(
                Kind::RepeatedServerSeed,
                entry,
                format!("{} has the same server seed", other.display()),
            );
        }
        if let Some(other) = log
            .client_seed
            .as_ref()
            .and_then(|seed| client_seeds.insert(seed.as_str(), &entry.path))
        {
            let detail = format!(
                "{} has the same client seed, so the operator could have searched for a server seed",
                other.display()
            );
            findings.add(Kind::RepeatedClientSeed, entry, detail);
        }
    }
}

fn check_carried_state(sessions: &[Sound<'_>], findings: &mut Findings) {
    let by_commitment: HashMap<_, _> =
        sessions.iter().map(|&(entry, log)| (log.commitment, (entry, log))).collect();
    let mut heirs = HashMap::new();
    for &(entry, log) in sessions {
        let Some(carried) = log.carried else { continue };
        if let Some(other) = heirs.insert(carried.commitment, &entry.path) {
            findings.add(
                Kind::BadCarriedState,
                entry,
                format!("{} takes over from the same session", other.display()),
            );
        }
        let Some(&(earlier, before)) = by_commitment.get(&carried.commitment) else {
            findings.add(
                Kind::EarlierSessionAbsent,
                entry,
                format!("its carried state is unchecked without the log of {}", carried.commitment),
            );
            continue;
        };
        let file = earlier.path.display();
        let is_later = before
            .seal
            .as_ref()
            .zip(log.seal.as_ref())
            .is_some_and(|(before, own)| before.serial >= own.serial);
        if before.rules_hash != log.rules_hash || is_later {
            findings.add(
                Kind::BadCarriedState,
                entry,
                format!("it takes over from {file}, which has other rules or came later"),
            );
        } else if before.server_seed.is_none() {
            findings.add(
                Kind::EarlierSessionAbsent,
                entry,
                format!("its carried state is unchecked, since {file} is not the final log"),
            );
        } else if before.end != carried.progress {
            let [took, left] = [carried.progress, before.end].map(|progress| {
                format!(
                    "{} with stake sum {}",
                    counted(progress.drills, "drill"),
                    progress.stake_sum
                )
            });
            findings.add(
                Kind::BadCarriedState,
                entry,
                format!("it starts from {took}, and {file} ends with {left}"),
            );
        }
    }
}
