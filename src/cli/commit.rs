use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::failure::{Exit, Failure, Outcome};
use super::input::{DEFAULT_RULES, load_rules};
use super::output::{Console, note};
use crate::input::currency::Currency;
use crate::input::text::counted;
use crate::service::ledger::{Ledger, Location, NewSession, SessionId};

#[derive(Args)]
#[command(
    after_help = "Examples:\n  gemfall commit duobao\n  gemfall commit duobao --blind\n  gemfall commit --after SESSION"
)]
pub(super) struct Commit {
    /// A rules file, or the name of a built-in game [default: duobao, or the rules of --after]
    rules: Option<PathBuf>,
    /// Start a blind session: each round also needs a secret from the player, so nobody can foresee it
    #[arg(long)]
    blind: bool,
    /// A label for the session's money, such as EUR. Sessions that follow it keep the label
    #[arg(long, value_name = "LABEL")]
    currency: Option<Currency>,
    /// Continue the bricks and level of this revealed session. If it was blind, the new one is too
    #[arg(long, value_name = "SESSION")]
    after: Option<SessionId>,
}

impl Commit {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        let given = self.rules.as_deref().map(load_rules).transpose()?;
        let mut ledger = if self.after.is_some() {
            Ledger::open(location)?
        } else {
            Ledger::open_to_play(location, true)?
        };
        if ledger.is_new {
            note(format!("Made a new ledger: {location}"));
        }
        let rules = match (given, &self.after) {
            (Some(rules), _) => rules,
            (None, Some(after)) => ledger.session(after)?.session.rules().clone(),
            (None, None) => load_rules(Path::new(DEFAULT_RULES))?,
        };
        if let Some(after) = self.after.as_ref().filter(|_| self.blind)
            && !ledger.session(after)?.session.is_blind()
        {
            return Err(Failure::usage(format!(
                "session {after} is not blind, and the one that follows it keeps its mode; leave out --blind or --after"
            )));
        }
        if let Some(after) = self.after.as_ref().filter(|_| self.currency.is_some())
            && ledger.session(after)?.currency != self.currency
        {
            return Err(Failure::usage(format!(
                "session {after} is not in that currency, and progress stays in its own; leave out --currency or --after"
            )));
        }
        let new = NewSession {
            after: self.after.as_ref(),
            blind: self.blind,
            currency: self.currency.as_ref(),
            ..NewSession::of(&rules)
        };
        let stored = ledger.write(|ledger| ledger.commit(&new))?;
        if console.json {
            console.json_line(&stored.view())?;
            return Ok(Exit::Success);
        }
        writeln!(console, "session     {}", stored.id)?;
        writeln!(console, "game        {}", rules.name())?;
        stored
            .currency
            .iter()
            .try_for_each(|currency| writeln!(console, "currency    {currency}"))?;
        writeln!(console, "commitment  {}", stored.commitment())?;
        writeln!(console, "rules hash  {}", rules.hash())?;
        writeln!(console, "public key  {}", stored.key.public_key())?;
        if let Some(carried) = stored.session.carried {
            writeln!(console, "carried     {}", counted(carried.progress.drills, "drill"))?;
        }
        let (choice, bet) = if stored.session.is_blind() {
            writeln!(console, "mode        blind")?;
            let chain = format!("gemfall chain {0}.chain --session {0}", stored.id);
            ("makes a secret chain", format!("$({chain}) --link $({chain} --nonce 0)"))
        } else {
            ("chooses a client seed", "TEXT".into())
        };
        let (id, ledger) = (&stored.id, super::play::ledger_flag(location));
        writeln!(console, "\nThe player keeps the commitment, and only then {choice}:")?;
        writeln!(console, "  gemfall play {id} --client-seed {bet}{ledger}")?;
        Ok(Exit::Success)
    }
}
