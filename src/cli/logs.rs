use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::PathBuf;

use clap::Args;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde_json::json;

use super::arguments::count;
use super::failure::{Exit, Failure, Outcome};
use super::output::Console;
use super::output_file::OutputFolder;
use crate::input::text::counted;
use crate::proof::public_log::{LEAVES_FILE, Series};
use crate::service::ledger::{Ledger, Location};

#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall logs --from 2026-11-01 --to 2026-11-30 --out november
  gemfall logs --from-serial 501 --out since-the-last-audit")]
pub(super) struct Logs {
    #[command(flatten)]
    days: Days,
    /// The first session's serial number
    #[arg(long, value_name = "N", value_parser = count)]
    from_serial: Option<u64>,
    /// The last session's serial number
    #[arg(long, value_name = "N", value_parser = count)]
    to_serial: Option<u64>,
    /// Write the practice sessions instead of the real ones
    #[arg(long)]
    practice: bool,
    /// The folder to write, which must be new or empty
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
}

#[derive(Args)]
pub(super) struct Days {
    /// The first day, in UTC
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = day)]
    from: Option<Date>,
    /// The last day, in UTC
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = day)]
    to: Option<Date>,
}

impl Days {
    pub fn unix_seconds(&self) -> Outcome<Range<u64>> {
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
        Ok(from..until)
    }
}

pub(super) fn day(text: &str) -> Result<Date, &'static str> {
    text.trim().parse().or(Err("write a day of the calendar, year first, such as 2026-11-30"))
}

impl Logs {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        let times = self.days.unix_seconds()?;
        if self.from_serial.zip(self.to_serial).is_some_and(|(from, to)| from > to) {
            return Err(Failure::usage("--from-serial is after --to-serial; swap them"));
        }
        let mut ledger = Ledger::open(location)?;
        let folder = OutputFolder::create(&self.out, |_| Vec::new())?;
        let (mut sessions, mut open) = (0_u64, 0_u64);
        let dated = ledger.serials_between(self.practice, times)?;
        let last = self.to_serial.unwrap_or(u64::MAX);
        let serials =
            dated.start.max(self.from_serial.unwrap_or(0))..dated.end.min(last.saturating_add(1));
        ledger.for_each_session(self.practice, serials, |ledger, stored| {
            (sessions, open) = (sessions + 1, open + u64::from(stored.closed_by.is_none()));
            // A log does not hold its currency, so its name tells `audit` which sums to keep apart.
            let currency =
                stored.currency.as_ref().map(|label| format!(".{label}")).unwrap_or_default();
            let file = File::create(
                folder.draft().join(format!("{:08}-{}{currency}.gfr", stored.serial, stored.id)),
            )?;
            ledger.write_log(&stored, BufWriter::new(file))
        })?;
        // The leaves come last, so that they hold every seal and close in the logs.
        let file = File::create(folder.draft().join(LEAVES_FILE))?;
        let leaves = write_leaves(&mut ledger, Series::of(self.practice), BufWriter::new(file))?;
        folder.finish()?;
        if console.json {
            console.json_line(&json!({"logs": sessions, "unrevealed": open, "leaves": leaves}))?;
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

/// Writes the whole public log, since each root depends on every earlier leaf. Gives its size.
fn write_leaves(ledger: &mut Ledger, series: Series, mut file: impl Write) -> Outcome<u64> {
    let mut written = 0;
    loop {
        let page = ledger.leaves(series, written)?;
        if page.is_empty() {
            file.flush()?;
            return Ok(written);
        }
        page.iter().try_for_each(|leaf| writeln!(file, "{leaf}"))?;
        written += page.len() as u64;
    }
}
