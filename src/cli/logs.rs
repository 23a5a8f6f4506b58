use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use clap::Args;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde_json::json;

use super::failure::{Exit, Failure, Outcome};
use super::output::{Console, OutputFolder};
use crate::input::text::counted;
use crate::service::ledger::{Ledger, Location};

/// Write the logs of all sessions committed between two dates, for an audit
#[derive(Args)]
#[command(after_help = "Example:\n  gemfall logs --from 2026-11-01 --to 2026-11-30 --out november")]
pub(super) struct Logs {
    /// The first day, in UTC
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = day)]
    from: Option<Date>,
    /// The last day, in UTC
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = day)]
    to: Option<Date>,
    /// Write the practice sessions instead of the real ones
    #[arg(long)]
    practice: bool,
    /// A new or empty folder
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
}

fn day(text: &str) -> Result<Date, &'static str> {
    text.trim().parse().or(Err("write a day of the calendar, year first, such as 2026-11-30"))
}

impl Logs {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        let start_of = |day: Date| {
            Ok::<_, jiff::Error>(Offset::UTC.to_timestamp(day.into())?.as_second().max(0) as u64)
        };
        let from = self.from.map_or(Ok(0), start_of)?;
        let until = self
            .to
            .map_or(Ok(u64::MAX), |day| day.tomorrow().and_then(start_of))
            .unwrap_or(u64::MAX);
        if self.from.zip(self.to).is_some_and(|(from, to)| from > to) {
            return Err(Failure::usage("--from is after --to; swap them"));
        }
        let mut ledger = Ledger::open(location)?;
        let folder = OutputFolder::create(&self.out, |_| false)?;
        let (mut sessions, mut open) = (0_u64, 0_u64);
        ledger.for_each_session(self.practice, from..until, |ledger, stored| {
            (sessions, open) = (sessions + 1, open + u64::from(stored.closed_by.is_none()));
            let file = File::create(
                folder.draft().join(format!("{:08}-{}.gfr", stored.serial, stored.id)),
            )?;
            ledger.write_log(&stored, BufWriter::new(file))
        })?;
        folder.finish()?;
        if console.json {
            console.json_line(&json!({"logs": sessions, "unrevealed": open}))?;
        } else {
            writeln!(
                console,
                "Wrote {} to {}; {open} not revealed yet.",
                counted(sessions, "log"),
                self.out.display()
            )?;
        }
        Ok(Exit::Success)
    }
}
