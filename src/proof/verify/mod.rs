//! Holds a log to its seeds and to the player's own records (spec, section 7).
//!
//! Only the reference resolver is used here, never the simulator's kernel.

mod anchors;
mod difference;
mod evidence;
mod report;
mod rounds;

use std::io::{self, Read, Seek};
use std::mem;

pub use anchors::{AnchorCheck, AnchorChecks, Anchors};
use rayon::prelude::*;
pub use report::{Place, Report, Summary, Verdict};

use self::evidence::Evidence;
use self::report::Failure;
use self::rounds::RoundChecker;
use crate::proof::log::{JourneyTracker, LogError, LogReader, Record, Trailer};

/// Checks every round of a log, in parallel and in flat memory.
///
/// The log is read twice, because its server seed comes last. A log that is wrong in any way gives
/// [`Verdict::Failed`]; the error is for a failure to read. A sound log that a later version of
/// gemfall wrote gets no verdict, but an error of the kind [`io::ErrorKind::Unsupported`].
pub fn verify(log: impl Read + Seek, anchors: &Anchors) -> io::Result<Report> {
    let mut report = Report::default();
    match check(log, anchors, &mut report) {
        Ok(()) => report.conclude(),
        Err(Failure::Unreadable(error)) => return Err(error),
        Err(Failure::Wrong { reason, place }) => (report.reason, report.place) = (reason, place),
    }
    Ok(report)
}

fn check(mut log: impl Read + Seek, anchors: &Anchors, report: &mut Report) -> Result<(), Failure> {
    let start = log.stream_position().map_err(LogError::Io)?;
    let reader = LogReader::new(&mut log)?;
    let header = reader.header().clone();
    let trailer = reader.finish()?;
    report.rounds = trailer.rounds;
    report.anchors = anchors.compare(&header, &trailer);
    let summary = report.log.insert(Summary::new(&header, &trailer));
    anchors.require(&header, &trailer)?;
    summary.server_seed = anchors.server_seed_for(&header, &trailer)?;

    log.seek(io::SeekFrom::Start(start)).map_err(LogError::Io)?;
    let mut reader = LogReader::new(&mut log)?;
    let changed = || Failure::new("the log changed while it was read; verify a copy of it");
    if *reader.header() != header {
        return Err(changed());
    }
    check_rounds(&mut reader, &trailer, anchors, summary)?;
    if reader.finish()? == trailer { Ok(()) } else { Err(changed()) }
}

fn check_rounds(
    reader: &mut LogReader<impl Read>,
    trailer: &Trailer,
    anchors: &Anchors,
    summary: &mut Summary,
) -> Result<(), Failure> {
    let header = reader.header().clone();
    let server_seed = summary.server_seed.clone();
    let checker = RoundChecker::new(&header, server_seed.as_ref());
    let mut evidence = Evidence::new(&header, anchors)?;
    let mut journey = JourneyTracker::new(&header);
    let mut checked = Vec::new();
    loop {
        let (batch, read_error) = match next_batch(reader) {
            Ok(batch) => (batch, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        // Rounds settle in order on this thread, while the other threads check the next batch.
        let earlier = mem::take(&mut checked);
        rayon::in_place_scope(|scope| {
            let checks = batch.into_par_iter().map(|record| (checker.check(&record), record));
            scope.spawn(|_| checked = checks.collect());
            earlier.into_iter().try_for_each(|(check, record)| {
                journey.follow_link(&record)?;
                let (round, prize) = check?;
                let played = journey.settle(round, &record, prize)?;
                evidence.add(&played, &record.packed).map(|()| summary.add(&played))
            })
        })?;
        if let Some(error) = read_error {
            return Err(error.into());
        } else if checked.is_empty() {
            break;
        }
    }
    summary.end = journey.progress.unwrap_or_default();
    evidence.finish(trailer, summary)
}

/// Enough rounds to share among cores, and few enough to stay in their caches.
fn next_batch(reader: &mut LogReader<impl Read>) -> Result<Vec<Record>, LogError> {
    const BATCH_BYTES: usize = 16 << 10;
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while bytes < BATCH_BYTES
        && let Some(record) = reader.next_record()?
    {
        bytes += record.packed.len() + 1;
        batch.push(record);
    }
    Ok(batch)
}

#[cfg(test)]
mod forgery;
#[cfg(test)]
mod samples;
#[cfg(test)]
mod tests;
