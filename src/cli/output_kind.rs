//! The kinds of file that commands write, and which existing file each may replace.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::failure::{Failure, Outcome};
use crate::audit::is_start_of;
use crate::authoring::BUILT_INS;
use crate::authoring::TextReader;
use crate::authoring::sheets::SheetFile;
use crate::game::fair::Link;
use crate::proof::log::LogReader;
use crate::proof::public_log::KeptCheckpoint;
use crate::proof::receipt::Digest;
use crate::service::ledger::SessionId;

/// Every kind shows what it is within this much of its start.
const MOST_BYTES_READ: u64 = 16 << 20;
const STAMP: &str = "# Until it is edited, this file may be replaced by gemfall ";

#[derive(Clone)]
pub(super) enum OutputKind {
    SessionLog(SessionId),
    TrialLog,
    Page,
    PageWithLog,
    /// An HTML report whose title starts with this.
    Report(&'static str),
    ParSheet,
    /// The sheets of a game, for a person to edit.
    Workbook,
    SweepCsv,
    Plot,
    Checkpoint,
    Tally,
    /// A file of a built-in game.
    BuiltIn,
    /// Rules that `command` made from `input`.
    Rules {
        command: &'static str,
        input: PathBuf,
    },
    /// The chain with this last link.
    Chain(Link),
    Backup,
}

impl OutputKind {
    pub fn is_secret(&self) -> bool {
        matches!(self, Self::Chain(_) | Self::Backup)
    }

    /// Refuses a path where this output would destroy something. `draft` is the output, once written.
    pub fn require_room(&self, path: &Path, draft: Option<&Path>) -> Outcome<()> {
        let cause = match path.metadata() {
            _ if is_log_of_a_database(path) => "is part of a database".into(),
            Err(_) => return Ok(()),
            Ok(file) if file.is_file() && file.len() == 0 && !self.is_secret() => return Ok(()),
            Ok(file) if file.is_file() && self.replaces(path, draft) == Some(true) => return Ok(()),
            Ok(_) => format!("exists already{}", self.what_it_replaces()),
        };
        Err(Failure::usage(format!(
            "{} {cause}; choose another name, or remove it first",
            path.display()
        )))
    }

    fn what_it_replaces(&self) -> &'static str {
        match self {
            Self::SessionLog(_) => ", and is not an earlier log of this session",
            Self::BuiltIn | Self::Rules { .. } | Self::Workbook => ", and may hold your edits",
            Self::Chain(_) | Self::Backup => "",
            _ => ", and is not an earlier output of this kind",
        }
    }

    /// `None` if the file cannot be read as this kind.
    fn replaces(&self, path: &Path, draft: Option<&Path>) -> Option<bool> {
        let bytes = start_of(path, MOST_BYTES_READ)?;
        let text = String::from_utf8_lossy(&bytes);
        let header = || Some(LogReader::new(&*bytes).ok()?.header().clone());
        let embedded_log = || {
            let (_, element) =
                text.split_once("<script type=\"application/octet-stream\" id=\"log\"")?;
            Some(!element.split_once('>')?.1.starts_with('<'))
        };
        Some(match self {
            // After a restore, the ledger may know less of a session than its log does.
            Self::SessionLog(id) => {
                let length = |file: &Path| file.metadata().map(|file| file.len()).ok();
                let goes_on =
                    |new| length(new) >= length(path) && is_start_of(path, new).unwrap_or(false);
                SessionId::from(header()?.commitment) == *id && draft.is_none_or(goes_on)
            }
            Self::TrialLog => header()?.trial_from.is_some(),
            Self::Page => !embedded_log()?,
            Self::PageWithLog => embedded_log()?,
            Self::Report(title) => {
                text.starts_with("<!DOCTYPE html>")
                    && text.contains("default-src 'none'; style-src 'unsafe-inline'")
                    && text.contains(&format!("<title>{title}"))
            }
            Self::ParSheet => {
                let summary = SheetFile { name: Some("Summary".into()), ..SheetFile::of(&bytes) };
                let cells = summary.read(&TextReader::default()).ok()?.cells;
                let has = |label| cells.iter().any(|cell| cell.column == 0 && cell.text == label);
                has("PAR sheet") && has("Made by")
            }
            Self::SweepCsv => {
                text.starts_with("\u{feff}label,")
                    && text.lines().next()?.contains(",rounds,rules_hash,")
            }
            Self::Workbook => false,
            Self::Plot => text.starts_with("<svg") && text.contains("\nRTP of "),
            Self::Checkpoint => {
                KeptCheckpoint::parse(&bytes).is_ok() && !text.contains("\"gemfall_copies\"")
            }
            Self::Tally => text.starts_with("{\"gemfall_tally\":"),
            Self::BuiltIn => BUILT_INS
                .iter()
                .any(|game| game.text == text || game.sheets.iter().any(|sheet| sheet.1 == text)),
            Self::Rules { command, input } => {
                is_same_file(input, path) || text == stamped(&text, command)
            }
            Self::Chain(last_link) => text.contains(&last_link.to_string()),
            Self::Backup => false,
        })
    }
}

/// The text to write for rules that `command` made from `input`. A result that goes elsewhere ends with
/// a comment that shows whose it is and whether it was edited. The user's own file gets none.
pub(super) fn rules_text(text: &str, command: &str, input: &Path, output: &Path) -> String {
    if input == output || is_same_file(input, output) {
        unstamped(text)
    } else {
        stamped(text, command)
    }
}

fn unstamped(text: &str) -> String {
    let lines = text.split_inclusive('\n').filter(|line| !line.starts_with(STAMP));
    lines.collect::<String>().trim_end().to_owned() + "\n"
}

fn stamped(text: &str, command: &str) -> String {
    let text = unstamped(text);
    format!("{text}\n{STAMP}{command} ({:.8}).\n", Digest::of(&text))
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!([one, other].map(fs::canonicalize), [Ok(one), Ok(other)] if one == other)
}

fn start_of(path: &Path, most_bytes: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(most_bytes).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// SQLite's files beside a database come and go, and may be empty, so their names alone are taken.
fn is_log_of_a_database(path: &Path) -> bool {
    let name = path.to_string_lossy();
    let database = ["-wal", "-shm", "-journal"].iter().find_map(|end| name.strip_suffix(end));
    let database = database.map(Path::new).filter(|database| database.is_file());
    database
        .and_then(|database| start_of(database, 16))
        .is_some_and(|start| start == b"SQLite format 3\0")
}
