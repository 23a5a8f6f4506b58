use std::path::PathBuf;

use clap::Args;
use walkdir::WalkDir;

use super::arguments::Threads;
use super::failure::{Exit, Failure, Outcome};
use super::input::cannot_read;
use super::output::{Console, OutputFile};
use super::progress::{interruptible, with_bar};
use crate::audit::{AuditVerdict, Finding, Kind, audit};
use crate::proof::receipt::PublicKey;
use crate::report::audit::{audit_page, write_audit};
use crate::report::format::shell_path;

/// Verify a folder of logs, and test the operator for missing sessions, biased gems and timely closes
#[derive(Args)]
#[command(after_help = "\
Example:
  gemfall audit november --public-key HEX --html audit.html

Exits 1 on any fault or failed test, else 3 if a session is not revealed yet.")]
pub(super) struct Audit {
    /// One operator's .gfr files, in any subfolders
    folder: PathBuf,
    /// A key that the operator publishes. Every log must be signed by one of those given
    #[arg(long, value_name = "HEX")]
    public_key: Vec<PublicKey>,
    /// Audit the practice sessions instead of the real ones
    #[arg(long)]
    practice: bool,
    /// Also write the audit as a page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

impl Audit {
    pub fn run(self, console: &mut Console) -> Outcome {
        let (files, not_read) = self.logs()?;
        let inputs: Vec<_> = files.iter().map(PathBuf::as_path).collect();
        let page =
            self.html.as_deref().map(|path| OutputFile::create(path, &inputs)).transpose()?;
        self.threads.start()?;
        let watch = interruptible();
        let audited = with_bar("auditing", None, watch, || {
            audit(&files, not_read, self.public_key.clone(), self.practice, watch)
        });
        let audited = audited.map_err(|(path, error)| cannot_read(&path, &error))?;
        if watch.is_stopped() {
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
            let keys: String =
                self.public_key.iter().map(|key| format!(" --public-key {key}")).collect();
            let practice = if self.practice { " --practice" } else { "" };
            page.finish_with(audit_page(
                &audited,
                format!(
                    "gemfall audit {}{keys}{practice}",
                    shell_path(&self.folder.to_string_lossy())
                ),
            ))?;
        }
        Ok(match audited.verdict {
            AuditVerdict::Passed => Exit::Success,
            AuditVerdict::Unrevealed => Exit::Unrevealed,
            AuditVerdict::Failed => Exit::BadLog,
        })
    }

    /// The logs, and a note of everything else, which could hide some.
    fn logs(&self) -> Outcome<(Vec<PathBuf>, Vec<Finding>)> {
        self.folder.metadata().map_err(|error| cannot_read(&self.folder, &error))?;
        let (mut files, mut not_read) = (Vec::new(), Vec::new());
        for entry in WalkDir::new(&self.folder).follow_links(true).sort_by_file_name() {
            let (path, detail) = match entry {
                // macOS leaves a `._` file beside each one that it copies to other systems.
                Ok(entry)
                    if entry.file_type().is_dir()
                        || entry.file_name().as_encoded_bytes().starts_with(b"._") =>
                {
                    continue;
                }
                Ok(entry)
                    if entry.file_type().is_file()
                        && entry
                            .path()
                            .extension()
                            .is_some_and(|end| end.eq_ignore_ascii_case("gfr")) =>
                {
                    files.push(entry.into_path());
                    continue;
                }
                Ok(entry) => {
                    (entry.into_path(), "it is no .gfr file; if it holds logs, unpack or rename it")
                }
                Err(error) => (
                    error.path().unwrap_or(&self.folder).into(),
                    "it cannot be opened; check its link and permissions",
                ),
            };
            not_read.push(Finding {
                kind: Kind::NotRead,
                file: path.display().to_string(),
                detail: detail.into(),
            });
        }
        if files.is_empty() {
            return Err(Failure::usage(format!(
                "{} holds no .gfr file; unpack any archive, or ask for the folder that `gemfall logs` writes",
                self.folder.display()
            )));
        }
        Ok((files, not_read))
    }
}
