use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::failure::{Exit, Outcome};
use super::input::{DEFAULT_RULES, load_rules};
use super::output::Console;
use crate::input::text::counted;
use crate::service::ledger::{Ledger, Location, NewSession, SessionId};

/// Start a session: take a secret server seed, and print the commitment to it
#[derive(Args)]
#[command(after_help = "Examples:\n  gemfall commit duobao\n  gemfall commit --after SESSION")]
pub(super) struct Commit {
    /// A rules file, or the name of a built-in game [default: duobao, or the rules of --after]
    rules: Option<PathBuf>,
    /// Take over the progress of this revealed session
    #[arg(long, value_name = "SESSION")]
    after: Option<SessionId>,
}

impl Commit {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        let given = self.rules.as_deref().map(load_rules).transpose()?;
        let mut ledger = if self.after.is_some() {
            Ledger::open(location)?
        } else {
            Ledger::open_or_create(location)?
        };
        let rules = match (given, &self.after) {
            (Some(rules), _) => rules,
            (None, Some(after)) => ledger.session(after)?.session.rules().clone(),
            (None, None) => load_rules(Path::new(DEFAULT_RULES))?,
        };
        let new = NewSession { rules: &rules, after: self.after.as_ref(), practice: false };
        let stored = ledger.write(|ledger| ledger.commit(&new))?;
        if console.json {
            console.json_line(&stored.view())?;
            return Ok(Exit::Success);
        }
        writeln!(console, "session     {}", stored.id)?;
        writeln!(console, "game        {}", rules.name())?;
        writeln!(console, "commitment  {}", stored.commitment())?;
        writeln!(console, "rules hash  {}", rules.hash())?;
        writeln!(console, "public key  {}", stored.key.public_key())?;
        if let Some(carried) = stored.session.carried {
            writeln!(console, "carried     {}", counted(carried.progress.drills, "drill"))?;
        }
        writeln!(
            console,
            "\nThe player keeps the commitment, and only then chooses a client seed:"
        )?;
        writeln!(
            console,
            "  gemfall play {} --client-seed TEXT{}",
            stored.id,
            super::play::ledger_flag(location)
        )?;
        Ok(Exit::Success)
    }
}
