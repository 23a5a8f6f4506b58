//! The one thread that writes to the ledger. The writes that are waiting share a commit.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;

use super::metrics::Metrics;
use crate::service::ledger::{Ledger, LedgerError, SessionId, Transaction};

const MOST_WRITES_A_COMMIT: usize = 256;
/// A write whose session another process holds is tried again, while other sessions play on.
const PAUSE_FOR_A_LOCK: Duration = Duration::from_millis(1);
/// How long a write is tried again, behind a lock or behind other practice writes.
const MOST_RETRY_TIME: Duration = Duration::from_secs(5);
/// A commit starts no more practice writes after this, so that real ones wait little for them.
const PRACTICE_TIME_A_COMMIT: Duration = Duration::from_millis(2);
/// After practice has delayed real play, it waits this many times as long, which leaves it a tenth of the time.
const PRACTICE_WAIT_FACTOR: u32 = 9;
/// An idle writer makes an empty commit this often, to show that it still can.
const HEARTBEAT: Duration = Duration::from_secs(1);

/// Hands a write's result to its request. It is called only once the commit is durable.
type Delivery = Box<dyn FnOnce() + Send>;
/// Gives `None` if the ledger failed, which spoils the whole group.
pub(super) type Work = Box<dyn FnOnce(&mut Transaction<'_>) -> Option<Delivery> + Send>;

/// What a write changes.
pub(super) enum Target {
    Session(SessionId),
    NewSession { practice: bool },
}

/// Dropping one gives its request a 503.
pub(super) struct Write {
    pub target: Target,
    pub work: Work,
    pub asked_at: Instant,
}

/// When the writer last committed. It is `None` from a failure until a commit has really written.
pub(super) type LastCommit = Arc<Mutex<Option<Instant>>>;

pub(super) struct Writer {
    pub ledger: Ledger,
    pub runtime: Handle,
    pub metrics: Arc<Metrics>,
    pub last_commit: LastCommit,
    /// After this, a request has had its 503, and its write is no longer started.
    pub timeout: Duration,
    pub practice_resumes_at: Instant,
}

impl Write {
    fn session(&self) -> Option<&SessionId> {
        match &self.target {
            Target::Session(id) => Some(id),
            Target::NewSession { .. } => None,
        }
    }

    fn is_practice(&self, transaction: &Transaction<'_>) -> bool {
        match &self.target {
            Target::Session(id) => transaction.is_practice(id),
            Target::NewSession { practice } => *practice,
        }
    }
}

impl Writer {
    pub fn run(mut self, queue: &Receiver<Write>) {
        let (mut waiting, mut last_error) = (Vec::new(), None);
        loop {
            let pause = if waiting.is_empty() { HEARTBEAT } else { PAUSE_FOR_A_LOCK };
            match queue.recv_timeout(pause) {
                Ok(first) => waiting.push(first),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) if waiting.is_empty() => return,
                Err(RecvTimeoutError::Disconnected) => thread::sleep(pause),
            }
            waiting.extend(queue.try_iter().take(MOST_WRITES_A_COMMIT));
            let committed = self.commit(&mut waiting, last_error.is_some());
            if let Ok(mut last_commit) = self.last_commit.lock() {
                *last_commit = committed.is_ok().then(Instant::now);
            }
            match committed {
                Ok(deliveries) => {
                    if last_error.take().is_some() {
                        tracing::info!("the ledger works again");
                    }
                    self.metrics.count_commit(deliveries.len());
                    // This thread sets the service's rate, so it wakes one task and not each request.
                    self.runtime
                        .spawn(async { deliveries.into_iter().for_each(|deliver| deliver()) });
                    waiting.retain(|write| write.asked_at.elapsed() < MOST_RETRY_TIME);
                    waiting.truncate(MOST_WRITES_A_COMMIT);
                }
                Err(error) => {
                    self.metrics.count_ledger_failure();
                    let error = error.to_string();
                    if last_error.as_ref() != Some(&error) {
                        tracing::error!(error, "a commit failed");
                    }
                    last_error = Some(error);
                    waiting.clear();
                }
            }
        }
    }

    /// Leaves in `waiting` the writes whose sessions are locked, and practice writes that found no time.
    fn commit(
        &mut self,
        waiting: &mut Vec<Write>,
        has_failed: bool,
    ) -> Result<Vec<Delivery>, LedgerError> {
        self.ledger.write(|transaction| {
            let sessions = waiting.iter().filter_map(Write::session).cloned();
            let held = transaction.lock_sessions(sessions.collect())?;
            // Refusals and repeats write nothing, so their commit would pass on a full disk too.
            if has_failed {
                transaction.probe()?;
            }
            let now = Instant::now();
            waiting.retain(|write| now.duration_since(write.asked_at) < self.timeout);
            let kinds: Vec<_> =
                waiting.iter().map(|write| write.is_practice(transaction)).collect();
            let (mut deliveries, mut practice_time) = (Vec::new(), Duration::ZERO);
            let has_real_writes = kinds.contains(&false);
            let practice_may_start = now >= self.practice_resumes_at;
            for (write, is_practice) in std::mem::take(waiting).into_iter().zip(kinds) {
                let is_held = write.session().is_some_and(|id| held.contains(id));
                let has_time = practice_may_start && practice_time <= PRACTICE_TIME_A_COMMIT;
                if is_held || (is_practice && !has_time) {
                    waiting.push(write);
                    continue;
                }
                let start = is_practice.then(Instant::now);
                deliveries.push((write.work)(transaction).ok_or_else(|| LedgerError::Storage {
                    cause: "a group of writes was rolled back".into(),
                    remedy: "clients will retry",
                })?);
                practice_time += start.map_or(Duration::ZERO, |start| start.elapsed());
            }
            if has_real_writes && practice_may_start {
                self.practice_resumes_at = Instant::now() + PRACTICE_WAIT_FACTOR * practice_time;
            }
            Ok(deliveries)
        })
    }
}
