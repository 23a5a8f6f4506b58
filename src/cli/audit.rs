use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use walkdir::WalkDir;

use super::arguments::{Threads, count};
use super::failure::{Exit, Failure, Outcome};
use super::input::{TallyArgument, cannot_read, in_file, read_text_file};
use super::logs::day;
use super::output::Console;
use super::output_file::OutputFile;
use super::output_kind::OutputKind;
use super::progress::{interruptible, with_bar};
use super::verify::{load_records, rules_hash};
use crate::audit::{AuditVerdict, Expectations, Folder, Kind, review};
use crate::proof::public_log::{Checkpoint, KeptCheckpoint, LEAVES_FILE, Series};
use crate::proof::receipt::{PublicKey, Records};
use crate::report::audit::{AUDIT_TITLE, audit_page, write_audit};
use crate::report::format::shell_path;

#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall audit november --public-key HEX --html audit.html
  gemfall audit november --checkpoint kept.checkpoint --rules duobao --deadline 2026-12-15

The tests look for rewritten history, wins withheld by closing a session, and players who were
tipped off. The exit code is 1 after any fault or failed test, and otherwise 3 if a session is not
revealed yet.")]
pub(super) struct Audit {
    /// The folder that holds one operator's .gfr files. Subfolders are read too
    folder: PathBuf,
    /// A key that the operator publishes. Every log must be signed by one of those given
    #[arg(long, value_name = "HEX")]
    public_key: Vec<PublicKey>,
    /// A checkpoint that someone kept. The folder must hold every session that it covers, unchanged
    #[arg(long, value_name = "FILE")]
    checkpoint: Vec<PathBuf>,
    /// The serial number of the first session to audit, if earlier ones were audited before
    #[arg(long, value_name = "N", value_parser = count, requires = "checkpoint")]
    from_serial: Option<u64>,
    /// An approved game: a file, a built-in name or a rules hash. Any other game is then a fault
    #[arg(long, value_name = "RULES|HASH")]
    rules: Vec<PathBuf>,
    /// Receipts and seals that a player kept. Each one's session must be in the folder, and agree with it
    #[arg(long, value_name = "FILE")]
    receipts: Vec<PathBuf>,
    /// After this day in UTC, an unrevealed session is a fault. If you give checkpoints, this applies only to the sessions that they cover
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = day)]
    deadline: Option<Date>,
    /// Audit the practice sessions instead of the real ones
    #[arg(long)]
    practice: bool,
    #[command(flatten)]
    long_runs: TallyArgument,
    /// Also write the audit as an HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

impl Audit {
    pub fn run(self, console: &mut Console) -> Outcome {
        let (expected, folder) = (self.expectations()?, self.read_folder()?);
        let long_runs = self.long_runs.load()?;
        let page = self
            .html
            .as_deref()
            .map(|path| OutputFile::create(path, OutputKind::Report(AUDIT_TITLE)))
            .transpose()?;
        self.threads.start()?;
        let control = interruptible();
        let reviewed = with_bar("verifying", None, control, || review(folder, &expected, control));
        let reviewed = reviewed.map_err(|(path, error)| match error.kind() {
            // A log from a later version is no fault, but no audit can pass without reading it.
            io::ErrorKind::Unsupported => in_file(&path, error),
            _ => cannot_read(&path, &error),
        })?;
        let rounds = Some(reviewed.rounds_to_simulate());
        let audited = with_bar("simulating the games", rounds, control, || {
            reviewed.test(&long_runs, control)
        });
        if control.is_stopped() {
            return Err(Failure::interrupted());
        }
        if audited.verdict != AuditVerdict::Failed && audited.sessions == 0 {
            let first = audited
                .findings
                .first()
                .map(|finding| format!(" ({}: {})", finding.file, finding.detail));
            return Err(Failure::usage(format!(
                "there is no session to audit{}; check the folder",
                first.unwrap_or_default()
            )));
        }

        if console.json { console.json_line(&audited) } else { write_audit(console, &audited) }?;
        if let Some(page) = page {
            page.finish_with(audit_page(&audited, self.command_line()))?;
        }
        Ok(match audited.verdict {
            AuditVerdict::Passed => Exit::Success,
            AuditVerdict::Unrevealed => Exit::Unrevealed,
            AuditVerdict::Failed => Exit::Failed,
        })
    }

