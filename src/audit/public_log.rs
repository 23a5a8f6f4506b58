//! Holds the logs to the leaves of the public log, and the leaves to checkpoints that others kept.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::findings::{Findings, Kind};
use super::inputs::{Expectations, Unreadable};
use crate::game::fair::Commitment;
use crate::input::text::excerpt;
use crate::proof::public_log::tree::Frontier;
use crate::proof::public_log::{LEAVES_FILE, Leaf, Series};
use crate::proof::receipt::{Close, Digest, PublicKey, Seal};

/// Far more than any leaf has.
const MOST_LINE_BYTES: u64 = 1024;

/// A session whose log has verified.
pub(super) struct SignedSession<'a> {
    pub path: &'a Path,
    pub commitment: Commitment,
    pub seal: &'a Seal,
    pub close: Option<Close>,
}

/// A root that the first `size` leaves must give, and the file that says so.
struct Claim<'a> {
    file: &'a Path,
    size: u64,
    root: Digest,
}

/// The state of one pass over the leaves.
struct Comparison<'a> {
    leaves_file: &'a Path,
    expected: &'a Expectations,
    by_commitment: HashMap<Commitment, &'a SignedSession<'a>>,
    by_serial: HashMap<u64, &'a SignedSession<'a>>,
    last_serial: u64,
    last_covered_serial: u64,
    open: HashSet<Commitment>,
}

/// Gives the last serial that a checkpoint covers, or 0.
pub(super) fn review(
    leaves_files: &[PathBuf],
    sessions: &[SignedSession<'_>],
    expected: &Expectations,
    findings: &mut Findings,
) -> Result<u64, Unreadable> {
    let mut claims = signed_claims(sessions, expected, findings);
    let covered_leaves = claims.iter().map(|claim| claim.size).max().unwrap_or(0);
    // A folder of several exports has several files of leaves. Each must begin the longest.
    let mut exports = Vec::new();
    for file in leaves_files {
        let mut tree = Frontier::default();
        for_each_line(file, |leaf| drop(tree.push(leaf)))?;
        exports.push(Claim { file, size: tree.size, root: tree.root() });
    }
    exports.sort_by_key(|export| export.size);
    let Some(Claim { file: leaves_file, size, .. }) = exports.pop() else {
        for claim in claims {
            let detail = format!(
                "the folder has no {LEAVES_FILE} to hold to it; ask for all that `gemfall logs` writes"
            );
            findings.add(Kind::BadCheckpoint, claim.file, detail);
        }
        return Ok(0);
    };
    claims.extend(exports);
    claims.sort_by_key(|claim| std::cmp::Reverse(claim.size));

    let mut comparison = Comparison {
        leaves_file,
        expected,
        by_commitment: sessions.iter().map(|session| (session.commitment, session)).collect(),
        by_serial: sessions.iter().map(|session| (session.seal.serial, session)).collect(),
        last_serial: 0,
        last_covered_serial: 0,
        open: HashSet::new(),
    };
    let mut tree = Frontier::default();
    let mut check_roots = |tree: &Frontier, findings: &mut Findings| {
        while let Some(claim) = claims.pop_if(|claim| claim.size == tree.size) {
            if claim.root != tree.root() {
                let (file, leaves) = (leaves_file.display(), claim.size);
                let detail = format!("{file} gives another root after leaf {leaves}");
                findings.add(Kind::TwoHistories, claim.file, detail);
            }
        }
    };
    check_roots(&tree, findings);
    for_each_line(leaves_file, |leaf| {
        tree.push(leaf);
        comparison.add(leaf, tree.size, tree.size <= covered_leaves, findings);
        check_roots(&tree, findings);
    })?;
    for claim in claims {
        let (file, leaves) = (leaves_file.display(), claim.size);
        let detail = format!("it ends after leaf {leaves}, and {file} ends after leaf {size}");
        findings.add(Kind::BadCheckpoint, claim.file, detail);
    }
    Ok(comparison.last_covered_serial)
}

/// What the checkpoints say, if the operator signed them.
fn signed_claims<'a>(
    sessions: &[SignedSession<'_>],
    expected: &'a Expectations,
    findings: &mut Findings,
) -> Vec<Claim<'a>> {
    let sealers: HashSet<PublicKey> = sessions.iter().map(|one| one.seal.public_key).collect();
    let mut claims = Vec::new();
    for (file, checkpoint) in &expected.checkpoints {
        let (head, (first_file, first)) = (checkpoint.head, &expected.checkpoints[0]);
        let is_signed = match &expected.public_keys[..] {
            [] => sealers.iter().chain([&head.first_key]).any(|&key| checkpoint.is_signed_by(key)),
            given => given.iter().any(|&key| checkpoint.is_signed_by(key)),
        };
        if !is_signed {
            let detail = "no key of the operator's signed it: it was edited, or is another's";
            findings.add(Kind::BadCheckpoint, file, detail);
            continue;
        }
        if head.first_key != first.head.first_key {
            let detail = format!("it is of another ledger than {}", first_file.display());
            findings.add(Kind::TwoHistories, file, detail);
        }
        claims.push(Claim { file, size: head.size, root: head.root });
    }
    claims
}

