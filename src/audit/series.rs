//! What is wrong with a set of logs, apart from its statistics.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use super::findings::{Findings, Kind};
use super::inputs::Expectations;
use crate::game::fair::Link;
use crate::input::currency::Currency;
use crate::input::text::counted;
use crate::proof::log::{LogError, LogReader};
use crate::proof::verify::{Report, Summary, Verdict};

pub(super) struct Entry {
    pub path: PathBuf,
    pub report: Report,
    pub currency: Option<Currency>,
}

/// The label in a name that `gemfall logs` gave: `SERIAL-SESSION.LABEL.gfr`.
pub(super) fn currency_in_name(path: &Path) -> Option<Currency> {
    let (start, label) = path.file_stem()?.to_str()?.split_once('.')?;
    let (serial, session) = start.split_once('-')?;
    label.parse().ok().filter(|_| serial.parse::<u64>().is_ok() && session.len() == 16)
}

/// A log that has verified, and what it says.
pub(super) type Sound<'a> = (&'a Entry, &'a Summary);

impl AsRef<Path> for Entry {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

/// Gives one sound log for each session of the series that is audited, in order of serial.
pub(super) fn review<'a>(
    entries: &'a [Entry],
    expected: &Expectations,
    findings: &mut Findings,
) -> Vec<Sound<'a>> {
    let mut sessions = one_log_a_session(entries, expected.practice, findings);
    sessions.sort_by_key(|(_, log)| log.seal.as_ref().map(|seal| seal.serial));
    for &(entry, _) in sessions.iter().filter(|(_, log)| log.seal.is_none()) {
        let detail = "it has no serial, so nothing shows whether sessions around it are missing";
        findings.add(Kind::Unsigned, entry, detail);
    }
    check_serials(entries, &sessions, expected.practice, findings);
    check_seeds(&sessions, findings);
    check_links(&sessions, findings);
    check_carried_state(&sessions, findings);
    check_games(&sessions, expected, findings);
    sessions
}

/// Reports the sessions that are not revealed, and those that were revealed without a round. With
/// checkpoints, the deadline holds only for the serials that they cover.
pub(super) fn review_reveals(
    sessions: &[Sound<'_>],
    is_past_deadline: bool,
    last_covered_serial: Option<u64>,
    findings: &mut Findings,
) {
    for &(entry, log) in sessions {
        let rounds = counted(entry.report.rounds, "round");
        let serial = log.seal.as_ref().map_or(0, |seal| seal.serial);
        let is_due = is_past_deadline && last_covered_serial.is_none_or(|last| serial <= last);
        let (kind, detail) = match log.server_seed {
            None if is_due => {
                (Kind::Overdue, format!("it has {rounds}, and is not revealed by the deadline"))
            }
            None => (
                Kind::Unrevealed,
                format!("it has {rounds}, and cannot be proved until the reveal"),
            ),
            Some(_) if entry.report.rounds == 0 => {
                let detail =
                    "the player left, or the operator saw the first bet and would not play";
                (Kind::NoRounds, detail.into())
            }
            Some(_) => continue,
        };
        findings.add(kind, entry, detail);
    }
}

fn check_games(sessions: &[Sound<'_>], expected: &Expectations, findings: &mut Findings) {
    let (mut first_hashes, mut noted) = (HashMap::new(), HashSet::new());
    for &(entry, Summary { name, rules_hash, .. }) in sessions {
        let first = *first_hashes.entry(name).or_insert(rules_hash);
        if expected.approved_rules.contains(rules_hash) {
            continue;
        }
        if !expected.approved_rules.is_empty() {
            let detail = format!("its game is named {name}, and has the rules hash {rules_hash}");
            findings.add(Kind::UnapprovedRules, entry, detail);
        } else if first != rules_hash && noted.insert(rules_hash) {
            let detail = format!(
                "its {name} has the rules hash {rules_hash}, and an earlier one has {first}; \
                 give --rules the approved games"
            );
            findings.add(Kind::SameName, entry, detail);
        }
    }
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
pub(crate) fn is_start_of(start: &Path, whole: &Path) -> Result<bool, LogError> {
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
            .filter(|_| !log.blind)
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

/// Each link gives all that come before it. So if two sessions share any, one holds the other's first.
fn check_links(sessions: &[Sound<'_>], findings: &mut Findings) {
    let blind = sessions.iter().filter(|(_, log)| log.blind);
    let starts = blind.filter_map(|&(entry, log)| {
        Some((log.client_seed.as_ref()?.as_str().parse::<Link>().ok()?, entry))
    });
    let mut first_with = HashMap::new();
    for (start, entry) in starts.clone() {
        first_with.entry(start).or_insert(entry);
    }
    for (start, entry) in starts {
        let mut reader = File::open(&entry.path).ok().and_then(|file| LogReader::new(file).ok());
        let later = std::iter::from_fn(|| reader.as_mut()?.next_record().ok()??.link);
        let mut owners = [start].into_iter().chain(later).filter_map(|link| first_with.get(&link));
        if let Some(other) = owners.find(|owner| owner.path != entry.path) {
            let detail = format!(
                "{} is on the same chain, so the operator could foresee rounds",
                other.path.display()
            );
            findings.add(Kind::SharedLink, entry, detail);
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
        let currencies = earlier.currency.as_ref().zip(entry.currency.as_ref());
        if before.rules_hash != log.rules_hash
            || is_later
            || currencies.is_some_and(|(a, b)| a != b)
        {
            findings.add(
                Kind::BadCarriedState,
                entry,
                format!("it takes over from {file}, which has other rules or another currency, or came later"),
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