    fn expectations(&self) -> Outcome<Expectations> {
        let mut records = Records::default();
        for path in &self.receipts {
            records.extend(load_records(path)?);
        }
        let checkpoints =
            self.checkpoint.iter().map(|path| Ok((path.clone(), self.read_checkpoint(path)?)));
        let today = Offset::UTC.to_datetime(Timestamp::now()).date();
        Ok(Expectations {
            public_keys: self.public_key.clone(),
            practice: self.practice,
            checkpoints: checkpoints.collect::<Outcome<_>>()?,
            from_serial: self.from_serial.unwrap_or(1),
            approved_rules: self
                .rules
                .iter()
                .map(|given| rules_hash(given))
                .collect::<Outcome<_>>()?,
            records,
            is_past_deadline: self.deadline.is_some_and(|deadline| today > deadline),
        })
    }

    fn read_checkpoint(&self, path: &Path) -> Outcome<Checkpoint> {
        let kept = KeptCheckpoint::parse(read_text_file(path)?);
        let checkpoint = kept.map_err(|error| in_file(path, error))?.checkpoint;
        let series = checkpoint.head.series;
        if series != Series::of(self.practice) {
            let remedy = if self.practice { "leave out" } else { "pass" };
            return Err(in_file(path, format!("it covers {series} sessions; {remedy} --practice")));
        }
        Ok(checkpoint)
    }

    /// The command that repeats this audit.
    fn command_line(&self) -> String {
        let word = |path: &PathBuf| shell_path(&path.to_string_lossy());
        let mut words = vec!["gemfall audit".into(), word(&self.folder)];
        words.extend(self.public_key.iter().map(|key| format!("--public-key {key}")));
        let files = [
            ("checkpoint", &self.checkpoint),
            ("rules", &self.rules),
            ("receipts", &self.receipts),
            ("tally", &self.long_runs.tally),
        ];
        for (flag, paths) in files {
            words.extend(paths.iter().map(|path| format!("--{flag} {}", word(path))));
        }
        words.extend(self.from_serial.map(|serial| format!("--from-serial {serial}")));
        words.extend(self.deadline.map(|day| format!("--deadline {day}")));
        words.extend(self.practice.then(|| "--practice".into()));
        words.join(" ")
    }

    fn read_folder(&self) -> Outcome<Folder> {
        self.folder.metadata().map_err(|error| cannot_read(&self.folder, &error))?;
        let mut folder = Folder::default();
        for entry in WalkDir::new(&self.folder).follow_links(true).sort_by_file_name() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let detail = "it cannot be opened; check its link and permissions";
                    folder.not_read.add(
                        Kind::NotRead,
                        error.path().unwrap_or(&self.folder),
                        detail,
                    );
                    continue;
                }
            };
            let (kind, name) = (entry.file_type(), entry.file_name().to_string_lossy());
            // macOS leaves a `._` file beside each one that it copies to other systems.
            if kind.is_dir() || name.starts_with("._") {
                continue;
            }
            if kind.is_file() && name.to_lowercase().ends_with(".gfr") {
                folder.logs.push(entry.into_path());
            } else if kind.is_file() && name.eq_ignore_ascii_case(LEAVES_FILE) {
                folder.leaves_files.push(entry.into_path());
            } else {
                let detail = "it is no .gfr file; if it holds logs, unpack or rename it";
                folder.not_read.add(Kind::NotRead, entry.path(), detail);
            }
        }
        // A checkpoint can still show that sessions are missing from a folder without any.
        if folder.logs.is_empty() && (self.checkpoint.is_empty() || folder.leaves_files.is_empty())
        {
            return Err(Failure::usage(format!(
                "{} holds no .gfr file; unpack any archive, or ask for the folder that `gemfall logs` writes",
                self.folder.display()
            )));
        }
        Ok(folder)
    }
}
