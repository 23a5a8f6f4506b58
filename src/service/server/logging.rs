//! The server's log: JSON lines on standard error, written by a thread of their own.
//!
//! A pipe that nobody reads must not stop play. So when too many lines are waiting, new ones are
//! dropped, and a later line says how many.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

const MOST_WAITING_LINES: usize = 4096;
const LAST_LINES_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Counts {
    waiting: AtomicU64,
    dropped: AtomicU64,
}

#[derive(Clone)]
struct Queue {
    lines: SyncSender<Vec<u8>>,
    counts: Arc<Counts>,
}

/// Dropping it waits briefly for the lines that are not written yet.
pub(crate) struct Logging(Arc<Counts>);

impl Logging {
    pub fn start(verbose: bool) -> Self {
        let (lines, waiting) = mpsc::sync_channel::<Vec<u8>>(MOST_WAITING_LINES);
        let counts = Arc::<Counts>::default();
        let (queue, writers_counts) =
            (Queue { lines, counts: Arc::clone(&counts) }, Arc::clone(&counts));
        thread::spawn(move || {
            for line in waiting {
                // If standard error is closed, there is nowhere left to say so.
                let _ = io::stderr().write_all(&line);
                let is_last = writers_counts.waiting.fetch_sub(1, Ordering::Relaxed) == 1;
                if is_last && let lines @ 1.. = writers_counts.dropped.swap(0, Ordering::Relaxed) {
                    tracing::warn!(lines, "dropped from this log, which was read too slowly");
                }
            }
        });
        tracing_subscriber::fmt()
            .json()
            .flatten_event(true)
            .with_target(false)
            .log_internal_errors(false)
            .with_max_level(if verbose { tracing::Level::DEBUG } else { tracing::Level::INFO })
            .with_writer(move || queue.clone())
            .init();
        Self(counts)
    }
}

impl Drop for Logging {
    fn drop(&mut self) {
        let start = Instant::now();
        while self.0.waiting.load(Ordering::Relaxed) > 0 && start.elapsed() < LAST_LINES_WAIT {
            thread::sleep(Duration::from_millis(2));
        }
    }
}

impl Write for Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.counts.waiting.fetch_add(1, Ordering::Relaxed);
        if self.lines.try_send(line.into()).is_err() {
            self.counts.dropped.fetch_add(1, Ordering::Relaxed);
            self.counts.waiting.fetch_sub(1, Ordering::Relaxed);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