fn for_each_line(path: &Path, mut visit: impl FnMut(&str)) -> Result<(), Unreadable> {
    let mut read = || {
        let (mut file, mut line) = (BufReader::new(File::open(path)?), Vec::new());
        while (&mut file).take(MOST_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
            // Copying the file as text can add a byte order mark, carriage returns or a blank line.
            let text = String::from_utf8_lossy(&line);
            let text = text.trim_start_matches('\u{feff}').trim_end();
            if !text.is_empty() {
                visit(text);
            }
            line.clear();
        }
        Ok(())
    };
    read().map_err(|error: io::Error| (path.into(), error))
}

impl Comparison<'_> {
    /// A log's signature holds for one statement only, so it fits a leaf exactly if both say the same.
    fn add(&mut self, leaf: &str, line: u64, is_covered: bool, findings: &mut Findings) {
        let series = Series::of(self.expected.practice);
        match Leaf::parse(leaf) {
            Some(Leaf::Seal { series: own, serial, commitment }) if own == series => {
                if serial != self.last_serial.saturating_add(1) || !self.open.insert(commitment) {
                    let detail = format!("line {line} seals serial {serial} out of turn, or again");
                    findings.add(Kind::BadPublicLog, self.leaves_file, detail);
                    self.open.insert(commitment);
                }
                self.last_serial = serial;
                if is_covered {
                    self.last_covered_serial = serial;
                }
                self.compare_seal(leaf, serial, commitment, is_covered, findings);
            }
            Some(Leaf::Close { commitment }) if self.open.remove(&commitment) => {
                self.compare_close(leaf, commitment, is_covered, findings);
            }
            _ => {
                let detail = format!(
                    "line {line} is no seal of a {series} session, nor the close of an open one: {}",
                    excerpt(leaf)
                );
                findings.add(Kind::BadPublicLog, self.leaves_file, detail);
            }
        }
    }

    fn compare_seal(
        &self,
        leaf: &str,
        serial: u64,
        commitment: Commitment,
        is_covered: bool,
        findings: &mut Findings,
    ) {
        if let Some(SignedSession { path, seal, .. }) = self.by_commitment.get(&commitment) {
            if !seal.public_key.signed(leaf, &seal.signature) {
                let detail = format!(
                    "it has serial {}, and the public log has another seal for it, as serial {serial}",
                    seal.serial
                );
                findings.add(Kind::Rewritten, path, detail);
            }
        } else if let Some(other) = self.by_serial.get(&serial) {
            let detail = format!("the public log gives its serial, {serial}, to {commitment}");
            findings.add(Kind::Rewritten, other.path, detail);
        } else if is_covered && serial >= self.expected.from_serial {
            let detail = format!(
                "a checkpoint covers it as serial {serial}, but its log is missing or damaged"
            );
            findings.add(Kind::MissingSession, commitment.to_string(), detail);
        }
    }

    fn compare_close(
        &self,
        leaf: &str,
        commitment: Commitment,
        is_covered: bool,
        findings: &mut Findings,
    ) {
        let Some(session) = self.by_commitment.get(&commitment) else { return };
        let detail = match &session.close {
            Some(close) if !session.seal.public_key.signed(leaf, &close.signature) => {
                "the public log closes it with other rounds, stakes or closer"
            }
            None if is_covered => "a checkpoint covers its close, and this log stops before that",
            _ => return,
        };
        findings.add(Kind::Rewritten, session.path, detail);
    }
}
