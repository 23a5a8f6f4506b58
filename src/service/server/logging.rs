//! The server's log: JSON lines on standard error.
//!
//! A pipe that nobody reads must not stop play. So a thread of its own writes the lines, and new ones
//! are dropped when too many are waiting.

use tracing_appender::non_blocking::{ErrorCounter, NonBlockingBuilder, WorkerGuard};

const MOST_WAITING_LINES: usize = 4096;

pub(crate) struct Logging {
    pub(super) dropped_lines: ErrorCounter,
    /// Dropping it waits briefly for the lines that are not written yet.
    _flush: WorkerGuard,
}

impl Logging {
    pub fn start(verbose: bool) -> Self {
        let builder = NonBlockingBuilder::default().buffered_lines_limit(MOST_WAITING_LINES);
        let (writer, _flush) = builder.finish(std::io::stderr());
        let dropped_lines = writer.error_counter();
        tracing_subscriber::fmt()
            .json()
            .flatten_event(true)
            .with_target(false)
            .log_internal_errors(false)
            .with_max_level(if verbose { tracing::Level::DEBUG } else { tracing::Level::INFO })
            .with_writer(writer)
            .init();
        Self { dropped_lines, _flush }
    }
}
