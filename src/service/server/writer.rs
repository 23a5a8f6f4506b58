//! The one thread that writes to the ledger. The writes that are waiting share a commit.

use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::metrics::Metrics;
use crate::service::ledger::{Ledger, LedgerError, SessionId, Transaction};

const MOST_WRITES_A_COMMIT: usize = 256;
/// A write whose session another process holds is tried again, while other sessions play on.
const PAUSE_FOR_A_LOCK: Duration = Duration::from_millis(1);
const PATIENCE_FOR_A_LOCK: Duration = Duration::from_secs(5);

/// Hands a write's result to its request. It is called only once the commit is durable.
type Delivery = Box<dyn FnOnce() + Send>;
/// Gives `None` if the ledger failed, which spoils the whole group.
pub(super) type Work = Box<dyn FnOnce(&mut Transaction<'_>) -> Option<Delivery> + Send>;

/// Dropping one gives its request a 503.
pub(super) struct Write {
    pub session: Option<SessionId>,
    pub work: Work,
    pub asked_at: Instant,
}

pub(super) struct Writer {
    pub ledger: Ledger,
    pub metrics: Arc<Metrics>,
    pub failed_at: Arc<Mutex<Option<Instant>>>,
}

impl Writer {
    pub fn run(mut self, queue: &Receiver<Write>) {
        let mut waiting = Vec::new();
        loop {
            if waiting.is_empty() {
                let Ok(first) = queue.recv() else { return };
                waiting.push(first);
            } else {
                thread::sleep(PAUSE_FOR_A_LOCK);
            }
            let room =
                MOST_WRITES_A_COMMIT.saturating_sub(waiting.len()).max(MOST_WRITES_A_COMMIT / 4);
            waiting.extend(queue.try_iter().take(room));
            let committed = self.commit(&mut waiting);
            if let Ok(mut failed_at) = self.failed_at.lock() {
                *failed_at = committed.is_err().then(Instant::now);
            }
            match committed {
                Ok(deliveries) => {
                    self.metrics.count_commit(deliveries.len());
                    deliveries.into_iter().for_each(|deliver| deliver());
                    waiting.retain(|write| write.asked_at.elapsed() < PATIENCE_FOR_A_LOCK);
                }
                Err(error) => {
                    self.metrics.count_ledger_failure();
                    tracing::error!(%error, "a commit failed");
                    waiting.clear();
                }
            }
        }
    }

    /// Leaves in `waiting` the writes whose sessions are locked.
    fn commit(&mut self, waiting: &mut Vec<Write>) -> Result<Vec<Delivery>, LedgerError> {
        self.ledger.write(|transaction| {
            let sessions = waiting.iter().filter_map(|write| write.session.clone());
            let held = transaction.lock_sessions(sessions.collect())?;
            let is_free =
                |write: &mut Write| write.session.as_ref().is_none_or(|id| !held.contains(id));
            let deliveries = waiting.extract_if(.., is_free).map(|write| (write.work)(transaction));
            deliveries.collect::<Option<_>>().ok_or(LedgerError::Storage {
                cause: "a group of writes was rolled back".into(),
                remedy: "clients will retry",
            })
        })
    }
}
